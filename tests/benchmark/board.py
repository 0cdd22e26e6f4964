"""The board on 2,000 DAGs with 2,000 sensors, in a real pseudo-terminal."""

import json
import os
import select
import subprocess
import tempfile
import time
from contextlib import contextmanager
from datetime import date, timedelta
from pathlib import Path
from statistics import median, quantiles

from tests.benchmark.explorer import DOWN, QUIET, YARDSTICK, _terminal
from tests.benchmark.links import write_deployment
from tests.benchmark.processes import DAGWHEN
from tests.benchmark.results import Result

DAGS = 2000
PRESSES = 40
RIGHT = b"\x1b[C"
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


def _wait_for_rest(terminal):
    """The forecast follows the checks, and paints nothing until it is done."""
    while _read_for(terminal, 10):
        pass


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


def _on_the_board(command, key, signs):
    """While the files are being read and checked, and then at rest."""
    with _terminal(command, A_ROW) as (terminal, _):
        _read_for(terminal, 1)
        os.write(terminal, b"s")  # By name, which is the order in which the files are read.
        _read_for(terminal, 0.5)
        at_work = _presses(terminal, key, signs)
        _read_for(terminal, 200, ALL_CHECKED)  # It would not be written again, had the work been done before.
        _wait_for_rest(terminal)
        return at_work, _presses(terminal, key, signs[PRESSES:])


def board_key_press(rounds=3):
    files = sorted(f"dag_{number}.py" for number in range(DAGS))[1:]
    with _board() as command:
        taken = [(_on_the_table(), *_on_the_board(command, DOWN, files)) for _ in range(rounds)]
    table, *times = map(median, zip(*taken, strict=True))
    for state, elapsed, target in zip(("being read", "at rest"), times, (8, 1.5), strict=True):
        yield Result(f"↓ to paint, 2,000 DAGs {state}, against a DataTable", elapsed, table, "ms", target)


def _write_history(folder, path):
    """A week of runs as the forecast has them, with every fiftieth left out."""
    week = ("--now", str(TODAY - timedelta(days=7)), "--to", f"{TODAY} 11:00", "--takes", "20m", "--format", "json")
    simulated = subprocess.run((DAGWHEN, "forecast", folder, *week), capture_output=True, check=True).stdout
    names = {"dag_id": "schedule", "dag_run_id": "run_id", "start_date": "started"}
    runs = [
        run | {new: run[old] for new, old in names.items()} | {"state": "success", "end_date": run["started"]}
        for at, run in enumerate(json.loads(simulated))
        if at % 50 and run["started"]
    ]
    Path(path).write_text(json.dumps({"dag_runs": runs, "total_entries": len(runs)}))


def _with_history(command, rows, days):
    with _terminal(command, A_ROW) as (terminal, _):
        _read_for(terminal, 200, b"history to")
        os.write(terminal, b"st")
        _read_for(terminal, 2)
        return _presses(terminal, DOWN, rows), _presses(terminal, RIGHT, days)


def board_with_history(rounds=3):
    files = sorted(f"dag_{number}.py" for number in range(DAGS))[1:]
    days = [f"{day:%a} {day.day} {day:%b %Y}" for day in (TODAY + timedelta(days=1 + at) for at in range(PRESSES))]
    with _board() as command, tempfile.NamedTemporaryFile(suffix=".json") as history:
        _write_history(command[1], history.name)
        command = (*command, "--history", history.name, "--takes", "20m")
        taken = [(_on_the_table(), *_with_history(command, files, days)) for _ in range(rounds)]
    table, *times = map(median, zip(*taken, strict=True))
    for key, elapsed, target in zip("↓→", times, (1.5, 3), strict=True):
        yield Result(
            f"{key} to paint, 2,000 DAGs with history and forecast, against a DataTable", elapsed, table, "ms", target
        )
