"""Conducting one game with people: what each is shown and when, and waiting for their moves."""

import asyncio
import random
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping

from werewolf_sim.engine import events as ev
from werewolf_sim.engine.actions import MISSED_DEADLINE, Action
from werewolf_sim.engine.game import GameState, events_since, sides_of
from werewolf_sim.engine.observation import Observation
from werewolf_sim.experiment.spec import Hosting
from werewolf_sim.runner.coroutines import all_of
from werewolf_sim.runner.player import Player
from werewolf_sim.store.writer import Writer
from werewolf_sim.web.host.pauses import Pauses, Span
from werewolf_sim.web.host.people import Asked, Booking

_PACK_EVENTS = (ev.Speech, ev.Voted, ev.TargetDrawn, ev.Attacked)
_SECONDS_TO_THINK = (2, 7)
_LINE, _MOST_LINES = 30, 10  # A line is that many bytes, so a Chinese character counts as three.
ABSENT = Action("pass", fallback=MISSED_DEADLINE)


class HostedTable:
    """Runs one game in which people have seats.

    `stored_moves` are the people's moves from before a restart, by seat and move number.
    `hides_pauses` is false if one person plays among instant bots, where a pause gives nothing
    away. `gathered` waits until the people are present. `played` counts the decisions that had been
    made before a restart, which are replayed with no pause.
    """

    def __init__(
        self,
        bookings: Mapping[int, Booking],
        stored_moves: dict[tuple[int, int], Action],
        hides_pauses: bool,
        hosting: Hosting,
        writer: Writer,
        gathered: Callable[[], Awaitable[None]],
        played: int = 0,
    ) -> None:
        self._bookings, self._stored_moves = bookings, stored_moves
        self._hides_pauses, self._played = hides_pauses and bool(hosting.night_seconds), played
        self._hosting, self._writer, self._gathered = hosting, writer, gathered
        fixture = next(iter(bookings.values())).fixture
        self._game, self._pauses = fixture.number, Pauses(fixture.board, hosting.night_seconds or 0)
        self._events: list[ev.Event] = []
        self._shown = dict.fromkeys(bookings, 0)  # The index of each seat's next event to show.
        self._moves: Counter[int] = Counter()  # How often each seat has been asked.
        self._last_asked: tuple[int, ...] = ()
        self._has_begun = False

    async def answers(self, game: GameState, players: Mapping[int, Player]) -> dict[int, Action]:
        made = self._moves.total()
        if not (made or self._played or self._stored_moves):
            await self._begin()
        await self._show_news(game)
        views = [game.observe(seat) for seat in game.pending]
        resumes = not (self._has_begun or self._stored_moves) and made >= self._played
        if resumes:
            await self._begin()
        span = await self._wait_for_turn(views[0], at_once=resumes)
        self._last_asked = _pack_if_awake(views[0]) or game.pending
        self._show(self._last_asked)
        moves = [
            self._person_move(view, span)
            if view.seat in self._bookings
            else self._agent_move(players[view.seat], view, span)
            for view in views
        ]
        return dict(zip(game.pending, await all_of(moves), strict=True))

    async def finish(self, game: GameState) -> None:
        for booking in self._bookings.values():
            booking.sides = sides_of(game)
        await self._show_news(game)

    async def _begin(self) -> None:
        """Wait until everyone is present. Before that, stored moves are replayed with no pauses."""
        if not self._has_begun:
            await self._gathered()
            self._has_begun = True
            self._pauses.reopen(time.monotonic(), self._events)

    async def _show_news(self, game: GameState) -> None:
        """A secret is shown at once only if it is the result of the seat's own move.

        Any other waits for the seat's next turn or the next public event, since the moment at which
        it happened would show who else had been asked.
        """
        own_result = True
        for index, event in enumerate(events_since(game, len(self._events))):
            own_result &= event.audience is not None and (
                not index or isinstance(event, _PACK_EVENTS)
            )
            if self._hides_pauses:
                await self._sleep_until(self._pauses.earliest(event))
            self._events.append(event)
            self._pauses.shown(event, time.monotonic())
            # Nobody has been asked before the deal, so its timing gives nothing away.
            if event.audience is None or not self._moves:
                self._show(tuple(self._bookings))
            elif own_result:
                self._show(self._last_asked)
            if isinstance(event, ev.Speech | ev.Ballot | ev.Dawn) and event.audience is None:
                pause = self._hosting.reading_seconds * _lines_to_read(event)
                await self._sleep_until(time.monotonic() + pause)

    def _show(self, seats: tuple[int, ...]) -> None:
        for seat in self._bookings.keys() & set(seats):
            booking, news = self._bookings[seat], self._events[self._shown[seat] :]
            self._shown[seat] = len(self._events)
            if seen := [event for event in news if event.is_seen_by(seat)]:
                booking.events += seen
                booking.person.changed()

    async def _wait_for_turn(self, view: Observation, at_once: bool) -> Span | None:
        """Wait until the question may be put. Returns its span, or None if it has no deadline."""
        assert view.question is not None
        hosting, now = self._hosting, time.monotonic()
        allowed = hosting.speech_seconds if view.question.wants_speech else hosting.move_seconds
        span = self._pauses.span(view, allowed or 0, now)
        if not self._hides_pauses:
            return Span(now, now + allowed) if allowed else None
        if not at_once:
            await self._sleep_until(span.start)
        return span if span.end > span.start else None

    async def _person_move(self, view: Observation, span: Span | None) -> Action:
        assert view.question is not None
        self._moves[view.seat] += 1
        booking, move = self._bookings[view.seat], self._moves[view.seat]
        if stored := self._stored_moves.pop((view.seat, move), None):
            return stored
        await self._begin()  # After a restart, this may be the first move that was not stored.
        answer: asyncio.Future[Action] = asyncio.get_running_loop().create_future()
        due = span and time.monotonic() + span.end - span.start
        booking.asked = Asked(move, view.question, due, answer)
        booking.person.changed()
        if booking.person.is_skipped:
            answer.set_result(ABSENT)
        try:
            await asyncio.wait([answer], timeout=due and due - time.monotonic())
            action = answer.result() if answer.done() else ABSENT
            self._writer.add_move(self._game, view.seat, move, action)
        finally:
            booking.asked = None
            booking.person.changed()
        return action

    async def _agent_move(self, player: Player, view: Observation, span: Span | None) -> Action:
        """With a `typing_speed`, the agent's answer is delayed to the pace of a person."""
        self._moves[view.seat] += 1
        began, action = time.monotonic(), await player.move(view)
        if speed := self._hosting.typing_speed:
            draw = random.SystemRandom().uniform
            seconds = draw(*_SECONDS_TO_THINK) + len(action.text) / speed * draw(0.7, 1.3)
            allowed = (span.end - span.start) * draw(0.6, 0.95) if span else seconds
            await self._sleep_until(began + min(seconds, allowed))
        return action

    async def _sleep_until(self, moment: float) -> None:
        if self._has_begun and (seconds := moment - time.monotonic()) > 0:
            await asyncio.sleep(seconds)


def _lines_to_read(event: ev.Event) -> float:
    size = len(event.text.encode(errors="replace")) if isinstance(event, ev.Speech) else 0
    return min(_MOST_LINES, max(1, size / _LINE))


def _pack_if_awake(view: Observation) -> tuple[int, ...]:
    """The wolves talk and kill together, so each is shown the others' turns at once."""
    is_awake = view.phase == "night" and view.question and view.question.kind in ("speak", "kill")
    return view.pack if is_awake else ()
