"""What the backends on SDKs share: timing a call, reading its body, and keeping keys out of it.

The SDKs do not validate a reply, and time each read alone, so a body is read here as it arrives.
"""

import asyncio
import json
from abc import ABC, abstractmethod
from collections.abc import Mapping
from importlib import import_module
from types import ModuleType
from typing import Annotated, Any
from urllib.parse import urlsplit

import aiohttp
import httpx2
from pydantic import Field, ValidationError, WrapValidator

from werewolf_sim.base.api_keys import expand
from werewolf_sim.base.errors import InputError
from werewolf_sim.base.input_files import MAX_NESTING
from werewolf_sim.models.backends.base import FAILED, Attempt, Completion, Dialect, Fault, Request
from werewolf_sim.models.backends.faults import classify
from werewolf_sim.models.backends.http_client import TooLargeError, client_options, proxy_for
from werewolf_sim.models.backends.renewed_key import ApiKey
from werewolf_sim.models.options import ModelOptions

# A whole call may take this many times `timeout`, which is the limit on a silence.
TIMEOUTS_IN_A_CALL = 20
_STREAM_STARTS = ("data:", "event:", "id:", "retry:", ":")


def _or_none(value: Any, validate: Any) -> Any:
    try:
        return validate(value)
    except ValidationError:
        return None


# A paid reply is not thrown away because one of its details is odd.
Lenient = WrapValidator(_or_none)
Count = Annotated[Annotated[int, Field(ge=0, lt=2**40)] | None, Lenient]
Text = Annotated[str | None, Lenient]


class SdkBackend(ABC):
    """One agent's connection. A subclass makes the SDK's client, the request and the completion."""

    default_max_tokens: int | None = None
    sdk: ModuleType  # The module `openai` or `anthropic`.

    def __init__(self, agent: str, options: ModelOptions) -> None:
        self.options = options
        self.extra_body: dict[str, Any] = expand(options.extra_body)
        self.headers = {name: expand(value) for name, value in options.headers.items()}
        if not all(value.isascii() and value.isprintable() for value in self.headers.values()):
            raise InputError("A header's value holds a line break or is not ASCII. Set it again.")
        self._key, self._url = ApiKey(agent, options), options.url
        self._proxy = proxy_for(self._url)
        self._http: Any = None
        self._client: Any = None
        self._client_key: str | None = None

    @abstractmethod
    def connect(self, key: str, **shared: Any) -> Any:
        """The SDK's client. `shared` are the arguments that both SDKs take."""

    @abstractmethod
    def body(self, request: Request, dialect: Dialect) -> dict[str, Any]: ...

    @abstractmethod
    def create(self, client: Any, body: dict[str, Any]) -> Any:
        """The SDK's context manager for the response to this body."""

    @abstractmethod
    def read(self, data: Any) -> Completion | None:
        """None if this is no completion, which is the server's fault and never the model's."""

    @abstractmethod
    def join(self, events: list[Any]) -> Any:
        """The body that a stream would have been in one piece, or None if it broke off."""

    async def close(self) -> None:
        if self._http:
            await self._http.aclose()

    async def send(self, request: Request, dialect: Dialect) -> Attempt:
        body, key = self.body(request, dialect), self._key
        if key.can_be_renewed and not key.used:
            await key.renew(key.value)
        tried, attempt = key.value, await self._exchange(body)
        is_refused = isinstance(attempt.result, Fault) and attempt.result.kind == "key"
        if is_refused and key.can_be_renewed:
            await key.renew(tried)
            return await self._exchange(body)
        return attempt

    def _connected(self) -> Any:
        if self._client_key != self._key.value:
            self._http = self._http or _http_client_class(self.sdk)(**client_options(self._url))
            # tenacity does the retrying, and `_post` the timing.
            shared = {"http_client": self._http, "max_retries": 0, "timeout": None}
            self._client = self.connect(self._key.value, **shared)
            self._client_key = self._key.value
            self._secrets = self.options.secrets(
                urlsplit(self._proxy or "").password, *self._key.used
            )
            self._in_talk = self._secrets.without_placeholder_keys()
        return self._client

    async def _exchange(self, body: dict[str, Any]) -> Attempt:
        client, content = self._connected(), bytearray()
        prompt = {key: body[key] for key in ("system", "messages", "input") if key in body}
        sent = self._secrets.redact(body | dict.fromkeys(prompt)) | self._in_talk.redact(prompt)
        try:
            status, headers = await self._post(client, body, content)
        except (
            self.sdk.APIConnectionError,
            httpx2.HTTPError,
            aiohttp.ClientError,
            OSError,
            TooLargeError,
        ) as error:
            return Attempt(self._fault_of(error), sent)
        text = content.decode("utf-8-sig", "replace")
        if status == 200 and text.lstrip().startswith(_STREAM_STARTS):
            events = [_parsed(line[5:]) for line in text.split("\n") if line.startswith("data:")]
            failed = list(filter(_is_error, events))
            received = failed[0] if failed else self.join(events)
        else:
            received = _parsed(text)
        received = self._in_talk.redact(_storable(received))
        completion = self.read(received) if status == 200 else None
        if completion and completion.outcome != FAILED:
            return Attempt(completion, sent, received)
        received = self._secrets.redact(received)
        fault = classify(status, received, headers, self._url)
        return Attempt(fault._replace(usage=completion), sent, received)

    async def _post(
        self, client: Any, body: dict[str, Any], content: bytearray
    ) -> tuple[int, Mapping[str, str]]:
        """Blank lines do not end a silence, since some servers send them for as long as they queue."""
        patience, clock = self.options.timeout, asyncio.get_running_loop().time
        latest = clock() + TIMEOUTS_IN_A_CALL * patience
        try:
            async with asyncio.timeout(patience) as deadline, self.create(client, body) as response:
                async for chunk in response.iter_bytes():
                    content += chunk
                    if not chunk.isspace():
                        deadline.reschedule(min(clock() + patience, latest))
        except self.sdk.APIStatusError as error:
            response = error.response
            content += response.content
        except TimeoutError:
            if clock() >= latest:
                raise TimeoutError(
                    f"no whole reply within {TIMEOUTS_IN_A_CALL} times timeout"
                ) from None
            raise TimeoutError(f"no reply within timeout = {patience:g} s") from None
        return response.status_code, response.headers

    def _fault_of(self, error: BaseException) -> Fault:
        """Only the first cause tells a connection that was never made from one that broke."""
        while error.__cause__ and not isinstance(error, aiohttp.ClientError):
            error = error.__cause__
        if isinstance(error, aiohttp.ClientHttpProxyError):
            return Fault("unreachable", f"the proxy answered {error.status}")
        if isinstance(error, aiohttp.ClientConnectorError | aiohttp.InvalidURL):
            proxy = " through the proxy" if self._proxy else ""
            return Fault(
                "unreachable", f"cannot connect{proxy} ({self._secrets.redact(str(error))})"
            )
        if isinstance(error, TooLargeError):
            message = "a reply over the size limit"
        elif isinstance(error, TimeoutError):
            message = str(error)
        else:
            message = f"the connection broke ({type(error).__name__})"
        return Fault("transient", message, maybe_billed=True)


def arguments(body: Mapping[str, Any], *named: str) -> dict[str, Any]:
    """A body as an SDK method's arguments. It passes on fields that it does not know as they are."""
    rest = {key: value for key, value in body.items() if key not in named}
    return {key: body[key] for key in named if key in body} | {"extra_body": rest}


def _is_error(event: object) -> bool:
    return isinstance(event, dict) and bool(event.get("error") or event.get("type") == "error")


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


def merged(body: Mapping[str, Any], extra: Mapping[str, Any]) -> dict[str, Any]:
    """The user's `extra_body` adds to an object that we send, such as `reasoning`."""
    shared = [
        key for key in extra if isinstance(extra[key], dict) and isinstance(body.get(key), dict)
    ]
    return {**body, **extra, **{key: body[key] | extra[key] for key in shared}}


def _http_client_class(sdk: Any) -> Any:
    """The verifiers library needs openai 2, whose own aiohttp client is not built on httpx2."""
    is_usable = issubclass(sdk.DefaultAioHttpClient, httpx2.AsyncClient)
    return (sdk if is_usable else import_module("anthropic")).DefaultAioHttpClient
