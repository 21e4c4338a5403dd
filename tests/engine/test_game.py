"""`Game`, `Observation` and `Action`, as a program uses them."""

import json
import os
import pickle
import subprocess
import sys

import numpy as np
import pytest
from support.internals import BOARDS
from support.table import play_out

from werewolf_sim import Action, Game, IllegalActionError, InputError, RandomAgent, Verdict

DEAL = ["werewolf", "werewolf", "seer", "witch", "villager", "villager"]


@pytest.mark.parametrize("board", BOARDS)
def test_first_legal_actions_finish_every_board(board):
    game = Game(board, seed=7)
    while not game.over:
        for seat in game.pending:
            observation = game.observe(seat)
            assert Action("pass") in observation.legal_actions
            assert len(observation.legal_actions) > 1
            game.act(seat, observation.legal_actions[0])
    assert game.winner in ("good", "wolves", "lovers", "draw")
    assert game.pending == ()


def test_deal_is_pinned_to_the_seed_for_good():
    assert [role[:2] for role in Game("standard-12", seed=7).roles] == [
        "we",
        "we",
        "wi",
        "vi",
        "vi",
        "we",
        "vi",
        "se",
        "we",
        "vi",
        "hu",
        "gu",
    ]


def test_game_is_the_same_under_any_hash_seed():
    code = (
        "from support.table import *; from werewolf_sim import *\n"
        "for a in RandomAgent, HeuristicAgent, BayesAgent: print(play_out(Game('lovers-12', 3), a).events)"
    )
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    outputs = {
        subprocess.check_output(
            [sys.executable, "-c", code], env=environment | {"PYTHONHASHSEED": n}
        )
        for n in "12"
    }
    assert len(outputs) == 1


def test_fixing_the_deal_shifts_no_other_draw():
    drawn = play_out(Game("standard-9", 5), RandomAgent)
    assert play_out(Game("standard-9", 5, deal=drawn.roles), RandomAgent).events == drawn.events


@pytest.mark.parametrize("clone", [Game.copy, lambda game: pickle.loads(pickle.dumps(game))])
def test_copy_is_independent_even_in_the_middle_of_a_sealed_question(clone):
    game = Game(deal=DEAL, rules={"wolf_talk": 0})
    game.act(2, Action("kill", 5))
    twin = clone(game)
    assert twin.pending == (1,)
    twin.act(1, Action("kill", 5))
    assert (game.pending, twin.pending) == ((1,), (3,))


@pytest.mark.parametrize(
    "action",
    [
        Action("vote", 3),
        Action("kill", 7),
        Action("kill"),
        Action("kill", True),
        Action("kill", 2.5),
        Action("kil", 3),
        Action("kill", 3, beliefs=[{"seat": 3, "wolf": 2}]),
        "kill",
        None,
    ],
)
def test_illegal_action_is_refused(action):
    with pytest.raises(IllegalActionError):
        Game(deal=DEAL, rules={"wolf_talk": 0}).act(1, action)


def test_seat_that_is_not_asked_cannot_act_and_has_no_actions():
    game = Game(deal=DEAL)
    with pytest.raises(IllegalActionError, match="not being asked"):
        game.act(5, Action("pass"))
    assert (game.observe(5).question, game.observe(5).legal_actions) == (None, ())


def test_loose_statements_are_made_clean_and_immutable():
    game, reads = Game(deal=DEAL), [{"seat": np.int64(3), "verdict": "预言家"}]
    game.act(1, Action("speak", text="a\ud800", claim="Villager", reads=reads, call="4"))
    reads.clear()
    speech = game.observe(2).speeches[0]
    assert (speech.text, speech.claim, speech.reads, speech.call) == (
        "a?",
        "villager",
        (Verdict(3, "seer"),),
        4,
    )


def test_observation_is_immutable_plain_data():
    observation = Game(deal=DEAL).observe(1)
    assert isinstance(hash(observation), int)
    with pytest.raises(AttributeError):
        observation.events[0].role = "seer"
    assert json.loads(json.dumps(observation.to_dict()))["events"][0]["kind"] == "dealt"
    assert (observation.pack, observation.is_wolf) == ((1, 2), True)


def test_observation_sums_up_what_the_seat_has_done():
    game = Game(deal=DEAL, rules={"wolf_talk": 0})
    for seat, action in [(1, "kill"), (2, "kill"), (3, "check"), (4, "save")]:
        game.act(seat, Action(action, 5))
    assert (game.observe(3).checks, game.observe(4).potions) == ({5: "good"}, ("poison",))
    assert (game.observe(5).checks, game.observe(5).pack) == ({}, ())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"board": "standart-12"}, "Did you mean 'standard-12'"),
        ({"board": {"werewolf": 1, "sear": 1, "villager": 3}}, "Did you mean 'seer'"),
        ({"board": {"werewolf": 1, "seer": 2, "villager": 3}}, "at most one seer"),
        ({"board": {"villager": 5}}, "won at the deal"),
        ({"board": {"werewolf": 10**9}}, "from 0 to 24"),
        (
            {"board": {"werewolf": 2, "villager": 2}, "rules": {"wolf_majority": "parity"}},
            "win at the deal",
        ),
        ({"rules": {"wins": "all"}}, "Did you mean 'win'"),
        ({"rules": {"sheriff": "maybe"}}, "true or false"),
        ({"rules": {"max_rounds": 101}}, "from 1 to 100"),
        ({"rules": {"peek_risk": float("nan")}}, "from 0 to 1"),
        ({"board": "standard-9", "deal": DEAL}, "cards of the board"),
    ],
)
def test_bad_setup_is_named(arguments, message):
    with pytest.raises(InputError, match=message):
        Game(**arguments)


def test_the_string_false_is_false():
    assert Game(rules={"Sheriff": "False"}).board.settings.sheriff is False
