"""Where a few typed words lead from a cursor: to an instant, or to a holiday by its name."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from dagwhen.engine.calendars.trading_days import TradingDays
from dagwhen.engine.errors import InputError
from dagwhen.engine.parsing.dates import month_named, weekday_named
from dagwhen.engine.parsing.instants import parse_instant
from dagwhen.engine.settings.settings import Settings, resolve
from dagwhen.engine.settings.source import Source
from dagwhen.engine.text import quoted, tidy
from dagwhen.engine.times.instants import Day, Instant, date_of, new_year
from dagwhen.engine.times.wording import iso_day

_FROM_NOW = re.compile(r"^[+−-]|^in \d|\b(now|today|tomorrow|yesterday|ago)\b", re.IGNORECASE)
_NAME_AND_TIME = re.compile(r"(?P<name>[^\W\d_][^\d]{2,}?)(?:,? (?:at )?(?P<time>\d.*|noon|midnight))?", re.IGNORECASE)
_STAND_IN = Source({"against": "XNYS"})  # Its holidays serve a schedule that has none of its own.


class Found(NamedTuple):
    at: Instant
    how: str = ""  # What it was counted from, or the holiday that it is. Empty where the text says it all.


def find_instant(settings: Settings, typed: str, cursor: Instant, now: Instant) -> Found:
    """A weekday, a bare time, a date with no year and a holiday count from the cursor. "+2h" and "today" do not."""
    text = tidy(typed)
    if _FROM_NOW.search(text):
        return Found(parse_instant(typed, settings.zone, now), "counted from now")
    named = _NAME_AND_TIME.fullmatch(text)
    words = re.findall(r"\w+", named["name"].lower()) if named else []
    if all(weekday_named(word) is not None or month_named(word) for word in words):
        named = None  # Friday is not short for Good Friday.
    calendars = [each for each in (settings.kind.trading_days, settings.against) if each]
    if named and (found := _holiday(settings, calendars, named, cursor)):
        return found
    try:
        return Found(
            parse_instant(typed, settings.zone, cursor), "" if re.search(r"\d{4}", text) else "counted from the cursor"
        )
    except InputError:
        if named is None:
            raise
        if not calendars and (
            found := _holiday(settings, filter(None, [resolve(_STAND_IN, now).against]), named, cursor)
        ):
            return found
        if named["time"]:
            raise
        raise InputError(f"{quoted(text)} is not a date, a time or a holiday.") from None


def _holiday(
    settings: Settings, calendars: Iterable[TradingDays], named: re.Match[str], cursor: Instant
) -> Found | None:
    today, typed, time = settings.zone.day(cursor), named["name"], named["time"] or ""
    searches = [(today + 1, "the next from the cursor"), (today - 366, "which is not after the cursor")]
    if year := re.match(r"(19|2[01])\d\d(?:,? (?:at )?|$)", time):
        searches, time = [(new_year(int(time[:4])), f"in {time[:4]}")], time[year.end() :]
    for calendar in calendars:
        for since, which in searches:
            if (day := calendar.holiday_named(typed, since)) is not None:
                name = calendar.holiday_name(day)
                if year and date_of(day).year != date_of(since).year:
                    raise InputError(f"{calendar.label} is not shut for {name} {which}. The next is {iso_day(day)}.")
                return Found(_on(day, time or "noon", settings, cursor), f"{name} for {calendar.label}, {which}")
    return None


def _on(day: Day, time: str, settings: Settings, cursor: Instant) -> Instant:
    try:
        return parse_instant(text := f"{iso_day(day)} {time}", settings.zone, cursor)
    except InputError as error:
        raise InputError(str(error).replace(quoted(text), quoted(time))) from None
