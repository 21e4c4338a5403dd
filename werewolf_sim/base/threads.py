"""Running blocking code beside the event loop."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

T = TypeVar("T")


def in_thread(job: Callable[..., T], *arguments: Any) -> Future[T]:
    """A daemon thread of its own, so that a slow or stuck job holds up nothing else."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(job(*arguments))
        except (StopIteration, SystemExit) as error:  # A future cannot carry these.
            future.set_exception(RuntimeError(repr(error)))
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future
