"""Score what was fitted on the test games, which no fit has seen.

Usage: python experiments/fitting/score.py DATA
"""

import sys
import time

import numpy as np
import people

from werewolf_sim import BayesAgent, HeuristicAgent, hear
from werewolf_sim.agents.bots.listener import vote_chances
from werewolf_sim.language.hearing.speeches import fields_disagree
from werewolf_sim.studies.quiz.positions import words_alone

KINDS = {
    "wolf reads": lambda said, gods: {read.seat for read in said.reads if read.verdict == "wolf"},
    "calls": lambda said, gods: {said.call} - {None},
    "claims to a god's card": lambda said, gods: {said.claim} & gods,
}


def print_scores(language, games):
    """Intervals are from a bootstrap over games."""
    counts, seconds = np.zeros((len(games), len(KINDS), 3)), []
    for index, game in enumerate(games):
        for speech, _ in people.speeches_in([game]):
            start = time.perf_counter()
            heard = hear(speech.text, speech.seat, game.board)
            seconds.append(time.perf_counter() - start)
            for kind, statements in enumerate(KINDS.values()):
                ours, theirs = (
                    statements(said, game.board.ruleset.gods) for said in (heard, speech)
                )
                counts[index, kind] += len(ours & theirs), len(ours), len(theirs)
    draws = np.random.default_rng(0).integers(len(games), size=(2000, len(games)))
    low, high = np.percentile(f1(counts[draws].sum(axis=1)), [2.5, 97.5], axis=0)
    print(
        f"{language}: {len(games)} games, {len(seconds)} speeches, median {1000 * np.median(seconds):.1f} ms"
    )
    for kind, name in enumerate(KINDS):
        right, heard, labelled = counts.sum(axis=0)[kind]
        print(
            f"  {name}: {f1(counts.sum(axis=0))[kind]:.2f} ({low[kind]:.2f}–{high[kind]:.2f}), "
            f"precision {right / heard:.2f}, recall {right / labelled:.2f}"
        )
    disagree = [
        fields_disagree(speech, game.board, ()) for speech, game in people.speeches_in(games)
    ]
    print(f"  labels and words seem to disagree in {np.mean(disagree):.0%} of speeches")


def f1(counts):
    return 2 * counts[..., 0] / np.maximum(counts[..., 1] + counts[..., 2], 1)


def print_votes(games):
    votes = people.votes_in(games)
    cast = [vote for vote in votes if vote.target]
    print(f"{len(votes)} first ballots, each without the voter's own speech of the day")
    print("  people vote for a wolf:", people.rate([v.target in v.wolves for v in votes], votes))
    for name, seen in (
        ("with labels", lambda view: view),
        ("from words alone", words_alone),
    ):
        chances = [vote_chances(seen(vote.view)) for vote in cast]
        agreed = [max(own, key=own.get) == v.target for own, v in zip(chances, cast, strict=True)]
        print(f"  the listener names the person's vote, {name}:", people.rate(agreed, cast))
        for bot in (BayesAgent, HeuristicAgent):
            hits = [bot.seeded(n).act(seen(v.view)).target in v.wolves for n, v in enumerate(votes)]
            print(f"  {bot.__name__} votes for a wolf, {name}:", people.rate(hits, votes))


if __name__ == "__main__":
    unseen = people.chinese_games(sys.argv[1], (people.TEST,))
    print_scores("Chinese", unseen)
    print_scores("English", people.english_games(sys.argv[1], test=True))
    print_votes(unseen)
