"""Command lines and DAG files that the tests of the commands share."""

import shlex
import sys

from tests.support import run_command

NYSE = "--exchange XNYS --start 2026-11-23 --catchup --now 2026-12-25"


NOW = "--now 2026-12-25"


PROGRAM = [sys.executable, "-c", "import sys; from dagwhen.tui.cli import main; sys.exit(main())"]


THIRD_RUN = {
    "run_id": "scheduled__2026-11-27T23:00:00+00:00",
    "run_after": "2026-11-27T18:00:00-05:00",
    "logical_date": "2026-11-25T18:00:00-05:00",
    "data_interval_start": "2026-11-25T18:00:00-05:00",
    "data_interval_end": "2026-11-27T18:00:00-05:00",
    "hours": 48,
    "ds": "2026-11-25",
    "notes": ["holiday-stretch", "early-close"],
    "schedule": "XNYS",
    "trade_date": "2026-11-27",
    "partition_key": None,
}


def run(line):
    return run_command(*shlex.split(line))


def dag(name, arguments="schedule='@daily'", body="pass"):
    head = "from datetime import datetime\nfrom airflow import DAG\n"
    return f"{head}with DAG('{name}', {arguments}, start_date=datetime(2026, 12, 1)):\n    {body}\n"
