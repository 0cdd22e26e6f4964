import pytest

from dagwhen.engine.prediction import Prediction
from dagwhen.engine.queries.compare import code_to_keep_schedule, default_comparison, differences
from dagwhen.engine.queries.which import runs_covering
from dagwhen.engine.rules.checker import check, run_notes, switch_notes
from dagwhen.engine.rules.rule import Severity
from dagwhen.engine.switch_over import switch_over
from tests.support import CLOCK, NEW_YORK, at, first_runs, prediction

YEAR = {"now": "2026-01-01T00:00Z"}
IN_NEW_YORK = {"tz": NEW_YORK, **YEAR}


def counts(notes):
    return {note.code: note.count for note in notes}


@pytest.mark.parametrize(
    ("stated", "code", "count", "says"),
    [
        ({"exchange": "XNYS", "start": "2026-01-02", **YEAR}, "holiday-stretch", 9, "Martin Luther King"),
        ({"exchange": "XNYS", **YEAR}, "early-close", 2, "Fri 27 Nov 2026 13:00 EST"),
        (
            {"exchange": "XNYS", "now": "2012-10-26", "end": "2012-11-02"},
            "holiday-stretch",
            1,
            "Mon 29 Oct 2012 and Tue 30",
        ),
        ({"cron": "30 2 * * *", **IN_NEW_YORK}, "clock-change", 1, "moves this run to 03:30"),
        ({"cron": "30 1 * * *", **IN_NEW_YORK}, "clock-change", 1, "01:30 come twice"),
        ({"cron": "0 * * * *", **IN_NEW_YORK}, "clock-change", 2, "drops the run of Sun 8 Mar 02:00"),
        ({"cron": "0 6 * * *", "reading": "interval", **IN_NEW_YORK}, "clock-change", 2, "this window 23 h"),
        ({"cron": "30 2 * * *", **IN_NEW_YORK}, "clock-change", 1, "go forward 1 h on Sun 8 Mar 2026"),
        ({"cron": "30 1 * * *", **IN_NEW_YORK}, "clock-change", 1, "go back 1 h on Sun 1 Nov 2026"),
        ({"every": "1d", **IN_NEW_YORK}, "clock-change", 2, "on the local clock"),
        ({"cron": "0 20 * * 1", **IN_NEW_YORK}, "ds-not-local-date", 52, "ds is 2026-01-06"),
        ({"cron": "0 18 * * 1-5", "against": "XNYS", **IN_NEW_YORK}, "closed-day", 10, "New Year's Day"),
        ({"cron": "@hourly", "start": "2025-12-25", "catchup": True, **YEAR}, "catchup-flood", 169, "169 runs"),
        ({"cron": "*/30 1-3 * * *", "reading": "interval", **IN_NEW_YORK}, "gap", 1, "from Sun 8 Mar 2026 03:00 EDT"),
        ({"cron": "0 6 * * 1", "interval": "8d", **YEAR}, "overlap", 51, "Two runs read the 24 h"),
        ({"cron": "0 * * * 1-5", "reading": "interval", **IN_NEW_YORK}, "stall", 1, "until Mon 2 Nov 2026"),
        (
            {"cron": "0 6 * * *", "interval": "1mo", "start": "2026-01-01", "catchup": True, **YEAR},
            "stall",
            1,
            "2026-02-28",
        ),
        ({"cron": "0 0 30 2 *"}, "never-fires", 1, "no date ever matches"),
        ({"cron": "@yearly", "start": "2027-02-01", "end": "2027-03-01"}, "never-fires", 1, "between the start date"),
        ({"exchange": "XSAU", "now": "2029-06-01"}, "calendar-ends", 1, "ends on Mon 31 Dec 2029"),
        ({"holidays": "2026-11-26", "now": "2030-06-01"}, "calendar-ends", 2, "no date in 2030 or 2031"),
        ({"cron": "@daily", "against": "XSAU", "now": "2029-07-01"}, "calendar-ends", 1, "on Mon 31 Dec 2029"),
        ({"cron": "0 6 * * *", "reading": "interval", **IN_NEW_YORK}, "clock-change", 2, "the clock shows 24 h"),
        ({"holidays": "2026-11-26"}, "calendar-ends", 1, "no date in 2027"),
        ({"cron": "@daily", "against": "XSAU", "now": "2029-06-01"}, "calendar-ends", 1, "unchecked"),
        ({"cron": "0 10 1-7 * 1"}, "cron-surprise", 1, "ORed"),
        ({"cron": "0 0 12 * * 0"}, "cron-surprise", 1, "sixth field"),
        ({"cron": "*/45 * * * *"}, "cron-surprise", 1, "minutes 0 and 45"),
        ({"cron": "20/15 05-5 * * *"}, "cron-surprise", 2, "minutes 20, 35 and 50"),
        ({"cron": "0 5-5 */2 * *"}, "cron-surprise", 2, "whole hour field"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_each_finding(stated, code, count, says):
    (finding,) = (note for note in check(prediction(**stated)) if note.code == code)
    assert (finding.count, says in finding.message) == (count, True), finding.message
    assert finding.fix or finding.severity is Severity.INFO


@pytest.mark.parametrize(
    "stated",
    [
        *(
            {"cron": cron}
            for cron in ("@daily", "*/15 9-17/2 * * 1-5", "0 0 1 */3 *", "0 6 * * 0-7", "0 6 * * MON#1", "none")
        ),
        {"cron": "0 6 * * *", "reading": "interval", "tz": NEW_YORK},
        {"cron": "0 6 * * *", "interval": "1d"},
        {"cron": "@daily", "start": "2020-01-01", "end": "2021-01-01"},
        {"cron": "@daily", "start": "2026-09-17", "catchup": True},
        {"cron": "@once", "start": "2020-01-01"},
        {"every": "1mo", "reading": "interval", "start": "2026-01-31"},
        {"events": "2020-01-01, 2020-02-01"},
        {"exchange": "XNYS", "holidays": "2026-12-28"},
        {"exchange": "XLON", "close": "market"},
        {"holidays": "2026-12-25, 2027-01-01"},
    ],
    ids=str,
)
def test_a_sound_schedule_gets_no_warning(stated):
    assert [note for note in check(prediction(**stated)) if note.severity is not Severity.INFO] == []


def test_a_daily_trigger_far_from_the_change_has_no_clock_note():
    assert "clock-change" not in counts(check(prediction("0 6 * * *", **IN_NEW_YORK)))


def test_findings_come_worst_first():
    notes = check(prediction("0 20 * * 1-5", interval="1d", **IN_NEW_YORK))
    assert [note.severity for note in notes] == [Severity.ERROR, Severity.WARNING]


def test_tel_avivs_changing_week_is_neither_holiday_nor_early():
    schedule = prediction(exchange="XTAE", start="2025-12-20", catchup=True)
    codes = {run.run_after: run_notes(schedule).codes(run) for run in first_runs(schedule, 20)}
    assert set(codes.values()) == {(), ("weekend-stretch",)}
    assert codes[at("2025-12-28T16:00Z")] == codes[at("2026-01-12T16:00Z")] == ("weekend-stretch",)


@pytest.mark.parametrize(
    ("stated", "instant", "count", "says"),
    [
        ({"reading": "interval"}, "04T06:00", 1, "window that starts there"),
        ({"interval": "2d"}, "04T09:00", 2, "2 runs read"),
        ({}, "04T06:00", 0, "windows are empty"),
        ({"interval": "1h"}, "04T06:00", 0, "in a gap, from Wed 4 Nov 2026 06:00 UTC to Thu 5 Nov 2026 05:00"),
        ({"reading": "interval"}, "01T05:00", 0, "first window opens later"),
        ({"reading": "interval", "end": "2026-11-03"}, "09T00:00", 0, "the end date is"),
        ({"reading": "interval", "catchup": False}, "04T09:00", 1, "only if the DAG was unpaused"),
    ],
)
def test_which_explains_itself(stated, instant, count, says):
    answer = runs_covering(
        prediction("0 6 * * *", **{"start": "2026-11-01", "catchup": True} | stated), at(f"2026-11-{instant}Z")
    )
    assert (answer.count, says in answer.explanation) == (count, True), answer.explanation


@pytest.mark.parametrize(
    ("old", "new", "expected", "due"),
    [
        ({"reading": "interval"}, {}, {"skipped-date": 1, "empty-window": 1}, 0),
        ({}, {"reading": "interval"}, {"lost-run": 1}, 0),
        ({"cron": "@hourly", "reading": "interval"}, {"reading": "interval"}, {"gap": 1}, 0),
        ({"reading": "interval"}, {"cron": "0 6 * * *", "reading": "interval"}, {"overlap": 1, "ds-repeated": 1}, 1),
        ({"reading": "interval"}, {"cron": "0 6 * * *", "interval": "1h"}, {"gap": 1}, 1),
        ({"reading": "interval"}, {"interval": "2d"}, {"date-taken": 1, "stall": 1}, 0),
        (
            {"reading": "interval"},
            {"cron": "* * * * *", "reading": "interval", "catchup": True},
            {"catchup-flood": 720},
            720,
        ),
        ({"reading": "interval"}, {"reading": "interval"}, {}, 0),
    ],
    ids=str,
)
def test_switching_over_at_noon(old, new, expected, due):
    common = {"cron": "@daily", "start": "2026-05-01"}
    switch = switch_over(prediction(**common | old), prediction(**common | new), at("2026-05-05T12:00Z"))
    assert (counts(switch_notes(switch)), switch.count_due_now) == (expected, due)


def test_an_upgrade_shifts_ds_and_says_how_to_keep_it():
    old = prediction("0 6 * * *", airflow=2, start="2026-12-01")
    new = Prediction.of(old.spec.changed({"airflow": "3"}), CLOCK)
    assert list(counts(differences(old, new))) == ["ds-shift", "empty-window"]
    assert code_to_keep_schedule(old) == 'schedule=CronDataIntervalTimetable("0 6 * * *", timezone="UTC"), catchup=True'


@pytest.mark.parametrize(
    ("stated", "cron"),
    [
        ({"exchange": "XNYS"}, "0 18 * * 1-5"),
        ({"exchange": "XLON", "close": "market+15m"}, "45 16 * * 1-5"),
        ({"exchange": "XSAU"}, "0 18 * * 0-4"),
        ({"exchange": "XNYS", "while_open": "3h15m"}, "0,45 12,16 * * 1-5"),
        ({"exchange": "XNYS", "on": "last of week"}, "0 18 * * 5"),
        ({"exchange": "XNYS", "on": "1st,4th,last of month"}, "0 18 1,4,L * *"),
        ({"exchange": "XNYS", "on": "last of quarter"}, "0 18 L 3,6,9,12 *"),
        ({"exchange": "XNYS", "on": "2nd last of year"}, "0 18 30 12 *"),
    ],
)
def test_trading_close_is_compared_with_the_cron_that_people_would_write(stated, cron):
    schedule = prediction(**stated)
    assert default_comparison(schedule).stated == {"cron": cron, "reading": "interval", "tz": schedule.zone.name}


@pytest.mark.parametrize(("now", "count"), [("2026-06-05T03:59:59Z", None), ("2026-06-05T04:00Z", 101)])
def test_a_flood_is_over_a_hundred_runs(now, count):
    assert counts(check(prediction("@hourly", start="2026-06-01", catchup=True, now=now))).get("catchup-flood") == count
