"""The `heuristic` agent."""

from werewolf_sim.agents.base import Agent
from werewolf_sim.agents.bots.good_strategy import GoodStrategy
from werewolf_sim.agents.bots.memory import Memory
from werewolf_sim.agents.bots.strategy import Strategy, strategy_for
from werewolf_sim.agents.bots.wolf_strategy import PossessedStrategy, WolfStrategy
from werewolf_sim.engine.actions import Action
from werewolf_sim.engine.observation import Observation


class HeuristicAgent(Agent):
    """Plays the standard strategy by short rules of thumb, from its observation alone.

    Its move depends on the observation, its own memory and `rng` alone, so it can be copied or
    pickled in mid-game. Given a position that does not follow from its last, it starts afresh.
    """

    # Raise it whenever the same seed can give other moves. A run resumes only with its own version.
    _version = 3
    _strategy: Strategy | None = None

    def act(self, observation: Observation) -> Action:
        if self._strategy is None or not self._strategy.memory.leads_to(observation):
            self._strategy = self._new_strategy(observation)
        return self._strategy.answer(observation)

    def _new_strategy(self, first: Observation) -> Strategy:
        side = strategy_for(first, GoodStrategy, WolfStrategy, PossessedStrategy)
        return side(Memory(first), first.role, self.rng, self.language)
