"""Running a user's Python file, and saying where it failed."""

import sys
import traceback
import types
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import module_from_spec
from pathlib import Path


def run_source(source: str | bytes, path: Path, name: str) -> types.ModuleType:
    """Run a user's Python file as the module `name`, unless that has been done."""
    if name not in sys.modules:
        spec = ModuleSpec(name, SourceFileLoader(name, str(path)))
        module = sys.modules[name] = module_from_spec(spec)
        module.__file__ = str(path)
        try:
            exec(compile(source, path, "exec", dont_inherit=True), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


def explain(error: BaseException) -> str:
    """An exception in a user's code, on one line, with the place where it arose."""
    words = "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(error)[:500])
    said = f"{type(error).__name__}: {words}".removesuffix(": ")
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if not _is_library(frame.filename):
            return f"{said} ({frame.filename}, line {frame.lineno})"
    return said


def _is_library(file: str) -> bool:
    # In a checkout the agents' folder is beside the package, and not inside it.
    package, path = Path(__file__).parent, Path(file)
    agents = Path(sys.modules["werewolf_sim.agents"].__file__ or "").parent
    ours = (package, agents, Path(sys.base_prefix, "lib"))
    return (
        file.startswith("<") or "site-packages" in path.parts or any(map(path.is_relative_to, ours))
    )
