"""A line for each month."""

import calendar
from datetime import date

from rich.cells import cell_len

from dagwhen.engine.calendars.trading_days import DayKind
from dagwhen.engine.times.instants import Day, Instant, day_of
from dagwhen.engine.times.periods import Period
from dagwhen.engine.times.wording import MONTHS
from dagwhen.tui.drawing import glyphs
from dagwhen.tui.drawing.axis import Axis, days_axis, shares
from dagwhen.tui.drawing.bars import Look
from dagwhen.tui.drawing.cells import Cells
from dagwhen.tui.drawing.ink import Ink, Line, Span, shortened
from dagwhen.tui.drawing.marks import day_ruler, divider
from dagwhen.tui.drawing.words import count_texts
from dagwhen.tui.explorer.calendar.days import DAY_MARKS
from dagwhen.tui.explorer.calendar.layout import Block, Layout
from dagwhen.tui.explorer.state import View

_COUNT_WIDTH = 7


class Year(Layout):
    row_name, step, page = "month", Period(months=1), Period(months=12)
    margin = 6
    look = Look(slim=True)

    def __init__(self, view: View, height: int) -> None:
        super().__init__(view, height)
        self.widths = shares(self.width - self.margin - _COUNT_WIDTH, 31)
        self._lines_a_month = height // 12 - (2 if view.second else 0)

    @property
    def title(self) -> str:
        return str(self.zone.local(self.view.focus).year)

    def header(self, top: int) -> Line:
        ruler = day_ruler(self._axis(self._days(top - top % 12)), self.zone, weekdays=False)
        year = Span(f" {top // 12}".ljust(self.margin), Ink.MONTH)
        return (year, *ruler.line(), Span("runs ".rjust(_COUNT_WIDTH), Ink.MUTED))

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

    def _axis(self, days: range) -> Axis:
        return days_axis(self.zone, days[0], self.widths[: len(days)])

    def block(self, row: int) -> Block:
        days = self._days(row)
        axis = self._axis(days)
        bars, *marks = (each.copy() for each in self.lanes(axis, keep_room=self._lines_a_month >= 2))
        counts = self.bars(axis).counts
        for day, columns, runs in zip(days, axis.groups, counts, strict=True):
            kind = self.days.kind(day)
            if kind is DayKind.HOLIDAY and not (runs and bars.chars[columns.start] in glyphs.DOTS):
                bars.put(columns.start, glyphs.CLOSED, Ink.HOLIDAY)
            elif bars.is_free(columns.start, columns.stop):
                bars.put(columns.start, *DAY_MARKS.get(kind, ("·", Ink.RULE)))
        if axis.holds(self.view.now):
            column = axis.column(self.view.now)
            if not marks or not marks[-1].is_free(column - 5, column + 6):
                marks.append(Cells(axis.width))
            marks[-1].flag(column, glyphs.NOW_BELOW, "now", Ink.NOW)
        marks += [Cells(axis.width) for _ in range(min(self._lines_a_month, 3) - 1 - len(marks))]
        if self._lines_a_month >= 2:
            self._name_holidays(days, axis, marks)

        year, month = divmod(row, 12)
        name = Span(f" {MONTHS[month][:3]} ", Ink.CURSOR if axis.holds(self.view.focus) else Ink.PLAIN)
        total = next(text for text in count_texts(sum(counts)) if len(text) <= _COUNT_WIDTH - 2)
        count = Span(f"{total} ".rjust(sum(self.widths) - axis.width + _COUNT_WIDTH), Ink.MUTED)
        first = (name, Span(" "), *bars.line(self.days.shades(days, axis)), count)
        lines = [first, *((Span(" " * self.margin), *cells.line()) for cells in marks)]
        return Block(lines, axis, [] if month else [divider(str(year), self.width)])

    def _name_holidays(self, days: range, axis: Axis, lines: list[Cells]) -> None:
        """Those that there is room for, each hanging from its day."""
        for day, columns in zip(days, axis.groups, strict=True):
            name = self.days.closure(day, brief=True) if self.days.kind(day) is DayKind.HOLIDAY else ""
            if name and name != self.days.closure(day - 1, brief=True):
                name = shortened(name, max(axis.width - columns.start - 2, columns.start - 1))
                size = cell_len(name) + 2
                places = (columns.start, f"╰ {name}"), (columns.start + 1 - size, f"{name} ╯")
                free = (
                    (line, column, text)
                    for line in lines
                    for column, text in places
                    if 0 <= column <= axis.width - size and line.is_free(column - 1, column + size + 1)
                )
                if place := next(free, None):
                    place[0].put(place[1], place[2], Ink.WARNING)
