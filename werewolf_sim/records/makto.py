"""MaKTO's own files (Ye et al., arXiv 2501.14225) as records."""

from typing import Any

from werewolf_sim.plugins.loading import built_in_rules

RULES = {
    "sheriff": False,
    "wolf_majority": "outnumber",
    "max_ballots": 2,
    "tied_players_vote": True,
    "explode": "never",
}
_NIGHT_POWERS = {
    "inquired": ("seer", "check"),
    "guard": ("guard", "guard"),
    "healed": ("witch", "save"),
    "poison": ("witch", "poison"),
}


def recognises(data: Any) -> bool:
    return (
        isinstance(data, list) and bool(data) and isinstance(data[0], dict) and "event" in data[0]
    )


def convert(events: list[dict[str, Any]]) -> dict[str, Any]:
    cards = {
        e["content"]["player"]: _role(e["content"]["role"]) for e in events if e["event"] == "roles"
    }
    roles = [cards[seat] for seat in range(1, len(cards) + 1)]
    decisions: list[dict[str, Any]] = []
    speeches: dict[tuple[str, int], dict[str, Any]] = {}
    voted: dict[int, dict[str, Any]] = {}
    winner = None
    for event in events:
        kind, content = event["event"], event.get("content")
        if kind == "end":
            winner = {"villagers": "good", "werewolves": "wolves"}[event["winner"].lower()]
        elif not isinstance(content, dict):
            continue
        elif kind in _NIGHT_POWERS and content["player"] is not None:
            role, action = _NIGHT_POWERS[kind]
            place = {"round": content["night"], "seat": roles.index(role) + 1}
            decisions.append(place | {"action": action, "target": content["player"]})
        elif kind == "werewolf_kill":
            kill = {"action": "kill", "target": content["target_player"]}
            decisions.append({"round": content["night"]} | kill)
        elif kind == "speech":
            speech = _stage_and_seat(content) | {"action": "speak", "text": content["context"]}
            decisions.append(speeches.setdefault((content["day"], content["player"]), speech))
        elif kind == "speech_summary":
            speeches[content["day"], content["player"]].update(_statements(content))
        elif kind == "voted":
            voted[content["player"]] = content
        elif kind == "vote_results":
            decisions += _ballot(voted, content)
            voted = {}
        elif kind == "shoot":
            shot = {"action": "shoot", "target": content["shoot_player"]}
            decisions.append(_stage_and_seat(content) | shot | {"reasoning": content.get("reason")})
    return {"roles": roles, "rules": RULES, "decisions": decisions, "winner": winner}


def _role(name: str) -> str:
    return built_in_rules().role_named(name.removeprefix("simple_"))


def _stage_and_seat(content: dict[str, Any]) -> dict[str, Any]:
    day, ballot = map(int, content["day"].split("-"))
    return {"round": day, "seat": content["player"], "ballot": max(1, ballot)}


def _ballot(voted: dict[int, dict[str, Any]], results: dict[str, int]) -> list[dict[str, Any]]:
    """The results are what counted. A voter's own entry gives the day and his reasons."""
    stage = _stage_and_seat(next(iter(voted.values())))
    votes = []
    for seat in sorted({*voted, *map(int, results)}):
        target, own = results.get(str(seat)), voted.get(seat, {})
        reasons = own.get("reason") if own.get("voted_to_player") == target else None
        votes.append(
            stage | {"seat": seat, "action": "vote", "target": target, "reasoning": reasons}
        )
    return votes


def _statements(summary: dict[str, Any]) -> dict[str, Any]:
    """A speaker who labelled several possibilities stated none of them."""
    claims = [_role(name) for name in summary.get("self_present") or [] if name != "NA"]
    calls = summary.get("call_for_vote") or []
    reads = []
    for seat, labels in (summary.get("identity_label") or {}).items():
        roles = {_role(name) for name in labels if name != "NA"}
        if roles == {"werewolf"}:
            reads.append({"seat": seat, "verdict": "wolf"})
        elif roles and "werewolf" not in roles:
            reads.append({"seat": seat, "verdict": roles.pop() if len(roles) == 1 else "good"})
    return {
        "claim": claims[0] if len(claims) == 1 else None,
        "reads": reads,
        "call": calls[0] if len(calls) == 1 else None,
    }
