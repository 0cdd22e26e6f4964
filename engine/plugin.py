"""Trading close as an Airflow timetable. This is the one module that imports Airflow.

The class's import path and its serialized dict are stored in users' databases, so neither may change.
"""

import datetime
from collections.abc import Iterable
from typing import Any

import pendulum
from airflow.exceptions import AirflowTimetableInvalid
from airflow.plugins_manager import AirflowPlugin
from airflow.timetables.base import DagRunInfo, DataInterval, TimeRestriction, Timetable

from dagwhen.engine.errors import InputError
from dagwhen.engine.settings.fields import joined
from dagwhen.engine.settings.kinds.trading import TradingKind
from dagwhen.engine.settings.settings import resolve
from dagwhen.engine.settings.source import Source
from dagwhen.engine.times.instants import Instant, from_datetime, to_utc
from dagwhen.engine.times.restriction import Restriction
from dagwhen.engine.times.wording import iso_day
from dagwhen.engine.times.zones import zone_name
from dagwhen.engine.timetables import protocol

FORMAT_VERSION = 1


class HolidayDataEnded(RuntimeError):
    """The next window needs trading days that the installed data does not cover."""


class TradingCloseTimetable(Timetable):
    """One run at the close of each trading day, reading from the previous close."""

    def __init__(
        self,
        exchange: str | None = None,
        holidays: Iterable[datetime.date | str] | str | None = None,
        close: datetime.time | str = "18:00",
        timezone: datetime.tzinfo | str | None = None,
        builtin_bounds: bool = False,
    ) -> None:
        if holidays is not None and not isinstance(holidays, str) and isinstance(holidays, Iterable):
            holidays = joined(holidays)
        if not exchange and not holidays:
            raise AirflowTimetableInvalid("TradingCloseTimetable needs an exchange, such as 'XNYS', or holidays.")
        zone = zone_name(timezone) if isinstance(timezone, datetime.tzinfo) else timezone
        given = {
            "exchange": exchange,
            "holidays": holidays,
            "close": close,
            "tz": zone,
            "builtin_bounds": builtin_bounds,
        }
        try:
            settings = resolve(Source({key: str(value) for key, value in given.items() if value}), _now())
        except InputError as error:
            argument = "timezone" if error.key == "tz" else error.key
            raise AirflowTimetableInvalid(f"TradingCloseTimetable's {argument}: {error}") from None
        assert isinstance(settings.kind, TradingKind)
        self._kind = settings.kind
        self._settings = settings
        self._days = settings.kind.trading_days
        self._timetable = settings.kind.timetable()
        self.description = f"{self._timetable.description} {self._data_words()}"

    def _data_words(self) -> str:
        if self._days.exchange:
            return f"Holiday data ends on {iso_day(self._days.known[-1])}."
        return f"The last listed holiday is {iso_day(max(self._days.holidays))}."

    @property
    def summary(self) -> str:
        return f"{self._days.exchange.code if self._days.exchange else 'Weekday'} close at {self._kind.close}"

    def serialize(self) -> dict[str, Any]:
        # A holiday file is stored as its dates: the scheduler may not be able to read the file.
        return {
            "version": FORMAT_VERSION,
            "exchange": self._days.exchange and self._days.exchange.code,
            "holidays": [iso_day(day) for day in self._days.holidays],
            "close": str(self._kind.close),
            "timezone": self._settings.zone.name,
            "builtin_bounds": self._kind.builtin_bounds,
        }

    @classmethod
    def deserialize(cls, data: dict[str, Any]) -> "TradingCloseTimetable":
        settings = dict(data)
        if (version := settings.pop("version", FORMAT_VERSION)) != FORMAT_VERSION:
            raise AirflowTimetableInvalid(
                f"This TradingCloseTimetable was stored in format {version}, by a newer dagwhen. Upgrade dagwhen here."
            )
        return cls(**settings)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TradingCloseTimetable) and self.serialize() == other.serialize()

    def __hash__(self) -> int:
        return hash(repr(self.serialize()))

    def next_dagrun_info(
        self, *, last_automated_data_interval: DataInterval | None, restriction: TimeRestriction
    ) -> DagRunInfo | None:
        last = last_automated_data_interval
        window = protocol.Window(from_datetime(last.start), from_datetime(last.end)) if last else None
        earliest, latest = (
            from_datetime(bound) if bound else None for bound in (restriction.earliest, restriction.latest)
        )
        try:
            info = self._timetable.next_dagrun_info(window, Restriction(earliest, latest, restriction.catchup), _now())
        except protocol.CalendarEnds as error:
            raise _ended(error) from None
        return DagRunInfo.interval(*map(_moment, info.window)) if info else None

    def infer_manual_data_interval(self, *, run_after: pendulum.DateTime) -> DataInterval:
        try:
            return DataInterval(*map(_moment, self._timetable.infer_manual_data_interval(from_datetime(run_after))))
        except protocol.CalendarEnds as error:
            raise _ended(error) from None


def _now() -> Instant:
    return from_datetime(datetime.datetime.now(datetime.UTC))


def _moment(instant: Instant) -> pendulum.DateTime:
    return pendulum.instance(to_utc(instant))


def _ended(error: protocol.CalendarEnds) -> HolidayDataEnded:
    return HolidayDataEnded(f"TradingCloseTimetable does not guess trading days, and {error}. {error.fix}")


class DagwhenPlugin(AirflowPlugin):
    name = "dagwhen"
    timetables = [TradingCloseTimetable]  # noqa: RUF012 - Airflow's own convention.
