"""Trading close: a run for each trading day, reading from the close before."""

from collections.abc import Mapping
from typing import ClassVar

from dagwhen.engine.calendars.close import Close
from dagwhen.engine.calendars.exchange import Exchange, exchange_code, exchange_names, load_exchange
from dagwhen.engine.calendars.trading_days import TradingDays
from dagwhen.engine.errors import InputError
from dagwhen.engine.parsing.schedules import parse_close
from dagwhen.engine.readers.holidays import parse_holidays
from dagwhen.engine.readers.holidays.entries import HolidayList
from dagwhen.engine.settings.code_writer import CodeWriter
from dagwhen.engine.settings.fields import Field, Group, Shape, Stated
from dagwhen.engine.settings.kinds.kind import Basis, Kind
from dagwhen.engine.times.wording import iso_day
from dagwhen.engine.times.zones import Zone, zone_named
from dagwhen.engine.timetables.protocol import Timetable
from dagwhen.engine.timetables.readings import CloseToClose, IntervalReading
from dagwhen.engine.timetables.ticks.closes import CloseTicks


class TradingKind(Kind):
    label = "Trading close"
    # fmt: off
    fields = (
        Field("exchange", "Exchange", "Run at the close of this exchange's trading days, such as XNYS.",
              Group.WHEN, "CODE", suggest=exchange_names),
        Field("holidays", "Also closed", "Days with no close: dates with commas, or a text, CSV, xlsx or ics file.",
              Group.WHEN, "DATES|FILE", Shape.LIST, unset="no more days"),
        Field("close", "Day ends at", "The close: a time of day (default 18:00), market, or market+30m.",
              Group.WHEN, "TIME", suggest=lambda: ("market", "market+30m"), unset="18:00"),
        Field("builtin_bounds", "Airflow edges", "Treat now and the end date as Airflow's interval timetables do.",
              Group.WINDOW, shape=Shape.SWITCH, rare=True),
    )
    # fmt: on
    named_by = ("exchange", "holidays")
    starter: ClassVar[Mapping[str, str]] = {"exchange": "XNYS"}

    trading_days: TradingDays

    def __init__(self, basis: Basis) -> None:
        super().__init__(basis)
        stated = basis.stated
        holidays = stated.read("holidays", lambda typed: parse_holidays(typed, basis.zone), HolidayList({}))
        self.assumptions = holidays.remarks
        self.trading_days = TradingDays(_exchange(stated), holidays.names)
        self.close = stated.read("close", parse_close, Close())
        self.builtin_bounds = stated.switch("builtin_bounds")
        if self.close.market and not self.trading_days.exchange:
            raise InputError("'market' needs an exchange to take the close from. Give one, or a time.", "close")

    @classmethod
    def own_zone(cls, stated: Stated) -> Zone:
        exchange = _exchange(stated)
        return zone_named(exchange.zone_name if exchange else "America/New_York")

    @property
    def summary(self) -> str:
        exchange = self.trading_days.exchange
        return f"{exchange.code if exchange else 'weekday'} close at {self.close}"

    def timetable(self) -> Timetable:
        closes = CloseTicks(self.trading_days, self.close, self.zone)
        return IntervalReading(closes) if self.builtin_bounds else CloseToClose(closes)

    def code(self, writer: CodeWriter) -> str:
        days = self.trading_days
        holidays = [writer.string(iso_day(day)) for day in days.holidays]
        return writer.call(
            "dagwhen.engine.plugin",
            "TradingCloseTimetable",
            exchange=days.exchange and writer.string(days.exchange.code),
            holidays=holidays and f"[{', '.join(holidays)}]",
            close=writer.string(str(self.close)),
            timezone=writer.string(self.zone.name),
            builtin_bounds=self.builtin_bounds,
        )


def _exchange(stated: Stated) -> Exchange | None:
    return stated.read("exchange", lambda typed: load_exchange(exchange_code(typed)), None)
