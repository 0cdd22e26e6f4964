"""Whole commands, from starting Python to exit."""

import subprocess
import sys
import time
from functools import partial
from pathlib import Path

from tests.benchmark.engine import airflow_rate
from tests.benchmark.results import MANY, Result, alternately
from tests.support import NEW_YORK

DAGWHEN = str(Path(sys.executable).with_name("dagwhen"))
DATES = ("--start", "2026-01-01", "--catchup", "--now", "2026-01-01")
SETTINGS = ("--reading", "interval", "--tz", NEW_YORK, *DATES)
# A child's peak counts its parent's memory at the fork, so a small Python stands between.
PEAK = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def milliseconds(*arguments):
    began = time.perf_counter()
    subprocess.run([DAGWHEN, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
    return 1000 * (time.perf_counter() - began)


def megabytes(*arguments):
    peak = int(subprocess.check_output([sys.executable, "-c", PEAK, DAGWHEN, *arguments], stderr=subprocess.DEVNULL))
    return peak / (2**20 if sys.platform == "darwin" else 2**10)


def export():
    command = ("runs", "* * * * *", *SETTINGS, "--format", "csv", "-n")
    rates = alternately(lambda: 300_000_000 / milliseconds(*command, "300000"), partial(airflow_rate, "* * * * *"))
    yield Result("300,000 runs as CSV, against Airflow", *rates, "runs/s", 30)


def seek():
    far, near = (
        partial(milliseconds, "runs", "* * * * *", *SETTINGS, "--from", f"{year}-01-01") for year in (2076, 2027)
    )
    yield Result("`--from` 50 years on, against 1 year, `* * * * *`", *alternately(far, near, rounds=MANY), "ms", 2)
