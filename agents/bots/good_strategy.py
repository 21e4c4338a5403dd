"""How the good side plays."""

from werewolf_sim.agents.bots.notes import KnownSides
from werewolf_sim.agents.bots.strategy import Strategy
from werewolf_sim.engine.actions import PASS, Action

# How likely a target must be to be a wolf.
SURE_ENOUGH_WHEN_DYING = 0.25
SURE_ENOUGH_TO_HARM = 0.5

CARE_FOR_GODS = 0.35  # The penalty for harming a claimed god who is good.
TOO_SUSPECT_TO_SAVE = 0.9
WORST_PEEK_RISK = 0.35
WORTH_GUARDING = {"seer": 2.2, None: 1.0}  # By the role that a player claims.
OTHER_GOD_WORTH_GUARDING = 0.7


class GoodStrategy(Strategy):
    """How a bot plays on the good side."""

    # A god's claim helps the wolves to find the villagers, so gods seldom claim unasked.
    claims_unasked = 0.33
    claims_after_saving = 0.9
    sure_enough_to_poison = 0.8
    sure_enough_from_night_three = 0.55
    sure_enough_to_shoot = 0.15
    saves_a_stranger = 0.15

    def secrets(self) -> KnownSides:
        """The witch takes the player she saved for good."""
        memory = self.memory
        return {memory.saved: False} | memory.known if memory.saved else memory.known

    def plays_seer(self) -> bool:
        return self.role == "seer"

    def claim(self, dying: bool) -> str | None:
        """The seer always claims. Another god does when threatened or impersonated, or by chance."""
        role = self.role
        if role == "seer" or role in self.notes.claimants or dying or self.under_threat():
            return role
        if role == "villager":
            return None
        if role == "medium" and self.memory.checks:
            return role
        if role == "little_girl" and any(map(self.memory.known.get, self.view.alive)):
            return role
        unasked = self.claims_after_saving if self.memory.saved else self.claims_unasked
        return role if self.rng.random() < unasked else None

    def checks_to_report(self) -> KnownSides:
        return self.memory.checks

    def saved(self) -> int | None:
        return self.memory.saved

    def target_values(self, intent: str) -> dict[int, float]:
        chances, claims = self.suspicion(), self.notes.god_claims
        if intent == "harm":
            return {
                s: chances[s] - SURE_ENOUGH_TO_HARM
                for s in self.except_me_and_lover(self.view.alive)
            }
        if intent == "protect":  # The seer, or a trusted player.
            return {
                s: (1 - chances[s]) * WORTH_GUARDING.get(claims.get(s), OTHER_GOD_WORTH_GUARDING)
                for s in self.view.alive
            }
        return self.inspection_values(chances, self.memory.known)

    def check(self) -> Action:
        planned = self.planned_check([s for s in self.targets() if s not in self.memory.checks])
        return self.aim("check", planned) if planned else self.by_intent()

    def potion(self) -> Action:
        """Save if it is worth it. Else poison a likely wolf, less choosily as time runs out."""
        chances, attacked = self.suspicion(), self.memory.attacks.get(self.notes.round)
        save = self.aim("save", attacked)
        if attacked and save is not PASS and self._worth_saving(attacked, chances):
            return save
        if attacked == self.seat:
            bar = SURE_ENOUGH_WHEN_DYING
        elif self.notes.round < 3:
            bar = self.sure_enough_to_poison
        else:
            bar = self.sure_enough_from_night_three
        return self._strike("poison", chances, bar, spare=attacked)

    def shoot(self) -> Action:
        return self._strike("shoot", self.suspicion(), self.sure_enough_to_shoot)

    def power_instead_of_speech(self) -> Action | None:
        """The knight duels a likely wolf. Between rival seers, even a miss settles the matter."""
        power = self.by_intent() if self.question.options else PASS
        return None if power is PASS else power

    def guard(self) -> Action:
        """Shield the seer or a trusted player.

        Pass on night 1 if the shield and the antidote together would kill (奶穿).
        """
        board = self.view.board
        clashes = "witch" in board.cards and board.settings.guard_and_antidote == "dies"
        return PASS if self.notes.round == 1 and clashes else self.by_intent()

    def peek(self) -> Action:
        wolves_unseen = sum(self.memory.known.values()) < self.notes.wolves
        return self.yes_if(wolves_unseen and self.view.board.settings.peek_risk <= WORST_PEEK_RISK)

    def link(self) -> Action:
        """Link any pair without me, since lovers from two sides seldom win."""
        pairs = self.question.options
        return self.rng.choice([pair for pair in pairs if self.seat not in pair.targets])

    def flip(self) -> Action:
        return self.yes_if(True)

    def _worth_saving(self, victim: int, chances: list[float]) -> bool:
        """On a board with no guard, mostly keep the antidote on night 1, to save the seer later."""
        cards = self.view.board.cards
        if victim in (self.seat, self.memory.lover):
            return True
        if self.notes.round == 1 and "seer" in cards and "guard" not in cards:
            return self.rng.random() < self.saves_a_stranger
        return chances[victim] < TOO_SUSPECT_TO_SAVE

    def _strike(
        self, verb: str, chances: list[float], bar: float, spare: int | None = None
    ) -> Action:
        seats = [seat for seat in self.except_me_and_lover(self.targets(verb)) if seat != spare]
        gods = {seat for seat, role in self.notes.god_claims.items() if role != self.role}
        scores = {s: chances[s] - CARE_FOR_GODS * (1 - chances[s]) * (s in gods) for s in seats}
        suspect = self.pick_best(scores)
        return self.aim(verb, suspect) if suspect and scores[suspect] >= bar else PASS
