import pytest

from dagwhen.engine.rules.checker import check, run_notes
from dagwhen.engine.rules.rule import Severity
from dagwhen.engine.times.formatting import iso_day
from tests.support import local, prediction

XNYS = {"exchange": "XNYS"}
EXPIRY = XNYS | {"cron": "0 16 * * 5#3", "reading": "interval"}


def noted(code, since, until, **stated):
    """The end of each window with the note, and what the note says."""
    schedule = prediction(**stated, start="2023-01-01", catchup=True)
    first, stop = (schedule.timeline.position_at(schedule.settings.instant(text)) for text in (since, until))
    return {
        local(schedule, run.end)[5:16]: note.message
        for run in schedule.timeline.runs(first, stop)
        for note in run_notes(schedule).explain(run)
        if note.code == code
    }


@pytest.mark.parametrize(
    ("stated", "ends"),
    [
        ({"on": "last of month"}, ["04-30T18:00"]),  # Good Friday was 29 March.
        ({"on": "4th of month"}, ["01-05T18:00"]),
        ({"on": "5th of week"}, ["01-12T18:00", "01-26T18:00", "03-01T18:00", "04-05T18:00"]),
        ({"on": "last of year"}, []),
        ({"cron": "0 9 1 * *", "if_closed": "after", "reading": "interval"}, ["01-02T09:00"]),
        ({"cron": "0 9 1 * *", "if_closed": "after", "interval": "31d"}, []),
    ],
)
def test_a_window_is_stretched_only_where_a_closure_took_one_of_its_own_cuts(stated, ends):
    assert list(noted("holiday-stretch", "2024-01-01", "2024-05-15", **XNYS, **stated)) == ends


def test_it_names_the_closure_that_moved_the_cut_and_who_was_shut():
    (message,) = noted("holiday-stretch", "2026-05-01", "2026-06-01", exchange="XNYS,XLON", on="4th of month").values()
    assert message.startswith("With Mon 4 May 2026 (XLON: Early May Bank Holiday) closed, no window ends on Wed 6 May")


def test_a_weekend_stretches_a_daily_window_and_not_a_monthly_one():
    assert len(noted("weekend-stretch", "2026-03-01", "2026-04-01", **XNYS, while_open="1h")) == 5
    assert not noted("weekend-stretch", "2026-03-01", "2026-06-01", **XNYS, on="last of month")


@pytest.mark.parametrize(
    ("stated", "end"),
    [
        ({}, "11-27T18:00"),
        ({"close": "09:00"}, "11-30T09:00"),
        ({"close": "11:00"}, "11-30T11:00"),
        ({"close": "11:30"}, "11-27T11:30"),
        ({"open": "market"}, "11-30T09:30"),
        ({"while_open": "1h"}, "11-27T13:00"),
        ({"on": "last of month"}, "11-30T18:00"),
        ({"tz": "Asia/Tokyo", "close": "07:00"}, "11-30T07:00"),
    ],
)
def test_an_early_close_goes_on_the_run_that_reads_most_of_it(stated, end):
    assert list(noted("early-close", "2026-11-20", "2026-12-10", **XNYS, **stated)) == [end]


@pytest.mark.parametrize(
    ("stated", "count"),
    [
        (XNYS | {"tz": "Europe/London"}, 3),  # On the Friday, New York closes at 18:00 in London.
        (XNYS | {"close": "15:00"}, 3),
        *((XNYS | stated, 0) for stated in ({"close": "16:00"}, {"close": "09:30"}, {"close": "market-1h"})),
        ({"exchange": "XHKG", "close": "12:30"}, 0),
    ],
)
def test_mid_session(stated, count):
    assert len(noted("mid-session", "2026-11-23", "2026-11-28", **stated)) == count


@pytest.mark.parametrize(
    ("code", "stated", "says"),
    [
        ("holiday-stretch", {}, "There is no close on Thu 26 Nov 2026 (Thanksgiving), so this run reads 48 h."),
        ("holiday-stretch", {"open": "market"}, "No window ends on Thu 26 Nov 2026"),
        ("weekend-stretch", {}, "this run reads 72 h."),
        ("early-close", {}, "The run keeps its time."),
        ("early-close", {"close": "market"}, "The window ends early too."),
        ("early-close", {"while_open": "1h"}, "The window ends early too."),
        ("early-close", {"close": "09:00"}, "This run reads that short day."),
    ],
)
def test_a_note_says_what_happens_to_this_schedule(code, stated, says):
    (message,) = noted(code, "2026-11-24", "2026-12-02", **XNYS, **stated).values()
    assert says in message


def test_a_moved_run_says_where_it_came_from():
    assert noted("moved", "2025-01-01", "2026-01-01", **EXPIRY, if_closed="before") == {
        "04-17T16:00": "This run is moved from Fri 18 Apr 2025 (Good Friday), when XNYS is shut."
    }
    schedule = prediction(
        "0 9 * * 6,0; 0 10 * * 1", exchange="XNYS", if_closed="after", start="2026-03-07", catchup=True
    )
    moved = [list(map(iso_day, schedule.moved_from(run))) for run in schedule.timeline.runs(1, 3)]
    assert moved == [["2026-03-07", "2026-03-08"], []]


def test_a_run_that_the_cron_names_anyway_is_not_moved():
    assert not noted("moved", "2025-01-01", "2026-01-01", **XNYS, cron="0 9 * * *", if_closed="before")


def test_estimated_holidays_are_told():
    (note,) = (note for note in check(prediction(country="AE", now="2040-01-01")) if note.code == "calendar-ends")
    assert (note.severity, "only estimated" in note.message) == (Severity.INFO, True)
    assert "calendar-ends" not in [note.code for note in check(prediction(country="JP"))]


def test_a_window_with_two_early_closes_names_both():
    notes = noted("early-close", "2026-12-15", "2027-01-15", exchange="XLON", on="last of month", close="market")
    (message,) = notes.values()
    assert all(words in message for words in ("Thu 24 Dec", "Thu 31 Dec", "The window ends early too."))
