"""Settings: a source with its text parsed, its defaults applied and its parts checked against each other."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TypeVar

from dagwhen.engine.calendars.close import Close
from dagwhen.engine.calendars.exchange import exchange_code, load_exchange
from dagwhen.engine.calendars.trading_days import TradingDays
from dagwhen.engine.cron.expression import Cron
from dagwhen.engine.errors import InputError, Unresolved
from dagwhen.engine.parsing.durations import parse_duration
from dagwhen.engine.parsing.instants import parse_instant, parse_instants
from dagwhen.engine.parsing.schedules import cron_texts, parse_choice, parse_close, parse_crons, parse_switch
from dagwhen.engine.parsing.zones import parse_zone
from dagwhen.engine.readers.holidays import parse_holidays
from dagwhen.engine.readers.holidays.entries import HolidayList
from dagwhen.engine.settings.fields import FIELDS, OUTSIDE_SCHEDULES, Kind, Reading, asks_for_a_trigger, reading_stated
from dagwhen.engine.settings.source import Source
from dagwhen.engine.text import listed, quoted, tidy
from dagwhen.engine.times.instants import DAY, Instant
from dagwhen.engine.times.periods import NO_TIME, Period
from dagwhen.engine.times.restriction import Restriction
from dagwhen.engine.times.wording import iso, iso_in
from dagwhen.engine.times.zones import UTC, Zone, zone_named

T = TypeVar("T")
D = TypeVar("D")


@dataclass(frozen=True)
class Settings:
    source: Source
    kind: Kind
    airflow: int
    zone: Zone
    now: Instant
    restriction: Restriction
    last_run: Instant | None
    against: TradingDays | None
    assumptions: tuple[str, ...]
    # The rest belong to some kinds only.
    reading: Reading | None
    crons: tuple[Cron, ...]
    every: Period
    interval: Period
    named_for_fire_time: bool
    run_immediately: bool | Period
    events: tuple[Instant, ...]
    restrict_to_events: bool
    trading_days: TradingDays | None
    close: Close
    builtin_bounds: bool
    outside: str  # Why dagwhen cannot predict this schedule.

    def logical_date(self, run_after: Instant, start: Instant) -> Instant:
        """A scheduled run's, as it is shown. Airflow always stores `start`."""
        return run_after if self.named_for_fire_time else start

    def run_id(self, kind: str, run_after: Instant, logical_date: Instant | None) -> str:
        return f"{kind}__{iso(logical_date if self.airflow == 2 and logical_date is not None else run_after)}"

    def instant(self, typed: str, *, whole_day: bool = False) -> Instant:
        return parse_instant(typed, self.zone, self.now, whole_day=whole_day)


def resolve(source: Source, clock: Instant) -> Settings:
    """`clock` is the real time. The source's own `now` is read against it, and overrides it."""
    if source.problems:
        raise Unresolved(source.problem, source.problems[0].key)
    text = _Text(source.stated)
    airflow = text.read("airflow", _parse_release, 3)
    kind = source.kind or (Kind.PERIOD if airflow == 2 else Kind.NONE)
    text.choice("reading")
    _refuse_strays(source.stated, kind)

    holidays = text.read("holidays", parse_holidays, HolidayList({}))
    exchange = text.read("exchange", lambda typed: load_exchange(exchange_code(typed)), None)
    if kind is Kind.TRADING:
        default_zone = zone_named(exchange.zone_name if exchange else "America/New_York")
    else:
        default_zone = _Text(source.deployment).read("tz", parse_zone, UTC)
    zone = text.read("tz", parse_zone, default_zone)
    now = text.read("now", lambda typed: parse_instant(typed, zone, clock), clock)

    def instant(key: str) -> Instant | None:
        return text.read(key, lambda typed: parse_instant(typed, zone, now), None)

    crons = text.read("cron", parse_crons, ()) if kind is Kind.CRON else ()
    default_catchup = _Text(source.deployment).switch("catchup", airflow == 2)
    settings = Settings(
        source=source,
        kind=kind,
        airflow=airflow,
        zone=zone,
        now=now,
        restriction=Restriction(instant("start"), instant("end"), text.switch("catchup", default_catchup)),
        last_run=instant("last_run"),
        against=text.read("against", lambda typed: TradingDays(load_exchange(exchange_code(typed))), None),
        assumptions=(*(each.text for each in source.assumptions), *holidays.remarks),
        reading=_reading(source, kind, airflow, several=len(crons) > 1),
        crons=crons,
        every=text.read("every", _parse_every, Period(DAY) if kind is Kind.PERIOD else NO_TIME),
        interval=text.read("interval", parse_duration, NO_TIME),
        named_for_fire_time=text.choice("logical_date_at") == "fire-time",
        run_immediately=text.switch("run_immediately") or text.read("run_within", parse_duration, False),
        events=tuple(sorted(set(text.read("events", lambda typed: parse_instants(typed, zone, now), ())))),
        restrict_to_events=text.switch("restrict_to_events"),
        trading_days=TradingDays(exchange, holidays.names) if kind is Kind.TRADING else None,
        close=text.read("close", parse_close, Close()),
        builtin_bounds=text.switch("builtin_bounds"),
        outside=OUTSIDE_SCHEDULES[cron_texts(source.stated["cron"])[0]] if kind is Kind.OUTSIDE else "",
    )
    _refuse_contradictions(settings)
    return settings


class _Text:
    """Parses stated values, and marks each error with the setting that it is about."""

    def __init__(self, values: Mapping[str, str]) -> None:
        self._values = values

    def read(self, key: str, parse: Callable[[str], T], default: D) -> T | D:
        try:
            return parse(self._values[key]) if key in self._values else default
        except InputError as error:
            raise InputError(str(error), key) from None

    def switch(self, key: str, default: bool = False) -> bool:
        return self.read(key, parse_switch, default)

    def choice(self, key: str) -> str | None:
        return self.read(key, lambda typed: parse_choice(typed, FIELDS[key].choices), None)


def _parse_release(typed: str) -> int:
    release = re.fullmatch(r"v?([23])(\.[\dx.]*)?", tidy(typed))
    return int(release[1] if release else parse_choice(typed, FIELDS["airflow"].choices))


def _parse_every(typed: str) -> Period:
    if not (period := parse_duration(typed)):
        raise InputError(f"{quoted(typed)} is no time at all. A period must be a second or more.")
    return period


def _reading(source: Source, kind: Kind, airflow: int, *, several: bool) -> Reading | None:
    if kind not in FIELDS["reading"].kinds:
        return None
    stated = reading_stated(source.stated)
    if several and stated is Reading.INTERVAL:
        raise InputError("Airflow has no interval reading for several crons. Use trigger.", "reading")
    if stated:
        return stated
    if several or asks_for_a_trigger(source.stated):
        return Reading.TRIGGER
    if airflow == 2 and kind is Kind.PERIOD:
        return Reading.INTERVAL  # Airflow 2 has no other reading of a timedelta.
    return reading_stated(source.deployment) or (Reading.INTERVAL if airflow == 2 else Reading.TRIGGER)


def _refuse_strays(stated: Mapping[str, str], kind: Kind) -> None:
    for key, text in stated.items():
        field = FIELDS[key]
        if kind not in field.kinds:
            takers = listed(
                (each.lower() for each in Kind if each in field.kinds and each in _KINDS_WITH_SETTINGS), "or"
            )
            raise InputError(
                f"{quoted(text)} does not apply here: {key} belongs to {takers} schedules, "
                f"and this one is {kind.lower()}. Leave it out.",
                key,
            )
        if not field.applies(kind, reading_stated(stated)):
            raise InputError(
                f"{quoted(text)} does not apply to the interval reading, where each window runs from one "
                f"tick to the next. Leave {key} out, or use the trigger reading.",
                key,
            )


_KINDS_WITH_SETTINGS = (Kind.CRON, Kind.PERIOD, Kind.TRADING, Kind.EVENTS)


def _refuse_contradictions(settings: Settings) -> None:
    start, end, catchup = settings.restriction
    zone = settings.zone
    if catchup and start is None and settings.kind not in (Kind.NONE, Kind.OUTSIDE):
        why = "" if "catchup" in settings.source.stated else " (the default here)"
        raise InputError(f"Catchup is on{why}, and needs a start date. Give one, or turn catchup off.", "start")
    if start is not None and end is not None and end < start:
        raise InputError(f"The end, {iso_in(end, zone)}, is before the start, {iso_in(start, zone)}.", "end")
    if settings.last_run is not None and settings.last_run > settings.now:
        raise InputError(
            f"The last run, {iso_in(settings.last_run, zone)}, is after now, {iso_in(settings.now, zone)}. "
            "Give an earlier one, or a later now.",
            "last_run",
        )
    if settings.close.market and not (settings.trading_days and settings.trading_days.exchange):
        raise InputError("'market' needs an exchange to take the close from. Give one, or a time.", "close")
