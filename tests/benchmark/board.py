"""The board on 2,000 DAGs with 2,000 sensors, in a real pseudo-terminal."""

import os
import select
import tempfile
import time
from contextlib import contextmanager
from datetime import date, timedelta
from functools import partial
from statistics import quantiles

from tests.benchmark.explorer import DOWN, QUIET, RIGHT, YARDSTICK, _start, _terminal
from tests.benchmark.links import write_deployment
from tests.benchmark.processes import DAGWHEN
from tests.benchmark.results import Result, alternately

DAGS = 2000
PRESSES = 40
TODAY = date(2026, 7, 1)
A_ROW, ALL_CHECKED = b"dag_0", b"200 errors"


@contextmanager
def _board():
    with tempfile.TemporaryDirectory() as folder:
        write_deployment(folder, DAGS)
        yield DAGWHEN, folder, "--now", f"{TODAY} 12:00"


def _read_for(terminal, seconds, until=None):
    written, deadline = b"", time.perf_counter() + seconds
    while not (until and until in written) and (left := deadline - time.perf_counter()) > 0:
        if select.select([terminal], [], [], left)[0]:
            written += os.read(terminal, 1 << 16)
    assert until is None or until in written, f"{until} was never shown"
    return written


def _presses(terminal, key, signs):
    """The 95th percentile of the time to each press's sign. Work in the background may paint at any moment too."""
    times = []
    for sign in signs[:PRESSES]:
        pressed = time.perf_counter()
        os.write(terminal, key)
        _read_for(terminal, 10, sign.encode())
        times.append(1000 * (time.perf_counter() - pressed))
        _read_for(terminal, 2 * QUIET)
    return quantiles(times, n=20)[-1]


def _on_the_table():
    with _terminal((*YARDSTICK, "table"), b"ready") as (terminal, _):
        _read_for(terminal, 1)
        return _presses(terminal, DOWN, [f"cell {row} 0" for row in range(1, PRESSES + 1)])


def _on_the_board(command, key, signs, *, at_work):
    with _terminal(command, A_ROW) as (terminal, _):
        os.write(terminal, b"s")  # By name, which is the order in which the files are read.
        if not at_work:
            _read_for(terminal, 300, ALL_CHECKED)
        _read_for(terminal, 1)
        elapsed = _presses(terminal, key, signs)
        if at_work:
            _read_for(terminal, 300, ALL_CHECKED)  # It would not be written again, had the work been done before.
        return elapsed


def board_key_press():
    files = sorted(f"dag_{number}.py" for number in range(DAGS))[1:]
    days = [f"{day:%a} {day.day} {day:%b %Y}" for day in (TODAY + timedelta(step) for step in range(1, PRESSES + 1))]
    cases = {
        f"{name} on a board of 2,000 DAGs{', still at work' * at_work}": (key, signs, at_work)
        for name, key, signs in (("↓", DOWN, files), ("→", RIGHT, days))
        for at_work in (False, True)
    }
    with _board() as command:
        ours = (partial(_on_the_board, command, key, signs, at_work=at_work) for key, signs, at_work in cases.values())
        table, *times = alternately(_on_the_table, *ours, rounds=3)
    for name, elapsed in zip(cases, times, strict=True):
        yield Result(f"{name}, against a DataTable", elapsed, table, "ms", 1.5)


def board_start_up():
    with _board() as command:
        times = alternately(partial(_start, command, A_ROW), partial(_start, YARDSTICK, b"ready"), rounds=9)
    yield Result("the first rows of 2,000 DAGs, against a bare app", *times, "ms", 2)
