"""The weeks zoom: one row per week, in which each day's cell spans 24 hours."""

from functools import partial
from itertools import groupby

from rich.cells import cell_len

from dagwhen.engine.times.formatting import MONTHS, WEEKDAYS
from dagwhen.engine.times.instants import WEEK, Day, Instant, date_of, weekday_of
from dagwhen.engine.times.periods import Period
from dagwhen.tui.explorer.calendar.layout import DAY_MARKS, CalendarLayout, CalendarRow
from dagwhen.tui.explorer.view import ExplorerView
from dagwhen.tui.widgets import glyphs
from dagwhen.tui.widgets.formatting import clock_shift, count_formats
from dagwhen.tui.widgets.run_bars import BarOptions
from dagwhen.tui.widgets.styled_text import CellRow, StyledLine, StyleName, TextSpan, shortened, text_of, wrapped
from dagwhen.tui.widgets.time_axis import TimeAxis, days_axis

_TALL, _VERY_TALL = 20, 38  # From these heights, a week gets a line for holiday names, and then a blank line.
_WIDEST_DAY = 24
_SHORTEST_NAME = 10  # A holiday's name that is cut to less could not be recognised.


class WeeksLayout(CalendarLayout):
    row_name, step, page = "week", Period(WEEK), Period(months=1)
    max_rows_back = 5

    def __init__(self, view: ExplorerView, height: int) -> None:
        super().__init__(view, height)
        self.cell = min(max(self.width // 7, 1), _WIDEST_DAY)
        self.margin = max(self.width - 7 * self.cell, 0) // 2
        self.bar_options = BarOptions(max_rows=4 if height >= _TALL else 2)

    @property
    def title(self) -> str:
        date = self.zone.local(self.view.focus)
        return f"{MONTHS[date.month - 1]} {date.year}"

    def header(self, top: int) -> StyledLine:
        names = (f" {name if self.cell > 13 else name[:3]}".ljust(self.cell)[: self.cell] for name in WEEKDAYS)
        return (TextSpan(" " * self.margin + "".join(names), StyleName.MUTED),)

    def row_of(self, instant: Instant) -> int:
        return (self.zone.day(instant) + 3) // 7

    def start_of(self, row: int) -> Instant:
        return self.zone.day_start(7 * row - 3)

    def draw_row(self, row: int) -> CalendarRow:
        days = range(7 * row - 3, 7 * row + 4)
        axis = days_axis(self.zone, days[0], (self.cell,) * 7)
        shades, rules = self.days.shades(days, axis), axis.starts[:-1]
        dates = self._dates(days, axis)
        body = self._names(days, axis, self._now(axis, dates)) + self.schedule_rows(axis, keep_room=True)
        spare = body[-1].is_free(0, axis.width)
        least = 1 + len(body) - spare  # Do not show a week's dates without its bars.
        if self.height >= _VERY_TALL and not self.view.second:
            body.append(CellRow(axis.width))
        top = [StyleName.HOLIDAY_SHADE if shade is StyleName.HOLIDAY_SHADE else StyleName.DAY_SHADE for shade in shades]
        for day, columns in zip(days, axis.groups, strict=True):
            if date_of(day).day == 1:
                top[columns.start : columns.stop] = [StyleName.MONTH_SHADE] * self.cell
                dates, *body = [_with_month_edge(cells, columns.start) for cells in (dates, *body)]
        lines = [dates.line(top, rules), *(cells.line(shades, rules) for cells in body)]
        return CalendarRow([(TextSpan(" " * self.margin), *line) for line in lines], axis, least=least)

    def _dates(self, days: range, axis: TimeAxis) -> CellRow:
        cells, counts = CellRow(axis.width), self.bars(axis).counts
        cursor, today = self.zone.day(self.view.focus), self.zone.day(self.view.now)
        for day, columns, runs in zip(days, axis.groups, counts, strict=True):
            mark, mark_style = DAY_MARKS.get(self.days.kind(day), ("", StyleName.WARNING))
            mark += clock_shift(self.zone, day)
            text = self._date(day, self.cell - 1 - (len(mark) + 1 if mark else 0) - (7 if runs > 1 else 0))
            column = columns.start + (self.cell > 2)
            cells.put(
                column,
                text,
                StyleName.NOW if day == today else StyleName.STRONG if date_of(day).day == 1 else StyleName.PLAIN,
            )
            if day == cursor:
                cells.put(columns.start, f" {text} "[self.cell <= 2 :][: self.cell], StyleName.CURSOR)
            column += len(text) + (len(text) + 2 < self.cell or day == cursor)
            cells.put(column, mark[: max(columns.stop - column, 0)], mark_style)
            if runs > 1:
                room = columns.stop - column - len(mark) - bool(mark)
                texts = [f"{glyphs.TIMES}{runs:,} ", *(glyphs.TIMES + each for each in count_formats(runs))]
                count = next((each for each in [*texts, *count_formats(runs)] if len(each) <= room), "")
                cells.put(columns.stop - len(count), count, StyleName.MUTED)
        # Write the month beside Monday's date, since the title shows only the cursor's month.
        monday = date_of(days[0])
        column = len(str(monday.day)) + 2
        if self.cell >= 8 and monday.day > 1 and cells.is_free(column, column + 4):
            cells.put(column, MONTHS[monday.month - 1][:3], StyleName.MUTED)
        return cells

    def _date(self, day: Day, room: int) -> str:
        """The day's number. The first of a month adds the month's name, even if that displaces a mark or a count."""
        date = date_of(day)
        if date.day > 1 or self.cell < 6:
            return str(date.day)
        month = MONTHS[date.month - 1]
        text = f"1 Jan {date.year}" if date.month == 1 else f"1 {month}"
        return text if len(text) < room else f"1 {month[:3]}"

    def _now(self, axis: TimeAxis, dates: CellRow) -> list[CellRow]:
        """The marker for now. On a short screen it is drawn on the line of dates, if there is room."""
        if self.height >= _TALL or not axis.holds(self.view.now):
            return self.now_marker(axis)
        column = axis.column(self.view.now)
        day_ends = (column // self.cell + 1) * self.cell
        if dates.is_free(column, column + 1):
            dates.put(column, glyphs.NOW + (" now" if dates.is_free(column, column + 6) else ""), StyleName.NOW)
        elif dates.is_free(day_ends - 5, day_ends):
            dates.put(day_ends - 4, "now", StyleName.NOW)  # The date occupies the marker's column.
        else:
            return self.now_marker(axis)
        return []

    def _names(self, days: range, axis: TimeAxis, lines: list[CellRow]) -> list[CellRow]:
        """Write each holiday's name under its date, on an extra line if it would overlap another name."""
        if not lines and self.height >= _TALL:
            lines.append(CellRow(axis.width))
        for name, group in groupby(days, partial(self.days.closure, brief=True)):
            closed, below = list(group), 0
            for column, text in self._name(name, closed, axis.width) if name else ():
                free = (at for at in range(below, len(lines)) if lines[at].is_free(column - 1, column + cell_len(text)))
                if (at := next(free, len(lines))) == len(lines):
                    lines.append(CellRow(axis.width))
                lines[at].put(column, text, self.days.closure_style(closed[0]))
                below = at + 1
        return lines

    def _name(self, name: str, days: list[Day], width: int) -> list[tuple[int, str]]:
        """The lines of a holiday's name, and their columns. One that leaves its days is prefixed with its weekday."""
        first, last = weekday_of(days[0]), weekday_of(days[-1])
        left, right = first * self.cell + 1, (last + 1) * self.cell
        if cell_len(name) <= right - left:
            return [(left, name)]
        if cell_len(name) <= right - left + 2 and first:
            return [(right - cell_len(name), name)]  # Extend into the margin on the left, not into the next day.
        lines = [text_of(line) for line in wrapped(name, right - left)]
        if self.height >= _TALL and len(lines) == 2 and " ".join(lines) == name:
            return [(left, line) for line in lines]
        if self.height < _TALL and self.cell > _SHORTEST_NAME:
            return [(left - 1, shortened(name, right - left + 1))]
        # It cannot stay within its own days, so let it overlap about one more where it has two lines.
        limit = max(right - left + self.cell, len("Thu: Thanksgiving")) if self.height >= _TALL else width
        whose, room = "–".join(WEEKDAYS[each][:3] for each in sorted({first, last})), min(width - left, limit)
        if room < min(cell_len(f"{whose}: {name}"), limit, 2 * self.cell + 2) and right > room:
            text = f"{shortened(name, min(right, limit + 1) - len(whose) - 4)} ({whose})"
            return [(right - cell_len(text), text)]
        head, *rest = map(text_of, wrapped(f"{whose}: {name}", room))
        texts = [head, " ".join(rest)] if rest and self.height >= _TALL else [f"{whose}: {name}"]
        return [(left, shortened(text, room)) for text in texts]


def _with_month_edge(cells: CellRow, column: int) -> CellRow:
    if cells.is_free(column, column + 1) and cells.styles[column] is StyleName.PLAIN:
        cells = cells.copy()
        cells.put(column, glyphs.MONTH_EDGE, StyleName.MONTH)
    return cells
