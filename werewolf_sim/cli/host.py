"""`werewolf host`."""

import secrets
import signal
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from werewolf_sim.base.safe import for_terminal
from werewolf_sim.cli import common
from werewolf_sim.cli.common import tell

if TYPE_CHECKING:
    from werewolf_sim.web.host.people import Person


_SHORTEST_SECRET_SEED = 10**15  # Whoever guesses the seed can work out every deal.


def host(
    experiment: Annotated[Path, Argument(metavar="EXPERIMENT.toml", help="One with human seats.")],
    out: common.ExperimentOut = None,
    games: common.ExperimentGames = None,
    port: Annotated[
        int | None, Option(min=0, max=65535, metavar="N", help="Default: 8766, or any free one.")
    ] = None,
    listen: Annotated[
        str, Option(metavar="ADDRESS", help="Open it to a network, on this address of yours.")
    ] = "127.0.0.1",
    url: Annotated[
        str | None, Option("--url", metavar="URL", help="What people open, if it is another.")
    ] = None,
    budget: common.Budget = None,
    allow_changes: common.AllowChanges = False,
    allow_unusable: common.AllowUnusable = False,
) -> None:
    """Play an experiment with people, who each get a private link. The same command resumes it."""
    from dataclasses import replace

    from werewolf_sim.display.progress import ProgressBar
    from werewolf_sim.experiment.file import default_folder, load_experiment
    from werewolf_sim.experiment.plan import plan_of
    from werewolf_sim.experiment.spec import Hosting
    from werewolf_sim.runner.tournament import RunOptions, play_plan
    from werewolf_sim.web.host.venue import COMMANDS, Address, Host

    loaded, folder = load_experiment(experiment, games), out or default_folder(experiment)
    if abs(loaded.seed) < _SHORTEST_SECRET_SEED:
        seed = common.stored_seed(folder, default=_SHORTEST_SECRET_SEED + secrets.randbits(62))
        if seed != loaded.seed and "seed" in loaded.model_fields_set:
            tell(
                f"Note: players could guess seed = {loaded.seed}, so a secret seed deals the cards."
            )
        loaded = loaded.model_copy(update={"seed": seed})
    plan = plan_of(loaded, allow_unusable, with_people=True)
    if budget is not None:
        plan = replace(plan, budget=budget)

    def announce(person: "Person", link: str) -> None:
        print(
            for_terminal(f"{person.pseudonym} ({person.agent}, table {person.table}): {link}"),
            flush=True,
        )

    address = Address(listen, port, url)
    venue = Host(plan, loaded.host or Hosting(), address, announce, tell, _typed_lines())
    tell(COMMANDS)
    if hasattr(signal, "SIGTTIN"):  # Reading the terminal would otherwise stop a background job.
        signal.signal(signal.SIGTTIN, signal.SIG_IGN)
    with common.resumable(folder):
        try:
            with ProgressBar(None) as bar:
                options = RunOptions(allow_changes=allow_changes, watch=bar.update, venue=venue)
                unfinished = play_plan(plan, folder, options)
        except KeyboardInterrupt:  # It is the usual way to end a study whose people have gone.
            common.conclude(folder, None)
            raise
    common.conclude(folder, unfinished)


def _typed_lines() -> Iterator[str]:
    """Standard input without a buffer, whose lock a waiting thread would hold as Python exits."""
    with open(0, "rb", buffering=0, closefd=False) as typed:
        yield from (line.decode(errors="replace") for line in typed)
