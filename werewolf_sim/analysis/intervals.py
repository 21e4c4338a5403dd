"""95% intervals, clustered by deal.

Teammates share a result, and the games of one deal share their cards, so only deals are
independent.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import ceil, floor, log2, sqrt

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import special

Floats = NDArray[np.float64]
Z = float(special.ndtri(0.975))
_Z_POWER = float(special.ndtri(0.8))
FEWEST_DEALS = 6  # Fewer deals cannot show a difference at the 5% level, whatever their results.
# Sums over deals. "hh", "hc" and "cc" are of hits², hits times count, and count².
_SUMS = ("hits", "count", "hh", "hc", "cc", "deals")


def t_quantile(degrees: ArrayLike) -> Floats:
    return np.asarray(special.stdtrit(np.maximum(degrees, 1), 0.975))


def t_p_value(t: float, degrees: int) -> float:
    """The two-sided p-value of a t statistic."""
    return float(2 * special.stdtr(max(1, degrees), -abs(t)))


def wilson(rate: Floats, size: Floats) -> tuple[Floats, Floats]:
    centre = (rate + Z**2 / (2 * size)) / (1 + Z**2 / size)
    reach = Z * np.sqrt(rate * (1 - rate) / size + Z**2 / (4 * size**2)) / (1 + Z**2 / size)
    return np.where(rate == 0, 0, centre - reach), np.where(rate == 1, 1, centre + reach)


def effective_size(sums: pd.DataFrame, most: Floats) -> Floats:
    """Korn and Graubard's effective sample size, never above `most`.

    With one trial in each deal it is the number of deals. At 0% and 100% the data cannot show how
    correlated a deal's trials are, so they are taken to be perfectly correlated.
    """
    hits, count, hh, hc, cc, deals = (sums[name].to_numpy(float) for name in _SUMS)
    rate = hits / count
    spread = np.maximum(hh - 2 * rate * hc + rate**2 * cc, 0) / count**2
    with np.errstate(divide="ignore", invalid="ignore"):
        bias = (deals / (deals - 1)) / (most / (most - 1))
        penalty = (t_quantile(most - 1) / t_quantile(deals - 1)) ** 2
        size = np.minimum(rate * (1 - rate) / (spread * bias), most) * penalty
    return np.asarray(np.where((rate == 0) | (rate == 1) | (deals < 2), count**2 / cc, size), float)


class Rates:
    """Ratios by group, summed over chunks of seats. A deal must lie within one chunk."""

    def __init__(self, keys: Sequence[str], measures: Mapping[str, tuple[str, str]]) -> None:
        """Each measure names the column of its hits and the column of its trials."""
        self.keys, self.measures = list(keys), measures
        self._sums: pd.DataFrame | None = None

    def add(self, rows: pd.DataFrame) -> None:
        if rows.empty:
            return
        used = list(dict.fromkeys(column for pair in self.measures.values() for column in pair))
        grouped = rows.groupby([*self.keys, "deal_key"], sort=False)
        deals, games = grouped[used].sum(), grouped["game"].nunique()
        columns: dict[tuple[str, str], ArrayLike] = {("", "games"): games.to_numpy(float)}
        for name, pair in self.measures.items():
            hits, count = (deals[column].to_numpy(float) for column in pair)
            terms = (hits, count, hits * hits, hits * count, count * count, (count > 0) * 1.0)
            columns |= {(name, label): term for label, term in zip(_SUMS, terms, strict=True)}
        sums = pd.DataFrame(columns, index=deals.index).groupby(level=self.keys).sum()
        self._sums = sums if self._sums is None else self._sums.add(sums, fill_value=0)

    def table(self, name: str, once_a_game: bool = False) -> pd.DataFrame:
        """A row for each group that has a trial.

        Set `once_a_game` for an outcome that teammates share, such as a win. The effective sample
        size is then at most the number of games.
        """
        columns = [*self.keys, "games", "deals", "count", "rate", "low", "high"]
        if self._sums is None:
            return pd.DataFrame(columns=columns)
        sums = pd.DataFrame(self._sums[name]).assign(games=self._sums["", "games"])
        sums = sums[sums["count"] > 0]
        rate = np.clip((sums["hits"] / sums["count"]).to_numpy(float), 0, 1)
        most = sums["games" if once_a_game else "count"].to_numpy(float)
        low, high = wilson(rate, effective_size(sums, most))
        table = sums.assign(rate=rate, low=low, high=high).reset_index()[columns]
        return table.round({"count": 0}).astype({"games": int, "deals": int, "count": int})


@dataclass
class Paired:
    """Running sums for a paired t-test, with one difference for each deal.

    `unequal` counts the deals whose difference is not 0.
    """

    deals: int = 0
    total: float = 0
    squares: float = 0
    unequal: int = 0

    def add(self, differences: Floats) -> None:
        self.deals += len(differences)
        self.total += float(differences.sum())
        self.squares += float((differences**2).sum())
        self.unequal += int((np.abs(differences) > 1e-9).sum())

    @property
    def mean(self) -> float:
        return self.total / self.deals

    @property
    def variance(self) -> float:
        return max(0, self.squares - self.total * self.mean) / max(1, self.deals - 1)

    @property
    def _degenerate(self) -> bool:
        return self.unequal < FEWEST_DEALS or self.variance < 1e-12

    def interval(self) -> tuple[float, float]:
        reach = float(t_quantile(self.deals - 1)) * sqrt(self.variance / self.deals)
        low, high = self.mean - reach, self.mean + reach
        if self._degenerate:
            # The variance cannot be trusted. By Wilson's bound, up to this share of deals could
            # have an extreme difference without one of them appearing in the sample.
            unseen = Z**2 / (self.deals + Z**2)
            low = min(low, self.mean - unseen * (1 + self.mean))
            high = max(high, self.mean + unseen * (1 - self.mean))
        if self.unequal < FEWEST_DEALS:
            low, high = min(low, 0), max(high, 0)
        return max(-1, low), min(1, high)

    def p_value(self) -> float:
        """The paired t-test's p-value, but never below `sign_flip_floor`."""
        lowest = sign_flip_floor(self.unequal)
        if self.variance < 1e-12:
            return lowest
        t = abs(self.mean) / sqrt(self.variance / self.deals)
        return max(lowest, t_p_value(t, self.deals - 1))

    def deals_needed(self, difference: float, comparisons: int = 1) -> int | None:
        """The deals for 80% power at the 5% level, divided among `comparisons` (Bonferroni).

        It is None where too few deals differ to show their variance.
        """
        if self._degenerate:
            return None
        # The variance is itself an estimate, so this is its upper 80% bound.
        variance = self.variance * (self.deals - 1) / float(special.chdtri(self.deals - 1, 0.8))
        z = special.ndtri(1 - 0.025 / comparisons) + _Z_POWER
        return max(fewest_deals(comparisons), ceil(z**2 * min(1, variance) / difference**2))


def sign_flip_floor(unequal: int) -> float:
    """The smallest p-value of a sign-flip permutation test on this many nonzero differences."""
    return min(1, 2.0 ** (1 - unequal))


def fewest_deals(comparisons: int) -> int:
    """The fewest deals at which `sign_flip_floor` is below 5% after correction."""
    return floor(1 + log2(comparisons / 0.05)) + 1


def holm(p_values: Sequence[float]) -> list[float]:
    order = np.argsort(p_values)
    stepped = np.asarray(p_values)[order] * np.arange(len(order), 0, -1)
    adjusted = np.empty(len(order))
    adjusted[order] = np.minimum(1, np.maximum.accumulate(stepped))
    return [float(p) for p in adjusted]
