"""Searching for runs, window edges, dates and holidays."""

import pytest

from dagwhen.engine.errors import InputError
from dagwhen.engine.queries.search import find_instant, nearest_run_with, window_edge
from dagwhen.engine.times.formatting import iso
from tests.support import NEW_YORK, at, prediction


@pytest.mark.parametrize(
    ("stated", "instant", "before", "after"),
    [
        ({"reading": "interval"}, "05T12", "05T06", "06T06"),
        ({"reading": "interval"}, "05T06", "04T06", "06T06"),
        ({"reading": "interval"}, "01T06", None, "02T06"),
        ({"interval": "2h"}, "05T05", "05T04", "05T06"),
        ({"interval": "2h"}, "05T06", "05T04", "06T04"),
        ({"interval": "2h"}, "05T04", "04T06", "05T06"),
        ({"end": "2026-06-06"}, "05T06", "04T06", None),
    ],
)
def test_the_nearest_edge_of_a_window_either_way(stated, instant, before, after):
    schedule = prediction("0 6 * * *", start="2026-06-01", catchup=True, **stated)
    edges = [window_edge(schedule, at(f"2026-06-{instant}:00Z"), step) for step in (-1, 1)]
    assert [edge and iso(edge)[8:13] for edge in edges] == [before, after]


@pytest.mark.parametrize(
    ("code", "day", "nearest"),
    [
        ("early-close", "2026-11-30", "2026-11-27"),
        ("early-close", "2026-12-15", "2026-12-24"),
        ("early-close", "2026-08-01", "2026-11-27"),
        ("gap", "2026-08-01", None),
    ],
)
def test_the_nearest_run_with_a_note(code, day, nearest):
    run = nearest_run_with(prediction(exchange="XNYS", start="2026-01-01", catchup=True), code, at(f"{day}T00:00Z"))
    assert (run and iso(run.run_after)[:10]) == nearest


NOW, CURSOR = at("2026-03-04T12:00-05:00"), at("2027-09-14T18:00-04:00")


@pytest.mark.parametrize(
    ("typed", "instant", "how"),
    [
        ("friday", "2027-09-17T00:00-04:00", "from the cursor"),
        ("last mon 9am", "2027-09-13T09:00-04:00", "from the cursor"),
        ("10:00 UTC", "2027-09-14T10:00Z", "from the cursor"),
        ("25 Dec", "2027-12-25T00:00-05:00", "from the cursor"),
        ("tomorrow 10:00", "2026-03-05T10:00-05:00", "from now"),
        ("+2h", "2026-03-04T14:00-05:00", "from now"),
        ("thanksgiving", "2027-11-25T12:00-05:00", "Thanksgiving for XNYS, the next"),
        ("Good Friday at 9am", "2028-04-14T09:00-04:00", "Good Friday"),
        ("new years day", "2029-01-01T12:00-05:00", "New Year"),  # 1 January 2028 is a Saturday, and closes nothing.
        ("independence day", "2028-07-04T12:00-04:00", "July 4th"),
        ("thanksgiving 2030", "2030-11-28T12:00-05:00", "in 2030"),
        ("good friday 2026, at 9am", "2026-04-03T09:00-04:00", "in 2026"),
        ("stock take", "2027-01-05T12:00-05:00", "not after the cursor"),
    ],
)
def test_what_is_typed_counts_from_the_cursor_unless_it_names_now(typed, instant, how):
    settings = prediction(exchange="XNYS", holidays="2027-01-05 Stock take").settings
    found = find_instant(settings, typed, CURSOR, NOW)
    assert (found.at, how in found.how) == (at(instant), True)


def test_a_schedule_with_no_calendar_borrows_new_yorks_holidays_and_says_so():
    settings = prediction(cron="@daily", tz=NEW_YORK).settings
    assert find_instant(settings, "thanksgiving", CURSOR, NOW).how.startswith("Thanksgiving for XNYS")
    assert find_instant(settings, "2026-11-28 10:00", CURSOR, NOW) == (at("2026-11-28T10:00-05:00"), "")
    with pytest.raises(InputError, match="is not a date, a time or a holiday"):
        find_instant(settings, "nonesuch day", CURSOR, NOW)


@pytest.mark.parametrize(
    ("typed", "cause"), [("new years day 2028", "not closed for New Year.* in 2028"), ("christmas 25:00", "'25:00'")]
)
def test_a_holiday_that_a_year_lacks_or_a_bad_time_on_one_is_refused(typed, cause):
    with pytest.raises(InputError, match=cause):
        find_instant(prediction(exchange="XNYS").settings, typed, CURSOR, NOW)


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("october", "2027-10-01T00:00-04:00"),
        ("Nov", "2026-11-01T00:00-04:00"),
        ("oct 2025", "2025-10-01T00:00-04:00"),
        ("next clock change", "2027-03-14T03:00-04:00"),
        ("previous clock change", "2026-11-01T01:00-05:00"),
    ],
)
def test_a_month_or_a_clock_change_is_found_from_the_cursor(typed, expected):
    settings, cursor = prediction("@daily", tz="America/New_York").settings, at("2026-11-20T12:00Z")
    assert find_instant(settings, typed, cursor, at("2020-01-01T00:00Z")).at == at(expected)


def test_a_zone_without_clock_changes_says_so():
    with pytest.raises(InputError, match="UTC has no clock change"):
        find_instant(prediction("@daily").settings, "next clock change", at("2026-11-20T12:00Z"), 0)
