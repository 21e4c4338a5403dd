"""The keys that describe a model agent in an experiment."""

import ipaddress
import os
import re
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field, JsonValue, field_validator

from werewolf_sim.errors import InputError

OPENAI_URL = "https://api.openai.com/v1"
Dollars = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class Price(BaseModel):
    """USD for a million tokens."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    input: Dollars
    output: Dollars
    cached_input: Dollars | None = None

    def of(self, prompt_tokens: float, cached_tokens: float, completion_tokens: float) -> float:
        cached = min(cached_tokens, prompt_tokens)
        cached_price = self.input if self.cached_input is None else self.cached_input
        fresh = (prompt_tokens - cached) * self.input
        return (fresh + cached * cached_price + completion_tokens * self.output) / 1e6


class ModelOptions(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    # What shapes the model's play.
    model: str | None = Field(default=None, min_length=1)
    temperature: float | None = Field(default=None, ge=0, le=5)
    max_tokens: int | None = Field(default=None, ge=1, le=10_000_000)
    extra_body: dict[str, JsonValue] = {}
    style: Literal["direct", "reasoned", "coached"] = "reasoned"
    persona: str = Field(default="", max_length=10_000)
    templates: str | None = None
    beliefs: bool = False
    speech_words: int = Field(default=100, ge=1, le=10_000)
    context_tokens: int | None = Field(default=None, ge=256, le=100_000_000)
    json_mode: Literal["schema", "object", "none"] = "schema"
    reply_schema: Literal["auto", "fixed", "per_question"] = "auto"

    # How it is reached and paid for.
    base_url: str | None = None
    api_key_env: str | None = None
    concurrency: int = Field(default=8, ge=1, le=1000)
    requests_per_minute: float | None = Field(default=None, gt=0)
    timeout: float = Field(default=120, gt=0, le=86_400)
    retries: int = Field(default=5, ge=0, le=100)
    backoff: float = Field(default=1, ge=0, le=600)
    price: Price | None = None
    allow_unusable: bool = False

    @field_validator("base_url")
    @classmethod
    def _check_url(cls, url: str | None) -> str | None:
        return None if url is None else _checked_url(url)

    @field_validator("api_key_env")
    @classmethod
    def _check_variable(cls, name: str | None) -> str | None:
        if name is not None and not re.fullmatch(r"(?!gsk_|hf_|sk_|AIza)[A-Za-z_]\w{0,63}", name):
            raise ValueError("give the name of an environment variable, not the key itself")
        return name

    @field_validator("extra_body")
    @classmethod
    def _check_extra_body(cls, body: dict[str, Any]) -> dict[str, Any]:
        for key in ("model", "messages", "stream", "n", "response_format"):
            if key in body:
                raise ValueError(f"leave out {key!r}, which the client sets")
        return body

    @property
    def url(self) -> str:
        try:
            return self.base_url or _checked_url(os.environ.get("OPENAI_BASE_URL") or OPENAI_URL)
        except ValueError as error:
            raise InputError(f"OPENAI_BASE_URL: {error}.") from None

    @property
    def schema_per_question(self) -> bool:
        """A local server can hold a model to the legal moves; a hosted one caches by schema."""
        if self.reply_schema != "auto":
            return self.reply_schema == "per_question"
        host = urlsplit(self.url).hostname or ""
        try:
            return ipaddress.ip_address(host).is_private
        except ValueError:
            return host == "localhost"

    @property
    def key_variable(self) -> str | None:
        # OpenAI's key must never go to a server that merely has a base_url.
        return self.api_key_env or (None if self.base_url else "OPENAI_API_KEY")

    def api_key(self, agent: str) -> str | None:
        variable = self.key_variable
        key = os.environ.get(variable, "").strip() if variable else ""
        if not key and (self.api_key_env or self.url == OPENAI_URL):
            fix = f"Set {variable}" if variable else 'Add api_key_env = "OPENAI_API_KEY"'
            raise InputError(
                f"Agent {agent!r} has no API key. {fix}, or give a local server's base_url."
            )
        if not (key.isascii() and key.isprintable()):
            raise InputError(f"{variable} holds characters that no API key has. Set it again.")
        return key or None


OPERATIONAL = frozenset(
    (
        *("base_url", "api_key_env", "concurrency", "requests_per_minute", "timeout"),
        *("retries", "backoff", "price", "allow_unusable"),
    )
)


def _checked_url(url: str) -> str:
    parts = urlsplit(url.strip())
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("give an address such as http://127.0.0.1:8080/v1")
    if "@" in parts.netloc or parts.query:
        raise ValueError("leave keys and passwords out of the address, and use api_key_env")
    return parts.geturl().rstrip("/").removesuffix("/chat/completions")
