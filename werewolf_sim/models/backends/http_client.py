"""The HTTP client that an SDK is given: it keeps keys at home, and bounds every reply."""

import os
import ssl
import urllib.request
from collections.abc import AsyncIterator
from functools import cache
from typing import Any
from urllib.parse import urlsplit

import httpx2
import truststore

from werewolf_sim.base.errors import InputError
from werewolf_sim.models.addresses import is_loopback

# No model writes this much, so a larger body is the server's fault. A stream wraps every token.
LARGEST_BODY, LARGEST_STREAM = 8 * 1024**2, 64 * 1024**2
_KEEP_ALIVE_SECONDS = 4  # Many servers close an idle connection after five.
# The SDKs read the last of these from the request that was answered.
_PUBLIC_HEADERS = {"host", "content-type", "content-length", "x-stainless-raw-response"}


class TooLargeError(Exception):
    """A reply over the size limit."""


def client_options(url: str) -> dict[str, Any]:
    """The arguments for either SDK's `DefaultAioHttpClient`."""
    home = httpx2.URL(url)

    async def keep_keys_at_home(request: httpx2.Request) -> None:
        """Headers hold keys, so they do not follow a redirect to another server."""
        asked = request.url
        upgraded = (home.scheme, asked.scheme, asked.port) == ("http", "https", None)
        if asked.host != home.host or not (
            upgraded or (asked.scheme, asked.port) == (home.scheme, home.port)
        ):
            for name in set(request.headers) - _PUBLIC_HEADERS:
                del request.headers[name]
        request.headers["accept-encoding"] = "identity"

    return {
        "trust_env": False,
        "proxy": proxy_for(url),
        "verify": _trusted_authorities(),
        "limits": httpx2.Limits(max_connections=1000, keepalive_expiry=_KEEP_ALIVE_SECONDS),
        "event_hooks": {"request": [keep_keys_at_home], "response": [_bound]},
    }


def headers_in_environment(variable: str) -> list[str]:
    """The names of the headers that an SDK would add to any request, from this variable."""
    lines = os.environ.get(variable, "").split("\n")
    return [line.partition(":")[0].strip() for line in lines if ":" in line]


async def _bound(response: httpx2.Response) -> None:
    """An SDK reads an error's body whole. Nothing is inflated, since that could pass any limit."""
    is_stream = "event-stream" in response.headers.get("content-type", "")
    assert isinstance(response.stream, httpx2.AsyncByteStream)
    response.stream = _Bounded(response.stream, LARGEST_STREAM if is_stream else LARGEST_BODY)
    response.headers.pop("content-encoding", None)


class _Bounded(httpx2.AsyncByteStream):
    def __init__(self, stream: httpx2.AsyncByteStream, limit: int) -> None:
        self._stream, self._room = stream, limit

    async def __aiter__(self) -> AsyncIterator[bytes]:
        async for chunk in self._stream:
            self._room -= len(chunk)
            if self._room < 0:
                await self.aclose()
                raise TooLargeError
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()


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
