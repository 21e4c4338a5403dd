"""Writing tables as JSON lines, CSV, Parquet, Markdown and LaTeX."""

import csv
import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

from werewolf_sim.errors import InputError, WerewolfError
from werewolf_sim.wording import safe

if TYPE_CHECKING:
    from werewolf_sim.display.sheets import Sheet

Rows = Iterable[Mapping[Any, Any]]
_LATEX = {
    **{char: "\\" + char for char in "&%$#_{}"},
    **{"~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "\\": r"\textbackslash{}"},
    **{
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "–": "--",
        "−": "$-$",
        "\n": " ",
    },
    **{"[": "{[}", "*": "{*}"},  # either would be taken for an argument of the row break
}


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Write beside `path` and move into place, so that a failure leaves the old file whole."""
    if path.name.startswith("run.sqlite"):
        raise InputError(f"{path} is a run's own database. Choose another name.")
    if path.is_dir():
        raise InputError(f"Cannot write {path}: it is a folder. Name a file.")
    draft = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        if path.exists() and not path.is_file():  # a pipe or a device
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


def markdown(sheet: "Sheet") -> str:
    def line(cells: Iterable[str]) -> str:
        escaped = (re.sub(r"([\\|*_`\[\]<>&$~])", r"\\\1", safe.for_terminal(c)) for c in cells)
        return "| " + " | ".join(escaped).replace("\n", " ") + " |\n"

    rule = "|" + ":--|" * sheet.labels + "--:|" * (len(sheet.header) - sheet.labels) + "\n"
    return line(sheet.header) + rule + "".join(map(line, sheet.rows))


def latex(sheet: "Sheet") -> str:
    """A tabular for the booktabs package."""

    def line(cells: Iterable[str]) -> str:
        escaped = ("".join(_LATEX.get(char, char) for char in safe.for_terminal(c)) for c in cells)
        return " & ".join(escaped) + " \\\\\n"

    columns = "l" * sheet.labels + "r" * (len(sheet.header) - sheet.labels)
    body = (
        f"\\toprule\n{line(sheet.header)}\\midrule\n{''.join(map(line, sheet.rows))}\\bottomrule\n"
    )
    return f"% {sheet.title}\n\\begin{{tabular}}{{{columns}}}\n{body}\\end{{tabular}}\n"
