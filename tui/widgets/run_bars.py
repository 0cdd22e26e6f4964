"""Draws one schedule's runs on a time axis: windows as bars, runs as dots, and frequent runs as a density strip."""

from bisect import bisect_left, bisect_right
from functools import lru_cache
from itertools import pairwise, takewhile
from typing import NamedTuple

from dagwhen.engine.prediction import Prediction
from dagwhen.engine.rules.calendars import ClosedDay, HolidayStretch, MovedRun, WeekendStretch
from dagwhen.engine.rules.checker import run_notes
from dagwhen.engine.rules.clocks import ClockChangeInRun
from dagwhen.engine.rules.registry import UNUSUAL
from dagwhen.engine.rules.stalls import CalendarDataEnds, Stall
from dagwhen.engine.rules.windows import Gap, NotCaughtUp, Overlap
from dagwhen.engine.timeline import ScheduledRun
from dagwhen.engine.times.instants import DAY, HOUR, WEEK
from dagwhen.tui.widgets import glyphs
from dagwhen.tui.widgets.formatting import short_duration
from dagwhen.tui.widgets.styled_text import CellRow, StyleName
from dagwhen.tui.widgets.time_axis import TimeAxis, draw_connector

_DRAWN_CODES = UNUSUAL | {WeekendStretch.code, NotCaughtUp.code, CalendarDataEnds.code, MovedRun.code}
_RUNS_AN_HOUR = (0.7, 2.5, 8, 25, 100, 1000)  # The thresholds between density glyphs.
_ALTERNATING_STYLES = {
    False: (StyleName.WINDOW, StyleName.ALTERNATE_WINDOW),
    True: (StyleName.SIDE_B, StyleName.ALTERNATE_SIDE_B),
}
_LONG_WINDOW = WEEK - HOUR  # A window this long fills whole rows of the calendar.


class BarOptions(NamedTuple):
    """With more than one row, overlapping windows are stacked and connectors are drawn under the bars."""

    max_rows: int = 1
    is_side_b: bool = False  # Use the colours of a comparison's second schedule.
    slim: bool = False  # Draw holiday and weekend windows as thin lines, not blocks.
    shows_not_caught_up: bool = True


class RunBars(NamedTuple):
    windows: list[CellRow]  # These rows are cached: copy one before drawing on it.
    delays: list[CellRow]  # Connectors from the end of a window to its delayed run.
    moves: list[CellRow]  # Connectors from a moved run to the day that it was moved from.
    counts: list[int]  # The number of runs in each of the axis's groups.
    axis: TimeAxis
    bar_options: BarOptions

    def rows(self, selected: ScheduledRun | None = None) -> list[CellRow]:
        """The rows to show, with the selected run's window and dot highlighted."""
        axis, run = self.axis, selected
        if run is None or not axis.touches(run.start, max(run.end, run.run_after)):
            return [*self.windows, *self.delays, *self.moves]
        windows, delays = [row.copy() for row in self.windows], [row.copy() for row in self.delays]
        row = _row_for(windows, run)
        first, stop = axis.column(run.start) + 1, axis.column(run.end)
        holiday = StyleName.HOLIDAY_WINDOW in row.styles[first : max(stop, 0)]
        if self.bar_options.slim or run.end - run.start >= _LONG_WINDOW:
            row.tint(first, stop, StyleName.SELECTED_HOLIDAY_BAND if holiday else StyleName.SELECTED_BAND)
        else:
            style, label_style = (
                (StyleName.HOLIDAY, StyleName.HOLIDAY_LABEL) if holiday else (StyleName.SELECTED, StyleName.CURSOR)
            )
            dots = [(at, row.chars[at]) for at in range(first, stop) if row.chars[at] in glyphs.RUN_MARKS]
            row.fill(first, stop, glyphs.SELECTED, style)
            _draw_duration(row, axis, run, label_style, padded=False)
            for column, dot in dots:
                row.put(column, dot, label_style)
        created = axis.column(run.run_after)
        if delays and run.run_after > run.end:
            row = _row_for(delays, run)
            row.tint(stop, created, StyleName.SELECTED)
        if axis.holds(run.run_after):
            dot = row.chars[created]
            row.put(created, glyphs.RUN if dot in glyphs.DENSITY else dot, StyleName.CURSOR)
        return [*windows, *delays, *self.moves]


@lru_cache(maxsize=256)
def draw_bars(prediction: Prediction, axis: TimeAxis, bar_options: BarOptions) -> RunBars:
    """The cost depends on the axis's width, not on the number of runs."""
    return _BarPainter(prediction, axis, bar_options).draw()


class _BarPainter:
    def __init__(self, prediction: Prediction, axis: TimeAxis, bar_options: BarOptions) -> None:
        self.timeline = prediction.timeline
        self.prediction = prediction
        self.axis = axis
        self.bar_options = bar_options
        self.styles = _ALTERNATING_STYLES[bar_options.is_side_b]
        self.bounds = [self.timeline.position_at(axis.edges[column]) for column in axis.starts]
        self.later_runs = self._runs_reaching_back()
        stop = self.bounds[-1] + max(len(self.later_runs), 1)
        codes = _DRAWN_CODES if bar_options.shows_not_caught_up else _DRAWN_CODES - {NotCaughtUp.code}
        self.batches = list(run_notes(prediction).batches(self.bounds[0], stop, only=codes))
        self.batch_starts = [batch.first for batch in self.batches]

    def _runs_reaching_back(self) -> list[ScheduledRun]:
        """Runs that are created after the axis ends, but whose windows start before it ends."""
        first = self.timeline.run(self.bounds[-1])
        if first is None:
            return []
        most = self.axis.width if first.run_after > first.end else self.bar_options.max_rows
        runs = self.timeline.runs(first.position, first.position + most)
        return list(takewhile(lambda run: run.start < self.axis.edges[-1], runs))

    def draw(self) -> RunBars:
        timeline, axis, bounds, max_rows = self.timeline, self.axis, self.bounds, self.bar_options.max_rows
        dense: dict[range, list[int]] = {}
        single: list[ScheduledRun] = []
        for columns, (first, stop) in zip(axis.groups, pairwise(bounds), strict=True):
            if stop - first > len(columns):
                dense[columns] = [timeline.position_at(edge) for edge in axis.edges[columns.start : columns.stop + 1]]
            else:
                single += timeline.runs(first, stop)
        after_pauses = [run for positions in dense.values() for run in self._first_after_pauses(positions)]
        runs = [*single, *self.later_runs]

        windows = self._rows_for([run.window for run in runs], 1 if dense else max_rows)
        late = [] if dense else self._delayed_runs(runs)
        connectors = [(axis.column(run.end), axis.column(run.run_after) + 1) for run in late]
        delays = self._rows_for(connectors, max_rows) if late else []
        drawn = sorted([*runs, *after_pauses], reverse=True)
        for run in [*drawn, *timeline.runs(bounds[-1], bounds[-1] + 1)]:
            self._draw_gap(_row_for(windows, run), run)
        for run in drawn:
            self._draw_window(_row_for(windows, run), run)
        for run in late:
            self._draw_delay(_row_for(windows, run), _row_for(delays, run), run)
        for run in single:
            self._draw_dot(_row_for(delays if run in late else windows, run), run)
        for columns, positions in dense.items():
            self._draw_density(windows[0], columns, positions)
        self._draw_endings(windows)
        counts = [stop - first for first, stop in pairwise(bounds)]
        return RunBars(
            windows, delays, self._draw_moves(single) if max_rows > 1 else [], counts, axis, self.bar_options
        )

    def _delayed_runs(self, runs: list[ScheduledRun]) -> list[ScheduledRun]:
        """The delayed runs, or none if the axis is too coarse to draw their connectors separately."""
        column = self.axis.column
        late = [run for run in runs if run.end < run.run_after and run.end < self.axis.edges[-1]]
        ends = [column(run.end) for run in late if self.axis.holds(run.end)]
        seen = any(column(run.end) < column(run.run_after) for run in late)
        return late if seen and self.bar_options.max_rows > 1 and all(b - a > 1 for a, b in pairwise(ends)) else []

    def _rows_for(self, spans: list[tuple[int, int]], most: int) -> list[CellRow]:
        """Enough empty rows that no spans overlap when they are assigned to the rows in rotation."""
        depth = 1
        while depth < most and any(a[1] > b[0] for a, b in zip(spans, spans[depth:], strict=False)):
            depth += 1
        return [CellRow(self.axis.width) for _ in range(depth)]

    def _codes(self, position: int) -> tuple[str, ...]:
        at = bisect_right(self.batch_starts, position) - 1
        return self.batches[at].codes if at >= 0 and position < self.batches[at].stop else ()

    def _first_after_pauses(self, positions: list[int]) -> list[ScheduledRun]:
        """Among dense runs, only the first one after a pause can have a window long enough to draw."""
        paused = {positions[0], *(a for a, b in pairwise(positions) if a == b)}
        return [run for position in paused - {positions[-1]} if (run := self.timeline.run(position))]

    def _style_of(self, run: ScheduledRun) -> StyleName:
        return _run_style(self._codes(run.position), self.styles[run.position % 2])

    def _draw_gap(self, row: CellRow, run: ScheduledRun) -> None:
        if Gap.code in self._codes(run.position) and (previous := self.timeline.window_before(run)):
            first, stop = self.axis.column(previous.end) + 1, self.axis.column(run.start) + 1
            row.fill(first, stop, glyphs.GAP, StyleName.ERROR)
            row.label(first, stop, [" unread ", "gap"], StyleName.ERROR)

    def _draw_window(self, row: CellRow, run: ScheduledRun) -> None:
        codes, slim = self._codes(run.position), self.bar_options.slim or run.end - run.start >= _LONG_WINDOW
        first, stop = self.axis.column(run.start) + 1, self.axis.column(run.end)
        glyph, style = glyphs.WINDOW, self.styles[run.position % 2]
        if HolidayStretch.code in codes:
            glyph, style = glyphs.SLIM_HOLIDAY if slim else glyphs.HOLIDAY, StyleName.HOLIDAY_WINDOW
        elif WeekendStretch.code in codes and not slim:
            glyph, style = glyphs.WEEKEND, StyleName.WEEKEND
        elif NotCaughtUp.code in codes:
            glyph = glyphs.MISSED_WINDOW
        if NotCaughtUp.code in codes and style is not StyleName.HOLIDAY_WINDOW:
            style = StyleName.MUTED
        row.fill(first, stop, glyph, style)
        if first <= stop and first > 0 and row.is_free(first - 1, first):
            row.put(first - 1, "╺", style)
        if run.run_after > run.end and stop - first > 2:
            row.put(stop, glyphs.WINDOW_END, style)
        _draw_duration(
            row, self.axis, run, style, padded=stop - first > 20 or glyph in (glyphs.HOLIDAY, glyphs.WEEKEND)
        )

    def _draw_delay(self, bar: CellRow, below: CellRow, run: ScheduledRun) -> None:
        end = self.axis.column(run.end)
        bar.put(end, glyphs.CONNECTED_END, self._style_of(run))
        draw_connector(below, end, self.axis.column(run.run_after), glyphs.CONNECTOR, self._style_of(run))

    def _draw_moves(self, runs: list[ScheduledRun]) -> list[CellRow]:
        """Includes the run on each side of the axis, which may have been moved from a day that is on it."""
        axis, zone, row = self.axis, self.prediction.zone, CellRow(self.axis.width)
        neighbours = map(self.timeline.run, (self.bounds[0] - 1, self.bounds[-1]))
        moves = {day: run for run in filter(None, [*neighbours, *runs]) for day in self.prediction.moved_from(run)}
        ends = [(run.end, zone.instant(day * DAY + zone.wall(run.end) % DAY)) for day, run in moves.items()]
        ends = [each for each in ends if axis.touches(*sorted(each))]
        # Draw the longest first, so that a run that was moved from several days shows them all.
        for end, origin in sorted(ends, key=lambda each: -abs(each[0] - each[1])):
            draw_connector(row, axis.column(end), axis.column(origin), glyphs.MOVED_FROM, StyleName.HOLIDAY)
        return [row] if ends else []

    def _draw_dot(self, row: CellRow, run: ScheduledRun) -> None:
        column, missed = self.axis.column(run.run_after), NotCaughtUp.code in self._codes(run.position)
        shared = 0 <= column < self.axis.width and row.chars[column] in glyphs.DOTS
        row.put(column, glyphs.RUNS if shared else glyphs.MISSED_RUN if missed else glyphs.RUN, self._style_of(run))

    def _draw_density(self, row: CellRow, columns: range, positions: list[int]) -> None:
        edges, starts = self.axis.edges, self.batch_starts
        busy = [at for at in range(len(columns)) if positions[at] < positions[at + 1]]
        hours = len(busy) * (edges[columns.stop] - edges[columns.start]) / len(columns) / HOUR
        glyph = glyphs.DENSITY[bisect_left(_RUNS_AN_HOUR, (positions[-1] - positions[0]) / hours)]
        for at in busy:
            batches = self.batches[bisect_right(starts, positions[at]) - 1 : bisect_left(starts, positions[at + 1])]
            row.put(
                columns[at], glyph, _run_style(tuple(code for each in batches for code in each.codes), self.styles[0])
            )

    def _draw_endings(self, rows: list[CellRow]) -> None:
        for batch in self.batches:
            ended = CalendarDataEnds.code in batch.codes
            run = self.timeline.run(batch.first) if ended or Stall.code in batch.codes else None
            if run and self.axis.holds(run.run_after):
                row, column = _row_for(rows, run), self.axis.column(run.run_after)
                words = " data ends" if ended else " stalls"
                style = StyleName.WARNING if ended else StyleName.ERROR
                fits = column + len(words) < self.axis.width and row.is_free(column + 1, column + 1 + len(words))
                row.put(column, glyphs.STALL + (words if fits else ""), style)


def _row_for(rows: list[CellRow], run: ScheduledRun) -> CellRow:
    return rows[run.position % len(rows)]


def _draw_duration(row: CellRow, axis: TimeAxis, run: ScheduledRun, style: StyleName, *, padded: bool) -> None:
    length = run.end - run.start
    # Label a bar that spans several rows only once, or it would look like two windows.
    if (axis.starts[1] > 3 or length >= _LONG_WINDOW) and axis.holds(run.start + length // 2):
        text = short_duration(length)
        row.label(axis.column(run.start) + 1, axis.column(run.end), [f" {text} ", text] if padded else [text], style)


def _run_style(codes: tuple[str, ...], usual: StyleName) -> StyleName:
    if Gap.code in codes or Overlap.code in codes:
        return StyleName.ERROR
    if HolidayStretch.code in codes or MovedRun.code in codes:
        return StyleName.HOLIDAY
    if ClosedDay.code in codes or ClockChangeInRun.code in codes:
        return StyleName.WARNING
    return StyleName.MUTED if NotCaughtUp.code in codes else usual
