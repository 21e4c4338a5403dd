"""The good side's win rate on every board when each bot plays itself, as a Markdown table."""

import sys
import tempfile

from werewolf_sim import run_experiment
from werewolf_sim.plugins.named_boards import BOARDS

BOTS = ("random", "heuristic", "bayes")
games = int(sys.argv[1]) if sys.argv[1:] else 400

print(f"| Board | {' | '.join(BOTS)} |\n|:--|{'--:|' * len(BOTS)}")
for board in BOARDS:
    experiment = {"board": board, "games": games * len(BOTS), "seed": 1}
    experiment |= {"agents": {bot: bot for bot in BOTS}, "matchups": [[bot, bot] for bot in BOTS]}
    with tempfile.TemporaryDirectory() as folder:
        rates = run_experiment(experiment, folder, progress=False).report().by_side
    good = rates[rates.side == "good"].itertuples()
    print(
        f"| {board} | "
        + " | ".join(f"{r.rate:.0%} ({100 * r.low:.0f}–{100 * r.high:.0f})" for r in good)
        + " |"
    )
