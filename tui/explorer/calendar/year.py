"""The year zoom: one row per month."""

import calendar
from datetime import date

from rich.cells import cell_len

from dagwhen.engine.calendars.business_days import DayKind
from dagwhen.engine.times.formatting import MONTHS
from dagwhen.engine.times.instants import Day, Instant, day_of
from dagwhen.engine.times.periods import Period
from dagwhen.tui.explorer.calendar.layout import DAY_MARKS, CalendarLayout, CalendarRow
from dagwhen.tui.explorer.view import ExplorerView
from dagwhen.tui.widgets import glyphs
from dagwhen.tui.widgets.formatting import count_formats
from dagwhen.tui.widgets.run_bars import BarOptions
from dagwhen.tui.widgets.styled_text import CellRow, StyledLine, StyleName, TextSpan, shortened
from dagwhen.tui.widgets.time_axis import TimeAxis, day_ruler, days_axis, divider, split_evenly

_COUNT_WIDTH = 7


class YearLayout(CalendarLayout):
    row_name, step, page = "month", Period(months=1), Period(months=12)
    margin = 6
    bar_options = BarOptions(slim=True)

    def __init__(self, view: ExplorerView, height: int) -> None:
        super().__init__(view, height)
        self.widths = split_evenly(self.width - self.margin - _COUNT_WIDTH, 31)
        self._lines_a_month = height // 12 - (2 if view.second else 0)

    @property
    def title(self) -> str:
        return str(self.zone.local(self.view.focus).year)

    def header(self, top: int) -> StyledLine:
        ruler = day_ruler(self._axis(self._days(top - top % 12)), self.zone, weekdays=False)
        year = TextSpan(f" {top // 12}".ljust(self.margin), StyleName.MONTH)
        return (year, *ruler.line(), TextSpan("runs ".rjust(_COUNT_WIDTH), StyleName.MUTED))

    def row_of(self, instant: Instant) -> int:
        local = self.zone.local(instant)
        return 12 * local.year + local.month - 1

    def start_of(self, row: int) -> Instant:
        return self.zone.day_start(self._days(row)[0])

    def initial_top_row(self, focus: int) -> int:
        return focus - focus % 12

    @staticmethod
    def _days(row: int) -> range:
        year, month = divmod(row, 12)
        first: Day = day_of(date(year, month + 1, 1))
        return range(first, first + calendar.monthrange(year, month + 1)[1])

    def _axis(self, days: range) -> TimeAxis:
        return days_axis(self.zone, days[0], self.widths[: len(days)])

    def draw_row(self, row: int) -> CalendarRow:
        days = self._days(row)
        axis = self._axis(days)
        bars, *marks = (each.copy() for each in self.schedule_rows(axis, keep_room=self._lines_a_month >= 2))
        counts = self.bars(axis).counts
        for day, columns in zip(days, axis.groups, strict=True):
            kind = self.days.kind(day)
            if kind is DayKind.HOLIDAY and bars.chars[columns.start] not in glyphs.RUN_MARKS:
                bars.put(columns.start, glyphs.CLOSED, StyleName.HOLIDAY)
            elif bars.is_free(columns.start, columns.stop):
                bars.put(columns.start, *DAY_MARKS.get(kind, ("·", StyleName.RULE)))
        if axis.holds(self.view.now):
            column = axis.column(self.view.now)
            if not marks or not marks[-1].is_free(column - 5, column + 6):
                marks.append(CellRow(axis.width))
            marks[-1].flag(column, glyphs.NOW_BELOW, "now", StyleName.NOW)
        marks += [CellRow(axis.width) for _ in range(min(self._lines_a_month, 3) - 1 - len(marks))]
        if self._lines_a_month >= 2:
            self._name_holidays(days, axis, marks)

        year, month = divmod(row, 12)
        name = TextSpan(f" {MONTHS[month][:3]} ", StyleName.CURSOR if axis.holds(self.view.focus) else StyleName.PLAIN)
        total = next(text for text in count_formats(sum(counts)) if len(text) <= _COUNT_WIDTH - 2)
        count = TextSpan(f"{total} ".rjust(sum(self.widths) - axis.width + _COUNT_WIDTH), StyleName.MUTED)
        first = (name, TextSpan(" "), *bars.line(self.days.shades(days, axis)), count)
        lines = [first, *((TextSpan(" " * self.margin), *cells.line()) for cells in marks)]
        return CalendarRow(lines, axis, [] if month else [divider(str(year), self.width)])

    def _name_holidays(self, days: range, axis: TimeAxis, lines: list[CellRow]) -> None:
        """Label as many holidays as fit, each connected to its day."""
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
                    place[0].put(place[1], place[2], StyleName.WARNING)
