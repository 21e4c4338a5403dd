"""What a job's model calls would cost, and how long they would take."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, TypeVar

from werewolf_sim.engine.observation import Observation
from werewolf_sim.experiment.roster import Entrant, Roster, server_limits
from werewolf_sim.language import tokens
from werewolf_sim.language.tokens import Messages
from werewolf_sim.models.addresses import server_of
from werewolf_sim.models.prices import Quote, quote
from werewolf_sim.store.database import FILE_NAME
from werewolf_sim.store.reader import Reader
from werewolf_sim.store.rows import CallRow

T = TypeVar("T")
# These are assumed of a model until the run has stored calls to go by.
THINKING_TOKENS, TOKENS_A_SECOND, SECONDS_TO_START = 1000, 50, 1
_FEWEST_CALLS_TO_GO_BY = 10
_SAMPLED_PROMPTS = 200
_REASONING_TOKENS, _JSON_TOKENS, _TOKENS_A_WORD = 90, 35, 1.5


@dataclass
class Calls:
    """One agent's calls and their tokens. `cached` and `written` are parts of `prompt`.

    `pieces` counts the games, positions or questions that they are for.
    """

    calls: float = 0
    prompt: float = 0
    cached: float = 0
    written: float = 0
    completion: float = 0
    pieces: int = 0

    def add(self, other: "Calls", times: float) -> None:
        for name in ("calls", "prompt", "cached", "written", "completion"):
            setattr(self, name, getattr(self, name) + times * getattr(other, name))


class Outlook(NamedTuple):
    """What the calls come to if the model writes as `basis` says. Costs need a price."""

    basis: str
    completion_tokens: float
    seconds: float
    cost_cached: float | None
    cost_uncached: float | None


class Estimate(NamedTuple):
    """What one agent's share of a job is likely to take, and what it has `spent` so far."""

    calls: Calls
    quote: Quote | None
    outlooks: list[Outlook]
    spent: float


def total_cost(estimates: Mapping[str, Estimate]) -> tuple[float, float] | None:
    """The least and the most that is foreseen. It is None if a price is unknown."""
    least = [own.outlooks[0].cost_cached for own in estimates.values()]
    most = [own.outlooks[-1].cost_uncached for own in estimates.values()]
    return None if None in least else (sum(filter(None, least)), sum(filter(None, most)))


def sample_of(pieces: Sequence[T]) -> Sequence[T]:
    """Evenly spaced pieces of work, few enough to render all their prompts."""
    return pieces[:: len(pieces) // _SAMPLED_PROMPTS + 1]


def lone_call(messages: Messages, reply: float) -> Calls:
    """A call whose neighbours are about other games, so that only the rules are cached."""
    rules = tokens.estimate(messages[0]["content"])
    return Calls(1, tokens.estimate_prompt(messages), rules, 0, reply)


def speech_tokens(entrant: Entrant, view: Observation) -> float:
    return min(entrant.spec.speech_words * _TOKENS_A_WORD, view.board.settings.speech_limit / 3)


def reply_tokens(entrant: Entrant, speech: float) -> float:
    reply = speech + _JSON_TOKENS + _REASONING_TOKENS * entrant.prompter.options.asks_for_reasoning
    return min(reply, entrant.spec.max_tokens or reply)


def stored_calls(folders: Iterable[Path]) -> list[CallRow]:
    calls: list[CallRow] = []
    for folder in folders:
        if (folder / FILE_NAME).exists():
            with Reader(folder) as store:
                calls += store.calls()
    return calls


def estimate(
    roster: Roster,
    foreseen: Mapping[str, Calls],
    stored: list[CallRow],
    listener: str | None = None,
) -> dict[str, Estimate]:
    """What a job's calls come to. It foresees one for each move, and `stored` ones may show more.

    A quiz's `listener` is asked each move several times by design, which is already foreseen.
    """
    estimates = {}
    for name, calls in foreseen.items():
        own = [call for call in stored if call.agent == name]
        total = calls if name == listener else _with_extra_calls(calls, own)
        estimates[name] = _priced(roster, name, total, own)
    return estimates


def _with_extra_calls(foreseen: Calls, stored: list[CallRow]) -> Calls:
    """Allow for re-asks, and for an agent that makes several calls for one move."""
    moves: dict[tuple[int, int, int], list[int]] = defaultdict(list)
    for call in stored:
        if call.move:
            moves[call.game, call.seat, call.move].append(call.prompt_tokens or 1)
    if not moves:
        return foreseen
    # The prompts keep their foreseen length, since the stored moves may all be early ones.
    total = Calls(pieces=foreseen.pieces)
    total.add(foreseen, sum(map(sum, moves.values())) / sum(map(max, moves.values())))
    per_move = sum(map(len, moves.values())) / len(moves)
    total.calls, total.completion = foreseen.calls * per_move, foreseen.completion * per_move
    return total


def _priced(roster: Roster, name: str, total: Calls, stored: list[CallRow]) -> Estimate:
    games = total.pieces
    earlier = [(r.completion_tokens, r.seconds) for r in stored if r.completion_tokens]
    spec = roster[name].spec
    quoted = quote(spec, total.prompt / (total.calls or 1))
    # A game's calls come mostly one after another, so no more run at once than there are games.
    server_limit = server_limits(roster).get(server_of(spec.url), games)
    at_once = max(1, min(spec.concurrency, games, server_limit))
    spacing = 60 / spec.requests_per_minute if spec.requests_per_minute else 0

    def outlook(basis: str, tokens_a_call: float, seconds_a_call: float | None = None) -> Outlook:
        written = total.calls * tokens_a_call
        latency = seconds_a_call or SECONDS_TO_START + tokens_a_call / TOKENS_A_SECOND
        return Outlook(
            basis,
            written,
            total.calls * max(latency / at_once, spacing),
            quoted.price.of(total.prompt, total.cached, written, total.written) if quoted else None,
            quoted.price.of(total.prompt, 0, written) if quoted else None,
        )

    if len(earlier) >= _FEWEST_CALLS_TO_GO_BY:
        means = [sum(column) / len(earlier) for column in zip(*earlier, strict=True)]
        outlooks = [outlook(f"going by its {len(earlier):,} stored calls", *means)]
    else:
        plain = total.completion / (total.calls or 1)
        outlooks = [
            outlook("if it does not think", plain),
            outlook(f"if it thinks for {THINKING_TOKENS:,} tokens a call", plain + THINKING_TOKENS),
        ]
    return Estimate(total, quoted, outlooks, sum(call.charge for call in stored))
