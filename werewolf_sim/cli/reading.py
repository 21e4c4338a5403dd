"""The commands that read a run: report, show, view and export."""

import sys
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from werewolf_sim.cli import common
from werewolf_sim.cli.common import console, tell
from werewolf_sim.engine.spelling import one_of, seat_number, whole_number
from werewolf_sim.errors import InputError

if TYPE_CHECKING:
    from werewolf_sim.store.reader import Reader

_FORMATS = ("jsonl", "csv", "parquet")


def report(
    runs: Annotated[list[Path], Argument(metavar="RUN...", help="Runs with the same rules.")],
    as_json: common.Json = False,
    export: Annotated[
        Path | None, Option(metavar="FOLDER", help="Also write SVG, CSV, Markdown and LaTeX here.")
    ] = None,
) -> None:
    """Print win rates and comparisons, and write report.html."""
    from werewolf_sim.analysis.report import make_report
    from werewolf_sim.display import files, terminal
    from werewolf_sim.store.reader import Reader

    with ExitStack() as stack:
        readers = [stack.enter_context(Reader(run)) for run in runs]
        made = make_report(readers)
        if as_json:
            print(files.as_json(made.to_dict()))
        else:
            terminal.print_report(console(), made, terminal.FULL)
        if page := common.write_page(made, readers):
            tell(f"Wrote {page}, which also has the figures and each agent's behaviour.")
    if export:
        from werewolf_sim.display.html_report import export_report

        export_report(made, export)
        tell(f"Wrote the figures and tables to {export}.")


def show(
    run: common.RunFolder,
    game: common.GameNumber,
    seat: Annotated[int | None, Option(metavar="N", help="Only what seat N saw.")] = None,
    lang: common.Language = None,
    html: Annotated[Path | None, Option(metavar="FILE", help="Write it as one web page.")] = None,
    decision: Annotated[
        int | None, Option(metavar="N", help="The exact prompts and replies of decision N instead.")
    ] = None,
) -> None:
    """Print a game's transcript."""
    from werewolf_sim.display.resources import labels
    from werewolf_sim.display.transcript import TranscriptPrinter
    from werewolf_sim.store.reader import Reader
    from werewolf_sim.wording.phrasebook import parse_language

    with Reader(run) as reader:
        language = parse_language(lang or reader.meta.language)
        row, transcript = reader.game(game), reader.transcript(game)
        if seat is not None:
            seat_number("--seat", seat, transcript.board.size)
        if decision is not None:
            if seat or html:
                raise InputError(
                    "--decision goes with neither --seat nor --html. Give one of them."
                )
            _show_decision(reader, game, decision, language)
            return
        if html:
            from werewolf_sim.display import files, game_page

            files.write_text(html, game_page.standalone(reader, game, language, seat))
            tell(f"Wrote {html}.")
            return

    words, output = labels(language), console()
    title = [words["game"].format(game), transcript.board.name]
    if not seat:
        title.append(row.label or words["deal"].format(row.deal))
    printer = TranscriptPrinter(output, language, [each.agent for each in row.seat_list()], seat)
    printer.title(title, transcript)
    printer.catch_up(transcript)
    if transcript.winner is None:
        print("\n" + words["unfinished"])


def _show_decision(reader: "Reader", game: int, number: int, language: str) -> None:
    from werewolf_sim.display.transcript import print_exchange, print_messages
    from werewolf_sim.engine.game import replay
    from werewolf_sim.llm.options import ModelOptions
    from werewolf_sim.llm.prompter import Prompter

    transcript = reader.transcript(game)
    whole_number("--decision", number, 1, len(transcript.decisions))
    exchanges = reader.exchanges_of(game, number)
    for exchange in exchanges:
        print_exchange(console(), exchange)
    if not exchanges:
        tell("No model made this decision. This is the prompt that one would have been given.")
        position = replay(transcript, transcript.decisions[: number - 1])
        observation = position.observe(transcript.decisions[number - 1].seat)
        print_messages(console(), Prompter(language, ModelOptions()).messages(observation))


def view(
    run: common.RunFolder,
    port: Annotated[
        int | None, Option(min=0, max=65535, metavar="N", help="Default: 8765, or any free one.")
    ] = None,
) -> None:
    """Browse and search a run's games in a web browser."""
    from werewolf_sim.display.viewer import open_server

    with open_server(run, port) as server:
        print(f"Open {server.url} (Ctrl-C stops the viewer)", flush=True)
        server.serve_forever()


def export(
    run: common.RunFolder,
    table: Annotated[
        str,
        Argument(
            metavar="TABLE",
            help="games, seats, events, speeches, votes, decisions, calls, exchanges, records, "
            "or chat for fine-tuning.",
        ),
    ],
    format: Annotated[
        str | None,
        Option(metavar="jsonl|csv|parquet", help="Default: by --out's ending, or jsonl."),
    ] = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="Default: standard output.")] = None,
    agent: Annotated[
        list[str] | None, Option(metavar="NAME", help="For chat: only this agent.")
    ] = None,
    role: Annotated[
        list[str] | None, Option(metavar="NAME", help="For chat: only this role.")
    ] = None,
    outcome: Annotated[
        str | None, Option(metavar="won|lost", help="For chat: only such seats.")
    ] = None,
    lang: common.Language = None,
) -> None:
    """Write one of a run's tables."""
    from werewolf_sim.analysis.tables import TABLES
    from werewolf_sim.display import files
    from werewolf_sim.store.reader import Reader
    from werewolf_sim.wording.phrasebook import parse_language

    name = one_of("table", table, [*TABLES, "chat"])
    ending = out.suffix[1:].lower() if out else ""
    kind = one_of("format", format or (ending if ending in _FORMATS else "jsonl"), _FORMATS)
    if name != "chat" and (agent or role or outcome or lang):
        raise InputError(
            "--agent, --role, --outcome and --lang are for the table chat. Leave them out."
        )
    if kind == "parquet" and out is None:
        raise InputError("Parquet is not text. Name a file with --out.")

    with Reader(run) as reader, ExitStack() as stack:
        if name == "chat":
            from werewolf_sim.analysis.chat import chat_examples

            language = parse_language(lang or reader.meta.language)
            rows = chat_examples(reader, language, agent or (), role or (), outcome)
            types = {"messages": "json"}
        else:
            rows, types = TABLES[name].rows(reader), TABLES[name].types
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
