"""How the wolves play."""

from functools import cached_property

from werewolf_sim.agents.lines import Lines
from werewolf_sim.agents.suspicion import Viewpoint
from werewolf_sim.engine.actions import PASS, Action
from werewolf_sim.engine.moderator import derive
from werewolf_sim.engine.roles import GODS

PACK_CLAIMS_SEER = 0.9  # 悍跳
BACKS_THE_PACK = 0.6  # the rest of the time he sells it out (倒钩)
LOYALTY = 0.3
CLAIMS_A_GOD_WHEN_THREATENED = 0.5
CLAIMS_A_GOD_UNASKED = 0.03
FALSE_CHECKS = (0.38, 0.04)  # accuses a good player; accuses a teammate; else clears someone
CLEARS_A_TEAMMATE = 0.3
DOOMED = 0.9
EXPLODES_WHEN_DOOMED = 0.6
WORTH = {"seer": 1.0, "witch": 0.8, "guard": 0.7, "hunter": 0.3}


class WolfLines(Lines):
    @cached_property
    def loyal(self) -> bool:
        return self.rng.random() < BACKS_THE_PACK

    @cached_property
    def story(self) -> dict[int, bool]:
        """My false checks, taken up from what I have said if I join in mid-game."""
        return dict(self.book.reports.get(self.seat, {}))

    @cached_property
    def disguise(self) -> str | None:
        return self.book.claims.get(self.seat)

    def viewpoint(self) -> Viewpoint:
        """The table as the good player whom I pretend to be would see it."""
        pretended = self.story | self.book.shown | {self.seat: False}
        return Viewpoint(self.seat, self.disguise or "villager", pretended)

    def plays_seer(self) -> bool:
        book = self.book
        if self.disguise or "seer" not in book.board.cards:
            return self.disguise == "seer"
        if book.round > 1 or any(wolf in book.pack for wolf in book.claimants.get("seer", ())):
            return False
        planned = book.pack_seer or self._by_custom()
        if planned == self.seat:
            self.disguise = "seer"
        return planned == self.seat

    def claim(self, under_threat: bool) -> str | None:
        """Keep to my story. Without one, hide behind a god's card when threatened."""
        if self.plays_seer() or self.disguise:
            return self.disguise
        rate = CLAIMS_A_GOD_WHEN_THREATENED if under_threat else CLAIMS_A_GOD_UNASKED
        if self.rng.random() < rate and self.seat in self.now.alive:
            self.disguise = self._free_card()
        return self.disguise or ("villager" if under_threat else None)

    def checks_to_report(self) -> dict[int, bool]:
        """One check for each night, never changed, in about a true seer's mix."""
        while len(self.story) < self.book.round:
            if not (check := self.invent_check()):
                break
            self.story[check[0]] = check[1]
        return self.story

    def invent_check(self) -> tuple[int, bool] | None:
        unchecked = self.uncheckeds()
        good = [seat for seat in unchecked if seat not in self.book.pack]
        mates = [seat for seat in unchecked if seat in self.book.pack]
        draw = self.rng.random()
        if self.may_accuse() and draw < sum(FALSE_CHECKS):
            pool, wolf = (good if draw < FALSE_CHECKS[0] else mates), True
        else:
            pool, wolf = (mates if self.rng.random() < CLEARS_A_TEAMMATE else good), False
        if pool:
            return self.rng.choice(pool), wolf
        return (self.rng.choice(unchecked), False) if unchecked else None

    def uncheckeds(self) -> list[int]:
        """The players whom a true seer in my seat might have checked."""
        book = self.book
        seats = self.harmless(
            s for s in self.now.alive if s not in self.story and s not in book.shown
        )
        return [seat for seat in seats if seat not in book.claims] or seats

    def may_accuse(self) -> bool:
        """My story must not hold more wolves than the board."""
        named = {s for s, wolf in (self.story | self.book.shown).items() if wolf}
        named.update(self.book.claimants.get("seer", ()))
        return len(named - {self.seat}) < self.book.wolves

    def suspicion(self) -> list[float]:
        """What I pretend to think: a good player's reading, bent toward the pack if I am loyal."""
        chances = super().suspicion()
        if self.can_carry_the_vote():
            bend = 2.0
        else:
            bend = LOYALTY if self.loyal else 0
        for wolf in self.book.pack:
            chances[wolf] -= bend
        return chances

    def can_carry_the_vote(self) -> bool:
        return 2 * len(self.living_pack()) >= len(self.now.alive) - 1

    def speak(self) -> Action:
        if self.now.phase != "night":
            return super().speak()
        book, pack = self.book, self.living_pack()
        volunteers = False
        if book.round == 1 and book.pack_seer is None and "seer" in book.board.cards:
            # Each wolf is as likely as any other to take the part, whoever speaks first.
            each = PACK_CLAIMS_SEER / len(pack)
            volunteers = self.rng.random() < each / (1 - each * pack.index(self.seat))
        victim = self._victim()
        return self.voice.to_pack(volunteers, victim, victim in book.pack_calls) if victim else PASS

    def kill(self) -> Action:
        victim = self._victim()
        return self.aim("kill", victim) if victim else PASS

    def shoot(self) -> Action:
        return self.aim("shoot", self.best(self.prey()))

    def interrupt(self) -> Action:
        return (self._one_kill_from_winning() and self.power_instead_of_speech()) or PASS

    def power_instead_of_speech(self) -> Action | None:
        """Explode to skip the vote before a winning kill, or to silence a seer when I am lost."""
        if len(self.now.legal_actions) < 2 + (self.now.legal_actions[0].action == "speak"):
            return None
        if len(self.living_pack()) < 2 or self.book.lover or self.now.phase != "day":
            return None
        takes = self.targets("explode")
        if not self._one_kill_from_winning():
            if self.can_carry_the_vote() or not (takes or self._seer_yet_to_speak()):
                return None
            doomed = self.table_suspicion()[self.seat] > (0.5 if takes else DOOMED)
            if not doomed or self.rng.random() > EXPLODES_WHEN_DOOMED:
                return None
        return self.aim("explode", self.best(self.prey()) if takes else None)

    def table_suspicion(self) -> list[float]:
        """What a spectator would think."""
        return self._read(self.book, Viewpoint(0, "villager", self.book.shown))

    def prey(self) -> dict[int, float]:
        """Hunt the gods and the trusted, but spare a seer while his death would expose ours."""
        book, chances = self.book, self.table_suspicion()
        impostor = any(
            book.claims.get(w) == "seer" and chances[w] < 0.7 for w in self.living_pack()
        )
        scores = {}
        for seat in self.harmless(s for s in self.now.alive if s not in book.pack):
            role = book.claims.get(seat)
            worth = WORTH.get(role, 0.5) if role else 0
            scores[seat] = (-0.5 if role == "seer" and impostor else worth) - chances[seat]
        return scores

    def living_pack(self) -> list[int]:
        return [wolf for wolf in self.book.pack if wolf in self.now.alive]

    def _victim(self) -> int | None:
        """The pack's first proposal. With no talk, a choice that every wolf can make alike."""
        book = self.book
        for proposal in book.pack_calls:
            if proposal in self.now.alive and proposal not in (*book.pack, book.lover):
                return proposal
        scores = self.prey()
        if book.board.settings.wolf_talk or not scores:
            return self.best(scores)
        return max(scores, key=lambda seat: (round(scores[seat], 1), derive(book.pack, seat)))

    def _by_custom(self) -> int | None:
        """Who claims seer in a pack that could not talk it over."""
        pack = self.book.pack
        if self.book.board.settings.wolf_talk and len(pack) > 1:
            return None
        return pack[derive(pack) % len(pack)]

    def _free_card(self) -> str | None:
        book = self.book
        taken = {role for seat, role in book.claims.items() if seat in book.pack}
        cards = [c for c in book.board.cards if c in GODS and c not in (*taken, *book.shown_roles)]
        unclaimed = [card for card in cards if card not in book.claimants]
        if "seer" in cards and book.round == 1:
            return "seer"
        return self.rng.choice(unclaimed) if unclaimed else None

    def _seer_yet_to_speak(self) -> bool:
        return any(
            seer in self.now.alive
            and seer not in self.book.pack
            and seer not in self.book.spoke_today
            for seer in self.book.claimants.get("seer", ())
        )

    def _one_kill_from_winning(self) -> bool:
        """One god is left and I know who he is, by the claims of the good."""
        book = self.book
        if book.board.settings.win != "side" or book.round < 2:
            return False
        gods = [seat for seat in book.claims if seat not in book.pack]
        all_found = len(gods) == sum(card in GODS for card in book.board.cards)
        living = [seat for seat in gods if seat in self.now.alive]
        return all_found and len(living) == 1 and book.claims[living[0]] != "guard"
