"""The lines that both sides play. A wolf talks by the same rules as the role that he plays."""

import random
from collections.abc import Callable, Iterable, Mapping
from operator import countOf

from werewolf_sim.agents.memory import Memory
from werewolf_sim.agents.notes import Notes
from werewolf_sim.agents.suspicion import Viewpoint, suspicion
from werewolf_sim.agents.voice import Voice
from werewolf_sim.engine.actions import PASS, Action, Verdict
from werewolf_sim.engine.observation import Observation

NEVER = -1000
STANDS = 0.25
WITHDRAWS_FOR_A_SEER = 0.85
SAYS_VILLAGER = 0.4
WHIM = 0.04  # the noise that breaks near-ties, so that no choice can be predicted


class Lines:
    """One seat's play. Each kind of question is answered by the method of its name."""

    seers_worth, gods_worth = 1.5, 0.3  # how much worse they are to lose than a villager
    herding = 0.1  # how far the calls of trusted players sway a vote

    now: Observation
    notes: Notes

    def __init__(self, first: Observation, rng: random.Random, language: str) -> None:
        self.seat = first.seat
        self.role = first.role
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

    def viewpoint(self) -> Viewpoint:
        raise NotImplementedError

    def claim(self, under_threat: bool) -> str | None:
        raise NotImplementedError

    def checks_to_report(self) -> dict[int, bool]:
        raise NotImplementedError

    def plays_seer(self) -> bool:
        raise NotImplementedError

    def power_instead_of_speech(self) -> Action | None:
        return None

    # Shared lines.

    def read(self, view: Viewpoint) -> list[float]:
        """Each seat's chance of being a wolf, indexed by seat."""
        return suspicion(self.notes, view)

    def suspicion(self) -> list[float]:
        return self.read(self.viewpoint())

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
        return self.vote_by(self.suspicion())

    def vote_by(self, chances: list[float]) -> Action:
        if self.now.phase == "election":
            claims = self.notes.claims
            scores = {s: 0.6 * (claims.get(s) == "seer") - chances[s] for s in self.targets()}
            return self.aim("vote", self.top(scores))
        return self.aim("vote", self.whom_to_exile(chances, self.targets()))

    def badge(self) -> Action:
        """To a player whom I cleared, or else the one I trust most."""
        chances, cleared = self.suspicion(), self.notes.reports.get(self.seat, {})
        scores = {seat: (cleared.get(seat) is False) - chances[seat] for seat in self.targets()}
        return self.aim("badge", self.top(scores))

    def whom_to_exile(self, chances: list[float], seats: Iterable[int]) -> int | None:
        """The likeliest wolf, leaning toward whom trusted players call: a split vote loses."""
        notes, scores = self.notes, chances.copy()
        for seat, role in notes.claims.items():
            scores[seat] -= (self.seers_worth if role == "seer" else self.gods_worth) * (
                1 - chances[seat]
            )
        if calls := notes.calls:
            share = self.herding / max(3, len(calls))
            for caller, target in calls.items():
                scores[target] += share * (1 - chances[caller])
            if self.now.sheriff in calls:
                scores[calls[self.now.sheriff]] += share * (1 - chances[self.now.sheriff])
        scores[self.seat] = scores[self.memory.lover or 0] = NEVER
        for seat, wolf in notes.shown.items():
            scores[seat] += 1 if wolf else NEVER
        return self.best(scores, seats)

    def under_threat(self) -> bool:
        """Whether a claimed seer has named me, or the calls or a tie have."""
        assert self.now.question is not None
        notes = self.notes
        if self.now.question.ballot == 2 and self.now.phase == "day":
            return True
        for reports in notes.reports.values():
            if reports.get(self.seat):
                return True
        named = countOf(notes.calls.values(), self.seat)
        return named >= 2 and named * 2 >= len(notes.calls)

    def _speech(self, verb: str) -> Action:
        claim = self.claim(verb == "last_words" or self.under_threat())
        if claim is None and self.rng.random() < SAYS_VILLAGER:
            claim = "villager"
        reported = self.checks_to_report() if claim == "seer" else {}
        checks = tuple(map(_verdict, reported.items()))

        chances = self.suspicion()
        suspect = self.whom_to_exile(chances, self.now.alive)
        reads = [Verdict(suspect, "wolf")] if suspect and suspect not in reported else []
        if ally := self.whom_to_back(chances, suspect, claim):
            reads.append(ally)
        call = None if self.now.phase == "election" else suspect
        return self.voice.to_table(verb, self.notes, claim, checks, tuple(reads), call)

    def whom_to_back(
        self, chances: list[float], suspect: int | None, claim: str | None
    ) -> Verdict | None:
        """The seer I believe."""
        seers = [s for s in self.notes.claimants.get("seer", ()) if s != suspect]
        if claim == "seer" or not seers:
            return None
        seer = min(seers, key=chances.__getitem__)
        return Verdict(seer, "seer") if chances[seer] < 0.55 and seer != self.seat else None

    # Small helpers.

    def targets(self, verb: str | None = None) -> list[int]:
        legal = self.now.legal_actions
        return [a.target for a in legal if a.target and (verb is None or a.action == verb)]

    def harmless(self, seats: Iterable[int]) -> list[int]:
        """Those of `seats` whose death would not be mine."""
        return [seat for seat in seats if seat != self.seat and seat != self.memory.lover]

    def top(self, scores: dict[int, float]) -> int | None:
        return self.best(scores, scores)

    def best(self, scores: Mapping[int, float] | list[float], seats: Iterable[int]) -> int | None:
        """The seat with the highest score, give or take a whim."""
        draw, best, top = self.rng.random, None, NEVER / 2
        for seat in seats:
            if scores[seat] + WHIM > top and (score := scores[seat] + WHIM * draw()) > top:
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
