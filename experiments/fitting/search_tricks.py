"""Search for the speaking policy that gains most against each bot, and measure it on fresh games.

    python experiments/fitting/search_tricks.py --seed 1

Random policies are tried once each, and a regression gives each choice's effect. The most promising
then play off in rounds that each drop half. The winner's gain is measured on other deals, paired with
the bot's own play, so it has none of the luck that selected it.
"""

import argparse
import random
from concurrent.futures import ProcessPoolExecutor
from itertools import product

import numpy as np
from tricks import BOTS, CHOICES, Policy, random_policy, wins

FINALISTS = 12
ALL_POLICIES = [Policy(*choices) for choices in product(*CHOICES.values())]


def encoded(policies):
    columns = [(part, choice) for part, choices in CHOICES.items() for choice in choices[1:]]
    return np.array(
        [[1, *(getattr(p, part) == choice for part, choice in columns)] for p in policies], float
    )


def promise(policies, results):
    """For each of ALL_POLICIES, its win rate by a ridge regression on the choices."""
    x = encoded(policies)
    penalty = 10 * np.diag([0] + [1] * (x.shape[1] - 1))
    return encoded(ALL_POLICIES) @ np.linalg.solve(
        x.T @ x + penalty, x.T @ np.array(results, float)
    )


def finalists(scores):
    """The best for each number of parts changed, since the regression misses how choices interact."""
    ranked = [ALL_POLICIES[index] for index in np.argsort(-scores)]
    by_size = [
        [p for p in ranked if sum(choice != "own" for choice in p[:4]) == size and p.text == "own"]
        for size in (1, 2, 3)
    ]
    chosen = [*by_size[0][:4], *by_size[1][:3], *by_size[2][:2], *ranked]
    return list(dict.fromkeys(chosen))[:FINALISTS]


def search(pool, bot, board, place, seed, games):
    """Returns the best policy, the bot's own win rate, and the policy's gain with its 95% margin."""
    rng, seeds = random.Random(seed), iter(range(seed * 10**7, (seed + 1) * 10**7))

    def results(policies, deals):
        trials = [(bot, board, place, *trial) for trial in zip(policies, deals, strict=True)]
        return np.array(list(pool.map(wins, *zip(*trials, strict=True), chunksize=25)), float)

    def fresh(count):
        return [next(seeds) for _ in range(count)]

    tried = [random_policy(rng) for _ in range(games)]
    totals = dict.fromkeys(finalists(promise(tried, results(tried, fresh(games)))), 0)
    while len(totals) > 1:
        deals = fresh(games // 2 // len(totals))
        totals = {p: total + results([p] * len(deals), deals).sum() for p, total in totals.items()}
        totals = dict(sorted(totals.items(), key=lambda item: -item[1])[: len(totals) // 2])
    (best,), deals = totals, fresh(games)
    own = results([Policy()] * games, deals)
    gains = results([best] * games, deals) - own
    return best, own.mean(), gains.mean(), 1.96 * gains.std(ddof=1) / games**0.5


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--games", type=int, default=1000, help="in each stage")
    parser.add_argument("--bots", nargs="+", default=list(BOTS))
    parser.add_argument("--boards", nargs="+", default=["standard-9", "standard-12"])
    parser.add_argument("--places", nargs="+", default=["wolves", "good", "seat"])
    arguments = parser.parse_args()
    with ProcessPoolExecutor() as pool:
        for bot, board, place in product(arguments.bots, arguments.boards, arguments.places):
            best, own, gain, margin = search(
                pool, BOTS[bot], board, place, arguments.seed, arguments.games
            )
            interval = f"{100 * (gain - margin):+.1f} to {100 * (gain + margin):+.1f}"
            print(
                f"| `{bot}` | `{board}` | {place} | {own:.0%} | {100 * gain:+.1f} ({interval}) | {best} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
