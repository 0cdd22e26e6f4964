"""A fix for a DAG in dag-factory's YAML can be pasted there."""

import re

import pytest

from dagwhen.engine.queries.check import check_project
from dagwhen.engine.rules.checker import TypedSpan
from tests.projects import project
from tests.support import first_runs

EMPTY = "operator: airflow.operators.empty.EmptyOperator"
SENSOR = "operator: airflow.sensors.external_task.ExternalTaskSensor\n      external_dag_id: up\n      "


def dag(name, schedule, task=EMPTY, start="start_date: 2026-01-01", zone="UTC"):
    head = f"{name}:\n  schedule: {schedule}\n  default_args:\n    {start}\n    timezone: {zone}\n"
    return f"{head}  tasks:\n    t:\n      {task}\n"


def fixes(folder, text, code):
    folder({"a.yml": text})
    return [each.note.fix for each in check_project(project("a.yml"), TypedSpan()) if each.code == code]


@pytest.mark.parametrize(
    ("cron", "line"),
    [
        ("0 4 * * *", "execution_delta: 3 hours"),
        ("30 2 * * *", "execution_delta: 90 minutes"),
        ("0 1 * * *", "execution_delta: 0 days"),
    ],
)
def test_a_delta_is_in_one_unit(folder, cron, line):
    text = dag("up", "0 1 * * *") + dag("down", cron, SENSOR + "execution_delta: 7 minutes")
    assert fixes(folder, text, "sensor-misses") == [f"{line} fits every run."]
    assert fixes(folder, text.replace("execution_delta: 7 minutes", line), "sensor-misses") == []


@pytest.mark.parametrize(
    ("cron", "zone", "said"),
    [
        ("0 0 * * *", "UTC", "An execution_date_fn that returns its date + timedelta(hours=1) fits every run"),
        ("0 4 * * *", "Europe/Zurich", "an execution_date_fn that names the function lambda date: "),
    ],
)
def test_what_dag_factory_cannot_be_told_takes_a_function(folder, cron, zone, said):
    text = dag("up", "0 1 * * *") + dag("down", cron, SENSOR + "execution_delta: 2 hours", zone=zone)
    (fix,) = fixes(folder, text, "sensor-misses")
    assert said in fix
    assert not re.search(r"execution_\w+=", fix)


@pytest.mark.parametrize(
    ("schedule", "back", "line"),
    [
        ("0 3 * * *", "2 days", "start_date: 2026-12-23"),
        ("{__type__: datetime.timedelta, hours: 5}\n  catchup: true", "3 hours", "start_date: 2026-12-24 21:00:00"),
    ],
)
def test_a_fixed_start_leaves_the_runs_where_they_are(folder, schedule, back, line):
    def runs():
        read = project("a.yml")
        return first_runs(read.prediction(read.specs[0]), 3)

    (fix,) = fixes(folder, dag("a", schedule, start=f"start_date: {back}", zone="Asia/Tokyo"), "moving-start")
    before = runs()
    assert fix.endswith(f": {line}.")
    assert fixes(folder, dag("a", schedule, start=line, zone="Asia/Tokyo"), "moving-start") == []
    assert runs() == before
