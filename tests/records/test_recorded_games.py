"""Games that people played, and rare paths from another implementation of the rules.

The data does not ship. WEREWOLF_TEST_DATA names its folder, and without it these tests skip.
"""

import json
import os
import re
from pathlib import Path

import pytest

from werewolf_sim import load_run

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


def test_aiwolf_logs_replay_to_their_recorded_deaths_and_winners(werewolf):
    result = werewolf("referee", DATA / "aiwolf", "--json", "--out", "contest")
    assert (result.status, len(result.lines)) == (0, 85)
    for line in result.lines:
        text = (DATA / f"{line['id']}.log").read_text("utf-8")
        assert line["winner"] == ("good" if text.strip().endswith("VILLAGER") else "wolves")
        exiles = re.findall(r"^(\d+),execute,(\d+)", text, re.MULTILINE)
        kills = re.findall(r"^(\d+),attack,(\d+),true", text, re.MULTILINE)
        logged = [(int(day), int(seat), "exile") for day, seat in exiles]
        logged += [(int(day) + 1, int(seat), "kill") for day, seat in kills]
        deaths = {tuple(death.values()) for death in line["deaths"]}
        # Only the oldest server kills once more after the game is over.
        assert deaths <= set(logged)
        assert len(logged) - len(deaths) <= ("nlp2025" in line["id"])

    spoken = load_run("contest").speeches.groupby("game").text.apply(list)
    for line, texts in zip(result.lines, spoken, strict=True):
        text = (DATA / f"{line['id']}.log").read_text("utf-8")
        said = re.findall(
            r"^\d+,(?:talk|whisper),\d+,\d+,\d+,(.*?)(?:,\d{10})?$", text, re.MULTILINE
        )
        assert texts == [
            words.strip() for words in said if words.strip() not in ("Over", "Skip", "")
        ]

    werewolf("export", "contest", "records", "--out", "contest.jsonl")
    werewolf("referee", "contest.jsonl", "--out", "again")
    assert werewolf("export", "again", "events").out == werewolf("export", "contest", "events").out
    assert werewolf("verify", "contest").status == 0
    assert load_run("again").report().games == 71  # Fourteen are translations of others.
