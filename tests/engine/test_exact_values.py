"""Simulated win rates against exact ones, the first from Migdał's recurrence (arXiv 1009.1031)."""

import random
from fractions import Fraction

import pytest
from exact_values import CASES, good_wins
from scipy.stats import binomtest

from werewolf_sim import Action, Game

GAMES = 2500
GODS = ["seer", "witch", "hunter", "guard"]
ALL, PARITY, SIDE = {"win": "all"}, {"win": "all", "wolf_majority": "parity"}, {"win": "side"}
EXACT = [
    *[(6, 2, ALL, "13/15"), (6, 2, PARITY, "13/15"), (6, 2, SIDE, "41/45")],
    *[(7, 2, ALL, "5/8"), (7, 2, PARITY, "11/12")],
    *[(9, 3, ALL, "25/32"), (9, 3, PARITY, "31/32"), (9, 3, SIDE, "311/320")],
    *[(12, 4, ALL, "653/693"), (12, 4, PARITY, "653/693"), (12, 4, SIDE, "116939/121275")],
]


def wolves_win(board, rules, seed):
    """The wolves kill a random good player, and everyone votes for one random player."""
    game, rng = Game(board, seed, rules), random.Random(seed)
    while not game.over:
        view = game.observe(game.pending[0])
        action = view.legal_actions[-1]
        if view.question.kind == "kill":
            action = Action("kill", rng.choice([s for s in view.alive if s not in view.pack]))
            action = view.legal_actions[view.legal_actions.index(action)]
        elif view.question.kind == "vote":
            action = rng.choice(view.legal_actions[:-1])
        for seat in game.pending:
            game.act(seat, action)
    return game.winner == "wolves"


@pytest.mark.parametrize(("seats", "wolves", "rules", "exact"), EXACT)
@pytest.mark.slow
def test_simulation_agrees_with_the_exact_value(seats, wolves, rules, exact):
    gods = GODS[: (seats - wolves) // 2] if rules is SIDE else []
    cards = ["werewolf"] * wolves + gods + ["villager"] * (seats - wolves - len(gods))
    board = Game(
        cards, rules=rules | {"sheriff": False, "wolf_talk": 0, "discussion_rounds": 0}
    ).board
    wins = sum(wolves_win(board, None, seed) for seed in range(GAMES))
    assert binomtest(wins, GAMES, float(Fraction(exact))).pvalue > 0.001


@pytest.mark.parametrize("case", CASES)
@pytest.mark.slow
def test_research_board_agrees_with_its_exact_value(case):
    board, policy, exact = CASES[case]
    assert binomtest(good_wins(board, policy, 4000), 4000, exact).pvalue > 0.001
