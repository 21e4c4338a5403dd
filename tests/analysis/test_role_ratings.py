"""Ratings by role, on schedules whose truth is known."""

import runpy
from pathlib import Path

import numpy as np
import pytest

from werewolf_sim import run_experiment

SIMULATION = runpy.run_path(
    str(Path(__file__).parents[2] / "experiments/benchmarks/role_ratings.py")
)
DATA = Path(__file__).parents[3] / "shared" / "data"
RoleRatings, played = SIMULATION["RoleRatings"], SIMULATION["played"]
CARDS = ["werewolf", "seer", "villager"]


def fitted(*cells):
    """Each cell is the agents in the order of CARDS, the games, and the wolves' wins."""
    ratings = RoleRatings(None)
    for index, (agents, games, wins) in enumerate(cells):
        ratings.add([played(10**6 * index + n, agents, CARDS, n < wins) for n in range(games)])
    table, differences = ratings.fit()
    return table.set_index(["agent", "role"]), differences


def test_a_better_wolf_is_rated_higher_though_a_harder_schedule_gives_it_the_lower_rate():
    # In log-odds, wolf a is 1 above wolf b, and table s is 3 stronger than table w.
    table, differences = fitted(
        ("ass", 900, 242), ("aww", 100, 88), ("bss", 100, 12), ("bww", 900, 658)
    )
    better, worse = table.loc["a", "werewolf"], table.loc["b", "werewolf"]
    assert better.rate < 0.35 and worse.rate > 0.65
    assert better.rating - worse.rating == pytest.approx(174, abs=15)
    assert differences[["agent", "other", "distinct"]].to_numpy().tolist() == [["a", "b", True]]
    # The tables' seer and villager always sit together, so neither can be rated.
    assert not table.loc[["s", "w"]].identified.any() and table.loc[["s", "w"]].rating.isna().all()


def test_a_few_wins_are_shrunk_and_many_are_not():
    def lead(games):
        table = fitted(("axx", games, games * 9 // 10), ("bxx", games, games // 2))[0]
        return table.loc["a", "werewolf"].rating - table.loc["b", "werewolf"].rating

    assert lead(10) < 0.7 * lead(10_000) == pytest.approx(0.7 * 400 * np.log10(9), rel=0.01)


@pytest.mark.parametrize("schedule", ["in_leagues", "one_seat"])
def test_intervals_cover_the_truth(schedule):
    assert SIMULATION["coverage"](SIMULATION[schedule], 600, 0.5, runs=12, seed=1)[0] > 0.91


@pytest.mark.skipif(not DATA.is_dir(), reason="the published figures do not ship")
def test_the_published_order_of_mini_mafia_is_reproduced():
    assert min(SIMULATION["mini_mafia"](DATA).values()) >= 0.85


def report_of(**keys):
    agents = {"random": "random", "heuristic": "heuristic"}
    experiment = {"board": "quick-6", "games": 120, "agents": agents} | keys
    return run_experiment(experiment, "run", workers=1, progress=False).report()


def test_whole_sides_rate_the_wolves_but_no_good_role():
    rated = report_of().role_ratings.groupby("role").identified.all()
    assert rated.to_dict() == {"werewolf": True, "seer": False, "witch": False, "villager": False}


def test_equal_shares_of_a_table_rate_no_role_and_say_why():
    report = report_of(design="mixed")
    assert not report.role_ratings.identified.any()
    assert any("cannot rate any agent" in note for note in report.notes)


@pytest.mark.parametrize("each_role", [False, True])
def test_a_seat_is_rated_against_the_backgrounds_own_games(each_role):
    report = report_of(design="seat", background="heuristic", each_role=each_role, games=300)
    table = report.role_ratings.set_index(["agent", "role"])
    assert table.identified.all() and not table.loc["heuristic"].rating.any()
    assert table.loc["random"].rating.mean() < -30
    assert (set(table.games) == {60}) == each_role
    assert len(report.role_differences) == 4
