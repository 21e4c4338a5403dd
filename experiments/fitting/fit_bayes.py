"""Fit the weights of the `bayes` agent's clues, on people's games and simulated ones.

    python experiments/fitting/fit_bayes.py DATA             # writes agents/bots/posterior.json
    python experiments/fitting/fit_bayes.py DATA --validate  # also cross-validates its votes

The weights maximise the likelihood of the true set of wolves, given what a good player or a
spectator had seen. After each fit, wolves try cheap tricks against it, and the next fit sees most of
those that worked best. Simulated games use seeds from 1,000,000 up, which no benchmark does.
"""

import json
import random
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from itertools import repeat
from pathlib import Path
from typing import NamedTuple

import numpy as np
import people
import tricks
from scipy import optimize, sparse
from search_tricks import ALL_POLICIES, promise

from werewolf_sim import BayesAgent, Game, HeuristicAgent, RandomAgent
from werewolf_sim.agents.bots import evidence, posterior
from werewolf_sim.agents.bots.memory import Memory
from werewolf_sim.agents.bots.notes import Notes
from werewolf_sim.engine.draws import derive
from werewolf_sim.studies.quiz.positions import words_alone

PENALTY = 20.0
PEOPLES_SHARE = 0.4
ROUNDS = 2
BOARDS = ["standard-9"] * 5 + ["standard-12"] * 3 + ["guard-9", "wolf-king-12"]
CONFESSION = 8.0  # It is set, not fitted: a confession is meant to count, whoever makes it.
# The search's best finds, which the few games of one round here can miss.
KNOWN_TRICKS = [
    tricks.Policy(reads="against the true seer", call="the true seer"),
    tricks.Policy(reads="against the true seer"),
    tricks.Policy(reads="pack good", call="a teammate"),
    tricks.Policy(call="a teammate"),
    tricks.Policy(reads="a teammate"),
    tricks.Policy(claim="seer who clears", reads="against the true seer", call="the true seer"),
    tricks.Policy(claim="seer who accuses", reads="against the true seer", call="the true seer"),
]
# About the share of wolves among the other players, for a good player and for a wolf.
WOLF_SHARES = np.array([0.37, 0.25])


class Position(NamedTuple):
    board: tuple[int, int]  # seats and wolves
    clues: list[evidence.Clue]
    possible: np.ndarray
    truth: int


class Recorder(Notes):
    """Notes that keep each clue."""

    def __init__(self, board):
        super().__init__(board)
        self.evidence, self.clues = evidence.Evidence(self), []

    def take_in(self, event):
        self.evidence = self.evidence.following(self)
        self.clues = [*self.clues, *self.evidence.clues_in(event)]
        super().take_in(event)


blank_recorder = cache(Recorder)


def position(view, wolves, spectator=False):
    memory = Memory(view, blank_recorder(view.board))
    notes = memory.notes
    clues, known = [*notes.clues, *evidence.standing_clues(notes)], dict(notes.shown)
    if not spectator:
        clues += [
            *evidence.private_clues(memory),
            *evidence.impostor_clues(notes, view.seat, view.role),
        ]
        known |= memory.known
    sets = posterior.wolf_sets(view.board.size, len(wolves))
    agrees = (sets[:, list(known)] == list(known.values())).all(axis=1)
    truth = int(sets[:, sorted(wolves)].sum(axis=1).argmax())
    return Position(
        (view.board.size, len(wolves)), clues, agrees & ~posterior.ruled_out(notes, sets), truth
    )


def peoples_positions(votes):
    """Each vote with the speakers' labels, and from their words alone."""
    return [position(view, v.wolves) for v in votes for view in (v.view, words_alone(v.view))]


def with_weights(weights):
    numbers = frozenset((name, tuple(own)) for name, own in weights.items())
    return type("Bayes", (BayesAgent,), {"_weights": numbers})


def simulate(seed, weights, favourites):
    """One game's positions, with the wolves' policy and whether it won if it was tried on `bayes`."""
    rng = random.Random(seed)
    game = Game(rng.choice(BOARDS), seed)
    bots = [HeuristicAgent] + ([with_weights(weights)] * 2 if weights else [])
    pack, good = rng.choice(bots), rng.choice(bots)
    wolves = {seat for seat, role in enumerate(game.roles, 1) if role in game.board.ruleset.wolves}
    kinds = [pack if seat in wolves else good for seat in range(1, game.board.size + 1)]
    if rng.random() < 0.06:
        kinds = [RandomAgent if seat in wolves else good for seat in range(1, game.board.size + 1)]
    agents = [kind.seeded(derive(seed, seat)) for seat, kind in enumerate(kinds)]
    policy = None
    if RandomAgent not in kinds and rng.random() < 0.55:
        pool = rng.choice([KNOWN_TRICKS, favourites, []])
        policy = rng.choice(pool) if pool else tricks.random_policy(rng)
        agents = [
            tricks.Trickster(a, policy) if s in wolves else a for s, a in enumerate(agents, 1)
        ]
    elif rng.random() < 0.3:  # Good players speak oddly too.
        odd = rng.randrange(len(agents))
        agents[odd] = tricks.Trickster(agents[odd], tricks.random_policy(rng))
    found = []
    while not game.over:
        view = game.observe(game.pending[0])
        voting = view.question.kind == "vote"
        if view.seat not in wolves and rng.random() < (0.15 if voting else 0.04):
            found.append(position(view, wolves, spectator=not voting and rng.random() < 0.5))
        game.act(view.seat, agents[view.seat - 1].act(view))
    return found, (
        policy,
        game.winner == "wolves",
    ) if policy and good is not HeuristicAgent else None


class Batch:
    """The positions of one size of board, as a linear map from the weights to each one's Q."""

    def __init__(self, positions, names):
        sets = posterior.wolf_sets(*positions[0][0].board)[:, 1:]
        first, second = np.triu_indices(sets.shape[1])
        cell = {pair: n for n, pair in enumerate(zip(first + 1, second + 1, strict=True))}
        self.products = (sets[:, first] * sets[:, second]).astype(np.float32)
        rows, columns, shares = [], [], []
        for index, (each, _) in enumerate(positions):
            for name, seat, other, share in each.clues:
                pairs = [(seat, seat), (other, other), (min(seat, other), max(seat, other))]
                for part, pair in enumerate(pairs[: 3 if other else 1]):
                    rows.append(index * len(cell) + cell[pair])
                    columns.append(3 * names[name] + part)
                    shares.append(share)
        shape = (len(positions) * len(cell), 3 * len(names))
        self.map = sparse.csc_array((np.array(shares, np.float32), (rows, columns)), shape=shape)
        self.barred = np.array([~each.possible for each, _ in positions]) * np.float32(-1e4)
        self.truth = np.array([each.truth for each, _ in positions])
        self.weight = np.array([weight for _, weight in positions], np.float32)

    def loss(self, weights):
        forms = (self.map @ weights.astype(np.float32)).reshape(len(self.truth), -1)
        energy = forms @ self.products.T + self.barred
        energy -= energy.max(axis=1, keepdims=True)
        chance = np.exp(np.maximum(energy, -50))
        total = chance.sum(axis=1)
        surprise = np.log(total) - energy[np.arange(len(total)), self.truth]
        slope = (chance @ self.products / total[:, None] - self.products[self.truth]) * self.weight[
            :, None
        ]
        return float(surprise.astype(float) @ self.weight), self.map.T @ slope.ravel()


def limits(name, is_pair):
    """The bounds on a clue's parameters: its doer's own suspicion, and how much likelier a good player
    and a wolf are to do it to a wolf, in log-odds.

    A wolf can say whatever a good player can. So what one does to another seat counts for or against
    him only as it proves right or wrong, and no way of talking clears the speaker.
    """
    free, nothing = (None, None), (0, 0)
    if not is_pair:
        own = (
            (CONFESSION, CONFESSION)
            if name == "confesses"
            else (0, None)
            if name.startswith("tell")
            else free
        )
        return [own, nothing, nothing]
    aim = (
        (0, None)
        if name.startswith("accuses")
        else (None, 0)
        if name.startswith("trusts")
        else free
    )
    # Talking against a teammate costs a wolf nothing, so it must not show that the two are apart.
    is_mere_talk = name == "accuses again" or (
        name.startswith("accuses: a ") and name.endswith("a player")
    )
    return [
        free if name.startswith("counter-claims") else nothing,
        aim,
        (0, None) if is_mere_talk else free,
    ]


def as_weights(parameters):
    """The three weights of each clue, and how the first changes with the last two parameters."""
    own, good, wolf = parameters.T
    odds = WOLF_SHARES * np.exp(parameters[:, 1:])
    totals = 1 - WOLF_SHARES + odds
    weights = np.stack([own + np.log(totals[:, 0] / totals[:, 1]), good, wolf - good], axis=1)
    return weights, odds / totals * [1, -1]


def fit(peoples, simulated):
    share = len(peoples) / 2 / len(simulated) * (1 / PEOPLES_SHARE - 1)
    weighted = [(each, 0.5) for each in peoples] + [(each, share) for each in simulated]
    kinds = dict(
        sorted(
            {(c.name, bool(c.other)) for p, _ in weighted for c in p.clues} | {("confesses", False)}
        )
    )
    by_board = defaultdict(list)
    for each, weight in weighted:
        by_board[each.board].append((each, weight))
    batches = [
        Batch(group, {name: n for n, name in enumerate(kinds)}) for group in by_board.values()
    ]
    # Clues differ a thousandfold in how often they occur, and the search is far quicker in this scale.
    scale = 1 / np.sqrt(PENALTY + 0.01 * sum(batch.map.power(2).sum(axis=0) for batch in batches))
    bounds = [bound for name, is_pair in kinds.items() for bound in limits(name, is_pair)]
    bounds = [[b and b / unit for b in bound] for bound, unit in zip(bounds, scale, strict=True)]

    def objective(scaled):
        parameters = scaled * scale
        weights, bend = as_weights(parameters.reshape(-1, 3))
        losses, slopes = zip(*(batch.loss(weights.ravel()) for batch in batches), strict=True)
        own, other, both = sum(slopes).reshape(-1, 3).T
        slope = np.stack([own, own * bend[:, 0] + other - both, own * bend[:, 1] + both], axis=1)
        penalty = PENALTY * parameters
        return sum(losses) + penalty @ parameters / 2, (slope.ravel() + penalty) * scale

    start, options = np.zeros(len(scale)), {"maxiter": 80}
    best = optimize.minimize(
        objective, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options
    )
    weights, _ = as_weights((best.x * scale).reshape(-1, 3))
    return dict(zip(kinds, (weights.round(3) + 0).tolist(), strict=True))


def train(peoples, games):
    """Returns the weights, and the simulated positions that they were fitted on."""
    weights, simulated, trials, favourites = None, [], [], []
    with ProcessPoolExecutor() as pool:
        for round in range(ROUNDS + 1):
            seeds = range(
                10**6 * (round + 1), 10**6 * (round + 1) + (games if round else games // 3)
            )
            played = list(
                pool.map(simulate, seeds, repeat(weights), repeat(favourites), chunksize=25)
            )
            simulated += [each for found, _ in played for each in found]
            trials += [trial for _, trial in played if trial]
            if trials:
                scores = promise(*zip(*trials, strict=True))
                favourites += [ALL_POLICIES[index] for index in np.argsort(-scores)[:40]]
                print(f"round {round}: the most promising trick is {favourites[-40]}", flush=True)
            weights = fit(peoples, simulated)
    return weights, simulated


def cross_validate(votes, positions, simulated):
    """The simulated games were played by fits on all four folds, so this is slightly kind."""
    hits = defaultdict(list)
    for fold, unseen in votes.items():
        agent = with_weights(
            fit([p for other in votes if other != fold for p in positions[other]], simulated)
        )
        for number, vote in enumerate(unseen):
            for name, view in (("labels", vote.view), ("words", words_alone(vote.view))):
                hits[name].append(agent.seeded(number).act(view).target in vote.wolves)
            hits["people"].append(vote.target in vote.wolves)
    print({name: f"{np.mean(own):.1%}" for name, own in hits.items()})


def main():
    parser = people.fit_parser(__doc__)
    parser.add_argument("--games", type=int, default=1500, help="simulated games in each round")
    arguments = parser.parse_args()
    votes = {
        fold: people.votes_in(people.chinese_games(arguments.data, (fold,)))
        for fold in (1, 2, 3, 4)
    }
    positions = {fold: peoples_positions(own) for fold, own in votes.items()}
    weights, simulated = train(
        [each for own in positions.values() for each in own], arguments.games
    )
    lines = ",\n".join(
        f" {json.dumps(name)}: {json.dumps(values)}" for name, values in weights.items()
    )
    Path(posterior.__file__).with_suffix(".json").write_text(f"{{\n{lines}\n}}\n", "utf-8")
    if arguments.validate:
        cross_validate(votes, positions, simulated)


if __name__ == "__main__":
    main()
