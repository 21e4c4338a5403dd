"""A Dask cluster as a pool of workers."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from werewolf_sim.errors import InputError, RunError
from werewolf_sim.experiment import agent_code
from werewolf_sim.experiment.roster import Roster
from werewolf_sim.runner.workers import Pool
from werewolf_sim.version import VERSION

try:
    import distributed
except ImportError:
    raise InputError('--scheduler needs Dask. In the clone, run: pip install ".[dask]"') from None

_CONNECT_SECONDS, _WORKER_SECONDS = 10, 60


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
            if (root := entrant.code.root) and not entrant.is_async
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


@contextmanager
def cluster_pool(address: str, roster: Roster) -> Iterator[Pool]:
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise RunError(
            f"Cannot reach a Dask scheduler at {address}: {error}. "
            "Start one with `dask scheduler`, or leave out --scheduler."
        ) from None
    logging.getLogger("distributed").setLevel(logging.ERROR)
    with client:
        try:
            client.wait_for_workers(1, _WORKER_SECONDS)
            plugin = AgentFiles(roster)
            client.register_plugin(plugin, name="werewolf-" + "-".join(plugin.folders))
        except (TimeoutError, ImportError) as error:
            raise RunError(
                f"The cluster at {address} is not ready: {error}. "
                "Start workers with `dask worker`, with werewolf-sim installed on every machine."
            ) from None
        threads = max(1, sum(client.nthreads().values()))  # type: ignore[no-untyped-call]
        try:
            # Dask runs a batch again if its worker dies, and hands back each result once.
            yield Pool(client.get_executor(pure=False), threads)  # type: ignore[no-untyped-call]
        except distributed.KilledWorker:
            raise RunError(
                "One batch of games killed several workers: an agent crashes them. "
                "Finished games are kept. Run without --scheduler to find it."
            ) from None
