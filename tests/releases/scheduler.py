"""A release's own scheduler and `airflow dags trigger`: the runs' ids, and which of them have no tasks."""

import sqlite3
from contextlib import closing
from datetime import datetime

from dagwhen.engine.project.project import LoadRequest, SourcePath
from dagwhen.engine.project.source_argument import read_project
from dagwhen.engine.queries.manual_trigger import ManualTrigger, TriggerVia, manual_run
from dagwhen.engine.rules.checker import run_notes
from dagwhen.engine.times.instants import from_datetime
from dagwhen.tui.clock import real_time
from tests.support import at

DAGS = """
from datetime import timedelta

import pendulum
from airflow import DAG
from {operators}.empty import EmptyOperator
from airflow.timetables.trigger import CronTriggerTimetable


def june(day):
    return pendulum.datetime(2025, 6, day, tz="Europe/Zurich")


DATES = {{"start_date": june(1), "end_date": june(6), "catchup": True}}

with DAG("bare", schedule="0 6 * * *", **DATES):
    EmptyOperator(task_id="nothing")

with DAG("period", schedule=timedelta(hours=36), **DATES):
    EmptyOperator(task_id="nothing")

with DAG("looks_back", schedule=CronTriggerTimetable("0 6 * * *", timezone="UTC", interval=timedelta(days=1)), **DATES):
    EmptyOperator(task_id="nothing")

with DAG("late_tasks", schedule="0 6 * * *", default_args={{"start_date": june(3)}}, **DATES):
    EmptyOperator(task_id="nothing")
"""
TRIGGERS = ("2025-05-20T10:00:00+00:00", "2025-06-03T10:00:00+00:00", "2025-06-20T10:00:00+00:00")


def stored_runs(airflow, name, run_type):
    """(id, whether it has no tasks, logical date, window start, window end), and when it was asked for."""
    date, asked = ("execution_date", "queued_at") if airflow.release < "3" else ("logical_date", "run_after")
    tasks = "select * from task_instance t where t.dag_id = r.dag_id and t.run_id = r.run_id"
    query = (
        f"select run_id, not exists ({tasks}), {date}, data_interval_start, data_interval_end, {asked} "
        f"from dag_run r where dag_id = ? and run_type = ? order by {date}"
    )
    with closing(sqlite3.connect(airflow.home / "airflow.db")) as database:
        rows = database.execute(query, (name, run_type)).fetchall()
    return [(*row[:2], *(from_datetime(datetime.fromisoformat(text)) for text in row[2:])) for row in rows]


def compare(airflow):
    old = airflow.release < "3"
    file = airflow.home / "dags" / "schedules.py"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(DAGS.format(operators="airflow.operators" if old else "airflow.providers.standard.operators"))
    for command in (["db", "migrate"], ["dags", "reserialize"], ["scheduler", "--skip-serve-logs", "-n", "20"]):
        airflow.run("-m", "airflow", *command)
    project = read_project(LoadRequest(real_time(), (SourcePath(file),), {"airflow": airflow.release}))
    predictions = {spec.name: project.prediction(spec) for spec in project.specs}
    pairs = [
        (
            [
                (each.run_id(run), "no-tasks" in run_notes(each).codes(run), run.start, run.start, run.end)
                for run in each.timeline.runs()
            ],
            [row[:-1] for row in stored_runs(airflow, name, "scheduled")],
        )
        for name, each in predictions.items()
    ]
    for date in TRIGGERS:
        airflow.run("-m", "airflow", "dags", "trigger", "bare", "-e" if old else "-l", date)
    for date, (*row, asked) in zip(TRIGGERS, stored_runs(airflow, "bare", "manual"), strict=True):
        run = manual_run(predictions["bare"], ManualTrigger(asked, TriggerVia.CLI, at(date)))
        idle = any(note.code == "no-tasks" for note in run.notes)
        pairs.append(([(run.run_id, idle, run.logical_date, *run.window)], [tuple(row)]))
    differences = [f"dagwhen has {mine}\n    Airflow has {real}" for mine, real in pairs if mine != real]
    return f"{sum(len(real) for _, real in pairs)} runs of its scheduler and its CLI", differences
