"""The kinds that follow a business calendar: one run per business day, and a cron that avoids closed days."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, NamedTuple

from dagwhen.engine.calendars.business_days import BusinessDays, Workweek
from dagwhen.engine.calendars.calendar_cron import CronCutoff, CronDaySelection, IfClosed
from dagwhen.engine.calendars.countries import (
    country_suggestions,
    parse_countries,
    require_regions,
    with_explicit_regions,
)
from dagwhen.engine.calendars.cutoffs import NO_DELAY, Cutoff, DailyCutoff, Delay, IntradayCutoff
from dagwhen.engine.calendars.day_selection import DaySelection, NthBusinessDays
from dagwhen.engine.calendars.exchanges import exchange_code, exchange_names, exchange_suggestions, parse_exchanges
from dagwhen.engine.calendars.holiday_calendar import DaySet
from dagwhen.engine.cron.expression import parse_crons
from dagwhen.engine.errors import InputError
from dagwhen.engine.releases import NEWEST
from dagwhen.engine.settings.code_writer import CodeWriter
from dagwhen.engine.settings.fields import (
    INTERVAL,
    LOGICAL_DATE_AT,
    READING,
    FieldGroup,
    FieldType,
    SettingField,
    StatedValues,
)
from dagwhen.engine.settings.kinds.base import KindContext, ScheduleKind
from dagwhen.engine.settings.kinds.periodic import CRON, CronKind, PeriodicKind
from dagwhen.engine.settings.kinds.simple import PresetKind
from dagwhen.engine.settings.suggestions import find_country
from dagwhen.engine.text import counted, listed, quoted
from dagwhen.engine.times.formatting import WEEKDAYS, format_time
from dagwhen.engine.times.zones import Zone, zone_named
from dagwhen.engine.timetables.base import Timetable
from dagwhen.engine.timetables.business_calendar import CalendarTicks, DelayedTimetable
from dagwhen.engine.timetables.readings import CloseToCloseTimetable, IntervalTimetable

_WEEKS = {
    "mon-fri": "Saturday and Sunday off",
    "sun-thu": "Friday and Saturday off",
    "mon-sat": "Sunday off",
    "mon-sun": "No day off",
}

OPEN_DAY_FIELDS = (
    SettingField(
        "exchange",
        "Exchange",
        "Use this exchange's trading days: a code or a city. If you list several, all must be open.",
        FieldGroup.WHEN,
        "CODE,CODE",
        suggest=exchange_names,
        described=exchange_suggestions,
        lookup=exchange_code,
        commas=True,
    ),
    SettingField(
        "country",
        "Country",
        "Skip the public holidays and weekends of a country or region, such as JP or GB-ENG.",
        FieldGroup.WHEN,
        "CODE",
        suggest=country_suggestions,
        described=country_suggestions,
        lookup=find_country,
        check_typed=require_regions,
        as_typed=with_explicit_regions,
        commas=True,
    ),
    SettingField(
        "holidays",
        "Also closed",
        "Your own closed days: dates with commas, or a text, CSV, JSON, xlsx or ics file.",
        FieldGroup.WHEN,
        "DATES|FILE",
        FieldType.LIST,
        unset="no more days",
        accepts_files=True,
    ),
    SettingField(
        "workweek",
        "Working week",
        "The days of the week that you work, such as sun-thu.",
        FieldGroup.WHEN,
        "DAY-DAY",
        suggest=_WEEKS.keys,
        described=_WEEKS.copy,
        unset="the calendar's",
        rare=True,
    ),
    SettingField(
        "open_days",
        "Also open",
        "Extra working days, such as a make-up Sunday: dates or a file.",
        FieldGroup.WHEN,
        "DATES|FILE",
        FieldType.LIST,
        unset="no more days",
        rare=True,
        accepts_files=True,
    ),
)
OPEN_DAY_KEYS = tuple(field.key for field in OPEN_DAY_FIELDS)


class OpenDays(NamedTuple):
    days: BusinessDays
    assumptions: tuple[str, ...]


def calendar_zone(stated: StatedValues) -> Zone | None:
    """The time zone of the first exchange, or else of the first country. None if there is neither."""
    calendars = stated.read("exchange", parse_exchanges, ()) or stated.read("country", parse_countries, ())
    if not calendars:
        return None
    code, zones = calendars[0].code.partition("-")[0], calendars[0].zone_names
    if len(zones) != 1:
        example = f", such as {zones[0]}" if zones else ""
        raise InputError(f"{code} has {counted(len(zones), 'time zone')}, so give the schedule's{example}.", "tz")
    return zone_named(zones[0])


def read_open_days(stated: StatedValues, zone: Zone) -> OpenDays:
    days = BusinessDays(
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
    return OpenDays(days, (*remarks, *_always_closed_weekdays(days)))


def _with_lists(days: BusinessDays, stated: StatedValues, zone: Zone) -> OpenDays:
    from dagwhen.engine.calendars.holiday_lists import parse_holidays, parse_open_days  # Few schedules need it.
    from dagwhen.engine.calendars.holiday_lists.entries import HolidayList

    holidays = stated.read("holidays", lambda typed: parse_holidays(typed, zone), HolidayList({}))
    extra = stated.read("open_days", lambda typed: parse_open_days(typed, zone), HolidayList({}))
    # A make-up day in a holiday list does not open an exchange. Only `open_days` can do that.
    worked = frozenset(extra.open_days).union(() if days.exchanges else holidays.open_days)
    return OpenDays(replace(days, holidays=holidays.names, open_days=worked), (*holidays.remarks, *extra.remarks))


def _always_closed_weekdays(days: BusinessDays) -> Iterator[str]:
    """Report the days of the user's working week that an exchange or a country always closes."""
    weekdays = sorted(days.workweek.weekdays) if days.workweek and days.calendars else []
    if idle := [WEEKDAYS[day] for day in weekdays if 1 not in (days.week & DaySet.weekly([day])).flags]:
        yield f"{listed(idle)} stay{'s' * (len(idle) == 1)} closed, as for {days.label}: a day must be open in all."


def plugin_call(writer: CodeWriter, name: str, *arguments: str, stored: dict[str, Any], **keywords: object) -> str:
    """Write a call of one of the plugin's classes, with `stored` as its first keyword arguments."""
    texts = {
        key: f"[{', '.join(map(writer.string, value))}]" if isinstance(value, list) else writer.string(value)
        for key, value in stored.items()
        if value
    }
    return writer.call("dagwhen.engine.plugin", name, *arguments, **texts, **keywords)


TRADE_DATE_TEMPLATE = "{{ dag.timetable.trade_date(data_interval_end) }}"
"""The template with which a task gets the open day on which its window ends."""

_ON_EXAMPLES = {
    "last of month": "Month end",
    "first of month": "The first open day of each month",
    "4th of month": "The fourth business day",
    "2nd last of month": "The day before month end",
    "1st-3rd of month": "The first three open days",
    "last of week": "Friday, or the open day before it",
    "last of quarter": "Quarter end",
    "last of year": "Year end",
}
_CLOSES = {"market": "The real close, early or not", "market+30m": "Half an hour after it", "18:00": "A fixed time"}
_OPENS = {"market": "The real open", "market-30m": "Half an hour before it", "08:00": "A fixed time"}
_STEPS = {"15m": "Every quarter of an hour", "30m": "Every half hour", "1h": "Every hour"}
_DELAYS = {
    "2h": "Two hours after the window ends",
    "T+1 07:00": "At 07:00 on the next open day",
    "T+2 09:00": "At 09:00 two open days on",
}

_DELAY_SAMPLE_STEP = 11  # The step between the days on which a delay is tested. It covers every weekday and season.
_CONFLICTING_CUTOFFS = "Windows can end at the close, at the open or while open, but only one of these. Leave one out."
_CUTOFF_KEYS = ("close", "open", "while_open")


class BusinessDayKind(ScheduleKind):
    """A run at each cutoff of a business calendar, whose window starts at the previous cutoff."""

    label = "Business days"
    help = "Each open day, month end, T+1 or intraday."
    fields = (
        *OPEN_DAY_FIELDS,
        SettingField(
            "on",
            "Only on",
            "Run only on that open day of each week, month, quarter or year, such as 'last of month'.",
            FieldGroup.WHEN,
            "NTH",
            suggest=_ON_EXAMPLES.keys,
            described=_ON_EXAMPLES.copy,
            unset="every open day",
        ),
        SettingField(
            "close",
            "Day ends at",
            "When each day's window ends: a time of day (default 18:00), market, or market+30m.",
            FieldGroup.WHEN,
            "TIME",
            suggest=_CLOSES.keys,
            described=_CLOSES.copy,
            unset="18:00",
        ),
        SettingField(
            "open",
            "End at open",
            "End each window at the open instead: a time of day, market, or market-30m.",
            FieldGroup.WHEN,
            "TIME",
            suggest=_OPENS.keys,
            described=_OPENS.copy,
            unset="no",
            rare=True,
        ),
        SettingField(
            "while_open",
            "Intraday step",
            "End a window at this step, such as 30m, while the market is open, and at each close.",
            FieldGroup.WHEN,
            "LENGTH",
            suggest=_STEPS.keys,
            described=_STEPS.copy,
            rare=True,
        ),
        SettingField(
            "delay",
            "Delay",
            "Create each run this long after its window ends: 2h, or 'T+1 07:00' in open days.",
            FieldGroup.WINDOW,
            "DELAY",
            suggest=_DELAYS.keys,
            described=_DELAYS.copy,
        ),
        SettingField(
            "builtin_bounds",
            "Edges as cron",
            "Choose the first and last windows as Airflow's own interval timetables do.",
            FieldGroup.WINDOW,
            shape=FieldType.SWITCH,
            rare=True,
        ),
    )
    identifying_keys = OPEN_DAY_KEYS
    exclusive_keys = _CUTOFF_KEYS
    initial_values: ClassVar[Mapping[str, str]] = {"exchange": "XNYS"}

    business_days: BusinessDays
    cutoffs: CalendarTicks

    def __init__(self, context: KindContext) -> None:
        super().__init__(context)
        stated = context.stated
        self.business_days, self.assumptions = read_open_days(stated, self.zone)
        selection = stated.read("on", lambda typed: NthBusinessDays.parse(typed, self.business_days), DaySelection())
        self.cutoffs = CalendarTicks(self.business_days, selection, self._parse_cutoff(stated), self.zone)
        self.delay = stated.read("delay", Delay.parse, NO_DELAY)
        self.builtin_bounds = stated.switch("builtin_bounds")
        self.date_label = "Trade date" if self.business_days.exchange else "Business day"
        if self.delay.open_days is not None:
            self._check_delay()

    def _parse_cutoff(self, stated: StatedValues) -> Cutoff:
        key, *others = [key for key in _CUTOFF_KEYS if key in stated.values] or ["close"]
        if others:
            raise InputError(_CONFLICTING_CUTOFFS, others[0], beside=key)
        parse = IntradayCutoff.parse if key == "while_open" else partial(DailyCutoff.parse, market_edge=key)
        cutoff: Cutoff = stated.read(key, parse, DailyCutoff())
        if cutoff.market and not self.business_days.exchange:
            otherwise = "use a cron on the calendar" if key == "while_open" else "a time"
            raise InputError(
                f"{quoted(stated.values[key])} needs an exchange to take the hours from. Give one, or {otherwise}.", key
            )
        return cutoff

    def _check_delay(self) -> None:
        cutoffs, delay = self.cutoffs, quoted(str(self.delay))
        if cutoffs.cutoff.is_intraday:
            raise InputError(
                f"{delay} would create all of a day's runs at one instant, and Airflow names a run for that. "
                "Give a length, such as 10m.",
                "delay",
            )
        # Test the calendar's last year, not the current one, so that the result does not depend on today's date.
        days = cutoffs.days.open.within(cutoffs.days.known[-366:])[::_DELAY_SAMPLE_STEP]
        ends = {day: cutoffs.of_day(day)[0].base for day in days}
        early = [
            end for day, end in ends.items() if (self.delay.due(end, day, cutoffs.days.open, self.zone) or end) < end
        ]
        if 2 * len(early) > len(days):
            usual = Counter(format_time(self.zone.wall(end)) for end in early).most_common(1)[0][0]
            raise InputError(f"{delay} is before the window ends, at {usual}. Give a later time or day.", "delay")

    @classmethod
    def own_zone(cls, stated: StatedValues) -> Zone:
        return calendar_zone(stated) or zone_named("America/New_York")

    @property
    def summary(self) -> str:
        days = self.business_days
        when = ", ".join(filter(None, (self.cutoffs.selection.summary, self.cutoffs.cutoff.summary)))
        delay = f", {'' if self.delay.open_days is not None else 'delay '}{self.delay}" if self.delay else ""
        return f"{days.label if days.calendars else days.noun} {when}{delay}"

    def timetable(self) -> Timetable:
        windows = IntervalTimetable(self.cutoffs) if self.builtin_bounds else CloseToCloseTimetable(self.cutoffs)
        return DelayedTimetable(windows, self.delay) if self.delay else windows

    def code(self, writer: CodeWriter) -> str:
        stored = self.cutoffs.serialize() | {"delay": self.delay and str(self.delay)}
        return plugin_call(writer, "TradingCloseTimetable", stored=stored, builtin_bounds=self.builtin_bounds)


_IF_CLOSED_CHOICES = {
    "skip": "Drop the run",
    "before": "Run at the same time on the open day before",
    "after": "Run at the same time on the next open day",
}

IF_CLOSED = SettingField(
    "if_closed",
    "If closed",
    "What a cron does on a closed day: skip it, or move to the open day before or after.",
    FieldGroup.WHEN,
    choices=tuple(_IF_CLOSED_CHOICES),
    described=_IF_CLOSED_CHOICES.copy,
    unset="",
)


class CalendarCronKind(PeriodicKind):
    """A cron whose ticks on closed days are dropped, or moved to an open day."""

    label = "Calendar cron"
    help = "A cron that skips holidays, or moves to an open day."
    fields = (CRON, IF_CLOSED, *OPEN_DAY_FIELDS, READING, INTERVAL, LOGICAL_DATE_AT)
    identifying_keys = ("if_closed",)
    initial_values: ClassVar[Mapping[str, str]] = {"cron": "0 9 * * *", "exchange": "XNYS", "if_closed": "skip"}

    business_days: BusinessDays
    cutoffs: CalendarTicks

    def __init__(self, context: KindContext) -> None:
        super().__init__(context)
        stated = context.stated
        self.crons = stated.read("cron", parse_crons, ())
        if not (if_closed := stated.choice(IF_CLOSED)):
            raise InputError(
                "A cron on a calendar must say what happens on a closed day: skip drops the run, "
                "and before or after moves it to the nearest open day.",
                "if_closed",
            )
        if not self.crons:
            raise InputError("It says what a cron does on a closed day, and there is no cron. Give one.", "if_closed")
        if stated.values.keys().isdisjoint(OPEN_DAY_KEYS):
            raise InputError("It needs a calendar. Give an exchange, a country or holidays.", "if_closed")
        self.business_days, self.assumptions = read_open_days(stated, self.zone)
        self._if_closed = IfClosed(if_closed)
        cron_days = CronDaySelection(self.crons, self._if_closed)
        self.cutoffs = CalendarTicks(self.business_days, cron_days, CronCutoff(cron_days), self.zone)

    @classmethod
    def is_stated(cls, values: Mapping[str, str]) -> bool:
        return "if_closed" in values or ("cron" in values and not values.keys().isdisjoint(OPEN_DAY_KEYS))

    @classmethod
    def survives_change(cls, kept: Mapping[str, str], given: Mapping[str, str]) -> bool:
        is_preset = any(kind.is_stated(given) for kind in PresetKind.__subclasses__())
        return "if_closed" in kept and not is_preset and all(map(cls.accepts, given))

    @classmethod
    def own_zone(cls, stated: StatedValues) -> Zone | None:
        return calendar_zone(stated)

    @classmethod
    def cron_string(cls, values: Mapping[str, str]) -> str | None:
        return CronKind.cron_string(values)

    @property
    def summary(self) -> str:
        crons, days = "; ".join(cron.text for cron in self.crons), self.business_days
        return self._summary_of(f"{crons}, {self._if_closed} if {f'{days.label} is ' if days.calendars else ''}closed")

    def timetable(self) -> Timetable:
        return self._timetable_for(self.cutoffs, NEWEST)  # The plugin computes the runs, the same way on every release.

    def code(self, writer: CodeWriter) -> str:
        stored = self.cutoffs.serialize() | {"reading": str(self.reading)}
        cron, interval = writer.string(stored.pop("cron")), self.interval and str(self.interval)
        return plugin_call(writer, "CalendarCronTimetable", cron, stored=stored | {"interval": interval})
