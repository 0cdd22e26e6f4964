"""The one module that imports exchange-calendars, and with it pandas. It turns a calendar into plain data."""

import warnings
from statistics import median_low
from typing import Any

import exchange_calendars
import pandas as pd

from dagwhen.engine.calendars.exchange import DayType
from dagwhen.engine.limits import FIRST_YEAR, LAST_YEAR
from dagwhen.engine.times.instants import Day, day_of, weekday_of

_WEEKS_COMPARED = 9


def list_names() -> dict[str, str]:
    return {name: exchange_calendars.resolve_alias(name) for name in exchange_calendars.get_calendar_names()}


def build_exchange(code: str) -> dict[str, Any]:
    # Only an instance's class tells its bounds, and building even a short one costs up to seconds.
    kind = exchange_calendars.calendar_utils._default_calendar_factories[code]
    first, last = pd.Timestamp(FIRST_YEAR, 1, 1), pd.Timestamp(LAST_YEAR, 12, 31)
    first, last = max(first, kind.bound_min() or first), min(last, kind.bound_max() or last)
    with warnings.catch_warnings(action="ignore"):
        calendar = kind(start=first, end=last)
        names = _holiday_names(calendar, first, last)

    days = range(day_of(first), day_of(last) + 1)
    closes = _closes(calendar)
    early = _early_days(closes)
    workdays = _workdays(calendar, days)
    types: dict[DayType, int] = {}
    indexes = [types.setdefault(DayType(day in workdays, closes.get(day), day in early), len(types)) for day in days]
    return {
        "code": code,
        "zone": str(calendar.tz),
        "first_day": days[0],
        "types": [list(day_type) for day_type in types],
        "days": "".join(chr(ord("0") + index) for index in indexes),
        "names": [[day, name] for day, name in names.items() if day in workdays and day not in closes],
    }


def _closes(calendar: Any) -> dict[Day, int]:
    sessions = calendar.sessions
    local = pd.DatetimeIndex(calendar.closes).tz_convert(calendar.tz).tz_localize(None)
    days = (sessions - pd.Timestamp(0)).days
    return dict(zip(days.tolist(), (local - sessions).total_seconds().astype(int).tolist(), strict=True))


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
