"""The day zoom: a day on each row with the hours across, and the market's open hours under the windows."""

from dagwhen.engine.calendars.trading_days import DayKind, Session
from dagwhen.engine.times.instants import DAY, WEEK, Day, Instant, date_of
from dagwhen.engine.times.periods import Period
from dagwhen.engine.times.wording import MONTHS, clock_words, day_words
from dagwhen.tui.drawing import glyphs
from dagwhen.tui.drawing.axis import Axis, clock_axis
from dagwhen.tui.drawing.bars import Look
from dagwhen.tui.drawing.cells import Cells
from dagwhen.tui.drawing.ink import Ink, Line, Span, shortened
from dagwhen.tui.drawing.marks import divider, hour_columns, hour_ruler
from dagwhen.tui.drawing.words import clock_shift, span_words
from dagwhen.tui.explorer.calendar.layout import Block, Layout
from dagwhen.tui.explorer.state import View

_ROOMY = 20  # The height from which every day keeps a line for the selection.


class DayRows(Layout):
    row_name, step, page = "day", Period(DAY), Period(WEEK)
    margin = 8
    reach = 4

    def __init__(self, view: View, height: int) -> None:
        super().__init__(view, height)
        room = max(self.width - self.margin, 8)
        # Evenly spaced runs look even only where each hour has the same number of columns.
        self.columns = room - (room % 24 if room % 24 < room // 8 else room % 8)
        self.look = Look(most_rows=4 if height >= _ROOMY else 2, slim=True)

    @property
    def title(self) -> str:
        return day_words(self.zone.day(self.view.focus))

    def header(self, top: int) -> Line:
        return (
            Span(f" {MONTHS[date_of(top).month - 1][:3]}".ljust(self.margin), Ink.MONTH),
            *hour_ruler(self.columns).line(),
        )

    def row_of(self, instant: Instant) -> int:
        return self.zone.day(instant)

    def start_of(self, row: int) -> Instant:
        return self.zone.day_start(row)

    def opening_row(self, focus: int) -> int:
        return focus - (3 if self.height >= _ROOMY else 2)

    def block(self, row: int) -> Block:
        view, date = self.view, date_of(row)
        axis = clock_axis(self.zone, row, self.columns)
        above = self.now_mark(axis)
        body = [*above, *self.lanes(axis, keep_room=not self.days.calendar)]
        body += self._market(row, axis) if self.days.calendar else []
        least = len(body) - (not self.days.calendar)
        if self.days.calendar and self.height >= _ROOMY and len(body) - len(above) < len(self.bars(axis).rows()) + 2:
            body.append(Cells(axis.width))

        ink = Ink.CURSOR if axis.holds(view.focus) else Ink.NOW if axis.holds(view.now) else Ink.PLAIN
        weekday, number, _ = day_words(row, year=False).split()
        labels = {
            len(above): Span(f" {weekday} {number:>2} ", ink),
            len(above) + 1: Span(f" {clock_shift(self.zone, row)}".ljust(self.margin), Ink.WARNING),
        }
        shades, rules = self.days.hour_shades(row, axis), hour_columns(self.columns).values()
        blank = Span(" " * self.margin)
        lines = [(labels.get(at, blank), *cells.line(shades, rules)) for at, cells in enumerate(body)]
        month = divider(f"{MONTHS[date.month - 1]} {date.year}", self.margin + self.columns)
        return Block(lines, axis, [month] if date.day == 1 else [], least)

    def _market(self, day: Day, axis: Axis) -> list[Cells]:
        """09:30 ├────┤ 16:00, or why the day is closed."""
        cells, hours = Cells(axis.width), self.days.open_hours(axis)
        for opens, closes in hours:
            first, last = axis.column(opens), axis.column(closes - 1)
            cells.fill(first, last + 1, glyphs.OPEN, Ink.MARKET)
            cells.put(first, glyphs.OPENS, Ink.MARKET)
            cells.put(last, glyphs.CLOSES, Ink.MARKET)
        if hours:
            self._times(cells, axis, hours)
        if closure := self.days.closure(day):
            words, ink = f"{glyphs.CLOSED} {closure}", self.days.closure_ink(day)
        elif self.days.kind(day) is DayKind.UNKNOWN:
            words, ink = f"{glyphs.UNKNOWN} No holiday data", Ink.WARNING
        else:
            return [cells]
        # Seen from another zone, a closed day still holds part of the session before or after it.
        lines = [cells, Cells(axis.width)] if hours else [cells]
        lines[-1].put(1, shortened(words, axis.width - 2) + " ", ink)
        return lines

    def _times(self, cells: Cells, axis: Axis, hours: list[Session]) -> None:
        """Each time goes outside its end of the bar where that is free, else inside, else nowhere."""
        ends = [(each, closing) for session in hours for closing, each in enumerate(session)]
        texts = {end: [clock_words(self.zone.wall(end[0]))] for end in (ends[0], ends[-1], *ends[1:-1])}
        if len(hours) == 2 and axis.holds(hours[0].opens) and axis.holds(hours[1].closes - 1):
            # A lunch break has no room for its times, so each side has its whole session's.
            sides = zip((ends[0], ends[-1]), hours, strict=True)
            texts = {end: [span_words(*session, self.zone), *texts[end]] for end, session in sides}
        for (instant, closing), forms in texts.items():
            column, clock = axis.column(instant - closing), forms[-1]
            early = closing and self.days.is_early_close(instant)
            marked = [f"{forms[0]} {glyphs.EARLY} early close", f"{clock} {glyphs.EARLY}"] if early else []
            places = [(column + 2 if closing else column - 1 - len(text), text, " ") for text in marked + forms]
            places.append((column - len(clock) if closing else column + 1, clock, glyphs.OPEN))
            for first, text, ground in places if 0 <= column < axis.width else ():
                if first >= 0 and cells.chars[first : first + len(text)] == [ground] * len(text):
                    cells.put(first, text, Ink.HOLIDAY if early else Ink.MARKET)
                    break
