"""In a `seat` design, how the background itself does in the seat that the others take."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import NamedTuple

import pandas as pd

from werewolf_sim.analysis.intervals import Rates
from werewolf_sim.analysis.sample import GameTotals, Played, deals_of
from werewolf_sim.store.database import BACKGROUND_FOLDER, FILE_NAME
from werewolf_sim.store.reader import Reader

COLUMNS = ["agent", "role", "games", "deals", "rate", "low", "high"]


class _Result(NamedTuple):
    agent: str
    role: str
    deal_key: int
    board: str | None
    won: bool


def background_rates(runs: Sequence[Reader]) -> pd.DataFrame:
    """A row for each role, from the games that the background played alone on the runs' deals."""
    # A deal that is in several runs counts once.
    distinct = {(row.deal_key, row.board): row for run in runs for row in _results(run)}
    rates = Rates(["agent", "role"], {"won": ("won", "one")})
    seats = pd.DataFrame(list(distinct.values()), columns=_Result._fields)
    rates.add(seats.assign(game=seats.index, one=1))
    return rates.table("won", once_a_game=True)[COLUMNS]


def games_alone(runs: Sequence[Reader]) -> Iterator[list[Played]]:
    """The games in the runs' background folders, by deal."""
    with ExitStack() as stack:
        folders = [run.folder / BACKGROUND_FOLDER for run in runs if run.meta.background]
        alone = [stack.enter_context(Reader(f)) for f in folders if (f / FILE_NAME).is_file()]
        yield from deals_of(alone, GameTotals())


def _results(run: Reader) -> Iterator[_Result]:
    name, folder = run.meta.background, run.folder / BACKGROUND_FOLDER
    if not (name and (folder / FILE_NAME).is_file()):
        return
    compared_seat = {
        (row.deal_key, run.meta.label_of(row.game)): next(
            (n for n, seat in enumerate(row.seat_list()) if seat.agent != name), 0
        )
        for row in run.counted_games()
    }
    with Reader(folder) as alone:
        for row in alone.games():
            if (ids := (row.deal_key, alone.meta.label_of(row.game))) in compared_seat:
                seat = row.seat_list()[compared_seat[ids]]
                yield _Result(name, seat.role, *ids, seat.side == row.winner)
