"""A server is said to truncate only on a count that an honest one would not give."""

from werewolf_sim.llm.truncation import TruncationWatch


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
        "truncated",
        "whole",
    ]


def test_counts_that_include_thinking_prove_nothing():
    calls = [(800, 6000), (900, 7000), (1500, 1900), (1600, 8192), (1700, 8192), (1900, 8192)]
    assert set(verdicts(*calls, with_thinking=True)) == {"whole"}


def test_a_cut_to_half_the_context_shows_in_the_first_call():
    assert verdicts((3300, 2050)) == ["truncated"]


def test_a_count_of_uncached_tokens_alone_is_no_verdict_on_a_prompt_known_to_fit():
    assert verdicts((3000, 3600), (2900, 120)) == ["whole", "whole"]
