"""Which of the public games the shipped models were fitted on."""

from werewolf_sim.engine.draws import derive

TEST_FOLD = 0


def fold_of(name: str) -> int | None:
    """A people's game's fold, from 0 to 4, by a hash of its name. It is None for any other game."""
    if name.startswith("makto/"):
        return derive("held out", name) % 5
    return 4 if name.startswith("fanlang9/") else None  # They have no labels to test against.


def was_fitted_on(name: str | None) -> bool:
    return fold_of(name or "") not in (None, TEST_FOLD)
