"""A game on each board, played from the fixed actions in BOARD.json and committed as text.

After a deliberate change to the rules or their wording: UPDATE=1 pytest -k playthrough
"""

import io
import os
from pathlib import Path

import pytest
from rich.console import Console
from support.internals import BOARDS, TranscriptPrinter, judge_all

FOLDER = Path(__file__).parents[1] / "playthroughs"


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize("board", [*BOARDS, "chinese-table"])
def test_playthrough_is_unchanged(board, language):
    ((_, error, transcript, *_),) = judge_all([FOLDER / f"{board}.json"])
    assert error is None
    text = io.StringIO()
    console = Console(file=text, width=200, force_terminal=False)
    printer = TranscriptPrinter(
        console, language, transcript.board.ruleset, [""] * len(transcript.roles)
    )
    printer.title([board], transcript)
    printer.catch_up(transcript)

    path = FOLDER / f"{board}.{language}.txt"
    if os.environ.get("UPDATE"):
        path.write_text(text.getvalue(), "utf-8")
    assert text.getvalue() == path.read_text("utf-8")
