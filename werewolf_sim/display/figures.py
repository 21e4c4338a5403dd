"""Which figures a report has, and what each shows."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from werewolf_sim.analysis.differences import leaders_first, reversed_pair
from werewolf_sim.analysis.guesses import judge_name
from werewolf_sim.analysis.report import Report
from werewolf_sim.display import plotting
from werewolf_sim.display.cells import Row, with_as_column, words
from werewolf_sim.display.plotting import (
    SIDE_COLOURS,
    THIRD_SIDE_COLOUR,
    Mark,
    Panel,
    interval_plot,
)
from werewolf_sim.display.report_tables import matrix_axes, shared_roles

_MOST_AGENTS, _MOST_PAIRS, _MOST_PANELS = 30, 10, 12
_POINTS = "Points of win rate"
_HOLLOW = " A hollow mark is not distinct from zero after correction."
Drawn = tuple[str, str, Figure]


class Plot(NamedTuple):
    """One of the report's figures."""

    name: str
    caption: str
    svg: str


def plots(report: Report) -> list[Plot]:
    with plotting.styled():
        return [Plot(name, text, plotting.as_svg(figure)) for name, text, figure in figures(report)]


def save_pdfs(report: Report, folder: Path) -> list[str]:
    """Save the figures for pdflatex. Returns the names of those that lack a Chinese font."""
    with plotting.styled():
        drawn = figures(report)
        return [n for n, _, figure in drawn if not plotting.save_pdf(figure, folder / f"{n}.pdf")]


def figures(report: Report) -> Iterator[Drawn]:
    if not report.forks.empty:
        marks = [_mark(row, row["run"], "wolf_rate") for row in report.forks.to_dict("records")]
        panel = Panel("The wolves win", SIDE_COLOURS["wolves"], marks)
        caption = "The wolves' win rate in each fork, with 95% intervals."
        yield "forks", caption, interval_plot([mark.row for mark in marks], [panel])
    if report.by_side.empty:
        return
    agents, left_out = _agents_shown(report)

    def by_agent(table: pd.DataFrame, key: str) -> Figure:
        return interval_plot(agents, _panels(report, table, key, _agent_mark)[:_MOST_PANELS])

    yield from _role_ratings(report, agents, left_out)
    yield (
        "by_side",
        f"Win rate on each side, with 95% intervals.{left_out}",
        by_agent(report.by_side, "side"),
    )
    yield from _matchups(report)
    yield from _differences(report, agents)
    is_shown = report.ratings["identified"].astype(bool) & (not report._is_rated_by_role_alone)
    rated = report.ratings[is_shown]
    if not rated.empty:
        caption = f"Ratings in Elo points above the mean agent on that side, with 95% intervals.{left_out}"
        panels = _panels(
            report,
            rated,
            "side",
            lambda row: _mark(row, row["agent"], "rating"),
            "Elo points",
            "{:+.0f}",
        )
        yield "ratings", caption, interval_plot(agents, panels)
    yield (
        "win_rates",
        f"Win rate by role, with 95% intervals.{left_out}",
        by_agent(shared_roles(report), "short"),
    )
    if not report.factors.empty:
        panels = _panels(
            report, with_as_column(report.factors), "as", _factor_mark, _POINTS, "{:+.1f}"
        )
        yield (
            "factors",
            f"The effect of each factor, with 95% intervals.{_HOLLOW}",
            _plot_of(panels),
        )
    if report.by_board["board"].nunique() > 1:
        panels = [
            panel._replace(title=f"{panel.title} on {board}")
            for (_, board), own in report.by_board.groupby(["side", "board"], sort=False)
            for panel in _panels(report, own, "side", _agent_mark)
        ]
        yield (
            "by_board",
            f"Win rate on each board, with 95% intervals.{left_out}",
            interval_plot(agents, panels[:_MOST_PANELS]),
        )
    yield from _labels(report, agents)
    yield from _cost(report)


def _role_ratings(report: Report, agents: list[str], left_out: str) -> Iterator[Drawn]:
    if not report._leads_by_role:
        return
    rated = report.role_ratings[report.role_ratings["identified"]]
    table = [report._background] if report._background in set(rated["agent"]) else []
    unit = f"Elo points above {[*table, 'the average agent'][0]}"
    panels = _panels(
        report, rated, "role", lambda row: _mark(row, row["agent"], "rating"), unit, "{:+.0f}"
    )
    caption = f"Skill in each role, in {unit}"
    best = rated[rated["agent"].isin(agents)].groupby("agent")["rating"].mean()
    rows = list(best.sort_values(ascending=False).index)
    figure = interval_plot(rows, panels[:_MOST_PANELS])
    yield "role_ratings", f"{caption}, with 95% intervals.{left_out}", figure


def _agents_shown(report: Report) -> tuple[list[str], str]:
    """In the leaderboard's order, and a sentence for the captions if some are left out."""
    ranked = list(dict.fromkeys([*report.leaderboard["agent"], *report.by_agent["agent"]]))
    busiest = set(report.by_agent.nlargest(_MOST_AGENTS, "games")["agent"])
    note = f" Only the {_MOST_AGENTS} agents with the most games are drawn."
    return [agent for agent in ranked if agent in busiest], note * (len(ranked) > _MOST_AGENTS)


def _mark(row: Row, label: str, key: str, scale: float = 1, hollow: bool = False) -> Mark:
    return Mark(label, scale * row[key], scale * row["low"], scale * row["high"], hollow)


def _agent_mark(row: Row) -> Mark:
    return _mark(row, row["agent"], "rate")


def _gap_mark(row: Row, label: str) -> Mark:
    return _mark(row, label, "difference", 100, not row["distinct"])


def _factor_mark(row: Row) -> Mark:
    return _gap_mark(row, f"{row['factor']}:\n{row['level']} − {row['other']}")


def _panels(
    report: Report,
    table: pd.DataFrame,
    key: str,
    mark: Callable[[Row], Mark],
    unit: str = "%",
    form: str = "{:.1%}",
) -> list[Panel]:
    """One for each side or role in the column `key`, with the wolves' first."""
    panels = []
    for group, rows in table.groupby(key, sort=False):
        side = report._sides.get(str(group), str(group).removeprefix("all "))
        title = "On both sides" if group == "both" else f"As {words(group)}"
        marks = list(map(mark, rows.to_dict("records")))
        panels.append(Panel(title, SIDE_COLOURS.get(side, THIRD_SIDE_COLOUR), marks, unit, form))
    order = [*SIDE_COLOURS.values(), THIRD_SIDE_COLOUR]
    return sorted(panels, key=lambda panel: order.index(panel.colour))


def _plot_of(panels: list[Panel]) -> Figure:
    rows = list(dict.fromkeys(mark.row for panel in panels[::-1] for mark in panel.marks))
    return interval_plot(rows[: 2 * _MOST_AGENTS], panels)


def _matchups(report: Report) -> Iterator[Drawn]:
    """The heat map. It is skipped if mostly empty, as for a grid against one opponent."""
    matchups, (wolves, good) = report.matchups, matrix_axes(report)
    if len(matchups) < max(2, len(wolves) * len(good) / 2) or len({*wolves, *good}) > _MOST_AGENTS:
        return
    cells = {
        (wolves.index(r["wolves"]), good.index(r["good"])): r for r in matchups.to_dict("records")
    }
    rates = np.full((len(wolves), len(good)), np.nan)
    for group, row in cells.items():
        rates[group] = row["wolf_rate"]

    def detail(y: int, x: int) -> str:
        return f"{100 * cells[y, x]['low']:.0f}–{cells[y, x]['high']:.0%}, n = {cells[y, x]['games']:,}"

    caption = (
        "The wolves' win rate in each matchup, from blue at 0% to orange at 100%. "
        "The table of matchups has every interval."
    )
    sizes = " to ".join(f"{size:,}" for size in sorted({*matchups["games"].agg(["min", "max"])}))
    title = f"The wolves' win rate in percent ({sizes} games a cell)"
    yield "matchups", caption, plotting.heat_map(wolves, good, rates, detail, title)


def _differences(report: Report, agents: list[str]) -> Iterator[Drawn]:
    table, caption = leaders_first(report.differences), "Paired differences in win rate"
    many = len(table.drop_duplicates(["agent", "other"])) > _MOST_PAIRS
    if many:
        rows = [
            reversed_pair(row) if row["agent"] == agents[0] else row
            for row in table.to_dict("records")
        ]
        own = [row for row in rows if row["other"] == agents[0] and row["agent"] in agents]
        table = pd.DataFrame(
            sorted(own, key=lambda row: agents.index(row["agent"])), columns=table.columns
        )
        caption = f"Each agent's win rate minus that of the first, {agents[0]}, on the same deals"

    def mark(row: Row) -> Mark:
        return _gap_mark(row, row["agent"] if many else f"{row['agent']}\n− {row['other']}")

    if not table.empty:
        unit = f"Points of win rate, minus those of {agents[0]}" if many else _POINTS
        panels = _panels(report, with_as_column(table), "as", mark, unit, "{:+.1f}")
        yield "differences", f"{caption}, with 95% intervals.{_HOLLOW}", _plot_of(panels)


def _labels(report: Report, agents: list[str]) -> Iterator[Drawn]:
    """The answers that are yes or no, or that name a wolf."""
    labels = report.labels
    shares = labels[
        labels["value"].isin(["true", "a wolf"]) & labels["agent"].isin([*agents, "all"])
    ]
    panels = []
    for (study, sees, model, field, value), own in shares.groupby(
        ["study", "sees", "labelled_by_model", "field", "value"]
    ):
        what = f"{judge_name(study, sees, model)}: {field}{' is a wolf' * (value != 'true')}"
        panels += [
            p._replace(title=f"{what}\n{p.title}")
            for p in _panels(report, own, "side", _agent_mark)
        ]
    if panels:
        rows = [agent for agent in (*agents, "all") if agent in set(shares["agent"])]
        caption = (
            "Model-labelled shares, with 95% intervals that do not allow for the model's errors."
        )
        yield "labels", caption, interval_plot(rows, panels[:_MOST_PANELS])


def _cost(report: Report) -> Iterator[Drawn]:
    """Cost beside strength, cheapest first. There is no figure if every model is free."""
    models = report.models[["agent", "cost_per_seat", "unknown_cost_calls"]]
    ranked = report.leaderboard.drop(columns="cost_per_seat").drop_duplicates("agent")
    rows = (
        models.merge(ranked, on="agent")
        .sort_values("cost_per_seat")[:_MOST_AGENTS]
        .to_dict("records")
    )
    costs, strengths, labels = [], [], []
    rated = not any(pd.isna(row["rating"]) for row in rows)
    for row in rows:
        cents = 100 * row["cost_per_seat"]
        labels.append(row["agent"] + " (cost unknown)" * pd.isna(cents))
        if not pd.isna(cents):
            costs.append(Mark(labels[-1], cents, 0, cents, row["unknown_cost_calls"] > 0))
        keys = ("rating", "rating_low", "rating_high") if rated else ("rate", "low", "high")
        strengths.append(Mark(labels[-1], row[keys[0]], row[keys[1]], row[keys[2]]))
    if any(mark.value for mark in costs):
        ink = SIDE_COLOURS["both"]
        strength = (
            Panel("Rating", ink, strengths, "Elo points", "{:+.0f}")
            if rated
            else Panel("Win rate", ink, strengths)
        )
        panels = [Panel("Cost", ink, costs, "US cents for a seat in a game", "{:.3g}"), strength]
        caption = "Each model's cost, and its strength with a 95% interval."
        if any(mark.hollow for mark in costs):
            caption += " A hollow mark has calls of unknown cost, which are counted at its mean."
        yield "cost", caption, interval_plot(labels, panels)
