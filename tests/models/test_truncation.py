"""A server is said to truncate only on a count that an honest one would not give."""

import pytest
from support.internals import TruncationWatch, Writer
from support.server import completion

from werewolf_sim import RunError, load_run


def verdicts(*calls, with_thinking=False):
    """Each call is the fewest tokens that its prompt could have, and the server's count."""
    watch = TruncationWatch()
    return [watch.judge(fewest, count, with_thinking) for fewest, count in calls]


def test_two_prompts_of_just_a_context_size_are_whole():
    assert set(verdicts((700, 900), (1400, 2048), (1600, 2048), (1500, 2047))) == {"whole"}


def test_a_context_size_is_no_ceiling_once_a_longer_prompt_was_counted():
    assert set(verdicts((1700, 2100), (1400, 2048), (1500, 2048), (1600, 2048))) == {"whole"}


def test_third_prompt_at_a_ceiling_is_truncated():
    assert verdicts((1600, 2048), (1700, 2048), (1800, 2048), (900, 1100))[2:] == [
        "at_a_ceiling",
        "whole",
    ]


def test_counts_that_include_thinking_prove_nothing():
    calls = [(800, 6000), (900, 7000), (1500, 1900), (1600, 8192), (1700, 8192), (1900, 8192)]
    assert set(verdicts(*calls, with_thinking=True)) == {"whole"}


def test_a_cut_to_half_the_context_shows_in_the_first_call():
    assert verdicts((3300, 2050)) == ["truncated"]


def test_a_count_of_uncached_tokens_alone_is_no_verdict_on_a_prompt_known_to_fit():
    assert verdicts((3000, 3600), (2900, 120)) == ["whole", "whole"]


def counting(count):
    def behave(request, _):
        reply = completion(request)
        reply["usage"] = {
            "prompt_tokens": count(reply["usage"]["prompt_tokens"]),
            "completion_tokens": 9,
        }
        return reply

    return behave


@pytest.mark.parametrize("ceiling", [700, 1000])
def test_every_prompt_at_any_ceiling_is_marked_and_asked_again(server, play_model, ceiling):
    server.behave = counting(lambda tokens: min(tokens, ceiling))
    with pytest.raises(RunError, match="does not fit"):
        play_model({"board": "standard-9"})
    calls = load_run("run").calls
    cut = calls[(calls.prompt_tokens == ceiling) & (calls.outcome != "probe")]
    assert len(cut) >= 3 and set(cut.outcome) == {"truncated", "too_long"}

    server.behave = counting(lambda tokens: tokens + 5000)
    run = play_model({"board": "standard-9"})
    assert len(run.games) == 1
    assert not set(run.decisions.call_id) & set(cut.call_id)


def test_a_count_that_never_changes_is_no_ceiling(server, play_model):
    server.behave = counting(lambda _: 1000)
    outcomes = play_model().calls.outcome.value_counts()
    assert (set(outcomes.index), outcomes["probe"]) == ({"ok", "probe"}, 2)


def test_honest_server_may_give_many_prompts_its_highest_count(server, play_model):
    server.behave = counting(lambda tokens: tokens // 150 * 150)
    calls = play_model({"board": "standard-12", "rules": {"max_rounds": 1}}).calls
    assert set(calls.outcome) == {"ok", "probe"}


def test_finished_games_with_cut_prompts_are_named(play_model):
    run = play_model()
    with Writer(run.path) as writer:
        writer.mark_truncated("m", int(run.calls.prompt_tokens.max()))
    assert any("have cut their prompts" in note for note in run.report().notes)
