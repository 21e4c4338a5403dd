"""Which code an agent is, as a run loads and records it."""

import sys
from pathlib import Path

import pytest
from support.internals import find_code

from werewolf_sim import InputError, LLMAgent, RandomAgent, load_run, run_experiment

AGENT = """
import wordlist
from werewolf_sim import RandomAgent

class Mine(RandomAgent):
    def act(self, observation):
        return super().act(observation) if wordlist.WORD else 1 / 0
"""
SCRIPT = """
GAMES, RATE = {games}, {rate}

def bold(rng):
    return rng.random() < RATE * {factor}

class Base:
    patience = {patience}

class Mine(Base):
    def act(self, observation):
        return [action for action in observation.legal_actions if bold(self.rng)][0]
"""


def version(folder, word):
    Path(folder).mkdir()
    Path(folder, "agent.py").write_text(AGENT, "utf-8")
    Path(folder, "wordlist.py").write_text(f"WORD = {word!r}", "utf-8")
    return {"type": f"{folder}/agent.py:Mine"}


def test_two_versions_whose_helpers_share_a_name_are_refused(werewolf, write):
    before = sys.modules.get("wordlist")
    result = werewolf("run", write(agents={"old": version("v1", "a"), "new": version("v2", "b")}))
    assert (result.status, "different modules of one name" in result.err) == (2, True)
    assert sys.modules.get("wordlist") is before


@pytest.mark.slow
def test_each_run_in_a_process_plays_its_own_helper(werewolf, write):
    def plays(agent, out):
        return werewolf("run", write(agents={"a": agent}), "--out", out, "--workers", 1).status == 0

    works, fails = version("v1", "a"), version("v2", "")
    assert [plays(works, "1"), plays(fails, "2"), plays(works, "3")] == [True, False, True]
    Path("v1/wordlist.py").write_text("WORD = None", "utf-8")
    assert not plays(works, "4")


def test_fault_names_its_line_whatever_the_folder_is_called(werewolf, write):
    file = write(agents={"mine": version("werewolf_sim_study", "")})
    result = werewolf("run", file, "--workers", 1)
    assert "agent.py, line 7" in result.err


def test_class_in_a_script_is_its_code_and_what_that_uses():
    def digest(**changes):
        script = {"__name__": "__main__"}
        exec(
            SCRIPT.format(**{"games": 4, "rate": 0.5, "factor": 1, "patience": 1} | changes), script
        )
        return find_code(script["Mine"]).digest

    assert digest() == digest(games=8)
    assert len({digest(), digest(rate=0.6), digest(factor=2), digest(patience=2)}) == 4


def test_built_in_class_is_stored_by_its_short_name():
    experiment = {"board": "quick-6", "games": 1, "agents": {"bot": {"type": RandomAgent}}}
    run = run_experiment(experiment, "run", workers=1, progress=False)
    assert run.experiment["agents"] == {"bot": {"type": "random"}}


@pytest.mark.slow
def test_runs_whose_agent_changed_are_reported_together_only_when_allowed(werewolf, write):
    for seed, kind in enumerate(("random", "heuristic")):
        werewolf("run", write(seed=seed, agents={"bot": kind}), "--out", kind, "--workers", 1)
    assert "--allow-changes" in werewolf("report", "random", "heuristic").err
    report = load_run("random").report(load_run("heuristic"), allow_changes=True)
    assert (report.games, "counted as one" in report.notes[0]) == (8, True)


def test_agent_made_by_hand_takes_any_spelling_of_its_language():
    assert RandomAgent.seeded(1, language="Chinese").language == "zh"


def test_model_agent_outside_a_run_says_what_it_needs(bots):
    with pytest.raises(InputError, match="given its model by a run"):
        LLMAgent.seeded(1).messages(bots.game(1, at=1).observe(1))
