"""The moderator's draws.

Each draw is a hash of the seed, its purpose and the round. No draw shifts another, and all are the
same on every Python and platform.
"""

from collections.abc import Mapping, Sequence
from hashlib import blake2b
from typing import TypeVar

T = TypeVar("T")
Rulings = Mapping[str, tuple[int, ...]]


def derive(*parts: object) -> int:
    """A 53-bit seed, which survives JSON and SQLite, derived one way from `parts`."""
    return _hash("/".join(map(str, parts))) % 2**53


def shuffled(items: Sequence[T], *parts: object) -> list[T]:
    """Up to 50 `items` in the order that `parts` draw."""
    entropy = _hash("/".join(map(str, parts)))
    order = list(items)
    for last in range(len(order) - 1, 0, -1):
        entropy, other = divmod(entropy, last + 1)
        order[last], order[other] = order[other], order[last]
    return order


def _hash(key: str) -> int:
    return int.from_bytes(blake2b(key.encode(), digest_size=32).digest(), "big")


class Moderator:
    """Draws from the seed, except where the record of a real table says what happened."""

    def __init__(self, seed: int, planned: Rulings | None = None) -> None:
        self.seed = seed
        self.planned = dict(planned or {})
        self.overruled: dict[str, tuple[int, ...]] = {}  # the planned rulings used so far

    def deal(self, cards: Sequence[str]) -> tuple[str, ...]:
        return tuple(shuffled(cards, self.seed, "deal"))

    def pick(self, purpose: str, round: int, seats: Sequence[int]) -> int:
        key = f"{purpose}/{round}"
        ruling = self._ruling(key)
        if ruling and ruling[0] in seats:
            return ruling[0]
        return seats[_hash(f"{self.seed}/{key}") % len(seats)]

    def happens(self, purpose: str, round: int, chance: float) -> bool:
        key = f"{purpose}/{round}"
        if ruling := self._ruling(key):
            return bool(ruling[0])
        return derive(self.seed, key) < chance * 2**53

    def speakers(self, stage: tuple[int, str, int, int], order: tuple[int, ...]) -> tuple[int, ...]:
        """The order of one round of talk. `stage` is its round, phase, ballot and turn."""
        return (self.planned and self._ruling(talk_key(stage))) or order

    def _ruling(self, key: str) -> tuple[int, ...] | None:
        ruling = self.planned.get(key)
        if ruling is not None:
            self.overruled[key] = ruling
        return ruling


def talk_key(stage: tuple[int, str, int, int]) -> str:
    return "talk/" + "/".join(map(str, stage))
