"""The lines that both sides play. A wolf talks by the same rules as the role that he plays."""

import random
from collections.abc import Callable, Iterable

from werewolf_sim.agents.notebook import Notebook
from werewolf_sim.agents.suspicion import Viewpoint
from werewolf_sim.agents.voice import Voice
from werewolf_sim.engine.actions import PASS, Action, Verdict
from werewolf_sim.engine.observation import Observation

Reader = Callable[[Notebook, Viewpoint], list[float]]

STANDS = 0.25
WITHDRAWS_FOR_A_SEER = 0.85
SAYS_VILLAGER = 0.4
WHIM = 0.04  # the noise that breaks near-ties, so that no choice can be predicted
HERDING = 0.25  # how far the calls of trusted players sway a vote


class Lines:
    """One seat's play. Each kind of question is answered by the method of its name."""

    now: Observation

    def __init__(self, first: Observation, rng: random.Random, language: str, read: Reader) -> None:
        self.seat = first.seat
        self.role = first.role
        self.rng = rng
        self.book = Notebook(first.board)
        self.voice = Voice(language, rng)
        self._read = read

    def answer(self, observation: Observation) -> Action:
        assert observation.question is not None
        self.now = observation
        self.book.note(observation.events)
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

    def suspicion(self) -> list[float]:
        return self._read(self.book, self.viewpoint())

    def stand(self) -> Action:
        return self.yes_if(self.plays_seer() or self.rng.random() < STANDS)

    def withdraw(self) -> Action:
        """Leave the badge to the seers."""
        seers = self.book.claimants.get("seer", ())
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
        chances = self.suspicion()
        if self.now.phase == "election":
            claims = self.book.claims
            scores = {s: 0.6 * (claims.get(s) == "seer") - chances[s] for s in self.targets()}
            return self.aim("vote", self.best(scores))
        return self.aim("vote", self.whom_to_exile(chances, self.harmless(self.targets())))

    def badge(self) -> Action:
        """To a player whom I cleared, or else the one I trust most."""
        chances, cleared = self.suspicion(), self.book.reports.get(self.seat, {})
        scores = {seat: (cleared.get(seat) is False) - chances[seat] for seat in self.targets()}
        return self.aim("badge", self.best(scores))

    def whom_to_exile(self, chances: list[float], seats: list[int]) -> int | None:
        """The likeliest wolf, leaning toward whom trusted players call: a split vote loses."""
        scores = {seat: chances[seat] for seat in seats}
        share = HERDING / max(3, len(self.book.calls))
        for caller, target in self.book.calls.items():
            if target in scores and chances[target] > 0.05:
                leads = caller == self.now.sheriff or self.book.claims.get(caller) == "seer"
                scores[target] += share * (1 - chances[caller]) * (2 if leads else 1)
        return self.best(scores)

    def under_threat(self) -> bool:
        """Whether a claimed seer has named me, or the calls or a tie have."""
        assert self.now.question is not None
        book = self.book
        if self.now.question.ballot == 2 and self.now.phase == "day":
            return True
        calls = list(book.calls.values())
        named = calls.count(self.seat)
        accused = any(reports.get(self.seat) for reports in book.reports.values())
        return accused or (named >= 2 and named * 2 >= len(calls))

    def _speech(self, verb: str) -> Action:
        claim = self.claim(verb == "last_words" or self.under_threat())
        if claim is None and self.rng.random() < SAYS_VILLAGER:
            claim = "villager"
        reported = self.checks_to_report() if claim == "seer" else {}
        checks = tuple([Verdict(s, "wolf" if wolf else "good") for s, wolf in reported.items()])

        chances = self.suspicion()
        others = self.harmless(seat for seat in self.now.alive if seat not in self.book.shown)
        suspect = self.whom_to_exile(chances, others)
        reads = [Verdict(suspect, "wolf")] if suspect and suspect not in reported else []
        if ally := self.whom_to_back(chances, suspect, claim):
            reads.append(ally)
        call = None if self.now.phase == "election" else suspect
        return self.voice.to_table(verb, self.book, claim, checks, tuple(reads), call)

    def whom_to_back(
        self, chances: list[float], suspect: int | None, claim: str | None
    ) -> Verdict | None:
        """The seer I believe."""
        seers = [s for s in self.book.claimants.get("seer", ()) if s != suspect]
        if claim == "seer" or not seers:
            return None
        seer = min(seers, key=chances.__getitem__)
        return Verdict(seer, "seer") if chances[seer] < 0.55 and seer != self.seat else None

    # Small helpers.

    def targets(self, verb: str | None = None) -> list[int]:
        return [
            action.target
            for action in self.now.legal_actions
            if action.target and (verb is None or action.action == verb)
        ]

    def harmless(self, seats: Iterable[int]) -> list[int]:
        """Those of `seats` whose death would not be mine."""
        return [seat for seat in seats if seat != self.seat and seat != self.book.lover]

    def best(self, scores: dict[int, float]) -> int | None:
        draw, best, top = self.rng.random, None, -1e9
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
