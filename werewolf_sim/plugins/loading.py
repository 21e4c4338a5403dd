"""Making a ruleset of the built-in parts and those in a user's files, and finding his backends."""

from collections.abc import Iterable
from functools import cache
from hashlib import sha256
from os import PathLike
from pathlib import Path
from typing import Any

from werewolf_sim.base.errors import InputError
from werewolf_sim.base.input_files import MAX_TOML_BYTES, read_text
from werewolf_sim.base.spelling import one_of
from werewolf_sim.base.user_code import explain, run_source
from werewolf_sim.engine.parts import Part
from werewolf_sim.engine.ruleset import Plugin, Ruleset
from werewolf_sim.plugins.backend import Backend
from werewolf_sim.plugins.roles import BUILT_IN_PARTS
from werewolf_sim.plugins.validation import check_part, check_words


def load_ruleset(files: str | PathLike[str] | Iterable[str | PathLike[str]]) -> Ruleset:
    """Runs each file. Raises InputError, naming the file, if one is faulty."""
    plugins = map(_read, map(Path, [files] if isinstance(files, str | PathLike) else files))
    # A file with backends alone has no bearing on the rules, so games replay without it.
    of_rules = (p for p in plugins if _defined_in(p, Part) or not _defined_in(p, Backend))
    return ruleset_of(tuple(dict.fromkeys(of_rules)))


def built_in_rules() -> Ruleset:
    return ruleset_of(())


def backends_in(path: Path) -> dict[str, type[Backend]]:
    """By its `name`, or else by its class's."""
    return {getattr(cls, "name", cls.__name__): cls for cls in _defined_in(_read(path), Backend)}


def load_backend(path: Path, name: str) -> type[Backend]:
    found = backends_in(path)
    found |= {cls.__name__: cls for cls in found.values()}
    return found[one_of(f"backend in {path.name}:", name, found)]


def _read(path: Path) -> Plugin:
    if path.suffix.lower() != ".py":
        raise InputError(f"A plug-in is a Python file, such as raven.py, and {path} is not.")
    source = read_text(path, MAX_TOML_BYTES)
    return Plugin(path.name, sha256(source.encode()).hexdigest()[:16], source)


@cache
def ruleset_of(plugins: tuple[Plugin, ...]) -> Ruleset:
    if not plugins:
        return Ruleset(BUILT_IN_PARTS, (), ruleset_of)
    *earlier, plugin = plugins
    earlier_parts = ruleset_of(tuple(earlier)).parts
    try:
        own = _parts_in(plugin)
        ruleset = Ruleset([*earlier_parts, *own], plugins, ruleset_of)
        for part in own:
            check_words(part, ruleset)
    except InputError as error:
        raise InputError(f"The plug-in {plugin.name}: {error}") from error.__cause__
    return ruleset


def _defined_in(plugin: Plugin, base: type[Any]) -> list[type[Any]]:
    try:
        module = run_source(
            plugin.source or "", Path(plugin.name), f"werewolf_plugin_{plugin.digest}"
        )
    except (Exception, SystemExit) as error:
        raise InputError(f"The plug-in {plugin.name}: it raised {explain(error)}") from error
    return [
        item
        for name, item in vars(module).items()
        if isinstance(item, type) and issubclass(item, base)
        if item.__module__ == module.__name__ and not name.startswith("_")
    ]


def _parts_in(plugin: Plugin) -> list[type[Part]]:
    parts = _defined_in(plugin, Part)
    if not parts:
        raise InputError("it defines no subclass of Role, Talk, Voting or Backend.")
    for part in parts:
        check_part(part)
    return parts
