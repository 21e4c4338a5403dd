"""The public record as clues for the `bayes` agent.

`experiments/fitting/fit_bayes.py` fits each clue's weights. This module limits what talk can
achieve: all that one speech says of other seats shares a bounded weight, and a statement that is
repeated on the same day adds nothing.
"""

from collections.abc import Iterator
from typing import NamedTuple

from werewolf_sim.agents.bots.memory import Memory
from werewolf_sim.agents.bots.notes import Notes
from werewolf_sim.engine import events as ev
from werewolf_sim.plugins.roles.hunter import Shot

LONG_LIST = 4


class Clue(NamedTuple):
    """Something that `seat` did, perhaps to `other`. Its weights are multiplied by `share`."""

    name: str
    seat: int
    other: int = 0
    share: float = 1.0


class Evidence:
    """Turns public events into clues. Give it each event before `notes` take that event in."""

    def __init__(self, notes: Notes) -> None:
        self._notes = notes
        # Whether one seat last called another a wolf, and in which round.
        self._stances: dict[tuple[int, int], tuple[bool, int]] = {}
        self._calls: dict[int, int] = {}  # Today's calls. Unlike the notes', a claim keeps them.

    def following(self, notes: Notes) -> "Evidence":
        """A copy that goes on with these notes."""
        twin = Evidence(notes)
        twin._stances, twin._calls = self._stances.copy(), self._calls.copy()
        return twin

    def clues_in(self, event: ev.Event) -> Iterator[Clue]:
        if type(event) is ev.Speech:
            if not self._notes.is_idle(event):
                yield from self._speech(event)
        elif type(event) is ev.Ballot:
            yield from self._ballot(event)
        elif type(event) is ev.Dawn:
            yield from self._dawn(event)
        elif type(event) is ev.NightFell:
            self._calls = {}
        elif isinstance(event, ev.BadgePassed | Shot) and event.target:
            yield Clue(event.kind, event.seat, event.target)

    def _speech(self, speech: ev.Speech) -> Iterator[Clue]:
        seat, notes = speech.seat, self._notes
        earlier = notes.god_claims.get(seat)
        claim = speech.claim or ("seer" if speech.checks and not earlier else None)
        role = claim if claim in notes.ruleset.gods else earlier
        if role and role != earlier:
            yield from self._claim(seat, role)
        elif earlier and claim == "villager":
            yield Clue("tell: drops a claim", seat)
        yield from self._reports(speech)
        if speech.saved and role == "witch" and seat not in notes.vouched and speech.saved != seat:
            yield Clue("trusts one he saved", seat, speech.saved)
        yield from self._reads(speech, _kind_of(role))
        if speech.call and speech.call != seat and self._calls.get(seat) != speech.call:
            how = "joins" if speech.call in self._calls.values() else "starts"
            share = 0.5 if seat in self._calls else 1.0
            name = f"accuses: {_kind_of(role)} {how} a call on {self._target(speech.call)}"
            yield Clue(name, seat, speech.call, share)
            self._calls[seat] = speech.call

    def _claim(self, seat: int, role: str) -> Iterator[Clue]:
        notes, kind = self._notes, _kind_of(role)
        yield Clue(f"claims {kind}, {self._when()}", seat)
        if "villager" in notes.claims.get(seat, ()):
            yield Clue(f"claims {kind} after villager", seat)
        if seat in notes.accused or seat in self._calls.values():
            yield Clue(f"claims {kind} when accused", seat)
        rivals = notes.claimants.get(role, ())
        yield from (Clue(f"counter-claims {kind}", seat, r) for r in rivals if r != seat)

    def _reports(self, speech: ev.Speech) -> Iterator[Clue]:
        """Nobody checks twice a night, so reports beyond that have no weight."""
        seat, notes = speech.seat, self._notes
        reported = {*notes.first_reports.get(seat, ()), *notes.sensed.get(seat, ())}
        for check in speech.checks:
            if check.seat != seat and check.seat not in reported and len(reported) < speech.round:
                reported.add(check.seat)
                wolf = notes.ruleset.accuses(check.verdict)
                self._stances[seat, check.seat] = (wolf, speech.round)
                yield report_clue(seat, check.seat, wolf)

    def _reads(self, speech: ev.Speech, speaker: str) -> Iterator[Clue]:
        seat, accuses = speech.seat, self._notes.ruleset.accuses
        views = {read.seat: accuses(read.verdict) for read in speech.reads if read.seat != seat}
        suspects = sum(views.values())
        if speech.phase == "day" and not self._notes.has_spoken_today(seat):
            names_a_wolf = suspects or speech.call or speech.checks
            if not names_a_wolf:
                yield Clue("tell: names no suspect" if views else "tell: states nothing", seat)
            if max(suspects, len(views) - suspects) > LONG_LIST:
                yield Clue("tell: gives a long list", seat)
        seers = self._notes.claimed_seers
        if len(seers) == 2 and seat not in seers:  # To go after one seer is to back the other.
            for one, other in (seers, seers[::-1]):
                if views.get(one) or speech.call == one:
                    views.setdefault(other, False)
        for other, wolf in views.items():
            before = self._stances.get((seat, other))
            self._stances[seat, other] = (wolf, speech.round)
            if before == (wolf, speech.round):
                continue
            alike = suspects if wolf else len(views) - suspects
            stance, share = "accuses" if wolf else "trusts", min(alike**-0.5, 2 / alike)
            if before and before[0] == wolf:
                yield Clue(f"{stance} again", seat, other, share)
            else:
                yield Clue(f"{stance}: {speaker} of {self._target(other)}", seat, other, share)

    def _ballot(self, ballot: ev.Ballot) -> Iterator[Clue]:
        together: dict[int, list[int]] = {}
        for seat, target in ballot.votes:
            if target is None or target == seat:
                yield Clue("tell: wastes a vote", seat)
            elif ballot.phase == "election":
                yield Clue(f"trusts: elects {self._kind(target)}", seat, target)
            else:
                side = "with the most" if target in ballot.leaders else "against the most"
                yield Clue(f"accuses: votes out {self._kind(target)}, {self._when()}", seat, target)
                yield Clue(f"votes {side}", seat, target)
                others = together.setdefault(target, [])
                yield from (Clue(f"same vote, {side}", seat, other) for other in others)
                others.append(seat)

    def _dawn(self, dawn: ev.Dawn) -> Iterator[Clue]:
        how = "alone" if len(dawn.seats) == 1 else "with another"
        for seat in dawn.seats:
            yield Clue(f"dies {how}, {self._when()}", seat)
            yield Clue(f"{self._kind(seat)} dies {how}", seat)
        if len(dawn.seats) == 2:
            yield Clue("die together", *dawn.seats[:2])
        for seat in self._notes.god_claims if dawn.round > 1 else ():
            if seat in self._notes.alive and seat not in dawn.seats:
                yield Clue(f"{self._kind(seat)} survives a night", seat)

    def _kind(self, seat: int) -> str:
        return _kind_of(self._notes.god_claims.get(seat))

    def _target(self, seat: int) -> str:
        is_unrivalled = self._notes.claimed_seers == [seat]
        return "the only seer" if is_unrivalled else self._kind(seat)

    def _when(self) -> str:
        return "round 1" if self._notes.round <= 1 else "later"


def _kind_of(god: str | None) -> str:
    return "a player" if god is None else "a seer" if god == "seer" else "a god"


def report_clue(seat: int, target: int, wolf: bool) -> Clue:
    return Clue(
        "accuses: reports a wolf" if wolf else "trusts: reports a good player", seat, target
    )


def standing_clues(notes: Notes) -> Iterator[Clue]:
    """Clues from the present state, computed afresh because a later claim can cancel them."""
    if len(notes.seats) - len(notes.heard | notes.dead) > 1:
        how = "so far"
    else:
        how = "with a player dead unheard" if notes.dead - notes.heard else "after all spoke"
    for role, seats in notes.claimants.items():
        if len(seats) == 1:
            yield Clue(f"alone claims {_kind_of(role)} {how}", seats[0])
    for seer in notes.heirs:
        if passed_over := notes.passed_over(seer):
            yield Clue("accuses: passes over for the badge", seer, passed_over)
    yield from (Clue("tell: contradicts himself", seat) for seat in sorted(notes.contradicted))
    yield from (Clue("confesses", seat) for seat in sorted(notes.confessed))


def private_clues(memory: Memory) -> Iterator[Clue]:
    """Clues from the witch's night information.

    Other roles' secrets are certain, so they are constraints.
    """
    for seat in dict.fromkeys(memory.attacks.values()):
        yield Clue("I know he was attacked", seat)


def impostor_clues(notes: Notes, seat: int, role: str) -> Iterator[Clue]:
    """Anyone else who claims my role is lying. Good players do so too, so it is only a clue."""
    claimants = notes.claimants.get(role, ())
    for other in claimants:
        if other != seat:
            yield Clue("claims my role", other)
            if len(claimants) == 1:  # The table trusts him as uncontested, but I know better.
                yield Clue("alone claims my role", other)
