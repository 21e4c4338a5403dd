"""What everyone at the table has seen, noted down with no judgement."""

from collections.abc import Callable
from typing import Any

from werewolf_sim.engine import events as ev
from werewolf_sim.engine.boards import Board
from werewolf_sim.engine.roles import GODS, WOLVES, accuses

Sides = dict[int, bool]  # True for a wolf


class Notes:
    """Made from public events alone."""

    def __init__(self, board: Board) -> None:
        self.board = board
        self.seats = range(1, board.size + 1)
        self.wolves = board.wolves
        self.round = 0
        self.events: list[ev.Event] = []

        self.shown: Sides = {}
        self.shown_roles: dict[str, int] = {}
        self.dead: set[int] = set()
        self.alive = list(self.seats)
        self.graveyards: list[list[int]] = []  # all the dead, after each wave
        self.shooters: list[int] = []
        self.nights: list[tuple[int, ...]] = []  # each night's dead
        self.claims: dict[int, str] = {}  # each seat's latest claim to a god's role
        self.claimants: dict[str, list[int]] = {}  # all who ever claimed it, in order
        self.reports: dict[int, Sides] = {}
        self.accused: set[int] = set()  # by a reported check
        self.vouched: dict[int, int] = {}  # whom each claimed witch calls good
        self.heirs: dict[int, int] = {}  # to whom each sheriff passed the badge
        self.slips: set[int] = set()  # whoever contradicted himself or confessed
        self.heard: set[int] = set()
        self.vague: set[int] = set()  # whoever stated nothing of his own in his latest day turn
        self.spoke_today: set[int] = set()
        self.calls: dict[int, int] = {}  # today's
        self.ballots: list[ev.Ballot] = []

        # What readers have worked out: `conclusions` last until a clue changes, `workings` for good.
        self.conclusions: Any = None
        self.workings: dict[object, Any] = {}

    def note(self, event: ev.Event) -> None:
        self.events.append(event)
        if type(event) is ev.Speech:
            self._speech(event)
        elif type(event) is ev.NightFell:
            self._night(event)
        elif handle := _HANDLERS.get(type(event)):
            handle(self, event)
            self.conclusions = None

    def _speech(self, speech: ev.Speech) -> None:
        seat, claim = speech.seat, speech.claim
        self.heard.add(seat)
        if speech.phase == "day":
            self.spoke_today.add(seat)
            own_view = claim or speech.reads or speech.call not in (None, *self.calls.values())
            if (seat in self.vague) == bool(own_view):
                self.vague ^= {seat}
                self.conclusions = None
        if claim and claim != "villager":
            self._claim(seat, claim)
        elif speech.checks and seat not in self.claims:
            self._claim(seat, "seer")
        if speech.call and speech.phase != "election":
            self.calls[seat] = speech.call
        for check in speech.checks:
            self._report(seat, check.seat, accuses(check.verdict))
        if claim == "witch" and seat not in self.vouched:
            for read in speech.reads:
                if read.verdict == "good":
                    self.vouched[seat], self.conclusions = read.seat, None

    def _claim(self, seat: int, role: str) -> None:
        if self.claims.get(seat) == role:
            return
        self.conclusions = None
        self.calls.clear()  # they were made without knowing this
        possible = role in GODS and role in self.board.cards
        if seat in self.claims or not possible:
            self.slips.add(seat)
        if possible:
            self.claims[seat] = role
            if seat not in self.claimants.setdefault(role, []):
                self.claimants[role].append(seat)

    def _report(self, seat: int, target: int, wolf: bool) -> None:
        reports = self.reports.setdefault(seat, {})
        if reports.get(target) != wolf:
            self.conclusions = None
            if wolf:
                self.accused.add(target)
                self.calls.clear()
            if reports.setdefault(target, wolf) != wolf or len(reports) > self.round:
                self.slips.add(seat)

    def _show(self, seat: int, wolf: bool, role: str = "") -> None:
        self.shown[seat] = wolf
        if role in GODS:
            self.shown_roles[role] = seat
            self._claim(seat, role)

    def _night(self, event: ev.NightFell) -> None:
        self.round = event.round
        self.calls, self.spoke_today = {}, set()

    def _dawn(self, event: ev.Dawn) -> None:
        self.nights.append(event.seats)
        self._bury(event.seats)

    def _bury(self, seats: tuple[int, ...]) -> None:
        if seats:
            # Deaths that are told one straight after another are one wave.
            if self.graveyards and type(self.events[-2]) in (ev.Died, ev.Dawn):
                self.graveyards.pop()
            self.dead.update(seats)
            self.alive = [seat for seat in self.alive if seat not in seats]
            self.graveyards.append(sorted(self.dead))

    def _duel(self, event: ev.Dueled) -> None:
        self._show(event.seat, False, "knight")
        self._show(event.target, event.wolf)

    def _shot(self, event: ev.Shot) -> None:
        self.shooters.append(event.seat)
        if "wolf_king" not in self.board.cards:
            self._show(event.seat, False, "hunter")
        elif "hunter" not in self.board.cards:
            self._show(event.seat, True)


_HANDLERS: dict[type[ev.Event], Callable[[Notes, Any], None]] = {
    ev.Dawn: Notes._dawn,
    ev.Dueled: Notes._duel,
    ev.Shot: Notes._shot,
    ev.Died: lambda notes, event: notes._bury((event.seat,)),
    ev.Ballot: lambda notes, event: notes.ballots.append(event),
    ev.BadgePassed: lambda notes, event: notes.heirs.update({event.seat: event.target or 0}),
    ev.Exploded: lambda notes, event: notes._show(event.seat, True),
    ev.Flipped: lambda notes, event: notes._show(event.seat, False, "idiot"),
    ev.Revealed: lambda notes, event: notes._show(event.seat, event.role in WOLVES, event.role),
}
