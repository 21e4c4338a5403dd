"""The database's layout and format version. `docs/reference/formats.md` describes it for users."""

import sqlite3
from contextlib import closing
from functools import cache
from pathlib import Path

from werewolf_sim.base.errors import InputError
from werewolf_sim.base.version import VERSION

FILE_NAME = "run.sqlite"
# In a `seat` run, this holds a run of the background alone on the same deals.
BACKGROUND_FOLDER = "background"
ANNOTATIONS_FOLDER = "annotations"  # It holds a store for each judge or probe.
QUIZ_FOLDER = "quiz"  # It holds a store for each model that was examined.
REVIEW_FOLDER = "review"  # It holds a file for each review, and a store if models played on.
FORMAT = 3
APPLICATION_ID = int.from_bytes(b"WOLF", "big")

# A new run starts as format 1 and is upgraded, so new and old runs cannot come to differ.
FORMAT_1 = f"""
PRAGMA page_size = 16384;
BEGIN;
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = 1;
CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE games (
    game INTEGER PRIMARY KEY, deal INTEGER NOT NULL, unit INTEGER NOT NULL, label TEXT,
    winner TEXT, rounds INTEGER NOT NULL, fallbacks INTEGER NOT NULL,
    seats TEXT NOT NULL, tallies TEXT NOT NULL
);
CREATE INDEX games_by_unit ON games (unit);
CREATE TABLE transcripts (game INTEGER PRIMARY KEY, transcript BLOB NOT NULL);
CREATE TABLE talk (game INTEGER PRIMARY KEY, text BLOB NOT NULL);
CREATE TABLE calls (
    call INTEGER PRIMARY KEY, game INTEGER NOT NULL, seat INTEGER NOT NULL, agent TEXT NOT NULL,
    move INTEGER NOT NULL, key TEXT NOT NULL, model TEXT, outcome TEXT NOT NULL,
    prompt_tokens INTEGER, cached_tokens INTEGER, completion_tokens INTEGER, cost REAL,
    charge REAL NOT NULL, seconds REAL NOT NULL, attempts INTEGER NOT NULL,
    json_mode TEXT NOT NULL, rounds_left_out INTEGER NOT NULL
);
CREATE INDEX calls_by_game ON calls (game);
CREATE TABLE exchanges (call INTEGER PRIMARY KEY, request BLOB NOT NULL, reply BLOB NOT NULL);
CREATE TABLE unanswered (
    id INTEGER PRIMARY KEY, game INTEGER NOT NULL, seat INTEGER NOT NULL, agent TEXT NOT NULL
);
COMMIT;
"""
_TO_FORMAT_2 = """
BEGIN;
ALTER TABLE calls ADD COLUMN cache_write_tokens INTEGER;
ALTER TABLE calls ADD COLUMN reasoning_tokens INTEGER;
ALTER TABLE calls ADD COLUMN max_tokens INTEGER;
ALTER TABLE calls ADD COLUMN repairs INTEGER;
ALTER TABLE calls ADD COLUMN dropped_statements INTEGER;
ALTER TABLE exchanges ADD COLUMN completion BLOB;
ALTER TABLE unanswered ADD COLUMN charge REAL NOT NULL DEFAULT 0;
CREATE TABLE sources (name TEXT PRIMARY KEY, text TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE moves (
    game INTEGER NOT NULL, seat INTEGER NOT NULL, move INTEGER NOT NULL, action TEXT NOT NULL,
    PRIMARY KEY (game, seat, move)
) WITHOUT ROWID;
CREATE TABLE people (
    game INTEGER NOT NULL, seat INTEGER NOT NULL, person TEXT NOT NULL, answers TEXT,
    PRIMARY KEY (game, seat)
) WITHOUT ROWID;
CREATE TABLE unfinished (
    game INTEGER PRIMARY KEY, deal INTEGER NOT NULL, unit INTEGER NOT NULL, rounds INTEGER NOT NULL,
    fallbacks INTEGER NOT NULL, seats TEXT NOT NULL, transcript BLOB NOT NULL
);
CREATE TABLE memories (
    game INTEGER NOT NULL, agent TEXT NOT NULL, memory BLOB NOT NULL, PRIMARY KEY (game, agent)
);
CREATE TABLE answers (
    game INTEGER NOT NULL, event INTEGER NOT NULL, seat INTEGER NOT NULL, author TEXT NOT NULL,
    answer TEXT, check_only INTEGER NOT NULL DEFAULT 0, PRIMARY KEY (game, event, seat, author)
) WITHOUT ROWID;
PRAGMA user_version = 2;
COMMIT;
"""
_TO_FORMAT_3 = """
BEGIN;
ALTER TABLE calls ADD COLUMN purpose TEXT;
PRAGMA user_version = 3;
COMMIT;
"""
_UPGRADES = (_TO_FORMAT_2, _TO_FORMAT_3)


def format_of(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def upgrade(connection: sqlite3.Connection, to: int = FORMAT) -> None:
    """Bring a run to a later format, in one transaction a step. It only adds tables and columns."""
    for script in _UPGRADES[format_of(connection) - 1 : to - 1]:
        connection.executescript(script)


def check_format(connection: sqlite3.Connection, folder: Path) -> None:
    if connection.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
        raise InputError(f"{folder / FILE_NAME} is not a werewolf-sim run.")
    found = format_of(connection)
    if found < 1:
        raise damaged(folder, "it names no format")
    if found > FORMAT:
        raise InputError(
            f"{folder} is in format {found}, and werewolf-sim {VERSION} reads up to format "
            f"{FORMAT}. Upgrade werewolf-sim to open it."
        )
    # A view, a computed column or a trigger would run a stranger's SQL.
    for table, columns in _layout(found).items():
        if _columns(connection, table) != columns:
            raise damaged(folder, f"its table {table} is missing or has been altered")
    if connection.execute(
        "SELECT 1 FROM sqlite_master WHERE sql LIKE 'CREATE TRIGGER%'"
    ).fetchone():
        raise damaged(folder, "it has a trigger, which werewolf-sim never makes")


def damaged(folder: Path, cause: object) -> InputError:
    return InputError(
        f"The run in {folder} is damaged: {str(cause)[:300].rstrip('.')}. "
        "If it was copied, copy the whole folder again."
    )


@cache
def _layout(format: int) -> dict[str, list[tuple[str, int]]]:
    with closing(sqlite3.connect(":memory:")) as model:
        model.executescript(FORMAT_1)
        upgrade(model, format)
        tables = model.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        return {table: _columns(model, table) for (table,) in tables}


def _columns(connection: sqlite3.Connection, table: str) -> list[tuple[str, int]]:
    """Each column's name, and whether it is computed. A view or a virtual table has none."""
    sql = "SELECT 1 FROM sqlite_master WHERE name = ? AND type = 'table' AND rootpage > 0"
    if not connection.execute(sql, [table]).fetchone():
        return []
    return [(row[1], row[6]) for row in connection.execute(f"PRAGMA table_xinfo({table})")]


def is_blank(connection: sqlite3.Connection) -> bool:
    """True for a database whose maker was stopped before it had any tables."""
    return connection.execute("SELECT 1 FROM sqlite_master").fetchone() is None
