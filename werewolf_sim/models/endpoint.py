"""One agent's calls to its server: limits, retries, and the faults that stop a run."""

import asyncio
import random
import time
from collections import deque
from typing import Any, NamedTuple

import tenacity

from werewolf_sim.base.errors import RunError, WerewolfError
from werewolf_sim.models.backends import open_backend
from werewolf_sim.models.backends.base import Attempt, Completion, Dialect, Fault, Request
from werewolf_sim.models.backends.dialect import blames_a_parameter, guessed_change, named_change
from werewolf_sim.models.backends.faults import LONGEST_WAIT
from werewolf_sim.models.billing import Bill, bill
from werewolf_sim.models.gate import Gate
from werewolf_sim.models.job_state import JobState, UnfinishedError
from werewolf_sim.models.options import ModelOptions
from werewolf_sim.models.token_cap import TokenCap
from werewolf_sim.models.truncation import TruncationWatch
from werewolf_sim.store.writer import Writer

RECENT_REPLIES, MOST_UNUSABLE = 30, 27
MOST_REFUSALS_IN_A_ROW = 12
OUTAGE_SECONDS = 600
_FIRST_ANSWER_SECONDS = 1
_LONGEST_BACKOFF = 60

_ADVICE = {
    "key": "The server refused the key. {key_fix}",
    "model": "The server does not know {model!r} at this address. Check model and base_url, "
    "which usually ends in /v1.",
    "credit": "The account has no credit left. Add some, then run the same command again.",
    "quota": "The account's quota is used up for now. Run the same command once it resets.",
    "region": "The provider does not serve this country or region. Use one that does.",
    "tier": "One request is more than the account's tier allows in a minute. Raise the tier's "
    "limit, or lower max_tokens or context_tokens.",
    "cap": "The server does not allow so many tokens in a reply. Lower max_tokens.",
    "unreachable": "Nothing answers there. Start the server, or correct base_url.",
    "backend": "Mend that, then run the same command again.",
    "refused": "Those are the server's own words. Its docs may say what to change.",
}


class CallResult(NamedTuple):
    """A completed call, with all that is stored of it."""

    request_id: int
    sent: dict[str, Any]
    received: Any
    completion: Completion
    bill: Bill
    json_mode: str
    max_tokens: int | None
    seconds: float
    attempts: int


class _RetryError(Exception):
    def __init__(self, fault: Fault) -> None:
        self.fault = fault


class _Call(NamedTuple):
    """A request, whose it is, and which try at it this is."""

    request: Request
    game: int
    seat: int
    number: int


class Endpoint:
    """Retries, limits and bills the calls of one agent's backend.

    `server_gate` limits the calls in flight of all the agents that share the server.
    """

    def __init__(
        self,
        agent: str,
        options: ModelOptions,
        writer: Writer,
        state: JobState,
        server_gate: Gate | None = None,
    ) -> None:
        self.agent, self.writer, self.state = agent, writer, state
        self.options = options
        self.truncation = TruncationWatch()
        self.probing = asyncio.Lock()
        self.failure: WerewolfError | None = None  # Once it is set, every call raises it.
        self._gate, self._server_gate = Gate(options.concurrency), server_gate
        self._backend = open_backend(agent, options)
        self._cap = TokenCap(
            agent, options.max_tokens or self._backend.default_max_tokens, writer, self.note
        )
        self._dialect = Dialect(options.json_mode, options.stream, options.breakpoints)
        self._proven: set[tuple[Dialect, bool]] = set()
        self._first_answer: asyncio.Event | None = None
        self._first_caller: asyncio.Task[Any] | None = None
        self._last_success: float | None = None
        self._refusals_in_a_row = 0
        self._next_start = 0.0
        self._paused_until = 0.0
        self._unusable: deque[bool] = deque(maxlen=RECENT_REPLIES)

    async def close(self) -> None:
        await self._backend.close()

    async def complete(self, request: Request, game: int, seat: int) -> CallResult:
        """Make one call. It keeps its slot while it waits to retry, to spare a busy server."""
        retrying = tenacity.AsyncRetrying(
            retry=tenacity.retry_if_exception_type(_RetryError),
            stop=self._should_give_up,
            wait=self._backoff,
            sleep=lambda seconds: self.state.wait(seconds, f"{self.agent}: {fault.message}"),
            reraise=True,
        )
        async with self._gate.slot(game), (self._server_gate or Gate(1)).slot(game):
            try:
                async for attempt in retrying:
                    with attempt:
                        call = _Call(request, game, seat, attempt.retry_state.attempt_number)
                        try:
                            result = await self._negotiate(call)
                        except _RetryError as error:
                            fault = error.fault
                            raise
            except _RetryError as error:
                raise self._gave_up(error.fault) from None
        return result

    def note(self, note: str) -> None:
        """Tell the user now, and whoever reads the results later."""
        if note not in self.state.notes:
            self.state.notes.append(note)
            self.writer.add_note(note)

    def note_usable(self, usable: bool) -> None:
        self._unusable.append(not usable)
        if sum(self._unusable) >= MOST_UNUSABLE and not self.options.allow_unusable:
            self.failure = RunError(
                f"Agent {self.agent!r}: {sum(self._unusable)} of the last "
                f"{len(self._unusable)} replies were unusable, so its games would be passes. "
                f"See why with `werewolf export {self.writer.folder} exchanges`. Raise "
                "max_tokens or change the model, or go on as it is with --allow-unusable."
            )
            raise self.failure

    async def _negotiate(self, call: _Call) -> CallResult:
        """Change the request's form until the server takes it. Only a form that works is kept."""
        await self._await_turn()
        dialect, has_schema = self._dialect, call.request.schema is not None
        proven = (dialect, has_schema) in self._proven
        notes: list[str] = []
        unexplained: Fault | None = None
        while True:
            cap = self._cap.value
            result, sent = await self._attempt(call, dialect, cap)
            if isinstance(result, CallResult):
                self._succeeded(dialect, has_schema, notes)
                self._cap.raise_if_used_up(cap, result.completion)
                return result
            if result.kind in ("transient", "unreachable", "crowded"):
                self._pause_for(result.retry_after)
                raise _RetryError(result)
            if result.kind != "refused":
                if not (result.kind in ("cap", "overflow", "tier") and self._cap.undo_raise(cap)):
                    raise self._fatal(result)
            elif change := named_change(dialect, sent, result, proven):
                dialect, notes = change.dialect, [*notes, change.note]
            elif not (proven or unexplained or blames_a_parameter(result)):
                unexplained = result  # It may be a passing fault, so the same form is sent again.
            elif not proven and (change := guessed_change(dialect, sent, result)):
                dialect, notes = change.dialect, [*notes, change.note]
                unexplained = unexplained or result
            else:
                raise self._refused(unexplained or result, proven)
            await self._await_turn()

    def _succeeded(self, dialect: Dialect, has_schema: bool, notes: list[str]) -> None:
        self._proven.add((dialect, has_schema))
        self._last_success, self._refusals_in_a_row = time.monotonic(), 0
        for note in notes:
            self._dialect = dialect
            self.note(f"The server of {self.agent!r} {note}.")
        if self._first_answer:
            self._first_answer.set()

    def _pause_for(self, seconds: float | None) -> None:
        until = time.monotonic() + min(seconds or 0, LONGEST_WAIT)
        self._paused_until = max(self._paused_until, until)

    async def _await_turn(self) -> None:
        # The first request goes alone, so that a refused mode or key is refused once.
        if self._first_answer is None:
            self._first_answer, self._first_caller = asyncio.Event(), asyncio.current_task()
        elif not self._first_answer.is_set() and self._first_caller is not asyncio.current_task():
            await _any_of([self._first_answer, self.state.stopping], _FIRST_ANSWER_SECONDS)
        while True:
            self.state.check()
            if self.failure:
                raise self.failure
            now = time.monotonic()
            if now < self._paused_until:
                await self.state.wait(self._paused_until - now, f"{self.agent}: Retry-After")
            elif now < self._next_start:
                await self.state.wait(self._next_start - now)
            else:
                break
        if self.options.requests_per_minute:
            self._next_start = now + 60 / self.options.requests_per_minute * 1.01

    async def _attempt(
        self, call: _Call, dialect: Dialect, cap: int | None
    ) -> tuple[CallResult | Fault, dict[str, Any]]:
        """Send the request once, and record its cost. Returns the result and the body sent."""
        request, ledger = call.request._replace(max_tokens=cap), self.state.ledger
        if_unanswered = bill(self.options, request, Completion("empty")).charge
        request_id = self.writer.note_request(call.game, call.seat, self.agent, if_unanswered)
        started = time.monotonic()
        self.state.in_flight += 1
        try:
            attempt = await self._backend.send(request, dialect)
        finally:
            self.state.in_flight -= 1

        if priced := self._outcome(attempt, request, last_try=call.number > self.options.retries):
            form = (dialect.json_mode if request.schema else "none", cap)
            timing = (time.monotonic() - started, call.number)
            bodies = (attempt.sent, attempt.received)
            return CallResult(request_id, *bodies, *priced, *form, *timing), attempt.sent
        assert isinstance(attempt.result, Fault)
        if usage := attempt.result.usage:
            charge = bill(self.options, request, usage).charge
            self.writer.set_request_charge(request_id, charge)
            ledger.charge(call.game, charge)
        elif attempt.result.maybe_billed:
            ledger.charge(call.game, if_unanswered)
        else:
            self.writer.drop_request(request_id)
        return attempt.result, attempt.sent

    def _outcome(
        self, attempt: Attempt, request: Request, last_try: bool
    ) -> tuple[Completion, Bill] | None:
        """The completion to store, with its bill. None if the fault is not about this prompt."""
        result = attempt.result
        if isinstance(result, Completion):
            return result, bill(self.options, request, result)
        if result.kind in ("cut_off", "malformed"):
            # What failed the server's own check of the JSON may still hold an evident move.
            outcome = "ok" if result.text and result.kind == "malformed" else result.kind
            said = Completion(outcome, result.text, misplaced=outcome == "ok")
            return said, bill(self.options, request, said)
        too_long = result.kind == "overflow" or (result.kind == "crowded" and last_try)
        if result.kind == "filtered" or (too_long and not self._cap.is_raised(request.max_tokens)):
            return Completion("overflow" if too_long else "filtered", cost=0), Bill(0, 0)
        return None

    def _should_give_up(self, state: tenacity.RetryCallState) -> bool:
        never_there = _fault_of(state).kind == "unreachable" and self._last_success is None
        return state.attempt_number > min(self.options.retries, 1 if never_there else 100)

    def _backoff(self, state: tenacity.RetryCallState) -> float:
        doubling = min(self.options.backoff * 2 ** (state.attempt_number - 1), _LONGEST_BACKOFF)
        asked = min(_fault_of(state).retry_after or 0, LONGEST_WAIT)
        return max(asked, float(doubling) * random.SystemRandom().uniform(0.75, 1.25))

    def _gave_up(self, fault: Fault) -> Exception:
        if fault.kind == "unreachable":
            return self._fatal(fault)
        reason = f"{self.agent}: {fault.message}, after {self.options.retries + 1} attempts"
        if self._last_success is None or time.monotonic() - self._last_success > OUTAGE_SECONDS:
            self.failure = UnfinishedError(reason)
        return UnfinishedError(reason)

    def _refused(self, fault: Fault, proven: bool) -> Exception:
        """A server that has taken this form of request may object to this one prompt alone."""
        if not proven:
            return self._fatal(fault)
        reason = f"{self.agent}: {fault.message}"
        self._refusals_in_a_row += 1
        if self._refusals_in_a_row >= MOST_REFUSALS_IN_A_ROW:
            self.failure = UnfinishedError(reason)
        return UnfinishedError(reason)

    def _fatal(self, fault: Fault) -> RunError:
        options, variable = self.options, self.options.key_variable
        advice = _ADVICE[fault.kind].format(
            model=options.model,
            key_fix=f"Check {variable}." if variable else "Name its variable with api_key_env.",
        )
        address = options.secrets().redact(options.url) if options.is_served else "its backend"
        self.failure = RunError(f"Agent {self.agent!r} at {address}: {fault.message}\n{advice}")
        return self.failure


def _fault_of(state: tenacity.RetryCallState) -> Fault:
    error = state.outcome.exception() if state.outcome else None
    assert isinstance(error, _RetryError)
    return error.fault


async def _any_of(events: list[asyncio.Event], seconds: float) -> None:
    """Wait until one of the events is set, or the time is up."""
    waits = [asyncio.create_task(event.wait()) for event in events]
    try:
        await asyncio.wait(waits, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for wait in waits:
            wait.cancel()
