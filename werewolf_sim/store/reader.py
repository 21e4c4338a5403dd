"""Reading a run, also while it is being written."""

import re
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import starmap
from os import PathLike
from pathlib import Path
from typing import Any, Self

import msgspec
import zstandard
from msgspec import structs

from werewolf_sim.base.errors import InputError
from werewolf_sim.engine.game import GameState
from werewolf_sim.engine.replay import ReplayError, playable, retrace
from werewolf_sim.engine.transcript import Decision, Transcript
from werewolf_sim.plugins.loading import load_ruleset
from werewolf_sim.store import codec, database, folders, formats
from werewolf_sim.store.counts import COUNTS_VERSION, count_seats
from werewolf_sim.store.lock import is_being_written
from werewolf_sim.store.rows import (
    INTERRUPTED,
    AnswerRow,
    CallRow,
    Exchange,
    GameRow,
    MemoryRow,
    Meta,
    PersonRow,
    decode_meta,
)

Learner = tuple[int, str]  # Which game of each deal it plays in, and the agent's name.
_LARGEST_INTEGER = 2**63 - 1  # SQLite raises an error for a larger one.
_SUMMARY = "game, deal, unit, label, winner, rounds, fallbacks, seats, ''"


class Reader:
    """A run as it stood when it was opened. `plugins` are the files with which to replay its games."""

    def __init__(
        self, folder: str | PathLike[str], plugins: Iterable[str | PathLike[str]] = ()
    ) -> None:
        self.plugins = list(map(Path, plugins))
        self.ruleset = load_ruleset(self.plugins)
        path = Path(folder)
        self.folder = path.parent if path.name == database.FILE_NAME else path
        file = self.folder / database.FILE_NAME
        if not file.is_file():
            raise _no_run_in(self.folder)
        with self._reading():
            self._db = sqlite3.connect(folders.read_only_uri(file.resolve()), uri=True, timeout=30)
        try:
            self.meta = self._read_meta()
        except BaseException:
            self._db.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _trace: object) -> None:
        self._db.close()
        if isinstance(error, msgspec.DecodeError):  # A row's JSON is decoded where it is used.
            raise database.damaged(self.folder, error) from None

    @property
    def name(self) -> str:
        """What a report calls the run. Its whole path could give away who made it."""
        return self.folder.resolve().name

    def count(self, table: str) -> int:
        return int(next(self._query(f"SELECT count(*) FROM {table}"))[0])

    def unfinished(self) -> int:
        """The games that are still to be played."""
        return 0 if self.meta.decided else self.meta.planned - self.count("games")

    def game_numbers(self) -> set[int]:
        return {game for (game,) in self._query("SELECT game FROM games")}

    def has_game(self, number: int) -> bool:
        return any(self._query("SELECT 1 FROM games WHERE game = ?", [number]))

    def counted_games(self, by_deal: bool = False) -> Iterator[GameRow]:
        """The games that statistics use. Any after an early stop depend on timing, and are left out."""
        last_deal = self.meta.decided
        return (row for row in self.games(by_deal) if not last_deal or row.deal <= last_deal)

    def games(self, by_deal: bool = False) -> Iterator[GameRow]:
        order = "unit, game" if by_deal else "game"
        for row in map(GameRow._make, self._query(f"SELECT * FROM games ORDER BY {order}")):
            self._check_summary(row)
            if self.meta.counts == COUNTS_VERSION:
                yield row
            else:
                recounted = msgspec.json.encode(count_seats(self.transcript(row.game)))
                yield row._replace(counts=recounted.decode())

    def _check_summary(self, row: GameRow) -> None:
        """A damaged name would pass through the statistics as another agent, role or side."""
        ruleset, agents = self.meta.ruleset, self.meta.agents
        if row.winner not in (None, *ruleset.results) or not all(
            seat.agent in agents and seat.role in ruleset.roles and seat.side in ruleset.results
            for seat in row.seat_list()
        ):
            raise database.damaged(
                self.folder, f"Game {row.game} has an unknown agent, role or side"
            )

    def game(self, number: int) -> GameRow:
        return GameRow._make(self._of_game("games", number))

    def transcript(self, number: int) -> Transcript:
        return self._decoded(self._of_game("transcripts", number)[1])

    def _decoded(self, blob: bytes) -> Transcript:
        with self._reading():
            return formats.decode_game(codec.decompress(blob), self.meta.ruleset)

    def retrace(self, number: int) -> Iterator[tuple[GameState, Decision | None]]:
        """Game `number` before each decision and at its end, checked against the stored events."""
        stored = self.transcript(number)
        try:
            yield from retrace(structs.replace(stored, board=playable(stored.board, self.ruleset)))
        except ReplayError as error:
            raise ReplayError(f"Game {number}: {error}") from None

    def position(self, number: int, decisions: int | None = None) -> GameState:
        """Game `number` after that many of its decisions, or after them all."""
        for played, (game, _) in enumerate(self.retrace(number)):
            if played == decisions:
                return game
        return game

    def transcripts(self) -> Iterator[tuple[GameRow, Transcript]]:
        for row in self.games():
            yield row, self.transcript(row.game)

    def summaries(self) -> Iterator[GameRow]:
        """Every finished game, without its counts."""
        return map(GameRow._make, self._query(f"SELECT {_SUMMARY} FROM games ORDER BY game"))

    def summaries_with_talk(self) -> Iterator[tuple[GameRow, str]]:
        # The outer join makes a game with no talk an error rather than a silent miss.
        sql = f"SELECT text, {_SUMMARY} FROM games LEFT JOIN talk USING (game) ORDER BY game"
        with self._reading():
            for row in self._query(sql):
                yield GameRow._make(row[1:]), _unpacked_talk(row[0])

    def talk(self, number: int) -> str:
        """A game's speeches in lower case, which is quicker to search than its transcript."""
        with self._reading():
            return _unpacked_talk(self._of_game("talk", number)[1])

    def games_under_way(self) -> Iterator[GameRow]:
        """The games that are being played or were left unfinished, without their counts."""
        sql = "SELECT game, deal, unit, NULL, NULL, rounds, fallbacks, seats, '' FROM unfinished"
        return map(GameRow._make, self._query_format_2(f"{sql} ORDER BY game"))

    def size_of_games_under_way(self) -> int:
        """Their stored size in bytes, which is a cheap sign that one of them has moved on."""
        return sum(
            size for (size,) in self._query_format_2("SELECT length(transcript) FROM unfinished")
        )

    def game_so_far(self, number: int) -> tuple[GameRow, Transcript]:
        """A game, or as much as has been played of one that is unfinished."""
        sql = "SELECT game, deal, unit, NULL, NULL, rounds, fallbacks, seats, '', transcript FROM unfinished"
        if 0 < number <= _LARGEST_INTEGER and not self.has_game(number):
            for *row, blob in self._query_format_2(f"{sql} WHERE game = ?", [number]):
                return GameRow._make(row), self._decoded(blob)
        return self.game(number), self.transcript(number)

    def state(self) -> str:
        """One of "finished", "running", "failed", "stopped" for a stated reason, or "interrupted"."""
        if not self.unfinished():
            return "finished"
        if is_being_written(self.folder):
            return "running"
        has_reason = self.meta.stopped not in (None, INTERRUPTED)
        return "failed" if self.meta.failed else "stopped" if has_reason else "interrupted"

    def spending(self) -> tuple[int, float | None, int]:
        """The calls, their known cost, and how many of them have none."""
        calls, cost, priced = next(
            self._query("SELECT count(*), sum(cost), count(cost) FROM calls")
        )
        return calls, cost, calls - priced

    def calls(self, game: int | None = None) -> Iterator[CallRow]:
        sql = "SELECT * FROM calls WHERE game BETWEEN ? AND ? ORDER BY game, call"
        return starmap(CallRow, self._query(sql, [game or 0, game or _LARGEST_INTEGER]))

    def last_calls(self) -> Iterator[CallRow]:
        """The last call of each move, which is the one that was read."""
        last = "SELECT max(call) FROM calls WHERE move > 0 GROUP BY game, seat, agent, move"
        return starmap(CallRow, self._query(f"SELECT * FROM calls WHERE call IN ({last})"))

    def games_with_calls(self) -> list[int]:
        return [game for (game,) in self._query("SELECT DISTINCT game FROM calls ORDER BY game")]

    def unanswered_by_agent(self) -> dict[str, int]:
        return dict(self._query("SELECT agent, count(*) FROM unanswered GROUP BY agent"))

    def exchanges(self, game: int, chain: codec.RequestChain | None = None) -> Iterator[Exchange]:
        chain = chain or codec.RequestChain()
        with self._reading():
            neutral = "NULL" if database.format_of(self._db) == 1 else "completion"
            sql = (
                f"SELECT calls.*, request, reply, {neutral} FROM calls LEFT JOIN exchanges USING (call) "
                "WHERE game = ? ORDER BY call"
            )
            for *fields, request, reply, completion in self._query(sql, [game]):
                row = CallRow(*fields)
                yield Exchange(
                    row,
                    msgspec.json.decode(chain.unpack(row.seat, request)),
                    msgspec.json.decode(codec.decompress(reply)),
                    completion and msgspec.json.decode(codec.decompress(completion)),
                )

    def exchanges_by_decision(self, game: int) -> Iterator[tuple[int, Exchange]]:
        numbers = self.game_so_far(game)[1].decision_numbers()
        for exchange in self.exchanges(game):
            yield numbers.get((exchange.row.seat, exchange.row.move), 0), exchange

    def exchanges_of(self, game: int, decision: int) -> list[Exchange]:
        return [each for number, each in self.exchanges_by_decision(game) if number == decision]

    def sources(self) -> dict[str, str]:
        return dict(self._query_format_2("SELECT name, text FROM sources ORDER BY name"))

    def memories(
        self, chains: dict[Learner, codec.RequestChain] | None = None
    ) -> Iterator[MemoryRow]:
        """In the order of the games. Each is stored as its difference from the one before."""
        chains = {} if chains is None else chains
        slots = len(self.meta.schedule.get("matchups", ())) * len(self.meta.boards) or 1
        for game, agent, blob in self._query_format_2("SELECT * FROM memories ORDER BY game"):
            chain = chains.setdefault(((game - 1) % slots, agent), codec.RequestChain())
            with self._reading():
                yield MemoryRow(game, agent, chain.unpack(0, blob))

    def people(self) -> Iterator[PersonRow]:
        return map(
            PersonRow._make, self._query_format_2("SELECT * FROM people ORDER BY game, seat")
        )

    def answers(self, game: int | None = None) -> Iterator[AnswerRow]:
        sql = "SELECT * FROM answers WHERE game BETWEEN ? AND ? ORDER BY game, event, seat, author"
        return map(
            AnswerRow._make, self._query_format_2(sql, [game or 0, game or _LARGEST_INTEGER])
        )

    def annotations(self) -> Iterator["Reader"]:
        """The store of each judge and probe. Each is closed when the next is asked for."""
        for file in sorted(
            self.folder.glob(f"{database.ANNOTATIONS_FOLDER}/*/{database.FILE_NAME}")
        ):
            with Reader(file) as store:
                yield store

    def inner_stores(self) -> list[Path]:
        """The stores of the background, the quizzes, the reviews and the annotations."""
        patterns = (
            database.BACKGROUND_FOLDER,
            f"{database.QUIZ_FOLDER}/*",
            f"{database.REVIEW_FOLDER}/*",
            f"{database.ANNOTATIONS_FOLDER}/*",
        )
        files = (self.folder.glob(f"{pattern}/{database.FILE_NAME}") for pattern in patterns)
        return sorted(file.parent for found in files for file in found)

    def faults_of_the_file(self) -> list[str]:
        """The faults in SQLite's integrity check, or else tables that lack rows for a game or call."""
        faults = [line for (line,) in self._query("PRAGMA integrity_check(3)") if line != "ok"]
        for whole, part in (("games", "transcripts"), ("games", "talk"), ("calls", "exchanges")):
            if not faults and self.count(whole) != self.count(part):
                faults.append(
                    f"It has {self.count(whole):,} {whole}, but {self.count(part):,} rows of {part}."
                )
        return faults

    def _query_format_2(self, sql: str, values: Sequence[object] = ()) -> Iterator[Any]:
        """Format 1 lacks these tables, and so has no rows in them."""
        with self._reading():
            return iter(()) if database.format_of(self._db) == 1 else self._query(sql, values)

    def _query(self, sql: str, values: Sequence[object] = ()) -> Iterator[Any]:
        with self._reading():
            cursor = self._db.execute(sql, values)
            while rows := cursor.fetchmany(64):
                yield from rows

    def _read_meta(self) -> Meta:
        with self._reading():
            self._db.execute("PRAGMA trusted_schema = OFF")
            self._db.execute("BEGIN")
            if not database.is_blank(self._db):
                database.check_format(self._db, self.folder)
                if found := self._db.execute("SELECT value FROM meta WHERE key = 'run'").fetchone():
                    return decode_meta(found[0])
        raise InputError(f"The run in {self.folder} has not begun. Run its command again.")

    def _of_game(self, table: str, number: int) -> Any:
        if 0 < number <= _LARGEST_INTEGER:
            for row in self._query(f"SELECT * FROM {table} WHERE game = ?", [number]):
                return row
        if self.meta.decided and 0 < number <= self.meta.planned:
            raise InputError(
                f"{self.folder} was decided after deal {self.meta.decided}, before game {number}."
            )
        if 0 < number <= self.meta.planned:
            raise InputError(
                f"Game {number} of {self.folder} is unfinished. Wait for it, or resume the run. "
                f"Any replies so far are in `werewolf export {self.folder} exchanges`."
            )
        raise InputError(f"{self.folder} has games 1 to {self.meta.planned}, and no game {number}.")

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except codec.OversizedError as error:
            raise InputError(
                f"The run in {self.folder} is refused: {error}, which could fill the memory. "
                "If it is your own, set WEREWOLF_TRUST_RUN=1."
            ) from None
        except (
            sqlite3.Error,
            zstandard.ZstdError,
            msgspec.DecodeError,
            UnicodeError,
            RecursionError,
        ) as error:
            if re.search(
                "BUSY|LOCK|PROTOCOL|IOERR|CANTOPEN|READONLY", getattr(error, "sqlite_errorname", "")
            ):
                raise InputError(
                    f"Cannot open the run in {self.folder}: {error}. On a network drive or in a "
                    "read-only folder, copy the whole folder to a local disk, and open the copy."
                ) from None
            raise database.damaged(self.folder, error) from None


def _no_run_in(folder: Path) -> InputError:
    usual = Path("results", folder.stem)  # It is where the run of an experiment of this name goes.
    advice = (
        f"Did you mean {usual}?"
        if (usual / database.FILE_NAME).is_file()
        else "Name a run's folder, such as results/baselines, or make one with `werewolf run`."
    )
    return InputError(f"There is no run in {folder}. {advice}")


def _unpacked_talk(blob: bytes) -> str:
    return codec.decompress(blob).decode(errors="replace")
