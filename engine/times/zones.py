"""Time zones: converts between instants and wall-clock times, and finds the clock changes."""

import re
from bisect import bisect_left
from datetime import datetime, timedelta, timezone, tzinfo
from functools import cache
from typing import NamedTuple
from zoneinfo import ZoneInfo

from dagwhen.engine.times.instants import (
    DAY,
    MICROSECOND,
    MINUTE,
    SECOND,
    Day,
    Instant,
    WallTime,
    first_day_of_year,
    to_naive,
    to_utc,
    year_of,
)

# Since 1970 no zone has changed its offset and changed it back in under six days.
_PROBE_STEP = 4 * DAY
_MARGIN_DAYS = 3  # Two days, plus one because the UTC date can differ from the local date.


class ClockChange(NamedTuple):
    at: Instant
    shift: int  # Positive when the clocks go forward.


class Zone:
    """A time zone. Get one from `zone_named`, so that the clock changes already found are shared."""

    def __init__(self, name: str, tz: tzinfo) -> None:
        self.name = name
        self.tz = tz
        self._changes: dict[int, list[ClockChange]] = {}
        self._steady = range(0), 0
        # utcoffset(None) returns a value only for a zone whose offset never changes.
        self._fixed = None if (always := tz.utcoffset(None)) is None else _micros(always)

    def __repr__(self) -> str:
        return f"Zone({self.name})"

    def offset(self, instant: Instant) -> int:
        return _micros(self.local(instant).utcoffset()) if self._fixed is None else self._fixed

    def wall(self, instant: Instant) -> WallTime:
        return instant + self.offset(instant)

    def day(self, instant: Instant) -> Day:
        return self.wall(instant) // DAY

    def local(self, instant: Instant) -> datetime:
        return to_utc(instant).astimezone(self.tz)

    def candidate_instants(self, wall: WallTime) -> tuple[Instant, Instant]:
        """The instants that `wall` means with the UTC offset from before a clock change, and from after it.

        They are equal on an ordinary day, ascending for a repeated time, and descending for a skipped time.
        """
        if self._fixed is not None:
            return wall - self._fixed, wall - self._fixed
        naive = to_naive(wall)
        before = _micros(self.tz.utcoffset(naive))
        after = _micros(self.tz.utcoffset(naive.replace(fold=1)))
        return wall - before, wall - after

    def instant(self, wall: WallTime) -> Instant:
        """Convert as Airflow does: a skipped time moves forward, and a repeated time means its second occurrence."""
        return max(self.candidate_instants(wall))

    def steady_offset(self, day: Day) -> int | None:
        """The UTC offset, or None if the clocks may change within two days. Fast when called for consecutive days."""
        days, offset = self._steady
        if day not in days:
            year = year_of(day * DAY)
            changes = [change.at // DAY for change in self._changes_in(year)]
            first = max((at for at in changes if at <= day), default=first_day_of_year(year))
            last = min((at for at in changes if at > day), default=first_day_of_year(year + 1))
            days = range(first + _MARGIN_DAYS + 1, last - _MARGIN_DAYS)
            offset = self.offset(days.start * DAY)
            self._steady = days, offset
        return offset if day in days else None

    def day_start(self, day: Day) -> Instant:
        return self.candidate_instants(day * DAY)[0]

    def changes(self, after: Instant, until: Instant) -> list[ClockChange]:
        """The clock changes with `after < at <= until`."""
        if self._fixed is not None:
            return []
        return [
            change
            for year in range(year_of(after), year_of(until) + 1)
            for change in self._changes_in(year)
            if after < change.at <= until
        ]

    def _changes_in(self, year: int) -> list[ClockChange]:
        # zoneinfo does not list its transitions, so they are found by probing.
        if year not in self._changes:
            found = []
            low, last = first_day_of_year(year) * DAY - SECOND, first_day_of_year(year + 1) * DAY - SECOND
            offset = self.offset(low)
            while low < last:
                high = min(low + _PROBE_STEP, last)
                if self.offset(high) != offset:
                    high = self._first_second_without(offset, low, high)
                    found.append(ClockChange(high, self.offset(high) - offset))
                    offset = self.offset(high)
                low = high
            self._changes[year] = found
        return self._changes[year]

    def _first_second_without(self, offset: int, low: Instant, high: Instant) -> Instant:
        seconds = range(low, high + 1, SECOND)
        return seconds[bisect_left(seconds, True, key=lambda second: self.offset(second) != offset)]


def _micros(offset: timedelta | None) -> int:
    return offset // MICROSECOND if offset else 0


@cache
def zone_named(name: str) -> Zone:
    """The zone with an exact IANA name, or with a fixed offset such as +05:30."""
    if fixed := re.fullmatch(r"([+-])(\d\d):(\d\d)", name):
        seconds = int(fixed[1] + "1") * (int(fixed[2]) * 3600 + int(fixed[3]) * 60)
        return Zone(name, timezone(timedelta(seconds=seconds), name))
    return Zone(name, ZoneInfo(name))  # pendulum's zones, and so Airflow's, are ZoneInfo subclasses.


def exact_zoneinfo(name: str) -> ZoneInfo:
    """Look up a case-sensitive name as pendulum does. Raises LookupError, ValueError or OSError."""
    return ZoneInfo("UTC" if name.lower() == "utc" else name)


def zone_name(tz: tzinfo) -> str:
    """The name that `zone_named` accepts for a zoneinfo, pendulum, pytz or fixed-offset zone."""
    if name := getattr(tz, "key", None) or getattr(tz, "zone", None):
        return str(name)
    hours, minutes = divmod(abs(offset := _micros(tz.utcoffset(None))) // MINUTE, 60)
    return f"{'-' if offset < 0 else '+'}{hours:02}:{minutes:02}" if offset else "UTC"


def machine_zone() -> Zone:
    from pendulum.tz.local_timezone import get_local_timezone

    try:
        return zone_named(get_local_timezone().name)
    except (LookupError, OSError, RuntimeError, ValueError):
        return UTC


UTC = zone_named("UTC")
