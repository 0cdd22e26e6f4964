"""Where a few typed words lead from a cursor: to an instant, or to a holiday by its name."""

import re
from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple

from dagwhen.engine.calendars.trading_days import TradingDays
from dagwhen.engine.errors import InputError
from dagwhen.engine.parsing.dates import month_named, weekday_named
from dagwhen.engine.parsing.instants import parse_instant
from dagwhen.engine.settings.settings import Settings, resolve
from dagwhen.engine.settings.source import Source
from dagwhen.engine.text import quoted, tidy
from dagwhen.engine.times.instants import Instant
from dagwhen.engine.times.wording import iso_day

_FROM_NOW = re.compile(r"^[+−-]|^in \d|\b(now|today|tomorrow|yesterday|ago)\b", re.IGNORECASE)
_NAME_AND_TIME = re.compile(r"(?P<name>[^\W\d_][^\d]{2,}?)(?:,? (?:at )?(?P<time>\d.*|noon|midnight))?", re.IGNORECASE)
_DAYS_SEARCHED = 3 * 366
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
    words = _words(named["name"]) if named else []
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
        raise InputError(f"{quoted(text)} is not a date, a time or a holiday of the coming years.") from None


def _holiday(
    settings: Settings, calendars: Iterable[TradingDays], named: re.Match[str], cursor: Instant
) -> Found | None:
    today, wanted = settings.zone.day(cursor), _words(named["name"])
    for calendar in calendars:
        for day in chain(range(today + 1, today + _DAYS_SEARCHED), range(today, today - _DAYS_SEARCHED, -1)):
            name = calendar.holiday_name(day) if day in calendar.known else ""
            if name and all(any(word.startswith(start) for word in _words(name)) for start in wanted):
                at = parse_instant(f"{iso_day(day)} {named['time'] or 'noon'}", settings.zone, cursor)
                which = "next from" if day > today else "last up to"
                return Found(at, f"{name} ({calendar.label}), the {which} the cursor")
    return None


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", re.sub("['’]", "", text.casefold()))
