"""Telling why a server rejects a request: from what it has accepted before, and then by probes."""

from collections.abc import Awaitable, Callable
from math import ceil, inf
from typing import Literal

from msgspec import structs

from werewolf_sim.language import tokens
from werewolf_sim.models.backends.base import Completion, Request

Cause = Literal["overflow", "filtered", "server"]
# Sizes are estimated from characters, so they are compared with this much to spare.
_MARGIN = 1.1
_NEUTRAL_PROMPT = "This is a test of the connection. Reply with a short JSON object."


class History:
    """What one agent's server has taken and refused. A request's size counts its cap too."""

    def __init__(self) -> None:
        self._shortest: Request | None = None
        self._largest_accepted = 0.0
        self._smallest_overflow = inf
        self._most_tokens = 0
        # For replies that stopped for length: the prompt's tokens, by those of both together.
        self._length_stops: dict[int, int] = {}

    def passed_before(self, request: Request) -> None:
        """Keep the shortest request that is known to pass, which is the cheapest probe."""
        if not self._shortest or _size(request) < _size(self._shortest):
            self._shortest = request

    def accepted(self, request: Request) -> None:
        self._largest_accepted = max(self._largest_accepted, _size(request))

    def may_overflow(self, request: Request) -> bool:
        """A request that is shorter than one that was accepted did not overflow."""
        return _size(request) * _MARGIN > self._largest_accepted

    def must_overflow(self, request: Request) -> bool:
        return _size(request) >= self._smallest_overflow > self._largest_accepted

    def reread(self, request: Request, said: Completion) -> Completion:
        """A reply that stopped for length short of its cap ran into the end of the context.

        A server's own cap and a model that writes without end also stop it. The context shows in
        the sum of prompt and reply, which is then a round number, or the same for two prompts.
        """
        read, written = said.prompt_tokens or 0, said.completion_tokens or 0
        total, most = read + written, self._most_tokens
        self._most_tokens = max(most, total)
        if said.outcome != "cut_off" or not read or written >= (request.max_tokens or inf):
            return said
        is_context = _is_round(total) or self._length_stops.setdefault(total, read) != read
        # Where the reply is several times the prompt, a shorter prompt would make little room.
        is_full = is_context and total + 4 >= most and written <= 3 * read
        return structs.replace(said, outcome="overflow") if is_full else said

    async def diagnose(
        self, request: Request, passes: Callable[[Request], Awaitable[bool]]
    ) -> Cause:
        """Why a request is rejected again and again. `passes` sends a probe."""
        may_overflow = self.may_overflow(request)
        known = self._shortest or request._replace(
            messages=[{"role": "user", "content": _NEUTRAL_PROMPT}]
        )
        probes = [_shorter(request), known] if may_overflow and self._shortest else [known]
        for probe in probes:
            if await passes(probe._replace(history="", max_tokens=request.max_tokens)):
                break
        else:
            return "server"
        # A shorter prompt may pass for having lost what a filter objects to, so length is tested alone.
        if may_overflow and not await passes(_as_long_as(request, probe)):
            self._smallest_overflow = min(self._smallest_overflow, _size(request))
            return "overflow"
        return "filtered"


def _size(request: Request) -> float:
    return tokens.estimate_prompt(request.messages) + (request.max_tokens or 0)


def _is_round(count: int) -> bool:
    return count % 500 == 0 or (count + 2) % 512 <= 4


def _shorter(request: Request) -> Request:
    """The request with just the last quarter of each message but the rules."""
    messages = [
        each
        if each["role"] == "system"
        else each | {"content": str(each["content"])[-max(400, len(each["content"]) // 4) :]}
        for each in request.messages
    ]
    return request._replace(messages=messages)


def _as_long_as(request: Request, passing: Request) -> Request:
    """A request that is a little longer than `request`, made of text that is known to pass."""
    *earlier, last = passing.messages
    text = f"{last['content']}\n"
    missing = _MARGIN * tokens.estimate_prompt(request.messages) - tokens.estimate_prompt(earlier)
    length = max(len(text), ceil(len(text) * missing / tokens.estimate(text)))
    padded = (text * ceil(length / len(text)))[-length:].rstrip()
    return passing._replace(
        messages=[*earlier, last | {"content": padded}], history="", max_tokens=request.max_tokens
    )
