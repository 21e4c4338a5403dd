"""Where a run's folder is, and what that means for SQLite."""

import re
from contextlib import suppress
from pathlib import Path, PurePath
from urllib.parse import quote

from werewolf_sim.base.errors import InputError
from werewolf_sim.store.database import FILE_NAME
from werewolf_sim.store.lock import LOCK_NAME

MOUNTS = Path("/proc/self/mounts")
_NETWORK_SYSTEMS = (
    *("nfs", "nfs4", "cifs", "smb3", "smbfs", "lustre", "gpfs", "beegfs", "ceph", "afs", "9p"),
    *("panfs", "wekafs", "drvfs", "vboxsf", "fuse.sshfs", "fuse.glusterfs", "fuse.gcsfuse"),
)


def read_only_uri(file: PurePath) -> str:
    """SQLite refuses the host that `as_uri` makes of a Windows share, so it stays in the path."""
    path = file.as_posix()
    start = "file://" if path.startswith("/") else "file:///"
    return f"{start}{quote(path, safe='/:', errors='surrogateescape')}?mode=ro"


def is_on_a_network(folder: Path) -> bool:
    """SQLite's write-ahead log needs shared memory, which two machines cannot have."""
    folder, systems = folder.resolve(), {}
    with suppress(OSError):
        for line in MOUNTS.read_text("utf-8", "replace").splitlines():
            _, point, system, *_ = line.split()
            systems[Path(re.sub(r"\\(\d{3})", lambda code: chr(int(code[1], 8)), point))] = system
    nearest = next((systems[each] for each in (folder, *folder.parents) if each in systems), None)
    return nearest in _NETWORK_SYSTEMS or folder.drive.startswith("\\\\")


def refuse_links(folder: Path) -> None:
    """A run may be a stranger's, and a link in it would let a write land anywhere."""
    endings = ("", "-wal", "-shm", "-journal")
    paths = [folder / name for name in (LOCK_NAME, *(FILE_NAME + end for end in endings))]
    # The store of a quiz, a judge or the background is one or two levels inside its run.
    if (folder.parent / FILE_NAME).exists():
        paths.append(folder)
    elif (folder.parent.parent / FILE_NAME).exists():
        paths += [folder, folder.parent]
    for path in paths:
        if path.is_symlink():
            raise InputError(
                f"{path} is a symbolic link, and a run is never written through one. "
                "Replace it with a copy of what it points to, or delete it."
            )
