import pytest

from dagwhen.engine.answers.destinations import find_instant
from dagwhen.engine.errors import InputError
from tests.support import NEW_YORK, at, forecast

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
        ("stock take", "2027-01-05T12:00-05:00", "not after the cursor"),
    ],
)
def test_what_is_typed_counts_from_the_cursor_unless_it_names_now(typed, instant, how):
    settings = forecast(exchange="XNYS", holidays="2027-01-05 Stock take").settings
    found = find_instant(settings, typed, CURSOR, NOW)
    assert (found.at, how in found.how) == (at(instant), True)


def test_a_schedule_with_no_calendar_borrows_new_yorks_holidays_and_says_so():
    settings = forecast(cron="@daily", tz=NEW_YORK).settings
    assert find_instant(settings, "thanksgiving", CURSOR, NOW).how.startswith("Thanksgiving for XNYS")
    assert find_instant(settings, "2026-11-28 10:00", CURSOR, NOW) == (at("2026-11-28T10:00-05:00"), "")
    with pytest.raises(InputError, match="is not a date, a time or a holiday"):
        find_instant(settings, "nonesuch day", CURSOR, NOW)
