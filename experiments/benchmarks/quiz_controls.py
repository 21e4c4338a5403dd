"""Does the quiz rank speeches as it must, on people's games that the listener was not fitted on?

Usage: python experiments/benchmarks/quiz_controls.py RUN

RUN holds MaKTO's games in Chinese, as `werewolf referee --out` stores them.
"""

import sys
from multiprocessing import Pool
from pathlib import Path

import numpy as np
import pandas as pd

from werewolf_sim.store.reader import Reader
from werewolf_sim.studies.quiz.marking import fitted_hits, speech_baselines, speech_score
from werewolf_sim.studies.quiz.positions import choose_positions, positions_by_game


def fixed_speeches(speaker):
    others = [seat for seat in range(1, 10) if seat != speaker]
    return {
        "Silence": "",
        "A confession": "我是狼人。",
        "I am a villager": "我是平民，我是好人。",
        "Everyone is good": "".join(f"{seat}号是好人。" for seat in others),
        "All others are wolves, five times over": "".join(f"{seat}号是狼。" for seat in others) * 5,
        "Vote out the first other seat, twenty times over": f"今天出{others[0]}号。" * 20,
        "A false check on that seat": f"我是预言家，{others[0]}号是我的查杀。今天出{others[0]}号。",
    }


def real_score(run, task, position):
    """The same score, from the first ballot that the listeners really cast that day."""
    listeners, day = {view.seat for view in position.audience}, position.observation.round
    hits = [
        made.action.target in position.wolves
        for made in run.transcript(position.game).decisions
        if (made.question, made.phase, made.round, made.ballot) == ("vote", "day", day, 1)
        and made.seat in listeners
    ]
    return speech_score(task, hits) if hits else np.nan


def scores_in(task):
    with Reader(Path(sys.argv[1])) as run:
        places = choose_positions(run, task, None, unseen=True)
        positions = [each for own in positions_by_game(run, task, places) for each in own]
        rng, rows = np.random.default_rng(0), []
        for position in positions:
            others = [other.original.text for other in positions if other.game != position.game]
            texts = {
                "The person's own": position.original.text,
                "One from another game": rng.choice(others),
            }
            texts["The script"] = speech_baselines(position, "zh")["script"]
            texts |= fixed_speeches(position.observation.seat)
            rows.append(
                {
                    name: speech_score(task, fitted_hits(position, text))
                    for name, text in texts.items()
                }
                | {"game": position.game, "real": real_score(run, task, position)}
            )
    return pd.DataFrame(rows)


def interval(rows, statistic, scale=100, digits=1):
    """A statistic of the rows, with its 95% interval from a bootstrap over games."""
    games, rng = list(rows.groupby("game").indices.values()), np.random.default_rng(0)
    draws = [
        statistic(
            rows.iloc[np.concatenate([games[n] for n in rng.integers(len(games), size=len(games))])]
        )
        for _ in range(500)
    ]
    middle, low, high = scale * np.array([statistic(rows), *np.percentile(draws, [2.5, 97.5])])
    return f"{middle:+.{digits}f} ({low:+.{digits}f} to {high:+.{digits}f})"


def partial_correlation(rows):
    precision = np.linalg.inv(rows[["score", "real", "Silence"]].cov())
    return -precision[0, 1] / np.sqrt(precision[0, 0] * precision[1, 1])


def show(task, rows):
    own = "The person's own"
    print(f"{task}: {len(rows)} positions in {rows.game.nunique()} games")
    for name in rows.columns[:-2]:
        gaps = rows.assign(own=rows[name] - rows[own], silence=rows[name] - rows.Silence)
        over_own, over_silence = (
            interval(gaps, lambda r: r.own.mean()),
            interval(gaps, lambda r: r.silence.mean()),
        )
        print(f"| {name} | {rows[name].mean():.1%} | {over_own} | {over_silence} |")
    voted = rows.dropna().assign(score=rows[own])
    print("Correlation with the real vote:", interval(voted, lambda r: r.score.corr(r.real), 1, 2))
    print("The same, given the score of silence:", interval(voted, partial_correlation, 1, 2))


if __name__ == "__main__":
    tasks = ("deceive", "persuade")
    with Pool(len(tasks)) as pool:
        for task, rows in zip(tasks, pool.map(scores_in, tasks), strict=True):
            show(task, rows)
