"""Builds an exchange's calendar from exchange-calendars. Imported only when the cache lacks it, as pandas is slow."""

import warnings
from collections import Counter
from statistics import median_low
from typing import Any

import exchange_calendars
import pandas as pd

from dagwhen.engine.calendars.holiday_calendar import DayProperties, calendar_data
from dagwhen.engine.limits import FIRST_YEAR, LAST_YEAR
from dagwhen.engine.times.instants import Day, day_of, weekday_of

_WEEKS_COMPARED = 9

_REFERENCE_YEARS = range(2021, 2026)  # Years for which the library has all closures.


def _classes() -> dict[str, Any]:
    # The zone, hours and bounds can be read from the class. Creating even a short calendar can take seconds.
    base, exported = exchange_calendars.ExchangeCalendar, vars(exchange_calendars.calendar_utils).values()
    return {each.name: each for each in exported if isinstance(each, type) and base in each.__mro__[1:]}  # type: ignore[attr-defined]


def list_exchanges() -> dict[str, Any]:
    """For each code: its zone, hours, last day and aliases."""
    aliases = exchange_calendars.names_to_aliases()
    return {
        code: [str(kind.tz), _usual_hours(kind), kind.bound_max() and str(kind.bound_max().date()), aliases[code]]
        for code, kind in _classes().items()
    }


def _usual_hours(kind: Any) -> str:
    rules = kind.__new__(kind)  # Some of these are properties, so create an instance without building its days.
    eras = (rules.open_times, rules.break_start_times, rules.break_end_times, rules.close_times)
    session_times = [f"{times[-1][1]:%H:%M}" for times in eras if times and times[-1][1] is not None]
    if rules.close_offset:
        session_times[-1] = session_times[-1].replace("00:00", "24:00")
    hours = ", ".join(map("-".join, zip(session_times[::2], session_times[1::2], strict=True)))
    return f"{hours}, from the day before" if rules.open_offset else hours


def build_exchange(code: str) -> dict[str, Any]:
    kind = _classes()[code]
    first, last = pd.Timestamp(FIRST_YEAR, 1, 1), pd.Timestamp(LAST_YEAR, 12, 31)
    first, last = max(first, kind.bound_min() or first), min(last, kind.bound_max() or last)
    with warnings.catch_warnings(action="ignore"):
        calendar = kind(start=first, end=last)
        names = _holiday_names(calendar, first, last)

    if kind.bound_max() is None:
        last = pd.Timestamp(_last_full_year(calendar), 12, 31)
    days = range(day_of(first), day_of(last) + 1)
    session_times = _session_times(calendar)
    early = _early_days({day: times[-1] for day, times in session_times.items()})
    workdays = _workdays(calendar, days)
    return calendar_data(
        [str(calendar.tz)],
        days[0],
        (
            DayProperties(day in workdays, day in session_times, day in early, session_times.get(day, ()))
            for day in days
        ),
        {day: name for day, name in names.items() if day in days and day in workdays and day not in session_times},
    )


def _last_full_year(calendar: Any) -> int:
    """The last year for which the library has the exchange's holidays.

    Holidays that follow no fixed rule, such as lunar ones, are listed by date up to some year. Some calendars go on
    after that without them. That shows as a collapse in the number of listed dates.
    """
    listed = Counter(pd.Timestamp(day).year for day in calendar.adhoc_holidays)
    usual = min(listed[year] for year in _REFERENCE_YEARS)
    later = range(_REFERENCE_YEARS.stop, LAST_YEAR + 1) if usual > 1 else ()
    return next((year - 1 for year in later if 3 * listed[year] <= usual), LAST_YEAR)


def _session_times(calendar: Any) -> dict[Day, tuple[int, ...]]:
    """The opens and closes of each session, in seconds after local midnight."""
    sessions = calendar.sessions

    def seconds(instants: Any) -> list[float]:
        local = pd.DatetimeIndex(instants).tz_convert(calendar.tz).tz_localize(None)
        return list((local - sessions).total_seconds().tolist())

    columns = map(seconds, (calendar.opens, calendar.break_starts, calendar.break_ends, calendar.closes))
    return {
        # A missing break is NaN, and a short day may list a break that starts after its close.
        day: tuple(map(int, (opens, pause, resume, closes) if opens < pause < resume < closes else (opens, closes)))
        for day, opens, pause, resume, closes in zip((sessions - pd.Timestamp(0)).days.tolist(), *columns, strict=True)
    }


def _early_days(closes: dict[Day, int]) -> set[Day]:
    """Days that close earlier than their weekday usually does, both in the weeks before and after.

    The library's own list counts every short Sunday in Tel Aviv, which is an ordinary day there.
    """
    early = set()
    for weekday in range(7):
        days = [day for day in closes if weekday_of(day) == weekday]
        times = [closes[day] for day in days]
        latest = max(times, default=0)
        for index, time in enumerate(times):
            if time < latest:
                before = times[max(0, index - _WEEKS_COMPARED) : index]
                after = times[index + 1 : index + 1 + _WEEKS_COMPARED]
                if all(time < median_low(side) for side in (before, after) if side):
                    early.add(days[index])
    return early


def _workdays(calendar: Any, days: range) -> set[Day]:
    masks = dict.fromkeys(days, calendar.weekmask)
    for start, end, mask in getattr(calendar, "special_weekmasks", None) or ():
        first = days[0] if start is None else day_of(pd.Timestamp(start))
        last = days[-1] if end is None else day_of(pd.Timestamp(end))
        masks.update(dict.fromkeys(range(first, last + 1), mask))
    return {day for day in days if masks[day][weekday_of(day)] == "1"}


def _holiday_names(calendar: Any, first: Any, last: Any) -> dict[Day, str]:
    if calendar.regular_holidays is None:
        return {}
    names: dict[Day, str] = {}
    for date, name in calendar.regular_holidays.holidays(first, last, return_name=True).items():
        names.setdefault(day_of(date), str(name))
    return names
