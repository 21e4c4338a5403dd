"""A run's progress, cost and waits, on standard error."""

import sys
import time
from typing import Self

from rich import progress
from rich.console import Console, Group
from rich.live import Live
from rich.text import Text

from werewolf_sim.base.safe import for_terminal
from werewolf_sim.models.job_state import JobState
from werewolf_sim.models.ledger import Ledger

_LOG_SECONDS = 10


def spending(ledger: Ledger) -> str:
    totals = ledger.totals

    def known(number: int | None) -> str:
        return "unknown" if number is None else f"{number:,}"

    cost = "cost unknown" if totals.cost is None else f"${totals.cost:,.4f}"
    if totals.cost is not None and totals.unpriced:
        cost += f" + {totals.unpriced:,} calls of unknown cost"
    if ledger.budget is not None:
        cost += f" (budget ${ledger.budget:g})"
    tokens = f"tokens {known(totals.tokens)}, cached {known(totals.cached_tokens)}"
    return f"calls {totals.calls:,} · {tokens} · {cost}"


class ProgressBar:
    """A live bar in a terminal. In a log it is a line now and then, and one for each new fault."""

    def __init__(self, unit: str | None) -> None:
        """With no `unit` only waits and notes are shown, as beside a game being narrated."""
        self._unit = unit
        self._console = Console(file=sys.stderr, force_jupyter=False, highlight=False)
        self._bar = progress.Progress(
            progress.BarColumn(),
            progress.TextColumn("{task.completed:,}/{task.total:,} " + (unit or "")),
            progress.TimeElapsedColumn(),
            progress.TimeRemainingColumn(),
        )
        self._live: Live | None = None
        self._said: dict[str, float] = {}
        self._last_line = ""
        self._logged_at = -float("inf")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._live:
            self._live.stop()
        elif self._last_line:
            self._say(self._last_line)

    def update(self, done: int, planned: int, state: JobState) -> None:
        now = time.monotonic()
        for note in state.notes:
            self._say(f"Note: {note}")
        if state.stopping.is_set() and state.in_flight:
            self._say("Stopping once the replies in flight are stored. Ctrl-C now gives them up.")
        account = [spending(state.ledger)] if state.ledger.totals.calls or state.in_flight else []
        waits = {why: end - now for end, why in sorted(state.waits.values(), reverse=True)}
        if self._unit and self._console.is_terminal:
            lines = [f"{line} · {state.in_flight} in flight" for line in account]
            lines += [f"Retrying in {max(0, s):.0f} s. {why}" for why, s in list(waits.items())[:3]]
            self._draw(done, planned, lines)
            return
        for why, seconds in waits.items():
            self._say(f"Retrying in {max(0, seconds):.1f} s. {why}", why[:40], _LOG_SECONDS)
        counted = [f"{done:,}/{planned:,} {self._unit}"] if self._unit else []
        flying = [f"{state.in_flight} in flight"] if state.in_flight else []
        self._last_line = " · ".join(counted + account + flying)
        if self._unit and now - self._logged_at >= _LOG_SECONDS:
            self._logged_at = now
            self._say(self._last_line)

    def _draw(self, done: int, planned: int, lines: list[str]) -> None:
        if self._live is None:
            self._live = Live(console=self._console, auto_refresh=False)
            self._live.start()
            self._bar.add_task("", total=planned, completed=done)
        self._bar.update(self._bar.task_ids[0], completed=done, total=planned)
        texts = [
            Text(for_terminal(line), "dim", no_wrap=True, overflow="ellipsis") for line in lines
        ]
        self._live.update(Group(self._bar, *texts), refresh=True)

    def _say(self, line: str, topic: str | None = None, again_after: float = float("inf")) -> None:
        last = self._said.get(topic or line)
        if last is None or time.monotonic() - last > again_after:
            self._said[topic or line] = time.monotonic()
            self._console.print(Text(for_terminal(line)), soft_wrap=True)
