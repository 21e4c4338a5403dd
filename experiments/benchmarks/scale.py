"""10,000 games against 100,000: time, memory and size, then the report and the viewer.

python scale.py [AGENT]     # random by default; heuristic has far more talk to search
"""

import asyncio
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from urllib.request import urlopen

AGENT = sys.argv[1] if sys.argv[1:] else "random"


def measure(label, *words):
    """Wall time, and the peak memory of the largest process."""
    started = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen([sys.executable, "-m", "werewolf_sim", *map(str, words)], **quiet)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, words
    print(
        f"{label:<28}{time.perf_counter() - started:7.1f} s{usage.ru_maxrss / 1024:7.0f} MiB",
        flush=True,
    )


with tempfile.TemporaryDirectory() as folder:
    experiment = Path(folder, "scale.toml")
    experiment.write_text(f'agents = {{ a = "{AGENT}", b = "{AGENT}" }}', "utf-8")
    for games in (10_000, 100_000):
        run = Path(folder, str(games))
        measure(f"run {games:,}", "run", experiment, "--games", games, "--out", run)
        measure(f"report {games:,}", "report", run)
        measure(f"export seats {games:,}", "export", run, "seats")
        print(f"store: {(run / 'run.sqlite').stat().st_size / games / 1000:.1f} KB a game")

    # A child's peak memory starts at its parent's, so the viewer is imported last.
    from werewolf_sim.web.viewer import open_server

    with open_server(run, 0) as server:
        threading.Thread(target=asyncio.run, args=[server.serve()], daemon=True).start()
        for label, paths in {
            "list": ["data/run", "data/games"],
            "list, a filter with no match": ["data/run", "data/games?winner=lovers"],
            "game page": ["data/game?game=99999"],
            "search, a common word": ["data/run", "data/games?q=want"],
            "search, no match": ["data/run", "data/games?q=zebra"],
        }.items():
            started = time.perf_counter()
            for path in paths:
                json.load(urlopen(server.url + path))
            print(f"viewer: {label:<30}{time.perf_counter() - started:6.2f} s")
        server.shutdown()
