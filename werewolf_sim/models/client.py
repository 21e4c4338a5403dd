"""A seat's calls: answered from the store if they were made before, stored if they are new."""

import json
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from hashlib import sha256
from typing import Any

import msgspec

from werewolf_sim.language import tokens
from werewolf_sim.models.backends.base import REASONING_EXTRACTION, Completion, Request
from werewolf_sim.models.endpoint import Call, CallResult, Endpoint
from werewolf_sim.store.codec import RequestChain
from werewolf_sim.store.reader import Reader
from werewolf_sim.store.rows import CallRow, Exchange
from werewolf_sim.store.writer import Writer

DID_NOT_FIT = ("overflow", "truncated")
# The outcome of a prompt that could not be shortened. It is asked again once the context is larger.
TOO_LONG = "too_long"
PROBE = "probe"  # The outcome of a call that tests the server, and belongs to no move.


@dataclass(frozen=True)
class Reply:
    """A model's reply. `thinking` is what it wrote before `text`, and must stay private.

    `outcome` is "ok", "empty", "malformed", "cut_off", "refused" or "filtered"; or "overflow" or
    "truncated" if the prompt did not fit.
    """

    text: str
    thinking: str
    outcome: str
    _call: int = field(default=0, repr=False)
    _fresh: bool = field(default=False, repr=False)
    _misplaced: bool = field(default=False, repr=False)
    _is_final: bool = field(default=False, repr=False)


class GameCalls:
    """The stored calls of one game."""

    def __init__(self, game: int, writer: Writer) -> None:
        self.game, self._writer = game, writer
        self._chain = RequestChain()
        self._stored: dict[tuple[str, int, int, str], deque[Reply]] = {}
        if writer.has_calls_in(game):
            with Reader(writer.folder) as run:
                self._remember(run.exchanges(game, self._chain))

    def recall(self, agent: str, seat: int, move: int, key: str) -> Reply | None:
        replies = self._stored.get((agent, seat, move, key))
        return replies.popleft() if replies else None

    def store(self, row: CallRow, result: CallResult) -> int:
        request = msgspec.json.encode(result.sent)
        call = self._writer.add_call(
            result.request_id,
            row,
            self._chain.pack(row.seat, request),
            msgspec.json.encode(result.received),
            msgspec.json.encode(result.completion),
        )
        self._chain.advance(row.seat, request)
        return call

    def _remember(self, exchanges: Iterable[Exchange]) -> None:
        for exchange in exchanges:
            row = exchange.row
            if row.outcome not in (TOO_LONG, PROBE, REASONING_EXTRACTION):
                said = stored_completion(exchange)
                outcome = row.outcome if row.outcome in DID_NOT_FIT else said.outcome
                reply = Reply(
                    said.text,
                    said.thinking,
                    outcome,
                    row.call or 0,
                    False,
                    said.misplaced,
                    said.is_final,
                )
                key = (row.agent, row.seat, row.move, row.key)
                self._stored.setdefault(key, deque()).append(reply)


def stored_completion(exchange: Exchange) -> Completion:
    if exchange.completion is not None:
        return msgspec.convert(exchange.completion, Completion)
    # Format 1 stored the body alone, and it was always a chat completion.
    from werewolf_sim.models.backends.chat_replies import read_completion

    return read_completion(exchange.reply) or Completion(exchange.row.outcome)


class SeatClient:
    """Makes one seat's calls. A reply that is already stored is not asked for again."""

    def __init__(self, endpoint: Endpoint, calls: GameCalls, seat: int, moves_made: int) -> None:
        self.options = endpoint.options
        self._endpoint, self._calls, self._seat, self._move = endpoint, calls, seat, moves_made
        self._fault: Exception | None = None

    @contextmanager
    def next_move(self) -> Iterator[None]:
        """A fault is never a move, so one that the agent catches is raised again at its end."""
        self._move += 1
        try:
            yield
        finally:
            if self._fault:
                raise self._fault

    async def chat(
        self, request: Request, rounds_left_out: int = 0, purpose: str | None = None
    ) -> Reply:
        key = _key(request)
        if stored := self._calls.recall(self._endpoint.agent, self._seat, self._move, key):
            if stored.outcome == "ok":
                self._endpoint.history.passed_before(request)
            return stored
        with self._keeping_faults():
            call = self._call(request, self._move, key, rounds_left_out, purpose)
            return await self._endpoint.state.protect(call)

    def judge(self, reply: Reply, outcome: str, repairs: int = 0, dropped: int = 0) -> None:
        """Record a reply's outcome, and how many repairs and dropped statements reading it took."""
        repairs += outcome == "ok" and reply._misplaced
        with self._keeping_faults():
            if outcome != reply.outcome or repairs or dropped:
                self._endpoint.writer.judge_call(reply._call, outcome, repairs, dropped)
            if reply._fresh and outcome != TOO_LONG:
                self._endpoint.note_usable(outcome == "ok")

    @contextmanager
    def _keeping_faults(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self._fault = error
            raise

    async def _call(
        self, request: Request, move: int, key: str, rounds_left_out: int, purpose: str | None
    ) -> Reply:
        endpoint, game = self._endpoint, self._calls.game
        request = request._replace(cache_key=f"werewolf-{game}")
        result = await endpoint.complete(Call(request, game, self._seat, self._store_probe))
        reply = self._store(result, move, key, rounds_left_out, purpose)
        if reply.outcome == REASONING_EXTRACTION:
            assert endpoint.failure is not None
            raise endpoint.failure
        if await self._was_truncated(request, result.completion):
            self._endpoint.writer.judge_call(reply._call, "truncated", 0, 0)
            return replace(reply, outcome="truncated")
        return reply

    def _store_probe(self, result: CallResult) -> None:
        self._store(result, 0, PROBE, 0, PROBE)

    def _store(
        self, result: CallResult, move: int, key: str, rounds_left_out: int, purpose: str | None
    ) -> Reply:
        endpoint, game, said = self._endpoint, self._calls.game, result.completion
        row = CallRow(
            call=None,
            game=game,
            seat=self._seat,
            agent=endpoint.agent,
            move=move,
            key=key,
            model=said.model,
            outcome=said.outcome if move else PROBE,
            prompt_tokens=said.prompt_tokens or None,  # No prompt has 0 tokens.
            cached_tokens=said.cached_tokens,
            completion_tokens=(said.completion_tokens or None)
            if said.text
            else said.completion_tokens,
            cost=result.bill.cost,
            charge=result.bill.charge,
            seconds=round(result.seconds, 3),
            attempts=result.attempts,
            json_mode=result.json_mode,
            rounds_left_out=rounds_left_out,
            cache_write_tokens=said.cache_write_tokens,
            reasoning_tokens=said.reasoning_tokens,
            max_tokens=result.max_tokens,
            repairs=0,
            dropped_statements=0,
            purpose=purpose,
        )
        call = self._calls.store(row, result)
        endpoint.state.ledger.count(row)
        return Reply(
            said.text, said.thinking, row.outcome, call, True, said.misplaced, said.is_final
        )

    async def _was_truncated(self, request: Request, said: Completion) -> bool:
        endpoint = self._endpoint
        evidence = tokens.fewest(request.messages), said.prompt_tokens, bool(said.thinking)
        if (fit := endpoint.truncation.judge(*evidence)) == "needs_a_probe":
            async with endpoint.probing:
                if endpoint.truncation.judge(*evidence) == "needs_a_probe":
                    await endpoint.truncation.probe(partial(self._count_at, request))
            fit = endpoint.truncation.judge(*evidence)
        if fit == "at_a_ceiling":
            endpoint.writer.mark_truncated(endpoint.agent, said.prompt_tokens or 0)
        if fit != "whole":
            verb = "may be truncating prompts" if fit == "suspect" else "truncated prompts"
            endpoint.note(
                f"The server of {endpoint.agent!r} {verb} in silence: it counted too few "
                "tokens. Raise its context length (Ollama: OLLAMA_CONTEXT_LENGTH)."
            )
        return fit in ("truncated", "at_a_ceiling")

    async def _count_at(self, request: Request, multiple: float) -> int | None:
        """The server's count of the tokens in this prompt, made longer or shorter at its start."""
        text = "\n".join(str(message["content"]) for message in request.messages)
        resized = f"{text}\n{text}"[-round(len(text) * multiple) :]
        probe = request._replace(messages=[{"role": "user", "content": resized}], history="")
        result = await self._endpoint.complete(
            Call(probe, self._calls.game, self._seat, self._store_probe)
        )
        self._store_probe(result)
        return result.completion.prompt_tokens


def _key(request: Request) -> str:
    # The schema is left out: its form follows the server's address, which may change on resume.
    identity: list[Any] = [request.messages, request.schema is not None, request.max_tokens]
    return sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()[:24]
