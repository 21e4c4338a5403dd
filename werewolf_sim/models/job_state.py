"""What all the calls of a job share: the budget, the signal to stop, and news for the user."""

import asyncio
import time
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any, TypeVar

from werewolf_sim.base.errors import WerewolfError
from werewolf_sim.models.ledger import Ledger

T = TypeVar("T")
BUDGET_SPENT = "the budget is spent"


class UnfinishedError(WerewolfError):
    """No reply could be had now. The game is left for the next run: a fault is never a move."""


def how_to_go_on(why: str) -> str:
    """The advice for a job that left work undone for these reasons."""
    if BUDGET_SPENT in why:
        return "Raise the budget and run the same command to go on."
    return "Run the same command to go on."


class JobState:
    """It carries no fault. Those travel as exceptions, up to the job."""

    def __init__(self, budget: float | None) -> None:
        self.ledger = Ledger(budget)
        self.stopping = asyncio.Event()
        self.in_flight = 0
        self.notes: list[str] = []
        self.waits: dict[object, tuple[float, str]] = {}  # When each wait ends, and why.
        self.calls: set[asyncio.Task[Any]] = set()

    def check(self) -> None:
        """Raise unless another request may be sent."""
        if self.stopping.is_set():
            raise UnfinishedError("the run was stopped")
        if self.ledger.exhausted:
            raise UnfinishedError(BUDGET_SPENT)

    async def wait(self, seconds: float, why: str | None = None) -> None:
        """Sleep until the time is up or the job stops. The user is shown `why`."""
        token = object()
        if why:
            self.waits[token] = (time.monotonic() + seconds, why)
        try:
            with suppress(TimeoutError):
                await asyncio.wait_for(self.stopping.wait(), seconds)
        finally:
            self.waits.pop(token, None)

    async def protect(self, call: Coroutine[Any, Any, T]) -> T:
        """Run a call so that it finishes and is stored, even if its game is cancelled."""
        task = asyncio.create_task(call)
        self.calls.add(task)
        await asyncio.wait([task])
        self.calls.discard(task)
        return task.result()

    async def drain(self, seconds: float) -> None:
        """Wait for the calls whose games were cancelled, and then give up on the rest."""
        try:
            if self.calls:
                await asyncio.wait(self.calls, timeout=seconds)
        finally:
            for task in self.calls:
                task.cancel()
            await asyncio.gather(*self.calls, return_exceptions=True)
