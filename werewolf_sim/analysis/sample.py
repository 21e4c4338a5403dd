"""The games of one or more runs as one sample, handed out in chunks of whole deals."""

import heapq
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from typing import Any

import msgspec
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from werewolf_sim.base.errors import InputError
from werewolf_sim.engine.transcript import Transcript
from werewolf_sim.store.counts import FIELDS
from werewolf_sim.store.designs import lineup_key
from werewolf_sim.store.reader import Reader
from werewolf_sim.store.rows import GameRow, Meta, Seat

_CHUNK_GAMES = 2500
_COUNTS = msgspec.json.Decoder(list[tuple[float, ...]])


@dataclass
class Played:
    """A finished game. `complete` says whether the rest of its deal is finished too."""

    row: GameRow
    seats: list[Seat]
    meta: Meta
    complete: bool
    run: Reader | None = None

    @cached_property
    def seating(self) -> tuple[object, ...]:
        # Sides are left out, since a model's Cupid may link others when the game is played again.
        return self.board, *[(s.agent, s.role, s.name, s.persona) for s in self.seats]

    @cached_property
    def transcript(self) -> Transcript:
        assert self.run is not None
        return self.run.transcript(self.row.game)

    def repeats(self, other: "Played") -> bool:
        """Whether two games of one deal and seating are the same game. A model plays each anew."""
        if self._has_stated_deal_key and other._has_stated_deal_key:
            return True  # One game may be published in two languages.
        return self.transcript.decisions == other.transcript.decisions

    @property
    def _has_stated_deal_key(self) -> bool:
        return self.meta.design.is_imported and self.row.deal_key != self.transcript.seed

    @property
    def is_rated(self) -> bool:
        """Ratings are fitted on whole deals, and on games that one of the two sides won."""
        return self.complete and self.row.winner in ("wolves", "good")

    @property
    def is_background_alone(self) -> bool:
        return all(seat.agent == self.meta.background for seat in self.seats)

    @cached_property
    def wolf_team(self) -> frozenset[str]:
        return self.meta.ruleset.wolf_team

    @cached_property
    def board(self) -> str | None:
        return self.meta.label_of(self.row.game)

    @cached_property
    def matchup(self) -> tuple[str, str] | None:
        """The wolves' agent and the good side's, if the design gives each side one agent."""
        wolves = {seat.agent for seat in self.seats if seat.role in self.wolf_team}
        good = {seat.agent for seat in self.seats if seat.role not in self.wolf_team}
        is_matchup = self.meta.design.has_matchups and len(wolves) == len(good) == 1
        return (wolves.pop(), good.pop()) if is_matchup else None


@dataclass
class GameTotals:
    """How many games went to each side, and how many were left out and why."""

    winners: Counter[str] = field(default_factory=Counter)
    deals: int = 0
    repeated: int = 0
    undecided: int = 0
    in_incomplete_deals: int = 0


def check_combinable(runs: Sequence[Reader], allow_changes: bool) -> list[str]:
    """Raise unless the runs can be pooled. Returns a note for each change that was allowed."""
    first, notes = runs[0], []
    known: dict[str, Reader] = {}
    for run in runs:
        if not run.meta.design.holds_games:
            raise InputError(
                f"{run.folder} holds the {run.meta.design.name}'s calls, not games. Name a run of games."
            )
        pair = f"{first.folder} and {run.folder} cannot be reported together"
        designs = {first.meta.design, run.meta.design}
        if len(designs) > 1 and not all(design.pools_with_others for design in designs):
            raise InputError(
                f"{pair}: their designs are {' and '.join(sorted(d.name for d in designs))}."
            )
        if len(suites := {each.meta.schedule.get("suite", "none") for each in (first, run)}) > 1:
            raise InputError(f"{pair}: their benches' suites are {' and '.join(sorted(suites))}.")
        if first.meta.background != run.meta.background:
            raise InputError(
                f"{pair}: their backgrounds differ: {first.meta.background} and {run.meta.background}."
            )
        if len({frozenset(each.meta.lineup) for each in (first, run)}) > 1:
            raise InputError(f"{pair}: their line-ups name different roles.")
        if differing := _differing_rules(first.meta, run.meta):
            raise InputError(f"{pair}: they differ in {', '.join(differing)}.")
        for name, identity in run.meta.agents.items():
            other = known.setdefault(name, run)
            theirs = other.meta.agents[name]
            if keys := [key for key in identity | theirs if identity.get(key) != theirs.get(key)]:
                change = f"have different agents named {name!r}: they differ in {', '.join(keys)}."
                if not allow_changes:
                    raise InputError(
                        f"{other.folder} and {run.folder} {change} Give each its own name, or count "
                        "them as one with --allow-changes."
                    )
                notes.append(f"{other.name} and {run.name} {change} They are counted as one.")
    return notes


def _differing_rules(one: Meta, other: Meta) -> list[str]:
    def rules(meta: Meta) -> dict[str, set[object]]:
        names = meta.boards[0].settings.__struct_fields__
        settings = {name: {getattr(b.settings, name) for b in meta.boards} for name in names}
        return {
            "the board": {board.cards for board in meta.boards},
            "their plug-ins": {plugin.digest for plugin in meta.ruleset.plugins},
            "the version of the rules": {meta.rules_version},
            **settings,
        }

    ours, theirs = rules(one), rules(other)
    return [name for name in ours if ours[name] != theirs[name]]


def deals_of(runs: Sequence[Reader], counts: GameTotals) -> Iterator[list[Played]]:
    """Each deal's games, from whichever runs hold them. A game in two runs counts once."""
    streams = [_played(run) for run in runs]
    merged = heapq.merge(*streams, key=lambda game: game.row.deal_key)
    for _, games in groupby(merged, key=lambda game: game.row.deal_key):
        by_seating: dict[tuple[object, ...], list[Played]] = {}
        for game in sorted(games, key=lambda game: not game.complete):
            if game.row.winner is None:
                counts.undecided += 1
            elif any(map(game.repeats, by_seating.get(game.seating, ()))):
                # Each bench plays its table's own games, so those are expected to repeat.
                counts.repeated += not game.is_background_alone
            else:
                by_seating.setdefault(game.seating, []).append(game)
                counts.winners[game.row.winner] += 1
                counts.in_incomplete_deals += not game.complete
        if by_seating:
            counts.deals += 1
            yield [game for own in by_seating.values() for game in own]


def _played(run: Reader) -> Iterator[Played]:
    for _, group in groupby(run.counted_games(by_deal=True), key=lambda row: row.deal_key):
        rows = list(group)
        for row in rows:
            yield Played(row, row.seat_list(), run.meta, len(rows) >= run.meta.per_deal, run)


def in_chunks(deals: Iterable[list[Played]]) -> Iterator[list[Played]]:
    chunk: list[Played] = []
    for games in deals:
        chunk += games
        if len(chunk) >= _CHUNK_GAMES:
            yield chunk
            chunk = []
    if chunk:
        yield chunk


def seats_frame(games: Sequence[Played]) -> pd.DataFrame:
    """A row for each seat that is compared: the background of a `seat` design is left out."""
    return compared(every_seat(games))


def compared(seats: pd.DataFrame) -> pd.DataFrame:
    return seats[seats["compared"]]


def every_seat(games: Sequence[Played]) -> pd.DataFrame:
    """A row for each seat of each game.

    Two agents' seats are compared only if they have the same `opponent`, or else the same
    `stratum`, which stands for the rest of the table. `scope` is the key of the line-up that seated
    the agent, or "both" in a design that has no line-up.
    """
    seats = [seat for game in games for seat in game.seats]
    sizes = [len(game.seats) for game in games]

    def each_seat(values: list[Any], kind: type = object) -> NDArray[Any]:
        return np.repeat(np.array(values, kind), sizes)

    agent = np.array([seat.agent for seat in seats], object)
    side = np.array([seat.side for seat in seats], object)
    wolf = np.array([seat.role in game.wolf_team for game in games for seat in game.seats])
    wolves, good = (each_seat([game.matchup and game.matchup[n] for game in games]) for n in (0, 1))
    opponent = np.where(wolf, good, wolves)
    backgrounds = [game.meta.background for game in games]
    companies = [
        hash(b or frozenset(g.meta.agents)) for b, g in zip(backgrounds, games, strict=True)
    ]
    counts = np.array([seat for game in games for seat in _COUNTS.decode(game.row.counts)])
    frame = pd.DataFrame(
        {
            "game": each_seat(list(range(len(games))), int),
            "deal_key": each_seat([game.row.deal_key for game in games], np.int64),
            "deal": each_seat([game.row.deal for game in games], np.int64),
            "complete": each_seat([game.complete for game in games], bool),
            "seating": each_seat([hash(game.seating) for game in games], np.int64),
            "seat": [number for size in sizes for number in range(1, size + 1)],
            "agent": agent,
            "role": [seat.role for seat in seats],
            "side": side,
            "team": np.where(wolf, "wolves", "good"),
            "opponent": opponent,
            "stratum": np.where(pd.isna(opponent), each_seat(companies, np.int64), 0),
            "won": side == each_seat([game.row.winner for game in games]),
            "one": 1,
            "compared": agent != each_seat(backgrounds),
            "scope": "both",
            "board": each_seat([game.board or "" for game in games]),
            "name": np.array([seat.name for seat in seats], object),
            "persona": np.array([seat.persona for seat in seats], object),
            **dict(zip(FIELDS, counts.T, strict=True)),
        }
    )
    if games[0].meta.design.compares_roles:
        frame["scope"], frame["stratum"] = zip(
            *(s for game in games for s in _scopes(game)), strict=True
        )
    return frame


def _scopes(game: Played) -> list[tuple[str, int]]:
    """Each seat's key in the line-up, and the rest of that line-up as its stratum."""
    lineup, ruleset = game.meta.lineup, game.meta.ruleset
    keys = [lineup_key(seat.role, lineup, ruleset) for seat in game.seats]
    agents = sorted({(key, seat.agent) for key, seat in zip(keys, game.seats, strict=True)})
    rest = {key: hash((game.board, *(a for a in agents if a[0] != key))) for key, _ in agents}
    return [(key, rest[key]) for key in keys]


def matchups_frame(games: Sequence[Played]) -> pd.DataFrame:
    rows = [
        (index, game.row.deal_key, *game.matchup, game.row.winner == "wolves", 1)
        for index, game in enumerate(games)
        if game.matchup
    ]
    return pd.DataFrame(rows, columns=["game", "deal_key", "wolves", "good", "won", "one"])
