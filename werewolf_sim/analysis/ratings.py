"""A rating for each agent as wolves and as good, fitted to all games at once.

log-odds(wolves win) = the board's bias + the wolves' rating - the good side's rating, where a
side's rating is the mean over its seats. Firth's penalty keeps a rating finite at 0% and 100%. The
variance is the larger of the model-based one and the sandwich estimate, clustered by deal.
"""

from array import array
from collections import Counter
from collections.abc import Sequence
from math import log, nan
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse, special

from werewolf_sim.analysis.intervals import Floats, t_quantile
from werewolf_sim.analysis.sample import Played

ELO = 400 / log(10)
SIDES = ("wolves", "good")
COLUMNS = "agent side games rating low high identified"


class Fitted(NamedTuple):
    """Ratings are in Elo points above the mean. `bias` is the wolves' chance between mean agents."""

    by_side: pd.DataFrame
    bias: tuple[float, float, float] | None
    overall: pd.DataFrame


class Ratings:
    """Collects results, and fits each agent's rating for each side."""

    def __init__(self, agents: Sequence[str], boards: Sequence[str] = ()) -> None:
        """Each of `boards` has a bias of its own, and the one that is reported is their mean."""
        self._agents, self._boards = list(agents), list(boards)
        self._column = {agent: index for index, agent in enumerate(agents)}
        self._patterns: dict[tuple[float, ...], int] = {}
        self._games: Counter[str] = Counter()
        self._wolves_share = 0.5
        self._pattern, self._deal, self._won = array("q"), array("q"), array("b")

    def add(self, games: Sequence[Played]) -> None:
        self._wolves_share = np.mean(
            [seat.role in games[0].wolf_team for seat in games[0].seats]
        ).item()
        for game in games:
            if game.is_rated:
                shares = self._shares(game)
                self._games.update({seat.agent for seat in game.seats})
                self._pattern.append(self._patterns.setdefault(shares, len(self._patterns)))
                self._deal.append(game.row.deal_key)
                self._won.append(game.row.winner == "wolves")

    def fit(self) -> Fitted:
        if not self._won:
            return Fitted(_table([]), None, _table([]))
        design, pattern = np.array(list(self._patterns)), np.array(self._pattern)
        fit = _Fit(design, pattern, np.array(self._deal), np.array(self._won, float))
        played = (design != 0).T @ np.bincount(pattern)
        rows, means = [], []
        for side, first in zip(SIDES, (1, 1 + len(self._agents)), strict=True):
            columns = [first + index for index in range(len(self._agents)) if played[first + index]]
            peers = [
                columns[n] for n in fit.largest_comparable_group([fit.unit(c) for c in columns])
            ]
            means.append(sum((fit.unit(column) for column in peers), fit.zero) / max(1, len(peers)))
            for column in columns:
                rated = column in peers and len(peers) > 1
                estimate = fit.estimate(fit.unit(column) - means[-1]) if rated else (nan,) * 3
                agent = self._agents[column - first]
                rows.append((agent, side, int(played[column]), *(ELO * x for x in estimate), rated))
        unrated = {row[0] for row in rows if not row[-1]}
        overall = self._overall(fit, played)
        # One scale that holds more agents is better than two that rate only some of them.
        if unrated and sum(row[-1] for row in overall) > len({row[0] for row in rows} - unrated):
            rows = [(*row[:3], nan, nan, nan, False) for row in rows] + overall
        bias, chance = fit.unit(0) + means[0] - means[1], None
        if fit.identifies(bias):
            middle, low, high = (float(special.expit(x)) for x in fit.estimate(bias))
            chance = (middle, low, high)
        return Fitted(_table(rows), chance, _table(overall))

    def _overall(self, fit: "_Fit", played: Floats) -> list[tuple[Any, ...]]:
        """One rating over both sides. It is the only one where an agent's two cannot be told apart.

        That is so when two agents only swap sides, or when each always holds the same number of
        seats: then every seat more among the wolves is one fewer among the good.
        """
        count = len(self._agents)
        own = [n for n in range(count) if played[1 + n] and played[1 + count + n]]
        scales = [
            [share * fit.unit(1 + n) + (1 - share) * fit.unit(1 + count + n) for n in own]
            for share in (0.5, 1 - self._wolves_share)
        ]
        blends, peers = max(
            ((s, fit.largest_comparable_group(s)) for s in scales), key=lambda s: len(s[1])
        )
        if len(peers) < 2:
            return []
        mean, rows = np.mean([blends[index] for index in peers], axis=0), []
        for index, agent in enumerate(self._agents[n] for n in own):
            estimate = fit.estimate(blends[index] - mean) if index in peers else (nan,) * 3
            rows.append(
                (agent, "both", self._games[agent], *(ELO * x for x in estimate), index in peers)
            )
        return rows

    def _shares(self, game: Played) -> tuple[float, ...]:
        background = game.meta.background
        shares, agents = [1.0] + [0.0] * 2 * len(self._agents), len(self._agents)
        rated = [seat for seat in game.seats if seat.agent != background]
        wolves = [seat.agent for seat in rated if seat.role in game.wolf_team]
        good = [seat.agent for seat in rated if seat.role not in game.wolf_team]
        for team, first, sign in ((wolves, 1, 1), (good, 1 + agents, -1)):
            for agent in set(team):
                shares[first + self._column[agent]] = sign * team.count(agent) / len(team)
        last = game.board in self._boards[-1:]
        return (*shares, *(-1.0 if last else game.board == board for board in self._boards[:-1]))


def _table(rows: list[tuple[Any, ...]]) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=COLUMNS.split())


class Identified:
    """The contrasts of a linear model that its design matrix X identifies, found from X'X."""

    def __init__(self, gram: Floats) -> None:
        values, vectors = np.linalg.eigh(gram)
        self.basis = vectors[:, values > 1e-11 * values.max()]
        self.rank, self.zero = self.basis.shape[1], np.zeros(len(gram))

    def unit(self, column: int) -> Floats:
        unit = self.zero.copy()
        unit[column] = 1
        return unit

    def identifies(self, contrast: Floats) -> bool:
        return bool(np.allclose(self.basis @ (self.basis.T @ contrast), contrast, atol=1e-6))

    def largest_comparable_group(self, ratings: list[Floats]) -> list[int]:
        """The indices of the largest set of `ratings` whose differences are identified."""
        # Two are comparable if they have the same component in the design's null space.
        unseen = [rating - self.basis @ (self.basis.T @ rating) for rating in ratings]
        groups = [[n for n, b in enumerate(unseen) if np.abs(a - b).max() < 1e-6] for a in unseen]
        return max(groups, key=len, default=[])


class _Fit(Identified):
    """A logistic regression, restricted to the contrasts that are identified."""

    def __init__(self, design: Floats, pattern: Floats, deal_key: Floats, won: Floats) -> None:
        super().__init__(design.T @ design)
        x, rows = design @ self.basis, pattern.astype(int)
        self.weights, self.model = firth(
            x, np.bincount(rows, won).astype(float), np.bincount(rows).astype(float)
        )

        deal = np.unique(deal_key, return_inverse=True)[1]
        self.deals = int(deal.max()) + 1
        residuals = won - special.expit(x @ self.weights)[rows]
        scores = sparse.csr_array((residuals, (deal, rows))) @ x
        self.sandwich = (
            self.model @ scores.T @ scores @ self.model * self.deals / max(1, self.deals - 1)
        )

    def estimate(self, contrast: Floats) -> tuple[float, float, float]:
        c = self.basis.T @ contrast
        value, variance = float(c @ self.weights), max(c @ self.model @ c, c @ self.sandwich @ c)
        reach = float(t_quantile(self.deals - 1) * np.sqrt(variance))
        return value, value - reach, value + reach


def firth(x: Floats, wins: Floats, games: Floats) -> tuple[Floats, Floats]:
    """Firth's logistic regression on grouped data: the weights and their covariance."""
    weights = np.zeros(x.shape[1])
    for _ in range(500):
        chance = special.expit(x @ weights)
        information = games * chance * (1 - chance)
        covariance = np.linalg.pinv(x.T @ (x * information[:, None]), hermitian=True)
        leverage = information * np.einsum("ij,ij->i", x @ covariance, x)
        score = x.T @ (wins - games * chance + leverage * (0.5 - chance))
        # The penalty adds `leverage` games to each group, and a step that ignores them overshoots.
        curvature = x.T @ (x * (information + leverage * chance * (1 - chance))[:, None])
        step = np.linalg.pinv(curvature, hermitian=True) @ score
        weights += step / max(1, np.abs(x @ step).max())
        if np.abs(step).max() < 1e-8:
            break
    return weights, covariance.astype(float)
