"""A job's estimate in words: what it costs, what a budget buys, and how sure the result will be."""

from collections.abc import Iterator
from math import sqrt
from pathlib import Path
from typing import NamedTuple

from werewolf_sim.base.safe import for_terminal
from werewolf_sim.display.report_tables import price_words
from werewolf_sim.experiment.plan import Plan
from werewolf_sim.runner.estimate import (
    SECONDS_TO_START,
    TOKENS_A_SECOND,
    Estimate,
    Outlook,
    estimate,
    stored_calls,
    total_cost,
)
from werewolf_sim.runner.rehearsal import Rehearsal, games_left, rarest_role_share


class Work(NamedTuple):
    """A job's games, positions or questions. Each adds `trials` to the rate that `measure` names."""

    unit: str
    left: int
    done: int
    measure: str
    trials: float = 1


def plan_estimate(plan: Plan, folder: Path) -> str:
    left = games_left(plan, folder)
    estimates = estimate(plan.roster, Rehearsal(plan).of_games(left), stored_calls([folder]))
    measure = "an agent's win rate in its rarest role"
    work = Work("games", len(left), plan.games - len(left), measure, rarest_role_share(plan))
    size = f"{len(left):,} of {plan.games:,} games to play, {plan.schedule.per_deal} for each deal."
    if plan.margin is not None:
        size += "\nThat is the most: the run stops once its comparisons are decided."
    return f"{size}\n{estimate_text(estimates, work, plan.budget)}"


def estimate_text(estimates: dict[str, Estimate], work: Work, budget: float | None) -> str:
    lines = [*_by_agent(estimates, work.unit), *_totals(estimates, work, budget)]
    return for_terminal("\n".join(lines))


def _totals(estimates: dict[str, Estimate], work: Work, budget: float | None) -> Iterator[str]:
    cost, bought = total_cost(estimates), [work.left]
    if estimates:
        total = " to ".join(map(_dollars, cost)) if cost else "unknown, as a model has no price"
        yield f"\nTotal for {work.left:,} {work.unit}: {total}."
    if estimates and not cost and budget is not None:
        yield "A budget needs every model's price, so the real command would be refused."
        return
    if cost and cost[1] and budget is not None:
        money = max(0, budget - sum(own.spent for own in estimates.values()))
        bought = [min(work.left, int(work.left * money / (each or 1e-9))) for each in cost[::-1]]
        counts = " to ".join(f"{number:,}" for number in dict.fromkeys(bought))
        yield f"The budget of ${budget:g} has {_dollars(money)} left, which buys {counts} of them."
    # This is half the width of Wilson's interval at 50%.
    widths = (98 / sqrt((work.done + number) * work.trials + 3.84) for number in bought)
    reach = " to ".join(dict.fromkeys(f"±{width:.0f}" for width in widths))
    yield f"The 95% interval of {work.measure} will be about {reach} points."


def _by_agent(estimates: dict[str, Estimate], unit: str) -> Iterator[str]:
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
        f"\nEstimated from {source} with the real prompts. For a model with no stored calls, each "
        f"move is taken to need one call, and that to last "
        f"{SECONDS_TO_START} s and then to write {TOKENS_A_SECOND} tokens a second."
    )


def _cost(outlook: Outlook) -> str:
    if outlook.cost_cached is None or outlook.cost_uncached is None:
        return "unknown, as it has no price"
    return f"{_dollars(outlook.cost_cached)} with cache hits, {_dollars(outlook.cost_uncached)} without"


def _dollars(amount: float) -> str:
    return f"${amount:,.{2 if amount >= 0.1 else 3}f}"


def _duration(seconds: float) -> str:
    for unit, length in (("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"{_rounded(seconds / length)} {unit}"
    return f"{_rounded(seconds)} seconds"


def _rounded(number: float) -> str:
    return f"{float(f'{number:.2g}'):,.0f}"
