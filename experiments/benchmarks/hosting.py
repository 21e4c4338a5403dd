"""How soon a speech reaches all twelve seats of its table, with ten such tables playing at once.

The 120 people are clients in this process, and each takes about a second over a move.
"""

import asyncio
import json
import random
import re
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
from websockets.asyncio.client import connect

TABLES, SEATS, SECONDS = 10, 12, 60
EXPERIMENT = f"""
design = "shuffled"
seats = {{ people = {SEATS} }}
tables = {TABLES}
games = {TABLES}
agents.people.type = "human"
host = {{ night_seconds = 0, reading_seconds = 0 }}
"""


async def person(link, delays):
    async with connect(link.replace("http", "ws", 1) + "/talk", proxy=None) as socket:

        async def answer(question):
            await asyncio.sleep(random.uniform(0.5, 1.5))
            option = 0 if question["limit"] else random.randrange(len(question["options"]))
            move = {"move": question["move"], "option": option, "text": repr(time.monotonic())}
            await socket.send(json.dumps({"type": "move", "game": 1} | move))

        await socket.send(json.dumps({"type": "ready", "game": 1}))
        async with asyncio.TaskGroup() as answering:
            async for text in socket:
                news = json.loads(text)
                for step in news.get("steps", ()):
                    if step.get("text") and not step["secret"]:
                        delays[step["text"]].append(time.monotonic() - float(step["text"]))
                if news.get("question"):
                    answering.create_task(answer(news["question"]))


async def play(links):
    delays = defaultdict(list)
    people = [asyncio.create_task(person(link, delays)) for link in links]
    await asyncio.wait(people, timeout=SECONDS)
    return [1000 * max(own) for own in delays.values() if len(own) == SEATS]


def main():
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "tables.toml").write_text(EXPERIMENT, "utf-8")
        command = [sys.executable, "-m", "werewolf_sim", "host", "tables.toml", "--port", "0"]
        with subprocess.Popen(
            command, cwd=scratch, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
        ) as host:
            links = [
                re.search(r"http\S+", host.stdout.readline())[0] for _ in range(TABLES * SEATS)
            ]
            delays = asyncio.run(play(links))
            host.kill()
    median, slow, slowest = np.percentile(delays, [50, 99, 100])
    print(
        f"{len(delays)} speeches: median {median:.0f} ms, 99th percentile {slow:.0f}, slowest {slowest:.0f}"
    )


if __name__ == "__main__":
    main()
