"""A tournament against a real server, named by WEREWOLF_TEST_URL and WEREWOLF_TEST_MODEL."""

import os

import pytest

URL, MODEL = os.environ.get("WEREWOLF_TEST_URL"), os.environ.get("WEREWOLF_TEST_MODEL", "smol")


@pytest.mark.skipif(not URL, reason="WEREWOLF_TEST_URL names no server")
def test_real_model_plays_and_is_read_and_counted(werewolf, write):
    model = {"type": "llm", "model": MODEL, "base_url": URL, "concurrency": 1, "timeout": 300}
    model |= {"max_tokens": 400, "speech_words": 15}
    agents = {"model": model, "bot": {"type": "heuristic"}}
    file = write(games=2, design="seat", background="bot", rules={"max_rounds": 2}, agents=agents)
    assert werewolf("run", file).status == 0

    calls = werewolf("export", "results/test", "calls").lines
    assert sum(call["outcome"] == "ok" for call in calls) >= len(calls) / 2 > 0
    assert all(call["prompt_tokens"] > 500 for call in calls)
    assert "thinks:" in "".join(werewolf("show", "results/test", game).out for game in (1, 2))
    report = werewolf("report", "results/test", "--json").lines[0]
    assert (report["games"], report["models"][0]["calls"]) == (2, len(calls))
