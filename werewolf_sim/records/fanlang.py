"""FanLang-9's own files (Wu et al., arXiv 2402.02330) as records."""

import re
from typing import Any

RULES = {"sheriff": False, "max_ballots": 2, "explode": "any_time"}
_WINNERS = {"Werewolves Win": "wolves", "The good side wins": "good"}
_NIGHT_POWERS = {
    "Seer": ("Seer", "check"),
    "Witch antidote": ("Witch", "save"),
    "Witch poison": ("Witch", "poison"),
}
_BALLOTS = ("Voting Pattern", "Voting Pattern (Round 2)")
_TURN = re.compile(r"Day (\d+) Daytime ?- ?\[(\d+)\] (.*)")


def recognises(data: Any) -> bool:
    return isinstance(data, dict) and "game_state" in data


def convert(data: dict[str, Any]) -> dict[str, Any]:
    state = data["game_state"]
    roles = [state["roles"][str(seat)] for seat in range(1, len(state["roles"]) + 1)]
    decisions = [_speech(title, audio) for title, audio in (data.get("audio") or {}).items()]
    for title, moves in state.items():
        if found := re.fullmatch(r"Day (\d+) (Night|Daytime)", title):
            read = _night if found[2] == "Night" else _day
            decisions += [{"round": int(found[1])} | move for move in read(moves, roles)]
    for explosion in (decision for decision in decisions if decision["action"] == "explode"):
        _place_explosion(explosion, decisions)
    winner = _WINNERS[state["Game Result"]]
    return {"roles": roles, "rules": RULES, "decisions": decisions, "winner": winner}


def stated_dead(data: dict[str, Any]) -> set[int] | None:
    final = data["game_state"].get("final")
    return {int(seat) for seat, fate in final.items() if fate != "in_game"} if final else None


def _target(seat: int) -> int | None:
    return None if seat == -1 else seat


def _speech(title: str, audio: dict[str, Any]) -> dict[str, Any]:
    found = _TURN.fullmatch(title)
    if found is None:
        raise ValueError(f"a speech titled {title!r}")
    deed = found[3].lower()
    return {
        "round": int(found[1]),
        "seat": int(found[2]),
        "action": "last_words" if "last words" in deed else "speak",
        "ballot": 2 if "round 2" in deed else 1,
        "text": audio.get("text") or "",
    }


def _night(moves: dict[str, Any], roles: list[str]) -> list[dict[str, Any]]:
    return [{"action": "kill", "target": _target(moves.get("Werewolf", -1))}] + [
        {"seat": roles.index(role) + 1, "action": action, "target": _target(moves[key])}
        for key, (role, action) in _NIGHT_POWERS.items()
        if key in moves
    ]


def _day(moves: dict[str, Any], roles: list[str]) -> list[dict[str, Any]]:
    decisions: list[dict[str, Any]] = [
        {"seat": seat, "action": "vote", "ballot": ballot, "target": _target(target)}
        for ballot, key in enumerate(_BALLOTS, 1)
        for seat, target in moves.get(key, {}).items()
    ]
    if "Activate ability" in moves:
        shot = {"action": "shoot", "target": _target(moves["Activate ability"])}
        decisions.append({"seat": roles.index("Hunter") + 1} | shot)
    if "suicide" in moves:
        ballot = 2 if _BALLOTS[0] in moves else 1
        decisions.append({"seat": moves["suicide"], "action": "explode", "ballot": ballot})
    return decisions


def _place_explosion(explosion: dict[str, Any], decisions: list[dict[str, Any]]) -> None:
    """It came during the last speech that was recorded, whoever's turn that was."""
    stage = (explosion["round"], explosion["ballot"])
    if any(d["action"] == "speak" and (d["round"], d["ballot"]) == stage for d in decisions):
        explosion["question"] = "interrupt"
