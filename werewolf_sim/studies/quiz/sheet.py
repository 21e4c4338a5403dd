"""A quiz's answers as a file beside its run, which the viewer shows in their positions."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from werewolf_sim.analysis.quiz import Marked
from werewolf_sim.base.errors import InputError
from werewolf_sim.engine.actions import Action
from werewolf_sim.store.database import QUIZ_FOLDER
from werewolf_sim.store.reader import Reader

# Speeches always differ in their words, so they disagree if their scores differ by this.
_APART = 0.1


class SheetAnswer(Struct):
    """A vote misses if it names no wolf, and a speech if it does worse than silence."""

    agent: str
    is_original: bool
    is_vote: bool
    target: int | None
    text: str
    reasoning: str
    fallback: str | None
    score: float
    missed: bool


class SheetPosition(Struct):
    """`event` is the last one before the question."""

    game: int
    event: int
    seat: int
    role: str
    wolves: tuple[int, ...]
    answers: list[SheetAnswer]

    def shown(self, number: int) -> dict[str, Any]:
        """A lone agent is compared with the original player."""
        examined = [answer for answer in self.answers if not answer.is_original]
        compared = examined if len(examined) > 1 else self.answers
        scores, targets = [each.score for each in compared], {each.target for each in compared}
        return dict(msgspec.to_builtins(self)) | {
            "position": number,
            "disagree": len(targets) > 1 or max(scores) - min(scores) >= _APART,
            "missed": any(answer.missed for answer in examined),
        }


class Sheet(Struct):
    headline: str
    positions: list[SheetPosition]


def sheet_text(run: Reader, headline: str, marked: Sequence[Marked]) -> str:
    games = {number: run.transcript(number).decisions for number in {each.game for each in marked}}
    positions = [_position(m, games[m.game][m.decision - 1].after) for m in marked]
    return msgspec.json.encode(Sheet(headline, positions)).decode()


def _position(marked: Marked, event: int) -> SheetPosition:
    silence = marked.baselines.get("silent")

    def answer(agent: str, action: Action, score: float, is_original: bool) -> SheetAnswer:
        said = action.target, action.text, action.reasoning, action.fallback
        missed = not score if silence is None else score < silence
        return SheetAnswer(agent, is_original, silence is None, *said, float(score), bool(missed))

    answers = [answer(name, own.action, own.score, False) for name, own in marked.answers.items()]
    answers.append(
        answer(marked.original_agent, marked.original, marked.baselines["original"], True)
    )
    return SheetPosition(marked.game, event, marked.seat, marked.role, marked.wolves, answers)


def stored_quizzes(run: Path) -> dict[str, Path]:
    return {file.stem: file for file in sorted((run / QUIZ_FOLDER).glob("*.json"))}


def read_sheet(file: Path) -> Sheet:
    try:
        return msgspec.json.decode(file.read_bytes(), type=Sheet)
    except (OSError, msgspec.DecodeError) as error:
        raise InputError(f"{file} cannot be read: {error}. Run the quiz again.") from None
