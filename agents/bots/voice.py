"""A bot's statements as sentences. The words depend on nothing that the table does not know."""

import random
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from msgspec import structs

from werewolf_sim.agents.bots.notes import Notes
from werewolf_sim.base.languages import built_in
from werewolf_sim.engine.actions import Action
from werewolf_sim.engine.names import with_names
from werewolf_sim.engine.ruleset import Ruleset
from werewolf_sim.plugins.phrasebook import load_phrases


class Sentence(NamedTuple):
    """One sentence to say: its table and key in voice.toml, and the seats that it names."""

    table: str
    key: str
    seat: int = 0
    other: int = 0


class Voice:
    """Writes the sentences that go with a bot's statements."""

    def __init__(self, language: str, rng: random.Random, notes: Notes, seat: int) -> None:
        self._language, self._rng, self.notes, self._seat = language, rng, notes, seat

    def to_table(
        self, stated: Action, remarks: Sequence[Sentence] = (), firm: bool = True
    ) -> Action:
        """`stated` with its text. `remarks` are extra sentences, dropped if it gets too long."""
        claim, checks = stated.claim, stated.checks
        facts = (
            [Sentence("claim", claim if claim in ("seer", "villager") else "other")]
            if claim
            else []
        )
        for check in checks:
            when = "exiled_" if claim == "medium" else "" if check is checks[-1] else "earlier_"
            facts.append(Sentence("check", when + check.verdict, check.seat))
        if stated.saved:
            facts.append(Sentence("saved", "witch", stated.saved))
        views = []
        seer = next((read.seat for read in stated.reads if read.verdict == "seer"), None)
        for read in stated.reads:
            key = (
                self._reason_to_suspect(read.seat, claim, seer)
                if read.verdict == "wolf"
                else read.verdict
            )
            views.append(Sentence("read", key, read.seat))
        if plan := stated.badge_plan:
            views.append(Sentence("plan", "one" if len(plan) == 1 else "two", *plan))
        if stated.call:
            key = "for_now" if stated.action == "speak" and not firm else stated.action
            views.append(Sentence("call", key, stated.call))
        text = self._say([*facts, *remarks, *views] or [Sentence("small_talk", "day")], claim)
        if remarks and len(text) > self.notes.board.settings.speech_limit:
            return self.to_table(stated, (), firm)
        return structs.replace(stated, text=text)

    def to_pack(self, will_claim: bool, victim: int | None, proposed: int | None) -> Action:
        key = "propose" if not proposed else "agree" if proposed == victim else "object"
        sentences = [Sentence("pack", key, victim, proposed or 0)] if victim else []
        if will_claim:
            sentences.append(Sentence("pack", "claim"))
        return Action(
            "speak", text=self._say(sentences), claim="seer" if will_claim else None, call=victim
        )

    def _say(self, sentences: list[Sentence], claim: str | None = None) -> str:
        lines, draw = built_in(self._language, "voice.toml"), self._rng.getrandbits
        roles, space = _names_and_space(self._language, self.notes.ruleset)
        role, said = roles.get(claim or ""), list[str]()
        for table, key, seat, other in sentences:
            ways, choice = lines[table][key], draw(16)
            words = ways[choice % len(ways)].format(seat=seat, other=other, role=role)
            # Nobody opens with the sentence that the last speaker opened with.
            if not said and self.notes.latest_text.startswith(with_names(words, self.notes.names)):
                words = ways[(choice + 1) % len(ways)].format(seat=seat, other=other, role=role)
            said.append(words)
        return with_names(space.join(said), self.notes.names)

    def _reason_to_suspect(self, seat: int, claim: str | None, seer: int | None) -> str:
        """The public reason that best explains suspecting `seat`, given my claim and the seer I back."""
        notes, seer = self.notes, self._seat if claim == "seer" else seer
        role = notes.god_claims.get(seat)
        if seat in notes.confessed:
            return "confessed"
        if notes.first_reports.get(seat, {}).get(self._seat):
            return "framed_me"
        if role and (role == claim or len(notes.claimants[role]) > 1):
            return "false_seer" if role == "seer" else "false_god"
        if seer and notes.first_reports.get(seer, {}).get(seat):
            return "accused"
        if seat in notes.contradicted:
            return "slipped"
        if seer and notes.backers.get(seat, seer) != seer:
            return "wrong_side"
        if seat in notes.vague:
            return "vague"
        if sum(call == seat for who, call in notes.calls.items() if who != self._seat) > 1:
            return "popular"
        return "ballots" if notes.round > 1 and notes.ballots else "hunch"


@cache
def _names_and_space(language: str, ruleset: Ruleset) -> tuple[dict[str, str], str]:
    phrases = load_phrases(language, ruleset=ruleset)
    return phrases["roles"], phrases["words"]["space"]
