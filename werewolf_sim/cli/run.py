"""`werewolf run`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from werewolf_sim.base.errors import RunError
from werewolf_sim.base.safe import for_terminal
from werewolf_sim.cli import common
from werewolf_sim.cli.common import console, tell
from werewolf_sim.display.commands import command

if TYPE_CHECKING:
    from werewolf_sim.experiment.plan import Plan


def run(
    experiment: Annotated[Path, Argument(metavar="EXPERIMENT.toml", help="An experiment file.")],
    out: common.ExperimentOut = None,
    games: common.ExperimentGames = None,
    workers: common.Workers = None,
    budget: common.Budget = None,
    dry_run: common.DryRun = False,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Play on a Dask cluster.")
    ] = None,
    allow_changes: common.AllowChanges = False,
    allow_unusable: common.AllowUnusable = False,
) -> None:
    """Play an experiment, or resume or extend it."""
    from werewolf_sim.display.progress import ProgressBar
    from werewolf_sim.experiment.file import default_folder, load_experiment
    from werewolf_sim.experiment.plan import plan_of
    from werewolf_sim.runner.stalls import AgentError
    from werewolf_sim.runner.tournament import RunOptions, play_plan

    plan = plan_of(load_experiment(experiment, games), allow_unusable)
    if budget is not None:
        plan = replace(plan, budget=budget)
    folder = out or default_folder(experiment)
    if dry_run:
        from werewolf_sim.display.dry_run import plan_estimate

        _print_first_prompts(plan)
        print(plan_estimate(plan, folder))
    for warning in plan.warnings():
        tell(f"Note: {warning}")
    if dry_run:
        return
    try:
        with common.resumable(folder), ProgressBar("games") as bar:
            unfinished = play_plan(
                plan, folder, RunOptions(workers, scheduler, allow_changes, bar.update)
            )
    except AgentError as error:
        # Replaying in the run's own folder restores the agents' memories and reuses paid calls.
        seated = [plan.roster[name] for name in plan.schedule.fixture(error.game).lineup]
        store = ["--out", folder] if any(each.is_model or each.remembers for each in seated) else []
        again = command("play", "--experiment", experiment, "--game", error.game, *store)
        raise RunError(
            f"{error}\nFinished games are kept in {folder}. To reproduce it: {again}"
        ) from error
    common.conclude(folder, unfinished)


def _print_first_prompts(plan: "Plan") -> None:
    """Print the first model's prompt in full, and each other model's as a difference from it."""
    from werewolf_sim.display.transcript import print_messages
    from werewolf_sim.language.prompter import difference

    game = plan.schedule.start(plan.schedule.fixture(1))
    view, first = game.observe(game.pending[0]), None
    for name, entrant in plan.roster.items():
        if not entrant.is_model:
            continue
        messages = entrant.prompter.messages(view)
        text = "\n".join(message["content"] for message in messages)
        if first is None:
            first = name, text
            print(f"A prompt as {name} would get it:")
            print_messages(console(), messages)
        elif changes := difference(first[1], text):
            print(for_terminal(f"For {name} it differs from {first[0]}'s:\n{changes}"))
        else:
            print(f"For {name} this prompt is the same as {first[0]}'s.")
        print()
