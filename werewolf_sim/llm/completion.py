"""A chat completion, read from its body. The SDK does not validate one."""

import json
import re
from typing import Annotated, Any, NamedTuple

from pydantic import BaseModel, Field, OnErrorOmit, ValidationError, WrapValidator

_THOUGHT = re.compile(r"<(think|thinking)>(.*?)(?:</\1>|\Z)", re.DOTALL | re.IGNORECASE)
_THOUGHT_END = re.compile(r"</think(?:ing)?>", re.IGNORECASE)


def _or_none(value: Any, validate: Any) -> Any:
    try:
        return validate(value)
    except ValidationError:
        return None


# A paid reply is not thrown away because a detail of its usage is odd.
_Lenient = WrapValidator(_or_none)
_Count = Annotated[Annotated[int, Field(ge=0, lt=2**40)] | None, _Lenient]
_Text = Annotated[str | None, _Lenient]


class _Details(BaseModel):
    cached_tokens: _Count = None


class _Usage(BaseModel):
    prompt_tokens: _Count = None
    completion_tokens: _Count = None
    total_tokens: _Count = None
    prompt_cache_hit_tokens: _Count = None
    prompt_tokens_details: Annotated[_Details | None, _Lenient] = None
    cost: Annotated[Annotated[float, Field(ge=0, lt=1e6)] | None, _Lenient] = None


class _Part(BaseModel):
    text: str


class _Message(BaseModel):
    content: str | list[OnErrorOmit[_Part]] | None = None
    refusal: _Text = None
    reasoning: _Text = None
    reasoning_content: _Text = None


class _Choice(BaseModel):
    message: _Message | None = None
    finish_reason: _Text = None


class _Body(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    model: _Text = None
    usage: Annotated[_Usage | None, _Lenient] = None


class Completion(NamedTuple):
    outcome: str
    text: str = ""
    thinking: str = ""
    model: str | None = None
    prompt_tokens: int | None = None
    cached_tokens: int | None = None
    completion_tokens: int | None = None
    cost: float | None = None


def clean_json(body: str) -> Any:
    """The body's JSON with any lone surrogate replaced, or None."""
    try:
        return json.loads(json.dumps(json.loads(body), ensure_ascii=False).encode(errors="replace"))
    except (ValueError, RecursionError):
        return None


def read_completion(data: object) -> Completion | None:
    """None if this is no completion, which is the server's fault and never the model's."""
    try:
        body = _Body.model_validate(data)
    except ValidationError:
        return None
    choice, usage = body.choices[0], body.usage or _Usage()
    finish = (choice.finish_reason or "").lower()
    filtered = any(word in finish for word in ("filter", "safety", "prohibited", "recitation"))
    cut_off = finish in ("length", "max_tokens")
    if finish in ("error", "insufficient_system_resource", "abort"):
        return None
    if choice.message is None and not (filtered or cut_off):
        return None

    message = choice.message or _Message()
    content = message.content or ""
    if not isinstance(content, str):
        content = "".join(part.text for part in content)
    text, inline = split_thinking(content)
    if filtered:
        outcome = "filtered"
    elif message.refusal or finish == "refusal":
        outcome, text = "refused", message.refusal or text
    else:
        outcome = "cut_off" if cut_off else "ok" if text else "empty"

    cached = (usage.prompt_tokens_details or _Details()).cached_tokens
    written = usage.completion_tokens
    if written is not None and usage.total_tokens and usage.prompt_tokens:
        # Gemini bills its thinking but counts it in the total alone.
        written = max(written, usage.total_tokens - usage.prompt_tokens)
    return Completion(
        outcome,
        text,
        (message.reasoning_content or message.reasoning or inline).strip(),
        body.model,
        usage.prompt_tokens,
        usage.prompt_cache_hit_tokens if cached is None else cached,
        written,
        usage.cost,
    )


def split_thinking(content: str) -> tuple[str, str]:
    """The answer, and the thinking that came before it.

    A reply that starts as JSON is left whole: tags inside its fields are dealt with field by field.
    """
    if content.lstrip().startswith(("{", "```")):
        return content.strip(), ""
    return without_thoughts(content)


def without_thoughts(text: str) -> tuple[str, str]:
    """Also takes a thought that is never closed, or whose opening tag was in the chat template."""
    thoughts = [found[2] for found in _THOUGHT.finditer(text)]
    *unopened, rest = _THOUGHT_END.split(_THOUGHT.sub("", text))
    return rest.strip(), "\n".join(unopened + thoughts).strip()
