"""`werewolf verify`."""

from werewolf_sim.base.errors import RunError
from werewolf_sim.base.safe import for_terminal
from werewolf_sim.cli import common


def verify(run: common.RunFolder, plugin: common.Plugins = None) -> None:
    """Check that a run is whole, and that its games replay as they are stored."""
    from werewolf_sim.engine.replay import playable
    from werewolf_sim.store.reader import Reader
    from werewolf_sim.store.verify import faults_of

    faults = 0
    with Reader(run, plugin or ()) as reader:
        for board in reader.meta.boards:
            playable(board, reader.ruleset)
        games, folders = reader.count("games"), [reader.folder, *reader.inner_stores()]
    for folder in folders:
        with Reader(folder, plugin or ()) as store:
            for fault in faults_of(store):
                faults += 1
                print(for_terminal(fault if folder == folders[0] else f"In {folder}: {fault}"))
    if faults:
        raise RunError(
            f"The run has {faults:,} {'fault' if faults == 1 else 'faults'}. "
            "If it was copied, copy the whole folder again."
        )
    print(f"All {games:,} games replay to the stored events, and the store is whole.")
