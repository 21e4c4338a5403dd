"""`werewolf annotate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from werewolf_sim.base.errors import RunError
from werewolf_sim.cli import common
from werewolf_sim.cli.common import tell
from werewolf_sim.display.commands import command

if TYPE_CHECKING:
    from werewolf_sim.store.reader import Reader
    from werewolf_sim.studies.annotation.asking import AnnotationPlan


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
    from werewolf_sim.display.dry_run import Work, estimate_text
    from werewolf_sim.display.progress import ProgressBar
    from werewolf_sim.experiment.casting import Casting
    from werewolf_sim.models.job_state import how_to_go_on
    from werewolf_sim.store.reader import Reader
    from werewolf_sim.studies.annotation.asking import plan_annotation, run_annotation
    from werewolf_sim.studies.annotation.file import load_annotation

    common.refuse_dry_json(dry_run, as_json)
    annotation = load_annotation(file, name)
    casting = Casting(experiment, model, base_url, api_key_env, allow_unusable)
    with Reader(run, [*casting.plugins, *(plugin or ())]) as reader:
        plan = plan_annotation(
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
            _print_first_prompt(reader, plan)
            left, asked = len(plan.unanswered()), len(plan.queries)
            trials = len({query.moment.game for query in plan.queries}) / max(1, asked)
            work = Work("questions", left, asked - left, "a share, at its widest,", trials)
            print(estimate_text(plan.estimate(reader), work, plan.budget))
            return
        with common.resumable(plan.folder), ProgressBar("questions") as bar:
            stopped = run_annotation(reader, plan, allow_changes, bar.update)
        _show(reader, plan, as_json)
    if stopped:
        raise RunError(f"Questions are unanswered: {stopped}. {how_to_go_on(stopped)}")


def _print_first_prompt(run: "Reader", plan: "AnnotationPlan") -> None:
    from werewolf_sim.display.transcript import print_messages
    from werewolf_sim.studies.annotation.asking import replayed

    first = plan.queries[0]
    annotator = plan.annotator(first, replayed(run, first.moment.game), None)
    print(f"The first of {len(plan.queries):,} questions:")
    print_messages(common.console(), annotator.messages(annotator.view))


def _show(run: "Reader", plan: "AnnotationPlan", as_json: bool) -> None:
    from werewolf_sim.analysis.labels import summarise_answers
    from werewolf_sim.analysis.report import records_of
    from werewolf_sim.analysis.usage import calls_in, spent_by
    from werewolf_sim.display import files, study_tables, terminal
    from werewolf_sim.display.report_tables import model_calls

    name, unanswered = plan.annotation.name, len(plan.unanswered())
    # Until an edited question has all its answers, the stored ones are the old question's.
    has_own = unanswered < len(plan.queries)
    everything = summarise_answers([run])
    # A difference belongs to this study if either of its sides does, or if it is within it.
    named = everything["label_differences"][["among", "one", "other"]]
    is_own = named.map(lambda judge: str(judge).startswith(f"{name} (")).any(axis=1)
    tables = {
        key: own[has_own & (own["study"] == name if "study" in own else is_own)]
        for key, own in everything.items()
    }
    if len(tables["wolf_guesses"]) and not as_json:  # Monitors are read side by side.
        tables["wolf_guesses"] = everything["wolf_guesses"]
    models, notes = calls_in([plan.folder])
    if tables["labels"].query("value == 'unusable'")["rate"].any():
        notes.append("The unusable answers are stored empty, and no other row counts them.")
    if as_json:
        summary = {"study": name, "questions": len(plan.queries), "unanswered": unanswered}
        rows = {key: records_of(table) for key, table in (tables | {"models": models}).items()}
        print(files.as_json(summary | spent_by(models) | rows | {"notes": notes}))
        return
    tables["labels_by_role"] = tables["labels_by_role"][:0]
    tables["label_differences"] = tables["label_differences"].query("between != 'agents'")
    for table in (model_calls(models), *study_tables.answer_tables(tables)):
        if table.rows:
            terminal.print_table(common.console(), table)
    for note in notes:
        tell(f"Note: {note}")
    tell(
        f"{len(plan.stored()[1]):,} model-labelled answers are stored in {plan.folder}. Next:\n"
        f"  {command('view', run.folder)}\n  {command('export', run.folder, 'answers')}"
    )
