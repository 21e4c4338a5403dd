"""`werewolf verify`."""

from werewolf_sim.cli import common
from werewolf_sim.errors import InputError, RunError
from werewolf_sim.wording.safe import for_terminal


def verify(run: common.RunFolder, plugin: common.Plugins = None) -> None:
    """Replay a run's games, and name the first event that differs."""
    from werewolf_sim.engine.replay import playable
    from werewolf_sim.store.reader import Reader
    from werewolf_sim.store.verify import verify_game

    games = differing = 0
    with Reader(run, plugin or ()) as reader:
        for board in reader.meta.boards:
            playable(board, reader.ruleset)
        for row in reader.games():
            games += 1
            try:
                verify_game(reader, row)
            except InputError as error:
                differing += 1
                print(for_terminal(f"Game {row.game}: {error}"))
    if differing:
        raise RunError(f"{differing:,} of {games:,} games do not replay as they are stored.")
    print(f"All {games:,} games replay to the stored events.")
