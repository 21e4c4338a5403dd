"""What the model client costs: how much of the prompts can be cached, and the request rate.

The server is a stand-in with 100-word speeches, so this says nothing of any model's play.
"""

import asyncio
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from os.path import commonprefix
from pathlib import Path

import openai

from werewolf_sim import run_experiment
from werewolf_sim.llm.tokens import estimate
from werewolf_sim.runner.experiment import load_experiment
from werewolf_sim.runner.plan import plan_of
from werewolf_sim.runner.tournament import RunOptions, play_plan

IN_FLIGHT, DELAY, WARM_UP, SECONDS = 128, 0.5, 5, 20


@contextmanager
def server(delay):
    command = [sys.executable, Path(__file__).with_name("slow_server.py"), str(delay)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.kill()


def experiment(url, games, concurrency):
    model = {"type": "llm", "model": "m", "base_url": url, "reply_schema": "fixed"}
    return {
        "board": "standard-12",
        "games": games,
        "agents": {"m": model | {"concurrency": concurrency}},
    }


def caching(games=10):
    with server(0) as url, tempfile.TemporaryDirectory() as folder:
        exchanges = run_experiment(experiment(url, games, 4), folder, progress=False).exchanges
        stored = (Path(folder) / "run.sqlite").stat().st_size
    total = repeated = uncached = 0
    for _, requests in exchanges.groupby("game").request:
        earlier = [""]
        for request in requests:
            prompt = "".join(message["content"] for message in request["messages"])
            shared = max(len(commonprefix([prompt, other])) for other in earlier[-3:])  # noqa: RUF071
            total, repeated = total + len(prompt), repeated + shared
            uncached += estimate(prompt[shared:])
            earlier.append(prompt)
    print(
        f"{repeated / total:.1%} of prompt text repeats the start of an earlier request of its game"
    )
    print(
        f"a game: {len(exchanges) / games:.0f} calls, {uncached / games:,.0f} uncached prompt tokens,"
    )
    print(f"  {total / games / 1e6:.1f} MB of prompts, {stored / games / 1e3:.0f} KB in the store")
    return exchanges.request.iloc[len(exchanges) // games // 3]


async def bare_rate(url, request):
    client, start, answered = (
        openai.AsyncOpenAI(base_url=url, api_key="none"),
        time.monotonic() + WARM_UP,
        [],
    )

    async def keep_asking():
        while time.monotonic() < start + SECONDS:
            await client.chat.completions.create(**request)
            answered.append(time.monotonic())

    await asyncio.gather(*(keep_asking() for _ in range(IN_FLIGHT)))
    await client.close()
    return sum(start <= moment < start + SECONDS for moment in answered) / SECONDS


def our_rate(url):
    samples = []

    def watch(_done, _planned, ledger):
        samples.append((time.monotonic(), ledger.totals.calls))
        if samples[-1][0] > samples[0][0] + WARM_UP + SECONDS and not ledger.stopped.is_set():
            raise TimeoutError

    with tempfile.TemporaryDirectory() as folder, suppress(TimeoutError):
        play_plan(
            plan_of(load_experiment(experiment(url, 1000, IN_FLIGHT))),
            Path(folder),
            RunOptions(watch=watch),
        )
    steady = [s for s in samples if WARM_UP <= s[0] - samples[0][0] <= WARM_UP + SECONDS]
    return (steady[-1][1] - steady[0][1]) / (steady[-1][0] - steady[0][0])


typical_request = caching()
with server(DELAY) as address:
    bare, ours = asyncio.run(bare_rate(address, typical_request)), our_rate(address)
print(
    f"{IN_FLIGHT} in flight: bare client {bare:.0f} requests/s, a run {ours:.0f} ({ours / bare:.0%})"
)
