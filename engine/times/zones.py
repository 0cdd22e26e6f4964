"""Time zones: between instants and wall clocks, and where the clocks change."""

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
    new_year,
    to_naive,
    to_utc,
    year_of,
)

# Since 1970 no zone has changed its offset and changed it back in under six days.
_PROBE = 4 * DAY
_NEAR = 3  # Two days, and one more since a day in UTC is not the local one.


class ClockChange(NamedTuple):
    at: Instant
    shift: int  # Positive when the clocks go forward.


class Zone:
    """Get one from `zone_named`, which shares the changes already found."""

    def __init__(self, name: str, tz: tzinfo) -> None:
        self.name = name
        self.tz = tz
        self._changes: dict[int, list[ClockChange]] = {}
        self._steady = range(0), 0
        # Only a zone that never changes can say its offset without being told when.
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

    def passes(self, wall: WallTime) -> tuple[Instant, Instant]:
        """`wall` read with the offset before a change and with the one after it.

        They are equal on an ordinary day, in order where the time is repeated, and reversed where
        it is skipped.
        """
        if self._fixed is not None:
            return wall - self._fixed, wall - self._fixed
        naive = to_naive(wall)
        before = _micros(self.tz.utcoffset(naive))
        after = _micros(self.tz.utcoffset(naive.replace(fold=1)))
        return wall - before, wall - after

    def instant(self, wall: WallTime) -> Instant:
        """As Airflow does it: a skipped time moves forward, a repeated one takes its second pass."""
        return max(self.passes(wall))

    def steady_offset(self, day: Day) -> int | None:
        """The offset, where it is the same on this day and the two days each side. Cheap for days taken in order."""
        days, offset = self._steady
        if day not in days:
            year = year_of(day * DAY)
            changes = [change.at // DAY for change in self._changes_in(year)]
            first = max((at for at in changes if at <= day), default=new_year(year))
            last = min((at for at in changes if at > day), default=new_year(year + 1))
            days = range(first + _NEAR + 1, last - _NEAR)
            offset = self.offset(days.start * DAY)
            self._steady = days, offset
        return offset if day in days else None

    def day_start(self, day: Day) -> Instant:
        return self.passes(day * DAY)[0]

    def changes(self, after: Instant, until: Instant) -> list[ClockChange]:
        """The changes with `after < at <= until`."""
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
            low, last = new_year(year) * DAY - SECOND, new_year(year + 1) * DAY - SECOND
            offset = self.offset(low)
            while low < last:
                high = min(low + _PROBE, last)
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
    """`name` is an exact IANA name, or a fixed offset such as +05:30."""
    if fixed := re.fullmatch(r"([+-])(\d\d):(\d\d)", name):
        seconds = int(fixed[1] + "1") * (int(fixed[2]) * 3600 + int(fixed[3]) * 60)
        return Zone(name, timezone(timedelta(seconds=seconds), name))
    return Zone(name, ZoneInfo(name))  # The class under pendulum's zones, and so under Airflow's.


def exact_zoneinfo(name: str) -> ZoneInfo:
    """As pendulum finds a zone by its name. Raises LookupError, ValueError or OSError."""
    return ZoneInfo("UTC" if name.lower() == "utc" else name)


def zone_name(tz: tzinfo) -> str:
    """The name to give `zone_named` for a zoneinfo, pendulum, pytz or fixed zone."""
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
