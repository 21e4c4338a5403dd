"""A run's account with its models: what was spent, what is in flight, and whether to go on."""

import asyncio
import time
from collections import Counter
from collections.abc import Coroutine
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

from werewolf_sim.errors import WerewolfError
from werewolf_sim.store.rows import CallRow
from werewolf_sim.store.writer import Writer

T = TypeVar("T")
BUDGET_SPENT = "the budget is spent"
_PAID_CALL = "paid call"


def how_to_go_on(why: str) -> str:
    """The advice for a job that left work undone for these reasons."""
    if BUDGET_SPENT in why:
        return "Raise the budget and run the same command to go on."
    return "Run the same command to go on."


def is_paying() -> bool:
    """Whether the running task is a call to a model, which must be left to store its reply."""
    task = asyncio.current_task()
    return task is not None and task.get_name() == _PAID_CALL


class UnfinishedError(WerewolfError):
    """No reply could be had now. The game is left for the next run: a fault is never a move."""


@dataclass
class Totals:
    """Sums over the whole run. A sum is None until some reply has reported its part."""

    calls: int = 0
    tokens: int | None = None
    cached_tokens: int | None = None
    cost: float | None = None
    unpriced: int = 0
    charged: float = 0

    def add(self, row: CallRow) -> None:
        self.calls += 1
        if row.prompt_tokens is not None:
            self.tokens = (self.tokens or 0) + row.prompt_tokens + (row.completion_tokens or 0)
        if row.cached_tokens is not None:
            self.cached_tokens = (self.cached_tokens or 0) + row.cached_tokens
        if row.cost is None:
            self.unpriced += 1
        else:
            self.cost = (self.cost or 0) + row.cost


class Ledger:
    """A run's account of its calls and their cost, and the signal that stops them."""

    def __init__(self, writer: Writer, budget: float | None, joint: "Ledger | None" = None) -> None:
        """Ledgers of several stores that are `joint` share one budget, and stop together."""
        self.writer = writer
        self.budget = budget
        self.totals: Totals = joint.totals if joint else Totals()
        self.charged_by_game: dict[int, float] = {}
        self.calls_by_game: Counter[int] = Counter()
        self.in_flight = 0
        # When each wait ends, and why.
        self.waits: dict[object, tuple[float, str]] = joint.waits if joint else {}
        self.notes: list[str] = joint.notes if joint else []
        self.stopped: asyncio.Event = joint.stopped if joint else asyncio.Event()
        self.failure: BaseException | None = None
        self._tasks: set[asyncio.Task[Any]] = set()
        for row in writer.calls():
            self.count(row)
        for game, charge in writer.unanswered_charges():
            self.charge(game, charge)

    @property
    def exhausted(self) -> bool:
        return self.budget is not None and self.totals.charged >= self.budget

    def count(self, row: CallRow) -> None:
        self.totals.add(row)
        self.calls_by_game[row.game] += 1
        self.charge(row.game, row.charge)

    def charge(self, game: int, dollars: float) -> None:
        self.totals.charged += dollars
        self.charged_by_game[game] = self.charged_by_game.get(game, 0) + dollars

    def note(self, note: str) -> None:
        if note not in self.notes:
            self.notes.append(note)
            self.writer.add_note(note)

    def stop(self, failure: BaseException) -> None:
        """End the run. The first failure is the one that the user is told."""
        self.failure = self.failure or failure
        self.stopped.set()

    def check(self) -> None:
        """Raise unless another request may be sent."""
        if self.stopped.is_set():
            raise UnfinishedError("the run was stopped")
        if self.exhausted:
            raise UnfinishedError(BUDGET_SPENT)

    async def wait(self, seconds: float, why: str | None = None) -> None:
        """Sleep, in view of the user, until the time is up or the run stops."""
        token = object()
        if why:
            self.waits[token] = (time.monotonic() + seconds, why)
        try:
            with suppress(TimeoutError):
                await asyncio.wait_for(self.stopped.wait(), seconds)
        finally:
            self.waits.pop(token, None)

    async def protect(self, call: Coroutine[Any, Any, T]) -> T:
        """Run a call so that it finishes and is stored, even if its game is cancelled."""
        task = asyncio.create_task(call, name=_PAID_CALL)
        self._tasks.add(task)
        task.add_done_callback(self._on_call_done)
        await asyncio.wait([task])
        return task.result()

    async def drain(self, seconds: float | None) -> None:
        """Wait for the calls in flight, then give up on the rest."""
        try:
            if self._tasks:
                await asyncio.wait(self._tasks, timeout=seconds)
        finally:
            for task in self._tasks:
                task.cancel()
            await asyncio.gather(*self._tasks, return_exceptions=True)

    def _on_call_done(self, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        error = None if task.cancelled() else task.exception()
        if error and not isinstance(error, UnfinishedError):
            self.stop(error)
