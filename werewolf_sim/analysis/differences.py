"""Paired differences between agents' win rates: same deal, same side, same company."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations
from math import comb
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from werewolf_sim.analysis.intervals import Floats, Paired, holm
from werewolf_sim.analysis.sample import NO_OPPONENT
from werewolf_sim.analysis.sequences import anytime_test

SMALL_DIFFERENCE = 0.05
SIDES = ("both", "wolves", "good")
Key = tuple[str, str, str]  # Two agents and a side.
COLUMNS = "agent other side deals difference low high p p_holm distinct games_needed"


class Differences:
    """Adds up the paired differences in win rate between agents."""

    def __init__(self, agents: Sequence[str], sequential: bool = False) -> None:
        """With `sequential` the results hold although the run stopped when they were clear."""
        self._agents, self._sequential = agents, sequential
        self._pairs: dict[Key, Paired] = defaultdict(Paired)
        self._by_deal: dict[Key, list[tuple[int, float]]] = defaultdict(list)
        self._games = 0

    def add(self, seats: pd.DataFrame) -> None:
        seats = _comparable(seats)
        self._games += seats["game"].nunique()
        for key, deals, gaps in gaps_by_deal(seats, self._agents):
            self._pairs[key].add(gaps)
            if self._sequential:
                self._by_deal[key] += zip(deals.tolist(), gaps.tolist(), strict=True)

    def table(self) -> pd.DataFrame:
        pairs = combinations(self._agents, 2)
        keys = [(*pair, side) for pair in pairs for side in SIDES if (*pair, side) in self._pairs]
        if self._sequential:
            tests = [anytime_test([gap for _, gap in sorted(self._by_deal[key])]) for key in keys]
            compared = len({name for key in keys for name in key[:2]})
            corrected = [min(1, p * comparisons_among(compared)) for _, _, p in tests]
        else:
            tests = [(*self._pairs[key].interval(), self._pairs[key].p_value()) for key in keys]
            corrected = holm([p for _, _, p in tests])
        rows = []
        for key, test, p in zip(keys, tests, corrected, strict=True):
            pair = self._pairs[key]
            # In the `seat` design only some deals put the seat on a given side.
            games = round(pair.deals_needed(SMALL_DIFFERENCE, len(keys)) * self._games / pair.deals)
            rows.append((*key, pair.deals, pair.mean, *test, p, p < 0.05, games))
        return pd.DataFrame(rows, columns=COLUMNS.split())


def comparisons_among(agents: int) -> int:
    """The most rows that the table can have. A stopping rule must know that in advance."""
    return len(SIDES) * comb(agents, 2)


def gaps_by_deal(
    seats: pd.DataFrame, agents: Sequence[str]
) -> Iterator[tuple[Key, NDArray[np.int64], Floats]]:
    """For each pair and side: the numbers of the deals that compare them, and each one's gap."""
    if seats.empty:
        return
    cells = _Cells(seats)
    for agent, other in combinations([agent for agent in agents if agent in cells.rates], 2):
        for side, gaps in cells.gaps(agent, other).items():
            if (known := ~np.isnan(gaps)).any():
                yield (agent, other, side), cells.numbers[known], gaps[known]


def _comparable(seats: pd.DataFrame) -> pd.DataFrame:
    # In a deal of one game only teammates could be paired, and they always share their result.
    games_in_deal = seats.groupby("deal_key")["game"].transform("nunique")
    return seats[seats["complete"] & (games_in_deal > 1)]


def turned_round(row: dict[Any, Any]) -> dict[Any, Any]:
    """The same row of the table, as other minus agent."""
    signs = {"difference": 0 - row["difference"], "low": 0 - row["high"], "high": 0 - row["low"]}
    return row | signs | {"agent": row["other"], "other": row["agent"]}


def leaders_first(differences: pd.DataFrame) -> pd.DataFrame:
    """For showing: in each pair, the agent that is ahead in its first row comes first."""
    rows: list[dict[Any, Any]] = []
    for _, pair in differences.groupby(["agent", "other"], sort=False):
        own = pair.to_dict("records")
        rows += own if own[0]["difference"] >= 0 else map(turned_round, own)
    return pd.DataFrame(rows, columns=differences.columns)


class _Cells:
    """Each agent's win rate in each cell: a deal, a side, and the rest of the table."""

    def __init__(self, seats: pd.DataFrame) -> None:
        won = seats.groupby(["deal_key", "team", "stratum", "agent"])["won"]
        rates, sizes = won.mean().unstack("agent"), won.size().unstack("agent")
        self.rates = {str(agent): rates[agent].to_numpy(float) for agent in rates}
        self._sizes = {str(agent): sizes[agent].to_numpy(float) for agent in sizes}
        cells = rates.index.to_frame(index=False)
        self._deal, deals = pd.factorize(cells["deal_key"])
        self._good = (cells["team"] == "good").to_numpy(int)
        self._by_seat = cells["stratum"].str.startswith(NO_OPPONENT).to_numpy(bool)
        self._against = {agent: (cells["stratum"] == agent).to_numpy(bool) for agent in self.rates}
        self._deals = len(deals)
        self.numbers = seats.groupby("deal_key")["deal"].first()[deals].to_numpy(np.int64)

    def gaps(self, agent: str, other: str) -> dict[str, Floats]:
        """For each side and for both, the gap in each deal, or NaN where it gives none."""
        gap = self.rates[agent] - self.rates[other]
        shared = ~np.isnan(gap)
        sums, counts = self._by_side(gap, shared), self._by_side(1, shared)
        wolves, good = (_means(sums[:, side], counts[:, side]) for side in (0, 1))
        # Where agents play whole sides, the two sides weigh the same. Elsewhere each seat does.
        whole, seated = self._whole_sides(agent, other, gap), shared & self._by_seat
        total = self._by_side(gap * self._sizes[agent], seated) + np.nan_to_num(whole)
        weight = self._by_side(self._sizes[agent], seated) + ~np.isnan(whole)
        return {"wolves": wolves, "good": good, "both": _means(total.sum(1), weight.sum(1))}

    def _whole_sides(self, agent: str, other: str, gap: Floats) -> Floats:
        """The mean gap by deal and side, where the two played whole sides. It needs both sides."""
        shared = ~np.isnan(gap) & ~self._by_seat
        sums, counts = self._by_side(gap, shared), self._by_side(1, shared)
        # Without self-play the two never face the same opponent, but they do swap places.
        ours, theirs = (
            self._against[opponent] & ~np.isnan(self.rates[player])
            for player, opponent in ((agent, other), (other, agent))
        )
        self_play = self._by_side(1, shared & (self._against[agent] | self._against[other]))
        swapped = (
            self._by_side(1, ours) * self._by_side(1, theirs) * ~self_play.any(1, keepdims=True)
        )
        lead = self._by_side(self.rates[agent], ours) - self._by_side(self.rates[other], theirs)
        sums, counts = sums + swapped * lead, counts + swapped
        return np.where(counts.all(1, keepdims=True), sums / np.maximum(counts, 1), np.nan)

    def _by_side(self, values: Floats | float, chosen: NDArray[np.bool_]) -> Floats:
        """The sums over the chosen cells, with a row for each deal: the wolves', then the good."""
        places, terms = 2 * self._deal + self._good, np.where(chosen, values, 0)
        return np.bincount(places, terms, 2 * self._deals).reshape(-1, 2).astype(float)


def _means(sums: Floats, counts: Floats) -> Floats:
    return np.where(counts > 0, sums / np.maximum(counts, 1), np.nan)
