"""`werewolf quiz`."""

import sys
from contextlib import redirect_stdout, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from werewolf_sim.base.errors import RunError, WerewolfError
from werewolf_sim.base.safe import for_terminal
from werewolf_sim.cli import common
from werewolf_sim.cli.common import tell
from werewolf_sim.display.commands import command

if TYPE_CHECKING:
    from werewolf_sim.store.reader import Reader
    from werewolf_sim.studies.quiz.sitting import QuizResult


def quiz(
    run: common.RunFolder,
    agent: Annotated[
        list[str], Option("--agent", metavar="AGENT", help="Who is examined. Repeat it to compare.")
    ],
    task: Annotated[
        str, Option(metavar="vote|deceive|persuade", help="The skill to examine.")
    ] = "vote",
    listener: Annotated[
        str | None,
        Option(metavar="AGENT|fitted", help="Who hears the speeches. For persuade: fitted."),
    ] = None,
    unseen: Annotated[
        bool, Option("--unseen", help="Leave out the games that the bots were fitted on.")
    ] = False,
    stop: Annotated[
        str | None, Option(metavar="decided", help="Stop once the comparisons are settled.")
    ] = None,
    margin: Annotated[
        float | None,
        Option(metavar="SHARE", help="A gap under this counts as none. Default: 0.05."),
    ] = None,
    dry_run: common.DryRun = False,
    as_json: common.Json = False,
    limit: Annotated[
        int | None, Option(min=1, metavar="N", help="Ask a sample of N positions.")
    ] = None,
    experiment: common.AgentsFrom = None,
    model: common.Model = None,
    base_url: common.BaseUrl = None,
    api_key_env: common.KeyVariable = None,
    budget: common.Budget = None,
    lang: common.Language = None,
    out: Annotated[
        Path | None,
        Option(metavar="FOLDER", help="Where the calls and the page go. Default: in RUN/quiz."),
    ] = None,
    allow_changes: common.AllowChanges = False,
    allow_unusable: common.AllowUnusable = False,
    plugin: common.Plugins = None,
) -> None:
    """Examine agents' votes or speeches in a run's positions."""
    from werewolf_sim.display.dry_run import Work, estimate_text
    from werewolf_sim.display.progress import ProgressBar
    from werewolf_sim.experiment.casting import Casting
    from werewolf_sim.store.database import QUIZ_FOLDER
    from werewolf_sim.store.reader import Reader
    from werewolf_sim.studies.quiz.plan import plan_quiz
    from werewolf_sim.studies.quiz.sitting import take_quiz

    common.refuse_dry_json(dry_run, as_json)
    casting = Casting(experiment, model, base_url, api_key_env, allow_unusable)
    with Reader(run, [*casting.plugins, *(plugin or ())]) as reader:
        quiz = plan_quiz(
            reader,
            agent,
            casting,
            task=task,
            listener=listener,
            limit=limit,
            unseen=unseen,
            language=lang,
            budget=budget,
            stop=stop,
            margin=margin,
            out=out,
            allow_changes=allow_changes,
        )
        if dry_run:
            print(f"Positions to ask: {len(quiz.keys):,}.")
            # The positions of one deal are alike, so each deal is counted as one trial.
            trials = len({key.order for key in quiz.keys}) / max(1, len(quiz.keys))
            work = Work("positions", len(quiz.keys), 0, "a score, at its widest,", trials)
            print(estimate_text(quiz.estimate(reader), work, quiz.budget))
            return
        folder = out or reader.folder / QUIZ_FOLDER
        with common.resumable(folder), ProgressBar("positions") as bar, redirect_stdout(sys.stderr):
            result = take_quiz(reader, quiz, allow_changes, bar.update)
        _show(result, as_json, reader, folder)


def _show(result: "QuizResult", as_json: bool, run: "Reader", folder: Path) -> None:
    from werewolf_sim.display import files, quiz_page, terminal
    from werewolf_sim.models.job_state import how_to_go_on
    from werewolf_sim.store.database import QUIZ_FOLDER
    from werewolf_sim.studies.quiz.sheet import sheet_text

    summary = result.to_dict()
    tables = quiz_page.quiz_tables(result, summary)
    if as_json:
        print(files.as_json(summary))
    else:
        print(for_terminal(quiz_page.headline(result)) + "\n")
        for table in tables.values():
            terminal.print_table(common.console(), table)
    for note in result.notes:
        tell(f"Note: {note}")
    try:
        html = quiz_page.quiz_html(result, tables, run.folder)
        page = files.write_beside(folder / f"{result.quiz.task}.html", html)
        calls = f" The calls are stored in {folder}." if result.quiz.folders else ""
        tell(f"Every answer is in {page}.{calls}")
    except WerewolfError as error:
        tell(f"The page was not written. {error} Choose a folder with --out.")
    with suppress(WerewolfError):  # A run that cannot be written to can still be quizzed.
        sheet = sheet_text(run, quiz_page.headline(result), result.marked)
        files.write_beside(run.folder / QUIZ_FOLDER / f"{result.quiz.task}.json", sheet)
        tell(f"To see each answer in its position: {command('view', run.folder)}")
    if result.stopped:
        raise RunError(
            f"{summary['unanswered']:,} positions are unanswered: {result.stopped}. "
            f"{how_to_go_on(result.stopped)}"
        )
