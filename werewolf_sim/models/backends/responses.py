"""OpenAI's Responses API, which alone gives summaries of its models' reasoning."""

from typing import Annotated, Any

from pydantic import BaseModel, OnErrorOmit, ValidationError

from werewolf_sim.language.replies.thinking import split_thinking
from werewolf_sim.models.backends.base import FAILED, Completion, Dialect, Request
from werewolf_sim.models.backends.caching import cache_fields, with_breakpoints
from werewolf_sim.models.backends.chat_completions import ChatCompletions
from werewolf_sim.models.backends.sdk_backend import Count, Lenient, Text, arguments, merged

_OUTCOMES = {"max_output_tokens": "cut_off", "content_filter": "filtered"}
_LAST_EVENTS = ("response.completed", "response.incomplete", "response.failed")


class Responses(ChatCompletions):
    """It connects as the Chat Completions backend does."""

    def create(self, client: Any, body: dict[str, Any]) -> Any:
        method = client.responses.with_streaming_response.create
        return method(**arguments(body, "model", "input", "stream"), **self._omitted(client))

    def body(self, request: Request, dialect: Dialect) -> dict[str, Any]:
        options, messages = self.options, with_breakpoints(request, dialect.cache_marks)
        for message in messages:
            if isinstance(message["content"], list):
                message["content"] = [
                    block | {"type": "input_text"} for block in message["content"]
                ]
        body: dict[str, Any] = {"model": options.served_model, "input": messages, "store": False}
        if request.schema and dialect.json_mode == "schema":
            form = {
                "type": "json_schema",
                "name": "reply",
                "strict": True,
                "schema": request.schema,
            }
            body["text"] = {"format": form}
        elif request.schema and dialect.json_mode == "object":
            body["text"] = {"format": {"type": "json_object"}}
        reasoning = {
            "effort": options.reasoning_effort,
            "summary": "auto" * dialect.gives_summaries,
        }
        optional = {
            "reasoning": {key: value for key, value in reasoning.items() if value} or None,
            "temperature": options.temperature if dialect.takes_temperature else None,
            "max_output_tokens": request.max_tokens,
            "stream": dialect.stream or None,
        }
        body |= {key: value for key, value in optional.items() if value is not None}
        return merged(body | cache_fields(request, dialect.cache_marks), self.extra_body)

    def join(self, events: list[Any]) -> Any:
        ends = [e for e in events if isinstance(e, dict) and e.get("type") in _LAST_EVENTS]
        return ends[-1].get("response") if ends else None

    def read(self, data: Any) -> Completion | None:
        try:
            response = _Response.model_validate(data)
        except ValidationError:
            return None
        parts = [
            part
            for item in response.output
            if item.type == "message"
            for part in item.content or ()
        ]
        thoughts = [item for item in response.output if item.type == "reasoning"]
        summaries = [
            part.text or "" for item in thoughts for part in item.summary or item.content or ()
        ]
        text, inline = split_thinking("".join(part.text or "" for part in parts))
        refusal, usage = "".join(part.refusal or "" for part in parts), response.usage or _Usage()
        if response.status == "completed":
            outcome = "refused" if refusal else "ok" if text else "empty"
        else:
            outcome = _OUTCOMES.get(
                (response.incomplete_details or _Details()).reason or "", FAILED
            )
        read, written = (
            usage.input_tokens_details or _Details(),
            usage.output_tokens_details or _Details(),
        )
        return Completion(
            outcome,
            refusal or text,
            "\n\n".join(summaries).strip() or inline,
            response.model,
            usage.input_tokens,
            read.cached_tokens,
            read.cache_write_tokens,
            usage.output_tokens,
            written.reasoning_tokens,
            service_tier=response.service_tier,
        )


class _Part(BaseModel):
    text: Text = None
    refusal: Text = None


class _Item(BaseModel):
    type: str
    content: list[OnErrorOmit[_Part]] | None = None
    summary: list[OnErrorOmit[_Part]] | None = None


class _Details(BaseModel):
    cached_tokens: Count = None
    cache_write_tokens: Count = None
    reasoning_tokens: Count = None
    reason: Text = None


class _Usage(BaseModel):
    input_tokens: Count = None
    output_tokens: Count = None
    input_tokens_details: Annotated[_Details | None, Lenient] = None
    output_tokens_details: Annotated[_Details | None, Lenient] = None


class _Response(BaseModel):
    output: list[OnErrorOmit[_Item]]
    status: str = "completed"
    incomplete_details: Annotated[_Details | None, Lenient] = None
    model: Text = None
    service_tier: Text = None
    usage: Annotated[_Usage | None, Lenient] = None
