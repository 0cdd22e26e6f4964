"""The grid of weeks. Each day's cell is a 24-hour axis."""

from functools import lru_cache

from rich.cells import cell_len, set_cell_size

from dagwhen.engine.calendars.trading_days import DayKind
from dagwhen.engine.times.instants import Day, Instant, date_of
from dagwhen.engine.times.wording import MONTHS, WEEKDAYS, length_words
from dagwhen.engine.times.zones import Zone
from dagwhen.tui.drawing import glyphs
from dagwhen.tui.drawing.ink import Ink, Line, Span
from dagwhen.tui.explorer.calendar.cells import Axis, Cells
from dagwhen.tui.explorer.calendar.layout import DAY_MARKS, Block, Layout
from dagwhen.tui.explorer.state import View

_ROOMY, _AIRY = 22, 40  # The heights from which a week gets a line for names, and a blank line too.
_WIDEST_DAY = 24


@lru_cache(maxsize=128)
def days_axis(zone: Zone, first: Day, days: int, cell: int) -> Axis:
    return Axis.over([zone.day_start(day) for day in range(first, first + days + 1)], cell)


class Weeks(Layout):
    def __init__(self, view: View) -> None:
        super().__init__(view)
        self.cell = min(max(self.width // 7, 1), _WIDEST_DAY)
        self.margin = max(self.width - 7 * self.cell, 0) // 2
        self.most_stacked = 4 if self.height >= _ROOMY else 2

    @property
    def title(self) -> str:
        date = self.zone.local(self.view.focus)
        return f"{MONTHS[date.month - 1]} {date.year}"

    @property
    def header(self) -> Line:
        names = (f" {name if self.cell > 13 else name[:3]}".ljust(self.cell)[: self.cell] for name in WEEKDAYS)
        return (Span(" " * self.margin + "".join(names), Ink.MUTED),)

    def row_of(self, instant: Instant) -> int:
        return (self.zone.day(instant) + 3) // 7

    def start_of(self, row: int) -> Instant:
        return self.zone.day_start(7 * row - 3)

    def block(self, row: int) -> Block:
        days = range(7 * row - 3, 7 * row + 4)
        axis = days_axis(self.zone, days[0], 7, self.cell)
        shades = [shade for day in days for shade in [self.shade(day)] * self.cell]
        dates = self._dates(days, axis)
        body = self._names(days, axis, self._now(axis, dates)) + self.lanes(axis, keep_room=True, ends_only=False)
        if self.height >= _AIRY and not self.view.second:
            body.append(Cells(axis.width))
        top = [Ink.HOLIDAY_SHADE if shade is Ink.HOLIDAY_SHADE else Ink.DAY_SHADE for shade in shades]
        lines = [dates.line(list(top), self.cell), *(cells.line(shades, self.cell) for cells in body)]
        return Block([(Span(" " * self.margin), *line) for line in lines], axis)

    def _dates(self, days: range, axis: Axis) -> Cells:
        cells, counts = Cells(axis.width), self.bars(axis).counts
        cursor, today = self.zone.day(self.view.focus), self.zone.day(self.view.now)
        changes = {self.zone.day(each.at): each.shift for each in self.zone.changes(axis.edges[0] - 1, axis.edges[-1])}
        for at, day in enumerate(days):
            date, left, right = date_of(day), at * self.cell, (at + 1) * self.cell
            mark, mark_ink = DAY_MARKS.get(self.kind(day), ("", Ink.WARNING))
            if day in changes:
                mark += ("+" if changes[day] > 0 else "−") + length_words(changes[day]).replace(" ", "").replace(
                    "min", "m"
                )
            text = str(date.day)
            if date.day == 1 and self.cell >= 6 + (len(mark) and len(mark) + 1):
                text += f" {MONTHS[date.month - 1][:3]}"
            column = left + (self.cell > 2)
            cells.put(column, text, Ink.NOW if day == today else Ink.STRONG if date.day == 1 else Ink.PLAIN)
            if day == cursor:
                cells.put(left, f" {text} "[self.cell <= 2 :][: self.cell], Ink.CURSOR)
            column += len(text) + 1
            cells.put(column, mark[: max(right - column, 0)], mark_ink)
            if counts[at] > 1:
                room = right - column - len(mark) - bool(mark)
                count = next((text for text in _count_texts(counts[at]) if len(text) <= room), "")
                cells.put(right - len(count), count, Ink.MUTED)
        return cells

    def _now(self, axis: Axis, dates: Cells) -> list[Cells]:
        """On a short screen the mark shares the dates' line, where it can."""
        if self.height >= _ROOMY or not axis.holds(self.view.now):
            return self.now_mark(axis)
        column = axis.column(self.view.now)
        day_ends = (column // self.cell + 1) * self.cell
        if dates.is_free(column, column + 1):
            dates.put(column, glyphs.NOW + (" now" if dates.is_free(column, column + 6) else ""), Ink.NOW)
        elif dates.is_free(day_ends - 5, day_ends):
            dates.put(day_ends - 4, "now", Ink.NOW)  # The date is where the pointer would be.
        else:
            return self.now_mark(axis)
        return []

    def _names(self, days: range, axis: Axis, lines: list[Cells]) -> list[Cells]:
        """Each holiday's name hangs from its day, and takes a line of its own where it would meet another."""
        if not lines and self.height >= _ROOMY:
            lines.append(Cells(axis.width))
        names = [self._name(day) for day in days]
        for at, name in enumerate(names):
            if not name or (at and names[at - 1] == name):
                continue
            column = at * self.cell + 1
            if column + 1 + cell_len(name) <= axis.width or column < axis.width // 2:
                text = f"╰{_shortened(name, axis.width - column - 1)}"
            else:
                text = f"{_shortened(name, column + 1)}╯"
                column += 2 - cell_len(text)
            line = next((each for each in lines if each.is_free(column - 1, column + cell_len(text) + 1)), None)
            if line is None:
                lines.append(line := Cells(axis.width))
            line.put(column, text, Ink.HOLIDAY)
        return lines

    def _name(self, day: Day) -> str:
        return (self.days.holiday_name(day) or "Closed") if self.days and self.kind(day) is DayKind.HOLIDAY else ""


def _shortened(name: str, width: int) -> str:
    return name if cell_len(name) <= width else set_cell_size(name, max(width - 1, 0)) + "…"


def _count_texts(count: int) -> list[str]:
    thousands = [f"{count / 1000:.1f}k", f"{round(count / 1000)}k"] if count >= 1000 else []
    return [f"{glyphs.TIMES}{count:,} ", f"{glyphs.TIMES}{count:,}", f"{glyphs.TIMES}{count}", *thousands] + (
        [] if thousands else [str(count)]
    )
