"""Command lines that a reader can paste."""

import os
import shlex
import subprocess


def command(*words: object) -> str:
    line = ["werewolf", *map(str, words)]
    return subprocess.list2cmdline(line) if os.name == "nt" else shlex.join(line)
