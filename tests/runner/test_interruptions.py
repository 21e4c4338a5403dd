"""Real processes, stopped in the worst ways, lose nothing that was paid for."""

import json
import os
import signal
import subprocess
import threading
import time

import pytest
from support.processes import start, wait_until

from werewolf_sim import load_run

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals"),
]
OUT = "results/test"


@pytest.fixture
def paid(werewolf, write, model, server):
    """An experiment, and a check that finishing it gives the games of an unbroken run."""
    file = write(games=3, agents={"m": model(concurrency=3)})
    werewolf("run", file, "--out", "unbroken")
    server.requests.clear()

    def finish():
        stored = {json.dumps(request) for request in load_run(OUT).exchanges.request}
        server.requests.clear()
        server.behave = lambda *_: None
        assert werewolf("run", file).status == 0
        run, unbroken = load_run(OUT), load_run("unbroken")
        assert run.events.equals(unbroken.events)
        assert len(run.calls) == len(unbroken.calls) == len(stored) + len(server.requests)
        return run

    return file, finish


def hold_from(server, number):
    release = threading.Event()

    def behave(_, n):
        if n >= number:
            release.wait(60)

    server.behave = behave
    return release


def test_kill_at_any_moment_loses_only_the_calls_in_flight(paid, server, werewolf):
    file, finish = paid
    lost = 0
    for answered in (4, 30):
        server.requests.clear()
        release, process = hold_from(server, answered + 1), start("run", file)
        wait_until(lambda: server.in_flight == 3)
        assert "Another process" in werewolf("run", file).err
        process.kill()
        process.communicate()
        release.set()
        wait_until(lambda: server.in_flight == 0)
        lost += 3
    run = finish()
    assert run.report().models.unknown_cost_calls[0] == len(run.calls) + lost


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM], ids=["ctrl-c", "sigterm"])
def test_interruption_waits_for_the_replies_in_flight(paid, server, how):
    file, finish = paid
    release, process = hold_from(server, 11), start("run", file)
    wait_until(lambda: server.in_flight == 3)
    os.killpg(process.pid, how)
    assert any("Stopping" in line for line in process.stderr)
    release.set()
    error = process.communicate()[1]
    assert ("the same command goes on" in error, "Traceback" in error) == (True, False)
    assert (process.returncode, len(load_run(OUT).calls)) == (130, 13)
    finish()


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGHUP], ids=["ctrl-c", "hang-up"])
def test_closed_pipe_costs_no_reply(paid, server, how):
    file, finish = paid
    release, process = hold_from(server, 11), start("run", file, stderr=subprocess.STDOUT)
    wait_until(lambda: server.in_flight == 3)
    process.stdout.close()
    process.send_signal(how)
    time.sleep(0.6)  # Long enough for it to say that it is stopping, to nobody.
    release.set()
    assert (process.wait(30), len(load_run(OUT).calls)) == (130, 13)
    finish()


def test_second_ctrl_c_does_not_wait(paid, server):
    file, finish = paid
    release, process = hold_from(server, 11), start("run", file)
    wait_until(lambda: server.in_flight == 3)
    process.send_signal(signal.SIGINT)
    assert any("Stopping" in line for line in process.stderr)
    process.send_signal(signal.SIGINT)
    assert "Traceback" not in process.communicate()[1]
    release.set()
    assert (process.returncode, len(load_run(OUT).calls)) == (130, 10)
    finish()


def test_full_disk_stops_the_run_cleanly(paid):
    import resource

    file, finish = paid
    process = start(
        "run", file, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1_500_000,) * 2)
    )
    error = process.communicate()[1]
    assert (process.returncode, "Free some disk space" in error, "Traceback" in error) == (
        1,
        True,
        False,
    )
    assert len(load_run(OUT).calls) > 0
    finish()


@pytest.mark.parametrize("how", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_stopped_bots_resume_to_the_same_games_and_leave_no_worker(werewolf, write, how):
    process = start("run", write(games=10**6), "--workers", "2")
    wait_until(lambda: len(load_run(OUT).games) > 20)
    if how == "SIGKILL":
        process.kill()
    else:
        os.killpg(process.pid, getattr(signal, how))
    error = process.communicate(timeout=30)[1]  # returns only once every worker has gone
    assert "Traceback" not in error
    assert process.returncode == (-9 if how == "SIGKILL" else 130)

    games = int(load_run(OUT).games.game.max()) + 10
    for out in (OUT, "unbroken"):
        assert (
            werewolf("run", "test.toml", "--games", games, "--out", out, "--workers", 1).status == 0
        )
    assert load_run(OUT).seats.equals(load_run("unbroken").seats)
