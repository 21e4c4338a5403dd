"""OpenAI's Chat Completions API, which most other servers speak too."""

from typing import Any

import openai

from werewolf_sim.models.addresses import is_azure, openai_base, server_of
from werewolf_sim.models.backends.base import Completion, Dialect, Request
from werewolf_sim.models.backends.caching import cache_fields, with_breakpoints
from werewolf_sim.models.backends.chat_replies import join_chunks, read_completion
from werewolf_sim.models.backends.http_client import headers_in_environment
from werewolf_sim.models.backends.sdk_backend import SdkBackend, arguments
from werewolf_sim.models.providers import OPENAI, OPENROUTER


class ChatCompletions(SdkBackend):
    """The backend for OpenAI and the servers that imitate it."""

    sdk = openai

    def connect(self, key: str, **shared: Any) -> Any:
        options, headers = self.options, dict[str, Any]()
        # The SDK takes these from the environment, and they go only where OpenAI's key goes.
        if options.url != OPENAI.url and (options.base_url or options.provider != OPENAI):
            names = [
                "OpenAI-Organization",
                "OpenAI-Project",
                *headers_in_environment("OPENAI_CUSTOM_HEADERS"),
            ]
            headers = dict.fromkeys(names, openai.omit) | {"Authorization": f"Bearer {key}"}
        # Azure takes a key in a header of its own, and an Entra token, which is a JWT, as a bearer.
        if is_azure(options.url) and not key.startswith("eyJ"):
            headers |= {"Authorization": openai.omit, "api-key": key}
        url, query = openai_base(options.url, options.served_model)
        return openai.AsyncOpenAI(
            api_key=key,
            base_url=url,
            default_query=query,
            default_headers=headers | self.headers,
            **shared,
        )

    def create(self, client: Any, body: dict[str, Any]) -> Any:
        method = client.chat.completions.with_streaming_response.create
        return method(**arguments(body, "model", "messages", "stream"), **self._omitted(client))

    def _omitted(self, client: Any) -> dict[str, Any]:
        """The SDK sends no request without a bearer token unless that request itself omits it."""
        omits = client.default_headers.get("Authorization") is openai.omit
        return {"extra_headers": {"Authorization": openai.omit}} if omits else {}

    def read(self, data: Any) -> Completion | None:
        return read_completion(data)

    def join(self, events: list[Any]) -> Any:
        return join_chunks(events)

    def body(self, request: Request, dialect: Dialect) -> dict[str, Any]:
        options, messages = self.options, with_breakpoints(request, dialect.cache_marks)
        body: dict[str, Any] = {"model": options.served_model, "messages": messages}
        if request.schema and dialect.json_mode == "schema":
            schema = {"name": "reply", "strict": True, "schema": request.schema}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        elif request.schema and dialect.json_mode == "object":
            body["response_format"] = {"type": "json_object"}
        if options.temperature is not None and dialect.takes_temperature:
            body["temperature"] = options.temperature
        if request.max_tokens is not None:
            body[dialect.cap_name] = request.max_tokens
        if dialect.must_not_think:
            body["enable_thinking"] = False
        if dialect.stream:
            body["stream"] = True
            if dialect.takes_stream_options:
                body["stream_options"] = {"include_usage": True}
        caching = cache_fields(request, dialect.cache_marks)
        return body | self._reasoning() | caching | self.extra_body

    def _reasoning(self) -> dict[str, Any]:
        options, effort = self.options, self.options.reasoning_effort
        if options.prefix != OPENROUTER and server_of(options.url) != server_of(OPENROUTER.url):
            return {"reasoning_effort": effort} if effort else {}
        if effort:
            return {"reasoning": {"effort": effort}}
        return {"reasoning": {"enabled": True}} if options.keeps_its_reasoning else {}
