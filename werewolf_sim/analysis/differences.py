"""Paired differences between agents' win rates: same deal, same side, same company."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from werewolf_sim.analysis.intervals import Floats, Paired, holm
from werewolf_sim.analysis.sample import NO_OPPONENT

SMALL_DIFFERENCE = 0.05
COLUMNS = "agent other side deals difference low high p p_holm distinct games_needed"


class Differences:
    """Adds up the paired differences in win rate between agents."""

    def __init__(self, agents: Sequence[str]) -> None:
        self._agents = agents
        self._pairs: dict[tuple[str, str, str], Paired] = defaultdict(Paired)
        self._games = 0

    def add(self, seats: pd.DataFrame) -> None:
        # In a deal of one game only teammates could be paired, and they always share their result.
        games_in_deal = seats.groupby("deal_key")["game"].transform("nunique")
        seats = seats[seats["complete"] & (games_in_deal > 1)]
        if seats.empty:
            return
        self._games += seats["game"].nunique()
        cells = _Cells(seats)
        present = [agent for agent in self._agents if agent in cells.rates]
        for agent, other in combinations(present, 2):
            for side, gaps in cells.gaps(agent, other).items():
                if len(gaps):
                    self._pairs[agent, other, side].add(gaps)

    def table(self) -> pd.DataFrame:
        keys = [
            (agent, other, side)
            for agent, other in combinations(self._agents, 2)
            for side in ("both", "wolves", "good")
            if (agent, other, side) in self._pairs
        ]
        p_values = [self._pairs[key].p_value() for key in keys]
        rows = []
        for key, p, corrected in zip(keys, p_values, holm(p_values), strict=True):
            pair, (agent, other, side) = self._pairs[key], key
            # In the `seat` design only some deals put the seat on a given side.
            games = round(pair.deals_needed(SMALL_DIFFERENCE) * self._games / pair.deals)
            result = (pair.mean, *pair.interval(), p, corrected, corrected < 0.05, games)
            rows.append((agent, other, side, pair.deals, *result))
        return pd.DataFrame(rows, columns=COLUMNS.split())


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

    def gaps(self, agent: str, other: str) -> dict[str, Floats]:
        """For each side and for both, the gap in each deal that gives one."""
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
    return sums[counts > 0] / counts[counts > 0]
