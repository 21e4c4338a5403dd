"""The PettingZoo environment."""

import numpy as np
import pytest
from hypothesis import given, settings
from pettingzoo.test import api_test, seed_test
from support.strategies import any_move, boards, seeds

from werewolf_sim import Action, Game, IllegalActionError, rl

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:pettingzoo")
SETUPS = [
    {},
    {"board": "lovers-12", "learners": [3]},
    {"board": "wolf-king-12", "learners": [2, 7]},
    {"board": "arena-8", "learners": [1]},
    {"board": "aiwolf-5", "rules": {"ballots": "in_turn", "concede": True}},
]


@pytest.mark.parametrize("setup", SETUPS, ids=str)
def test_pettingzoos_own_tests(setup):
    api_test(rl.WerewolfEnv(**setup), num_cycles=300)
    seed_test(lambda: rl.WerewolfEnv(**setup))


@pytest.mark.slow
@given(boards(max_rounds=3), seeds)
@settings(max_examples=15)
def test_mask_allows_just_the_legal_actions(board, seed):
    game = Game(board, seed)
    while not game.over:
        view = game.observe(game.pending[0])
        allowed = [rl.decode(view, index) for index in np.flatnonzero(rl.action_mask(view))[::-1]]
        assert {
            Action(a.action, a.target, a.targets, a.direction, amount=a.amount) for a in allowed
        } == set(view.legal_actions)
        assert 0 <= rl.encode(view).min() <= rl.encode(view).max() <= 1
        game.act(view.seat, any_move(view, seed))


def test_dead_learner_is_rewarded_with_its_side_and_a_masked_action_is_refused():
    env, rewards = rl.WerewolfEnv("quick-6"), {}
    env.reset(seed=3)
    with pytest.raises(IllegalActionError):
        env.step(1)
    for name in env.agent_iter():
        seen, rewards[name], over, _, _ = env.last()
        env.step(None if over else int(np.flatnonzero(seen["action_mask"])[-1]))
    wolves_won = env.game.winner == "wolves"
    assert [rewards[f"player_{s}"] for s in range(1, 7)] == [
        1 if (r == "werewolf") == wolves_won else -1 for r in env.game.roles
    ]
