"""The state of one game, and how the moderator's script asks and tells."""

from collections.abc import Callable, Generator, Sequence
from functools import cache
from typing import TypeVar

from werewolf_sim.engine import winning
from werewolf_sim.engine.actions import PASS, Action
from werewolf_sim.engine.boards import Board
from werewolf_sim.engine.draws import Draws
from werewolf_sim.engine.events import EVERYONE, Ballot, Died, Event, Seats, Silenced, TargetDrawn
from werewolf_sim.engine.parts import Role
from werewolf_sim.engine.questions import Question, is_compulsory

T = TypeVar("T")
# A script yields a question for each of some seats, and is sent the answers once all are in.
Script = Generator[dict[int, Question], dict[int, Action], T]
Options = tuple[Action, ...]
Wave = dict[int, str]  # The seats that die together, each with its cause of death.


_RARE_HOOKS = ("at_dawn", "also_dying", "extra_votes")


@cache
def _hooks_of(role: type[Role]) -> list[str]:
    return [hook for hook in _RARE_HOOKS if getattr(role, hook) is not getattr(Role, hook)]


class Won(Exception):  # noqa: N818
    """Ends the script, wherever it is."""

    def __init__(self, result: winning.Result) -> None:
        self.result = result


class NightFalls(Exception):  # noqa: N818
    """Ends the day, wherever it is."""


class Table:
    """One game as the moderator sees it, and what a role or protocol acts on.

    `round`, `phase`, `alive`, `sheriff`, `voteless` and `silenced` are public, so they change only
    as told. `roles` and `sides` are in seat order, and `wolves` is the living pack.
    """

    def __init__(self, board: Board, roles: tuple[str, ...], draws: Draws) -> None:
        self.board, self.settings, self.ruleset = board, board.settings, board.ruleset
        self.roles, self.draws = roles, draws
        ruleset = self.ruleset
        self.players = {seat: ruleset.roles[role](seat) for seat, role in enumerate(roles, 1)}
        # Most roles do nothing at most moments, so only these are called then.
        self.with_hook: dict[str, list[Role]] = {hook: [] for hook in _RARE_HOOKS}
        for player in self.players.values():
            for hook in _hooks_of(type(player)):  # type: ignore[arg-type]
                self.with_hook[hook].append(player)
        self.wakers = sorted([(p.wakes, s) for s, p in self.players.items() if p.wakes is not None])
        self.talk = ruleset.talks[self.settings.talk_order]()
        self.voting = ruleset.votings[self.settings.ballots]()
        self.sides = [ruleset.sides[role] for role in roles]
        self._groups: list[str | None] = [ruleset.groups[role] for role in roles]
        self.round = 0
        self.phase = "night"
        self.alive: Seats = tuple(self.players)
        self.sheriff: int | None = None
        self.candidates: Seats = ()  # Those still standing in an election that is not over.
        self.exiled: dict[int, int] = {}  # By round.
        self.voteless: set[int] = set()
        self.silenced: set[int] = set()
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
        self, seat: int, kind: str, options: Options, ballot: int = 1, turn: int = 1
    ) -> Script[Action]:
        """Ask one seat, unless all it could do is pass."""
        if not options:
            return PASS
        question = Question(kind, self.phase, (*options, PASS), ballot, turn)
        answer = (yield {seat: question})[seat]
        return answer if self.settings.may_pass else self._compel(seat, question, answer)

    def ask_together(
        self,
        seats: Seats,
        kind: str,
        options: Options | Callable[[int], Options],
        ballot: int = 1,
        turn: int = 1,
    ) -> Script[dict[int, Action]]:
        """Ask several seats a sealed question. `options` may be a function of the seat."""

        if callable(options):
            questions = {
                seat: Question(kind, self.phase, (*own, PASS), ballot, turn)
                for seat in seats
                if (own := options(seat))
            }
        else:
            shared = Question(kind, self.phase, (*options, PASS), ballot, turn)
            questions = dict.fromkeys(seats, shared) if options else {}
        answers = (yield questions) if questions else {}
        if self.settings.may_pass:
            return answers.copy()
        return {seat: self._compel(seat, questions[seat], answers[seat]) for seat in answers}

    def silence(self, seat: int) -> None:
        """Announce that a seat has no turn in today's talk. It keeps its powers and its vote."""
        self.silenced.add(seat)
        self.tell(Silenced(self.round, EVERYONE, seat))

    def change_side(self, seat: int, side: str) -> None:
        """Move a seat to another side, without telling it. It then counts in no group."""
        self.sides[seat - 1], self._groups[seat - 1] = side, None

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

    def ballots(self) -> tuple[Ballot, ...]:
        """Every ballot so far, oldest first. Elections and secret ballots are among them."""
        return tuple([event for event in self.events if isinstance(event, Ballot)])

    def deaths(self) -> tuple[Died, ...]:
        """Every death so far with its true cause, oldest first. Tonight's come at dawn."""
        return tuple([event for event in self.events if isinstance(event, Died)])

    def role_of(self, seat: int) -> str:
        return self.roles[seat - 1]

    def group_of(self, seat: int) -> str:
        """The group of a seat's card: "wolf", "god" or "villager"."""
        return self.players[seat].group

    def side_of(self, seat: int) -> str:
        return self.sides[seat - 1]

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
        return winning.result(self._groups, self.sides, survivors, self.settings)

    def _compel(self, seat: int, question: Question, answer: Action) -> Action:
        """The answer, or a drawn target in place of a pass that the rules do not allow."""
        if answer.action != "pass" or not is_compulsory(question.kind, self.board):
            return answer
        by_target = {option.target: option for option in question.options if option.target}
        if not by_target:
            return answer
        purpose = f"{question.kind}/{seat}/{question.phase}/{question.ballot}/{question.turn}"
        target = self.draws.pick(purpose, self.round, list(by_target))
        self.tell(TargetDrawn(self.round, (seat,), seat, target))
        return by_target[target]
