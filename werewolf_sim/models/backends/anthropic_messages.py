"""Anthropic's own Messages API. Its OpenAI-compatible address does not cache prompts."""

from contextlib import suppress
from typing import Annotated, Any

from pydantic import BaseModel, OnErrorOmit, ValidationError

from werewolf_sim.base.api_keys import expand
from werewolf_sim.base.errors import InputError
from werewolf_sim.language.replies.thinking import split_thinking
from werewolf_sim.models.backends.base import Attempt, Completion, Dialect, Request
from werewolf_sim.models.backends.caching import with_breakpoints
from werewolf_sim.models.backends.transport import Count, Lenient, Text, Transport
from werewolf_sim.models.options import ModelOptions

_API_VERSION = "2023-06-01"
_OUTCOMES = {
    "max_tokens": "cut_off",
    "refusal": "refused",
    "model_context_window_exceeded": "overflow",
    "schema_enforcement_failed": "malformed",
}


class AnthropicMessages:
    """The backend for Anthropic's own API."""

    default_max_tokens: int | None = 8192  # The API requires a cap, and thinking counts toward it.

    def __init__(self, agent: str, options: ModelOptions) -> None:
        try:
            from anthropic import transform_schema
        except ImportError:
            raise InputError(
                f"Agent {agent!r} uses Anthropic's API, which needs its package. "
                'In the clone, run: pip install ".[anthropic]"'
            ) from None
        self._supported_part_of = transform_schema
        self._options, self._extra_body = options, expand(options.extra_body)
        url = options.url.removesuffix("/messages").removesuffix("/v1") + "/v1/messages"
        headers = {"x-api-key": options.api_key(agent) or "none", "anthropic-version": _API_VERSION}
        self._transport = Transport(url, headers, options)

    async def send(self, request: Request, dialect: Dialect) -> Attempt:
        return await self._transport.exchange(self._body(request, dialect), _read, _join_events)

    async def close(self) -> None:
        await self._transport.close()

    def _body(self, request: Request, dialect: Dialect) -> dict[str, Any]:
        options, messages = self._options, with_breakpoints(request, dialect.cache_marks)
        body: dict[str, Any] = {
            "model": options.model,
            "max_tokens": request.max_tokens,
            "messages": [message for message in messages if message.get("role") != "system"],
        }
        system = [message["content"] for message in messages if message.get("role") == "system"]
        if system:
            body["system"] = [
                block
                for text in system
                for block in ([{"type": "text", "text": text}] if isinstance(text, str) else text)
            ]
        if options.temperature is not None and dialect.takes_temperature:
            body["temperature"] = options.temperature
        if dialect.stream:
            body["stream"] = True
        body |= self._extra_body
        if request.schema and dialect.json_mode == "schema":
            form = {"type": "json_schema", "schema": self._supported_part_of(request.schema)}
            body["output_config"] = body.get("output_config", {}) | {"format": form}
        return body


class _Block(BaseModel):
    text: Text = None
    thinking: Text = None


class _OutputDetails(BaseModel):
    thinking_tokens: Count = None


class _Usage(BaseModel):
    input_tokens: Count = None
    cache_read_input_tokens: Count = None
    cache_creation_input_tokens: Count = None
    output_tokens: Count = None
    output_tokens_details: Annotated[_OutputDetails | None, Lenient] = None


class _Message(BaseModel):
    content: list[OnErrorOmit[_Block]]
    stop_reason: str
    model: Text = None
    usage: Annotated[_Usage | None, Lenient] = None


def _read(data: object) -> Completion | None:
    try:
        message = _Message.model_validate(data)
    except ValidationError:
        return None
    text, inline = split_thinking("".join(block.text or "" for block in message.content))
    usage = message.usage or _Usage()
    read, written = usage.cache_read_input_tokens, usage.cache_creation_input_tokens
    return Completion(
        _OUTCOMES.get(message.stop_reason, "ok" if text else "empty"),
        text,
        "".join(block.thinking or "" for block in message.content).strip() or inline,
        message.model,
        # Anthropic's input_tokens leaves out what the cache read and wrote.
        None if usage.input_tokens is None else usage.input_tokens + (read or 0) + (written or 0),
        read,
        written,
        usage.output_tokens,
        (usage.output_tokens_details or _OutputDetails()).thinking_tokens,
    )


def _join_events(events: list[Any]) -> dict[str, Any] | None:
    """The message that a stream would have been in one piece, or None if it is broken."""
    message: dict[str, Any] = {"usage": {}}
    pieces: dict[str, list[str]] = {"thinking": [], "text": []}
    with suppress(KeyError, TypeError, AttributeError):
        for event in events:
            if event["type"] == "message_start":
                message |= event["message"]
            elif event["type"] == "content_block_delta":
                for kind in pieces.keys() & event["delta"].keys():
                    pieces[kind].append(event["delta"][kind])
            elif event["type"] == "message_delta":
                counts = {key: n for key, n in event.get("usage", {}).items() if n is not None}
                message |= event["delta"] | {"usage": message["usage"] | counts}
        blocks = [{"type": kind, kind: "".join(parts)} for kind, parts in pieces.items() if parts]
        return message | {"content": blocks}
    return None
