"""How the wolves play."""

import random
from collections.abc import Mapping

from werewolf_sim.agents.bots.memory import Memory
from werewolf_sim.agents.bots.notes import KnownSides
from werewolf_sim.agents.bots.strategy import Strategy
from werewolf_sim.engine.actions import PASS, Action
from werewolf_sim.engine.draws import derive

# The chances of each kind of false check.
ACCUSES_THE_GOOD = 0.36
ACCUSES_A_TEAMMATE = 0.04
CLEARS_A_TEAMMATE = 0.3

DOOMED = 0.9  # A wolf who is suspected more than this expects to be exiled.

HUNCH = 0.2  # The noise in each wolf's own values.
OBJECTS_ABOVE = 0.1  # A wolf objects to a proposal if his own victim is this much better.


class WolfStrategy(Strategy):
    """How a bot plays in the pack."""

    pack_claims_seer = 0.8  # The chance that a wolf plans a false claim (悍跳).
    claims_a_god_when_threatened = 0.8
    claims_a_god_unasked = 0.1
    backs_the_pack = 0.3  # The rest of the time he sides against his own seer (倒钩).
    # The value of a kill, by the role that the victim claims.
    worth: Mapping[str, float] = {"seer": 1.0, "witch": 0.8, "guard": 0.7, "hunter": 0.3}
    spares_suspects = 1.0  # The table may exile them for us.
    explodes_when_doomed = 0.6
    villager_worth_when_fewer = 2.0
    spares_the_seer = 1.8

    def __init__(self, memory: Memory, role: str, rng: random.Random, language: str) -> None:
        super().__init__(memory, role, rng, language)
        self.pack = frozenset(self.memory.pack)
        self.loyal = rng.random() < self.backs_the_pack
        # A bot that starts in mid-game keeps to the role and checks that its seat has claimed.
        self.role = self.notes.god_claims.get(self.seat, "villager")
        self.false_checks = dict(self.notes.first_reports.get(self.seat, {}))

    # What I tell the table.

    def secrets(self) -> KnownSides:
        """My false checks. A loyal wolf talks as if he knew the pack's seer to be true."""
        if self.can_carry_the_vote():
            return self.false_checks | dict.fromkeys(self.memory.pack, False)
        known = self.false_checks | {self.seat: False}
        if self.loyal:
            for seer in self.notes.claimed_seers:
                if seer in self.pack:
                    known.setdefault(seer, False)
        return known

    def elect(self) -> Action:
        ours = [
            seat
            for seat in self.targets()
            if seat in self.pack and self.notes.god_claims.get(seat) == "seer"
        ]
        return self.aim("vote", ours[0]) if ours and self.loyal else super().elect()

    def plays_seer(self) -> bool:
        notes, memory = self.notes, self.memory
        if (
            self.role == "villager"
            and notes.round == 1
            and (memory.pack_seer or self._default_false_seer()) == self.seat
            and "seer" in notes.board.cards
            and self.pack.isdisjoint(notes.claimed_seers)
        ):
            self.role = "seer"
        return self.role == "seer"

    def claim(self, dying: bool) -> str | None:
        """Keep to the role that I have claimed. With none, claim to be a god when threatened."""
        if self.role != "villager" or self.plays_seer():
            return self.role
        threatened = dying or self.under_threat()
        rate = self.claims_a_god_when_threatened if threatened else self.claims_a_god_unasked
        if self.rng.random() < rate and self.seat in self.view.alive:
            self.role = self._god_to_claim() or self.role
        return self.role if threatened or self.role != "villager" else None

    def checks_to_report(self) -> KnownSides:
        """Invent one check for each night, and never change an earlier one."""
        nights = self.notes.round - (self.notes.board.settings.opening == "day")
        while len(self.false_checks) < nights:
            if not (check := self._scripted_check() or self.invent_check()):
                break
            self.false_checks[check[0]] = check[1]
        return self.false_checks

    def saved(self) -> int | None:
        notes = self.notes
        if () not in notes.nights:  # A rescue is credible only after a night with no death.
            return None
        return notes.vouched.get(self.seat) or self.rng.choice(self.view.alive)

    def _scripted_check(self) -> tuple[int, bool] | None:
        """After a scripted opening the true seer always has a wolf to name, so I must too."""
        if self.false_checks or self.notes.board.settings.opening != "scripted":
            return None
        seats = [
            seat for seat in self.except_me_and_lover(self.view.alive) if seat not in self.pack
        ]
        rivals = [seat for seat in seats if seat in self.notes.claimed_seers]
        return (self.rng.choice(rivals or seats), True) if seats else None

    def invent_check(self) -> tuple[int, bool] | None:
        """A seat and whether to call it a wolf, in about the proportions of a true seer."""
        unchecked = self.checkable_seats()
        good = [seat for seat in unchecked if seat not in self.pack]
        mates = [seat for seat in unchecked if seat in self.pack]
        draw = self.rng.random()
        if draw < ACCUSES_THE_GOOD + ACCUSES_A_TEAMMATE and self.may_accuse():
            pool, wolf = (good if draw < ACCUSES_THE_GOOD else mates), True
        else:
            pool, wolf = (mates if self.rng.random() < CLEARS_A_TEAMMATE else good), False
        if pool:
            return self.rng.choice(pool), wolf
        return (self.rng.choice(unchecked), False) if unchecked else None

    def checkable_seats(self) -> list[int]:
        """The players whom a true seer in my seat might have checked."""
        notes = self.notes
        seats = [
            s
            for s in self.except_me_and_lover(self.view.alive)
            if s not in self.false_checks and s not in notes.shown
        ]
        if planned := self.planned_check(seats):
            return [planned]
        return [seat for seat in seats if seat not in notes.god_claims] or seats

    def may_accuse(self) -> bool:
        """Whether I can name one more wolf without naming more than the board has."""
        named = {s for s, wolf in (self.false_checks | self.notes.shown).items() if wolf}
        if not self.notes.has_possessed:
            named.update(self.notes.claimed_seers)
        return len(named - {self.seat}) < self.notes.wolves

    def _default_false_seer(self) -> int | None:
        """The wolf who claims seer if the pack cannot talk. Each wolf computes the same seat."""
        pack = self.memory.pack
        if self.notes.board.settings.wolf_talk and len(pack) > 1:
            return None
        return pack[derive(pack) % len(pack)]

    def _god_to_claim(self) -> str | None:
        """A god's role that no teammate has claimed and no event has shown."""
        notes = self.notes
        taken = {role for seat, role in notes.god_claims.items() if seat in self.pack}
        taken.update(notes.shown_gods)
        cards = [
            card for card in notes.board.cards if card in notes.ruleset.gods and card not in taken
        ]
        if "seer" in cards and notes.round == 1:
            return "seer"
        # A counter-claim is credible only in round 1.
        cards = [c for c in cards if notes.round == 1 or c not in notes.claimants]
        cards = [card for card in cards if card not in ("seer", "medium")]
        return self.rng.choice(cards) if cards else None

    # Whom we kill.

    def speak(self) -> Action:
        return self._talk_to_the_pack() if self.view.phase == "night" else super().speak()

    def kill(self) -> Action:
        return self.aim("kill", self._proposed() or self._victim())

    def shoot(self) -> Action:
        return self.aim("shoot", self.pick_best(self.kill_values()))

    def kill_values(self) -> dict[int, float]:
        """The value of killing each seat, which is highest for gods and trusted players.

        A claimed seer is spared while his death would expose the pack's false seer.
        """
        claims, chances = self.notes.god_claims, self.table_suspicion()
        impostor = any(
            seat in self.pack and seat in self.view.alive and chances[seat] < 0.7
            for seat in self.notes.claimed_seers
        )
        seats = [
            seat for seat in self.except_me_and_lover(self.view.alive) if seat not in self.pack
        ]
        return {
            seat: worth
            - self.spares_suspects * chances[seat]
            - self.spares_the_seer * (claims.get(seat) == "seer" and impostor)
            for seat, worth in self.worth_of(seats).items()
        }

    def worth_of(self, good: list[int]) -> dict[int, float]:
        """What the pack gains by each death, whatever the table thinks of the player."""
        claims = self.notes.god_claims
        plain = self.villager_worth_when_fewer * self._villagers_are_fewer(good)
        return {s: self.worth.get(claims[s], 0.5) if s in claims else plain for s in good}

    def target_values(self, intent: str) -> dict[int, float]:
        if intent == "harm":
            values = self.kill_values()
            return {seat: worth - min(values.values()) for seat, worth in values.items()}
        chances = self.table_suspicion()
        if intent == "protect":
            return {seat: chances[seat] for seat in self.memory.pack}
        return self.inspection_values(chances, self.pack | self.memory.known.keys())

    def table_suspicion(self) -> list[float]:
        """What a spectator would think."""
        return self.assess({}).chances

    def _villagers_are_fewer(self, good: list[int]) -> bool:
        """Killing all the villagers wins too (屠民), and the table's exiles help with it."""
        gods = len(self.notes.god_claims.keys() & good)
        return self.notes.board.settings.win == "side" and len(good) - gods < gods

    def _talk_to_the_pack(self) -> Action:
        notes, pack = self.notes, self.memory.pack
        volunteers = False
        if notes.round == 1 and self.memory.pack_seer is None and "seer" in notes.board.cards:
            # Each wolf is as likely as any other to take the part, whoever speaks first.
            each = self.pack_claims_seer / len(pack)
            volunteers = self.rng.random() < each / (1 - each * pack.index(self.seat))
        settings = notes.board.settings
        no_attack = settings.opening == "day_zero" and notes.round < 2
        if settings.pass_ends_talk and self.question.turn > 1:
            return PASS
        if no_attack:
            return self.voice.to_pack(True, None, None) if volunteers else PASS
        # Each wolf has his own hunch of who the hidden gods are.
        liking = {
            seat: worth + HUNCH * self.rng.random() for seat, worth in self.kill_values().items()
        }
        proposed, victim = self._proposed(), max(liking, key=liking.__getitem__, default=None)
        if proposed and victim and liking[victim] < liking[proposed] + OBJECTS_ABOVE:
            victim = proposed
        return self.voice.to_pack(volunteers, victim, proposed) if victim else PASS

    def _proposed(self) -> int | None:
        """Of tonight's proposals that I can agree to, the one with most support, or else the latest."""
        victims = self.except_me_and_lover(
            seat for seat in self.view.alive if seat not in self.pack
        )
        proposals = [s for s in self.memory.proposals.get(self.notes.round, ()) if s in victims]
        return max(reversed(proposals), key=proposals.count, default=None)

    def _victim(self) -> int | None:
        """My choice of victim. If the pack cannot talk, each wolf computes the same one."""
        scores = self.kill_values()
        if self.notes.board.settings.wolf_talk or not scores:
            return self.pick_best(scores)
        return max(
            scores, key=lambda seat: (round(scores[seat], 1), derive(self.memory.pack, seat))
        )

    # Revealing the pack: voting as a bloc, and exploding.

    def can_carry_the_vote(self) -> bool:
        return 2 * len(self.pack - self.notes.dead) >= len(self.view.alive) - 1

    def interrupt(self) -> Action:
        return (self._one_kill_from_winning() and self.power_instead_of_speech()) or PASS

    def power_instead_of_speech(self) -> Action | None:
        options = self.question.options
        if any(option.action not in ("explode", "concede") for option in options):
            power = self.by_intent()
            return self._explosion() if power is PASS else power
        return self._explosion() if options else None

    def _explosion(self) -> Action | None:
        """Explode to skip the vote before a winning kill, or to silence a seer if I am doomed."""
        if self.aim("explode", None) is PASS or self.view.phase != "day" or self.memory.lover:
            return None
        if len(self.pack - self.notes.dead) < 2:
            return None
        takes = bool(self.targets("explode"))
        if not self._one_kill_from_winning():
            if not (takes or self._seer_yet_to_speak()) or self.can_carry_the_vote():
                return None
            doomed = self.table_suspicion()[self.seat] > (0.5 if takes else DOOMED)
            if not doomed or self.rng.random() > self.explodes_when_doomed:
                return None
        return self.aim("explode", self.pick_best(self.kill_values()) if takes else None)

    def _seer_yet_to_speak(self) -> bool:
        notes = self.notes
        for seer in notes.claimed_seers:
            if not (seer in self.pack or seer in notes.dead or notes.has_spoken_today(seer)):
                return True
        return False

    def _one_kill_from_winning(self) -> bool:
        """One god is left and I know who he is, by the claims of the good."""
        notes = self.notes
        if notes.round < 2 or notes.board.settings.win != "side":
            return False
        gods = notes.god_claims.keys() - self.pack
        living = gods - notes.dead
        return (
            len(living) == 1
            and notes.god_claims[living.pop()] != "guard"
            and len(gods) == sum(card in notes.ruleset.gods for card in notes.board.cards)
        )


class PossessedStrategy(WolfStrategy):
    """How a bot plays for the wolves without knowing them: as a false seer, in a pack of one."""

    def __init__(self, memory: Memory, role: str, rng: random.Random, language: str) -> None:
        super().__init__(memory, role, rng, language)
        self.pack = frozenset((self.seat,))
        self._bluffs = rng.random() < self.pack_claims_seer

    def can_carry_the_vote(self) -> bool:
        return False

    def choose_exile(self, seats: list[int]) -> int | None:
        """Where one wrong exile ends the game, vote for whoever is least likely a wolf."""
        if len(self.view.alive) > 2 * self.notes.wolves + 1:
            return super().choose_exile(seats)
        chances = self.table_suspicion()
        return self.pick_best({seat: -chances[seat] for seat in self.except_me_and_lover(seats)})

    def _default_false_seer(self) -> int | None:
        return self.seat if self._bluffs else None
