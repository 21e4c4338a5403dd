"""Games that people played, and rare paths from another implementation of the rules.

The data does not ship. WEREWOLF_TEST_DATA names its folder, and without it these tests skip.
"""

import json
import os
from pathlib import Path

import pytest

DATA = Path(os.environ.get("WEREWOLF_TEST_DATA") or Path(__file__).parents[2] / "shared" / "data")
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not DATA.is_dir(), reason="WEREWOLF_TEST_DATA names no folder"),
]


def expected(name):
    lines = (DATA / f"{name}.expected.jsonl").read_text("utf-8").splitlines()
    return [json.loads(line) | {"error": None} for line in lines]


@pytest.mark.parametrize(("name", "games"), [("human-games", 288), ("rare-paths", 300)])
def test_records_replay_to_their_results(werewolf, name, games):
    lines = werewolf("referee", DATA / f"{name}.jsonl", "--json").lines
    assert len(lines) == games
    assert lines == expected(name)


def test_original_files_replay_to_the_same_results_and_export_exactly(werewolf):
    result = werewolf("referee", DATA / "makto", DATA / "fanlang9", "--json", "--out", "people")
    found = {line.pop("id"): line for line in result.lines}
    assert len(found) == len(result.lines) == 288
    for line in expected("human-games"):
        id = line.pop("id")
        assert (found.get(id) or next(v for k, v in found.items() if k.startswith(id))) == line

    werewolf("export", "people", "records", "--out", "people.jsonl")
    werewolf("referee", "people.jsonl", "--out", "again")
    assert werewolf("export", "again", "events").out == werewolf("export", "people", "events").out
    assert werewolf("verify", "people").status == 0
