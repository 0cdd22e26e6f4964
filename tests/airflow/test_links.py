"""Sensors under a real scheduler, and backfills against Airflow's own dry run."""

import json
import os
import re
import shlex
import signal
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta

import pytest

from tests.support import at, run_command

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("links")]

SENSORS = """
from datetime import datetime, timedelta

from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.providers.standard.sensors.external_task import ExternalTaskSensor
from airflow.sdk import DAG
from airflow.timetables.interval import CronDataIntervalTimetable

ONE_DAY = {"start_date": datetime(2025, 7, 1), "end_date": datetime(2025, 7, 1, 23), "catchup": True}
WAIT = {"external_dag_id": "ingest", "external_task_id": "done", "poke_interval": 0.5}

with DAG("ingest", schedule=CronDataIntervalTimetable("0 1 * * *", "UTC"), **ONE_DAY):
    EmptyOperator(task_id="done")

with DAG("report", schedule=CronDataIntervalTimetable("0 6 * * *", "Europe/Zurich"), **ONE_DAY):
    ExternalTaskSensor(task_id="summer", execution_delta=timedelta(hours=3), timeout=60, **WAIT)
    ExternalTaskSensor(task_id="winter", execution_delta=timedelta(hours=4), timeout=2, **WAIT)
    ExternalTaskSensor(
        task_id="advised",
        execution_date_fn=lambda date: date.in_timezone("UTC").replace(hour=1, minute=0),
        timeout=60,
        **WAIT,
    )
"""
BACKFILLED = """
from datetime import datetime, timedelta

from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG
from airflow.timetables.interval import CronDataIntervalTimetable, DeltaDataIntervalTimetable
from airflow.timetables.trigger import CronTriggerTimetable

for name, schedule in [
    ("trigger", "0 6 * * *"),
    ("zurich", CronDataIntervalTimetable("@daily", "Europe/Zurich")),
    ("weekdays", CronDataIntervalTimetable("0 18 * * 1-5", "America/New_York")),
    ("windowed", CronTriggerTimetable("0 */8 * * *", timezone="America/New_York", interval=timedelta(days=1))),
    ("period", DeltaDataIntervalTimetable(timedelta(hours=10))),
]:
    dates = {"start_date": datetime(2025, 3, 8), "end_date": datetime(2025, 3, 29)}
    with DAG(name, schedule=schedule, is_paused_upon_creation=True, **dates):
        EmptyOperator(task_id="nothing")
"""
# Airflow takes seconds to start, so one process gives its own parser many command lines.
MANY_COMMANDS = """
import json, sys
from airflow.cli.cli_parser import get_parser

for words in json.loads(sys.argv[1]):
    print("NEXT COMMAND", flush=True)
    arguments = get_parser().parse_args(words)
    arguments.func(arguments)
"""


class Deployment:
    def __init__(self, home):
        self.home, self.dags = home, home / "dags"
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        settings = {
            "CORE__LOAD_EXAMPLES": "false",
            "CORE__DAGS_ARE_PAUSED_AT_CREATION": "false",
            "CORE__PARALLELISM": "1",
            "CORE__EXECUTION_API_SERVER_URL": f"http://127.0.0.1:{self.port}/execution/",
            "API__BASE_URL": f"http://127.0.0.1:{self.port}",
            "API_AUTH__JWT_SECRET": "for this test alone " * 4,
        }
        self.environment = os.environ | {f"AIRFLOW__{key}": value for key, value in settings.items()}
        self.environment |= {"AIRFLOW_HOME": str(home), "COLUMNS": "200"}

    def commands(self, *lines):
        """What each printed."""
        command = [sys.executable, "-c", MANY_COMMANDS, json.dumps(list(map(shlex.split, lines)))]
        done = subprocess.run(command, env=self.environment, capture_output=True, text=True, timeout=400, cwd=self.home)
        assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
        return done.stdout.split("NEXT COMMAND")[1:]

    @contextmanager
    def running(self, name, *arguments):
        with open(self.home / f"{name}.log", "w") as log:
            command = [sys.executable, "-m", "airflow", name, *arguments]
            process = subprocess.Popen(command, env=self.environment, stdout=log, stderr=log, start_new_session=True)
        try:
            yield process
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def is_listening(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def states(self):
        with closing(sqlite3.connect(self.home / "airflow.db", timeout=60)) as database:
            return dict(database.execute("select task_id, state from task_instance where dag_id = 'report'"))


def wait_until(condition, process):
    deadline = time.monotonic() + 300
    while not condition():
        assert process.poll() is None, f"{process.args} ended"
        assert time.monotonic() < deadline, f"{process.args} took too long"
        time.sleep(0.5)


@pytest.fixture(scope="module")
def deployment(tmp_path_factory):
    deployment = Deployment(tmp_path_factory.mktemp("airflow_home"))
    deployment.dags.mkdir()
    (deployment.dags / "sensors.py").write_text(SENSORS)
    (deployment.dags / "backfilled.py").write_text(BACKFILLED)
    deployment.commands("db migrate", "dags reserialize")
    return deployment


def test_a_sensor_that_matches_succeeds_and_one_that_misses_times_out(deployment):
    def finished():
        return len([state for state in deployment.states().values() if state in ("success", "failed")]) == 3

    address = ("--host", "127.0.0.1", "--port", str(deployment.port))
    with deployment.running("api-server", "--apps", "execution", "--workers", "1", *address) as server:
        wait_until(deployment.is_listening, server)
        with deployment.running("scheduler", "--skip-serve-logs") as scheduler:
            wait_until(finished, scheduler)
    assert deployment.states() == {"summer": "success", "advised": "success", "winter": "failed"}
    (log,) = deployment.home.glob("logs/dag_id=report/*/task_id=winter/*.log")
    assert "AirflowSensorTimeout" in log.read_text()
    assert "2025-07-01T00:00:00+00:00" in log.read_text()

    span = (deployment.dags, "--from", "2025-07-01", "--format", "json")
    statuses = {each["task"]: (each["status"], each["runs"]) for each in run_command("links", *span).json}
    assert statuses == {"summer": ("ok", 1), "advised": ("ok", 1), "winter": ("misses", 1)}
    (miss,) = [each for each in run_command("check", *span).json if each["code"] == "sensor-misses"]
    assert "asks for the logical date Tue 1 Jul 2025 00:00 UTC" in miss["message"]


def test_backfills_have_the_runs_of_a_dry_run(deployment):
    today = datetime.now(UTC).date()
    bounds = [
        ("2025-03-06", "2025-03-11"),
        ("2025-03-28T05:00", "2025-04-01T06:00"),
        ("2025-03-28T23:00:00+00:00", "2025-04-01T00:00:00+02:00"),
        (today - timedelta(days=4), today + timedelta(days=2)),
    ]
    ours, lines = [], []
    for name in ("trigger", "zurich", "weekdays", "windowed", "period"):
        for since, until in bounds:
            flags = f"--from-date {since} --to-date {until}"
            ours.append(("backfill", f"{deployment.dags}:{name}", *flags.split(), "--format", "json"))
            lines.append(f"backfill create --dag-id {name} {flags} --dry-run")
    before = [run_command(*each) for each in ours]
    advised = [each.err.partition("airflow backfill")[2].splitlines()[0] for each in before]
    printed = deployment.commands(*lines, *(f"backfill {each} --dry-run" for each in advised))
    after = [run_command(*each) for each in ours]
    for line, theirs, *predictions in zip(lines * 2, printed, before * 2, after * 2, strict=True):
        dates = [at(each) for each in re.findall(r"^\| (\d\S+ \S+)", theirs, re.MULTILINE)]
        # A window may close while Airflow is being asked.
        assert dates, line
        assert dates in [[at(run["logical_date"]) for run in each.json] for each in predictions], line
