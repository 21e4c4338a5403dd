"""`werewolf fork`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from werewolf_sim.cli import common
from werewolf_sim.cli.common import tell
from werewolf_sim.errors import InputError

if TYPE_CHECKING:
    from werewolf_sim.cli.casting import Casting
    from werewolf_sim.store.reader import Reader


def fork(
    run: common.RunFolder,
    game: common.GameNumber,
    at: Annotated[int, Option(metavar="DECISION", help="The number that `show` gives it.")],
    out: Annotated[Path, Option(metavar="RUN", help="Where to store the new games.")],
    force: Annotated[
        str | None,
        Option(metavar="ACTION", help='Force that decision: "pass", "poison 5", or JSON.'),
    ] = None,
    seat: common.Seats = None,
    agent: Annotated[
        str | None, Option("--agent", metavar="AGENT", help="Who plays all other seats.")
    ] = None,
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
) -> None:
    """Play on from one decision of a game, many times."""
    from werewolf_sim.cli.casting import Casting
    from werewolf_sim.display.progress import ProgressBar
    from werewolf_sim.runner.fork import fork_at, parse_forced
    from werewolf_sim.runner.plan import Plan
    from werewolf_sim.runner.roster import load_roster, refuse_people
    from werewolf_sim.runner.tournament import RunOptions, play_plan
    from werewolf_sim.store.reader import Reader

    casting = Casting(experiment, model, base_url, api_key_env, allow_unusable)
    with Reader(run) as reader:
        source, language = reader.transcript(game), reader.meta.language
        chosen = casting.seats(seat, source.board.size)
        lineup = tuple(
            chosen.get(number) or casting.cast(agent or _stand_in(reader, held.agent, casting))
            for number, held in enumerate(reader.game(game).seat_list(), 1)
        )
    casting.check_flags_used()
    budget = casting.budget if budget is None else budget
    refuse_people(casting.specs)
    schedule = fork_at(source, at, parse_forced(force) if force else None, lineup, seed)
    roster = load_roster(casting.specs, language, source.board)
    origin = f"Forked from game {game} of {run.name}. {schedule.describe(at)}"
    plan = Plan(schedule, roster, language, games, budget, notes=(origin,))
    with common.resumable(out), ProgressBar("games") as bar:
        unfinished = play_plan(plan, out, RunOptions(workers, None, allow_changes, bar.update))
    common.conclude(out, unfinished)


def _stand_in(reader: "Reader", name: str, casting: "Casting") -> str:
    """Who plays on for a seat's agent. A run may be a stranger's, so no code or server that it
    names is used unless the user names it too."""
    from werewolf_sim.runner.agent_code import BOTS
    from werewolf_sim.runner.experiment import parse_agent
    from werewolf_sim.runner.plan import RESOLVED

    kind = reader.meta.agents.get(name, {}).get("type")
    if name in casting.named:
        return name
    if kind in BOTS:
        casting.named[name] = parse_agent(name, kind, Path.cwd())
        return name
    if kind in ("human", "recorded"):
        if "heuristic" not in casting.specs:
            tell("heuristic plays on for the recorded players. Choose another with --agent.")
        return "heuristic"
    resolved = reader.folder / RESOLVED
    own = (
        f"--experiment {resolved} if you trust this run"
        if resolved.is_file()
        else "--experiment FILE"
    )
    raise InputError(
        f"The agent {name!r} is not a built-in bot, and nothing that a run names is executed or "
        f"called unasked. Give {own}, or seat another with --agent or --seat."
    )
