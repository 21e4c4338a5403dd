"""Paired differences between agents' win rates: same deal, same side or role, same rest of the table."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from math import comb
from typing import Any, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from werewolf_sim.analysis.intervals import Floats, Paired, holm
from werewolf_sim.analysis.sequences import anytime_test
from werewolf_sim.engine.ruleset import Ruleset
from werewolf_sim.plugins.loading import built_in_rules
from werewolf_sim.store.designs import WOLVES
from werewolf_sim.store.rows import Meta

SMALL_DIFFERENCE = 0.05
SIDES = ("both", "wolves", "good")
Key = tuple[str, str, str]  # Two agents, and a side or the key of a line-up.
COLUMNS = "agent other side deals difference low high p p_holm distinct games_needed role"


class Differences:
    """Adds up the paired differences in win rate between agents."""

    def __init__(self, agents: Sequence[str], watched: int = 0) -> None:
        """`watched` is the number of comparisons that a stopping rule watched, if there was one.

        The tests are then anytime-valid, with Bonferroni's correction in place of Holm's.
        """
        self._agents, self._watched = agents, watched
        self._pairs: dict[Key, Paired] = defaultdict(Paired)
        self._by_deal: dict[Key, list[tuple[int, float]]] = defaultdict(list)
        # Pooled runs may differ in length, so each pair counts the games of its own deals.
        self._games = pd.DataFrame(0, index=list(agents), columns=list(agents))

    def add(self, seats: pd.DataFrame) -> dict[Key, Floats]:
        """Returns each pair's gap in each of these deals, or NaN where a deal gives none."""
        seats = _comparable(seats)
        if seats.empty:
            return {}
        plays = pd.crosstab(seats["deal_key"], seats["agent"]).clip(upper=1)
        games = plays.T @ plays.mul(seats.groupby("deal_key")["game"].nunique(), axis=0)
        self._games = self._games.add(games, fill_value=0)
        numbers, by_key = _aligned_gaps(seats, self._agents)
        for key, gaps in by_key.items():
            known = ~np.isnan(gaps)
            self._pairs[key].add(gaps[known])
            if self._watched:
                self._by_deal[key] += zip(
                    numbers[known].tolist(), gaps[known].tolist(), strict=True
                )
        return by_key

    def table(self, roles: Sequence[str] = (), ruleset: Ruleset | None = None) -> pd.DataFrame:
        """`roles` are the keys of the line-up, in the `roles` design."""
        pairs = list(combinations(self._agents, 2))
        keys = [(*pair, role) for role in roles for pair in pairs]
        keys = keys or [(*pair, side) for pair in pairs for side in SIDES]
        keys = [key for key in keys if key in self._pairs]
        if self._watched:
            tests = [anytime_test([gap for _, gap in sorted(self._by_deal[key])]) for key in keys]
            corrected = [min(1, p * self._watched) for _, _, p in tests]
        else:
            tests = [(*self._pairs[key].interval(), self._pairs[key].p_value()) for key in keys]
            corrected = holm([p for _, _, p in tests])
        rows = []
        for key, test, p in zip(keys, tests, corrected, strict=True):
            pair = self._pairs[key]
            side, role = side_and_role(key[2], bool(roles), ruleset or built_in_rules())
            # In the `seat` design only some deals put the seat on a given side.
            deals = pair.deals_needed(SMALL_DIFFERENCE, len(keys))
            games = deals and round(deals * cast(float, self._games.at[key[:2]]) / pair.deals)
            rows.append((*key[:2], side, pair.deals, pair.mean, *test, p, p < 0.05, games, role))
        return pd.DataFrame(rows, columns=COLUMNS.split()).astype({"games_needed": "Int64"})


def side_and_role(scope: str, by_role: bool, ruleset: Ruleset) -> tuple[str | None, str | None]:
    """A row's side and role. The line-up key `others` spans both sides, so it has no side."""
    if not by_role:
        return scope, None
    return ruleset.sides.get(scope, "wolves" if scope == WOLVES else None), scope


def scope_of(row: Mapping[Any, Any]) -> str:
    """The role in which a row compares two agents, or else the side."""
    return str(row["role"] if isinstance(row.get("role"), str) else row["side"])


def comparisons_among(agents: int) -> int:
    return len(SIDES) * comb(agents, 2)


def most_comparisons(meta: Meta) -> int:
    """The most rows that a run's table can have. A stopping rule must know that in advance."""
    if lineup := meta.lineup:
        return sum(comb(len(agents), 2) for agents in lineup.values())
    return comparisons_among(len(meta.agents.keys() - {meta.background}))


def gaps_by_deal(
    seats: pd.DataFrame, agents: Sequence[str]
) -> Iterator[tuple[Key, NDArray[np.int64], Floats]]:
    """For each pair and side: the numbers of the deals that compare them, and each one's gap."""
    numbers, by_key = _aligned_gaps(seats, agents)
    for key, gaps in by_key.items():
        yield key, numbers[~np.isnan(gaps)], gaps[~np.isnan(gaps)]


def _aligned_gaps(
    seats: pd.DataFrame, agents: Sequence[str]
) -> tuple[NDArray[np.int64], dict[Key, Floats]]:
    if seats.empty:
        return np.zeros(0, np.int64), {}
    cells = _Cells(seats) if seats["scope"].iloc[0] == "both" else _RoleCells(seats)
    pairs = combinations([agent for agent in agents if agent in cells.rates], 2)
    return cells.numbers, {
        (*pair, scope): gaps
        for pair in pairs
        for scope, gaps in cells.gaps(*pair).items()
        if not np.isnan(gaps).all()
    }


def _comparable(seats: pd.DataFrame) -> pd.DataFrame:
    # In a deal with one line-up only teammates could be paired, and they share their result.
    return seats[
        seats["complete"] & (seats.groupby("deal_key")["seating"].transform("nunique") > 1)
    ]


def reversed_pair(row: dict[Any, Any]) -> dict[Any, Any]:
    """The same row of the table, as other minus agent."""
    signs = {"difference": 0 - row["difference"], "low": 0 - row["high"], "high": 0 - row["low"]}
    return row | signs | {"agent": row["other"], "other": row["agent"]}


def leaders_first(differences: pd.DataFrame) -> pd.DataFrame:
    """For showing: in each pair, the agent that is ahead in its first row comes first."""
    pairs = differences.groupby(["agent", "other", "role"], sort=False, dropna=False)
    leads = pairs["difference"].transform("first") >= 0
    rows = [
        row if is_ahead else reversed_pair(row)
        for row, is_ahead in zip(differences.to_dict("records"), leads, strict=True)
    ]
    return pd.DataFrame(rows, columns=differences.columns)


class _Cells:
    """Each agent's win rate in each cell: a deal, a board, a side, and the rest of the table."""

    def __init__(self, seats: pd.DataFrame) -> None:
        keys = ["deal_key", "board", "team", "stratum", "opponent", "agent"]
        won = seats.fillna({"opponent": ""}).groupby(keys)["won"]
        rates, sizes = won.mean().unstack("agent"), won.size().unstack("agent")
        self.rates = {str(agent): rates[agent].to_numpy(float) for agent in rates}
        self._sizes = {str(agent): sizes[agent].to_numpy(float) for agent in sizes}
        cells = rates.index.to_frame(index=False)
        self._deal, deals = pd.factorize(cells["deal_key"])
        self._good = (cells["team"] == "good").to_numpy(int)
        self._by_seat = (cells["opponent"] == "").to_numpy(bool)
        self._against = {agent: (cells["opponent"] == agent).to_numpy(bool) for agent in self.rates}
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
        """The mean gap by deal and side, where the two agents played whole sides.

        It is NaN unless the deal compares them on both sides.
        """
        shared = ~np.isnan(gap) & ~self._by_seat
        sums, counts = self._by_side(gap, shared), self._by_side(1, shared)
        # Without self-play the two never face the same opponent, but they do swap places.
        ours, theirs = (
            self._against[opponent] & ~np.isnan(self.rates[player])
            for player, opponent in ((agent, other), (other, agent))
        )
        self_play = self._by_side(1, shared & (self._against[agent] | self._against[other]))
        swapped = np.minimum(self._by_side(1, ours), self._by_side(1, theirs))
        swapped *= ~self_play.any(1, keepdims=True)
        lead = self._by_side(self.rates[agent], ours) - self._by_side(self.rates[other], theirs)
        sums, counts = sums + (swapped > 0) * lead, counts + swapped
        return np.where(counts.all(1, keepdims=True), sums / np.maximum(counts, 1), np.nan)

    def _by_side(self, values: Floats | float, chosen: NDArray[np.bool_]) -> Floats:
        """The sums over the chosen cells, with a row for each deal: the wolves', then the good."""
        bins, terms = 2 * self._deal + self._good, np.where(chosen, values, 0)
        return np.bincount(bins, terms, 2 * self._deals).reshape(-1, 2).astype(float)


class _RoleCells:
    """Each agent's win rate in each cell: a deal, a line-up key, and the rest of the line-up."""

    def __init__(self, seats: pd.DataFrame) -> None:
        rates = (
            seats.groupby(["deal_key", "scope", "stratum", "agent"])["won"].mean().unstack("agent")
        )
        self.rates = {str(agent): rates[agent].to_numpy(float) for agent in rates}
        self._deal, deals = pd.factorize(rates.index.get_level_values("deal_key"))
        scopes = rates.index.get_level_values("scope")
        self._in = {str(scope): np.asarray(scopes == scope) for scope in scopes.unique()}
        self.numbers = seats.groupby("deal_key")["deal"].first()[deals].to_numpy(np.int64)

    def gaps(self, agent: str, other: str) -> dict[str, Floats]:
        """For each key, the mean gap in each deal over the line-ups that differ in it alone."""
        gap, found = self.rates[agent] - self.rates[other], {}
        for scope, here in self._in.items():
            shared = here & ~np.isnan(gap)
            sums, counts = (np.bincount(self._deal, x) for x in (np.where(shared, gap, 0), shared))
            found[scope] = _means(sums.astype(float), counts.astype(float))
        return found


def _means(sums: Floats, counts: Floats) -> Floats:
    return np.where(counts > 0, sums / np.maximum(counts, 1), np.nan)
