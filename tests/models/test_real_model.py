"""Tests with a real server (WEREWOLF_TEST_URL, WEREWOLF_TEST_MODEL) or a real tokenizer.json."""

import os
import random

import pytest
from msgspec import structs
from support.internals import Prompter, PromptStyle, TruncationWatch, tokens

from werewolf_sim import Game, HeuristicAgent

URL, MODEL = os.environ.get("WEREWOLF_TEST_URL"), os.environ.get("WEREWOLF_TEST_MODEL", "smol")
TOKENIZER = os.environ.get("WEREWOLF_TEST_TOKENIZER")


@pytest.mark.skipif(not URL, reason="WEREWOLF_TEST_URL names no server")
@pytest.mark.parametrize("stream", [False, True])
def test_real_model_plays_and_is_read_and_counted(werewolf, write, monkeypatch, stream):
    monkeypatch.setenv("OLLAMA_BASE_URL", URL)
    model = {"type": "llm", "model": f"ollama/{MODEL}", "concurrency": 1, "stream": stream}
    model |= {"max_tokens": 400, "speech_words": 15}
    agents = {"model": model, "bot": {"type": "heuristic"}}
    rules = {"max_rounds": 2, "speech_limit": 200}
    file = write(games=2, design="seat", background="bot", rules=rules, agents=agents)
    assert werewolf("run", file).status == 0

    calls = werewolf("export", "results/test", "calls").lines
    assert sum(call["outcome"] == "ok" for call in calls) >= len(calls) / 2 > 0
    assert all(call["prompt_tokens"] > 500 for call in calls)
    assert "thinks:" in "".join(werewolf("show", "results/test", game).out for game in (1, 2))
    report = werewolf("report", "results/test", "--json").lines[0]
    assert (report["games"], report["models"][0]["calls"]) == (2, len(calls))


# Models also say things on which a count of characters is far from the count of tokens.
ODD_SPEECHES = (
    "-" * 1500,
    "哈" * 900,
    "I agree. " * 150,
    "a" * 1900,
    " " * 800 + "Pass.",
    "😀" * 200,
)


def prompts(language, games):
    prompter, rng = Prompter(language, PromptStyle()), random.Random(0)
    for seed in range(games):
        game = Game(("quick-6", "standard-9", "standard-12")[seed % 3], seed)
        bots = [
            HeuristicAgent.seeded(s, rng.choice([language] * 5 + ["en", "zh"])) for s in range(12)
        ]
        while not game.over:
            observation = game.observe(game.pending[0])
            yield prompter.messages(observation)
            action = bots[observation.seat - 1].act(observation)
            if action.text and rng.random() < 0.05:
                action = structs.replace(action, text=rng.choice(ODD_SPEECHES))
            game.act(observation.seat, action)


@pytest.fixture(scope="module", params=["en", "zh"])
def counts(request):
    """For each prompt of 24 games, the fewest tokens that we allow it, and its real count."""
    from tokenizers import Tokenizer

    every = list(prompts(request.param, 24))
    texts = ["\n".join(message["content"] for message in messages) for messages in every]
    encoded = map(Tokenizer.from_file(TOKENIZER).compile().encode, texts)
    return [(tokens.fewest(m), len(each.ids)) for m, each in zip(every, encoded, strict=True)]


@pytest.mark.skipif(not TOKENIZER, reason="WEREWOLF_TEST_TOKENIZER names no tokenizer.json")
def test_honest_counts_are_never_called_truncated_and_cut_ones_are(counts):
    rng = random.Random(0)
    assert len(counts) > 1500
    for order in (counts, sorted(counts), sorted(counts)[::-1], rng.sample(counts, len(counts))):
        for thinks in (False, True):
            watch = TruncationWatch()
            verdicts = {
                watch.judge(fewest, real + thinks * rng.randrange(3000), thinks)
                for fewest, real in order
            }
            assert verdicts == {"whole"}

    watch = TruncationWatch()
    cut = [(real, watch.judge(fewest, min(real, 4096))) for fewest, real in counts]
    too_long = [verdict for real, verdict in cut if real > 4096]
    # A ceiling shows by the sixth length, however alike they are. The store then marks the earlier ones.
    first = too_long.index("at_a_ceiling")
    lengths = [fewest for fewest, real in counts if real > 4096]
    assert len(too_long) > 100 and len(set(lengths[:first])) < 6
    assert set(too_long[first:]) == {"at_a_ceiling"}
    assert all(verdict == "whole" for real, verdict in cut if real < 4096)
