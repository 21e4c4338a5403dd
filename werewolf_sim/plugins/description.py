"""Plug-ins as data, so that a run can be read without them and without executing anything."""

import re
from typing import Any

import msgspec
from msgspec import Struct

from werewolf_sim.base.errors import InputError
from werewolf_sim.base.plain import plain
from werewolf_sim.engine.actions import Verb
from werewolf_sim.engine.events import Event
from werewolf_sim.engine.parts import Part, Role, Talk, Voting
from werewolf_sim.engine.ruleset import Plugin, Ruleset
from werewolf_sim.plugins.loading import built_in_rules
from werewolf_sim.plugins.validation import check_part, check_words

_KINDS: dict[str, type[Part]] = {"role": Role, "talk": Talk, "voting": Voting}
_CARD = ("group", "side", "seen_as", "wakes", "repeatable")


class _PartData(Struct):
    kind: str
    name: str
    card: dict[str, str | int | bool | None]
    verbs: list[Verb]
    events: dict[str, list[str]]
    words: dict[str, dict[str, Any]]


class _Description(Struct):
    files: dict[str, str] = {}  # The digest of each plug-in, by its file's name.
    parts: list[_PartData] = []


def describe(ruleset: Ruleset) -> dict[str, Any]:
    """Plain JSON values for all that `ruleset` adds to the built-in one. Empty if nothing."""
    if not ruleset.plugins:
        return {}
    own = [_data_of(part) for part in ruleset.parts if part not in built_in_rules().parts]
    files = {plugin.name: plugin.digest for plugin in ruleset.plugins}
    return dict(plain(_Description(files, own)))


def described_ruleset(data: dict[str, Any]) -> Ruleset:
    """A ruleset whose added parts have their cards, events and words, but no powers."""
    if not data:
        return built_in_rules()
    description = msgspec.convert(data, _Description)
    events: dict[str, type[Event]] = dict(built_in_rules().events)
    own = [_part_of(part, events) for part in description.parts]
    plugins = tuple(Plugin(*file) for file in description.files.items())
    ruleset = Ruleset([*built_in_rules().parts, *own], plugins)
    for part in own:
        check_words(part, ruleset)
    return ruleset


def _data_of(part: type[Part]) -> _PartData:
    return _PartData(
        next(name for name, kind in _KINDS.items() if issubclass(part, kind)),
        part.name,
        {name: getattr(part, name) for name in _CARD if hasattr(part, name)},
        list(part.verbs),
        {str(e.__struct_config__.tag): list(e.__struct_fields__[2:]) for e in part.events},
        {language: dict(words) for language, words in part.words.items()},
    )


def _part_of(data: _PartData, events: dict[str, type[Event]]) -> type[Part]:
    """`events` holds the classes made so far, which parts may share."""
    if data.kind not in _KINDS or not data.card.keys() <= set(_CARD):
        raise InputError("its description of a plug-in is damaged.")
    for kind, fields in data.events.items():
        if kind not in events:
            events[kind] = _event_class(kind, fields)
    members = {"name": data.name, "verbs": tuple(data.verbs), "words": data.words}
    members["events"] = tuple(events[kind] for kind in data.events)
    part = type("Described", (_KINDS[data.kind],), members | data.card)
    check_part(part)
    return part


def _event_class(kind: str, fields: list[str]) -> type[Event]:
    if any(hasattr(Event, name) or not re.fullmatch(r"[a-zA-Z]\w*", name) for name in fields):
        raise InputError(f"the event {kind!r} has a field whose name cannot be used.")
    optional = [(name, Any, None) for name in fields]
    return msgspec.defstruct("Described", optional, bases=(Event,), tag=kind, frozen=True)  # type: ignore[return-value]
