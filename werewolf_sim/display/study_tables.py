"""The report's tables for a study: its leaderboard, factors, boards, names and labels."""

from collections.abc import Callable

import pandas as pd

from werewolf_sim.display.cells import (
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

MODEL_LABELLED = "These are model-labelled, and the intervals do not allow for the model's errors."
Cells = dict[str, Callable[[Row], str]]


def _rate(prefix: str) -> Callable[[Row], str]:
    def cell(row: Row) -> str:
        own = {key: row[prefix + key] for key in ("rate", "low", "high")}
        return "" if pd.isna(own["rate"]) else percent(own).replace(" ", "\n")

    return cell


def _rating(row: Row) -> str:
    return "" if pd.isna(row["rating"]) else signed(row, "rating", 1, 0).replace(" ", "\n", 1)


def leaderboard(table: pd.DataFrame, has_fallbacks: bool) -> ReportTable:
    """A column is left out where no agent has a value for it."""
    columns: dict[str, tuple[str, Callable[[Row], str]]] = {
        "games": ("Games", lambda row: f"{row['games']:,}"),
        "rate": ("Win rate", _rate("")),
        "wolves_rate": ("As wolves", _rate("wolves_")),
        "good_rate": ("As good", _rate("good_")),
        "rating": ("Rating", _rating),
        "fallback_rate": ("Fallbacks", lambda row: f"{row['fallback_rate']:.1%}"),
        "cost_per_seat": ("USD a seat", lambda row: known(row["cost_per_seat"], "{:,.4f}", "")),
    }
    shown = [
        key
        for key in columns
        if table[key].notna().any() and (has_fallbacks or key != "fallback_rate")
    ]
    labels = [key for key in ("role", "agent", "group") if table[key].fillna("").ne("").any()]
    order = "by rating, which allows for the opponents" if "rating" in shown else "by win rate"
    groups = " Agents that share a letter cannot be told apart." * ("group" in labels)
    note = f"Ranked {order}.{groups} Intervals are 95%."
    rows = table if len(table) > 1 else table[:0]
    ranking = table_of(
        rows, "leaderboard", "Leaderboard", note, labels, dict(map(columns.__getitem__, shown))
    )
    only = {
        "wolves_rate": {"side": "wolves"},
        "good_rate": {"side": "good"},
        "fallback_rate": {"fallbacks": "1"},
    }
    games = [
        [filters_for(row) | only.get(key, {}) for key in shown] for row in rows.to_dict("records")
    ]
    return ranking._replace(games=games)


def factors(table: pd.DataFrame) -> ReportTable:
    shown = with_as_column(table).assign(effect=table["level"] + " − " + table["other"])
    cells: Cells = {
        "Deals": lambda row: f"{row['deals']:,}",
        "Points (95% interval)": lambda row: signed(row, "difference", 100, 1),
        "Corrected p": corrected_p,
    }
    note = "The gap in win rate between agents that differ in that factor alone, on the same deals."
    return table_of(
        shown, "factors", "The effect of each factor", note, ["factor", "effect", "as"], cells
    )


def by_board(table: pd.DataFrame) -> ReportTable:
    boards = list(dict.fromkeys(table["board"]))
    cells: dict[tuple[str, str], dict[str, str]] = {}
    for row in table.to_dict("records") if len(boards) > 1 else ():
        cells.setdefault((row["agent"], row["side"]), {})[row["board"]] = (
            f"{percent(row)}\nof {row['games']:,}"
        )
    rows = [
        [agent, words(side), *(own.get(b, "") for b in boards)]
        for (agent, side), own in cells.items()
    ]
    games = [[{"agent": a, "side": s, "board": board} for board in boards] for a, s in cells]
    note = "The other tables pool the boards."
    return ReportTable(
        "by_board", "Win rate on each board", note, ["Agent", "Side", *boards], rows, 2, games
    )


def by_identity(table: pd.DataFrame, key: str) -> ReportTable:
    cells: Cells = {
        "Games": lambda row: f"{row['games']:,}",
        "Win rate": _rate(""),
        "p": corrected_p,
        "Exiled": _rate("exile_"),
        "p ": lambda row: corrected_p(row, "exile_p_holm"),  # The space keeps the keys distinct.
    }
    note = "Intervals are 95%. Each p is for a difference from the same games' other seats, and is corrected."
    return table_of(table, f"by_{key}", f"Wins and exiles by {key}", note, [key], cells)


def detection(table: pd.DataFrame) -> ReportTable:
    cells: Cells = {
        "Guesses": lambda row: f"{row['count']:,}",
        "Named as a model (95% interval)": percent,
        "By chance": lambda row: f"{row['chance']:.1%}",
        "Points over chance": lambda row: signed(row, "over_chance", 100, 1),
    }
    note = "How often people named a seat of that agent, beside how often they named any seat but their own."
    return table_of(
        table, "detection", "Could people tell who was a model?", note, ["agent"], cells
    )


def labels(table: pd.DataFrame) -> ReportTable:
    def estimate(row: Row) -> str:
        return decimal(row, form=".3g") if row["value"] in ("mean", "brier") else percent(row)

    shown = table[(table["field"] != "") | (table["rate"] > 0)].rename(
        columns={"labelled_by_model": "model"}
    )
    cells: Cells = {"Answers": lambda row: f"{row['count']:,}", "Share (95% interval)": estimate}
    keys = ["study", "model", "field", "value", "side", "agent"]
    return table_of(shown, "labels", "Judges' and probes' answers", MODEL_LABELLED, keys, cells)


def judge_checks(table: pd.DataFrame) -> ReportTable:
    cells: Cells = {"Speeches": lambda row: f"{row['count']:,}", "Share (95% interval)": percent}
    note = (
        "A known lie has a false claim, check or rescue in its fields. A false alarm is raised on a good "
        "player's true ones. A judge that guesses has the two shares equal. Unusable answers are left out."
    )
    shown = table.rename(columns={"labelled_by_model": "model"})
    return table_of(
        shown, "judge_checks", "Judges on known lies", note, ["study", "model", "measure"], cells
    )
