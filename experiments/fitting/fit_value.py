"""Fit the model behind `werewolf review` to bots' games, on named boards and on random ones.

The targets are TD(λ) returns, which vary less than the results themselves. No game of people's is used.
"""

import argparse
import random

import loky
import numpy as np
from scipy.special import expit

from werewolf_sim import Game, HeuristicAgent, InputError, RandomAgent
from werewolf_sim.engine.game import transcript_of
from werewolf_sim.plugins.named_boards import BOARDS
from werewolf_sim.studies.value.features import positions_of
from werewolf_sim.studies.value.network import WEIGHTS, Network, inputs_of

GODS = ("seer", "seer", "witch", "hunter", "guard", "idiot", "knight", "medium")
LEADERS = (*["werewolf"] * 6, "wolf_king", "white_wolf_king")
UNITS, NETWORKS, LAMBDA, DECAY = 16, 3, 0.97, 1e-4


def some_game(seed):
    """Two in five are on random boards. The standard ones come up more often than other named ones."""
    rng = random.Random(seed)
    while rng.random() < 0.4:
        good = ["villager"] * rng.randint(1, 6) + sorted({*rng.sample(GODS, rng.randint(1, 6))})
        pack = max(1, round(len(good) * rng.uniform(0.2, 0.55)))
        cards = [rng.choice(LEADERS), *["werewolf"] * (pack - 1), *good]
        rules = {
            "win": rng.choice(["side", "all"]),
            "wolf_majority": rng.choice(["off", "parity", "outnumber"]),
            "sheriff": rng.random() < 0.5,
        }
        try:
            return Game(cards, seed, rules if rng.random() < 0.5 else None)
        except InputError:
            continue
    return Game(rng.choice([*BOARDS, *["standard-12", "standard-9"] * 3]), seed)


def played(game, seed, random_night=None):
    agents = [HeuristicAgent.seeded(seed * 100 + seat) for seat in range(game.board.size)]
    careless = RandomAgent.seeded(seed)
    while not game.over:
        for seat in game.pending:
            view = game.observe(seat)
            slips = (view.round, view.phase) == (random_night, "night")
            game.act(seat, (careless if slips else agents[seat - 1]).act(view))
    return transcript_of(game)


def example(seed, random_night=None):
    """After a random night only the later positions count, since their values assume that bots play on."""
    game = played(some_game(seed), seed, random_night)
    later = [
        (made.round, made.phase != "night") > (random_night or -1, False) for made in game.decisions
    ]
    inputs = inputs_of([position for index, position in positions_of(game) if later[index]])
    return inputs.astype(np.float32), float(game.winner == "wolves")


def after_a_blunder(seed):
    """Bots never poison blindly or attack their own, so their games alone do not show what follows."""
    return example(seed, random_night=1 if seed % 4 else 2)


def returns(network, games, share):
    """Each position's target is a mix of the next position's value and of its target."""
    targets = []
    for inputs, won in games:
        values, target, own = expit(network.log_odds(inputs)), won, []
        for value in values[::-1]:
            own.append(target)
            target = share * target + (1 - share) * value
        targets += own[::-1]
    return np.array(targets, np.float32)


def fit(games, seed):
    rng, inputs = np.random.default_rng(seed), np.concatenate([own for own, _ in games])
    size = inputs.shape[1]
    parts = [rng.normal(0, 0.2, (size, UNITS)), np.zeros(UNITS), np.zeros(size)]
    first, second, step = [0 * p for p in parts], [0 * p for p in parts], 0
    for epoch in range(10):
        targets = returns(Network(*parts), games, 1 if epoch < 2 else LAMBDA)
        for rows in np.array_split(rng.permutation(len(inputs)), len(inputs) // 512):
            x, step = inputs[rows], step + 1
            units = np.tanh(x @ parts[0])
            error = (expit(units @ parts[1] + x @ parts[2]) - targets[rows]) / len(rows)
            slopes = [
                x.T @ (np.outer(error, parts[1]) * (1 - units**2)),
                units.T @ error,
                x.T @ error,
            ]
            for part, slope, mean, square in zip(parts, slopes, first, second, strict=True):
                slope += DECAY * part
                mean += 0.1 * (slope - mean)
                square += 0.001 * (slope**2 - square)
                part -= 0.01 * 0.7**epoch * mean / (np.sqrt(square / (1 - 0.999**step)) + 1e-8)
    return Network(*parts)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=14000)
    parser.add_argument("--blunders", type=int, default=6000, help="games with one random night")
    parser.add_argument("--workers", type=int)
    given = parser.parse_args()
    with loky.ProcessPoolExecutor(given.workers) as pool:
        games = list(pool.map(example, range(10**6, 10**6 + given.games), chunksize=50))
        games += pool.map(
            after_a_blunder, range(2 * 10**6, 2 * 10**6 + given.blunders), chunksize=50
        )
    games = [(inputs, won) for inputs, won in games if len(inputs)]
    hidden, output, direct = zip(*(fit(games, seed) for seed in range(NETWORKS)), strict=True)
    # The mean of several networks' log-odds is one network with all their units.
    mean = Network(np.hstack(hidden), np.concatenate(output) / NETWORKS, np.mean(direct, axis=0))
    np.savez_compressed(WEIGHTS, **{k: v.astype(np.float32) for k, v in mean._asdict().items()})


if __name__ == "__main__":
    main()
