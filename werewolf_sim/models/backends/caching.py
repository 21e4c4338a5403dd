"""Cache breakpoints, for providers that reuse a prompt only up to a marked content block.

The public record only ever grows, so each of its lines becomes a block. Whatever an earlier call
cached then ends at a block of this one, whichever seat made that call.
"""

import re
from typing import Any

from werewolf_sim.models.backends.base import Request

_MARKS = {
    "openai": {"prompt_cache_breakpoint": {"mode": "explicit"}},
    "anthropic": {"cache_control": {"type": "ephemeral"}},
}
# The record's lines to mark, counted from its end. OpenAI matches at marks alone, and looks at the
# latest 80. Anthropic allows four, of which the rules take one, and looks 20 blocks back from each.
_MARKED_LINES = {"openai": range(79), "anthropic": (0, 20, 40)}


def with_breakpoints(request: Request, style: str) -> list[dict[str, Any]]:
    """The request's messages with the same text, marked in the way of the provider `style`."""
    messages: list[dict[str, Any]] = [dict(message) for message in request.messages]
    if style == "none":
        return messages
    for message in messages:
        text = message.get("content")
        if not (isinstance(text, str) and text.strip()):
            break
        if message.get("role") != "system":
            rest = text.removeprefix(request.history)
            if rest != text and rest.strip():
                message["content"] = [*_history_blocks(request.history, style), _block(rest)]
            break
        if message is messages[0]:
            message["content"] = [_block(text) | _MARKS[style]]
    return messages


def cache_fields(request: Request, style: str) -> dict[str, Any]:
    """What either of OpenAI's APIs takes beside the breakpoints."""
    if style != "openai":
        return {}
    # The implicit breakpoint would pay to cache the question, which never repeats.
    explicit = {"prompt_cache_options": {"mode": "explicit"}} if request.history else {}
    return {"prompt_cache_key": request.cache_key, **explicit}


def _history_blocks(history: str, style: str) -> list[dict[str, Any]]:
    # A line starts with its line break, so that the last block is unchanged when more follow.
    lines = re.split(r"(?<=\S)(?=[^\S\n]*\n)", history)
    return [
        _block(line) | (_MARKS[style] if len(lines) - number in _MARKED_LINES[style] else {})
        for number, line in enumerate(lines, 1)
    ]


def _block(text: str) -> dict[str, Any]:
    return {"type": "text", "text": text}
