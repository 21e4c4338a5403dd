"""The `werewolf` command. Each command imports what it needs when it runs, so --help is quick."""

import io
import os
import sys
from typing import Annotated

import typer

from werewolf_sim.base.errors import InputError, WerewolfError
from werewolf_sim.base.safe import for_terminal
from werewolf_sim.base.version import VERSION
from werewolf_sim.cli import (
    annotate,
    bench,
    boards,
    export,
    fork,
    host,
    init,
    play,
    quiz,
    referee,
    report,
    review,
    run,
    show,
    verify,
    view,
)
from werewolf_sim.display.streams import surviving_closed_output

app = typer.Typer(
    help="Werewolf (狼人杀) tournaments between random, heuristic, Bayesian and LLM agents.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for _command in (
    play.play,
    run.run,
    bench.bench,
    host.host,
    init.init,
    boards.boards,
    report.report,
    show.show,
    view.view,
    export.export,
    referee.referee,
    verify.verify,
    review.review,
    fork.fork,
    quiz.quiz,
    annotate.annotate,
):
    # A command that stores something goes on when nobody reads its output any more.
    _only_prints = _command in (boards.boards, show.show, export.export, verify.verify, view.view)
    app.command()(_command if _only_prints else surviving_closed_output()(_command))


def _print_version(asked: bool) -> None:
    if asked:
        print(f"werewolf-sim {VERSION}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    pass


def main() -> None:
    _use_unicode()
    try:
        app(prog_name="werewolf")
    except WerewolfError as error:
        if os.environ.get("WEREWOLF_TRACEBACK"):
            raise
        print(f"Error: {for_terminal(str(error))}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
    except OSError as error:
        print(f"Error: {for_terminal(str(error))}", file=sys.stderr)
        sys.exit(1)


def _use_unicode() -> None:
    """Switch to UTF-8, except on a terminal whose own encoding can show Chinese."""
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            native = stream.isatty() and "狼".encode(stream.encoding, "ignore")
            stream.reconfigure(encoding=stream.encoding if native else "utf-8", errors="replace")
