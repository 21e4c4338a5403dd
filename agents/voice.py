"""A bot's statements as sentences. The words depend on nothing that the statements do not say."""

import random
from collections.abc import Callable

from werewolf_sim.agents.notes import Notes
from werewolf_sim.engine.actions import Action, Verdict
from werewolf_sim.wording.phrasebook import built_in


class Voice:
    def __init__(self, language: str, rng: random.Random) -> None:
        self._lines = built_in(language, "voice.toml")
        phrases = built_in(language, "phrases.toml")
        self._roles = phrases["roles"]
        self._space: str = phrases["words"]["space"]
        self._draw: Callable[[], float] = rng.random

    def to_table(
        self,
        verb: str,
        notes: Notes,
        claim: str | None,
        checks: tuple[Verdict, ...],
        reads: tuple[Verdict, ...],
        call: int | None,
    ) -> Action:
        say, sentences = self._say, []
        if claim:
            key = claim if claim in self._lines["claim"] else "other"
            sentences.append(say("claim", key).format(role=self._roles[claim]))
        for night, check in enumerate(checks, 1):
            key = check.verdict if night == len(checks) else f"earlier_{check.verdict}"
            sentences.append(say("check", key).format(seat=check.seat))
        for read in reads:
            key = _grounds(notes, read.seat) if read.verdict == "wolf" else read.verdict
            sentences.append(say("read", key).format(seat=read.seat))
        if call:
            sentences.append(say("call", verb).format(seat=call))
        text = self._space.join(sentences) or say("small_talk", "day")
        return Action(verb, None, (), None, text, claim, checks, reads, call)

    def to_pack(self, will_claim: bool, victim: int, agrees: bool) -> Action:
        text = self._say("pack", "agree" if agrees else "propose").format(seat=victim)
        if will_claim:
            text += self._space + self._say("pack", "claim")
        return Action("speak", text=text, claim="seer" if will_claim else None, call=victim)

    def _say(self, table: str, key: str) -> str:
        lines: list[str] = self._lines[table][key]
        return lines[int(self._draw() * len(lines))]


def _grounds(notes: Notes, seat: int) -> str:
    """The public reason that best explains suspecting `seat`."""
    role = notes.claims.get(seat)
    if role and len(notes.claimants[role]) > 1:
        return "false_seer" if role == "seer" else "false_god"
    for reports in notes.reports.values():
        if reports.get(seat):
            return "accused"
    if seat in notes.vague:
        return "vague"
    return "ballots" if notes.round > 1 and notes.ballots else "hunch"
