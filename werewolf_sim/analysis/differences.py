"""Paired differences between agents' win rates: same deal, same side, same company."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations
from typing import Any

import pandas as pd

from werewolf_sim.analysis.intervals import Paired, holm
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
        seats = seats[seats["complete"]]
        if seats.empty:
            return
        self._games += seats["game"].nunique()
        cells = seats.groupby(["deal_key", "team", "stratum", "agent"])["won"]
        rates, sizes = cells.mean().unstack("agent"), cells.size().unstack("agent")
        present = [agent for agent in self._agents if agent in rates]
        for agent, other in combinations(present, 2):
            gaps = (rates[agent] - rates[other]).dropna().rename("gap").reset_index()
            for side in ("wolves", "good"):
                self._note(agent, other, side, gaps[gaps["team"] == side].assign(weight=1))
            self._note(agent, other, "both", _overall(rates, sizes, agent, other))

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

    def _note(self, agent: str, other: str, side: str, gaps: pd.DataFrame) -> None:
        if not gaps.empty:
            sums = (
                gaps.assign(gap=gaps["gap"] * gaps["weight"])
                .groupby("deal_key")[["gap", "weight"]]
                .sum()
            )
            self._pairs[agent, other, side].add((sums["gap"] / sums["weight"]).to_numpy(float))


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


def _overall(rates: pd.DataFrame, sizes: pd.DataFrame, agent: str, other: str) -> pd.DataFrame:
    """Where agents play whole sides, the two sides weigh the same. Elsewhere each seat does."""
    cells = pd.DataFrame({"gap": rates[agent] - rates[other], "weight": sizes[agent]})
    gaps = cells.dropna().reset_index()
    by_seat = gaps["stratum"].str.startswith(NO_OPPONENT).astype(bool)

    # Without self-play the two never share each other as company, but they do swap places.
    ours = rates[agent][rates.index.get_level_values("stratum") == other].droplevel("stratum")
    theirs = rates[other][rates.index.get_level_values("stratum") == agent].droplevel("stratum")
    swapped = (ours - theirs).dropna().rename("gap").reset_index()
    swapped = swapped[
        ~swapped["deal_key"].isin(gaps["deal_key"][gaps["stratum"].isin([agent, other])])
    ]

    whole = (
        pd.concat([gaps[~by_seat], swapped])
        .groupby(["deal_key", "team"])["gap"]
        .mean()
        .reset_index()
    )
    whole = whole[whole.groupby("deal_key")["team"].transform("size") == 2].assign(weight=1)
    return pd.concat([gaps[by_seat], whole])
