"""How the wolves play."""

from functools import cached_property

from werewolf_sim.agents.lines import Lines
from werewolf_sim.agents.suspicion import SPECTATOR, Viewpoint
from werewolf_sim.engine.actions import PASS, Action, Verdict
from werewolf_sim.engine.moderator import derive
from werewolf_sim.engine.roles import GODS

LOYALTY = 0.3
ACCUSES_THE_GOOD = 0.36
ACCUSES_A_TEAMMATE = 0.04
SPARES_THE_SEER = 1.5
CLEARS_A_TEAMMATE = 0.3
DOOMED = 0.9
EXPLODES_WHEN_DOOMED = 0.6
WORTH = {"seer": 1.0, "witch": 0.8, "guard": 0.7, "hunter": 0.3}


class WolfLines(Lines):
    pack_claims_seer = 0.9  # 悍跳
    claims_a_god_when_threatened = 0.8
    claims_a_god_unasked = 0.4
    backs_the_pack = 0.4  # the rest of the time he sells it out (倒钩)

    @cached_property
    def loyal(self) -> bool:
        return self.rng.random() < self.backs_the_pack

    @cached_property
    def story(self) -> dict[int, bool]:
        """My false checks, taken up from what I have said if I join in mid-game."""
        return dict(self.notes.reports.get(self.seat, {}))

    @cached_property
    def disguise(self) -> str | None:
        return self.notes.claims.get(self.seat)

    def viewpoint(self) -> Viewpoint:
        """The table as the good player whom I pretend to be would see it."""
        pretended = self.story | {self.seat: False}
        return Viewpoint(self.seat, self.disguise or "villager", pretended)

    def plays_seer(self) -> bool:
        notes = self.notes
        if self.disguise or "seer" not in notes.board.cards:
            return self.disguise == "seer"
        if notes.round > 1 or any(
            wolf in self.memory.pack for wolf in notes.claimants.get("seer", ())
        ):
            return False
        planned = self.memory.pack_seer or self._by_custom()
        if planned == self.seat:
            self.disguise = "seer"
        return planned == self.seat

    def claim(self, under_threat: bool) -> str | None:
        """Keep to my story. Without one, hide behind a god's card when threatened."""
        if self.plays_seer() or self.disguise:
            return self.disguise
        rate = self.claims_a_god_when_threatened if under_threat else self.claims_a_god_unasked
        if self.rng.random() < rate and self.seat in self.now.alive:
            self.disguise = self._free_card()
        return self.disguise or ("villager" if under_threat else None)

    def checks_to_report(self) -> dict[int, bool]:
        """One check for each night, never changed, in about a true seer's mix."""
        while len(self.story) < self.notes.round:
            if not (check := self.invent_check()):
                break
            self.story[check[0]] = check[1]
        return self.story

    def whom_to_back(
        self, chances: list[float], suspect: int | None, claim: str | None
    ) -> Verdict | None:
        """A false witch vouches for someone, as the true one does."""
        notes = self.notes
        if claim == "witch" and notes.nights[:1] == [()]:
            saved = notes.vouched.get(self.seat) or self.rng.choice(notes.seats)
            if saved in self.now.alive and saved not in (self.seat, suspect):
                return Verdict(saved, "good")
        return super().whom_to_back(chances, suspect, claim)

    def invent_check(self) -> tuple[int, bool] | None:
        unchecked = self.uncheckeds()
        good = [seat for seat in unchecked if seat not in self.memory.pack]
        mates = [seat for seat in unchecked if seat in self.memory.pack]
        draw = self.rng.random()
        if self.may_accuse() and draw < ACCUSES_THE_GOOD + ACCUSES_A_TEAMMATE:
            pool, wolf = (good if draw < ACCUSES_THE_GOOD else mates), True
        else:
            pool, wolf = (mates if self.rng.random() < CLEARS_A_TEAMMATE else good), False
        if pool:
            return self.rng.choice(pool), wolf
        return (self.rng.choice(unchecked), False) if unchecked else None

    def uncheckeds(self) -> list[int]:
        """The players whom a true seer in my seat might have checked."""
        notes = self.notes
        seats = self.harmless(
            s for s in self.now.alive if s not in self.story and s not in notes.shown
        )
        return [seat for seat in seats if seat not in notes.claims] or seats

    def may_accuse(self) -> bool:
        """My story must not hold more wolves than the board."""
        named = {s for s, wolf in (self.story | self.notes.shown).items() if wolf}
        named.update(self.notes.claimants.get("seer", ()))
        return len(named - {self.seat}) < self.notes.wolves

    def suspicion(self) -> list[float]:
        """What I pretend to think: a good player's reading, bent toward the pack if I am loyal."""
        chances = super().suspicion()
        bend = 2.0 if self.can_carry_the_vote() else LOYALTY * self.loyal
        for wolf in self.memory.pack:
            chances[wolf] -= bend
        return chances

    def can_carry_the_vote(self) -> bool:
        return 2 * len(self.living_pack()) >= len(self.now.alive) - 1

    def speak(self) -> Action:
        if self.now.phase != "night":
            return super().speak()
        notes, pack = self.notes, self.living_pack()
        volunteers = False
        if notes.round == 1 and self.memory.pack_seer is None and "seer" in notes.board.cards:
            # Each wolf is as likely as any other to take the part, whoever speaks first.
            each = self.pack_claims_seer / len(pack)
            volunteers = self.rng.random() < each / (1 - each * pack.index(self.seat))
        victim = self._victim()
        return (
            self.voice.to_pack(
                volunteers, victim, victim in self.memory.proposals.get(notes.round, ())
            )
            if victim
            else PASS
        )

    def kill(self) -> Action:
        victim = self._victim()
        return self.aim("kill", victim) if victim else PASS

    def shoot(self) -> Action:
        return self.aim("shoot", self.top(self.prey()))

    def interrupt(self) -> Action:
        return (self._one_kill_from_winning() and self.power_instead_of_speech()) or PASS

    def power_instead_of_speech(self) -> Action | None:
        """Explode to skip the vote before a winning kill, or to silence a seer when I am lost."""
        if len(self.now.legal_actions) < 2 + (self.now.legal_actions[0].action == "speak"):
            return None
        if self.now.phase != "day" or self.memory.lover or len(self.living_pack()) < 2:
            return None
        takes = self.targets("explode")
        if not self._one_kill_from_winning():
            if self.can_carry_the_vote() or not (takes or self._seer_yet_to_speak()):
                return None
            doomed = self.table_suspicion()[self.seat] > (0.5 if takes else DOOMED)
            if not doomed or self.rng.random() > EXPLODES_WHEN_DOOMED:
                return None
        return self.aim("explode", self.top(self.prey()) if takes else None)

    def table_suspicion(self) -> list[float]:
        """What a spectator would think."""
        return self.read(SPECTATOR)

    def prey(self) -> dict[int, float]:
        """Hunt the gods and the trusted, but spare a seer while his death would expose ours."""
        notes, chances = self.notes, self.table_suspicion()
        impostor = any(
            notes.claims.get(w) == "seer" and chances[w] < 0.7 for w in self.living_pack()
        )
        scores = {}
        for seat in self.harmless(s for s in self.now.alive if s not in self.memory.pack):
            role = notes.claims.get(seat)
            worth = WORTH.get(role, 0.5) if role else 0
            scores[seat] = worth - chances[seat] - SPARES_THE_SEER * (role == "seer" and impostor)
        return scores

    def living_pack(self) -> list[int]:
        return [wolf for wolf in self.memory.pack if wolf in self.now.alive]

    def _victim(self) -> int | None:
        """The pack's first proposal. With no talk, a choice that every wolf can make alike."""
        notes = self.notes
        for proposal in self.memory.proposals.get(notes.round, ()):
            if proposal in self.now.alive and proposal not in (
                *self.memory.pack,
                self.memory.lover,
            ):
                return proposal
        scores = self.prey()
        if notes.board.settings.wolf_talk or not scores:
            return self.top(scores)
        return max(
            scores, key=lambda seat: (round(scores[seat], 1), derive(self.memory.pack, seat))
        )

    def _by_custom(self) -> int | None:
        """Who claims seer in a pack that could not talk it over."""
        pack = self.memory.pack
        if self.notes.board.settings.wolf_talk and len(pack) > 1:
            return None
        return pack[derive(pack) % len(pack)]

    def _free_card(self) -> str | None:
        notes = self.notes
        taken = {role for seat, role in notes.claims.items() if seat in self.memory.pack}
        cards = [
            c for c in notes.board.cards if c in GODS and c not in (*taken, *notes.shown_roles)
        ]
        if "seer" in cards and notes.round == 1:
            return "seer"
        # A counter-claim is as good as a first one, but only while the god's own is still fresh.
        cards = [c for c in cards if c != "seer" and (notes.round == 1 or c not in notes.claimants)]
        return self.rng.choice(cards) if cards else None

    def _seer_yet_to_speak(self) -> bool:
        return any(
            seer in self.now.alive
            and seer not in self.memory.pack
            and seer not in self.notes.spoke_today
            for seer in self.notes.claimants.get("seer", ())
        )

    def _one_kill_from_winning(self) -> bool:
        """One god is left and I know who he is, by the claims of the good."""
        notes = self.notes
        if notes.board.settings.win != "side" or notes.round < 2:
            return False
        gods = [seat for seat in notes.claims if seat not in self.memory.pack]
        all_found = len(gods) == sum(card in GODS for card in notes.board.cards)
        living = [seat for seat in gods if seat in self.now.alive]
        return all_found and len(living) == 1 and notes.claims[living[0]] != "guard"
