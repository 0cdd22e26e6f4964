"""The days behind the bars: which are closed and why, and when the market is open."""

from dataclasses import dataclass
from typing import Self

from dagwhen.engine.calendars.trading_days import DayKind, TradingDays
from dagwhen.engine.forecast import Forecast
from dagwhen.engine.times.instants import Day, Instant, weekday_of
from dagwhen.tui.drawing import glyphs
from dagwhen.tui.drawing.axis import Axis
from dagwhen.tui.drawing.ink import Ink

DAY_MARKS = {
    DayKind.HOLIDAY: (glyphs.CLOSED, Ink.HOLIDAY),
    DayKind.EARLY_CLOSE: (glyphs.EARLY, Ink.WARNING),
    DayKind.UNKNOWN: (glyphs.UNKNOWN, Ink.WARNING),
}
_SHADES = {DayKind.HOLIDAY: Ink.HOLIDAY_SHADE, DayKind.DAY_OFF: Ink.OFF_SHADE}


@dataclass(frozen=True)
class Days:
    calendar: TradingDays | None  # With none, only weekends are shaded.

    @classmethod
    def behind(cls, *forecasts: Forecast | None) -> Self:
        settings = [each.settings for each in forecasts if each]
        return cls(next((days for each in settings for days in (each.against, each.kind.trading_days) if days), None))

    def kind(self, day: Day) -> DayKind:
        if self.calendar:
            return self.calendar.kind(day)
        return DayKind.DAY_OFF if weekday_of(day) >= 5 else DayKind.TRADING

    def shade(self, day: Day) -> Ink | None:
        return _SHADES.get(self.kind(day))

    def shades(self, days: range, axis: Axis) -> list[Ink | None]:
        """One for each column of an axis that has a group for each of the days."""
        return [
            shade for day, columns in zip(days, axis.groups, strict=True) for shade in [self.shade(day)] * len(columns)
        ]

    def closure(self, day: Day) -> str:
        """Why a working day is closed. Empty for any other day."""
        if self.calendar and self.kind(day) is DayKind.HOLIDAY:
            return self.calendar.holiday_name(day) or "Closed"
        return ""

    def open_hours(self, axis: Axis) -> list[tuple[Instant, Instant]]:
        return []

    def hour_shades(self, day: Day, axis: Axis) -> list[Ink | None]:
        """One for each column of an axis that lies within the day."""
        shades = [self.shade(day)] * axis.width
        for opens, closes in self.open_hours(axis):
            first, stop = max(axis.column(opens), 0), min(axis.column(closes - 1) + 1, axis.width)
            shades[first:stop] = [Ink.OPEN_SHADE] * (stop - first)
        return shades
