"""Score what was fitted on the test games, which no fit has seen.

Usage: python experiments/fitting/score.py DATA
"""

import sys
import time
from collections import defaultdict

import models_talk
import numpy as np
import people

from werewolf_sim import BayesAgent, HeuristicAgent, hear
from werewolf_sim.agents.bots.listener import vote_chances
from werewolf_sim.language.hearing.speeches import fields_disagree
from werewolf_sim.studies.quiz.positions import words_alone

KINDS = {
    "accusations": lambda said, _: {read.seat for read in said.reads if read.verdict == "wolf"},
    "calls": lambda said, _: {said.call} - {None},
    "claims to a god's or a wolf's card": lambda said, _: {said.claim} - {None, "villager"},
    "confessions alone": lambda said, rules: {said.claim} & rules.wolf_team,
    "checks": lambda said, _: set(said.checks),
}


def peoples(games):
    return [
        models_talk.Labelled(id(game), speech.text, speech.seat, game.board, speech)
        for speech, game in people.speeches_in(games)
    ]


def print_scores(title, speeches):
    """Intervals are from a bootstrap over games."""
    counts, seconds = defaultdict(lambda: np.zeros((len(KINDS), 3))), []
    for group, text, speaker, board, labels in speeches:
        start = time.perf_counter()
        heard = hear(text, speaker, board)
        seconds.append(time.perf_counter() - start)
        for kind, statements in enumerate(KINDS.values()):
            ours, theirs = (statements(said, board.ruleset) for said in (heard, labels))
            counts[group][kind] += len(ours & theirs), len(ours), len(theirs)
    counts = np.array(list(counts.values()))
    draws = np.random.default_rng(0).integers(len(counts), size=(2000, len(counts)))
    low, high = np.percentile(f1(counts[draws].sum(axis=1)), [2.5, 97.5], axis=0)
    print(f"{title}: {len(seconds)} speeches, median {1000 * np.median(seconds):.1f} ms")
    for kind, name in enumerate(KINDS):
        right, heard, labelled = total = counts.sum(axis=0)[kind]
        if labelled or (heard and name != "checks"):
            print(
                f"  {name}, {labelled:.0f}: F1 {f1(total):.3f} ({low[kind]:.2f}–{high[kind]:.2f}), "
                f"precision {right / max(heard, 1):.2f} of {heard:.0f}, recall {right / max(labelled, 1):.2f}"
            )


def print_models_scores(data, third):
    print_scores("Models, in games", models_talk.in_games(data, [third]))
    for language in ("en", "zh"):
        print_scores(f"Models, written ({language})", models_talk.written(language, [third]))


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
    print_scores("People, in Chinese", peoples(unseen))
    print_scores("People, in English", peoples(people.english_games(sys.argv[1], test=True)))
    print_models_scores(sys.argv[1], models_talk.TEST)
    print_scores("Models, in contests", models_talk.in_contests(sys.argv[1]))
    disagree = [fields_disagree(said, game.board, ()) for said, game in people.speeches_in(unseen)]
    print(f"People's labels and words seem to disagree in {np.mean(disagree):.0%} of speeches")
    print_votes(unseen)
