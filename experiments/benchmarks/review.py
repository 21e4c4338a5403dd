"""How quick and how right `werewolf review` is, on games that its model was not fitted on.

python experiments/benchmarks/review.py [FOLDER WITH makto/ AND fanlang9/]
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from scipy.special import expit, logit

from werewolf_sim import load_run, run_experiment
from werewolf_sim.analysis.ratings import firth
from werewolf_sim.engine.events import Died
from werewolf_sim.records.sources import judge_all
from werewolf_sim.store.reader import Reader
from werewolf_sim.studies.review import review

RUNS = [
    ("standard-12", "heuristic", 600),
    ("standard-9", "bayes", 300),
    ("werewolf=3, seer, witch, idiot, knight, villager=4", "heuristic", 300),
    ("werewolf=2, seer, hunter, guard, villager=3", "heuristic", 300),
    ("arena-8", "heuristic", 300),
    ("aiwolf-5", "heuristic", 300),
]
BINS = 5


def resampled(per_game, statistic):
    """A statistic of sums over games, with a 95% interval from a bootstrap."""
    draws = np.random.default_rng(0).integers(len(per_game), size=(1000, len(per_game)))
    low, high = np.percentile([statistic(per_game[draw].sum(0)) for draw in draws], [2.5, 97.5])
    return statistic(per_game.sum(0)), low, high


def calibration(games):
    """For each fifth of the scale, the wolves' real win rate minus their mean chance, in points."""
    sums = np.zeros((len(games), BINS, 2))
    for own, game in zip(sums, games, strict=True):
        chances = np.array(review(game).chances)
        bins = np.minimum(BINS - 1, chances * BINS).astype(int)
        np.add.at(own, bins, np.c_[(game.winner == "wolves") - chances, np.ones(len(bins))])
    gaps = (resampled(sums[:, n], lambda total: 100 * total[0] / total[1]) for n in range(BINS))
    return ", ".join("{:+.1f} ({:+.1f} to {:+.1f})".format(*gap) for gap in gaps)


def head_counts(game):
    wolves, rows = {s for s, r in enumerate(game.roles, 1) if r in game.board.ruleset.wolves}, []
    for made in game.decisions:
        dead = {event.seat for event in game.events[: made.after] if isinstance(event, Died)}
        pack, alive = len(wolves - dead), len(game.roles) - len(dead)
        rows.append((1, pack, alive - pack, pack / alive))
    return np.array(rows, float)


def cross_validated(inputs, won):
    """Each game's chances by a logistic regression that is fitted on the other four fifths."""
    chances = {}
    for fold in range(5):
        others = [n for n in range(len(inputs)) if n % 5 != fold]
        x = np.vstack([inputs[n] for n in others])
        wins = np.concatenate([np.full(len(inputs[n]), won[n]) for n in others])
        weights = firth(x, wins, np.ones(len(x)))[0]
        chances |= {n: expit(inputs[n] @ weights) for n in range(fold, len(inputs), 5)}
    return [chances[n] for n in range(len(inputs))]


def against_a_head_count(games):
    """The count learns how often people's wolves win, so review is also tried with that help."""
    won = [float(game.winner == "wolves") for game in games]
    reviewed = [np.array(review(game).chances) for game in games]
    odds = [np.c_[np.ones(len(own)), logit(own.clip(0.001, 0.999))] for own in reviewed]

    def errors(chances):
        return np.array([((own - w) ** 2).sum() for own, w in zip(chances, won, strict=True)])

    def mean(sums):
        per_game = np.c_[sums, list(map(len, reviewed))]
        return "{:.3f} ({:.3f} to {:.3f})".format(*resampled(per_game, lambda t: t[0] / t[1]))

    count = errors(cross_validated(list(map(head_counts, games)), won))
    print(f"{len(games)} games of people's. The count's Brier score is {mean(count)}.")
    for name, chances in {"review": reviewed, "recalibrated": cross_validated(odds, won)}.items():
        print(f"  {name}: {mean(errors(chances))}, a gap of {mean(errors(chances) - count)}")
    wins = np.concatenate([np.full(len(own), w) for own, w in zip(reviewed, won, strict=True)])
    print(f"  Mean chance {np.concatenate(reviewed).mean():.0%}, real rate {wins.mean():.0%}")


def main():
    with tempfile.TemporaryDirectory() as scratch:
        for number, (board, agent, games) in enumerate(RUNS):
            experiment = {"board": board, "games": games, "seed": 79, "agents": {agent: agent}}
            run = run_experiment(experiment, Path(scratch, str(number)), workers=1, progress=False)
            with Reader(run.path) as reader:
                print(
                    f"{board}, {games} games of {agent}:",
                    calibration([g for _, g in reader.transcripts()]),
                )
        first = load_run(Path(scratch, "0"))
        longest, started = first.games.rounds.idxmax() + 1, time.perf_counter()
        command = [sys.executable, "-m", "werewolf_sim", "review", first.path, str(longest)]
        subprocess.run(command, check=True, capture_output=True)
        print(
            f"The command, on the longest standard-12 game: {time.perf_counter() - started:.1f} s"
        )
    for data in sys.argv[1:]:
        judged = judge_all([Path(data, "makto"), Path(data, "fanlang9")], "zh")
        against_a_head_count([each.transcript for each in judged if each.transcript])


if __name__ == "__main__":
    main()
