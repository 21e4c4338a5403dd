"""One agent's calls to its server: limits, retries, and the faults that stop a run."""

import asyncio
import random
import time
from collections import deque
from collections.abc import Callable
from functools import partial
from math import inf
from statistics import fmean
from typing import Any, NamedTuple

import tenacity

from werewolf_sim.base.errors import RunError, WerewolfError
from werewolf_sim.models.backends import open_backend
from werewolf_sim.models.backends.base import (
    FAILED,
    REASONING_EXTRACTION,
    Completion,
    Dialect,
    Fault,
    Request,
)
from werewolf_sim.models.backends.dialect import DialectChange, guessed_change, named_change
from werewolf_sim.models.backends.faults import LONGEST_WAIT
from werewolf_sim.models.billing import Bill, bill
from werewolf_sim.models.diagnosis import History
from werewolf_sim.models.gate import Gate
from werewolf_sim.models.job_state import JobState, UnfinishedError
from werewolf_sim.models.options import ModelOptions
from werewolf_sim.models.pace import Pace
from werewolf_sim.models.prices import Quote
from werewolf_sim.models.token_cap import TokenCap
from werewolf_sim.models.truncation import TruncationWatch
from werewolf_sim.store.writer import Writer

RECENT_REPLIES, MOST_UNUSABLE = 30, 27
MOST_REFUSALS_IN_A_ROW = 4
OUTAGE_SECONDS = 600
# Until a model has answered, a cut call is charged for this many tokens. A long one is charged at this speed.
_LIKELY_TOKENS, _TOKENS_A_SECOND = 1000, 50
_LONGEST_BACKOFF = 60

_NO_ADVICE = "Those are the server's own words. Its docs may say what to change."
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
    REASONING_EXTRACTION: "This model does not write its reasoning into a reply, and bills each refusal. "
    'Set style = "direct", and take any request for reasoning out of your own templates, persona or '
    "question. Its thinking summaries are stored instead.",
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


class Call(NamedTuple):
    """A request, whose it is, and how to store a probe that is made on its account."""

    request: Request
    game: int
    seat: int
    store_probe: Callable[[CallResult], object]
    number: int = 1  # Which try at it this is.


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
        self.agent, self.options, self.writer, self.state = agent, options, writer, state
        self.history, self.truncation, self.probing = History(), TruncationWatch(), asyncio.Lock()
        self.failure: WerewolfError | None = None  # Once it is set, every call raises it.
        self._gate, self._server_gate = Gate(options.concurrency), server_gate
        self._pace = Pace(agent, options.requests_per_minute, state)
        self._backend = open_backend(agent, options)
        configured = options.max_tokens or self._backend.default_max_tokens
        self._cap = TokenCap(agent, configured, writer, self.note)
        self._dialect = Dialect(options.json_mode, options.streams, options.breakpoints)
        self._proven: set[tuple[Dialect, bool]] = set()
        self._last_success: float | None = None
        self._refusals_in_a_row = 0
        self._unusable: deque[bool] = deque(maxlen=RECENT_REPLIES)
        self._written: deque[int] = deque(maxlen=RECENT_REPLIES)
        self._quotes: set[Quote | None] = {None}

    async def close(self) -> None:
        await self._backend.close()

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

    async def complete(self, call: Call) -> CallResult:
        """Make one call. It keeps its slot while it waits to retry, to spare a busy server."""
        retrying = tenacity.AsyncRetrying(
            retry=tenacity.retry_if_exception_type(_RetryError),
            stop=self._should_give_up,
            wait=self._backoff,
            sleep=lambda seconds: self.state.wait(seconds, f"{self.agent}: {faults[-1].message}"),
            before_sleep=lambda state: faults.append(_fault_of(state)),
            reraise=True,
        )
        faults: list[Fault] = []

        async def attempt() -> CallResult:
            return await self._negotiate(call._replace(number=len(faults) + 1))

        async with self._gate.slot(call.game), (self._server_gate or Gate(1)).slot(call.game):
            try:
                return await retrying(attempt)
            except _RetryError as error:
                raise self._gave_up(error.fault, len(faults) + 1) from None

    async def _negotiate(self, call: Call) -> CallResult:
        """Send a request until the server takes it, or the evidence says why it will not.

        A change to the request's form is kept only if it works.
        """
        changes: list[DialectChange] = []
        first: Fault | None = None  # Its first rejection that had no clear cause.
        suspected: str | None = None  # What the probes say. One more rejection confirms it.
        while True:
            await self._await_turn()
            dialect = changes[-1].dialect if changes else self._dialect
            request = call.request._replace(max_tokens=self._cap.value)
            result, fault = await self._send(call, request, dialect)
            if fault is None:
                return self._accepted(request, result, dialect, changes)
            self._raise_unless_about_the_request(fault)
            is_proven = (self._dialect, request.schema is not None) in self._proven
            cause: str | None = None
            if suspected:
                cause, suspected = suspected, None
            elif self._cap.is_untried(request.max_tokens) and fault.kind != "filtered":
                cause = "overflow"
            elif fault.kind == "filtered" or self._is_evident_overflow(request, fault):
                cause = "filtered" if fault.kind == "filtered" else "overflow"
            elif (first or not is_proven) and (
                change := named_change(dialect, result.sent, fault, is_proven)
            ):
                changes.append(change)
            elif self._last_success is None and fault.hint in _ADVICE:
                raise self._fatal(fault)
            elif first is None:
                first = fault
                await self.state.wait(min(self.options.backoff, _LONGEST_BACKOFF))
            elif not is_proven and (change := guessed_change(dialect, result.sent, fault)):
                changes.append(change)
            else:
                suspected = await self.history.diagnose(request, partial(self._probe, call))
                if suspected == "server":
                    raise self._refuses_everything(first)
            if cause and not (cause == "overflow" and self._cap.undo_raise(request.max_tokens)):
                return result._replace(
                    completion=Completion(cause, cost=0, is_final=first is not None)
                )

    def _raise_unless_about_the_request(self, fault: Fault) -> None:
        # A model that has just answered exists.
        is_missing = fault.status == 404 and self._last_success is not None
        if fault.kind in ("transient", "unreachable") or is_missing:
            self._pace.pause(fault.retry_after)
            raise _RetryError(fault)
        if fault.kind in _ADVICE and not (
            fault.kind == "tier" and self._cap.is_untried(self._cap.value)
        ):
            raise self._fatal(fault)

    def _is_evident_overflow(self, request: Request, fault: Fault) -> bool:
        if fault.kind == "overflow":  # A user's backend has no status, and is taken at its word.
            return fault.status is None or self.history.may_overflow(request)
        return self.history.must_overflow(request)

    async def _probe(self, call: Call, request: Request) -> bool:
        """Whether the server takes this request. A passing fault is no answer, and is retried."""
        await self._await_turn()
        result, fault = await self._send(call, request, self._dialect)
        if fault is None or not fault.maybe_billed:
            call.store_probe(result)
        if fault:
            self._raise_unless_about_the_request(fault)
        else:
            self._succeeded(request, self._dialect)
        return fault is None

    def _accepted(
        self, request: Request, result: CallResult, dialect: Dialect, changes: list[DialectChange]
    ) -> CallResult:
        said = self.history.reread(request, result.completion)
        if said.outcome == REASONING_EXTRACTION:
            self._fatal(
                Fault(
                    "rejected", f"it declined, with the category {said.outcome}.", hint=said.outcome
                )
            )
        elif said.outcome == "ok":
            self.history.passed_before(request)
        self._succeeded(request, dialect)
        for change in changes:
            self._dialect = dialect
            self.note(f"The server of {self.agent!r} {change.note}.")
        self._cap.raise_if_used_up(request.max_tokens, said)
        self._written.append(said.completion_tokens or 0)
        if (quoted := result.bill.quote) and quoted not in self._quotes:
            self._quotes.add(quoted)
            self.writer.add_price(self.agent, quoted.record())
        return result._replace(completion=said)

    def _succeeded(self, request: Request, dialect: Dialect) -> None:
        self.history.accepted(request)
        self._proven.add((dialect, request.schema is not None))
        self._last_success, self._refusals_in_a_row = time.monotonic(), 0
        self._pace.first_answer.set()

    async def _await_turn(self) -> None:
        await self._pace.turn()
        if self.failure:
            raise self.failure
        self.state.check()

    async def _send(
        self, call: Call, request: Request, dialect: Dialect
    ) -> tuple[CallResult, Fault | None]:
        """Send the request once, and account for its cost. After a fault the result is empty."""
        request_id = self.writer.note_request(
            call.game, call.seat, self.agent, self._likely_cost(request, 0)
        )
        started = time.monotonic()
        self.state.in_flight += 1
        try:
            said, sent, received = await self._backend.send(request, dialect)
        finally:
            self.state.in_flight -= 1
        seconds, fault, billed = time.monotonic() - started, None, Bill(0, 0)
        if isinstance(said, Fault) and said.kind in ("cut_off", "malformed"):
            # What failed the server's own check of the JSON may still hold an evident move.
            outcome = "ok" if said.text and said.kind == "malformed" else said.kind
            said = Completion(outcome, said.text, misplaced=outcome == "ok")
        if isinstance(said, Completion):
            billed = bill(self.options, request, said)
        elif (fault := said).usage or fault.maybe_billed:
            charge = (
                bill(self.options, request, fault.usage).charge
                if fault.usage
                else self._likely_cost(request, seconds)
            )
            self.writer.set_request_charge(request_id, charge)
            self.state.ledger.charge(call.game, charge)
        else:
            self.writer.drop_request(request_id)
        completion = said if isinstance(said, Completion) else Completion(FAILED)
        form = (dialect.json_mode if request.schema else "none", request.max_tokens)
        # SQLite may give a dropped request's id to the next one.
        result = CallResult(
            0 if fault else request_id,
            sent,
            received,
            completion,
            billed,
            *form,
            seconds,
            call.number,
        )
        return result, fault

    def _likely_cost(self, request: Request, seconds: float) -> float:
        """Of a request that gets no whole reply. The server may write on after it is cut."""
        usual = fmean(self._written) if self._written else _LIKELY_TOKENS
        written = min(max(usual, seconds * _TOKENS_A_SECOND), request.max_tokens or inf)
        return bill(
            self.options, request, Completion("empty", completion_tokens=round(written))
        ).charge

    def _should_give_up(self, state: tenacity.RetryCallState) -> bool:
        fault = _fault_of(state)
        never_there = fault.kind == "unreachable" and self._last_success is None
        retries = min(self.options.retries, 1) if never_there else self.options.retries
        return state.attempt_number > retries or not fault.may_retry

    def _backoff(self, state: tenacity.RetryCallState) -> float:
        doubling = min(self.options.backoff * 2 ** (state.attempt_number - 1), _LONGEST_BACKOFF)
        asked = min(_fault_of(state).retry_after or 0, LONGEST_WAIT)
        return max(asked, float(doubling) * random.SystemRandom().uniform(0.75, 1.25))

    def _gave_up(self, fault: Fault, attempts: int) -> Exception:
        if fault.kind == "unreachable":
            return self._fatal(fault)
        error = UnfinishedError(f"{self.agent}: {fault.message}, after {attempts} attempts")
        if self._last_success is None or time.monotonic() - self._last_success > OUTAGE_SECONDS:
            self.failure = error
        return error

    def _refuses_everything(self, fault: Fault) -> Exception:
        """A server that has worked may recover, so its games are left for as long as that seems likely."""
        if self._last_success is None or fault.hint in _ADVICE.keys() - {"model", "cap"}:
            return self._fatal(fault)
        error = UnfinishedError(f"{self.agent}: {fault.message}")
        self._refusals_in_a_row += 1
        if self._refusals_in_a_row >= MOST_REFUSALS_IN_A_ROW:
            self.failure = error
        return error

    def _fatal(self, fault: Fault) -> RunError:
        options, variable = self.options, self.options.key_variable
        advice = _ADVICE.get(fault.kind) or _ADVICE.get(fault.hint or "", _NO_ADVICE)
        source = "api_key_command" if options.api_key_command else variable
        key_fix = f"Check {source}." if source else "Name its variable with api_key_env."
        self.failure = RunError(
            f"Agent {self.agent!r} at {options.server}: {fault.message}\n"
            + advice.format(model=options.served_model, key_fix=key_fix)
        )
        self._pace.first_answer.set()
        return self.failure


def _fault_of(state: tenacity.RetryCallState) -> Fault:
    error = state.outcome.exception() if state.outcome else None
    assert isinstance(error, _RetryError)
    return error.fault
