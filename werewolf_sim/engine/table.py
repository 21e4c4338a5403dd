"""The state of one game, and how the moderator's script asks and tells."""

from __future__ import annotations

from collections.abc import Generator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeVar

from werewolf_sim.engine import winning
from werewolf_sim.engine.actions import PASS, Action
from werewolf_sim.engine.boards import Board
from werewolf_sim.engine.events import Event, Seats
from werewolf_sim.engine.moderator import Moderator
from werewolf_sim.engine.questions import Question
from werewolf_sim.engine.roles import WOLVES

if TYPE_CHECKING:
    from werewolf_sim.engine.powers.base import Power

T = TypeVar("T")
# A script yields one question for some seats, and is sent their answers once all have answered.
Script = Generator[tuple[Seats, Question], dict[int, Action], T]
Wave = dict[int, str]  # who dies together, and of what


class Won(Exception):  # noqa: N818
    """Ends the script, wherever it is."""

    def __init__(self, result: winning.Result) -> None:
        self.result = result


class NightFalls(Exception):  # noqa: N818
    """Ends the day, wherever it is."""


@dataclass(slots=True)
class Night:
    """What has been done in the dark so far."""

    attacked: int | None = None
    guarded: int | None = None
    saved: bool = False
    doomed: Wave = field(default_factory=dict)  # deaths that nothing prevents


class Table:
    """`round`, `phase`, `alive`, `sheriff` and `voteless` are public: they change only as told."""

    def __init__(
        self, board: Board, roles: tuple[str, ...], powers: dict[int, Power], moderator: Moderator
    ) -> None:
        self.board = board
        self.settings = board.settings
        self.roles = roles
        self.powers = powers
        self.moderator = moderator
        self.round = 0
        self.phase = "night"
        self.alive: Seats = tuple(range(1, len(roles) + 1))
        self.sheriff: int | None = None
        self.voteless: set[int] = set()
        self.wolves: Seats = tuple(s for s in self.alive if roles[s - 1] in WOLVES)  # the living
        self.lovers: Seats = ()
        self.unannounced: Wave | None = None  # the night's deaths, until dawn is called
        self.events: list[Event] = []
        self.views: dict[int, list[Event]] = {seat: [] for seat in self.alive}

    def tell(self, event: Event) -> None:
        self.events.append(event)
        if event.audience is None:
            for view in self.views.values():
                view.append(event)
        else:
            for seat in event.audience:
                self.views[seat].append(event)

    def ask(self, seat: int, kind: str, options: tuple[Action, ...]) -> Script[Action]:
        """Ask one seat, unless all it could do is pass."""
        if not options:
            return PASS
        return (yield (seat,), Question(kind, self.phase, (*options, PASS)))[seat]

    def ask_together(
        self, seats: Seats, kind: str, options: tuple[Action, ...], ballot: int = 1
    ) -> Script[dict[int, Action]]:
        """Ask several seats a sealed question. The answers come in seat order."""
        if not (seats and options):
            return {}
        return (yield seats, Question(kind, self.phase, (*options, PASS), ballot))

    def others(self, seat: int | None) -> Seats:
        return tuple([other for other in self.alive if other != seat])

    def voters(self) -> Seats:
        """The living who may vote, be voted for and hold the badge."""
        if not self.voteless:
            return self.alive
        return tuple(seat for seat in self.alive if seat not in self.voteless)

    def roles_of(self, seats: Sequence[int]) -> tuple[str, ...]:
        return tuple([self.roles[seat - 1] for seat in seats])

    def bury(self, wave: Wave) -> None:
        self.alive = tuple([seat for seat in self.alive if seat not in wave])
        self.wolves = tuple([seat for seat in self.wolves if seat not in wave])

    def result_after(self, wave: Wave) -> winning.Result | None:
        survivors = [seat for seat in self.alive if seat not in wave]
        return winning.result(self.roles, survivors, self.lovers, self.settings)
