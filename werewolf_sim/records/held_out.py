"""Which of the public games the shipped models were fitted on."""

from werewolf_sim.engine.draws import derive

TEST_FOLD = 0


def fold_of(name: str) -> int | None:
    """The fold, from 0 to 4, of a MaKTO or FanLang-9 game. It is None for any other game."""
    if name.startswith("makto/"):
        return derive("held out", name) % 5
    # FanLang-9's games have no labels to test against, so none is in the test fold.
    return 4 if name.startswith("fanlang9/") else None


def was_fitted_on(name: str | None) -> bool:
    return fold_of(name or "") not in (None, TEST_FOLD)
