"""A real Dask scheduler with worker processes, on loopback."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
from distributed import Client, LocalCluster
from support.processes import start, wait_until

from werewolf_sim import InputError, load_run, run_experiment

AGENT = """
import pathlib
from werewolf_sim import Action, RandomAgent
from manners import greeting

class Mine(RandomAgent):
    def act(self, observation):
        if observation.question.kind != "speak":
            return super().act(observation)
        here = pathlib.Path(__file__).parent
        return Action("speak", text=greeting + (here / "data/word.txt").read_text())
"""


def stored():
    try:
        return len(load_run("cluster").games)
    except InputError:
        return 0


@pytest.mark.skipif(os.name != "posix", reason="kills with a POSIX signal")
@pytest.mark.slow
def test_games_equal_a_local_run_although_a_worker_is_killed(werewolf, write, model, tmp_path):
    Path("own/data").mkdir(parents=True)
    files = {"mine.py": AGENT, "manners.py": "greeting = 'hello '", "data/word.txt": "there"}
    for name, text in files.items():
        Path("own", name).write_text(text, "utf-8")
    agents = {
        "mine": {"type": "mine.py:Mine", "files": ["data/word.txt"]},
        "bot": {"type": "heuristic"},
    }
    raven = Path(__file__).parents[2] / "experiments/plugins/raven.py"
    board = ["werewolf", "werewolf", "raven", "seer", "villager", "villager"]
    file = write("own/test.toml", games=600, agents=agents, board=board, plugins=[str(raven)])
    options = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": tmp_path}

    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster) as client,
    ):
        victim, killed_at = next(iter(client.run(os.getpid).values())), []

        def kill():
            for _ in range(2000):
                if (games := stored()) > 20:
                    killed_at.append(games)
                    Path("own/manners.py").rename("own/away")  # so the new worker must be sent it
                    return os.kill(victim, signal.SIGKILL)
                time.sleep(0.02)
            return None

        threading.Thread(target=kill, daemon=True).start()
        assert (
            werewolf(
                "run", file, "--out", "cluster", "--scheduler", cluster.scheduler_address
            ).status
            == 0
        )

        with_model = write(games=4, agents={"m": model(), "bot": {"type": "random"}})
        assert (
            len(run_experiment(with_model, "model", scheduler=cluster.scheduler_address).games) == 4
        )

    Path("own/away").rename("own/manners.py")
    local, remote = run_experiment(file, "local", progress=False), load_run("cluster")
    assert killed_at[0] < 600
    assert list(remote.games.game) == list(range(1, 601))
    assert remote.speeches.equals(local.speeches)
    assert remote.seats.equals(local.seats)
    assert "curse" in set(remote.events.kind)
    assert "hello there" in set(remote.speeches.text)


@pytest.mark.slow
def test_cluster_without_workers_or_scheduler_says_so(werewolf, write, monkeypatch, caplog):
    monkeypatch.setattr("werewolf_sim.runner.cluster._WORKER_SECONDS", 0.5)
    with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as cluster:
        result = werewolf("run", write(), "--scheduler", cluster.scheduler_address)
    assert (result.status, "has no workers. Start workers" in result.err) == (1, True)
    assert "Waiting up to" in caplog.text

    command = ["-m", "distributed.cli.dask_scheduler", "--host", "127.0.0.1", "--port", "0"]
    command += [
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
        "--scheduler-file",
        "at.json",
    ]
    with subprocess.Popen([sys.executable, *command], stderr=subprocess.DEVNULL) as scheduler:
        try:
            wait_until(lambda: Path("at.json").exists() and Path("at.json").stat().st_size)
            run = start(
                "run", write(), "--scheduler", json.loads(Path("at.json").read_bytes())["address"]
            )
            assert any("no workers" in line for line in run.stderr)
        finally:
            scheduler.kill()
    error = run.communicate(timeout=90)[1]
    assert (run.returncode, "Dask scheduler" in error, "Traceback" in error) == (1, True, False)


@pytest.mark.slow
def test_deadline_holds_on_a_cluster(werewolf, write):
    code = "import time\nclass Slow:\n def act(self, observation):\n  time.sleep(60)"
    Path("slow.py").write_text(code, "utf-8")
    file = write(games=1, agents={"slow": {"type": "slow.py:Slow", "move_timeout": 0.5}})
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=1, **options) as cluster:
        result = werewolf("run", file, "--scheduler", cluster.scheduler_address)
    assert (result.status, "Agent 'slow' in game 1" in result.err) == (1, True)
