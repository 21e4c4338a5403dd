"""The keys that describe a model agent in an experiment."""

import os
import re
from hashlib import sha256
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field, JsonValue, field_validator

from werewolf_sim.base.api_keys import (
    HIDDEN,
    Secrets,
    expand,
    keys_in,
    keys_in_path,
    keys_in_source,
    looks_like_key,
)
from werewolf_sim.base.errors import InputError
from werewolf_sim.language.prompter import PromptStyle, Style
from werewolf_sim.models.addresses import checked_url, is_azure, is_private, server_of
from werewolf_sim.models.providers import ANTHROPIC, OPENAI, PROVIDERS, Provider

TRANSFORMERS = "transformers"
SERVED = ("auto", "openai", "responses", "anthropic")
BACKENDS = (*SERVED, TRANSFORMERS)
# From their fifth generation, Claude models decline to write their reasoning into a reply.
_KEEPS_ITS_REASONING = re.compile(r"claude-[a-z]+-[5-9](?!\d)")
_OPENAI_REASONING_MODEL = re.compile(r"o\d|gpt-[5-9](?!.*chat)")
_CACHE_WRITE_MULTIPLE = 1.25  # OpenAI and Anthropic both charge this.
_HAS_OPENAI_BREAKPOINTS = re.compile(r"(^|/)gpt-(5\.([6-9]|\d\d)|[6-9])")
Effort = Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"]
Dollars = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class Price(BaseModel):
    """USD for a million tokens."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    input: Dollars
    output: Dollars
    cached_input: Dollars | None = None
    cache_write: Dollars | None = None

    def of(self, prompt: float, cached: float, completion: float, written: float = 0) -> float:
        """The cost of these tokens. `cached` and `written` are parts of `prompt`."""
        cached = min(cached, prompt)
        written = min(written, prompt - cached)
        read_price = self.input if self.cached_input is None else self.cached_input
        write_price = self.cache_write
        if write_price is None:
            write_price = self.input * _CACHE_WRITE_MULTIPLE
        fresh = (prompt - cached - written) * self.input
        return (
            fresh + cached * read_price + written * write_price + completion * self.output
        ) / 1e6


class ModelOptions(BaseModel):
    """The keys of a model agent. `docs/reference/models.md` explains each."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    # What shapes the model's play.
    model: str | None = Field(default=None, min_length=1)
    temperature: float | None = Field(default=None, ge=0, le=5)
    max_tokens: int | None = Field(default=None, ge=1, le=10_000_000)
    extra_body: dict[str, JsonValue] = {}
    reasoning_effort: Effort | None = None
    style: Style | None = None
    persona: str = Field(default="", max_length=10_000)
    templates: str | None = None
    beliefs: bool = False
    speech_words: int = Field(default=100, ge=1, le=10_000)
    context_tokens: int | None = Field(default=None, ge=256, le=100_000_000)
    json_mode: Literal["schema", "object", "none"] = "schema"
    reply_schema: Literal["auto", "fixed", "per_question"] = "auto"

    # How it is reached and paid for.
    backend: str = "auto"  # It is one of BACKENDS, or "file.py:Class".
    base_url: str | None = None
    api_key_env: str | None = None
    api_key_command: str | None = Field(default=None, min_length=1)
    headers: dict[str, str] = {}
    stream: bool | None = None
    cache_marks: Literal["auto", "openai", "anthropic", "none"] = "auto"
    concurrency: int = Field(default=8, ge=1, le=1000)
    server_concurrency: int | None = Field(default=None, ge=1, le=1000)
    requests_per_minute: float | None = Field(default=None, gt=0)
    timeout: float = Field(default=300, gt=0, le=86_400)
    retries: int = Field(default=5, ge=0, le=100)
    backoff: float = Field(default=1, ge=0, le=600)
    price: Price | None = None
    allow_unusable: bool = False

    @field_validator("base_url")
    @classmethod
    def _check_url(cls, url: str | None) -> str | None:
        return None if url is None else checked_url(url)

    @field_validator("base_url", "headers", "extra_body", "api_key_command")
    @classmethod
    def _check_not_redacted(cls, value: object) -> object:
        if HIDDEN in str(value):
            raise ValueError(f"a key was left out of this copy. Write ${{VARIABLE}} for {HIDDEN}")
        return value

    @field_validator("headers")
    @classmethod
    def _check_headers(cls, headers: dict[str, str]) -> dict[str, str]:
        if not all(re.fullmatch(r"[\w.-]+", name, re.ASCII) for name in headers):
            raise ValueError(
                'give each header as a name and a value, such as { X-Title = "study" }'
            )
        return headers

    @field_validator("api_key_env")
    @classmethod
    def _check_variable(cls, name: str | None) -> str | None:
        pasted = name and looks_like_key(name) and not name.isupper()
        if name is not None and (pasted or not re.fullmatch(r"[A-Za-z_]\w{0,63}", name)):
            raise ValueError("give the name of an environment variable, not the key itself")
        return name

    @field_validator("extra_body")
    @classmethod
    def _check_extra_body(cls, body: dict[str, Any]) -> dict[str, Any]:
        if "stream" in body:
            raise ValueError("move stream = true out of it, to the agent's own table")
        for key in ("model", "messages", "n", "response_format"):
            if key in body:
                raise ValueError(f"leave out {key!r}, which the client sets")
        return body

    @property
    def keeps_its_reasoning(self) -> bool:
        """Whether the model gives its reasoning only as a summary of its thinking."""
        return _KEEPS_ITS_REASONING.search(self.model or "") is not None

    @property
    def prompt_style(self) -> PromptStyle:
        style = self.style or ("direct" if self.keeps_its_reasoning else "reasoned")
        asks = style == "reasoned" or (style == "coached" and not self.keeps_its_reasoning)
        return PromptStyle(
            style, self.persona, self.beliefs, self.speech_words, self.templates, asks
        )

    @property
    def prefix(self) -> Provider | None:
        """The provider that the model's name starts with, unless a server is given in another way."""
        name, slash, _ = (self.model or "").partition("/")
        is_given = self.base_url or self.backend != "auto" or os.environ.get("OPENAI_BASE_URL")
        return PROVIDERS.get(name) if slash and not is_given else None

    @property
    def served_model(self) -> str:
        """The server's own name for the model."""
        model = self.model or ""
        return model.partition("/")[2] if self.prefix else model

    @property
    def provider(self) -> Provider:
        """Whose variables give the key and the address."""
        elsewhere = self.base_url or os.environ.get("OPENAI_BASE_URL")
        is_claude = (self.model or "").startswith("claude-") and not elsewhere
        speaks_messages = urlsplit(self.base_url or "").path.endswith(
            ("/anthropic", "/anthropic/v1")
        )
        if self.backend == "anthropic" or (
            self.backend == "auto"
            and (is_claude or (speaks_messages and is_azure(self.base_url or "")))
        ):
            return ANTHROPIC
        return self.prefix or OPENAI

    @property
    def api(self) -> str:
        """The backend that `backend` stands for. Only the Responses API gives OpenAI's reasoning."""
        if self.backend != "auto":
            return self.backend
        if self.provider == ANTHROPIC:
            return "anthropic"
        reasons = self.url == OPENAI.url and _OPENAI_REASONING_MODEL.match(self.served_model)
        return "responses" if reasons else "openai"

    @property
    def is_served(self) -> bool:
        """Whether an SDK sends its requests. Any other backend is called in this process."""
        return self.backend in SERVED

    @property
    def streams(self) -> bool:
        """A stream shows that a hosted model is still thinking, and keeps gateways from hanging up."""
        return not is_private(self.url) if self.stream is None else self.stream

    @property
    def url(self) -> str:
        if not self.is_served:
            return "http://localhost"
        variable = f"{self.provider.name}_BASE_URL"
        url = expand(self.base_url) or os.environ.get(variable) or self.provider.url
        try:
            return checked_url(url)
        except ValueError as error:
            raise InputError(f"{'base_url' if self.base_url else variable}: {error}.") from None

    @property
    def server(self) -> str:
        """Where the model is reached, for people to read. It shows no key and no variable's value."""
        if not self.is_served:
            return self.backend.rpartition("/")[2]
        return str(self.secrets().redact(self.base_url or self.url)).partition("://")[2] or str(
            self.base_url
        )

    @property
    def address_digest(self) -> str:
        """Equal for two spellings of one address, and after a key in it is renewed."""
        path = self.secrets().redact(urlsplit(self.url).path)
        address = (server_of(self.url), path) if self.is_served else self.server
        return sha256(repr(address).encode()).hexdigest()[:8]

    @property
    def breakpoints(self) -> str:
        """Whose kind of cache breakpoint to send. Other providers cache any repeated start."""
        if self.cache_marks != "auto" or not self.is_served:
            return self.cache_marks if self.is_served else "none"
        if self.api == "anthropic" or "claude-" in (self.model or ""):
            return "anthropic"
        return "openai" if _HAS_OPENAI_BREAKPOINTS.search(self.model or "") else "none"

    @property
    def schema_per_question(self) -> bool:
        """A local server can hold a model to the legal moves; a hosted one caches by schema."""
        if self.reply_schema != "auto":
            return self.reply_schema == "per_question"
        if not self.is_served:
            return self.backend == TRANSFORMERS
        return is_private(self.url) and self.breakpoints == "none"

    @property
    def key_variable(self) -> str | None:
        # A provider's key must never go to a server that merely has a base_url.
        return self.api_key_env or (None if self.base_url else f"{self.provider.name}_API_KEY")

    def secrets(self, *more: str | None) -> Secrets:
        """Every key that this agent's settings hold or name."""
        url = self.base_url or os.environ.get(f"{self.provider.name}_BASE_URL", "")
        return Secrets(
            [
                os.environ.get(self.key_variable or "", "").strip(),
                *keys_in([self.headers, self.extra_body]),
                *keys_in_path(url),
                *keys_in_source(self.api_key_command or ""),
                *more,
            ]
        )

    def api_key(self, agent: str) -> str | None:
        variable = self.key_variable
        key = os.environ.get(variable, "").strip() if variable else ""
        is_hosted = self.url == self.provider.url and not is_private(self.url)
        if not (key or self.api_key_command) and (self.api_key_env or is_hosted):
            fix = (
                f"Set {variable}"
                if variable
                else f'Add api_key_env = "{self.provider.name}_API_KEY"'
            )
            raise InputError(
                f"Agent {agent!r} has no API key. {fix}, or give a local server's base_url."
            )
        if not (key.isascii() and key.isprintable()):
            raise InputError(f"{variable} holds characters that no API key has. Set it again.")
        return key or None


OPERATIONAL = frozenset(
    (
        *("backend", "base_url", "api_key_env", "api_key_command", "headers"),
        *("stream", "cache_marks"),
        *("concurrency", "server_concurrency", "requests_per_minute", "timeout"),
        *("retries", "backoff", "price", "allow_unusable"),
    )
)
