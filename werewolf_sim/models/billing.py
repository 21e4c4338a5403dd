"""What a call cost, and what the budget is charged where that is not known."""

from typing import NamedTuple

from werewolf_sim.language import tokens
from werewolf_sim.models.backends.base import Completion, Request
from werewolf_sim.models.options import ModelOptions
from werewolf_sim.models.prices import Quote, quote

# No tokenizer counts less than this share of our estimate, so a lower count is a placeholder.
_LEAST_CREDIBLE = 0.2


class Bill(NamedTuple):
    """`cost` is None if unknown. `charge` counts against the budget, and may be an estimate."""

    cost: float | None
    charge: float
    quote: Quote | None = None


def bill(options: ModelOptions, request: Request, said: Completion) -> Bill:
    """A cost or count of zero is not believed of a model that has a price."""
    if said.cost:
        return Bill(said.cost, said.cost)
    read = tokens.estimate_prompt(request.messages)
    quoted = quote(options, said.prompt_tokens or read, said)
    if quoted is None:
        return Bill(said.cost, 0)
    written = tokens.estimate(said.text + said.thinking)
    if said.outcome == "cut_off":
        written = max(written, request.max_tokens or 0)
    estimated = quoted.price.of(read, 0, max(written, said.completion_tokens or 0))
    if not said.prompt_tokens or said.completion_tokens is None:
        return Bill(None, estimated)
    if written and not said.completion_tokens:
        return Bill(None, estimated)
    cost = quoted.price.of(
        said.prompt_tokens,
        said.cached_tokens or 0,
        said.completion_tokens,
        said.cache_write_tokens or 0,
    )
    return Bill(cost, estimated if said.prompt_tokens < _LEAST_CREDIBLE * read else cost, quoted)
