"""Agents that hang or crash are named, and the run ends with an error."""

import asyncio
import os
import re
import signal
import time
from contextlib import suppress
from pathlib import Path

import pytest
from support.processes import start, wait_until

from werewolf_sim import RandomAgent, RunError, run_experiment

AGENTS = """
import asyncio, os, pathlib, re, time
from werewolf_sim import RandomAgent

def backtrack():
    re.match("(a+)+$", "a" * 60 + "b")

def cancel():
    raise asyncio.CancelledError

def interrupt():
    raise KeyboardInterrupt

FAULTS = {
    "regex": backtrack, "sleep": lambda: time.sleep(600), "exit": lambda: os._exit(0),
    "cancel": cancel, "interrupt": interrupt, "none": lambda: None,
}

class Plain(RandomAgent):
    def __init__(self, fault="none"):
        self.fault = fault

    def act(self, observation):
        if self.fault != "none":
            pathlib.Path("began").touch()
        FAULTS[self.fault]()
        return super().act(observation)

class Async(Plain):
    async def act(self, observation):
        if self.fault == "await":
            await asyncio.sleep(600)
        return Plain.act(self, observation)
"""
NAMED = r"Agent 'bad' in game \d+, seat \d \(\w+\), "
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
slow = pytest.mark.slow


@pytest.fixture
def faulty(write):
    def experiment(kind, fault, beside="Plain", **keys):
        Path("own.py").write_text(AGENTS, "utf-8")
        bad = {"type": f"own.py:{kind}", "params": {"fault": fault}} | keys
        agents = {"bad": bad, "other": {"type": f"own.py:{beside}"}}
        return write(games=2, agents=agents, matchups=[["bad", "other"]])

    return experiment


@pytest.mark.parametrize(
    ("kind", "fault", "beside"),
    [
        ("Async", "await", "Plain"),
        pytest.param("Plain", "regex", "Plain", marks=slow),
        pytest.param("Plain", "sleep", "Async", marks=slow),
        pytest.param("Async", "sleep", "Plain", marks=[slow, posix]),
        pytest.param("Async", "regex", "Plain", marks=[slow, posix]),
    ],
)
def test_move_past_its_deadline_ends_the_run_and_is_named(faulty, kind, fault, beside):
    process = start("run", faulty(kind, fault, beside, move_timeout=0.5), "--workers", "1")
    error = process.communicate(timeout=90)[1]
    assert (process.returncode, "Traceback" in error) == (1, False)
    assert re.search(NAMED + "took over its move_timeout of 0.5 s", error)


@slow
@pytest.mark.parametrize(
    ("kind", "fault", "beside", "message"),
    [
        ("Plain", "exit", "Async", r"raised .*os\._exit\(0\)"),
        ("Plain", "exit", "Plain", "was moving when its process died"),
        ("Async", "cancel", "Plain", "raised CancelledError"),
        ("Plain", "cancel", "Async", "raised CancelledError"),
        ("Plain", "cancel", "Plain", "raised CancelledError"),
        ("Plain", "interrupt", "Plain", "raised KeyboardInterrupt"),
    ],
)
def test_crash_is_the_agents_and_not_a_success_or_a_ctrl_c(faulty, kind, fault, beside, message):
    process = start("run", faulty(kind, fault, beside), "--workers", "1")
    error = process.communicate(timeout=90)[1]
    assert (process.returncode, "Traceback" in error) == (1, False)
    assert re.search(NAMED + message, error)


@slow
@posix
@pytest.mark.parametrize(
    ("kind", "fault", "beside", "how", "status"),
    [
        ("Async", "sleep", "Plain", "SIGTERM", 130),
        ("Async", "regex", "Plain", "SIGINT", 130),
        ("Plain", "regex", "Plain", "SIGKILL", -9),
    ],
)
def test_stuck_run_ends_on_a_signal_and_leaves_no_process(faulty, kind, fault, beside, how, status):
    process = start("run", faulty(kind, fault, beside), "--workers", "1")
    wait_until(Path("began").exists)
    time.sleep(0.3)
    process.send_signal(getattr(signal, how))
    try:
        error = process.communicate(timeout=60)[1]  # It returns only once every worker has gone.
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    assert (process.returncode, "Traceback" in error) == (status, False)


@slow
@posix
def test_thread_that_holds_the_gil_ends_the_run_and_its_line_is_shown(faulty):
    process = start("run", faulty("Plain", "regex", "Async", move_timeout=0.5))
    error = process.communicate(timeout=90)[1]
    assert (process.returncode, 'own.py", line 6 in backtrack' in error) == (1, True)


class Dawdler(RandomAgent):
    async def act(self, observation):
        if observation.question.kind == "check" and observation.round == 1:
            await asyncio.sleep(0.8)
        return super().act(observation)


def test_stall_is_told_once_and_a_deadline_is_no_change_to_the_agent(monkeypatch, caplog):
    def run(games, **keys):
        experiment = {
            "board": "quick-6",
            "games": games,
            "agents": {"bad": {"type": Dawdler} | keys},
        }
        return run_experiment(experiment, "run", progress=False)

    monkeypatch.setattr("werewolf_sim.runner.stalls.STALL_SECONDS", 0.3)
    real_exit = os._exit
    run(1)
    assert [bool(re.search(NAMED + "has spent", line)) for line in caplog.messages] == [True]
    assert os._exit is real_exit
    with pytest.raises(RunError, match="move_timeout"):
        run(2, move_timeout=0.1)
    assert len(run(2, move_timeout=60).games) == 2
