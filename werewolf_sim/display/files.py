"""Writing tables as JSON lines, CSV and Parquet, without spoiling an older file."""

import csv
import json
import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import chain, count, islice
from pathlib import Path
from typing import Any, TextIO

from werewolf_sim.base import safe
from werewolf_sim.base.errors import InputError, WerewolfError

Rows = Iterable[Mapping[Any, Any]]


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Write beside `path` and move into place, so that a failure leaves the old file whole."""
    if path.name.startswith("run.sqlite"):
        raise InputError(f"{path} is a run's own database. Choose another name.")
    if path.is_dir():
        raise InputError(f"Cannot write {path}: it is a folder. Name a file.")
    draft = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        if path.exists() and not path.is_file():  # It is a pipe or a device.
            yield path
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield draft
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        kind = WerewolfError if path.parent.is_dir() else InputError
        raise kind(f"Cannot write {path}: {error.strerror or error}.") from None


def write_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, "utf-8")


def refuse_other_kind(path: Path, endings: Collection[str]) -> None:
    """A slip of the keyboard must not replace an experiment with a table or a page."""
    if path.is_file() and path.suffix.lower() not in ("", *endings):
        raise InputError(
            f"{path} exists, and is another kind of file. Name one that ends in {next(iter(endings))}."
        )


def write_page(path: Path, html: str) -> None:
    refuse_other_kind(path, (".html", ".htm"))
    write_text(path, html)


def write_beside(path: Path, text: str) -> Path:
    """Write to `path`, or under a numbered name if a file with other text is there."""
    names = chain([path], (path.with_stem(f"{path.stem}-{number}") for number in count(2)))
    free = next(
        p
        for p in names
        if not p.exists() or (p.is_file() and p.read_text("utf-8", "replace") == text)
    )
    write_text(free, text)
    return free


def as_json(value: object, indent: int | None = None) -> str:
    return safe.json_for_terminal(json.dumps(value, ensure_ascii=False, indent=indent))


def write_jsonl(rows: Rows, file: TextIO) -> None:
    for row in rows:
        file.write(as_json(row) + "\n")


def write_csv(rows: Rows, columns: Iterable[str], file: TextIO) -> None:
    names = list(columns)
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(names)
    writer.writerows([_cell(row.get(name)) for name in names] for row in rows)


def _cell(value: object) -> object:
    if isinstance(value, list | dict):
        return as_json(value)
    if isinstance(value, str):
        return safe.for_spreadsheet(value)
    return None if value != value else value


def write_parquet(rows: Rows, types: Mapping[str, str], path: Path) -> None:
    try:
        import pyarrow as pa
        import pyarrow.parquet as pq
    except ImportError:
        raise InputError(
            'Parquet needs pyarrow. In the clone, run: pip install ".[parquet]"'
        ) from None
    kinds = {"int": pa.int64(), "float": pa.float64(), "bool": pa.bool_()}
    schema = pa.schema([(name, kinds.get(kind, pa.string())) for name, kind in types.items()])
    nested = [name for name, kind in types.items() if kind == "json"]
    flat = ({**row, **{name: as_json(row.get(name)) for name in nested}} for row in rows)
    with pq.ParquetWriter(path, schema) as writer:
        while batch := list(islice(flat, 2000)):
            writer.write_table(pa.Table.from_pylist(batch, schema))
