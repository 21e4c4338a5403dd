"""What one bot knows: its own secrets, and the public notes."""

import threading

from werewolf_sim.agents.notes import Notes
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
        self._read = 0
        self._public = 0
        self._last_public: ev.Event | None = None

    def catch_up(self, observation: Observation) -> Notes:
        events = observation.events
        count, last = self._public, self._last_public
        for event in events[self._read :]:
            if event.audience is None:
                count, last = count + 1, event
            elif type(event) is ev.Peeked:
                self._peek(event, observation)
            else:
                self._secret(event)
        self._read, self._public, self._last_public = len(events), count, last

        notes = _shared.notes
        if notes and len(notes.events) == count and notes.events[-1] is last:
            return notes
        notes = _shared.notes = _brought_up_to_date(notes, observation, count)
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

    def _secret(self, event: ev.Event) -> None:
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
        elif type(event) is ev.LoversMet:
            index = event.seats[0] == self.seat
            self.lover = event.seats[index]
            self.known[self.lover] = event.roles[index] in WOLVES


def _brought_up_to_date(notes: Notes | None, observation: Observation, count: int) -> Notes:
    """Add the missing events to `notes` if they are this game's, or else start afresh."""
    newest_first: list[ev.Event] = []
    for event in reversed(observation.events):
        if event.audience is None:
            if (
                notes
                and event is notes.events[-1]
                and len(notes.events) + len(newest_first) == count
            ):
                break
            newest_first.append(event)
    else:
        notes = None
    notes = notes or Notes(observation.board)
    for event in reversed(newest_first):
        notes.note(event)
    return notes
