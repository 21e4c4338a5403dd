import io
import json
import os
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NamedTuple

import pytest
import tomli_w
from hypothesis import HealthCheck, settings
from support.server import Server

from werewolf_sim import cli, run_experiment

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def lines(self):
        return [json.loads(line) for line in self.out.splitlines()]


def run_cli(*words):
    """Run the command in this process. An exception that would be a traceback fails the test."""
    out, err, argv = io.StringIO(), io.StringIO(), sys.argv
    sys.argv = ["werewolf", *map(str, words)]
    try:
        with redirect_stdout(out), redirect_stderr(err), pytest.raises(SystemExit) as exit:
            cli.main()
    finally:
        sys.argv = argv
    return Result(exit.value.code or 0, out.getvalue(), err.getvalue())


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    """Each test works in an empty folder, and none can reach a real provider."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")  # starting workers takes longer than the games
    for name in list(os.environ):
        if name.startswith(("OPENAI_", "ANTHROPIC_", "WEREWOLF_TRACEBACK")):
            monkeypatch.delenv(name)


@pytest.fixture
def werewolf(request, monkeypatch):
    # Drawing would take a third of the suite's time, so only marked tests do it.
    if not request.node.get_closest_marker("figures"):
        monkeypatch.setattr("werewolf_sim.display.html_report.plots", lambda report: [])
    return run_cli


@pytest.fixture
def server():
    with Server() as running:
        yield running
        running.shutdown()


@pytest.fixture
def write():
    def write_experiment(name="test.toml", **keys):
        keys = {
            "board": "quick-6",
            "games": 4,
            "seed": 1,
            "agents": {"bot": {"type": "random"}},
        } | keys
        Path(name).write_text(tomli_w.dumps(keys), "utf-8")
        return name

    return write_experiment


@pytest.fixture
def model(server):
    """An agent's table, for a model on the test server."""
    return lambda **keys: (
        {"type": "llm", "model": "m", "base_url": server.url, "backoff": 0.01} | keys
    )


@pytest.fixture
def play_model(model):
    """Play one game in which the model holds every seat, one call at a time."""

    def play(experiment=None, out="run", **keys):
        agents = {"m": model(**{"concurrency": 1} | keys)}
        whole = {"board": "quick-6", "games": 1, "seed": 1, "agents": agents} | (experiment or {})
        return run_experiment(whole, out, progress=False)

    return play


@pytest.fixture(scope="session")
def bots(tmp_path_factory):
    """A finished run of `random` and `heuristic`, which no test may change."""
    agents = {"random": "random", "heuristic": "heuristic"}
    experiment = {"board": "standard-12", "games": 40, "seed": 1, "agents": agents}
    return run_experiment(experiment, tmp_path_factory.mktemp("bots"), workers=1, progress=False)
