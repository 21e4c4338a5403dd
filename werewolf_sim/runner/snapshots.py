"""Storing the games under way as far as they have gone, so that they can be read meanwhile."""

import time

from werewolf_sim.engine.game import GameState, transcript_of
from werewolf_sim.experiment.schedule import Fixture
from werewolf_sim.store.rows import pack_so_far
from werewolf_sim.store.writer import Writer

_SECONDS_A_TURN = 0.005  # So many games may be under way that storing them all would slow the run.


class Snapshots:
    """Resuming never reads them: it replays the stored calls."""

    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._changed: dict[int, tuple[GameState, Fixture]] = {}

    def note(self, game: GameState, fixture: Fixture) -> None:
        self._changed[fixture.number] = game, fixture

    def forget(self, number: int) -> None:
        self._changed.pop(number, None)

    def store(self, every_one: bool = False) -> None:
        """Those that have waited longest come first."""
        packed, deadline = [], time.monotonic() + _SECONDS_A_TURN
        while self._changed and (every_one or time.monotonic() < deadline):
            game, fixture = self._changed.pop(next(iter(self._changed)))
            ids = fixture.number, fixture.deal, fixture.seed
            packed.append(pack_so_far(*ids, fixture.lineup, transcript_of(game)))
        if packed:
            self._writer.add_unfinished(packed)
