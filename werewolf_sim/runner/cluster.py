"""A Dask cluster as a pool of workers."""

import logging
import sys
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import contextmanager
from pathlib import Path

from werewolf_sim.base.errors import InputError, RunError
from werewolf_sim.base.threads import in_thread
from werewolf_sim.base.version import VERSION
from werewolf_sim.experiment import agent_code
from werewolf_sim.experiment.roster import Roster
from werewolf_sim.experiment.schedule import Schedule
from werewolf_sim.runner.batches import CHECK_SECONDS, Batch, WorkerTimer, play_batch
from werewolf_sim.runner.stalls import Activity, AgentError, report

try:
    import distributed
except ImportError:
    raise InputError('--scheduler needs Dask. In the clone, run: pip install ".[dask]"') from None

_CONNECT_SECONDS, _WORKER_SECONDS = 10, 60
_START_WORKERS = "Start workers with `dask worker`, with werewolf-sim installed on every machine."


class AgentFiles(distributed.WorkerPlugin):
    """Unpacks users' agents on every worker, also on one that joins or restarts later."""

    def __init__(self, roster: Roster) -> None:
        self.version = VERSION
        self.folders = {
            entrant.code.digest: {
                path.relative_to(root).as_posix(): path.read_bytes()
                for path in entrant.code.files
                if path.is_relative_to(root)
            }
            for entrant in roster.values()
            if (root := entrant.code.root)
        }

    def setup(self, worker: distributed.Worker) -> None:
        if self.version != VERSION:
            raise RunError(f"A worker has werewolf-sim {VERSION}, not {self.version}.")
        for digest, files in self.folders.items():
            folder = agent_code.RELOCATED[digest] = Path(
                worker.local_directory, f"werewolf-{digest}"
            )
            for name, content in files.items():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_bytes(content)


class ClusterPool:
    """Dask runs a batch again if its worker dies, and hands back each result once."""

    def __init__(
        self, client: distributed.Client, address: str, schedule: Schedule, roster: Roster
    ) -> None:
        self._client, self._address = client, address
        self._schedule, self._roster = schedule, roster
        self._executor = client.get_executor(pure=False)  # type: ignore[no-untyped-call]
        self._counting = in_thread(self._count_threads, 0)
        self._empty_since: float | None = None
        self.size = 1

    def submit(self, numbers: Sequence[int]) -> Future[Batch]:
        if self._client.status != "running":
            raise self.broken()
        return self._executor.submit(_play_watched, self._schedule, self._roster, numbers)  # type: ignore[no-any-return]

    def check(self) -> None:
        if not self._counting.done():
            return
        if self._counting.exception():
            raise self.broken()
        threads, self._counting = self._counting.result(), in_thread(self._count_threads, 1)
        if threads:
            self.size, self._empty_since = threads, None
        elif self._empty_since is None:
            self._empty_since = time.monotonic()
            report(f"The cluster has no workers. Waiting up to {_WORKER_SECONDS} s for one.")
        elif time.monotonic() - self._empty_since > _WORKER_SECONDS:
            raise RunError(f"The cluster at {self._address} has no workers. {_START_WORKERS}")

    def broken(self) -> RunError:
        return RunError(
            f"The connection to the Dask scheduler at {self._address} was lost. Finished games are "
            "kept. Start it again, and the same command goes on from there."
        )

    def _count_threads(self, delay: float) -> int:
        time.sleep(delay)
        return sum(self._client.nthreads().values())  # type: ignore[no-untyped-call]


def _play_watched(schedule: Schedule, roster: Roster, numbers: Sequence[int]) -> Batch:
    """A worker cannot be killed from here, so the games get a thread that can be left behind."""
    activity, timer = Activity(), WorkerTimer(schedule, roster)
    batch = in_thread(play_batch, schedule, roster, numbers, activity)
    try:
        while not wait([batch], CHECK_SECONDS).done:
            if note := timer.check(activity.state()):
                distributed.print(f"Note: {note}", file=sys.stderr)
    except AgentError as error:
        return Batch([], 0, error)
    return batch.result()


@contextmanager
def cluster_pool(address: str, schedule: Schedule, roster: Roster) -> Iterator[ClusterPool]:
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise RunError(
            f"Cannot reach a Dask scheduler at {address}: {error}. "
            "Start one with `dask scheduler`, or leave out --scheduler."
        ) from None
    logging.getLogger("distributed").setLevel(logging.ERROR)
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)  # We word its failures.
    with client:
        try:
            plugin = AgentFiles(roster)
            client.register_plugin(plugin, name="werewolf-" + "-".join(plugin.folders))
        except (OSError, ImportError) as error:
            raise RunError(
                f"The cluster at {address} is not ready: {error}. {_START_WORKERS}"
            ) from None
        try:
            yield ClusterPool(client, address, schedule, roster)
        except distributed.KilledWorker:
            raise RunError(
                "One batch of games killed several workers: an agent crashes or freezes them. "
                "Finished games are kept. Run without --scheduler to find it."
            ) from None
