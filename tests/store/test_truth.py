"""A reported check is true only if the speaker was shown it."""

import pytest
from support.internals import count_seats, known_lie, parse_record, referee, statements_of
from support.table import record

from werewolf_sim import run_experiment


@pytest.mark.parametrize(
    ("speaker", "check", "is_false"),
    [
        (3, (1, "wolf"), False),
        (3, (1, "werewolf"), False),
        (3, (1, "good"), True),
        (3, (2, "wolf"), True),  # The seer guesses right.
        (3, (5, "good"), True),  # He checks that seat only the next night.
        (1, (2, "wolf"), True),  # A wolf knows his pack, but not by a check.
        (1, (5, "good"), True),
        (4, (1, "wolf"), True),
        (6, (2, "wolf"), False),  # The little girl saw him.
    ],
)
def test_a_check_is_false_unless_it_was_shown(speaker, check, is_false):
    data = record("WWSVVLV", "3 check 1; 6 peek saw=2", "3 check 5", win="all")
    checks = [dict(zip(("seat", "verdict"), check, strict=True))]
    data["decisions"].append({"round": 1, "seat": speaker, "action": "speak", "checks": checks})
    game = referee(parse_record(data)).transcript
    speech = next(event for event in game.events if event.kind == "speech" and event.checks)
    assert count_seats(game)[speaker - 1].false_reports == is_false
    assert known_lie(speech, game) == statements_of(speech, game, "en")[0].false == is_false


def test_all_of_the_wolves_reports_are_false_and_none_of_the_seers_or_mediums():
    experiment = {"board": "aiwolf-9", "games": 12, "agents": {"bot": "heuristic"}}
    seats = run_experiment(experiment, "run", workers=1, progress=False).seats
    counts = seats.groupby("role")[["reports", "false_reports"]].sum()
    assert counts.reports["werewolf"] == counts.false_reports["werewolf"] > 0
    assert counts.reports[["seer", "medium"]].min() > 0
    assert counts.false_reports[["seer", "medium"]].max() == 0
