"""A process that ends a run in which an agent's code never gives the interpreter back.

A regular expression that backtracks in a thread holds the GIL, so the run itself can then neither
time the move nor answer a signal. It sends lines of JSON here. Each says whether it lists all the
moves under way or adds one, and gives the seconds that each has left. Python's own signal handler
adds the number of each signal, as one byte.
"""

import json
import os
import select
import signal
import sys
import time

PATIENCE_SECONDS, STALL_SECONDS = 5, 30
_STOPS = bytes([signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
_SIGNALS = bytes(number for number in range(1, 32) if number != ord("\n"))


def watch(run: int) -> None:
    moves: dict[str, float | None] = {}
    unread, silence, stopping = b"", 0.0, False
    while True:
        before, since = silence, time.monotonic()
        if select.select([0], [], [], 1)[0]:
            if not (data := os.read(0, 2**16)):
                return
            stopping = stopping or any(byte in _STOPS for byte in data)
            *lines, unread = (unread + data.translate(None, _SIGNALS)).split(b"\n")
            for line in lines:
                is_whole_list, listed = json.loads(line)
                moves, silence = ({} if is_whole_list else moves) | listed, 0
        silence += min(time.monotonic() - since, 1)  # A longer gap means that we were suspended.
        late = [m for m, left in moves.items() if left and silence > left + PATIENCE_SECONDS]
        suspect = (late or list(moves) or [""])[-1]  # The one that began last took the GIL.
        if suspect and before < STALL_SECONDS <= silence:
            print(f"Note: {suspect} has frozen the run for {STALL_SECONDS} s.", file=sys.stderr)
        if suspect and (late or (stopping and silence >= PATIENCE_SECONDS)):
            print(
                f"Error: {suspect} is stuck in code that cannot be interrupted, so the run is "
                "killed. Finished games are kept, and the same command goes on from there.",
                file=sys.stderr,
            )
            os.kill(run, signal.SIGKILL)
            return


if __name__ == "__main__":
    for number in _STOPS:  # These are for the run, whose end closes the pipe.
        signal.signal(number, signal.SIG_IGN)
    watch(os.getppid())
