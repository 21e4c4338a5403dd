"""A bot's statements as sentences. The words depend on nothing that the statements do not say."""

import random
from functools import cache

from werewolf_sim.agents.bots.notes import Notes
from werewolf_sim.engine.actions import Action, Verdict
from werewolf_sim.engine.boards import MAX_SEATS
from werewolf_sim.engine.ruleset import Ruleset
from werewolf_sim.wording.phrasebook import built_in, load_phrases

Ways = list[str]  # Several ways to say one thing.


class _Sentences:
    """A language's lines, filled in once for every role and seat."""

    def __init__(self, language: str, ruleset: Ruleset) -> None:
        voice, phrases = built_in(language, "voice.toml"), load_phrases(language, ruleset=ruleset)
        self.space: str = phrases["words"]["space"]
        self.nothing: Ways = voice["small_talk"]["day"]
        self.claim: dict[str, Ways] = {
            role: [
                way.format(role=name) for way in voice["claim"].get(role, voice["claim"]["other"])
            ]
            for role, name in phrases["roles"].items()
        }
        self.check, self.read, self.call, self.pack = (
            {key: _for_each_seat(ways) for key, ways in voice[table].items()}
            for table in ("check", "read", "call", "pack")
        )


def _for_each_seat(ways: Ways) -> list[Ways]:
    return [[way.format(seat=seat) for way in ways] for seat in range(MAX_SEATS + 1)]


_sentences = cache(_Sentences)


class Voice:
    """Writes the sentences that go with a bot's statements."""

    def __init__(self, language: str, rng: random.Random, ruleset: Ruleset) -> None:
        self._language, self._rng, self._ruleset = language, rng, ruleset

    @property
    def _sentences(self) -> _Sentences:
        return _sentences(self._language, self._ruleset)

    def to_table(
        self,
        verb: str,
        notes: Notes,
        claim: str | None,
        checks: tuple[Verdict, ...],
        reads: tuple[Verdict, ...],
        call: int | None,
    ) -> Action:
        sentences = self._sentences
        points = [sentences.claim[claim]] if claim else []
        for check in checks:
            key = check.verdict if check is checks[-1] else f"earlier_{check.verdict}"
            key = f"exiled_{check.verdict}" if claim == "medium" else key
            points.append(sentences.check[key][check.seat])
        for read in reads:
            key = _grounds(notes, read.seat) if read.verdict == "wolf" else read.verdict
            points.append(sentences.read[key][read.seat])
        if call:
            points.append(sentences.call[verb][call])
        text = self._say(points or [sentences.nothing])
        return Action(verb, None, (), None, text, claim, checks, reads, call)

    def to_pack(self, will_claim: bool, victim: int | None, agrees: bool) -> Action:
        points = [self._sentences.pack["agree" if agrees else "propose"][victim]] if victim else []
        if will_claim:
            points.append(self._sentences.pack["claim"][0])
        claim = "seer" if will_claim else None
        return Action("speak", text=self._say(points), claim=claim, call=victim)

    def _say(self, points: list[Ways]) -> str:
        draw, said = self._rng.getrandbits, []
        for ways in points:
            said.append(ways[draw(16) % len(ways)])
        return self._sentences.space.join(said)


def _grounds(notes: Notes, seat: int) -> str:
    """The public reason that best explains suspecting `seat`."""
    role = notes.god_claims.get(seat)
    if role and len(notes.claimants[role]) > 1:
        return "false_seer" if role == "seer" else "false_god"
    if seat in notes.accused:
        return "accused"
    if seat in notes.vague:
        return "vague"
    return "ballots" if notes.round > 1 and notes.ballots else "hunch"
