"""The fields of an answer: as a file declares them, as a schema, and as a reply gives them."""

import re
from collections.abc import Mapping
from itertools import islice
from math import inf, isfinite
from typing import Any, Literal, get_args

from pydantic import BaseModel, ConfigDict, Field

from werewolf_sim.base.errors import InputError, brief
from werewolf_sim.base.spelling import fold, one_of, truth
from werewolf_sim.engine.observation import Observation
from werewolf_sim.experiment.keys import known_keys, validate
from werewolf_sim.language import schema
from werewolf_sim.language.replies.loose_json import objects_in
from werewolf_sim.language.replies.statements import StatementReader
from werewolf_sim.language.replies.unusable import UnusableError, no_json
from werewolf_sim.language.replies.vocabulary import is_blank, read_seat, with_names_as_seats, word

MOST_FIELDS, LONGEST_TEXT = 30, 1000
_OTHER_TYPE_NAMES = {
    "text": "string",
    "str": "string",
    "bool": "boolean",
    "int": "integer",
    "float": "number",
}
_REASONING = re.compile(
    r"reason|rationale|think|thought|scratchpad|trace|推理|思考|理由", re.IGNORECASE
)
_CHINESE_TRUTHS = {"是": True, "否": False}


class AnswerField(BaseModel):
    """One field, in the words of JSON Schema. `seat` and `beliefs` are types of our own."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    type: Literal["boolean", "integer", "number", "string", "seat", "beliefs"] = "string"
    description: str = Field("", max_length=2000)
    enum: list[str] | None = Field(None, min_length=2, max_length=100)
    minimum: float | None = None
    maximum: float | None = None


Form = dict[str, AnswerField]


def is_reasoning(name: str, field: AnswerField) -> bool:
    """Whether a field asks the model to write out how it came to its answer."""
    return field.type == "string" and not field.enum and bool(_REASONING.search(name))


def is_a_type(value: object) -> bool:
    types = get_args(AnswerField.model_fields["type"].annotation)
    return fold(value) in (*types, *_OTHER_TYPE_NAMES)


def parse_form(section: object) -> Form:
    """A field is a type's name, a list of choices or a table. A whole JSON Schema will do too."""
    if isinstance(section, Mapping) and section.get("type") == "object" and "properties" in section:
        section = section["properties"]
    if not isinstance(section, Mapping) or not 0 < len(section) <= MOST_FIELDS:
        raise InputError(
            f'It needs an [answer] table of 1 to {MOST_FIELDS} fields, such as lie = "boolean".'
        )
    if len(set(map(fold, section))) < len(section) or not all(map(word, section)):
        raise InputError("Each field of [answer] needs a short name of its own.")
    return {str(name): _parse_field(f"answer.{name}", given) for name, given in section.items()}


def _parse_field(where: str, given: object) -> AnswerField:
    if not isinstance(given, Mapping):
        given = {"enum" if isinstance(given, list) else "type": given}
    keys = {
        key: _OTHER_TYPE_NAMES.get(fold(value), value) if fold(key) == "type" else value
        for key, value in given.items()
    }
    field: AnswerField = validate(AnswerField, known_keys(keys, AnswerField, where), f"{where}.")
    if field.enum and (field.type != "string" or len(set(map(fold, field.enum))) < len(field.enum)):
        raise InputError(f"{where}: enum is a list of different texts, for the type string.")
    low, high = _range_of(field)
    if low >= high or ((low, high) != (-inf, inf) and field.type not in ("integer", "number")):
        raise InputError(f"{where}: minimum and maximum are for numbers, with the minimum lower.")
    return field


def schema_of(form: Form, seats: int) -> schema.Schema:
    seat = schema.choice(list(range(1, seats + 1)))

    def of_field(field: AnswerField) -> schema.Schema:
        if field.type == "beliefs":
            return schema.array(schema.belief(seat)) | {"maxItems": seats}
        if field.type == "string":
            return schema.choice(field.enum) if field.enum else schema.string(LONGEST_TEXT)
        bounds = field.model_dump(include={"minimum", "maximum"}, exclude_none=True)
        whole = {key: int(bound) if bound % 1 == 0 else bound for key, bound in bounds.items()}
        return seat if field.type == "seat" else {"type": field.type} | whole

    return schema.strict_object({name: of_field(field) for name, field in form.items()})


def read_answer(text: str, form: Form, view: Observation) -> dict[str, Any]:
    """The last object that has the form's fields. Raises UnusableError unless each of them fits."""
    objects = [found.fields for found in islice(objects_in(text), 50) if found.fields]
    given = [{word(key): value for key, value in fields.items()} for fields in objects]
    if not given:
        raise no_json()
    last = max(reversed(given), key=lambda fields: sum(word(name) in fields for name in form))
    answer = {}
    for name, field in form.items():
        value = last.get(word(name))
        if is_blank(value) and (field.type != "string" or field.enum):
            raise UnusableError("malformed", "missing", name)
        try:
            answer[name] = _value_of(field, value, view)
        except (ValueError, TypeError, OverflowError, RecursionError):
            raise UnusableError("illegal", "unfit_value", f"{name}: {brief(value, 30)}") from None
    return answer


def _value_of(field: AnswerField, value: Any, view: Observation) -> Any:
    if field.type == "boolean":
        return truth("It", _CHINESE_TRUTHS.get(word(value), value))
    if field.enum:
        return one_of("choice", value, field.enum)
    if field.type == "string":
        return str(value or "")[: 10 * LONGEST_TEXT].encode(errors="replace").decode()
    if field.type in ("integer", "number"):
        number, (low, high) = float(word(value)), _range_of(field)
        if not (isfinite(number) and low <= number <= high) or (
            field.type == "integer" and number % 1
        ):
            raise ValueError
        return int(number) if field.type == "integer" else number
    numbered = with_names_as_seats(value, view.names)
    if field.type == "seat":
        found: Any = read_seat(numbered, view.board.size)
    else:
        found = [
            {"seat": b.seat, "wolf": b.wolf} for b in StatementReader(view.board).beliefs(numbered)
        ]
    if not found:
        raise ValueError
    return found


def _range_of(field: AnswerField) -> tuple[float, float]:
    low, high = field.minimum, field.maximum
    return -inf if low is None else low, inf if high is None else high
