"""The days that an iCalendar file's events cover."""

import re
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from itertools import takewhile
from typing import Any

import icalendar
from dateutil.rrule import rrulestr

from dagwhen.engine.errors import InputError
from dagwhen.engine.limits import LAST_YEAR
from dagwhen.engine.parsing.dates import Readings
from dagwhen.engine.readers.holidays.entries import Entry
from dagwhen.engine.readers.holidays.rows import closures_only
from dagwhen.engine.text import quoted, tidy

_MOST_DAYS = 100_000
_RULE_PARTS = {"FREQ", "INTERVAL", "COUNT", "UNTIL", "BYMONTH", "BYMONTHDAY", "BYDAY", "BYSETPOS", "WKST"}


def entries_in_calendar(text: str, remarks: list[str]) -> list[Entry]:
    if "END:VCALENDAR" not in text.upper():
        raise InputError("it is cut short: there is no END:VCALENDAR.")
    try:
        lines = re.sub(r"[ \t]*(\r\n?|\n)(?![ \t])|\r\n?", "\n", text).strip().encode(errors="replace")
        events = [event for each in icalendar.Calendar.from_ical(lines, multiple=True) for event in each.walk("VEVENT")]
    except Exception as error:  # The library raises many kinds of error on a damaged file.
        raise InputError(f"it is not an iCalendar file that can be read ({quoted(str(error))}).") from None
    entries: list[Entry] = []
    for number, event in enumerate(events, 1):
        name = tidy(str(event.get("SUMMARY", "")))
        where = f"event {number}" + (f", {quoted(name)}" if name else "")
        if str(event.get("STATUS", "")).upper() == "CANCELLED":
            remarks.append(f"{where}, is cancelled and was skipped.")
            continue
        try:
            spans = list(_spans(event, events))
        except (ValueError, KeyError, TypeError, AttributeError, OverflowError) as error:
            raise InputError(f"{where}, has no date that can be read: {quoted(str(error))}.") from None
        found = [Entry(f"event {number}", str(a), Readings(a, a), Readings(b, b), name) for a, b in spans]
        entries += closures_only(found, name, remarks)
        if len(entries) > _MOST_DAYS:
            raise InputError(f"it has over {_MOST_DAYS:,} closures, which is too many for a holiday list.")
    return entries


def _spans(event: Any, events: list[Any]) -> Iterator[tuple[date, date]]:
    start = event["DTSTART"].dt
    end = event["DTEND"].dt if "DTEND" in event else start + getattr(event.get("DURATION"), "dt", timedelta())
    # An event's end is exclusive.
    length = max(_day(_naive(end) - timedelta(seconds=1)) - _day(start), timedelta())
    starts = [_day(start), *_listed_days(event, "RDATE")]
    dropped = set(_listed_days(event, "EXDATE"))
    if "RRULE" in event:
        starts += _repeats(event["RRULE"], _day(start))
        moved = (each for each in events if "RECURRENCE-ID" in each and each.get("UID") == event.get("UID"))
        dropped |= {_day(each["RECURRENCE-ID"].dt) for each in moved}
    return ((day, day + length) for day in sorted(set(starts) - dropped))


def _repeats(rule: Any, first: date) -> list[date]:
    if rule["FREQ"][0] not in ("YEARLY", "MONTHLY", "WEEKLY", "DAILY") or set(rule) - _RULE_PARTS:
        raise ValueError(f"the rule {rule.to_ical().decode()} is not one of whole days")
    if min(rule.get("INTERVAL", [1])) < 1:
        raise ValueError("its rule's interval is not positive")
    repeats: Any = rrulestr(rule.to_ical().decode(), dtstart=_naive(first), ignoretz=True)
    return [day.date() for day in takewhile(lambda day: day.year <= LAST_YEAR, repeats)]


def _listed_days(event: Any, key: str) -> list[date]:
    lists = event.get(key, [])
    return [_day(item.dt) for each in (lists if isinstance(lists, list) else [lists]) for item in each.dts]


def _naive(value: date) -> datetime:
    return value.replace(tzinfo=None) if isinstance(value, datetime) else datetime.combine(value, time())


def _day(value: date) -> date:
    return _naive(value).date()
