"""What a review has measured, and the file in which it is kept."""

from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from werewolf_sim.engine.transcript import Transcript
from werewolf_sim.store.database import REVIEW_FOLDER
from werewolf_sim.studies.fork import digest_of


class Chance(Struct, frozen=True):
    """The wolves' share of wins in `replays` games, with its 95% interval. A result has no replays."""

    chance: float
    low: float
    high: float
    replays: int


class Alternative(Struct, frozen=True):
    """Another move, as `fork --force` takes it."""

    force: str
    after: Chance


class Mark(Struct, frozen=True):
    """Decisions `first` to `last`, which are one move or a stretch of several."""

    first: int
    last: int
    before: Chance
    after: Chance
    is_stretch: bool
    alternative: Alternative | None = None


class Review(Struct, frozen=True):
    """`points` is keyed by the number of decisions made. `players` has each seat's agent in the replays."""

    source: str
    method: str
    players: tuple[str, ...]
    points: dict[int, Chance]
    marked: list[Mark]

    def chances(self) -> list[float]:
        """The chance before each decision, carried forward from the last one that was measured."""
        chances = [self.points[0].chance]
        for made in range(1, max(self.points)):
            chances.append(self.points[made].chance if made in self.points else chances[-1])
        return chances[: max(self.points)]


def review_file(folder: Path, game: int, players: str = "") -> Path:
    """`players` tells apart the reviews in which the user has named who plays on."""
    return folder / REVIEW_FOLDER / f"game-{game}{players and '-'}{players}.json"


def stored_review(file: Path, game: Transcript) -> Review | None:
    """None if the file is missing, damaged or about another game, since it can be measured again."""
    with suppress(OSError, msgspec.DecodeError):
        review = msgspec.json.decode(file.read_bytes(), type=Review)
        ends = min(review.points, default=None), max(review.points, default=None)
        if review.source == digest_of(game) and ends == (0, len(game.decisions)):
            return review
    return None
