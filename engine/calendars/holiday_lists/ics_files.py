"""Reads holiday lists in iCalendar."""

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta
from typing import Any

import icalendar

from dagwhen.engine.calendars.holiday_lists import limits
from dagwhen.engine.calendars.holiday_lists.entries import (
    HolidayEntry,
    ListContext,
    date_if_midnight,
    regions_in,
    unambiguous_date,
)
from dagwhen.engine.calendars.holiday_lists.recurrence import RuleExpander
from dagwhen.engine.calendars.holiday_lists.vocabulary import DayStatus, says_closed, status_of, status_of_name
from dagwhen.engine.errors import InputError
from dagwhen.engine.text import quoted, tidy

_DAY, _HOUR, _MINUTE = timedelta(days=1), timedelta(hours=1), timedelta(minutes=1)
_WORKING_DAY = 7 * _HOUR
# These properties do not affect the dates, and the library is slow for each line that it parses.
_IGNORED_PROPERTIES = re.compile(
    r"(?i)(ATTACH|ATTENDEE|CLASS|CREATED|DTSTAMP|LAST-MODIFIED|ORGANIZER|PRIORITY|SEQUENCE|TRANSP|URL)[:;]"
    r"|X-(?!MICROSOFT-CDO-ALLDAYEVENT|APPLE-SPECIAL-DAY|WR-|LIC-)"
)


def read_ics(text: str, context: ListContext) -> list[HolidayEntry]:
    events = _events(text)
    moved = defaultdict(list)
    for event in events:
        if "RECURRENCE-ID" in event:
            moved[str(event.get("UID"))].append(event["RECURRENCE-ID"])
    reader = _EventReader(context)
    entries: list[HolidayEntry] = []
    places: set[str] = set()
    for number, event in enumerate(events, 1):
        name, where = tidy(str(event.get("SUMMARY", ""))), f"event {number}"
        try:
            replaced = [] if "RECURRENCE-ID" in event else moved[str(event.get("UID"))]
            found = list(reader.entries(event, where, name, replaced))
        except InputError:
            raise
        except (ValueError, KeyError, TypeError, AttributeError, OverflowError) as error:
            named = f"{where}, {quoted(name)}," if name else where
            raise InputError(f"{named} has no date that can be read: {quoted(str(error))}.") from None
        # Google names the states of a regional holiday in its description.
        regional = re.match(r"(?:Public holiday|Feiertag) in (.+)", str(event.get("DESCRIPTION", "")))
        place = tidy(regional[1] if regional else str(event.get("LOCATION", "")))
        if place and any(entry.status.closes for entry in found):
            places |= {place, ""} if regional else {place}
        entries += [entry._replace(regions=regions_in(place)) for entry in found] if place else found
        limits.require_at_most(len(entries), limits.REPEATS, "repeats")
    return entries if len(places) > 1 else [entry._replace(regions=((),)) for entry in entries]


def _events(text: str) -> list[Any]:
    upper = text.upper()
    if "END:VCALENDAR" not in upper:
        raise InputError("it is cut short: there is no END:VCALENDAR.")
    limits.require_at_most(upper.count("BEGIN:VEVENT"), limits.EVENTS, "events")
    unfolded = re.sub(r"\n[ \t]", "", text.replace("\r\n", "\n").replace("\r", "\n"))
    lines = [line for line in map(str.rstrip, unfolded.strip().split("\n")) if line]
    lines = [line for line in lines if not _IGNORED_PROPERTIES.match(line)]
    kept = [line if re.match("(?i)RDATE|EXDATE", line) else line[: limits.LINE_LENGTH // 2] for line in lines]
    content = "\n".join(kept).encode(errors="replace")
    limits.require_at_most(len(kept) + content.count(b",") // 4, limits.CALENDAR_LINES, "lines")
    try:
        return [event for each in icalendar.Calendar.from_ical(content, multiple=True) for event in each.walk("VEVENT")]
    except Exception as error:  # The library raises many kinds of error on a damaged file.
        raise InputError(f"it is not an iCalendar file that can be read ({quoted(str(error))}).") from None


class _EventReader:
    def __init__(self, context: ListContext) -> None:
        self._context = context
        self._repeats = RuleExpander()

    def entries(self, event: Any, where: str, name: str, replaced: list[Any]) -> Iterator[HolidayEntry]:
        start = event["DTSTART"].dt
        end = event["DTEND"].dt if "DTEND" in event else start + getattr(event.get("DURATION"), "dt", timedelta())
        status = _event_status(event, name)
        is_all_day = str(event.get("X-MICROSOFT-CDO-ALLDAYEVENT", "")).upper() == "TRUE"
        length = _naive(end) - _naive(start)
        dropped = {self._day(each) for each in [*_listed(event, "EXDATE"), *(each.dt for each in replaced)]}
        periods = [(start, end)]
        for extra in _listed(event, "RDATE"):
            begins, ends = extra if isinstance(extra, tuple) else (extra, length)
            periods.append((begins, begins + ends if isinstance(ends, timedelta) else ends))
        for at, (begins, ends) in enumerate(periods):
            first, last, status = self._covered(begins, ends, status, is_all_day)
            shifts = {timedelta()}
            if at == 0 and (status.closes or status is DayStatus.WORKED):
                shifts |= {day - _naive(start).date() for day in self._repeated(event, start)}
            for shift in sorted(shifts):
                if self._day(begins) + shift not in dropped:
                    yield HolidayEntry(
                        where,
                        str(first + shift),
                        unambiguous_date(first + shift),
                        unambiguous_date(last + shift),
                        name,
                        status,
                    )

    def _repeated(self, event: Any, start: date) -> Iterator[date]:
        for rule in _property_values(event, "RRULE"):
            until = rule.get("UNTIL", [None])[0]
            if isinstance(until, datetime) and isinstance(start, datetime):
                until = _naive(until.astimezone(start.tzinfo) if until.tzinfo and start.tzinfo else until)
                until -= _naive(start) - _naive(start.date())
            yield from self._repeats.days(rule, _naive(start).date(), until and _naive(until).date())

    def _covered(self, start: date, end: date, status: DayStatus, is_all_day: bool) -> tuple[date, date, DayStatus]:
        """The first and last day of one occurrence. An event's end is exclusive."""
        length = _naive(end) - _naive(start)
        if length < timedelta():
            raise ValueError("it ends before it starts")
        days, first = round(length / _DAY), self._day(start)
        # A clock change adds or takes an hour, and some programs end a day at 23:59.
        is_whole = abs(length - days * _DAY) <= _HOUR + _MINUTE if days else not length
        starts_a_day = _naive(start).time() == time() or self._midnight(start) is not None
        if is_all_day or (is_whole and (starts_a_day or (days and _is_utc(start)))):
            if not starts_a_day:
                self._context.remarks.append(
                    f"Whole days that do not start at midnight in {self._context.zone.name} were taken as the nearest."
                )
            return first, first + max(days - 1, 0) * _DAY, status
        first, last = (self._local(each).date() for each in (start, max(start, end - _MINUTE)))
        if status is DayStatus.CLOSED and length < _WORKING_DAY:
            status = DayStatus.SHORT
        return first, last, DayStatus.MEETING if status is DayStatus.LISTED else status

    def _midnight(self, value: date) -> date | None:
        return date_if_midnight(self._context.zone, value) if isinstance(value, datetime) else None

    def _day(self, value: date) -> date:
        """The date that the start of an all-day event stands for."""
        if _is_utc(value):
            return self._midnight(value) or (_naive(value) + 12 * _HOUR).date()
        return (None if _naive(value).time() == time() else self._midnight(value)) or _naive(value).date()

    def _local(self, value: date) -> datetime:
        if isinstance(value, datetime) and _is_utc(value):
            value = value.astimezone(self._context.zone.tz)
        return _naive(value)


def _event_status(event: Any, name: str) -> DayStatus:
    if str(event.get("STATUS", "")).upper() == "CANCELLED":
        return DayStatus.CANCELLED
    if "WORKDAY" in str(event.get("X-APPLE-SPECIAL-DAY", "")):
        return DayStatus.WORKED
    description = str(event.get("DESCRIPTION", ""))
    # Google adds this hint to every observance, in the user's language.
    if re.search(r"Google.{0,40} > ", description):
        return DayStatus.OBSERVANCE
    categories = [str(each) for group in _property_values(event, "CATEGORIES") for each in group.cats]
    labels = [status_of(label) for label in (re.split(r"[\n.]| in ", description)[0], *categories)]
    named = status_of_name(name)
    if not named.closes and named is not DayStatus.STAMP:
        return named
    if DayStatus.CLOSED in labels:
        return DayStatus.CLOSED
    return next(filter(None, labels), DayStatus.CLOSED if says_closed(name) else DayStatus.LISTED)


def _property_values(event: Any, key: str) -> list[Any]:
    values = event.get(key, [])
    return values if isinstance(values, list) else [values]


def _listed(event: Any, key: str) -> list[Any]:
    return [item.dt for each in _property_values(event, key) for item in each.dts]


def _is_utc(value: date) -> bool:
    return isinstance(value, datetime) and value.tzname() == UTC.tzname(None)


def _naive(value: date) -> datetime:
    return value.replace(tzinfo=None) if isinstance(value, datetime) else datetime.combine(value, time())
