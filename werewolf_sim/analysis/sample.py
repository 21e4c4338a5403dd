"""The games of one or more runs as one sample, handed out in chunks of whole deals."""

import heapq
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, groupby
from typing import NamedTuple

import msgspec
import numpy as np
import pandas as pd

from werewolf_sim.engine.roles import WOLVES
from werewolf_sim.errors import InputError
from werewolf_sim.store.reader import Reader
from werewolf_sim.store.rows import GameRow, Meta, Seat
from werewolf_sim.store.tallies import FIELDS

_CHUNK_GAMES = 1500


class Played(NamedTuple):
    """A finished game. `complete` says whether the rest of its deal is finished too."""

    row: GameRow
    seats: list[Seat]
    meta: Meta
    complete: bool


@dataclass
class Counts:
    winners: Counter[str] = field(default_factory=Counter)
    deals: int = 0
    repeated: int = 0
    undecided: int = 0
    in_incomplete_deals: int = 0


def check_combinable(runs: Sequence[Reader]) -> None:
    first = runs[0]
    known: dict[str, Reader] = {}
    for run in runs:
        if run.meta.design == "quiz":
            raise InputError(f"{run.folder} holds a quiz's calls, not games. Use `werewolf quiz`.")
        pair = f"{first.folder} and {run.folder} cannot be reported together"
        designs = {first.meta.design, run.meta.design}
        if len(designs) > 1 and designs & {"fork", "seat"}:
            raise InputError(f"{pair}: their designs are {' and '.join(sorted(designs))}.")
        for key in ("background", "position"):
            if first.meta.schedule.get(key) != run.meta.schedule.get(key):
                raise InputError(f"{pair}: their {key}s differ.")
        if differing := _differing_rules(first.meta, run.meta):
            raise InputError(f"{pair}: they differ in {', '.join(differing)}.")
        for name, identity in run.meta.agents.items():
            other = known.setdefault(name, run)
            theirs = other.meta.agents[name]
            if keys := [key for key in identity | theirs if identity.get(key) != theirs.get(key)]:
                raise InputError(
                    f"{other.folder} and {run.folder} have different agents named {name!r}: they "
                    f"differ in {', '.join(keys)}. Give each its own name, or report them apart."
                )


def _differing_rules(one: Meta, other: Meta) -> list[str]:
    def rules(meta: Meta) -> dict[str, set[object]]:
        names = meta.boards[0].settings.__struct_fields__
        settings = {name: {getattr(b.settings, name) for b in meta.boards} for name in names}
        return {"the board": {board.cards for board in meta.boards}, **settings}

    ours, theirs = rules(one), rules(other)
    return [name for name in ours if ours[name] != theirs[name]]


def deals_of(runs: Sequence[Reader], counts: Counts) -> Iterator[list[Played]]:
    """Each deal's games, from whichever runs hold them. A game in two runs counts once."""
    streams = [_played(run) for run in runs]
    merged = heapq.merge(*streams, key=lambda game: game.row.unit)
    for _, games in groupby(merged, key=lambda game: game.row.unit):
        distinct: dict[tuple[Seat, ...], Played] = {}
        for game in sorted(games, key=lambda game: not game.complete):
            if game.row.winner is None:
                counts.undecided += 1
            elif distinct.setdefault(_seating(game), game) is not game:
                counts.repeated += 1
            else:
                counts.winners[game.row.winner] += 1
                counts.in_incomplete_deals += not game.complete
        if distinct:
            counts.deals += 1
            yield list(distinct.values())


def _seating(game: Played) -> tuple[Seat, ...]:
    # Sides are left out, since a model's Cupid may link others when the game is played again.
    return tuple([Seat(seat.agent, seat.role, "") for seat in game.seats])


def _played(run: Reader) -> Iterator[Played]:
    for _, group in groupby(run.games(by_unit=True), key=lambda row: row.unit):
        rows = list(group)
        for row in rows:
            yield Played(row, row.seat_list(), run.meta, len(rows) >= run.meta.per_deal)


def in_chunks(deals: Iterable[list[Played]]) -> Iterator[list[Played]]:
    chunk: list[Played] = []
    for games in deals:
        chunk += games
        if len(chunk) >= _CHUNK_GAMES:
            yield chunk
            chunk = []
    if chunk:
        yield chunk


def matchup_of(game: Played) -> tuple[str, str] | None:
    """The wolves' agent and the good side's, if the game was set up as one against the other."""
    wolves = {seat.agent for seat in game.seats if seat.role in WOLVES}
    good = {seat.agent for seat in game.seats if seat.role not in WOLVES}
    if game.meta.design in ("mixed", "seat") or len(wolves) > 1 or len(good) > 1:
        return None
    return wolves.pop(), good.pop()


def seats_frame(games: Sequence[Played]) -> pd.DataFrame:
    """A row for each seat that is compared: the background of a `seat` design is left out.

    `company` is what a seat must share with another agent's for the two to be compared.
    """
    rows, tallies = [], []
    for index, game in enumerate(games):
        unit, winner, matchup = game.row.unit, game.row.winner, matchup_of(game)
        background = game.meta.schedule.get("background")
        table = background or "\0".join(sorted(game.meta.agents))
        counted = msgspec.json.decode(game.row.tallies)
        for number, seat in enumerate(game.seats, 1):
            if seat.agent != background:
                team = "wolves" if seat.role in WOLVES else "good"
                opponent = matchup and matchup[team == "wolves"]
                place = (index, unit, game.complete, number, seat.agent, seat.role, seat.side, team)
                rows.append((*place, opponent, opponent or "\0" + table, winner == seat.side))
                tallies.append(counted[number - 1])
    columns = "game unit complete seat agent role side team opponent company won"
    frame = pd.DataFrame(rows, columns=columns.split()).assign(one=1)
    numbers = np.fromiter(chain.from_iterable(tallies), float).reshape(len(rows), len(FIELDS))
    return pd.concat([frame, pd.DataFrame(numbers, columns=list(FIELDS))], axis=1)


def matchups_frame(games: Sequence[Played]) -> pd.DataFrame:
    rows = [
        (index, game.row.unit, *matchup, game.row.winner == "wolves", 1)
        for index, game in enumerate(games)
        if (matchup := matchup_of(game))
    ]
    return pd.DataFrame(rows, columns=["game", "unit", "wolves", "good", "won", "one"])
