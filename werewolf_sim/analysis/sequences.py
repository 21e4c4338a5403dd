"""Confidence sequences: intervals and tests that stay valid however often they are checked.

For each candidate mean, a gambler bets on every deal that the true mean is different. For the true
mean the bets are fair, so by Ville's inequality his wealth ever reaches 1/p with a chance of at
most p (Waudby-Smith and Ramdas, "Estimating means of bounded random variables by betting"). His
money is split evenly over several sizes of stake, so nothing needs tuning.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from werewolf_sim.analysis.intervals import Floats

LEVEL = 0.05
_STAKES = np.array([0.9, 0.6, 0.35, 0.2, 0.1, 0.05, 0.025])
_BATCH = 64
_MEANS = np.linspace(-0.995, 0.995, 399)


class _Gambler:
    """Bets that the mean of numbers from -1 to 1 is above, and that it is below, each of `means`."""

    def __init__(self, means: Floats) -> None:
        self._means = means[:, None]
        self._bets = np.stack([_STAKES / (1 + self._means), -_STAKES / (1 - self._means)])
        self._log_wealth = np.zeros(self._bets.shape)
        # The most that he has ever had, for each mean: by betting above, below, and half on each.
        self.above, self.below, self.either = np.ones((3, len(means)))

    def add(self, values: Sequence[float]) -> None:
        leads = np.reshape(values, (-1, 1, 1, 1)) - self._means
        history = self._log_wealth + np.log1p(self._bets * leads).cumsum(axis=0)
        self._log_wealth = history[-1]
        above, below = np.exp(np.minimum(history, 700)).mean(axis=3).swapaxes(0, 1)
        self.above = np.maximum(self.above, above.max(axis=0))
        self.below = np.maximum(self.below, below.max(axis=0))
        self.either = np.maximum(self.either, (above + below).max(axis=0) / 2)


class Comparison:
    """Whether a paired difference is settled yet. It takes one difference for each deal, in order."""

    def __init__(self, margin: float, comparisons: int) -> None:
        """The chance of any wrong verdict is shared out over `comparisons`."""
        self._gambler, self._bar = _Gambler(np.array([0, -margin, margin])), comparisons / LEVEL

    def add(self, *differences: float) -> None:
        self._gambler.add(differences)

    @property
    def is_distinct(self) -> bool:
        return bool(self._gambler.either[0] >= self._bar)

    @property
    def is_within_margin(self) -> bool:
        return bool(min(self._gambler.above[1], self._gambler.below[2]) >= self._bar)

    @property
    def is_decided(self) -> bool:
        return self.is_distinct or self.is_within_margin


def all_decided(comparisons: Iterable[Comparison]) -> bool:
    verdicts = [comparison.is_decided for comparison in comparisons]
    return bool(verdicts) and all(verdicts)


def anytime_test(differences: Sequence[float]) -> tuple[float, float, float]:
    """The 95% confidence sequence's ends after the last deal, and the p-value for a mean of 0."""
    gambler = _Gambler(_MEANS)
    for start in range(0, len(differences), _BATCH):
        gambler.add(differences[start : start + _BATCH])
    kept, step = _MEANS[gambler.either < 1 / LEVEL], _MEANS[1] - _MEANS[0]
    ends = [*(kept[[0, -1]] + [-step, step] if len(kept) else ()), float(np.mean(differences))]
    return max(-1, min(ends)), min(1, max(ends)), float(1 / gambler.either[len(_MEANS) // 2])
