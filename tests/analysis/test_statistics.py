"""The estimators against scipy and statsmodels, and what the report says."""

import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from matplotlib.font_manager import fontManager
from scipy import stats
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.power import TTestPower
from statsmodels.stats.proportion import proportion_confint
from support.internals import (
    ELO,
    Paired,
    Rates,
    count_seats,
    firth,
    holm,
    html_report,
    plotting,
    report_tables,
    sample,
)
from support.server import completion, legal_move
from support.table import play

from werewolf_sim import load_run, run_experiment

RNG = np.random.default_rng


def interval(units, games, won):
    rates = Rates(["group"], {"won": ("won", "one")})
    rates.add(pd.DataFrame({"deal_key": units, "game": games, "won": won, "one": 1, "group": 0}))
    row = rates.table("won", once_a_game=True).iloc[0]
    return row.low, row.high


def run(out, games=36, agents="ab", **keys):
    agents = dict.fromkeys(agents, "random") if isinstance(agents, str) else agents
    experiment = {"board": "quick-6", "games": games, "agents": agents} | keys
    return run_experiment(experiment, out, workers=1, progress=False)


@pytest.mark.parametrize(("wins", "games"), [(0, 10), (10, 10), (3, 10), (1, 1), (480, 1000)])
@pytest.mark.parametrize("teammates", [1, 4])
def test_one_game_a_deal_gives_wilsons_interval_however_many_teammates(wins, games, teammates):
    numbers = np.repeat(range(games), teammates)
    assert interval(numbers, numbers, numbers < wins) == pytest.approx(
        proportion_confint(wins, games, method="wilson")
    )


def test_clustered_interval_agrees_with_a_cluster_robust_regression():
    units = np.repeat(range(2000), 4)
    won = RNG(0).random(8000) < RNG(1).beta(1, 1, 2000)[units]
    fit = sm.OLS(won * 1.0, np.ones(8000)).fit(cov_type="cluster", cov_kwds={"groups": units})
    assert interval(units, range(8000), won) == pytest.approx(fit.conf_int()[0], abs=1e-4)


def test_at_a_hundred_percent_a_deal_counts_once():
    assert interval(np.repeat(range(10), 4), range(40), True) == pytest.approx(
        proportion_confint(10, 10, method="wilson")
    )


def test_paired_difference_agrees_with_scipy_and_statsmodels():
    gaps, paired = RNG(0).normal(0.05, 0.4, 150), Paired()
    paired.add(gaps[:70])
    paired.add(gaps[70:])
    test = stats.ttest_1samp(gaps, 0)
    assert (paired.p_value(), *paired.interval()) == pytest.approx(
        (test.pvalue, *test.confidence_interval())
    )
    upper_spread = gaps.std(ddof=1) * (149 / stats.chi2.ppf(0.2, 149)) ** 0.5
    needed = TTestPower().solve_power(0.05 / upper_spread, alpha=0.05, power=0.8)
    assert paired.deals_needed(0.05) == pytest.approx(needed, abs=3)


@pytest.mark.parametrize("gaps", [[1.0] * 4, [0.0] * 10, [1.0] * 5 + [0.0] * 45])
def test_a_handful_of_deals_shows_no_difference(gaps):
    paired = Paired()
    paired.add(np.array(gaps))
    low, high = paired.interval()
    assert (paired.p_value() > 0.05, low <= 0 <= high, high - low > 0.1) == (True, True, True)


def test_holm_agrees_with_statsmodels():
    p_values = list(RNG(0).random(12) ** 3)
    assert holm(p_values) == pytest.approx(multipletests(p_values, method="holm")[1])


def test_firth_adds_half_a_game_to_each_cell_of_a_saturated_table():
    weights, _ = firth(np.eye(3), np.array([0.0, 1, 10]), np.array([1.0, 4, 10]))
    assert weights == pytest.approx(np.log([0.5 / 1.5, 1.5 / 3.5, 10.5 / 0.5]), abs=1e-6)


@pytest.mark.slow
def test_ratings_and_differences_agree_with_plain_calculations(monkeypatch):
    stored = run("run", 1200, "ab")
    report, games = stored.report(), stored.games
    won = (games.winner == "wolves") * 1.0
    x = np.c_[
        np.ones(len(games)),
        np.where(games.wolves == "a", 1, -1),
        np.where(games.good == "a", -1, 1),
    ]
    fit = sm.Logit(won, x).fit(disp=0)
    robust = sm.Logit(won, x).fit(disp=0, cov_type="cluster", cov_kwds={"groups": games.deal})
    own = report.ratings.query("agent == 'a'")
    assert list(own.rating) == pytest.approx(list(ELO * fit.params[1:]), abs=0.5)
    assert list(own.high - own.rating) == pytest.approx(
        list(1.964 * ELO * np.maximum(fit.bse, robust.bse)[1:]), rel=0.01
    )

    as_wolves = won.groupby([games.deal, games.wolves]).mean().unstack()
    row = report.differences.query("side == 'wolves'").iloc[0]
    assert row.p == pytest.approx(stats.ttest_rel(as_wolves.a, as_wolves.b).pvalue)

    monkeypatch.setattr(sample, "_CHUNK_GAMES", 500)
    for name in ("win_rates", "differences", "behaviour", "ratings"):
        pd.testing.assert_frame_equal(getattr(stored.report(), name), getattr(report, name))


@pytest.mark.parametrize(
    "design",
    [{}, {"self_play": False}, {"design": "mixed"}, {"design": "seat", "background": "table"}],
    ids=str,
)
@pytest.mark.slow
def test_a_stronger_agent_is_found_in_every_design(design):
    seat = design.get("design") == "seat"
    agents = {"weak": "random", "strong": "heuristic"} | ({"table": "heuristic"} if seat else {})
    report = run("run", 500 if seat else 160, agents, **design).report()
    assert report.findings[-1].startswith("strong wins more often than weak")
    assert "table" not in set(report.win_rates.agent)
    rated = report.ratings.query("agent == 'strong' and identified")
    inseparable = design in ({"self_play": False}, {"design": "mixed"})
    assert list(rated.side) == (["both"] if inseparable else ["wolves", "good"])
    assert any("cannot identify" in note for note in report.notes) == inseparable
    assert (rated.rating > 0).all()


def test_copies_are_not_told_apart_and_incomplete_deals_are_counted_openly():
    report = run("run", 42).report()
    assert "cannot tell" in report.findings[0]
    assert "Too few deals differ to say" in report.findings[0]
    assert (report.games, set(report.differences.deals)) == (42, {10})
    assert any(note.startswith("2 games fell in incomplete deals") for note in report.notes)


@pytest.mark.slow
def test_games_needed_does_not_grow_with_deals_that_the_pair_did_not_play():
    keys = {"design": "seat", "background": "table"}
    short, *others = (
        run(name, games, {"table": "random", name: "random", name * 2: "heuristic"}, **keys)
        for name, games in (("a", 160), ("b", 160), ("c", 400))
    )
    equal, longer = (short.report(other).differences.iloc[0] for other in others)
    assert (equal.agent, equal.other, equal.deals) == (longer.agent, longer.other, longer.deals)
    assert equal.games_needed == longer.games_needed > 0


def test_too_few_deals_for_any_gap_are_called_so():
    report = run("run", 16, {"weak": "random", "strong": "heuristic"}).report()
    assert "any result in 4 deals of the cards. Play at least 7." in report.findings[0]


def test_draws_and_lovers_are_counted_openly():
    stored = run(
        "run",
        200,
        board={"werewolf": 1, "cupid": 1, "villager": 3},
        rules={"max_rounds": 2, "win": "all"},
    )
    report = stored.report()
    assert report.winners == dict(stored.games.winner.value_counts())
    assert all(any(word in note for note in report.notes) for word in ("draw", "lovers"))


@pytest.mark.slow
def test_runs_are_reported_together_with_shared_deals_and_games_once(werewolf):
    together = run("all", 90, "abc", matchups=[["a", "c"], ["b", "c"], ["c", "c"]]).report()
    parts = [run(name, 60, name + "c", matchups=[[name, "c"], ["c", "c"]]) for name in "ab"]
    report = parts[0].report(parts[1])
    assert (report.games, report.deals) == (90, 30)
    key = ["agent", "role"]
    pd.testing.assert_frame_equal(
        *(r.win_rates.set_index(key).sort_index() for r in (report, together))
    )
    assert report.differences.query("agent == 'a' and other == 'b'").deals.tolist() == [30]

    run("other-rules", 4, rules={"max_ballots": 1})
    run("other-agent", 4, {"a": "heuristic"})
    assert "differ in max_ballots" in werewolf("report", "a", "other-rules").err
    assert "different agents named 'a'" in werewolf("report", "a", "other-agent").err


def test_behaviour_is_counted_against_the_truth():
    day = "1 speak claim=seer call=3; 3 speak claim=seer call=1; 3,4,5,6 vote 1; 1,2,7 vote 3"
    game = play("WWSTGHVV", f"kill 7; 5 guard 7; 3 check 1; {day}", "kill 6; 4 poison 8; 6 shoot 2")
    wolf, _, seer, witch, guard, hunter, misled, idle = count_seats(game.transcript)
    assert (wolf.claims, wolf.false_claims, seer.claims, seer.false_claims) == (1, 1, 1, 0)
    assert (seer.followers, seer.listeners, wolf.followers, wolf.listeners) == (3, 5, 1, 5)
    assert (seer.check_hits, guard.guard_hits, hunter.shot_hits) == (1, 1, 1)
    assert (witch.poisons, witch.poison_hits, witch.wolf_votes, misled.wolf_votes) == (1, 0, 1, 0)
    assert (idle.abstentions, idle.survived, witch.chance_wolf_votes) == (
        1,
        0,
        pytest.approx(2 / 7, abs=1e-3),
    )


def test_json_report_has_the_promised_keys(werewolf, bots):
    (report,) = werewolf("report", shutil.copytree(bots.path, "run"), "--json").lines
    assert report["games"] == 40
    assert {"agent", "role", "games", "rate", "low", "high"} <= set(report["win_rates"][0])
    assert {"wolves", "good", "games", "wolf_rate", "low", "high"} <= set(report["matchups"][0])
    rates = bots.seats.groupby(["agent", "role"]).won.mean()
    assert {(r["agent"], r["role"]): r["rate"] for r in report["win_rates"]} == pytest.approx(
        dict(rates)
    )


@pytest.mark.figures
@pytest.mark.slow
def test_page_and_exports_keep_names_as_text(werewolf):
    name = "=<b>$x_1$ & 甲|"
    run("run", 12, {name: "random", "_b": "random"})
    assert werewolf("report", "run", "--export", "paper").status == 0
    page = Path("run/report.html").read_text("utf-8")
    assert ("<b>$x" in page, "&lt;b&gt;$x_1$" in page, "<script" in page, " src=" in page) == (
        False,
        True,
        False,
        False,
    )
    assert {name, "_b"} <= set(ElementTree.parse("paper/win_rates.svg").getroot().itertext())
    assert r"\$x\_1\$ \& " in Path("paper/win_rates.tex").read_text("utf-8")
    assert r"甲\|" in Path("paper/win_rates.md").read_text("utf-8")
    assert pd.read_csv("paper/win_rates.csv").agent[0] == "'" + name
    assert "− " in "".join(ElementTree.parse("paper/differences.svg").getroot().itertext())
    tables = [
        Path(f"paper/{name}.tex").read_text("utf-8") for name in ("behaviour", "behaviour_good")
    ]
    assert [r"\begin{longtable}" in table for table in tables] == [True, False]


@pytest.mark.slow
@pytest.mark.parametrize(("name", "has_pdf"), [("$x_1$", True), ("甲", False)])
def test_only_a_chinese_name_needs_a_chinese_font_for_a_pdf(werewolf, monkeypatch, name, has_pdf):
    monkeypatch.setattr(plotting, "_CHINESE_FONTS", ())
    run("run", 12, {name: "random", "b": "random"})
    result = werewolf("report", "run", "--export", "paper")
    assert (result.status, Path("paper/win_rates.pdf").exists()) == (0, has_pdf)
    assert ("no Chinese font is installed" in " ".join(result.err.split())) != has_pdf


@pytest.mark.slow
def test_a_pdf_draws_chinese_names_in_an_installed_font(werewolf):
    if not {font.name for font in fontManager.ttflist} & set(plotting._CHINESE_FONTS):
        pytest.skip("no Chinese font is installed")
    run("run", 12, {"甲": "random", "b": "random"})
    assert werewolf("report", "run", "--export", "paper").status == 0
    fonts = re.findall(rb"/FontName /(\S+)", Path("paper/win_rates.pdf").read_bytes())
    assert any(re.search(rb"CJK|SC|Hei|GB|Unicode|Fallback", font) for font in fonts), fonts


def test_differences_are_shown_with_the_leader_first_and_kept_in_the_experiments_order(bots):
    report = bots.report()
    data, shown = report.differences.iloc[0], report_tables(report)["differences"].rows[0]
    assert (data.agent, data.other, data.difference < 0) == ("random", "heuristic", True)
    assert shown[:2] == ["heuristic", "random"]
    assert (
        shown[4]
        == f"+{-100 * data.difference:.1f} (+{-100 * data.high:.1f} to +{-100 * data.low:.1f})"
    )


def test_a_failing_page_never_costs_the_run(werewolf, write, monkeypatch):
    monkeypatch.setattr(html_report, "plots", lambda report: 1 / 0)
    result = werewolf("run", write(), "--workers", 1)
    assert (result.status, "the run itself is safe" in result.err) == (0, True)
    assert len(load_run("results/test").games) == 4


def test_games_needed_follow_the_width_of_the_interval():
    report = run("run", 240, dict.fromkeys("abc", "random"), design="seat", background="c").report()
    report = run("more", 400).report() if report.differences.games_needed.isna().all() else report
    sized = report.differences.dropna(subset="games_needed")
    for row in sized.itertuples():
        assert 1.9 < row.games_needed / report.games / ((row.high - row.low) / 0.1) ** 2 < 4
    few = Paired()
    few.add(np.array([1.0, -1.0] + [0.0] * 60))
    assert len(sized) and few.deals_needed(0.05) is None


def test_nobody_ranks_first_among_agents_that_cannot_be_told_apart():
    findings = run("run", 50, dict.fromkeys("abcde", "random")).report().findings
    assert findings[0] == "This run shows no best agent."


def test_two_runs_of_a_model_are_more_evidence_and_a_copy_is_none(server, play_model):
    first = play_model({"games": 3}, "a")
    server.behave = lambda request, _: completion(request, legal_move(request, words=4))
    second, copy = play_model({"games": 3}, "b"), load_run(shutil.copytree("a", "copy"))
    both = first.report(second)
    assert (both.games, both.deals) == (6, 3)
    assert both.winners == second.report(first).winners
    again = first.report(copy)
    assert (again.games, again.models.calls[0]) == (3, len(first.calls))
