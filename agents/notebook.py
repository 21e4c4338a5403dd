"""What a bot has noted down from the events that it has seen."""

from collections.abc import Callable, Sequence
from typing import Any

from werewolf_sim.engine import events as ev
from werewolf_sim.engine.boards import Board
from werewolf_sim.engine.roles import GODS, WOLVES, accuses


class Notebook:
    """Facts and claims, with no judgement. Wherever a value is a bool, True means a wolf."""

    def __init__(self, board: Board) -> None:
        self.board = board
        self.seats = range(1, board.size + 1)
        self.wolves = board.wolves
        self.round = 0
        self.read = 0  # how many events are noted

        # What everyone knows.
        self.shown: dict[int, bool] = {}
        self.shown_roles: dict[str, int] = {}
        self.dead: set[int] = set()
        self.nights: list[tuple[int, ...]] = []  # each night's dead
        self.claims: dict[int, str] = {}  # each seat's latest claim to a god's role
        self.claimants: dict[str, list[int]] = {}  # all who ever claimed it, in order
        self.reports: dict[int, dict[int, bool]] = {}
        self.slips: set[int] = set()  # whoever contradicted himself or confessed
        self.speeches: list[ev.Speech] = []
        self.heard: set[int] = set()  # whoever has had a turn
        self.vague: set[int] = set()  # whoever stated nothing in his latest turn of a day
        self.spoke_today: set[int] = set()
        self.calls: dict[int, int] = {}  # today's
        self.ballots: list[ev.Ballot] = []
        self.heirs: list[tuple[int, int]] = []  # who handed the badge to whom

        # What this seat alone knows.
        self.known: dict[int, bool] = {}  # includes all that is shown
        self.checks: dict[int, bool] = {}
        self.attacks: dict[int, int] = {}  # by round, for a wolf or the witch
        self.saved: int | None = None
        self.poisoned: int | None = None
        self.lover: int | None = None
        self.pack: tuple[int, ...] = ()
        self.pack_seer: int | None = None  # the wolf who told the pack that he will claim seer
        self.pack_calls: list[int] = []  # tonight's
        self._seat = 0

    def note(self, events: Sequence[ev.Event]) -> None:
        """Catch up with `events`, which must go on from those already noted."""
        for event in events[self.read :]:
            if handle := _HANDLERS.get(type(event)):
                handle(self, event)
        self.read = len(events)

    def _speech(self, speech: ev.Speech) -> None:
        seat, claim = speech.seat, speech.claim
        if speech.phase == "night":
            if claim == "seer" and self.pack_seer is None:
                self.pack_seer = seat
            if speech.call:
                self.pack_calls.append(speech.call)
            return
        self.speeches.append(speech)
        self.heard.add(seat)
        if speech.phase == "day":
            self.spoke_today.add(seat)
            if speech.call or speech.reads or claim:
                self.vague.discard(seat)
            else:
                self.vague.add(seat)
        if speech.call and speech.phase != "election":
            self.calls[seat] = speech.call
        if claim and claim != "villager":
            self._claim(seat, claim)
        elif speech.checks and seat not in self.claims:
            self._claim(seat, "seer")
        for check in speech.checks:
            wolf = accuses(check.verdict)
            if self.reports.setdefault(seat, {}).setdefault(check.seat, wolf) != wolf:
                self.slips.add(seat)
        if speech.checks and len(self.reports[seat]) > self.round:
            self.slips.add(seat)

    def _claim(self, seat: int, role: str) -> None:
        if role not in GODS or role not in self.board.cards:
            self.slips.add(seat)
        elif self.claims.get(seat) != role:
            if seat in self.claims:
                self.slips.add(seat)
            self.claims[seat] = role
            if seat not in self.claimants.setdefault(role, []):
                self.claimants[role].append(seat)

    def _show(self, seat: int, wolf: bool, role: str | None = None) -> None:
        self.shown[seat] = self.known[seat] = wolf
        if role in GODS and role is not None:
            self.shown_roles[role] = seat
            self._claim(seat, role)

    def _dealt(self, event: ev.Dealt) -> None:
        self._seat = event.seat
        self.known[event.seat] = event.role in WOLVES

    def _pack(self, event: ev.PackMet) -> None:
        self.pack = event.seats
        self.known.update({seat: seat in event.seats for seat in self.seats})

    def _lovers(self, event: ev.LoversMet) -> None:
        for seat, role in zip(event.seats, event.roles, strict=True):
            if seat != self._seat:
                self.lover, self.known[seat] = seat, role in WOLVES

    def _night(self, event: ev.NightFell) -> None:
        self.round = event.round
        self.calls, self.pack_calls, self.spoke_today = {}, [], set()

    def _attack(self, event: ev.Attacked | ev.WitchTold) -> None:
        if event.target:
            self.attacks[event.round] = event.target

    def _check(self, event: ev.Checked) -> None:
        self.checks[event.target] = self.known[event.target] = event.verdict == "wolf"

    def _peek(self, event: ev.Peeked) -> None:
        if event.saw:
            self.known[event.saw] = True

    def _save(self, event: ev.Saved) -> None:
        self.saved = event.target

    def _poison(self, event: ev.Poisoned) -> None:
        self.poisoned = event.target

    def _dawn(self, event: ev.Dawn) -> None:
        self.nights.append(event.seats)
        self.dead.update(event.seats)

    def _death(self, event: ev.Died) -> None:
        self.dead.add(event.seat)

    def _ballot(self, event: ev.Ballot) -> None:
        self.ballots.append(event)

    def _badge(self, event: ev.BadgePassed) -> None:
        if event.target:
            self.heirs.append((event.seat, event.target))

    def _duel(self, event: ev.Dueled) -> None:
        self._show(event.seat, False, "knight")
        self._show(event.target, event.wolf)

    def _shot(self, event: ev.Shot) -> None:
        if "wolf_king" not in self.board.cards:
            self._show(event.seat, False, "hunter")
        elif "hunter" not in self.board.cards:
            self._show(event.seat, True)


_HANDLERS: dict[type[ev.Event], Callable[[Notebook, Any], None]] = {
    ev.Speech: Notebook._speech,
    ev.Dealt: Notebook._dealt,
    ev.PackMet: Notebook._pack,
    ev.LoversMet: Notebook._lovers,
    ev.NightFell: Notebook._night,
    ev.Attacked: Notebook._attack,
    ev.WitchTold: Notebook._attack,
    ev.Checked: Notebook._check,
    ev.Peeked: Notebook._peek,
    ev.Saved: Notebook._save,
    ev.Poisoned: Notebook._poison,
    ev.Dawn: Notebook._dawn,
    ev.Died: Notebook._death,
    ev.Ballot: Notebook._ballot,
    ev.BadgePassed: Notebook._badge,
    ev.Dueled: Notebook._duel,
    ev.Shot: Notebook._shot,
    ev.Exploded: lambda book, event: book._show(event.seat, True),
    ev.Flipped: lambda book, event: book._show(event.seat, False, "idiot"),
    ev.Revealed: lambda book, event: book._show(event.seat, event.role in WOLVES, event.role),
}
