"""How the good side plays."""

from werewolf_sim.agents.lines import Lines
from werewolf_sim.agents.suspicion import Viewpoint
from werewolf_sim.engine.actions import PASS, Action, Verdict

SURE_ENOUGH_TO_POISON = 0.55
SURE_ENOUGH_WHEN_DYING = 0.3
SURE_ENOUGH_TO_DUEL = 0.5
CARE_FOR_GODS = 0.7
TOO_SUSPECT_TO_SAVE = 0.6
WORST_PEEK_RISK = 0.35
CLAIMS_LATER = 0.95
SURE_ENOUGH_TO_SHOOT = 0.3


class GoodLines(Lines):
    claims_on_day_one = 0.85  # a god's chance of claiming unasked

    def viewpoint(self) -> Viewpoint:
        return Viewpoint(self.seat, self.role, self.memory.known, self.memory.saved)

    def plays_seer(self) -> bool:
        return self.role == "seer"

    def claim(self, under_threat: bool) -> str | None:
        """The seer always claims. Another god does when threatened or impersonated, or late."""
        if self.role == "villager":
            return "villager" if under_threat else None
        unasked = self.claims_on_day_one if self.notes.round == 1 else CLAIMS_LATER
        saw_a_wolf = self.role == "little_girl" and any(
            wolf and seat in self.now.alive for seat, wolf in self.memory.known.items()
        )
        forced = self.role == "seer" or self.role in self.notes.claimants or under_threat
        return self.role if forced or saw_a_wolf or self.rng.random() < unasked else None

    def checks_to_report(self) -> dict[int, bool]:
        return self.memory.checks

    def whom_to_back(
        self, chances: list[float], suspect: int | None, claim: str | None
    ) -> Verdict | None:
        """A witch in the open vouches for the player she saved (银水)."""
        saved = self.memory.saved
        if (
            claim == "witch"
            and saved
            and saved in self.now.alive
            and saved not in (self.seat, suspect)
        ):
            return Verdict(saved, "good")
        return super().whom_to_back(chances, suspect, claim)

    def check(self) -> Action:
        """The player I am least sure about."""
        chances = self.suspicion()
        scores = {
            s: min(chances[s], 1.2 - chances[s]) - (s in self.memory.known) for s in self.targets()
        }
        return self.aim("check", self.top(scores))

    def potion(self) -> Action:
        """Save anyone but a likely wolf. Poison a likely wolf, or a suspect if I am dying."""
        chances = self.suspicion()
        for victim in self.targets("save"):
            if chances[victim] < TOO_SUSPECT_TO_SAVE or victim == self.memory.lover:
                return self.aim("save", victim)
        attacked = self.memory.attacks.get(self.notes.round)
        bar = SURE_ENOUGH_WHEN_DYING if attacked == self.seat else SURE_ENOUGH_TO_POISON
        return self._strike("poison", chances, bar, spare=attacked)

    def shoot(self) -> Action:
        return self._strike("shoot", self.suspicion(), SURE_ENOUGH_TO_SHOOT)

    def power_instead_of_speech(self) -> Action | None:
        """The knight duels a likely wolf. Between rival seers, even a miss settles the matter."""
        if len(self.now.legal_actions) == 2:
            return None
        duel = self._strike("duel", self.suspicion(), SURE_ENOUGH_TO_DUEL)
        return None if duel is PASS else duel

    def guard(self) -> Action:
        """Whomever the wolves want dead. Nobody on night 1, lest the antidote cancel it (奶穿)."""
        board = self.now.board
        clashes = "witch" in board.cards and board.settings.guard_and_antidote == "dies"
        if self.notes.round == 1 and clashes:
            return PASS
        chances, worth = self.suspicion(), {"seer": 3, "witch": 2.2}
        scores = {
            seat: (1 - chances[seat])
            * (worth.get(self.notes.claims[seat], 1.8) if seat in self.notes.claims else 1)
            for seat in self.targets()
        }
        return self.aim("guard", self.top(scores))

    def peek(self) -> Action:
        wolves_unseen = sum(self.memory.known.values()) < self.notes.wolves
        return self.yes_if(wolves_unseen and self.now.board.settings.peek_risk <= WORST_PEEK_RISK)

    def link(self) -> Action:
        """Any pair without me: a mixed pair seldom wins."""
        pairs = self.now.legal_actions[:-1]
        return self.rng.choice([pair for pair in pairs if self.seat not in pair.targets])

    def flip(self) -> Action:
        return self.yes_if(True)

    def _strike(
        self, verb: str, chances: list[float], bar: float, spare: int | None = None
    ) -> Action:
        seats = [seat for seat in self.harmless(self.targets(verb)) if seat != spare]
        gods = {seat for seat, role in self.notes.claims.items() if role != self.role}
        care = CARE_FOR_GODS * (verb != "duel")
        scores = {s: chances[s] - care * (1 - chances[s]) * (s in gods) for s in seats}
        suspect = self.top(scores)
        return self.aim(verb, suspect) if suspect and scores[suspect] >= bar else PASS
