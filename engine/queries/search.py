"""Searches in time: for the next unusual run or window edge, and for the date or holiday that a user typed."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import date
from typing import NamedTuple

from dagwhen.engine.calendars.business_days import BusinessDays
from dagwhen.engine.errors import InputError
from dagwhen.engine.prediction import Prediction
from dagwhen.engine.rules.checker import run_notes
from dagwhen.engine.rules.registry import UNUSUAL
from dagwhen.engine.settings.resolve import Settings, resolve
from dagwhen.engine.settings.spec import ScheduleSpec
from dagwhen.engine.text import quoted, tidy
from dagwhen.engine.timeline import ScheduledRun
from dagwhen.engine.times.formatting import iso_day
from dagwhen.engine.times.instants import DAY, Day, Instant, clamp_instant, date_of, first_day_of_year
from dagwhen.engine.times.parse_dates import month_named, weekday_named
from dagwhen.engine.times.parsing import parse_instant
from dagwhen.engine.times.zones import Zone

YEARS_SEARCHED = 10


def find_unusual(
    predictions: Sequence[Prediction], instant: Instant, step: int, checkpoint: Callable[[], None] = lambda: None
) -> tuple[Prediction, ScheduledRun] | None:
    """The nearest unusual run of any of the schedules after (step 1) or before (-1) `instant`, and its schedule.

    It searches YEARS_SEARCHED years. `checkpoint` is called often, and may raise to give up.
    """
    found = [
        (each, run)
        for each in predictions
        if (run := _find_unusual_in(each, each.timeline.position_at(instant + (step > 0)), instant, step, checkpoint))
    ]
    return min(found, key=lambda each: step * each[1].run_after, default=None)


def _find_unusual_in(
    prediction: Prediction, edge: int, instant: Instant, step: int, checkpoint: Callable[[], None]
) -> ScheduledRun | None:
    """Search the positions from `edge` on, or those before it, a month at a time."""
    timeline = prediction.timeline
    for month in range(1, 12 * YEARS_SEARCHED + 1):
        other = timeline.position_at(clamp_instant(instant + step * month * 31 * DAY))
        found = None
        for batch in run_notes(prediction).batches(*((edge, other) if step > 0 else (other, edge)), only=UNUSUAL):
            checkpoint()
            if batch.codes:
                found = batch.first if step > 0 else batch.stop - 1
                if step > 0:
                    break
        if found is not None:
            return timeline.run(found)
        edge = max(edge, other) if step > 0 else min(edge, other)
    return None


def nearest_run_with(prediction: Prediction, code: str, instant: Instant) -> ScheduledRun | None:
    """The run with this note that is created nearest to `instant`, within a year."""
    timeline = prediction.timeline
    for days in (8, 48, 366):
        first, stop = (timeline.position_at(instant + side * days * DAY) for side in (-1, 1))
        batches = run_notes(prediction).batches(first, stop, only=frozenset({code}))
        if runs := [run for batch in batches if batch.codes and (run := timeline.run(batch.first))]:
            return min(runs, key=lambda run: abs(run.run_after - instant))
    return None


def window_edge(prediction: Prediction, instant: Instant, step: int) -> Instant | None:
    """The nearest instant after (step 1) or before (-1) at which a scheduled window starts or ends."""
    timeline = prediction.timeline
    probe = instant + (step > 0)
    closing = timeline.run(timeline.position_at(probe) - (step < 0))
    opening = timeline.run(timeline.position_by_start(probe) - (step < 0))
    edges = [edge for run in (closing, opening) if run for edge in run.window if (edge - instant) * step > 0]
    return min(edges, key=lambda edge: abs(edge - instant), default=None)


_FROM_NOW = re.compile(r"^[+−-]|^in \d|\b(now|today|tomorrow|yesterday|ago)\b", re.IGNORECASE)
_NAME_AND_TIME = re.compile(r"(?P<name>[^\W\d_][^\d]{2,}?)(?:,? (?:at )?(?P<time>\d.*|noon|midnight))?", re.IGNORECASE)
_MONTH_AND_YEAR = re.compile(r"(?P<month>[^\W\d_]+\.?)(?:,? (?P<year>(?:19|2[01])\d\d))?")
_CLOCK_CHANGE = re.compile(r"(?:the )?(?:next |(?P<back>previous|last) )?(?:clock|dst) change|dst", re.IGNORECASE)
_DEFAULT_HOLIDAYS = ScheduleSpec({"against": "XNYS"})  # Used for a schedule that has no calendar.


class FoundInstant(NamedTuple):
    at: Instant
    how: str = ""  # What the time is relative to, or the holiday's name. Empty for an absolute time.


def find_instant(settings: Settings, typed: str, cursor: Instant, now: Instant) -> FoundInstant:
    """Parse a time, month, holiday or "next clock change". "+2h" and "today" count from now, others from the cursor."""
    text = tidy(typed)
    if _FROM_NOW.search(text):
        return FoundInstant(parse_instant(typed, settings.zone, now), "counted from now")
    if change := _CLOCK_CHANGE.fullmatch(text):
        return _find_clock_change(settings.zone, cursor, -1 if change["back"] else 1)
    if (month := _MONTH_AND_YEAR.fullmatch(text)) and (found := _find_month(settings.zone, month, cursor)):
        return found
    named = _NAME_AND_TIME.fullmatch(text)
    words = re.findall(r"\w+", named["name"].lower()) if named else []
    if all(weekday_named(word) is not None or month_named(word) for word in words):
        named = None  # Friday is not short for Good Friday.
    calendars = [each for each in (settings.kind.business_days, settings.against) if each]
    if named and (found := _find_holiday(settings, calendars, named, cursor)):
        return found
    try:
        return _from_cursor(settings, typed, cursor)
    except InputError:
        if named is None:
            raise
        if not calendars and (
            found := _find_holiday(settings, filter(None, [resolve(_DEFAULT_HOLIDAYS, now).against]), named, cursor)
        ):
            return found
        if named["time"]:
            raise
        raise InputError(f"{quoted(text)} is not a date, a time or a holiday.") from None


def _from_cursor(settings: Settings, typed: str, cursor: Instant) -> FoundInstant:
    zone, start = settings.zone, settings.restriction.earliest
    at = parse_instant(typed, zone, cursor)
    if re.search(r"\d{4}", typed):
        return FoundInstant(at)
    if start is not None and zone.day(at) < zone.day(start) and any(map(month_named, re.findall(r"[^\W\d_]+", typed))):
        # A date with no year: take the first one on which the schedule can run.
        # Parsing picks the year that is closest to its reference time, so that is put in midsummer.
        for year in (zone.local(start).year, zone.local(start).year + 1):
            with suppress(InputError):  # 29 February
                if zone.day(
                    later := parse_instant(typed, zone, zone.day_start(first_day_of_year(year) + 182))
                ) >= zone.day(start):
                    return FoundInstant(later, "the first such date after the start date")
    return FoundInstant(at, "counted from the cursor")


def _find_month(zone: Zone, named: re.Match[str], cursor: Instant) -> FoundInstant | None:
    """The first day of a month. With no year, it is the cursor's month or a later one."""
    if weekday_named(named["month"].lower()) is not None or (month := month_named(named["month"])) is None:
        return None
    here = zone.local(cursor)
    year = int(named["year"] or here.year + (month < here.month))
    at = parse_instant(date(year, month, 1).isoformat(), zone, cursor)
    return FoundInstant(at, "" if named["year"] else "counted from the cursor")


def _find_clock_change(zone: Zone, cursor: Instant, step: int) -> FoundInstant:
    limit = clamp_instant(cursor + step * YEARS_SEARCHED * 366 * DAY)
    changes = zone.changes(cursor, limit) if step > 0 else zone.changes(limit, cursor - 1)[::-1]
    if not changes:
        which = "after" if step > 0 else "before"
        raise InputError(f"{zone.name} has no clock change in the {YEARS_SEARCHED} years {which} the cursor.")
    return FoundInstant(changes[0].at, f"the clocks go {'forward' if changes[0].shift > 0 else 'back'}")


def _find_holiday(
    settings: Settings, calendars: Iterable[BusinessDays], named: re.Match[str], cursor: Instant
) -> FoundInstant | None:
    today, typed, time = settings.zone.day(cursor), named["name"], named["time"] or ""
    searches = [(today + 1, "the next from the cursor"), (today - 366, "which is not after the cursor")]
    if year := re.match(r"(19|2[01])\d\d(?:,? (?:at )?|$)", time):
        searches, time = [(first_day_of_year(int(time[:4])), f"in {time[:4]}")], time[year.end() :]
    for calendar in calendars:
        for since, which in searches:
            if (day := calendar.holiday_named(typed, since)) is not None:
                name = calendar.holiday_name(day)
                if year and date_of(day).year != date_of(since).year:
                    raise InputError(f"{calendar.label} is not closed for {name} {which}. The next is {iso_day(day)}.")
                return FoundInstant(
                    _instant_on(day, time or "noon", settings, cursor), f"{name} for {calendar.label}, {which}"
                )
    return None


def _instant_on(day: Day, time: str, settings: Settings, cursor: Instant) -> Instant:
    try:
        return parse_instant(text := f"{iso_day(day)} {time}", settings.zone, cursor)
    except InputError as error:
        raise InputError(str(error).replace(quoted(text), quoted(time))) from None
