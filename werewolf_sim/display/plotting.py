"""Interval plots and a heat map that stay legible with many long names, as SVG or PDF."""

import io
import textwrap
import threading
import unicodedata
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from math import ceil
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import FixedLocator, MaxNLocator, PercentFormatter

from werewolf_sim.base.safe import for_terminal

# Okabe and Ito's colours, which colour-blind readers can tell apart.
SIDE_COLOURS = {"wolves": "#D55E00", "good": "#0072B2", "both": "#333333"}
THIRD_SIDE_COLOUR = "#CC79A7"
_WIDTH = 6.5  # A paper's text is this many inches wide.
_POINTS, _LONGEST_LINE, _PANELS_IN_A_ROW, _LARGEST_MAP_WITH_NUMBERS = 8, 36, 3, 14
_FONTS = ["Arial", "Helvetica", "Liberation Sans", "DejaVu Sans"]
_CHINESE_FONTS = (
    *("Noto Sans CJK SC", "Noto Sans CJK JP", "Noto Sans SC", "Source Han Sans SC", "PingFang SC"),
    *("Hiragino Sans GB", "Microsoft YaHei", "SimHei", "WenQuanYi Micro Hei", "WenQuanYi Zen Hei"),
    *("Arial Unicode MS", "Droid Sans Fallback"),
)
_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",  # Text stays text, so Chinese names need no font here.
    "svg.hashsalt": "werewolf-sim",
    "pdf.fonttype": 42,
    "text.parse_math": False,
    "font.family": "sans-serif",
    "font.sans-serif": _FONTS,
    "font.size": _POINTS,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.spines.left": False,
    "grid.color": "#e4e4e4",
    "axes.axisbelow": True,
}

_DRAWING = threading.Lock()  # The style is global, and the viewer answers in several threads.


class Mark(NamedTuple):
    """An estimate with its interval, in the row of that label."""

    row: str
    value: float
    low: float
    high: float
    hollow: bool = False


class Panel(NamedTuple):
    """One plot in a figure. `form` is the format string of its values.

    Panels with the same `unit` share their scale, and the unit "%" runs from 0 to 1.
    """

    title: str
    colour: str
    marks: list[Mark]
    unit: str = "%"
    form: str = "{:.1%}"


@contextmanager
def styled() -> Iterator[None]:
    with _DRAWING, matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def as_svg(figure: Figure) -> str:
    text = io.StringIO()
    metadata = dict.fromkeys(("Date", "Creator", "Format", "Type"))
    figure.savefig(text, format="svg", metadata=metadata)
    return text.getvalue()[text.getvalue().index("<svg") :]


def save_pdf(figure: Figure, path: Path) -> bool:
    """Returns False and writes nothing if the figure has Chinese text and no font has it."""
    chinese = [text for text in figure.findobj(Text) if any(map(_is_wide, text.get_text()))]
    installed = {font.name for font in font_manager.fontManager.ttflist}
    fonts = [name for name in _CHINESE_FONTS if name in installed]
    if chinese and not fonts:
        return False
    for text in chinese:
        text.set_fontfamily(["sans-serif", fonts[0]])
        text.set_fontweight("normal")
    # Most Chinese fonts have PostScript outlines, which only a Type 3 font can carry.
    with matplotlib.rc_context({"pdf.fonttype": 3} if chinese else {}):
        figure.savefig(path, metadata={"CreationDate": None})
    return True


def interval_plot(rows: Sequence[str], panels: Sequence[Panel]) -> Figure:
    """A row for each label in every panel. Nothing is told by colour alone, so there is no legend."""
    labels = [_wrapped(row) for row in rows]
    left, gap = _inches(labels) + 0.2, 0.25
    has_room = len(panels) == _PANELS_IN_A_ROW or (left < 1.9 and len(panels) != 4)
    across = min(len(panels), _PANELS_IN_A_ROW if has_room else 2)
    width = (_WIDTH - left) / across - gap
    titles = [_wrapped(panel.title, int(width * 15)) for panel in panels]
    above, below = 0.12 + 0.14 * _lines(titles), 0.25
    units = {p.unit: _wrapped(p.unit, int(width * 16)) for p in panels if p.unit != "%"}
    below += 0.04 + 0.13 * _lines(list(units.values())) if units else 0
    height = len(rows) * max(0.29, 0.06 + 0.13 * _lines(labels)) + 0.05
    band, bands = above + height + below, ceil(len(panels) / across)
    figure = Figure((_WIDTH, band * bands))
    for index, (panel, title) in enumerate(zip(panels, titles, strict=True)):
        down, along = divmod(index, across)
        corner = left + along * (width + gap), (bands - 1 - down) * band + below
        axes = _axes_at(figure, *corner, width, height)
        axes.text(
            0, 1, title, transform=axes.transAxes, va="bottom", color=panel.colour, weight="bold"
        )
        axes.set(ylim=(len(rows) - 0.55, -0.75), yticks=[], xlabel=units.get(panel.unit))
        _scale(axes, panel.unit, [m for p in panels if p.unit == panel.unit for m in p.marks])
        _draw_marks(axes, panel, rows)
        for index, label in enumerate(labels if along == 0 else ()):
            axes.text(
                -0.1 / width,
                index,
                label,
                transform=axes.get_yaxis_transform(),
                ha="right",
                va="center",
            )
    return figure


def _scale(axes: Axes, unit: str, marks: Sequence[Mark]) -> None:
    axes.grid(axis="x")
    if unit == "%":
        axes.set_xlim(-0.04, 1.04)
        axes.xaxis.set(major_locator=FixedLocator([0, 0.5, 1]), major_formatter=PercentFormatter(1))
        return
    low, high = min([0, *(m.low for m in marks)]), max([0, *(m.high for m in marks)])
    margin = 0.12 * (high - low) or 1
    axes.set(xlim=(low - margin, high + margin))
    axes.xaxis.set_major_locator(MaxNLocator(4))
    axes.axvline(0, color="#888888", linewidth=0.8)


def _draw_marks(axes: Axes, panel: Panel, rows: Sequence[str]) -> None:
    marks = [mark for mark in panel.marks if mark.row in rows]
    indices = [rows.index(mark.row) for mark in marks]
    axes.hlines(
        indices, [m.low for m in marks], [m.high for m in marks], panel.colour, linewidth=1.3
    )
    fills = ["white" if mark.hollow else panel.colour for mark in marks]
    axes.scatter(
        [m.value for m in marks], indices, 16, fills or None, edgecolors=panel.colour, zorder=3
    )
    for mark, index in zip(marks, indices, strict=True):
        # The "z" turns a value that rounds to -0 into 0. The white box hides the lines behind it.
        text = format(mark.value, panel.form.strip("{:}").replace(".", "z.")).replace("-", "−")
        box = {"facecolor": "white", "edgecolor": "none", "pad": 0.3}
        axes.text(
            mark.value, index - 0.16, text, ha="center", va="bottom", size=_POINTS - 1, bbox=box
        )


def heat_map(
    wolves: Sequence[str],
    good: Sequence[str],
    rates: np.ndarray[Any, Any],
    detail: Callable[[int, int], str],
    title: str,
) -> Figure:
    """Rows and columns are numbered where their names would not fit. `detail` is a cell's small print."""
    everyone = list(dict.fromkeys([*wolves, *good]))
    columns = [_wrapped(name, 14) for name in good]
    numbered = len(good) > 4 or _lines(columns) > 3
    if numbered:
        rates = np.vstack([rates, np.full((len(everyone) - len(wolves), len(good)), np.nan)])
        columns = [str(everyone.index(name) + 1) for name in good]
    rows = (
        [f"{_wrapped(name, 48)} [{n}]" for n, name in enumerate(everyone, 1)]
        if numbered
        else list(map(_wrapped, wolves))
    )
    left, below = _inches(rows) + 0.4, 0.35 + 0.13 * _lines(columns)
    cell = min(1.05, (_WIDTH - left - 0.1) / len(good))
    tall = 0.55 if cell > 0.85 else max(0.2, 0.04 + 0.13 * _lines(rows))
    figure = Figure((max(3.2, left + cell * len(good) + 0.1), below + tall * len(rows) + 0.3))
    axes = _axes_at(figure, left, below, cell * len(good), tall * len(rows))
    colours = [SIDE_COLOURS["good"], "#f4f4f4", SIDE_COLOURS["wolves"]]
    shades = LinearSegmentedColormap.from_list("", colours)
    axes.pcolormesh(rates, cmap=shades, vmin=0, vmax=1, edgecolors="white", linewidth=1)
    for y, x in np.argwhere(~np.isnan(rates)) if len(good) <= _LARGEST_MAP_WITH_NUMBERS else ():
        rate = rates[y, x]
        ink: dict[str, Any] = {
            "color": "white" if abs(rate - 0.5) > 0.36 else "black",
            "ha": "center",
            "va": "center",
        }
        if cell > 0.85:
            axes.text(x + 0.5, y + 0.36, f"{rate:.1%}", weight="bold", size=10, **ink)
            axes.text(x + 0.5, y + 0.7, detail(y, x), size=6.5, **ink)
        else:
            axes.text(x + 0.5, y + 0.5, f"{100 * rate:.0f}", size=7, **ink)
    axes.set(xticks=[], yticks=[], ylim=(len(rows), 0))
    axes.spines["bottom"].set_visible(False)
    for index, label in enumerate(rows):
        axes.text(-0.06 / cell, index + 0.5, label, ha="right", va="center")
    for index, label in enumerate(columns):
        axes.text(
            index + 0.5,
            len(rows) + 0.06 / tall,
            label,
            ha="center",
            va="top",
            size=_POINTS - numbered,
        )
    axes.set_xlabel("Good side", labelpad=8 + 9.5 * _lines(columns))
    figure.supylabel("Wolves", x=0.005, size=_POINTS)
    figure.suptitle(title, y=1 - 0.08 / figure.get_figheight(), weight="bold", size=_POINTS)
    return figure


def _axes_at(figure: Figure, left: float, bottom: float, width: float, height: float) -> Axes:
    """In inches. Laying out by hand is several times quicker than by matplotlib's own solver."""
    across, up = figure.get_size_inches()
    return figure.add_axes((left / across, bottom / up, width / across, height / up))


def _wrapped(text: str, length: int = _LONGEST_LINE) -> str:
    """A label is never cut, since two names may differ anywhere."""
    lines = for_terminal(text).split("\n")
    length = length * 6 // 10 if any(map(_is_wide, text)) else length
    return "\n".join(part for line in lines for part in textwrap.wrap(line, length))


def _lines(labels: Sequence[str]) -> int:
    return max(label.count("\n") + 1 for label in labels)


def _inches(labels: Sequence[str]) -> float:
    """An upper bound on the widest line, in whichever font the reader has."""

    def ems(char: str) -> float:
        return 1 if _is_wide(char) or char in "MWmw" else 0.72 if char.isupper() else 0.58

    return max(sum(map(ems, line)) for label in labels for line in label.split("\n")) * _POINTS / 72


def _is_wide(char: str) -> bool:
    return unicodedata.east_asian_width(char) in "WF"
