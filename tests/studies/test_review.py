"""`werewolf review`, the state of a run, and searching its games."""

import asyncio
import json
import shlex
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from support.internals import (
    Chance,
    Reader,
    Search,
    Writer,
    most_replays,
    move_starts,
    review_command,
    search,
    wilson,
)
from support.server import error
from support.table import record

from werewolf_sim import load_run


def searched(chances, seed, forced=None):
    """The marks in a game whose true chance after each move is known, and every request for replays."""
    rng, asked = np.random.default_rng(seed), []

    async def measure(made, replays, force):
        rate = rng.binomial(replays, forced[force] if force else chances[made]) / replays
        asked.append((made, replays, force, rate))
        return Chance(rate, *map(float, wilson(np.array(rate), np.array(replays))), replays)

    found = search(measure, range(len(chances)), lambda _: (list(forced or ()), False), 150)
    return asyncio.run(found)[1], asked


def test_a_sharp_move_is_found_and_its_figures_come_from_other_replays_than_chose_it():
    other_moves = {f"poison {seat}": 0.1 if seat == 3 else 0.6 for seat in range(1, 10)}
    for seed in range(10):
        (mark,), asked = searched([0.3] * 38 + [0.85] * 40, seed, other_moves)
        assert (mark.first, mark.last, mark.is_stretch) == (38, 38, False)
        assert mark.alternative.force == "poison 3"
        assert mark.before.replays == mark.after.replays == 150
        assert [replays for made, replays, force, _ in asked if made == 38] == [60, 150]
        assert sum(replays for _, replays, _, _ in asked) <= most_replays(150)


def test_noise_is_seldom_marked_and_a_slow_loss_is_a_stretch():
    assert sum(bool(searched([0.5] * 80, seed)[0]) for seed in range(100)) <= 5
    for seed in range(10):
        marks = searched(np.linspace(0.8, 0.1, 80), seed)[0]
        assert marks and all(m.is_stretch and m.after.chance < m.before.chance for m in marks)


def test_a_ballot_is_one_move_though_it_is_open(werewolf):
    werewolf("play", "--board", "kaggle-8", "--seed", 1, "--out", "run")
    with Reader("run") as run:
        game = run.transcript(1)
    starts, votes = move_starts(game), [made.question == "vote" for made in game.decisions]
    first = votes.index(True)
    assert game.decisions[first].after < game.decisions[first + 1].after
    assert starts[starts.index(first) + 1] == votes.index(False, first)


@pytest.fixture
def blunder(werewolf):
    """People's game, in which the witch poisons the seer who has just found the last wolf but one."""
    moves = "kill 6; 3 check 1; 3 speak claim=seer call=1; 3,4,5,7 vote 1"
    game = record("WWSTVVV", moves, "kill 5; 3 check 2; 4 poison 3", "kill 4")
    Path("game.json").write_text(json.dumps(game), "utf-8")
    assert werewolf("referee", "game.json", "--out", "run").status == 0
    return int(load_run("run").decisions.query("action == 'poison'").decision.iloc[0])


@pytest.mark.slow
def test_a_blunder_is_marked_with_a_better_move_that_a_fork_bears_out(werewolf, blunder):
    printed = werewolf("review", "run", 1, "--replays", 60, "--json").lines[0]
    assert len(printed["chances"]) == len(load_run("run").decisions)
    (move,) = (move for move in printed["moves"] if move["decision"] == blunder)
    better = move["alternative"]
    assert move["change"] > 0.4 and better["after"] < 0.1
    assert printed["chances"][blunder - 1] == move["before"]
    assert werewolf(*shlex.split(better["fork"])[1:-1], "fork", "--games", 10).status == 0
    assert (load_run("fork").games.winner == "good").mean() >= 0.8
    assert f"Forked from game 1 of run. Decision {blunder}" in werewolf("show", "fork", 1).out

    again = werewolf("review", "run", 1, "--replays", 60)
    assert again.out.startswith("heuristic plays on in place of the real players of seats 1, 2,")
    assert "replays" not in again.err
    assert printed["chances"] == load_run("run").review(1, replays=60)["chances"]


def test_a_whole_ballot_can_be_forced(werewolf, blunder):
    first = int(load_run("run").decisions.query("question == 'vote'").decision.iloc[0])
    fork = load_run("run").fork(1, first, "fork", force="all vote 2", games=1, progress=False)
    votes = fork.votes.query("round == 1 and ballot == 1").set_index("seat").target
    assert set(votes.drop(2)) == {2} and len(votes) == 6
    refused = werewolf("fork", "run", 1, "--at", first, "--force", "all vote 6", "--out", "other")
    assert (refused.status, f"Decision {first} is seat 1's" in refused.err) == (2, True)


def test_a_model_plays_on_only_when_named_and_within_a_budget(werewolf, write, model, server):
    file = write(
        board="mini-mafia-4", games=1, agents={"m": model(price={"input": 1, "output": 1})}
    )
    werewolf("run", file, "--out", "run")
    paid, named = len(server.requests), ("review", "run", 1, "--replays", 2, "--experiment", file)
    assert "heuristic plays on" in werewolf("review", "run", 1, "--replays", 2).out
    assert "needs --budget-usd" in werewolf(*named).err
    assert "cost: $" in werewolf(*named, "--dry-run").out
    assert len(server.requests) == paid
    assert "is unfinished" in werewolf(*named, "--budget-usd", 0.01).err
    assert werewolf(*named, "--budget-usd", 5).out.startswith("Each chance")
    with Reader(next(Path("run/review").glob("*/run.sqlite"))) as store:
        assert store.count("calls") == len(server.requests) - paid > 10


def test_a_plugins_game_is_reviewed_only_once_the_plugin_is_named(werewolf):
    own_role = Path(__file__).parents[2] / "experiments/own-role.toml"
    werewolf("run", own_role, "--games", 1, "--out", "run")
    assert "--plugin" in werewolf("review", "run", 1).err
    with Reader("run") as run:
        offered = review_command(run, "run", 1)
    assert werewolf(*shlex.split(offered)[1:], "--replays", 2).status == 0


def state(folder="run"):
    with Reader(folder) as run:
        return run.state()


@pytest.mark.slow
def test_a_run_says_why_it_is_unfinished_and_shows_what_was_played(werewolf, write, model, server):
    words = (
        "run",
        write(games=1, agents={"m": model(price={"input": 1000, "output": 0})}),
        "--out",
        "run",
    )
    werewolf(*words, "--budget-usd", 6)
    assert state() == "stopped"
    shown = werewolf("show", "run", 1).out
    assert ("to the pack" in shown, "This is what has been played" in shown) == (True, True)
    assert "# Your secrets" in werewolf("show", "run", 1, "--decision", 1).out
    with Writer(Path("run")):
        assert state() == "running"
    server.behave = lambda request, number: error(401, "Incorrect API key")
    werewolf(*words)
    assert state() == "failed"
    shutil.copytree("run", "killed")
    with closing(sqlite3.connect("killed/run.sqlite")) as database, database:
        database.execute(
            "UPDATE meta SET value = json_set(value, '$.stopped', NULL, '$.failed', json('false'))"
        )
    assert state("killed") == "interrupted"
    server.behave = lambda request, number: None
    werewolf(*words)
    with Reader("run") as run:
        assert (run.state(), list(run.games_under_way())) == ("finished", [])


@pytest.mark.parametrize(
    ("typed", "marked"),
    [
        ('"i\'m THE seer"', "I’m the seer"),
        ("“查杀, 5号”", "查杀，５号"),
        ("「５号.」", "５号。"),
        ("seer - really", "seer—really"),
        ("5 号", "５号"),
        ("a.*", None),
    ],
)
def test_a_search_ignores_quotes_and_the_shape_of_punctuation(werewolf, typed, marked):
    game = record("WWSVVV", "kill 4; 3 speak")
    game["decisions"][1]["text"] = "I’m the seer—really, and 查杀，５号。"
    Path("game.json").write_text(json.dumps(game), "utf-8")
    werewolf("referee", "game.json", "--out", "run")
    with Reader("run") as run:
        found = Search(run, {"q": typed}).page(0, 5)
        assert [hit["parts"][1] for each in found["games"] for hit in each["hits"]] == [
            marked
        ] * bool(marked)
        assert Search(run, {"q": typed, "role": "werewolf"}).page(0, 5)["count"] == 0


def test_counting_stops_in_time_when_no_later_game_has_the_phrase(bots, monkeypatch):
    monkeypatch.setattr("werewolf_sim.web.search._SECONDS_OF_COUNTING", -1)
    with Reader(bots.path) as run:
        talks = [run.talk(game) for game in sorted(run.game_numbers())]
        phrase = next(line for line in talks[1].splitlines() if "".join(talks).count(line) == 1)
        found = Search(run, {"q": phrase}).page(0, 0)
    assert (found["more"], found["count"], found["exact"]) == (True, 1, False)
