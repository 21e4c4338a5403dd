"""A move as a person types it, at the table or after `fork --force`."""

import re
from typing import Any

from werewolf_sim.base.errors import InputError, brief
from werewolf_sim.base.spelling import fold, one_of
from werewolf_sim.engine.actions import PASS, Action, describe
from werewolf_sim.engine.names import with_seat_numbers
from werewolf_sim.engine.observation import Observation

_PASSES = ("pass", "n", "no", "过", "弃票", "否")
_YESES = ("y", "yes", "是")
_STATEMENTS = ("claim", "check", "read", "call", "saved", "badge_plan")


def parse_move(typed: str, observation: Observation) -> Action:
    """Such as "poison 5", "link 2 7", "3", "y" or "pass". The game checks that it is legal.

    Where a speech is wanted the text is that speech, and any other action starts with a slash.
    """
    question = observation.question
    assert question is not None
    if question.wants_speech:
        return _speech(typed.strip(), observation)
    numbered = with_seat_numbers(typed, observation.names, "{}")
    first, *rest = re.split(r"[\s,，、+]+", numbered.strip().removeprefix("/"))
    word, options = fold(first), question.options
    if not word:
        raise InputError("Nothing was typed. To do nothing, type pass.")
    if word in _PASSES:
        return PASS
    if word in _YESES and len(options) == 1:
        return options[0]
    if word[0].isdigit() or word in ("up", "down"):
        verbs = list(dict.fromkeys(option.action for option in options))
        if len(verbs) > 1:
            raise InputError(f"Say which: {' or '.join(verbs)}.")
        return _move(verbs[0], [first, *rest], observation)
    if word not in observation.board.ruleset.verbs:
        raise InputError(
            f"{brief(first)} is not a move. Legal now: {describe(question.legal_actions)}."
        )
    return _move(word, rest, observation)


def _move(verb: str, words: list[str], observation: Observation) -> Action:
    takes = observation.board.ruleset.verbs[verb].takes or "target"
    value = words if takes == "targets" else fold(" ".join(words))
    fields: dict[str, Any] = {takes: value} if value else {}
    return Action(verb, **fields)


def _speech(typed: str, observation: Observation) -> Action:
    assert observation.question is not None
    verb = observation.question.kind
    text, *commands = re.split(r"(?:^|(?<![A-Za-z0-9]))/(?=[A-Za-z])", typed)
    if not commands and fold(text) in ("", "pass"):
        return PASS
    fields: dict[str, Any] = {"text": text.strip()}
    for command in commands:
        word, *rest = with_seat_numbers(command, observation.names, "{}").split()
        name = one_of("command", word, [*_STATEMENTS, *observation.board.ruleset.verbs])
        if name == verb:
            fields["text"] = command.removeprefix(word).strip()
        elif name not in _STATEMENTS:
            return _move(name, rest, observation)
        elif name in ("claim", "call", "saved"):
            fields[name] = " ".join(rest)
        elif name == "badge_plan":
            fields[name] = re.split(r"[\s,，、]+", " ".join(rest))
        elif len(rest) < 2:
            raise InputError(f"Give a seat and a verdict, as in /{name} 4 wolf.")
        else:
            stated = {"seat": rest[0], "verdict": " ".join(rest[1:])}
            fields.setdefault(name + "s", []).append(stated)
    return Action(verb, **fields)
