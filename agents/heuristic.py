"""The `heuristic` agent."""

from werewolf_sim.agents.base import Agent
from werewolf_sim.agents.bots.good_lines import GoodLines
from werewolf_sim.agents.bots.lines import Lines
from werewolf_sim.agents.bots.wolf_lines import WolfLines
from werewolf_sim.engine.actions import Action
from werewolf_sim.engine.events import Event
from werewolf_sim.engine.observation import Observation


class HeuristicAgent(Agent):
    """Plays the standard lines by short rules of thumb, from its observation alone.

    In `bots/`, `suspicion` has how it reads the table, and the `lines` files what it does about it.
    """

    _lines: Lines | None = None
    _dealt: Event | None = None

    def act(self, observation: Observation) -> Action:
        lines = self._lines
        # Each seat of each game has a first event of its own, so this notices being moved.
        if lines is None or observation.events[0] is not self._dealt:
            lines = self._lines = self._new_lines(observation)
            self._dealt = observation.events[0]
        return lines.answer(observation)

    def _new_lines(self, first: Observation) -> Lines:
        side = WolfLines if first.is_wolf else GoodLines
        return side(first, self.rng, self.language)
