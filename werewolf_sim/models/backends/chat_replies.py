"""The body of a chat completion, as each provider writes it."""

import json
from typing import Annotated, Any

from pydantic import BaseModel, Field, OnErrorOmit, ValidationError

from werewolf_sim.language.replies.thinking import split_thinking
from werewolf_sim.models.backends.base import FAILED, REASONING_EXTRACTION, Completion
from werewolf_sim.models.backends.sdk_backend import Count, Lenient, Text

_Dollars = Annotated[Annotated[float, Field(ge=0, lt=1e6)] | None, Lenient]
_SERVER_FAILED = ("error", "network_error", "insufficient_system_resource", "abort")
_FILTERED = ("filter", "safety", "prohibited", "recitation", "sensitive", "blocklist")
_OUTCOMES = {
    "length": "cut_off",
    "max_tokens": "cut_off",
    "model_length": "cut_off",
    "model_context_window_exceeded": "overflow",
    "refusal": "refused",
}


class _Details(BaseModel):
    cached_tokens: Count = None
    cache_write_tokens: Count = None
    reasoning_tokens: Count = None
    upstream_inference_cost: _Dollars = None


_SomeDetails = Annotated[_Details | None, Lenient]


class _Usage(BaseModel):
    prompt_tokens: Count = None
    completion_tokens: Count = None
    total_tokens: Count = None
    prompt_tokens_details: _SomeDetails = None
    completion_tokens_details: _SomeDetails = None
    prompt_cache_hit_tokens: Count = None  # DeepSeek
    cached_tokens: Count = None  # Moonshot
    cost: _Dollars = None  # OpenRouter, as are the next two
    is_byok: Annotated[bool | None, Lenient] = None
    cost_details: _SomeDetails = None


class _Part(BaseModel):
    """A part of the content. Mistral's thinking is a part that holds a list of parts."""

    text: Text = None
    thinking: "str | list[OnErrorOmit[_Part]]" = ""

    @property
    def thought(self) -> str:
        parts = self.thinking
        return parts if isinstance(parts, str) else "".join(part.text or "" for part in parts)


class _Function(BaseModel):
    arguments: str | dict[str, Any] = ""


class _ToolCall(BaseModel):
    index: Count = None
    function: _Function


class _Message(BaseModel):
    content: str | list[OnErrorOmit[_Part]] | None = None
    refusal: Text = None
    reasoning: Text = None
    reasoning_content: Text = None
    tool_calls: Annotated[list[OnErrorOmit[_ToolCall]] | None, Lenient] = None

    @property
    def text(self) -> str:
        parts = self.content or ""
        return parts if isinstance(parts, str) else "".join(part.text or "" for part in parts)

    @property
    def thinking(self) -> str:
        parts = self.content if isinstance(self.content, list) else []
        return self.reasoning_content or self.reasoning or "".join(part.thought for part in parts)


class _Choice(BaseModel):
    message: _Message | None = None
    delta: _Message | None = None
    finish_reason: Text = None
    stop_details: Annotated[dict[str, Any] | None, Lenient] = (
        None  # A gateway may pass on Anthropic's.
    )


class _Body(BaseModel):
    choices: list[_Choice]
    model: Text = None
    service_tier: Text = None
    usage: Annotated[_Usage | None, Lenient] = None


def read_completion(data: object) -> Completion | None:
    """None if this is no completion, which is the server's fault and never the model's."""
    try:
        body = _Body.model_validate(data)
        choice = body.choices[0]
    except (ValidationError, IndexError):
        return None
    finish = (choice.finish_reason or "").lower()
    outcome = "filtered" if any(word in finish for word in _FILTERED) else _OUTCOMES.get(finish)
    if (choice.stop_details or {}).get("category") == REASONING_EXTRACTION:
        outcome = REASONING_EXTRACTION
    if finish in _SERVER_FAILED or (choice.message is None and outcome is None):
        return Completion(FAILED, **_counts(body.usage or _Usage()))

    message = choice.message or _Message()
    text, inline = split_thinking(message.text)
    thinking = (message.thinking or inline).strip()
    if message.refusal and outcome not in ("filtered", REASONING_EXTRACTION):
        outcome, text = "refused", message.refusal
    misplaced = "" if text or outcome else _misplaced_answer(message)
    return Completion(
        outcome or ("ok" if text or misplaced else "empty"),
        text or misplaced,
        "" if thinking == misplaced else thinking,
        body.model,
        misplaced=bool(misplaced),
        service_tier=body.service_tier,
        **_counts(body.usage or _Usage()),
    )


def join_chunks(events: list[Any]) -> dict[str, Any] | None:
    """The body that a stream would have been in one piece, or None if it broke off."""
    body: dict[str, Any] = {}
    deltas, finish, details = [], None, None
    for event in (event for event in events if event != "[DONE]"):
        try:
            chunk = _Body.model_validate(event | {"choices": event.get("choices") or []})
        except (ValidationError, TypeError, AttributeError):
            return None  # Skipping a chunk could turn seat 12 into seat 1.
        body |= {key: value for key, value in event.items() if value}
        for choice in chunk.choices[:1]:
            deltas.append(choice.delta or _Message())
            finish, details = choice.finish_reason or finish, choice.stop_details or details
    if finish is None and "[DONE]" not in events:
        return None
    calls: dict[int | None, str] = {}
    for call in (call for delta in deltas for call in delta.tool_calls or ()):
        calls[call.index] = calls.get(call.index, "") + _arguments(call)
    message = {
        "content": "".join(delta.text for delta in deltas),
        "reasoning": "".join(delta.thinking for delta in deltas),
        "refusal": "".join(delta.refusal or "" for delta in deltas),
        "tool_calls": [{"function": {"arguments": arguments}} for arguments in calls.values()],
    }
    return body | {
        "choices": [{"message": message, "finish_reason": finish, "stop_details": details}]
    }


def _misplaced_answer(message: _Message) -> str:
    """An answer sent as a tool call, or as the whole of the reasoning, as LM Studio does."""
    thinking = message.thinking.strip()
    calls = "\n".join(map(_arguments, message.tool_calls or ())).strip()
    return calls or (thinking if thinking.startswith("{") and thinking.endswith("}") else "")


def _arguments(call: _ToolCall) -> str:
    arguments = call.function.arguments
    return arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)


def _counts(usage: _Usage) -> dict[str, Any]:
    prompt = usage.prompt_tokens_details or _Details()
    reported = (prompt.cached_tokens, usage.prompt_cache_hit_tokens, usage.cached_tokens)
    cached = max((count for count in reported if count is not None), default=None)
    read, written = usage.prompt_tokens, usage.completion_tokens
    reasoning = (usage.completion_tokens_details or _Details()).reasoning_tokens
    if read and (cached or 0) > read:  # Some gateways count just the uncached tokens.
        read += (cached or 0) + (prompt.cache_write_tokens or 0)
    if read and written is not None and (usage.total_tokens or 0) > read + written:
        # Gemini bills its thinking but counts it in the total alone.
        reasoning = reasoning or (usage.total_tokens or 0) - read - written
        written = (usage.total_tokens or 0) - read
    cost = usage.cost
    if usage.is_byok:  # The provider bills the user's own key, and OpenRouter only its fee.
        upstream = (usage.cost_details or _Details()).upstream_inference_cost
        cost = None if upstream is None else (cost or 0) + upstream
    return {
        "prompt_tokens": read,
        "cached_tokens": cached,
        "cache_write_tokens": prompt.cache_write_tokens,
        "completion_tokens": written,
        "reasoning_tokens": reasoning,
        "cost": cost,
    }
