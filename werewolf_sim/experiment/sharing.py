"""The copies that a run keeps of its author's files, without API keys or private folder names."""

import inspect
import os
import sys
import sysconfig
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any

import tomli_w

from werewolf_sim.base.api_keys import Secrets, holds_a_key, keys_in_source
from werewolf_sim.base.errors import InputError
from werewolf_sim.base.input_files import MAX_TOML_BYTES, read_text
from werewolf_sim.experiment.roster import Entrant, Roster

RESOLVED, SOURCES = "resolved.toml", "sources"
_LARGEST_COPY = 64 * 1024**2


class OwnFiles:
    """The code, templates and data that a run is played with. `folder` is the experiment's."""

    def __init__(self, folder: Path, roster: Roster, plugins: Sequence[str | Path]) -> None:
        self._folder, self._roster = folder, roster
        self._plugins = [Path(file).resolve() for file in plugins]
        self._elsewhere: dict[Path, int] = {}

    def name_of(self, path: str | Path) -> str:
        """The path relative to the experiment, or under `elsewhere-N` if that could reveal a home folder."""
        path = Path(path)
        with suppress(ValueError):  # On Windows it may be on another drive.
            shared = Path(os.path.commonpath([path, self._folder]))
            if shared != Path(shared.anchor) and shared not in Path.home().parents:
                return Path(os.path.relpath(path, self._folder)).as_posix()
        for known, number in self._elsewhere.items():
            if path.is_relative_to(known):
                return f"elsewhere-{number}/{path.relative_to(known).as_posix()}"
        self._elsewhere[path.parent] = len(self._elsewhere) + 1
        return self.name_of(path)

    def relative(self, experiment: dict[str, Any]) -> dict[str, Any]:
        return with_paths(experiment, self.name_of)

    def sources(self) -> dict[str, str]:
        """The text of each agent's code and templates and of each plug-in, without API keys."""
        texts = {}
        for entrant in self._roster.values():
            if text := _script_class(entrant):
                texts[f"{entrant.cls.__name__}.py"] = text
        for path in [*(p for e in self._roster.values() for p in _code_of(e)), *self._plugins]:
            with suppress(InputError):
                texts[self.name_of(path)] = read_text(path, MAX_TOML_BYTES)
        return {name: self._without_keys(text) for name, text in texts.items()}

    def write_copies(self, run: Path, experiment: dict[str, Any]) -> None:
        """`resolved.toml` and the files that it names, so that the folder alone repeats the run."""
        copies = {name: text.encode() for name, text in self.sources().items()}
        copies |= {name: data for name, data in self._data_files() if not self._has_key(data)}
        originals, copies = set(copies), {copy_of(name): data for name, data in copies.items()}
        if experiment:
            with suppress(TypeError):  # TOML has no null.
                copies[RESOLVED] = tomli_w.dumps(with_paths(experiment, copy_of)).encode()
        for name, content in copies.items():
            if name == RESOLVED or self.name_of((run / name).resolve()) not in originals:
                _write_inside(run, name, content)

    def notes(self) -> list[str]:
        return [
            f"{name} seems to hold an API key, so it is not copied into the run."
            for name, data in self._data_files()
            if self._has_key(data)
        ]

    def _data_files(self) -> Iterator[tuple[str, bytes]]:
        for path in sorted({Path(file) for e in self._roster.values() for file in e.spec.files}):
            if path.stat().st_size <= _LARGEST_COPY:
                yield self.name_of(path), path.read_bytes()

    def _has_key(self, data: bytes) -> bool:
        text = data.decode("ascii", "ignore").replace("\0", "")  # Keys are ASCII, in UTF-16 too.
        return holds_a_key(text) or self._without_keys(text) != text

    def _without_keys(self, text: str) -> str:
        for entrant in self._roster.values():
            text = entrant.spec.secrets().without_placeholder_keys().redact(text)
        return str(Secrets(keys_in_source(text)).redact(text))


def with_paths(experiment: dict[str, Any], rename: Callable[[str], str]) -> dict[str, Any]:
    """A resolved experiment with each of its paths renamed."""

    def of_agent(keys: dict[str, Any]) -> dict[str, Any]:
        own = dict(keys)
        for key in ("type", "backend"):
            file, _, class_name = str(own.get(key)).rpartition(":")
            if file.lower().endswith(".py"):
                own[key] = f"{rename(file)}:{class_name}"
        if "templates" in own:
            own["templates"] = rename(own["templates"])
        if "files" in own:
            own["files"] = list(map(rename, own["files"]))
        return own

    renamed = dict(experiment)
    if "agents" in renamed:
        renamed["agents"] = {name: of_agent(keys) for name, keys in renamed["agents"].items()}
    if "plugins" in renamed:
        renamed["plugins"] = list(map(rename, renamed["plugins"]))
    return renamed


def copy_of(name: str) -> str:
    """Where the run's folder keeps the file of this name."""
    if name.startswith(f"{SOURCES}/"):  # The experiment is itself a run's resolved.toml.
        return name
    parts = ("up" if part == ".." else part for part in PurePosixPath(name).parts)
    return PurePosixPath(SOURCES, *parts).as_posix()


def _write_inside(run: Path, name: str, content: bytes) -> None:
    """A run may be a stranger's, so no link in it is followed."""
    path = run / name
    if path.parent.resolve().is_relative_to(run.resolve()):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        path.write_bytes(content)


def _code_of(entrant: Entrant) -> Iterator[Path]:
    data = set(map(Path, entrant.spec.files))
    yield from (path for path in entrant.code.files if path not in data)
    if entrant.code.digest and not entrant.code.root and entrant.cls.__module__ != "__main__":
        file = getattr(sys.modules.get(entrant.cls.__module__), "__file__", None)
        if file and not Path(file).is_relative_to(sysconfig.get_path("purelib")):
            yield Path(file).resolve()
    if file := entrant.spec.backend.rpartition(":")[0]:
        yield Path(file)
    if entrant.spec.templates:
        found = sorted(Path(entrant.spec.templates).rglob("*"))
        yield from (path for path in found if path.suffix == ".j2" or path.name == "phrases.toml")


def _script_class(entrant: Entrant) -> str:
    """A script or a notebook holds much else, so only the class itself is kept."""
    with suppress(OSError, TypeError):
        return inspect.getsource(entrant.cls) if entrant.cls.__module__ == "__main__" else ""
    return ""
