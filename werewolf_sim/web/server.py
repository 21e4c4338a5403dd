"""Serving pages with Starlette and uvicorn. A request for any other host name is refused."""

import base64
import json
import socket
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlsplit

import uvicorn
from starlette.applications import Starlette
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse, Response
from starlette.routing import BaseRoute
from starlette.types import Message, Receive, Scope, Send

from werewolf_sim.base.errors import InputError

LOOPBACK = "127.0.0.1"
_LARGEST_MESSAGE = 256 * 1024
_HEADERS = {
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
}


class _Uvicorn(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Leave Ctrl-C to the command, by installing no signal handlers."""
        yield


class Site:
    """A web server. It binds its port when it is made, and answers requests during `serve`.

    With no `port` it takes `usual_port`, or any other if that is in use. `url` is where it is
    reached, if that is not its own address.
    """

    def __init__(
        self,
        routes: Sequence[BaseRoute],
        port: int | None,
        usual_port: int,
        address: str = LOOPBACK,
        url: str | None = None,
    ) -> None:
        self._socket = _listening(address, port, usual_port)
        self.address, self.port = self._socket.getsockname()[:2]
        own = f"[{self.address}]" if ":" in self.address else self.address
        self.url = url or f"http://{own}:{self.port}/"
        parts = urlsplit(self.url)
        self._hosts = {
            f"{LOOPBACK}:{self.port}",
            f"localhost:{self.port}",
            parts.netloc,
            # A browser leaves out the scheme's default port.
            parts.netloc.removesuffix(":443" if parts.scheme == "https" else ":80"),
        }
        self._app = Starlette(routes=routes)
        config = uvicorn.Config(
            self._guarded,
            interface="asgi3",
            log_level="critical",
            log_config=None,
            access_log=False,
            lifespan="off",
            ws="websockets-sansio",
            ws_max_size=_LARGEST_MESSAGE,
            ws_per_message_deflate=False,
            proxy_headers=False,
            server_header=False,
            limit_concurrency=4096,
            timeout_graceful_shutdown=1,
        )
        self._server = _Uvicorn(config)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._socket.close()

    async def serve(self) -> None:
        await self._server.serve([self._socket.dup()])

    def shutdown(self) -> None:
        self._server.should_exit = True

    async def _guarded(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        # Checking Host prevents DNS rebinding, and checking Origin prevents cross-site requests.
        headers = Headers(scope=scope)
        origin = headers.get("origin", "").partition("://")[2] if "origin" in headers else None
        if headers.get("host") in self._hosts and origin in (None, *self._hosts):
            await self._app(scope, receive, with_headers)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close"})
        else:
            refusal = PlainTextResponse("Open the link just as you were given it.", 403)
            await refusal(scope, receive, with_headers)


def _listening(address: str, port: int | None, usual_port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    try:
        return socket.create_server(
            (address, usual_port if port is None else port), family=family, backlog=1024
        )
    except OSError as error:
        if port is None:
            return _listening(address, 0, 0)
        raise InputError(
            f"Cannot listen on port {port} of {address}: {error.strerror}. Choose another --port."
        ) from None


def json_response(value: object, status: int = 200) -> Response:
    body = json.dumps(value, ensure_ascii=False).encode(errors="replace")
    return Response(body, status, media_type="application/json; charset=utf-8")


def html_response(text: str) -> Response:
    return Response(text.encode(errors="replace"), media_type="text/html")


def page(boot: dict[str, Any], scripts: Sequence[str], styles: Sequence[str]) -> str:
    """One self-contained page. Its policy lets no script run but its own, and loads nothing."""
    script, style = ("".join(map(_asset, names)) for names in (scripts, styles))
    digest = base64.b64encode(sha256(script.encode()).digest()).decode()
    data = json.dumps(boot, ensure_ascii=False).replace("<", "\\u003c")
    return (
        '<!doctype html>\n<html><head><meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        '<meta http-equiv="Content-Security-Policy" content="default-src \'none\'; '
        f"connect-src 'self'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-{digest}'\">\n"
        '<link rel="icon" href="data:,"><title>Werewolf</title>\n'
        f"<style>{style}</style></head>\n"
        f'<body><script type="application/json" id="boot">{data}</script>\n'
        f"<script>{script}</script></body></html>\n"
    )


def _asset(name: str) -> str:
    return (Path(__file__).parent / "assets" / name).read_text("utf-8")
