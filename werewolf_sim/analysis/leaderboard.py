"""Every agent in one ranked table, with letters for those that cannot be told apart."""

from collections.abc import Sequence
from itertools import combinations
from string import ascii_letters

import pandas as pd

from werewolf_sim.analysis.intervals import Rates

_ESTIMATE = ("rate", "low", "high")
COLUMNS = [
    *("role", "agent", "group", "games", *_ESTIMATE),
    *(f"{side}_{key}" for side in ("wolves", "good") for key in _ESTIMATE),
    *("rating", "rating_low", "rating_high", "fallback_rate", "cost_per_seat", "played"),
]


class Leaderboard:
    """Ranks the agents. The `roles` design has a ranking for each role with several agents."""

    def __init__(self, same_opponents: bool) -> None:
        # A rating allows for the opponents. Where they are the same, it would only add its shrinkage.
        self._order = ["rate"] if same_opponents else ["rating", "rate"]
        measures = {"won": ("weighted_win", "weight"), "fallbacks": ("fallbacks", "decisions")}
        self._rates = Rates(["scope", "agent"], measures)

    def add(self, seats: pd.DataFrame) -> None:
        # Where an agent plays whole sides, the two weigh the same, as they do in the differences.
        team_size = seats.groupby(["game", "team"])["one"].transform("sum")
        weight = (1 / team_size).where(seats["opponent"].notna(), 1.0)
        self._rates.add(seats.assign(weight=weight, weighted_win=weight * seats["won"]))

    def table(
        self,
        scopes: Sequence[str],
        by_side: pd.DataFrame,
        ratings: pd.DataFrame,
        differences: pd.DataFrame,
        models: pd.DataFrame,
    ) -> pd.DataFrame:
        """`scopes` are the keys of a line-up, or "both" alone. `ratings` are over both sides."""
        table = self._rates.table("won", once_a_game=True).rename(columns={"count": "played"})
        if table.empty:
            return pd.DataFrame(columns=COLUMNS)
        fallbacks = self._rates.table("fallbacks").set_index(["scope", "agent"])["rate"]
        table = table.join(fallbacks.rename("fallback_rate"), on=["scope", "agent"])
        by_agent = [
            models.set_index("agent")[["cost_per_seat"]],
            ratings.set_index("agent")[["rating", "low", "high"]].rename(
                columns={"low": "rating_low", "high": "rating_high"}
            ),
        ]
        for side in ("wolves", "good") if scopes == ["both"] else ():
            own = by_side[by_side["side"] == side].set_index("agent")
            by_agent.append(own[list(_ESTIMATE)].add_prefix(f"{side}_"))
        for columns in by_agent:
            table = table.join(columns.astype(float), on="agent")
        table = table.sort_values(self._order, ascending=False, kind="stable")
        boards = [_grouped(table[table["scope"] == scope], scope, differences) for scope in scopes]
        contested = [board for board in boards if len(board) > 1]
        whole = pd.concat(contested or boards, ignore_index=True).reindex(columns=COLUMNS)
        return whole.fillna({"fallback_rate": 0.0})


def _grouped(rows: pd.DataFrame, scope: str, differences: pd.DataFrame) -> pd.DataFrame:
    own = differences if scope == "both" else differences[differences["role"] == scope]
    # A pair's first row is the one over both sides, where it has one.
    own = own.drop_duplicates(["agent", "other"])
    apart = {
        frozenset(pair) for pair in own[own["distinct"].astype(bool)][["agent", "other"]].to_numpy()
    }
    groups = letters(list(rows["agent"]), apart) if len(own) else ""
    return rows.assign(role=None if scope == "both" else scope, group=groups)


def letters(ranked: Sequence[str], apart: set[frozenset[str]]) -> list[str]:
    """A compact letter display: two agents share a letter exactly if they are not `apart`."""
    groups: list[set[str]] = []
    for pair in [*combinations(ranked, 2), *((agent, agent) for agent in ranked)]:
        if frozenset(pair) not in apart and not any(group.issuperset(pair) for group in groups):
            group = set(pair)
            for agent in ranked:
                if not any(frozenset((agent, member)) in apart for member in group):
                    group.add(agent)
            groups.append(group)
    groups.sort(key=lambda group: sorted(map(ranked.index, group)))
    signs = [*ascii_letters, *(f"({number})" for number in range(53, len(groups) + 1))]
    return [
        "".join(sign for sign, group in zip(signs, groups, strict=False) if agent in group)
        for agent in ranked
    ]
