"""Finding the games in files and folders, whichever format they are in."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from werewolf_sim.base.errors import InputError
from werewolf_sim.base.input_files import check_nesting, read_lines, read_text
from werewolf_sim.engine.events import Died
from werewolf_sim.engine.ruleset import Ruleset
from werewolf_sim.engine.transcript import Transcript
from werewolf_sim.records import aiwolf, fanlang, kaggle, makto
from werewolf_sim.records.json_values import json_values
from werewolf_sim.records.record import Record, parse_record, record_id
from werewolf_sim.records.referee import referee

MAX_FILE_BYTES = 256 * 1024**2
_MAKTO_FILE = re.compile(r"event(_[a-z]{2})?\.json")  # The suffix is a language's code.


class Judged(NamedTuple):
    """The referee's result for one game. It has no transcript if its file could not be read."""

    id: str | int
    error: str | None
    transcript: Transcript | None = None
    agents: tuple[str, ...] = ()
    deal_key: int | None = None
    has_id: bool = True  # Whether `id` is the game's own, and not just its file's name.


@dataclass
class _AIWolfLog:
    text: str


def judge_all(
    paths: Iterable[Path],
    language: str = "zh",
    ruleset: Ruleset | None = None,
    rules: Mapping[str, object] | None = None,
) -> Iterator[Judged]:
    """Referee every game found, with `rules` over its own. A faulty one does not stop the others."""
    parse = partial(parse_record, ruleset=ruleset, overrides=rules)
    for path in paths:
        files = _files_in(path, language) if path.is_dir() else [path]
        if not files:
            yield Judged(str(path), f"{path} holds no .json or .jsonl file, and no AIWolf log.")
        for file in files:
            try:
                yield from _judge_file(file, parse)
            except InputError as error:
                yield Judged(str(file), str(error))


def _files_in(folder: Path, language: str) -> list[Path]:
    by_folder: dict[Path, list[Path]] = {}
    for path in sorted(folder.rglob("*"), key=_natural):
        if path.is_file() and path.name[0] != "." and _may_hold_games(path):
            by_folder.setdefault(path.parent, []).append(path)
    found = []
    for files in by_folder.values():
        # A MaKTO folder holds one game, which may be there in two languages.
        versions = [file for file in files if _is_makto(file)]
        preferred = [file for file in versions if file.stem == f"event_{language}"]
        found += (preferred or versions)[:1] or files
    return found


def _is_makto(path: Path) -> bool:
    if _MAKTO_FILE.fullmatch(path.name):
        with suppress(InputError):
            return makto.recognises(next(_values_in(path), None))
    return False


def _may_hold_games(path: Path) -> bool:
    if path.suffix.lower() == ".log":  # Most logs are not games.
        with suppress(InputError):
            return aiwolf.recognises(read_text(path, MAX_FILE_BYTES))
    return path.suffix.lower() in (".json", ".jsonl")


def _natural(path: Path) -> list[str]:
    return [
        part.zfill(30) if part.isdigit() else part for part in re.split(r"(\d+)", path.as_posix())
    ]


def _judge_file(path: Path, parse: Callable[[object], Record]) -> Iterator[Judged]:
    count = 0
    for value in _values_in(path):
        several = isinstance(value, list) and not makto.recognises(value)
        for item in value if several else [value]:
            count += 1
            yield _judge(item, path, f"{path.name}#{count}", parse)
    if not count:
        raise InputError(f"{path} holds no record.")


def _values_in(path: Path) -> Iterator[Any]:
    # The export of a large run must read back, so JSON lines have no limit on the whole.
    if path.suffix.lower() == ".jsonl" and path.is_file() and path.stat().st_size > MAX_FILE_BYTES:
        for number, line in enumerate(read_lines(path, MAX_FILE_BYTES), 1):
            yield from json_values(line, path, number)
    elif aiwolf.recognises(text := read_text(path, MAX_FILE_BYTES)):
        yield _AIWolfLog(text)
    else:
        yield from json_values(text, path)


def _judge(data: Any, path: Path, id: str | int, parse: Callable[[object], Record]) -> Judged:
    dead, in_file = None, id
    try:
        if isinstance(data, InputError):
            raise data
        id = record_id(data, str(id))
        check_nesting(data, "The record")
        try:
            if isinstance(data, _AIWolfLog):
                id = f"aiwolf/{path.resolve().parent.name}/{path.stem}"
                data, dead = aiwolf.convert(data.text)
            elif makto.recognises(data):
                id = "/".join(["makto", *path.resolve().parent.parts[1:][-4:]])
                data = makto.convert(data)
            elif kaggle.recognises(data):
                id = f"kaggle/{data['info'].get('EpisodeId') or id}"
                data, dead = kaggle.convert(data)
            elif fanlang.recognises(data):
                id = f"fanlang9/{path.stem}"
                data, dead = fanlang.convert(data), fanlang.stated_dead(data)
        except (LookupError, TypeError, ValueError, AttributeError, StopIteration) as error:
            cause = error if isinstance(error, ValueError) else repr(error)
            raise InputError(
                f"{path} is not laid out like the published files of its data set: "
                f"{str(cause).rstrip('.')}."
            ) from None
        record = parse(data)
    except InputError as error:
        return Judged(id, str(error))

    transcript, problem = referee(record)
    died = {event.seat for event in transcript.events if isinstance(event, Died)}
    if not problem and dead not in (None, died):
        problem = f"The file's dead are {sorted(dead or ())}, but by its decisions {sorted(died)}."
    return Judged(id, problem, transcript, record.agents, record.deal_key, id != in_file)
