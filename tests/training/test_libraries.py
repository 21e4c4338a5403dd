"""The adapters for Inspect and verifiers. Each test needs its extra, and `.ci/trainers` runs them."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from support.server import legal_move, stream

pytestmark = pytest.mark.slow


@pytest.fixture
def inspect_eval():
    inspect_ai = pytest.importorskip("inspect_ai")
    from inspect_ai.model import ModelOutput, ModelUsage, get_model

    def evaluate(task, answer, **arguments):
        def reply(messages, *_):
            request = {"messages": [{"role": m.role, "content": m.text} for m in messages]}
            output = ModelOutput.from_content("mock", answer(request))
            output.usage = ModelUsage()  # Otherwise the mock downloads a tokenizer to count with.
            return output

        model = get_model("mockllm/model", custom_outputs=reply, memoize=False)
        [log] = inspect_ai.eval(f"werewolf_sim/{task}", model, task_args=arguments, display="none")
        assert log.status == "success"
        return log, {s.name: {k: m.value for k, m in s.metrics.items()} for s in log.results.scores}

    return evaluate


def test_inspect_scores_votes_as_the_quiz_does(inspect_eval, bots):
    log, scores = inspect_eval("vote", legal_move, run=str(bots.path), positions=40)
    wolves = bots.seats.query("side == 'wolves'").groupby("game").seat.agg(set)
    hits = [
        json.loads(each.output.completion).get("target") in wolves[int(each.id.split()[1][:-1])]
        for each in log.samples
    ]
    assert len(hits) == 40 and 0 < sum(hits) < 40
    assert scores["wolf_vote"]["mean"] == pytest.approx(sum(hits) / 40)
    assert scores["wolf_vote"]["stderr"] > 0 and scores["usable"]["mean"] == 1
    assert inspect_eval("vote", lambda _: "Hm.", games=2)[1]["usable"]["mean"] == 0


def test_inspect_plays_whole_games_in_each_role(inspect_eval):
    log, scores = inspect_eval("game", legal_move, deals=4)
    assert {"mean", "stderr", "seer", "villager", "werewolf", "seer stderr"} <= {
        name.removeprefix("grouped_") for name in scores["won"]
    }
    assert (len(log.samples), scores["usable"]["mean"]) == (12, 1)
    for sample in log.samples:
        assert f"Your role: {sample.metadata['role']}." in sample.messages[1].text
        assert [message.role for message in sample.messages].count("assistant") == 3


@pytest.mark.skipif("WEREWOLF_TEST_URL" not in os.environ, reason="it needs a model's server")
@pytest.mark.parametrize("task", [("vote", "-T", "games=2"), ("game", "-T", "deals=1")])
def test_inspect_runs_a_real_model(task):
    log = pytest.importorskip("inspect_ai.log")
    command = [
        Path(sys.executable).with_name("inspect"),
        "eval",
        f"werewolf_sim/{task[0]}",
        *task[1:],
    ]
    command += ["--model", "ollama/smol", "--model-base-url", os.environ["WEREWOLF_TEST_URL"]]
    subprocess.run([*command, "--limit", "2", "--max-tokens", "60"], check=True, timeout=600)
    [written] = map(log.read_eval_log, log.list_eval_logs())
    assert (written.status, len(written.samples)) == ("success", 2)


def test_verifiers_evaluates_the_environment(server):
    pytest.importorskip("verifiers")

    def streamed(request, _):
        delta = {"role": "assistant", "content": legal_move(request)}
        choice = {"index": 0, "delta": delta, "finish_reason": "stop"}
        chunk = {"id": "1", "created": 1, "model": "m", "object": "chat.completion.chunk"}
        return stream(chunk | {"choices": [choice]}, "[DONE]")

    server.behave = streamed
    options = f"-m m --client.base-url {server.url} --client.api-key-var PATH -r 2 -o out --no-push"
    tasks = ["--env.taskset.deals", "2", "--env.taskset.game", '{"board": "quick-6"}', "--no-rich"]
    command = [Path(sys.executable).with_name("vf-eval"), "werewolf-verifiers"]
    subprocess.run([*command, *options.split(), *tasks], check=True, timeout=400)
    lines = next(Path("out").rglob("traces.jsonl")).read_text("utf-8").splitlines()
    traces = [trace for line in lines for trace in json.loads(line)["traces"]]
    assert [trace["metrics"]["usable_replies"] for trace in traces] == [1] * 4
    assert all("total_reward" in trace["rewards"] for trace in traces)
    assert all("# Rules" in request["messages"][0]["content"] for request in server.requests)
    assert max(len(request["messages"]) for request in server.requests) > 2
