"""The strategy that both sides share. A wolf talks by the same rules as the role he claims."""

import random
from collections import Counter
from collections.abc import Callable, Container, Iterable
from math import inf
from operator import countOf

from werewolf_sim.agents.bots.memory import Memory
from werewolf_sim.agents.bots.notes import KnownSides
from werewolf_sim.agents.bots.suspicion import Assessment, assessment_by_rules
from werewolf_sim.agents.bots.voice import Sentence, Voice
from werewolf_sim.engine.actions import PASS, SPEAK, Action, Verdict
from werewolf_sim.engine.observation import Observation
from werewolf_sim.engine.questions import LONGEST_BADGE_PLAN, Question

NEVER = -1000.0
WITHDRAWS_FOR_A_SEER = 0.85
WORTH_A_CHANGE = 0.1  # How much better a new target must be for me to vote against my call.
NOISE = 0.04  # It breaks near-ties, so that no choice can be predicted.
_KNOWN_QUESTIONS = frozenset(
    (
        *("link", "kill", "peek", "guard", "check", "potion", "stand", "withdraw", "order"),
        *("speak", "interrupt", "vote", "flip", "shoot", "badge", "last_words", "bid"),
        "concede",
    )
)


class Strategy:
    """One seat's play. Each known kind of question is answered by the method of its name."""

    herding = 0.1  # How far the day's calls sway a vote.
    stands = 0.25  # The chance of standing for sheriff.
    says_villager = 0.4  # The chance of saying so, with nothing else to claim.
    gives_way_within = 0.25  # I join the table's call unless my own is better by more than this.
    loyalty = 0.2  # How much more it takes to turn on the seer whom I have backed.

    view: Observation
    question: Question

    def __init__(self, memory: Memory, role: str, rng: random.Random, language: str) -> None:
        self.memory, self.notes, self.seat = memory, memory.notes, memory.seat
        self.role = role  # For a wolf, this is the role that he pretends to have.
        self.rng = rng
        self.voice = Voice(language, rng, memory.notes, memory.seat)
        self._changed_votes: dict[int, Sentence] = {}  # By round, to be explained the next day.

    def answer(self, observation: Observation) -> Action:
        assert observation.question is not None
        self.view, self.question = observation, observation.question
        self.memory.catch_up(observation)
        self.notes = self.voice.notes = self.memory.notes
        kind = self.question.kind
        if kind not in _KNOWN_QUESTIONS:
            return self.by_intent()
        rule: Callable[[], Action] = getattr(self, kind, self.by_intent)
        return rule()

    def by_intent(self) -> Action:
        """Use a verb that has no method here, by its intent. If it has none, choose at random."""
        verbs = self.view.board.ruleset.verbs
        for verb in dict.fromkeys(option.action for option in self.question.options):
            options = [option for option in self.question.options if option.action == verb]
            intent = verbs[verb].intent
            if intent is None or not any(option.target or option.targets for option in options):
                # A power that replaces a speech may well be fatal, so it is not used blindly.
                if self.question.kind not in ("speak", "interrupt"):
                    return self.rng.choice(options)
                continue
            values = self.target_values(intent)
            scores = {
                number: min(
                    values.get(seat, -inf) for seat in option.targets or (option.target or 0,)
                )
                for number, option in enumerate(options)
            }
            best = self.pick_best(scores)
            if best is not None and scores[best] >= 0:
                return options[best]
        return PASS

    # What each side fills in.

    def secrets(self) -> KnownSides:
        """The sides that I know, or pretend to."""
        raise NotImplementedError

    def target_values(self, intent: str) -> dict[int, float]:
        """The value of harming, protecting or inspecting each seat. Below 0 a pass is better."""
        raise NotImplementedError

    def plays_seer(self) -> bool:
        raise NotImplementedError

    def claim(self, dying: bool) -> str | None:
        raise NotImplementedError

    def checks_to_report(self) -> KnownSides:
        raise NotImplementedError

    def saved(self) -> int | None:
        """Whom I say that I saved, as a witch."""
        raise NotImplementedError

    def power_instead_of_speech(self) -> Action | None:
        raise NotImplementedError

    # Reading the table.

    def sure_of(self) -> KnownSides:
        """The sides that I act on: my secrets, and that whoever else claims my role is a wolf."""
        claimants = self.notes.claimants.get(self.role)
        if claimants and claimants != [self.seat]:
            secrets, rivals = self.secrets(), dict.fromkeys(claimants, True)
            # `known_wolf` takes the first wolf listed. A rival may be only the possessed, so a
            # wolf whom I have found is then listed first. Either way, my secrets overrule.
            return secrets | rivals | secrets if self.notes.has_possessed else rivals | secrets
        return self.secrets()

    def assess(self, known: KnownSides) -> Assessment:
        return assessment_by_rules(self.notes, known)

    def suspicion(self) -> list[float]:
        """Each seat's chance of being a wolf, indexed by seat."""
        known = self.sure_of()
        chances = self.assess(known).chances.copy()
        for seat, wolf in known.items():
            chances[seat] = float(wolf)
        return chances

    def inspection_values(self, chances: list[float], known: Container[int]) -> dict[int, float]:
        """The value of inspecting each seat, which is always above 0.

        It is highest for an uncertain seat. It is lower for a claimed god, whom a rival claim would
        expose anyway.
        """
        claims = self.notes.god_claims
        return {
            s: 3 + min(chances[s], 0.7 - chances[s]) - 2 * (s in known) - 0.7 * (s in claims)
            for s in self.view.alive
        }

    def known_wolf(self, known: KnownSides, seats: Container[int]) -> int | None:
        for seat in known:
            if known[seat] and seat in seats and seat != self.memory.lover:
                return seat
        return None

    def best_suspect(
        self, assessment: Assessment, known: KnownSides, seats: Container[int]
    ) -> int | None:
        """The best seat to exile. It leans toward the others' calls, since a split vote loses."""
        lover, calls, herding = self.memory.lover, self.notes.calls, self.herding
        best, highest, backed = None, NEVER, self.notes.backers.get(self.seat)
        for seat in assessment.suspects:
            score = assessment.gains[seat]
            if score + herding + NOISE < highest:
                break
            if seat in known or seat == lover or seat not in seats:
                continue
            if seat == backed:
                score -= self.loyalty
            if calls:
                score += herding * countOf(calls.values(), seat) / len(calls)
            if score + NOISE > highest and (score := score + NOISE * self.rng.random()) > highest:
                best, highest = seat, score
        return best

    def under_threat(self) -> bool:
        """Whether a claimed seer has accused me, half the calls name me, or the vote has tied."""
        notes = self.notes
        if self.seat in notes.accused:
            return True
        if self.question.ballot == 2 and self.view.phase == "day":
            return True
        named = countOf(notes.calls.values(), self.seat)
        return named >= 2 and named * 2 >= len(notes.calls)

    # The questions that both sides answer alike.

    def stand(self) -> Action:
        return self.yes_if(self.plays_seer() or self.rng.random() < self.stands)

    def withdraw(self) -> Action:
        """Leave the badge to the seers."""
        seers = self.notes.claimed_seers
        return self.yes_if(
            bool(seers) and self.seat not in seers and self.rng.random() < WITHDRAWS_FOR_A_SEER
        )

    def order(self) -> Action:
        return self.rng.choice(self.question.options)

    def speak(self) -> Action:
        """Say nothing on day 0, when nothing is known. Where a pass ends my talk, do not repeat."""
        if not self.view.round:
            return self.voice.to_table(SPEAK) if self.question.turn == 1 else PASS
        speech = self.power_instead_of_speech() or self._speech("speak")
        ends_my_talk = self.view.board.settings.pass_ends_talk and self.question.ballot == 1
        return PASS if ends_my_talk and self._only_repeats(speech) else speech

    def bid(self) -> Action:
        """Bid highest with a check to report, then to defend myself, then to be heard at all."""
        if self.notes.has_spoken_today(self.seat):
            amount = int(self.seat not in self.notes.calls)  # A claim or check has cleared my call.
        elif self.plays_seer():
            amount = 4
        elif self.under_threat():
            amount = 3
        else:
            amount = self.rng.randint(1, 2)
        return self.question.options[amount]

    def concede(self) -> Action:
        """Play on, since conceding can only lower the chance of a win."""
        return PASS

    def _only_repeats(self, speech: Action) -> bool:
        if speech.action != "speak" or not self.notes.has_spoken_today(self.seat):
            return False
        new_claim = speech.claim not in (None, "villager", self.notes.claim_of(self.seat))
        return not new_claim and speech.call == self.notes.day_speeches[self.seat].call

    def last_words(self) -> Action:
        return self._speech("last_words")

    def vote(self) -> Action:
        if self.view.phase == "election":
            return self.elect()
        notes = self.notes
        call = notes.day_speeches[self.seat].call if notes.has_spoken_today(self.seat) else None
        if not call or call not in self.targets():
            return self.aim("vote", self.choose_exile(self.targets()))
        return self.keep_my_word(call)

    def elect(self) -> Action:
        """The seer I believe, or else the candidate I trust most."""
        if (vote := self.aim("vote", self.assess(self.sure_of()).seer)) is not PASS:
            return vote
        chances = self.suspicion()
        return self.aim("vote", self.pick_best({seat: -chances[seat] for seat in self.targets()}))

    def keep_my_word(self, call: int) -> Action:
        """Vote as I called, or change my vote and explain that in my next speech.

        I change it if news has shown me a much better target, or if the table has settled on one
        that is nearly as good.
        """
        known, calls = self.sure_of(), Counter(self.notes.calls.values())
        if len(calls) == 1 and self.seat in self.notes.calls:
            return self.aim("vote", call)
        gains = self.assess(known).gains

        def beats_my_call(seat: int, margin: float) -> bool:
            theirs, mine = (float(known[s]) if s in known else gains[s] for s in (seat, call))
            allowed = seat in self.targets() and seat != self.memory.lover and known.get(seat, True)
            return seat != call and allowed and theirs > mine + margin

        best = None if self.seat in self.notes.calls else self.choose_exile(self._called_today())
        favourite = max(calls, key=calls.__getitem__, default=call)
        if best and beats_my_call(best, WORTH_A_CHANGE):
            change = Sentence("switch", "news", call, best)
        elif calls[favourite] > calls[call] and beats_my_call(favourite, -self.gives_way_within):
            change = Sentence("switch", "split", call, favourite)
        else:
            return self.aim("vote", call)
        if self.question.ballot == 1:
            self._changed_votes[self.notes.round] = change
        return self.aim("vote", change.other)

    def _called_today(self) -> list[int]:
        """The candidates whom someone has called today. A vote for any other would be wasted."""
        notes = self.notes
        calls = {said.call for said in notes.day_speeches.values() if said.round == notes.round}
        return [seat for seat in self.targets() if seat in calls]

    def choose_exile(self, seats: list[int]) -> int | None:
        known = self.sure_of()
        return self.known_wolf(known, seats) or self.best_suspect(self.assess(known), known, seats)

    def badge(self) -> Action:
        """Pass the badge to the latest player whom I cleared, or else the one I trust most."""
        chances, heirs = self.suspicion(), self.targets()
        checks = self.checks_to_report() if self.role == "seer" else {}
        for seat, wolf in reversed(checks.items()):
            if not wolf and seat in heirs:
                return self.aim("badge", seat)
        scores = {seat: -chances[seat] for seat in heirs}
        return self.aim("badge", self.pick_best(scores))

    def _speech(self, verb: str) -> Action:
        """My role and what it has shown me, whom I suspect, and which seer I back."""
        claim, view, notes = self.claim(verb == "last_words"), self.view, self.notes
        if claim is None and self.rng.random() < self.says_villager:
            claim = "villager"
        reported = self.checks_to_report() if claim in ("seer", "medium") else {}
        checks = tuple([Verdict(s, "wolf" if wolf else "good") for s, wolf in reported.items()])

        known = self.sure_of()
        suspect, seer = self.known_wolf(known, view.alive), None
        firm = bool(suspect) or view.seat not in notes.speakers[: len(notes.speakers) // 2]
        if claim != "seer" or not suspect:
            assessment = self.assess(known)
            suspect = suspect or self.best_suspect(assessment, known, view.alive)
            seer = assessment.seer
        rivals = [
            s for s in notes.claimants.get(claim or "", ()) if known.get(s) and s in view.alive
        ]
        suspects = dict.fromkeys([suspect, *rivals] if suspect else [])
        reads = tuple([Verdict(seat, "wolf") for seat in suspects if seat not in reported])
        if claim != "seer" and seer and self._can_back(seer, suspect):
            reads += (Verdict(seer, "seer"),)
        saved = self.saved() if claim == "witch" else None
        remarks = [Sentence("saved", "herself")] if saved == self.seat else []
        remarks += self._remarks(suspects) if verb == "speak" else []
        if view.phase == "election" and claim != "seer" and self.question.ballot == 1:
            remarks.append(Sentence("small_talk", "election"))
        holds_the_badge = view.phase == "election" or view.sheriff == self.seat
        states_a_plan = claim == "seer" and holds_the_badge and verb == "speak"
        stated = Action(
            verb,
            claim=claim,
            checks=checks,
            reads=reads,
            call=None if view.phase == "election" else suspect,
            saved=None if saved == self.seat else saved,
            badge_plan=self._badge_plan(reported) if states_a_plan else (),
        )
        return self.voice.to_table(stated, remarks, firm)

    def _can_back(self, seer: int, suspect: int | None) -> bool:
        """Nobody backs a seer who has accused him, or suspects a player whom his seer has cleared."""
        reports = self.notes.first_reports.get(seer, {})
        return seer != suspect and not reports.get(self.seat) and reports.get(suspect or 0, True)

    def _badge_plan(self, checked: KnownSides) -> tuple[int, ...]:
        """Keep to what is left of my last plan, and fill it up with the players hardest to read."""
        rivals = self.notes.claimed_seers
        seats = [
            s for s in self.view.alive if s != self.seat and s not in checked and s not in rivals
        ]
        plan = [seat for seat in self.notes.badge_plans.get(self.seat, ()) if seat in seats]
        if len(plan) >= LONGEST_BADGE_PLAN:
            return tuple(plan)
        values = self.inspection_values(self.suspicion(), ())
        while len(plan) < min(LONGEST_BADGE_PLAN, len(seats)):
            plan.append(self.pick_best({s: values[s] for s in seats if s not in plan}) or 0)
        return tuple(plan)

    def planned_check(self, seats: Container[int]) -> int | None:
        return next((s for s in self.notes.badge_plans.get(self.seat, ()) if s in seats), None)

    def _remarks(self, suspects: Container[int]) -> list[Sentence]:
        """Explain a vote that went against my call, and answer whoever has accused me."""
        notes, remarks = self.notes, []
        if change := self._changed_votes.pop(notes.round - 1, None):
            remarks = [change]
        if seers := [s for s, reports in notes.first_reports.items() if reports.get(self.seat)]:
            if seers[0] not in suspects and seers[0] not in notes.dead:
                remarks.append(Sentence("answer", "checked", seers[0]))
            return remarks
        callers = [
            seat
            for seat, call in notes.calls.items()
            if call == self.seat and seat not in suspects and seat not in notes.dead
        ]
        return remarks + [Sentence("answer", "called", seat) for seat in callers[-1:]]

    # Small helpers.

    def targets(self, verb: str | None = None) -> list[int]:
        legal = self.view.legal_actions
        return [a.target for a in legal if a.target and (verb is None or a.action == verb)]

    def except_me_and_lover(self, seats: Iterable[int]) -> list[int]:
        return [seat for seat in seats if seat != self.seat and seat != self.memory.lover]

    def pick_best(self, scores: dict[int, float]) -> int | None:
        """The key with the highest score, after a little noise is added to each."""
        draw, best, highest = self.rng.random, None, NEVER
        for seat, score in scores.items():
            if score + NOISE > highest and (score := score + NOISE * draw()) > highest:
                best, highest = seat, score
        return best

    def aim(self, verb: str, target: int | None) -> Action:
        for action in self.view.legal_actions:
            if action.target == target and action.action == verb:
                return action
        return PASS

    def yes_if(self, condition: bool) -> Action:
        return Action(self.question.kind) if condition else PASS


def strategy_for(
    first: Observation, good: type[Strategy], wolf: type[Strategy], possessed: type[Strategy]
) -> type[Strategy]:
    if first.is_wolf:
        return wolf
    return possessed if first.role in first.board.ruleset.wolf_team else good
