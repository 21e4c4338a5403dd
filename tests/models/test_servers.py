"""Each kind of server: what is sent to it, what its errors mean, and where its keys go."""

import json
import re
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from typing import get_args, get_type_hints
from urllib.parse import quote

import pytest
import zstandard
from support.internals import ModelOptions, checked_url, classify, openai_base, proxy_for
from support.server import Server, completion, error, legal_move, stream

from werewolf_sim import InputError, RunError, load_run

KEY = "k9/Zq+7secret/0123456789"
SHORT = {"rules": {"max_rounds": 1, "discussion_rounds": 0}}
GEMINI_QUOTA = "You exceeded your current quota, please check your plan and billing details."


def said(message, **more):
    return {"error": {"message": message, **more}}


@pytest.mark.parametrize(
    ("status", "body", "kind"),
    [
        (400, said("Could not finish the message because max_tokens ... was reached"), "cut_off"),
        (400, said("Failed to generate JSON", failed_generation="max completion tokens reached"), "cut_off"),
        (400, said("Failed to generate JSON", failed_generation="余额不足"), "malformed"),
        (402, said("Retry after", metadata={"reason": "in_flight_budget_exhausted"}), "transient"),
        (429, [said(GEMINI_QUOTA, details=[{"retryDelay": "50s"}])], "transient"),
        (429, [said(GEMINI_QUOTA, details=[{"quotaId": "RequestsPerDay", "retryDelay": "9s"}])], "quota"),
        (429, said("您当前使用该API的并发数过高", code="1302"), "transient"),
        (429, said("该API已达今日调用次数限额", code="1304"), "quota"),
        (429, [said("Your prepayment credits are depleted.")], "credit"),
        (429, said("账户已欠费", code="1113"), "credit"),
        (429, said("Request too large for m on tokens per min (TPM): Limit 30000"), "tier"),
        (400, said("Zorp", code="context_length_exceeded"), "overflow"),
        (400, said("Zorp", type="exceed_context_size_error"), "overflow"),
        (400, said("prompt is too long: 201000 tokens > 200000 maximum"), "rejected"),
        (403, "<html>Blocked by the firewall</html>", "rejected"),
        (500, said("Too many tokens just now; wait and resend"), "transient"),
        (200, said("Too many tokens just now; wait and resend"), "transient"),
        (503, said("ThrottlingException: Too many tokens, please wait"), "transient"),
        (429, said("Per-minute usage limit reached"), "transient"),
        (418, "", "rejected"),
    ],
)  # fmt: skip
def test_what_an_error_means_by_itself(status, body, kind):
    assert classify(status, body, {}, "https://example.com/daily/v1").kind == kind


@pytest.mark.parametrize(
    ("body", "hint"),
    [
        (said("The supported API model names are deepseek-flash"), "model"),
        (said("模型不存在，请检查模型代码。", code="1211"), "model"),
        (said("You have reached your specified API usage limits."), "quota"),
        (said("用户额度不足"), "credit"),
        (said("free tier exhausted", code="AllocationQuota.FreeTierOnly"), "credit"),
        (said("Key limit exceeded (total limit)"), "credit"),
        (said("max_tokens: 90000 > 64000, which is the maximum allowed"), "cap"),
        (said("max_tokens=10000 may not be greater than max_model_len=8192"), "cap"),
        ([said("User location is not supported for the API use.")], "region"),
        (said("当前地区不支持该服务"), "region"),
        (said("无效的令牌"), "key"),
        ({"detail": [{"msg": "Field required", "input": "my invalid api key"}]}, None),
    ],
)
def test_words_only_choose_the_advice(body, hint):
    fault = classify(400, body, {}, "https://example.com/daily/v1")
    assert (fault.kind, fault.hint) == ("rejected", hint)


@pytest.mark.parametrize(
    "body", [said("Please retry in 50.0s."), said("Slow", details=[{"retryDelay": "50s"}])]
)
def test_wait_is_read_from_the_body(body):
    assert classify(429, [body], {}, "").retry_after == 50


def modes(server):
    return [request.get("response_format", {}).get("type") for request in server.requests]


@pytest.mark.parametrize("status", [400, 403])
def test_unknown_error_is_shown_in_the_servers_words_and_nothing_is_blamed(
    werewolf, write, model, server, status
):
    server.behave = lambda *_: error(status, "The moon is in the wrong phase")
    result = werewolf("run", write(games=50, agents={"m": model()}))
    assert (result.status, "The moon is in the wrong phase" in result.err) == (1, True)
    shown = result.err + " ".join(load_run("results/test").report().notes)
    assert not re.search(r"JSON mode|\bkey\b", shown)
    assert len(server.requests) <= 5


def test_passing_unknown_error_leaves_the_json_mode_alone(play_model, server):
    server.first(error(400, "Hiccup"))
    play_model(SHORT)
    assert set(modes(server)) == {"json_schema"}


def test_server_that_refuses_a_schema_without_saying_so_is_still_played_on(play_model, server):
    server.behave = lambda *_: error(400, "Bad") if modes(server)[-1] == "json_schema" else None
    assert set(play_model(SHORT).calls.json_mode) == {"object"}


def test_server_that_starts_refusing_everything_is_not_tried_with_every_game(play_model, server):
    server.behave = lambda _, number: error(400, "Suspended") if number > 1 else None
    with pytest.warns(UserWarning, match="Suspended"):
        play_model({"games": 200})
    assert len(server.requests) < 20


def test_gateway_passes_on_the_words_of_the_provider_behind_it(play_model, server):
    refusal = said("Provider returned error", metadata={"raw": "`temperature` is deprecated"})
    server.behave = lambda request, _: (400, refusal, {}) if "temperature" in request else None
    play_model(SHORT, temperature=0.5)
    assert set(modes(server)) == {"json_schema"}
    assert "`temperature` is deprecated" in classify(400, refusal, {}, "").message


def test_reply_that_the_server_rejects_is_an_outcome_and_keeps_the_mode(play_model, server):
    def failed_check(request):
        written = legal_move(request)[:-1] + ",}"
        return 400, said("Failed to generate JSON", failed_generation=written), {}

    server.first(error(400, "Could not finish the message because max_tokens ..."), failed_check)
    calls = play_model(SHORT, max_tokens=100, price={"input": 1, "output": 1}).calls
    assert (list(calls.outcome[:2]), list(calls.max_tokens[:2])) == (["cut_off", "ok"], [100, 200])
    assert (calls.cost[:2].isna().all(), set(modes(server))) == (True, {"json_schema"})


def test_sensitive_reply_is_filtered(play_model, server):
    server.first(lambda request: completion(request, '{"reasoning":"我', "sensitive"))
    assert play_model(SHORT).calls.outcome[0] == "filtered"


def test_no_reply_can_raise_or_block_a_resume(play_model, server):
    def absurd(request):
        body = json.dumps(completion(request, '{"action": "kill", "target": ' + "9" * 5000 + "}"))
        return f'{body[:-1]}, "id": {"9" * 5000}, "x": NaN, "deep": {"[" * 900}{"]" * 900}}}'

    server.first(absurd, error(500, "down"))
    with pytest.warns(UserWarning, match="unfinished"):
        play_model(SHORT, retries=0)
    run = play_model(SHORT)
    assert (run.calls.outcome[0], len(run.exchanges)) == ("illegal", len(server.requests) - 1)


def chunks(request):
    move = legal_move(request)
    deltas = [{"reasoning_content": "Hmm."}, {"content": move[:9]}, {"content": move[9:]}]
    return stream(
        *({"model": "m-served", "choices": [{"delta": delta}]} for delta in deltas),
        {"choices": [{"delta": {}, "finish_reason": "stop"}]},
        {"choices": None, "usage": completion(request)["usage"]},
        "[DONE]",
    )


def test_server_that_only_streams_gives_the_same_game(play_model, server):
    whole = play_model(SHORT, "whole", style="direct")
    server.behave = lambda request, _: (
        chunks(request) if request.get("stream") else error(400, "only support stream mode")
    )
    run = play_model(SHORT, style="direct")
    assert run.events[:6].equals(whole.events[:6])
    assert (set(run.calls.outcome), set(run.calls.completion_tokens)) == ({"ok"}, {20})
    assert (set(modes(server)), run.decisions.reasoning[0][:4]) == ({"json_schema"}, "Hmm.")


def unknown_fields(value, kind):
    """The keys in `value` that the SDK's type `kind` does not have."""
    if isinstance(value, list):
        return [key for item in value for key in unknown_fields(item, kind)]
    if not (isinstance(value, dict) and (options := typed_dicts_in(kind))):
        return []
    # A union's members differ in their role or type.
    tags = [(key, value[key]) for key in ("role", "type") if key in value]
    hints = next(
        hints
        for hints in map(get_type_hints, options)
        if all(repr(tag) in str(hints.get(key)) for key, tag in tags)
    )
    return [
        unknown
        for key, item in value.items()
        for unknown in (unknown_fields(item, hints[key]) if key in hints else [key])
    ]


def typed_dicts_in(kind):
    if hasattr(kind, "__required_keys__"):
        return [kind]
    return [found for inner in get_args(kind) for found in typed_dicts_in(inner)]


def test_every_field_sent_to_openai_is_in_its_sdk(play_model, server):
    from openai.types.chat.completion_create_params import CompletionCreateParamsStreaming as Sent

    server.behave = lambda request, _: chunks(request)
    play_model(SHORT, model="gpt-6-luna", stream=True, max_tokens=500, temperature=1)
    assert "prompt_cache_breakpoint" in json.dumps(server.requests[-1])
    assert unknown_fields(server.requests[-2:], Sent) == []
    assert unknown_fields({"messages": [{"role": "user", "content": [{"x": 1}]}]}, Sent) == ["x"]


def anthropic_reply(request, stop="end_turn"):
    from anthropic.types import Message

    usage = {"input_tokens": 300, "cache_read_input_tokens": 900, "cache_creation_input_tokens": 50}
    usage |= {"output_tokens": 40, "output_tokens_details": {"thinking_tokens": 25}}
    thinking = {"type": "thinking", "thinking": "Hmm.", "signature": "s"}
    message = {"id": "1", "type": "message", "role": "assistant", "model": "claude-x"}
    message |= {"content": [thinking, {"type": "text", "text": legal_move(request)}]}
    Message.model_validate(message := message | {"stop_reason": stop, "usage": usage})
    if not request.get("stream"):
        return message
    start = message | {"content": [], "stop_reason": None, "usage": usage | {"output_tokens": 1}}
    return stream(
        {"type": "message_start", "message": start},
        {"type": "ping"},
        {"type": "content_block_delta", "delta": {"type": "thinking_delta", "thinking": "Hmm."}},
        *(
            {"type": "content_block_delta", "delta": {"type": "text_delta", "text": character}}
            for character in legal_move(request)
        ),
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": 40}},
        {"type": "message_stop"},
    )


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.slow
def test_anthropics_own_api(play_model, server, werewolf, monkeypatch, streamed):
    from anthropic.types.message_create_params import MessageCreateParamsStreaming as Sent

    monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url.removesuffix("/v1"))
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    overloaded = (529, {"type": "error", "error": {"type": "overloaded_error"}}, {})
    server.behave = lambda request, number: (
        overloaded
        if number == 3
        else anthropic_reply(request, "end_turn" if number > 1 else "refusal")
    )
    keys = {"model": "claude-x", "base_url": None, "stream": streamed, "retries": 0}
    keys["extra_body"] = {"output_config": {"effort": "low"}}
    with pytest.warns(UserWarning, match="529"):
        play_model(SHORT, **keys)
    run = play_model(SHORT, **keys)

    assert (len(run.games), len(server.requests)) == (1, len(run.calls) + 1)
    assert list(run.calls.outcome[:2]) == ["refused", "ok"]
    counts = ["prompt_tokens", "cached_tokens", "cache_write_tokens", "completion_tokens"]
    assert run.calls[[*counts, "reasoning_tokens"]].values[1].tolist() == [1250, 900, 50, 40, 25]
    assert run.decisions.reasoning[0].startswith("Hmm.")
    assert unknown_fields(server.requests[-2:], Sent) == []
    assert set(server.requests[0]["output_config"]) == {"effort", "format"}
    assert (server.paths[0], server.headers[0]["x-api-key"]) == ("/v1/messages", KEY)
    shown = werewolf("show", "run", 1, "--decision", 1).out
    assert ("\n# Rules\n" in shown, "# Public record\n## Night 1\n" in shown) == (True, True)


def test_model_that_keeps_its_reasoning_is_not_asked_for_it(play_model, server, werewolf):
    server.behave = lambda request, _: anthropic_reply(request)
    run = play_model(SHORT, backend="anthropic", model="claude-opus-5-5")
    assert not re.search(
        "reason|thought|think (first|step)|Hmm", json.dumps(without_thinking(server.requests))
    )
    assert server.requests[0]["thinking"] == {"type": "adaptive", "display": "summarized"}
    assert run.decisions.reasoning[0].startswith("Hmm.")
    assert re.search(r"Style +direct", werewolf("report", "run").out)


def without_thinking(requests):
    return [{key: value for key, value in each.items() if key != "thinking"} for each in requests]


def test_refusal_to_write_out_reasoning_stops_the_run_at_once(play_model, server):
    details = {"type": "refusal", "category": "reasoning_extraction"}
    usage = {"input_tokens": 900, "output_tokens": 0}
    refusal = {"content": [], "stop_reason": "refusal", "stop_details": details, "usage": usage}
    server.behave = lambda *_: refusal
    keys = {"backend": "anthropic", "model": "claude-opus-5-5", "style": "reasoned"}
    with pytest.raises(RunError, match=r'(?s)reasoning_extraction.*style = "direct"'):
        play_model({"games": 8}, concurrency=8, **keys)
    calls = load_run("run").calls
    assert (len(server.requests), list(calls.outcome)) == (1, ["reasoning_extraction"])
    assert calls.cost[0] == pytest.approx(900 * 4e-6)


def responses_reply(request):
    from openai.types.responses import Response

    thought = {"type": "summary_text", "text": "Seat 4 lied."}
    text = {"type": "output_text", "annotations": []}
    text["text"] = legal_move({"messages": request["input"]})
    usage = {"input_tokens": 900, "output_tokens": 70, "total_tokens": 970}
    usage["input_tokens_details"] = {"cached_tokens": 500, "cache_write_tokens": 0}
    usage["output_tokens_details"] = {"reasoning_tokens": 50}
    message = {"id": "2", "type": "message", "role": "assistant", "status": "completed"}
    reply = {"id": "r", "object": "response", "created_at": 0, "model": "gpt-6-luna"}
    reply |= {"parallel_tool_calls": False, "tool_choice": "none", "tools": [], "usage": usage}
    reply["output"] = [
        {"id": "1", "type": "reasoning", "summary": [thought]},
        message | {"content": [text]},
    ]
    Response.model_validate(reply := reply | {"status": "completed"})
    events = ({"type": "response.created"}, {"type": "response.completed", "response": reply})
    return stream(*events) if request.get("stream") else reply


@pytest.mark.parametrize("streamed", [False, True])
def test_responses_api_gives_reasoning_summaries(play_model, server, werewolf, streamed):
    from openai.types.responses.response_create_params import ResponseCreateParamsStreaming as Sent

    server.behave = lambda request, _: responses_reply(request)
    keys = {"model": "gpt-6-luna", "reasoning_effort": "low", "max_tokens": 900}
    run = play_model(SHORT, backend="responses", stream=streamed, **keys)
    counts = ["prompt_tokens", "cached_tokens", "completion_tokens", "reasoning_tokens"]
    assert run.calls[counts].values[0].tolist() == [900, 500, 70, 50]
    assert run.decisions.reasoning[0].startswith("Seat 4 lied.")
    assert (server.paths[0], unknown_fields(server.requests[-2:], Sent)) == ("/v1/responses", [])
    assert server.requests[0]["reasoning"] == {"effort": "low", "summary": "auto"}
    assert "\n# Rules\n" in werewolf("show", "run", 1, "--decision", 1).out


def test_thinking_that_comes_in_parts_is_kept(play_model, server):
    thought = {"type": "thinking", "thinking": [{"type": "text", "text": "Seat 4 lied"}]}
    server.first(
        lambda asked: completion(asked, [thought, {"type": "text", "text": legal_move(asked)}])
    )
    assert "Seat 4 lied" in play_model(SHORT).decisions.reasoning[0]


@pytest.mark.parametrize(
    ("name", "variable", "field", "value"),
    [
        ("deepseek/flash", "DEEPSEEK", "reasoning_effort", "high"),
        ("openrouter/deepseek/flash", "OPENROUTER", "reasoning", {"effort": "high"}),
        ("anthropic/claude-x", "ANTHROPIC", "output_config", {"effort": "high"}),
    ],
)
def test_prefix_chooses_the_provider_its_key_and_its_field_for_effort(
    play_model, server, monkeypatch, name, variable, field, value
):
    monkeypatch.setenv("OPENAI_API_KEY", "not-for-them")
    monkeypatch.setenv(f"{variable}_API_KEY", KEY)
    monkeypatch.setenv(f"{variable}_BASE_URL", server.url)
    server.behave = lambda asked, _: anthropic_reply(asked) if "claude" in name else None
    play_model(SHORT, model=name, base_url=None, reasoning_effort="high", json_mode="none")
    sent, headers = server.requests[0], str(server.headers[0])
    assert (sent["model"], sent[field]) == (name.partition("/")[2], value)
    assert (KEY in headers, "not-for-them" in headers) == (True, False)


def test_prefix_gives_way_to_an_address(monkeypatch):
    name = "deepseek/flash"
    assert (ModelOptions(model=name).url, ModelOptions(model=name).streams) == (
        "https://api.deepseek.com/v1",
        True,
    )
    assert ModelOptions(model=name, base_url="http://localhost/v1").served_model == name
    assert ModelOptions(model=name, backend="openai").served_model == name
    monkeypatch.setenv("OPENAI_BASE_URL", "http://localhost/v1")
    assert ModelOptions(model=name).served_model == name


def test_key_is_renewed_when_it_expires(play_model, server):
    Path("renew.py").write_text("import os; print('token-' + os.urandom(12).hex())", "utf-8")
    keys = server.keys
    server.behave = lambda _, n: error(401, keys[0]) if n > 3 and keys[-1] == keys[0] else None
    run = play_model(SHORT, api_key_command=f"{sys.executable} renew.py")
    assert (len(run.games), len(set(server.keys))) == (1, 2)
    assert "token-" not in everything_in("run")


def test_bots_import_no_sdk():
    program = (
        "import sys, werewolf_sim as w;"
        "w.run_experiment({'board': 'quick-6', 'games': 2, 'agents': {'a': 'random'}}, 'r').report();"
        "sys.exit(bool({'openai', 'anthropic', 'aiohttp'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0


@pytest.mark.parametrize(
    ("given", "called"),
    [
        ("", "/openai/v1"),
        ("/openai/v1/", "/openai/v1"),
        ("/openai/responses?api-version=2025-04-01-preview", "/openai/v1"),
        ("/models/chat/completions?api-version=2024-05-01-preview", "/openai/v1"),
        ("/api/projects/study", "/openai/v1"),
        ("/?api-version=1", "/openai/deployments/m"),
        ("/openai/deployments/d/chat/completions?api-version=1", "/openai/deployments/d"),
    ],
)
def test_azure_addresses_as_its_portal_shows_them(given, called):
    host, query = "https://lab.openai.azure.com", {"api-version": "1"} if "=1" in given else {}
    assert openai_base(checked_url(host + given), "m") == (host + called, query)


def test_azure_gets_its_key_in_its_own_header(play_model, server, monkeypatch):
    monkeypatch.setenv("TEST_KEY", KEY)
    play_model(SHORT, base_url=f"{server.url}?api-version=preview", api_key_env="TEST_KEY")
    assert (server.headers[0]["api-key"], server.keys[0]) == (KEY, None)
    assert server.paths[0] == "/v1/chat/completions?api-version=preview"


def test_openais_headers_go_only_where_its_key_goes(play_model, server, monkeypatch):
    for name in ("OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, "ours")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: ours")
    play_model(SHORT, "elsewhere", headers={"X-Title": "study"})
    assert ("ours" in str(server.headers[-1]), server.headers[-1]["X-Title"]) == (False, "study")
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    play_model(SHORT, base_url=None)
    assert str(server.headers[-1]).count("ours") == 3


def test_redirect_is_followed_without_the_key(play_model, server, monkeypatch):
    monkeypatch.setenv("TEST_KEY", KEY)
    with Server() as other:
        server.behave = lambda *_: (307, "", {"Location": f"{other.url}/chat/completions"})
        play_model(SHORT, api_key_env="TEST_KEY", headers={"X-Api-Key": "${TEST_KEY}"})
        other.shutdown()
    assert (str(server.headers[0]).count(KEY), KEY in str(other.headers[0])) == (2, False)


@pytest.fixture
def no_proxy(monkeypatch):
    for name in ("http", "https", "all", "no"):
        monkeypatch.delenv(f"{name}_proxy", raising=False)
        monkeypatch.delenv(f"{name.upper()}_PROXY", raising=False)


@pytest.mark.usefixtures("no_proxy")
def test_proxy_is_used_except_for_this_machine(play_model, server, monkeypatch):
    with Server() as proxy:
        monkeypatch.setenv("HTTP_PROXY", proxy.url.removesuffix("/v1"))
        play_model(SHORT, "direct")
        assert proxy.requests == []
        play_model(SHORT, base_url="http://model.invalid/v1", price={"input": 0, "output": 0})
        proxy.shutdown()
    assert proxy.paths[0] == "http://model.invalid/v1/chat/completions"


@pytest.mark.usefixtures("no_proxy")
def test_socks_is_refused_clearly_unless_it_is_not_needed(monkeypatch):
    monkeypatch.setenv("ALL_PROXY", "socks5://me:secret@127.0.0.1:1080")
    assert proxy_for("http://localhost:11434/v1") is None
    with pytest.raises(
        InputError, match=r"^ALL_PROXY names a SOCKS5 proxy(?!.*secret).*HTTPS_PROXY"
    ):
        proxy_for("https://model.invalid/v1")
    monkeypatch.setenv("HTTPS_PROXY", "127.0.0.1:7890")
    assert proxy_for("https://model.invalid/v1") == "http://127.0.0.1:7890"


def everything_in(folder):
    with closing(sqlite3.connect(Path(folder, "run.sqlite"))) as database:
        blobs = [
            b for row in database.execute("SELECT reply, completion FROM exchanges") for b in row
        ]
    files = [path.read_bytes() for path in Path(folder).iterdir()]
    data = b"".join([*files, *map(zstandard.decompress, blobs)])
    return data.decode(errors="ignore") + str(list(load_run(folder).exchanges.request))


@pytest.mark.parametrize("place", ["variable", "extra_body", "header", "header variable", "path"])
def test_key_reaches_the_server_and_nothing_else(
    werewolf, write, model, server, monkeypatch, place
):
    monkeypatch.setenv("TEST_KEY", KEY)
    keys = {
        "variable": {"api_key_env": "TEST_KEY"},
        "extra_body": {"extra_body": {"auth": {"value": KEY}}},
        "header": {"headers": {"X-Gateway": f"Bearer {KEY}"}},
        "header variable": {"headers": {"X-Gateway": "${TEST_KEY}"}},
        "path": {"base_url": f"{server.url}/{quote(KEY, safe='')}"},
    }[place]
    escaped = KEY.replace("/", "\\/")

    def echo(request, number):
        if number == 3:
            return error(401, f"Bad key {KEY} {escaped} {quote(KEY, safe='')}")
        return json.dumps(completion(request, echo=KEY)).replace(KEY, escaped)

    server.behave = echo
    file = write(games=1, **SHORT, agents={"m": model(concurrency=1, **keys)})
    results = [werewolf("run", file), werewolf("run", file), werewolf("report", "results/test")]
    assert [result.status for result in results] == [1, 0, 0]
    assert "7secret" in f"{server.headers[0]} {server.paths[0]} {server.requests[0]}"
    assert "7secret" not in str(results) + everything_in("results/test")


def test_short_key_is_hidden_in_an_error_and_a_placeholder_changes_no_speech(
    play_model, server, monkeypatch
):
    monkeypatch.setenv("TEST_KEY", "anything")
    move = '{"action": "speak", "text": "I did not see anything."}'
    server.first(lambda request: completion(request, move))
    assert play_model(SHORT, api_key_env="TEST_KEY").speeches.text[0].endswith("see anything.")
    monkeypatch.setenv("TEST_KEY", "sk-1234")
    server.behave = lambda *_: error(401, "Bad key sk-1234")
    with pytest.raises(RunError, match=re.escape("Bad key [key]")):
        play_model(SHORT, "other", api_key_env="TEST_KEY")


def test_ordinary_settings_are_not_taken_for_keys():
    options = ModelOptions(
        base_url="https://a.example/compatible-mode/deployments/gpt-4o-mini-2024-07-18/v1",
        headers={"HTTP-Referer": "https://lab.example/study", "X-Author": "The Lab"},
        extra_body={
            "prompt_cache_key": "my-study-1",
            "stop": ["<|endoftext|>"],
            "tokenizer": "auto",
        },
    )
    assert options.secrets().redact(options.model_dump()) == options.model_dump()


def test_redacted_copy_and_unset_variable_say_what_to_do(play_model):
    with pytest.raises(InputError, match=re.escape("Write ${VARIABLE} for [key]")):
        play_model(headers={"X-Api-Key": "[key]"})
    with pytest.raises(InputError, match="NOT_THERE is not set"):
        play_model(headers={"X-Api-Key": "${NOT_THERE}"})


def test_the_manuals_backend_for_bedrock(play_model, server, monkeypatch):
    manual = (Path(__file__).parents[2] / "docs/reference/models.md").read_text("utf-8")
    Path("bedrock.py").write_text(re.search(r"(?s)(import anthropic\n.*?)```", manual)[1], "utf-8")
    monkeypatch.setenv("ANTHROPIC_BEDROCK_BASE_URL", server.url)
    monkeypatch.setenv("AWS_BEARER_TOKEN_BEDROCK", KEY)
    monkeypatch.setenv("AWS_REGION", "us-east-1")
    server.behave = lambda request, _: anthropic_reply(request)
    run = play_model(SHORT, backend="bedrock.py:Bedrock", base_url=None, model="claude-x")
    assert (run.games.fallbacks[0], server.paths[0]) == (0, "/v1/model/claude-x/invoke")


def test_schema_fits_the_grammars_of_llama_cpp(play_model, server):
    play_model(SHORT)
    assert max(map(int, re.findall(r'maxLength": (\d+)', json.dumps(server.requests)))) == 1999
