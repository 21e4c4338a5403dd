"""The lines that both sides play. A wolf talks by the same rules as the role that he plays."""

import random
from collections.abc import Callable, Container, Iterable
from operator import countOf

from werewolf_sim.agents.bots.memory import Memory
from werewolf_sim.agents.bots.notes import Notes, Sides
from werewolf_sim.agents.bots.suspicion import Reading, read_table
from werewolf_sim.agents.bots.voice import Voice
from werewolf_sim.engine.actions import PASS, Action, Verdict
from werewolf_sim.engine.observation import Observation

NEVER = -1000.0
STANDS = 0.25
WITHDRAWS_FOR_A_SEER = 0.85
SAYS_VILLAGER = 0.4
WHIM = 0.04  # the noise that breaks near-ties, so that no choice can be predicted


class Lines:
    """One seat's play. Each kind of question is answered by the method of its name."""

    herding = 0.1  # how far the day's calls sway a vote

    now: Observation
    notes: Notes

    def __init__(self, first: Observation, rng: random.Random, language: str) -> None:
        self.seat = first.seat
        self.role = first.role  # the one that he plays: a wolf puts on another
        self.rng = rng
        self.memory = Memory(first)
        self.voice = Voice(language, rng)

    def answer(self, observation: Observation) -> Action:
        assert observation.question is not None
        self.now = observation
        self.notes = self.memory.catch_up(observation)
        rule: Callable[[], Action] | None = getattr(self, observation.question.kind, None)
        return rule() if rule else PASS

    # What each side fills in.

    def secrets(self) -> Sides:
        """The sides that I know, or pretend to."""
        raise NotImplementedError

    def plays_seer(self) -> bool:
        raise NotImplementedError

    def claim(self, dying: bool) -> str | None:
        raise NotImplementedError

    def checks_to_report(self) -> Sides:
        raise NotImplementedError

    def saved(self) -> int | None:
        """Whom I say that I saved, as a witch."""
        raise NotImplementedError

    def power_instead_of_speech(self) -> Action | None:
        raise NotImplementedError

    # Reading the table.

    def sure_of(self) -> Sides:
        """My secrets, and that whoever else claims my role is a wolf."""
        claimants = self.notes.claimants.get(self.role)
        if claimants and claimants != [self.seat]:
            return dict.fromkeys(claimants, True) | self.secrets()
        return self.secrets()

    def read(self, known: Sides) -> Reading:
        return read_table(self.notes, known)

    def suspicion(self) -> list[float]:
        """Each seat's chance of being a wolf, indexed by seat."""
        known = self.sure_of()
        chances = self.read(known).chances.copy()
        for seat, wolf in known.items():
            chances[seat] = float(wolf)
        return chances

    def known_wolf(self, known: Sides, seats: Container[int]) -> int | None:
        for seat in known:
            if known[seat] and seat in seats and seat != self.memory.lover:
                return seat
        return None

    def best_suspect(self, reading: Reading, known: Sides, seats: Container[int]) -> int | None:
        """The best to exile, leaning toward whom the others call: a split vote loses."""
        lover, calls, herding = self.memory.lover, self.notes.calls, self.herding
        best, top = None, NEVER
        for seat in reading.suspects:
            score = reading.gains[seat]
            if score + herding + WHIM < top:
                break
            if seat in known or seat == lover or seat not in seats:
                continue
            if calls:
                score += herding * countOf(calls.values(), seat) / len(calls)
            if score + WHIM > top and (score := score + WHIM * self.rng.random()) > top:
                best, top = seat, score
        return best

    def under_threat(self) -> bool:
        """Whether a claimed seer has named me, or the calls or a tie have."""
        assert self.now.question is not None
        notes = self.notes
        if self.seat in notes.accused:
            return True
        if self.now.question.ballot == 2 and self.now.phase == "day":
            return True
        named = countOf(notes.calls.values(), self.seat)
        return named >= 2 and named * 2 >= len(notes.calls)

    # Shared lines.

    def stand(self) -> Action:
        return self.yes_if(self.plays_seer() or self.rng.random() < STANDS)

    def withdraw(self) -> Action:
        """Leave the badge to the seers."""
        seers = self.notes.claimants.get("seer", ())
        return self.yes_if(
            bool(seers) and self.seat not in seers and self.rng.random() < WITHDRAWS_FOR_A_SEER
        )

    def order(self) -> Action:
        return self.rng.choice(self.now.legal_actions[:-1])

    def speak(self) -> Action:
        return self.power_instead_of_speech() or self._speech("speak")

    def last_words(self) -> Action:
        return self._speech("last_words")

    def vote(self) -> Action:
        if self.now.phase == "election":
            return self.elect()
        return self.keep_my_word() or self.vote_to_exile()

    def elect(self) -> Action:
        """The seer I believe, or else the candidate I trust most."""
        if (vote := self.aim("vote", self.read(self.sure_of()).seer)) is not PASS:
            return vote
        chances = self.suspicion()
        return self.aim("vote", self.top({seat: -chances[seat] for seat in self.targets()}))

    def keep_my_word(self) -> Action | None:
        """Vote as I called, if half the calls agree and no news has come since."""
        calls = self.notes.calls
        call = calls.get(self.seat)
        if call and 2 * countOf(calls.values(), call) >= len(calls):
            vote = self.aim("vote", call)
            return None if vote is PASS else vote
        return None

    def vote_to_exile(self) -> Action:
        known, now = self.sure_of(), self.now
        everyone_stands = len(now.legal_actions) > len(now.alive)
        seats = now.alive if everyone_stands else self.targets()
        target = self.known_wolf(known, seats) or self.best_suspect(self.read(known), known, seats)
        return self.aim("vote", target)

    def badge(self) -> Action:
        """To the latest player whom I cleared, or else the one I trust most."""
        chances, heirs = self.suspicion(), self.targets()
        for seat, wolf in reversed(self.checks_to_report().items() if self.role == "seer" else ()):
            if not wolf and seat in heirs:
                return self.aim("badge", seat)
        scores = {seat: -chances[seat] for seat in heirs}
        return self.aim("badge", self.top(scores))

    def _speech(self, verb: str) -> Action:
        """My role and checks, whom I suspect, and whom I back: the one I saved (银水), or a seer."""
        claim, now = self.claim(verb == "last_words"), self.now
        if claim is None and self.rng.random() < SAYS_VILLAGER:
            claim = "villager"
        reported = self.checks_to_report() if claim == "seer" else {}
        checks = tuple(map(_verdict, reported.items())) if reported else ()

        known = self.sure_of()
        suspect, seer = self.known_wolf(known, now.alive), None
        if claim != "seer" or not suspect:
            reading = self.read(known)
            suspect, seer = suspect or self.best_suspect(reading, known, now.alive), reading.seer
        reads: tuple[Verdict, ...] = ()
        if suspect and suspect not in reported:
            reads = (Verdict(suspect, "wolf"),)
        saved = self.saved() if claim == "witch" else None
        if saved and saved in now.alive and saved not in (self.seat, suspect):
            reads += (Verdict(saved, "good"),)
        elif claim != "seer" and seer and seer != suspect:
            reads += (Verdict(seer, "seer"),)
        call = None if now.phase == "election" else suspect
        return self.voice.to_table(verb, self.notes, claim, checks, reads, call)

    # Small helpers.

    def targets(self, verb: str | None = None) -> list[int]:
        legal = self.now.legal_actions
        return [a.target for a in legal if a.target and (verb is None or a.action == verb)]

    def harmless(self, seats: Iterable[int]) -> list[int]:
        """Those of `seats` whose death would not be mine."""
        return [seat for seat in seats if seat != self.seat and seat != self.memory.lover]

    def top(self, scores: dict[int, float]) -> int | None:
        """The seat with the highest score, give or take a whim."""
        draw, best, top = self.rng.random, None, NEVER
        for seat, score in scores.items():
            if score + WHIM > top and (score := score + WHIM * draw()) > top:
                best, top = seat, score
        return best

    def aim(self, verb: str, target: int | None) -> Action:
        for action in self.now.legal_actions:
            if action.target == target and action.action == verb:
                return action
        return PASS

    def yes_if(self, condition: bool) -> Action:
        return self.now.legal_actions[0] if condition else PASS


def _verdict(check: tuple[int, bool]) -> Verdict:
    return Verdict(check[0], "wolf" if check[1] else "good")
