"""How the good side plays."""

from werewolf_sim.agents.lines import Lines
from werewolf_sim.agents.suspicion import Viewpoint
from werewolf_sim.engine.actions import PASS, Action, Verdict

SURE_ENOUGH_TO_POISON = 0.55
SURE_ENOUGH_WHEN_DYING = 0.3
SURE_ENOUGH_TO_DUEL = 0.5
TOO_SUSPECT_TO_SAVE = 0.6
WORST_PEEK_RISK = 0.35
CLAIMS_UNASKED = (0.1, 0.3, 0.6)  # a god's chance on day 1, day 2 and later


class GoodLines(Lines):
    def viewpoint(self) -> Viewpoint:
        return Viewpoint(self.seat, self.role, self.book.known, self.book.saved)

    def plays_seer(self) -> bool:
        return self.role == "seer"

    def claim(self, under_threat: bool) -> str | None:
        """The seer always claims. Another god does when threatened or impersonated, or late."""
        if self.role == "villager":
            return "villager" if under_threat else None
        unasked = CLAIMS_UNASKED[min(self.book.round, len(CLAIMS_UNASKED)) - 1]
        saw_a_wolf = self.role == "little_girl" and any(
            wolf and seat in self.now.alive for seat, wolf in self.book.known.items()
        )
        forced = self.role == "seer" or self.role in self.book.claimants or under_threat
        return self.role if forced or saw_a_wolf or self.rng.random() < unasked else None

    def checks_to_report(self) -> dict[int, bool]:
        return self.book.checks

    def whom_to_back(
        self, chances: list[float], suspect: int | None, claim: str | None
    ) -> Verdict | None:
        """A witch in the open vouches for the player she saved (银水)."""
        saved = self.book.saved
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
            s: min(chances[s], 1.2 - chances[s]) - (s in self.book.known) for s in self.targets()
        }
        return self.aim("check", self.best(scores))

    def potion(self) -> Action:
        """Save anyone but a likely wolf. Poison a likely wolf, or a suspect if I am dying."""
        chances = self.suspicion()
        for victim in self.targets("save"):
            if chances[victim] < TOO_SUSPECT_TO_SAVE or victim == self.book.lover:
                return self.aim("save", victim)
        attacked = self.book.attacks.get(self.book.round)
        bar = SURE_ENOUGH_WHEN_DYING if attacked == self.seat else SURE_ENOUGH_TO_POISON
        return self._strike("poison", chances, bar, spare=attacked)

    def shoot(self) -> Action:
        return self._strike("shoot", self.suspicion(), SURE_ENOUGH_WHEN_DYING)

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
        if self.book.round == 1 and clashes:
            return PASS
        chances, worth = self.suspicion(), {"seer": 3, "witch": 2.2}
        scores = {
            seat: (1 - chances[seat])
            * (worth.get(self.book.claims[seat], 1.8) if seat in self.book.claims else 1)
            for seat in self.targets()
        }
        return self.aim("guard", self.best(scores))

    def peek(self) -> Action:
        wolves_unseen = sum(self.book.known.values()) < self.book.wolves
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
        suspect = self.best({seat: chances[seat] for seat in seats})
        return self.aim(verb, suspect) if suspect and chances[suspect] >= bar else PASS
