"""The day zoom of a dense schedule: a line for each hour, or for each minute, so that every run has a cell."""

from dagwhen.engine.times.instants import DAY, MINUTE, SECOND, Instant
from dagwhen.engine.times.periods import Period
from dagwhen.engine.times.wording import clock_words, day_words
from dagwhen.tui.drawing import glyphs
from dagwhen.tui.drawing.axis import Axis, days_axis
from dagwhen.tui.drawing.bars import Look
from dagwhen.tui.drawing.cells import Cells
from dagwhen.tui.drawing.ink import Ink, Line, Span, shortened
from dagwhen.tui.drawing.words import span_words
from dagwhen.tui.explorer.calendar.layout import Block, Layout
from dagwhen.tui.explorer.state import View


class HourRows(Layout):
    row_name, step, page = "row", None, Period(DAY)
    look = Look(slim=True)

    def __init__(self, view: View, height: int, gap: int) -> None:
        """`gap` is the usual time between runs."""
        super().__init__(view, height)
        self.unit = unit = MINUTE if gap >= MINUTE else SECOND
        self.margin = 11 if unit == SECOND else 8
        room, grain = self.width - self.margin, 5 if gap >= 5 * unit else 1  # The units that may share a cell.
        self.units = next((units for units in (60, 30, 15, 10) if units // grain <= room), 5)
        cells = self.units // grain
        self.columns = max(room // cells, 1) * cells
        self.span = self.units * unit
        # Rows are elapsed time, so that a repeated hour shows twice and a skipped one not at all.
        self._offset = self.zone.offset(view.focus) % self.span
        self._rules = {at * self.columns // self.units: at for at in range(0, self.units, 10 if self.units > 30 else 5)}

    @property
    def title(self) -> str:
        return day_words(self.zone.day(self.view.focus))

    def header(self, top: int) -> Line:
        cells = Cells(self.columns)
        for column, units in self._rules.items():
            cells.put(column, f"+{units}", Ink.MUTED)
        return (Span(("seconds" if self.unit == SECOND else "minute").center(self.margin), Ink.MUTED), *cells.line())

    def row_of(self, instant: Instant) -> int:
        return (instant + self._offset) // self.span

    def start_of(self, row: int) -> Instant:
        return row * self.span - self._offset

    def opening_row(self, focus: int) -> int:
        return focus - self.height // 3

    def block(self, row: int) -> Block:
        start = self.start_of(row)
        axis = Axis.over([start, start + self.span], [self.columns])
        clock = f" {clock_words(self.zone.wall(start))} "
        label = Span(clock, Ink.CURSOR if axis.holds(self.view.focus) else Ink.MUTED)
        shades = self.days.hour_shades(self.zone.day(start), axis)
        lines = self._headings(start)
        above = self.now_mark(axis)
        edge = Span((glyphs.OPEN_ROW if Ink.OPEN_SHADE in shades else "").rjust(self.margin - len(clock)), Ink.MARKET)
        for at, cells in enumerate(above + self.lanes(axis, keep_room=False)):
            lines.append(
                (label if at == len(above) else Span(" " * len(clock)), edge, *cells.line(shades, self._rules))
            )
        return Block(lines, axis)

    def _headings(self, start: Instant) -> list[Line]:
        zone, words = self.zone, []
        if (day := zone.day(start)) != zone.day(start - self.span):
            closure = self.days.closure(day)
            hours = ", ".join(span_words(*each, zone) for each in self.days.open_hours(days_axis(zone, day, (1,))))
            words.append(day_words(day) + (f" {glyphs.CLOSED} {closure}" if closure else hours and f" · open {hours}"))
        for change in zone.changes(start - self.span, start):
            words.append(f"Clocks go {'forward' if change.shift > 0 else 'back'} to {zone.local(change.at).tzname()}")
        return [
            (Span(shortened(f" {text}", self.width).ljust(self.width), Ink.STRONG, Ink.DAY_SHADE),) for text in words
        ]
