"""What holds on every board, under every setting, for any legal play."""

import json
from collections import Counter

import pytest
from hypothesis import given, settings
from support.internals import (
    Settings,
    formats,
    narrator,
    parse_record,
    referee,
    to_record,
    transcript_of,
)
from support.strategies import SETTINGS, any_move, boards, play_randomly, seeds
from support.table import RULES

from werewolf_sim import Action, Game, IllegalActionError


def test_the_strategies_vary_every_setting():
    assert set(SETTINGS) == set(Settings.__struct_fields__)


@given(boards(), seeds)
def test_games_end_and_the_dead_do_not_act(board, seed):
    game, used = Game(board, seed), Counter()
    while not game.over:
        observation = game.observe(game.pending[0])
        if observation.question.kind in ("shoot", "last_words"):
            assert observation.seat not in observation.alive
        elif observation.question.kind != "badge":
            assert observation.seat in observation.alive
        assert all(a.target in (None, *observation.alive) for a in observation.legal_actions)
        action = any_move(observation, seed)
        used[observation.seat, action.action] += 1
        game.act(observation.seat, action)

    assert game.round <= board.settings.max_rounds
    assert game.events[-1].kind == "game_over"
    once = ("save", "poison", "shoot", "duel", "flip", "link", "explode", "last_words", "badge")
    assert all(count == 1 for (_, verb), count in used.items() if verb in once)
    deaths = [event.seat for event in game.events if event.kind == "death"]
    assert sorted(deaths + list(game.observe(1).alive)) == list(range(1, board.size + 1))


@given(boards(), seeds)
@settings(max_examples=50)
def test_sealed_questions_give_the_same_game_in_any_order(board, seed):
    forward = play_randomly(Game(board, seed), seed)
    jumbled = play_randomly(Game(board, seed), seed, lambda seats: seats[1::2] + seats[::2][::-1])
    assert transcript_of(forward) == transcript_of(jumbled)


@given(boards(), seeds)
@settings(max_examples=150)
def test_exported_record_replays_exactly(board, seed):
    played = transcript_of(play_randomly(Game(board, seed), seed))
    record = json.loads(json.dumps(to_record(played, "id", ["a"] * board.size)))
    assert referee(parse_record(record)) == (played, None)


@given(boards(), seeds)
@settings(max_examples=50)
def test_stored_game_comes_back_whole_and_can_be_told_in_both_languages(board, seed):
    played = transcript_of(play_randomly(Game(board, seed), seed))
    assert formats.decode_game(formats.encode_game(played), RULES) == played
    for event in played.events:
        english, chinese = (narrator(language, RULES).line(event) for language in ("en", "zh"))
        assert english.isascii() or "→" in english
        assert not chinese.isascii()
        assert "None" not in english + chinese


@given(boards(), seeds)
@settings(max_examples=25)
def test_illegal_action_changes_nothing(board, seed):
    game, verbs = Game(board, seed), list(RULES.verbs)
    while not game.over:
        seat = game.pending[0]
        before, pending = game.observe(seat), game.pending
        wrong = Action(verbs[len(before.events) % len(verbs)], len(game.events) % (board.size + 2))
        if wrong not in before.legal_actions:
            with pytest.raises(IllegalActionError):
                game.act(seat, wrong)
        assert (game.observe(seat), game.pending) == (before, pending)
        game.act(seat, any_move(before, seed))
    assert transcript_of(game) == transcript_of(play_randomly(Game(board, seed), seed))
