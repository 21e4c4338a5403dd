"""Finding an agent's class, and the files that make it what it is."""

import ast
import importlib
import inspect
import json
import sys
import types
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path
from typing import Any

from werewolf_sim.base.errors import InputError, unknown
from werewolf_sim.base.user_code import explain, run_source

BUILT_IN = {
    "random": "werewolf_sim.agents.random_agent:RandomAgent",
    "heuristic": "werewolf_sim.agents.heuristic:HeuristicAgent",
    "bayes": "werewolf_sim.agents.bayes:BayesAgent",
    "llm": "werewolf_sim.agents.llm:LLMAgent",
    "human": "werewolf_sim.agents.human:HumanAgent",
}
BOTS = ("random", "heuristic", "bayes")

# Where a cluster's worker has unpacked the files of a folder on the coordinator.
RELOCATED: dict[str, Path] = {}


@dataclass(frozen=True)
class Code:
    """An agent's code as it was when the run began, in a form that a worker can be sent.

    `reference` is "module:Class", "file.py:Class" or a class. `root` is the folder of the user's
    own modules. A built-in agent has no `digest`, since it declares its version.
    """

    reference: Any
    digest: str
    root: Path | None = None
    source: bytes | None = None
    files: tuple[Path, ...] = field(default=(), compare=False)

    def digests(self) -> dict[str, str]:
        """A digest for each file, so that a refusal to resume can name the one that changed."""
        if self.root or not self.digest:
            return {path.name: _digest([path]) for path in self.files}
        cls = self.load()
        home = getattr(sys.modules.get(cls.__module__), "__file__", None)
        own = {Path(home).name if home else cls.__name__: _digest([], _source_of(cls))}
        return own | {path.name: _digest([path]) for path in self.files}

    def load(self) -> type[Any]:
        if isinstance(self.reference, type):
            return self.reference
        where, _, class_name = self.reference.rpartition(":")
        root = RELOCATED.get(self.digest, self.root)
        if root and str(root) not in sys.path:
            sys.path.append(str(root))
        try:
            if self.source is None or root is None:
                module = importlib.import_module(where)
            else:
                path = root / Path(where).name
                name = f"werewolf_agent_{self.digest}_{sha256(bytes(path)).hexdigest()[:8]}"
                module = run_source(self.source, path, name)
        except (Exception, SystemExit) as error:
            raise InputError(f"Cannot import {where}: {explain(error)}") from error
        classes = {name: item for name, item in vars(module).items() if isinstance(item, type)}
        if class_name not in classes:
            agents = [name for name, item in classes.items() if hasattr(item, "act")]
            raise unknown(f"class in {where}:", class_name, agents or classes)
        return classes[class_name]


def find_code(agent: Any, data_files: Iterable[str] = ()) -> Code:
    data = [Path(file) for file in data_files]
    if isinstance(agent, type):
        return Code(agent, _digest(data, _source_of(agent)), files=tuple(data))
    if agent in BUILT_IN:
        return Code(BUILT_IN[agent], "")
    where, colon, _ = agent.rpartition(":")
    if not colon or not where or agent.lower().endswith(".py"):
        if "." in agent.strip("."):
            raise InputError(f"Name the class too, as in {agent}:MyAgent.")
        raise unknown("agent", agent, [*BUILT_IN, "file.py:Class", "package.module:Class"])

    if where.lower().endswith(".py"):
        path = Path(where)
        source = read_code(path)
        files = (*_with_imports([path], path.parent), *data)
        return Code(agent, _digest(files), path.parent, source, files)
    root = Path.cwd()
    local = _with_imports(_modules_named(where.partition(".")[0], root), root)
    if local and not where.startswith("werewolf_sim."):
        return Code(agent, _digest((*local, *data)), root, None, (*local, *data))
    return Code(agent, _digest(data, _source_of(Code(agent, "").load())), files=tuple(data))


def short_name(agent: Any) -> Any:
    """A built-in class by the name that a file would give it, and anything else as it is."""
    reference = f"{agent.__module__}:{agent.__qualname__}" if isinstance(agent, type) else None
    return next((name for name, home in BUILT_IN.items() if home == reference), agent)


def read_code(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(
            f"Cannot read {path}: {error.strerror}. "
            "A path in an experiment is relative to the experiment's file."
        ) from None


def _digest(files: Iterable[Path], source: str = "") -> str:
    digest = sha256(source.encode())
    for content in sorted(read_code(path).replace(b"\r\n", b"\n") for path in files):
        digest.update(sha256(content).digest())
    return digest.hexdigest()[:16]


def _source_of(cls: type[Any]) -> str:
    """The source of the class's module.

    A script or notebook also holds the experiment, which may change. There it is only the class,
    and the constants, functions and classes that it uses.
    """
    if cls.__module__ != "__main__":
        with suppress(OSError, TypeError, KeyError):
            return inspect.getsource(sys.modules[cls.__module__])
    used: list[Any] = [cls]  # This list and `codes` grow as they are walked.
    facts: list[object] = []
    for item in used:
        if isinstance(item, types.FunctionType):
            codes = [item.__code__]
            for code in codes:
                codes += [each for each in code.co_consts if isinstance(each, types.CodeType)]
            facts += [(code.co_code, code.co_names) for code in codes]
            parts = [each for code in codes for each in code.co_consts] + [item.__defaults__]
            parts += [item.__globals__.get(name) for code in codes for name in code.co_names]
        else:
            members = (each for name, each in vars(item).items() if name != "__firstlineno__")
            parts = [*item.__bases__, *members]
        for part in map(_unwrapped, parts):
            if isinstance(part, type | types.FunctionType):
                if part.__module__ == cls.__module__ and part not in used:
                    used.append(part)
            else:
                with suppress(TypeError, ValueError, RecursionError):
                    facts.append(json.dumps(_plain(part)))
    return repr(facts)


def _plain(value: Any) -> Any:
    """A constant in a form that JSON can hold, even if it has sets, arrays, bytes or tuple keys."""
    if isinstance(value, set | frozenset):
        return sorted(json.dumps(_plain(item)) for item in value)
    if isinstance(value, dict):
        return {repr(k) if isinstance(k, tuple) else k: _plain(v) for k, v in value.items()}
    if isinstance(value, list | tuple | bytes | range):
        return [_plain(item) for item in value]
    return _plain(value.tolist()) if hasattr(type(value), "tolist") else value


def _unwrapped(member: object) -> object:
    if isinstance(member, property):
        return member.fget
    return member.__func__ if isinstance(member, staticmethod | classmethod) else member


def _imported_names(path: Path) -> Iterator[str]:
    with suppress(SyntaxError, ValueError):
        for node in ast.walk(ast.parse(read_code(path))):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module:
                yield node.module


def _modules_named(name: str, root: Path) -> list[Path]:
    if name == "werewolf_sim":
        return []
    if (root / f"{name}.py").is_file():
        return [root / f"{name}.py"]
    return sorted((root / name).rglob("*.py")) if name.isidentifier() else []


def _with_imports(paths: list[Path], root: Path) -> list[Path]:
    """`paths`, and the modules in `root` that they import, directly or not."""
    found = list(paths)
    for path in found:
        for name in _imported_names(path):
            found += [m for m in _modules_named(name.partition(".")[0], root) if m not in found]
    return found
