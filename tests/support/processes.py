"""The command as a process of its own."""

import os
import signal
import subprocess
import sys
import time

from werewolf_sim import InputError


def start(*words, **options):
    def default_interrupt():
        for number in (signal.SIGINT, signal.SIGHUP):
            signal.signal(number, signal.SIG_DFL)

    command = [sys.executable, "-m", "werewolf_sim", *words]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    posix = (
        {"preexec_fn": default_interrupt, "start_new_session": True} if os.name == "posix" else {}
    )
    return subprocess.Popen(command, **pipes | posix | options)


def wait_until(condition):
    for _ in range(1200):
        try:
            if condition():
                return
        except InputError:
            pass
        time.sleep(0.05)
    raise AssertionError("it never happened")
