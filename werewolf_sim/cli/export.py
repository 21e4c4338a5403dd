"""`werewolf export`."""

import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from werewolf_sim.base.errors import InputError
from werewolf_sim.base.spelling import one_of
from werewolf_sim.cli import common

_ENDINGS = {"jsonl": (".jsonl", ".ndjson"), "csv": (".csv",), "parquet": (".parquet",)}


def export(
    run: common.RunFolder,
    table: Annotated[
        str,
        Argument(
            metavar="TABLE",
            help="games, seats, events, speeches, votes, decisions, calls, exchanges, records, "
            "answers, people, memories, sources, or chat and kto for fine-tuning.",
        ),
    ],
    format: Annotated[
        str | None,
        Option(metavar="jsonl|csv|parquet", help="Default: by --out's ending, or jsonl."),
    ] = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="Default: standard output.")] = None,
    agent: Annotated[
        list[str] | None, Option(metavar="NAME", help="For chat and kto: only this agent.")
    ] = None,
    role: Annotated[
        list[str] | None, Option(metavar="NAME", help="For chat and kto: only this role.")
    ] = None,
    outcome: Annotated[
        str | None, Option(metavar="won|lost", help="For chat and kto: only such seats.")
    ] = None,
    details: Annotated[
        bool,
        Option("--details", help="For chat and kto: add game, seat, role, outcome and reward."),
    ] = False,
    label: Annotated[
        str | None, Option(metavar="outcome|score", help="For kto: what makes a move good.")
    ] = None,
    listener: Annotated[
        str | None, Option(metavar="fitted", help="For chat and kto: score wolves' speeches too.")
    ] = None,
    lang: common.Language = None,
    plugin: common.Plugins = None,
) -> None:
    """Write one of a run's tables."""
    from werewolf_sim.analysis.tables import TABLES
    from werewolf_sim.base.languages import parse_language
    from werewolf_sim.display import files
    from werewolf_sim.store.reader import Reader

    name = one_of("table", table, [*TABLES, "chat", "kto"])
    kind = one_of("format", format, _ENDINGS) if format else _format_of(out)
    if out:
        files.refuse_other_kind(out, _ENDINGS[kind])
    if name in TABLES and (agent or role or outcome or details or listener or lang):
        raise InputError(
            "--agent, --role, --outcome, --details, --listener and --lang are for the tables chat "
            "and kto. Leave them out."
        )
    if label and name != "kto":
        raise InputError("--label is for the table kto. Leave it out.")
    if kind == "parquet" and out is None:
        raise InputError("Parquet is not text. Name a file with --out.")

    with Reader(run, plugin or ()) as reader, ExitStack() as stack:
        if name in TABLES:
            rows, types = TABLES[name].rows(reader), TABLES[name].types_in(reader)
        else:
            from werewolf_sim.training import examples

            language = parse_language(lang or reader.meta.language)
            choice = examples.chosen(reader, agent or (), role or (), outcome, listener)
            by = one_of("label", label or "outcome", examples.LABELS)
            types = examples.COLUMNS[name] | (examples.DETAILS if details else {})
            if name == "chat":
                rows = examples.chat_rows(reader, language, choice, details)
            else:
                rows = examples.kto_rows(reader, language, choice, details, by)
        draft = stack.enter_context(files.replacing(out)) if out else None
        if draft and kind == "parquet":
            files.write_parquet(rows, types, draft)
            return
        # Excel needs the byte-order mark to read Chinese.
        encoding = "utf-8-sig" if kind == "csv" else "utf-8"
        file = (
            stack.enter_context(draft.open("w", encoding=encoding, newline=""))
            if draft
            else sys.stdout
        )
        if kind == "csv":
            files.write_csv(rows, types, file)
        else:
            files.write_jsonl(rows, file)


def _format_of(out: Path | None) -> str:
    ending = out.suffix.lower() if out else ""
    if ending in ("", ".json"):
        return "jsonl"
    for kind, endings in _ENDINGS.items():
        if ending in endings:
            return kind
    raise InputError(
        f"export writes no {ending} files. End --out in .csv (which Excel opens), .jsonl or .parquet."
    )
