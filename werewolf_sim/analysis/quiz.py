"""A quiz's score, beside the original players' and chance."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from werewolf_sim.analysis.intervals import FEWEST_DEALS, Rates, Z, t_quantile

_MEASURES = {
    "accuracy": ("hit", "one"),
    "original_accuracy": ("original_hit", "one"),
    "chance": ("chance", "one"),
    "brier": ("belief_error", "beliefs"),
    "fallback_rate": ("fallback", "one"),
}


class MarkedVote(NamedTuple):
    """One answer to a quiz. A hit is a vote for a wolf."""

    game: int
    deal_key: int
    hit: bool
    original_hit: bool
    chance: float
    fallback: bool
    beliefs: int
    belief_error: float


def quiz_score(answers: Sequence[MarkedVote]) -> dict[str, Any]:
    """Intervals are clustered by game, or by deal where games share one."""
    rows = (
        pd.DataFrame(answers, columns=list(MarkedVote._fields)).astype(float).assign(one=1, quiz=0)
    )
    rates = Rates(["quiz"], _MEASURES)
    rates.add(rows)
    score: dict[str, Any] = {"positions": len(rows), "games": int(rows["game"].nunique())}
    for name in _MEASURES:
        table = rates.table(name)
        values = [None] * 3 if table.empty else table[["rate", "low", "high"]].iloc[0].tolist()
        score |= _with_interval(name, values)
    for name, column in (("over_original", "original_hit"), ("over_chance", "chance")):
        gaps = (rows["hit"] - rows[column]).groupby(rows["deal_key"])
        score |= _with_interval(name, _paired(gaps.sum().to_numpy(), gaps.size().to_numpy()))
    return score


def _with_interval(name: str, values: Sequence[float | None]) -> dict[str, float | None]:
    return dict(zip((name, f"{name}_low", f"{name}_high"), values, strict=True))


def _paired(sums: np.ndarray, sizes: np.ndarray) -> Sequence[float | None]:
    clusters = len(sums)
    if not clusters:
        return [None] * 3
    mean = float(sums.sum() / sizes.sum())
    spread = ((sums - mean * sizes) ** 2).sum() * clusters / max(1, clusters - 1)
    reach = float(t_quantile(clusters - 1) * np.sqrt(spread) / sizes.sum())
    if np.count_nonzero(sums) < FEWEST_DEALS or reach < 1e-9:
        reach = max(reach, (1 + abs(mean)) * Z**2 / (clusters + Z**2))
    return mean, max(-1, mean - reach), min(1, mean + reach)
