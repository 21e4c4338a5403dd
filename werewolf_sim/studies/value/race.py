"""A game reduced to its head count: one exile a day and one kill a night, solved exactly."""

from functools import lru_cache
from typing import NamedTuple

from werewolf_sim.engine import winning
from werewolf_sim.engine.boards import Board
from werewolf_sim.engine.ruleset import Ruleset


class HeadCount(NamedTuple):
    """How many are alive of each kind. A helper wins with the wolves, and is not of the pack."""

    wolves: int
    gods: int
    villagers: int
    helpers: int

    def without(self, kind: int) -> "HeadCount":
        return HeadCount(*(count - (place == kind) for place, count in enumerate(self)))


WOLF, GOD, VILLAGER, HELPER = range(4)
_GROUPS = ("wolf", "god", "villager", "outsider")


def kind_of(role: str, ruleset: Ruleset) -> int:
    """A third side counts as villagers here."""
    if role in ruleset.wolf_team:
        return WOLF if role in ruleset.wolves else HELPER
    return GOD if role in ruleset.gods else VILLAGER


@lru_cache(maxsize=65536)
def race(board: Board, heads: HeadCount, exile_next: bool, skill: float) -> float:
    """The wolves' chance, if the table exiles a wolf `skill` times as readily as anyone else."""
    if winner := _winner(board, heads):
        return float(winner == "wolves")
    weights = [heads.wolves * skill * exile_next, *heads[1:]]
    return sum(
        weight * race(board, heads.without(kind), not exile_next, skill)
        for kind, weight in enumerate(weights)
        if weight
    ) / sum(weights)


def _winner(board: Board, heads: HeadCount) -> str | None:
    dealt = [_GROUPS[kind_of(card, board.ruleset)] for card in board.cards]
    living = [group for group, count in zip(_GROUPS, heads, strict=True) for _ in range(count)]
    groups, alive = living + dealt, range(1, len(living) + 1)
    result = winning.result(groups, ["good"] * len(groups), alive, board.settings)
    return result and result.winner
