"""A linear model of what each mention says. `experiments/fitting/fit_hearing.py` fits it.

Each mention gives odds for each kind of statement, and a speech's odds are the sum of its mentions'.
"""

from collections.abc import Sequence
from functools import cache, lru_cache
from math import exp
from pathlib import Path
from typing import TYPE_CHECKING, Any

from werewolf_sim.engine.boards import Board
from werewolf_sim.language.hearing.features import mentions
from werewolf_sim.language.hearing.words import Word, seats_named, words_of

if TYPE_CHECKING:
    from numpy.typing import NDArray

WEIGHTS_FILE = Path(__file__).with_name("weights.npz")
# What can be said of a seat, and of a role. "kill" and "will_claim" are for the wolves' night talk.
ABOUT_SEATS = ("wolf", "good", "seer", "god", "call", "check", "saved", "plan", "kill")
ABOUT_ROLES = ("claim", "will_claim")
KINDS = ABOUT_SEATS + ABOUT_ROLES
UNITS = 100  # Weights are whole hundredths, so their sums are the same on every machine.
_NEGLIGIBLE = -4 * UNITS

Odds = tuple[str, int | str, float]  # A kind of statement, its seat or role, and its odds.


def odds_in(passage: str, speaker: int | None, board: Board) -> tuple[Odds, ...]:
    """A seat that is read as a god has that god's role as its kind of statement."""
    # Bots repeat each other's sentences, and the speaker matters only where he is named.
    return _scored(passage, speaker if speaker in seats_named(passage) else None, board)


@lru_cache(maxsize=32768)
def _scored(passage: str, speaker: int | None, board: Board) -> tuple[Odds, ...]:
    found: list[Odds] = []
    for word, clause, features in mentions(words_of(passage, speaker, board)):
        rows, weights = _weights()
        scores = weights.take([*map(rows.__getitem__, rows.keys() & features)], 0).sum(0).tolist()
        for kind, score in zip(KINDS, scores, strict=True):
            if score > _NEGLIGIBLE and (kind in ABOUT_ROLES) == bool(word.role):
                odds = exp(min(score / UNITS, 20))
                named = _nearest_god(word, clause) if kind == "god" else kind
                found += [
                    (named, about, odds) for about in word.seats or (word.role or "",) if named
                ]
    return tuple(found)


def _nearest_god(mention: Word, clause: Sequence[Word]) -> str | None:
    index = clause.index(mention)
    gods = [(abs(n - index), word.role) for n, word in enumerate(clause) if word.concept == "GOD"]
    return min(gods)[1] if gods else None


@cache
def _weights() -> "tuple[dict[str, int], NDArray[Any]]":
    import numpy as np

    with np.load(WEIGHTS_FILE) as stored:
        names = stored["features"].tobytes().decode().split("\n")
        return {name: row for row, name in enumerate(names)}, stored["weights"].astype(np.int32)
