"""From a run to a plot with pandas: python experiments/plot_run.py results/baselines"""

import sys

from werewolf_sim import load_run

run = load_run(sys.argv[1])

# Any table is a DataFrame. Take intervals from the report: a game's seats are not independent.
print(run.games.groupby(["wolves", "good"]).rounds.mean())
rates = run.report().by_side.pivot(index="side", columns="agent")
errors = [[(rates.rate - rates.low)[a], (rates.high - rates.rate)[a]] for a in rates.rate]

axes = rates.rate.plot.bar(yerr=errors, capsize=3, rot=0, ylabel="Win rate (95% interval)")
axes.figure.savefig(run.path / "win-rates.png", dpi=150)
print("Wrote", run.path / "win-rates.png")
