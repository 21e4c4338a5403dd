"""A fault is known by what the server does, so the errors here have nonsense for words."""

import time

import pytest
from support.server import completion, error, legal_move, stream, text_of

from werewolf_sim import RunError

SHORT = {"rules": {"max_rounds": 1, "discussion_rounds": 0}}
LONG = {"board": "standard-12", "rules": {"max_rounds": 3}}
NONSENSE = "Zorp blik fnord"


def length(request):
    return sum(len(text_of(message)) for message in request["messages"])


def talkative(request):
    return completion(request, legal_move(request, words=40))


def longest_prompt(play_model, server):
    server.behave = lambda request, _: talkative(request)
    play_model(LONG, "roomy")
    lengths, server.requests = list(map(length, server.requests)), []
    return max(lengths)


@pytest.mark.parametrize(
    "faults",
    [
        [error(500, "Too many tokens just now; wait and resend")] * 3,
        [stream({"error": {"message": "Too many tokens just now; wait and resend"}})],
        [error(404, "The host failed", 404)] * 2,
        [error(400, "no model was given", 400)],
        [error(400, "maximum context length exceeded")],
        [error(400, NONSENSE)] * 2,
        [error(409, NONSENSE), error(403, NONSENSE, X_Should_Retry="true")],
    ],
)
def test_passing_fault_after_successes_changes_nothing(play_model, server, faults):
    clean = play_model(out="clean")
    server.requests.clear()
    server.first(*[None] * 11, *faults)
    run = play_model()
    assert (run.events.equals(clean.events), run.calls.rounds_left_out.max()) == (True, 0)


@pytest.mark.parametrize("status", [400, 403, 422])
def test_unknown_filter_costs_one_marked_move(play_model, server, status):
    def behave(request, number):
        is_flagged = number >= 12 and request["messages"] == server.requests[11]["messages"]
        return error(status, NONSENSE) if is_flagged else None

    server.behave = behave
    run = play_model(price={"input": 1, "output": 1})
    probes = run.calls[run.calls.outcome == "probe"]
    assert (list(run.decisions.fallback.dropna()), run.calls.rounds_left_out.max()) == (
        ["filtered"],
        0,
    )
    assert (0 < len(probes) <= 3, (probes.cost > 0).all()) == (True, True)


def test_unknown_overflow_shortens_the_prompt(play_model, server):
    room = 0.8 * longest_prompt(play_model, server)
    server.behave = lambda request, _: (
        error(400, NONSENSE) if length(request) > room else talkative(request)
    )
    run = play_model(LONG)
    assert (run.games.fallbacks[0], run.calls.rounds_left_out.max() > 0) == (0, True)
    assert (run.calls.outcome == "probe").sum() <= 6


def test_server_that_rejects_every_prompt_makes_no_move(play_model, server):
    server.behave = lambda _, number: error(400, NONSENSE) if number > 11 else None
    with pytest.warns(UserWarning, match=NONSENSE):
        assert play_model().games.empty
    server.behave = lambda *_: None
    assert play_model().games.fallbacks[0] == 0


def test_server_error_for_one_prompt_is_never_a_move(play_model, server):
    server.behave = lambda request, number: (
        error(500, "content filter: context length")
        if number >= 12 and request == server.requests[11]
        else None
    )
    with pytest.warns(UserWarning, match="HTTP 500"):
        assert play_model().games.empty


def test_server_that_says_not_to_retry_is_obeyed(play_model, server):
    server.behave = lambda *_: error(429, NONSENSE, X_Should_Retry="false")
    with pytest.raises(RunError, match=NONSENSE):
        play_model()
    assert len(server.requests) == 1


def test_raised_cap_that_is_refused_is_undone(play_model, server):
    def behave(request, number):
        if number == 15:
            usage = {"prompt_tokens": 900, "completion_tokens": 5000}
            return completion(request, "", "length", {"reasoning": "hmm"}, usage=usage)
        return error(400, NONSENSE) if request["max_tokens"] > 8192 else None

    server.behave = behave
    run = play_model(max_tokens=5000)
    assert (run.games.fallbacks[0], set(run.calls.max_tokens)) == (0, {5000})
    assert [request["max_tokens"] for request in server.requests].count(10000) == 1


@pytest.mark.parametrize("cap", [None, 3000])
def test_length_stop_short_of_the_cap_is_a_full_context(play_model, server, cap):
    def behave(request, _):
        if length(request) <= longest:
            return talkative(request)
        read = length(request) // 4
        usage = {"prompt_tokens": read, "completion_tokens": 4096 - read}
        return completion(request, "", "length", {"reasoning": "hmm"}, usage=usage)

    longest = 0.8 * longest_prompt(play_model, server)
    server.behave = behave
    run = play_model(LONG, max_tokens=cap)
    assert ("overflow" in set(run.calls.outcome), run.games.fallbacks[0]) == (True, 0)
    assert {request.get("max_tokens") for request in server.requests} == {cap}
    assert "cut_off" not in set(run.calls.outcome)


def test_stream_that_still_sends_is_not_cut(play_model, server):
    def slowly(request):
        for _ in range(8):
            time.sleep(0.2)
            yield {"choices": [{"delta": {"reasoning_content": "hm"}}]}
        yield {"choices": [{"delta": {"content": legal_move(request)}, "finish_reason": "stop"}]}

    server.first(slowly)
    assert set(play_model(SHORT, stream=True, timeout=1).calls.attempts) == {1}


def test_cut_call_is_charged_for_its_likely_output(play_model, server):
    server.first("DROP")
    with pytest.warns(UserWarning, match="unfinished"):
        play_model(SHORT, retries=0, price={"input": 0, "output": 1000})
    with pytest.warns(UserWarning, match="budget"):
        play_model(SHORT | {"budget_usd": 0.9}, retries=0, price={"input": 0, "output": 1000})
    assert len(server.requests) == 1
