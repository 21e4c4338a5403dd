"""The state of one game, and how the moderator's script asks and tells."""

from collections.abc import Generator, Sequence
from typing import TypeVar

from werewolf_sim.engine import winning
from werewolf_sim.engine.actions import PASS, Action
from werewolf_sim.engine.boards import Board
from werewolf_sim.engine.draws import Draws
from werewolf_sim.engine.events import Event, Seats
from werewolf_sim.engine.questions import Question

T = TypeVar("T")
# A script yields one question for some seats, and is sent their answers once all have answered.
Script = Generator[tuple[Seats, Question], dict[int, Action], T]
Wave = dict[int, str]  # The seats that die together, each with its cause of death.


class Won(Exception):  # noqa: N818
    """Ends the script, wherever it is."""

    def __init__(self, result: winning.Result) -> None:
        self.result = result


class NightFalls(Exception):  # noqa: N818
    """Ends the day, wherever it is."""


class Table:
    """One game as the moderator sees it, and what a role or protocol acts on.

    `round`, `phase`, `alive`, `sheriff` and `voteless` are public, so they change only as told.
    `roles` and `sides` are in seat order, and `wolves` is the living pack.
    """

    def __init__(self, board: Board, roles: tuple[str, ...], draws: Draws) -> None:
        self.board, self.settings, self.ruleset = board, board.settings, board.ruleset
        self.roles, self.draws = roles, draws
        ruleset = self.ruleset
        self.players = {seat: ruleset.roles[role](seat) for seat, role in enumerate(roles, 1)}
        self.talk = ruleset.talks[self.settings.talk_order]()
        self.voting = ruleset.votings[self.settings.ballots]()
        self.sides = [ruleset.sides[role] for role in roles]
        self.round = 0
        self.phase = "night"
        self.alive: Seats = tuple(self.players)
        self.sheriff: int | None = None
        self.voteless: set[int] = set()
        self.wolves: Seats = tuple([s for s in self.alive if roles[s - 1] in ruleset.wolves])
        self.unannounced: Wave | None = None  # The night's deaths, until dawn is called.
        self.events: list[Event] = []
        self.views: dict[int, list[Event]] = {seat: [] for seat in self.alive}

    def tell(self, event: Event) -> None:
        """Make an event happen, in sight of its audience."""
        self.events.append(event)
        if event.audience is None:
            for view in self.views.values():
                view.append(event)
        else:
            side = event.new_side(self.board)
            for seat in event.audience:
                self.views[seat].append(event)
                if side:
                    self.sides[seat - 1] = side

    def ask(
        self, seat: int, kind: str, options: tuple[Action, ...], ballot: int = 1, turn: int = 1
    ) -> Script[Action]:
        """Ask one seat, unless all it could do is pass."""
        if not options:
            return PASS
        return (yield (seat,), Question(kind, self.phase, (*options, PASS), ballot, turn))[seat]

    def ask_together(
        self, seats: Seats, kind: str, options: tuple[Action, ...], ballot: int = 1, turn: int = 1
    ) -> Script[dict[int, Action]]:
        """Ask several seats a sealed question. The answers come in seat order."""
        if not (seats and options):
            return {}
        return (yield seats, Question(kind, self.phase, (*options, PASS), ballot, turn))

    def others(self, seat: int | None) -> Seats:
        """The living, but for `seat`."""
        return tuple([other for other in self.alive if other != seat])

    def living(self, seats: Sequence[int]) -> Seats:
        """Those of `seats` who are alive, in the same order."""
        return tuple([seat for seat in seats if seat in self.alive])

    def voters(self) -> Seats:
        """The living who may vote, be voted for and hold the badge."""
        if not self.voteless:
            return self.alive
        return tuple(seat for seat in self.alive if seat not in self.voteless)

    def seen_as(self, seat: int) -> str:
        """How a check sees a seat: "wolf" or "good"."""
        role = self.players[seat]
        return role.seen_as or ("wolf" if role.group == "wolf" else "good")

    def roles_of(self, seats: Sequence[int]) -> tuple[str, ...]:
        return tuple([self.roles[seat - 1] for seat in seats])

    def bury(self, wave: Wave) -> None:
        self.alive = tuple([seat for seat in self.alive if seat not in wave])
        self.wolves = tuple([seat for seat in self.wolves if seat not in wave])

    def result_after(self, wave: Wave) -> winning.Result | None:
        survivors = [seat for seat in self.alive if seat not in wave]
        return winning.result(self.roles, self.sides, survivors, self.settings, self.ruleset)
