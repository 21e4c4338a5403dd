"""`werewolf verify`."""

from werewolf_sim.cli import common
from werewolf_sim.errors import InputError, RunError
from werewolf_sim.wording.safe import for_terminal


def verify(run: common.RunFolder) -> None:
    """Replay a run's games, and name the first event that differs."""
    from werewolf_sim.store.reader import Reader
    from werewolf_sim.store.verify import first_difference

    games = differing = 0
    with Reader(run) as reader:
        for row in reader.games():
            try:
                problem = first_difference(row, reader.transcript(row.game))
            except InputError as error:
                problem = str(error)
            games, differing = games + 1, differing + bool(problem)
            if problem:
                print(for_terminal(f"Game {row.game}: {problem}"))
    if differing:
        raise RunError(f"{differing:,} of {games:,} games do not replay as they are stored.")
    print(f"All {games:,} games replay to the stored events.")
