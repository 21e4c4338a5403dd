"""The host: it serves each person's page, takes what he sends, and gives each game its conductor."""

import asyncio
import time
from collections.abc import Callable, Coroutine
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import msgspec
from msgspec import Struct, structs
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route, WebSocketRoute
from starlette.websockets import WebSocket, WebSocketDisconnect

from werewolf_sim.base.errors import InputError
from werewolf_sim.engine.actions import PASS
from werewolf_sim.experiment.plan import Plan
from werewolf_sim.experiment.schedule import Fixture
from werewolf_sim.experiment.spec import Hosting
from werewolf_sim.store.reader import Reader
from werewolf_sim.store.rows import PersonRow
from werewolf_sim.store.writer import Writer
from werewolf_sim.web import server
from werewolf_sim.web.events import vocabulary
from werewolf_sim.web.host.keys import Keys
from werewolf_sim.web.host.messages import Feed, stage_of
from werewolf_sim.web.host.people import Booking, Person, people_of
from werewolf_sim.web.host.table import HostedTable

USUAL_PORT = 8766
_MOST_PAGES = 8
_MESSAGES_PER_SECOND, _BURST = 10, 40  # Each page's rate limit is a token bucket.
_LONGEST_ANSWER = 2000
_SECONDS_TO_COME_BACK = 60
_REFUSED = 1008  # The WebSocket code for a breach of policy.


class Address(NamedTuple):
    """Where the host listens, and the `url` under which people reach it if that is another."""

    listen: str = server.LOOPBACK
    port: int | None = None
    url: str | None = None


class _Message(Struct, forbid_unknown_fields=True):
    """What a page may send. `game` counts the person's own games."""

    type: str
    game: int
    move: int = 0
    option: int = 0
    text: str = ""
    models: list[int] = []
    answers: dict[str, str] = {}


class Host:
    """Serves the people of one run.

    `announce` is called with each person and his link, and `tell` with each line for the
    researcher.
    """

    def __init__(
        self,
        plan: Plan,
        hosting: Hosting,
        address: Address,
        announce: Callable[[Person, str], None],
        tell: Callable[[str], None],
    ) -> None:
        self._plan, self._hosting, self._address = plan, hosting, _checked(address)
        self._announce, self._tell = announce, tell
        self._people = people_of(plan)
        self._bookings: dict[int, dict[int, Booking]] = {}
        for booking in (booking for person in self._people for booking in person.bookings):
            self._bookings.setdefault(booking.fixture.number, {})[booking.seat] = booking
        self._by_token: dict[str, Person] = {}
        self._changed = asyncio.Event()

    async def hold(self, writer: Writer, play: Callable[[], Coroutine[Any, Any, None]]) -> None:
        """Serve until the games are played, and everyone has answered the last questions."""
        self._writer = writer
        self._restore(writer.folder)
        with self._open(writer.folder) as site:
            serving = asyncio.create_task(site.serve())
            try:
                await play()
                bookings = [booking for person in self._people for booking in person.bookings]
                if all(booking.is_finished for booking in bookings):
                    await self._await_answers(bookings)
                await asyncio.sleep(0.3)  # The last messages are on their way.
            finally:
                site.shutdown()
                await asyncio.wait([serving], timeout=3)

    async def _await_answers(self, bookings: list[Booking]) -> None:
        if late := [booking.person.pseudonym for booking in bookings if not booking.is_debriefed]:
            self._tell(f"All games are finished. Waiting for the answers of {', '.join(late)}.")
        await self._until(lambda: all(booking.is_debriefed for booking in bookings))

    def conductor(self, fixture: Fixture) -> HostedTable | None:
        if not (bookings := self._bookings.get(fixture.number)):
            return None
        slow_seats = sum(not self._plan.roster[name].is_bot for name in fixture.lineup)
        hides_pauses = slow_seats > 1 or bool(self._hosting.typing_speed)
        return HostedTable(
            bookings,
            self._writer.moves(fixture.number),
            hides_pauses,
            self._hosting,
            self._writer,
            lambda: self._gather(fixture.number),
        )

    def stored(self, game: int) -> None:
        for booking in self._bookings.get(game, {}).values():
            self._finish(booking, has_answered=False)
            booking.person.changed()
        self._tell(f"Game {game} is finished.")

    def _finish(self, booking: Booking, has_answered: bool) -> None:
        """A person stays at a finished game until he answers its questions, or asks for the next."""
        asks = self._hosting.which_were_models or self._hosting.questions
        booking.is_finished = True
        booking.is_debriefed = has_answered or (booking.is_last and not asks)

    def _open(self, folder: Path) -> server.Site:
        keys, (listen, port, url) = Keys.of(folder), self._address
        routes = [
            Route("/play/{token}", self._page),
            WebSocketRoute("/play/{token}/talk", self._talk),
        ]
        site = server.Site(routes, keys.port if port is None else port, USUAL_PORT, listen, url)
        keys.port = site.port
        keys.save(folder)
        self._by_token = {keys.token(person.pseudonym): person for person in self._people}
        for token, person in self._by_token.items():
            self._announce(person, f"{site.url}play/{token}")
        return site

    def _restore(self, folder: Path) -> None:
        with Reader(folder) as run:
            rows = {(row.game, row.seat): row for row in run.people()}
            for game, bookings in self._bookings.items():
                for seat, booking in bookings.items():
                    row = rows.get((game, seat))
                    booking.is_ready = row is not None
                    if not run.has_game(game):
                        continue
                    self._finish(booking, has_answered=bool(row and row.answers))
                    if booking.is_last or not booking.is_debriefed:  # His page may still show it.
                        played = run.transcript(game)
                        booking.events = [
                            event for event in played.events if event.is_seen_by(seat)
                        ]
                        booking.sides = played.sides

    async def _gather(self, game: int) -> None:
        """Wait until everyone has said that he is ready, and up to a minute for closed pages."""
        bookings = self._bookings[game].values()
        if missing := [booking.person.pseudonym for booking in bookings if not booking.is_ready]:
            self._tell(f"Game {game} waits for {', '.join(missing)}.")
        await self._until(lambda: all(booking.is_ready for booking in bookings))
        await self._until(lambda: any(booking.person.listeners for booking in bookings))
        with suppress(TimeoutError):
            async with asyncio.timeout(_SECONDS_TO_COME_BACK):
                await self._until(lambda: all(booking.person.listeners for booking in bookings))
        self._tell(f"Game {game} is under way.")

    async def _until(self, holds: Callable[[], bool]) -> None:
        while not holds():
            self._changed.clear()
            await self._changed.wait()

    async def _page(self, request: Request) -> Response:
        if request.path_params["token"] not in self._by_token:
            return PlainTextResponse("This link is not valid. 链接无效。", 404)
        ruleset = self._plan.schedule.boards[0].ruleset
        boot = {"language": self._plan.language, "vocabulary": vocabulary(ruleset)}
        return server.html_response(
            server.page(
                boot, ("dom.js", "parts.js", "asking.js", "seat.js"), ("parts.css", "seat.css")
            )
        )

    async def _talk(self, socket: WebSocket) -> None:
        person = self._by_token.get(socket.path_params["token"])
        if person is None or len(person.listeners) >= _MOST_PAGES:
            await socket.close(_REFUSED)
            return
        changed = asyncio.Event()
        person.listeners.add(changed)
        self._changed.set()
        sending = None
        try:
            await socket.accept()
            sending = asyncio.create_task(self._send(socket, Feed(person, self._hosting), changed))
            await self._receive(socket, person)
        finally:
            person.listeners.discard(changed)
            if sending:
                sending.cancel()

    async def _send(self, socket: WebSocket, feed: Feed, changed: asyncio.Event) -> None:
        with suppress(WebSocketDisconnect, RuntimeError):
            while True:
                changed.clear()
                if message := feed.next_message():
                    await socket.send_text(msgspec.json.encode(message).decode())
                await changed.wait()

    async def _receive(self, socket: WebSocket, person: Person) -> None:
        allowance, last = float(_BURST), time.monotonic()
        while (received := await socket.receive())["type"] == "websocket.receive":
            now = time.monotonic()
            allowance = min(_BURST, allowance + (now - last) * _MESSAGES_PER_SECOND) - 1
            last = now
            try:
                message = msgspec.json.decode(received.get("text") or "", type=_Message)
            except (msgspec.DecodeError, RecursionError):
                message = None
            if message is None or allowance < 0:
                await socket.close(_REFUSED)
                return
            if message.game == person.bookings.index(person.booking) + 1:
                self._take(message, person.booking)
                person.changed()
                self._changed.set()

    def _take(self, message: _Message, booking: Booking) -> None:
        """Act on a message. Ignore one that does not fit the stage, as from a second tab."""
        person, stage = booking.person, stage_of(booking.person)
        row = PersonRow(booking.fixture.number, booking.seat, person.pseudonym, None)
        if message.type == "move":
            _take_move(booking, message)
        elif message.type == "ready" and stage in ("welcome", "declined"):
            self._writer.add_person(row)
            booking.is_ready, person.has_declined = True, False
            self._tell(f"{person.pseudonym} is ready for game {row.game}.")
        elif message.type == "decline" and stage == "welcome":
            person.has_declined = True
            self._tell(f"{person.pseudonym} has declined. Give that link to someone else.")
        elif message.type == "answers" and stage == "over":
            self._writer.add_person(row._replace(answers=self._answers_in(message, booking)))
            booking.is_debriefed = True

    def _answers_in(self, message: _Message, booking: Booking) -> str:
        seats = set(range(1, booking.fixture.board.size + 1)) - {booking.seat}
        answers = {
            name: text[:_LONGEST_ANSWER]
            for name, question in self._hosting.questions.items()
            if (text := message.answers.get(name)) and text in (question.choices or [text])
        }
        models = (
            sorted(seats.intersection(message.models)) if self._hosting.which_were_models else None
        )
        return msgspec.json.encode({"models": models, "answers": answers}).decode()


def _take_move(booking: Booking, message: _Message) -> None:
    asked = booking.asked
    if asked and asked.move == message.move and not asked.answer.done():
        legal = asked.question.legal_actions
        if message.option == 0 and asked.question.wants_speech:
            text = message.text.strip()
            asked.answer.set_result(structs.replace(legal[0], text=text) if text else PASS)
        elif 0 <= message.option < len(legal):
            asked.answer.set_result(legal[message.option])


def _checked(address: Address) -> Address:
    if address.url is not None:
        return address._replace(url=_root_url(address.url))
    if address.listen in ("0.0.0.0", "::", ""):
        raise InputError(
            f"--listen {address.listen} needs --url, the address that people will open."
        )
    return address


def _root_url(url: str) -> str:
    with suppress(ValueError):  # urlsplit refuses a malformed IPv6 address.
        parts = urlsplit(url)
        has_path = parts.path.strip("/") or parts.query
        if parts.scheme in ("http", "https") and parts.hostname and not has_path:
            return f"{parts.scheme}://{parts.netloc.lower()}/"
    raise InputError("--url is an address with no path, such as https://wolves.example.org.")
