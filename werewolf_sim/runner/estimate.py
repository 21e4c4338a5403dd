"""What a run's model calls would cost, and how long they would take."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from werewolf_sim.experiment.plan import Plan
from werewolf_sim.experiment.roster import Roster, server_limits
from werewolf_sim.llm.addresses import server_of
from werewolf_sim.llm.prices import Quote, quote
from werewolf_sim.runner.rehearsal import Calls, Rehearsal
from werewolf_sim.store.rows import CallRow

# These are assumed of a model until the run has stored calls to go by.
THINKING_TOKENS, TOKENS_A_SECOND, SECONDS_TO_START = 1000, 50, 1
_FEWEST_CALLS_TO_GO_BY = 10
_MOST_DEALS, _MOST_GAMES = 12, 1200


class Outlook(NamedTuple):
    """What the calls come to if the model writes as `basis` says. Costs need a price."""

    basis: str
    completion_tokens: float
    seconds: float
    cost_cached: float | None
    cost_uncached: float | None


class Estimate(NamedTuple):
    """What a run is likely to take, before it is played."""

    games: int
    calls: Calls
    quote: Quote | None
    outlooks: list[Outlook]


def estimate(plan: Plan, numbers: list[int], stored: Iterable[CallRow] = ()) -> dict[str, Estimate]:
    """Each model agent's share of the games `numbers`. `stored` are the run's calls so far."""
    per_deal, rehearsal = len(plan.schedule.slots), Rehearsal(plan)
    deals = range(max(1, min(_MOST_DEALS, _MOST_GAMES // per_deal, plan.games // per_deal)))
    totals = {name: Calls() for name, entrant in plan.roster.items() if entrant.is_model}
    games: Counter[str] = Counter()
    for slot, count in Counter((number - 1) % per_deal for number in numbers).items():
        models = totals.keys() & plan.schedule.slots[slot]
        games.update(dict.fromkeys(models, count))
        for deal in deals if models else ():
            for name, calls in rehearsal.of_game(deal * per_deal + slot + 1).items():
                totals[name].add(calls, count / len(deals))
    rows = list(stored)
    return {
        name: priced(plan.roster, name, games[name], total, rows) for name, total in totals.items()
    }


def priced(
    roster: Roster, name: str, games: int, total: Calls, stored: Iterable[CallRow]
) -> Estimate:
    """What an agent's calls come to. `games` is the most that could be under way at once."""
    earlier = [
        (r.completion_tokens, r.seconds) for r in stored if r.agent == name and r.completion_tokens
    ]
    spec = roster[name].spec
    quoted = quote(spec, total.prompt / (total.calls or 1))
    # A game's calls come mostly one after another, so no more run at once than there are games.
    server_limit = server_limits(roster).get(server_of(spec.url), games)
    at_once = max(1, min(spec.concurrency, games, server_limit))
    spacing = 60 / spec.requests_per_minute if spec.requests_per_minute else 0

    def outlook(basis: str, tokens_a_call: float, seconds_a_call: float | None = None) -> Outlook:
        written = total.calls * tokens_a_call
        latency = seconds_a_call or SECONDS_TO_START + tokens_a_call / TOKENS_A_SECOND
        return Outlook(
            basis,
            written,
            total.calls * max(latency / at_once, spacing),
            quoted.price.of(total.prompt, total.cached, written, total.written) if quoted else None,
            quoted.price.of(total.prompt, 0, written) if quoted else None,
        )

    if len(earlier) >= _FEWEST_CALLS_TO_GO_BY:
        means = [sum(column) / len(earlier) for column in zip(*earlier, strict=True)]
        outlooks = [outlook(f"going by its {len(earlier):,} stored calls", *means)]
    else:
        plain = total.completion / (total.calls or 1)
        outlooks = [
            outlook("if it does not think", plain),
            outlook(f"if it thinks for {THINKING_TOKENS:,} tokens a call", plain + THINKING_TOKENS),
        ]
    return Estimate(games, total, quoted, outlooks)
