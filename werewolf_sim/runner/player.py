"""One agent in one seat of a game on the event loop."""

import asyncio
import inspect
import json
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import copy_context
from functools import partial
from typing import Any

from werewolf_sim.base.errors import RunError
from werewolf_sim.base.threads import in_thread
from werewolf_sim.engine.actions import Action
from werewolf_sim.engine.observation import Observation
from werewolf_sim.engine.questions import accept
from werewolf_sim.experiment.roster import Entrant
from werewolf_sim.models.client import SeatClient
from werewolf_sim.models.gate import Gate
from werewolf_sim.models.job_state import UnfinishedError
from werewolf_sim.runner.memories import encode_memory
from werewolf_sim.runner.stalls import Move, Mover
from werewolf_sim.runner.watchdog import Interrupted, Watchdog


class Player:
    """What goes wrong in a move is blamed on the agent or on the server.

    Each seat gets its own copy of `memory`, so that one agent's seats share nothing in a game.
    """

    def __init__(
        self,
        entrant: Entrant,
        game: int,
        seed: int,
        client: SeatClient | None,
        gate: Gate | None,
        memory: bytes | None,
        watchdog: Watchdog,
    ) -> None:
        self.is_inline = entrant.is_bot or entrant.is_person
        self.is_model = client is not None
        self._entrant, self._game, self._seed, self._client = entrant, game, seed, client
        self._gate, self._memory, self._watchdog = gate, memory, watchdog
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

    async def _call(self, method: str, observation: Observation, *more: Any) -> Any:
        async with self._gate.slot(self._game) if self._gate else nullcontext():
            with (
                self._client.next_move() if self._client else nullcontext(),
                self._timing(observation),
            ):
                call = partial(getattr(self._instance(), method), observation, *more)
                if self.is_inline or self._entrant.is_async:
                    result = call()
                else:
                    result = await asyncio.wrap_future(in_thread(copy_context().run, call))
                return await result if inspect.isawaitable(result) else result

    def _instance(self) -> Any:
        if self._agent is None:
            entrant = self._entrant
            given: dict[str, Any] = {"memory": json.loads(self._memory)} if self._memory else {}
            if self._client:
                given |= {"_client": self._client, "_prompter": entrant.prompter}
            self._agent = entrant.new(self._seed, **given)
            if self._memory and self._agent.memory is not given["memory"]:
                raise TypeError("__init__ replaces self.memory, which the run fills. Leave it be")
        return self._agent

    def _mover(self, observation: Observation) -> Mover:
        return Mover(self._entrant.name, self._game, observation.seat, observation.role)

    def _timing(self, observation: Observation) -> AbstractContextManager[None]:
        if self.is_inline:
            return nullcontext()
        move = Move(self._mover(observation), self._entrant.spec.move_timeout)
        return self._watchdog.timing(move, waits_for_a_server=self.is_model)

    @contextmanager
    def _blaming(self, observation: Observation) -> Iterator[None]:
        try:
            yield
        except Interrupted as interrupt:
            raise interrupt.args[0] from None
        except (UnfinishedError, RunError):
            raise
        except (Exception, SystemExit, asyncio.CancelledError) as error:
            task = asyncio.current_task()
            if isinstance(error, asyncio.CancelledError) and task and task.cancelling():
                raise  # The run is stopping. Any other CancelledError is the agent's own.
            raise self._mover(observation).blamed_for(
                error, self._entrant.spec.secrets()
            ) from error
