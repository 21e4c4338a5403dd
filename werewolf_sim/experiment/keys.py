"""Checking a table's keys and values, with a message that names the fault."""

from collections.abc import Collection, Mapping
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel, ValidationError

from werewolf_sim.base.errors import InputError, brief, nearest, unknown
from werewolf_sim.base.spelling import fold, one_of
from werewolf_sim.engine.settings import Settings
from werewolf_sim.experiment.spec import AgentSpec, Experiment


def known_keys(section: object, model: type[BaseModel], where: str) -> dict[str, Any]:
    if not isinstance(section, Mapping):
        raise InputError(f"{where} must be a table of keys, not {brief(section)}.")
    fields: dict[str, Any] = {}
    for key, value in section.items():
        name = fold(key)
        if name not in model.model_fields:
            raise _unknown_key(key, model, where)
        if name in fields:
            raise InputError(f"{where} gives {name} twice. Keep one.")
        kind = model.model_fields[name].annotation
        words = [get_args(each) for each in (kind, *get_args(kind)) if get_origin(each) is Literal]
        is_a_choice = (
            words
            and value is not None
            and (get_origin(kind) is Literal or type(None) in get_args(kind))
        )
        fields[name] = one_of(name, value, words[0]) if is_a_choice else value
    return fields


def _unknown_key(key: str, model: type[BaseModel], where: str) -> InputError:
    name = fold(key)
    if name == "api_key":
        return InputError(
            f"{where}: keep the key out of the file. Put it in an environment variable, "
            "and name that variable with api_key_env."
        )
    if model not in (Experiment, AgentSpec):
        return unknown(f"key in {where}:", key, model.model_fields)
    if name in Settings.__struct_fields__:
        return InputError(f"{key} is a setting of the rules. Move it from {where} to [rules].")
    if name in Experiment.model_fields:
        return InputError(f"{key} is in {where}. Move it to the top, above the first [table].")
    if name in AgentSpec.model_fields:
        return InputError(f"{key} is a key of one agent. Move it under that [agents.NAME].")
    known = [*model.model_fields, "grid"] if model is AgentSpec else [*model.model_fields]
    if model is AgentSpec and not nearest(name, known):
        return InputError(
            f"Unknown key in {where}: {brief(key)}. Arguments for your own class go in "
            "params = { ... }, and more fields for a model's requests in extra_body."
        )
    return unknown(f"key in {where}:", key, known)


def refuse_misplaced(section: object, where: str, outer_keys: Collection[str]) -> None:
    """TOML puts a line into the last table above it, and one with free keys would swallow it."""
    for key in section if isinstance(section, Mapping) else ():
        if fold(key) in outer_keys:
            raise InputError(f"{key} is in {where}. Move it above the line [{where}].")


def validate(model: type[BaseModel], fields: dict[str, Any], prefix: str) -> Any:
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        problem = error.errors()[0]
        where = prefix + ".".join(map(str, problem["loc"][:2]))
        message = problem["msg"].removeprefix("Value error, ")
        secret = problem["loc"][0] in (
            "api_key_env",
            "api_key_command",
            "base_url",
            "extra_body",
            "headers",
            "params",
        )
        given = (
            "" if secret or problem["type"] == "missing" else f" (given: {brief(problem['input'])})"
        )
        if problem["loc"][0] == "seats" and isinstance(problem["input"], Mapping):
            message = 'give a number, and put a name with a dot in quotes, as in "qwen2.5" = 3'
        if problem["loc"][0] == "matchups":
            message = 'give a list of [wolves, good] pairs, such as [["a", "b"], ["b", "a"]]'
        raise InputError(f"{where}: {message[0].lower()}{message[1:]}{given}.") from None
