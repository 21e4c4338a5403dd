"""`werewolf bench`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from werewolf_sim.base.errors import InputError
from werewolf_sim.cli import common


def bench(
    model: Annotated[str | None, Option(metavar="NAME", help="The model to rank.")] = None,
    table: Annotated[
        str | None,
        Option(metavar="MODEL|AGENT", help="Who holds the other seats. Default: the bot bayes."),
    ] = None,
    budget: common.Budget = None,
    deals: Annotated[
        int | None, Option(min=1, max=100_000, metavar="N", help="Play at most N. Default: 1,000.")
    ] = None,
    board: Annotated[
        str, Option("--board", metavar="BOARD", help="Benches on other boards are not comparable.")
    ] = "mini-mafia-4",
    dry_run: common.DryRun = False,
    out: Annotated[Path | None, Option(metavar="RUN", help="Default: results/bench-….")] = None,
    base_url: common.BaseUrl = None,
    api_key_env: common.KeyVariable = None,
    agent: Annotated[
        str | None, Option("--agent", metavar="AGENT", help="Rank this agent in place of a model.")
    ] = None,
    experiment: common.AgentsFrom = None,
    allow_unusable: common.AllowUnusable = False,
) -> None:
    """Measure how good a model is in each role, on a frozen suite."""
    from werewolf_sim.display.dry_run import plan_estimate
    from werewolf_sim.display.progress import ProgressBar
    from werewolf_sim.experiment.casting import Casting
    from werewolf_sim.runner.rehearsal import games_left
    from werewolf_sim.runner.tournament import RunOptions, play_plan
    from werewolf_sim.studies.bench import MOST_DEALS, default_folder, plan_bench, play_bench

    casting = Casting(experiment, model, base_url, api_key_env, allow_unusable)
    budget = casting.budget if budget is None else budget
    plan = plan_bench(casting, agent, table, board, deals or MOST_DEALS, budget)
    folder = out or default_folder(plan)
    if dry_run:
        print(plan_estimate(plan, folder))
        return
    if budget is None and not deals and any(each.is_model for each in plan.roster.values()):
        raise InputError(
            "Say how much to spend with --budget-usd, or how much to play with --deals."
        )
    with common.resumable(folder), ProgressBar("games") as bar:
        options = RunOptions(watch=bar.update)
        unfinished = play_bench(plan, folder, lambda part: play_plan(part, folder, options))
    common.conclude(folder, unfinished)
    if games_left(plan, folder):
        common.tell("The budget ended this bench. A larger --budget-usd extends it.")
