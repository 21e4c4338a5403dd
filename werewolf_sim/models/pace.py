"""When an agent's next request may be sent."""

import asyncio
import time
from contextlib import suppress
from typing import Any

from werewolf_sim.models.backends.faults import LONGEST_WAIT
from werewolf_sim.models.job_state import JobState

_FIRST_ANSWER_SECONDS = 1


class Pace:
    """Spaces requests evenly, and holds them all back for as long as the server asks."""

    def __init__(self, agent: str, requests_per_minute: float | None, state: JobState) -> None:
        self._agent, self._state = agent, state
        self._spacing = 60 / requests_per_minute * 1.01 if requests_per_minute else 0
        self._next_start = self._paused_until = 0.0
        self._first_caller: asyncio.Task[Any] | None = None
        self.first_answer = asyncio.Event()

    def pause(self, seconds: float | None) -> None:
        until = time.monotonic() + min(seconds or 0, LONGEST_WAIT)
        self._paused_until = max(self._paused_until, until)

    async def turn(self) -> None:
        # The first request goes alone, so that a refused mode or key is refused once.
        self._first_caller = self._first_caller or asyncio.current_task()
        if not self.first_answer.is_set() and self._first_caller is not asyncio.current_task():
            with suppress(TimeoutError):
                await asyncio.wait_for(self.first_answer.wait(), _FIRST_ANSWER_SECONDS)
        while not self._state.stopping.is_set():
            now = time.monotonic()
            if now < self._paused_until:
                await self._state.wait(self._paused_until - now, f"{self._agent}: Retry-After")
            elif now < self._next_start:
                await self._state.wait(self._next_start - now)
            else:
                self._next_start = now + self._spacing
                return
