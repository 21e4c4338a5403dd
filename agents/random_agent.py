"""The `random` agent."""

from functools import cache

from werewolf_sim.agents.base import Agent
from werewolf_sim.base.languages import built_in
from werewolf_sim.engine.actions import PASS, Action
from werewolf_sim.engine.observation import Observation
from werewolf_sim.engine.questions import SPEECHES

PASS_RATE = 0.05
EXPLODE_RATE = 0.02
INTERRUPT_RATE = 0.002
# Questions with one way to say yes, where a pass is an ordinary answer.
YES_RATES = {"stand": 0.35, "withdraw": 0.15, "peek": 0.5, "potion": 0.5, "concede": 0.5}


class RandomAgent(Agent):
    """Picks uniformly among its legal moves, but passes and explodes seldom.

    It passes 5% of choices of a target, uses a power in place of 2% of its speeches, and takes
    0.2% of its chances to interrupt. It stands for sheriff 35% of the time, withdraws 15%, and
    peeks or uses a potion on half the nights. Its speeches state nothing.
    """

    _version = 1

    def act(self, observation: Observation) -> Action:
        question = observation.question
        assert question is not None
        kind, legal, draw = question.kind, question.legal_actions, self.rng.random
        if kind in SPEECHES:  # A speech is listed first, and a pass always last.
            if len(legal) > 2 and draw() < EXPLODE_RATE:
                return legal[1 + int(draw() * (len(legal) - 2))]
            lines = _small_talk(self.language, kind, question.phase)
            return lines[int(draw() * len(lines))]
        rate = INTERRUPT_RATE if kind == "interrupt" else YES_RATES.get(kind, 1 - PASS_RATE)
        return legal[int(draw() * (len(legal) - 1))] if draw() < rate else PASS


@cache
def _small_talk(language: str, kind: str, phase: str) -> list[Action]:
    lines = built_in(language, "voice.toml")["small_talk"][phase if kind == "speak" else kind]
    return [Action(kind, text=line) for line in lines]
