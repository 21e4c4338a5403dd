"""What a model's tokens cost: the experiment's own price, or that in the genai-prices table."""

import re
from typing import Any, NamedTuple

from werewolf_sim.models.addresses import is_private
from werewolf_sim.models.backends.base import Completion
from werewolf_sim.models.options import TRANSFORMERS, ModelOptions, Price

# Nobody else hosts these models, so a gateway or a local proxy pays their makers' prices.
_MAKERS = {"openai": r"gpt-\d|o\d(-|$)", "anthropic": r"claude-", "google": r"gemini-"}


_TIERS = ("service_tier", "speed")


class Quote(NamedTuple):
    """A price, and where it comes from."""

    price: Price
    source: str

    def record(self) -> dict[str, Any]:
        return self.price.model_dump(exclude_none=True) | {"source": self.source}


def quote(
    options: ModelOptions, prompt_tokens: float = 0, said: Completion | None = None
) -> Quote | None:
    """The price now, of the model and the tier that `said` answered, or else of those asked for."""
    if options.price:
        return Quote(options.price, "the experiment")
    if options.backend == TRANSFORMERS or (options.prefix and is_private(options.provider.url)):
        return Quote(Price(input=0, output=0), "a model on your own machine")
    asked = {key: value for key in _TIERS if isinstance(value := options.extra_body.get(key), str)}
    tier = asked | {key: value for key in _TIERS if (value := getattr(said, key, None))}
    for model in dict.fromkeys(filter(None, [said.model if said else None, options.served_model])):
        providers = [{"provider_id": name} for name, ids in _MAKERS.items() if re.match(ids, model)]
        if not is_private(options.url):
            providers.insert(0, {"provider_api_url": options.url})
        for provider in providers:
            if listed := _listed(model, tier, provider, prompt_tokens):
                return listed
    return None


def _listed(
    model: str, tier: dict[str, Any], provider: dict[str, Any], prompt_tokens: float
) -> Quote | None:
    """In the table a price can depend on the hour and on the prompt's length."""
    import genai_prices
    from genai_prices.types import TieredPrices

    try:
        found = genai_prices.calc_price(
            genai_prices.Usage(), model, price_context=tier or None, **provider
        )
    except LookupError:
        return None

    def rate(name: str) -> float | None:
        listed = getattr(found.model_price, name)
        if isinstance(listed, TieredPrices):
            reached = [tier.price for tier in listed.tiers if prompt_tokens > tier.start]
            listed = reached[-1] if reached else listed.base
        return None if listed is None else float(listed)

    fresh, written = rate("input_mtok"), rate("cache_write_mtok")
    if fresh is None and not found.model.id.endswith(":free"):
        return None
    price = Price(
        input=fresh or 0,
        output=rate("output_mtok") or 0,
        cached_input=rate("cache_read_mtok"),
        cache_write=fresh if written is None else written,
    )
    entry = f"{found.provider.id}/{found.model.id}"
    return Quote(price, f"genai-prices {genai_prices.__version__}, {entry}")
