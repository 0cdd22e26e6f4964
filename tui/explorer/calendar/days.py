"""The days behind the bars: which are closed and why, and when the market is open."""

from functools import lru_cache

from dagwhen.engine.calendars.trading_days import OWN, DayKind, Session
from dagwhen.engine.prediction import Prediction
from dagwhen.engine.times.instants import DAY, Day, Instant, weekday_of
from dagwhen.tui.drawing import glyphs
from dagwhen.tui.drawing.axis import Axis
from dagwhen.tui.drawing.ink import Ink

DAY_MARKS = {
    DayKind.HOLIDAY: (glyphs.CLOSED, Ink.HOLIDAY),
    DayKind.EARLY_CLOSE: (glyphs.EARLY, Ink.WARNING),
    DayKind.UNKNOWN: (glyphs.UNKNOWN, Ink.WARNING),
}
_SHADES = {DayKind.HOLIDAY: Ink.HOLIDAY_SHADE, DayKind.DAY_OFF: Ink.OFF_SHADE}


class Days:
    """By the first calendar that the schedules have. With none, only weekends are shaded."""

    def __init__(self, *predictions: Prediction | None) -> None:
        settings = [each.settings for each in predictions if each]
        calendar = next((days for each in settings for days in (each.against, each.kind.trading_days) if days), None)
        self.calendar = calendar
        self.market = calendar.exchange.code if calendar and calendar.exchange else ""
        remembered = lru_cache(maxsize=2048)  # Each key press asks about the same days again.
        self._sessions = remembered(lambda day: calendar.hours(day) if calendar else [])
        self.kind, self.shade, self.closure = remembered(self._kind), remembered(self._shade), remembered(self._closure)
        codes = [each.code for each in calendar.calendars] if calendar else []
        self._parties = codes + [OWN] * bool(calendar and calendar.holidays)
        self.sole = codes[0] if codes and len(self._parties) == 1 else ""  # Whose every closure is, if one's.

    def _kind(self, day: Day) -> DayKind:
        if self.calendar:
            return self.calendar.kind(day)
        return DayKind.DAY_OFF if weekday_of(day) >= 5 else DayKind.TRADING

    def _shade(self, day: Day) -> Ink | None:
        return _SHADES.get(self.kind(day))

    def shades(self, days: range, axis: Axis) -> list[Ink | None]:
        """One for each column of an axis that has a group for each of the days."""
        pairs = zip(days, axis.groups, strict=True)
        return [shade for day, columns in pairs for shade in [self.shade(day)] * len(columns)]

    def _closure(self, day: Day, *, brief: bool = False) -> str:
        """Who is shut, and for what. Empty on an open day, and on a weekend that everyone has.

        `brief` is for a narrow cell. It leaves out who, where it could be nobody else.
        """
        if not self.calendar or not (shut := [each.who for each in self.calendar.closures(day)]):
            return ""
        who = "+".join(each.removeprefix("the ") for each in shut)
        if self.kind(day) is DayKind.DAY_OFF:
            everyone = OWN in shut or len(shut) == len(self.calendar.calendars)
            return "" if everyone else f"{glyphs.CLOSED} {who}" if brief else f"{who} shut"
        name = self.calendar.holiday_name(day)
        if len(self._parties) > 1 or (self.sole and not (brief and name)):
            if brief and name:
                return f"{name} ({who})"  # Where it is cut short, the name is what is left.
            return f"{who} shut, {name}" if name else f"{who} shut"
        return name or "Closed"

    def closure_ink(self, day: Day) -> Ink:
        return Ink.WARNING if self.kind(day) is DayKind.HOLIDAY else Ink.MUTED

    def open_hours(self, axis: Axis) -> list[Session]:
        """The market's day need not be the one shown: it may open the evening before, or be in another zone."""
        start, end = axis.edges[0], axis.edges[-1]
        sessions = (each for day in range(start // DAY - 1, end // DAY + 2) for each in self._sessions(day))
        return [each for each in sessions if each.opens < end and each.closes > start]

    def is_early_close(self, instant: Instant) -> bool:
        days = (day for day in range(instant // DAY - 1, instant // DAY + 2) if self.kind(day) is DayKind.EARLY_CLOSE)
        return any(self._sessions(day)[-1].closes == instant for day in days)

    def hour_shades(self, day: Day, axis: Axis) -> list[Ink | None]:
        """One for each column of an axis that lies within the day."""
        shades = [self.shade(day)] * axis.width
        for opens, closes in self.open_hours(axis):
            first, stop = max(axis.column(opens), 0), min(axis.column(closes - 1) + 1, axis.width)
            shades[first:stop] = [Ink.OPEN_SHADE] * (stop - first)
        return shades


@lru_cache(maxsize=4)
def days_behind(first: Prediction, second: Prediction | None) -> Days:
    return Days(first, second)
