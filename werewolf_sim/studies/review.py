"""The wolves' chance of winning through a game, and the few moves that changed it most."""

from itertools import pairwise
from typing import NamedTuple

from werewolf_sim.engine.transcript import Transcript
from werewolf_sim.studies.value.network import chances_in

_MOST_MARKED, _LEAST_CHANGE = 4, 0.1


class Move(NamedTuple):
    """The simultaneous decisions `first` to `last`, with the wolves' chance before and after."""

    first: int
    last: int
    before: float
    after: float

    @property
    def change(self) -> float:
        return self.after - self.before


class Review(NamedTuple):
    """The wolves' chance before each decision, and the turning points in the order of play."""

    chances: list[float]
    marked: list[Move]


def review(game: Transcript) -> Review:
    before = {index: round(chance, 4) for index, chance in chances_in(game).items()}
    if not before:
        return Review([], [])
    ending = float(game.winner == "wolves") if game.winner else before[max(before)]
    points = [*before.items(), (len(game.decisions), ending)]
    moves = [Move(first + 1, end, old, new) for (first, old), (end, new) in pairwise(points)]
    largest = sorted(moves, key=lambda move: -abs(move.change))[:_MOST_MARKED]
    marked = [move for move in largest if abs(move.change) >= _LEAST_CHANGE] or largest[:1]
    chances = [move.before for move in moves for _ in range(move.first, move.last + 1)]
    return Review(chances, sorted(marked))
