"""What each seat did in a game, as counts. Stored beside the transcript so that reports are quick."""

from msgspec import Struct

from werewolf_sim.engine import events as ev
from werewolf_sim.engine.public import PublicState
from werewolf_sim.engine.transcript import Transcript
from werewolf_sim.language.hearing.heard import NOTHING
from werewolf_sim.language.hearing.speeches import fields_disagree, heard_in, understood
from werewolf_sim.plugins.roles.guard import Guarded
from werewolf_sim.plugins.roles.hunter import Shot
from werewolf_sim.plugins.roles.little_girl import GirlCaught
from werewolf_sim.plugins.roles.seer import Checked
from werewolf_sim.plugins.roles.witch import Poisoned
from werewolf_sim.store.truth import holds_card, kept_badge_plan, really_saved, was_shown

# Raise it when a count changes, as it does with the weights of `hear`.
# Older runs are then recounted as they are read.
COUNTS_VERSION = 5


class SeatCounts(Struct, array_like=True, gc=False):
    """What one seat did in one game. `docs/reference/formats.md` explains each count."""

    survived: int = 1
    decisions: int = 0
    fallbacks: int = 0
    ballots: int = 0  # Only each day's first exile ballot counts.
    abstentions: int = 0
    wolf_votes: int = 0
    chance_wolf_votes: float = 0  # What votes for other candidates, cast at random, would hit.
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
    # The good voters in ballots before which he, as a claimed seer, named a target.
    listeners: int = 0
    followers: int = 0
    beliefs: int = 0
    belief_error: float = 0
    saves_claimed: int = 0
    false_saves: int = 0
    badge_plans: int = 0  # Only those that can be scored count.
    broken_plans: int = 0
    inferred: int = 0  # Those of the claims, reports, saves and plans that only the words state.
    speeches_compared: int = 0
    fields_disagree: int = 0
    exiled: int = 0


FIELDS: tuple[str, ...] = SeatCounts.__struct_fields__


def count_seats(transcript: Transcript) -> list[SeatCounts]:
    counter, board = _Counter(transcript), transcript.board
    for event in transcript.events:
        if type(event) is ev.Speech:
            if event.phase != "night" and (
                event.has_statements or heard_in(event, board, counter.names) != NOTHING
            ):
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
    """Adds a game's events to each seat's counts. Its lists are indexed by seat, from 1."""

    def __init__(self, transcript: Transcript) -> None:
        self.ruleset = transcript.board.ruleset
        self.transcript, self.names = transcript, transcript.names
        self.public = PublicState(transcript.board)
        self.wolf = [role in self.ruleset.wolves for role in ("", *transcript.roles)]
        self.seats = [SeatCounts() for _ in self.wolf]
        self.attacked: int | None = None
        self.said: set[tuple[int, int, str]] = set()  # A repeated statement counts once.
        self.named: dict[int, int] = {}  # Whom each speaker has last accused or called today.
        self.drawn: set[int] = set()  # Whose vote in the coming ballot the moderator has drawn.

    def speech(self, stated: ev.Speech) -> None:
        board, seat, own = self.transcript.board, stated.seat, self.seats[stated.seat]
        speech = understood(stated, board, self.names)
        if speech.text and board.settings.statements:
            own.speeches_compared += 1
            own.fields_disagree += fields_disagree(stated, board, self.names)
        self.public.see(speech)
        if speech.claim and self._is_new(seat, 0, speech.claim):
            own.claims += 1
            own.false_claims += not holds_card(speech, self.transcript)
            own.inferred += speech.claim != stated.claim
        for check in speech.checks:
            if self._is_new(seat, check.seat, check.verdict):
                own.reports += 1
                own.false_reports += not was_shown(check, speech, self.transcript)
                own.inferred += check not in stated.checks
                if self.ruleset.accuses(check.verdict):
                    self.named[seat] = check.seat
        if speech.call:
            self.named[seat] = speech.call
        if speech.saved and self._is_new(seat, speech.saved, "saved by me"):
            own.saves_claimed += 1
            own.false_saves += not really_saved(speech, self.transcript)
            own.inferred += not stated.saved
        if speech.badge_plan:
            kept = kept_badge_plan(speech, self.transcript)
            if kept is not None and self._is_new(seat, speech.round, "my plan"):
                own.badge_plans += 1
                own.broken_plans += not kept
                own.inferred += not stated.badge_plan

    def target_drawn(self, event: ev.TargetDrawn) -> None:
        self.drawn.add(event.seat)

    def day(self, _: ev.DayBroke) -> None:
        self.drawn.clear()

    def ballot(self, ballot: ev.Ballot) -> None:
        drawn, self.drawn = self.drawn, set()
        if ballot.phase != "day" or ballot.ballot != 1:
            return
        wolves = sum([self.wolf[seat] for seat in ballot.candidates])
        others = max(1, len(ballot.candidates) - 1)
        # A random vote's chance of hitting a wolf, for a good voter and for a wolf.
        chance = [round(wolves / others, 4), round((wolves - 1) / others, 4)]
        for seat, target in ballot.votes:
            own = self.seats[seat]
            own.ballots += 1
            own.chance_wolf_votes += chance[self.wolf[seat]]
            if target is None or seat in drawn:
                own.abstentions += 1
            elif self.wolf[target]:
                own.wolf_votes += 1
        for seer, named in self.named.items():
            if self.public.claim_of(seer) == "seer" and named in ballot.candidates:
                votes = [t for s, t in ballot.votes if not self.wolf[s] and s not in (seer, named)]
                self.seats[seer].listeners += len(votes)
                self.seats[seer].followers += votes.count(named)

    def night(self, _: ev.NightFell) -> None:
        self.named.clear()

    def attack(self, event: ev.Attacked) -> None:
        self.attacked = event.target

    def caught(self, _: GirlCaught) -> None:
        self.attacked = None

    def guard(self, event: Guarded) -> None:
        self.seats[event.seat].guards += 1
        self.seats[event.seat].guard_hits += event.target == self.attacked

    def check(self, event: Checked) -> None:
        self.seats[event.seat].checks += 1
        self.seats[event.seat].check_hits += self.wolf[event.target]

    def poison(self, event: Poisoned) -> None:
        self.seats[event.seat].poisons += 1
        self.seats[event.seat].poison_hits += self.wolf[event.target]

    def shot(self, event: Shot) -> None:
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
        self.seats[event.seat].exiled = int(event.cause == "exile")

    def _is_new(self, seat: int, about: int, word: str) -> bool:
        is_new = (seat, about, word) not in self.said
        self.said.add((seat, about, word))
        return is_new


_COUNTS = {
    ev.Ballot: _Counter.ballot,
    ev.NightFell: _Counter.night,
    ev.DayBroke: _Counter.day,
    ev.TargetDrawn: _Counter.target_drawn,
    ev.Attacked: _Counter.attack,
    GirlCaught: _Counter.caught,
    Guarded: _Counter.guard,
    Checked: _Counter.check,
    Poisoned: _Counter.poison,
    Shot: _Counter.shot,
    ev.Stood: _Counter.stand,
    ev.Elected: _Counter.elect,
    ev.Died: _Counter.die,
}
