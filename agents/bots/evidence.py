"""The public record as clues for the `bayes` agent.

A clue is a name and one or two seats. What it says about them is not decided here: its weights
are fitted by `experiments/fit_bayes.py`.
"""

from collections.abc import Iterator

from werewolf_sim.agents.bots.memory import Memory
from werewolf_sim.agents.bots.notes import Notes
from werewolf_sim.engine import events as ev
from werewolf_sim.engine.roles import GODS, accuses

Clue = tuple[str, int, int]  # the second seat is 0 where there is none


class Evidence:
    """Reads the public events in order."""

    def __init__(self) -> None:
        self._claims: dict[int, str] = {}
        self._stances: dict[tuple[int, int], bool] = {}  # whether one last called the other a wolf
        self._reported: set[tuple[int, int]] = set()
        self._calls: dict[int, int] = {}
        self._spoke_today: set[int] = set()
        self._dead: set[int] = set()

    def clues_in(self, event: ev.Event) -> Iterator[Clue]:
        if isinstance(event, ev.Speech):
            yield from self._speech(event)
        elif isinstance(event, ev.Ballot):
            yield from self._ballot(event)
        elif isinstance(event, ev.Dawn):
            yield from self._dawn(event)
        elif isinstance(event, ev.NightFell):
            self._calls, self._spoke_today = {}, set()
        elif isinstance(event, ev.Died):
            self._dead.add(event.seat)
        elif isinstance(event, ev.Stood | ev.Withdrew):
            yield from ((event.kind, seat, 0) for seat in event.seats)
        elif isinstance(event, ev.BadgePassed | ev.Shot) and event.target:
            yield event.kind, event.seat, event.target

    def _speech(self, speech: ev.Speech) -> Iterator[Clue]:
        seat, when = speech.seat, "day 1" if speech.round == 1 else "later"
        claim = speech.claim or ("seer" if speech.checks and seat not in self._claims else None)
        if claim and claim != self._claims.get(seat):
            yield from self._claim(seat, claim, when)
        if speech.phase == "day" and not (speech.call or speech.reads or claim):
            yield "states nothing", seat, 0
        elif speech.phase == "day" and not speech.call:
            yield "calls no vote", seat, 0

        for check in speech.checks:
            if (seat, check.seat) not in self._reported:
                self._reported.add((seat, check.seat))
                wolf = self._stances[seat, check.seat] = accuses(check.verdict)
                yield report_clue(seat, check.seat, wolf)
        speaker = self._kind(seat, witch=True)
        for read in speech.reads:
            if read.seat != seat:
                yield from self._read(seat, read.seat, read.verdict, speaker, when)
        if speech.call and speech.call != seat and self._calls.get(seat) != speech.call:
            follows = [other for other, call in self._calls.items() if call == speech.call]
            how = "joins a call" if follows else "starts a call"
            yield f"{how} on {self._kind(speech.call)}, {when}", seat, speech.call
            yield from (("same call", seat, other) for other in follows)
            self._calls[seat] = speech.call
        self._spoke_today.add(seat)

    def _claim(self, seat: int, role: str, when: str) -> Iterator[Clue]:
        earlier = self._claims.get(seat)
        rivals = [other for other, claimed in self._claims.items() if claimed == role]
        if earlier:
            yield f"drops a claim to {_group(earlier)}", seat, 0
        self._claims[seat] = role
        yield f"claims {_group(role)}, {when}", seat, 0
        if role in GODS:
            yield f"claims {role}", seat, 0
            if any(wolf for (_, other), wolf in self._stances.items() if other == seat):
                yield f"claims {_group(role)} when accused", seat, 0
            if any(other == seat for _, other in self._reported):
                yield f"claims {_group(role)} when checked", seat, 0
            yield from ((f"counter-claims {_group(role)}", seat, rival) for rival in rivals)

    def _read(self, seat: int, other: int, verdict: str, speaker: str, when: str) -> Iterator[Clue]:
        wolf, before = accuses(verdict), self._stances.get((seat, other))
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
        if other not in self._spoke_today and other not in self._dead:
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
        self._dead.update(dawn.seats)
        for seat in dawn.seats:
            yield f"dies {how}, {'night 1' if dawn.round == 1 else 'later'}", seat, 0
            yield f"{self._kind(seat)} dies {how}", seat, 0
        if len(dawn.seats) == 2:
            yield "die together", dawn.seats[0], dawn.seats[1]
        for seat, role in self._claims.items():
            if role in GODS and seat not in self._dead and dawn.round > 1:
                yield f"{self._kind(seat)} survives a night", seat, 0

    def _kind(self, seat: int, witch: bool = False) -> str:
        """What a seat has claimed to be."""
        role = self._claims.get(seat)
        if role == "seer" or (witch and role == "witch"):
            return f"a {role}"
        return "a god" if role in GODS else "a player"


def _group(role: str) -> str:
    return role if role in ("seer", "villager") else "a god" if role in GODS else "a wolf"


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
            yield f"alone claims {_group(role)} {how}", seats[0], 0
    yield from (("contradicts himself", seat, 0) for seat in sorted(notes.slips))


def private_clues(memory: Memory) -> Iterator[Clue]:
    """The witch's. What the others know in secret is hard fact."""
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
            if len(claimants) == 1:  # the table trusts him as uncontested, but I know better
                yield "alone claims my role", other, 0
