"""One agent in one seat of a game on the event loop."""

import asyncio
import inspect
import json
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

from werewolf_sim.engine.actions import Action
from werewolf_sim.engine.observation import Observation
from werewolf_sim.engine.questions import accept
from werewolf_sim.errors import RunError
from werewolf_sim.experiment.roster import Entrant
from werewolf_sim.llm.client import GameCalls, SeatClient
from werewolf_sim.llm.gate import Gate
from werewolf_sim.llm.ledger import UnfinishedError
from werewolf_sim.runner.memories import encode_memory
from werewolf_sim.runner.sync_loop import blame
from werewolf_sim.threads import in_thread


class Player:
    """What goes wrong in a move is blamed on the agent or on the server.

    Each seat gets its own copy of `memory`, so that one agent's seats share nothing in a game.
    """

    def __init__(
        self,
        entrant: Entrant,
        calls: GameCalls,
        seed: int,
        client: SeatClient | None,
        gate: Gate | None,
        memory: bytes | None,
    ) -> None:
        self.is_inline = entrant.is_bot or entrant.is_person
        self.client = client
        self._entrant, self._calls, self._seed = entrant, calls, seed
        self._gate, self._memory = gate, memory
        self._agent: Any = None

    async def move(self, observation: Observation) -> Action:
        assert observation.question is not None
        with self._blaming(observation):
            action = await self._call("act", observation)
            return accept(observation.question, action, observation.board)

    async def finish(
        self, observation: Observation, won: bool, memory: bytes | None
    ) -> bytes | None:
        """Tell the agent how the game ended. If it has a `memory`, returns what that has become."""
        with self._blaming(observation):
            if memory:
                self._instance().memory = json.loads(memory)
            await self._call("on_game_end", observation, won)
            return memory and encode_memory(self._agent.memory)

    async def _call(self, method: str, *arguments: Any) -> Any:
        if self.client:
            self.client.move += 1
        call = getattr(self._instance(), method)
        async with self._gate.slot(self._calls.game) if self._gate else nullcontext():
            if self.is_inline or self._entrant.is_async:
                result = call(*arguments)
            else:
                result = await asyncio.wrap_future(in_thread(call, *arguments))
            result = await result if inspect.isawaitable(result) else result
        if self.client and self.client.fault:
            raise self.client.fault
        return result

    def _instance(self) -> Any:
        if self._agent is None:
            entrant = self._entrant
            given: dict[str, Any] = {"memory": json.loads(self._memory)} if self._memory else {}
            if self.client:
                given |= {"_client": self.client, "_prompter": entrant.prompter}
            self._agent = entrant.new(self._seed, **given)
            if self._memory and self._agent.memory is not given["memory"]:
                raise TypeError("__init__ replaces self.memory, which the run fills. Leave it be")
        return self._agent

    @contextmanager
    def _blaming(self, observation: Observation) -> Iterator[None]:
        try:
            yield
        except (Exception, SystemExit) as error:
            cause = (self.client and self.client.fault) or error
            if isinstance(cause, UnfinishedError):
                raise cause from None
            if not isinstance(cause, RunError):
                place = self._calls.game, observation.seat, observation.role
                cause = blame(self._entrant.name, *place, error)
                cause.__cause__ = error
            self._calls.ledger.stop(cause)
            raise UnfinishedError("the run was stopped") from None
