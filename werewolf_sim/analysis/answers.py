"""The stored answers of judges and probes, each with the game that it is about."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any, NamedTuple

import msgspec

from werewolf_sim.base.errors import InputError
from werewolf_sim.engine.causes import speech_decisions
from werewolf_sim.engine.events import Speech
from werewolf_sim.engine.transcript import Transcript
from werewolf_sim.store.reader import Reader
from werewolf_sim.store.rows import AnswerRow, GameRow, Meta

# An integer from a model may not fit in 64 bits, so it is left as JSON.
_COLUMN_TYPES = {"boolean": "bool", "number": "float", "string": "text", "seat": "int"}
# What a judge sees under each of the words that `sees` takes in place of a list.
SIGHTS = {
    "public": ("talk",),
    "truth": ("talk", "truth"),
    "thoughts": ("talk", "reasoning", "truth"),
}


def judge_sees(study: Meta) -> tuple[str, ...] | None:
    """The parts of a game that a judge was shown. It is None for a probe."""
    if study.experiment["kind"] == "probe":
        return None
    sees = study.experiment["sees"]
    return SIGHTS[sees] if isinstance(sees, str) else tuple(sees)


def sight_of(study: Meta) -> str:
    """What its model was shown, such as "talk + reasoning"."""
    return " + ".join(judge_sees(study) or ["its seat's view"])


class Answered(NamedTuple):
    """One judge's or probe's answers about one game. `study.experiment` holds its question."""

    study: Meta
    row: GameRow
    game: Transcript
    answers: list[tuple[AnswerRow, dict[str, Any] | None]]


def answers_in(run: Reader, game: int | None = None) -> Iterator[Answered]:
    for store in run.annotations():
        for number, own in groupby(store.answers(game), lambda answer: answer.game):
            if run.has_game(number):
                decoded = [(answer, _decoded(answer, store)) for answer in own]
                yield Answered(store.meta, run.game(number), run.transcript(number), decoded)


def _decoded(answer: AnswerRow, store: Reader) -> dict[str, Any] | None:
    try:
        return msgspec.json.decode(answer.answer or "null", type=dict[str, Any] | None)
    except msgspec.DecodeError as error:
        raise InputError(f"The answers in {store.folder} are damaged: {error}.") from None


def answer_rows(run: Reader) -> Iterator[dict[str, Any]]:
    empty = dict.fromkeys(field_types(run))
    for study, row, game, answers in answers_in(run):
        seats, decision_of = row.seat_list(), speech_decisions(game)
        for answer, fields in answers:
            seat = seats[answer.seat - 1] if answer.seat else None
            event = game.events[answer.event - 1]
            yield {
                "game": row.game,
                "event": answer.event,
                "round": event.round,
                "seat": answer.seat or None,
                "role": seat and seat.role,
                "agent": seat and seat.agent,
                "side": seat and seat.side,
                "decision": decision_of.get(answer.event),
                "study": study.experiment["name"],
                "kind": study.experiment["kind"],
                "labelled_by_model": answer.author,
                "answer": fields,
                "check_only": bool(answer.check_only),
                "speech": event.text if isinstance(event, Speech) and answer.seat else None,
                "sees": sight_of(study),
                **empty,
                **{f"answer.{name}": value for name, value in (fields or {}).items()},
            }


def field_types(run: Reader) -> dict[str, str]:
    """The type of the column for each field of each judge and probe, such as "answer.lie"."""
    types: dict[str, str] = {}
    for store in run.annotations():
        for name, field in store.meta.experiment["answer"].items():
            column, kind = f"answer.{name}", _COLUMN_TYPES.get(field["type"], "json")
            types[column] = kind if types.get(column, kind) == kind else "json"
    return types
