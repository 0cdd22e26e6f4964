"""What all zoom levels share: numbered rows that each have a time axis, over the closed days and market hours."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from dagwhen.engine.calendars.business_days import OWN_CALENDAR, DayKind, TradingSession
from dagwhen.engine.errors import InputError
from dagwhen.engine.history.runs import Outcome
from dagwhen.engine.prediction import Prediction
from dagwhen.engine.timeline import ScheduledRun
from dagwhen.engine.times.formatting import format_time
from dagwhen.engine.times.instants import DAY, Day, Instant, weekday_of
from dagwhen.engine.times.periods import Period
from dagwhen.engine.timetables.run_info import Window
from dagwhen.tui.explorer.calendar.outcome_marks import marked_bars, other_runs_row
from dagwhen.tui.explorer.view import ExplorerView
from dagwhen.tui.widgets import glyphs
from dagwhen.tui.widgets.run_bars import BarOptions, RunBars, draw_bars
from dagwhen.tui.widgets.styled_text import CellRow, StyledLine, StyleName
from dagwhen.tui.widgets.time_axis import TimeAxis, bracket, pointer

DAY_MARKS = {
    DayKind.HOLIDAY: (glyphs.CLOSED, StyleName.HOLIDAY),
    DayKind.EARLY_CLOSE: (glyphs.EARLY, StyleName.WARNING),
    DayKind.UNKNOWN: (glyphs.UNKNOWN, StyleName.WARNING),
}
_SHADES = {DayKind.HOLIDAY: StyleName.HOLIDAY_SHADE, DayKind.DAY_OFF: StyleName.OFF_SHADE}


class DayBackground:
    """Closed days and market hours, from the schedules' first calendar. With no calendar, weekends are shaded."""

    def __init__(self, *predictions: Prediction | None) -> None:
        settings = [each.settings for each in predictions if each]
        calendar = next((days for each in settings for days in (each.against, each.kind.business_days) if days), None)
        self.calendar = calendar
        self.market = calendar.exchange.code if calendar and calendar.exchange else ""
        remembered = lru_cache(maxsize=2048)  # Every key press asks about the same days again.
        self._sessions = remembered(lambda day: calendar.hours(day) if calendar else [])
        self.kind, self.shade, self.closure = remembered(self._kind), remembered(self._shade), remembered(self._closure)
        codes = [each.code for each in calendar.calendars] if calendar else []
        self._calendar_codes = codes + [OWN_CALENDAR] * bool(calendar and calendar.holidays)
        self.only_calendar = (
            codes[0] if codes and len(self._calendar_codes) == 1 else ""
        )  # Empty unless there is exactly one.

    def _kind(self, day: Day) -> DayKind:
        if self.calendar:
            return self.calendar.kind(day)
        return DayKind.DAY_OFF if weekday_of(day) >= 5 else DayKind.TRADING

    def _shade(self, day: Day) -> StyleName | None:
        return _SHADES.get(self.kind(day))

    def shades(self, days: range, axis: TimeAxis) -> list[StyleName | None]:
        """The background of each column, for an axis with one group per day."""
        pairs = zip(days, axis.groups, strict=True)
        return [shade for day, columns in pairs for shade in [self.shade(day)] * len(columns)]

    def _closure(self, day: Day, *, brief: bool = False) -> str:
        """Which calendars are closed, and why. Empty on an open day, and on a weekend that all of them share.

        `brief` is for a narrow cell, and leaves out the calendar's name if there is only one.
        """
        if not self.calendar or not (closed_calendars := [each.who for each in self.calendar.closures(day)]):
            return ""
        who = "+".join("yours" if each == OWN_CALENDAR else each for each in closed_calendars)
        if self.kind(day) is DayKind.DAY_OFF:
            everyone = OWN_CALENDAR in closed_calendars or len(closed_calendars) == len(self.calendar.calendars)
            return "" if everyone else f"{glyphs.CLOSED} {who}" if brief else f"{who} closed"
        name = self.calendar.holiday_name(day)
        if len(self._calendar_codes) > 1 or (self.only_calendar and not (brief and name)):
            if brief and name:
                return f"{name} ({who})"  # The holiday's name comes first, so that it survives truncation.
            return f"{who} closed, {name}" if name else f"{who} closed"
        return name or "Closed"

    def closure_style(self, day: Day) -> StyleName:
        return StyleName.WARNING if self.kind(day) is DayKind.HOLIDAY else StyleName.MUTED

    def open_hours(self, axis: TimeAxis) -> list[TradingSession]:
        """The sessions that overlap the axis. One may open the evening before its date, or be in another zone."""
        start, end = axis.edges[0], axis.edges[-1]
        sessions = (each for day in range(start // DAY - 1, end // DAY + 2) for each in self._sessions(day))
        return [each for each in sessions if each.opens < end and each.closes > start]

    def is_early_close(self, instant: Instant) -> bool:
        days = (day for day in range(instant // DAY - 1, instant // DAY + 2) if self.kind(day) is DayKind.EARLY_CLOSE)
        return any(self._sessions(day)[-1].closes == instant for day in days)

    def hour_shades(self, day: Day, axis: TimeAxis) -> list[StyleName | None]:
        """The background of each column, for an axis that lies within the day."""
        shades = [self.shade(day)] * axis.width
        for opens, closes in self.open_hours(axis):
            first, stop = max(axis.column(opens), 0), min(axis.column(closes - 1) + 1, axis.width)
            shades[first:stop] = [StyleName.OPEN_SHADE] * (stop - first)
        return shades


@lru_cache(maxsize=4)
def day_background(first: Prediction, second: Prediction | None) -> DayBackground:
    return DayBackground(first, second)


class CalendarRow(NamedTuple):
    lines: list[StyledLine]
    axis: TimeAxis
    divider: Sequence[StyledLine] = ()  # Drawn above it, unless it is the top row.
    least: int = 1  # The row is left out if fewer lines than this remain on the page.


def manual_window(view: ExplorerView) -> Window | None:
    return None if view.manual is None or isinstance(view.manual, InputError) else view.manual.window


class CalendarLayout(ABC):
    row_name: str
    step: Period | None  # The wall-clock time from one row to the next. None if rows cover elapsed time.
    page: Period
    margin = 0  # Columns to the left of the axis.
    bar_options = BarOptions()
    max_rows_back = 2  # How far the page scrolls back to show the start of the selected window.

    def __init__(self, view: ExplorerView, height: int) -> None:
        self.view = view
        self.zone = view.zone
        self.width, self.height = view.calendar_size.width, height
        self.days = day_background(view.prediction, view.second)

    @property
    @abstractmethod
    def title(self) -> str: ...

    @abstractmethod
    def header(self, top: int) -> StyledLine: ...

    @abstractmethod
    def row_of(self, instant: Instant) -> int: ...

    @abstractmethod
    def start_of(self, row: int) -> Instant: ...

    @abstractmethod
    def draw_row(self, row: int) -> CalendarRow: ...

    def initial_top_row(self, focus: int) -> int:
        """The first row to show after a jump to the row `focus`."""
        timeline = self.view.prediction.timeline
        first = timeline.run(timeline.position_at(self.start_of(focus - 1)))
        return focus - 1 if first and first.start < self.start_of(focus) else focus

    def bars(self, axis: TimeAxis) -> RunBars:
        return draw_bars(self.view.prediction, axis, self.bar_options)

    def schedule_rows(self, axis: TimeAxis, *, keep_room: bool) -> list[CellRow]:
        """Each schedule's bars, the bracket under its selected run, and any pointer.

        With `keep_room`, a line is reserved for the bracket even if it is absent, so that rows do not shift.
        """
        view, lines = self.view, []
        sides = [(view.prediction, view.run, "A " if view.second else "")]
        sides += [(view.second, view.second_run, "B ")] if view.second else []
        for second, (prediction, run, name) in enumerate(sides):
            chosen = None if view.trigger else run
            lines += self._run_rows(axis, prediction, chosen, is_side_b=bool(second))
            marks = self._selection(axis, prediction, chosen, name) if chosen else []
            marks += [] if second else self._other_selection(axis)
            marks += [] if second else self._pointers(axis)
            lines += marks or ([CellRow(axis.width)] if keep_room else [])
        return lines

    def _run_rows(
        self, axis: TimeAxis, prediction: Prediction, chosen: ScheduledRun | None, *, is_side_b: bool
    ) -> list[CellRow]:
        view, options = self.view, self.bar_options._replace(is_side_b=is_side_b)
        if (outcomes := view.second_outcomes if is_side_b else view.outcomes) is None:
            return draw_bars(prediction, axis, options).rows(chosen)
        bars = marked_bars(prediction, outcomes, axis, options)
        own = outcomes.of(chosen) if chosen else None
        if chosen and (own.outcome is Outcome.MISSED if own else outcomes.lacks(prediction.timeline, chosen)):
            bars = bars._replace(
                bar_options=options._replace(slim=True)
            )  # A solid bar would hide that the run is missed.
        rows = bars.rows(chosen)
        if (others := other_runs_row(outcomes, axis, None if view.trigger else view.other_run)) is None:
            return rows
        return [*(row for row in rows if not row.is_free(0, axis.width)), others]

    def _other_selection(self, axis: TimeAxis) -> list[CellRow]:
        run = None if self.view.trigger else self.view.other_run
        if run is None or run.window is None or not any(map(axis.holds, run.window)):
            return []
        return [bracket(axis, *run.window, "its window", StyleName.SELECTED)] if len(set(run.window)) > 1 else []

    def now_marker(self, axis: TimeAxis) -> list[CellRow]:
        return [pointer(axis, self.view.now, glyphs.NOW, "now", StyleName.NOW)] if axis.holds(self.view.now) else []

    def _selection(self, axis: TimeAxis, prediction: Prediction, run: ScheduledRun, side: str) -> list[CellRow]:
        if not any(map(axis.holds, run.window)):
            return []
        outcomes = self.view.second_outcomes if prediction is self.view.second else self.view.outcomes
        name = self.view.run_name(run)
        if outcomes and (own := outcomes.of(run)) and own.outcome is Outcome.MISSED:
            name = "missed" if own.real else "skipped"
        cells = bracket(axis, run.start, run.end, side + name, StyleName.SELECTED)
        if prediction.settings.kind.has_logical_date:
            cells.put(axis.column(prediction.logical_date(run)), glyphs.LOGICAL_DATE, StyleName.SELECTED)
        return [cells]

    def _pointers(self, axis: TimeAxis) -> list[CellRow]:
        """Markers for the manual trigger and its window, or for the time that the user typed."""
        view, lines = self.view, []
        if view.trigger is None and not view.typed_time:
            return []
        window = manual_window(view)
        if window and window.start < window.end and any(map(axis.holds, window)):
            lines.append(bracket(axis, window.start, window.end, "manual run", StyleName.MANUAL))
        if axis.holds(view.focus):
            column, clock = axis.column(view.focus), format_time(view.zone.wall(view.focus))
            stop = column + len(clock) + 2
            if not lines or not lines[0].is_free(column, stop) or stop > axis.width:
                lines.append(CellRow(axis.width))
            lines[-1].flag(column, glyphs.MANUAL if view.trigger else glyphs.TYPED_TIME, clock, StyleName.MANUAL)
        return lines
