"""How strong the bots are against each other. experiments/fitting has the search for tricks."""

import sys
import tempfile

from werewolf_sim import run_experiment

SEED = 30116  # used neither to set the heuristic's constants nor to fit bayes
deals = int(sys.argv[1]) if sys.argv[1:] else 1000


def report(board, matchups, deals):
    agents = {n: n for pair in matchups for n in pair}
    experiment = {
        "board": board,
        "games": deals * len(matchups),
        "seed": SEED,
        "matchups": matchups,
    }
    with tempfile.TemporaryDirectory() as folder:
        return run_experiment(experiment | {"agents": agents}, folder, progress=False).report()


def print_matchups(table):
    for row in table.itertuples():
        interval = f"{100 * row.low:.1f}-{100 * row.high:.1f}"
        print(
            f"  wolves {row.wolves:<11} good {row.good:<11} wolves win {row.wolf_rate:6.1%} ({interval})"
        )


for board in ("standard-9", "standard-12"):
    print(board)
    print_matchups(
        report(
            board,
            [
                ["heuristic", "random"],
                ["random", "heuristic"],
                ["bayes", "random"],
                ["random", "bayes"],
                ["bayes", "bayes"],
            ],
            deals,
        ).matchups
    )
    paired = report(
        board, [["bayes", "heuristic"], ["heuristic", "bayes"], ["heuristic", "heuristic"]], deals
    )
    print_matchups(paired.matchups)
    for row in paired.differences.query("side != 'both'").itertuples():
        print(
            f"  bayes above heuristic as {row.side}: {row.difference:+.1%} "
            f"({row.low:+.1%} to {row.high:+.1%})"
        )
