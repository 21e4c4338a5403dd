"""The moderator's draws.

Each draw is a hash of the seed, its purpose and the round. No draw shifts another, and all are the
same on every Python and platform.
"""

from collections.abc import Mapping, Sequence
from hashlib import blake2b
from typing import TypeVar

T = TypeVar("T")
Rulings = Mapping[str, tuple[int, ...]]
Stage = tuple[int, str, int, int]  # A round, phase, ballot and turn.
SPEAKER = "speaker"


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


class Draws:
    """A game's random choices. They come from the seed, except where a ruling is `planned`.

    Rulings come from the record of a real table, or from the past of a game that has a new seed.
    """

    def __init__(self, seed: int, planned: Rulings | None = None) -> None:
        self.seed = seed
        self.planned = dict(planned or {})
        self.overruled: dict[str, tuple[int, ...]] = {}  # The rulings that the seed contradicts.
        self.made: dict[str, tuple[int, ...]] = {}

    def deal(self, cards: Sequence[str]) -> tuple[str, ...]:
        return tuple(shuffled(cards, self.seed, "deal"))

    def pick(self, purpose: str, round: int, seats: Sequence[int]) -> int:
        """One of `seats`. A purpose draws once a round, so each draw needs a purpose of its own."""
        key = f"{purpose}/{round}"
        drawn = seats[_hash(f"{self.seed}/{key}") % len(seats)]
        ruled = self._overrule(key, (drawn,))[0]
        return ruled if ruled in seats else drawn

    def happens(self, purpose: str, round: int, chance: float) -> bool:
        """True with the probability `chance`."""
        key = f"{purpose}/{round}"
        return bool(self._overrule(key, (int(derive(self.seed, key) < chance * 2**53),))[0])

    def shuffle(self, purpose: str, round: int, seats: Sequence[int]) -> tuple[int, ...]:
        key = f"{purpose}/{round}"
        return self._overrule(key, tuple(shuffled(seats, self.seed, key)))

    def next_speaker(self, round: int, turn: int, seats: Sequence[int]) -> int:
        """Draw the next speaker. A seat that is listed twice is twice as likely."""
        return self.pick(f"{SPEAKER}/{turn}", round, seats)

    def speakers(self, stage: Stage, order: tuple[int, ...]) -> tuple[int, ...]:
        """The order of one round of talk."""
        return self._overrule(order_key("talk", stage), order) if self.planned else order

    def in_turn(self, question: str, stage: Stage, order: tuple[int, ...]) -> tuple[int, ...]:
        """The order of any other question that seats answer one by one, in each other's hearing."""
        return (
            self._overrule(order_key(f"order of {question}", stage), order)
            if self.planned
            else order
        )

    def _overrule(self, key: str, drawn: tuple[int, ...]) -> tuple[int, ...]:
        ruling = self.made[key] = self.planned.get(key) or drawn
        if ruling != drawn:
            self.overruled[key] = ruling
        return ruling


def order_key(purpose: str, stage: Stage) -> str:
    return "/".join(map(str, (purpose, *stage)))
