"""What calls cost, and that no run spends more than it may."""

import re
from pathlib import Path

import pytest
from provider_cache import ProviderCache, reply_body
from support.internals import ModelOptions, load_experiment, quote
from support.server import completion, error, legal_move, text_of

from werewolf_sim import InputError, load_run, run_experiment

PRICE = {"input": 1, "output": 1}
ZEROS = {"prompt_tokens": 0, "completion_tokens": 0, "cost": 0}
SHORT = {"rules": {"max_rounds": 1, "discussion_rounds": 0}}
EXAMPLES = sorted((Path(__file__).parents[2] / "experiments/providers").glob("*.toml"))


@pytest.mark.parametrize(
    ("usage", "booked"),
    [
        (
            {"prompt_tokens_details": {"cache_write_tokens": 1000}},
            {"cost": 1450e-6, "cache_write_tokens": 1000},
        ),
        ({"cached_tokens": 500}, {"cost": 750e-6, "cached_tokens": 500}),
        ({"prompt_cache_hit_tokens": 500}, {"cost": 750e-6, "cached_tokens": 500}),
        (
            {"completion_tokens_details": {"reasoning_tokens": 60}},
            {"cost": 1200e-6, "reasoning_tokens": 60},
        ),
        ({"total_tokens": 1400}, {"cost": 1800e-6, "reasoning_tokens": 300}),
        ({"cost": 0}, {"cost": 1200e-6}),
        ({"cost": 0.5, "cost_details": {"upstream_inference_cost": 0.4}}, {"cost": 0.5}),
        (
            {"cost": 0.1, "is_byok": True, "cost_details": {"upstream_inference_cost": 0.4}},
            {"cost": 0.5},
        ),
    ],
)
def test_usage_is_booked_as_the_provider_bills_it(play_model, server, usage, booked):
    counts = {"prompt_tokens": 1000, "completion_tokens": 100} | usage
    server.first(lambda request: completion(request, usage=counts))
    call = play_model(SHORT, price={"input": 1, "cached_input": 0.1, "output": 2}).calls.iloc[0]
    assert {key: call[key] for key in booked} == pytest.approx(booked)


@pytest.mark.parametrize(
    "keys",
    [
        {"model": "gpt-6-luna"},
        {"model": "claude-haiku-5-5", "backend": "anthropic"},
        {"model": "anthropic/claude-haiku-5.5"},
    ],
    ids=["openai", "anthropic", "openrouter"],
)
@pytest.mark.slow
def test_most_of_a_game_is_read_from_a_cache_with_breakpoints(play_model, server, keys):
    cache = ProviderCache()

    def behave(request, _):
        cache.store(billed := cache.look_up(request))
        return reply_body(request, legal_move(request, words=100), billed)

    server.behave = behave
    calls = play_model({"board": "standard-12"}, price=PRICE, **keys).calls
    assert calls.cached_tokens.sum() > 0.8 * calls.prompt_tokens.sum()
    assert 0 < calls.cache_write_tokens.sum() < 0.05 * calls.prompt_tokens.sum()


def test_breakpoints_change_no_word_of_a_prompt(play_model, server):
    prompts = {}
    for marks in ("none", "openai", "anthropic"):
        server.first(lambda request: completion(request, '{"action": "pass"}'))
        first = play_model(SHORT, marks, cache_marks=marks).exchanges.request[0]
        server.requests.clear()
        prompts[marks] = [text_of(message) for message in first["messages"]]
    assert prompts["none"] == prompts["openai"] == prompts["anthropic"]


def test_price_comes_from_the_table_and_is_recorded(play_model, werewolf):
    run = play_model(SHORT | {"budget_usd": 1}, model="gpt-4o-2024-08-06")
    (price,), call = run.report().models.prices[0], run.calls.iloc[0]
    assert (price["input"], price["cached_input"], price["output"]) == (2.5, 1.25, 10)
    assert re.fullmatch(r"genai-prices [\d.]+, openai/gpt-4o", price["source"])
    fresh = call.prompt_tokens - call.cached_tokens
    assert call.cost == pytest.approx((2.5 * fresh + 1.25 * call.cached_tokens + 200) / 1e6)
    assert "genai-prices" in werewolf("report", "run").out


def test_flex_is_cheaper_and_an_open_model_on_a_local_server_has_no_list_price():
    flex = ModelOptions(model="gpt-6-luna", extra_body={"service_tier": "flex"})
    assert 2 * quote(flex).price.input == quote(ModelOptions(model="gpt-6-luna")).price.input
    assert quote(ModelOptions(model="gpt-oss-20b", base_url="http://localhost:8000/v1")) is None


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.stem)
def test_every_example_with_a_budget_has_a_price(example):
    experiment = load_experiment(example)
    (model,) = [agent for agent in experiment.agents.values() if agent.model]
    assert (experiment.budget_usd is None) == (quote(model).price.output == 0)


def test_unknown_usage_is_shown_as_unknown(werewolf, write, model, server):
    server.behave = lambda request, _: completion(request, usage=None)
    result = werewolf("run", write(games=1, agents={"m": model(price=PRICE)}))
    assert "tokens unknown, cached unknown · cost unknown" in result.err
    assert (
        load_run("results/test")
        .calls[["prompt_tokens", "cached_tokens", "cost"]]
        .isna()
        .all()
        .all()
    )


@pytest.mark.parametrize(
    "usage",
    [{}, {"usage": None}, {"usage": ZEROS}, {"usage": dict.fromkeys(ZEROS, 1) | {"cost": 0}}],
)
def test_budget_stops_the_run_within_the_calls_in_flight(play_model, server, usage):
    server.behave = lambda request, _: completion(request, **usage)
    with pytest.warns(UserWarning, match="budget"):
        play_model({"games": 50, "budget_usd": 0.02}, price=PRICE, concurrency=4)
    sizes = sorted(completion(request)["usage"]["prompt_tokens"] for request in server.requests)
    assert sum(sizes[:-4]) < 20_000 < 1.2 * sum(sizes)

    asked = len(server.requests)
    with pytest.warns(UserWarning, match="budget"):
        play_model({"games": 50, "budget_usd": 0.02}, price=PRICE, concurrency=4)
    assert len(server.requests) == asked


@pytest.mark.slow
def test_budget_is_spent_on_finishing_deals(model, server):
    agents = {"m": model(price=PRICE, concurrency=32), "bot": "heuristic"}
    experiment = {"board": "quick-6", "games": 400, "budget_usd": 0.5, "agents": agents}
    with pytest.warns(UserWarning, match="budget"):
        run = run_experiment(experiment, "run", workers=1, progress=False)
    whole = run.games.groupby("deal").game.transform("size") == 4
    assert (
        run.calls.cost[run.calls.game.isin(run.games.game[whole])].sum()
        > 0.7 * run.calls.cost.sum()
    )


def test_budget_needs_a_price(play_model):
    with pytest.raises(InputError, match="needs the price"):
        play_model({"budget_usd": 1})


def test_dry_run_estimates_and_calls_nothing(werewolf, write, model, server):
    result = werewolf("run", write(agents={"m": model(price=PRICE)}), "--dry-run")
    assert (result.status, server.requests, Path("results").exists()) == (0, [], False)
    assert all(word in result.out for word in ("calls: about", "prompt tokens", "cost: $"))


@pytest.mark.parametrize("thinking", [0, 20_000], ids=["as rehearsed", "ten times dearer"])
@pytest.mark.slow
def test_budget_for_part_of_a_deal_finishes_games(model, server, thinking):
    def behave(request, _):
        reply = completion(request)
        reply["usage"]["completion_tokens"] += thinking
        return reply

    server.behave = behave
    agents = {name: model(price=PRICE) for name in "abcd"}
    experiment = {"board": "quick-6", "games": 16, "rules": {"max_rounds": 1}, "agents": agents}
    whole = run_experiment(experiment, "whole", progress=False).calls.cost.sum()
    with pytest.warns(UserWarning, match="budget"):
        run = run_experiment(experiment | {"budget_usd": whole / 2}, "half", progress=False)
    assert len(run.games) >= 6


def test_requests_that_may_have_been_billed_count_toward_the_budget(play_model, server):
    server.behave = lambda request, number: "DROP" if number > 1 else None
    for _ in range(2):
        with pytest.warns(UserWarning, match="budget"):
            play_model({"games": 50, "budget_usd": 0.005}, price=PRICE)
    assert len(server.requests) <= 7


def test_reported_cost_of_a_failed_reply_counts_toward_the_budget(play_model, server):
    server.behave = lambda request, _: completion(request, "{", "error", usage={"cost": 0.05})
    for _ in range(2):
        with pytest.warns(UserWarning, match="budget"):
            play_model({"budget_usd": 0.1}, price=PRICE)
    assert len(server.requests) == 2


def test_dry_run_is_near_the_bill_and_learns_from_stored_calls(werewolf, write, model, server):
    server.behave = lambda request, _: completion(request, legal_move(request, words=100))
    file = write(games=4, agents={"m": model(price={"input": 100, "output": 0})})
    before = werewolf("run", file, "--dry-run").out
    assert all(words in before for words in ("if it thinks for 1,000 tokens", "time: about"))
    werewolf("run", file)
    foreseen = float(re.search(r"\$([\d.]+) without", before)[1])
    assert 0.5 < foreseen / load_run("results/test").calls.cost.sum() < 2
    assert "stored calls:" in werewolf("run", file, "--dry-run", "--games", 8).out


def test_budget_flag_stops_a_run_and_only_a_spent_budget_is_blamed(werewolf, write, model, server):
    file = write(agents={"budget-model": model(retries=0, price={"input": 1, "output": 1})})
    assert "Raise the budget" in werewolf("run", file, "--budget-usd", 0).err
    assert server.requests == []
    server.behave = lambda *_: error(500, "down")
    result = werewolf("run", file)
    assert (result.status, "Raise the budget" in result.err) == (1, False)


def claude(served, **usage):
    def reply(request):
        counts = {"input_tokens": 1000, "output_tokens": 1000} | usage
        content = [{"type": "text", "text": legal_move(request)}]
        return {"model": served, "content": content, "stop_reason": "end_turn", "usage": counts}

    return reply


def test_model_that_answered_is_priced_and_a_second_one_is_noted(play_model, server):
    server.behave = lambda request, number: claude(
        "claude-sonnet-5-5" if number < 3 else "claude-opus-5-5"
    )(request)
    run = play_model(SHORT, backend="anthropic", model="claude-sonnet-5-5")
    assert list(run.calls.cost[1:3]) == pytest.approx([0.012, 0.024])
    assert any("claude-opus-5-5" in n and "claude-sonnet-5-5" in n for n in run.report().notes)


def test_tier_that_answered_is_priced(play_model, server):
    server.behave = lambda request, number: claude(
        "claude-opus-5-5", speed="fast" if number == 1 else "standard"
    )(request)
    keys = {"backend": "anthropic", "model": "claude-opus-5-5", "extra_body": {"speed": "fast"}}
    assert list(play_model(SHORT, **keys).calls.cost[:2]) == pytest.approx([0.048, 0.024])
