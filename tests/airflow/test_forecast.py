"""`dagwhen forecast` against Airflow's own scheduler, run with a simulated clock."""

import json
import os
import subprocess
import sys
from datetime import datetime
from pathlib import Path

import pytest

from tests.support import run_command

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("forecast")]

DAGS = """
from datetime import timedelta

import pendulum
from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator
from airflow.providers.standard.sensors.external_task import ExternalTaskSensor
from airflow.sdk import DAG, Asset
from airflow.timetables.interval import CronDataIntervalTimetable, DeltaDataIntervalTimetable
from airflow.timetables.trigger import DeltaTriggerTimetable

HOUR = timedelta(hours=1)
A, B = Asset("a"), Asset("b")


def make(name, schedule, outlets=(), waits=(), starts=None, soft_fail=False, **more):
    with DAG(name, schedule=schedule, start_date=pendulum.datetime(2025, 3, 3), **more):
        work = BashOperator(task_id="work", bash_command="true", outlets=list(outlets))
        for upstream, delta, timeout in waits:
            ExternalTaskSensor(
                task_id=upstream,
                external_dag_id=upstream,
                execution_delta=delta * HOUR,
                timeout=timeout * HOUR,
                soft_fail=soft_fail,
            ) >> work
        if starts:
            work >> TriggerDagRunOperator(task_id="start", trigger_dag_id=starts)


make("skips", CronDataIntervalTimetable("0 * * * *", "UTC"), max_active_runs=1)
make("two_at_once", "0 * * * *", max_active_runs=2)
make("catches_up", "0 */2 * * *", max_active_runs=1, catchup=True)
make("period", DeltaTriggerTimetable(HOUR), max_active_runs=1)
make("period_windows", DeltaDataIntervalTimetable(HOUR), max_active_runs=1)
make("capped", "0 1,4 * * *", dagrun_timeout=HOUR)
make("makes_a", "0 1,2,3,6 * * *", outlets=[A])
make("makes_b", "0 4 * * *", outlets=[B])
make("on_both", [A, B])
make("on_either", A | B, max_active_runs=1)
make("waits", "0 5 * * *", waits=[("makes_b", 1, 3)], starts="triggered")
make("triggered", None)
make("gives_up", "0 4 * * *", waits=[("makes_b", 0, 1), ("catches_up", 0, 6)])
make("after_a_failure", "0 1 * * *", waits=[("capped", 0, 2)])
make("lenient", "0 1 * * *", waits=[("capped", 0, 2)], soft_fail=True)
"""
MINUTES = {
    "skips": 100,
    "two_at_once": 170,
    "catches_up": 150,
    "period": 140,
    "period_windows": 140,
    "capped": 80,
    "makes_a": 20,
    "makes_b": 90,
    "on_both": 10,
    "on_either": 150,
    "waits": 30,
    "triggered": 10,
    "gives_up": 10,
    "after_a_failure": 10,
    "lenient": 10,
}
START, END = "2025-03-03T00:00:00+00:00", "2025-03-03T10:00:00+00:00"


def minute(text):
    return text and datetime.fromisoformat(text).strftime("%d %H:%M")


@pytest.fixture(scope="module")
def both(tmp_path_factory):
    """The runs that have ended by END, for each DAG: Airflow's, and the forecast's."""
    home = tmp_path_factory.mktemp("airflow_home")
    (home / "dags").mkdir()
    (home / "dags" / "jobs.py").write_text(DAGS)
    settings = {"AIRFLOW__CORE__LOAD_EXAMPLES": "false", "AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION": "false"}
    command = [sys.executable, Path(__file__).with_name("moved_clock.py"), START, END, json.dumps(MINUTES)]
    done = subprocess.run(
        command, env=os.environ | settings | {"AIRFLOW_HOME": str(home)}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr[-3000:]
    takes = [word for name, minutes in MINUTES.items() for word in ("--takes", f"{name}={minutes}m")]
    simulated = run_command("forecast", home / "dags", *takes, "--now", START, "--to", END, "--format", "json").json
    fields = ("schedule", "outcome", "run_after", "started", "ended")
    sides = json.loads(done.stdout.splitlines()[-1]), [[run[field] for field in fields] for run in simulated]
    return [
        {
            name: [
                (state, *map(minute, times))
                for dag, state, *times in side
                if dag == name and times[-1] and minute(times[-1]) <= minute(END)
            ]
            for name in MINUTES
        }
        for side in sides
    ]


@pytest.mark.parametrize("name", MINUTES)
def test_each_run_is_due_starts_and_ends_when_airflows_does(both, name):
    real, predicted = both
    assert real[name]
    assert predicted[name] == real[name]
