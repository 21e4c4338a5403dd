"""The JSON schema of a reply, in the strict subset that OpenAI accepts."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from werewolf_sim.engine.actions import Action
from werewolf_sim.engine.boards import Board, statements_in_play, verbs_in_play
from werewolf_sim.engine.questions import LONGEST_BADGE_PLAN, SPEECHES, Question, is_compulsory

Schema = dict[str, Any]
LONGEST_REASONING = 1000  # In characters. The prompt states it.
_LONGEST_BOUND = 2000  # llama.cpp's grammars refuse this many repetitions.


@lru_cache(maxsize=64)
def fixed_schema(board: Board, reasoning: bool, beliefs: bool) -> Schema:
    """One schema for every question, since hosted providers cache it as part of the prompt."""
    seat: Schema = {"type": "integer"}
    verbs = verbs_in_play(board)
    takes = {verb.takes for verb in verbs if verb.name != "order" or board.settings.sheriff}
    optional = {
        "target": seat,
        **({"targets": array(seat)} if "targets" in takes else {}),
        **({"direction": choice(["up", "down"])} if "direction" in takes else {}),
        **({"amount": {"type": "integer"}} if "amount" in takes else {}),
        "text": {"type": "string"},
    }
    fields: Schema = {"reasoning": {"type": "string"}} if reasoning else {}
    if beliefs:
        fields["beliefs"] = _nullable(array(belief(seat)))
    fields["action"] = choice([verb.name for verb in verbs])
    fields |= {name: _nullable(schema) for name, schema in optional.items()}
    return strict_object(fields | _statements(board, seat, {}))


def question_schema(board: Board, question: Question, reasoning: bool, beliefs: bool) -> Schema:
    """A schema that holds a local model to this question's actions, and to a finite length."""
    legal = question.options if is_compulsory(question.kind, board) else question.legal_actions
    by_verb = [
        [action for action in legal if action.action == verb]
        for verb in dict.fromkeys(action.action for action in legal)
    ]
    # One list of targets would let a witch save the player that she may only poison. It would
    # also make a sheriff who tears up the badge name an heir.
    if question.kind == "badge" or sum(any(a.target for a in own) for own in by_verb) > 1:
        return {"anyOf": [_move(board, question, own, reasoning, beliefs) for own in by_verb]}
    return _move(board, question, legal, reasoning, beliefs)


def with_object_root(schema: Schema) -> Schema:
    """Hosted providers refuse a schema that starts with a choice."""
    return strict_object({"reply": schema}) if "anyOf" in schema else schema


def _move(
    board: Board, question: Question, legal: Sequence[Action], reasoning: bool, beliefs: bool
) -> Schema:
    seat = choice(list(range(1, board.size + 1)))
    bounded = {"maxItems": board.size}
    fields: Schema = {"reasoning": string(LONGEST_REASONING)} if reasoning else {}
    if beliefs and question.kind == "vote":
        fields["beliefs"] = array(belief(seat)) | bounded | {"minItems": 1}
    fields["action"] = choice(list(dict.fromkeys(action.action for action in legal)))
    if targets := sorted({action.target for action in legal if action.target}):
        optional = question.kind in ("speak", "interrupt")
        fields["target"] = _nullable(choice(targets)) if optional else choice(targets)
    if any(action.targets for action in legal):
        fields["targets"] = array(seat) | {"minItems": 2, "maxItems": 2}
    if any(action.direction for action in legal):
        fields["direction"] = choice(["up", "down"])
    if amounts := sorted({action.amount for action in legal if action.amount is not None}):
        fields["amount"] = choice(amounts)
    if any(action.action in SPEECHES for action in legal):
        fields["text"] = string(board.settings.speech_limit)
        fields |= _statements(board, seat, bounded)
    return strict_object(fields)


def _statements(board: Board, seat: Schema, bounds: Schema) -> Schema:
    roles = list(board.counts)
    verdicts = (
        array(strict_object({"seat": seat, "verdict": choice(["wolf", "good", *roles])})) | bounds
    )
    fields = {"claim": choice(roles), "checks": verdicts, "reads": verdicts, "call": seat}
    plan = array(seat) | ({"maxItems": LONGEST_BADGE_PLAN} if bounds else {})
    fields |= {"saved": seat, "badge_plan": plan}
    return {name: _nullable(fields[name]) for name in statements_in_play(board)}


def belief(seat: Schema) -> Schema:
    return strict_object({"seat": seat, "wolf": {"type": "number"}})


def choice(values: list[str] | list[int]) -> Schema:
    return {"type": "string" if isinstance(values[0], str) else "integer", "enum": values}


def string(longest: int) -> Schema:
    bound = {"maxLength": min(longest, _LONGEST_BOUND - 1)} if longest <= _LONGEST_BOUND else {}
    return {"type": "string"} | bound


def array(items: Schema) -> Schema:
    return {"type": "array", "items": items}


def _nullable(schema: Schema) -> Schema:
    return {"anyOf": [schema, {"type": "null"}]}


def strict_object(fields: Schema) -> Schema:
    return {
        "type": "object",
        "properties": fields,
        "required": list(fields),
        "additionalProperties": False,
    }
