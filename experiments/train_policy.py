"""Train a small policy in the PettingZoo environment, and enter it in a tournament.

    python experiments/train_policy.py        # needs the `rl` extra

The policy is linear: it scores an action by its kind and by the features of the seat that it names.
It learns by REINFORCE in half the seats, with `random` agents in the others.
"""

import argparse
from functools import cache
from pathlib import Path

import numpy as np

from werewolf_sim import Agent, RandomAgent, rl, run_experiment

BOARD = "standard-9"


@cache
def layout(board):
    """Each action's kind, and the seat that it names (0 for none)."""
    table = rl.actions(board)
    kinds = [(a.action, a.claim, a.checks and a.checks[0].verdict) for a in table]
    named = [a.target or a.call or (a.checks[0].seat if a.checks else 0) for a in table]
    return np.array([kinds.index(kind) for kind in kinds]), np.array(named)


def choose(weights, board, is_wolf, encoded, mask, draw):
    """An action's index, and the gradient of its log-probability."""
    kinds, named = layout(board)
    seats = np.zeros((board.size + 1, len(rl.SEAT_FEATURES) + 2))
    seats[1:, :-2] = encoded[: board.size * len(rl.SEAT_FEATURES)].reshape(board.size, -1)
    seats[:, -2] = np.linspace(0, 1, board.size + 1)  # something for teammates to agree on
    seats[:, -1] = 1
    legal = np.flatnonzero(mask)
    features, own = seats[named[legal]], weights[int(is_wolf)]
    scores = (own[kinds[legal]] * features).sum(axis=1)
    chances = np.exp(scores - scores.max())
    chances /= chances.sum()
    pick = min(int(np.searchsorted(chances.cumsum(), draw)), len(legal) - 1)
    gradient = np.zeros_like(weights)
    np.add.at(
        gradient[int(is_wolf)],
        kinds[legal],
        (np.eye(len(legal))[pick] - chances)[:, None] * features,
    )
    return int(legal[pick]), gradient


def train(games):
    env = rl.WerewolfEnv(BOARD, learners=[1, 3, 5, 7, 9], others=RandomAgent)
    rng = np.random.default_rng(0)
    weights = np.zeros((2, len(rl.actions(env.board)), len(rl.SEAT_FEATURES) + 2))
    squares, usual_reward = np.full_like(weights, 1.0), np.zeros(2)
    for game in range(games):
        env.reset(seed=10**6 + game)
        gradients, step = dict.fromkeys(env.agents, 0), np.zeros_like(weights)
        for name in env.agent_iter():
            seen, reward, over, _, info = env.last()
            side, action = int(info["role"] == "werewolf"), None
            if over:
                step += (reward - usual_reward[side]) * gradients[name]
                usual_reward[side] += 0.01 * (reward - usual_reward[side])
            else:
                action, gradient = choose(
                    weights, env.board, side, seen["observation"], seen["action_mask"], rng.random()
                )
                gradients[name] += gradient
            env.step(action)
        squares += step**2  # Adagrad
        weights += 0.4 * step / np.sqrt(squares)
    return weights


class Policy(Agent):
    def __init__(self, weights: str) -> None:
        self.weights = np.load(weights)

    def act(self, observation):
        seen = rl.encode(observation), rl.action_mask(observation)
        index, _ = choose(
            self.weights, observation.board, observation.is_wolf, *seen, self.rng.random()
        )
        return rl.decode(observation, index, self.language)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--train", type=int, default=2500, help="games to train on")
    parser.add_argument("--games", type=int, default=800, help="games of the tournament")
    parser.add_argument("--out", type=Path, default=Path("results/policy"))
    arguments = parser.parse_args()

    arguments.out.mkdir(parents=True, exist_ok=True)
    file = str(arguments.out.resolve() / "weights.npy")
    np.save(file, train(arguments.train))
    policy = {"type": f"{__file__}:Policy", "params": {"weights": file}, "files": [file]}
    experiment = {
        "board": BOARD,
        "games": arguments.games,
        "agents": {"policy": policy, "random": "random"},
    }
    print(run_experiment(experiment, arguments.out).report())
