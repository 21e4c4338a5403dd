"""What one bot knows: the public notes and its own secrets."""

from werewolf_sim.agents.bots.notes import KnownSides, Notes, blank_notes, notes_after
from werewolf_sim.engine import events as ev
from werewolf_sim.engine.observation import Observation
from werewolf_sim.engine.public import proofs_in
from werewolf_sim.language.hearing.speeches import understood
from werewolf_sim.plugins.roles.cupid import LoversMet
from werewolf_sim.plugins.roles.little_girl import Peeked
from werewolf_sim.plugins.roles.medium import Sensed
from werewolf_sim.plugins.roles.seer import Checked
from werewolf_sim.plugins.roles.witch import Saved, WitchTold


class Memory:
    """What follows from one seat's events in one game, kept so that no event is read twice."""

    def __init__(self, observation: Observation, notes: Notes | None = None) -> None:
        self.seat, self.board = observation.seat, observation.board
        self.notes = notes or blank_notes(observation.board)
        self.events: tuple[ev.Event, ...] = ()
        self.known: KnownSides = {observation.seat: observation.is_wolf}
        self.checks: KnownSides = {}
        self.attacks: dict[int, int] = {}  # The victim that the witch was told of, by round.
        self.saved: int | None = None
        self.lover: int | None = None
        self.pack: tuple[int, ...] = ()
        self.pack_seer: int | None = None  # The wolf who told the pack that he will claim seer.
        self.proposals: dict[int, list[int]] = {}  # The victims proposed, by round.
        self._sighted: set[int] = set()
        self.catch_up(observation)

    def leads_to(self, observation: Observation) -> bool:
        """Whether the observation is of this seat, later in the same history."""
        return observation.events[: len(self.events)] == self.events and (
            observation.board == self.board
        )

    def catch_up(self, observation: Observation) -> None:
        for event in observation.events[len(self.events) :]:
            if event.audience is None:
                self.notes = notes_after(self.notes, event)
            else:
                self._learn(event)
        self.events = observation.events

    def _learn(self, event: ev.Event) -> None:
        if type(event) is ev.Speech:
            event = understood(event, self.board, self.notes.names)
            if event.claim == "seer" and self.pack_seer is None:
                self.pack_seer = event.seat
            if event.call:
                self.proposals.setdefault(event.round, []).append(event.call)
        elif type(event) is ev.Voted:
            if event.phase == "night" and event.target:
                self.proposals.setdefault(event.round, []).append(event.target)
        elif type(event) is ev.PackMet:
            self.pack = event.seats
        elif type(event) is WitchTold:
            if event.target:
                self.attacks[event.round] = event.target
        elif type(event) is Saved:
            self.saved = event.target
        elif type(event) not in (ev.Dealt, ev.Attacked):
            self._learn_sides(event)

    def _learn_sides(self, event: ev.Event) -> None:
        for proof in proofs_in(event, self.board):
            if proof.wolf is not None:
                self.known[proof.seat] = proof.wolf
        if type(event) is Checked or type(event) is Sensed:
            self.checks[event.target] = self.board.ruleset.accuses(event.verdict)
        elif type(event) is LoversMet:
            self.lover = next(seat for seat in event.seats if seat != self.seat)
        elif type(event) is Peeked and event.saw:
            self._sighted.add(event.saw)
        elif type(event) is Peeked and not event.caught:  # She has now seen every living wolf.
            self.known |= {seat: False for seat in self.notes.alive if seat not in self._sighted}
