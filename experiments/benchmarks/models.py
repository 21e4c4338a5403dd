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
from werewolf_sim.experiment.file import load_experiment
from werewolf_sim.experiment.plan import plan_of
from werewolf_sim.language.tokens import estimate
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


def experiment(url, games, concurrency, **keys):
    model = {"type": "llm", "model": "m", "base_url": url, "reply_schema": "fixed"} | keys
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


def breakpoints(games=10):
    """The share of prompt tokens that is read from a cache with breakpoints, and the bill."""
    price = {"input": 1, "cached_input": 0.1, "cache_write": 1.25, "output": 0}
    for label, keys in {
        "OpenAI": {"model": "gpt-6-luna"},
        "OpenAI, with no breakpoints": {"model": "gpt-6-luna", "cache_marks": "none"},
        "Anthropic": {"model": "claude-haiku-5-5", "backend": "anthropic"},
    }.items():
        with server(0.05) as url, tempfile.TemporaryDirectory() as folder:
            played = experiment(url, games, 128, price=price, **keys)
            calls = run_experiment(played, folder, progress=False).calls
        by_game = calls.groupby("game")[["cached_tokens", "prompt_tokens"]].sum()
        shares, total = by_game.cached_tokens / by_game.prompt_tokens, calls.prompt_tokens.sum()
        print(
            f"{label}: {calls.cached_tokens.sum() / total:.1%} read from the cache (games "
            f"{shares.min():.0%} to {shares.max():.0%}); the prompts cost "
            f"{calls.cost.sum() * 1e6 / total:.0%} of the list price"
        )


def first_request(models=20):
    """The seconds from reading an experiment with a budget to its first call."""
    with server(1) as url, tempfile.TemporaryDirectory() as folder:
        model = experiment(url, 0, 8, price={"input": 1, "output": 1})["agents"]["m"]
        agents = {f"m{n}": model | {"model": f"m{n}"} for n in range(models)}
        started, waited = time.monotonic(), []

        def watch(_done, _planned, state):
            if state.in_flight and not waited:
                waited.append(time.monotonic() - started)
                raise TimeoutError

        plan = plan_of(load_experiment({"games": 4000, "budget_usd": 500, "agents": agents}))
        with suppress(TimeoutError):
            play_plan(plan, Path(folder), RunOptions(watch=watch))
    print(f"{models} models and a budget: the first request goes within {waited[0]:.1f} s")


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

    def watch(_done, _planned, state):
        samples.append((time.monotonic(), state.ledger.totals.calls))
        if samples[-1][0] > samples[0][0] + WARM_UP + SECONDS and not state.stopping.is_set():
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
breakpoints()
first_request()
with server(DELAY) as address:
    bare, ours = asyncio.run(bare_rate(address, typical_request)), our_rate(address)
print(
    f"{IN_FLIGHT} in flight: bare client {bare:.0f} requests/s, a run {ours:.0f} ({ours / bare:.0%})"
)
