"""One agent's table with a `grid`, as one agent for each combination of its levels."""

import re
from collections.abc import Iterator, Mapping
from itertools import product
from math import prod
from typing import Any, NamedTuple

from werewolf_sim.base.api_keys import keys_in_params
from werewolf_sim.base.errors import InputError, brief
from werewolf_sim.base.spelling import fold
from werewolf_sim.experiment.spec import MAX_AGENTS, AgentSpec, Level

_NESTED = ("params", "extra_body")
_FITS_A_NAME = re.compile(r"\S{1,60}")


class _Choice(NamedTuple):
    """One level of a factor: its label, its part of the agent's name, and the keys that it sets."""

    label: Level
    in_name: str
    keys: Mapping[str, Any]


def expanded(name: str, section: object) -> Iterator[tuple[str, object]]:
    """The name and table of each agent that `section` describes.

    A name depends only on that agent's own levels, so it stays the same if the grid is changed.
    """
    if not isinstance(section, Mapping) or "grid" not in map(fold, section):
        yield name, section
        return
    keys = _folded(section, f"agents.{name}")
    grid, where = keys.pop("grid"), f"agents.{name}.grid"
    if not isinstance(grid, Mapping) or not grid:
        raise InputError(f"{where} is a table of lists, such as {{ temperature = [0, 1] }}.")
    factors: dict[str, list[_Choice]] = {}
    for factor, levels in _factors(grid, where):
        if factor == "grid":
            raise InputError(f"{where} cannot have a factor named grid. Rename it.")
        if factor in factors:
            raise InputError(
                f"{where} has two factors named {factor}. Keep one, or set the other with "
                "labelled levels under another name."
            )
        factors[factor] = levels
    if (size := prod(map(len, factors.values()))) > MAX_AGENTS:
        raise InputError(f"{where} makes {size:,} agents, and the limit is {MAX_AGENTS}.")
    for choices in product(*factors.values()):
        own: dict[str, Any] = {}
        for choice in choices:
            own = _merged(own, choice.keys, where)
        labels = {factor: choice.label for factor, choice in zip(factors, choices, strict=True)}
        member = "-".join([name, *(choice.in_name for choice in choices)])
        yield member, _merged(keys, own) | {"factors": {"grid": name} | labels}


def _factors(grid: Mapping[Any, Any], where: str) -> Iterator[tuple[str, list[_Choice]]]:
    for given, levels in grid.items():
        key = fold(given)
        if key in _NESTED and isinstance(levels, Mapping):
            for inner, values in levels.items():
                choices = _choices(str(inner), values, f"{where}.{key}")
                yield str(inner), [each._replace(keys={key: each.keys}) for each in choices]
        else:
            yield key, _choices(key, levels, where)


def _choices(key: str, levels: object, where: str) -> list[_Choice]:
    """A list of values, or a table of labelled levels. Such a level may set several keys."""
    if isinstance(levels, Mapping):
        choices = [
            _Choice(
                str(label),
                str(label),
                _folded(value, f"{where}.{key}.{label}")
                if isinstance(value, Mapping)
                else {key: value},
            )
            for label, value in levels.items()
        ]
    elif isinstance(levels, list | tuple):
        choices = [_listed(key, value, index) for index, value in enumerate(levels, 1)]
    else:
        raise InputError(f"{where}.{key} is a list of values, not {brief(levels)}. Put it in [ ].")
    if not choices or len({choice.in_name for choice in choices}) < len(choices):
        raise InputError(f"{where}.{key} needs at least one value, and none of them twice.")
    return choices


def _listed(key: str, value: object, index: int) -> _Choice:
    text = value.__name__ if isinstance(value, type) else value
    is_a_key = key not in AgentSpec.model_fields and any(keys_in_params({key: text}))
    if isinstance(text, str) and _FITS_A_NAME.fullmatch(text) and not is_a_key:
        # A path or a class is labelled by its last part, to keep the author's folders private.
        label = re.split(r"[/\\:]", text.rstrip("/"))[-1] if key in ("type", "templates") else text
        return _Choice(label, label, {key: value})
    if isinstance(value, bool):
        return _Choice(value, f"{key}-{str(value).lower()}", {key: value})
    if isinstance(value, int | float):
        return _Choice(value, f"{key}-{value:.12g}", {key: value})
    return _Choice(f"#{index}", f"{key}-{index}", {key: value})


def _folded(section: Mapping[Any, Any], where: str) -> dict[str, Any]:
    keys: dict[str, Any] = {}
    for key, value in section.items():
        if fold(key) in keys:
            raise InputError(f"{where} gives {fold(key)} twice. Keep one.")
        keys[fold(key)] = value
    return keys


def _merged(old: Mapping[str, Any], new: Mapping[str, Any], where: str = "") -> dict[str, Any]:
    """With `where`, both come from the grid, and may not set the same key."""
    merged = dict(old)
    for key, value in new.items():
        if isinstance(merged.get(key), Mapping) and isinstance(value, Mapping):
            value = _merged(merged[key], value, where)
        elif where and key in merged:
            raise InputError(f"Two factors of {where} set {key}. Keep it in one.")
        merged[key] = value
    return merged
