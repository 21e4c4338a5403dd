"""Games of plain agents, played in batches by a pool of workers."""

import asyncio
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple, Protocol

from werewolf_sim.base.errors import RunError
from werewolf_sim.engine.game import transcript_of
from werewolf_sim.experiment.roster import Roster
from werewolf_sim.experiment.schedule import Schedule
from werewolf_sim.runner.plain_game import mover_in, pack, play_plain
from werewolf_sim.runner.stalls import Activity, AgentError, Move, Stopwatch
from werewolf_sim.store.rows import PackedGame, pack_so_far

CHECK_SECONDS = 0.2
_BATCH_SECONDS, _LARGEST_BATCH = 0.15, 256


class Batch(NamedTuple):
    """What a worker sends back: the games that it finished, and any error that stopped it."""

    games: list[PackedGame]
    seconds: float
    error: AgentError | None


class Pool(Protocol):
    """Where batches are played: local processes or a cluster."""

    size: int

    def submit(self, numbers: Sequence[int]) -> Future[Batch]: ...

    def check(self) -> None:
        """It is called several times a second, and raises if the run cannot go on."""

    def broken(self) -> RunError:
        """What to tell the user once a batch has been lost."""


class WorkerTimer:
    """Times the moves of one worker, from how long its activity stays the same."""

    def __init__(self, schedule: Schedule, roster: Roster) -> None:
        self._schedule, self._roster = schedule, roster
        self._state, self._stopwatch = b"", Stopwatch()
        self.move: Move | None = None

    def check(self, state: bytes) -> str | None:
        """Raises once a move is past its deadline. Returns a note on one that has stalled."""
        lap = self._stopwatch.lap()
        if state != self._state:
            self._state, self.move = state, None
            if game_and_seat := Activity.game_and_seat(state):
                mover = mover_in(self._schedule.fixture(game_and_seat[0]), game_and_seat[1])
                if not (entrant := self._roster[mover.agent]).is_bot:
                    self.move = Move(mover, entrant.spec.move_timeout)
        elif self.move and (error := self.move.age(lap)):
            raise error
        return self.move.stall() if self.move else None


def play_batch(
    schedule: Schedule, roster: Roster, numbers: Sequence[int], activity: Activity
) -> Batch:
    started, games = time.perf_counter(), list[PackedGame]()
    for number in numbers:
        fixture = schedule.fixture(number)
        game = schedule.start(fixture)
        try:
            play_plain(game, fixture, roster, activity)
        except AgentError as error:
            ids = fixture.number, fixture.deal, fixture.seed
            error.so_far = pack_so_far(*ids, fixture.lineup, transcript_of(game))
            return Batch(games, 0, error)
        games.append(pack(game, fixture))
    return Batch(games, time.perf_counter() - started, None)


@dataclass
class _Queue:
    numbers: Iterator[int]
    batch_size: int = 1
    running: int = 0
    seconds: float = 0


async def play_in_pool(
    pool: Pool,
    games: Sequence[Iterator[int]],
    keep: Callable[[list[PackedGame]], None],
) -> None:
    """Play every queue. They share the workers, so that a slow agent's does not stall the rest."""
    queues = [_Queue(numbers) for numbers in games]
    running: dict[asyncio.Future[Batch], _Queue] = {}
    try:
        while queues or running:
            while queue := _next_queue(queues, pool.size, len(running)):
                if numbers := list(islice(queue.numbers, queue.batch_size)):
                    running[_awaitable(pool.submit(numbers))] = queue
                    queue.running += 1
                else:
                    queues.remove(queue)
            if running:
                done, _ = await asyncio.wait(
                    running, timeout=CHECK_SECONDS, return_when=asyncio.FIRST_COMPLETED
                )
                _take([(running.pop(job), job.result()) for job in done], keep)
                pool.check()
    except BrokenExecutor:
        raise pool.broken() from None
    finally:
        for awaited in running:
            if not awaited.cancel():
                awaited.exception()  # Otherwise asyncio logs that nobody has looked at it.


def _next_queue(queues: list[_Queue], workers: int, running: int) -> _Queue | None:
    # With one queue, a second batch waits for each worker so that it never idles.
    if not queues or running >= (2 * workers if len(queues) == 1 else workers):
        return None
    return min(queues, key=lambda queue: (queue.running, queue.seconds))


def _take(batches: list[tuple[_Queue, Batch]], keep: Callable[[list[PackedGame]], None]) -> None:
    for queue, batch in batches:
        keep(batch.games)
        queue.running -= 1
        queue.seconds += batch.seconds
        if batch.seconds:
            fitting = int(_BATCH_SECONDS * len(batch.games) / batch.seconds)
            queue.batch_size = max(1, min(fitting, 4 * queue.batch_size, _LARGEST_BATCH))
    for _, batch in batches:
        if batch.error:
            raise batch.error


def _awaitable(job: Future[Batch]) -> asyncio.Future[Batch]:
    """Like asyncio.wrap_future, but never cancels `job`: loky's shutdown trips over that."""
    loop = asyncio.get_running_loop()
    result: asyncio.Future[Batch] = loop.create_future()

    def copy() -> None:
        if result.done():
            return
        if job.cancelled():
            result.set_exception(BrokenExecutor())
        elif error := job.exception():
            result.set_exception(error)
        else:
            result.set_result(job.result())

    def on_done(_: object) -> None:
        with suppress(RuntimeError):  # The loop has closed.
            loop.call_soon_threadsafe(copy)

    job.add_done_callback(on_done)
    return result
