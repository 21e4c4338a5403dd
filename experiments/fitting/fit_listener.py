"""Fit the model of how people on the good side vote.

    python experiments/fitting/fit_listener.py DATA             # writes agents/bots/listener.json
    python experiments/fitting/fit_listener.py DATA --validate  # cross-validates, and writes nothing

Each vote is used twice: with the speakers' labels, and from their words alone.
"""

import json
from pathlib import Path

import numpy as np
import people
from scipy import optimize, special

from werewolf_sim.agents.bots import listener
from werewolf_sim.studies.quiz.positions import words_alone

PENALTY = 4.0
# People confess only once the game is decided, so their votes cannot show what it would cost.
FIXED = {"confessed": 3.0}


def fit(votes):
    views = [(view, v.target) for v in votes for view in (v.view, words_alone(v.view))]
    choices = [(listener.features_of(view), target) for view, target in views]
    choices = [(features, target) for features, target in choices if target in features]
    names = list(next(iter(choices[0][0].values())))
    x = np.zeros((len(choices), max(len(features) for features, _ in choices), len(names)))
    absent, chosen = np.full(x.shape[:2], -np.inf), []
    for row, (features, target) in enumerate(choices):
        x[row, : len(features)] = [list(own.values()) for own in features.values()]
        absent[row, : len(features)] = 0
        chosen.append(list(features).index(target))
    picked = x[range(len(x)), chosen].sum(axis=0)

    def objective(weights):
        utility = x @ weights + absent
        loss = special.logsumexp(utility, axis=1).sum() - picked @ weights
        slope = np.einsum("ij,ijk->k", special.softmax(utility, axis=1), x) - picked
        return loss + PENALTY * weights @ weights / 2, slope + PENALTY * weights

    bounds = [(FIXED.get(name), FIXED.get(name)) for name in names]
    best = optimize.minimize(
        objective, np.zeros(len(names)), jac=True, method="L-BFGS-B", bounds=bounds
    )
    return dict(zip(names, best.x.round(3).tolist(), strict=True))


def agrees(view, target, weights=None):
    chances = listener.vote_chances(view, weights)
    return max(chances, key=chances.get) == target


def main():
    parser = people.fit_parser(__doc__)
    arguments = parser.parse_args()
    folds = {
        fold: people.votes_in(people.chinese_games(arguments.data, (fold,)))
        for fold in (1, 2, 3, 4)
    }
    if not arguments.validate:
        weights = fit([vote for votes in folds.values() for vote in votes])
        Path(listener.__file__).with_suffix(".json").write_text(
            json.dumps(weights, indent=1) + "\n", "utf-8"
        )
        return
    for fold, unseen in folds.items():
        weights = fit([vote for other in folds if other != fold for vote in folds[other]])
        cast = [vote for vote in unseen if vote.target]
        print(f"fold {fold}:", people.rate([agrees(v.view, v.target, weights) for v in cast], cast))


if __name__ == "__main__":
    main()
