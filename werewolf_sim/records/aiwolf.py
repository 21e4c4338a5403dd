"""The logs of the AIWolf natural-language contest as records.

Each line is `day,kind,fields`. Their day d is our day d, and the night after it is our night d + 1.
"""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import groupby
from typing import Any, NamedTuple

from werewolf_sim.engine.draws import derive
from werewolf_sim.engine.settings import Settings
from werewolf_sim.plugins.boards import in_card_order, make_board
from werewolf_sim.plugins.loading import built_in_rules
from werewolf_sim.plugins.named_boards import AIWOLF_RULES, BOARDS

_FIRST_LINE = re.compile(r"\s*\d+,status,\d+,", re.IGNORECASE)
_LINE = re.compile(r"(\d{1,3}),([A-Za-z]+),(.*)")
_TIME_STAMP = re.compile(r",\d{10}\Z")
_WINNERS = {"VILLAGER": "good", "WEREWOLF": "wolves"}
_NIGHT_POWERS = {"divine": "check", "guard": "guard", "attackvote": "kill"}
_SKIPS = ("Skip", "ForceSkip", "Over")
Decision = dict[str, Any]


class _Line(NamedTuple):
    day: int
    kind: str
    fields: list[str]


class _Speech(NamedTuple):
    turn: int
    seat: int
    text: str


def recognises(text: str) -> bool:
    return bool(_FIRST_LINE.match(text))


def convert(text: str) -> tuple[dict[str, Any], set[int]]:
    """The record, and who the log says had died by the end of the game."""
    lines = _lines(text)
    seated = {int(line.fields[0]): line.fields for line in reversed(lines) if line.kind == "status"}
    statuses = [seated[seat] for seat in range(1, len(seated) + 1)]
    roles = [built_in_rules().role_named(status[1]) for status in statuses]
    wolves = {seat for seat, role in enumerate(roles, 1) if role == "werewolf"}
    played, dead = _until_the_end(lines, wolves, len(roles))
    talk, talk_rules = _talk(played)
    moves = [move for line in played if (move := _move(line, wolves))]
    results = [line.fields[2].strip().upper() for line in lines if line.kind == "result"]
    record = {
        "roles": roles,
        "board": _board_of(roles),
        # The server has already cut each speech, by a rule of its own.
        "rules": AIWOLF_RULES | {"speech_limit": Settings().speech_limit} | talk_rules,
        "agents": [status[3] for status in statuses],
        "player_names": [status[4] for status in statuses if len(status) > 4],
        "stated_draws": _drawn_ties(played, moves),
        # The contest publishes some games in two languages. Each pair is one game, counted once.
        "deal_key": derive(roles, [status[3] for status in statuses], moves),
        "winner": _WINNERS[results[-1]] if results else None,
        "decisions": talk + moves,
    }
    return record, dead


def _lines(text: str) -> list[_Line]:
    """A log is not CSV: a speech's commas and quotes are not escaped."""
    lines = []
    for number, line in enumerate(re.split(r"\r\n|\r|\n", text), 1):
        if found := _LINE.fullmatch(line.lstrip()):
            kind = found[2].lower()
            fields = found[3].split(",", 3 if kind in ("talk", "whisper") else -1)
            lines.append(_Line(int(found[1]), kind, fields))
        elif line.strip():
            raise ValueError(f"line {number} does not start with a day and a kind")
    return lines


def _board_of(roles: list[str]) -> str | None:
    name, cards = f"aiwolf-{len(roles)}", in_card_order(roles, built_in_rules())
    return name if name in BOARDS and make_board(name).cards == cards else None


def _until_the_end(
    lines: list[_Line], wolves: set[int], seats: int
) -> tuple[list[_Line], set[int]]:
    """An older server played one more night after an exile had decided the game."""
    dead: set[int] = set()
    for count, line in enumerate(lines, 1):
        if line.kind == "execute" or (line.kind == "attack" and line.fields[1].strip() == "true"):
            dead |= {int(line.fields[0])} - {-1}
            living_wolves = len(wolves - dead)
            if not living_wolves or 2 * living_wolves >= seats - len(dead):
                return lines[:count], dead
    return lines, dead


def _move(line: _Line, wolves: set[int]) -> Decision | None:
    if line.kind != "vote" and line.kind not in _NIGHT_POWERS:
        return None
    action, seat, target = _NIGHT_POWERS.get(line.kind, "vote"), *map(int, line.fields[:2])
    if action == "kill" and target in wolves:  # The server takes it, but does not count it.
        return None
    return {
        "round": line.day + (action != "vote"),
        "seat": seat,
        "action": action,
        "target": target,
    }


def _drawn_ties(lines: list[_Line], moves: list[Decision]) -> list[dict[str, Any]]:
    draws = []
    for line in lines:
        if line.kind in ("execute", "attack"):
            by_night = line.kind == "attack"
            place = (line.day + by_night, "kill" if by_night else "vote")
            named = Counter(m["target"] for m in moves if (m["round"], m["action"]) == place)
            if list(named.values()).count(max(named.values(), default=0)) > 1:
                draw = "victim" if by_night else "exile"
                draws.append({"round": place[0], "draw": draw, "seat": int(line.fields[0])})
    return draws


def _talk(lines: list[_Line]) -> tuple[list[Decision], dict[str, object]]:
    """The speeches, and the settings under which they can be given in that number and order."""
    spoken = [line for line in lines if line.kind in ("talk", "whisper")]
    stamped = all(_TIME_STAMP.search(line.fields[3]) for line in spoken)
    sessions: dict[tuple[int, str], list[_Speech]] = {}
    for (day, kind), run in groupby(spoken, key=lambda line: (line.day, line.kind)):
        # The wolves' first talk of day 0 comes before the discussion, and their second after it.
        is_next_night = kind == "whisper" and (day > 0 or (0, "day") in sessions)
        round = day + 1 if is_next_night else day
        session = sessions.setdefault((round, "day" if kind == "talk" else "night"), [])
        session += _speeches(run, stamped)

    by_day = [session for (_, phase), session in sessions.items() if phase == "day"]
    in_rounds = all(session == sorted(session, key=lambda s: s.turn) for session in by_day)
    rules: dict[str, object] = {} if in_rounds else {"talk_order": "free"}
    for phase, name in (("day", "discussion_rounds"), ("night", "wolf_talk")):
        turns = [s.turn for key, session in sessions.items() if key[1] == phase for s in session]
        rules[name] = max([*turns, make_board("aiwolf-5").settings.discussion_rounds])
    decisions = [
        {"round": round, "phase": phase, "turn": s.turn if in_rounds or phase == "night" else place}
        | _turn_taken(s, is_last=all(later.seat != s.seat for later in session[place:]))
        for (round, phase), session in sessions.items()
        for place, s in enumerate(session, 1)
    ]
    return decisions, rules


def _speeches(lines: Iterable[_Line], stamped: bool) -> list[_Speech]:
    speeches, turns = [], Counter[int]()
    for line in lines:
        seat, text = int(line.fields[2]), line.fields[3]
        turns[seat] += 1
        words = _TIME_STAMP.sub("", text) if stamped else text
        speeches.append(_Speech(turns[seat], seat, words.strip()))
    return speeches


def _turn_taken(speech: _Speech, is_last: bool) -> Decision:
    """`Over` ends a player's talk for the day, and `Skip` costs him one turn."""
    if speech.text == "Over" and is_last:
        return {"seat": speech.seat, "action": "pass", "question": "speak"}
    return {
        "seat": speech.seat,
        "action": "speak",
        "text": "" if speech.text in _SKIPS else speech.text,
    }
