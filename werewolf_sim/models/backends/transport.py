"""Posting JSON over HTTP, with one deadline for the whole reply and a limit on its size."""

import asyncio
import json
import os
import ssl
import urllib.request
from collections.abc import Callable
from functools import cache
from typing import Annotated, Any
from urllib.parse import urlsplit

import aiohttp
import msgspec
import truststore
from pydantic import Field, ValidationError, WrapValidator

from werewolf_sim.base.api_keys import expand
from werewolf_sim.base.errors import InputError
from werewolf_sim.base.input_files import MAX_NESTING
from werewolf_sim.base.version import VERSION
from werewolf_sim.models.addresses import is_loopback
from werewolf_sim.models.backends.base import FAILED, Attempt, Completion, Fault
from werewolf_sim.models.backends.faults import classify
from werewolf_sim.models.options import ModelOptions

# No model writes this much, so a larger body is the server's fault. A stream wraps every token.
LARGEST_BODY, LARGEST_STREAM = 8 * 1024**2, 64 * 1024**2
_KEEP_ALIVE_SECONDS = 4  # Many servers close an idle connection after five.


def _or_none(value: Any, validate: Any) -> Any:
    try:
        return validate(value)
    except ValidationError:
        return None


# A paid reply is not thrown away because one of its details is odd.
Lenient = WrapValidator(_or_none)
Count = Annotated[Annotated[int, Field(ge=0, lt=2**40)] | None, Lenient]
Text = Annotated[str | None, Lenient]


class Transport:
    """One agent's connection to the address `url`."""

    def __init__(self, url: str, headers: dict[str, str], options: ModelOptions) -> None:
        self._url, self._timeout, self._proxy = url, options.timeout, proxy_for(url)
        own = {name: expand(value) for name, value in options.headers.items()}
        self._headers = {name.lower(): value for name, value in (headers | own).items()}
        if not all(value.isascii() and value.isprintable() for value in self._headers.values()):
            raise InputError("A header's value holds a line break or is not ASCII. Set it again.")
        self._secrets = options.secrets(urlsplit(self._proxy or "").password)
        self._in_talk = self._secrets.without_placeholder_keys()
        self._session: aiohttp.ClientSession | None = None

    async def close(self) -> None:
        if self._session:
            await self._session.close()

    async def exchange(
        self,
        body: dict[str, Any],
        read: Callable[[Any], Completion | None],
        join: Callable[[list[Any]], Any],
    ) -> Attempt:
        """Post `body`. `join` makes a whole reply of a stream's events, and `read` reads one."""
        prompt = {key: body[key] for key in ("system", "messages") if key in body}
        sent = self._secrets.redact(body | dict.fromkeys(prompt)) | self._in_talk.redact(prompt)
        try:
            async with asyncio.timeout(self._timeout):
                response, content = await self._post(body)
        except (TimeoutError, aiohttp.ClientError, OSError) as error:
            return Attempt(self._fault_of(error), sent)
        if content is None:
            return Attempt(Fault("transient", "a reply over the size limit", None, True), sent)

        text = content.decode(errors="replace").removeprefix("\ufeff")
        if response.status == 200 and text.lstrip().startswith(
            ("data:", "event:", "id:", "retry:", ":")
        ):
            lines = (line[5:] for line in text.split("\n") if line.startswith("data:"))
            events = [_parsed(line) for line in lines]
            failed = [event for event in events if isinstance(event, dict) and event.get("error")]
            received = failed[0] if failed else join(events)
        else:
            received = _parsed(text)
        received = self._in_talk.redact(_storable(received))
        completion = read(received) if response.status == 200 else None
        if completion and completion.outcome != FAILED:
            return Attempt(completion, sent, received)
        received = self._secrets.redact(received)
        fault = classify(response.status, received, response.headers, self._url)
        return Attempt(fault._replace(usage=completion), sent, received)

    async def _post(self, body: dict[str, Any]) -> tuple[aiohttp.ClientResponse, bytearray | None]:
        self._session = self._session or aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(
                limit=0, keepalive_timeout=_KEEP_ALIVE_SECONDS, ssl=_trusted_authorities()
            ),
            headers={"Content-Type": "application/json", "User-Agent": f"werewolf-sim/{VERSION}"},
            timeout=aiohttp.ClientTimeout(),
            middlewares=[self._add_headers],
        )
        data, content = msgspec.json.encode(body), bytearray()
        async with self._session.post(self._url, data=data, proxy=self._proxy) as response:
            async for chunk in response.content.iter_any():
                content += chunk
                if len(content) > (LARGEST_STREAM if body.get("stream") else LARGEST_BODY):
                    return response, None
        return response, content

    async def _add_headers(
        self, request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
    ) -> aiohttp.ClientResponse:
        """Headers hold keys, so they do not follow a redirect to another server."""
        own, asked = urlsplit(self._url), urlsplit(str(request.url))
        same_port = request.url.port == (own.port or {"http": 80, "https": 443}[own.scheme])
        upgraded = (own.scheme, asked.scheme, asked.port) == ("http", "https", None)
        if asked.hostname == own.hostname and (same_port or upgraded):
            request.headers.update(self._headers)
        return await send(request)

    def _fault_of(self, error: Exception) -> Fault:
        if isinstance(error, aiohttp.ClientHttpProxyError):
            return Fault("unreachable", f"the proxy answered {error.status}")
        if isinstance(error, aiohttp.ClientConnectorError | aiohttp.InvalidURL):
            proxy = " through the proxy" if self._proxy else ""
            return Fault(
                "unreachable", f"cannot connect{proxy} ({self._secrets.redact(str(error))})"
            )
        if isinstance(error, TimeoutError):
            message = f"no reply within timeout = {self._timeout:g} s"
        else:
            message = f"the connection broke ({type(error).__name__})"
        return Fault("transient", message, maybe_billed=True)


def proxy_for(url: str) -> str | None:
    """The proxy that the environment names for `url`. This machine's own servers need none."""
    parts, proxies = urlsplit(url), urllib.request.getproxies()
    scheme = parts.scheme if parts.scheme in proxies else "all"
    if scheme not in proxies or is_loopback(url) or urllib.request.proxy_bypass(parts.netloc):
        return None
    proxy = proxies[scheme] if "://" in proxies[scheme] else f"http://{proxies[scheme]}"
    if not proxy.lower().startswith(("http://", "https://")):
        raise InputError(
            f"{scheme.upper()}_PROXY names a {proxy.partition(':')[0].upper()} proxy, and only HTTP "
            f"proxies are supported. Set {parts.scheme.upper()}_PROXY to your proxy's http:// "
            f"address, or add {parts.hostname} to NO_PROXY."
        )
    return proxy


@cache
def _trusted_authorities() -> ssl.SSLContext:
    """The system's own, which Python on macOS would not otherwise use."""
    if os.environ.get("SSL_CERT_FILE") or os.environ.get("SSL_CERT_DIR"):
        return ssl.create_default_context()
    return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


def _parsed(text: str) -> Any:
    """The JSON in `text`, or else the text itself."""
    try:
        return json.loads(text, parse_int=lambda n: int(n) if len(n) < 19 else float(n))
    except (ValueError, RecursionError):
        return text.strip()


def _storable(value: Any, depth: int = 0) -> Any:
    """Without the lone surrogates and deep nesting that could not be stored and read back."""
    if isinstance(value, str):
        return value.encode(errors="replace").decode()
    if depth > MAX_NESTING:
        return None
    if isinstance(value, dict):
        return {_storable(key): _storable(item, depth + 1) for key, item in value.items()}
    return [_storable(item, depth + 1) for item in value] if isinstance(value, list) else value
