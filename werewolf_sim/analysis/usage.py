"""What each model agent's calls took and cost, and what went wrong in them, for any kind of job."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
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
    *("agent", "model", "style", "reasoning_effort", "served_by", "calls", "outcomes"),
    *("shortened", *_SUMMED[:4]),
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
            own.keys = run.meta.agents.get(call.agent, {})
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


def by_purpose(runs: Sequence[Reader]) -> pd.DataFrame:
    """Each agent's calls, tokens and known cost for each purpose. A copy of a run counts once."""
    distinct = dict.fromkeys(call for run in runs for call in run.calls())
    calls = pd.DataFrame(list(distinct), columns=CallRow._fields)
    grouped = calls.fillna({"purpose": "other"}).groupby(["agent", "purpose"])
    sums = grouped[["prompt_tokens", "completion_tokens", "cost"]].sum(min_count=1)
    return sums.assign(calls=grouped.size()).reset_index()


def call_notes(store: Reader) -> Iterator[str]:
    """What a reader of a run, a quiz or a judge must know about its calls."""
    yield from store.meta.notes
    moves, shortened, cut = Counter[str](), Counter[str](), defaultdict[str, list[int]](list)
    served_by: dict[str, Counter[str]] = defaultdict(Counter)
    for call in store.last_calls():
        moves[call.agent] += 1
        served_by[call.agent].update([call.model] if call.model else [])
        shortened[call.agent] += call.rounds_left_out > 0
        # A ceiling shows only after several prompts, whose replies have been used by then.
        if call.outcome == "truncated" and (store.has_game(call.game) or not store.meta.planned):
            cut[call.agent].append(call.game)
    for agent, models in served_by.items():
        if len(models) > 1:
            shares = " and ".join(f"{name} ({number:,})" for name, number in models.most_common())
            yield f"{len(models)} models played as one agent, {agent}. Its answers came from {shares}."
    for agent, number in (+shortened).items():
        yield (
            f"{number:,} of {agent}'s {moves[agent]:,} answers came from shortened prompts, which "
            "lacked the oldest speeches. Raise its context length."
        )
    for agent, games in cut.items():
        numbers = ", ".join(map(str, sorted(set(games))[:20]))
        yield (
            f"{len(games):,} of {agent}'s replies were used before the server was found to have cut "
            f"their prompts. Their calls are marked truncated, in these games: {numbers}."
        )


def fallback_note(agent: str, share: float, why: str = "in place of unusable replies") -> str:
    return f"{share:.1%} of {agent}'s moves were fallbacks: passes {why}."


def calls_in(folders: Iterable[Path]) -> tuple[pd.DataFrame, list[str]]:
    """The table `models` and the notes of these stores."""
    with ExitStack() as stack:
        stores = [stack.enter_context(Reader(folder)) for folder in folders]
        return usage(stores), [note for store in stores for note in call_notes(store)]


def spent_by(models: pd.DataFrame) -> dict[str, Any]:
    """The calls in these rows of `models`, and their cost unless some of it is unknown."""
    is_known = not models["unknown_cost_calls"].any()
    cost = float(models["cost"].sum()) if is_known else None
    return {
        "calls": int(models["calls"].sum()),
        "cost": cost,
        "shortened": int(models["shortened"].sum()),
    }


class _Usage:
    def __init__(self) -> None:
        self.outcomes: Counter[str] = Counter()
        self.sums: Counter[str] = Counter()
        self.keys: dict[str, Any] = {}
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
            "model": self.keys.get("model"),
            "style": self.keys.get("style", "reasoned"),
            "reasoning_effort": self.keys.get("reasoning_effort"),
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
