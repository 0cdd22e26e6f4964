"""What differs between releases. `python -m tests.releases` compares the same rules with real installs."""

import pytest

from dagwhen.engine.queries.manual_trigger import ManualTrigger, TriggerVia, manual_run
from dagwhen.engine.rules.checker import schedule_notes
from dagwhen.engine.switch_over import switch_over
from dagwhen.engine.times.formatting import iso
from tests.support import at, first_runs, prediction

EVENTS = {"events": "2026-01-05; 2027-01-05; 2027-06-05", "start": "2026-06-01", "end": "2027-02-01"}
MONTHLY = {"every": "1mo", "reading": "interval", "start": "2024-11-25T17:15Z", "now": "2025-03-30T17:15Z"}
YEARLY = {"every": "14mo", "reading": "interval", "now": "2025-03-30T17:15Z"}
SIX = {"cron": "0 6 * * *", "reading": "trigger", "now": "2026-11-04T12:00Z"}


@pytest.mark.parametrize(
    ("airflow", "stated", "starts"),
    [
        ("2.8.0", EVENTS, ["2026-01-05T00:00", "2027-01-05T00:00"]),
        ("2.8.1", EVENTS, ["2027-01-05T00:00"]),
        ("3.3.0", MONTHLY, ["2025-02-13T00:00", "2025-03-13T00:00"]),
        ("3.3.1", MONTHLY, ["2025-02-25T17:15", "2025-03-25T17:15"]),
        ("2.10", YEARLY, ["2023-07-09T00:00", "2024-09-09T00:00"]),
        ("2.11", SIX, ["2026-11-04T06:00", "2026-11-05T06:00"]),
        ("3.0", SIX, ["2026-11-05T06:00", "2026-11-06T06:00"]),
        ("2.11", {"cron": "@once"}, ["2026-12-25T12:00"]),
        ("3.0", {"cron": "@once"}, []),
        ("3.0", {"cron": "@once", "start": "2026-01-01"}, ["2026-01-01T00:00"]),
        ("3.1", {"cron": "@once"}, ["2026-12-25T12:00"]),
    ],
)
def test_the_first_windows_with_catchup_off(airflow, stated, starts):
    schedule = prediction(**stated, catchup=False, airflow=airflow)
    assert [iso(run.start)[:16] for run in first_runs(schedule, 2)] == starts


def test_once_without_a_start_says_why_it_never_runs_on_3_0():
    schedule = prediction("@once", airflow="3.0")
    assert [(note.code, "start date" in note.message) for note in schedule_notes(schedule)] == [("never-fires", True)]


@pytest.mark.parametrize(("airflow", "day"), [("2.8", 1), ("3.1.8", 1), ("3.2.0", 2), ("3", 2)])
def test_a_scheduled_runs_id(airflow, day):
    schedule = prediction("@daily", reading="interval", start="2026-11-01", catchup=True, airflow=airflow)
    assert schedule.run_id(schedule.timeline.run(1)) == f"scheduled__2026-11-0{day}T00:00:00+00:00"


@pytest.mark.parametrize(
    ("airflow", "via", "named_for", "run_after"),
    [
        ("2.10", "api", "03T09", "04T12"),
        ("3.1.0", "api", "04T12", "03T06"),
        ("3.1.1", "api", "03T06", "03T06"),
        ("3.1.6", "cli", "04T12", "04T12"),
        ("3.1.7", "api", "04T12", "04T12"),
    ],
)
def test_a_manual_runs_id_and_run_after(airflow, via, named_for, run_after):
    schedule = prediction("0 6 * * *", reading="interval", catchup=False, airflow=airflow)
    run = manual_run(schedule, ManualTrigger(at("2026-11-04T12:00Z"), TriggerVia(via), at("2026-11-03T09:00Z")))
    assert (run.run_id, run.run_after) == (f"manual__2026-11-{named_for}:00:00+00:00", at(f"2026-11-{run_after}:00Z"))


@pytest.mark.parametrize(
    ("airflow", "old", "first"),
    [
        ("2.10", "30 * * * *", "2026-05-04"),  # It is created, and reads again what the old runs read.
        ("3.3.2", "30 * * * *", "2026-05-05"),
        ("3.1", "@hourly", "2026-05-05"),  # The scheduler passes over the date in use.
        ("3.2.2", "@hourly", None),  # It goes back to the run that holds the date, for ever.
    ],
)
def test_a_switch_to_a_window_that_opens_before_the_last_one(airflow, old, first):
    shared = {"reading": "interval", "start": "2026-05-01", "catchup": True, "airflow": airflow}
    switch = switch_over(prediction(old, **shared), prediction("@daily", **shared), at("2026-05-04T05:45Z"))
    run = switch.after.timeline.run(1)
    assert (run and iso(run.start)[:10]) == first


@pytest.mark.parametrize(
    ("stated", "lacked"),
    [
        ({"every": "1h", "reading": "trigger"}, "DeltaTriggerTimetable"),
        ({"cron": "@daily; 0 6 * * *"}, "MultipleCronTriggerTimetable"),
        ({"cron": "@daily", "run_within": "1h"}, "run_immediately"),
    ],
)
def test_what_a_release_lacks_is_answered_with_an_assumption(stated, lacked):
    assert lacked in " ".join(prediction(**stated, catchup=False, airflow="2.10").assumptions)
    assert prediction(**stated, airflow="3.0").assumptions == ()
