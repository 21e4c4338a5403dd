"""Requests, completions and faults in a form that belongs to no provider."""

from typing import Any, Literal, NamedTuple, Protocol

from msgspec import Struct

from werewolf_sim.language.tokens import Messages

FaultKind = Literal[
    # Try again.
    "transient", "unreachable",
    # Stop the run. "tier" is a single request that is over the account's rate limit.
    "key", "credit", "quota", "tier", "backend",
    # The outcome of this one prompt.
    "overflow", "filtered", "cut_off", "malformed",
    # The server objects, and only further evidence can say to what.
    "rejected",
]  # fmt: skip
# The outcome of a request that asked a model to write out its reasoning, if it declines.
REASONING_EXTRACTION = "reasoning_extraction"

FAILED = "failed"  # The outcome with which a backend reads a reply that the server gave up on.


class Request(NamedTuple):
    """`history` is the start of the first user message that later prompts will repeat.

    Requests with one `cache_key` share their start, so a provider should route them together.
    """

    messages: Messages
    schema: dict[str, Any] | None = None
    max_tokens: int | None = None
    history: str = ""
    cache_key: str = ""


class Completion(Struct, frozen=True, omit_defaults=True):
    """A model's reply. A count of None is unknown, not zero.

    `prompt_tokens` includes those read from and written to the cache, and `completion_tokens`
    includes the reasoning. `misplaced` means that the answer came in a field meant for another use.
    """

    outcome: str
    text: str = ""
    thinking: str = ""
    model: str | None = None
    prompt_tokens: int | None = None
    cached_tokens: int | None = None
    cache_write_tokens: int | None = None
    completion_tokens: int | None = None
    reasoning_tokens: int | None = None
    cost: float | None = None
    misplaced: bool = False
    service_tier: str | None = None
    speed: str | None = None
    is_final: bool = False  # The prompt has failed repeatedly, so asking again would be futile.


class Fault(NamedTuple):
    """An answer that is no completion. `text` is what the model wrote, if the server says.

    `usage` holds the tokens and cost of a reply that failed midway. `hint` is the cause that the
    message's words suggest.
    """

    kind: FaultKind
    message: str
    retry_after: float | None = None
    maybe_billed: bool = False
    status: int | None = None
    text: str = ""
    usage: Completion | None = None
    hint: str | None = None
    may_retry: bool = True


class Dialect(NamedTuple):
    """The form of request that one server takes."""

    json_mode: str
    stream: bool = False
    cache_marks: str = "none"
    cap_name: str = "max_tokens"  # Ollama honours no other name.
    takes_temperature: bool = True
    takes_stream_options: bool = True
    must_not_think: bool = False
    gives_summaries: bool = True


class Attempt(NamedTuple):
    """What came of one request, with the bodies as they were sent and received, less any key."""

    result: Completion | Fault
    sent: dict[str, Any]
    received: Any = None


class Backend(Protocol):
    """Sends a request in one kind of server's format, and reads its reply."""

    default_max_tokens: int | None  # The cap to send if the agent sets none.

    async def send(self, request: Request, dialect: Dialect) -> Attempt:
        """Send the request once. A failure is returned as a Fault, and never raised."""

    async def close(self) -> None: ...
