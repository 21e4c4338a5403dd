"""The base class of a user's own backend. The run stores, retries and budgets its calls."""

from collections.abc import Awaitable
from typing import Any, ClassVar, NamedTuple


class Generation(NamedTuple):
    """A model's reply, with what is known of it. A count of None is unknown, and `cost` is in USD."""

    text: str
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    cut_off: bool = False
    thinking: str = ""
    cost: float | None = None


class Backend:
    """An agent with `backend = NAME` has one instance. Its keys are set before `__init__` runs.

    `generate` may be plain or `async`, and is called up to `concurrency` times at once.
    """

    name: ClassVar[str]
    model: str
    temperature: float | None
    reasoning_effort: str | None
    extra_body: dict[str, Any]

    def generate(
        self, messages: list[dict[str, str]], schema: dict[str, Any] | None, max_tokens: int | None
    ) -> str | Generation | Awaitable[str | Generation]:
        """One reply. `schema` is the JSON Schema that it should fit, and may be ignored.

        Raise OverflowError if the prompt is too long, and ConnectionError or TimeoutError to be
        tried again. Any other error stops the run.
        """
        raise NotImplementedError(f"{type(self).__name__} needs a generate method")

    def close(self) -> Awaitable[None] | None:
        """Called when the run ends."""
        return None
