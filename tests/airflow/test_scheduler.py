"""A real `airflow scheduler`, against what dagwhen predicts from the same DAG file."""

import os
import shlex
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import datetime

import pytest

from dagwhen.engine.prediction import Prediction
from dagwhen.engine.queries.manual_trigger import ManualTrigger, TriggerVia, manual_run
from dagwhen.engine.queries.rerun import rerun
from dagwhen.engine.rules.checker import switch_notes
from dagwhen.engine.switch_over import switch_over
from dagwhen.engine.timeline import StopReason
from dagwhen.engine.times.instants import HOUR, from_datetime
from dagwhen.tui.clock import real_time
from tests.support import at, sources_in

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("scheduler")]

# Every date is in the past, so the scheduler creates all of the runs at once, on whatever day this runs.
DAGS = """
from datetime import timedelta

import pendulum
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG
from airflow.timetables.interval import CronDataIntervalTimetable
from airflow.timetables.trigger import CronTriggerTimetable
from dateutil.relativedelta import relativedelta

from dagwhen.engine.plugin import CalendarCronTimetable, TradingCloseTimetable

NY = "America/New_York"
SIX = "0 6 * * *"

for name, schedule, start, end in [
    ("close_of_day", TradingCloseTimetable(exchange="XNYS"), (11, 24), (12, 2)),
    ("month_end", TradingCloseTimetable(exchange="XNYS", on="last of month", close="market"), (8, 1), (12, 1)),
    ("t_plus_1", TradingCloseTimetable(exchange="XNYS,XLON", delay="T+1 07:00"), (8, 21), (8, 28)),
    ("expiry", CalendarCronTimetable("0 16 * * 5#3", exchange="XNYS", if_closed="before"), (3, 1), (6, 1)),
    ("trigger", SIX, (11, 1), (11, 5)),
    ("interval", CronDataIntervalTimetable(SIX, NY), (11, 1), (11, 5)),
    ("windowed", CronTriggerTimetable(SIX, timezone=NY, interval=timedelta(days=1)), (11, 1), (11, 5)),
    ("stalls", CronDataIntervalTimetable("0 * 3,31 * *", NY), (10, 31, 21), (11, 5)),
    ("month_back", CronTriggerTimetable(SIX, timezone="UTC", interval=relativedelta(months=1)), (3, 26), (4, 3)),
    {switched},
]:
    first, last = pendulum.datetime(2025, *start, tz=NY), pendulum.datetime(2025, *end, tz=NY)
    with DAG(name, schedule=schedule, start_date=first, end_date=last, catchup=True):
        EmptyOperator(task_id="nothing")
"""
BEFORE = '("switched", CronDataIntervalTimetable(SIX, NY), (6, 1), (6, 4))'
AFTER = '("switched", CronTriggerTimetable(SIX, timezone=NY, interval=timedelta(days=2)), (6, 1), (6, 9))'
MANUAL_DATE = "2025-11-29T15:00:00+00:00"


class Deployment:
    def __init__(self, home):
        self.home, self.file = home, home / "dags" / "schedules.py"
        self.file.parent.mkdir()

    def airflow(self, *arguments):
        settings = {
            "CORE__LOAD_EXAMPLES": "false",
            "CORE__DAGS_ARE_PAUSED_AT_CREATION": "false",
            "CORE__PARALLELISM": "1",
            "CORE__MIN_SERIALIZED_DAG_UPDATE_INTERVAL": "0",
            "SCHEDULER__SCHEDULER_IDLE_SLEEP_TIME": "0.01",
        }
        environment = os.environ | {f"AIRFLOW__{key}": value for key, value in settings.items()}
        environment["AIRFLOW_HOME"] = str(self.home)
        command = [sys.executable, "-m", "airflow", *arguments]
        done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=600, cwd=self.home)
        assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]

    def deploy(self, switched):
        self.file.write_text(DAGS.format(switched=switched))
        self.airflow("dags", "reserialize")
        self.airflow("scheduler", "--skip-serve-logs", "-n", "25")
        return {spec.name: Prediction.of(spec, real_time()) for spec in sources_in(self.file)}

    def rows(self, columns, dag_id, run_type="scheduled"):
        with closing(sqlite3.connect(self.home / "airflow.db")) as database:
            query = f"select {columns} from dag_run where dag_id = ? and run_type = ? order by run_after"
            return database.execute(query, (dag_id, run_type)).fetchall()

    def runs(self, dag_id, run_type="scheduled"):
        rows = self.rows("run_id, run_after, logical_date, data_interval_start, data_interval_end", dag_id, run_type)
        return [
            (run_id, *(text and from_datetime(datetime.fromisoformat(text)) for text in times))
            for run_id, *times in rows
        ]


@pytest.fixture(scope="module")
def deployed(tmp_path_factory):
    deployment = Deployment(tmp_path_factory.mktemp("airflow_home"))
    deployment.airflow("db", "migrate")
    return deployment, deployment.deploy(BEFORE)


def predicted(prediction):
    return [
        (prediction.run_id(run), run.run_after, run.start, run.start, run.end) for run in prediction.timeline.runs()
    ]


def test_the_plugin_reads_close_to_close(deployed):
    deployment, predictions = deployed
    stored = deployment.runs("close_of_day")
    assert [(end - start) // HOUR for *_, start, end in stored] == [24, 24, 48, 72]
    assert stored == predicted(predictions["close_of_day"])
    assert deployment.rows("state", "close_of_day") == [("success",)] * 4


@pytest.mark.parametrize(
    ("dag_id", "created"),
    [
        ("month_end", ["09-30T20:00", "10-31T20:00", "11-28T18:00"]),
        ("t_plus_1", ["08-26T11:00", "08-27T11:00", "08-28T11:00"]),
        ("expiry", ["03-21T20:00", "04-17T20:00", "05-16T20:00"]),
    ],
)
def test_the_plugin_runs_business_calendars(deployed, dag_id, created):
    deployment, predictions = deployed
    stored = deployment.runs(dag_id)
    assert [run_after for _, run_after, *_ in stored] == [at(f"2025-{each}Z") for each in created]
    assert stored == predicted(predictions[dag_id])
    assert deployment.rows("state", dag_id) == [("success",)] * 3


@pytest.mark.parametrize("dag_id", ["trigger", "interval", "windowed"])
def test_both_readings_and_a_trigger_with_an_interval(deployed, dag_id):
    deployment, predictions = deployed
    assert len(deployment.runs(dag_id)) == 4
    assert deployment.runs(dag_id) == predicted(predictions[dag_id])


@pytest.mark.parametrize("dag_id", ["stalls", "month_back"])
def test_the_scheduler_stops_where_a_stall_is_predicted(deployed, dag_id):
    deployment, predictions = deployed
    assert deployment.runs(dag_id) == predicted(predictions[dag_id])
    assert predictions[dag_id].timeline.end.cause is StopReason.STALL


@pytest.mark.parametrize(
    ("dag_id", "date"), [("close_of_day", MANUAL_DATE), ("interval", MANUAL_DATE), ("trigger", None)]
)
def test_manual_triggers_by_the_cli(deployed, dag_id, date):
    deployment, predictions = deployed
    deployment.airflow("dags", "trigger", dag_id, *(["--logical-date", date] if date else []))
    ((run_id, run_after, *stored),) = deployment.runs(dag_id, "manual")
    run = manual_run(predictions[dag_id], ManualTrigger(run_after, TriggerVia.CLI, date and at(date)))
    assert [run_id, *stored] == [run.run_id, run.logical_date, *(run.window or (None, None))]


def test_the_advised_command_clears_just_that_run(deployed):
    deployment, predictions = deployed
    advice = rerun(predictions["windowed"], predictions["windowed"].timeline.run(3))
    deployment.airflow(*shlex.split(advice.clear_command)[1:], "--yes")
    assert [run_id for run_id, cleared in deployment.rows("run_id, clear_number", "windowed") if cleared] == [
        advice.run_id
    ]


def test_a_switch_onto_a_logical_date_in_use_creates_no_run(deployed):
    deployment, predictions = deployed
    before = deployment.runs("switched")
    switch = switch_over(predictions["switched"], deployment.deploy(AFTER)["switched"], real_time())
    assert {note.code for note in switch_notes(switch)} == {"date-taken", "stall"}
    assert deployment.runs("switched") == before + predicted(switch.after) == before
