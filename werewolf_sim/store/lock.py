"""The lock that a run's one writer holds. The system frees it however the process ends."""

import sys
from pathlib import Path

import filelock

LOCK_NAME = "run.lock"
_WAIT_SECONDS = 0.3  # `is_being_written` holds the lock for an instant, so a writer waits.


def writers_lock(folder: Path) -> filelock.BaseFileLock:
    return filelock.FileLock(folder / LOCK_NAME, timeout=_WAIT_SECONDS, thread_local=False)


def is_being_written(folder: Path) -> bool:
    """It creates and changes nothing, so it works in a read-only folder too."""
    path = folder / LOCK_NAME
    if not path.is_file():
        return False
    try:
        with path.open("rb") as file:
            if sys.platform == "win32":
                import msvcrt

                msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
            else:
                import fcntl

                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError) or (sys.platform == "win32" and path.exists())
    return False
