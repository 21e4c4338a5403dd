"""Timing users' agents on the event loop, where one that blocks or exits takes the job with it."""

import asyncio
import faulthandler
import os
import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar

from werewolf_sim.models.job_state import JobState, UnfinishedError
from werewolf_sim.runner.stalls import Move, Stopwatch, report

_ALARM_SECONDS, _PATIENCE_SECONDS = 0.5, 5
_STANDARD_ERROR = 2
_current: ContextVar[Move | None] = ContextVar("move", default=None)


class Interrupted(BaseException):
    """Carries an error out of an agent that blocks the loop. `except Exception` lets it pass."""


class Watchdog:
    """It times moves. With `guarding`, it also acts when the loop itself no longer turns."""

    def __init__(self, state: JobState) -> None:
        self._state, self._stopwatch = state, Stopwatch()
        self._moves: dict[Move, bool] = {}  # Whether a long wait is usual for it.
        self._supervisor: asyncio.Task[object] | None = None
        self._has_alarm = False

    @contextmanager
    def timing(self, move: Move, waits_for_a_server: bool) -> Iterator[None]:
        self._moves[move], token = waits_for_a_server, _current.set(move)
        if move.timeout:
            self._kill_if_frozen()
        try:
            yield
        finally:
            del self._moves[move]
            _current.reset(token)

    def tick(self) -> None:
        """Raises once a move is past its deadline."""
        lap = self._stopwatch.lap()
        self._kill_if_frozen()
        # Each tick puts the alarm off, so it rings only if the loop is blocked.
        if self._has_alarm:
            signal.setitimer(signal.ITIMER_REAL, _ALARM_SECONDS, _ALARM_SECONDS)
        for move, waits_for_a_server in self._moves.items():
            if error := move.age(lap):
                raise error
            if not waits_for_a_server:
                report(move.stall())

    @contextmanager
    def guarding(self) -> Iterator[None]:
        self._supervisor = asyncio.current_task()
        with ExitStack() as stack:
            stack.enter_context(_exit_as_an_error())
            stack.callback(faulthandler.cancel_dump_traceback_later)
            # Signals reach only the main thread, and Windows has no alarm.
            is_main = threading.current_thread() is threading.main_thread()
            if (
                os.name == "posix"
                and is_main
                and signal.getsignal(signal.SIGALRM) == signal.SIG_DFL
            ):
                signal.signal(signal.SIGALRM, self._on_blocked_loop)
                stack.callback(signal.signal, signal.SIGALRM, signal.SIG_DFL)
                stack.callback(signal.setitimer, signal.ITIMER_REAL, 0)
                self._has_alarm = True
            yield

    def _on_blocked_loop(self, *_: object) -> None:
        """It runs in the context of whichever task is blocking. A paid call is never interrupted."""
        self._kill_if_frozen()
        move = _current.get()
        if move is None or move not in self._moves or asyncio.current_task() in self._state.calls:
            return
        if error := move.age(_ALARM_SECONDS):
            raise Interrupted(error)
        if self._state.stopping.is_set() or (self._supervisor and self._supervisor.cancelling()):
            raise Interrupted(UnfinishedError("the run was stopped"))
        report(move.stall())

    def _kill_if_frozen(self) -> None:
        """No Python code runs while a thread holds the GIL, but faulthandler's timer does.

        It prints where each thread is, and exits with status 1. It needs a user's agent that has a
        deadline and is moving, and each sign of life puts it off.
        """
        if self._supervisor and self._has_alarm:
            deadlines = [
                move.timeout for move, waits in self._moves.items() if move.timeout and not waits
            ]
            if deadlines:
                seconds = max(deadlines) + _PATIENCE_SECONDS
                faulthandler.dump_traceback_later(seconds, file=_STANDARD_ERROR, exit=True)
            else:
                faulthandler.cancel_dump_traceback_later()


@contextmanager
def _exit_as_an_error() -> Iterator[None]:
    """`os._exit(0)` in a move would end the job as a success, and nothing else can intercept it."""
    real_exit, process = os._exit, os.getpid()

    def exit_unless_in_a_move(status: int) -> None:
        if _current.get() and os.getpid() == process:
            raise SystemExit(f"os._exit({status})")
        real_exit(status)

    os._exit = exit_unless_in_a_move  # type: ignore[assignment]
    yield
    os._exit = real_exit  # After a failure it stays, since abandoned moves go on in their threads.
