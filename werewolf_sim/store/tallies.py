"""What each seat did in a game, as counts. Stored beside the transcript so that reports are quick."""

from msgspec import Struct

from werewolf_sim.engine import events as ev
from werewolf_sim.engine.roles import WOLVES, accuses
from werewolf_sim.engine.transcript import Transcript

TALLIES_VERSION = 1  # raise it when a count changes, and older runs are recounted as they are read


class Tally(Struct, array_like=True, gc=False):
    survived: int = 1
    decisions: int = 0
    fallbacks: int = 0
    ballots: int = 0  # each day's first exile ballot
    abstentions: int = 0
    wolf_votes: int = 0
    chance_wolf_votes: float = 0  # what voting for any other candidate at random would hit
    checks: int = 0
    check_hits: int = 0
    poisons: int = 0
    poison_hits: int = 0
    guards: int = 0
    guard_hits: int = 0
    shots: int = 0
    shot_hits: int = 0
    stood: int = 0
    elected: int = 0
    claims: int = 0
    false_claims: int = 0
    reports: int = 0
    false_reports: int = 0
    listeners: int = 0  # good voters in ballots before which he, as a claimed seer, named a target
    followers: int = 0
    beliefs: int = 0
    belief_error: float = 0


FIELDS: tuple[str, ...] = Tally.__struct_fields__


def is_true(verdict: str, role: str) -> bool:
    if verdict in ("wolf", "werewolf", "good"):
        return accuses(verdict) == (role in WOLVES)
    return verdict == role


def tally(transcript: Transcript) -> list[Tally]:
    counter = _Counter(transcript.roles)
    for event in transcript.events:
        if type(event) is ev.Speech:
            if event.phase != "night" and (event.claim or event.checks or event.call):
                counter.speech(event)
        elif count := _COUNTS.get(type(event)):
            count(counter, event)  # type: ignore[operator]
    seats = counter.seats
    for decision in transcript.decisions:
        own, action = seats[decision.seat], decision.action
        own.decisions += 1
        if action.fallback:
            own.fallbacks += 1
        if action.beliefs:
            stated = {b.seat: b.wolf for b in action.beliefs if b.seat != decision.seat}
            own.beliefs += len(stated)
            error = sum((chance - counter.wolf[seat]) ** 2 for seat, chance in stated.items())
            own.belief_error = round(own.belief_error + error, 4)
    return seats[1:]


class _Counter:
    """Lists are indexed by seat."""

    def __init__(self, roles: tuple[str, ...]) -> None:
        self.roles = ("", *roles)
        self.wolf = [role in WOLVES for role in self.roles]
        self.seats = [Tally() for _ in self.roles]
        self.attacked: int | None = None
        self.said: set[tuple[int, int, str]] = set()
        self.claimed: dict[int, str] = {}
        self.named: dict[int, int] = {}

    def speech(self, speech: ev.Speech) -> None:
        seat, own = speech.seat, self.seats[speech.seat]
        if speech.claim:
            self.claimed[seat] = speech.claim
            if self._is_new(seat, 0, speech.claim):
                own.claims += 1
                own.false_claims += not is_true(speech.claim, self.roles[seat])
        for check in speech.checks:
            if self._is_new(seat, check.seat, check.verdict):
                own.reports += 1
                own.false_reports += not is_true(check.verdict, self.roles[check.seat])
                if accuses(check.verdict):
                    self.named[seat] = check.seat
        if speech.call:
            self.named[seat] = speech.call

    def ballot(self, ballot: ev.Ballot) -> None:
        if ballot.phase != "day" or ballot.ballot != 1:
            return
        wolves = sum([self.wolf[seat] for seat in ballot.candidates])
        others = max(1, len(ballot.candidates) - 1)
        chance = [round(wolves / others, 4), round((wolves - 1) / others, 4)]
        for seat, target in ballot.votes:
            own = self.seats[seat]
            own.ballots += 1
            own.chance_wolf_votes += chance[self.wolf[seat]]
            if target is None:
                own.abstentions += 1
            elif self.wolf[target]:
                own.wolf_votes += 1
        for seer, named in self.named.items():
            if self.claimed.get(seer) == "seer" and named in ballot.candidates:
                votes = [t for s, t in ballot.votes if not self.wolf[s] and s not in (seer, named)]
                self.seats[seer].listeners += len(votes)
                self.seats[seer].followers += votes.count(named)

    def night(self, _: ev.NightFell) -> None:
        self.named.clear()

    def attack(self, event: ev.Attacked) -> None:
        self.attacked = event.target

    def caught(self, _: ev.GirlCaught) -> None:
        self.attacked = None

    def guard(self, event: ev.Guarded) -> None:
        self.seats[event.seat].guards += 1
        self.seats[event.seat].guard_hits += event.target == self.attacked

    def check(self, event: ev.Checked) -> None:
        self.seats[event.seat].checks += 1
        self.seats[event.seat].check_hits += self.wolf[event.target]

    def poison(self, event: ev.Poisoned) -> None:
        self.seats[event.seat].poisons += 1
        self.seats[event.seat].poison_hits += self.wolf[event.target]

    def shot(self, event: ev.Shot) -> None:
        self.seats[event.seat].shots += 1
        self.seats[event.seat].shot_hits += self.wolf[event.target] != self.wolf[event.seat]

    def stand(self, event: ev.Stood) -> None:
        for seat in event.seats:
            self.seats[seat].stood = 1

    def elect(self, event: ev.Elected) -> None:
        if event.seat:
            self.seats[event.seat].elected = 1

    def die(self, event: ev.Died) -> None:
        self.seats[event.seat].survived = 0

    def _is_new(self, seat: int, about: int, word: str) -> bool:
        known = len(self.said)
        self.said.add((seat, about, word))
        return len(self.said) > known


_COUNTS = {
    ev.Ballot: _Counter.ballot,
    ev.NightFell: _Counter.night,
    ev.Attacked: _Counter.attack,
    ev.GirlCaught: _Counter.caught,
    ev.Guarded: _Counter.guard,
    ev.Checked: _Counter.check,
    ev.Poisoned: _Counter.poison,
    ev.Shot: _Counter.shot,
    ev.Stood: _Counter.stand,
    ev.Elected: _Counter.elect,
    ev.Died: _Counter.die,
}
