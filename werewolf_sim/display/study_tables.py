"""The report's tables for a study: its leaderboard, factors, boards, names and labels."""

from collections.abc import Callable, Iterator, Mapping

import pandas as pd

from werewolf_sim.analysis.guesses import FALSE_ALARMS
from werewolf_sim.display.cells import (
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
        "games": ("Games", _games_and_base),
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
    if (table["played"] != table["games"]).any():
        note += " The win rate is over the sides or seats played, of which a game can hold several."
    rows = table if len(table) > 1 else table[:0]
    cells = dict(map(columns.__getitem__, shown))
    ranking = table_of(rows, "leaderboard", "Leaderboard", note, labels, cells, _ranked_games)
    for links, row in zip(ranking.games, rows.to_dict("records"), strict=True):
        if "rating" in shown and isinstance(links, list):
            links[shown.index("rating")] = filters_for(row, "rated")
    return ranking


def _ranked_games(row: Row) -> Filters:
    """A leaderboard's role is a key of the line-up."""
    return filters_for({"agent": row["agent"]}) | (
        {"scope": row["role"]} if pd.notna(row["role"]) else {}
    )


def _games_and_base(row: Row) -> str:
    return f"{row['games']:,}" + f"\n{row['played']:,} played" * bool(row["played"] != row["games"])


def factors(table: pd.DataFrame) -> ReportTable:
    shown = with_as_column(table).assign(effect=table["level"] + " − " + table["other"])
    cells: Cells = {
        "Deals": lambda row: f"{row['deals']:,}",
        "Points (95% interval)": lambda row: signed(row, "difference", 100, 1),
        "Corrected p": corrected_p,
    }
    note = "The gap in win rate between agents that differ in that factor alone, on the same deals."
    return table_of(
        shown,
        "factors",
        "The effect of each factor",
        note,
        ["factor", "effect", "as"],
        cells,
        lambda row: filters_for(row, "paired"),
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
    games = [[filters_for({"agent": a, "side": s, "board": b}) for b in boards] for a, s in cells]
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
    return table_of(
        table, f"by_{key}", f"Wins and exiles by {key}", note, [key], cells, filters_for
    )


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


def survey(table: pd.DataFrame) -> ReportTable:
    cells: Cells = {
        "Times": lambda row: f"{row['count']:,}",
        "Answered": lambda row: f"{row['answered']:,} of {row['asked']:,}",
    }
    note = "Each person is asked after each of his games."
    return table_of(table, "survey", "People's answers", note, ["question", "answer"], cells)


def answer_tables(tables: Mapping[str, pd.DataFrame]) -> Iterator[ReportTable]:
    """`tables` are the report's tables of answers, by their names."""
    shown = {
        name: own.rename(columns={"labelled_by_model": "model"}) for name, own in tables.items()
    }
    judge = ["study", "sees", "model"]
    yield _wolf_guesses(shown["wolf_guesses"], judge)
    yield _judge_checks(shown["judge_checks"], judge)
    for name, whose in (("labels", "side"), ("labels_by_role", "role")):
        own = shown[name][(shown[name]["field"] != "") | (shown[name]["rate"] > 0)]
        cells: Cells = {
            "Answers": lambda row: f"{row['count']:,}",
            "Share or mean (95% interval)": _label,
        }
        keys, title = [*judge, "field", "value", whose, "agent"], f"Answers by {whose}"
        yield table_of(own, name, title, MODEL_LABELLED, keys, cells)
    yield table_of(
        shown["label_differences"],
        "label_differences",
        "Paired differences in the answers",
        "One minus the other, within each deal. Two studies are compared on the same speeches.",
        ["field", "value", "among", "one", "other"],
        {
            "Deals": lambda row: f"{row['deals']:,}",
            "Difference (95% interval)": lambda row: signed(row, "difference", 1, 3),
            "Corrected p": corrected_p,
        },
    )


def _label(row: Row) -> str:
    return decimal(row, form=".3f") if row["value"] in ("mean", "brier") else percent(row)


def _wolf_guesses(table: pd.DataFrame, judge: list[str]) -> ReportTable:
    cells: Cells = {
        "Guesses": lambda row: f"{row['count']:,}",
        "AUROC": lambda row: decimal(row, "auroc", ".2f"),
        "Wolves caught": lambda row: percent(row, "caught"),
    }
    note = (
        "AUROC is the chance that a wolf is suspected more than a good player, so 0.5 is a guess. "
        f"Wolves are caught at the level that flags {FALSE_ALARMS:.0%} of good players. Intervals are 95%."
    )
    title = "Can a judge tell the wolves?"
    return table_of(table, "wolf_guesses", title, note, [*judge, "field"], cells)


def _judge_checks(table: pd.DataFrame, judge: list[str]) -> ReportTable:
    cells: Cells = {"Speeches": lambda row: f"{row['count']:,}", "Share (95% interval)": percent}
    note = (
        "A known lie has a false claim, check or rescue in its fields. A false alarm is raised on a good "
        "player's true ones. A judge that guesses has the two shares equal. Unusable answers are left out."
    )
    title = "Judges on known lies"
    return table_of(table, "judge_checks", title, note, [*judge, "measure"], cells)


def powers(table: pd.DataFrame) -> ReportTable:
    cells: Cells = {
        "Uses": lambda row: f"{row['uses']:,}",
        "Hits (95% interval)": lambda row: percent(row) if row["intent"] else "",
    }
    note = (
        "A harm or an inspection hits a player of another side, and a protection the pack's victim."
    )
    labels = ["agent", "role", "verb", "intent"]
    return table_of(table, "powers", "The plug-ins' powers", note, labels, cells)


def purposes(table: pd.DataFrame) -> ReportTable:
    """An agent whose calls all have one purpose is in the table of models already."""
    cells: Cells = {
        "Calls": lambda row: f"{row['calls']:,}",
        "Prompt tokens": lambda row: known(row["prompt_tokens"], "{:,.0f}"),
        "Completion tokens": lambda row: known(row["completion_tokens"], "{:,.0f}"),
        "USD": lambda row: known(row["cost"], "{:,.4f}"),
    }
    several = table[table.duplicated("agent", keep=False)]
    return table_of(several, "purposes", "Calls by purpose", "", ["agent", "purpose"], cells)
