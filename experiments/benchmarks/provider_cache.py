"""A prompt cache that bills as OpenAI (from GPT-5.6) and Anthropic document that theirs do.

Both reuse a prompt only up to a content block that an earlier request marked, and only from 1,024
tokens. The reply's schema is a part of the prefix. Tokens are estimated from characters.
"""

import json
from hashlib import sha256
from typing import NamedTuple

SHORTEST = 1024


class Billed(NamedTuple):
    prompt: int
    read: int
    written: int
    entries: set[str]


class ProviderCache:
    def __init__(self) -> None:
        self._entries: set[str] = set()

    def look_up(self, request: dict) -> Billed:
        blocks = [("system", block) for block in request.get("system", [])]
        for message in request["messages"]:
            content = message["content"]
            parts = [{"text": content}] if isinstance(content, str) else content
            blocks += [(message["role"], part) for part in parts]
        scope = ("model", "prompt_cache_key", "response_format", "output_config")
        digest, prefixes, length = sha256(json.dumps([*map(request.get, scope)]).encode()), [], 0
        for role, block in blocks:
            digest.update(json.dumps([role, block["text"]]).encode())
            length += len(block["text"])
            prefixes.append((digest.hexdigest(), length // 4))

        if "claude" in request["model"]:
            writes = [n for n, (_, block) in enumerate(blocks) if "cache_control" in block]
            if len(writes) > 4:
                raise ValueError("Anthropic allows four breakpoints")
            reads = [n - back for n in writes for back in range(min(20, n + 1))]
        else:
            marks = [n for n, (_, block) in enumerate(blocks) if "prompt_cache_breakpoint" in block]
            if request.get("prompt_cache_options", {}).get("mode") != "explicit":
                marks.append(len(blocks) - 1)
            reads, writes = marks[-80:], marks[-4:]
        read = max((prefixes[n][1] for n in reads if prefixes[n][0] in self._entries), default=0)
        entries = dict(prefixes[n] for n in writes if prefixes[n][1] >= SHORTEST)
        return Billed(length // 4, read, max(read, *entries.values(), 0) - read, set(entries))

    def store(self, billed: Billed) -> None:
        """Call this when the reply is sent: requests in flight together do not share entries."""
        self._entries |= billed.entries


def reply_body(request: dict, text: str, billed: Billed) -> dict:
    """A reply in Anthropic's form if the request has its `system` field, and else in OpenAI's."""
    if "system" in request:
        usage = {
            "input_tokens": billed.prompt - billed.read - billed.written,
            "cache_read_input_tokens": billed.read,
            "cache_creation_input_tokens": billed.written,
            "output_tokens": len(text) // 4,
        }
        return {
            "content": [{"type": "text", "text": text}],
            "stop_reason": "end_turn",
            "usage": usage,
        }
    usage = {
        "prompt_tokens": billed.prompt,
        "completion_tokens": len(text) // 4,
        "prompt_tokens_details": {
            "cached_tokens": billed.read,
            "cache_write_tokens": billed.written,
        },
    }
    return {"choices": [{"message": {"content": text}, "finish_reason": "stop"}], "usage": usage}
