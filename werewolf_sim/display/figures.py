"""The report's figures, as SVG."""

import io
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from werewolf_sim.analysis.differences import leaders_first
from werewolf_sim.analysis.report import Report
from werewolf_sim.display.report_tables import by_role, matrix_axes, words
from werewolf_sim.engine.ruleset import built_in_rules
from werewolf_sim.wording.safe import for_terminal

# Okabe and Ito's colours, which colour-blind readers can tell apart. Markers differ too, for print.
SIDE_COLOURS = {"wolves": "#D55E00", "good": "#0072B2", "both": "#333333"}
THIRD_SIDE_COLOUR = "#CC79A7"
_ROLE_ORDER = {role: place for place, role in enumerate(built_in_rules().roles)}
_AGENT_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_MARKERS = "osD^vP*X"
_WIDTH = 6.5  # A paper's text is this many inches wide.
_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",  # Text stays text, so Chinese names need no font here.
    "svg.hashsalt": "werewolf-sim",
    "text.parse_math": False,
    "font.family": "sans-serif",
    "font.sans-serif": ["Arial", "Helvetica", "Liberation Sans", "DejaVu Sans"],
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.spines.left": False,
    "ytick.major.size": 0,
    "grid.color": "#e4e4e4",
    "axes.axisbelow": True,
}


class Plot(NamedTuple):
    """One of the report's figures."""

    name: str
    caption: str
    svg: str


def plots(report: Report) -> list[Plot]:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        return [Plot(name, caption, _svg(figure)) for name, caption, figure in _figures(report)]


def save_pdfs(report: Report, folder: Path) -> None:
    """For pdflatex. A PDF embeds its font, which has no Chinese: such names need the SVG."""
    with matplotlib.rc_context(_STYLE | {"pdf.fonttype": 42}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        for name, _, figure in _figures(report):
            figure.savefig(folder / f"{name}.pdf", metadata={"CreationDate": None})


def _figures(report: Report) -> Iterator[tuple[str, str, Figure]]:
    if report.by_side.empty:
        return
    yield "by_side", "Win rate on each side, with 95% intervals.", _by_side(report.by_side, "rate")
    if len(report.matchups) > 1:
        caption = "The wolves' win rate in each matchup, with its 95% interval and number of games."
        yield "matchups", caption, _heat_map(report.matchups)
    if not report.differences.empty:
        caption = "Paired differences in win rate, with 95% intervals."
        yield "differences", caption, _differences(leaders_first(report.differences))
    rated = report.ratings[report.ratings["identified"].astype(bool)]
    if not rated.empty:
        caption = "Ratings in Elo points above the mean agent on that side, with 95% intervals."
        yield "ratings", caption, _by_side(rated, "rating")
    yield (
        "win_rates",
        "Win rate by role, with 95% intervals.",
        _by_role(_with_short_roles(by_role(report))),
    )
    priced = rated.merge(report.models[["agent", "cost_per_seat"]].dropna(), on="agent")
    if not priced.empty:
        yield "cost", "Rating against cost, with 95% intervals.", _cost(priced)


def _with_short_roles(rates: pd.DataFrame) -> pd.DataFrame:
    """An axis has no room for a list of roles."""
    roles = rates["role"].str.replace(r"^werewolf, .*", "all wolves", regex=True)
    return rates.assign(role=roles.str.replace(r".*, .*villager$", "all good", regex=True))


def _svg(figure: Figure) -> str:
    text = io.StringIO()
    figure.savefig(
        text, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type"))
    )
    return text.getvalue()[text.getvalue().index("<svg") :]


def _label(name: object) -> str:
    text = for_terminal(str(name))
    return text if len(text) <= 28 else f"{text[:13]}…{text[-14:]}"


def _panels(table: pd.DataFrame, height: float) -> tuple[Figure, list[tuple[str, Axes]]]:
    sides = sorted(set(table["side"]), key=lambda s: (s == "both", s != "wolves", s != "good", s))
    figure = Figure((_WIDTH, height), layout="constrained")
    figure.get_layout_engine().set(wspace=0.08)  # type: ignore[union-attr, call-arg]
    panels = list(
        zip(
            sides,
            figure.subplots(1, len(sides), sharex=True, sharey=True, squeeze=False)[0],
            strict=True,
        )
    )
    for side, axes in panels:
        title = "On both sides" if side == "both" else f"As {side}"
        axes.set_title(
            title, loc="left", color=SIDE_COLOURS.get(side, THIRD_SIDE_COLOUR), fontweight="bold"
        )
    return figure, panels


def _errors(rows: pd.DataFrame, key: str) -> list[Any]:
    return [(rows[key] - rows["low"]).clip(lower=0), (rows["high"] - rows[key]).clip(lower=0)]


def _rate_axis(axes: Axes) -> None:
    axes.set(xlim=(-0.03, 1.03), xlabel="Win rate", xticks=np.linspace(0, 1, 5))
    axes.xaxis.set_major_formatter(PercentFormatter(1))


def _by_side(table: pd.DataFrame, key: str) -> Figure:
    agents = list(table.groupby("agent")[key].mean().sort_values().index)
    figure, panels = _panels(table, 0.95 + 0.36 * len(agents))
    for side, axes in panels:
        rows = table[table["side"] == side]
        places = [agents.index(agent) for agent in rows["agent"]]
        axes.errorbar(
            rows[key],
            places,
            xerr=_errors(rows, key),
            fmt="o",
            ms=4,
            capsize=2.5,
            color=SIDE_COLOURS.get(side, THIRD_SIDE_COLOUR),
        )
        _annotate(axes, rows[key], places, "{:.1%}" if key == "rate" else "{:+.0f}")
        axes.set_yticks(range(len(agents)), [_label(agent) for agent in agents])
        axes.set_ylim(-0.5, len(agents) - 0.3)
        axes.grid(axis="x")
        if key == "rate":
            _rate_axis(axes)
        else:
            axes.axvline(0, color="#888888", linewidth=0.8)
            axes.set_xlabel("Rating (Elo points)")
            axes.margins(x=0.08)
    return figure


def _differences(table: pd.DataFrame) -> Figure:
    pairs = list(dict.fromkeys(zip(table["agent"], table["other"], strict=True)))
    points = table.assign(**{key: 100 * table[key] for key in ("difference", "low", "high")})
    figure, panels = _panels(table, 1.1 + 0.4 * len(pairs))
    for side, axes in panels:
        rows, colour = points[points["side"] == side], SIDE_COLOURS.get(side, THIRD_SIDE_COLOUR)
        places = [pairs.index(pair) for pair in zip(rows["agent"], rows["other"], strict=True)]
        gaps, fills = rows["difference"], [colour if d else "white" for d in rows["distinct"]]
        axes.errorbar(
            gaps, places, xerr=_errors(rows, "difference"), fmt="none", capsize=2.5, color=colour
        )
        axes.scatter(gaps, places, 20, fills, edgecolors=colour, zorder=3)
        _annotate(axes, gaps, places, "{:+.1f}")
        axes.axvline(0, color="#888888", linewidth=0.8)
        axes.set_yticks(range(len(pairs)), [f"{_label(a)}\n− {_label(b)}" for a, b in pairs])
        axes.set(ylim=(len(pairs) - 0.5, -0.7), xlabel="Points of win rate")
        axes.margins(x=0.15)
        axes.grid(axis="x")
    if not table["distinct"].all():
        figure.supxlabel("A hollow mark is not distinct from zero after correction.", size=8)
    return figure


def _annotate(axes: Axes, values: Iterable[float], places: list[int], form: str) -> None:
    for value, place in zip(values, places, strict=True):
        text = form.format(value).replace("-", "−")
        axes.annotate(text, (value, place), (0, 5), textcoords="offset points", ha="center", size=8)


def _by_role(table: pd.DataFrame) -> Figure:
    agents = list(dict.fromkeys(table["agent"]))
    roles = sorted(set(table["role"]), key=lambda r: (r == "villager", _ROLE_ORDER.get(r, 99), r))
    figure = Figure((_WIDTH, 1.1 + len(roles) * (0.2 + 0.09 * len(agents))), layout="constrained")
    axes, handles = figure.subplots(), list[Any]()
    for index, agent in enumerate(agents):
        rows = table[table["agent"] == agent]
        shift = (index + 0.5) / len(agents) * 0.7 - 0.35
        handles.append(
            axes.errorbar(
                rows["rate"],
                [roles.index(role) + shift for role in rows["role"]],
                xerr=_errors(rows, "rate"),
                fmt=_MARKERS[index % len(_MARKERS)],
                ms=3.5,
                capsize=2,
                color=_AGENT_COLOURS[index % len(_AGENT_COLOURS)],
            )
        )
    for place in range(1, len(roles), 2):
        axes.axhspan(place - 0.5, place + 0.5, color="#f5f5f5", zorder=0)
    axes.set_yticks(range(len(roles)), [words(role) for role in roles])
    axes.set_ylim(len(roles) - 0.5, -0.5)
    axes.grid(axis="x")
    _rate_axis(axes)
    names = [_label(agent) for agent in agents]
    figure.legend(
        handles, names, loc="outside upper center", ncols=min(4, len(agents)), frameon=False
    )
    return figure


def _heat_map(matchups: pd.DataFrame) -> Figure:
    wolves, good = matrix_axes(matchups)
    size = (max(4.2, 2.2 + 1.05 * len(good)), 1.3 + 0.62 * len(wolves))
    figure = Figure(size, layout="constrained")
    axes, rates = figure.subplots(), np.full((len(wolves), len(good)), np.nan)
    for row in matchups.to_dict("records"):
        y, x, rate = wolves.index(row["wolves"]), good.index(row["good"]), row["wolf_rate"]
        rates[y, x] = rate
        ink = {
            "color": "white" if abs(rate - 0.5) > 0.36 else "black",
            "ha": "center",
            "va": "center",
        }
        axes.text(x + 0.5, y + 0.36, f"{rate:.1%}", fontweight="bold", size=10, fontdict=ink)
        detail = f"{100 * row['low']:.0f}–{row['high']:.0%}, n = {row['games']:,}"
        axes.text(x + 0.5, y + 0.68, detail, size=7, fontdict=ink)
    colours = LinearSegmentedColormap.from_list(
        "", [SIDE_COLOURS["good"], "#f4f4f4", SIDE_COLOURS["wolves"]]
    )
    axes.pcolormesh(rates, cmap=colours, vmin=0, vmax=1, edgecolors="white", linewidth=2)
    axes.set_xticks(np.arange(len(good)) + 0.5, [_label(agent) for agent in good])
    axes.set_yticks(np.arange(len(wolves)) + 0.5, [_label(agent) for agent in wolves])
    if max(map(len, good)) > 14:
        axes.tick_params("x", labelrotation=25)
    axes.set(xlabel="Good side", ylabel="Wolves", ylim=(len(wolves), 0))
    axes.set_title("The wolves' win rate", loc="left", fontweight="bold")
    axes.tick_params(length=0)
    axes.spines["bottom"].set_visible(False)
    return figure


def _cost(table: pd.DataFrame) -> Figure:
    figure, panels = _panels(table, 2.9)
    for side, axes in panels:
        rows = table[table["side"] == side]
        costs = rows["cost_per_seat"].astype(float) * 100
        axes.errorbar(
            costs,
            rows["rating"],
            yerr=_errors(rows, "rating"),
            fmt="o",
            ms=4,
            capsize=2.5,
            color=SIDE_COLOURS.get(side, THIRD_SIDE_COLOUR),
        )
        for agent, cost, rating in zip(rows["agent"], costs, rows["rating"], strict=True):
            axes.annotate(_label(agent), (cost, rating), (5, 3), textcoords="offset points", size=8)
        axes.set(
            xlabel="US cents for one seat of one game",
            xlim=(0, table["cost_per_seat"].max() * 135 or 1),
        )
        axes.grid()
    panels[0][1].set_ylabel("Rating (Elo points)")
    return figure
