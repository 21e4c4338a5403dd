"""A run's estimate in words."""

from collections.abc import Iterator

from werewolf_sim.display.report_tables import price_words
from werewolf_sim.runner.estimate import SECONDS_TO_START, TOKENS_A_SECOND, Estimate, Outlook


def estimate_lines(estimates: dict[str, Estimate], unit: str = "games") -> Iterator[str]:
    """`unit` is "games", "positions" or "questions"."""
    if not estimates:
        yield "No agent calls a model: 0 calls, 0 tokens, no cost."
        return
    for name, own in estimates.items():
        yield f"\n{name}\n  {unit}: {own.calls.pieces:,}\n  calls: about {_rounded(own.calls.calls)}"
        yield (
            f"  prompt tokens: about {_rounded(own.calls.prompt)}, "
            f"of which {_rounded(own.calls.cached)} can be cached"
        )
        if own.quote:
            yield f"  USD a million tokens: {price_words(own.quote.record())}"
        for outlook in own.outlooks:
            yield f"  {outlook.basis}:\n    completion tokens: about {_rounded(outlook.completion_tokens)}"
            yield f"    cost: {_cost(outlook)}\n    time: about {_duration(outlook.seconds)}"
    source = "games that bots rehearsed" if unit == "games" else f"a sample of the {unit}"
    yield (
        f"\nEstimated from {source} with the real prompts. Re-asks and an agent's "
        f"own extra calls come on top. Until the run has stored calls, each is taken to last "
        f"{SECONDS_TO_START} s and then to write {TOKENS_A_SECOND} tokens a second."
    )


def _cost(outlook: Outlook) -> str:
    if outlook.cost_cached is None or outlook.cost_uncached is None:
        return "unknown, as it has no price"
    digits = 2 if outlook.cost_cached >= 0.1 else 3
    return (
        f"${outlook.cost_cached:,.{digits}f} with cache hits, "
        f"${outlook.cost_uncached:,.{digits}f} without"
    )


def _duration(seconds: float) -> str:
    for unit, length in (("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"{_rounded(seconds / length)} {unit}"
    return f"{_rounded(seconds)} seconds"


def _rounded(number: float) -> str:
    return f"{float(f'{number:.2g}'):,.0f}"
