"""The agent in the seats that do not learn. A model's calls are stored and budgeted as in a run."""

import asyncio
from collections.abc import Coroutine, Mapping
from contextlib import ExitStack
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

from werewolf_sim.engine.actions import Action
from werewolf_sim.engine.boards import Board
from werewolf_sim.engine.observation import Observation
from werewolf_sim.errors import InputError, RunError
from werewolf_sim.experiment.roster import Entrant, check_models
from werewolf_sim.llm.client import GameCalls
from werewolf_sim.llm.ledger import UnfinishedError
from werewolf_sim.runner.async_loop import AsyncLoop
from werewolf_sim.runner.resume import begin_or_resume, meta_for_calls
from werewolf_sim.store.writer import Writer
from werewolf_sim.threads import in_thread
from werewolf_sim.training.episode import Policy

T = TypeVar("T")


class Opponents:
    """A sync agent, called directly."""

    def __init__(self, entrant: Entrant) -> None:
        self._entrant = entrant

    def seated(self, seeds: Mapping[int, int]) -> dict[int, Policy]:
        """New instances for one game, with a seed for each of their seats."""
        return {seat: self._entrant.new(seed).act for seat, seed in seeds.items()}

    def close(self) -> None:
        pass


class AsyncOpponents(Opponents):
    """A model or another async agent, on an event loop in a thread, so that `step` is sync."""

    def __init__(
        self, entrant: Entrant, board: Board, out: Path | None, budget: float | None
    ) -> None:
        super().__init__(entrant)
        if entrant.is_model and out is None:
            raise InputError("A model among the others needs out, the folder for its calls.")
        check_models({entrant.name: entrant}, budget)
        with ExitStack() as stack:
            writer = stack.enter_context(
                Writer(out or Path(stack.enter_context(TemporaryDirectory())))
            )
            begin_or_resume(
                writer, meta_for_calls("environment", entrant, [board]), False, "Give another out"
            )
            self._calls = AsyncLoop({entrant.name: entrant}, writer, budget)
            self._stack = stack.pop_all()
        self._games, self._loop = count(1), asyncio.new_event_loop()
        self._running = in_thread(self._loop.run_forever)

    def seated(self, seeds: Mapping[int, int]) -> dict[int, Policy]:
        calls = GameCalls(next(self._games), self._calls.ledger)

        def policy(seat: int) -> Policy:
            player = self._calls.player(self._entrant.name, calls, seat, seeds[seat])

            def act(observation: Observation) -> Action:
                return self._wait_for(player.move(observation))

            return act

        return {seat: policy(seat) for seat in seeds}

    def close(self) -> None:
        if not self._loop.is_closed():
            for endpoint in self._calls.endpoints.values():
                self._wait_for(endpoint.close())
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._running.result()
            self._loop.close()
            self._stack.close()

    def _wait_for(self, job: Coroutine[Any, Any, T]) -> T:
        try:
            return asyncio.run_coroutine_threadsafe(job, self._loop).result()
        except UnfinishedError as error:
            raise self._calls.ledger.failure or RunError(
                f"The others cannot move: {error}."
            ) from None
