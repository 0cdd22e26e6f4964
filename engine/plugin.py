"""The Airflow plugin: business calendars as timetables. This is the only module that imports Airflow.

The import paths of the classes and their serialized dicts are stored in users' databases, so neither may change.
"""

import datetime
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Self

import pendulum
from airflow.exceptions import AirflowTimetableInvalid
from airflow.plugins_manager import AirflowPlugin
from airflow.timetables.base import DagRunInfo, DataInterval, TimeRestriction, Timetable

from dagwhen.engine.errors import InputError
from dagwhen.engine.settings.fields import join_list_setting
from dagwhen.engine.settings.kinds.business_calendar import OPEN_DAY_KEYS
from dagwhen.engine.settings.resolve import resolve
from dagwhen.engine.settings.spec import ScheduleSpec
from dagwhen.engine.times.formatting import iso_day
from dagwhen.engine.times.instants import Instant, date_of, from_datetime, to_utc
from dagwhen.engine.times.zones import zone_name
from dagwhen.engine.timetables import base
from dagwhen.engine.timetables.run_info import Restriction, Window

FORMAT_VERSION = 2
_VERSION_1_KEYS = ("exchange", "holidays", "close", "timezone", "builtin_bounds")

Codes = Iterable[str] | str | None
Dates = Iterable[datetime.date | str] | str | None
Length = datetime.timedelta | str | None


class HolidayDataEnded(RuntimeError):
    """The next window needs open days that the installed data does not cover."""


class _CalendarTimetable(Timetable):
    """Adapts one of the engine's timetables to Airflow's interface. Its arguments are the engine's settings."""

    def __init__(self, arguments: Mapping[str, object]) -> None:
        self._name = type(self).__name__
        stated = {("tz" if key == "timezone" else key): _text(value) for key, value in arguments.items()}
        stated = {key: text for key, text in stated.items() if text}
        if stated.keys().isdisjoint(OPEN_DAY_KEYS):
            raise AirflowTimetableInvalid(f"{self._name} needs an exchange, such as 'XNYS', a country or holidays.")
        try:
            self._kind = resolve(ScheduleSpec(stated), _now()).kind
        except InputError as error:
            argument = "timezone" if error.key == "tz" else error.key
            raise AirflowTimetableInvalid(f"{self._name}'s {argument}: {error}") from None
        assert self._kind.cutoffs
        self._ticks = self._kind.cutoffs
        self._timetable = self._kind.timetable()
        self.description = f"{self._timetable.description} {self._data_description()}".strip()

    def _data_description(self) -> str:
        days = self._ticks.days
        if days.calendars:
            return f"Holiday data ends on {iso_day(days.known[-1])}."
        return f"The last listed holiday is {iso_day(max(days.holidays))}." if days.holidays else ""

    @property
    def summary(self) -> str:
        summary = self._kind.summary
        return summary[0].upper() + summary[1:]

    @classmethod
    def deserialize(cls, data: dict[str, Any]) -> Self:
        arguments = dict(data)
        if (version := arguments.pop("version", 1)) not in range(1, FORMAT_VERSION + 1):
            raise AirflowTimetableInvalid(
                f"This {cls.__name__} was stored in format {version}, by a newer dagwhen. Upgrade dagwhen here."
            )
        return cls(**arguments)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _CalendarTimetable) and self.serialize() == other.serialize()

    def __hash__(self) -> int:
        return hash(repr(self.serialize()))

    def __deepcopy__(self, memo: object) -> Self:
        return self  # It is immutable, and Airflow deep-copies whole DAGs.

    def __reduce__(self) -> tuple[Any, ...]:
        return self.deserialize, (self.serialize(),)

    def next_dagrun_info(
        self, *, last_automated_data_interval: DataInterval | None, restriction: TimeRestriction
    ) -> DagRunInfo | None:
        last = last_automated_data_interval
        window = Window(from_datetime(last.start), from_datetime(last.end)) if last else None
        earliest, latest = (
            from_datetime(bound) if bound else None for bound in (restriction.earliest, restriction.latest)
        )
        with self._within_the_data():
            info = self._timetable.next_dagrun_info(window, Restriction(earliest, latest, restriction.catchup), _now())
        if info is None:
            return None
        return DagRunInfo.interval(*map(_moment, info.window))._replace(run_after=_moment(info.run_after))

    def infer_manual_data_interval(self, *, run_after: pendulum.DateTime) -> DataInterval:
        with self._within_the_data():
            return DataInterval(*map(_moment, self._timetable.infer_manual_data_interval(from_datetime(run_after))))

    @contextmanager
    def _within_the_data(self) -> Iterator[None]:
        try:
            yield
        except base.CalendarRangeError as error:
            raise HolidayDataEnded(f"{self._name} does not guess open days, and {error}. {error.fix}") from None


class TradingCloseTimetable(_CalendarTimetable):
    """One run at each cutoff of a business calendar. Its data interval starts at the previous cutoff."""

    def __init__(
        self,
        exchange: Codes = None,
        holidays: Dates = None,
        close: datetime.time | str | None = None,
        timezone: datetime.tzinfo | str | None = None,
        builtin_bounds: bool = False,
        *,
        country: Codes = None,
        workweek: str | None = None,
        open_days: Dates = None,
        on: str | None = None,
        open: datetime.time | str | None = None,
        while_open: Length = None,
        delay: Length = None,
    ) -> None:
        self._builtin_bounds = bool(builtin_bounds)
        super().__init__(
            {"exchange": exchange, "country": country, "holidays": holidays, "workweek": workweek}
            | {"open_days": open_days, "on": on, "close": close, "open": open, "while_open": while_open}
            | {"delay": delay, "timezone": timezone, "builtin_bounds": self._builtin_bounds}
        )

    def trade_date(self, data_interval_end: datetime.datetime) -> datetime.date:
        """The open day on which a run's window ends. For tasks and templates."""
        return date_of(self._ticks.day_of(from_datetime(data_interval_end)))

    def serialize(self) -> dict[str, Any]:
        delay = self._kind.delay
        stored = self._ticks.serialize() | {"builtin_bounds": self._builtin_bounds, "delay": delay and str(delay)}
        later = {key: value for key, value in stored.items() if value and key not in _VERSION_1_KEYS}
        # Use version 1 where possible, so that an older dagwhen can still schedule the DAG.
        version = 2 if later or len(self._ticks.days.exchanges) > 1 else 1
        return {"version": version} | {key: stored[key] for key in _VERSION_1_KEYS if key in stored} | later


class CalendarCronTimetable(_CalendarTimetable):
    """A cron whose ticks on closed days are dropped, or move to the nearest open day."""

    def __init__(
        self,
        cron: str,
        *,
        if_closed: str,
        exchange: Codes = None,
        country: Codes = None,
        holidays: Dates = None,
        workweek: str | None = None,
        open_days: Dates = None,
        timezone: datetime.tzinfo | str | None = None,
        reading: str = "trigger",
        interval: Length = None,
    ) -> None:
        if not cron:
            raise AirflowTimetableInvalid("CalendarCronTimetable needs a cron, such as '0 9 * * *'.")
        super().__init__(
            {"exchange": exchange, "country": country, "holidays": holidays, "workweek": workweek}
            | {"open_days": open_days, "cron": cron, "if_closed": if_closed, "timezone": timezone}
            | {"reading": reading, "interval": interval}
        )

    def serialize(self) -> dict[str, Any]:
        kind = self._kind
        stored = self._ticks.serialize() | {
            "reading": str(kind.reading),
            "interval": kind.interval and str(kind.interval),
        }
        return {"version": 2} | {key: value for key, value in stored.items() if value}


def _text(value: object) -> str:
    """Convert an argument to a setting's text, or to "" if it is not given."""
    if isinstance(value, datetime.tzinfo):
        return zone_name(value)
    if isinstance(value, datetime.timedelta):
        return f"{value.total_seconds():f}s" if value else ""
    if isinstance(value, Iterable) and not isinstance(value, str):
        return join_list_setting(value)
    return str(value) if value else ""


def _now() -> Instant:
    return from_datetime(datetime.datetime.now(datetime.UTC))


def _moment(instant: Instant) -> pendulum.DateTime:
    return pendulum.instance(to_utc(instant))


class DagwhenPlugin(AirflowPlugin):
    name = "dagwhen"
    timetables = [TradingCloseTimetable, CalendarCronTimetable]  # noqa: RUF012 - Airflow's own convention.
