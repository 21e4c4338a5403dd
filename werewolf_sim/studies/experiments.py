"""Playing an experiment under its own rule for when to stop."""

from dataclasses import replace
from pathlib import Path

from werewolf_sim.experiment.plan import Plan
from werewolf_sim.runner.tournament import RunOptions, play_plan


def play_until_done(plan: Plan, folder: Path, options: RunOptions) -> str | None:
    """Like `play_plan`, which cannot itself judge results. Returns why games were left unfinished."""
    if plan.margin is not None:
        from werewolf_sim.analysis.stopping import StopRule

        options = replace(options, stop_rule=StopRule(plan.meta(), plan.margin))
    return play_plan(plan, folder, options)
