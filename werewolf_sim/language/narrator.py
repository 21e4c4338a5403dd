"""Each event as one line of text. Prompts and transcripts both use these lines."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, NamedTuple

from msgspec import structs

from werewolf_sim.base import safe
from werewolf_sim.engine import events as ev
from werewolf_sim.engine.actions import Verdict
from werewolf_sim.engine.names import Names
from werewolf_sim.engine.questions import Question
from werewolf_sim.engine.ruleset import Ruleset
from werewolf_sim.plugins.phrasebook import Phrasebook, load_phrases


class Statement(NamedTuple):
    """One field of a speech in words, with the `check` that it reports, if it does."""

    field: str
    words: str
    check: Verdict | None = None


class Narrator:
    """Puts events and questions into one language's phrases."""

    def __init__(self, phrases: Phrasebook, names: Names = ()) -> None:
        self.phrases, self.names = phrases, names
        self.words = phrases["words"]

    def among(self, names: Names) -> "Narrator":
        """This narrator at a table whose players go by these names."""
        return Narrator(self.phrases, names)

    def role(self, name: str) -> str:
        return self.phrases["roles"].get(name, name)

    def player(self, seat: int | None) -> str:
        if seat is None:
            return self.words["nobody"]
        if not 0 < seat <= len(self.names):
            return self.words["player"].format(seat)
        name = safe.for_prompt(self.names[seat - 1])[1:-1]
        return self.words["named"].format(name=name, seat=seat)

    def players(self, seats: Sequence[int]) -> str:
        if len(seats) < 2:
            return self.player(seats[0] if seats else None)
        if self.names:
            return self._list(map(self.player, seats))
        return self.words["players"].format(self._list(seats))

    def line(self, event: ev.Event) -> str:
        if isinstance(event, ev.Speech):
            return self._speech(event)
        if isinstance(event, ev.Introduced):
            return self._introduction(event)
        if isinstance(event, ev.Died):
            deaths = self.phrases["deaths"]
            return deaths.get(event.cause, deaths["default"]).format(seat=self.player(event.seat))
        line = self.phrases["events"][self._phrase_key(event)].format(**self._blanks(event))
        if isinstance(event, ev.Ballot) and len(event.leaders) > 1:
            tie = self.phrases["ballots"]["tie"].format(seats=self.players(event.leaders))
            return line + self.words["space"] + tie
        return line

    def question(self, question: Question) -> str:
        phrases = self.phrases["questions"]
        if question.kind == "speak" and question.ballot > 1:
            return phrases["speak_tie"]
        return phrases.get(f"{question.kind}_{question.phase}", phrases[question.kind])

    def verdicts(self, verdicts: Iterable[Verdict]) -> str:
        phrase = self.phrases["speeches"]["verdict"]
        return self._list(
            phrase.format(seat=self.player(v.seat), verdict=self.role(v.verdict)) for v in verdicts
        )

    def statements(self, speech: ev.Speech) -> list[Statement]:
        phrases, plan = self.phrases["speeches"], "_night" if speech.phase == "night" else ""
        parts = []
        if claim := speech.claim:
            words = phrases["claim" + plan].format(role=self.role(claim))
            parts.append(Statement("claim", words))
        for check in speech.checks:
            words = phrases["checks"].format(verdicts=self.verdicts([check]))
            parts.append(Statement("checks", words, check))
        blanks = {
            "saved": speech.saved and {"seat": self.player(speech.saved)},
            "badge_plan": speech.badge_plan and {"seats": self.players(speech.badge_plan)},
            "reads": speech.reads and {"verdicts": self.verdicts(speech.reads)},
            "call": speech.call and {"seat": self.player(speech.call)},
        }
        for field, values in blanks.items():
            if isinstance(values, dict):
                phrase = phrases.get(field + plan, phrases[field])
                parts.append(Statement(field, phrase.format(**values)))
        return parts

    def _introduction(self, event: ev.Introduced) -> str:
        seats = range(1, len(event.names or event.personas) + 1)
        if not event.personas:
            return self.phrases["events"]["names"].format(names=self.players(seats))
        described = (
            self.words["with_persona"].format(who=self.player(seat), persona=safe.for_prompt(text))
            for seat, text in zip(seats, event.personas, strict=True)
        )
        return self.phrases["events"]["personas"].format(
            personas=self.words["semicolon"].join(described)
        )

    def _speech(self, speech: ev.Speech) -> str:
        phrases, seat = self.phrases["speeches"], self.player(speech.seat)
        if speech.silent:
            return phrases["silent"].format(seat=seat)
        parts = [phrases[speech.phase].format(seat=seat, text=safe.for_prompt(speech.text))]
        if speech.cut:
            parts.append(phrases["cut"])
        if statements := self.words["semicolon"].join(
            each.words for each in self.statements(speech)
        ):
            parts.append(phrases["statements"].format(statements=statements))
        return self.words["space"].join(parts)

    def _phrase_key(self, event: ev.Event) -> str:
        if phrase := event.phrase():
            return phrase
        # An event whose last field is empty may have a phrase of its own, such as a peaceful night.
        variant = f"{event.kind}_none"
        empty = not structs.astuple(event)[-1]
        return variant if empty and variant in self.phrases["events"] else event.kind

    def _blanks(self, event: ev.Event) -> dict[str, Any]:
        """Put each field into words by its name, so that a new event needs only a phrase."""
        fields = structs.asdict(event)
        blanks = dict(fields)
        for name, value in fields.items():
            if name in ("seat", "target", "saw"):
                blanks[name] = self.player(value)
            elif name in ("seats", "targets"):
                blanks[name] = self.players(value)
            elif name in ("role", "verdict"):
                blanks[name] = self.role(value)
            elif name == "winner":
                blanks[name] = self.phrases["winners"].get(value, value)
            elif name == "reason" and isinstance(event, ev.GameOver):
                blanks[name] = self.phrases["reasons"].get(value, self.phrases["reasons"]["alone"])
            elif name == "choices":
                named = self._list(f"{s}→{t or self.words['nobody']}" for s, t in value)
                blanks[name] = named or self.words["nobody"]
            elif name == "bids":
                blanks[name] = self._list(self._beside(seat, bid) for seat, bid in value)
            elif name == "roles" and "seats" in fields:
                blanks[name] = self._list(
                    self._beside(seat, self.role(role))
                    for seat, role in zip(fields["seats"], value, strict=True)
                )
            elif isinstance(value, tuple | list):
                blanks[name] = self._list(value)
            elif isinstance(value, str):  # A plug-in's event may repeat a player's words.
                blanks[name] = safe.without_chat_markup(value)
        if isinstance(event, ev.Ballot):
            blanks["tally"] = self._tally(event)
        return blanks

    def _tally(self, ballot: ev.Ballot) -> str:
        phrases, counts = self.phrases["ballots"], ballot.totals
        if not counts:
            return phrases["no_votes"]
        return self.words["semicolon"].join(
            phrases["votes_for" if target else "abstained"].format(
                target=self.player(target),
                count=f"{counts.get(target or 0, 0):g}",
                voters=self.players(voters),
            )
            for target, voters in ballot.voters_by_target()
        )

    def _beside(self, seat: int, remark: object) -> str:
        return self.words["with_role"].format(who=self.player(seat), role=remark)

    def _list(self, items: Iterable[object]) -> str:
        return self.words["comma"].join(map(str, items))


@cache
def narrator(language: str, ruleset: Ruleset) -> Narrator:
    return Narrator(load_phrases(language, ruleset=ruleset))
