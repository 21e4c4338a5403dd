"""A game in reading order: each event with the decisions that caused it."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from werewolf_sim.display.resources import labels
from werewolf_sim.engine import events as ev
from werewolf_sim.engine.causes import effects
from werewolf_sim.engine.ruleset import Ruleset
from werewolf_sim.engine.transcript import Decision, Transcript
from werewolf_sim.language.hearing.speeches import inferred
from werewolf_sim.language.narrator import Narrator, Statement, narrator
from werewolf_sim.store.truth import holds_card, kept_badge_plan, really_saved, was_shown

Numbered = tuple[int, Decision]


class Step(NamedTuple):
    """An event with its number and the decisions behind it. A silent pass has no event."""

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


def steps(transcript: Transcript, also: Collection[int] = ()) -> Iterator[Step]:
    """`also` holds the numbers of passes to show that would otherwise be left out."""
    event_of = effects(transcript)
    causes: dict[int, list[Numbered]] = {}
    unheard: dict[int, list[Numbered]] = {}
    for number, made in enumerate(transcript.decisions, 1):
        if number in event_of:
            causes.setdefault(event_of[number], []).append((number, made))
        elif made.action.action == "pass" and (number in also or _is_worth_showing(made)):
            unheard.setdefault(made.after + 1, []).append((number, made))
    for number, event in enumerate([*transcript.events, None], 1):
        yield from (Step(None, None, [passed]) for passed in unheard.get(number, ()))
        if event:
            yield Step(number, event, causes.get(number, []))


def _is_worth_showing(passed: Decision) -> bool:
    """Wolves are asked after every speech whether to interrupt, and nearly always pass."""
    return passed.question != "interrupt" or bool(passed.action.reasoning or passed.action.fallback)


def narrator_of(game: Transcript, language: str) -> Narrator:
    return narrator(language, game.board.ruleset).among(game.names)


def words_of(step: Step, game: Transcript, language: str) -> str:
    teller = narrator_of(game, language)
    if step.event:
        return teller.line(step.event)
    decision = step.decisions[0][1]
    return str(labels(language)["passes"]).format(
        seat=teller.player(decision.seat),
        question=teller.phrases["declined"].get(decision.question, decision.question),
    )


def statements_of(speech: ev.Speech, game: Transcript, language: str) -> list[Stated]:
    """The statements in its fields, and then those that were only heard in its words."""
    teller = narrator_of(game, language)
    return [
        Stated(
            each.words, speech.phase != "night" and _is_false(each, part, game), part is not speech
        )
        for part in (speech, inferred(speech, game.board, game.names))
        for each in teller.statements(part)
    ]


def _is_false(statement: Statement, speech: ev.Speech, game: Transcript) -> bool:
    if statement.field == "saved":
        return not really_saved(speech, game)
    if statement.field == "badge_plan":
        return kept_badge_plan(speech, game) is False
    if statement.field == "claim":
        return not holds_card(speech, game)
    return bool(statement.check and not was_shown(statement.check, speech, game))


def colour_group(role: str, ruleset: Ruleset) -> str:
    """Whoever wins with the wolves is drawn in their colour."""
    return "wolf" if role in ruleset.wolf_team else ruleset.roles[role].group
