"""Watching users' agents on the event loop, where one that blocks or exits takes the run with it."""

import asyncio
import json
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from werewolf_sim.llm.ledger import Ledger, is_paying
from werewolf_sim.runner.stalls import Move, Stopwatch, report

_ALARM_SECONDS = 0.5
_current: ContextVar[Move | None] = ContextVar("move", default=None)


class Interrupted(BaseException):
    """Raised inside an agent that blocks the loop. `except Exception` does not swallow it."""


class Watchdog:
    """It times moves. With `guarding`, it also acts when the loop itself no longer turns."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger, self._stopwatch = ledger, Stopwatch()
        self._moves: dict[Move, bool] = {}  # Whether a long wait is usual for it.
        self._supervisor: asyncio.Task[object] | None = None
        self._sentinel: int | None = None
        self._has_alarm = False

    @contextmanager
    def timing(self, move: Move, waits_for_a_server: bool) -> Iterator[None]:
        self._moves[move], token = waits_for_a_server, _current.set(move)
        self._tell_sentinel([move], is_whole_list=False)
        try:
            yield
        finally:
            del self._moves[move]
            _current.reset(token)

    def tick(self) -> None:
        lap = self._stopwatch.lap()
        for move, waits_for_a_server in self._moves.items():
            if error := move.age(lap):
                self._ledger.stop(error)
            elif not waits_for_a_server:
                report(move.stall())
        self._tell_sentinel(self._moves, is_whole_list=True)
        # Each tick puts the alarm off, so it rings only if the loop is blocked.
        if self._has_alarm:
            signal.setitimer(signal.ITIMER_REAL, _ALARM_SECONDS, _ALARM_SECONDS)

    @contextmanager
    def guarding(self) -> Iterator[None]:
        """Signals reach only the main thread, and Windows has no alarm."""
        self._supervisor = asyncio.current_task()
        with ExitStack() as stack:
            stack.enter_context(_exit_as_an_error())
            if os.name == "posix" and threading.current_thread() is threading.main_thread():
                stack.enter_context(self._with_sentinel())
                if signal.getsignal(signal.SIGALRM) == signal.SIG_DFL:
                    stack.enter_context(self._with_alarm())
            yield

    @contextmanager
    def _with_alarm(self) -> Iterator[None]:
        signal.signal(signal.SIGALRM, self._on_blocked_loop)
        self._has_alarm = True
        try:
            self.tick()
            yield
        finally:
            self._has_alarm = False
            signal.setitimer(signal.ITIMER_REAL, 0)
            signal.signal(signal.SIGALRM, signal.SIG_DFL)

    def _on_blocked_loop(self, *_: object) -> None:
        """It runs in the context of whichever task is blocking."""
        self._tell_sentinel(self._moves, is_whole_list=True)
        move = _current.get()
        if move is None or move not in self._moves or is_paying():
            return
        if error := move.age(_ALARM_SECONDS):
            self._ledger.stop(error)
        if self._ledger.stopped.is_set() or (self._supervisor and self._supervisor.cancelling()):
            raise Interrupted
        report(move.stall())

    @contextmanager
    def _with_sentinel(self) -> Iterator[None]:
        command = [sys.executable, "-I", "-S", str(Path(__file__).with_name("sentinel.py"))]
        with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
            assert process.stdin is not None
            self._sentinel = process.stdin.fileno()
            os.set_blocking(self._sentinel, False)
            earlier = signal.set_wakeup_fd(self._sentinel, warn_on_full_buffer=False)
            try:
                yield
            finally:
                signal.set_wakeup_fd(earlier)
                self._sentinel = None
                process.kill()

    def _tell_sentinel(self, moves: Iterable[Move], is_whole_list: bool) -> None:
        if self._sentinel is not None:
            # A pipe takes a short line whole or not at all, so only the latest moves are sent.
            left = {
                str(move.mover)[:150]: move.timeout and max(0.1, move.timeout - move.seconds)
                for move in list(moves)[-4:]
            }
            with suppress(OSError):
                os.write(self._sentinel, json.dumps([is_whole_list, left]).encode() + b"\n")


@contextmanager
def _exit_as_an_error() -> Iterator[None]:
    """`os._exit(0)` in a move would end the whole run as if it had succeeded."""
    real_exit, run = os._exit, os.getpid()

    def exit_unless_in_a_move(status: int) -> None:
        if _current.get() and os.getpid() == run:
            raise SystemExit(f"os._exit({status})")
        real_exit(status)

    os._exit = exit_unless_in_a_move  # type: ignore[assignment]
    try:
        yield
    finally:
        os._exit = real_exit
