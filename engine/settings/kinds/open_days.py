"""The settings that say which days are open. Trading close and a cron on a calendar share them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

from dagwhen.engine.errors import InputError
from dagwhen.engine.settings.code_writer import CodeWriter
from dagwhen.engine.settings.fields import Field, Group, Shape, Stated
from dagwhen.engine.settings.suggestions import countries, country_meant, exchange_meant, exchange_names, exchanges
from dagwhen.engine.text import counted, listed
from dagwhen.engine.times.wording import WEEKDAYS
from dagwhen.engine.times.zones import Zone, zone_named

if TYPE_CHECKING:
    from dagwhen.engine.calendars.trading_days import TradingDays

_WEEKS = {
    "mon-fri": "Saturday and Sunday off",
    "sun-thu": "Friday and Saturday off",
    "mon-sat": "Sunday off",
    "mon-sun": "No day off",
}

# fmt: off
OPEN_DAY_FIELDS = (
    Field("exchange", "Exchange", "Keep to this exchange's days: a code or a city. With commas, all must be open.",
          Group.WHEN, "CODE,CODE", suggest=exchange_names, described=exchanges, meant=exchange_meant, commas=True),
    Field("country", "Country", "Keep off this country's public holidays and weekend, such as JP or GB-ENG.",
          Group.WHEN, "CODE", suggest=countries, described=countries, meant=country_meant, commas=True),
    Field("holidays", "Also closed", "Your own closed days: dates with commas, or a text, CSV, JSON, xlsx or ics file.",
          Group.WHEN, "DATES|FILE", Shape.LIST, unset="no more days", takes_files=True),
    Field("workweek", "Working week", "The days of the week that you work, such as sun-thu.",
          Group.WHEN, "DAY-DAY", suggest=_WEEKS.keys, described=_WEEKS.copy, unset="the calendar's", rare=True),
    Field("open_days", "Also open", "Dates that are worked all the same, such as a make-up Sunday, or a file of them.",
          Group.WHEN, "DATES|FILE", Shape.LIST, unset="no more days", rare=True, takes_files=True),
)
# fmt: on
OPEN_DAY_KEYS = tuple(field.key for field in OPEN_DAY_FIELDS)


class OpenDays(NamedTuple):
    days: TradingDays
    assumptions: tuple[str, ...]


def calendar_zone(stated: Stated) -> Zone | None:
    """The first exchange's, or else the first country's. None for a calendar that is all the user's own."""
    from dagwhen.engine.calendars.country import parse_countries
    from dagwhen.engine.calendars.exchange import parse_exchanges

    calendars = stated.read("exchange", parse_exchanges, ()) or stated.read("country", parse_countries, ())
    if not calendars:
        return None
    code, zones = calendars[0].code.partition("-")[0], calendars[0].zone_names
    if len(zones) != 1:
        example = f", such as {zones[0]}" if zones else ""
        raise InputError(f"{code} has {counted(len(zones), 'time zone')}, so give the schedule's{example}.", "tz")
    return zone_named(zones[0])


def read_open_days(stated: Stated, zone: Zone) -> OpenDays:
    from dagwhen.engine.calendars.country import parse_countries
    from dagwhen.engine.calendars.exchange import parse_exchanges
    from dagwhen.engine.calendars.trading_days import TradingDays
    from dagwhen.engine.calendars.workweek import Workweek

    days = TradingDays(
        stated.read("exchange", parse_exchanges, ()),
        stated.read("country", parse_countries, ()),
        workweek=stated.read("workweek", Workweek.parse, None),
    )
    remarks: tuple[str, ...] = ()
    if "holidays" in stated.values or "open_days" in stated.values:
        days, remarks = _with_lists(days, stated, zone)
    if days.open.on_or_after(days.known.start) is None:
        key = next(key for key in ("workweek", "holidays", "country", "exchange") if key in stated.values)
        raise InputError(f"That leaves no open day for {days.label}: a day must be open in every calendar.", key)
    return OpenDays(days, (*remarks, *_idle_weekdays(days)))


def _with_lists(days: TradingDays, stated: Stated, zone: Zone) -> OpenDays:
    from dagwhen.engine.readers.holidays import parse_holidays, parse_open_days
    from dagwhen.engine.readers.holidays.entries import HolidayList

    holidays = stated.read("holidays", lambda typed: parse_holidays(typed, zone), HolidayList({}))
    extra = stated.read("open_days", lambda typed: parse_open_days(typed, zone), HolidayList({}))
    # An office's make-up day does not open an exchange. Only a date that is given as open does.
    worked = frozenset(extra.open_days).union(() if days.exchanges else holidays.open_days)
    return OpenDays(replace(days, holidays=holidays.names, open_days=worked), (*holidays.remarks, *extra.remarks))


def _idle_weekdays(days: TradingDays) -> Iterator[str]:
    from dagwhen.engine.calendars.day_sets import DaySet

    weekdays = sorted(days.workweek.weekdays) if days.workweek and days.calendars else []
    if idle := [WEEKDAYS[day] for day in weekdays if 1 not in (days.week & DaySet.weekly([day])).flags]:
        yield f"{listed(idle)} stay{'s' * (len(idle) == 1)} closed, as for {days.label}: a day must be open in all."


def plugin_call(writer: CodeWriter, name: str, *arguments: str, stored: dict[str, Any], **keywords: object) -> str:
    """A call of one of the plugin's classes, with `stored` as its first keywords."""
    texts = {
        key: f"[{', '.join(map(writer.string, value))}]" if isinstance(value, list) else writer.string(value)
        for key, value in stored.items()
        if value
    }
    return writer.call("dagwhen.engine.plugin", name, *arguments, **texts, **keywords)
