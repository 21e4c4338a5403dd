"""The public record as clues for the `bayes` agent.

A clue is a name and one or two seats. What it says about them is not decided here: its weights
are fitted by `experiments/fit_bayes.py`.
"""

from collections.abc import Iterator

from werewolf_sim.agents.bots.memory import Memory
from werewolf_sim.agents.bots.notes import Notes
from werewolf_sim.engine import events as ev
from werewolf_sim.roles.hunter import Shot

Clue = tuple[str, int, int]  # The second seat is 0 where there is none.


class Evidence:
    """Reads the public events in order. Each is read before `notes` see it."""

    def __init__(self, notes: Notes) -> None:
        self._notes = notes
        self._stances: dict[tuple[int, int], bool] = {}  # Whether one last called the other a wolf.
        self._calls: dict[int, int] = {}  # Today's, whatever has been claimed since.
        self._spoke_today: set[int] = set()  # Speeches in the election count too.

    def clues_in(self, event: ev.Event) -> Iterator[Clue]:
        if isinstance(event, ev.Speech):
            if not self._notes.is_idle(event):
                yield from self._speech(event)
                self._spoke_today.add(event.seat)
        elif isinstance(event, ev.Ballot):
            yield from self._ballot(event)
        elif isinstance(event, ev.Dawn):
            yield from self._dawn(event)
        elif isinstance(event, ev.NightFell):
            self._calls, self._spoke_today = {}, set()
        elif isinstance(event, ev.Stood | ev.Withdrew):
            yield from ((event.kind, seat, 0) for seat in event.seats)
        elif isinstance(event, ev.BadgePassed | Shot) and event.target:
            yield event.kind, event.seat, event.target

    def _speech(self, speech: ev.Speech) -> Iterator[Clue]:
        seat, when = speech.seat, "day 1" if speech.round == 1 else "later"
        earlier = self._role_of(seat)
        claim = speech.claim or ("seer" if speech.checks and not earlier else None)
        if claim and claim != earlier:
            yield from self._claim(seat, claim, earlier, when)
        if speech.phase == "day" and not (speech.call or speech.reads or claim):
            yield "states nothing", seat, 0
        elif speech.phase == "day" and not speech.call:
            yield "calls no vote", seat, 0

        reported = set(self._notes.reports.get(seat, ()))
        for check in speech.checks:
            if check.seat not in reported:
                reported.add(check.seat)
                wolf = self._stances[seat, check.seat] = self._notes.ruleset.accuses(check.verdict)
                yield report_clue(seat, check.seat, wolf)
        role = claim or earlier
        speaker = "a witch" if role == "witch" else self._kind_of(role)
        for read in speech.reads:
            if read.seat != seat:
                yield from self._read(seat, read.seat, read.verdict, speaker, when)
        if speech.call and speech.call != seat and self._calls.get(seat) != speech.call:
            follows = [other for other, call in self._calls.items() if call == speech.call]
            how = "joins a call" if follows else "starts a call"
            yield f"{how} on {self._kind(speech.call)}, {when}", seat, speech.call
            yield from (("same call", seat, other) for other in follows)
            self._calls[seat] = speech.call

    def _claim(self, seat: int, role: str, earlier: str | None, when: str) -> Iterator[Clue]:
        notes = self._notes
        group = _group(role, notes)
        if earlier:
            yield f"drops a claim to {_group(earlier, notes)}", seat, 0
        yield f"claims {group}, {when}", seat, 0
        if role in notes.ruleset.gods:
            yield f"claims {role}", seat, 0
            if any(wolf for (_, other), wolf in self._stances.items() if other == seat):
                yield f"claims {group} when accused", seat, 0
            if any(seat in checked for checked in notes.reports.values()):
                yield f"claims {group} when checked", seat, 0
            rivals = (other for other in notes.seats if self._role_of(other) == role)
            yield from ((f"counter-claims {group}", seat, rival) for rival in rivals)

    def _read(self, seat: int, other: int, verdict: str, speaker: str, when: str) -> Iterator[Clue]:
        wolf, before = self._notes.ruleset.accuses(verdict), self._stances.get((seat, other))
        stance = "accuses" if wolf else "trusts"
        self._stances[seat, other] = wolf
        if before == wolf:
            yield f"{stance} again", seat, other
            return
        yield f"{speaker} {stance} {self._kind(other)}", seat, other
        yield f"{stance}, {when}", seat, other
        if before is not None:
            yield f"now {stance}", seat, other
        if (returned := self._stances.get((other, seat))) is not None:
            yield f"{stance} one who {'accused' if returned else 'trusted'} him", seat, other
        if other not in self._spoke_today and other not in self._notes.dead:
            yield f"{speaker} {stance} one yet to speak", seat, other

    def _ballot(self, ballot: ev.Ballot) -> Iterator[Clue]:
        when = "day 1" if ballot.round == 1 else "later"
        together: dict[int, list[int]] = {}
        for seat, target in ballot.votes:
            if target is None or target == seat:
                yield "wastes a vote", seat, 0
                continue
            if ballot.phase == "election":
                yield f"elects {self._kind(target)}", seat, target
                continue
            side = "with the most" if target in ballot.leaders else "against the most"
            yield f"votes out {self._kind(target)}, {when}", seat, target
            yield f"votes {side}", seat, target
            if self._calls.get(seat, target) != target:
                yield "votes against his own call", seat, target
            yield from ((f"same vote, {side}", seat, other) for other in together.get(target, ()))
            together.setdefault(target, []).append(seat)

    def _dawn(self, dawn: ev.Dawn) -> Iterator[Clue]:
        how = "alone" if len(dawn.seats) == 1 else "with another"
        for seat in dawn.seats:
            yield f"dies {how}, {'night 1' if dawn.round == 1 else 'later'}", seat, 0
            yield f"{self._kind(seat)} dies {how}", seat, 0
        if len(dawn.seats) == 2:
            yield "die together", dawn.seats[0], dawn.seats[1]
        for seat in self._notes.alive if dawn.round > 1 else ():
            if self._role_of(seat) in self._notes.ruleset.gods and seat not in dawn.seats:
                yield f"{self._kind(seat)} survives a night", seat, 0

    def _role_of(self, seat: int) -> str | None:
        """What a seat has claimed to be. To report a check with no claim is to claim the seer."""
        return self._notes.claim_of(seat) or ("seer" if seat in self._notes.reports else None)

    def _kind(self, seat: int) -> str:
        return self._kind_of(self._role_of(seat))

    def _kind_of(self, role: str | None) -> str:
        if role == "seer":
            return "a seer"
        return "a god" if role in self._notes.ruleset.gods else "a player"


def _group(role: str, notes: Notes) -> str:
    group = {"god": "a god", "wolf": "a wolf"}.get(notes.ruleset.roles[role].group, "villager")
    return role if role == "seer" else group


def report_clue(seat: int, target: int, wolf: bool) -> Clue:
    return f"reports {'a wolf' if wolf else 'a good player'}", seat, target


def standing_clues(notes: Notes) -> Iterator[Clue]:
    """Clues in how things stand now, which a later claim can take back."""
    unheard = len(notes.seats) - len(notes.heard | notes.dead)
    how = (
        "so far"
        if unheard > 1
        else "with a player dead unheard"
        if notes.dead - notes.heard
        else "after all spoke"
    )
    for role, seats in notes.claimants.items():
        if len(seats) == 1:
            yield f"alone claims {_group(role, notes)} {how}", seats[0], 0
    yield from (("contradicts himself", seat, 0) for seat in sorted(notes.slips))


def private_clues(memory: Memory) -> Iterator[Clue]:
    """Clues from the witch's nights. Other roles' secrets are certain, so they are constraints."""
    for seat in dict.fromkeys(memory.attacks.values()):
        yield "I know he was attacked", seat, 0
    if memory.poisoned:
        yield "I poisoned him", memory.poisoned, 0


def impostor_clues(notes: Notes, seat: int, role: str) -> Iterator[Clue]:
    """Whoever else claims my role lies, though people also do that on the good side."""
    claimants = notes.claimants.get(role, ())
    for other in claimants:
        if other != seat:
            yield "claims my role", other, 0
            if len(claimants) == 1:  # The table trusts him as uncontested, but I know better.
                yield "alone claims my role", other, 0
