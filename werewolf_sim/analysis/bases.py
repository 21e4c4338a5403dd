"""The games that a number of the report rests on, so that its link lists just those."""

from collections.abc import Iterator, Mapping

import msgspec

from werewolf_sim.analysis.behaviour import derived_counts
from werewolf_sim.analysis.sample import GameTotals, Played, deals_of
from werewolf_sim.base.spelling import one_of
from werewolf_sim.store.counts import FIELDS
from werewolf_sim.store.designs import lineup_key
from werewolf_sim.store.reader import Reader

# The samples that the report's tables are made from.
_SAMPLES = {
    "counted": lambda game: True,
    "paired": lambda game: game.complete,
    "matchups": lambda game: game.matchup is not None,
    "rated": lambda game: game.is_rated,
    "alone": lambda game: game.is_rated and game.is_background_alone,
}
KEYS = frozenset(("among", "team", "scope", "count"))


def seats_behind(run: Reader, filters: Mapping[str, str]) -> dict[int, set[int]]:
    """By game, the seats that fit `KEYS`. `count` names a count that the seat must have."""
    belongs = _SAMPLES[one_of("sample", filters.get("among", "counted"), _SAMPLES)]
    games = (game for deal in deals_of([run], GameTotals()) for game in deal)
    return {game.row.game: set(_fitting(game, filters)) for game in filter(belongs, games)}


def _fitting(game: Played, filters: Mapping[str, str]) -> Iterator[int]:
    counts = msgspec.json.decode(game.row.counts) if "count" in filters else None
    for number, seat in enumerate(game.seats, 1):
        team = "wolves" if seat.role in game.wolf_team else "good"
        if filters.get("team", team) != team:
            continue
        if "scope" in filters and filters["scope"] != lineup_key(
            seat.role, game.meta.lineup, game.meta.ruleset
        ):
            continue
        if counts:
            own = dict(zip(FIELDS, counts[number - 1], strict=True))
            own |= derived_counts(own, seat.role == "seer")
            if not own[one_of("count", filters["count"], own)]:
                continue
        yield number
