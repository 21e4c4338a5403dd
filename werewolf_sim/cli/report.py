"""`werewolf report`."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from werewolf_sim.cli import common
from werewolf_sim.cli.common import console, tell


def report(
    runs: Annotated[list[Path], Argument(metavar="RUN...", help="Runs with the same rules.")],
    as_json: common.Json = False,
    export: Annotated[
        Path | None, Option(metavar="FOLDER", help="Also write SVG, CSV, Markdown and LaTeX here.")
    ] = None,
    allow_changes: Annotated[
        bool, Option("--allow-changes", help="Count agents of one name as one, though they differ.")
    ] = False,
) -> None:
    """Print win rates and comparisons, and write report.html."""
    from werewolf_sim.analysis.report import make_report
    from werewolf_sim.display import files, terminal
    from werewolf_sim.store.reader import Reader

    with ExitStack() as stack:
        readers = [stack.enter_context(Reader(run)) for run in runs]
        made = make_report(readers, allow_changes)
        if as_json:
            print(files.as_json(made.to_dict()))
        else:
            terminal.print_report(console(), made, terminal.FULL)
        if page := common.write_page(made, readers):
            tell(f"Wrote {page}, which also has the figures and each agent's behaviour.")
    if export:
        from werewolf_sim.display.html_report import export_report

        if left_out := export_report(made, export):
            tell(
                f"There is no PDF of {', '.join(left_out)}, since no Chinese font is installed. "
                "Use the SVG, or install Noto Sans CJK and delete matplotlib's font cache."
            )
        tell(f"Wrote the figures and tables to {export}.")
