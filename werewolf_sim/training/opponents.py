"""The agent in the seats that do not learn. A model's calls are stored and budgeted as in a run."""

import asyncio
from collections.abc import Coroutine, Mapping
from contextlib import ExitStack
from itertools import count
from pathlib import Path
from typing import Any, TypeVar

from werewolf_sim.base.errors import InputError, RunError
from werewolf_sim.base.threads import in_thread
from werewolf_sim.engine.actions import Action
from werewolf_sim.engine.boards import Board
from werewolf_sim.engine.observation import Observation
from werewolf_sim.experiment.roster import Entrant
from werewolf_sim.models.job_state import UnfinishedError
from werewolf_sim.runner.job import Job
from werewolf_sim.runner.resume import meta_for_calls
from werewolf_sim.store.designs import ENVIRONMENT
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
        with ExitStack() as stack:
            self._job = stack.enter_context(Job({entrant.name: entrant}, budget))
            if out:
                meta = meta_for_calls(ENVIRONMENT, entrant, [board], entrant.fingerprint())
                self._job.open({out: meta}, False, "Give another out")
            self._stack = stack.pop_all()
        self._games, self._loop = count(1), asyncio.new_event_loop()
        self._running = in_thread(self._loop.run_forever)

    def seated(self, seeds: Mapping[int, int]) -> dict[int, Policy]:
        seats = self._job.seats(next(self._games))

        def policy(seat: int) -> Policy:
            player = seats.player(self._entrant.name, seat, seeds[seat])

            def act(observation: Observation) -> Action:
                return self._wait_for(player.move(observation))

            return act

        return {seat: policy(seat) for seat in seeds}

    def close(self) -> None:
        if not self._loop.is_closed():
            self._wait_for(self._job.close())
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._running.result()
            self._loop.close()
            self._stack.close()

    def _wait_for(self, job: Coroutine[Any, Any, T]) -> T:
        try:
            return asyncio.run_coroutine_threadsafe(job, self._loop).result()
        except UnfinishedError as error:
            raise RunError(f"The others cannot move: {error}.") from None
