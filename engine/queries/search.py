"""Searches in time: for the next unusual run or window edge, and for the date or holiday that a user typed."""

import re
from collections.abc import Callable, Iterable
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
from dagwhen.engine.times.instants import DAY, Day, Instant, clamp_instant, date_of, new_year
from dagwhen.engine.times.parse_dates import month_named, weekday_named
from dagwhen.engine.times.parsing import parse_instant

YEARS_SEARCHED = 10


def find_unusual(
    prediction: Prediction, run: ScheduledRun, step: int, checkpoint: Callable[[], None] = lambda: None
) -> ScheduledRun | None:
    """The nearest unusual run after (step 1) or before (-1) `run`, within YEARS_SEARCHED years.

    `checkpoint` is called often, and may raise to give up.
    """
    timeline = prediction.timeline
    edge = run.position + (step > 0)
    for month in range(1, 12 * YEARS_SEARCHED + 1):
        other = timeline.position_at(clamp_instant(run.run_after + step * month * 31 * DAY))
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
_DEFAULT_HOLIDAYS = ScheduleSpec({"against": "XNYS"})  # Used for a schedule that has no calendar.


class FoundInstant(NamedTuple):
    at: Instant
    how: str = ""  # What the time is relative to, or the holiday's name. Empty for an absolute time.


def find_instant(settings: Settings, typed: str, cursor: Instant, now: Instant) -> FoundInstant:
    """Parse a time or a holiday. "+2h" and "today" are relative to now, and other partial times to the cursor."""
    text = tidy(typed)
    if _FROM_NOW.search(text):
        return FoundInstant(parse_instant(typed, settings.zone, now), "counted from now")
    named = _NAME_AND_TIME.fullmatch(text)
    words = re.findall(r"\w+", named["name"].lower()) if named else []
    if all(weekday_named(word) is not None or month_named(word) for word in words):
        named = None  # Friday is not short for Good Friday.
    calendars = [each for each in (settings.kind.business_days, settings.against) if each]
    if named and (found := _find_holiday(settings, calendars, named, cursor)):
        return found
    try:
        return FoundInstant(
            parse_instant(typed, settings.zone, cursor), "" if re.search(r"\d{4}", text) else "counted from the cursor"
        )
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


def _find_holiday(
    settings: Settings, calendars: Iterable[BusinessDays], named: re.Match[str], cursor: Instant
) -> FoundInstant | None:
    today, typed, time = settings.zone.day(cursor), named["name"], named["time"] or ""
    searches = [(today + 1, "the next from the cursor"), (today - 366, "which is not after the cursor")]
    if year := re.match(r"(19|2[01])\d\d(?:,? (?:at )?|$)", time):
        searches, time = [(new_year(int(time[:4])), f"in {time[:4]}")], time[year.end() :]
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
