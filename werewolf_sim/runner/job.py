"""The context of any job that plays moves or calls models: a run, a quiz, a judge, or training.

A fault travels one way: as an exception, up through the job's work. An `UnfinishedError` leaves one
piece of that work for next time, and any other exception ends the job.
"""

import asyncio
from collections import Counter
from collections.abc import Callable, Coroutine, Iterator, Mapping
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path
from typing import Any, Self

from werewolf_sim.base.errors import InputError, RunError
from werewolf_sim.experiment.roster import Roster, server_limits
from werewolf_sim.models.addresses import server_of
from werewolf_sim.models.backends import open_backend
from werewolf_sim.models.client import GameCalls, SeatClient
from werewolf_sim.models.endpoint import Endpoint
from werewolf_sim.models.gate import Gate
from werewolf_sim.models.job_state import JobState, UnfinishedError
from werewolf_sim.models.prices import quote
from werewolf_sim.runner.coroutines import run_to_end
from werewolf_sim.runner.player import Player
from werewolf_sim.runner.resume import carry_over
from werewolf_sim.runner.watchdog import Watchdog
from werewolf_sim.store.rows import Meta
from werewolf_sim.store.writer import Writer

# How long a stopping job waits for replies that are already being paid for.
GRACE_SECONDS = 30
_TICK_SECONDS = 0.2

# A progress callback. It is given the pieces of work done, the pieces planned, and the job's state.
Watcher = Callable[[int, int, JobState], None]


class Job:
    """Owns a job's stores, its models' endpoints, its budget and its stopping.

    Use it in a `with` block: `open` the stores, and `run` a coroutine that gets its players from
    `seats`. The work keeps `done` and `planned` up to date for the progress bar.
    """

    def __init__(self, roster: Roster, budget: float | None, watch: Watcher | None = None) -> None:
        _check_models(roster, budget)
        self.roster, self.state = roster, JobState(budget)
        self.done = self.planned = 0
        self.endpoints: dict[str, Endpoint] = {}
        self.watchdog = Watchdog(self.state)
        self._watch, self._stores, self._reasons = watch, ExitStack(), Counter[str]()
        self._servers = {server: Gate(limit) for server, limit in server_limits(roster).items()}
        # An endpoint limits a model's calls. These limit the moves of other async agents.
        self.gates = {
            name: Gate(entrant.spec.concurrency)
            for name, entrant in roster.items()
            if entrant.is_async and not entrant.is_model
        }

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stores.close()

    def open(
        self,
        stores: Mapping[Path, Meta],
        allow_changes: bool,
        fresh: str = "Start a new run with --out",
    ) -> list[Writer]:
        """Begin or resume each store. A model's calls go to the one whose `Meta` lists it.

        If any store is refused, none is changed. `fresh` is the advice on how to begin anew.
        """
        writers = [self._stores.enter_context(Writer(folder)) for folder in stores]
        pairs = list(zip(writers, stores.values(), strict=True))
        for writer, meta in pairs:
            carry_over(writer, meta, allow_changes, fresh)
        for writer, meta in pairs:
            writer.write_meta(meta)
            self.state.ledger.count_stored(writer)
            for name, entrant in self.roster.items():
                if entrant.is_model and name in meta.agents:
                    server = self._servers.get(server_of(entrant.spec.url))
                    self.endpoints[name] = Endpoint(name, entrant.spec, writer, self.state, server)
        return writers

    def seats(self, game: int) -> "GameSeats":
        return GameSeats(self, game)

    def run(self, work: Coroutine[Any, Any, None], tick: Callable[[], None] = lambda: None) -> None:
        """Run `work` until it ends, fails or is stopped, and call `tick` several times a second."""
        run_to_end(self._supervise(work, tick))

    def stop(self) -> None:
        """End the job early, since it has its answer."""
        self.state.stopping.set()

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """One piece of work, which is left for next time if a reply cannot be had."""
        try:
            yield
        except UnfinishedError as error:
            self._reasons[str(error)] += 1

    @property
    def why_unfinished(self) -> str | None:
        return "; ".join(reason for reason, _ in self._reasons.most_common(3)) or None

    async def close(self) -> None:
        """Let the calls in flight land, and then close the connections."""
        self.stop()
        try:
            await self.state.drain(GRACE_SECONDS)
        finally:
            for endpoint in self.endpoints.values():
                await endpoint.close()

    async def _supervise(self, work: Coroutine[Any, Any, None], tick: Callable[[], None]) -> None:
        def show() -> None:
            tick()
            if self._watch:
                self._watch(self.done, self.planned, self.state)

        has_users_code = any(entrant.is_users_own for entrant in self.roster.values())
        with self.watchdog.guarding() if has_users_code else nullcontext():
            stopping = asyncio.create_task(self.state.stopping.wait())
            ticking = asyncio.create_task(_repeat(show, self.watchdog.tick))
            working = asyncio.create_task(work)
            try:
                tasks = [stopping, ticking, working]
                ended, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            finally:
                working.cancel()
                try:
                    await self.close()
                finally:
                    ticking.cancel()
                    await asyncio.gather(*tasks, return_exceptions=True)
            for task in ended:
                if task.cancelled():
                    raise RunError("An agent cancelled one of the run's own asyncio tasks.")
                task.result()
        show()


class GameSeats:
    """Makes the players of one game. Those whose calls go to one store share its stored replies."""

    def __init__(self, job: Job, game: int) -> None:
        self._job, self._game = job, game
        self._calls: dict[Writer, GameCalls] = {}

    def player(
        self, name: str, seat: int, seed: int, moves_made: int = 0, memory: bytes | None = None
    ) -> Player:
        job = self._job
        client = self.client(name, seat, moves_made) if name in job.endpoints else None
        gate = job.gates.get(name)
        return Player(job.roster[name], self._game, seed, client, gate, memory, job.watchdog)

    def client(self, name: str, seat: int, moves_made: int) -> SeatClient:
        endpoint = self._job.endpoints[name]
        if endpoint.writer not in self._calls:
            self._calls[endpoint.writer] = GameCalls(self._game, endpoint.writer)
        return SeatClient(endpoint, self._calls[endpoint.writer], seat, moves_made)


def _check_models(roster: Roster, budget: float | None) -> None:
    """Check each model's backend and price before anything is written or paid."""
    for name, entrant in roster.items():
        if entrant.is_model:
            open_backend(name, entrant.spec)
            if budget is not None and quote(entrant.spec) is None:
                raise InputError(
                    f"A budget needs the price of {name!r}, which the price table does not list. "
                    "In an experiment file, give it "
                    "price = { input = …, output = … } in USD per million tokens, with zeros for "
                    "a free model. Other commands than run take such an agent with --experiment."
                )


async def _repeat(*ticks: Callable[[], None]) -> None:
    while True:
        for tick in ticks:
            tick()
        await asyncio.sleep(_TICK_SECONDS)
