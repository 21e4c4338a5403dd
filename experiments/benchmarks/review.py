"""Whether `werewolf review` agrees with fresh forks, and what it costs.

python experiments/benchmarks/review.py [GAMES]
"""

import sys
import tempfile
import time
from pathlib import Path
from statistics import fmean

from werewolf_sim import Game, HeuristicAgent, run_experiment

FORKS = 200


def seconds_a_game(games=200):
    started = time.process_time()
    for seed in range(games):
        game = Game("standard-12", seed)
        bots = [HeuristicAgent.seeded(100 * seed + seat) for seat in range(12)]
        while not game.over:
            for seat in game.pending:
                game.act(seat, bots[seat - 1].act(game.observe(seat)))
    return (time.process_time() - started) / games


def main(games=12):
    gaps, costs, moves, one_game = [], [], [], seconds_a_game()
    with tempfile.TemporaryDirectory() as scratch:
        keys = {"board": "standard-12", "games": games, "seed": 8123, "agents": {"h": "heuristic"}}
        run = run_experiment(keys, Path(scratch, "run"), workers=1, progress=False)
        for game in range(1, games + 1):
            started = time.process_time()
            review = run.review(game, progress=False)
            costs.append((time.process_time() - started) / one_game)
            moves += review["moves"]
            for move in review["moves"]:
                for key, at in (("before", move["decision"]), ("after", move["last_decision"] + 1)):
                    if at <= len(review["chances"]):
                        out = Path(scratch, f"{game}-{at}")
                        fork = run.fork(game, at, out, games=FORKS, workers=1, progress=False)
                        gaps.append(100 * abs(move[key] - (fork.games.winner == "wolves").mean()))
    print(f"{len(moves)} marks, of which {sum(move['stretch'] for move in moves)} are stretches.")
    print(
        f"{len(gaps)} figures are {fmean(gaps):.1f} points from {FORKS} forks, {max(gaps):.1f} at worst."
    )
    print(f"A review costs {fmean(costs):,.0f} games on average, and {max(costs):,.0f} at most.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
