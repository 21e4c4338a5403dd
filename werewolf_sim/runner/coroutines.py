"""Running coroutines: several at once, beside another loop, and until a signal stops them."""

import asyncio
import signal
import threading
from collections.abc import AsyncIterator, Callable, Coroutine
from concurrent.futures import Future
from contextlib import asynccontextmanager, suppress
from typing import Any, TypeVar

from werewolf_sim.base.threads import in_thread
from werewolf_sim.models.job_state import UnfinishedError

T = TypeVar("T")
TERMINATING_SIGNALS = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP")]


async def all_of(jobs: list[Coroutine[Any, Any, T]]) -> list[T]:
    """Await them together. One that is merely unfinished lets the others store their replies."""
    if len(jobs) < 2:
        return [await job for job in jobs]
    tasks = [asyncio.create_task(job) for job in jobs]
    try:
        for task in asyncio.as_completed(tasks):
            with suppress(UnfinishedError):
                await task
        return [task.result() for task in tasks]
    finally:
        for own in tasks:
            own.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


@asynccontextmanager
async def window(size: int) -> AsyncIterator[Callable[[Coroutine[Any, Any, None]], Any]]:
    """Gives `await start(job)`, which returns once there is room for one more job.

    The first job to fail cancels the others and the block itself, and its error is raised.
    """
    room = asyncio.Semaphore(size - 1)

    async def start(job: Coroutine[Any, Any, None]) -> None:
        group.create_task(job).add_done_callback(lambda _: room.release())
        await room.acquire()
        await asyncio.sleep(0)  # Work that never waits must not starve the calls under way.

    try:
        async with asyncio.TaskGroup() as group:
            yield start
    except BaseExceptionGroup as failures:
        first = failures.exceptions[0]
        raise first from first.__cause__


def run_to_end(main: Coroutine[Any, Any, T]) -> T:
    """asyncio.run, also where a loop is already running, as in Jupyter."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        return _run_beside(main)
    try:
        return asyncio.run(_until_terminated(main))
    except asyncio.CancelledError:
        raise KeyboardInterrupt from None


async def _until_terminated(main: Coroutine[Any, Any, T]) -> T:
    """Let a job scheduler or a closed terminal stop `main` as gently as a first Ctrl-C does."""
    ours = threading.current_thread() is threading.main_thread()
    numbers = [n for n in TERMINATING_SIGNALS if ours and signal.getsignal(n) == signal.SIG_DFL]
    loop, task = asyncio.get_running_loop(), asyncio.current_task()
    assert task is not None

    def handle(handler: Any) -> None:
        for number in numbers:
            signal.signal(number, handler)

    def stop(*_: object) -> None:
        handle(signal.SIG_IGN)  # A launcher may pass on a second signal.
        task.cancel()  # It is done at once, so that the watchdog sees it while the loop is blocked.
        loop.call_soon_threadsafe(lambda: None)

    handle(stop)
    try:
        return await main
    finally:
        handle(signal.SIG_DFL)


def _run_beside(main: Coroutine[Any, Any, T]) -> T:
    handle: Future[Callable[[], object]] = Future()

    async def interruptible() -> T:
        loop, task = asyncio.get_running_loop(), asyncio.ensure_future(main)
        handle.set_result(lambda: loop.call_soon_threadsafe(task.cancel))
        return await task

    result = in_thread(lambda: asyncio.run(interruptible()))
    try:
        return result.result()
    except KeyboardInterrupt:
        with suppress(RuntimeError):
            handle.result()()
        result.exception()
        raise
