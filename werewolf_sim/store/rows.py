"""What goes into the store and comes out of it."""

import platform
from collections.abc import Sequence
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct

from werewolf_sim.engine.boards import Board
from werewolf_sim.engine.events import Speech
from werewolf_sim.engine.transcript import Transcript
from werewolf_sim.store import codec
from werewolf_sim.store.tallies import TALLIES_VERSION, tally
from werewolf_sim.version import VERSION


class Meta(Struct, kw_only=True):
    """What a run is. `agents` holds all that makes each agent play as it does."""

    design: str  # "sides", "mixed" or "seat"; or "table", "records", "fork" or "quiz"
    language: str
    boards: list[Board]
    planned: int
    per_deal: int = 1
    schedule: dict[str, Any] = {}
    agents: dict[str, dict[str, Any]] = {}
    templates: dict[str, str] = {}  # how an agent's prompts differ from the built-in ones
    prices: dict[str, list[dict[str, Any]]] = {}  # Each price that an agent has had, oldest first.
    raised_caps: dict[str, tuple[int, int]] = {}  # An agent's own max_tokens, and what it is now.
    experiment: dict[str, Any] = {}
    versions: dict[str, str] = {}
    tallies: int = TALLIES_VERSION
    notes: list[str] = []
    stopped: str | None = None  # why games were left unfinished


def versions() -> dict[str, str]:
    return {"werewolf-sim": VERSION, "python": platform.python_version()}


class Seat(Struct, array_like=True, frozen=True, gc=False):
    agent: str
    role: str
    side: str


class GameRow(NamedTuple):
    """`unit` is the same for the games of one deal, in any run. `seats` and `tallies` are JSON."""

    game: int
    deal: int
    unit: int
    label: str | None
    winner: str | None
    rounds: int
    fallbacks: int
    seats: str
    tallies: str

    def seat_list(self) -> list[Seat]:
        return _seats_decoder.decode(self.seats)


class PackedGame(NamedTuple):
    row: GameRow
    transcript: bytes
    talk: bytes


class CallRow(NamedTuple):
    """One model reply. `move` counts its seat's decisions from 1; None is unknown, not zero.

    `charge` is what the budget was charged: the cost, or an estimate where that is unknown.
    """

    call: int | None
    game: int
    seat: int
    agent: str
    move: int
    key: str
    model: str | None
    outcome: str
    prompt_tokens: int | None
    cached_tokens: int | None
    completion_tokens: int | None
    cost: float | None
    charge: float
    seconds: float
    attempts: int
    json_mode: str
    rounds_left_out: int
    # Format 1 has none of the rest.
    cache_write_tokens: int | None = None
    reasoning_tokens: int | None = None
    max_tokens: int | None = None
    repairs: int | None = None
    dropped_statements: int | None = None


class Exchange(NamedTuple):
    """A call with the exact request that was sent and the reply that came back.

    `completion` is that reply in a form that belongs to no provider. Format 1 has none.
    """

    row: CallRow
    request: dict[str, Any]
    reply: dict[str, Any]
    completion: dict[str, Any] | None = None

    @property
    def messages(self) -> list[dict[str, str]]:
        """The prompt as plain text, however the request split it into blocks."""
        system = self.request.get("system")
        messages = [{"role": "system", "content": system}] if system else []
        return [
            {"role": str(message.get("role")), "content": _joined(message.get("content"))}
            for message in messages + self.request.get("messages", [])
        ]


def _joined(content: object) -> str:
    if not isinstance(content, list):
        return str(content)
    return "".join(str(b.get("text", b) if isinstance(b, dict) else b) for b in content)


_seats_decoder = msgspec.json.Decoder(list[Seat])


def pack_game(
    game: int,
    deal: int,
    unit: int,
    lineup: Sequence[str],
    transcript: Transcript,
    label: str | None = None,
) -> PackedGame:
    """All the work of storing a game but the writing, so that workers can do it."""
    tallies = tally(transcript)
    seats = list(zip(lineup, transcript.roles, transcript.sides, strict=True))
    talk = "\0".join([e.text for e in transcript.events if type(e) is Speech and e.text])
    row = GameRow(
        game,
        deal,
        unit,
        label,
        transcript.winner,
        transcript.rounds,
        sum([seat.fallbacks for seat in tallies]),
        msgspec.json.encode(seats).decode(),
        msgspec.json.encode(tallies).decode(),
    )
    return PackedGame(
        row, codec.pack_transcript(transcript), codec.compress(talk.casefold().encode())
    )
