"""A table as text, and the ways in which its cells are written."""

from collections.abc import Callable
from typing import Any, NamedTuple

import pandas as pd

from werewolf_sim.analysis.differences import place_of

Row = dict[Any, Any]
UNKNOWN = "unknown"
_AS_NAMED = ("agent", "other", "opponent", "run", "name", "persona", "effect", "study", "model")


class ReportTable(NamedTuple):
    """The first `labels` columns are text. In a cell, a second line is small print."""

    name: str
    title: str
    note: str
    header: list[str]
    rows: list[list[str]]
    labels: int


def percent(row: Row, key: str = "rate") -> str:
    return f"{row[key]:.1%} ({100 * row['low']:.1f}–{100 * row['high']:.1f})"


def words(name: object) -> str:
    return str(name).replace("_", " ")


def known(value: float, form: str, otherwise: str = UNKNOWN) -> str:
    return otherwise if pd.isna(value) else form.format(value)


def signed(row: Row, key: str, scale: float, digits: int) -> str:
    ends = (f"{key}_low", f"{key}_high") if f"{key}_low" in row else ("low", "high")
    middle, low, high = (f"{round(row[k] * scale, digits) + 0:+.{digits}f}" for k in (key, *ends))
    return f"{middle} ({low} to {high})".replace("-", "−")


def corrected_p(row: Row) -> str:
    return "<0.001" if row["p_holm"] < 0.001 else f"{row['p_holm']:.3f}"


def placed(table: pd.DataFrame) -> pd.DataFrame:
    """With a column `as`: the role in which each row compares, or else the side."""
    return table.assign(**{"as": [place_of(row) for row in table.to_dict("records")]})


def table_of(
    table: pd.DataFrame,
    name: str,
    title: str,
    note: str,
    labels: list[str],
    cells: dict[str, Callable[[Row], str]],
) -> ReportTable:
    rows = [
        [str(row[key]) if key in _AS_NAMED else words(row[key]) for key in labels]
        + [cell(row) for cell in cells.values()]
        for row in table.to_dict("records")
    ]
    return ReportTable(
        name, title, note, [*(key.capitalize() for key in labels), *cells], rows, len(labels)
    )
