"""A game in reading order: each event with the decisions that caused it."""

from collections.abc import Iterator
from typing import NamedTuple

from werewolf_sim.display.resources import labels
from werewolf_sim.engine import events as ev
from werewolf_sim.engine.ruleset import Ruleset
from werewolf_sim.engine.transcript import Decision, Transcript
from werewolf_sim.wording.narrator import narrator

Numbered = tuple[int, Decision]
_ALWAYS_TOLD = ("speak", "last_words", "vote", "kill", "stand", "badge")


class Step(NamedTuple):
    """An event and its number, or with no event a pass of which the table heard nothing."""

    number: int | None
    event: ev.Event | None
    decisions: list[Numbered]

    def seen_by(self, seat: int) -> "Step | None":
        """This step without what `seat` may not know."""
        own = [(number, made) for number, made in self.decisions if made.seat == seat]
        seen = self.event.is_seen_by(seat) if self.event else own
        return self._replace(decisions=own) if seen else None


def steps(transcript: Transcript) -> Iterator[Step]:
    before: dict[int, list[Numbered]] = {}
    for number, decision in enumerate(transcript.decisions, 1):
        before.setdefault(decision.after, []).append((number, decision))
    for index, event in enumerate([*transcript.events, None]):
        causes = []
        for number, decision in before.get(index, ()):
            action = decision.action
            told = decision.question in _ALWAYS_TOLD or isinstance(event, ev.Withdrew)
            if action.action != "pass" or (told and decision.question != "interrupt"):
                causes.append((number, decision))
            elif decision.question != "interrupt" or action.reasoning or action.fallback:
                yield Step(None, None, [(number, decision)])
        if event:
            yield Step(index + 1, event, causes)


def words_of(step: Step, language: str, ruleset: Ruleset) -> str:
    teller = narrator(language, ruleset)
    if step.event:
        return teller.line(step.event)
    decision = step.decisions[0][1]
    return str(labels(language)["passes"]).format(
        seat=teller.player(decision.seat),
        question=teller.phrases["declined"].get(decision.question, decision.question),
    )


def statements_of(speech: ev.Speech, game: Transcript, language: str) -> list[tuple[str, bool]]:
    """Each statement, and whether it is false. A read or a call is an opinion, and never is."""
    ruleset, public = game.board.ruleset, speech.phase != "night"
    return [
        (
            words,
            bool(fact and public and not ruleset.is_true(fact.verdict, game.roles[fact.seat - 1])),
        )
        for words, fact in narrator(language, ruleset).statements(speech)
    ]
