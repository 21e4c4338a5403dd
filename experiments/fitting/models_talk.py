"""Models' speeches with their labels, split once and for all into thirds. No fit sees the first third.

A frontier model made every label from the speech alone, so they are model-labelled.
`model_labels.csv` has those of the public games in DATA/model-games, by the start of the game's id
and the number of its day speech. `written_speeches.csv` has speeches that it wrote for the rare
kinds, in which the English of each third has other writers.

A claim is to the speaker's own role, also by telling of his night action. An accusation may be soft,
or made by describing conduct. Suspicion that is merely retold, and verdicts on the dead, are left out.
"""

import csv
from pathlib import Path
from typing import NamedTuple

from people import speeches_in

from werewolf_sim import Game, Verdict
from werewolf_sim.engine.draws import derive
from werewolf_sim.engine.names import with_seat_numbers
from werewolf_sim.language.hearing.heard import Heard
from werewolf_sim.records.sources import judge_all

TEST, VALIDATION = 0, 1
WRITTEN_BOARD = Game("werewolf=3,seer,witch,hunter,guard,villager=2").board


class Labelled(NamedTuple):
    """Speeches of one `group` are not independent."""

    group: object
    text: str
    speaker: int
    board: object
    said: Heard


def in_games(data, thirds):
    labels = {(row["game"], int(row["speech"])): row for row in _rows("model_labels.csv")}
    found = []
    for judged in judge_all(sorted(Path(data, "model-games").glob("*.jsonl")), "en"):
        if derive("held out", judged.id) % 3 in thirds:
            for number, (speech, game) in enumerate(speeches_in([judged.transcript])):
                text, said = (
                    with_seat_numbers(speech.text, game.names),
                    labels[judged.id[:8], number],
                )
                found.append(Labelled(judged.id, text, speech.seat, game.board, _said(said)))
    return found


def in_contests(data):
    """A sample of the English speeches of AIWolf's contest agents. No fit or choice has seen them."""
    games = {each.id: each.transcript for each in judge_all([Path(data, "aiwolf")], "en")}
    found = []
    for row in _rows("contest_labels.csv"):
        speech, game = speeches_in([games[row["game"]]])[int(row["speech"])]
        text = with_seat_numbers(speech.text, game.names)
        found.append(Labelled(row["game"], text, speech.seat, game.board, _said(row)))
    return found


def written(language, thirds):
    return [
        Labelled(number, row["text"], 1, WRITTEN_BOARD, _said(row))
        for number, row in enumerate(_rows("written_speeches.csv"))
        if row["language"] == language and int(row["third"]) in thirds
    ]


def _rows(name):
    with Path(__file__).with_name(name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def _said(row):
    checks = [
        Verdict(int(seat), side) for seat, side in (c.split("=") for c in row["checks"].split())
    ]
    reads = [
        Verdict(int(seat), side)
        for column, side in (("accused", "wolf"), ("trusted", "good"))
        for seat in row[column].split()
    ]
    call = int(row["call"].split()[0]) if row["call"] else None
    return Heard(row["claim"] or None, tuple(checks), tuple(reads), call)
