"""Games of plain agents, played in batches by worker processes."""

import asyncio
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from werewolf_sim.errors import RunError
from werewolf_sim.experiment.roster import Roster
from werewolf_sim.experiment.schedule import Schedule
from werewolf_sim.runner.coroutines import TERMINATING_SIGNALS
from werewolf_sim.runner.sync_loop import AgentError, pack, play_plain
from werewolf_sim.store.rows import PackedGame

_BATCH_SECONDS, _LARGEST_BATCH = 0.15, 256


class Pool(NamedTuple):
    """Where batches are played: local processes or a cluster."""

    executor: Executor
    size: int


class Batch(NamedTuple):
    """What a worker sends back: the games that it finished, and any error that stopped it."""

    games: list[PackedGame]
    seconds: float
    error: AgentError | None


def play_batch(schedule: Schedule, roster: Roster, numbers: Sequence[int]) -> Batch:
    started, games = time.perf_counter(), list[PackedGame]()
    for number in numbers:
        fixture = schedule.fixture(number)
        game = schedule.start(fixture)
        try:
            play_plain(game, fixture, roster)
        except AgentError as error:
            return Batch(games, 0, error)
        games.append(pack(game, fixture))
    return Batch(games, time.perf_counter() - started, None)


@contextmanager
def local_pool(workers: int | None) -> Iterator[Pool]:
    # loky, unlike multiprocessing, neither forks nor runs the user's script a second time.
    import loky

    size = workers or loky.cpu_count()
    threads = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
    executor = loky.ProcessPoolExecutor(
        size, timeout=60, initializer=_start_worker, initargs=(os.getpid(),), env=threads
    )
    try:
        yield Pool(executor, size)
    finally:
        executor.shutdown(kill_workers=True)


def _start_worker(coordinator: int) -> None:
    def follow_coordinator() -> None:
        while os.getppid() == coordinator:
            time.sleep(0.2)
        os._exit(1)

    for number in (signal.SIGINT, *TERMINATING_SIGNALS):  # The coordinator answers these for all.
        signal.signal(number, signal.SIG_IGN)
    # On Windows the parent may be a launcher, and an orphan ends by the pool's idle timeout.
    if os.name == "posix":
        threading.Thread(target=follow_coordinator, daemon=True).start()


@dataclass
class _Lane:
    numbers: Iterator[int]
    batch_size: int = 1
    running: int = 0
    seconds: float = 0


async def play_in_pool(
    pool: Pool,
    schedule: Schedule,
    roster: Roster,
    queues: Sequence[Iterator[int]],
    keep: Callable[[list[PackedGame]], None],
) -> None:
    """Play every queue. They share the workers, so that a slow agent's does not stall the rest."""
    lanes = [_Lane(numbers) for numbers in queues]
    running: dict[asyncio.Future[Batch], _Lane] = {}
    try:
        while lanes or running:
            while lane := _next_lane(lanes, pool.size, len(running)):
                if numbers := list(islice(lane.numbers, lane.batch_size)):
                    job = pool.executor.submit(play_batch, schedule, roster, numbers)
                    running[_awaitable(job)] = lane
                    lane.running += 1
                else:
                    lanes.remove(lane)
            if running:
                done, _ = await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED)
                _take([(running.pop(job), job.result()) for job in done], keep)
    except BrokenExecutor:
        raise RunError(
            "A worker process died: an agent crashed it, or memory ran out. "
            "Finished games are kept, and the same command goes on from there."
        ) from None
    finally:
        for awaited in running:
            awaited.cancel()


def _next_lane(lanes: list[_Lane], workers: int, running: int) -> _Lane | None:
    # With one lane, a second batch waits for each worker so that it never idles.
    if not lanes or running >= (2 * workers if len(lanes) == 1 else workers):
        return None
    return min(lanes, key=lambda lane: (lane.running, lane.seconds))


def _take(batches: list[tuple[_Lane, Batch]], keep: Callable[[list[PackedGame]], None]) -> None:
    for lane, batch in batches:
        keep(batch.games)
        lane.running -= 1
        lane.seconds += batch.seconds
        if batch.seconds:
            fitting = int(_BATCH_SECONDS * len(batch.games) / batch.seconds)
            lane.batch_size = max(1, min(fitting, 4 * lane.batch_size, _LARGEST_BATCH))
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
