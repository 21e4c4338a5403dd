"""Who has won."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from werewolf_sim.engine.settings import Settings

_TWO_SIDES = frozenset(("good", "wolves"))


class Result(NamedTuple):
    """The side that won, and the key of the phrase that says why."""

    winner: str
    reason: str


def result(
    groups: Sequence[str | None], sides: Sequence[str], alive: Collection[int], settings: Settings
) -> Result | None:
    """The result if only `alive` live, or None if the game goes on.

    The lists are in seat order. A group is "wolf", "god", "villager" or "outsider", or None for a
    player who is not counted at all.
    """
    # While a third side has a member alive, nobody else can win. It wins when only it is left.
    living_sides = _TWO_SIDES if _TWO_SIDES.issuperset(sides) else {sides[s - 1] for s in alive}
    if third := living_sides - _TWO_SIDES:
        side = min(third)
        return Result(side, f"{side}_alone") if len(living_sides) == 1 else None

    living = [groups[seat - 1] for seat in alive]
    wolves, gods, villagers = living.count("wolf"), living.count("god"), living.count("villager")
    # The wolves' conditions come first: they win a wave that meets both sides' (狼刀在先).
    if not gods + villagers:
        return Result("wolves", "no_good")
    if settings.win == "side":
        if not villagers and "villager" in groups:
            return Result("wolves", "no_villagers")
        if not gods and "god" in groups:
            return Result("wolves", "no_gods")
    humans = gods + villagers + living.count("outsider")
    if settings.wolf_majority == "parity" and wolves >= humans:
        return Result("wolves", "parity")
    if settings.wolf_majority == "outnumber" and wolves > humans:
        return Result("wolves", "outnumber")
    return None if wolves else Result("good", "no_wolves")
