"""Timing the moves of users' agents, so that one that hangs is named."""

import logging
import mmap
import struct
import time
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from werewolf_sim.base.api_keys import Secrets
from werewolf_sim.base.errors import IllegalActionError, RunError
from werewolf_sim.base.user_code import explain

STALL_SECONDS = 30
_LONGEST_LAP = 1.0
_log = logging.getLogger("werewolf_sim")


class AgentError(RunError):
    """An agent raised, hung, or returned an illegal action."""

    def __init__(self, message: str, game: int) -> None:
        super().__init__(message, game)
        self.game = game
        self.so_far: tuple[object, ...] | None = None  # That game as a row of unfinished games.

    def __str__(self) -> str:
        return str(self.args[0])


class Mover(NamedTuple):
    """An agent in one seat of one game."""

    agent: str
    game: int
    seat: int
    role: str

    def __str__(self) -> str:
        return f"Agent {self.agent!r} in game {self.game}, seat {self.seat} ({self.role}),"

    def blamed(self, deed: str) -> AgentError:
        return AgentError(f"{self} {deed}", self.game)

    def blamed_for(self, error: BaseException, secrets: Secrets) -> AgentError:
        """The agent's error may repeat its own key."""
        if isinstance(error, IllegalActionError):
            return self.blamed(secrets.redact(f"returned an illegal action. {error}"))
        return self.blamed(secrets.redact(f"raised {explain(error)}"))


@dataclass(eq=False)
class Move:
    """A move that is being made. `timeout` is its agent's `move_timeout`."""

    mover: Mover
    timeout: float | None
    seconds: float = 0
    is_reported: bool = False

    @property
    def overdue(self) -> AgentError:
        return self.mover.blamed(f"took over its move_timeout of {self.timeout:g} s.")

    def age(self, seconds: float) -> AgentError | None:
        """Add to its time. Returns the error that ends the run, once it is past its deadline."""
        self.seconds += seconds
        return self.overdue if self.timeout and self.seconds > self.timeout else None

    def stall(self) -> str | None:
        """What to tell the user, once, of a move that has taken long."""
        if self.is_reported or self.seconds < STALL_SECONDS:
            return None
        self.is_reported = True
        advice = "" if self.timeout else " Give it a move_timeout to end such a wait."
        return f"{self.mover} has spent {STALL_SECONDS} s on one move.{advice}"


def report(note: str | None) -> None:
    if note:
        _log.warning("Note: %s", note)


class Stopwatch:
    """Time between frequent checks. A long gap is a suspended run, which is no agent's doing."""

    def __init__(self) -> None:
        self._last = time.monotonic()

    def lap(self) -> float:
        before, self._last = self._last, time.monotonic()
        return min(self._last - before, _LONGEST_LAP)


class Activity:
    """Which move a worker is making, in a file that outlives a crash and needs no GIL to read."""

    _LAYOUT = struct.Struct("<qqq")  # A count of moves, the game, and the seat or 0.

    def __init__(self, path: Path | None = None) -> None:
        self._moves = 0
        self._memory: mmap.mmap | bytearray = bytearray(self._LAYOUT.size)
        if path:
            with path.open("w+b", buffering=0) as file:
                file.write(self._memory)
                self._memory = mmap.mmap(file.fileno(), 0)

    def note(self, game: int, seat: int) -> None:
        self._moves += 1
        self._LAYOUT.pack_into(self._memory, 0, self._moves, game, seat)

    def state(self) -> bytes:
        return bytes(self._memory[:])

    @classmethod
    def game_and_seat(cls, state: bytes) -> tuple[int, int] | None:
        """The game and seat of the move in `state`, if one is being made."""
        _, game, seat = cls._LAYOUT.unpack(state.ljust(cls._LAYOUT.size, b"\0"))
        return (game, seat) if seat else None
