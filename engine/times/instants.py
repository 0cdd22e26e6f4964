"""Instants, wall-clock times and days as integers, which compare and add exactly and quickly."""

from datetime import UTC, date, datetime, timedelta
from typing import TypeAlias

from dagwhen.engine.limits import LAST_YEAR

Instant: TypeAlias = int
"""Microseconds since 1970-01-01 00:00 UTC."""

WallTime: TypeAlias = int
"""Microseconds since 1970-01-01 00:00 on a local clock. A Zone converts it to an Instant."""

Day: TypeAlias = int
"""Days since 1970-01-01."""

SECOND = 1_000_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
WEEK = 7 * DAY
MICROSECOND = timedelta(microseconds=1)

_EPOCH = datetime(1970, 1, 1)
_UTC_EPOCH = _EPOCH.replace(tzinfo=UTC)
_EPOCH_ORDINAL = _EPOCH.toordinal()


def day_of(value: date) -> Day:
    return value.toordinal() - _EPOCH_ORDINAL


def date_of(day: Day) -> date:
    return date.fromordinal(day + _EPOCH_ORDINAL)


def weekday_of(day: Day) -> int:
    """Monday is 0."""
    return (day + 3) % 7


def first_day_of_year(year: int) -> Day:
    """1 January of that year."""
    return date(year, 1, 1).toordinal() - _EPOCH_ORDINAL


def year_of(moment: Instant | WallTime) -> int:
    return date.fromordinal(moment // DAY + _EPOCH_ORDINAL).year


def from_datetime(value: datetime) -> Instant | WallTime:
    """Convert an aware datetime to an Instant, or a naive one to a WallTime."""
    seconds = (value.hour * 60 + value.minute) * 60 + value.second
    offset = value.utcoffset()
    return day_of(value) * DAY + seconds * SECOND + value.microsecond - (offset // MICROSECOND if offset else 0)


def to_naive(wall: WallTime) -> datetime:
    return _EPOCH + wall * MICROSECOND


def to_utc(instant: Instant) -> datetime:
    return _UTC_EPOCH + instant * MICROSECOND


EPOCH: Instant = 0
HORIZON: Instant = first_day_of_year(LAST_YEAR + 1) * DAY
"""dagwhen supports instants from DAWN up to, but not including, HORIZON."""


def clamp_instant(instant: Instant) -> Instant:
    return min(max(instant, EPOCH), HORIZON - 1)
