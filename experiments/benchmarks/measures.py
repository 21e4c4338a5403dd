"""The model calls that each design and each quiz needs to tell two agents apart.

Usage: python experiments/benchmarks/measures.py [DEALS]

Two ladders lead down from `heuristic`, on standard-9. Every decision of the two compared agents counts
as a call; opponents, backgrounds and listeners are bots, and free.
"""

import sys
import tempfile
from pathlib import Path

from scipy.stats import norm

from werewolf_sim import run_experiment

SEED = 18
FILE = Path(__file__).parents[1] / "agents" / "ladders.py"
RUNGS = {
    f"{ladder}{percent}": {"type": f"{FILE}:{ladder}", "params": {"share": percent / 100}}
    for ladder in ("VotesWorse", "SpeaksWorse")
    for percent in (30, 60)
}
AGENTS = {"top": "heuristic", **RUNGS}


def play(folder, agents, games, **keys):
    experiment = {"board": "standard-9", "seed": SEED, "games": games, "agents": agents}
    return run_experiment(experiment | keys, tempfile.mkdtemp(dir=folder), progress=False)


def show(measure, difference, calls):
    """`calls` gave this difference, and the calls needed go as its squared error over its square."""
    gap, low, high = (difference[key] for key in ("difference", "low", "high"))
    error = (high - low) / 2 / norm.ppf(0.975)
    least, needed, most = (
        f"{calls * ((norm.ppf(0.975) + norm.ppf(0.8)) * error / size) ** 2:,.0f}"
        if size > 0
        else "any"
        for size in (high, gap, low)
    )
    points = f"{100 * gap:+.1f} ({100 * low:+.1f} to {100 * high:+.1f})"
    print(
        f"| {difference['other']} | {measure} | {points} | {needed} ({least} to {most}) |",
        flush=True,
    )


def show_games(design, run):
    calls = run.seats.groupby("agent").decisions.sum()
    rows = run.report().differences.query("agent == 'top' and side == 'both' and other != 'table'")
    for row in rows.to_dict("records"):
        show(design, row, calls["top"] + calls[row["other"]])


def main(folder, deals):
    table = AGENTS | {"table": "heuristic"}
    matchups = [pair for name in AGENTS for pair in ([name, "table"], ["table", name])]
    show_games("sides", play(folder, table, deals // 2 * len(matchups), matchups=matchups))
    show_games("seat", play(folder, table, deals * len(AGENTS), design="seat", background="table"))
    for name, rung in RUNGS.items():
        show_games("mixed", play(folder, {"top": "heuristic", name: rung}, deals, design="mixed"))
    source = play(folder, {"table": "heuristic"}, deals // 2)
    for task in ("vote", "persuade"):
        quiz = source.quiz(
            list(AGENTS), task=task, limit=deals // 2, experiment={"agents": AGENTS}, progress=False
        )
        for row in quiz["differences"][: len(RUNGS)]:
            show(task, row, 2 * quiz["positions"])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(folder, int(sys.argv[1]) if sys.argv[1:] else 1000)
