"""Who has won."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from werewolf_sim.engine.ruleset import Ruleset
from werewolf_sim.engine.settings import Settings


class Result(NamedTuple):
    """The side that won, and the key of the phrase that says why."""

    winner: str
    reason: str


def result(
    roles: Sequence[str],
    sides: Sequence[str],
    alive: Collection[int],
    settings: Settings,
    ruleset: Ruleset,
) -> Result | None:
    """The result if only `alive` live, or None if the game goes on. The lists are in seat order."""
    # While a third side has a member alive, nobody else can win. It wins when only it is left.
    living_sides = {sides[seat - 1] for seat in alive}
    if third := living_sides - {"good", "wolves"}:
        side = min(third)
        return Result(side, f"{side}_alone") if len(living_sides) == 1 else None

    good = [roles[seat - 1] for seat in alive if roles[seat - 1] in ruleset.good]
    wolves, gods = sum([roles[seat - 1] in ruleset.wolves for seat in alive]), ruleset.gods
    # The wolves' conditions come first: they win a wave that meets both sides' (狼刀在先).
    if not good:
        return Result("wolves", "no_good")
    if settings.win == "side":
        if gods.issuperset(good) and not (ruleset.good - gods).isdisjoint(roles):
            return Result("wolves", "no_villagers")
        if gods.isdisjoint(good) and not gods.isdisjoint(roles):
            return Result("wolves", "no_gods")
    if settings.wolf_majority == "parity" and wolves >= len(good):
        return Result("wolves", "parity")
    if settings.wolf_majority == "outnumber" and wolves > len(good):
        return Result("wolves", "outnumber")
    return None if wolves else Result("good", "no_wolves")
