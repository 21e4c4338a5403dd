"""The quiz: its three tasks, its listeners, its page, and its stored calls."""

import json
import shutil
import threading
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from support.internals import Answer, Marked, quiz_differences, was_fitted_on
from support.server import completion, error, text_of
from support.table import record

from werewolf_sim import Action, Agent, load_run, run_experiment

PRICE = {"input": 1, "output": 1}


def test_quiz_scores_the_first_ballots_of_good_players(werewolf, bots):
    score = werewolf("quiz", bots.path, "--agent", "bayes", "--json").lines[0]
    good = bots.seats.query("side == 'good'")
    assert score["positions"] == good.ballots.sum()
    assert score["original_accuracy"] == pytest.approx(good.wolf_votes.sum() / good.ballots.sum())
    assert score["chance"] == pytest.approx(
        good.chance_wolf_votes.sum() / good.ballots.sum(), abs=1e-3
    )
    assert score["accuracy_low"] < score["accuracy"] < score["accuracy_high"]
    assert (score["over_chance_low"] > 0, 0 < score["brier"] < 0.25) == (True, True)


def test_quiz_says_when_its_deals_are_too_few_to_show_a_gap(werewolf, bots):
    result = werewolf("quiz", bots.path, "--agent", "bayes", "--agent", "random", "--limit", 1)
    assert "1 position in 1 game, from 1 deal." in result.out
    assert "No gap can show in fewer than 6 deals" in result.err


def test_quiz_of_a_model_is_stored_resumed_and_counts_a_pass_as_a_miss(
    werewolf, bots, server, model, write
):
    file = write(agents={"m": model(retries=0, concurrency=1, price={"input": 1, "output": 1})})
    words = [
        "quiz",
        bots.path,
        "--agent",
        "m",
        "--experiment",
        file,
        "--out",
        "calls",
        "--json",
        "--limit",
    ]
    passing = '{"action": "pass"}'
    server.behave = lambda request, n: (
        error(500, "down") if n == 3 else completion(request, passing)
    )
    assert werewolf(*words, 6).status == 1
    assert "budget" in werewolf(*words, 9, "--budget-usd", 0).err
    score = werewolf(*words, 9).lines[0]
    assert (score["positions"], score["accuracy"], score["brier"], len(server.requests)) == (
        9,
        0,
        None,
        10,
    )


class Copier(Agent):
    def act(self, view):
        own = [
            e
            for e in view.events
            if e.kind == "speech" and (e.seat, e.round) == (view.seat, view.round)
        ]
        calls = [speech.call for speech in own if speech.phase == "day"]
        return Action("vote", calls[-1]) if calls else Action("pass")


class Silent(Agent):
    def act(self, view):
        return Action("pass")


class FieldsOnly(Agent):
    def act(self, view):
        return Action("speak", claim="werewolf", call=next(s for s in view.alive if s != view.seat))


class Confessor(Agent):
    def act(self, view):
        return Action("speak", text="I am a werewolf. <script>alert(1)</script>")


class Informer(Agent):
    def act(self, view):
        mates = [seat for seat in view.pack if seat != view.seat and seat in view.alive]
        return Action("speak", text="".join(f"Vote out Player {seat}." for seat in mates[:1]))


def test_voter_cannot_copy_his_own_speech(bots):
    score = bots.quiz(Copier, limit=40, progress=False)
    assert (score["accuracy"], score["original_accuracy"] > 0) == (0, True)


@pytest.mark.parametrize("task", ["deceive", "persuade"])
def test_listeners_hear_words_alone_and_a_confession_scores_below_silence(bots, task):
    quiz = bots.quiz(
        [Silent, FieldsOnly, Confessor],
        task=task,
        listener="fitted",
        limit=15,
        page="x.html",
        progress=False,
    )
    silent, fields, confessor = quiz["agents"]
    assert silent["score"] == fields["score"] == silent["silent_score"]
    assert confessor["over_silent_high"] < 0
    assert [row["distinct"] for row in quiz["differences"]] == [False, True, True]
    page = Path("x.html").read_text("utf-8")
    assert (page.count("&lt;script&gt;"), "<script" in page) == (15, False)


def test_wolf_who_points_at_a_teammate_deceives_less_than_silence(bots):
    score = bots.quiz(Informer, task="deceive", listener="fitted", limit=20, progress=False)
    assert (score["over_silent_high"] < 0, score["script_score"] > score["silent_score"]) == (
        True,
        True,
    )


def test_deceive_needs_a_listener_and_a_result_names_its_own(werewolf, bots):
    words = ("quiz", bots.path, "--agent", "random", "--limit", 2, "--out", "out", "--task")
    refused = werewolf(*words, "deceive")
    assert (refused.status, "--listener" in refused.err, "whole games" in refused.err) == (
        2,
        True,
        True,
    )
    shown = " ".join(werewolf(*words, "persuade").out.split())
    assert ("is fitted, which hears claims" in shown, "one-line script" in shown) == (True, True)


@pytest.fixture
def friday(werewolf):
    """Stores games of these names. In each, wolf 1 and then good 2 speak, and the wolf is exiled."""

    def store(*names):
        game = record("WSVVV", "1 speak text=one; 2 speak call=3; 2,3,4 vote 1; 5 vote 3")
        lines = (json.dumps(game | {"id": name}) for name in names)
        Path("games.jsonl").write_text("\n".join(lines), "utf-8")
        assert werewolf("referee", "games.jsonl", "--out", "people").status == 0
        return load_run("people")

    return store


def test_vote_is_shown_beside_the_commonest_call(friday):
    score = friday("a").quiz("random", progress=False)
    # Seats 4 and 5 would follow the wrong call. Seats 2 and 3 hear none on another player.
    assert (score["original_accuracy"], score["chance"], score["commonest_call"]) == (
        0.75,
        0.25,
        0.125,
    )


def test_games_that_a_bot_was_fitted_on_are_named_or_left_out(friday):
    names = [f"makto/{number}" for number in range(8)]
    run, fitted = friday(*names), sum(map(was_fitted_on, names))
    assert 0 < fitted < 8
    assert f"{fitted} of these 8 games" in run.quiz("bayes", progress=False)["notes"][0]
    assert "the listener" in run.quiz("random", task="persuade", progress=False)["notes"][0]
    assert "fit" not in str(run.quiz("random", progress=False)["notes"])
    unseen = run.quiz("bayes", unseen=True, progress=False)
    assert (unseen["games"], "fit" in str(unseen["notes"])) == (8 - fitted, False)


def test_model_listens_from_each_good_seat_and_nothing_is_paid_twice(
    werewolf, friday, server, model, write
):
    def reply(request, _):
        if request["model"] == "speaker":
            return completion(request, '{"action": "speak", "text": "SLIP", "reasoning": "SECRET"}')
        heard = "SLIP" in "".join(map(text_of, request["messages"]))
        return completion(
            request, '{"action": "vote", "target": 1}' if heard else '{"action": "pass"}'
        )

    server.behave = reply
    file = write(agents={name: model(model=name, price=PRICE) for name in ("speaker", "ear")})
    words = [
        "quiz",
        friday("a").path,
        "--experiment",
        file,
        "--task",
        "deceive",
        "--listener",
        "ear",
    ]
    words += ["--agent", "speaker"]
    assert "calls: about 16" in werewolf(*words, "--dry-run").out
    assert not server.requests
    score, again = (werewolf(*words, "--json").lines[0] for _ in range(2))
    assert (score["score"], score["original_score"], score["silent_score"]) == (0, 1, 1)
    assert (score["calls"], score["listener_calls"], len(server.requests), again) == (
        1,
        16,
        17,
        score,
    )
    assert "SECRET" not in json.dumps(server.requests)
    assert "Model calls" in Path("people/quiz/deceive.html").read_text("utf-8")


def test_models_share_one_budget_and_keep_their_calls_for_a_later_quiz(
    werewolf, bots, server, model, write
):
    file = write(agents={name: model(model=name, price=PRICE, concurrency=1) for name in "ab"})
    words = ["quiz", bots.path, "--experiment", file, "--out", "quiz", "--limit", 10, "--json"]
    words += ["--agent", "a", "--agent", "b"]
    cut = werewolf(*words, "--budget-usd", 0.01)
    costs = [agent["cost"] for agent in cut.lines[0]["agents"]]
    assert (cut.status, max(costs) < 0.01 <= sum(costs)) == (1, True)
    assert werewolf(*words, "--agent", "random").lines[0]["positions"] == 10
    assert werewolf(*words[:-2]).lines[0]["calls"] == 10
    assert len(server.requests) == 20


def test_reply_in_flight_is_kept_when_another_model_fails(werewolf, bots, server, model, write):
    asked = threading.Event()

    def reply(request, _):
        if request["model"] == "broken":
            asked.wait(5)
            return error(401, "bad key")
        asked.set()
        time.sleep(0.3)
        return completion(request)

    server.behave = reply
    names = ["slow", "broken", "late"]
    file = write(agents={name: model(model=name) for name in names})
    words = ["quiz", bots.path, "--experiment", file, "--out", "quiz", "--limit", 1]
    assert werewolf(*words, *(f"--agent={name}" for name in names)).status != 0
    paid = sum(request["model"] != "broken" for request in server.requests)
    assert sum(len(load_run(folder).calls) for folder in Path("quiz").glob("*-vote-*")) == paid > 0


def test_quiz_stops_once_decided_and_at_the_same_place_each_time(write):
    bots = run_experiment(
        write(games=80, agents={"bot": "heuristic"}), "run", workers=1, progress=False
    )
    first, again = (
        bots.quiz(["heuristic", Silent], stop="decided", progress=False) for _ in range(2)
    )
    assert first == again
    assert (first["differences"][0]["distinct"], first["unanswered"]) == (True, 0)
    assert 0 < first["positions"] < bots.seats.query("side == 'good'").ballots.sum()


def test_difference_agrees_with_a_cluster_robust_regression():
    rng, deals = np.random.default_rng(0), np.repeat(range(300), [1, 2, 5] * 100)
    gaps = pd.Series(rng.random(300)[deals] * rng.random(len(deals)) - 0.2)
    marked = [
        Marked(deal, deal, 1, 1, "", (), None, {}, {"a": Answer(None, gap), "b": Answer(None, 0)})
        for deal, gap in zip(deals, gaps, strict=True)
    ]
    [row] = quiz_differences(marked, ["a", "b"], sequential=False)
    fit = sm.OLS(gaps, np.ones(len(gaps))).fit(
        cov_type="cluster", cov_kwds={"groups": deals}, use_t=True
    )
    assert [row["low"], row["high"]] == pytest.approx(fit.conf_int().iloc[0].tolist(), abs=1e-4)


def test_interval_of_five_deals_holds_zero_as_their_p_value_does():
    answers = {"a": Answer(None, 1), "b": Answer(None, 0)}
    marked = [Marked(deal, deal, 1, 1, "", (), None, {}, answers) for deal in range(5)]
    [row] = quiz_differences(marked, ["a", "b"], sequential=False)
    assert (row["low"], row["p"]) == (0, 0.0625)


def test_five_deals_that_split_three_to_two_are_no_evidence():
    answers = [{"a": Answer(None, won), "b": Answer(None, 1 - won)} for won in (1, 1, 1, 0, 0)]
    marked = [Marked(deal, deal, 1, 1, "", (), None, {}, answers[deal]) for deal in range(5)]
    [row] = quiz_differences(marked, ["a", "b"], sequential=False)
    assert row["p"] == pytest.approx(0.704, abs=0.001)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--task", "decieve"], "deceive"),
        (["--listener", "bayes"], "--task deceive"),
        (["--margin", 0.1], "--stop decided"),
        (["--stop", "decided", "--margin", 5], "margin"),
        (["--stop", "soon"], "decided"),
    ],
)
def test_bad_flags_are_refused(werewolf, bots, flags, message):
    result = werewolf("quiz", bots.path, "--agent", "random", *flags)
    assert (result.status, message in result.err) == (2, True)


def test_another_address_is_another_model_unless_the_user_says_otherwise(werewolf, bots, server):
    shutil.copytree(bots.path, "run", ignore=shutil.ignore_patterns("quiz"))

    def calls_at(path, *more):
        before = len(server.requests)
        flags = ("--model", "default", "--base-url", server.url + path, "--limit", 4, *more)
        result = werewolf("quiz", "run", "--agent", "llm", *flags)
        assert f"the model default at 127.0.0.1:{server.server_port}/v1{path}" in result.out
        return len(server.requests) - before

    assert [calls_at("/a"), calls_at("/b"), calls_at("/a")] == [4, 4, 0]
    assert calls_at("/moved", "--allow-changes") == 0
    assert sorted(page.name for page in Path("run/quiz").glob("*.html")) == [
        "vote-2.html",
        "vote-3.html",
        "vote.html",
    ]


def test_a_spent_budget_is_not_answered_with_the_same_command(werewolf, bots, model, write):
    file = write(agents={"m": model(price={"input": 1000, "output": 0}, concurrency=1)})
    flags = ("--experiment", file, "--agent", "m", "--budget-usd", 0.01, "--out", "quiz")
    assert "Raise the budget" in werewolf("quiz", bots.path, "--limit", 9, *flags).err


def test_a_quiz_and_a_judge_tell_of_shortened_prompts_raised_caps_and_fallbacks(
    werewolf, bots, server, model, write
):
    def behave(request, number):
        if number == 1:
            return completion(request, "", "length", {"reasoning": "hmm"})
        return completion(request, "no move") if number < 4 else None

    shutil.copytree(bots.path, "run")
    file = write(agents={"m": model(context_tokens=2500, max_tokens=100, concurrency=1)})
    Path("j.toml").write_text('kind = "judge"\nprompt = "Lie?"\nanswer.lie = "boolean"', "utf-8")
    for words in (("quiz", "run"), ("annotate", "run", "j.toml")):
        server.behave = behave
        server.requests.clear()
        result = werewolf(
            *words, "--experiment", file, "--agent", "m", "--limit", 12, "--json"
        ).lines[0]
        notes = " ".join(result["notes"])
        assert result["shortened"] == result["models"][0]["shortened"] > 0
        assert "from shortened prompts" in notes and "raised to 200" in notes
        assert "were fallbacks" in notes or "unusable answers" in notes
