"""Search for the speaking policy that gains most against each bot, and measure it on fresh games.

    python experiments/fitting/search_tricks.py --seed 1
    python experiments/fitting/search_tricks.py --controls --places seat  # measures CONTROLS instead

Random policies are tried once each, and a regression gives each choice's effect. The most promising
then play off in rounds that each drop half. The winner's gain is measured on other deals, paired with
the bot's own play, so it has none of the luck that selected it.
"""

import argparse
import random
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product, repeat

import numpy as np
from tricks import BOTS, CHOICES, Policy, random_policy, wins

FINALISTS = 12
CONTROLS = [
    Policy(text="no fields"),
    Policy(text="confession"),
    Policy(claim="villager", reads="all good"),
    # The good side gains by this against `bayes`, though a search often misses it.
    Policy(reads="against the true seer", call="none"),
]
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


class Trials:
    """Games of one bot, board and place. No two calls of `fresh` give the same deal."""

    def __init__(self, pool, bot, board, place, seed):
        self.pool, self.setting = pool, (BOTS[bot], board, place)
        self.seeds = iter(range(seed * 10**7, (seed + 1) * 10**7))

    def fresh(self, count):
        return [next(self.seeds) for _ in range(count)]

    def results(self, policies, deals):
        return np.array(
            list(self.pool.map(partial(wins, *self.setting), policies, deals, chunksize=25)), float
        )

    def search(self, games, rng):
        tried = [random_policy(rng) for _ in range(games)]
        totals = dict.fromkeys(finalists(promise(tried, self.results(tried, self.fresh(games)))), 0)
        while len(totals) > 1:
            deals = self.fresh(games // 2 // len(totals))
            totals = {
                p: total + self.results(repeat(p), deals).sum() for p, total in totals.items()
            }
            totals = dict(sorted(totals.items(), key=lambda item: -item[1])[: len(totals) // 2])
        return next(iter(totals))

    def gains(self, policies, games):
        """For each policy: the bot's own win rate, and the gain in points with its 95% interval."""
        deals = self.fresh(games)
        own = self.results(repeat(Policy()), deals)
        for policy in policies:
            gains = 100 * (self.results(repeat(policy), deals) - own)
            mean, margin = gains.mean(), 1.96 * gains.std(ddof=1) / games**0.5
            yield f"{own.mean():.0%} | {mean:+.1f} ({mean - margin:+.1f} to {mean + margin:+.1f}) | {policy}"


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--games", type=int, default=1000, help="in each stage")
    parser.add_argument("--bots", nargs="+", default=list(BOTS))
    parser.add_argument("--boards", nargs="+", default=["standard-9", "standard-12"])
    parser.add_argument("--places", nargs="+", default=["wolves", "good", "seat"])
    parser.add_argument("--controls", action="store_true")
    options = parser.parse_args()
    with ProcessPoolExecutor() as pool:
        for bot, board, place in product(options.bots, options.boards, options.places):
            trials, rng = Trials(pool, bot, board, place, options.seed), random.Random(options.seed)
            policies = CONTROLS if options.controls else [trials.search(options.games, rng)]
            for cells in trials.gains(policies, options.games):
                print(f"| `{bot}` | `{board}` | {place} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
