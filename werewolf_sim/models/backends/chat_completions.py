"""OpenAI's Chat Completions API, which most other servers speak too."""

import os
from typing import Any
from urllib.parse import urlsplit

from werewolf_sim.base.api_keys import expand
from werewolf_sim.models.addresses import chat_completions_url, is_azure
from werewolf_sim.models.backends.base import Attempt, Dialect, Request
from werewolf_sim.models.backends.caching import with_breakpoints
from werewolf_sim.models.backends.chat_replies import join_chunks, read_completion
from werewolf_sim.models.backends.transport import Transport
from werewolf_sim.models.options import ModelOptions


class ChatCompletions:
    """The backend for OpenAI and the servers that imitate it."""

    default_max_tokens: int | None = None

    def __init__(self, agent: str, options: ModelOptions) -> None:
        self._options, self._extra_body = options, expand(options.extra_body)
        url, key = options.url, options.api_key(agent) or "none"
        # Azure takes a key in a header of its own, and an Entra token, which is a JWT, as a bearer.
        azure_key = is_azure(url) and not key.startswith("eyJ")
        headers = {"api-key": key} if azure_key else {"Authorization": f"Bearer {key}"}
        if options.base_url is None or urlsplit(url).hostname == "api.openai.com":
            headers |= _openai_headers()
        self._transport = Transport(
            chat_completions_url(url, options.model or ""), headers, options
        )

    async def send(self, request: Request, dialect: Dialect) -> Attempt:
        body = self._body(request, dialect)
        return await self._transport.exchange(body, read_completion, join_chunks)

    async def close(self) -> None:
        await self._transport.close()

    def _body(self, request: Request, dialect: Dialect) -> dict[str, Any]:
        options, messages = self._options, with_breakpoints(request, dialect.cache_marks)
        body: dict[str, Any] = {"model": options.model, "messages": messages}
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
        if dialect.cache_marks == "openai":
            body["prompt_cache_key"] = request.cache_key
            if request.history:
                # The implicit breakpoint would pay to cache the question, which never repeats.
                body["prompt_cache_options"] = {"mode": "explicit"}
        return body | self._extra_body  # type: ignore[no-any-return]


def _openai_headers() -> dict[str, str]:
    """The headers that OpenAI's SDK takes from the environment. They go where its key goes."""
    lines = os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()
    pairs = [line.split(":", 1) for line in lines if ":" in line]
    pairs.append(["OpenAI-Organization", os.environ.get("OPENAI_ORG_ID", "")])
    pairs.append(["OpenAI-Project", os.environ.get("OPENAI_PROJECT_ID", "")])
    return {name.strip(): value.strip() for name, value in pairs if value.strip()}
