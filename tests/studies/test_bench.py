"""`werewolf bench`, and what a dry run says of a budget."""

import re
from pathlib import Path

import pytest
from support.internals import Casting, plan_bench
from support.server import completion

from werewolf_sim import load_run

# A change to a digest needs a higher SUITE_VERSION, once the old one has been released.
SUITES = {"mini-mafia-4": "1-649af99d", "standard-9": "1-f5ad0f6c"}


@pytest.mark.parametrize("board", SUITES)
def test_the_suite_is_frozen(board):
    assert plan_bench(Casting(), "random", None, board, 1, None).suite == SUITES[board]


@pytest.fixture
def bench(werewolf, server):
    def thinks_at_length(request, number):
        usage = {"prompt_tokens": 1500 + number, "completion_tokens": 3000}
        return completion(request, usage=usage, model=request["model"])

    server.behave = thinks_at_length
    return lambda model, *words: werewolf(
        "bench", "--model", model, "--base-url", server.url, "--table", "gpt-4.1-mini", *words
    )


def test_a_budget_buys_whole_deals_and_a_larger_one_extends_them(bench, server, werewolf):
    result = bench("gpt-4.1", "--budget-usd", 1.5, "--out", "a")
    first = load_run("a")
    deals, report = first.games.deal.nunique(), first.report()
    assert (result.status, report.unfinished, len(first.games)) == (0, 0, 4 * deals)
    assert 1.0 < first.calls.cost.sum() <= 1.5
    assert set(report.role_ratings.agent) == {"gpt-4.1", "table: gpt-4.1-mini"}
    assert list(report.role_ratings.games) == [deals] * 6
    assert first.calls.query("agent == 'gpt-4.1'").game.nunique() == 3 * deals
    assert len(result.out.splitlines()) < 40
    assert "The budget ended this bench" in result.err
    assert all(word in result.out for word in ("Fallbacks", "USD", "reasoned, default"))

    paid = len(server.requests)
    assert bench("gpt-4.1", "--budget-usd", 1.5, "--out", "a").status == 0
    assert len(server.requests) == paid
    bench("gpt-4.1", "--budget-usd", 2.5, "--out", "a")
    assert load_run("a").games.deal.nunique() > deals
    assert len(load_run("a").calls) == len(server.requests)

    bench("gpt-4o", "--deals", 2, "--out", "b")
    pooled = werewolf("report", "a", "b", "--json").lines[0]["role_ratings"]
    assert {row["agent"] for row in pooled if row["identified"]} >= {"gpt-4.1", "gpt-4o"}


@pytest.mark.parametrize(
    ("table", "own"),
    [("gpt-4.1-mini-2025-04-14", "GPT-4.1 Mini +37% +63% +63%"), ("gpt-4.1", None)],
)
def test_the_papers_rates_are_shown_only_for_its_own_table_models(werewolf, server, table, own):
    words = ("--model", "m", "--table", table, "--base-url", server.url, "--deals", 1)
    result = werewolf("bench", *words, "--out", "a")
    assert ("arXiv 2509.23023" in result.out) == bool(own)
    assert len(load_run("a").report().mini_mafia_paper) == (10 if own else 0)
    assert not own or re.search(own, result.out)


def test_pooled_benches_are_ranked_by_win_rate_on_a_page_of_their_own(werewolf):
    """Neither ever wins as the wolf, so a shrunken rating would favour the shorter bench."""
    Path("idle.py").write_text(
        "from werewolf_sim import RandomAgent\nclass Brief(RandomAgent): pass\n", "utf-8"
    )
    werewolf("bench", "--agent", "random", "--deals", 60, "--out", "a")
    said = werewolf("bench", "--agent", "idle.py:Brief", "--deals", 4, "--out", "b")
    assert "budget" not in said.err
    assert "Ranked by win rate" in werewolf("report", "a", "b").out
    ranked = load_run("a").report(load_run("b")).leaderboard
    assert list(ranked.agent) == ["random", "Brief"] and ranked.rating.is_monotonic_increasing
    pages = [Path("a", name).read_text("utf-8") for name in ("report.html", "pooled.html")]
    assert ["Brief" in page for page in pages] == [False, True]


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        (["--model", "heuristic"], "Write --agent"),
        (["--model", "m", "--table", "heuristc"], "Did you mean 'heuristic'"),
        (["--model", "m", "--budget-usd", 1], "would be refused"),
    ],
)
def test_slips_are_named_before_anything_is_paid(werewolf, words, advice):
    said = werewolf("bench", *words, "--deals", 1, "--dry-run")
    assert advice in said.out + said.err


def test_benches_of_another_suite_or_table_are_refused(werewolf, monkeypatch):
    def bot(out, *words):
        return werewolf("bench", "--agent", "random", "--deals", 2, "--out", out, *words)

    assert "follows no argument" in bot("a").out
    bot("other-table", "--table", "heuristic")
    assert "backgrounds differ" in werewolf("report", "a", "other-table").err
    monkeypatch.setattr("werewolf_sim.studies.bench.SUITE_VERSION", 99)
    assert "suite changed" in bot("a").err
    bot("later")
    assert "suites are 1-" in werewolf("report", "a", "later").err


def test_a_model_needs_a_limit_and_a_dry_run_says_what_it_buys(bench, server):
    assert "--budget-usd" in bench("gpt-4.1").err
    said = bench("gpt-4.1", "--budget-usd", 20, "--dry-run").out
    assert re.search(
        r"Total for 4,000 games: \$.*\n.*buys [\d,]+ to [\d,]+ of them.*\n.*±\d+", said
    )
    assert not server.requests and not Path("results").exists()


def test_a_dry_run_goes_by_the_stored_calls_per_move(werewolf, write, model):
    Path("thrice.py").write_text(
        "from werewolf_sim import LLMAgent\n"
        "class Thrice(LLMAgent):\n"
        "    async def act(self, observation):\n"
        "        for word in ('Plan.', 'Check.'):\n"
        "            await self.chat([*self.messages(observation), {'role': 'user', 'content': word}])\n"
        "        return await super().act(observation)\n",
        "utf-8",
    )
    agents = {"m": model(type="thrice.py:Thrice", price={"input": 1, "output": 1})}
    file = write(board="mini-mafia-4", games=2, agents=agents)
    assert werewolf("run", file, "--out", "run").status == 0
    said = werewolf("run", file, "--out", "run", "--games", 12, "--dry-run").out
    assert "calls: about 270" in said
