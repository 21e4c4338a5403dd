"""`werewolf fork`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from werewolf_sim.cli import common


def fork(
    run: common.RunFolder,
    game: common.GameNumber,
    at: Annotated[int, Option(metavar="DECISION", help="The number that `show` gives it.")],
    out: Annotated[Path, Option(metavar="RUN", help="Where to store the new games.")],
    force: Annotated[
        str | None,
        Option(
            metavar="ACTION", help='Force that decision: "pass", "poison 5", "all vote 5" or JSON.'
        ),
    ] = None,
    seat: common.Seats = None,
    agent: common.OtherSeats = None,
    games: Annotated[
        int, Option(min=1, max=10_000_000, metavar="N", help="How often to play on.")
    ] = 100,
    seed: Annotated[int, Option(metavar="N", help="Seeds the agents.")] = 0,
    experiment: common.AgentsFrom = None,
    model: common.Model = None,
    base_url: common.BaseUrl = None,
    api_key_env: common.KeyVariable = None,
    budget: common.Budget = None,
    workers: common.Workers = None,
    allow_changes: common.AllowChanges = False,
    allow_unusable: common.AllowUnusable = False,
    plugin: common.Plugins = None,
) -> None:
    """Play on from one decision of a game, many times."""
    from werewolf_sim.display.progress import ProgressBar
    from werewolf_sim.experiment.casting import Casting
    from werewolf_sim.runner.tournament import RunOptions, play_plan
    from werewolf_sim.store.reader import Reader
    from werewolf_sim.studies.fork import plan_fork

    casting = Casting(experiment, model, base_url, api_key_env, allow_unusable)
    with Reader(run, [*casting.plugins, *(plugin or ())]) as reader:
        plan = plan_fork(
            reader,
            game,
            at,
            casting,
            force=force,
            agent=agent,
            seats=common.pairs("--seat", "N=AGENT", seat),
            games=games,
            seed=seed,
            budget=budget,
        )
    with common.resumable(out), ProgressBar("games") as bar:
        unfinished = play_plan(plan, out, RunOptions(workers, None, allow_changes, bar.update))
    common.conclude(out, unfinished)
