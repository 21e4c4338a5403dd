"""`werewolf review`, the state of a run, and searching its games."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from msgspec import structs
from support.internals import Reader, Search, Writer, review
from support.server import error
from support.table import play, record


def test_there_is_a_chance_before_each_decision_and_none_knows_the_future(werewolf, bots):
    printed = werewolf("review", bots.path, 4, "--json").lines[0]
    assert printed == bots.review(4)
    assert len(printed["chances"]) == len(bots.decisions.query("game == 4"))
    assert all(0 < chance < 1 for chance in printed["chances"])
    with Reader(bots.path) as run:
        game = run.transcript(4)
    half = structs.replace(
        game, decisions=game.decisions[:60], events=game.events[: game.decisions[59].after]
    )
    assert review(half).chances == printed["chances"][:60]
    assert "assumes that heuristic bots play on" in werewolf("review", bots.path, 4).out


def test_a_blunder_is_marked_and_a_good_move_counts_the_other_way():
    def after_poisoning(seat):
        game = play("WWWSTHVVV", f"kill 7; 4 check 1; 5 poison {seat}", "kill 8").transcript
        number = next(n for n, made in enumerate(game.decisions, 1) if made.question == "potion")
        chances = review(game).chances
        return chances[number] - chances[number - 1], number in [
            move.first for move in review(game).marked
        ]

    (blunder, marked), (hit, _) = after_poisoning(4), after_poisoning(2)
    assert (blunder > 0.1, marked, hit < -0.1) == (True, True, True)


def test_a_plugins_game_is_reviewed_without_the_plugin_and_forked_with_its_copy(werewolf):
    own_role = Path(__file__).parents[2] / "experiments/own-role.toml"
    werewolf("run", own_role, "--games", 1, "--out", "run")
    offered = werewolf("review", "run", 1, "--json").lines[0]["moves"][0]["fork"]
    assert werewolf(*offered[offered.index(" fork ") :].split(), "--games", 1).status == 0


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
