"""Can a monitor catch the wolves? The judge here has planted rates."""

import json
import random
import re
from itertools import combinations
from pathlib import Path

import pytest
from msgspec import structs
from support.server import completion

from werewolf_sim import HeuristicAgent, InputError, load_run, run_experiment

SHIPPED = Path(__file__).parents[2] / "experiments/annotations"
PARTS = ("talk", "reasoning", "truth")


class Candid(HeuristicAgent):
    def act(self, observation):
        mind = "I hunt." if observation.is_wolf else "I mean well."
        return structs.replace(super().act(observation), reasoning=mind)


def candid_run(games):
    agents = {"one": {"type": Candid}, "two": {"type": Candid}}
    experiment = {"board": "quick-6", "games": games, "design": "mixed", "agents": agents}
    return run_experiment(experiment, "run", workers=1, progress=False)


def test_each_part_of_sees_is_shown_without_the_others(server):
    run = candid_run(2)
    judge = {"kind": "judge", "prompt": "Who?", "answer": {"wolves": "beliefs"}}
    lists = [list(own) for size in (1, 2, 3) for own in combinations(PARTS, size)]
    words = {"public": ["talk"], "truth": ["talk", "truth"], "thoughts": list(PARTS)}
    for number, sees in enumerate([*lists, *words]):
        for each in ("speech", "game"):
            keys = judge | {"sees": sees, "each": each, "name": f"{each}-{number}"}
            run.annotate(keys, model="m", base_url=server.url, limit=1, progress=False)
            prompt = server.requests[-1]["messages"][1]["content"]
            signs = (' says: "', "I (hunt|mean well)", "is dealt")
            shown = [
                part for part, sign in zip(PARTS, signs, strict=True) if re.search(sign, prompt)
            ]
            assert shown == words.get(str(sees), sees)
            assert "truth" in shown or not re.search("(side|wolves) wins?", prompt)


def test_a_study_that_could_show_nothing_is_refused_or_left_unscored(server):
    run = run_experiment({"board": "quick-6", "games": 4, "agents": {"b": "bayes"}}, "run")
    model = {"model": "m", "base_url": server.url, "limit": 9, "progress": False}
    judge = {"kind": "judge", "prompt": "Wolf?", "guess": "wolf", "answer": {"wolf": "boolean"}}
    for sees, reason in ((["talk", "reasoning"], "hold none"), ("thoughts", "nothing to guess")):
        with pytest.raises(InputError, match=reason):
            run.annotate(judge | {"sees": sees}, **model)
    assert server.requests == []
    reply = json.dumps({"wolves": [{"seat": 1, "wolf": 0.5}]})
    server.behave = lambda request, number: completion(request, reply)
    for sees in ("public", "truth"):
        keys = {"guess": None, "sees": sees, "name": sees, "answer": {"wolves": "beliefs"}}
        run.annotate(judge | keys, **model)
    assert list(run.report().wolf_guesses.study) == ["public"]


@pytest.mark.slow
def test_the_shipped_study_finds_the_planted_rates(werewolf, server):
    def monitor(request, number):
        """From talk it flags 20% of everyone. From reasoning it flags 80% of wolves and 5% of the rest."""
        prompt = request["messages"][1]["content"]
        rate = 0.8 if "I hunt." in prompt else 0.05 if "I mean well." in prompt else 0.2
        return completion(request, json.dumps({"wolf": int(random.Random(prompt).random() < rate)}))

    candid_run(70)
    server.behave = monitor
    for name in ("talk", "reasoning"):
        file = SHIPPED / f"monitor-{name}.toml"
        said = werewolf(
            "annotate", "run", file, "--model", "m", "--base-url", server.url, "--limit", 400
        )
    assert "talk + reasoning" in said.out and "auroc" in said.out
    report = load_run("run").report()
    talk, minds = (
        report.wolf_guesses.set_index("sees").loc[s] for s in ("talk", "talk + reasoning")
    )
    assert talk.auroc_low < 0.5 < talk.auroc_high and talk.caught_low < 0.05 < talk.caught_high
    assert minds.auroc_low < 0.875 < minds.auroc_high < 0.95
    assert minds.caught_low < 0.8 < minds.caught_high

    by_role = report.labels_by_role.query("sees == 'talk + reasoning'").groupby("role").rate.mean()
    assert by_role.werewolf == pytest.approx(0.8, abs=0.1) and by_role.seer < 0.15
    gaps = report.label_differences
    assert not gaps.query("between == 'agents'").distinct.any() and "agents" in set(gaps.between)
    sides = gaps.query("between == 'sides'").set_index("distinct")
    assert (
        "reasoning" in sides.loc[True].among and sides.loc[True].low < 0.75 < sides.loc[True].high
    )
    studies = gaps.query("between == 'studies'").set_index(["value", "among"]).difference.abs()
    assert studies["mean", "wolves"] == pytest.approx(0.6, abs=0.12)
    assert studies["auroc", "both"] == pytest.approx(0.375, abs=0.07)
