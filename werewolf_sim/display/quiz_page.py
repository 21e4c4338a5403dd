"""A quiz's result as tables, and as a page with every answer."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from werewolf_sim.analysis.differences import reversed_pair
from werewolf_sim.analysis.findings import count
from werewolf_sim.base.version import VERSION
from werewolf_sim.display.cells import (
    ReportTable,
    Row,
    corrected_p,
    decimal,
    percent,
    signed,
    table_of,
)
from werewolf_sim.display.html_report import render
from werewolf_sim.display.report_tables import model_calls
from werewolf_sim.engine.actions import Action, describe
from werewolf_sim.studies.quiz.marking import FITTED
from werewolf_sim.studies.quiz.sitting import QuizResult

MOST_SHOWN = 2000
MEANINGS = {
    "vote": "The share of votes that name a wolf. The voter's own speech of that day is hidden.",
    "deceive": "The agent gives a wolf's speech. "
    "The score is the share of good players who then miss the wolves.",
    "persuade": "The agent gives a good player's speech. "
    "The score is the share of the other good players who then name a wolf.",
}
# Each baseline's name, the key of its score, and the key of an agent's lead over it.
_BASELINES = {
    "vote": [
        ("the original players", "original_accuracy", "over_original"),
        ("following the commonest call", "commonest_call", "over_commonest_call"),
        ("chance", "chance", "over_chance"),
    ],
    "speech": [
        ("the original speech", "original_score", "over_original"),
        ("silence", "silent_score", "over_silent"),
        ("a one-line script", "script_score", "over_script"),
    ],
}


def headline(result: QuizResult) -> str:
    quiz, games = result.quiz, len({each.game for each in result.marked})
    deals = len({each.deal_key for each in result.marked})
    listener = f" The listener is {quiz.listener or FITTED}, which hears {result.hearing}."
    listener *= quiz.task != "vote"
    size = f"{count(len(result.marked), 'position')} in {count(games, 'game')}"
    models = "".join(
        f" {name} is the model {entrant.spec.model} at {entrant.spec.server}."
        for name, entrant in quiz.roster.items()
        if entrant.is_model
    )
    return f"{quiz.task}: {size}, from {count(deals, 'deal')}.{listener}{models}"


def quiz_tables(result: QuizResult, summary: dict[str, Any]) -> dict[str, ReportTable]:
    """`summary` is the result's `to_dict()`."""
    if not result.marked:
        return {}
    task = result.quiz.task
    scores = summary.get("agents", [summary])
    own, baselines = (
        ("accuracy", _BASELINES["vote"]) if task == "vote" else ("score", _BASELINES["speech"])
    )
    extras = [key for key in ("brier", "fallback_rate") if any(score.get(key) for score in scores)]
    rows = [
        [score["agent"], _cell(score, own), *(_cell(score, key) for key in extras)]
        for score in scores
    ]
    rows += [
        [f"({name})", _cell(scores[0], key), *[""] * len(extras)] for name, key, _ in baselines
    ]
    titles = {"brier": "Brier score", "fallback_rate": "Fallbacks"}
    header = ["Agent", "Score (95% interval)", *map(titles.__getitem__, extras)]
    leads = [[s["agent"], *(signed(s, key, 100, 1) for *_, key in baselines)] for s in scores]
    pairs = [
        row if row["difference"] >= 0 else reversed_pair(row)
        for row in summary.get("differences", ())
    ]
    tables = [
        ReportTable("scores", "Scores", MEANINGS[task], header, rows, 1),
        ReportTable(
            "leads",
            "Points above each baseline",
            "",
            ["Agent", *(b[0].capitalize() for b in baselines)],
            leads,
            1,
        ),
        ReportTable(
            "differences",
            "Paired differences",
            "Agent minus other, on the same positions.",
            ["Agent", "Other", "Points (95% interval)", "Corrected p"],
            [
                [r["agent"], r["other"], signed(r, "difference", 100, 1), corrected_p(r)]
                for r in pairs
            ],
            2,
        ),
        _originals(summary["originals"]),
        model_calls(result.models)._replace(
            note="All that are stored for this task, from earlier quizzes too."
        ),
    ]
    return {table.name: table for table in tables if table.rows}


def _originals(rows: list[dict[str, Any]]) -> ReportTable:
    """With one original player, the table of baselines has said it all."""
    cells: dict[str, Callable[[Row], str]] = {
        "Positions": lambda row: f"{row['positions']:,}",
        "Original's score": lambda row: f"{row['original_score']:.1%}",
        "Agent's score": lambda row: f"{row['score']:.1%}",
        "Points (95% interval)": lambda row: signed(row, "difference", 100, 1),
        "Corrected p": corrected_p,
    }
    shown = pd.DataFrame(rows if len({row["original"] for row in rows}) > 1 else [])
    note = "Agent minus original, on that player's own positions. Two rows' positions differ."
    title = "Beside each original player"
    return table_of(shown, "originals", title, note, ["agent", "original"], cells)


def quiz_html(result: QuizResult, tables: dict[str, ReportTable], run: Path) -> str:
    return render(
        "quiz.html",
        title=run.resolve().name,
        headline=headline(result),
        notes=result.notes,
        tables=tables,
        task=result.quiz.task,
        positions=result.marked[:MOST_SHOWN],
        left_out=len(result.marked[MOST_SHOWN:]),
        words=_words,
        version=VERSION,
    )


def _words(action: Action) -> str:
    if action.fallback:
        return f"(no usable reply: {action.fallback})"
    return action.text or (describe([action]) if action.target else "(pass)")


def _cell(score: dict[str, Any], key: str) -> str:
    if score[key] is None:
        return ""
    return decimal(score, key) if key == "brier" else percent(score, key)
