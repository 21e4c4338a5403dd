"""What goes into the store and comes out of it."""

import platform
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct, field, structs

from werewolf_sim.base.api_keys import Secrets, keys_in, keys_in_params
from werewolf_sim.base.spelling import one_of
from werewolf_sim.base.version import VERSION
from werewolf_sim.engine.boards import Board, label_of
from werewolf_sim.engine.events import Speech
from werewolf_sim.engine.ruleset import RULES_VERSION, Ruleset
from werewolf_sim.engine.transcript import Transcript
from werewolf_sim.plugins.description import describe, described_ruleset
from werewolf_sim.plugins.loading import built_in_rules
from werewolf_sim.store import codec, designs, formats
from werewolf_sim.store.counts import COUNTS_VERSION, count_seats
from werewolf_sim.store.designs import Design

INTERRUPTED = "it was interrupted"


class Meta(Struct, kw_only=True):
    """What a run is. `agents` holds all that makes each agent play as it does."""

    design: Design
    language: str
    boards: list[Board]
    planned: int
    per_deal: int = 1
    schedule: dict[str, Any] = {}
    agents: dict[str, dict[str, Any]] = {}
    templates: dict[str, str] = {}  # How an agent's prompts differ from the built-in ones.
    prices: dict[str, list[dict[str, Any]]] = {}  # Each price that an agent has had, oldest first.
    raised_caps: dict[str, tuple[int, int]] = {}  # An agent's own max_tokens, and what it is now.
    experiment: dict[str, Any] = {}
    versions: dict[str, str] = {}
    counts: int = field(default=COUNTS_VERSION, name="tallies")
    rules_version: int = RULES_VERSION
    files: dict[str, dict[str, str]] = {}  # The digest of each of an agent's files, by its name.
    notes: list[str] = []
    stopped: str | None = None  # Why games were left unfinished.
    failed: bool = False  # Whether that was an error.
    crashed: int | None = None  # The game in which an agent raised that error.
    decided: int | None = None  # The deal after which `stop = "decided"` ended the run.

    @property
    def origin(self) -> str | None:
        """What a fork is a fork of, and which move was forced."""
        return self.notes[0] if self.design.is_fork and self.notes else None

    @property
    def ruleset(self) -> Ruleset:
        return self.boards[0].ruleset if self.boards else built_in_rules()

    @property
    def background(self) -> str | None:
        """The agent that fills the other seats, in the `seat` design."""
        return self.schedule.get("background")

    @property
    def lineup(self) -> dict[str, list[str]]:
        """The agents for each role, in the `roles` design."""
        return dict(self.schedule.get("lineup", {}))

    @property
    def has_people(self) -> bool:
        return any(agent.get("type") == "human" for agent in self.agents.values())

    def agents_named(self, names: Iterable[str]) -> list[str]:
        """A grid's name stands for all its agents."""
        tables, found = self.experiment.get("agents", {}), []
        for name in names:
            grid = [own for own in tables if tables[own].get("factors", {}).get("grid") == name]
            found += grid or [one_of("agent", name, self.agents)]
        return found

    def label_of(self, game: int) -> str | None:
        """The label of a game's board. A deal goes through the boards in order, but records do not."""
        if not self.boards or (self.design.is_imported and len(self.boards) > 1):
            return None
        return label_of(self.boards[(game - 1) % self.per_deal * len(self.boards) // self.per_deal])


def encode_meta(meta: Meta) -> str:
    fields = msgspec.to_builtins(structs.replace(meta, boards=[]))
    boards = [formats.stored_board(board) for board in meta.boards]
    stored = fields | {
        "design": meta.design.name,
        "boards": boards,
        "plugins": describe(meta.ruleset),
    }
    return msgspec.json.encode(stored).decode()


def decode_meta(text: str) -> Meta:
    """Plug-ins come back as descriptions, with which games can be read but not played."""
    fields = msgspec.json.decode(text, type=dict[str, Any])
    ruleset = described_ruleset(fields.get("plugins", {}))
    boards = msgspec.convert(fields.get("boards"), list[formats.BoardV1])
    design = designs.BY_NAME.get(str(fields.get("design")))
    meta = msgspec.convert({"rules_version": 1} | fields | {"design": design, "boards": []}, Meta)
    meta.boards = [formats.board_of(board, ruleset) for board in boards]
    meta.agents = formats.agents_to_v2(meta.agents)
    # These two calls only check types, which the fields' own annotations leave open.
    msgspec.convert(meta.experiment.get("agents", {}), dict[str, dict[str, Any]])
    msgspec.convert([agent.get("type", "") for agent in meta.agents.values()], list[str])
    # Earlier releases stored a key that was typed into these.
    for agent in (*meta.agents.values(), *meta.experiment.get("agents", {}).values()):
        keys = [*keys_in_params(agent.get("params")), *keys_in(agent.get("extra_body"))]
        agent.update(Secrets(keys).redact(agent))
    if meta.per_deal < 1 or (meta.planned and not meta.boards):
        raise msgspec.ValidationError("its description has games, but no deal or no board")
    return meta


def versions() -> dict[str, str]:
    return {"werewolf-sim": VERSION, "python": platform.python_version()}


class Seat(Struct, array_like=True, frozen=True, gc=False):
    """Who held a seat, with which card, on which side he ended, and what the table knew him as."""

    agent: str
    role: str
    side: str
    name: str | None = None
    persona: str | None = None


class GameRow(NamedTuple):
    """`deal_key` is the same for the games of one deal, in any run. `seats` and `counts` are JSON."""

    game: int
    deal: int
    deal_key: int
    label: str | None
    winner: str | None
    rounds: int
    fallbacks: int
    seats: str
    counts: str

    def seat_list(self) -> list[Seat]:
        return _seats_decoder.decode(self.seats)


class PackedGame(NamedTuple):
    """A game that is ready to be written: its summary and two compressed blobs."""

    row: GameRow
    transcript: bytes
    talk: bytes
    memories: tuple[tuple[str, bytes], ...] = ()  # What each agent that learns knew after it.


class MemoryRow(NamedTuple):
    """What an agent that learns knew after a game, as JSON."""

    game: int
    agent: str
    content: bytes


class PersonRow(NamedTuple):
    """A person who said that he was ready for a game, and as JSON his answers after it."""

    game: int
    seat: int
    person: str
    answers: str | None


class AnswerRow(NamedTuple):
    """A judge's or a probe's answer as JSON, or None if its replies were unusable.

    `seat` is the speaker who was judged or the seat that was asked, and 0 for a whole game.
    `check_only` is 1 for a speech that was chosen only because its truth is known.
    """

    game: int
    event: int
    seat: int
    author: str
    answer: str | None
    check_only: int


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
    purpose: str | None = None  # It came with format 3.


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
            for message in messages + self.request.get("messages", self.request.get("input", []))
        ]


def _joined(content: object) -> str:
    if not isinstance(content, list):
        return str(content)
    return "".join(str(b.get("text", b) if isinstance(b, dict) else b) for b in content)


_seats_decoder = msgspec.json.Decoder(list[Seat])


def pack_game(
    game: int,
    deal: int,
    deal_key: int,
    lineup: Sequence[str],
    transcript: Transcript,
    label: str | None = None,
) -> PackedGame:
    """All the work of storing a game but the writing, so that workers can do it."""
    counts = count_seats(transcript)
    talk = "\0".join([e.text for e in transcript.events if type(e) is Speech and e.text])
    row = GameRow(
        game,
        deal,
        deal_key,
        label,
        transcript.winner,
        transcript.rounds,
        sum([seat.fallbacks for seat in counts]),
        _encoded_seats(lineup, transcript),
        msgspec.json.encode(counts).decode(),
    )
    whole = codec.compress(formats.encode_game(transcript))
    return PackedGame(row, whole, codec.compress(talk.casefold().encode()))


def pack_so_far(
    game: int, deal: int, deal_key: int, lineup: Sequence[str], transcript: Transcript
) -> tuple[object, ...]:
    """A row of the table `unfinished`."""
    fallbacks = sum([bool(made.action.fallback) for made in transcript.decisions])
    seats, whole = _encoded_seats(lineup, transcript), formats.encode_game(transcript)
    return game, deal, deal_key, transcript.rounds, fallbacks, seats, codec.compress(whole)


def _encoded_seats(lineup: Sequence[str], transcript: Transcript) -> str:
    columns: list[Sequence[str | None]] = [lineup, transcript.roles, transcript.sides]
    if transcript.introduced:
        columns += [
            each or [None] * len(lineup) for each in (transcript.names, transcript.personas)
        ]
    return msgspec.json.encode(list(zip(*columns, strict=True))).decode()
