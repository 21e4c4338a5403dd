"""What judges and probes answered: rates by agent, side and role, and how right a judge is."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import Any

import pandas as pd

from werewolf_sim.analysis.answers import Answered, answers_in, sight_of
from werewolf_sim.analysis.guesses import guesses_in, judge_name, score_guesses
from werewolf_sim.analysis.intervals import Paired, Rates, holm
from werewolf_sim.engine.events import Speech
from werewolf_sim.engine.public import PublicState
from werewolf_sim.engine.transcript import Transcript
from werewolf_sim.store.reader import Reader
from werewolf_sim.store.rows import AnswerRow
from werewolf_sim.store.truth import known_lie

ANSWER_TABLES = ("wolf_guesses", "judge_checks", "labels", "labels_by_role", "label_differences")
_STUDY = ["study", "sees", "labelled_by_model"]
_WHAT = ["field", "value"]
_ESTIMATE = ["count", "deals", "rate", "low", "high"]
_DIFFERENCES = "between field value among one other deals difference low high p"
_BY_CHANCE = "a wolf, by chance"
_Score = tuple[str, float]  # What is measured of a field, and how far from 0 to 1 it holds.


def summarise_answers(runs: Sequence[Reader]) -> dict[str, pd.DataFrame]:
    """The report's tables of answers, by their names."""
    labels, checks, guesses = (list[tuple[Any, ...]]() for _ in range(3))
    for name, own in _distinct_answers(runs):
        study, game = (name, sight_of(own.study)), hash(tuple(own.game.decisions))
        ids = (game, own.row.deal_key, 1)
        labels += [(*study, *each, *ids) for each in _labels(own)]
        checks += [(*study, *each, *ids) for each in _checks(own)]
        guesses += [(*study, *each, *ids[:2]) for each in guesses_in(own)]
    keys = [*_STUDY, *_WHAT, "side", "agent", "role", "event", "seat", "lowest", "range"]
    scores = _frame(labels, keys)
    wolf_guesses, guess_differences = score_guesses(guesses)
    differences = pd.DataFrame(
        [*guess_differences, *_differences(scores)], columns=_DIFFERENCES.split()
    )
    corrected = pd.Series(holm(list(differences["p"])), dtype=float)
    return {
        "labels": _on_its_scale(scores, ["side", "agent"]),
        "labels_by_role": _on_its_scale(scores[scores["role"] != ""], ["role", "agent"]),
        "label_differences": differences.assign(p_holm=corrected, distinct=corrected < 0.05),
        "judge_checks": _rates(_frame(checks, [*_STUDY, "measure"]), [*_STUDY, "measure"]),
        "wolf_guesses": wolf_guesses,
    }


def _distinct_answers(runs: Sequence[Reader]) -> Iterator[tuple[str, Answered]]:
    """Each study's name and answers. A copy of a run has the same answers, and they count once."""
    questions: dict[str, dict[str, Any]] = {}
    counted: set[tuple[object, ...]] = set()
    for run in runs:
        for own in answers_in(run):
            question = own.study.experiment
            name = question["name"]
            if questions.setdefault(name, question) != question:
                name = f"{name} ({run.name})"
            game = name, own.row.deal_key, hash(tuple(own.game.decisions))
            new = [each for each in own.answers if (*game, *each[0][1:4]) not in counted]
            counted.update((*game, *answer[1:4]) for answer, _ in new)
            yield name, own._replace(answers=new)


def _frame(rows: list[tuple[Any, ...]], keys: list[str]) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=[*keys, "score", "game", "deal_key", "one"])


def _rates(scores: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    rates = Rates(keys, {"share": ("score", "one")})
    rates.add(scores)
    return rates.table("share")[[*keys, *_ESTIMATE]]


def _on_its_scale(scores: pd.DataFrame, whose: list[str]) -> pd.DataFrame:
    table = _rates(scores, [*_STUDY, *_WHAT, *whose, "lowest", "range"])
    lowest, span = table.pop("lowest"), table.pop("range")
    return table.assign(**{key: lowest + span * table[key] for key in ("rate", "low", "high")})


def _differences(scores: pd.DataFrame) -> Iterator[tuple[Any, ...]]:
    """Each is the mean over deals of a gap within the deal. Studies are compared on the same speeches."""
    scores = scores[(scores["field"] != "") & (scores["value"] != _BY_CHANCE)]
    scores = scores.assign(judge=[judge_name(*each) for each in scores[_STUDY].to_numpy()])
    for between, key, within, pairing in (
        ("studies", "judge", ["side"], ["game", "event", "seat"]),
        ("sides", "side", ["judge"], []),
        ("agents", "agent", ["judge", "side"], []),
    ):
        for (field, value, _, _, *among), own in scores.groupby(
            [*_WHAT, "lowest", "range", *within]
        ):
            means = own.groupby(["deal_key", *pairing, key])["score"].mean().unstack(key)
            for one, other in combinations(means.columns[::-1], 2):
                gaps, pair = (
                    (means[one] - means[other]).dropna().groupby("deal_key").mean(),
                    Paired(),
                )
                pair.add(gaps.to_numpy(float))
                if pair.deals:
                    estimate = (own["range"].iloc[0] * x for x in (pair.mean, *pair.interval()))
                    what = between, field, value, ", ".join(map(str, among)), one, other
                    yield *what, pair.deals, *estimate, pair.p_value()


def _labels(own: Answered) -> Iterator[tuple[Any, ...]]:
    """A check's speeches are no fair sample of an agent's, so only their being unusable counts."""
    seats, form = own.row.seat_list(), own.study.experiment["answer"]
    for answer, fields in own.answers:
        seat, where = seats[answer.seat - 1] if answer.seat else None, (answer.event, answer.seat)
        whose = (seat.side, seat.agent, seat.role) if seat else ("both", "all", "")
        yield answer.author, "", "unusable", "both", "all", "", *where, 0, 1, float(fields is None)
        for name in form if fields and not answer.check_only else ():
            low, high = _bounds(form[name]) or (0, 1)
            for value, score in _scores(form[name], (fields or {})[name], answer, own.game):
                yield answer.author, name, value, *whose, *where, low, high - low, float(score)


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
        yield _BY_CHANCE, sum(others) / max(1, len(others))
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
