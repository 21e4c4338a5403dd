"""The worker processes of this machine."""

import ctypes
import os
import signal
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, Future
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from werewolf_sim.base.errors import RunError
from werewolf_sim.experiment.roster import Roster
from werewolf_sim.experiment.schedule import Schedule
from werewolf_sim.runner.batches import Batch, WorkerTimer, play_batch
from werewolf_sim.runner.coroutines import TERMINATING_SIGNALS
from werewolf_sim.runner.stalls import Activity, report

_PR_SET_PDEATHSIG = 1
_GOES_ON = "Finished games are kept, and the same command goes on from there."


class LocalPool:
    """Each worker keeps a file in `folder` that says which move it is making."""

    def __init__(
        self, executor: Executor, size: int, folder: Path, schedule: Schedule, roster: Roster
    ) -> None:
        self.size = size
        self._executor, self._folder = executor, folder
        self._schedule, self._roster = schedule, roster
        self._timers: dict[Path, WorkerTimer] = defaultdict(lambda: WorkerTimer(schedule, roster))

    def submit(self, numbers: Sequence[int]) -> Future[Batch]:
        return self._executor.submit(_play, self._schedule, self._roster, numbers, self._folder)

    def check(self) -> None:
        if not all(entrant.is_bot for entrant in self._roster.values()):
            for file in self._folder.iterdir():
                report(self._timers[file].check(file.read_bytes()))

    def broken(self) -> RunError:
        """The pool kills the other workers at once, so any move under way may be the cause."""
        self.check()
        movers = sorted(timer.move.mover for timer in self._timers.values() if timer.move)
        if len(movers) == 1:
            return movers[0].blamed(
                "was moving when its process died: it crashed, or memory ran out."
            )
        moving = "".join(f"{mover} was moving. " for mover in movers[:4])
        advice = "With --workers 1 the agent is named." if movers else ""
        return RunError(
            f"A worker process died: it crashed, or memory ran out. {moving}{_GOES_ON} {advice}".strip()
        )


@contextmanager
def local_pool(workers: int | None, schedule: Schedule, roster: Roster) -> Iterator[LocalPool]:
    # loky, unlike multiprocessing, neither forks nor runs the user's script a second time.
    import loky

    size = workers or loky.cpu_count()
    threads = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
    executor = loky.ProcessPoolExecutor(
        size, timeout=60, initializer=_start_worker, initargs=(os.getpid(),), env=threads
    )
    with TemporaryDirectory(prefix="werewolf-", ignore_cleanup_errors=True) as folder:
        try:
            yield LocalPool(executor, size, Path(folder), schedule, roster)
        finally:
            executor.shutdown(kill_workers=True)


def _play(schedule: Schedule, roster: Roster, numbers: Sequence[int], folder: Path) -> Batch:
    return play_batch(schedule, roster, numbers, _activity_in(folder))


@cache
def _activity_in(folder: Path) -> Activity:
    return Activity(folder / str(os.getpid()))


def _start_worker(coordinator: int) -> None:
    def follow_coordinator() -> None:
        while os.getppid() == coordinator:
            time.sleep(0.2)
        os._exit(1)

    for number in (signal.SIGINT, *TERMINATING_SIGNALS):  # The coordinator answers these for all.
        signal.signal(number, signal.SIG_IGN)
    if sys.platform == "linux":  # The thread below cannot run while an agent holds the GIL.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    # On Windows the parent may be a launcher, and an orphan ends by the pool's idle timeout.
    if os.name == "posix":
        threading.Thread(target=follow_coordinator, daemon=True).start()
