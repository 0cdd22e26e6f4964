"""A line for each month."""

import calendar
from datetime import date

from dagwhen.engine.calendars.trading_days import DayKind
from dagwhen.engine.times.instants import Day, Instant, day_of
from dagwhen.engine.times.wording import MONTHS
from dagwhen.tui.drawing.ink import Ink, Line, Span
from dagwhen.tui.explorer.calendar.cells import Cells
from dagwhen.tui.explorer.calendar.layout import DAY_MARKS, Block, Layout
from dagwhen.tui.explorer.calendar.weeks import days_axis
from dagwhen.tui.explorer.state import View

_COUNT_WIDTH = 10


class Year(Layout):
    margin = 6

    def __init__(self, view: View) -> None:
        super().__init__(view)
        self.cell = min(max((self.width - self.margin - _COUNT_WIDTH) // 31, 1), 5)
        self._roomy = self.height >= (52 if view.second else 28)

    @property
    def title(self) -> str:
        return str(self.zone.local(self.view.focus).year)

    @property
    def header(self) -> Line:
        cells = Cells(31 * self.cell + _COUNT_WIDTH)
        for day in range(1, 32) if self.cell > 2 else (1, 5, 10, 15, 20, 25, 30):
            cells.put((day - 1) * self.cell, str(day), Ink.MUTED)
        cells.put(31 * self.cell, "runs".rjust(_COUNT_WIDTH), Ink.MUTED)
        return (Span(" " * self.margin), *cells.line())

    def row_of(self, instant: Instant) -> int:
        local = self.zone.local(instant)
        return 12 * local.year + local.month - 1

    def start_of(self, row: int) -> Instant:
        return self.zone.day_start(self._days(row)[0])

    def opening_row(self, focus: int) -> int:
        return focus - focus % 12

    @staticmethod
    def _days(row: int) -> range:
        year, month = divmod(row, 12)
        first: Day = day_of(date(year, month + 1, 1))
        return range(first, first + calendar.monthrange(year, month + 1)[1])

    def block(self, row: int) -> Block:
        days = self._days(row)
        axis = days_axis(self.zone, days[0], len(days), self.cell)
        shades = [shade for day in days for shade in [self.shade(day)] * self.cell]
        bars, *marks = self.lanes(axis, keep_room=self._roomy, ends_only=True)
        bars, counts = bars.copy(), self.bars(axis).counts
        for at, day in enumerate(days):
            if (kind := self.kind(day)) is DayKind.HOLIDAY and (self.cell > 1 or not counts[at]):
                bars.put(at * self.cell, DAY_MARKS[kind][0], Ink.HOLIDAY_LABEL)
            elif bars.is_free(at * self.cell, (at + 1) * self.cell):
                bars.put(at * self.cell, *DAY_MARKS.get(kind, ("·", Ink.RULE)))
        if axis.holds(self.view.focus):
            shades[axis.column(self.view.focus)] = Ink.DAY_SHADE
        for now in self.now_mark(axis):
            column = axis.column(self.view.now)
            if marks and marks[-1].is_free(column - 5, column + 6):
                marks[-1] = marks[-1].copy()
                marks[-1].flag(column, "▴", "now", Ink.NOW)
            else:
                now.put(column, "▴", Ink.NOW)
                marks.append(now)

        year, month = divmod(row, 12)
        ink = Ink.CURSOR if axis.holds(self.view.focus) else Ink.STRONG if month == 0 else Ink.PLAIN
        name = f" {MONTHS[month][:3]} " if month else f"{year} "
        count = Span(f"{sum(counts):,}".rjust((31 - len(days)) * self.cell + _COUNT_WIDTH), Ink.MUTED)
        first = (Span(name, ink), Span(" "), *bars.line(shades), count)
        return Block([first, *((Span(" " * self.margin), *cells.line()) for cells in marks)], axis)
