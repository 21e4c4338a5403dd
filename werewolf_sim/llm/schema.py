"""The JSON schema of a reply, in the strict subset that OpenAI accepts."""

from functools import lru_cache
from typing import Any

from werewolf_sim.engine.actions import VERBS
from werewolf_sim.engine.boards import Board
from werewolf_sim.engine.questions import Question

Schema = dict[str, Any]
_CHARACTERS_A_WORD = 8
_LONGEST_BOUND = 1500  # llama.cpp's grammars refuse long repetitions


@lru_cache(maxsize=64)
def fixed_schema(board: Board, reasoning: bool, beliefs: bool) -> Schema:
    """One schema for every question, since hosted providers cache it as part of the prompt."""
    seat: Schema = {"type": "integer"}
    optional = {
        "target": seat,
        **({"targets": _array(seat)} if "cupid" in board.cards else {}),
        **({"direction": _choice(["up", "down"])} if board.settings.sheriff else {}),
        "text": {"type": "string"},
    }
    fields: Schema = {"reasoning": {"type": "string"}} if reasoning else {}
    if beliefs:
        fields["beliefs"] = _nullable(_array(_belief(seat)))
    fields["action"] = _choice(list(VERBS))
    fields |= {name: _nullable(schema) for name, schema in optional.items()}
    return _object(fields | _statements(board, seat, {}))


def question_schema(
    board: Board, question: Question, reasoning: bool, beliefs: bool, speech_words: int
) -> Schema:
    """A schema that holds a local model to this question's actions, and to a finite length."""
    legal = question.legal_actions
    seat = _choice(list(range(1, board.size + 1)))
    length = speech_words * _CHARACTERS_A_WORD
    text = {"type": "string"} | ({"maxLength": length} if length <= _LONGEST_BOUND else {})
    bounded = {"maxItems": board.size}

    fields: Schema = {"reasoning": text} if reasoning else {}
    if beliefs and question.kind == "vote":
        fields["beliefs"] = _array(_belief(seat)) | bounded | {"minItems": 1}
    fields["action"] = _choice(list(dict.fromkeys(action.action for action in legal)))
    if targets := sorted({action.target for action in legal if action.target}):
        optional = question.kind in ("speak", "interrupt")
        fields["target"] = _nullable(_choice(targets)) if optional else _choice(targets)
    if any(action.targets for action in legal):
        fields["targets"] = _array(seat) | {"minItems": 2, "maxItems": 2}
    if any(action.direction for action in legal):
        fields["direction"] = _choice(["up", "down"])
    if any(VERBS[action.action].takes == "text" for action in legal):
        fields |= {"text": text} | _statements(board, seat, bounded)
    return _object(fields)


def _statements(board: Board, seat: Schema, bounds: Schema) -> Schema:
    if not board.settings.statements:
        return {}
    roles = list(board.counts)
    verdicts = (
        _array(_object({"seat": seat, "verdict": _choice(["wolf", "good", *roles])})) | bounds
    )
    fields = {"claim": _choice(roles), "checks": verdicts, "reads": verdicts, "call": seat}
    return {name: _nullable(schema) for name, schema in fields.items()}


def _belief(seat: Schema) -> Schema:
    return _object({"seat": seat, "wolf": {"type": "number"}})


def _choice(values: list[str] | list[int]) -> Schema:
    return {"type": "string" if isinstance(values[0], str) else "integer", "enum": values}


def _array(items: Schema) -> Schema:
    return {"type": "array", "items": items}


def _nullable(schema: Schema) -> Schema:
    return {"anyOf": [schema, {"type": "null"}]}


def _object(fields: Schema) -> Schema:
    return {
        "type": "object",
        "properties": fields,
        "required": list(fields),
        "additionalProperties": False,
    }
