"""One agent's line to its server: limits, deadlines, retries, and the faults that stop a run."""

import asyncio
import random
import time
from collections import deque
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec
import tenacity

from werewolf_sim.errors import RunError
from werewolf_sim.llm.completion import Completion, clean_json, read_completion
from werewolf_sim.llm.dialect import Dialect, Request
from werewolf_sim.llm.faults import LONGEST_WAIT, Fault, classify
from werewolf_sim.llm.gate import Gate
from werewolf_sim.llm.ledger import Ledger, UnfinishedError
from werewolf_sim.llm.options import ModelOptions
from werewolf_sim.llm.tokens import TruncationWatch

RECENT_REPLIES, MOST_UNUSABLE = 30, 27
OUTAGE_SECONDS = 600
_FIRST_ANSWER_SECONDS = 1
_LONGEST_BACKOFF = 60

_ADVICE = {
    "key": "The server refused the key. {key_fix}",
    "model": "The server does not know {model!r} at this address. Check model and base_url, "
    "which usually ends in /v1.",
    "credit": "The account has no credit left. Add some, then run the same command again.",
    "quota": "The account's quota is used up for now. Run the same command once it resets.",
    "unreachable": "Nothing answers there. Start the server, or correct base_url.",
    "refused": "The server refuses the request. Check extra_body, temperature and max_tokens.",
}


class Answer(NamedTuple):
    """A reply that is worth storing."""

    request_id: int
    sent: dict[str, Any]
    received: Any
    completion: Completion
    json_mode: str
    seconds: float
    attempts: int = 1


class _RetryError(Exception):
    def __init__(self, fault: Fault) -> None:
        self.fault = fault


class Endpoint:
    def __init__(self, agent: str, options: ModelOptions, ledger: Ledger) -> None:
        import openai

        self.agent = agent
        self.options = options
        self.gate = Gate(options.concurrency)
        self.truncation = TruncationWatch()
        self.down: str | None = None  # why this run has given up on the server
        self._ledger = ledger
        self._url = options.url
        self._key = options.api_key(agent)
        self._client = openai.AsyncOpenAI(
            base_url=self._url,
            api_key=self._key or "none",
            max_retries=0,
            timeout=None,
            # The default transport's work for each request grows with the number in flight.
            http_client=openai.DefaultAioHttpClient(),
        )
        self._dialect = Dialect(options.json_mode)
        self._proven: set[tuple[Dialect, bool]] = set()
        self._first_answer: asyncio.Event | None = None
        self._last_success: float | None = None
        self._next_start = 0.0
        self._paused_until = 0.0
        self._unusable: deque[bool] = deque(maxlen=RECENT_REPLIES)

    async def close(self) -> None:
        await self._client.close()

    async def complete(self, request: Request, game: int, seat: int) -> Answer:
        """Call while holding a slot of `gate`. A wait keeps it, which eases a throttled server."""
        retrying = tenacity.AsyncRetrying(
            retry=tenacity.retry_if_exception_type(_RetryError),
            stop=self._should_give_up,
            wait=self._backoff,
            sleep=lambda seconds: self._ledger.wait(seconds, f"{self.agent}: {fault.message}"),
            reraise=True,
        )
        try:
            async for attempt in retrying:
                with attempt:
                    try:
                        answer = await self._negotiate(request, game, seat)
                    except _RetryError as error:
                        fault = error.fault
                        raise
        except _RetryError as error:
            raise self._gave_up(error.fault) from None
        return answer._replace(attempts=attempt.retry_state.attempt_number)

    def note_usable(self, usable: bool) -> None:
        self._unusable.append(not usable)
        if sum(self._unusable) >= MOST_UNUSABLE and not self.options.allow_unusable:
            self._ledger.stop(
                RunError(
                    f"Agent {self.agent!r}: {sum(self._unusable)} of the last "
                    f"{len(self._unusable)} replies were unusable, so its games would be passes. "
                    f"See why with `werewolf export {self._ledger.writer.folder} exchanges`. Raise "
                    "max_tokens or change the model, or go on as it is with --allow-unusable."
                )
            )

    async def _negotiate(self, request: Request, game: int, seat: int) -> Answer:
        while True:
            await self._await_turn()
            dialect = self._dialect
            body = dialect.body(self.options, request)
            result = await self._attempt(body, dialect.json_mode, game, seat)
            form = (dialect, request.schema is not None)
            if isinstance(result, Answer):
                self._proven.add(form)
                self._last_success = time.monotonic()
                self._open_to_all()
                return result
            if result.kind in ("transient", "unreachable"):
                if result.retry_after:
                    until = time.monotonic() + min(result.retry_after, LONGEST_WAIT)
                    self._paused_until = max(self._paused_until, until)
                raise _RetryError(result)
            if result.kind != "refused":
                raise self._fatal(result)
            if dialect != self._dialect:
                continue
            step = dialect.step_down(body, result.message, may_guess=form not in self._proven)
            if step is None and form in self._proven:
                raise UnfinishedError(f"{self.agent}: {result.message}")
            if step is None:
                raise self._fatal(result)
            self._dialect = step[0]
            self._ledger.note(f"The server of {self.agent!r} {step[1]}.")

    async def _await_turn(self) -> None:
        # The first request goes alone, so that a refused mode or key is refused once.
        if self._first_answer is None:
            self._first_answer, self._scout = asyncio.Event(), asyncio.current_task()
        elif not self._first_answer.is_set() and self._scout is not asyncio.current_task():
            with suppress(TimeoutError):
                await asyncio.wait_for(self._first_answer.wait(), _FIRST_ANSWER_SECONDS)
        while True:
            self._ledger.check()
            if self.down:
                raise UnfinishedError(self.down)
            now = time.monotonic()
            if now < self._paused_until:
                await self._ledger.wait(self._paused_until - now, f"{self.agent}: Retry-After")
            elif now < self._next_start:
                await self._ledger.wait(self._next_start - now)
            else:
                break
        if self.options.requests_per_minute:
            self._next_start = now + 60 / self.options.requests_per_minute * 1.01

    def _open_to_all(self) -> None:
        if self._first_answer:
            self._first_answer.set()

    async def _attempt(
        self, body: dict[str, Any], mode: str, game: int, seat: int
    ) -> Answer | Fault:
        request_id = self._ledger.writer.note_request(game, seat, self.agent)
        started = time.monotonic()
        self._ledger.in_flight += 1
        try:
            response = await self._post(body)
        finally:
            self._ledger.in_flight -= 1
        if isinstance(response, Fault):
            fault = response
        else:
            status, text, headers = response
            data, seconds = clean_json(text), time.monotonic() - started
            if status == 200 and (completion := read_completion(data)):
                return Answer(request_id, body, data, completion, mode, seconds)
            fault = classify(status, text, headers, self._url)
            if fault.kind in ("overflow", "filtered"):
                free = Completion(fault.kind, cost=0.0)
                return Answer(request_id, body, {"error": fault.message}, free, mode, seconds)
        if not fault.maybe_billed:
            self._ledger.writer.drop_request(request_id)
        return fault

    async def _post(self, body: dict[str, Any]) -> tuple[int, str, dict[str, str]] | Fault:
        import openai

        try:
            # The SDK's own timeout is for each read, so a server that drips would never reach it.
            async with asyncio.timeout(self.options.timeout):
                content = await self._client.post(
                    "/chat/completions", content=msgspec.json.encode(body), cast_to=bytes
                )
        except TimeoutError:
            return Fault(
                "transient",
                f"no reply within timeout = {self.options.timeout:g} s",
                maybe_billed=True,
            )
        except openai.APIStatusError as error:
            return (
                error.status_code,
                self._redact(error.response.text),
                dict(error.response.headers),
            )
        except openai.APIConnectionError as error:
            cause = type(error.__cause__).__name__
            if cause.startswith(("Connect", "Proxy")) and "Reset" not in cause:
                return Fault(
                    "unreachable", f"cannot connect ({self._redact(str(error.__cause__))})"
                )
            return Fault("transient", f"the connection broke ({cause})", maybe_billed=True)
        return 200, self._redact(content.decode(errors="replace")), {}

    def _redact(self, text: str) -> str:
        # A key such as "none" or "EMPTY" is a placeholder, and may well be a word of the reply.
        return text.replace(self._key, "[key]") if self._key and len(self._key) > 7 else text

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
            self.down = reason
        return UnfinishedError(reason)

    def _fatal(self, fault: Fault) -> RunError:
        variable = self.options.key_variable
        advice = _ADVICE[fault.kind].format(
            model=self.options.model,
            key_fix=f"Check {variable}." if variable else "Name its variable with api_key_env.",
        )
        error = RunError(f"Agent {self.agent!r} at {self._url}: {fault.message}\n{advice}")
        self._ledger.stop(error)
        return error


def _fault_of(state: tenacity.RetryCallState) -> Fault:
    error = state.outcome.exception() if state.outcome else None
    assert isinstance(error, _RetryError)
    return error.fault
