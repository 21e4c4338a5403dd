"""What $20 of a dear model buys on each board, by the dry run's own rehearsal.

python experiments/benchmarks/bench_boards.py
"""

from math import sqrt

from werewolf_sim.experiment.casting import Casting
from werewolf_sim.runner.estimate import estimate
from werewolf_sim.runner.rehearsal import Rehearsal
from werewolf_sim.studies.bench import plan_bench

PRICES = {"dear": {"input": 5, "output": 25}, "cheap": {"input": 0.4, "output": 1.6}}
AGENTS = {name: {"type": "llm", "model": name, "price": price} for name, price in PRICES.items()}

for board in ("mini-mafia-4", "aiwolf-5", "quick-6", "kaggle-8", "standard-9", "standard-12"):
    plan = plan_bench(Casting({"agents": AGENTS}), "dear", "cheap", board, 100, None)
    calls = Rehearsal(plan).of_games(list(range(1, plan.games + 1)))
    dear, cheap = estimate(plan.roster, calls, []).values()
    # The dear model thinks, and the table's does not.
    deals = 20 * 100 / (dear.outlooks[-1].cost_cached + cheap.outlooks[0].cost_cached)
    print(f"| `{board}` | {deals:.0f} | ±{98 / sqrt(deals + 3.84):.0f} |")
