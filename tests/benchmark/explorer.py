"""The app in a real pseudo-terminal, timed by what it writes there."""

import fcntl
import os
import pty
import select
import struct
import subprocess
import sys
import termios
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import quantiles

from tests.benchmark.processes import DAGWHEN
from tests.benchmark.results import MANY, Result, alternately
from tests.support import NEW_YORK

YARDSTICK = (sys.executable, str(Path(__file__).with_name("yardsticks.py")))
RIGHT, DOWN = b"\x1b[C", b"\x1b[B"
FULL_SCREEN = b"Logical date"
QUIET = 0.06


@contextmanager
def _terminal(command, ready):
    """Yields the terminal, and the milliseconds until `ready` was written to it."""
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("HHHH", 36, 120, 0, 0))
    environment = {name: value for name, value in os.environ.items() if name not in ("LINES", "COLUMNS", "NO_COLOR")}
    environment |= {"TERM": "xterm-256color", "COLORTERM": "truecolor"}
    began, written = time.perf_counter(), b""
    process = subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, env=environment)
    try:
        while ready not in written:
            assert select.select([ours], [], [], 30)[0], f"{command} never showed {ready}"
            written += os.read(ours, 1 << 16)
        yield ours, 1000 * (time.perf_counter() - began)
    finally:
        process.kill()
        process.wait()
        os.close(ours)
        os.close(theirs)


def _last_output(terminal, patience):
    """When the program last wrote, before going quiet."""
    last = None
    while select.select([terminal], [], [], patience if last is None else QUIET)[0]:
        os.read(terminal, 1 << 16)
        last = time.perf_counter()
    return last


def _key_to_paint(command, ready, key):
    times = []
    with _terminal(command, ready) as (terminal, _):
        while _last_output(terminal, 0.5):
            pass
        for _ in range(60):
            pressed = time.perf_counter()
            os.write(terminal, key)
            times.append(1000 * (_last_output(terminal, 5) - pressed))
    return quantiles(times, n=20)[-1]


def key_press():
    command = (DAGWHEN, "* * * * *", "--reading", "interval", "--tz", NEW_YORK)
    ours, table = (
        partial(_key_to_paint, command, FULL_SCREEN, DOWN),
        partial(_key_to_paint, (*YARDSTICK, "table"), b"ready", DOWN),
    )
    yield Result("↓ to paint, `* * * * *`, against a DataTable", *alternately(ours, table, rounds=3), "ms", 1.5)


def _start(command, ready):
    with _terminal(command, ready) as (_, elapsed):
        return elapsed


def start_up():
    times = alternately(partial(_start, (DAGWHEN,), FULL_SCREEN), partial(_start, YARDSTICK, b"ready"), rounds=MANY)
    yield Result("`dagwhen` to a full screen, against a bare app", *times, "ms", 1.9)
