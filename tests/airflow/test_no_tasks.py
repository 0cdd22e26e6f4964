"""Runs that turn green without a task, by each route into real Airflow."""

import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from dagwhen.engine.project.project import LoadRequest, SourcePath
from dagwhen.engine.project.source_argument import read_project
from dagwhen.engine.queries.manual_trigger import ManualTrigger, TriggerVia, manual_run
from dagwhen.engine.rules.checker import run_notes
from tests.releases.environment import SETTINGS
from tests.releases.scheduler import DAGS
from tests.support import CLOCK, at

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("no_tasks")]

# One process for every step, since starting Airflow is most of the cost of each.
STEPS = """
import contextlib, json, sys
from airflow.cli.cli_parser import get_parser

def airflow(*words):
    arguments = get_parser().parse_args(words)
    arguments.func(arguments)

airflow("db", "migrate")
airflow("dags", "reserialize")

from airflow.api_fastapi.app import create_app
from fastapi.testclient import TestClient

with TestClient(create_app("core")) as client:
    token = {"Authorization": "Bearer " + client.get("/auth/token").json()["access_token"]}
    for name, (dag_id, via, date) in json.loads(sys.argv[1]).items():
        if via == "api":
            body = {"dag_run_id": name, "logical_date": date}
            client.post(f"/api/v2/dags/{dag_id}/dagRuns", json=body, headers=token).raise_for_status()
        else:
            with contextlib.suppress(ValueError):
                airflow("dags", "trigger", dag_id, "--run-id", name, *(["--logical-date", date] if date else []))
airflow("scheduler", "--skip-serve-logs", "-n", "20")
"""
DATES = {"early": "2025-05-20T10:00", "between": "2025-06-02T10:00", "inside": "2025-06-04T10:00"}
DATES |= {"late": "2025-06-20T10:00", "dateless": None}
TRIGGERS = {
    f"{dag_id}-{via}-{name}": (dag_id, via, date and f"{date}:0{second}+00:00")
    for dag_id in ("bare", "late_tasks")
    for second, via in enumerate(TriggerVia)
    for name, date in DATES.items()
}


@pytest.fixture(scope="module")
def deployed(tmp_path_factory):
    home = tmp_path_factory.mktemp("airflow_home")
    file = home / "dags" / "schedules.py"
    file.parent.mkdir()
    file.write_text(DAGS.format(operators="airflow.providers.standard.operators"))
    settings = SETTINGS | {"CORE__SIMPLE_AUTH_MANAGER_ALL_ADMINS": "true"}
    variables = os.environ | {f"AIRFLOW__{key}": text for key, text in settings.items()} | {"AIRFLOW_HOME": str(home)}
    command = [sys.executable, "-c", STEPS, json.dumps(TRIGGERS)]
    done = subprocess.run(command, env=variables, capture_output=True, text=True, timeout=500, cwd=home)
    assert done.returncode == 0, done.stderr[-3000:]
    tasks = "select * from task_instance t where t.dag_id = r.dag_id and t.run_id = r.run_id"
    with closing(sqlite3.connect(home / "airflow.db")) as database:
        rows = database.execute(f"select dag_id, run_id, state, not exists ({tasks}) from dag_run r").fetchall()
    project = read_project(LoadRequest(CLOCK, (SourcePath(file),)))
    return {row[:2]: row[2:] for row in rows}, {spec.name: project.prediction(spec) for spec in project.specs}


@pytest.mark.parametrize(("dag_id", "count"), [("bare", 0), ("looks_back", 1), ("late_tasks", 2)])
def test_scheduled_runs(deployed, dag_id, count):
    stored, predictions = deployed
    schedule = predictions[dag_id]
    noted = {schedule.run_id(run): "no-tasks" in run_notes(schedule).codes(run) for run in schedule.timeline.runs()}
    assert {run_id: stored[dag_id, run_id] for run_id in noted} == {key: ("success", noted[key]) for key in noted}
    assert sum(noted.values()) == count


@pytest.mark.parametrize("run_id", TRIGGERS)
def test_manual_runs(deployed, run_id):
    stored, predictions = deployed
    dag_id, via, date = TRIGGERS[run_id]
    run = manual_run(predictions[dag_id], ManualTrigger(CLOCK, via, date and at(date), dateless=date is None))
    idle = any(note.code == "no-tasks" for note in run.notes)
    assert stored.get((dag_id, run_id)) == (None if run.refused else ("success", idle))
