"""The rules of each kind of schedule, as small tables."""

import pytest

from dagwhen.engine.queries.manual_trigger import ManualTrigger, TriggerVia, manual_run
from dagwhen.engine.rules.checker import run_notes, schedule_notes
from dagwhen.engine.rules.stalls import why_no_more_runs
from dagwhen.engine.timeline import StopReason
from dagwhen.engine.times.instants import HOUR
from tests.support import NEW_YORK, at, first_runs, local, prediction, windows

NYSE = {"exchange": "XNYS", "start": "2026-11-23", "catchup": True}
SIX = {"cron": "0 6 * * *", "start": "2026-11-01", "catchup": True}


def hours(schedule, count, since=None):
    return [(run.end - run.start) / HOUR for run in first_runs(schedule, count, since)]


@pytest.mark.parametrize(
    ("stated", "first_created", "start", "logical_date"),
    [
        ({}, "01", "04", "04"),
        ({"reading": "interval"}, "02", "03", "03"),
        ({"interval": "1d"}, "01", "03", "03"),
        ({"interval": "1d", "logical_date_at": "fire-time"}, "01", "03", "04"),
        ({"airflow": 2}, "02", "03", "03"),
    ],
)
def test_one_cron_and_its_readings(stated, first_created, start, logical_date):
    schedule = prediction(**SIX, **stated)
    (run,) = first_runs(schedule, 1, since="2026-11-04")
    instants = schedule.timeline.run(1).run_after, run.start, run.end, schedule.logical_date(run)
    assert instants == tuple(at(f"2026-11-{day}T06:00Z") for day in (first_created, start, "04", logical_date))
    assert schedule.run_id(run) == f"scheduled__2026-11-{'03' if 'airflow' in stated else '04'}T06:00:00+00:00"


@pytest.mark.parametrize(
    ("stated", "expected"),
    [
        ({}, [24, 24, 48, 72, 24]),
        ({"close": "market"}, [24, 24, 45, 75, 24]),
        ({"close": "market+30m", "tz": "Europe/London"}, [24, 24, 45, 75, 24]),
        ({"holidays": "2026-11-27"}, [24, 24, 120, 24, 24]),
        ({"exchange": None, "holidays": "2026-11-26"}, [24, 24, 48, 72, 24]),
        ({"end": "2026-11-28"}, [24, 24, 48]),
        ({"end": "2026-11-28", "builtin_bounds": True}, [24, 24, 48, 72]),
        ({"catchup": False, "now": "2026-11-28 10:00"}, [72, 24, 24, 24, 24]),
        ({"catchup": False, "now": "2026-11-28 10:00", "builtin_bounds": True}, [48, 72, 24, 24, 24]),
        ({"catchup": False, "last_run": "2026-11-24 18:00"}, [24, 48, 72, 24, 24]),
        ({"exchange": "XSAU"}, [24, 24, 24, 72, 24]),
        ({"exchange": "24/7", "close": "market"}, [24] * 5),
    ],
    ids=str,
)
def test_trading_close_over_thanksgiving(stated, expected):
    assert hours(prediction(**NYSE | stated), 5) == expected


def test_trading_close_keeps_to_the_wall_clock():
    assert windows(prediction(**NYSE), 1, since="2027-03-15") == [("2027-03-12T18:00-05:00", "2027-03-15T18:00-04:00")]


@pytest.mark.parametrize("builtin_bounds", [False, True])
def test_trading_days_are_never_guessed(builtin_bounds):
    stated = {"exchange": "XSAU", "builtin_bounds": builtin_bounds}
    ending = prediction(**stated, start="2029-12-26", catchup=True)
    assert local(ending, first_runs(ending, 99)[-1].end) == "2029-12-31T18:00+03:00"
    assert "XSAU" in why_no_more_runs(ending)
    assert ending.timeline.end.cause is StopReason.CALENDAR
    early = prediction(**stated, start="2015-01-01", catchup=True)
    assert first_runs(early, 1) == []
    assert "begins on Fri 1 Jan 2021" in why_no_more_runs(early)
    assert hours(prediction(**stated, start="2015-01-01", now="2026-11-24 20:00"), 1) == [24]


@pytest.mark.parametrize(
    ("cron", "since", "created"),
    [
        ("30 2 * * *", "2026-03-08", ["03-08T03:30-04:00", "03-09T02:30-04:00"]),
        ("30 1 * * *", "2026-11-01", ["11-01T01:30-05:00", "11-02T01:30-05:00"]),
        ("0 * * * *", "2026-11-01 00:30", ["11-01T01:00-04:00", "11-01T01:00-05:00"]),
        ("0 * * * 1-5", "2026-03-07", ["03-09T01:00-04:00", "03-09T02:00-04:00"]),
        ("0 * * * 1-5", "2026-10-31", ["11-01T23:00-05:00", "11-02T00:00-05:00"]),
    ],
)
def test_new_yorks_clock_changes(cron, since, created):
    schedule = prediction(cron, tz=NEW_YORK, start="2026-01-01", catchup=True)
    assert [local(schedule, run.run_after)[5:] for run in first_runs(schedule, 2, since)] == created


def test_with_catchup_off_the_past_is_shown_but_not_numbered():
    schedule = prediction("0 6 * * *", now="2026-11-04 12:00")
    runs = first_runs(schedule, 3, since="2026-11-03")
    assert [run.number for run in runs] == [None, None, 1]
    assert ["not-caught-up" in run_notes(schedule).codes(run) for run in runs] == [True, True, False]


def test_runs_before_a_pause_existed_and_those_in_it_did_not():
    schedule = prediction("0 6 * * *", reading="interval", last_run="2026-11-02 06:00", now="2026-11-05 12:00")
    codes = [run_notes(schedule).codes(run) for run in first_runs(schedule, 4, since="2026-11-02")]
    assert codes == [(), ("not-caught-up",), ("not-caught-up",), ("gap",)]


def test_a_fixed_periods_past_leads_up_to_its_first_run():
    schedule = prediction(every="7h", now="2026-11-04 12:00")
    assert [local(schedule, run.run_after)[11:16] for run in schedule.timeline.runs(-1, 2)] == [
        "22:00",
        "05:00",
        "12:00",
    ]


def test_airflow_2_has_its_own_defaults():
    schedule = prediction(airflow=2, start="2026-11-01 07:00")
    assert windows(schedule, 1) == [("2026-11-01T07:00+00:00", "2026-11-02T07:00+00:00")]


@pytest.mark.parametrize("cron", ["none", "@continuous", "@assets", "@partitioned"])
def test_schedules_without_runs_explain_themselves(cron):
    schedule = prediction(cron)
    assert first_runs(schedule, 1) == schedule_notes(schedule) == []
    assert ("by hand" if cron == "none" else "Only a forecast predicts them") in why_no_more_runs(schedule)


def test_runs_end_at_the_last_year():
    schedule = prediction("@daily", start="2199-12-30", catchup=True)
    assert len(first_runs(schedule, 5)) == 2
    assert "2199" in why_no_more_runs(schedule)


@pytest.mark.parametrize(
    ("via", "date", "dateless", "airflow", "logical_day", "same_as"),
    [
        (TriggerVia.API, None, False, 3, "28", 3),
        (TriggerVia.API, "25", False, 3, "25", 1),
        (TriggerVia.CLI, "25", False, 3, "25", 3),
        (TriggerVia.CLI, None, False, 3, None, None),
        (TriggerVia.API, None, True, 3, None, None),
        (TriggerVia.CLI, None, False, 2, "28", 3),
        (TriggerVia.CLI, "25", False, 2, "25", 1),
    ],
)
def test_a_manual_trigger_on_saturday_by_each_route(via, date, dateless, airflow, logical_day, same_as):
    def morning(day):
        return day and at(f"2026-11-{day}T15:00Z")

    run = manual_run(prediction(**NYSE, airflow=airflow), ManualTrigger(morning("28"), via, morning(date), dateless))
    assert run.logical_date == morning(logical_day)
    assert (run.same_window_as and run.same_window_as.number) == same_as
    assert (run.window is None) == (logical_day is None)


def test_a_runs_own_logical_date_is_taken_and_reads_the_window_before():
    schedule = prediction(**SIX, reading="interval")
    run = manual_run(schedule, ManualTrigger(at("2026-11-04T09:00Z"), logical_date=schedule.timeline.run(3).start))
    assert (run.same_date_as.number, run.same_window_as.number) == (3, 2)
    assert [note.code for note in run.notes] == ["date-taken"]


def test_a_manual_run_gets_its_notes_with_no_scheduled_run_beside_it():
    run = manual_run(
        prediction(**NYSE, against="XLON"), ManualTrigger(at("2026-07-11T12:00Z"), logical_date=at("2026-07-07T12:00Z"))
    )
    assert (run.same_window_as, [note.code for note in run.notes]) == (
        None,
        ["holiday-stretch", "closed-day", "no-tasks"],
    )


@pytest.mark.parametrize(
    ("stated", "reading"),
    [
        ({"run_immediately": False}, "interval"),
        ({"logical_date_at": "window-start"}, "interval"),
        ({"interval": "1h"}, "trigger"),
    ],
)
def test_only_a_setting_that_needs_a_trigger_overrides_airflow_2s_reading(stated, reading):
    assert prediction(**SIX, airflow=2, **stated).settings.kind.reading == reading
