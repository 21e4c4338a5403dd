"""A report's tables as text, ready for the terminal, a page, Markdown or LaTeX."""

from collections.abc import Callable, Iterator
from functools import partial
from math import nan
from typing import Any

import pandas as pd

from werewolf_sim.analysis.behaviour import MEASURES
from werewolf_sim.analysis.differences import leaders_first
from werewolf_sim.analysis.labels import ANSWER_TABLES
from werewolf_sim.analysis.mini_mafia import ROLES as MINI_MAFIA_ROLES
from werewolf_sim.analysis.report import Report
from werewolf_sim.display import study_tables
from werewolf_sim.display.cells import (
    UNKNOWN,
    Filters,
    ReportTable,
    Row,
    corrected_p,
    decimal,
    filters_for,
    known,
    percent,
    signed,
    table_of,
    with_as_column,
    words,
)

_SHARED_RATE = (
    "Roles in one row share their rate, because one agent played their whole side. "
    'To see how an agent does in each role, use design = "seat" or "roles".'
)


def report_tables(report: Report) -> dict[str, ReportTable]:
    """The tables that have any rows, in the order of the report."""
    return {table.name: table for table in _all_tables(report) if table.rows}


def shared_roles(report: Report, name: str = "win_rates") -> pd.DataFrame:
    """A table of the report, with one row for the roles of a side that share a win rate.

    They share it when one agent played the whole side. `roles` names them all, `role` is the first
    of them, and `short` is a label such as "all good".
    """
    table: pd.DataFrame = getattr(report, name)
    if report.matchups.empty or table.empty:
        return table.assign(short=table["role"], roles=table["role"])
    keys = [key for key in ("agent", "opponent") if key in table]
    side = table["role"].map(report._sides)
    alike = table.groupby(
        [*keys, side.rename("side"), "games", table["rate"].round(9).rename("equal")], sort=False
    )["role"]
    short = table["role"].where(alike.transform("size") == 1, "all " + side)
    merged = table.assign(
        roles=alike.transform(", ".join),
        short=short,
        fallback_rate=table["fallback_rate"].groupby(alike.ngroup()).transform("max"),
    )
    return merged.drop_duplicates([*keys, "roles"])


def _all_tables(report: Report) -> Iterator[ReportTable]:
    rates: dict[str, Callable[[Row], str]] = {
        "Games": lambda row: f"{row['games']:,}",
        "Win rate (95% interval)": percent,
    }
    if has_fallbacks := not report.models.empty or bool(report.by_agent["fallback_rate"].any()):
        rates["Fallbacks"] = lambda row: f"{row['fallback_rate']:.1%}"
    for name, title, labels in (
        ("by_side", "Win rate by agent and side", ["agent", "side"]),
        ("win_rates", "Win rate by agent and role", ["agent", "role"]),
        ("by_agent", "Win rate by agent, over all its seats", ["agent"]),
        ("by_opponent", "Win rate by agent, role and opponent", ["agent", "role", "opponent"]),
        ("by_seat", "Win rate by agent and seat", ["agent", "seat"]),
    ):
        table = shared_roles(report, name) if "role" in labels else getattr(report, name)
        note = _SHARED_RATE if len(table) < len(getattr(report, name)) else ""
        note += " Fallbacks are those of the role with the most." * bool(note and has_fallbacks)
        yield table_of(table, name, title, note, labels, rates, filters_for)
    yield table_of(
        report.background,
        "background",
        "The background in that seat",
        "On the same deals, with the background in every seat. Those games are in the folder `background`.",
        ["agent", "role"],
        {key: rates[key] for key in list(rates)[:2]},
    )
    yield from _by_role(report)
    yield _matrix(report)
    yield table_of(
        with_as_column(leaders_first(report.differences)),
        "differences",
        "Paired differences in win rate",
        "Agent minus other, on the same deals. "
        "The correction for many comparisons applies to p, not to the interval.",
        ["agent", "other", "as"],
        {
            "Deals": lambda row: f"{row['deals']:,}",
            "Points (95% interval)": lambda row: signed(row, "difference", 100, 1),
            "Corrected p": corrected_p,
            "Games for 5 points": lambda row: known(
                row["games_needed"], "{:,.0f}", "too few deals differ"
            ),
        },
        lambda row: filters_for(row, "paired"),
    )
    if report.ratings["agent"].nunique() > 1 and not report._is_rated_by_role_alone:
        bias = report.board_bias
        even = (
            f" Between two mean agents the wolves win {percent(bias, 'wolf_rate')}." if bias else ""
        )
        yield table_of(
            report.ratings,
            "ratings",
            "Ratings",
            f"Elo points above the mean agent on that side.{even}",
            ["side", "agent"],
            {
                "Games": lambda row: f"{row['games']:,}",
                "Rating (95% interval)": lambda row: (
                    signed(row, "rating", 1, 0) if row["identified"] else "not identified"
                ),
            },
            lambda row: filters_for(row, "rated"),
        )
    yield table_of(
        report.behaviour,
        "behaviour",
        "Behaviour by agent and role",
        "",
        ["agent", "role", "measure"],
        {"Count": lambda row: f"{row['count']:,}", "Rate (95% interval)": _behaviour_cell},
        _behaviour_games,
    )
    yield from (_behaviour_by_side(report, side) for side in ("good", "wolves"))
    yield from (model_calls(report.models), _model_costs(report))
    ranked = report.leaderboard.assign(rating=nan) if report._background else report.leaderboard
    yield study_tables.leaderboard(ranked, has_fallbacks)
    yield study_tables.factors(report.factors)
    yield study_tables.by_board(report.by_board)
    yield study_tables.by_identity(report.by_name, "name")
    yield study_tables.by_identity(report.by_persona, "persona")
    yield from (study_tables.detection(report.detection), study_tables.survey(report.survey))
    yield from study_tables.answer_tables({name: getattr(report, name) for name in ANSWER_TABLES})
    yield from (study_tables.powers(report.powers), study_tables.purposes(report.purposes))
    yield table_of(
        report.forks,
        "forks",
        "Forks of one game",
        "Each fork minus the first, paired by game.",
        ["run"],
        {
            "Games": rates["Games"],
            "Wolves win (95% interval)": lambda row: percent(row, "wolf_rate"),
            "Points (95% interval)": lambda row: (
                signed(row, "difference", 100, 1) if row["pairs"] else ""
            ),
            "p (Holm)": lambda row: corrected_p(row) if row["pairs"] else "",
        },
    )


def _by_role(report: Report) -> Iterator[ReportTable]:
    ratings, table = report.role_ratings, report._background
    if not report._leads_by_role:
        return
    is_anchored = table in set(ratings["agent"])

    def rating(row: Row) -> str:
        if row["agent"] == table:
            return "0"
        return signed(row, "rating", 1, 0) if row["identified"] else "not identified"

    def games_of(row: Row) -> Filters | None:
        if row["agent"] != table:
            return filters_for(row, "rated")
        # A background that has a table of its own played alone in another folder.
        return filters_for(row, "alone") if report.background.empty else None

    styles = {
        row["agent"]: f"{row['style']}, {known(row['reasoning_effort'], '{}', 'default')}"
        for row in report.models.to_dict("records")
    }
    style = {"Style, effort": lambda row: styles.get(row["agent"], "")} if styles else {}
    others = f"{table} in every other seat" if is_anchored else "average agents in the other seats"
    yield table_of(
        ratings[ratings.groupby("role")["identified"].transform("any")],
        "role_ratings",
        "Skill in each role",
        f"Rating: Elo points above {table if is_anchored else 'the average agent'} in that role. "
        f"Expected: the win rate with {others}. Intervals are 95%.",
        ["role", "agent"],
        {
            **style,
            "Games": lambda row: f"{row['games']:,}",
            "Won": lambda row: f"{row['rate']:.1%}",
            "Rating": rating,
            "Expected": lambda row: "" if pd.isna(row["expected"]) else percent(row, "expected"),
        },
        games_of,
    )
    yield table_of(
        report.mini_mafia_paper,
        "mini_mafia_paper",
        "Win rates in the Mini-Mafia paper, at a table of the same model",
        "From arXiv 2509.23023, 100 games each. Its prompts differ, so compare only roughly.",
        ["model"],
        {role.title(): partial(_whole_percent, role) for role in MINI_MAFIA_ROLES},
    )
    yield table_of(
        leaders_first(report.role_differences),
        "role_differences",
        "Differences in each role",
        "Agent minus other. The correction for many comparisons applies to p, not to the interval.",
        ["role", "agent", "other"],
        {
            "Elo points (95% interval)": lambda row: signed(row, "difference", 1, 0),
            "Corrected p": corrected_p,
        },
    )


def _whole_percent(column: str, row: Row) -> str:
    return f"{row[column]:.0%}"


def _behaviour_cell(row: Row) -> str:
    return decimal(row) if row["measure"] == "brier" else percent(row)


def _behaviour_games(row: Row) -> Filters:
    return filters_for(row) | {"count": MEASURES[row["measure"]].trials}


def _behaviour_by_side(report: Report, side: str) -> ReportTable:
    """Measures down and agents across: the short form of the behaviour table."""
    own = report.behaviour[report.behaviour["role"] == f"all {side}"].to_dict("records")
    cells = {
        (row["measure"], row["agent"]): f"{_behaviour_cell(row)}\nof {row['count']:,}"
        for row in own
    }
    agents, role = list(dict.fromkeys(row["agent"] for row in own)), f"all {side}"
    names = [name for name in MEASURES if any((name, agent) in cells for agent in agents)]
    names = [name for name in names if name != "fallbacks" or len(report.models)]
    rows = [
        [f"{words(name)}\n{MEASURES[name].meaning}", *(cells.get((name, a), "") for a in agents)]
        for name in names
    ]
    games = [
        [_behaviour_games({"agent": agent, "role": role, "measure": name}) for agent in agents]
        for name in names
    ]
    title = "Behaviour as wolves" if side == "wolves" else "Behaviour as good players"
    return ReportTable(f"behaviour_{side}", title, "", ["Measure", *agents], rows, 1, games, True)


def _matrix(report: Report) -> ReportTable:
    cells = {
        (row["wolves"], row["good"]): f"{percent(row, 'wolf_rate')}\nof {row['games']:,}"
        for row in report.matchups.to_dict("records")
    }
    wolves, good = matrix_axes(report)
    rows = [[agent, *(cells.get((agent, other), "") for other in good)] for agent in wolves]
    games = [
        [filters_for({"agent": a, "side": "wolves", "opponent": b}) for b in good] for a in wolves
    ]
    note = "Rows play the wolves, columns the good side."
    return ReportTable(
        "matchups", "The wolves' win rate by matchup", note, ["Wolves", *good], rows, 1, games, True
    )


def matrix_axes(report: Report) -> tuple[list[str], list[str]]:
    """The agents that played each side, in the leaderboard's order."""
    wolves, good = (list(report.matchups[side]) for side in ("wolves", "good"))
    ranked = dict.fromkeys([*report.leaderboard["agent"], *wolves, *good])
    return [name for name in ranked if name in wolves], [name for name in ranked if name in good]


def price_words(price: dict[str, Any]) -> str:
    names = {"input": "in", "cached_input": "cached", "cache_write": "to cache", "output": "out"}
    rates = ", ".join(f"{price[key]:g} {name}" for key, name in names.items() if key in price)
    return f"{rates} (from {price['source']})"


def _model_costs(report: Report) -> ReportTable:
    """The short form of the table of calls, with which a run ends."""

    def cost(row: Row) -> str:
        return known(row["cost"], "{:,.4f}") + " or more" * bool(
            row["unknown_cost_calls"] and pd.notna(row["cost"])
        )

    cells: dict[str, Callable[[Row], str]] = {
        "Style": lambda row: row["style"],
        "Calls": lambda row: f"{row['calls']:,}",
        "Fallbacks": lambda row: known(row["fallback_rate"], "{:.1%}"),
        "USD": cost,
    }
    return table_of(report.models, "costs", "Models", "", ["agent"], cells)


def model_calls(models: pd.DataFrame) -> ReportTable:
    lines: dict[str, Callable[[Row], str]] = {
        "Model": lambda row: row["model"] or UNKNOWN,
        "Style": lambda row: row["style"],
        "Reasoning effort": lambda row: known(row["reasoning_effort"], "{}", "the server's"),
        "Served by": lambda row: row["served_by"] or UNKNOWN,
        "Calls": lambda row: f"{row['calls']:,}",
        "Outcomes": lambda row: ", ".join(f"{n:,} {words(k)}" for k, n in row["outcomes"].items()),
        "Repairs to replies": lambda row: known(row["repairs"], "{:,.0f}"),
        "Statements dropped": lambda row: known(row["dropped_statements"], "{:,.0f}"),
        "Prompts shortened": lambda row: f"{row['shortened']:,}",
        "Prompt tokens": lambda row: known(row["prompt_tokens"], "{:,.0f}"),
        "of them cached": lambda row: known(row["cached_tokens"], "{:,.0f}"),
        "written to the cache": lambda row: known(row["cache_write_tokens"], "{:,.0f}"),
        "Completion tokens": lambda row: known(row["completion_tokens"], "{:,.0f}"),
        "of them reasoning": lambda row: known(row["reasoning_tokens"], "{:,.0f}"),
        "USD a million tokens": lambda row: "; ".join(map(price_words, row["prices"])) or UNKNOWN,
        "Cost (USD)": lambda row: known(row["cost"], "{:,.4f}"),
        "Calls of unknown cost": lambda row: f"{row['unknown_cost_calls']:,}",
        "USD a seat a game": lambda row: known(row["cost_per_seat"], "{:,.5f}"),
        "Median seconds": lambda row: known(row["median_seconds"], "{:.2f}"),
        "95th percentile": lambda row: known(row["p95_seconds"], "{:.2f}"),
    }
    agents = models.to_dict("records")
    if models["cost_per_seat"].isna().all():
        del lines["USD a seat a game"]
    rows = [[name, *map(cell, agents)] for name, cell in lines.items()] if agents else []
    return ReportTable(
        "models", "Model calls", "", ["", *(row["agent"] for row in agents)], rows, 1, (), True
    )
