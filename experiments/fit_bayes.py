"""Fit the weights of the `bayes` agent's clues, on people's games and simulated ones.

    werewolf referee makto/ fanlang9/ --out results/people
    python experiments/fit_bayes.py results/people            # writes agents/bots/posterior.json
    python experiments/fit_bayes.py results/people --folds    # the quiz, cross-validated

The weights maximise the likelihood of the true set of wolves, given what a good player or a
spectator had seen. Simulated games use seeds from 1,000,000 up, which no benchmark does.
"""

import argparse
import json
import random
import runpy
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import optimize, sparse

from werewolf_sim import BayesAgent, Game, HeuristicAgent, RandomAgent
from werewolf_sim.agents.bots import evidence, posterior
from werewolf_sim.agents.bots.memory import Memory
from werewolf_sim.agents.bots.notes import Notes
from werewolf_sim.analysis.quiz import quiz_score
from werewolf_sim.engine.draws import derive
from werewolf_sim.engine.game import transcript_of
from werewolf_sim.engine.replay import retrace
from werewolf_sim.store.reader import Reader
from werewolf_sim.studies import quiz

TRICKS = runpy.run_path(str(Path(__file__).parent / "agents" / "tricks.py"))
FOLDS = 5
PENALTY = 10.0
PEOPLES_SHARE = 0.5
BOARDS = ["standard-9"] * 5 + ["standard-12"] * 3 + ["guard-9", "wolf-king-12"]
# AlwaysGod and Bloc are kept out, to test against.
ODD_ONES = [
    RandomAgent,
    RandomAgent,
    TRICKS["Silent"],
    TRICKS["AlwaysSeer"],
    TRICKS["Follower"],
    TRICKS["Follower"],
]


class Position(NamedTuple):
    board: tuple[int, int]  # seats and wolves
    clues: list[evidence.Clue]
    possible: np.ndarray
    truth: int


def position(observation, wolves: set[int], spectator: bool) -> Position:
    memory, notes = Memory(observation), Notes(observation.board)
    reader, clues = evidence.Evidence(notes), []
    for event in observation.events:
        if event.audience is None:
            clues += reader.clues_in(event)
            notes.see(event)
    clues += evidence.standing_clues(notes)
    known = dict(notes.shown)
    if not spectator:
        clues += evidence.private_clues(memory)
        clues += evidence.impostor_clues(notes, observation.seat, observation.role)
        known |= memory.known
    sets = posterior.wolf_sets(observation.board.size, len(wolves))
    agrees = (sets[:, list(known)] == list(known.values())).all(axis=1)
    truth = int(sets[:, sorted(wolves)].sum(axis=1).argmax())
    return Position(
        (observation.board.size, len(wolves)),
        clues,
        agrees & ~posterior.ruled_out(notes, sets),
        truth,
    )


def positions_of(transcript, rng: random.Random, share: float) -> list[Position]:
    """A `share` of good players' ballots, and fewer of their other moments."""
    wolves = {
        seat
        for seat, role in enumerate(transcript.roles, 1)
        if role in transcript.board.ruleset.wolves
    }
    found = []
    for game, decision in retrace(transcript):
        if decision is None:
            break
        voting = decision.question == "vote"
        if decision.seat not in wolves and rng.random() < share * (1 if voting else 0.25):
            found.append(
                position(game.observe(decision.seat), wolves, not voting and rng.random() < 0.5)
            )
    return found


def with_weights(weights) -> type:
    return type("Bayes", (BayesAgent,), {"_weights": weights})


def simulate(players: list[type], games: int, first_seed: int) -> list[Position]:
    found = []
    for seed in range(first_seed, first_seed + games):
        rng = random.Random(seed)
        game = Game(rng.choice(BOARDS), seed)
        wolves, good = rng.choice(players), rng.choice(players)
        if rng.random() < 0.18:
            wolves = rng.choice(ODD_ONES)
        if rng.random() < 0.1:
            good = rng.choice(ODD_ONES)
        seating = [wolves if role in game.board.ruleset.wolves else good for role in game.roles]
        if rng.random() < 0.15:
            seating[rng.randrange(len(seating))] = rng.choice(ODD_ONES)
        agents = [cls.seeded(derive(seed, seat)) for seat, cls in enumerate(seating)]
        while not game.over:
            for seat in game.pending:
                game.act(seat, agents[seat - 1].act(game.observe(seat)))
        found += positions_of(transcript_of(game), rng, 0.1)
    return found


class Batch:
    """The positions of one size of board, as a linear map from the weights to each one's Q."""

    def __init__(self, positions: list[tuple[Position, float]], names: dict[str, int]) -> None:
        sets = posterior.wolf_sets(*positions[0][0].board)[:, 1:]
        first, second = np.triu_indices(sets.shape[1])
        cell = {pair: n for n, pair in enumerate(zip(first + 1, second + 1, strict=True))}
        self.products = (sets[:, first] * sets[:, second]).astype(np.float32)
        rows, columns = [], []
        for index, (each, _) in enumerate(positions):
            for name, seat, other in each.clues:
                pairs = [(seat, seat), (other, other), (min(seat, other), max(seat, other))]
                for part, pair in enumerate(pairs[: 3 if other else 1]):
                    rows.append(index * len(cell) + cell[pair])
                    columns.append(3 * names[name] + part)
        shape = (len(positions) * len(cell), 3 * len(names))
        self.map = sparse.csc_array((np.ones(len(rows), np.float32), (rows, columns)), shape=shape)
        self.barred = np.array([~each.possible for each, _ in positions]) * np.float32(-1e4)
        self.truth = np.array([each.truth for each, _ in positions])
        self.weight = np.array([weight for _, weight in positions])

    def loss(self, weights: np.ndarray) -> tuple[float, np.ndarray]:
        forms = (self.map @ weights.astype(np.float32)).reshape(len(self.truth), -1)
        energy = forms @ self.products.T + self.barred
        energy -= energy.max(axis=1, keepdims=True)
        chance = np.exp(np.maximum(energy, -50))
        total = chance.sum(axis=1)
        surprise = np.log(total) - energy[np.arange(len(total)), self.truth]
        slope = (chance @ self.products / total[:, None] - self.products[self.truth]) * self.weight[
            :, None
        ]
        return float(surprise @ self.weight), self.map.T @ slope.ravel().astype(np.float32)


def fit(people: list[Position], simulated: list[Position]) -> dict[str, list[float]]:
    weighted = [(each, 1.0) for each in people]
    weighted += [
        (each, len(people) / len(simulated) * (1 / PEOPLES_SHARE - 1)) for each in simulated
    ]
    names = {name: n for n, name in enumerate(sorted({c[0] for p, _ in weighted for c in p.clues}))}
    by_board = defaultdict(list)
    for each, weight in weighted:
        by_board[each.board].append((each, weight))
    batches = [Batch(group, names) for group in by_board.values()]
    # Clues differ a thousandfold in how often they occur, and the search is far quicker in this scale.
    scale = 1 / np.sqrt(PENALTY + 0.02 * sum(batch.map.power(2).sum(axis=0) for batch in batches))

    def objective(scaled: np.ndarray) -> tuple[float, np.ndarray]:
        weights = scaled * scale
        losses, slopes = zip(*(batch.loss(weights) for batch in batches), strict=True)
        return sum(losses) + PENALTY * weights @ weights / 2, (
            sum(slopes) + PENALTY * weights
        ) * scale

    best = optimize.minimize(
        objective, np.zeros(len(scale)), jac=True, method="L-BFGS-B", options={"maxiter": 120}
    )
    return dict(zip(names, ((best.x * scale).reshape(-1, 3).round(3) + 0).tolist(), strict=True))


def train(
    people: list[Position], against_heuristic: list[Position], games: int
) -> dict[str, list[float]]:
    """Fit, let `bayes` play by that fit, and fit again with its games added."""
    simulated = list(against_heuristic)
    weights = fit(people, simulated)
    for round in (1, 2):
        simulated += simulate(
            [with_weights(weights)] * 3 + [HeuristicAgent], games // 2, 10**6 * (1 + round)
        )
        weights = fit(people, simulated)
    return weights


def cross_validate(
    run: Reader, people: dict[int, list[Position]], simulated: list[Position], games: int
) -> None:
    """Each MaKTO game's fold is a hash of its name. No fold's fit or simulation sees its games."""
    fold_of = {
        row.game: derive("fold", row.label) % FOLDS
        for row in run.games()
        if row.label.startswith("makto")
    }
    places, answers = set(quiz.choose_places(run, None)), []
    for fold in range(FOLDS):
        seen = [each for game, own in people.items() if fold_of.get(game) != fold for each in own]
        agent = with_weights(train(seen, simulated, games))
        for game in (game for game in fold_of if fold_of[game] == fold):
            for asked in quiz.positions_in(run, game, places):
                answers.append(quiz.score(asked, agent.seeded(len(answers)).act(asked.observation)))
    print(json.dumps(quiz_score(answers), indent=1))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("people", help="a run of people's games")
    parser.add_argument("--games", type=int, default=1600, help="simulated games of heuristic")
    parser.add_argument("--folds", action="store_true", help="cross-validate, and write nothing")
    arguments = parser.parse_args()
    simulated = simulate([HeuristicAgent], arguments.games, 10**6)
    with Reader(arguments.people) as run:
        people = {
            row.game: positions_of(game, random.Random(row.game), 1)
            for row, game in run.transcripts()
        }
        if arguments.folds:
            cross_validate(run, people, simulated, arguments.games)
            return
    weights = train([each for own in people.values() for each in own], simulated, arguments.games)
    lines = ",\n".join(
        f" {json.dumps(name)}: {json.dumps(values)}" for name, values in weights.items()
    )
    Path(posterior.__file__).with_suffix(".json").write_text(f"{{\n{lines}\n}}\n", "utf-8")


if __name__ == "__main__":
    main()
