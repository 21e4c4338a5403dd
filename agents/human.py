"""The `human` agent: a person at the terminal."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from werewolf_sim.agents.base import Agent
from werewolf_sim.base.errors import IllegalActionError, InputError, RunError
from werewolf_sim.base.safe import for_terminal
from werewolf_sim.engine.actions import Action, describe
from werewolf_sim.engine.boards import statements_in_play
from werewolf_sim.engine.observation import Observation
from werewolf_sim.engine.questions import accept, is_compulsory
from werewolf_sim.language.narrator import narrator
from werewolf_sim.language.typed_moves import parse_move

_HELP = {
    "en": {
        "choose": "Type one of: {legal}. The number alone will do.",
        "yes": "Type {verb} (or y), or pass (or n).",
        "speak": "Type your speech, or nothing to stay silent.",
        "statements": "Bots listen to your words. To leave no doubt, you can end with: {examples}",
        "drawn": "If you pass, a target is drawn for you.",
        "for_good": "Staying silent gives up your later turns in this discussion.",
        "instead": "In place of a speech: {legal}.",
        "again": "{problem} Try again.",
    },
    "zh": {
        "choose": "请输入：{legal}。只输入号码也可以。",
        "yes": "请输入 {verb}（或 y），或 pass（或 n）。",
        "speak": "请输入你的发言，直接回车则过麦。",
        "statements": "机器人听得懂你的发言。想说得更明确，可以在末尾加上：{examples}",
        "drawn": "如果不选，法官会替你抽签。",
        "for_good": "过麦后，这次讨论中你不再发言。",
        "instead": "也可以不发言，改为：{legal}。",
        "again": "没看懂，请重新输入。（{problem}）",
    },
}
_EXAMPLES = {
    "claim": "/claim {claim}",
    "checks": "/check 4 {wolf}",
    "reads": "/read 2 {good}",
    "call": "/call 4",
    "saved": "/saved 3",
    "badge_plan": "/badge_plan 2 3",
}


class HumanAgent(Agent):
    """Reads moves from standard input. `werewolf play` shows the person his seat's events."""

    _version = 1
    _explained = False

    def act(self, observation: Observation) -> Action:
        assert observation.question is not None
        print(
            f"\n» {narrator(self.language, observation.board.ruleset).question(observation.question)}"
        )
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
        words, question = _HELP[self.language], observation.question
        assert question is not None
        options, board = question.options, observation.board
        if question.wants_speech:
            yield words["speak"]
            if board.settings.statements and not self._explained:
                self._explained = True
                role = narrator(self.language, board.ruleset).role
                examples = " ".join(_EXAMPLES[name] for name in statements_in_play(board))
                filled = examples.format(claim=role("seer"), wolf=role("wolf"), good=role("good"))
                yield words["statements"].format(examples=filled)
            if board.settings.pass_ends_talk and question.kind == "speak":
                yield words["for_good"]
            if options:
                yield words["instead"].format(legal="/" + describe(options))
        elif options[0].targets:
            yield words["choose"].format(legal=f"{options[0].action} SEAT SEAT; pass")
        elif len(options) == 1 and not options[0].target:
            yield words["yes"].format(verb=options[0].action)
        else:
            yield words["choose"].format(legal=describe(question.legal_actions))
        if is_compulsory(question.kind, board):
            yield words["drawn"]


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
