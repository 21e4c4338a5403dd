"""Every message to a person's page. Each is built from his own `Booking`, so no secret can leak."""

import time
from functools import cache

import msgspec

from werewolf_sim.base.languages import LANGUAGES
from werewolf_sim.engine import events as ev
from werewolf_sim.engine.boards import Board
from werewolf_sim.engine.names import Names, names_in
from werewolf_sim.engine.observation import Observation
from werewolf_sim.engine.public import PublicState
from werewolf_sim.engine.questions import is_compulsory
from werewolf_sim.engine.ruleset import Ruleset
from werewolf_sim.experiment.spec import Hosting
from werewolf_sim.language.prompter import Prompter, PromptStyle
from werewolf_sim.web.events import EventDrawer, Json
from werewolf_sim.web.host.people import Asked, Booking, Person


class Feed:
    """The messages for one open page. Each holds only what has changed since the one before."""

    def __init__(self, person: Person, hosting: Hosting) -> None:
        self._person, self._hosting = person, hosting
        self._sent: Json = {}
        self._place: Booking | None = None
        self._drawer: EventDrawer | None = None
        self._drawn = 0

    def next_message(self) -> Json:
        """It is empty if nothing has changed. `steps` are added to those that the page has."""
        person, booking = self._person, self._person.booking
        news: Json = {}
        if booking is not self._place:
            self._place, self._drawn, self._drawer = booking, 0, None
            news = {
                "game": person.bookings.index(booking) + 1,
                "games": len(person.bookings),
            } | self._about_the_game(booking)
        has_joined = booking.is_ready or person.has_agreed
        if has_joined and (events := booking.events[self._drawn :]):
            news |= self._about_events(booking, events)
        state = {
            "stage": stage_of(person),
            "question": (booking.asked and booking.is_ready and _question(booking, booking.asked))
            or None,
            "taken": booking.taken,
        }
        news |= {key: value for key, value in state.items() if self._sent.get(key, ...) != value}
        self._sent |= state
        due = booking.asked.due if news.get("question") and booking.asked else None
        if due := booking.answers_due if news.get("stage") == "over" else due:
            news["seconds"] = round(due - time.monotonic(), 1)
        return news

    def _about_the_game(self, booking: Booking) -> Json:
        board, hosting = booking.fixture.board, self._hosting
        return {
            "size": board.size,
            "rules": {each: _prompter(each, board.ruleset).rules(board) for each in LANGUAGES},
            "consent": None if self._person.has_agreed else hosting.consent,
            "which_were_models": hosting.which_were_models,
            "questions": {name: each.model_dump() for name, each in hosting.questions.items()},
        }

    def _about_events(self, booking: Booking, events: list[ev.Event]) -> Json:
        board, first = booking.fixture.board, booking.events[0]
        drawer = self._drawer = self._drawer or EventDrawer(
            PublicState(board), names_in(booking.events)
        )
        drawer.sides, self._drawn = booking.sides, len(booking.events)
        news: Json = {"steps": [_unmarked(drawer.draw(event)) for event in events]}
        news["speaker"] = _next_speaker(booking.events, drawer.table)
        dealt = next((event for event in booking.events if isinstance(event, ev.Dealt)), None)
        if dealt and any(event.audience is not None for event in events):
            view = Observation(
                booking.seat, dealt.role, board, 0, "day", (), None, tuple(booking.events), None, ()
            )
            cards = {each: _prompter(each, board.ruleset).card(view) for each in LANGUAGES}
            personas = first.personas if isinstance(first, ev.Introduced) else ()
            news |= {"seat": booking.seat, "card": cards, "names": view.names, "personas": personas}
        return news


def stage_of(person: Person) -> str:
    booking = person.booking
    if booking.is_debriefed:
        return "done"
    if booking.is_finished:
        return "over"
    if not booking.is_ready:
        return "welcome"
    return "playing" if booking.events else "waiting"


@cache
def _prompter(language: str, ruleset: Ruleset) -> Prompter:
    return Prompter(language, PromptStyle(), ruleset)


def _unmarked(step: Json) -> Json:
    """Hide what marks a speech as an agent's: a person makes no statements, and is never cut off."""
    hidden = {"statements": dict.fromkeys(LANGUAGES, ()), "cut": False}
    return step | hidden if step.get("text") else step


def _next_speaker(events: list[ev.Event], table: PublicState) -> int | None:
    """Who is next in the order of speaking that the table was told."""
    spoken = set()
    for event in reversed(events):
        if isinstance(event, ev.TalkBegan):
            return next((s for s in event.seats if s not in spoken and s in table.alive), None)
        if not isinstance(event, ev.Speech):
            return None
        spoken.add(event.seat)
    return None


def _question(booking: Booking, asked: Asked) -> Json:
    question, board = asked.question, booking.fixture.board
    words = {each: _wording(each, asked, board, names_in(booking.events)) for each in LANGUAGES}
    return {
        "move": asked.move,
        "kind": question.kind,
        "words": words,
        "options": msgspec.to_builtins(question.legal_actions),
        # A pass on these only stands for one of the options.
        "may_pass": question.kind not in ("order", "bid")
        and not is_compulsory(question.kind, board),
        "limit": board.settings.speech_limit if question.wants_speech else None,
    }


def _wording(language: str, asked: Asked, board: Board, names: Names) -> Json:
    teller = _prompter(language, board.ruleset).narrator.among(names)
    passes = teller.phrases["passes"]
    passing = (
        passes.get(asked.question.kind, passes["default"]).removeprefix('"pass"').lstrip(":： ")
    )
    return {"question": teller.question(asked.question), "pass": passing[:1].upper() + passing[1:]}
