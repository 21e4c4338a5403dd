"""What each model agent's calls took and cost, also in games that are not finished."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from werewolf_sim.store.reader import Reader
from werewolf_sim.store.rows import CallRow

_SUMMED = (
    *("prompt_tokens", "cached_tokens", "completion_tokens", "cost"),
    *("cache_write_tokens", "reasoning_tokens", "repairs", "dropped_statements"),
)
COLUMNS = [
    *("agent", "served_by", "calls", "outcomes", "shortened", *_SUMMED[:4]),
    *("unknown_cost_calls", "cost_per_seat", "median_seconds", "p95_seconds"),
    *(*_SUMMED[4:], "prices"),
]


def usage(runs: Sequence[Reader]) -> pd.DataFrame:
    """A sum is empty if no call reported its part. `unknown_cost_calls` are not in `cost`.

    `cost_per_seat` counts a reply of unknown cost at the mean of the others.
    """
    agents: dict[str, _Usage] = defaultdict(_Usage)
    counted: set[CallRow] = set()  # A copy of a run has the same calls, which were paid for once.
    for run in runs:
        finished, is_a_copy = run.game_numbers(), False
        for call in run.calls():
            if call in counted:
                is_a_copy = True
                continue
            if len(runs) > 1:
                counted.add(call)
            own = agents[call.agent]
            own.outcomes[call.outcome] += 1
            own.models.add(call.model)
            own.seconds.append(call.seconds)
            own.shortened += call.rounds_left_out > 0
            own.unknown += call.cost is None
            own.sums.update(
                {key: value for key in _SUMMED if (value := getattr(call, key)) is not None}
            )
            if call.game in finished:
                own.seats.add((id(run), call.game, call.seat))
                own.costs_in_games.append(np.nan if call.cost is None else call.cost)
        for agent, count in () if is_a_copy else run.unanswered_by_agent().items():
            agents[agent].unknown += count
        for agent in agents.keys() & run.meta.prices.keys():
            known = agents[agent].prices
            known += [price for price in run.meta.prices[agent] if price not in known]
    return pd.DataFrame(
        [{"agent": name} | own.row() for name, own in agents.items()], columns=COLUMNS
    )


def cut_prompt_notes(run: Reader) -> Iterator[str]:
    """A ceiling shows only after several prompts, and the replies to the first ones have been used."""
    games: dict[str, list[int]] = defaultdict(list)
    for call in run.last_calls_with("truncated"):
        if run.has_game(call.game) or not run.meta.planned:
            games[call.agent].append(call.game)
    for agent, own in games.items():
        numbers = ", ".join(map(str, sorted(set(own))[:20]))
        yield (
            f"{len(own):,} of {agent}'s replies were used before the server was found to have cut "
            f"their prompts. Their calls are marked truncated, in these games: {numbers}."
        )


class _Usage:
    def __init__(self) -> None:
        self.outcomes: Counter[str] = Counter()
        self.sums: Counter[str] = Counter()
        self.models: set[str | None] = set()
        self.seconds: list[float] = []
        self.seats: set[tuple[int, int, int]] = set()
        self.prices: list[dict[str, Any]] = []
        self.costs_in_games: list[float] = []
        self.shortened = self.unknown = 0

    def row(self) -> dict[str, Any]:
        median, slow = np.quantile(self.seconds or [np.nan], [0.5, 0.95])
        costs = pd.Series(self.costs_in_games, dtype=float)
        return {
            "served_by": ", ".join(sorted(filter(None, self.models))),
            "calls": self.outcomes.total(),
            "outcomes": dict(self.outcomes.most_common()),
            "shortened": self.shortened,
            **{key: self.sums.get(key, np.nan) for key in _SUMMED},
            "unknown_cost_calls": self.unknown,
            "cost_per_seat": costs.mean() * len(costs) / max(1, len(self.seats)),
            "median_seconds": median,
            "p95_seconds": slow,
            "prices": self.prices,
        }
