"""Expands iCalendar recurrence rules. dateutil is not used, as it cannot be stopped on a rule that never matches."""

from calendar import isleap, monthrange
from collections.abc import Iterator
from datetime import date
from itertools import count
from typing import Any

from dagwhen.engine.calendars.holiday_lists import limits
from dagwhen.engine.limits import LAST_YEAR

_PARTS = {"FREQ", "INTERVAL", "COUNT", "UNTIL", "BYMONTH", "BYMONTHDAY", "BYYEARDAY", "BYDAY", "BYSETPOS", "WKST"}
_WEEKDAYS = ("MO", "TU", "WE", "TH", "FR", "SA", "SU")
_LAST_DAY = date(LAST_YEAR, 12, 31)


class RuleExpander:
    """Expands the rules of one file, which share a limit on the work done."""

    def __init__(self) -> None:
        self._tried = 0

    def days(self, rule: Any, first: date, until: date | None) -> Iterator[date]:
        frequency, interval = rule["FREQ"][0], rule.get("INTERVAL", [1])[0]
        if frequency not in ("YEARLY", "MONTHLY", "WEEKLY", "DAILY") or set(rule) - _PARTS:
            raise ValueError(f"the rule {rule.to_ical().decode()} is not one of whole days")
        if interval < 1:
            raise ValueError("its rule's interval is not positive")
        months, month_days, year_days, positions = (
            set(map(int, rule.get(part, []))) for part in ("BYMONTH", "BYMONTHDAY", "BYYEARDAY", "BYSETPOS")
        )
        weekdays = {(_WEEKDAYS.index(str(day)[-2:].upper()), int(str(day)[:-2] or 0)) for day in rule.get("BYDAY", [])}
        if not (weekdays or month_days or year_days):  # The first day supplies what the rule leaves out.
            months = months or ({first.month} if frequency == "YEARLY" else set())
            month_days = {first.day} if frequency in ("YEARLY", "MONTHLY") else set()
            weekdays = {(first.weekday(), 0)} if frequency == "WEEKLY" else set()
        counts_in_year = frequency == "YEARLY" and not months

        def fits(day: date) -> bool:
            if months and day.month not in months:
                return False
            in_month = (day.day, day.day - monthrange(day.year, day.month)[1] - 1)
            if month_days and month_days.isdisjoint(in_month):
                return False
            number = day.timetuple().tm_yday if year_days or counts_in_year else 0
            in_year = (number, number - 366 - isleap(day.year))
            ahead, behind = in_year if counts_in_year else in_month
            nths = (0, (ahead + 6) // 7, behind // 7)
            is_weekday = not weekdays or any((day.weekday(), nth) in weekdays for nth in nths)
            return is_weekday and not (year_days and year_days.isdisjoint(in_year))

        left, last = rule.get("COUNT", [limits.DAYS + 1])[0], min(until or _LAST_DAY, _LAST_DAY)
        week_start = _WEEKDAYS.index(str(rule.get("WKST", ["MO"])[0]).upper())
        for period in _periods(frequency, interval, first, last, week_start, months):
            if weekdays:
                period = [day for day in period if (day - 1) % 7 in {weekday for weekday, _ in weekdays}]
            elif frequency in ("YEARLY", "MONTHLY") and len(months) == len(month_days) == 1 and min(month_days) > 0:
                period = period[min(month_days) - 1 : min(month_days)]
            self._tried += len(period) + 2 + len(positions) + len(weekdays)
            limits.require_at_most(self._tried, limits.DAYS_TRIED, "days tried by repeat rules")
            days = list(filter(fits, map(date.fromordinal, period)))
            if positions:
                days = sorted({days[at - (at > 0)] for at in positions if 0 < abs(at) <= len(days)})
            for day in days:
                if day > last or left <= 0:
                    return
                if day >= first:
                    left -= 1
                    yield day


def _periods(
    frequency: str, interval: int, first: date, last: date, week_start: int, months: set[int]
) -> Iterator[list[int]]:
    """The days of each year, month, week or day that the rule looks at, as ordinals."""
    if frequency in ("DAILY", "WEEKLY"):
        size = 1 if frequency == "DAILY" else 7
        start = first.toordinal() - (first.weekday() - week_start) % size
        yield from (list(range(day, day + size)) for day in range(start, last.toordinal() + 1, size * interval))
        return
    size = 12 if frequency == "YEARLY" else 1
    for step in count(first.year * 12 + (first.month - 1) // size * size, size * interval):
        year, month = divmod(step, 12)
        if year > last.year:
            return
        wanted = (each for each in range(month + 1, month + size + 1) if not months or each in months)
        starts = ((date(year, each, 1).toordinal(), monthrange(year, each)[1]) for each in wanted)
        yield [day for start, length in starts for day in range(start, start + length)]
