"""`werewolf annotate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from werewolf_sim.cli import common
from werewolf_sim.cli.common import tell
from werewolf_sim.display.commands import command
from werewolf_sim.errors import RunError
from werewolf_sim.wording.safe import for_terminal

if TYPE_CHECKING:
    from werewolf_sim.store.reader import Reader
    from werewolf_sim.studies.annotation.job import Job


def annotate(
    run: common.RunFolder,
    file: Annotated[Path, Argument(metavar="FILE.toml", help="A judge or a probe.")],
    model: common.Model = None,
    base_url: common.BaseUrl = None,
    api_key_env: common.KeyVariable = None,
    agent: Annotated[
        list[str] | None, Option("--agent", metavar="AGENT", help="A model of --experiment.")
    ] = None,
    experiment: common.AgentsFrom = None,
    game: Annotated[
        list[int] | None, Option(metavar="N", help="Only this game. Repeat it for more.")
    ] = None,
    limit: Annotated[int | None, Option(min=1, metavar="N", help="Ask a sample of N.")] = None,
    check: Annotated[
        bool, Option("--check", help="Ask only of speeches that are known to be lies or true.")
    ] = False,
    name: Annotated[
        str | None, Option("--name", metavar="NAME", help="For the answers. Default: the file's.")
    ] = None,
    dry_run: common.DryRun = False,
    as_json: common.Json = False,
    budget: common.Budget = None,
    lang: common.Language = None,
    allow_changes: common.AllowChanges = False,
    allow_unusable: common.AllowUnusable = False,
    plugin: common.Plugins = None,
) -> None:
    """Have a model label a run's speeches or games, or answer for its seats."""
    from werewolf_sim.display.dry_run import estimate_lines
    from werewolf_sim.display.progress import ProgressBar
    from werewolf_sim.experiment.casting import Casting
    from werewolf_sim.llm.ledger import how_to_go_on
    from werewolf_sim.store.reader import Reader
    from werewolf_sim.studies.annotation.file import load_annotation
    from werewolf_sim.studies.annotation.job import estimate_job, plan_job, run_job

    common.refuse_dry_json(dry_run, as_json)
    annotation = load_annotation(file, name)
    casting = Casting(experiment, model, base_url, api_key_env, allow_unusable)
    with Reader(run, [*casting.plugins, *(plugin or ())]) as reader:
        job = plan_job(
            reader,
            annotation,
            agent or (),
            casting,
            games=game or (),
            limit=limit,
            only_known=check,
            language=lang,
            budget=budget,
            allow_changes=allow_changes,
        )
        if dry_run:
            _print_first_prompt(reader, job)
            print(for_terminal("\n".join(estimate_lines(estimate_job(reader, job), "questions"))))
            return
        with common.resumable(job.folder), ProgressBar("questions") as bar:
            stopped = run_job(reader, job, allow_changes, bar.update)
        _show(reader, job, as_json)
    if stopped:
        raise RunError(f"Questions are unanswered: {stopped}. {how_to_go_on(stopped)}")


def _print_first_prompt(run: "Reader", job: "Job") -> None:
    from werewolf_sim.display.transcript import print_messages
    from werewolf_sim.studies.annotation.job import replayed

    first = job.queries[0]
    annotator = job.annotator(first, replayed(run, first.moment.game), None)
    print(f"The first of {len(job.queries):,} questions:")
    print_messages(common.console(), annotator.messages(annotator.view))


def _show(run: "Reader", job: "Job", as_json: bool) -> None:
    from werewolf_sim.analysis.labels import summarise_answers
    from werewolf_sim.analysis.report import records_of
    from werewolf_sim.display import files, study_tables, terminal

    name, (answered, calls) = job.annotation.name, job.stored()
    labels, checks = (table[table["study"] == name] for table in summarise_answers([run]))
    if as_json:
        costs = [call.cost for call in calls]
        summary = {
            "study": name,
            "models": {own: entrant.spec.model for own, entrant in job.roster.items()},
            "questions": len(job.queries),
            "unanswered": len(set(job.queries) - answered),
            "calls": len(calls),
            "cost": None if None in costs else sum(filter(None, costs)),
        }
        tables = {"labels": records_of(labels), "judge_checks": records_of(checks)}
        print(files.as_json(summary | tables))
        return
    for table in (study_tables.labels(labels), study_tables.judge_checks(checks)):
        if table.rows:
            terminal.print_table(common.console(), table)
    if labels.loc[labels["value"] == "unusable", "rate"].any():
        tell("Note: the unusable answers are stored empty, and no other row counts them.")
    tell(
        f"{len(answered):,} model-labelled answers are stored in {job.folder}. Next:\n"
        f"  {command('view', run.folder)}\n  {command('export', run.folder, 'answers')}"
    )
