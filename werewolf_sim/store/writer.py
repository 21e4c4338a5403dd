"""The one writer of a run."""

import errno
import re
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any, Self

import filelock
import msgspec
import zstandard

from werewolf_sim.base.errors import InputError, RunError
from werewolf_sim.engine.actions import Action
from werewolf_sim.engine.ruleset import Ruleset
from werewolf_sim.engine.transcript import Transcript
from werewolf_sim.store import codec, database, folders, formats
from werewolf_sim.store.lock import writers_lock
from werewolf_sim.store.rows import (
    AnswerRow,
    CallRow,
    GameRow,
    Meta,
    PackedGame,
    PersonRow,
    decode_meta,
    encode_meta,
)

_USE_A_LOCAL_DISK = "Name a folder on a local disk with --out, and copy it back afterwards."
_WAIT_FOR_READERS_MS = 3_600_000


class Writer:
    """Writes a run's database. It holds the run's lock, so that a run has one writer at a time."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._lock = writers_lock(folder)
        try:
            folders.refuse_links(folder)
            folder.mkdir(parents=True, exist_ok=True)
            self._lock.acquire()
        except filelock.Timeout:
            raise InputError(
                f"Another process is writing to {folder}. Wait for it, or choose another --out."
            ) from None
        except (OSError, NotImplementedError) as error:
            if isinstance(error, OSError) and error.errno not in (errno.ENOLCK, errno.ENOSYS):
                advice = f"{error.strerror}. Choose another --out."
            else:
                advice = f"its file system has no locks. {_USE_A_LOCAL_DISK}"
            raise InputError(f"Cannot write to {folder}: {advice}") from None
        try:
            self._open()
        except BaseException:
            self._lock.release()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        # Leave one self-contained file, which also opens in a read-only folder.
        with suppress(sqlite3.Error):
            self._db.execute("PRAGMA busy_timeout = 0")
            self._db.execute("PRAGMA journal_mode = DELETE")
        self._db.close()
        self._lock.release()

    def read_meta(self) -> Meta | None:
        with self._failures():
            found = self._db.execute("SELECT value FROM meta WHERE key = 'run'").fetchone()
            return decode_meta(found[0]) if found else None

    def write_meta(self, meta: Meta) -> None:
        """Every writer starts with this, so a run that was refused is not upgraded."""
        with self._failures(), self._db:
            database.upgrade(self._db)
            value = encode_meta(meta)
            self._db.execute("INSERT OR REPLACE INTO meta VALUES ('run', ?)", [value])

    def add_note(self, note: str) -> None:
        """Record something that a reader of the results should know."""
        meta = self.read_meta()
        if meta is not None and note not in meta.notes:
            meta.notes.append(note)
            self.write_meta(meta)

    def add_price(self, agent: str, price: dict[str, Any]) -> None:
        meta = self.read_meta()
        if meta is not None and price not in meta.prices.setdefault(agent, []):
            meta.prices[agent].append(price)
            self.write_meta(meta)

    def raised_cap(self, agent: str) -> tuple[int, int]:
        """The agent's own max_tokens when it was raised, and what to. Zeros if it never was."""
        meta = self.read_meta()
        return (meta.raised_caps if meta else {}).get(agent, (0, 0))

    def set_raised_cap(self, agent: str, configured: int, raised: int) -> None:
        if meta := self.read_meta():
            meta.raised_caps[agent] = configured, raised
            self.write_meta(meta)

    def games(self) -> Iterator[GameRow]:
        return map(GameRow._make, self._query("SELECT * FROM games"))

    def game_numbers(self) -> Iterator[int]:
        return (game for (game,) in self._query("SELECT game FROM games"))

    def transcript(self, game: int, ruleset: Ruleset) -> Transcript:
        [(blob,)] = self._query("SELECT transcript FROM transcripts WHERE game = ?", [game])
        with self._failures():
            return formats.decode_game(codec.decompress(blob), ruleset)

    def has_results_of(self, agent: str) -> bool:
        """Whether a reply to this agent is stored, or a game in which it sat.

        Once people have moved in a game, no agent may change, or the game could not be resumed.
        """
        if database.format_of(self._db) > 1 and any(self._query("SELECT 1 FROM moves LIMIT 1")):
            return True
        sql = (
            "SELECT 1 FROM calls WHERE agent = ? AND outcome NOT IN ('probe', 'reasoning_extraction') "
            "UNION ALL SELECT 1 FROM games WHERE instr(seats, ?) LIMIT 1"
        )
        return bool(list(self._query(sql, [agent, f"[{msgspec.json.encode(agent).decode()},"])))

    def has_calls_in(self, game: int) -> bool:
        return bool(list(self._query("SELECT 1 FROM calls WHERE game = ? LIMIT 1", [game])))

    def calls(self) -> Iterator[CallRow]:
        return map(CallRow._make, self._query("SELECT * FROM calls"))

    def unanswered_charges(self) -> Iterator[tuple[int, float]]:
        """For each game, the likely cost of its requests that got no reply."""
        return self._query("SELECT game, sum(charge) FROM unanswered GROUP BY game")

    def add_games(self, games: Iterable[PackedGame]) -> None:
        """Store whole games, in one transaction."""
        with self._failures(), self._db:
            for row, transcript, talk, memories in games:
                kept = [(row.game, *memory) for memory in memories]
                self._db.executemany("INSERT INTO memories VALUES (?,?,?)", kept)
                self._db.execute("INSERT INTO games VALUES (?,?,?,?,?,?,?,?,?)", row)
                self._db.execute("INSERT INTO transcripts VALUES (?,?)", (row.game, transcript))
                self._db.execute("INSERT INTO talk VALUES (?,?)", (row.game, talk))
                self._db.execute("DELETE FROM unfinished WHERE game = ?", [row.game])
                self._db.execute("DELETE FROM moves WHERE game = ?", [row.game])

    def add_unfinished(self, rows: Iterable[Sequence[object]]) -> None:
        with self._failures(), self._db:
            self._db.executemany("INSERT OR REPLACE INTO unfinished VALUES (?,?,?,?,?,?,?)", rows)

    def add_sources(self, sources: Mapping[str, str]) -> None:
        """A file that has changed keeps its earlier text too, under a numbered name."""
        stored = dict(self._query("SELECT name, text FROM sources"))
        with self._failures(), self._db:
            for name, text in sources.items():
                if stored.get(name, text) != text:
                    older = next(n for n in count(1) if f"{name}.{n}" not in stored)
                    sql = "UPDATE sources SET name = ? WHERE name = ?"
                    self._db.execute(sql, (f"{name}.{older}", name))
                self._db.execute("INSERT OR IGNORE INTO sources VALUES (?,?)", (name, text))

    def add_move(self, game: int, seat: int, move: int, action: Action) -> None:
        """Store a person's move. Unlike a model's or a bot's, it cannot be reproduced on resuming."""
        with self._failures(), self._db:
            row = game, seat, move, msgspec.json.encode(action).decode()
            self._db.execute("INSERT INTO moves VALUES (?,?,?,?)", row)

    def moves(self, game: int) -> dict[tuple[int, int], Action]:
        rows = self._query("SELECT seat, move, action FROM moves WHERE game = ?", [game])
        return {(seat, move): msgspec.json.decode(text, type=Action) for seat, move, text in rows}

    def add_person(self, row: PersonRow) -> None:
        with self._failures(), self._db:
            self._db.execute("INSERT OR REPLACE INTO people VALUES (?,?,?,?)", row)

    def add_answer(self, row: AnswerRow) -> None:
        with self._failures(), self._db:
            self._db.execute("INSERT OR REPLACE INTO answers VALUES (?,?,?,?,?,?)", row)

    def replace_answers(self, meta: Meta, rows: Iterable[AnswerRow]) -> None:
        """Swap the question and all its answers in one transaction. The old calls stay."""
        with self._failures(), self._db:
            self._db.execute("DELETE FROM answers")
            self._db.executemany("INSERT INTO answers VALUES (?,?,?,?,?,?)", rows)
            self._db.execute("UPDATE meta SET value = ? WHERE key = 'run'", [encode_meta(meta)])

    def note_request(self, game: int, seat: int, agent: str, charge: float) -> int:
        """Note a request before it is sent, so that a kill leaves a trace of it."""
        with self._failures(), self._db:
            sql = "INSERT INTO unanswered (game, seat, agent, charge) VALUES (?,?,?,?)"
            return self._db.execute(sql, (game, seat, agent, charge)).lastrowid or 0

    def set_request_charge(self, request_id: int, charge: float) -> None:
        with self._failures(), self._db:
            self._db.execute("UPDATE unanswered SET charge = ? WHERE id = ?", (charge, request_id))

    def drop_request(self, request_id: int) -> None:
        """Forget a request that is known to have cost nothing."""
        with self._failures(), self._db:
            self._db.execute("DELETE FROM unanswered WHERE id = ?", [request_id])

    def add_call(
        self, request_id: int, row: CallRow, request: bytes, reply: bytes, completion: bytes
    ) -> int:
        with self._failures(), self._db:
            marks = ",".join("?" * len(row))
            call = self._db.execute(f"INSERT INTO calls VALUES ({marks})", row).lastrowid or 0
            self._db.execute(
                "INSERT INTO exchanges VALUES (?,?,?,?)",
                (call, request, codec.compress(reply), codec.compress(completion)),
            )
            self._db.execute("DELETE FROM unanswered WHERE id = ?", [request_id])
            return call

    def judge_call(self, call: int, outcome: str, repairs: int, dropped: int) -> None:
        with self._failures(), self._db:
            # A prompt may be found to have been cut while its reply is being read.
            sql = (
                "UPDATE calls SET repairs = ?2, dropped_statements = ?3, outcome = "
                "iif(outcome = 'truncated' AND ?1 != 'too_long', outcome, ?1) WHERE call = ?4"
            )
            self._db.execute(sql, (outcome, repairs, dropped, call))

    def mark_truncated(self, agent: str, ceiling: int) -> None:
        """Mark the earlier calls whose prompts were counted at the server's ceiling."""
        with self._failures(), self._db:
            sql = (
                "UPDATE calls SET outcome = 'truncated' "
                "WHERE agent = ? AND prompt_tokens = ? AND outcome != 'too_long'"
            )
            self._db.execute(sql, (agent, ceiling))

    def _query(self, sql: str, values: Sequence[object] = ()) -> Iterator[Any]:
        with self._failures():
            yield from self._db.execute(sql, values)

    def _open(self) -> None:
        with self._failures():
            if not folders.is_on_a_network(self.folder):
                # A file system that we do not know may still refuse shared memory.
                with suppress(sqlite3.OperationalError):
                    return self._connect("journal_mode = WAL", "synchronous = NORMAL")
            # An exclusive lock lets SQLite read and remove a write-ahead log without that memory.
            return self._connect(
                "journal_mode = DELETE",
                "locking_mode = NORMAL",
                f"busy_timeout = {_WAIT_FOR_READERS_MS}",  # Without the log, a reader holds up a write.
                first="locking_mode = EXCLUSIVE",
            )

    def _connect(self, *pragmas: str, first: str = "locking_mode = NORMAL") -> None:
        file = self.folder / database.FILE_NAME
        self._db = sqlite3.connect(file, timeout=30, check_same_thread=False)
        try:
            self._db.execute(f"PRAGMA {first}")
            self._db.execute("PRAGMA trusted_schema = OFF")
            if database.is_blank(self._db):
                self._db.executescript(database.FORMAT_1)
            database.check_format(self._db, self.folder)
            for pragma in pragmas:
                self._db.execute(f"PRAGMA {pragma}")
            # This shows whether the journal works, and gives up an exclusive lock.
            self._db.executescript("BEGIN IMMEDIATE; SELECT 1 FROM sqlite_master; COMMIT")
        except BaseException:
            self._db.close()
            raise

    @contextmanager
    def _failures(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.OperationalError as error:
            if not hasattr(error, "sqlite_errorname"):  # Python could not decode a stored text.
                raise database.damaged(self.folder, error) from None
            advice = (
                f"Close any program that has it open. If it is on a network drive: {_USE_A_LOCAL_DISK}"
                if re.search("BUSY|LOCK|PROTOCOL|SHM", error.sqlite_errorname)
                else "Free some disk space or mend the permissions, then run the same command again."
            )
            raise RunError(
                f"Cannot write to {self.folder}: {error}. What was stored is safe. {advice}"
            ) from None
        except (
            sqlite3.DatabaseError,
            msgspec.DecodeError,
            UnicodeDecodeError,
            zstandard.ZstdError,
            codec.OversizedError,
        ) as error:
            raise database.damaged(self.folder, error) from None
