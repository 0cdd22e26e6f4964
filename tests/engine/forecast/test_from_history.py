"""A forecast whose durations and starting point come from a run history."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.projects import dag, sensor
from tests.support import run_command

FIRST = datetime(2026, 12, 2, tzinfo=UTC)
HEADER = "dag_id,run_id,state,execution_date,data_interval_start,data_interval_end,start_date,end_date"


def row(name, day, hour, minutes, state="success"):
    """The daily run that is due on this day, counted from FIRST."""
    due = FIRST + timedelta(days=day, hours=hour)
    date, ended = due - timedelta(days=1), "" if state == "running" else due + timedelta(minutes=minutes)
    return f"{name},scheduled__{date.isoformat()},{state},{date},{date},{due},{due},{ended}"


@pytest.fixture
def simulated(folder):
    def play(rows, now, *more):
        folder(
            {
                ".dagwhen.toml": 'airflow = "2.10"',
                "dags/a.py": dag("ingest", "'0 1 * * *'", "catchup=False, max_active_runs=1"),
                "dags/b.py": dag("report", "'0 2 * * *'", "catchup=False", sensor("ingest", 1)),
                "runs.csv": "\n".join([HEADER, *rows]),
            }
        )
        flags = ("--history", "runs.csv", "--now", now, "--to", "+23h", "--format", "json")
        runs = run_command("forecast", "dags", *flags, *more).json
        fields = ("run_after", "ended", "bad_day_ended")
        return [(run["schedule"], run["outcome"], *(run[each] and run[each][8:16] for each in fields)) for run in runs]

    return play


# ingest usually takes 2 h, and twice took 4 h. report works for 30 min once ingest has ended.
LENGTHS = [120] * 4 + [240] * 2 + [120] * 4
TEN_DAYS = [
    each
    for day, length in enumerate(LENGTHS)
    for each in (row("ingest", day, 1, length), row("report", day, 2, length - 30))
]


def test_durations_leave_out_the_wait_for_sensors_and_give_a_bad_day(simulated):
    assert simulated(TEN_DAYS, "2026-12-11T12:00Z") == [
        ("ingest", "success", "12T01:00", "12T03:00", "12T05:00"),
        ("report", "success", "12T02:00", "12T03:30", "12T05:30"),
    ]


def test_a_stated_duration_wins(simulated):
    assert simulated(TEN_DAYS, "2026-12-11T12:00Z", "--takes", "ingest=90m")[1][3:] == ("12T03:00", "12T03:00")


def test_a_failed_run_is_not_measured(simulated):
    rows = [row("ingest", 0, 1, 60), row("ingest", 1, 1, 1, "failed"), row("ingest", 2, 1, 1, "failed")]
    assert simulated(rows, "2026-12-04T12:00Z")[0][3] == "05T02:00"


@pytest.mark.parametrize("last", [row("ingest", 10, 1, 0, "running"), row("ingest", 10, 1, 300)])
def test_a_run_that_is_active_now_is_played_on_and_waited_for(simulated, last):
    runs = simulated([*TEN_DAYS, last], "2026-12-12T01:30Z")
    assert [each[:4] for each in runs] == [
        ("ingest", "success", "12T01:00", "12T03:00"),
        ("report", "success", "12T02:00", "12T03:30"),
    ]


def test_a_sensor_on_a_run_that_failed_before_now_times_out(simulated):
    runs = simulated([*TEN_DAYS, row("ingest", 10, 1, 5, "failed")], "2026-12-12T01:30Z")
    assert runs[-1][:4] == ("report", "failed", "12T02:00", "19T02:00")
