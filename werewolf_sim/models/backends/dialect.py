"""Finding the form of request that a server takes, from what it says of the forms it refuses."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from werewolf_sim.models.backends.base import Dialect, Fault

_NEXT_MODE = {"schema": "object", "object": "none"}


class DialectChange(NamedTuple):
    """A dialect to try next. `note` completes "The server ..." if it works."""

    dialect: Dialect
    note: str


class _Quirk(NamedTuple):
    """If a refusal matches `complaint` and the request `has` the cause, `changes` remove it."""

    complaint: str
    has: Callable[[dict[str, Any]], object]
    changes: dict[str, Any]
    note: str


_QUIRKS = (
    _Quirk(
        r"temperature",
        lambda sent: "temperature" in sent,
        {"takes_temperature": False},
        "refused temperature, so none is sent",
    ),
    _Quirk(
        r"max_tokens",
        lambda sent: "max_tokens" in sent,
        {"cap_name": "max_completion_tokens"},
        "refused max_tokens, so the cap is sent as max_completion_tokens",
    ),
    _Quirk(
        r"enable_thinking",
        lambda sent: "enable_thinking" not in sent,
        {"must_not_think": True},
        "needs enable_thinking = false, which is sent",
    ),
    _Quirk(
        r"stream_options|include_usage",
        lambda sent: "stream_options" in sent,
        {"takes_stream_options": False},
        "refused stream_options, so it may not report tokens",
    ),
    _Quirk(
        r"only.{0,20}stream|stream.{0,30}(true|required)|non-streaming|(仅|只)支持流式",
        lambda sent: not sent.get("stream"),
        {"stream": True},
        "answers only as a stream, so replies are streamed",
    ),
    _Quirk(
        r"verified to stream|stream.{0,20}not (supported|allowed)|not support.{0,20}stream",
        lambda sent: sent.get("stream"),
        {"stream": False},
        "refused to stream, so replies come whole",
    ),
    _Quirk(
        r"reasoning.summar|thinking",
        lambda sent: "summary" in sent.get("reasoning", ()) or "thinking" in sent,
        {"gives_summaries": False},
        "refused to summarise its thinking, so none is stored",
    ),
    _Quirk(
        r"prompt_cache|cache_control",
        lambda sent: True,
        {"cache_marks": "none"},
        "refused cache breakpoints, so none are sent",
    ),
)


def named_change(
    dialect: Dialect, sent: dict[str, Any], fault: Fault, proven: bool
) -> DialectChange | None:
    """The change that a refusal's words suggest. `proven` means that this form has worked before."""
    complaint = fault.message.lower()
    for quirk in _QUIRKS:
        changed = dialect._replace(**quirk.changes)
        if changed != dialect and quirk.has(sent) and re.search(quirk.complaint, complaint):
            return DialectChange(changed, quirk.note)
    about_mode = (
        r"response_?format" if proven else r"response_?format|json|schema|grammar|structured"
    )
    return _lower_json_mode(dialect, sent) if re.search(about_mode, complaint) else None


def guessed_change(dialect: Dialect, sent: dict[str, Any], fault: Fault) -> DialectChange | None:
    """A plainer form to try after a refusal that names no cause. Success is the only evidence."""
    if fault.status not in (400, 404, 422):
        return None
    if dialect.cache_marks != "none":
        return DialectChange(dialect._replace(cache_marks="none"), _QUIRKS[-1].note)
    whole = DialectChange(
        dialect._replace(stream=False), "refused to stream, so replies come whole"
    )
    return _lower_json_mode(dialect, sent) or (whole if dialect.stream else None)


def _lower_json_mode(dialect: Dialect, sent: dict[str, Any]) -> DialectChange | None:
    if "response_format" in sent or "format" in sent.get("text", ()):
        mode = _NEXT_MODE[dialect.json_mode]
    elif "format" in sent.get("output_config", ()) and dialect.json_mode == "schema":
        mode = "none"  # Anthropic has no mode between the two.
    else:
        return None
    note = f"refused the JSON mode {dialect.json_mode!r}, so {mode!r} is used"
    return DialectChange(dialect._replace(json_mode=mode), note)
