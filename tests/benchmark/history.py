"""The cost of auditing a large history from a file."""

import json
import tempfile
import time
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

from tests.benchmark.processes import megabytes, milliseconds
from tests.benchmark.results import Result, alternately

DAGS = 300
BEGINS = datetime(2026, 5, 1, tzinfo=UTC)
DAG_FILE = """
import pendulum
from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG
from airflow.timetables.interval import CronDataIntervalTimetable

schedule = CronDataIntervalTimetable("{minute} * * * *", "Europe/Zurich")
with DAG("dag_{number}", schedule=schedule, start_date=pendulum.datetime(2025, 1, 1)):
    BashOperator(task_id="load", bash_command="load {{{{ data_interval_end }}}}")
"""


def record(number, hour):
    """With the fields that Airflow 3.3 serves. One run in 200 has failed."""
    due, name = BEGINS + timedelta(hours=hour, minutes=number % 60), f"dag_{number}"

    def after(seconds):
        return (due + timedelta(seconds=seconds)).isoformat().replace("+00:00", "Z")

    lag = number / 997
    version = {"id": "019df048-df42-7e42-b387-d975626de642", "version_number": 1, "dag_id": name}
    version |= {"bundle_name": "dags-folder", "bundle_version": None, "created_at": "2026-04-01T00:00:00.828234Z"}
    return {
        "dag_run_id": f"scheduled__{due.isoformat()}",
        "dag_id": name,
        "logical_date": after(-3600),
        "queued_at": after(lag),
        "start_date": after(1 + lag),
        "end_date": after(601 + lag),
        "duration": 600.0,
        "data_interval_start": after(-3600),
        "data_interval_end": after(0),
        "run_after": after(0),
        "last_scheduling_decision": after(600 + lag),
        "run_type": "scheduled",
        "state": "success" if (number + hour) % 200 else "failed",
        "triggered_by": "timetable",
        "conf": {},
        "dag_versions": [version | {"dag_display_name": name, "bundle_url": None}],
        "dag_display_name": name,
        **dict.fromkeys(("triggering_user_name", "note", "bundle_version", "partition_key", "partition_date")),
    }


def write_history(path, count):
    """A page of 100 runs on each line. Airflow is down for three hours in every hundred."""
    slots = [
        (number, hour) for hour in range(count // DAGS * 2) if hour % 100 not in (40, 41, 42) for number in range(DAGS)
    ]
    with open(path, "w") as file:
        for first in range(0, count, 100):
            page = [record(*slot) for slot in slots[first : first + 100]]
            print(json.dumps({"dag_runs": page, "total_entries": count}), file=file)
    return path


def parse(path):
    began = time.perf_counter()
    with open(path) as file:
        pages = [json.loads(line) for line in file]
    took = 1000 * (time.perf_counter() - began)
    assert pages
    return took


def audit():
    with tempfile.TemporaryDirectory() as scratch:
        (folder := Path(scratch, "dags")).mkdir()
        for number in range(DAGS):
            (folder / f"dag_{number}.py").write_text(DAG_FILE.format(number=number, minute=number % 60))
        large, small = (write_history(Path(scratch, f"{count}.jsonl"), count) for count in (200_000, 20_000))
        # The findings are worked out and then waived, so that the command succeeds.
        command = ("audit", str(folder), "--now", "2026-05-30", "--ignore", "missed-run,failed-run", "--history")
        measures = (
            partial(milliseconds, *command, large),
            partial(milliseconds, *command, small),
            partial(parse, large),
        )
        ours, tenth, parsing = alternately(*measures, rounds=3)
        yield Result("`audit` 200,000 runs of 300 DAGs, against `json.loads` of them", ours, parsing, "ms", 6)
        yield Result("the same, against 20,000 runs", ours, tenth, "ms", 10)
        yield Result("its peak memory, against 300 MB", megabytes(*command, large), 300, "MB", 1)
