"""Who has won, and who is on which side."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from werewolf_sim.engine.roles import GODS, WOLVES
from werewolf_sim.engine.settings import Settings


class Result(NamedTuple):
    winner: str
    reason: str


def sides(roles: Sequence[str], lovers: Sequence[int] = ()) -> list[str]:
    """Each seat's side, in seat order. A wolf and a good player in love form their own."""
    by_seat = ["wolves" if role in WOLVES else "good" for role in roles]
    if lovers and by_seat[lovers[0] - 1] != by_seat[lovers[1] - 1]:
        by_seat[lovers[0] - 1] = by_seat[lovers[1] - 1] = "lovers"
    return by_seat


def result(
    roles: Sequence[str], alive: Collection[int], lovers: Sequence[int], settings: Settings
) -> Result | None:
    """The result if only `alive` live, or None if the game goes on."""
    if lovers and lovers[0] in alive and "lovers" in sides(roles, lovers):
        return Result("lovers", "lovers_alone") if len(alive) == 2 else None

    living = [roles[seat - 1] for seat in alive]
    good = [role for role in living if role not in WOLVES]
    wolves = len(living) - len(good)
    # The wolves' conditions come first: they win a wave that meets both sides' (狼刀在先).
    if not good:
        return Result("wolves", "no_good")
    if settings.win == "side":
        if "villager" not in good and "villager" in roles:
            return Result("wolves", "no_villagers")
        if GODS.isdisjoint(good) and not GODS.isdisjoint(roles):
            return Result("wolves", "no_gods")
    if settings.wolf_majority == "parity" and wolves >= len(good):
        return Result("wolves", "parity")
    if settings.wolf_majority == "outnumber" and wolves > len(good):
        return Result("wolves", "outnumber")
    return None if wolves else Result("good", "no_wolves")
