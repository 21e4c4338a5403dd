"""A reply's statements and beliefs.

One that makes no sense is dropped and counted, so that the move itself is still made.
"""

import math
import re
from contextlib import suppress
from typing import Any

from werewolf_sim.base.errors import InputError
from werewolf_sim.engine.actions import Belief, Verdict
from werewolf_sim.engine.boards import Board
from werewolf_sim.engine.questions import LONGEST_BADGE_PLAN, MAX_STATEMENTS
from werewolf_sim.engine.ruleset import Ruleset
from werewolf_sim.language.replies.vocabulary import (
    STATEMENT_FIELDS,
    is_blank,
    means_nobody,
    read_seat,
    word,
)

_NOT_A_WOLF = re.compile(r"not_(a_)?(were)?wolf|human|innocent|不是狼人?|非狼")
_GLOSSED = re.compile(r"([^(_]+(?:_[a-z]+)*)_?\(?([^()]+)\)?")
_NUMBER = re.compile(r"(\d{1,3}(?:\.\d*)?|\.\d+)_?(%)?")


class StatementReader:
    """Reads one reply's statements, and counts in `dropped` those that it could not."""

    def __init__(self, board: Board) -> None:
        self.dropped = 0
        self._seats, self._ruleset = board.size, board.ruleset

    def claim(self, value: object) -> str | None:
        if is_blank(value) or means_nobody(value):
            return None
        role = _verdict(value, self._ruleset)
        if role is None or role == "good":
            self.dropped += 1
            return None
        return self._ruleset.role_named(role)

    def seat(self, value: object) -> int | None:
        seat = read_seat(value, self._seats)
        self.dropped += seat is None and not (is_blank(value) or means_nobody(value))
        return seat

    def badge_plan(self, value: object) -> tuple[int, ...]:
        named = re.split(r"[,，、→]|\b(?:and|then)\b", value) if isinstance(value, str) else value
        seats = [self.seat(each) for each in (named if isinstance(named, list) else [named])[:9]]
        plan = tuple(dict.fromkeys(filter(None, seats)))
        self.dropped += len(plan[LONGEST_BADGE_PLAN:])
        return plan[:LONGEST_BADGE_PLAN]

    def verdicts(self, items: object) -> tuple[Verdict, ...]:
        pairs = [(seat, _verdict(value, self._ruleset)) for seat, value in self._pairs(items)]
        kept = [Verdict(seat, verdict) for seat, verdict in pairs if verdict]
        self.dropped += len(pairs) - len(kept)
        return tuple(dict.fromkeys(kept))

    def beliefs(self, items: object) -> tuple[Belief, ...]:
        """Numbers share one scale, so the 1 in "80, 19, 1" is a hundredth."""
        pairs = [(seat, *_number(value)) for seat, value in self._pairs(items)]
        scale = _scale([number for _, number, percent in pairs if not percent and number >= 0])
        chances = [(seat, number / (100 if percent else scale)) for seat, number, percent in pairs]
        kept = [Belief(seat, chance) for seat, chance in chances if 0 <= chance <= 1]
        self.dropped += len(pairs) - len(kept)
        return tuple(dict.fromkeys(kept))

    def _pairs(self, items: object) -> list[tuple[int, Any]]:
        """Seats and values from a list of objects, one object, or a map from seat to value."""
        if is_blank(items) or means_nobody(items):
            return []
        given = [
            pair
            for item in (items if isinstance(items, list) else [items])
            for pair in _split(item)
        ]
        seated = [(read_seat(seat, self._seats), value) for seat, value in given[:MAX_STATEMENTS]]
        kept = [(seat, value) for seat, value in seated if seat]
        self.dropped += len(given) - len(kept)
        return kept


def _split(item: object) -> list[tuple[object, object]]:
    if isinstance(item, list) and len(item) == 2:
        return [(item[0], item[1])]
    if not isinstance(item, dict):
        return [(None, None)]
    given = {word(key): value for key, value in item.items()}
    fields = {name: given[key] for key, name in reversed(STATEMENT_FIELDS.items()) if key in given}
    return [(fields["seat"], fields.get("value"))] if "seat" in fields else list(item.items())


def _verdict(value: object, ruleset: Ruleset) -> str | None:
    spelling = word(value)
    if _NOT_A_WOLF.fullmatch(spelling):
        return "good"
    with suppress(InputError):
        return ruleset.verdict_named(spelling)
    # A Chinese prompt glosses each word, as in "wolf（查杀）". Both halves must agree.
    if halves := _GLOSSED.fullmatch(spelling):
        with suppress(InputError):
            first, second = ruleset.verdict_named(halves[1]), ruleset.verdict_named(halves[2])
            return first if first == second or {first, second} == {"wolf", "werewolf"} else None
    return None


def _number(value: object) -> tuple[float, bool]:
    """The number, or NaN, and whether it has a percent sign."""
    if isinstance(value, int | float) and not isinstance(value, bool):
        return value, False
    found = _NUMBER.fullmatch(word(value))
    return (float(found[1]), bool(found[2])) if found else (math.nan, False)


def _scale(numbers: list[float]) -> float:
    """The number that means certainty: 1 or 100. It is NaN if it could be 10, or scales are mixed."""
    highest = max(numbers, default=0)
    if highest <= 1:
        return 1
    return 100 if 10 < highest <= 100 and not any(0 < n < 1 for n in numbers) else math.nan
