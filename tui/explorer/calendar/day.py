"""The day zoom: one row per day, or for a frequent schedule one row per hour or minute."""

from dagwhen.engine.calendars.business_days import DayKind, TradingSession
from dagwhen.engine.times.formatting import MONTHS, format_day, format_time
from dagwhen.engine.times.instants import DAY, MINUTE, SECOND, WEEK, Day, Instant, date_of
from dagwhen.engine.times.periods import Period
from dagwhen.tui.explorer.calendar.layout import CalendarLayout, CalendarRow
from dagwhen.tui.explorer.view import ExplorerView
from dagwhen.tui.widgets import glyphs
from dagwhen.tui.widgets.formatting import clock_shift, format_time_range
from dagwhen.tui.widgets.run_bars import BarOptions
from dagwhen.tui.widgets.styled_text import CellRow, StyledLine, StyleName, TextSpan, shortened
from dagwhen.tui.widgets.time_axis import TimeAxis, clock_axis, days_axis, divider, hour_columns, hour_ruler

_TALL = 20  # From this height, every day reserves a line for the selection's bracket.


class DayLayout(CalendarLayout):
    row_name, step, page = "day", Period(DAY), Period(WEEK)
    margin = 8
    max_rows_back = 4

    def __init__(self, view: ExplorerView, height: int) -> None:
        super().__init__(view, height)
        room = max(self.width - self.margin, 8)
        # Give each hour the same number of columns, so that evenly spaced runs look evenly spaced.
        self.columns = room - (room % 24 if room % 24 < room // 8 else room % 8)
        self.bar_options = BarOptions(max_rows=4 if height >= _TALL else 2, slim=True)

    @property
    def title(self) -> str:
        return format_day(self.zone.day(self.view.focus))

    def header(self, top: int) -> StyledLine:
        return (
            TextSpan(f" {MONTHS[date_of(top).month - 1][:3]}".ljust(self.margin), StyleName.MONTH),
            *hour_ruler(self.columns).line(),
        )

    def row_of(self, instant: Instant) -> int:
        return self.zone.day(instant)

    def start_of(self, row: int) -> Instant:
        return self.zone.day_start(row)

    def initial_top_row(self, focus: int) -> int:
        return focus - (3 if self.height >= _TALL else 2)

    def draw_row(self, row: int) -> CalendarRow:
        view, date = self.view, date_of(row)
        axis = clock_axis(self.zone, row, self.columns)
        above = self.now_marker(axis)
        body = [*above, *self.schedule_rows(axis, keep_room=not self.days.calendar)]
        body += self._market(row, axis) if self.days.calendar else []
        least = len(body) - (not self.days.calendar)
        if self.days.calendar and self.height >= _TALL and len(body) - len(above) < len(self.bars(axis).rows()) + 2:
            body.append(CellRow(axis.width))

        style = (
            StyleName.CURSOR if axis.holds(view.focus) else StyleName.NOW if axis.holds(view.now) else StyleName.PLAIN
        )
        weekday, number, _ = format_day(row, year=False).split()
        labels = {
            len(above): TextSpan(f" {weekday} {number:>2} ", style),
            len(above) + 1: TextSpan(f" {clock_shift(self.zone, row)}".ljust(self.margin), StyleName.WARNING),
        }
        shades, rules = self.days.hour_shades(row, axis), hour_columns(self.columns).values()
        blank = TextSpan(" " * self.margin)
        lines = [(labels.get(at, blank), *cells.line(shades, rules)) for at, cells in enumerate(body)]
        month = divider(f"{MONTHS[date.month - 1]} {date.year}", self.margin + self.columns)
        return CalendarRow(lines, axis, [month] if date.day == 1 else [], least)

    def _market(self, day: Day, axis: TimeAxis) -> list[CellRow]:
        """The market's hours, as 09:30 ├────┤ 16:00, or the reason that the day is closed."""
        cells, hours = CellRow(axis.width), self.days.open_hours(axis)
        for opens, closes in hours:
            first, last = axis.column(opens), axis.column(closes - 1)
            cells.fill(first, last + 1, glyphs.OPEN, StyleName.MARKET)
            cells.put(first, glyphs.OPENS, StyleName.MARKET)
            cells.put(last, glyphs.CLOSES, StyleName.MARKET)
        if hours:
            self._times(cells, axis, hours)
        if closure := self.days.closure(day):
            words, style = f"{glyphs.CLOSED} {closure}", self.days.closure_style(day)
        elif self.days.kind(day) is DayKind.UNKNOWN:
            words, style = f"{glyphs.UNKNOWN} No holiday data", StyleName.WARNING
        else:
            return [cells]
        # In another time zone, a closed day can still contain part of the previous or next session.
        lines = [cells, CellRow(axis.width)] if hours else [cells]
        lines[-1].put(1, shortened(words, axis.width - 2) + " ", style)
        return lines

    def _times(self, cells: CellRow, axis: TimeAxis, hours: list[TradingSession]) -> None:
        """Write each opening and closing time outside its end of the bar, or inside it if there is no room."""
        ends = [(each, closing) for session in hours for closing, each in enumerate(session)]
        texts = {end: [format_time(self.zone.wall(end[0]))] for end in (ends[0], ends[-1], *ends[1:-1])}
        if len(hours) == 2 and axis.holds(hours[0].opens) and axis.holds(hours[1].closes - 1):
            # A lunch break is too narrow for its times, so write each session's range on its outer side.
            sides = zip((ends[0], ends[-1]), hours, strict=True)
            texts = {end: [format_time_range(*session, self.zone), *texts[end]] for end, session in sides}
        for (instant, closing), forms in texts.items():
            column, clock = axis.column(instant - closing), forms[-1]
            early = closing and self.days.is_early_close(instant)
            marked = [f"{forms[0]} {glyphs.EARLY} early close", f"{clock} {glyphs.EARLY}"] if early else []
            places = [(column + 2 if closing else column - 1 - len(text), text, " ") for text in marked + forms]
            places.append((column - len(clock) if closing else column + 1, clock, glyphs.OPEN))
            for first, text, ground in places if 0 <= column < axis.width else ():
                if first >= 0 and cells.chars[first : first + len(text)] == [ground] * len(text):
                    cells.put(first, text, StyleName.HOLIDAY if early else StyleName.MARKET)
                    break


class HourLayout(CalendarLayout):
    row_name, step, page = "row", None, Period(DAY)
    bar_options = BarOptions(slim=True)

    def __init__(self, view: ExplorerView, height: int, gap: int) -> None:
        """`gap` is the typical time between runs."""
        super().__init__(view, height)
        self.unit = unit = MINUTE if gap >= MINUTE else SECOND
        self.margin = 11 if unit == SECOND else 8
        room, grain = (
            self.width - self.margin,
            5 if gap >= 5 * unit else 1,
        )  # `grain` minutes or seconds may share a cell.
        self.units = next((units for units in (60, 30, 15, 10) if units // grain <= room), 5)
        cells = self.units // grain
        self.columns = max(room // cells, 1) * cells
        self.span = self.units * unit
        # Rows cover elapsed time, so an hour that the clocks repeat appears twice, and a skipped one does not appear.
        self._offset = self.zone.offset(view.focus) % self.span
        self._rules = {at * self.columns // self.units: at for at in range(0, self.units, 10 if self.units > 30 else 5)}

    @property
    def title(self) -> str:
        return format_day(self.zone.day(self.view.focus))

    def header(self, top: int) -> StyledLine:
        cells = CellRow(self.columns)
        for column, units in self._rules.items():
            cells.put(column, f"+{units}", StyleName.MUTED)
        return (
            TextSpan(("seconds" if self.unit == SECOND else "minute").center(self.margin), StyleName.MUTED),
            *cells.line(),
        )

    def row_of(self, instant: Instant) -> int:
        return (instant + self._offset) // self.span

    def start_of(self, row: int) -> Instant:
        return row * self.span - self._offset

    def initial_top_row(self, focus: int) -> int:
        return focus - self.height // 3

    def draw_row(self, row: int) -> CalendarRow:
        start = self.start_of(row)
        axis = TimeAxis.over([start, start + self.span], [self.columns])
        clock = f" {format_time(self.zone.wall(start))} "
        label = TextSpan(clock, StyleName.CURSOR if axis.holds(self.view.focus) else StyleName.MUTED)
        shades = self.days.hour_shades(self.zone.day(start), axis)
        lines = self._headings(start)
        above = self.now_marker(axis)
        edge = TextSpan(
            (glyphs.OPEN_ROW if StyleName.OPEN_SHADE in shades else "").rjust(self.margin - len(clock)),
            StyleName.MARKET,
        )
        for at, cells in enumerate(above + self.schedule_rows(axis, keep_room=False)):
            lines.append(
                (label if at == len(above) else TextSpan(" " * len(clock)), edge, *cells.line(shades, self._rules))
            )
        return CalendarRow(lines, axis)

    def _headings(self, start: Instant) -> list[StyledLine]:
        zone, words = self.zone, []
        if (day := zone.day(start)) != zone.day(start - self.span):
            closure = self.days.closure(day)
            hours = ", ".join(
                format_time_range(*each, zone) for each in self.days.open_hours(days_axis(zone, day, (1,)))
            )
            words.append(format_day(day) + (f" {glyphs.CLOSED} {closure}" if closure else hours and f" · open {hours}"))
        for change in zone.changes(start - self.span, start):
            words.append(f"Clocks go {'forward' if change.shift > 0 else 'back'} to {zone.local(change.at).tzname()}")
        return [
            (TextSpan(shortened(f" {text}", self.width).ljust(self.width), StyleName.STRONG, StyleName.DAY_SHADE),)
            for text in words
        ]
