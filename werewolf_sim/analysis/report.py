"""All that a run shows, as numbers."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from typing import Any

import pandas as pd

from werewolf_sim.analysis import sample
from werewolf_sim.analysis.background import background_rates
from werewolf_sim.analysis.behaviour import Behaviour
from werewolf_sim.analysis.differences import Differences
from werewolf_sim.analysis.findings import caveats, findings, fork_findings
from werewolf_sim.analysis.forks import compare_forks
from werewolf_sim.analysis.intervals import Rates
from werewolf_sim.analysis.ratings import Ratings
from werewolf_sim.analysis.usage import usage
from werewolf_sim.engine.ruleset import Ruleset, built_in_rules
from werewolf_sim.store.reader import Reader

_GROUPINGS = {
    "win_rates": ["agent", "role"],
    "by_agent": ["agent"],
    "by_side": ["agent", "side"],
    "by_seat": ["agent", "seat"],
    "by_opponent": ["agent", "role", "opponent"],
}


@dataclass(frozen=True, repr=False, eq=False)
class Report:
    """The statistics of one or more runs. `docs/statistics.md` explains each table."""

    games: int
    deals: int
    unfinished: int
    winners: dict[str, int]
    findings: list[str]
    notes: list[str]
    board_bias: dict[str, float] | None
    win_rates: pd.DataFrame
    by_agent: pd.DataFrame
    by_side: pd.DataFrame
    by_seat: pd.DataFrame
    by_opponent: pd.DataFrame
    matchups: pd.DataFrame
    forks: pd.DataFrame
    ratings: pd.DataFrame
    differences: pd.DataFrame
    behaviour: pd.DataFrame
    models: pd.DataFrame
    background: pd.DataFrame

    def to_dict(self) -> dict[str, Any]:
        """Plain JSON values, as `werewolf report --json` prints them."""
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {
            name: json.loads(value.to_json(orient="records", double_precision=12))
            if isinstance(value, pd.DataFrame)
            else value
            for name, value in values.items()
        }

    def __repr__(self) -> str:
        return "\n".join([f"Report on {self.games:,} games", *self.findings])


class Statistics:
    """Takes a sample a chunk at a time, so memory does not grow with it."""

    def __init__(
        self, agents: Sequence[str], ruleset: Ruleset | None = None, sequential: bool = False
    ) -> None:
        ruleset = ruleset or built_in_rules()
        self._sides = ("wolves", "good", *ruleset.results[2:], "both")
        self._roles = (
            "all wolves",
            "all good",
            *sorted(ruleset.roles, key=lambda role: role == "villager"),
        )
        self.agents = list(agents)
        measures = {"won": ("won", "one"), "fallbacks": ("fallbacks", "decisions")}
        self.rates = {name: Rates(keys, measures) for name, keys in _GROUPINGS.items()}
        self.matchups = Rates(["wolves", "good"], {"won": ("won", "one")})
        self.differences = Differences(agents, sequential)
        self.ratings = Ratings(agents)
        self.behaviour = Behaviour()

    def add(self, deals: Iterable[list[sample.Played]]) -> None:
        for games in sample.in_chunks(deals):
            seats = sample.seats_frame(games)
            for rates in self.rates.values():
                rates.add(seats.dropna(subset=rates.keys))
            self.matchups.add(sample.matchups_frame(games))
            self.differences.add(seats)
            self.ratings.add(games)
            self.behaviour.add(seats)

    def win_rates(self, name: str) -> pd.DataFrame:
        rates = self.rates[name]
        table = rates.table("won", once_a_game=True).rename(columns={"count": "seats"})
        fallbacks = rates.table("fallbacks").rename(columns={"rate": "fallback_rate"})
        table = table.merge(fallbacks[[*rates.keys, "fallback_rate"]], how="left", on=rates.keys)
        return self.in_order(table.fillna({"fallback_rate": 0.0}), rates.keys)

    def in_order(self, table: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
        """Agents as the experiment lists them, and roles as the rulebook does."""
        agents = {agent: place for place, agent in enumerate(self.agents)}
        orders = dict.fromkeys(("agent", "opponent", "wolves", "good"), agents)
        orders["side"] = {side: place for place, side in enumerate(self._sides)}
        orders["role"] = {role: place for place, role in enumerate(self._roles)}
        return table.sort_values(
            keys,
            key=lambda column: (
                column.map(orders[name]) if (name := str(column.name)) in orders else column
            ),
            kind="stable",
            ignore_index=True,
        )


def make_report(runs: Sequence[Reader], allow_changes: bool = False) -> Report:
    agents = list(dict.fromkeys(name for run in runs for name in run.meta.agents))
    ruleset = runs[0].meta.ruleset
    sequential = len(runs) == 1 and runs[0].meta.experiment.get("stop") == "decided"
    margin = runs[0].meta.experiment.get("margin") if sequential and runs[0].meta.decided else None
    statistics = Statistics(agents, ruleset, sequential)
    counts, forks, changes = sample.GameTotals(), compare_forks(runs), []
    if len(forks) < 2:
        changes = sample.check_combinable(runs, allow_changes)
        statistics.add(sample.deals_of(runs, counts))
    else:  # They go on from different positions, so no table may pool them.
        counts.winners.update(row.winner for run in runs for row in run.games() if row.winner)

    ratings, bias = statistics.ratings.fit()
    differences, models = statistics.differences.table(), usage(runs)
    if not forks.empty:  # A fork's agents keep their seats, so nothing compares them.
        ratings, bias, differences, counts.deals = ratings[:0], None, differences[:0], 1
    tables = {name: statistics.win_rates(name) for name in _GROUPINGS}
    matchups = statistics.matchups.table("won", once_a_game=True).drop(columns=["count", "deals"])
    return Report(
        games=counts.winners.total(),
        deals=counts.deals,
        unfinished=counts.undecided + sum(run.unfinished() for run in runs),
        winners={side: counts.winners[side] for side in (*ruleset.results, *counts.winners)},
        findings=fork_findings(forks) or findings(differences, tables["by_side"], margin),
        notes=changes + caveats(runs, counts, ratings, models, tables["by_agent"]),
        board_bias=bias and dict(zip(("wolf_rate", "low", "high"), bias, strict=True)),
        matchups=statistics.in_order(
            matchups.rename(columns={"rate": "wolf_rate"}), ["wolves", "good"]
        ),
        ratings=statistics.in_order(ratings, ["side", "agent"]),
        differences=differences,
        forks=forks,
        behaviour=statistics.in_order(statistics.behaviour.table(), ["agent", "role"]),
        models=statistics.in_order(models, ["agent"]),
        background=statistics.in_order(background_rates(runs), ["role"]),
        **tables,
    )
