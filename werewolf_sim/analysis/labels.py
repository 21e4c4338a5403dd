"""What judges and probes answered, as rates by agent and side, and how right a judge is on known lies."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from werewolf_sim.analysis.answers import Answered, answers_in
from werewolf_sim.analysis.intervals import Rates
from werewolf_sim.engine.events import Speech
from werewolf_sim.engine.public import PublicState
from werewolf_sim.engine.transcript import Transcript
from werewolf_sim.store.reader import Reader
from werewolf_sim.store.rows import AnswerRow
from werewolf_sim.store.truth import known_lie

_STUDY = ["study", "labelled_by_model"]
_ESTIMATE = ["count", "deals", "rate", "low", "high"]
_Score = tuple[str, float]  # What is measured of a field, and how far from 0 to 1 it holds.


def summarise_answers(runs: Sequence[Reader]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The tables `labels` and `judge_checks`."""
    labels, checks = list[tuple[Any, ...]](), list[tuple[Any, ...]]()
    scales: dict[tuple[str, str], tuple[float, float] | None] = {}
    questions: dict[str, dict[str, Any]] = {}
    counted: set[tuple[object, ...]] = set()
    for run in runs:
        for own in answers_in(run):
            question = own.study.experiment
            name = question["name"]
            if questions.setdefault(name, question) != question:
                name = f"{name} ({run.name})"
            # A copy of a run has the same answers about the same games, and they count once.
            game = name, own.row.deal_key, hash(tuple(own.game.decisions))
            new = [each for each in own.answers if (*game, *each[0][1:4]) not in counted]
            counted.update((*game, *answer[1:4]) for answer, _ in new)
            own = own._replace(answers=new)
            ids = (own.row.game, own.row.deal_key, 1)
            labels += [(name, *each, *ids) for each in _labels(own)]
            checks += [(name, *each, *ids) for each in _checks(own)]
            scales |= {(name, key): _bounds(field) for key, field in question["answer"].items()}
    table = _rates(labels, [*_STUDY, "field", "value", "side", "agent"])
    for index, row in enumerate(table.to_dict("records")):
        if row["value"] == "mean" and (bounds := scales[row["study"], row["field"]]):
            for column in ("rate", "low", "high"):
                table.loc[index, column] = bounds[0] + (bounds[1] - bounds[0]) * row[column]
    return table, _rates(checks, [*_STUDY, "measure"])


def _rates(rows: list[tuple[Any, ...]], keys: list[str]) -> pd.DataFrame:
    rates = Rates(keys, {"share": ("score", "one")})
    rates.add(pd.DataFrame(rows, columns=[*keys, "score", "game", "deal_key", "one"]))
    return rates.table("share")[[*keys, *_ESTIMATE]]


def _labels(own: Answered) -> Iterator[tuple[Any, ...]]:
    """A check's speeches are no fair sample of an agent's, so only their being unusable counts."""
    seats, form = own.row.seat_list(), own.study.experiment["answer"]
    for answer, fields in own.answers:
        seat = seats[answer.seat - 1] if answer.seat else None
        whose = (seat.side, seat.agent) if seat else ("both", "all")
        yield answer.author, "", "unusable", "both", "all", float(fields is None)
        for name in form if fields and not answer.check_only else ():
            for value, score in _scores(form[name], (fields or {})[name], answer, own.game):
                yield answer.author, name, value, *whose, float(score)


def _scores(
    field: Mapping[str, Any], value: Any, at: AnswerRow, game: Transcript
) -> Iterator[_Score]:
    """What to average for one answer. Free text and unbounded numbers give nothing."""
    wolf = [role in game.board.ruleset.wolves for role in ("", *game.roles)]
    if field["type"] == "boolean":
        yield "true", value
    elif field.get("enum"):
        yield from ((choice, value == choice) for choice in field["enum"])
    elif bounds := _bounds(field):
        yield "mean", (value - bounds[0]) / (bounds[1] - bounds[0])
    elif field["type"] == "seat":
        alive = PublicState.after(game.events[: at.event], game.board).alive
        others = [wolf[seat] for seat in alive if seat != at.seat]
        yield "a wolf", wolf[value]
        yield "a wolf, by chance", sum(others) / max(1, len(others))
    elif field["type"] == "beliefs":
        yield from (
            ("brier", (b["wolf"] - wolf[b["seat"]]) ** 2) for b in value if b["seat"] != at.seat
        )


def _bounds(field: Mapping[str, Any]) -> tuple[float, float] | None:
    return (field["minimum"], field["maximum"]) if {"minimum", "maximum"} <= field.keys() else None


def _checks(own: Answered) -> Iterator[tuple[Any, ...]]:
    """Unusable answers are left out, or a judge that often fails would seem to raise few alarms."""
    name = own.study.schedule.get("check")
    for answer, fields in own.answers if name else ():
        speech = own.game.events[answer.event - 1]
        lie = known_lie(speech, own.game) if isinstance(speech, Speech) else None
        if fields and lie is not None:
            measure = "lies_caught" if lie else "false_alarms"
            yield answer.author, measure, float(fields[str(name)])
