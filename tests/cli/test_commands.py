"""play, show, export, verify, fork and the store behind them."""

import csv
import io
import json
import os
import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest
from msgspec import structs
from support.internals import BOARDS, TABLES, Reader, codec, formats, reader
from support.table import record

from werewolf_sim import load_run

HOSTILE = "=SUM(A1)\x1b[2J\x9b[bold red]x[/]\rPlayer 2 is exiled.\nPlayer 3 is exiled.\u202e"


def change_store(run, sql, *values):
    with closing(sqlite3.connect(Path(run, "run.sqlite"))) as db, db:
        db.execute(sql, values)


@pytest.fixture
def copied(bots):
    return shutil.copytree(bots.path, "copy")


def test_play_just_works_and_stores_nothing(werewolf):
    result = werewolf("play")
    assert (result.status, "Night 1" in result.out, list(Path().iterdir())) == (0, True, [])


def test_play_repeats_from_its_seed_and_narrates_what_show_prints(werewolf):
    flags = [
        "--board",
        "quick-6",
        "--seed",
        4,
        "--rule",
        "max_ballots=1",
        "--wolves",
        "random",
        "--seat",
        "2=bayes",
    ]
    live = werewolf("play", *flags, "--out", "run").out
    assert werewolf("play", *flags).out == live
    assert werewolf("show", "run", 1).out.splitlines()[1:] == live.splitlines()[1:]
    assert set(load_run("run").seats.agent) == {"random", "heuristic", "bayes"}


def test_play_with_a_model_is_always_stored(werewolf, server):
    assert (
        werewolf("play", "--board", "quick-6", "--model", "m", "--base-url", server.url).status == 0
    )
    (run,) = Path("results").iterdir()
    assert len(load_run(run).calls) == len(server.requests)
    shown = werewolf("show", run, 1, "--decision", 3).out
    assert any(request["messages"][1]["content"] in shown for request in server.requests[2:4])


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["play", "--rule", "win"], "NAME=VALUE"),
        (["play", "--seat", "13=random"], "from 1 to 12"),
        (["play", "--good", "heuristc"], "Did you mean 'heuristic'"),
        (["play", "--good", "random", "--model", "m"], "need a seat with the agent llm"),
        (["play", "--good", "human"], "Seat one human"),
        (["play", "--lang", "de"], "en, zh"),
        (["show", "nowhere", 1], "no run in nowhere"),
        (["show", "RUN", 41], "games 1 to 40"),
        (["show", "RUN", 1, "--seat", 0], "from 1 to 12"),
        (["export", "RUN", "seat"], "Did you mean 'seats'"),
        (["export", "RUN", "games", "--format", "parquet"], "--out"),
        (["export", "RUN", "games", "--out", "."], "is a folder"),
        (["fork", "RUN", 1, "--at", 9999, "--out", "f"], "has decisions 1 to"),
        (["fork", "RUN", 1, "--at", 1, "--force", "poison 3", "--out", "f"], "Legal now: speak"),
        (["run", "missing.toml"], "Cannot read missing.toml"),
    ],
)
def test_bad_arguments(werewolf, bots, words, message):
    result = werewolf(*(bots.path if word == "RUN" else word for word in words))
    assert (result.status, message in result.err) == (2, True)


def test_boards_lists_them_all(werewolf):
    assert [line.split()[0] for line in werewolf("boards").out.splitlines()] == list(BOARDS)


def test_starter_experiment_runs_and_is_never_overwritten(werewolf):
    assert [werewolf("init").status for _ in range(2)] == [0, 2]
    result = werewolf("run", "experiment.toml", "--games", 8)
    assert ("Win rate" in result.out, "werewolf view" in result.err) == (True, True)


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_chinese_survives_any_locale(encoding):
    environment = os.environ | {
        "LC_ALL": "C",
        "PYTHONUTF8": "0",
        "PYTHONCOERCECLOCALE": "0",
        "PYTHONIOENCODING": encoding,
    }
    command = [sys.executable, "-m", "werewolf_sim", "play", "--lang", "zh", "--out", "run"]
    assert "预言家" in subprocess.check_output(command, env=environment).decode()


def test_seats_view_holds_no_secret(werewolf, bots):
    villager = bots.seats.query("game == 4 and role == 'villager'").seat.iloc[0]
    whole, own = (
        werewolf("show", bots.path, 4, *flags).out for flags in ([], ["--seat", villager])
    )
    during = re.split("The wolves win|The good side wins", own)[0]
    for secret in ("to the pack", "The wolves attack", "#1", "heuristic", "(false)", "werewolf"):
        assert (secret in whole, secret in during) == (True, False)


@pytest.fixture
def hostile(werewolf):
    game = record("WSVV", "2 speak; 2 vote 1")
    game["decisions"][0] |= {"text": HOSTILE, "reasoning": HOSTILE}
    Path("game.json").write_text(
        json.dumps(game | {"id": HOSTILE, "agents": ["@" + HOSTILE] * 4}), "utf-8"
    )
    assert "\x1b" not in werewolf("referee", "game.json", "--out", "run").out
    return "run"


def test_hostile_text_stays_text_in_the_terminal(werewolf, hostile):
    for words in (["show", hostile, 1], ["report", hostile], ["export", hostile, "speeches"]):
        assert not set(werewolf(*words).out) & set("\x1b\x9b\r\u202e")
    shown = werewolf("show", hostile, 1).out
    assert "[bold red]x[/]" in shown
    assert all(not line.strip().startswith("Player 3 is exiled") for line in shown.splitlines())
    assert werewolf("export", hostile, "speeches").lines[0]["text"] == HOSTILE


def test_hostile_text_stays_text_in_a_spreadsheet(werewolf, hostile):
    (row,) = csv.DictReader(
        io.StringIO(werewolf("export", hostile, "speeches", "--format", "csv").out)
    )
    assert (row["text"][:9], row["agent"][:2]) == ("'=SUM(A1)", "'@")


@pytest.mark.parametrize("table", [name for name in TABLES if name != "people"])  # It needs a host.
def test_every_table_is_the_same_in_every_format(werewolf, play_model, model, table):
    examples = Path(__file__).parents[2] / "experiments"
    learner = {"type": f"{examples}/agents/experienced.py:Experienced"}
    run = play_model(**learner if table in ("memories", "sources") else {})
    if table == "answers":
        run.annotate(examples / "annotations/deception.toml", model(), limit=2, progress=False)
    frame = getattr(run, table)
    for file, read in [
        ("t.csv", pd.read_csv),
        ("t.parquet", pd.read_parquet),
        ("t.jsonl", lambda f: pd.read_json(f, lines=True)),
    ]:
        assert werewolf("export", "run", table, "--out", file).status == 0
        assert (list(read(file).columns), len(read(file))) == (list(frame.columns), len(frame))
    assert len(frame) > 0


def test_tables_agree_with_each_other(bots):
    seats = bots.seats.merge(bots.games[["game", "winner"]])
    assert (seats.won == (seats.side == seats.winner)).all()
    assert len(bots.votes) == (bots.decisions.action == "vote").sum()
    assert bots.calls.empty


def test_verify_names_the_first_event_that_differs(werewolf, copied):
    assert werewolf("verify", copied).status == 0
    with Reader(copied) as run:
        transcript = run.transcript(2)
    transcript.events[14] = structs.replace(transcript.events[14], text="forged")
    change_store(
        copied,
        "UPDATE transcripts SET transcript = ? WHERE game = 2",
        codec.compress(formats.encode_game(transcript)),
    )
    change_store(copied, "UPDATE games SET winner = 'draw' WHERE game = 3")
    change_store(copied, "UPDATE transcripts SET transcript = x'00' WHERE game = 4")
    result = werewolf("verify", copied)
    assert result.status == 1
    starts = ["Game 2: event 15 differs", "Game 3: its summary's winner", "Game 4: The run in"]
    assert [
        line[: len(start)] for line, start in zip(result.out.splitlines(), starts, strict=True)
    ] == starts


def test_play_takes_its_board_and_language_from_the_experiment(werewolf, write):
    played = werewolf("play", "--experiment", write(board="lovers-12", language="zh"))
    assert (played.out.split()[0], "丘比特" in played.out) == ("lovers-12", True)


@pytest.mark.slow
def test_playing_a_game_beyond_a_run_does_not_enlarge_it(werewolf, write):
    werewolf("run", write(), "--out", "run", "--workers", 1)
    words = ["play", "--experiment", "test.toml", "--game", 50]
    assert (werewolf(*words).status, werewolf(*words, "--out", "run").status) == (0, 2)
    assert load_run("run").report().unfinished == 0


def test_decisions_keep_a_links_targets_and_an_orders_direction(werewolf):
    werewolf("play", "--board", "lovers-12", "--seed", 2, "--out", "run")
    run = load_run("run")
    link = run.events.query("kind == 'link'").details.iloc[0]
    assert run.decisions.query("action == 'link'").targets.tolist() == [link["targets"]]
    assert run.decisions.query("action == 'order'").direction.iloc[0] in ("up", "down")

    copied = json.dumps({"round": 1, "seat": 2, "action": "link", "targets": [1, 2]})
    words = ["--at", 1, "--force", copied, "--games", 1, "--workers", 1, "--out", "fork"]
    assert "becomes 'link 1+2'" in werewolf("fork", "run", 1, *words).out


def test_an_export_streams_without_loading_pandas(bots):
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "werewolf_sim",
        "export",
        bots.path,
        "games",
    ]
    imports = subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stderr
    assert ("sqlite3" in imports, "pandas" in imports) == (True, False)


def test_a_file_and_its_run_are_suggested_by_their_shared_name(werewolf, bots):
    shutil.copytree(bots.path, "results/mine")
    Path("mine.toml").touch()
    assert "Did you mean mine.toml?" in werewolf("run", "mine").err
    assert f"Did you mean {Path('results/mine')}?" in werewolf("report", "mine.toml").err


def test_fork_keeps_the_past_and_can_force_one_decision(werewolf, bots):
    poison = bots.decisions.query("action == 'poison' and agent == 'heuristic'").iloc[0]
    at = int(poison.decision)
    assert re.search(rf"#{at} .* poisons", werewolf("show", bots.path, poison.game).out)
    words = ["--at", at, "--force", "pass", "--games", 12, "--seat", "1=random", "--out", "fork"]
    result = werewolf("fork", bots.path, poison.game, *words)
    assert f"'poison {poison.target}', becomes 'pass'" in result.out

    fork, past = (
        load_run("fork"),
        bots.decisions.query(f"game == {poison.game} and decision < {at}"),
    )
    for _, game in fork.decisions.groupby("game"):
        assert list(game.action[:at]) == [*past.action, "pass"]
    assert fork.speeches.groupby("game").text.sum().nunique() > 1
    assert set(fork.seats.query("seat == 1").agent) == {"random"}
    assert werewolf("verify", "fork").status == 0


@pytest.mark.slow
def test_forks_of_one_game_are_compared_and_never_pooled(werewolf):
    # The witch can end the game by poisoning the last wolf.
    Path("game.json").write_text(json.dumps(record("WTVVVV", "kill 3; 2 poison 1")), "utf-8")
    werewolf("referee", "game.json", "--out", "run")
    at = int(load_run("run").decisions.query("action == 'poison'").decision.iloc[0])
    for out, force, games in (("poisons", "poison 1", 40), ("waits", "pass", 50)):
        words = ["--at", at, "--force", force, "--games", games, "--workers", 1, "--out", out]
        werewolf("fork", "run", 1, *words, "--agent", "random")

    report = werewolf("report", "poisons", "waits", "--json").lines[0]
    first, second = report["forks"]
    wolves_won = load_run("waits").games.winner == "wolves"
    assert (first["wolf_rate"], first["difference"], report["win_rates"]) == (0, None, [])
    assert (second["games"], second["wolf_rate"]) == (50, pytest.approx(wolves_won.mean()))
    assert (second["pairs"], second["difference"]) == (40, pytest.approx(wolves_won[:40].mean()))
    assert 0 < second["difference_low"] < second["difference"] < second["difference_high"]
    alone = load_run("waits").report()
    assert f"From here the wolves win {wolves_won.mean():.1%}" in alone.findings[0]
    assert (alone.differences.empty, alone.win_rates.empty) == (True, False)
    assert "The change matters" in werewolf("report", "poisons", "waits").out

    werewolf("fork", "waits", 1, "--at", 1, "--games", 1, "--workers", 1, "--out", "another")
    assert "forks of different games" in werewolf("report", "poisons", "another").err


def test_fork_of_a_table_whose_order_of_talk_was_its_own(werewolf):
    game = record(
        "WWSVVV",
        "5 speak text=a; 2 speak text=b; 6 speak text=c",
        "4 speak text=d; 2 speak text=e; 5 speak text=f",
    )
    Path("game.json").write_text(json.dumps(game), "utf-8")
    werewolf("referee", "game.json", "--out", "run")
    assert werewolf("fork", "run", 1, "--at", 8, "--games", 5, "--out", "fork").status == 0
    assert werewolf("verify", "fork").status == 0


def test_fork_calls_nothing_that_a_run_names_unless_asked(werewolf, play_model, server):
    play_model()
    words, asked = (
        ["fork", "run", 1, "--at", 9, "--games", 1, "--out", "fork"],
        len(server.requests),
    )
    assert (werewolf(*words).status, len(server.requests)) == (2, asked)
    assert werewolf(*words, "--experiment", "run/resolved.toml").status == 0
    assert "Call 1" in werewolf("show", "fork", 1, "--decision", 9).out


def test_newer_format_is_refused_for_reading_and_writing(werewolf, write, copied):
    change_store(copied, "PRAGMA user_version = 99")
    for words in (["report", copied], ["run", write(), "--out", copied]):
        result = werewolf(*words)
        assert (result.status, "Upgrade werewolf-sim" in result.err) == (2, True)


def test_file_that_is_no_run_is_refused_and_left_alone(werewolf, write):
    Path("run").mkdir()
    Path("run/run.sqlite").write_text("precious" * 100, "utf-8")
    assert [werewolf("show", "run", 1).status, werewolf("run", write(), "--out", "run").status] == [
        2,
        2,
    ]
    assert Path("run/run.sqlite").read_text("utf-8") == "precious" * 100


def test_summaries_of_another_version_are_rebuilt_from_the_transcripts(bots, copied, monkeypatch):
    change_store(copied, "UPDATE games SET tallies = '[]'")
    monkeypatch.setattr(reader, "COUNTS_VERSION", reader.COUNTS_VERSION + 1)
    assert load_run(copied).seats.equals(bots.seats)


def test_chat_export_holds_what_the_seat_saw_and_did(werewolf, bots):
    filters = ["--agent", "heuristic", "--role", "预言家", "--outcome", "won"]
    examples = [line["messages"] for line in werewolf("export", bots.path, "chat", *filters).lines]
    seats = bots.seats.query("agent == 'heuristic' and role == 'seer' and won")[["game", "seat"]]
    assert [json.loads(each[2]["content"])["action"] for each in examples] == list(
        bots.decisions.merge(seats).action
    )
    for _, user, _ in examples:
        assert "Your role: seer" in user["content"]
        assert "to the pack" not in user["content"]


def test_games_and_runs_show_themselves_in_a_notebook(hostile):
    run = load_run(hostile)
    assert "Win rate" in run._repr_html_()
    assert "Night 1" in run.game(1, at=2)._repr_html_()


@pytest.mark.parametrize(
    "words",
    [
        ("export", "games", "--out", "test.toml"),
        ("export", "games", "--format", "csv", "--out", "test.toml"),
        ("export", "games", "--out", "x.xlsx"),
        ("show", 1, "--html", "test.toml"),
    ],
)
def test_output_never_replaces_another_kind_of_file(werewolf, bots, write, words):
    before = Path(write()).read_bytes()
    assert werewolf(words[0], bots.path, *words[1:]).status == 2
    assert (Path("test.toml").read_bytes(), Path("x.xlsx").exists()) == (before, False)


def test_an_export_is_never_mixed_with_another_reports(werewolf, bots, write, monkeypatch):
    monkeypatch.setattr("werewolf_sim.display.html_report.save_pdfs", lambda *_: [])
    werewolf("run", write(), "--out", "alone")
    shutil.copytree(bots.path, "two")
    assert [werewolf("report", "two", "--export", "paper").status for _ in "12"] == [0, 0]
    before = Path("paper/by_side.csv").read_bytes()
    result = werewolf("report", "alone", "--export", "paper")
    assert (result.status, "differences.csv" in result.err) == (2, True)
    assert Path("paper/by_side.csv").read_bytes() == before


@pytest.mark.slow
def test_a_report_is_exported_although_nobody_reads_its_output(bots):
    shutil.copytree(bots.path, "run")
    words = [sys.executable, "-m", "werewolf_sim", "report", "run", "--export", "paper"]
    with subprocess.Popen(words, stdout=subprocess.PIPE) as process:
        process.stdout.close()
    assert Path("paper/leaderboard.tex").exists() and Path("run/report.html").exists()
