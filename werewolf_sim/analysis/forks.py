"""Forks of one game, set side by side."""

import os
from collections.abc import Sequence
from math import nan

import numpy as np
import pandas as pd

from werewolf_sim.analysis.intervals import Paired, holm, wilson
from werewolf_sim.base.errors import InputError
from werewolf_sim.store.reader import Reader

COLUMNS = "run games wolf_rate low high pairs difference difference_low difference_high p_holm"


def compare_forks(runs: Sequence[Reader]) -> pd.DataFrame:
    """The wolves' win rate in each fork, and its difference from the first.

    Games of one number are paired: they have the same agents' seeds where the seating is the same.
    """
    if any(not run.meta.design.is_fork for run in runs):
        return pd.DataFrame(columns=COLUMNS.split())
    for run in runs:
        if run.meta.schedule.get("source") != runs[0].meta.schedule.get("source"):
            raise InputError(
                f"{runs[0].folder} and {run.folder} are forks of different games. Report them apart."
            )
        if not run.count("games"):
            if len(runs) > 1:
                raise InputError(f"{run.folder} has no finished game. Run its command again.")
            return pd.DataFrame(columns=COLUMNS.split())
    results = [
        pd.Series({row.game: float(row.winner == "wolves") for row in run.games()}) for run in runs
    ]
    pairs = [Paired() for _ in runs[1:]]
    for pair, won in zip(pairs, results[1:], strict=True):
        pair.add(np.asarray((won - results[0]).dropna(), np.float64))
    gaps: list[tuple[float, ...]] = [(0, nan, nan, nan, nan)]
    for pair, p in zip(pairs, holm([pair.p_value() for pair in pairs]), strict=True):
        gaps.append((pair.deals, pair.mean, *pair.interval(), p) if pair.deals else gaps[0])

    rates, games = np.array([won.mean() for won in results]), np.array(list(map(len, results)))
    own = zip(_names(runs), games, rates, *wilson(rates, games), strict=True)
    return pd.DataFrame(
        [(*row, *gap) for row, gap in zip(own, gaps, strict=True)], columns=COLUMNS.split()
    )


def _names(runs: Sequence[Reader]) -> list[str]:
    """The folders' names, or if two are equal, their paths below the common parent."""
    names, folders = [run.name for run in runs], [run.folder.resolve() for run in runs]
    if len(set(names)) == len(names) or len(set(folders)) == 1:
        return names
    return [folder.relative_to(os.path.commonpath(folders)).as_posix() for folder in folders]
