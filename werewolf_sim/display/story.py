"""A game in reading order: each event with the decisions that caused it."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from werewolf_sim.display.resources import labels
from werewolf_sim.engine import events as ev
from werewolf_sim.engine.ruleset import Ruleset
from werewolf_sim.engine.transcript import Decision, Transcript
from werewolf_sim.hearing.speeches import inferred
from werewolf_sim.store.truth import kept_badge_plan, really_saved
from werewolf_sim.wording.narrator import Statement, narrator

Numbered = tuple[int, Decision]
_ALWAYS_TOLD = ("speak", "last_words", "vote", "kill", "stand", "badge", "bid")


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


class Stated(NamedTuple):
    """One statement in words. A read or a call is an opinion, and is never false."""

    words: str
    false: bool
    inferred: bool


def steps(transcript: Transcript) -> Iterator[Step]:
    events = transcript.events
    ends = dict(pairwise(sorted({made.after for made in transcript.decisions} | {len(events)})))
    causes: dict[int, list[Numbered]] = {}
    unheard: dict[int, list[Numbered]] = {}
    for number, made in enumerate(transcript.decisions, 1):
        if made.action.action != "pass" or _is_told(made, events):
            # Sealed answers may have private effects, so each goes with the first that its seat sees.
            effects = range(made.after, ends.get(made.after, 0))
            index = next((i for i in effects if events[i].is_seen_by(made.seat)), made.after)
            causes.setdefault(index, []).append((number, made))
        elif made.question != "interrupt" or made.action.reasoning or made.action.fallback:
            unheard.setdefault(made.after, []).append((number, made))
    for index, event in enumerate([*events, None]):
        yield from (Step(None, None, [passed]) for passed in unheard.get(index, ()))
        if event:
            yield Step(index + 1, event, causes.get(index, []))


def _is_told(passed: Decision, events: list[ev.Event]) -> bool:
    """Whether an event shows this pass."""
    effect = events[passed.after] if passed.after < len(events) else None
    own_draw = isinstance(effect, ev.TargetDrawn) and effect.seat == passed.seat
    shown = passed.question in _ALWAYS_TOLD or isinstance(effect, ev.Withdrew) or own_draw
    return shown and passed.question != "interrupt"


def words_of(step: Step, language: str, ruleset: Ruleset) -> str:
    teller = narrator(language, ruleset)
    if step.event:
        return teller.line(step.event)
    decision = step.decisions[0][1]
    return str(labels(language)["passes"]).format(
        seat=teller.player(decision.seat),
        question=teller.phrases["declined"].get(decision.question, decision.question),
    )


def statements_of(speech: ev.Speech, game: Transcript, language: str) -> list[Stated]:
    """The statements in its fields, and then those that were only heard in its words."""
    teller = narrator(language, game.board.ruleset)
    return [
        Stated(
            each.words, speech.phase != "night" and _is_false(each, part, game), part is not speech
        )
        for part in (speech, inferred(speech, game.board))
        for each in teller.statements(part)
    ]


def _is_false(statement: Statement, speech: ev.Speech, game: Transcript) -> bool:
    if statement.field == "saved":
        return not really_saved(speech, game)
    if statement.field == "badge_plan":
        return kept_badge_plan(speech, game) is False
    fact = statement.fact
    return bool(fact and not game.board.ruleset.is_true(fact.verdict, game.roles[fact.seat - 1]))


def colour_group(role: str, ruleset: Ruleset) -> str:
    """Whoever wins with the wolves is drawn in their colour."""
    return "wolf" if role in ruleset.wolf_team else ruleset.roles[role].group
