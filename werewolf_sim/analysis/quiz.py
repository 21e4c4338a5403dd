"""A quiz's scores, beside its baselines and each other. Intervals are clustered by deal."""

from collections.abc import Sequence
from itertools import combinations, product
from typing import Any, NamedTuple, cast

import numpy as np
import pandas as pd

from werewolf_sim.analysis.intervals import (
    FEWEST_DEALS,
    Rates,
    Z,
    holm,
    sign_flip_floor,
    t_p_value,
    t_quantile,
)
from werewolf_sim.analysis.sequences import anytime_test
from werewolf_sim.engine.actions import Action

# The keys of each task's score, with the column that each is the mean of.
_VOTE = {
    "accuracy": "score",
    "original_accuracy": "original",
    "chance": "chance",
    "commonest_call": "commonest_call",
}
_SPEECH = {"score": "score"} | {f"{each}_score": each for each in ("original", "silent", "script")}


class Answer(NamedTuple):
    """An agent's move in one position. Its score is from 0 to 1, and higher is better."""

    action: Action
    score: float
    belief_errors: Sequence[float] = ()


class Marked(NamedTuple):
    """One position with every agent's scored answer, and the scores of its `baselines`."""

    game: int
    deal_key: int
    decision: int
    seat: int
    role: str
    wolves: tuple[int, ...]
    original: Action
    baselines: dict[str, float]
    answers: dict[str, Answer]
    original_agent: str = ""


def quiz_score(marked: Sequence[Marked], agent: str = "", task: str = "vote") -> dict[str, Any]:
    means = _VOTE if task == "vote" else _SPEECH
    columns = ["game", "deal_key", "fallback", "beliefs", "belief_error", *means.values()]
    rows = pd.DataFrame([_row(each, agent) for each in marked], columns=columns)
    score: dict[str, Any] = {"positions": len(rows), "games": int(rows["game"].nunique())}
    ratios = {}
    if task == "vote":
        ratios = {name: (column, "one") for name, column in means.items()}
        ratios["brier"] = ("belief_error", "beliefs")
    else:  # A speech's score is continuous, so a binomial interval would be too wide.
        for name, column in means.items():
            score |= _with_interval(name, _clustered(rows[column], rows["deal_key"], lowest=0)[:3])
    rates = Rates(["quiz"], ratios | {"fallback_rate": ("fallback", "one")})
    rates.add(rows.assign(one=1, quiz=0))
    for name in rates.measures:
        table = rates.table(name)
        values = [None] * 3 if table.empty else table[["rate", "low", "high"]].iloc[0].tolist()
        score |= _with_interval(name, values)
    for column in list(means.values())[1:]:
        gaps = rows["score"] - rows[column]
        score |= _with_interval(f"over_{column}", _clustered(gaps, rows["deal_key"])[:3])
    return score


def quiz_differences(
    marked: Sequence[Marked], agents: Sequence[str], sequential: bool
) -> list[dict[str, Any]]:
    """The paired difference of each two agents.

    If `sequential`, the quiz could stop early. Each deal then weighs the same, as it does in the
    stopping rule.
    """
    deals, rows = pd.Series([each.deal_key for each in marked]), []
    for agent, other in combinations(agents, 2) if marked else ():
        gaps = pd.Series([each.answers[agent].score - each.answers[other].score for each in marked])
        if sequential:
            by_deal = gaps.groupby(deals, sort=False).mean().tolist()
            result: Sequence[float | None] = (float(np.mean(by_deal)), *anytime_test(by_deal))
        else:
            result = _clustered(gaps, deals)
        keys = ("agent", "other", "difference", "low", "high", "p")
        rows.append(dict[str, Any](zip(keys, (agent, other, *result), strict=True)))
    raw = [row["p"] for row in rows]
    corrected = [min(1, p * len(raw)) for p in raw] if sequential else holm(raw)
    return [
        row | {"p_holm": p, "distinct": p < 0.05} for row, p in zip(rows, corrected, strict=True)
    ]


def against_the_originals(marked: Sequence[Marked], agents: Sequence[str]) -> list[dict[str, Any]]:
    """Each agent beside each original player, on the positions that were that player's own."""
    rows = []
    for agent, original in product(agents, dict.fromkeys(m.original_agent for m in marked)):
        own = pd.DataFrame([_row(m, agent) for m in marked if m.original_agent == original])
        gap = _clustered(own["score"] - own["original"], own["deal_key"])
        rows.append(
            {"agent": agent, "original": original, "positions": len(own)}
            | {"score": float(own["score"].mean()), "original_score": float(own["original"].mean())}
            | dict(zip(("difference", "low", "high", "p"), gap, strict=True))
        )
    corrected = holm([cast(float, row["p"]) for row in rows])
    return [
        row | {"p_holm": p, "distinct": p < 0.05} for row, p in zip(rows, corrected, strict=True)
    ]


def _row(marked: Marked, agent: str) -> dict[str, float]:
    answer = marked.answers[agent]
    return {name: float(value) for name, value in marked.baselines.items()} | {
        "game": marked.game,
        "deal_key": marked.deal_key,
        "score": float(answer.score),
        "fallback": float(bool(answer.action.fallback)),
        "beliefs": len(answer.belief_errors),
        "belief_error": sum(answer.belief_errors),
    }


def _with_interval(name: str, values: Sequence[float | None]) -> dict[str, float | None]:
    return dict(zip((name, f"{name}_low", f"{name}_high"), values, strict=True))


def _clustered(
    values: "pd.Series[Any]", deals: "pd.Series[Any]", lowest: int = -1
) -> Sequence[float | None]:
    """The mean, the ends of its cluster-robust interval, and the p-value for a mean of 0.

    Each position weighs the same here, whereas in `Paired` each deal does.
    """
    if values.empty:
        return [None] * 4
    grouped = values.astype(float).groupby(deals)
    sums, sizes = grouped.sum().to_numpy(), grouped.size().to_numpy()
    clusters, unequal = len(sums), int((abs(sums) > 1e-9).sum())
    mean = float(sums.sum() / sizes.sum())
    spread = ((sums - mean * sizes) ** 2).sum() * clusters / max(1, clusters - 1)
    error = float(np.sqrt(spread) / sizes.sum())
    reach, p = float(t_quantile(clusters - 1)) * error, sign_flip_floor(unequal)
    if unequal < FEWEST_DEALS or error < 1e-9:
        reach = max(reach, (1 + abs(mean)) * Z**2 / (clusters + Z**2))
    if error >= 1e-9:
        p = max(p, t_p_value(mean / error, clusters - 1))
    if unequal < FEWEST_DEALS and lowest < 0:  # So few deals cannot show any difference.
        reach = max(reach, abs(mean))
    return mean, max(lowest, mean - reach), min(1, mean + reach), p
