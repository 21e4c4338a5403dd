"""The base class of every agent."""

import random
from collections.abc import Awaitable
from functools import cached_property
from typing import Any, ClassVar, Self

from werewolf_sim.base.languages import parse_language
from werewolf_sim.engine.actions import Action
from werewolf_sim.engine.observation import Observation


class Agent:
    """A player. One instance plays one seat of one game.

    `act` may be plain or `async`. An agent may keep state between moves, but a fresh one must be
    able to play any position from its observation alone. Draw every random choice from `self.rng`,
    and speak `self.language` ("en" or "zh").
    """

    language: str = "en"
    remembers: ClassVar[bool] = False  # Whether a run carries `memory` from game to game.

    @cached_property
    def memory(self) -> dict[str, Any]:
        """Plain JSON values, as `on_game_end` left them in earlier games. It starts empty."""
        return {}

    @cached_property
    def rng(self) -> random.Random:
        """In a run it is seeded for this game and seat. An agent made by hand gets any seed."""
        return random.Random()

    @classmethod
    def seeded(cls, seed: int, /, language: str = "en", **params: Any) -> Self:
        """An agent whose choices repeat. `params` go to `__init__`."""
        attributes = {"rng": random.Random(seed), "language": parse_language(language)}
        return create(cls, attributes, params)  # type: ignore[no-any-return]

    def act(self, observation: Observation) -> Action | Awaitable[Action]:
        """Answer `observation.question` with one of `observation.legal_actions`."""
        raise NotImplementedError(f"{type(self).__name__} needs an act(observation) method")

    def on_game_end(self, observation: Observation, won: bool) -> Awaitable[None] | None:
        """Called once for each seat, dead or alive. The last event shows the winner and every card."""
        return None


def wants_the_result(cls: type[Any]) -> bool:
    return getattr(cls, "on_game_end", Agent.on_game_end) is not Agent.on_game_end


def create(cls: type[Any], attributes: dict[str, Any], params: dict[str, Any]) -> Any:
    """Set `attributes` before `__init__` runs, so that it can use them and need not call super."""
    agent = object.__new__(cls)
    vars(agent).update(attributes)
    agent.__init__(**params)
    return agent
