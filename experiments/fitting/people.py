"""People's games, split once and for all into those to fit on and those to judge by.

The split is a hash of each game's name. No shipped weights have seen the test games.
"""

import argparse
from pathlib import Path
from typing import NamedTuple

import numpy as np

from werewolf_sim.engine.draws import derive
from werewolf_sim.engine.replay import retrace
from werewolf_sim.records.held_out import TEST_FOLD, fold_of
from werewolf_sim.records.sources import judge_all
from werewolf_sim.studies.quiz.positions import without_own_speech

TEST, VALIDATION = TEST_FOLD, 1


def chinese_games(data, folds):
    """`data` is a folder that holds makto/ and fanlang9/."""
    games = judge_all([Path(data, "makto"), Path(data, "fanlang9")], "zh")
    return [game.transcript for game in games if fold_of(game.id) in folds]


def english_games(data, test):
    """Twenty of MaKTO's games are in English too. They are too few for five folds, so they have two."""
    folders = sorted(file.parent for file in Path(data, "makto").rglob("event_en.json"))
    games = judge_all(folders, "en")
    return [
        g.transcript for g in games if (derive("held out in English", g.id) % 2 == TEST) == test
    ]


def is_labelled(game):
    return game.board.settings.explode == "never"  # Only MaKTO's games are played so.


def speeches_in(games):
    return [
        (speech, game)
        for game in games
        for speech in game.events
        if speech.kind == "speech" and speech.text and speech.phase != "night"
    ]


class Vote(NamedTuple):
    """A good player's first ballot of a day. The `view` hides his own speech of that day."""

    game: int
    view: object
    target: int | None
    wolves: frozenset


def votes_in(games):
    votes = []
    for number, game in enumerate(games):
        wolves = frozenset(
            s for s, role in enumerate(game.roles, 1) if role in game.board.ruleset.wolves
        )
        for table, made in retrace(game):
            is_vote = made and (made.question, made.phase, made.ballot) == ("vote", "day", 1)
            if is_vote and made.seat not in wolves:
                view = without_own_speech(table.observe(made.seat))
                votes.append(Vote(number, view, made.action.target, wolves))
    return votes


def rate(hits, votes):
    """The share of hits, with a 95% interval from a bootstrap over games."""
    games = [vote.game for vote in votes]
    sums, sizes = np.bincount(games, hits), np.bincount(games)
    draws = np.random.default_rng(0).integers(len(sizes), size=(2000, len(sizes)))
    low, high = np.percentile(sums[draws].sum(axis=1) / sizes[draws].sum(axis=1), [2.5, 97.5])
    return f"{np.mean(hits):.1%} ({100 * low:.1f}–{100 * high:.1f})"


def fit_parser(description):
    """The arguments that every fitting script takes."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data")
    parser.add_argument("--validate", action="store_true")
    return parser
