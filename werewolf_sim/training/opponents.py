"""The agents that do not learn. A model's calls are stored and budgeted as in a run."""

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
from werewolf_sim.engine.draws import derive
from werewolf_sim.engine.observation import Observation
from werewolf_sim.experiment.casting import AgentLike, Casting
from werewolf_sim.experiment.roster import Roster, load_roster, refuse_people
from werewolf_sim.models.job_state import UnfinishedError
from werewolf_sim.runner.job import Job
from werewolf_sim.runner.resume import meta_for_calls
from werewolf_sim.store.designs import ENVIRONMENT
from werewolf_sim.studies.quiz.marking import Listener, fitted_hits, is_fitted
from werewolf_sim.studies.quiz.positions import Position, after_hearing
from werewolf_sim.training.episode import Policy

T = TypeVar("T")


class Opponents:
    """The agent in the other seats, and the `listener` who scores speeches."""

    def __init__(
        self,
        others: AgentLike,
        listener: AgentLike | None,
        board: Board,
        language: str,
        out: Path | None = None,
        budget: float | None = None,
    ) -> None:
        casting = Casting()
        self._others = casting.cast(others)
        self._listener = casting.cast(listener) if listener and not is_fitted(listener) else ""
        self.listener: Listener | None = (
            self._hits if self._listener else fitted_hits if listener else None
        )
        refuse_people(casting.specs)
        self._roster, self._games = load_roster(casting.specs, language, [board]), count(1)
        waiting = {name: entrant for name, entrant in self._roster.items() if entrant.is_async}
        self._background = _Background(waiting, board, out, budget) if waiting else None

    def seated(self, seeds: Mapping[int, int]) -> dict[int, Policy]:
        """New instances for one game, with a seed for each of their seats."""
        return self._policies(self._others, next(self._games), seeds)

    def close(self) -> None:
        if self._background:
            self._background.close()

    def _hits(self, position: Position, text: str) -> list[float]:
        """The position stands for a game, so that the verdict on silence is paid for once."""
        speaker, key = position.observation.seat, derive(repr(position.observation.events))
        seeds = {view.seat: derive(key, view.seat) for view in position.audience}
        voters = self._policies(self._listener, key % 2**31, seeds)
        views = (after_hearing(view, speaker, text) for view in position.audience)
        return [voters[view.seat](view).target in position.wolves for view in views]

    def _policies(self, name: str, game: int, seeds: Mapping[int, int]) -> dict[int, Policy]:
        if self._background and self._roster[name].is_async:
            return self._background.policies(name, game, seeds)
        return {seat: self._roster[name].new(seed).act for seat, seed in seeds.items()}


class _Background:
    """Runs models and other async agents on an event loop in a thread, so that `step` is sync."""

    def __init__(
        self, roster: Roster, board: Board, out: Path | None, budget: float | None
    ) -> None:
        if out is None and any(entrant.is_model for entrant in roster.values()):
            raise InputError("A model in a TextEnv needs out, the folder for its calls.")
        folders = (out, out / "listener") if out else ()
        stores = {
            folder: meta_for_calls(ENVIRONMENT, entrant, [board], entrant.fingerprint())
            for folder, entrant in zip(folders, roster.values(), strict=False)
        }
        with ExitStack() as stack:
            self._job = stack.enter_context(Job(roster, budget))
            self._job.open(stores, False, "Give another out")
            self._stack = stack.pop_all()
        self._loop = asyncio.new_event_loop()
        self._running = in_thread(self._loop.run_forever)

    def policies(self, name: str, game: int, seeds: Mapping[int, int]) -> dict[int, Policy]:
        seats = self._job.seats(game)

        def policy(seat: int) -> Policy:
            player = seats.player(name, seat, seeds[seat])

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
