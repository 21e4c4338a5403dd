"""A run from elsewhere may be damaged or hostile, or on a drive where SQLite's log fails."""

import os
import random
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path, PurePosixPath, PureWindowsPath

import pytest
import zstandard
from support.internals import Reader, Search, Writer, codec, folders

from werewolf_sim import InputError, load_run

ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n"
posix = pytest.mark.skipif(os.name != "posix", reason="makes symbolic links")


@pytest.fixture
def resume(werewolf, write, model):
    """A run of one game with a model in "run", and the command that extends it."""
    file = write(games=1, agents={"m": model()})
    assert werewolf("run", file, "--out", "run").status == 0
    return "run", file, "--out", "run", "--games", 2


def alter(sql, *values, folder="run"):
    with closing(sqlite3.connect(f"{folder}/run.sqlite")) as database, database:
        database.execute(sql, values) if values else database.executescript(sql)


def test_altered_run_gets_one_message(werewolf, resume):
    shutil.copytree("run", "whole")
    bomb, crowd = (zstandard.compress(b"[" + unit * 10**7) for unit in (b" " * 20, b"{},"))
    show = ("show", "run", 1)
    for change, command, message in [
        ([f"DROP TABLE games; CREATE VIEW games AS {ENDLESS}"], show, "table games"),
        ([f"CREATE TRIGGER t AFTER INSERT ON meta BEGIN {ENDLESS}; END"], resume, "trigger"),
        (["ALTER TABLE games ADD COLUMN big AS (zeroblob(1e9))"], show, "table games"),
        (["UPDATE transcripts SET transcript = ?", bomb], show, "could fill the memory"),
        (["UPDATE transcripts SET transcript = ?", crowd], show, "could fill the memory"),
        (["UPDATE transcripts SET transcript = 7"], show, "damaged"),
        (["UPDATE games SET seats = replace(seats, 'seer', 'seeR')"], ("report", "run"), "Game 1"),
        (["UPDATE games SET tallies = '[['"], ("export", "run", "seats"), "damaged"),
        (["UPDATE meta SET value = replace(value, 'deal\":1', 'deal\":0')"], show, "damaged"),
        (["UPDATE meta SET value = '{'"], resume, "damaged"),
    ]:
        shutil.copy("whole/run.sqlite", "run")
        alter(*change)
        result = werewolf(*command)
        assert (result.status, result.err.count("\n"), message in result.err) == (2, 1, True), (
            change[0]
        )


def test_verify_reads_all_that_is_stored(werewolf, resume):
    shutil.copytree("run", "whole")
    last = "call = (SELECT max(call) FROM calls)"
    for sql, message in [
        (f"DELETE FROM exchanges WHERE {last}", "rows of exchanges"),
        (f"DELETE FROM exchanges WHERE {last}; DELETE FROM calls WHERE {last}", "is missing"),
        ("UPDATE exchanges SET reply = substr(reply, 1, 30) WHERE call = 2", "calls of game 1"),
        ("UPDATE exchanges SET request = substr(request, 1, 30) WHERE call = 2", "calls of game 1"),
        ("UPDATE talk SET text = substr(text, 1, 9)", "Game 1"),
    ]:
        shutil.copy("whole/run.sqlite", "run")
        alter(sql)
        result = werewolf("verify", "run")
        assert (result.status, message in result.out) == (1, True), sql
    shutil.copytree("run", "whole/quiz/model")
    assert werewolf("verify", "whole").out.startswith(f"In {Path('whole/quiz/model')}")


@pytest.mark.parametrize("sql", ["UPDATE talk SET text = substr(text, 1, 9)", "DELETE FROM talk"])
def test_search_reports_damaged_talk(resume, sql):
    alter(sql)
    with pytest.raises(InputError, match="damaged"), Reader(Path("run")) as run:
        Search(run, {"q": "zebra"}).page(0, 5)


@pytest.mark.slow
def test_flipped_bit_never_gives_a_traceback(werewolf, resume):
    whole, rng = Path("run/run.sqlite").read_bytes(), random.Random(1)
    used = [place for place, byte in enumerate(whole) if byte]
    seats, meta = whole.index(b'[["m",'), whole.index(b'{"design"')
    places = [*rng.sample(used, 20), *range(seats, seats + 200, 13), *range(meta, meta + 300, 19)]
    statuses = set()
    for place in places:
        flipped = bytearray(whole)
        flipped[place] ^= 1 << rng.randrange(8)
        Path("run/run.sqlite").write_bytes(flipped)
        for words in (["verify"], ["show", 1], ["export", "seats"], ["export", "exchanges"]):
            statuses.add(werewolf(words[0], "run", *words[1:]).status)
    assert statuses == {0, 1, 2}


def test_huge_repetitive_data_that_we_store_reads_back(monkeypatch):
    monkeypatch.setattr(codec, "_ALLOWANCE", 10_000)
    data = b"[" + b"0," * 10**6 + b"0]"
    assert codec.decompress(codec.compress(data)) == data
    assert codec.RequestChain().unpack(1, codec.RequestChain().pack(1, data)) == data
    with pytest.raises(codec.OversizedError):
        codec.decompress(zstandard.compress(data))
    monkeypatch.setenv("WEREWOLF_TRUST_RUN", "1")
    assert codec.decompress(zstandard.compress(data)) == data


@posix
def test_resuming_writes_through_no_link(werewolf, resume):
    Path("precious").write_text("mine", "utf-8")
    for name in ("resolved.toml", "report.html", "run.lock", "run.sqlite-wal"):
        Path("run", name).unlink(missing_ok=True)
        Path("run", name).symlink_to("../precious")
        result = werewolf(*resume)
        assert Path("precious").read_text("utf-8") == "mine"
        assert ("symbolic link" in result.err) == name.startswith("run.")
        Path("run", name).unlink()
    Path("elsewhere").mkdir()
    Path("run/quiz").symlink_to("../elsewhere")
    result = werewolf("quiz", "run", "--agent", "m", "--experiment", resume[1])
    assert ("symbolic link" in result.err, list(Path("elsewhere").iterdir())) == (True, [])


def journal_of(folder):
    with Writer(Path(folder)) as writer:
        assert len(load_run(folder).games)  # It can be read meanwhile.
        return writer._db.execute("PRAGMA journal_mode").fetchone()[0]


@posix
def test_run_on_a_network_drive_does_without_the_log(werewolf, resume, monkeypatch):
    assert journal_of("run") == "wal"
    alter("PRAGMA journal_mode = WAL")  # A killed run is left so.
    Path("mounts").write_text(
        f"/dev/a / ext4 rw 0 0\nhost:/home {Path.cwd()} nfs4 rw 0 0\n", "utf-8"
    )
    monkeypatch.setattr(folders, "MOUNTS", Path("mounts"))
    assert journal_of("run") == "delete"
    assert (werewolf(*resume).status, len(load_run("run").games)) == (0, 2)


def test_run_does_without_the_log_where_shared_memory_fails(werewolf, resume):
    Path("run/run.sqlite-shm").mkdir()
    assert (werewolf(*resume).status, len(load_run("run").games)) == (0, 2)


@pytest.mark.parametrize(
    ("path", "uri"),
    [
        (PureWindowsPath(r"\\lab\share\a b\run.sqlite"), "file:////lab/share/a%20b/run.sqlite"),
        (PureWindowsPath(r"C:\r#1\run.sqlite"), "file:///C:/r%231/run.sqlite"),
        (PurePosixPath("/home/a?b/run.sqlite"), "file:///home/a%3Fb/run.sqlite"),
    ],
)
def test_address_of_a_windows_share_has_no_host(path, uri):
    assert folders.read_only_uri(path) == f"{uri}?mode=ro"
