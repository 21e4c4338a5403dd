"""A real Dask scheduler with worker processes, on loopback."""

import os
import signal
import threading
import time
from pathlib import Path

import pytest
from distributed import Client, LocalCluster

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
    raven = Path(__file__).parents[1] / "experiments/plugins/raven.py"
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
