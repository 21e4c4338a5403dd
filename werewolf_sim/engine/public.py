"""What everyone at the table knows, folded from the public events.

Prompts, bots, the behaviour counts, the viewer and the RL encoding all read this one state.
"""

from collections.abc import Iterable
from typing import ClassVar, NamedTuple, Self

from werewolf_sim.engine import events as ev
from werewolf_sim.engine.boards import Board


class Death(NamedTuple):
    """A death in the night has no `cause`, since dawn does not tell it."""

    seat: int
    round: int
    cause: str | None


class Proof(NamedTuple):
    """The roles that a seat may hold after an event of the kind `how`.

    `wolf` is None if they are not all of one side.
    """

    seat: int
    roles: tuple[str, ...]
    wolf: bool | None
    how: str


def proofs_in(event: ev.Event, board: Board) -> list[Proof]:
    """What an event proves to those who see it."""
    proofs, wolves = [], board.ruleset.wolves
    for seat, words in event.reveals(board).items():
        roles = tuple(
            role
            for role in board.counts
            if role in words or ("wolf" if role in wolves else "good") in words
        )
        sides = {role in wolves for role in roles}
        proofs.append(Proof(seat, roles, sides.pop() if len(sides) == 1 else None, event.kind))
    return proofs


class PublicState:
    """The public facts of a game, including who said what. It draws no inferences."""

    # The attributes that are changed in place, and that a copy therefore needs its own of.
    containers: ClassVar[tuple[str, ...]] = (
        *("deaths", "nights", "proofs", "ballots", "open_votes", "silenced", "heirs"),
        *("day_speeches", "heard", "claims", "reports", "saves", "badge_plans"),
    )

    def __init__(self, board: Board) -> None:
        self.board, self.ruleset = board, board.ruleset
        self.round = 0
        self.names: tuple[str, ...] = ()
        self.alive = list(range(1, board.size + 1))
        self.sheriff: int | None = None
        self.deaths: list[Death] = []
        self.nights: list[tuple[int, ...]] = []  # Each night's dead.
        self.proofs: list[Proof] = []
        self.ballots: list[ev.Ballot] = []
        self.open_votes: dict[int, int | None] = {}  # Those cast so far in a ballot held in turn.
        self.silenced: set[int] = set()
        self.heirs: dict[int, int | None] = {}  # Who got the badge from each sheriff.
        self.speakers: tuple[int, ...] = ()  # The order of the latest round of talk.
        self.day_speeches: dict[int, ev.Speech] = {}  # Each seat's latest, election aside.
        self.heard: set[int] = set()  # Whoever has had a turn to speak.
        # Each seat's claims to a role, and its verdicts on each seat that it says it checked.
        # Both are in the order spoken, and a repetition is not listed again.
        self.claims: dict[int, list[str]] = {}
        self.reports: dict[int, dict[int, list[str]]] = {}
        self.saves: dict[int, int] = {}  # Whom each seat last said that it saved.
        self.badge_plans: dict[int, tuple[int, ...]] = {}  # Each seat's latest.

    @classmethod
    def after(cls, events: Iterable[ev.Event], board: Board) -> Self:
        """The state after these events, of which the secret ones are passed over."""
        state = cls(board)
        for event in events:
            if event.audience is None:
                state.see(event)
        return state

    def copy(self) -> Self:
        """An independent state. Inner containers are shared, so they are replaced and never changed."""
        twin = object.__new__(type(self))
        fields = twin.__dict__ = self.__dict__.copy()
        for name in self.containers:
            fields[name] = fields[name].copy()
        return twin

    def see(self, event: ev.Event) -> None:
        """Take in the next public event."""
        if type(event) is ev.Speech:
            self._hear(event)
        elif type(event) is ev.NightFell:
            self.round, self.silenced = event.round, set()
        elif type(event) is ev.TalkBegan:
            self.speakers = event.seats
        elif type(event) is ev.Ballot:
            self.ballots.append(event)
            self.open_votes = {}
        elif type(event) is ev.Dawn:
            self.speakers = ()
            self.nights.append(event.seats)
            for seat in event.seats:
                self._bury(Death(seat, event.round, None))
        elif type(event) is ev.Died:
            self._bury(Death(event.seat, event.round, event.cause))
        elif type(event) is ev.Elected:
            self.sheriff = event.seat
        elif type(event) is ev.BadgePassed:
            self.sheriff = self.heirs[event.seat] = event.target
        elif type(event) is ev.Voted:
            self.open_votes[event.seat] = event.target
        elif type(event) is ev.Silenced:
            self.silenced.add(event.target)
        elif type(event) is ev.Introduced:
            self.names = event.names
        elif type(event) is not ev.DayBroke:
            self.proofs += proofs_in(event, self.board)

    def claim_of(self, seat: int) -> str | None:
        """A seat's latest claim to a role."""
        return self.claims[seat][-1] if seat in self.claims else None

    def proof_of(self, seat: int) -> Proof | None:
        """The proof that leaves a seat the fewest roles: a card shown says more than a shot."""
        own = [proof for proof in self.proofs if proof.seat == seat]
        return min(own, key=lambda proof: len(proof.roles), default=None)

    def _hear(self, speech: ev.Speech) -> None:
        seat = speech.seat
        self.heard.add(seat)
        if speech.phase == "day":
            self.day_speeches[seat] = speech
        if speech.claim and speech.claim not in (claims := self.claims.get(seat, []))[-1:]:
            self.claims[seat] = [*claims, speech.claim]
        for check in speech.checks:
            reports = self.reports.get(seat, {})
            if check.verdict not in (verdicts := reports.get(check.seat, []))[-1:]:
                self.reports[seat] = reports | {check.seat: [*verdicts, check.verdict]}
        if speech.saved:
            self.saves[seat] = speech.saved
        if speech.badge_plan:
            self.badge_plans[seat] = speech.badge_plan

    def _bury(self, death: Death) -> None:
        self.deaths.append(death)
        self.alive = [seat for seat in self.alive if seat != death.seat]
