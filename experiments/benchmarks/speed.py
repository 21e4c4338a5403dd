"""Our speed beside TextArena's and Kaggle's, interleaved, and what storing and workers change.

The peers are installed into an environment of their own on the first run. Timings drift on a
shared machine, so each ratio is the median of ratios taken within a round.
"""

import itertools
import os
import subprocess
import sys
import tempfile
import time
import venv
from pathlib import Path
from statistics import median

from loops import ours, rates

from werewolf_sim import run_experiment

PEERS = Path(tempfile.gettempdir(), "werewolf-sim-peers")
PEERS_PYTHON = PEERS / ("Scripts" if os.name == "nt" else "bin") / "python"
ROUNDS = int(sys.argv[1]) if sys.argv[1:] else 5


def install_peers():
    if not (PEERS / "ready").exists():
        venv.create(PEERS, with_pip=True)
        pip = [PEERS_PYTHON, "-m", "pip", "install", "-q"]
        subprocess.run(
            [*pip, "--no-deps", "textarena==0.7.4", "kaggle-environments==1.33.2"], check=True
        )
        needs = "openai rich nltk chess python-dotenv websockets requests"
        needs += " jsonschema numpy pydantic tenacity pyjson5 pyyaml litellm"
        subprocess.run([*pip, "--no-warn-conflicts", *needs.split()], check=True)
        (PEERS / "ready").touch()


def loop(engine, seconds=1.5):
    python = PEERS_PYTHON if engine in ("textarena", "kaggle") else sys.executable
    command = [python, Path(__file__).with_name("loops.py"), engine, str(seconds)]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return [float(number) for number in printed.splitlines()[-1].split()]


def beside_random(bot):
    """A bot's games a second over `random`'s. They take short turns, to meet the same machine."""
    plays, seeds = (ours(bot), ours("RandomAgent")), itertools.count()
    turns = [[rates(play, seeds, 0.1)[1] for play in plays] for _ in range(15)]
    return median(own / random for own, random in turns)


def stored(bot, games, workers):
    """Games a second of wall time, with the workers' start."""
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        run_experiment(
            {"games": games, "agents": {bot: bot}}, folder, workers=workers, progress=False
        )
        return games / (time.perf_counter() - started)


def seconds(*arguments):
    started = time.perf_counter()
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
    return time.perf_counter() - started


def one_round():
    (decisions, games), (theirs, _) = loop("ours"), loop("textarena")
    two, one = stored("random", 12_000, 2), stored("random", 12_000, 1)
    heuristic = stored("heuristic", 4_000, 1)
    pandas = seconds("-c", "import pandas")
    return {
        "our decisions/s": decisions,
        "TextArena decisions/s": theirs,
        "ours / TextArena": decisions / theirs,
        "bare games/s": games,
        "stored games/s, one worker": one,
        "stored / bare": one / games,
        "two workers / one": two / one,
        "heuristic / random, bare": beside_random("HeuristicAgent"),
        "bayes / random, bare": beside_random("BayesAgent"),
        "heuristic / random, stored": heuristic / one,
        "werewolf --help / import pandas": seconds("-m", "werewolf_sim", "--help") / pandas,
        "import werewolf_sim / import pandas": seconds("-c", "import werewolf_sim") / pandas,
    }


install_peers()
print(f"{'Kaggle decisions/s, through env.run':<38}{loop('kaggle')[0]:>12,.0f}")
rounds = [one_round() for _ in range(ROUNDS)]
for name in rounds[0]:
    values, form = sorted(each[name] for each in rounds), ",.2f" if " / " in name else ",.0f"
    print(f"{name:<38}{median(values):>12{form}}  ({values[0]:{form}} to {values[-1]:{form}})")
