"""Checking that a stored game is what today's engine makes of its decisions."""

from msgspec import structs

from werewolf_sim.engine.game import transcript_of
from werewolf_sim.engine.replay import ReplayError, playable, retrace
from werewolf_sim.store.reader import Reader
from werewolf_sim.store.rows import GameRow, pack_game


def verify_game(run: Reader, row: GameRow) -> None:
    """Raises an InputError that names the first difference, in its events or in its summary."""
    stored = run.transcript(row.game)
    *_, (game, _) = retrace(structs.replace(stored, board=playable(stored.board, run.ruleset)))
    if transcript_of(game).sides != stored.sides:
        raise ReplayError("its seats' sides do not match its events.")
    lineup = [seat.agent for seat in row.seat_list()]
    if len(lineup) != len(stored.roles):
        raise ReplayError("its summary and its transcript differ in their seats.")
    rebuilt = pack_game(row.game, row.deal, row.deal_key, lineup, stored, row.label).row
    for field, old, new in zip(row._fields, row, rebuilt, strict=True):
        if old != new:
            raise ReplayError(f"its summary's {field} does not match its transcript.")
