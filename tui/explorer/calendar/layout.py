"""What the three zooms have in common: an endless column of numbered rows, each with its own axis."""

from abc import ABC, abstractmethod
from typing import NamedTuple

from dagwhen.engine.calendars.trading_days import DayKind, TradingDays
from dagwhen.engine.times.instants import Day, Instant, weekday_of
from dagwhen.tui.drawing import glyphs
from dagwhen.tui.drawing.ink import Ink, Line
from dagwhen.tui.explorer.calendar.bars import Bars, draw_bars
from dagwhen.tui.explorer.calendar.cells import Axis, Cells
from dagwhen.tui.explorer.calendar.marks import pointer_marks, selection_mark
from dagwhen.tui.explorer.state import View

DAY_MARKS = {
    DayKind.HOLIDAY: (glyphs.CLOSED, Ink.HOLIDAY),
    DayKind.EARLY_CLOSE: (glyphs.EARLY, Ink.WARNING),
    DayKind.UNKNOWN: (glyphs.UNKNOWN, Ink.WARNING),
}


class Block(NamedTuple):
    lines: list[Line]
    axis: Axis


class Layout(ABC):
    margin = 0  # Columns to the left of the axis.
    most_stacked = 1

    def __init__(self, view: View) -> None:
        self.view = view
        self.zone = view.zone
        self.width, self.height = view.calendar_room
        settings = [each.settings for each in (view.forecast, view.second) if each]
        self.days: TradingDays | None = next(
            (days for each in settings for days in (each.against, each.kind.trading_days) if days), None
        )

    @property
    @abstractmethod
    def title(self) -> str: ...

    @property
    @abstractmethod
    def header(self) -> Line: ...

    @abstractmethod
    def row_of(self, instant: Instant) -> int: ...

    @abstractmethod
    def start_of(self, row: int) -> Instant: ...

    @abstractmethod
    def block(self, row: int) -> Block: ...

    def opening_row(self, focus: int) -> int:
        """The first row to show, on arriving at `focus` from far away."""
        timeline = self.view.forecast.timeline
        first = timeline.run(timeline.position_at(self.start_of(focus - 1)))
        return focus - 1 if first and first.start < self.start_of(focus) else focus

    def kind(self, day: Day) -> DayKind:
        if self.days:
            return self.days.kind(day)
        return DayKind.DAY_OFF if weekday_of(day) >= 5 else DayKind.TRADING

    def shade(self, day: Day) -> Ink | None:
        return {DayKind.HOLIDAY: Ink.HOLIDAY_SHADE, DayKind.DAY_OFF: Ink.OFF_SHADE}.get(self.kind(day))

    def bars(self, axis: Axis) -> Bars:
        return draw_bars(self.view.forecast, axis, self.most_stacked, False)

    def lanes(self, axis: Axis, *, keep_room: bool, ends_only: bool) -> list[Cells]:
        """Each schedule's bars with its selection under them, and then any pointer.

        With `keep_room` there is a line for the selection even where it is not, so that rows hold still.
        """
        view, lines = self.view, []
        lanes = [(view.forecast, view.run, "A " if view.second else "")]
        lanes += [(view.second, view.second_run, "B ")] if view.second else []
        for second, (forecast, run, name) in enumerate(lanes):
            chosen = None if view.trigger else run
            lines += draw_bars(forecast, axis, self.most_stacked, bool(second)).with_selection(chosen)
            marks = [mark] if (mark := selection_mark(axis, forecast, chosen, name, ends_only=ends_only)) else []
            marks += [] if second else pointer_marks(axis, view, ends_only=ends_only)
            lines += marks or ([Cells(axis.width)] if keep_room else [])
        return lines

    def now_mark(self, axis: Axis) -> list[Cells]:
        if not axis.holds(self.view.now):
            return []
        cells = Cells(axis.width)
        cells.flag(axis.column(self.view.now), glyphs.NOW, "now", Ink.NOW)
        return [cells]
