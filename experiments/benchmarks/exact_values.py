"""Simulated win rates on the research boards, beside their exact values.

Usage: python experiments/benchmarks/exact_values.py [GAMES]

Nobody talks, and checks go unused. Each choice is uniform and independent unless a case says more.
"""

import random
import sys

from scipy.stats import binomtest

from werewolf_sim import Action, Game


def uniform(view, rng):
    """The wolves kill and vote for a good player, and the good vote for anyone else."""
    spared = (view.seat, *view.pack) if view.question.kind == "vote" else ()
    return rng.choice([action for action in view.question.options if action.target not in spared])


def wolves_vote_blindly(view, rng):
    if view.question.kind != "vote":
        return uniform(view, rng)
    return rng.choice([action for action in view.question.options if action.target != view.seat])


def guard_passes(view, rng):
    """The second wolf names the first one's victim, so that the pack kills every night."""
    if view.question.kind == "kill" and view.events[-1].kind == "vote":
        return Action("kill", view.events[-1].target)
    return Action("pass") if view.question.kind == "guard" else uniform(view, rng)


def seer_votes_for_the_wolf(view, rng):
    return Action("vote", *view.checks) if view.checks else uniform(view, rng)


def one_shared_draw(view, rng):
    if view.question.kind != "vote":
        return uniform(view, rng)
    return Action("vote", view.alive[int(rng.draws_by_day[view.round] * len(view.alive))])


# Each has its board, its policy, and the good side's exact chance to win.
CASES = {
    "Werewolf Arena": ("arena-8", uniform, 0.011598),
    "The same, with wolves who vote for anyone else": ("arena-8", wolves_vote_blindly, 0.036723),
    "Kaggle, with a guard who passes": ("kaggle-8", guard_passes, 0.067796),
    "Mini-Mafia": ("mini-mafia-4", uniform, 1 / 3),
    "The same, with a seer who votes for the wolf": (
        "mini-mafia-4",
        seer_votes_for_the_wolf,
        7 / 12,
    ),
    "AIWolf 5, with all following one shared draw": ("aiwolf-5", one_shared_draw, 7 / 15),
}


class Luck(random.Random):
    def __init__(self, seed):
        super().__init__(seed)
        self.draws_by_day = [self.random() for _ in range(3)]


def good_wins(board, policy, games):
    board, wins = Game(board, rules={"discussion_rounds": 0}).board, 0
    for seed in range(games):
        game, rng = Game(board, seed), Luck(seed)
        while not game.over:
            view = game.observe(game.pending[0])
            game.act(view.seat, policy(view, rng))
        wins += game.winner == "good"
    return wins


if __name__ == "__main__":
    games = int(sys.argv[1]) if sys.argv[1:] else 50_000
    for name, (board, policy, exact) in CASES.items():
        test = binomtest(good_wins(board, policy, games), games, exact)
        low, high = test.proportion_ci()
        print(f"| {name} | {exact:.2%} | {test.statistic:.2%} ({100 * low:.2f}–{100 * high:.2f}) |")
