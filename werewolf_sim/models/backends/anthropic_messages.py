"""Anthropic's own Messages API. Its OpenAI-compatible address does not cache prompts."""

from contextlib import suppress
from typing import Annotated, Any

import anthropic
from pydantic import BaseModel, OnErrorOmit, ValidationError

from werewolf_sim.language.replies.thinking import split_thinking
from werewolf_sim.models.backends.base import (
    REASONING_EXTRACTION,
    Completion,
    Dialect,
    Request,
)
from werewolf_sim.models.backends.caching import with_breakpoints
from werewolf_sim.models.backends.http_client import headers_in_environment
from werewolf_sim.models.backends.sdk_backend import (
    Count,
    Lenient,
    SdkBackend,
    Text,
    arguments,
    merged,
)
from werewolf_sim.models.providers import ANTHROPIC

_OUTCOMES = {
    "max_tokens": "cut_off",
    "refusal": "refused",
    "model_context_window_exceeded": "overflow",
    "schema_enforcement_failed": "malformed",
}


class AnthropicMessages(SdkBackend):
    """The backend for Anthropic's own API."""

    sdk = anthropic
    default_max_tokens: int | None = 8192  # The API requires a cap, and thinking counts toward it.

    def connect(self, key: str, **shared: Any) -> Any:
        # The SDK takes these from the environment, and they go only where Anthropic's key goes.
        is_elsewhere = self.options.base_url and self.options.url != ANTHROPIC.url
        names = headers_in_environment("ANTHROPIC_CUSTOM_HEADERS") if is_elsewhere else []
        headers: dict[str, Any] = (
            dict.fromkeys(names, anthropic.omit) | {"X-Api-Key": key} | self.headers
        )
        url = self.options.url.partition("?")[0].removesuffix("/v1")
        return anthropic.AsyncAnthropic(
            api_key=key, base_url=url, default_headers=headers, **shared
        )

    def create(self, client: Any, body: dict[str, Any]) -> Any:
        method = client.messages.with_streaming_response.create
        return method(**arguments(body, "model", "max_tokens", "messages", "stream"))

    def read(self, data: Any) -> Completion | None:
        return _read(data)

    def join(self, events: list[Any]) -> Any:
        return _join_events(events)

    def body(self, request: Request, dialect: Dialect) -> dict[str, Any]:
        options, messages = self.options, with_breakpoints(request, dialect.cache_marks)
        body: dict[str, Any] = {
            "model": options.served_model,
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
        effort, output = options.reasoning_effort, dict[str, Any]()
        if effort == "none":
            body["thinking"] = {"type": "disabled"}
        elif (effort or options.keeps_its_reasoning) and dialect.gives_summaries:
            body["thinking"] = {"type": "adaptive", "display": "summarized"}
        if effort not in (None, "none"):
            output["effort"] = "low" if effort == "minimal" else effort
        if request.schema and dialect.json_mode == "schema":
            output["format"] = {
                "type": "json_schema",
                "schema": anthropic.transform_schema(request.schema),
            }
        if "thinking" in self.extra_body:
            body.pop("thinking", None)
        return merged(body | ({"output_config": output} if output else {}), self.extra_body)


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
    service_tier: Text = None
    speed: Text = None


class _Message(BaseModel):
    content: list[OnErrorOmit[_Block]]
    stop_reason: str
    stop_details: Annotated[dict[str, Any] | None, Lenient] = None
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
    declines = (message.stop_details or {}).get("category") == REASONING_EXTRACTION
    return Completion(
        REASONING_EXTRACTION
        if declines
        else _OUTCOMES.get(message.stop_reason, "ok" if text else "empty"),
        text,
        "".join(block.thinking or "" for block in message.content).strip() or inline,
        message.model,
        # Anthropic's input_tokens leaves out what the cache read and wrote.
        None if usage.input_tokens is None else usage.input_tokens + (read or 0) + (written or 0),
        read,
        written,
        usage.output_tokens,
        (usage.output_tokens_details or _OutputDetails()).thinking_tokens,
        service_tier=usage.service_tier,
        speed=usage.speed,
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
