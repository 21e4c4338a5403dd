"""All that a run shows, as numbers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from typing import Any

import pandas as pd

from werewolf_sim.analysis import sample
from werewolf_sim.analysis.background import background_rates, games_alone
from werewolf_sim.analysis.behaviour import Behaviour
from werewolf_sim.analysis.detection import detection
from werewolf_sim.analysis.differences import Differences, most_comparisons
from werewolf_sim.analysis.factors import Factors, levels_of
from werewolf_sim.analysis.findings import (
    caveats,
    factor_findings,
    findings,
    fork_findings,
    role_findings,
    unrated_roles,
)
from werewolf_sim.analysis.forks import compare_forks
from werewolf_sim.analysis.identities import ByIdentity
from werewolf_sim.analysis.intervals import Rates
from werewolf_sim.analysis.labels import summarise_answers
from werewolf_sim.analysis.leaderboard import Leaderboard
from werewolf_sim.analysis.mini_mafia import paper_rates
from werewolf_sim.analysis.people import survey
from werewolf_sim.analysis.powers import Powers
from werewolf_sim.analysis.ratings import Ratings
from werewolf_sim.analysis.role_ratings import RoleRatings, tells_roles_apart
from werewolf_sim.analysis.usage import by_purpose, usage
from werewolf_sim.engine.boards import label_of
from werewolf_sim.store.reader import Reader
from werewolf_sim.store.rows import Meta

_GROUPINGS = {
    "win_rates": ["agent", "role"],
    "by_agent": ["agent"],
    "by_side": ["agent", "side"],
    "by_seat": ["agent", "seat"],
    "by_opponent": ["agent", "role", "opponent"],
    "by_board": ["agent", "side", "board"],
}


@dataclass(frozen=True, repr=False, eq=False)
class Report:
    """The statistics of one or more runs. `docs/reference/statistics.md` explains each table."""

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
    role_ratings: pd.DataFrame
    role_differences: pd.DataFrame
    mini_mafia_paper: pd.DataFrame
    ratings: pd.DataFrame
    differences: pd.DataFrame
    behaviour: pd.DataFrame
    models: pd.DataFrame
    background: pd.DataFrame
    leaderboard: pd.DataFrame
    factors: pd.DataFrame
    by_board: pd.DataFrame
    by_name: pd.DataFrame
    by_persona: pd.DataFrame
    labels: pd.DataFrame
    labels_by_role: pd.DataFrame
    label_differences: pd.DataFrame
    judge_checks: pd.DataFrame
    wolf_guesses: pd.DataFrame
    powers: pd.DataFrame
    purposes: pd.DataFrame
    detection: pd.DataFrame
    survey: pd.DataFrame
    _sides: dict[str, str]  # Each role's side, plug-ins' roles included, for tables and figures.

    _background: str | None

    @property
    def _leads_by_role(self) -> bool:
        return tells_roles_apart(self.role_ratings, self._sides)

    @property
    def _is_rated_by_role_alone(self) -> bool:
        """Ratings against a background say all that those by side would, on a plainer scale."""
        return bool(self._background) and self._leads_by_role

    def to_dict(self) -> dict[str, Any]:
        """Plain JSON values, as `werewolf report --json` prints them."""
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {
            name: records_of(value) if isinstance(value, pd.DataFrame) else value
            for name, value in values.items()
            if not name.startswith("_")
        }

    def __repr__(self) -> str:
        return "\n".join([f"Report on {self.games:,} games", *self.findings])


def records_of(table: pd.DataFrame) -> list[dict[str, Any]]:
    rows = table.round(12).astype(object).where(table.notna(), None).to_dict("records")
    return [{str(column): value for column, value in row.items()} for row in rows]


class Statistics:
    """Accumulates the report's tables a chunk of games at a time, to limit memory."""

    def __init__(self, metas: Sequence[Meta]) -> None:
        agents = list(dict.fromkeys(name for meta in metas for name in meta.agents))
        ruleset = metas[0].ruleset
        self._boards = list(dict.fromkeys(map(label_of, metas[0].boards)))
        self._sides = ("wolves", "good", *ruleset.results[2:], "both")
        self._roles = (
            "all wolves",
            "all good",
            *sorted(ruleset.roles, key=lambda role: role == "villager"),
        )
        self.agents = list(agents)
        self._several_boards = len(self._boards) > 1 and not metas[0].design.is_imported
        measures = {
            "won": ("weighted_win", "weight"),
            "seats": ("one", "one"),
            "fallbacks": ("fallbacks", "decisions"),
        }
        self.rates = {name: Rates(keys, measures) for name, keys in _GROUPINGS.items()}
        self.fallbacks = Rates(["agent"], {"fallbacks": measures["fallbacks"]})
        self.matchups = Rates(["wolves", "good"], {"won": ("won", "one")})
        self.sequential = len(metas) == 1 and metas[0].experiment.get("stop") == "decided"
        watched = most_comparisons(metas[0]) if self.sequential else 0
        self.differences = Differences(agents, watched)
        self.factors = Factors(levels_of(metas))
        self.ratings = Ratings(agents, self._boards)
        self.role_ratings = RoleRatings(metas[0].background)
        self.leaderboard = Leaderboard(same_opponents=bool(metas[0].background))
        self.identities = {key: ByIdentity(key) for key in ("name", "persona")}
        self.behaviour, self.powers = Behaviour(), Powers(ruleset)

    def add(self, deals: Iterable[list[sample.Played]]) -> None:
        for games in sample.in_chunks(deals):
            everyone = sample.every_seat(games)
            for by_identity in self.identities.values():
                by_identity.add(everyone)
            self.fallbacks.add(everyone)
            seats = sample.compared(everyone)
            for rates in self.rates.values():
                rates.add(self._weighted(seats.dropna(subset=rates.keys), rates.keys))
            self.matchups.add(sample.matchups_frame(games))
            self.factors.add(self.differences.add(seats))
            # A side's rating is the mean over its seats, which says nothing of one role.
            if not games[0].meta.design.compares_roles:
                self.ratings.add(games)
            self.role_ratings.add(games)
            self.leaderboard.add(seats)
            self.behaviour.add(seats)
            self.powers.add(games)

    def _weighted(self, seats: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
        """Each board weighs the same in a rate, however many seats it has of that side or role."""
        alike = ["game", *(key for key in keys if key in ("role", "side", "seat"))]
        weight = 1 / seats.groupby(alike)["one"].transform("sum") if self._several_boards else 1
        return seats.assign(weight=weight, weighted_win=weight * seats["won"])

    def win_rates(self, name: str) -> pd.DataFrame:
        rates = self.rates[name]
        table = rates.table("won", once_a_game=True).rename(columns={"count": "seats"})
        table["seats"] = rates.table("seats")["count"]
        fallbacks = rates.table("fallbacks").rename(columns={"rate": "fallback_rate"})
        table = table.merge(fallbacks[[*rates.keys, "fallback_rate"]], how="left", on=rates.keys)
        return self.in_order(table.fillna({"fallback_rate": 0.0}), rates.keys)

    def in_order(self, table: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
        """Agents as the experiment lists them, and roles as the rulebook does."""
        agents = {agent: index for index, agent in enumerate(self.agents)}
        orders = dict.fromkeys(("agent", "opponent", "wolves", "good"), agents)
        orders["board"] = {board: index for index, board in enumerate(self._boards)}
        orders["side"] = {side: index for index, side in enumerate(self._sides)}
        orders["role"] = {role: index for index, role in enumerate(self._roles)}
        return table.sort_values(
            keys,
            key=lambda column: (
                column.map(orders[name]) if (name := str(column.name)) in orders else column
            ),
            kind="stable",
            ignore_index=True,
        )


def make_report(runs: Sequence[Reader], allow_changes: bool = False) -> Report:
    first, statistics = runs[0].meta, Statistics([run.meta for run in runs])
    ruleset, roles = first.ruleset, list(first.lineup)
    margin = first.experiment.get("margin") if statistics.sequential and first.decided else None
    counts, forks, changes = sample.GameTotals(), compare_forks(runs), []
    if len(forks) < 2:
        changes = sample.check_combinable(runs, allow_changes)
        statistics.add(sample.deals_of(runs, counts))
        for deal in games_alone(runs):
            statistics.role_ratings.add(deal)
    else:  # Several forks start from different positions, so no table may pool them.
        counts.winners.update(row.winner for run in runs for row in run.games() if row.winner)

    ratings, bias, overall = statistics.ratings.fit()
    role_ratings, role_differences = statistics.role_ratings.fit()
    differences, models = statistics.differences.table(roles, ruleset), usage(runs)
    fallbacks = statistics.fallbacks.table("fallbacks").set_index("agent")["rate"].astype(float)
    models = models.assign(fallback_rate=models["agent"].map(fallbacks))
    tables = {name: statistics.win_rates(name) for name in _GROUPINGS}
    tables["by_board"] = tables["by_board"][tables["by_board"]["board"] != ""]
    by_name, by_persona = (statistics.identities[key].table() for key in ("name", "persona"))
    if any(run.meta.has_people and run.unfinished() for run in runs):
        # Wins by seat or by name show the sides of a deal that another table has yet to play.
        tables["by_seat"], by_name, by_persona = tables["by_seat"][:0], by_name[:0], by_persona[:0]
    leaderboard = statistics.leaderboard.table(
        roles or ["both"], tables["by_side"], overall, differences, models
    )
    if not forks.empty:  # A fork's agents keep their seats, so nothing compares them.
        ratings, differences, leaderboard = ratings[:0], differences[:0], leaderboard[:0]
        role_ratings, role_differences = role_ratings[:0], role_differences[:0]
        bias, counts.deals = None, 1
    role_ratings = statistics.in_order(role_ratings, ["role"])
    # A line-up's roles are compared in `differences`, and so are those of a run that stopped early.
    by_role = tells_roles_apart(role_ratings, ruleset.sides) and not (
        roles or statistics.sequential
    )
    by_agent = findings(differences, tables["by_side"], margin, leaderboard)
    factors = statistics.factors.table(bool(roles), ruleset)
    matchups = statistics.matchups.table("won", once_a_game=True).drop(columns=["count", "deals"])
    return Report(
        games=counts.winners.total(),
        deals=counts.deals,
        unfinished=counts.undecided + sum(run.unfinished() for run in runs),
        winners={side: counts.winners[side] for side in (*ruleset.results, *counts.winners)},
        findings=fork_findings(forks)
        or (role_findings(role_ratings, role_differences) if by_role else [])
        + ([] if by_role and differences.empty else by_agent)
        + factor_findings(factors),
        notes=changes
        + caveats(
            runs,
            counts,
            ratings[:0] if by_role and first.background else ratings,
            models,
            fallbacks,
        )
        + unrated_roles(role_ratings, shared_by_side=not matchups.empty),
        role_ratings=role_ratings,
        role_differences=statistics.in_order(role_differences, ["role"]),
        mini_mafia_paper=paper_rates(first),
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
        leaderboard=leaderboard,
        factors=factors,
        by_name=by_name,
        by_persona=by_persona,
        detection=detection(runs),
        survey=survey(runs),
        powers=statistics.in_order(statistics.powers.table(), ["agent", "role"]),
        purposes=statistics.in_order(by_purpose(runs), ["agent"]),
        _sides=dict(ruleset.sides),
        _background=first.background,
        **tables,
        **summarise_answers(runs),
    )
