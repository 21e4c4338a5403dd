"""Refereed games as a run like any other."""

from collections import defaultdict
from pathlib import Path
from typing import Self

import msgspec

from werewolf_sim.base.errors import InputError
from werewolf_sim.engine.boards import under
from werewolf_sim.engine.draws import derive
from werewolf_sim.engine.events import Speech
from werewolf_sim.engine.game import new_game
from werewolf_sim.engine.ruleset import Ruleset
from werewolf_sim.engine.transcript import Transcript
from werewolf_sim.plugins.description import describe
from werewolf_sim.records.sources import Judged
from werewolf_sim.store import designs
from werewolf_sim.store.rows import GameRow, Meta, PackedGame, pack_game, versions
from werewolf_sim.store.writer import Writer


class Archive:
    """Adds games to a run of records. One that is there already is not added again."""

    def __init__(self, folder: Path, language: str | None, ruleset: Ruleset) -> None:
        self.added = 0
        self._language, self._ruleset = language, ruleset
        self._writer = Writer(folder)
        self._meta = self._writer.read_meta() or Meta(
            design=designs.RECORDS,
            language=language or "en",
            boards=[],
            planned=0,
            versions=versions(),
        )
        if not self._meta.design.is_imported:
            self._writer.__exit__()
            raise InputError(f"{folder} holds an experiment's games. Choose another --out.")
        if self._meta.boards and describe(self._meta.ruleset) != describe(ruleset):
            self._writer.__exit__()
            raise InputError(f"{folder} holds games with other plug-ins. Choose another --out.")
        self._meta.boards = [under(board, ruleset) for board in self._meta.boards]
        rows = list(self._writer.games())
        self._deals = {row.deal_key: row.deal for row in rows}
        self._games = len(rows)
        self._by_id: dict[str | None, list[GameRow]] = defaultdict(list)
        for row in rows:
            self._by_id[row.label].append(row)
        self._boards = dict.fromkeys(self._meta.boards)
        self._waiting: list[PackedGame] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._writer:
            self._write()

    def add(self, game: Judged) -> str | None:
        """Returns why it is refused, if its id is that of a stored game that differs from it."""
        transcript, meta = game.transcript, self._meta
        assert transcript is not None
        namesakes = self._stored_as(str(game.id))
        if any(_is_same(game, *stored) for stored in namesakes):
            return None
        for row, old in namesakes:
            # Files of one name may hold unrelated games, which their cards tell apart.
            if game.has_id or old.roles == transcript.roles:
                return (
                    f"Game {row.game} of {self._writer.folder} has the id {game.id!r}, and differs from "
                    'this record. If this is another game, give it another "id". If it is a '
                    "correction, referee all the records into a new --out."
                )
        deal_key, number = game.deal_key or _deal_key(transcript), self._games + 1
        deal = self._deals.setdefault(deal_key, len(self._deals) + 1)
        packed = pack_game(number, deal, deal_key, game.agents, transcript, str(game.id))
        meta.planned = self._games = number
        self._boards[transcript.board] = None
        meta.agents |= {name: {"type": "recorded"} for name in game.agents}
        if number == 1 and self._language is None and _is_in_chinese(transcript):
            meta.language = "zh"
        self._waiting.append(packed)
        self._by_id[str(game.id)].append(packed.row)
        self.added += 1
        # Each write repeats every name and board, so writes grow rarer as those grow in number.
        if len(self._waiting) > (len(meta.agents) + 10 * len(self._boards)) / 100:
            self._write()
        return None

    def _stored_as(self, id: str) -> list[tuple[GameRow, Transcript]]:
        if id in self._by_id:
            self._write()
        return [(row, self._writer.transcript(row.game, self._ruleset)) for row in self._by_id[id]]

    def _write(self) -> None:
        games, self._waiting = self._waiting, []
        if games:
            self._meta.boards = list(self._boards)
            self._writer.write_meta(self._meta)
            self._writer.add_games(games)


def _is_same(game: Judged, row: GameRow, stored: Transcript) -> bool:
    new = game.transcript
    assert new is not None
    return (
        game.agents == tuple(seat.agent for seat in row.seat_list())
        and game.deal_key in (None, row.deal_key)
        and (new.board.settings, new.decisions) == (stored.board.settings, stored.decisions)
        and msgspec.to_builtins(new.events) == msgspec.to_builtins(stored.events)
    )


def _deal_key(transcript: Transcript) -> int:
    """Exported games of one deal stay one deal. Any other game is a deal of its own."""
    if transcript.seed and new_game(transcript.board, transcript.seed).roles == transcript.roles:
        return transcript.seed
    return derive(transcript.roles, msgspec.json.encode(transcript.decisions))


def _is_in_chinese(transcript: Transcript) -> bool:
    text = "".join(event.text for event in transcript.events if isinstance(event, Speech))
    han = sum("\u4e00" <= char <= "\u9fff" for char in text)
    kana = sum("\u3041" <= char <= "\u30ff" for char in text)  # Japanese uses Han characters too.
    return han * 3 > len(text) and han > kana * 10
