"""A host in a process of its own, and a person who plays over its WebSocket."""

import json
import re
import subprocess
import sys
import time
from contextlib import contextmanager

from websockets.sync.client import connect

UNHURRIED = {"night_seconds": 0, "move_seconds": 0, "speech_seconds": 0, "reading_seconds": 0}


@contextmanager
def hosting(*words, people):
    """Gives the process and each person's link."""
    command = [sys.executable, "-m", "werewolf_sim", *map(str, words)]
    with subprocess.Popen(
        command,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
    ) as process:
        try:
            lines = [process.stdout.readline() for _ in range(people)]
            assert all(lines), process.stderr.read()
            yield process, [re.search(r"http\S+", line)[0] for line in lines]
        finally:
            process.kill()


def talk_to(link, **options):
    return connect(link.replace("http", "ws", 1) + "/talk", proxy=None, **options)


def first_option(question):
    return {"option": 0, "text": f"I am move {question['move']}."}


def attend(link, choose=first_option, models=()):
    """Play every game of a link. Returns each message with the time at which it came."""
    log, game = [], None
    with talk_to(link) as socket:
        while True:
            news = json.loads(socket.recv(timeout=30))
            if not news:  # It is a heartbeat.
                continue
            log.append((time.monotonic(), news))
            game, reply = news.get("game", game), None
            if news.get("stage") == "done":
                break
            if news.get("stage") == "welcome":
                reply = {"type": "ready"}
            elif news.get("stage") == "over":
                reply = {"type": "answers", "models": list(models), "answers": {"1": "=fun"}}
            elif (question := news.get("question")) and (chosen := choose(question)):
                reply = {"type": "move", "move": question["move"]} | chosen
            for _ in range(2) if reply else ():  # Every tap is a double tap.
                socket.send(json.dumps(reply | {"game": game}))
                time.sleep(0.06)
    return log
