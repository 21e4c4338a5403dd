"""What released programs and stored runs rely on. Lines may be added to `pinned/`, never changed."""

import json
import os
import shutil
import sqlite3
from contextlib import closing
from hashlib import sha256
from pathlib import Path

import pytest
from support.surface import surface

from werewolf_sim import load_run

PINNED = Path(__file__).parent / "pinned"


def test_public_surface_is_just_what_is_pinned(bots):
    now = sorted(set(surface(bots.report())))
    pinned = (PINNED / "surface.txt").read_text("utf-8").splitlines()
    if os.environ.get("UPDATE"):
        pinned = sorted({*pinned, *now})
        (PINNED / "surface.txt").write_text("\n".join(pinned) + "\n", "utf-8")
    assert sorted(set(pinned) - set(now)) == [], "this breaks released programs"
    assert sorted(set(now) - set(pinned)) == [], (
        "if it is meant to be public for good, run with UPDATE=1"
    )


@pytest.mark.parametrize("fixture", sorted(PINNED.glob("format-*")), ids=lambda path: path.name)
def test_run_stored_by_a_release_opens_whole(werewolf, fixture):
    shutil.copytree(fixture, "run")
    expected = json.loads((fixture / "expected.json").read_text("utf-8"))
    for table, pinned in expected.items():
        rows = [
            [row.get(column) for column in pinned["columns"]]
            for row in werewolf("export", "run", table).lines
        ]
        assert len(rows) == pinned["rows"] == len(getattr(load_run("run"), table)) > 0
        assert sha256(json.dumps(rows, sort_keys=True).encode()).hexdigest() == pinned["sha256"]
    plugins = [f"--plugin={file}" for file in Path("run").glob("*.py")]
    for words in (
        ["verify", *plugins],
        ["report"],
        ["show", 1],
        ["show", 1, "--html", "game.html"],
    ):
        assert werewolf(words[0], "run", *words[1:]).status == 0


@pytest.mark.slow
@pytest.mark.parametrize("fixture", sorted(PINNED.glob("format-*")), ids=lambda path: path.name)
def test_run_stored_by_a_release_can_be_studied(werewolf, server, fixture):
    shutil.copytree(fixture, "run")
    plugins = [f"--plugin={file}" for file in Path("run").glob("*.py")]
    monitor = PINNED.parents[1] / "experiments/annotations/monitor-talk.toml"
    for words in (
        ["review", 1, "--replays", 2],
        ["fork", 1, "--at", 3, "--agent", "random", "--games", 2, "--workers", 1, "--out", "fork"],
        ["quiz", "--agent", "bayes", "--limit", 2],
        ["annotate", monitor, "--model", "m", "--base-url", server.url, "--limit", 2],
        ["export", "chat"],
    ):
        assert werewolf(words[0], "run", *words[1:], *plugins).status == 0


def test_every_kind_of_event_of_format_1_reads_as_it_was_written(werewolf):
    shutil.copytree(PINNED / "every-event-1", "run")
    for table in ("games", "events", "decisions"):
        lines = Path("run", f"{table}.jsonl").read_text("utf-8").splitlines()
        rows = werewolf("export", "run", table).lines
        for expected, row in zip(map(json.loads, lines), rows, strict=True):
            assert {column: row[column] for column in expected} == expected
    assert load_run("run").events.kind.nunique() == 30
    assert werewolf("verify", "run").status == 0


def test_run_of_format_1_is_upgraded_only_when_it_is_resumed(werewolf):
    shutil.copytree(PINNED / "every-event-1", "run")
    before = load_run("run").events
    extend = ("run", "run/experiment.toml", "--out", "run", "--games", 4)
    assert format_of("run") == 1
    assert (werewolf(*extend).status, format_of("run")) == (0, 3)
    assert werewolf("verify", "run").status == 0
    assert load_run("run").events.query("game < 4").equals(before)


def format_of(folder):
    with closing(sqlite3.connect(Path(folder, "run.sqlite"))) as database:
        return database.execute("PRAGMA user_version").fetchone()[0]
