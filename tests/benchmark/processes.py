"""Whole commands, from starting Python to exit."""

import subprocess
import sys
import tempfile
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
DAG_FILE = """
import pendulum
from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG
from common import DEFAULTS, ZONE

with DAG("dag_{0}", schedule="{1} 6 * * *", default_args=DEFAULTS, start_date=pendulum.datetime(2026, 1, 1, tz=ZONE)):
    BashOperator(task_id="extract", bash_command="extract") >> BashOperator(task_id="load", bash_command="load")
"""


def milliseconds(*arguments):
    began = time.perf_counter()
    subprocess.run([DAGWHEN, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
    return 1000 * (time.perf_counter() - began)


def megabytes(*arguments):
    peak = int(subprocess.check_output([sys.executable, "-c", PEAK, DAGWHEN, *arguments]))
    return peak / (2**20 if sys.platform == "darwin" else 2**10)


def export():
    command = ("runs", "* * * * *", *SETTINGS, "--format", "csv", "-n")
    rates = alternately(lambda: 300_000_000 / milliseconds(*command, "300000"), partial(airflow_rate, "* * * * *"))
    yield Result("300,000 runs as CSV, against Airflow", *rates, "runs/s", 45)
    yield Result(
        "its peak memory, against 30,000 runs", *(megabytes(*command, n) for n in ("300000", "30000")), "MB", 1.1
    )


def seek():
    for name, schedule in (
        ("`* * * * *`", ("* * * * *", *SETTINGS)),
        ("every minute of XNYS", ("--exchange", "XNYS", "--while-open", "1m", *DATES)),
        ("month end at T+1", ("--exchange", "XNYS", "--on", "last of month", "--delay", "T+1 07:00", *DATES)),
    ):
        far, near = (partial(milliseconds, "runs", *schedule, "--from", f"{year}-01-01") for year in (2076, 2027))
        times = alternately(far, near, rounds=MANY)
        yield Result(f"`--from` 50 years on, against 1 year, {name}", *times, "ms", 1.8)


def check():
    dense, sparse = (partial(milliseconds, "check", cron, *SETTINGS) for cron in ("* * * * *", "@daily"))
    times = alternately(dense, sparse, rounds=MANY)
    yield Result("`check` a year of `* * * * *`, against `@daily`", *times, "ms", 1.6)


def folder():
    with tempfile.TemporaryDirectory() as large, tempfile.TemporaryDirectory() as small:
        for path, count in ((large, 2000), (small, 200)):
            Path(path, "common.py").write_text('ZONE = "Europe/Zurich"\nDEFAULTS = {"owner": "data"}\n')
            for number in range(count):
                Path(path, f"dag_{number}.py").write_text(DAG_FILE.format(number, number % 60))
        for command, target in (("list", 6), ("check", 8.5)):
            times = alternately(partial(milliseconds, command, large), partial(milliseconds, command, small), rounds=3)
            yield Result(f"`{command}` 2,000 DAG files, against 200", *times, "ms", target)
