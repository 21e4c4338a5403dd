"""What each format stores for a game, and how that becomes today's classes.

These structs never change once their format is released, so the engine's own classes can.
"""

from functools import cache, reduce
from operator import or_
from typing import Any

import msgspec
from msgspec import Struct, structs

from werewolf_sim.engine.boards import Board
from werewolf_sim.engine.ruleset import Ruleset
from werewolf_sim.engine.settings import Settings
from werewolf_sim.engine.transcript import Decision, Transcript

Json = dict[str, Any]


class _Stored(Struct, frozen=True, gc=False, forbid_unknown_fields=True):
    pass


class BoardV1(_Stored, frozen=True):
    """A setting that is missing was added later, and has its default."""

    name: str
    cards: tuple[str, ...]
    settings: Json


class VerdictV1(_Stored, frozen=True):
    seat: int
    verdict: str


class BeliefV1(_Stored, frozen=True):
    seat: int
    wolf: float


class ActionV1(_Stored, frozen=True):
    action: str
    target: int | None = None
    targets: tuple[int, ...] = ()
    direction: str | None = None
    text: str = ""
    claim: str | None = None
    checks: tuple[VerdictV1, ...] = ()
    reads: tuple[VerdictV1, ...] = ()
    call: int | None = None
    reasoning: str = ""
    beliefs: tuple[BeliefV1, ...] = ()
    fallback: str | None = None


class DecisionV1(_Stored, frozen=True, array_like=True):
    round: int
    seat: int
    question: str
    phase: str
    ballot: int
    turn: int
    after: int
    action: ActionV1


class ActionV2(ActionV1, frozen=True):
    saved: int | None = None
    badge_plan: tuple[int, ...] = ()
    amount: int | None = None


class DecisionV2(DecisionV1, frozen=True, array_like=True):
    action: ActionV2


class GameV1(_Stored, frozen=True):
    """Each event is its `kind` and its fields, since a plug-in may add kinds."""

    board: BoardV1
    seed: int
    roles: tuple[str, ...]
    rulings: dict[str, tuple[int, ...]]
    events: list[Json]
    decisions: list[DecisionV1]


class GameV2(GameV1, frozen=True, tag_field="format", tag=2):
    """It adds what format 1 left for the rules to work out, and more fields of an action."""

    decisions: list[DecisionV2]  # type: ignore[assignment]
    sides: tuple[str, ...]
    rules_version: int


_V2_PREFIX = b'{"format":2,'
_V1_WOLVES = ("werewolf", "white_wolf_king", "wolf_king")
_V1_BUILT_IN_AGENTS = ("random", "heuristic", "bayes", "llm", "human")


def encode_game(game: Transcript) -> bytes:
    # The engine's events and decisions encode to the stored form as they are, which saves a copy.
    fields: tuple[Any, ...] = structs.astuple(game)[1:]
    return msgspec.json.encode(GameV2(stored_board(game.board), *fields))


def decode_game(data: bytes, ruleset: Ruleset) -> Transcript:
    """A run that was resumed may hold games of both formats."""
    if data.startswith(_V2_PREFIX):
        game = msgspec.json.decode(data, type=GameV2)
    else:
        game = _game_to_v2(msgspec.json.decode(data, type=GameV1))
    return Transcript(
        board_of(game.board, ruleset),
        game.seed,
        game.roles,
        game.rulings,
        msgspec.convert(game.events, _events_of(ruleset)),
        msgspec.convert(game.decisions, list[Decision], from_attributes=True),
        game.sides,
        game.rules_version,
    )


def stored_board(board: Board) -> BoardV1:
    return BoardV1(board.name, board.cards, structs.asdict(board.settings))


def board_of(stored: BoardV1, ruleset: Ruleset) -> Board:
    if unknown := set(stored.cards) - ruleset.roles.keys():
        raise msgspec.ValidationError(f"it does not describe the role {min(unknown)!r}")
    settings = msgspec.convert(stored.settings, Settings)
    return Board(stored.name, stored.cards, settings, ruleset)


def agents_to_v2(agents: dict[str, Json]) -> dict[str, Json]:
    """Format 1 knew a built-in agent by a hash of its source. That was its version 1."""
    return {
        name: {key: agent[key] for key in agent if key != "code"} | {"version": 1}
        if agent.get("type") in _V1_BUILT_IN_AGENTS and "code" in agent
        else agent
        for name, agent in agents.items()
    }


def _game_to_v2(game: GameV1) -> GameV2:
    sides = ["wolves" if role in _V1_WOLVES else "good" for role in game.roles]
    lovers = next((e.get("seats", ()) for e in game.events if e.get("kind") == "lovers"), ())
    if len({side for seat, side in enumerate(sides, 1) if seat in lovers}) > 1:
        sides = ["lovers" if seat in lovers else side for seat, side in enumerate(sides, 1)]
    fields: tuple[Any, ...] = (*structs.astuple(game), tuple(sides), 1)
    return GameV2(*fields)


@cache
def _events_of(ruleset: Ruleset) -> Any:
    return list[reduce(or_, ruleset.events.values())]  # type: ignore[misc]
