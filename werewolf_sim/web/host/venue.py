"""The host: it serves each person's page, takes what he sends, and gives each game its conductor."""

import asyncio
import time
from collections.abc import Callable, Coroutine, Iterable
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import msgspec
from msgspec import Struct, structs
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route, WebSocketRoute
from starlette.websockets import WebSocket, WebSocketDisconnect

from werewolf_sim.analysis.people import plain_text
from werewolf_sim.base.errors import InputError
from werewolf_sim.base.spelling import fold
from werewolf_sim.base.threads import in_thread
from werewolf_sim.engine.actions import PASS
from werewolf_sim.experiment.plan import Plan
from werewolf_sim.experiment.schedule import Fixture
from werewolf_sim.experiment.spec import Hosting
from werewolf_sim.store.reader import Reader
from werewolf_sim.store.rows import PersonRow
from werewolf_sim.store.writer import Writer
from werewolf_sim.web import server
from werewolf_sim.web.events import vocabulary
from werewolf_sim.web.host.attendance import Attendance
from werewolf_sim.web.host.keys import Keys
from werewolf_sim.web.host.messages import Feed, stage_of
from werewolf_sim.web.host.people import Booking, Person, people_of
from werewolf_sim.web.host.table import HostedTable

USUAL_PORT = 8766
_MOST_PAGES = 8
_MESSAGES_PER_SECOND, _BURST = 10, 40  # Each page's rate limit is a token bucket.
_LONGEST_ANSWER = 2000
HEARTBEAT_SECONDS, _SECONDS_TO_RELOAD = 2, 5
COMMANDS = (
    "Type `skip P1` to go on without that person, or `replace P1` for a new link to his place."
)
_REPLACED = 4001  # It is the WebSocket code of our own for a link that is no longer valid.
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
    researcher, who types `commands`. One that `lingers` serves the result until its pages close.
    """

    def __init__(
        self,
        plan: Plan,
        hosting: Hosting,
        address: Address,
        announce: Callable[[Person, str], None],
        tell: Callable[[str], None],
        commands: Iterable[str] = (),
        lingers: bool = False,
    ) -> None:
        self._plan, self._hosting, self._address = plan, hosting, _checked(address)
        self._announce, self._tell = announce, tell
        self._attendance = Attendance(people_of(plan), hosting, tell)
        self._commands, self._lingers = commands, lingers
        self._by_token: dict[str, Person] = {}

    async def hold(self, writer: Writer, play: Callable[[], Coroutine[Any, Any, None]]) -> None:
        """Serve until the games are played, and everyone has answered the last questions."""
        self._writer, self._keys = writer, Keys.of(writer.folder)
        for person in self._attendance.people:
            person.successors = self._keys.replaced.get(person.place, 0)
        with Reader(writer.folder) as run:
            self._attendance.restore(run)
            begun = (row.game for row in run.games_under_way())
            self._played = {game: len(run.game_so_far(game)[1].decisions) for game in begun}
        with self._open() as site:
            serving = asyncio.create_task(site.serve())
            in_thread(self._take_commands, asyncio.get_running_loop())
            try:
                await play()
                await self._attendance.await_answers()
                await asyncio.sleep(0.3)  # The last messages are on their way.
                await self._linger()
            finally:
                site.shutdown()
                await asyncio.wait([serving], timeout=3)

    def conductor(self, fixture: Fixture) -> HostedTable | None:
        if not (bookings := self._attendance.bookings.get(fixture.number)):
            return None
        slow_seats = sum(not self._plan.roster[name].is_bot for name in fixture.lineup)
        hides_pauses = slow_seats > 1 or bool(self._hosting.typing_speed)
        return HostedTable(
            bookings,
            self._writer.moves(fixture.number),
            hides_pauses,
            self._hosting,
            self._writer,
            lambda: self._attendance.gather(fixture.number),
            self._played.get(fixture.number, 0),
        )

    def stored(self, game: int) -> None:
        for booking in self._attendance.bookings.get(game, {}).values():
            self._attendance.finish(booking)
        self._tell(f"Game {game} is finished.")

    def _open(self) -> server.Site:
        keys, (listen, port, url) = self._keys, self._address
        routes = [
            Route("/play/{token}", self._page),
            WebSocketRoute("/play/{token}/talk", self._talk),
        ]
        site = server.Site(routes, keys.port if port is None else port, USUAL_PORT, listen, url)
        keys.port, self._url = site.port, site.url
        keys.save(self._writer.folder)
        for person in self._attendance.people:
            self._invite(person)
        return site

    def _invite(self, person: Person) -> None:
        token = self._keys.token(person.pseudonym)
        self._by_token[token] = person
        self._announce(person, f"{self._url}play/{token}")

    async def _linger(self) -> None:
        """Go on serving while a page is open, and for long enough after that to reload it."""
        people = self._attendance.people
        if self._lingers and any(person.listeners for person in people):
            self._tell("Close the page, or press Ctrl-C, to finish.")
        while self._lingers and any(person.listeners for person in people):
            await self._attendance.until(lambda: not any(person.listeners for person in people))
            await asyncio.sleep(_SECONDS_TO_RELOAD)

    def _take_commands(self, loop: asyncio.AbstractEventLoop) -> None:
        for line in self._commands:
            loop.call_soon_threadsafe(self._obey, line)

    def _obey(self, line: str) -> None:
        people = {
            fold(name): person
            for person in self._attendance.people
            for name in (person.place, person.pseudonym)
        }
        verb, _, name = line.strip().lower().partition(" ")
        if verb not in ("skip", "replace") or not (person := people.get(fold(name))):
            self._tell(COMMANDS)
        elif verb == "skip":
            self._attendance.skip(person)
            self._tell(
                f"{person.pseudonym} is skipped. That seat passes until he says that he is ready."
            )
        else:
            del self._by_token[self._keys.token(person.pseudonym)]
            person.successors = self._keys.replaced[person.place] = person.successors + 1
            person.has_agreed = person.is_skipped = False
            self._keys.save(self._writer.folder)
            self._attendance.release(person)
            self._invite(person)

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
        token = socket.path_params["token"]
        person = self._by_token.get(token)
        if person is None or len(person.listeners) >= _MOST_PAGES:
            await socket.close(_REFUSED)
            return
        changed = asyncio.Event()
        person.listeners.add(changed)
        self._attendance.changed(person)
        sending = None
        try:
            await socket.accept()
            sending = asyncio.create_task(self._send(socket, token, changed))
            await self._receive(socket, token)
        finally:
            person.listeners.discard(changed)
            self._attendance.changed(person)
            if sending:
                sending.cancel()

    async def _send(self, socket: WebSocket, token: str, changed: asyncio.Event) -> None:
        """An empty message is a heartbeat, whose absence tells a page that its connection has died."""
        feed, beat = (
            Feed(self._by_token[token], self._hosting),
            time.monotonic() + HEARTBEAT_SECONDS,
        )
        with suppress(WebSocketDisconnect, RuntimeError):
            while token in self._by_token:
                changed.clear()
                if is_due := time.monotonic() >= beat:
                    beat = time.monotonic() + HEARTBEAT_SECONDS
                if (message := feed.next_message()) or is_due:
                    await socket.send_text(msgspec.json.encode(message).decode())
                with suppress(TimeoutError):
                    await asyncio.wait_for(changed.wait(), beat - time.monotonic())
            await socket.close(_REPLACED)

    async def _receive(self, socket: WebSocket, token: str) -> None:
        allowance, last = float(_BURST), time.monotonic()
        while (received := await socket.receive())["type"] == "websocket.receive":
            now = time.monotonic()
            allowance = min(_BURST, allowance + (now - last) * _MESSAGES_PER_SECOND) - 1
            last = now
            try:
                message = msgspec.json.decode(received.get("text") or "", type=_Message)
            except (msgspec.DecodeError, RecursionError):
                message = None
            if not (person := self._by_token.get(token)):
                return
            if message is None or allowance < 0:
                await socket.close(_REFUSED)
                return
            if message.game == person.bookings.index(person.booking) + 1:
                self._take(message, person.booking)
                self._attendance.changed(person)

    def _take(self, message: _Message, booking: Booking) -> None:
        """Act on a message. Ignore one that does not fit the stage, as from a second tab."""
        person, stage = booking.person, stage_of(booking.person)
        row = PersonRow(booking.fixture.number, booking.seat, person.pseudonym, None)
        if message.type == "move" and stage == "playing":
            _take_move(booking, message)
        elif message.type == "ready" and stage == "welcome":
            self._writer.add_person(row)
            booking.is_ready, person.has_agreed, person.is_skipped = True, True, False
            self._tell(f"{person.pseudonym} is ready for game {row.game}.")
        elif message.type == "decline" and stage == "welcome":
            self._tell(f"{person.pseudonym} has declined. Give that link to someone else.")
        elif message.type == "answers" and stage == "over":
            self._writer.add_person(row._replace(answers=self._answers_in(message, booking)))
            booking.is_debriefed = True

    def _answers_in(self, message: _Message, booking: Booking) -> str:
        seats = set(range(1, booking.fixture.board.size + 1)) - {booking.seat}
        answers = {
            name: text[:_LONGEST_ANSWER]
            for name, question in self._hosting.questions.items()
            if (text := message.answers.get(name))
            and text in ([*map(plain_text, question.choices)] or [text])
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
        booking.taken = asked.move if asked.answer.done() else booking.taken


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
