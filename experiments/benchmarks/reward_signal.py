"""The share of groups whose episodes all earn the same reward, so that GRPO learns nothing from them."""

import argparse
import json

import msgspec
import numpy as np

from werewolf_sim import RandomAgent
from werewolf_sim.analysis.intervals import wilson
from werewolf_sim.training import TextEnv

LEAST_SPREAD = 0.01  # A smaller difference in reward counts as none.


def play(episode, seed):
    policy = RandomAgent.seeded(seed)
    while not episode.over:
        action = policy.act(episode.game.observe(episode.pending[0]))
        episode.step(json.dumps(msgspec.to_builtins(action)))
    (seat,) = episode.learners
    return float(episode.won[seat]), episode.rewards[seat]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--board", default="standard-9")
    parser.add_argument("--groups", type=int, default=200)
    given = parser.parse_args()
    env, flat = TextEnv(given.board), []
    for seed in range(given.groups):
        results = [play(each, 8 * seed + n) for n, each in enumerate(env.group(8, seed))]
        flat.append(np.ptp(results, axis=0) < LEAST_SPREAD)
    for name, share in zip(
        ("the win alone", "with moves' scores"), np.mean(flat, axis=0), strict=True
    ):
        low, high = wilson(share, given.groups)
        print(
            f"{name}: {share:.1%} of {given.groups} groups have no signal ({low:.1%} to {high:.1%})"
        )


if __name__ == "__main__":
    main()
