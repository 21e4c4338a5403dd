"""Options and steps that several commands share."""

import math
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from werewolf_sim.base.errors import InputError, RunError, WerewolfError, brief
from werewolf_sim.base.safe import for_terminal
from werewolf_sim.display.commands import command

if TYPE_CHECKING:
    from rich.console import Console

    from werewolf_sim.analysis.report import Report
    from werewolf_sim.store.reader import Reader
    from werewolf_sim.store.rows import Meta


def _not_nan(number: float | None) -> float | None:
    if number is not None and math.isnan(number):
        raise InputError("--budget-usd takes a number of dollars.")
    return number


RunFolder = Annotated[Path, Argument(metavar="RUN", help="A run's folder.")]
GameNumber = Annotated[int, Argument(metavar="GAME", help="A game's number, from 1.")]
ExperimentOut = Annotated[
    Path | None, Option(metavar="RUN", help="Default: results/<the file's stem>.")
]
ExperimentGames = Annotated[
    int | None, Option(metavar="N", help="Games in all, in place of the file's.")
]
Json = Annotated[bool, Option("--json", help="Print JSON alone.")]
DryRun = Annotated[bool, Option("--dry-run", help="Estimate the cost and time, and call nothing.")]
Language = Annotated[str | None, Option("--lang", metavar="en|zh", help="The language.")]
Seats = Annotated[list[str] | None, Option("--seat", metavar="N=AGENT", help="Who plays seat N.")]
OtherSeats = Annotated[
    str | None, Option("--agent", metavar="AGENT", help="Who plays all other seats.")
]
Rules = Annotated[
    list[str] | None, Option("--rule", metavar="NAME=VALUE", help="Change a setting.")
]
Model = Annotated[str | None, Option(metavar="NAME", help="The model of a model agent.")]
BaseUrl = Annotated[str | None, Option(metavar="URL", help="Its OpenAI-compatible server.")]
KeyVariable = Annotated[
    str | None, Option(metavar="VARIABLE", help="The environment variable that holds its key.")
]
AgentsFrom = Annotated[
    Path | None, Option("--experiment", metavar="FILE", help="Let AGENT be a name from this file.")
]
Plugins = Annotated[
    list[Path] | None,
    Option("--plugin", metavar="FILE", help="A Python file with roles or protocols of your own."),
]
Workers = Annotated[
    int | None, Option(min=1, max=1024, metavar="N", help="Worker processes. Default: one a core.")
]
Budget = Annotated[
    float | None,
    Option(
        "--budget-usd", min=0, max=1e9, metavar="USD", callback=_not_nan, help="Stop at this cost."
    ),
]
AllowChanges = Annotated[
    bool, Option("--allow-changes", help="Resume although an agent or a plug-in has changed.")
]
AllowUnusable = Annotated[
    bool,
    Option("--allow-unusable", help="Go on although a model's replies are nearly all unusable."),
]


def console() -> "Console":
    from rich.console import Console

    return Console(highlight=False, width=None if sys.stdout.isatty() else 200)


def tell(message: str) -> None:
    print(for_terminal(message), file=sys.stderr)


def refuse_dry_json(dry_run: bool, as_json: bool) -> None:
    if dry_run and as_json:
        raise InputError("--dry-run shows its estimate as text. Leave out --json.")


def stored_meta(out: Path | None) -> "Meta | None":
    from werewolf_sim.store.reader import Reader

    if out:
        with suppress(InputError), Reader(out) as run:
            return run.meta
    return None


def stored_seed(out: Path | None, default: int) -> int:
    """The seed of the run in `out`, so that a resumed run keeps its deals."""
    stored = stored_meta(out)
    seed: int = stored.schedule.get("seed", default) if stored else default
    return seed


def pairs(flag: str, form: str, items: Iterable[str] | None) -> dict[str, str]:
    """The values of a repeated NAME=VALUE option, by name."""
    found: dict[str, str] = {}
    for item in items or ():
        name, equals, value = (part.strip() for part in item.partition("="))
        if not (name and equals and value):
            raise InputError(f"{flag} takes {form}, not {brief(item)}.")
        if found.setdefault(name, value) != value:
            raise InputError(f"{flag} gives {name} twice. Keep one.")
    return found


@contextmanager
def resumable(folder: Path) -> Iterator[None]:
    """On Ctrl-C, say how to resume, and exit with the usual status for an interrupt."""
    try:
        yield
    except KeyboardInterrupt:
        tell(
            f"Interrupted. What was finished is in {folder}, and the same command goes on from there."
        )
        raise SystemExit(130) from None


def conclude(folder: Path, unfinished: str | None) -> None:
    """End a run: its win rates, its report, and where to look next."""
    from werewolf_sim.analysis.report import make_report
    from werewolf_sim.display import terminal
    from werewolf_sim.models.job_state import how_to_go_on
    from werewolf_sim.store.reader import Reader

    with Reader(folder) as run:
        report = make_report([run])
        terminal.print_report(console(), report, terminal.brief(report))
        if report.games:
            page = write_page(report, [run])
            first = next(run.games()).game
            tell("\nNext:" + (f"\n  open {page}" if page else ""))
            tell(f"  {command('view', folder)}\n  {command('show', folder, first)}")
    if unfinished:
        raise RunError(f"Games are unfinished: {unfinished}. {how_to_go_on(unfinished)}")


def write_page(report: "Report", runs: "list[Reader]") -> Path | None:
    """Write report.html. A failure is only reported, since the games are already stored."""
    try:
        from werewolf_sim.display import files, html_report

        # A run's own page stays about that run alone.
        path = runs[0].folder / (html_report.FILE_NAME if len(runs) == 1 else "pooled.html")
        files.write_text(path, html_report.report_html(report, runs))
    except Exception as error:
        cause = error if isinstance(error, WerewolfError) else repr(error)
        tell(f"report.html was not written, and the run itself is safe. {cause}")
        return None
    return path
