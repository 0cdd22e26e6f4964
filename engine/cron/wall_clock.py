"""The ticks of a cron on a wall clock with no clock changes: each day that it fires, at each of its times."""

import calendar
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from datetime import date, datetime, timedelta
from functools import lru_cache

from dagwhen.engine.cron.expression import (
    DAY_FIELD,
    HOUR_FIELD,
    MINUTE_FIELD,
    MONTH_FIELD,
    SECOND_FIELD,
    WEEKDAY_FIELD,
    YEAR_FIELD,
    Cron,
)
from dagwhen.engine.times.instants import DAY, HOUR, MINUTE, SECOND, Day, Instant, WallTime, day_of, year_of

YEARS_SEARCHED = 50  # croniter, and therefore Airflow, gives up after this many years.
_WEEK = 7


class WallClockTicks:
    """`times` has the cron's times of day, in microseconds after midnight."""

    def __init__(self, cron: Cron) -> None:
        self.cron = cron
        minutes, seconds = cron.values(MINUTE_FIELD), cron.values(SECOND_FIELD)
        self.times = [
            hour * HOUR + minute * MINUTE + second * SECOND
            for hour in cron.values(HOUR_FIELD)
            for minute in minutes
            for second in seconds
        ]
        self._years: dict[int, list[Day]] = {}

    def days(self, year: int) -> list[Day]:
        if year not in self._years:
            cron = self.cron
            allowed = not cron.restricts(YEAR_FIELD) or year in cron.expanded[YEAR_FIELD]
            months = tuple(cron.values(MONTH_FIELD)) if allowed else ()
            self._years[year] = _days_in(year, months, cron.fields[DAY_FIELD], cron.fields[WEEKDAY_FIELD])
        return self._years[year]

    def midnights(self, year: int, offset: int) -> Sequence[Instant]:
        """The start of each day in `year` on which the cron fires, at one UTC offset. There must be at least one."""
        days = self.days(year)
        if days[-1] - days[0] + 1 == len(days):
            return range(days[0] * DAY - offset, days[-1] * DAY - offset + 1, DAY)
        return [day * DAY - offset for day in days]

    def after(self, wall: WallTime) -> WallTime | None:
        today, time = divmod(wall, DAY)
        first_day = today if time < self.times[-1] else today + 1
        for year in range(start := year_of(wall), start + YEARS_SEARCHED + 1):
            days = self.days(year)
            if (index := bisect_left(days, first_day)) < len(days):
                day = days[index]
                return day * DAY + self.times[bisect_right(self.times, time) if day == today else 0]
        return None

    def before(self, wall: WallTime) -> WallTime | None:
        today, time = divmod(wall, DAY)
        last_day = today if time > self.times[0] else today - 1
        for year in range(start := year_of(wall), start - YEARS_SEARCHED - 1, -1):
            days = self.days(year)
            if index := bisect_right(days, last_day):
                day = days[index - 1]
                return day * DAY + self.times[bisect_left(self.times, time) - 1 if day == today else -1]
        return None


@lru_cache(maxsize=4096)
def _firing_days(day_field: str, weekday_field: str, first_weekday: int, length: int) -> tuple[int, ...]:
    """The days, counted from 0, that fire in a month with this length and first weekday.

    The result is shared by all such months, so croniter is called only a few times for each cron.
    """
    if day_field == weekday_field == "*":
        return tuple(range(length))
    if day_field == "*" and length > _WEEK and not set(weekday_field.upper()) & set("#L"):
        week = _firing_days(day_field, weekday_field, 0, _WEEK)
        return tuple(day for day in range(length) if (first_weekday + day) % _WEEK in week)
    if weekday_field == "*" and first_weekday and "W" not in day_field.upper():
        return _firing_days(day_field, weekday_field, 0, length)
    first = next(
        datetime(year, month, 1)
        for year in range(2001, 2029)
        for month in (1, 2, 4)
        if calendar.monthrange(year, month) == (first_weekday, max(length, 4 * _WEEK))
    )
    from croniter import CroniterBadDateError, croniter

    eve = first - timedelta(seconds=1)
    midnights = croniter(f"0 0 {day_field} * {weekday_field}", eve, max_years_between_matches=1)
    days: list[int] = []
    try:
        while (day := (midnights.get_next(datetime) - first).days) < length:
            days.append(day)
    except CroniterBadDateError:
        pass
    return tuple(days)


@lru_cache(maxsize=1024)
def _days_in(year: int, months: tuple[int, ...], day_field: str, weekday_field: str) -> list[Day]:
    """The days of a year that fire. Crons that differ only in their times of day share the result."""
    firsts = {month: day_of(date(year, month, 1)) for month in months}
    return [
        first + day
        for month, first in firsts.items()
        for day in _firing_days(day_field, weekday_field, *calendar.monthrange(year, month))
    ]


@lru_cache(maxsize=128)
def wall_ticks(cron: Cron) -> WallClockTicks:
    return WallClockTicks(cron)
