"""A line for each hour, or for each minute where a schedule runs more often, so that every run has a cell."""

from dagwhen.engine.calendars.trading_days import DayKind
from dagwhen.engine.cron.expression import SECOND_FIELD
from dagwhen.engine.forecast import Forecast
from dagwhen.engine.times.instants import MINUTE, SECOND, Instant
from dagwhen.engine.times.wording import clock_words, day_words
from dagwhen.tui.drawing import glyphs
from dagwhen.tui.drawing.ink import Ink, Line, Span
from dagwhen.tui.explorer.calendar.cells import Axis, Cells
from dagwhen.tui.explorer.calendar.layout import Block, Layout
from dagwhen.tui.explorer.state import View


def _runs_by_the_second(forecast: Forecast) -> bool:
    settings = forecast.settings
    return 0 < settings.kind.every.roughly < MINUTE or any(
        cron.values(SECOND_FIELD) != [0] for cron in settings.kind.crons
    )


class DayView(Layout):
    def __init__(self, view: View) -> None:
        super().__init__(view)
        self.unit = (
            SECOND if any(_runs_by_the_second(each) for each in (view.forecast, view.second) if each) else MINUTE
        )
        self.margin = 11 if self.unit == SECOND else 8
        room = self.width - self.margin
        self.units = next((units for units in (60, 30, 15, 10) if units <= room), 5)
        self.cell = max(room // self.units, 1)
        self.span = self.units * self.unit
        # Rows are elapsed time, so that a repeated hour shows twice and a skipped one not at all.
        self._offset = self.zone.offset(view.focus) % self.span

    @property
    def title(self) -> str:
        return day_words(self.zone.day(self.view.focus))

    @property
    def header(self) -> Line:
        cells = Cells(self.units * self.cell)
        for unit in range(0, self.units, 10 if self.units > 30 else 5):
            cells.put(unit * self.cell, f"+{unit}", Ink.MUTED)
        return (Span(("seconds" if self.unit == SECOND else "minute").center(self.margin), Ink.MUTED), *cells.line())

    def row_of(self, instant: Instant) -> int:
        return (instant + self._offset) // self.span

    def start_of(self, row: int) -> Instant:
        return row * self.span - self._offset

    def opening_row(self, focus: int) -> int:
        return focus - self.height // 3

    def block(self, row: int) -> Block:
        start = self.start_of(row)
        axis = Axis.over([start, start + self.span], self.units * self.cell)
        clock = f" {clock_words(self.zone.wall(start))} "
        label = Span(clock, Ink.CURSOR if axis.holds(self.view.focus) else Ink.MUTED)
        shades = [self.shade(self.zone.day(start))] * axis.width
        rule_every = self.cell * (10 if self.units > 30 else 5)
        lines = self._headings(start)
        above = self.now_mark(axis)
        for at, cells in enumerate(above + self.lanes(axis, keep_room=False, ends_only=True)):
            left = (label, Span(" " * (self.margin - len(clock)))) if at == len(above) else (Span(" " * self.margin),)
            lines.append((*left, *cells.line(shades, rule_every)))
        return Block(lines, axis)

    def _headings(self, start: Instant) -> list[Line]:
        zone, words = self.zone, []
        if (day := zone.day(start)) != zone.day(start - self.span):
            closed = self.days and self.kind(day) is DayKind.HOLIDAY
            words.append(
                day_words(day) + (f" {glyphs.CLOSED} {self.days.holiday_name(day)}" if self.days and closed else "")
            )
        for change in zone.changes(start - self.span, start):
            words.append(f"Clocks go {'forward' if change.shift > 0 else 'back'} to {zone.local(change.at).tzname()}")
        return [(Span(f" {text}".ljust(self.width), Ink.STRONG, Ink.DAY_SHADE),) for text in words]
