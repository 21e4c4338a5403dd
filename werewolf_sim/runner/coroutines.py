"""Running coroutines: several at once, beside another loop, and until a signal stops them."""

import asyncio
import signal
import threading
from collections.abc import AsyncIterator, Callable, Coroutine
from concurrent.futures import Future
from contextlib import asynccontextmanager, suppress
from typing import Any, TypeVar

from werewolf_sim.threads import in_thread

T = TypeVar("T")
TERMINATING_SIGNALS = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP")]


async def all_of(jobs: list[Coroutine[Any, Any, T]]) -> list[T]:
    """Await them all, even if one fails: the others' replies are being paid for."""
    if len(jobs) < 2:
        return [await job for job in jobs]
    results = []
    for result in await asyncio.gather(*jobs, return_exceptions=True):
        if isinstance(result, BaseException):
            raise result
        results.append(result)
    return results


@asynccontextmanager
async def window(size: int) -> AsyncIterator[Callable[[Coroutine[Any, Any, None]], Any]]:
    """Gives `await start(job)`, which returns once there is room for one more job."""
    tasks: set[asyncio.Task[None]] = set()

    async def make_room(at_most: int) -> None:
        while len(tasks) > at_most:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            for task in done:
                tasks.remove(task)
                task.result()

    async def start(job: Coroutine[Any, Any, None]) -> None:
        tasks.add(asyncio.create_task(job))
        await make_room(size - 1)

    try:
        yield start
        await make_room(0)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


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
