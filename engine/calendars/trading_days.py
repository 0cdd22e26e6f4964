"""Which days trade: an exchange's, or Monday to Friday, less the user's own holidays."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto

from dagwhen.engine.calendars.exchange import Exchange
from dagwhen.engine.times.instants import DAY, HORIZON, Day, weekday_of


class DayKind(Enum):
    TRADING = auto()
    EARLY_CLOSE = auto()
    DAY_OFF = auto()
    HOLIDAY = auto()
    UNKNOWN = auto()  # Outside the exchange's data.

    @property
    def trades(self) -> bool:
        return self in (DayKind.TRADING, DayKind.EARLY_CLOSE)


@dataclass(frozen=True)
class TradingDays:
    exchange: Exchange | None = None
    holidays: Mapping[Day, str] = field(default_factory=dict)  # A name may be empty.

    @property
    def label(self) -> str:
        return self.exchange.code if self.exchange else "the desk"

    @property
    def known(self) -> range:
        if self.exchange:
            return range(self.exchange.first_day, self.exchange.last_day + 1)
        return range(-7, HORIZON // DAY)

    def kind(self, day: Day) -> DayKind:
        if not self.exchange:
            if weekday_of(day) >= 5:
                return DayKind.DAY_OFF
            return DayKind.HOLIDAY if day in self.holidays else DayKind.TRADING
        if not self.exchange.first_day <= day <= self.exchange.last_day:
            return DayKind.UNKNOWN
        workday, close, early = self.exchange.type_of(day)
        if close is None:
            return DayKind.HOLIDAY if workday else DayKind.DAY_OFF
        if day in self.holidays:
            return DayKind.HOLIDAY
        return DayKind.EARLY_CLOSE if early else DayKind.TRADING

    def holiday_name(self, day: Day) -> str:
        """Empty where the data has none, as for most one-off closures."""
        return self.holidays.get(day) or (self.exchange.holiday_names.get(day, "") if self.exchange else "")
