"""The helper modules that users' agents import from their own folders.

Python keeps one module for each name in a process, so two agents' helpers can clash.
"""

import importlib
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from werewolf_sim.base.errors import InputError
from werewolf_sim.experiment.agent_code import Code, read_code


class _Helper(NamedTuple):
    agent: str
    root: Path
    content: bytes


# What earlier runs in this process have imported, by each file's path from its root.
_imported: dict[Path, _Helper] = {}


def claim_helper_modules(codes: Mapping[str, Code]) -> None:
    """See that each agent imports its own modules, and not another agent's or an earlier run's."""
    helpers = _helpers_of(codes)
    earlier = {path: _imported[path] for path in helpers if path in _imported}
    _imported.update(helpers)
    if any(
        old.root != helpers[path].root or old.content != helpers[path].content
        for path, old in earlier.items()
    ):
        # Unchanged modules are forgotten too, since they may hold names from a changed one.
        for path, old in earlier.items():
            _forget(old.root / path)
            _search_first(helpers[path].root, old.root)
        importlib.invalidate_caches()


def _helpers_of(codes: Mapping[str, Code]) -> dict[Path, _Helper]:
    helpers: dict[Path, _Helper] = {}
    for name, code in codes.items():
        # An agent's own file comes first. It is run under a unique name, so it cannot clash.
        imported = code.files if code.source is None else code.files[1:]
        for file in imported:
            if code.root and file.suffix == ".py" and file.is_relative_to(code.root):
                path, own = file.relative_to(code.root), _Helper(name, code.root, read_code(file))
                other = helpers.setdefault(path, own)
                if other.content != own.content:
                    raise InputError(
                        f"The agents {other.agent!r} and {name!r} import different modules of one "
                        f"name: {other.root / path} and {file}. Rename one of them."
                    )
    return helpers


def _forget(file: Path) -> None:
    for name, module in list(sys.modules.items()):
        # Asking a lazy module for an attribute would make it import more.
        if getattr(module, "__dict__", {}).get("__file__") == str(file):
            del sys.modules[name]


def _search_first(root: Path, before: Path) -> None:
    """Worker processes start with this process's path, so they follow it too."""
    if root != before and str(before) in sys.path:
        sys.path[:] = [each for each in sys.path if each != str(root)]
        sys.path.insert(sys.path.index(str(before)), str(root))
