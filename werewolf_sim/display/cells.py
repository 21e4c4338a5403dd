"""A table as text, and the ways in which its cells are written."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import pandas as pd

from werewolf_sim.analysis.differences import scope_of
from werewolf_sim.store.designs import OTHERS, WOLVES

Row = dict[Any, Any]
Filters = dict[str, str]
UNKNOWN = "unknown"
# These columns rest on only some of their row's games.
_CELL_FILTERS = {
    "Fallbacks": {"count": "fallbacks"},
    "As wolves": {"side": "wolves"},
    "As good": {"side": "good"},
}
_AS_NAMED = (
    *("agent", "other", "opponent", "original", "run"),
    *("name", "persona", "effect", "study", "model"),
    *("among", "one", "purpose", "question", "answer"),
)


class ReportTable(NamedTuple):
    """The first `labels` columns are text. In a cell, a second line is small print."""

    name: str
    title: str
    note: str
    header: list[str]
    rows: list[list[str]]
    labels: int
    # For each cell after a row's labels, the viewer's filters that give its games.
    games: Sequence[Sequence[Filters | None]] = ()
    has_agents_across: bool = False


def percent(row: Row, key: str = "rate") -> str:
    rate, low, high = _with_interval(row, key)
    return f"{rate:.1%} ({100 * low:.1f}–{100 * high:.1f})"


def decimal(row: Row, key: str = "rate", form: str = ".3f") -> str:
    value, low, high = _with_interval(row, key)
    return f"{value:{form}} ({low:{form}}–{high:{form}})"


def _with_interval(row: Row, key: str) -> tuple[float, float, float]:
    """A row with several estimates names each one's bounds after it, such as `rating_low`."""
    prefix = f"{key}_" if f"{key}_low" in row else ""
    return row[key], row[prefix + "low"], row[prefix + "high"]


def words(name: object) -> str:
    return str(name).replace("_", " ")


def known(value: float, form: str, otherwise: str = UNKNOWN) -> str:
    return otherwise if pd.isna(value) else form.format(value)


def signed(row: Row, key: str, scale: float, digits: int) -> str:
    # Adding 0 turns -0.0 into 0.0.
    rounded = (round(value * scale, digits) + 0 for value in _with_interval(row, key))
    middle, low, high = (f"{value:+.{digits}f}" for value in rounded)
    return f"{middle} ({low} to {high})".replace("-", "−")


def corrected_p(row: Row, key: str = "p_holm") -> str:
    return "<0.001" if row[key] < 0.001 else f"{row[key]:.3f}"


def with_as_column(table: pd.DataFrame) -> pd.DataFrame:
    """Add the column `as`: the role in which each row compares two agents, or else the side."""
    return table.assign(**{"as": [scope_of(row) for row in table.to_dict("records")]})


def table_of(
    table: pd.DataFrame,
    name: str,
    title: str,
    note: str,
    labels: list[str],
    cells: dict[str, Callable[[Row], str]],
    link: Callable[[Row], Filters | None] | None = None,
) -> ReportTable:
    """`link` gives the games behind a row. Without it, the table's numbers are not about games."""
    records = table.to_dict("records")
    rows = [
        [_label(row, key) for key in labels] + [cell(row) for cell in cells.values()]
        for row in records
    ]
    header = [*(key.capitalize() for key in labels), *cells]
    games = [
        [own and own | _CELL_FILTERS.get(title, {}) for title in cells]
        for own in (map(link, records) if link else ())
    ]
    return ReportTable(name, title, note, header, rows, len(labels), games)


def _label(row: Row, key: str) -> str:
    if key == "role":
        return words(row.get("roles", row[key]))
    return " ".join(str(row[key]).split()) if key in _AS_NAMED else words(row[key])


def filters_for(row: Row, among: str = "counted") -> Filters:
    """The games behind a row, in the sample `among`. A tab joins several values."""
    keys = ("agent", "opponent", "side", "seat", "name", "persona", "board")
    found = {key: str(row[key]) for key in keys if not pd.isna(row.get(key))}
    if "factor" in row:
        found |= {"factor": row["factor"], "level": f"{row['level']}\t{row['other']}"}
    elif "other" in row:
        found["agent"] += f"\t{row['other']}"
    side = found.pop("side", "both")
    if side != "both":  # Agents are compared and rated by their cards, whichever side they end on.
        found["side" if among == "counted" else "team"] = side
    # Roles that share a row share their games, so the first stands for them all.
    if isinstance(role := row.get("role"), str):
        if role in ("all wolves", "all good"):
            found["team"] = role.removeprefix("all ")
        else:
            found["scope" if role in (WOLVES, OTHERS) else "role"] = role
    return found | {"among": "matchups" if "opponent" in found else among}
