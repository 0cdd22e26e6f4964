import csv
import io

import pytest

from dagwhen.engine.queries.which import run_with_id
from tests.projects import dag, project, reads, sensor
from tests.support import run_command

TIMETABLE = "CronPartitionTimetable('0 6 * * *', timezone='Europe/Zurich', run_offset=-1, key_format='%d,%m')"
HEAD = "from airflow.sdk import CronPartitionTimetable\n"


@pytest.fixture(autouse=True)
def dags(folder):
    by_day = dag("by_day", TIMETABLE, "catchup=True", start="datetime(2026, 3, 28)")
    folder({"dags/a.py": HEAD + by_day, "dags/b.py": dag("waits", body=f"{sensor('by_day', 0)}; {reads('ds')}")})


def command(*arguments):
    return run_command(*arguments, "--now", "2026-04-01")


def test_its_runs_have_a_key_and_no_dates():
    first, second = command("runs", "dags/a.py", "-n", 2, "--format", "json").json
    assert (first["run_after"], first["partition_key"]) == ("2026-03-28T06:00:00+01:00", "27,03")
    assert (second["run_id"], second["partition_key"]) == ("scheduled__2026-03-29T04:00:00+00:00__28,03", "28,03")
    assert {first[name] for name in ("logical_date", "data_interval_start", "hours", "ds")} == {None}


def test_the_key_is_the_last_column_and_empty_for_other_schedules():
    rows = list(csv.reader(io.StringIO(command("runs", "dags", "-n", 1, "--format", "csv").out)))
    assert [(len(row), row[-1]) for row in rows] == [(11, "partition_key"), (11, "27,03"), (11, "")]


def test_the_forecast_gives_its_runs_no_dates():
    run = command("forecast", "dags/a.py", "--format", "json").json[0]
    assert (run["logical_date"], run["data_interval_end"], run["partition_key"]) == (None, None, "31,03")


def test_a_sensor_on_it_is_unchecked_and_no_rule_speaks_of_its_dates():
    found = {(each["schedule"], each["code"]) for each in command("check", "dags", "--format", "json").json}
    assert ("waits", "sensor-unchecked") in found
    assert not [code for name, code in found if name == "by_day"]


def test_a_run_is_found_by_the_id_that_airflow_gives_it():
    typed = "scheduled__2026-03-29T04:00:00+00:00__28,03__a1B2c3D4"
    loaded = project("dags/a.py")
    assert run_with_id(loaded.prediction(loaded.specs[0]), typed).position == 2


@pytest.mark.parametrize("flags", [("--partition-offset", "1.5"), ("--partition-key", "%99999d"), ("--interval", "1h")])
def test_bad_settings_are_refused(flags):
    assert command("runs", "dags/a.py", *flags).status == 2
