"""Checks on a role or protocol that need no game to be played."""

import re
from collections.abc import Callable, Mapping
from difflib import get_close_matches
from inspect import isfunction, isgeneratorfunction

from werewolf_sim.base.errors import InputError, unknown
from werewolf_sim.base.languages import LANGUAGES
from werewolf_sim.base.spelling import one_of
from werewolf_sim.engine.actions import Verb
from werewolf_sim.engine.events import Event
from werewolf_sim.engine.parts import Part, Role, Talk, Voting
from werewolf_sim.engine.ruleset import Ruleset
from werewolf_sim.plugins.phrasebook import OWN_WORDS, blanks_in, load_phrases

_NAME = re.compile(r"[a-z][a-z0-9_]{0,39}")
_RESERVED = ("wolf", "good", "draw")
_SCRIPTS = ("at_night", "at_opening", "survives_exile", "on_death", "discuss", "collect")


def check_part(part: type[Part]) -> None:
    title = part.__name__
    if not issubclass(part, Role | Talk | Voting):
        raise InputError(f"{title} must be a subclass of Role, Talk or Voting.")
    if not _is_name(vars(part).get("name")):
        raise InputError(f'{title} needs a name of its own in lower case, as in name = "raven".')
    if not _is_tuple_of(part.verbs, lambda verb: isinstance(verb, Verb) and _is_name(verb.name)):
        raise InputError(f'{title}.verbs must be a tuple such as (Verb("curse", "the rule"),).')
    if not _is_tuple_of(part.events, _is_event):
        raise InputError(
            f"{title}.events must be a tuple of classes, each declared like "
            'class Cursed(Event, tag="curse").'
        )
    for verb in part.verbs:
        _check_choice(
            f"{verb.name}'s takes", verb.takes, ("target", "targets", "direction", "amount")
        )
        _check_choice(f"{verb.name}'s intent", verb.intent, ("harm", "protect", "inspect"))
    if issubclass(part, Role):
        _check_role(part)
    _check_hooks(part)
    _check_shape_of_words(part)


def check_words(part: type[Part], ruleset: Ruleset) -> None:
    """Every phrase that a game will look up exists, with blanks that can be filled."""
    required = ("name", "rule") if issubclass(part, Role) else ("rule",)
    for key in required:
        if key not in part.words.get("en", {}):
            raise InputError(f'{part.__name__}.words needs "en": {{"{key}": "..."}}.')
    for language in LANGUAGES:
        phrases = load_phrases(language, ruleset=ruleset)
        needed = [("questions", verb.question) for verb in part.verbs]
        needed += [("events", str(event.__struct_config__.tag)) for event in part.events]
        if issubclass(part, Role) and part.side:
            needed.append(("winners", part.side))
        for table, key in needed:
            if key not in phrases[table]:
                raise InputError(f'{part.__name__}.words needs "{table}": {{"{key}": "..."}}.')
        fields = {name for event in part.events for name in event.__struct_fields__}
        kinds = [str(event.__struct_config__.tag) for event in part.events]
        for key, phrase in part.words.get(language, {}).get("events", {}).items():
            if not key.startswith(tuple(kinds)):
                raise InputError(
                    f"{part.__name__}.events must list the event {key!r}. Add its class."
                )
            for blank in blanks_in(phrase) - fields:
                raise unknown(f"blank in the phrase for {key}:", blank, sorted(fields))


def _check_role(role: type[Role]) -> None:
    _check_choice("group", role.group or "none", ("wolf", "god", "villager"))
    _check_choice("seen_as", role.seen_as, ("wolf", "good"))
    if not (role.side in (None, "good") or _is_name(role.side)):
        raise InputError(
            f'{role.__name__}.side cannot be {role.side!r}. Give "good", "wolves", or a third '
            "side's name in lower case."
        )
    if not _is_tuple_of(role.aliases, lambda alias: isinstance(alias, str)):
        raise InputError(f'{role.__name__}.aliases must be a tuple such as ("crow",).')
    if not (role.may_be_attacked or role.group == "wolf"):
        raise InputError(
            f"{role.__name__}.may_be_attacked can be False only for a wolf, or the pack would see "
            "who holds the card. Call night.protect(self.seat) in at_night instead."
        )
    if role.at_night is not Role.at_night and not isinstance(role.wakes, int):
        raise InputError(
            f"{role.__name__} has at_night but never wakes. Give it a place in the night, such as "
            "wakes = 55. The pack is 20, the guard 40, the seer 50 and the witch 60."
        )


def _check_hooks(part: type[Part]) -> None:
    kind = next(kind for kind in (Role, Talk, Voting) if issubclass(part, kind))
    hooks = [name for name, member in vars(kind).items() if isfunction(member) and name[0] != "_"]
    for name, member in vars(part).items():
        if not isfunction(member) or name[0] == "_":
            continue
        # A misnamed hook would never be called, and nothing else would show it.
        if name not in hooks and (
            name.startswith(("on_", "at_")) or get_close_matches(name, hooks, cutoff=0.8)
        ):
            raise unknown(f"hook in {part.__name__}:", name, hooks)
        if name in _SCRIPTS and not isgeneratorfunction(member):
            raise InputError(
                f"{part.__name__}.{name} must be a generator. Ask as in "
                "`target = yield from self.choose(...)`, or if it asks nothing, "
                "begin it with `yield from ()`."
            )


def _check_shape_of_words(part: type[Part]) -> None:
    tables, where = list(load_phrases("en")), f"{part.__name__}.words"
    shape = InputError(
        f'{where} must be like {{"en": {{"rule": "...", "events": {{"curse": "..."}}}}}}.'
    )
    if not isinstance(part.words, Mapping):
        raise shape
    for language, words in part.words.items():
        _check_choice(f"language in {where}", language, LANGUAGES)
        if not isinstance(words, Mapping):
            raise shape
        for key, value in words.items():
            _check_choice(f"key in {where}", key, (*OWN_WORDS, *tables))
            phrases = value.values() if isinstance(value, Mapping) else [value]
            if isinstance(value, Mapping) == (key in OWN_WORDS):
                raise shape
            if not all(isinstance(phrase, str) and phrase.isprintable() for phrase in phrases):
                raise InputError(f"Each phrase in {where} must be one line of text.")
            if key in ("deaths", "winners", "reasons") and any(
                blanks_in(p) - {"seat"} for p in phrases
            ):
                raise InputError(f"The {key} in {where} can have no blank but {{seat}}.")


def _check_choice(what: str, value: object, choices: tuple[str, ...]) -> None:
    if value is not None and one_of(f"{what}:", value, choices) != value:
        raise unknown(f"{what}:", value, choices)


def _is_name(name: object) -> bool:
    return isinstance(name, str) and bool(_NAME.fullmatch(name)) and name not in _RESERVED


def _is_event(item: object) -> bool:
    return (
        isinstance(item, type) and issubclass(item, Event) and _is_name(item.__struct_config__.tag)
    )


def _is_tuple_of(items: object, test: Callable[[object], bool]) -> bool:
    return isinstance(items, tuple | list) and all(map(test, items))
