"""The viewer's server: loopback only, read-only, and a fresh look at the run for each request."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import islice
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from werewolf_sim.engine.events import Speech
from werewolf_sim.engine.spelling import one_of, whole_number
from werewolf_sim.errors import InputError
from werewolf_sim.store.reader import Reader
from werewolf_sim.store.rows import GameRow
from werewolf_sim.web import game_page
from werewolf_sim.web.game_page import GamePage, Json

DEFAULT_PORT = 8765
_PAGE_OF_GAMES, _PAGE_OF_HITS, _AROUND_A_HIT = 50, 20, 70


class Viewer(ThreadingHTTPServer):
    """Serves one run's pages on the loopback address."""

    def __init__(self, folder: Path, port: int) -> None:
        self.folder = folder
        super().__init__(("127.0.0.1", port), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/"


def open_server(folder: Path, port: int | None) -> Viewer:
    with Reader(folder) as run:
        folder = run.folder
    try:
        return Viewer(folder, DEFAULT_PORT if port is None else port)
    except OSError as error:
        if port is None:
            return Viewer(folder, 0)
        raise InputError(
            f"Cannot listen on port {port}: {error.strerror}. Choose another --port."
        ) from None


class _Handler(BaseHTTPRequestHandler):
    server: Viewer

    def do_GET(self) -> None:
        # Another site can point a name of its own at this address, and its pages could then read us.
        port = self.server.server_port
        if self.headers["Host"] not in (f"127.0.0.1:{port}", f"localhost:{port}"):
            self._send(403, "text/plain", f"Open {self.server.url}")
            return
        address = urlsplit(self.path)
        try:
            with Reader(self.server.folder) as run:
                if address.path == "/":
                    boot = {"language": run.meta.language, "title": run.name}
                    self._send(200, "text/html", game_page.page(boot, run.meta.ruleset))
                    return
                status, answer = 200, _answer(run, address.path, dict(parse_qsl(address.query)))
        except InputError as error:
            status, answer = 404, {"error": str(error)}
        self._send(status, "application/json", json.dumps(answer, ensure_ascii=False))

    def _send(self, status: int, kind: str, text: str) -> None:
        body = text.encode(errors="replace")
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Type", f"{kind}; charset=utf-8")
            self.send_header("Content-Length", str(len(body)))
            self.send_header("X-Content-Type-Options", "nosniff")
            self.send_header("X-Frame-Options", "DENY")
            self.send_header("Cache-Control", "no-store")
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        pass


def _answer(run: Reader, path: str, query: dict[str, str]) -> Any:
    def number(name: str) -> int:
        return whole_number(name, query.get(name, 0), 0, 2**62)

    match path:
        case "/data/run":
            roles = dict.fromkeys(role for board in run.meta.boards for role in board.cards)
            return {
                "stored": run.count("games"),
                "planned": run.count("games") + run.unfinished(),
                "agents": list(run.meta.agents),
                "background": run.meta.schedule.get("background"),
                "roles": list(roles),
            }
        case "/data/games":
            return _games(run, query, number("after"))
        case "/data/game":
            game = GamePage(run, number("game"))
            return game.view(one_of("view", query.get("view", game_page.MODERATOR), game.views))
        case "/data/exchanges":
            return game_page.exchanges_json(run, number("game"), number("decision"))
    raise InputError("There is no such page.")


def _games(run: Reader, query: dict[str, str], after: int) -> Json:
    words = query.get("q", "").strip()[:200]
    matching = run.find_games(
        after,
        agent=query.get("agent"),
        role=query.get("role"),
        winner=query.get("winner"),
        with_fallbacks="fallbacks" in query,
        saying=words,
    )
    size = _PAGE_OF_HITS if words else _PAGE_OF_GAMES
    rows = map(run.game, matching)
    found = (
        _listed(row) | {"hits": list(_hits(run, row, words, query)) if words else None}
        for row in rows
    )
    games = list(islice((game for game in found if game["hits"] != []), size))
    return {"games": games, "more": len(games) == size}


def _listed(row: GameRow) -> Json:
    seats = [[seat.agent, seat.role, seat.side] for seat in row.seat_list()]
    fields = ("game", "label", "winner", "rounds", "fallbacks")
    return {name: getattr(row, name) for name in fields} | {"seats": seats}


def _hits(run: Reader, row: GameRow, words: str, query: dict[str, str]) -> Iterator[Json]:
    """With an agent or a role chosen, only what such a seat said."""
    seats, needle = row.seat_list(), words.casefold()
    for number, event in enumerate(run.transcript(row.game).events, 1):
        if isinstance(event, Speech) and needle in event.text.casefold():
            speaker, text = seats[event.seat - 1], event.text
            if (
                query.get("agent", speaker.agent) == speaker.agent
                and query.get("role", speaker.role) == speaker.role
            ):
                found = re.search(re.escape(words), text, re.IGNORECASE)
                start, end = found.span() if found else (0, 0)
                before = "…" * (start > _AROUND_A_HIT) + text[max(0, start - _AROUND_A_HIT) : start]
                rest = text[end : end + _AROUND_A_HIT] + "…" * (len(text) > end + _AROUND_A_HIT)
                yield {"id": number, "seat": event.seat, "parts": [before, text[start:end], rest]}
