"""In a `seat` design, how the background itself does in the seat that the others take."""

from collections.abc import Iterator, Sequence

import pandas as pd

from werewolf_sim.analysis.intervals import Rates
from werewolf_sim.store.database import BACKGROUND_FOLDER, FILE_NAME
from werewolf_sim.store.reader import Reader

COLUMNS = ["agent", "role", "games", "deals", "rate", "low", "high"]


def background_rates(runs: Sequence[Reader]) -> pd.DataFrame:
    """A row for each role, from the games that the background played alone on the runs' deals."""
    by_deal = {row[2]: row for run in runs for row in _results(run)}
    rates = Rates(["agent", "role"], {"won": ("won", "one")})
    seats = pd.DataFrame(list(by_deal.values()), columns=["agent", "role", "deal_key", "won"])
    rates.add(seats.assign(game=seats["deal_key"], one=1))
    return rates.table("won", once_a_game=True)[COLUMNS]


def _results(run: Reader) -> Iterator[tuple[str, str, int, bool]]:
    name, folder = run.meta.schedule.get("background"), run.folder / BACKGROUND_FOLDER
    if not (name and (folder / FILE_NAME).is_file()):
        return
    ranked_seat = {
        row.deal_key: next((n for n, seat in enumerate(row.seat_list()) if seat.agent != name), 0)
        for row in run.games()
        if row.deal <= (run.meta.decided or row.deal)
    }
    with Reader(folder) as alone:
        for row in alone.games():
            if row.deal_key in ranked_seat:
                seat = row.seat_list()[ranked_seat[row.deal_key]]
                yield name, seat.role, row.deal_key, seat.side == row.winner
