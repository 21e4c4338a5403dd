"""`stop = "decided"`, and what a report says of roles, backgrounds and the size of a run."""

import random

import numpy as np
import pytest
from support.internals import Comparison, Paired, Reader, StopRule, anytime_test, fewest_deals

from werewolf_sim import InputError, load_run, run_experiment

UNEQUAL = {"good": "heuristic", "bad": "random"}


def run(out="run", games=400, agents=UNEQUAL, **keys):
    experiment = {"board": "standard-9", "games": games, "agents": agents} | keys
    return run_experiment(experiment, out, workers=1, progress=False)


def verdicts(chances, runs, deals, margin=0.05):
    """Comparisons that have seen that many deals, whose gaps are -1, 0 and 1 by these chances."""
    rng, comparisons = np.random.default_rng(0), [Comparison(margin, 1) for _ in range(runs)]
    for comparison in comparisons:
        comparison.add(*rng.choice([-1, 0, 1], deals, p=chances))
    return comparisons


def test_equal_agents_are_rarely_told_apart_however_often_one_looks():
    assert np.mean([each.is_distinct for each in verdicts([0.3, 0.4, 0.3], 300, 1000)]) <= 0.05


def test_a_gap_as_large_as_the_margin_is_rarely_called_small():
    assert (
        np.mean([each.is_within_margin for each in verdicts([0.1, 0.7, 0.2], 300, 1000, 0.1)])
        <= 0.05
    )


def test_clear_cases_are_decided():
    assert all(each.is_distinct for each in verdicts([0.1, 0.5, 0.4], 20, 200))
    assert all(each.is_within_margin for each in verdicts([0.1, 0.8, 0.1], 20, 500, 0.2))


def test_confidence_sequence_holds_the_mean_and_is_wider_than_a_fixed_interval():
    gaps, fixed = np.random.default_rng(0).choice([-1.0, 0, 1], 400, p=[0.1, 0.6, 0.3]), Paired()
    fixed.add(gaps)
    (low, high, p), (fixed_low, fixed_high) = anytime_test(gaps), fixed.interval()
    assert (0 < low < 0.2 < high, p < 0.05) == (True, True)
    assert 1 < (high - low) / (fixed_high - fixed_low) < 2


@pytest.mark.slow
def test_run_stops_at_one_deal_however_it_was_played(werewolf):
    whole = run(stop="decided").report()
    assert (whole.games < 100, whole.unfinished, whole.differences.distinct[0]) == (True, 0, True)
    assert f"stopped after deal {whole.deals}" in " ".join(whole.notes)
    run("resumed", games=6, stop="decided")
    for _ in range(2):
        assert run("resumed", stop="decided").report().differences.equals(whole.differences)
    assert "decided" in werewolf("show", "run", 400).err

    run("fixed", games=120)
    with Reader(load_run("fixed").path) as fixed:
        rows, rule = list(fixed.games()), StopRule(fixed.meta, 0.05)
    assert rule(rows[1:]) is None  # The first deal is incomplete.
    assert rule(rows[:1]) == whole.deals
    random.Random(0).shuffle(rows)
    rule = StopRule(fixed.meta, 0.05)
    assert [rule([row]) for row in rows][-1] == whole.deals


def test_equal_agents_stop_within_the_margin():
    report = run(
        agents={"a": "random", "b": "random"}, games=4000, stop="decided", margin=0.4
    ).report()
    assert (report.games < 400, report.differences.distinct.any()) == (True, False)
    assert "are within 40 points of each other" in report.findings[0]


@pytest.mark.slow
def test_run_of_a_model_stops_calling_once_decided(server, model):
    agents = {"good": "heuristic", "m": model(concurrency=2)}
    keys = {
        "agents": agents,
        "stop": "decided",
        "margin": 0.95,
        "board": "quick-6",
        "self_play": False,
    }
    report, calls = run(**keys).report(), len(server.requests)
    assert (report.games < 100, report.unfinished) == (True, 0)
    assert (run(**keys).report().games, len(server.requests)) == (report.games, calls)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"stop": "decided", "agents": {"a": "random"}}, "two agents"),
        ({"margin": 0.1}, "belongs to stop"),
        ({"stop": "decided", "margin": 5}, "margin"),
    ],
)
def test_bad_keys_are_refused(keys, message):
    with pytest.raises(InputError, match=message):
        run(**keys)


def test_advice_on_size_allows_for_the_correction():
    spread = Paired()
    spread.add(np.tile([-1.0, 0, 0, 1], 2500))
    assert spread.deals_needed(0.05) == pytest.approx(1570, rel=0.02)
    assert spread.deals_needed(0.05, 18) == pytest.approx(2938, rel=0.02)
    for comparisons in (1, 3, 84):
        wins = Paired()
        wins.add(np.ones(fewest_deals(comparisons) - 1))
        assert wins.p_value() * comparisons >= 0.05
        wins.add(np.ones(1))
        assert wins.p_value() * comparisons < 0.05


def test_roles_that_share_a_rate_are_printed_once_with_the_reason(werewolf):
    run(games=8)
    printed = " ".join(werewolf("report", "run").out.split())
    assert "good seer, witch, hunter, villager" in printed
    assert "played their whole side" in printed


@pytest.mark.slow
def test_seat_report_shows_the_background_in_that_seat(werewolf):
    agents = {"table": "heuristic", "bad": "random"}
    report = run(games=18, agents=agents, design="seat", background="table").report()
    assert report.background[["role", "games"]].equals(report.win_rates[["role", "games"]])
    alone, seats = load_run("run/background").seats, load_run("run").seats.query("agent == 'bad'")
    rates = alone.merge(seats[["deal", "seat"]]).groupby("role").won.mean()
    assert report.background.set_index("role").rate.to_dict() == pytest.approx(rates.to_dict())
    assert "background in that seat" in werewolf("report", "run").out


@pytest.mark.slow
def test_mixed_runs_are_rated_together_only_as_far_as_they_are_linked():
    pairs = [("shared", "best"), ("shared", "other"), ("apart", "alone")]
    first, *others = (
        run(
            f"r{seed}",
            40,
            {name: "heuristic" if name == "best" else "random" for name in pair},
            seed=seed,
            design="mixed",
            board="standard-12",
        )
        for seed, pair in enumerate(pairs)
    )
    report = first.report(*others)
    rated = report.ratings.query("identified")
    assert (set(rated.agent), set(rated.side)) == ({"shared", "best", "other"}, {"both"})
    assert "for apart, alone: that takes games that link them" in " ".join(report.notes)
