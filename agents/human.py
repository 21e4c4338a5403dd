"""The `human` agent: a person at the terminal."""

import re
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from werewolf_sim.agents.base import Agent
from werewolf_sim.engine.actions import VERBS, Action, describe
from werewolf_sim.engine.observation import Observation
from werewolf_sim.engine.questions import accept
from werewolf_sim.engine.spelling import fold, one_of
from werewolf_sim.errors import IllegalActionError, InputError, RunError
from werewolf_sim.wording.narrator import narrator
from werewolf_sim.wording.safe import for_terminal

_HELP = {
    "en": {
        "choose": "Type one of: {legal}. A seat's number alone will do.",
        "yes": "Type {verb} (or y), or pass (or n).",
        "speak": "Type your speech, or nothing to stay silent.",
        "statements": "Bots go by statements, which you can add at the end: "
        "/claim seer /check 4 wolf /read 2 good /call 4",
        "instead": "In place of a speech: {legal}.",
        "again": "{problem} Try again.",
    },
    "zh": {
        "choose": "请输入：{legal}。只输入号码也可以。",
        "yes": "请输入 {verb}（或 y），或 pass（或 n）。",
        "speak": "请输入你的发言，直接回车则过麦。",
        "statements": "机器人只看表态，可以加在发言末尾：/claim 预言家 /check 4 查杀 /read 2 好人 /call 4",
        "instead": "也可以不发言，改为：{legal}。",
        "again": "没看懂，请重新输入。（{problem}）",
    },
}
_PASSES = ("pass", "n", "no", "过", "弃票", "否")
_YESES = ("y", "yes", "是")


class HumanAgent(Agent):
    """Reads moves from standard input. `werewolf play` shows the person his seat's events."""

    _explained = False

    def act(self, observation: Observation) -> Action:
        assert observation.question is not None
        print(f"\n» {narrator(self.language).question(observation.question)}")
        print("\n".join(f"  {line}" for line in self._help(observation)), flush=True)
        while True:
            try:
                with _interruptible():
                    typed = input("> ")
                return accept(
                    observation.question, parse_move(typed, observation), observation.board
                )
            except (InputError, IllegalActionError) as error:
                problem = for_terminal(str(error))
                print("  " + _HELP[self.language]["again"].format(problem=problem), flush=True)
            except EOFError:
                raise RunError(
                    "The input ended before the game did, so it is unfinished."
                ) from None

    def _help(self, observation: Observation) -> Iterator[str]:
        words, legal = _HELP[self.language], observation.legal_actions
        if VERBS[legal[0].action].takes != "text":
            if legal[0].targets:
                yield words["choose"].format(legal="link SEAT SEAT; pass")
            elif len(legal) == 2 and not legal[0].target:
                yield words["yes"].format(verb=legal[0].action)
            else:
                yield words["choose"].format(legal=describe(legal))
            return
        yield words["speak"]
        if observation.board.settings.statements and not self._explained:
            self._explained = True
            yield words["statements"]
        if len(legal) > 2:
            yield words["instead"].format(legal="/" + describe(legal[1:-1]))


def parse_move(typed: str, observation: Observation) -> Action:
    verbs = list(dict.fromkeys(action.action for action in observation.legal_actions))
    if VERBS[verbs[0]].takes == "text":
        return _speech(typed.strip(), verbs)
    words = re.split(r"[\s,，、]+", typed.strip().removeprefix("/"))
    word = fold(words[0])
    if not word:
        raise InputError("Nothing was typed. To do nothing, type pass.")
    if word in _PASSES:
        return Action("pass")
    if word in _YESES and len(observation.legal_actions) == 2:
        return observation.legal_actions[0]
    if word[0].isdigit() or word in ("up", "down"):
        if len(verbs) > 2:
            raise InputError(f"Say which: {' or '.join(verbs[:-1])}.")
        return _move(verbs[0], words)
    return _move(one_of("action", word, verbs), words[1:])


def _move(verb: str, words: list[str]) -> Action:
    takes = VERBS[verb].takes or "target"
    value = words if takes == "targets" else fold(" ".join(words))
    fields: dict[str, Any] = {takes: value} if value else {}
    return Action(verb, **fields)


def _speech(typed: str, verbs: list[str]) -> Action:
    text, *commands = re.split(r"(?:^|(?<![A-Za-z0-9]))/(?=[A-Za-z])", typed)
    if not commands and fold(text) in ("", "pass"):
        return Action("pass")
    fields: dict[str, Any] = {"text": text.strip(), "checks": [], "reads": []}
    for command in commands:
        word, *rest = command.split()
        name = one_of("command", word, ["claim", "check", "read", "call", *verbs[1:]])
        if name in verbs:
            return _move(name, rest)
        if name in ("claim", "call"):
            fields[name] = " ".join(rest)
        elif len(rest) < 2:
            raise InputError(f"Give a seat and a verdict, as in /{name} 4 wolf.")
        else:
            fields[name + "s"].append({"seat": rest[0], "verdict": " ".join(rest[1:])})
    return Action(verbs[0], **fields)


@contextmanager
def _interruptible() -> Iterator[None]:
    """The event loop's own handler would only note a Ctrl-C, and leave `input` waiting."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    numbers = (signal.SIGINT, signal.SIGTERM)
    previous = [signal.signal(number, signal.default_int_handler) for number in numbers]
    try:
        yield
    finally:
        for number, handler in zip(numbers, previous, strict=True):
            signal.signal(number, handler)
