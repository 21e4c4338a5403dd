"""What one bot knows: its own secrets, and the public notes."""

import threading

from werewolf_sim.agents.bots.notes import Notes
from werewolf_sim.engine import events as ev
from werewolf_sim.engine.observation import Observation
from werewolf_sim.engine.roles import WOLVES


class _Shared(threading.local):
    """The bots at a table would each write the same notes, so they share the latest.

    Notes hold public events alone, and are used only while they match the seat's own.
    """

    notes: Notes | None = None


_shared = _Shared()


class Memory:
    def __init__(self, first: Observation) -> None:
        self.seat = first.seat
        self.known = {first.seat: first.role in WOLVES}  # True for a wolf
        self.checks: dict[int, bool] = {}
        self.attacks: dict[int, int] = {}  # by round, for the witch
        self.saved: int | None = None
        self.poisoned: int | None = None
        self.lover: int | None = None
        self.pack: tuple[int, ...] = ()
        self.pack_seer: int | None = None  # the wolf who told the pack that he will claim seer
        self.proposals: dict[int, list[int]] = {}  # the victims proposed, by round
        self._sighted: set[int] = set()
        self._secrets = 0  # how many I have read
        self._read = 0  # up to which event

    def catch_up(self, observation: Observation) -> Notes:
        """Read my new secrets, and return the public notes."""
        events, notes = observation.events, _shared.notes
        last, noted = notes.events[-1] if notes and notes.events else None, len(events)
        while noted and events[noted - 1] is not last:
            noted -= 1
        if not (notes and noted):
            notes = _shared.notes = Notes(observation.board)
        for event in events[noted:]:
            if event.audience is None:
                notes.note(event)

        if (secrets := len(events) - len(notes.events)) > self._secrets:
            for event in events[self._read :]:
                if event.audience is not None:
                    self._secret(event, observation)
            self._secrets, self._read = secrets, len(events)
        return notes

    def _peek(self, peek: ev.Peeked, observation: Observation) -> None:
        if peek.saw:
            self.known[peek.saw] = True
            self._sighted.add(peek.saw)
        elif not peek.caught:  # she has seen every wolf who was alive that night
            living = set(range(1, observation.board.size + 1)) - self._sighted
            for event in observation.events[: observation.events.index(peek)]:
                if isinstance(event, ev.Dawn | ev.Died):
                    living -= set(event.seats) if isinstance(event, ev.Dawn) else {event.seat}
            self.known |= dict.fromkeys(sorted(living), False)

    def _secret(self, event: ev.Event, observation: Observation) -> None:
        if type(event) is ev.Speech:
            if event.claim == "seer" and self.pack_seer is None:
                self.pack_seer = event.seat
            if event.call:
                self.proposals.setdefault(event.round, []).append(event.call)
        elif type(event) is ev.Checked:
            self.checks[event.target] = self.known[event.target] = event.verdict == "wolf"
        elif type(event) is ev.WitchTold and event.target:
            self.attacks[event.round] = event.target
        elif type(event) is ev.Saved:
            self.saved = event.target
        elif type(event) is ev.Poisoned:
            self.poisoned = event.target
        elif type(event) is ev.PackMet:
            self.pack = event.seats
        elif type(event) is ev.Peeked:
            self._peek(event, observation)
        elif type(event) is ev.LoversMet:
            index = event.seats[0] == self.seat
            self.lover = event.seats[index]
            self.known[self.lover] = event.roles[index] in WOLVES
