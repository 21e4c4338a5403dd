"""A game on each board, committed as text. After a deliberate change: UPDATE=1 pytest -k playthrough"""

import io
import os
from pathlib import Path

import pytest
from rich.console import Console
from support.table import play_out

from werewolf_sim import Game, HeuristicAgent
from werewolf_sim.display.transcript import TranscriptPrinter
from werewolf_sim.engine.boards import BOARDS
from werewolf_sim.engine.game import transcript_of

FOLDER = Path(__file__).parent / "playthroughs"


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize("board", BOARDS)
def test_playthrough_is_unchanged(board, language):
    transcript = transcript_of(play_out(Game(board, seed=1), HeuristicAgent, language=language))
    text = io.StringIO()
    console = Console(file=text, width=200, force_terminal=False)
    printer = TranscriptPrinter(console, language, ["heuristic"] * len(transcript.roles))
    printer.title([board], transcript)
    printer.catch_up(transcript)

    path = FOLDER / f"{board}.{language}.txt"
    if os.environ.get("UPDATE"):
        path.write_text(text.getvalue(), "utf-8")
    assert text.getvalue() == path.read_text("utf-8")
