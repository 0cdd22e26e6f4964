"""Business days: those on which every exchange, every country and the user's own calendar are open."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property, reduce
from operator import and_
from typing import Any, NamedTuple, Self

from dagwhen.engine.calendars.holiday_calendar import DaySet, HolidayCalendar, normalised_name
from dagwhen.engine.errors import InputError
from dagwhen.engine.text import counted, listed, quoted, tidy
from dagwhen.engine.times.formatting import WEEKDAYS, iso_day
from dagwhen.engine.times.instants import DAY, SECOND, Day, Instant, weekday_of
from dagwhen.engine.times.zones import Zone, zone_named


@dataclass(frozen=True)
class Workweek:
    """The days of the week that are worked."""

    weekdays: frozenset[int] = frozenset(range(5))  # Monday is 0.

    @classmethod
    def parse(cls, typed: str) -> Self:
        weekdays: set[int] = set()
        text = re.sub(r" ?[-–] ?| to ", "-", tidy(typed).lower())
        for part in re.split(r" and | ?[,;] ?| ", text):
            ends = [_weekday(name, typed) for name in part.split("-", 1)]
            weekdays |= {(ends[0] + step) % 7 for step in range((ends[-1] - ends[0]) % 7 + 1)}
        return cls(frozenset(weekdays))

    def _spans(self) -> list[tuple[str, str]]:
        starts = [day for day in sorted(self.weekdays) if (day - 1) % 7 not in self.weekdays]
        ends = [next(end % 7 for end in range(day, day + 7) if (end + 1) % 7 not in self.weekdays) for day in starts]
        return [(WEEKDAYS[start], WEEKDAYS[end]) for start, end in zip(starts or [0], ends or [6], strict=True)]

    def __str__(self) -> str:
        return ",".join("-".join(name[:3].lower() for name in dict.fromkeys(span)) for span in self._spans())

    @property
    def words(self) -> str:
        return listed(" to ".join(dict.fromkeys(span)) for span in self._spans())


def _weekday(name: str, typed: str) -> int:
    for weekday, full in enumerate(WEEKDAYS):
        if len(name) > 1 and full.lower().startswith(name):
            return weekday
    raise InputError(f"{quoted(typed)} is not a working week. Write it like mon-fri, sun-thu or mon,wed,fri.")


OWN_CALENDAR = "your calendar"
"""The name used in messages for the user's own holiday list and working week."""

_HOLIDAY_ALIASES = {"independenceday": ("july4th",)}  # The name in the XNYS calendar.
_HOLIDAY_SEARCH_DAYS = 400  # Even a holiday that moves recurs within this time.


class DayKind(Enum):
    TRADING = auto()
    EARLY_CLOSE = auto()
    DAY_OFF = auto()
    HOLIDAY = auto()
    UNKNOWN = auto()  # Outside the data.


class DayClosure(NamedTuple):
    who: str  # The code of an exchange or a country, or OWN_CALENDAR.
    name: str  # Empty for a weekend, and for a closure with no name in the data.


class TradingSession(NamedTuple):
    opens: Instant
    closes: Instant


@dataclass(frozen=True)
class BusinessDays:
    """Several calendars combined. A day is open only if it is open in all of them, or is in `open_days`."""

    exchanges: tuple[HolidayCalendar, ...] = ()
    countries: tuple[HolidayCalendar, ...] = ()
    holidays: Mapping[Day, str] = field(default_factory=dict)  # A name may be empty.
    workweek: Workweek | None = None
    open_days: frozenset[Day] = frozenset()  # Open regardless of the other fields.

    @property
    def calendars(self) -> tuple[HolidayCalendar, ...]:
        return (*self.exchanges, *self.countries)

    @property
    def exchange(self) -> HolidayCalendar | None:
        """The exchange whose trading hours apply."""
        return self.exchanges[0] if self.exchanges else None

    @cached_property
    def market_zone(self) -> Zone:
        return zone_named(self.exchanges[0].zone_names[0])

    @property
    def label(self) -> str:
        return "+".join(each.code for each in self.calendars) or OWN_CALENDAR

    @property
    def known(self) -> range:
        return self.open.known

    @cached_property
    def open(self) -> DaySet:
        return self._in_all([each.open for each in self.calendars]).changed(less=self.holidays, plus=self.open_days)

    @cached_property
    def week(self) -> DaySet:
        """The days that belong to the working week, including holidays."""
        return self._in_all([each.week for each in self.calendars])

    @cached_property
    def without_holidays(self) -> DaySet:
        """The days that would be open if there were no holidays."""
        return self.open | self.week

    def _in_all(self, sets: list[DaySet]) -> DaySet:
        return reduce(and_, [*sets, DaySet.weekly(self._own_weekdays)])

    @property
    def _own_weekdays(self) -> frozenset[int]:
        return frozenset(range(7)) if self.calendars and not self.workweek else (self.workweek or Workweek()).weekdays

    def kind(self, day: Day) -> DayKind:
        if day in self.open:
            return DayKind.EARLY_CLOSE if self.exchange and self.exchange.type_of(day).early else DayKind.TRADING
        if day not in self.known:
            return DayKind.UNKNOWN
        return DayKind.HOLIDAY if day in self.week else DayKind.DAY_OFF

    def closures(self, day: Day) -> list[DayClosure]:
        """The calendars that are closed on this day. Empty for an open day, or a day outside the data."""
        if day in self.open or day not in self.known:
            return []
        own = day in self.holidays or weekday_of(day) not in self._own_weekdays
        return [DayClosure(OWN_CALENDAR, self.holidays.get(day, ""))] * own + [
            DayClosure(each.code, each.holiday_names.get(day, "")) for each in self.calendars if day not in each.open
        ]

    def holiday_name(self, day: Day) -> str:
        """The first name that any calendar gives this day, or ""."""
        return next((closure.name for closure in self.closures(day) if closure.name), "")

    def holiday_named(self, typed: str, since: Day) -> Day | None:
        """The first holiday from `since` on whose name contains this text. A name that starts with it is preferred."""
        wanted = normalised_name(typed)
        spellings = (wanted, *_HOLIDAY_ALIASES.get(wanted, ()))
        lists = (self.holidays, *(each.holiday_names for each in self.calendars))
        named = [
            (day, normalised_name(name)) for names in lists for day, name in names.items() if day >= since and wanted
        ]
        by_prefix = [day for day, name in named if name.startswith(spellings) and day < since + _HOLIDAY_SEARCH_DAYS]
        anywhere = [day for day, name in named if wanted in name]
        return min(filter(self.closures, by_prefix), default=None) or min(filter(self.closures, anywhere), default=None)

    def hours(self, day: Day) -> list[TradingSession]:
        """The sessions of the first exchange on a day: two if there is a lunch break, and none without an exchange."""
        if not self.exchange or day not in self.open:
            return []
        session_times = self.session_times(day)
        return list(map(TradingSession, session_times[::2], session_times[1::2]))

    def session_times(self, day: Day) -> list[Instant]:
        """Alternating opens and closes. An extra open day gets the hours of the exchange's previous full day."""
        exchange, zone = self.exchanges[0], self.market_zone
        if not (times := exchange.type_of(day).session_times):
            full = exchange.full_days
            times = exchange.type_of(full.on_or_before(day) or full.on_or_after(day) or day).session_times
        if (offset := zone.steady_offset(day)) is None:
            return [zone.instant(day * DAY + time * SECOND) for time in times]
        return [day * DAY + time * SECOND - offset for time in times]

    @property
    def noun(self) -> str:
        """What one open day is called, as in 'each XNYS trading day'."""
        codes = [each.code for each in self.calendars]
        if len(codes) > 1:
            return f"joint {listed(codes)} {'business' if self.countries else 'trading'} day"
        if codes:
            return f"{codes[0]} {'business' if self.countries else 'trading'} day"
        return "weekday" if self.workweek in (None, Workweek()) and not self.open_days else "working day"

    def qualifier(self, *, counting: bool = False) -> str:
        """Describe the user's own week, holidays and open days, in a phrase that follows `noun`.

        With `counting`, the phrase suits a schedule where a holiday moves a run instead of dropping it.
        """
        words = f" in a {self.workweek.words} week" if self.workweek and self.noun != "weekday" else ""
        if self.holidays:
            words += f"{', not counting' if counting else ' but for'} {counted(len(self.holidays), 'listed holiday')}"
        return words + (f", with {counted(len(self.open_days), 'extra open day')}" if self.open_days else "")

    def serialize(self) -> dict[str, Any]:
        """The values, keyed by setting name. A holiday list is stored as its dates, so the file is not needed again."""
        return {
            "exchange": ",".join(each.code for each in self.exchanges) or None,
            "country": ",".join(each.code for each in self.countries) or None,
            "holidays": [iso_day(day) for day in sorted(self.holidays)],
            "workweek": self.workweek and str(self.workweek),
            "open_days": [iso_day(day) for day in sorted(self.open_days)],
        }
