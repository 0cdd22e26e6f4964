"""Draws one schedule's runs on a time axis: windows as bars, runs as dots, and frequent runs as a density strip."""

from bisect import bisect_left, bisect_right
from functools import lru_cache
from itertools import pairwise, takewhile
from typing import NamedTuple

from dagwhen.engine.prediction import Prediction
from dagwhen.engine.rules.calendars import ClosedDay, HolidayStretch, Moved, WeekendStretch
from dagwhen.engine.rules.checker import run_notes
from dagwhen.engine.rules.clocks import ClocksChange
from dagwhen.engine.rules.registry import UNUSUAL
from dagwhen.engine.rules.stalls import CalendarDataEnds, Stall
from dagwhen.engine.rules.windows import Gap, NotCaughtUp, Overlap
from dagwhen.engine.timeline import ScheduledRun
from dagwhen.engine.times.instants import DAY, HOUR, WEEK
from dagwhen.tui.widgets import glyphs
from dagwhen.tui.widgets.formatting import short_duration
from dagwhen.tui.widgets.styled_text import CellRow, StyleName
from dagwhen.tui.widgets.time_axis import TimeAxis, draw_connector

_DRAWN_CODES = UNUSUAL | {WeekendStretch.code, NotCaughtUp.code, CalendarDataEnds.code, Moved.code}
_RUNS_AN_HOUR = (0.7, 2.5, 8, 25, 100, 1000)  # Where the density glyph grows.
_ALTERNATING_STYLES = {
    False: (StyleName.WINDOW, StyleName.NEXT_WINDOW),
    True: (StyleName.SECOND, StyleName.NEXT_SECOND),
}
_LONG_WINDOW = WEEK - HOUR  # A window that fills whole rows of the calendar.


class BarOptions(NamedTuple):
    """With one row, everything is drawn on it. With more, overlapping windows stack, and ties go below the bars."""

    most_rows: int = 1
    second: bool = False  # In the colours of a comparison's second lane.
    slim: bool = False  # Stretched windows are lines too, where blocks would fill whole rows.
    lengths: bool = True  # Written on the bars.


class RunBars(NamedTuple):
    windows: list[CellRow]  # These are cached: draw on a copy.
    delays: list[CellRow]  # Each late run, tied to the end of its window.
    moves: list[CellRow]  # Each moved run, tied to the day it came from.
    counts: list[int]  # The runs in each of the axis's groups.
    axis: TimeAxis
    look: BarOptions

    def rows(self, selected: ScheduledRun | None = None) -> list[CellRow]:
        """The selected run's window is the only solid bar, and its dot the only one that is boxed."""
        axis, run = self.axis, selected
        if run is None or not axis.touches(run.start, max(run.end, run.run_after)):
            return [*self.windows, *self.delays, *self.moves]
        windows, delays = [row.copy() for row in self.windows], [row.copy() for row in self.delays]
        row = _row_for(windows, run)
        first, stop = axis.column(run.start) + 1, axis.column(run.end)
        if self.look.slim or run.end - run.start >= _LONG_WINDOW:
            row.tint(first, stop, StyleName.SELECTED_BAND)
        else:
            holiday = glyphs.HOLIDAY in row.chars[first : max(stop, 0)]
            ink, label_ink = (
                (StyleName.HOLIDAY, StyleName.HOLIDAY_LABEL) if holiday else (StyleName.SELECTED, StyleName.CURSOR)
            )
            dots = [(column, row.chars[column]) for column in range(first, stop) if row.chars[column] in glyphs.DOTS]
            row.fill(first, stop, glyphs.SELECTED, ink)
            _draw_duration(row, axis, run, self.look, label_ink, padded=False)
            for column, dot in dots:
                row.put(column, dot, label_ink)
        created = axis.column(run.run_after)
        if delays and run.run_after > run.end:
            row = _row_for(delays, run)
            row.tint(stop, created, StyleName.SELECTED)
        if axis.holds(run.run_after):
            dot = row.chars[created]
            row.put(created, glyphs.RUN if dot in glyphs.DENSITY else dot, StyleName.CURSOR)
        return [*windows, *delays, *self.moves]


@lru_cache(maxsize=256)
def draw_bars(prediction: Prediction, axis: TimeAxis, look: BarOptions) -> RunBars:
    """The cost follows the axis's width, however many runs it holds."""
    return _BarPainter(prediction, axis, look).draw()


class _BarPainter:
    def __init__(self, prediction: Prediction, axis: TimeAxis, look: BarOptions) -> None:
        self.timeline = prediction.timeline
        self.prediction = prediction
        self.axis = axis
        self.look = look
        self.inks = _ALTERNATING_STYLES[look.second]
        self.bounds = [self.timeline.position_at(axis.edges[column]) for column in axis.starts]
        self.later = self._later()
        stop = self.bounds[-1] + max(len(self.later), 1)
        self.batches = list(run_notes(prediction).batches(self.bounds[0], stop, only=_DRAWN_CODES))
        self.batch_starts = [batch.first for batch in self.batches]

    def _later(self) -> list[ScheduledRun]:
        """Runs created after the axis count too, where their windows reach back onto it."""
        first = self.timeline.run(self.bounds[-1])
        if first is None:
            return []
        most = self.axis.width if first.run_after > first.end else self.look.most_rows
        runs = self.timeline.runs(first.position, first.position + most)
        return list(takewhile(lambda run: run.start < self.axis.edges[-1], runs))

    def draw(self) -> RunBars:
        timeline, axis, bounds, most_rows = self.timeline, self.axis, self.bounds, self.look.most_rows
        crowds: dict[range, list[int]] = {}
        single: list[ScheduledRun] = []
        for columns, (first, stop) in zip(axis.groups, pairwise(bounds), strict=True):
            if stop - first > len(columns):
                crowds[columns] = [timeline.position_at(edge) for edge in axis.edges[columns.start : columns.stop + 1]]
            else:
                single += timeline.runs(first, stop)
        leaders = [run for positions in crowds.values() for run in self._leaders(positions)]
        runs = [*single, *self.later]

        windows = self._stack([run.window for run in runs], 1 if crowds else most_rows)
        late = [] if crowds else self._tied(runs)
        ties = [(axis.column(run.end), axis.column(run.run_after) + 1) for run in late]
        delays = self._stack(ties, most_rows) if late else []
        drawn = sorted([*runs, *leaders], reverse=True)
        for run in [*drawn, *timeline.runs(bounds[-1], bounds[-1] + 1)]:
            self._gap(_row_for(windows, run), run)
        for run in drawn:
            self._bar(_row_for(windows, run), run)
        for run in late:
            self._delay(_row_for(windows, run), _row_for(delays, run), run)
        for run in single:
            self._dot(_row_for(delays if run in late else windows, run), run)
        for columns, positions in crowds.items():
            self._crowd(windows[0], columns, positions)
        self._endings(windows)
        counts = [stop - first for first, stop in pairwise(bounds)]
        return RunBars(windows, delays, self._moves(single) if most_rows > 1 else [], counts, axis, self.look)

    def _tied(self, runs: list[ScheduledRun]) -> list[ScheduledRun]:
        """The delayed runs, if the axis is fine enough to show their delays and to keep their ties apart."""
        column = self.axis.column
        late = [run for run in runs if run.end < run.run_after and run.end < self.axis.edges[-1]]
        ends = [column(run.end) for run in late if self.axis.holds(run.end)]
        seen = any(column(run.end) < column(run.run_after) for run in late)
        return late if seen and self.look.most_rows > 1 and all(b - a > 1 for a, b in pairwise(ends)) else []

    def _stack(self, spans: list[tuple[int, int]], most: int) -> list[CellRow]:
        """Enough rows to keep the spans apart, when each takes the next row round."""
        depth = 1
        while depth < most and any(a[1] > b[0] for a, b in zip(spans, spans[depth:], strict=False)):
            depth += 1
        return [CellRow(self.axis.width) for _ in range(depth)]

    def _codes(self, position: int) -> tuple[str, ...]:
        at = bisect_right(self.batch_starts, position) - 1
        return self.batches[at].codes if at >= 0 and position < self.batches[at].stop else ()

    def _leaders(self, positions: list[int]) -> list[ScheduledRun]:
        """In a crowd, only the first run after a pause can have a window long enough to see."""
        paused = {positions[0], *(a for a, b in pairwise(positions) if a == b)}
        return [run for position in paused - {positions[-1]} if (run := self.timeline.run(position))]

    def _ink(self, run: ScheduledRun) -> StyleName:
        return _run_style(self._codes(run.position), self.inks[run.position % 2])

    def _gap(self, row: CellRow, run: ScheduledRun) -> None:
        if Gap.code in self._codes(run.position) and (previous := self.timeline.window_before(run)):
            first, stop = self.axis.column(previous.end) + 1, self.axis.column(run.start) + 1
            row.fill(first, stop, glyphs.GAP, StyleName.ERROR)
            row.label(first, stop, [" unread ", "gap"], StyleName.ERROR)

    def _bar(self, row: CellRow, run: ScheduledRun) -> None:
        codes, slim = self._codes(run.position), self.look.slim or run.end - run.start >= _LONG_WINDOW
        first, stop = self.axis.column(run.start) + 1, self.axis.column(run.end)
        glyph, ink = glyphs.WINDOW, self.inks[run.position % 2]
        if HolidayStretch.code in codes:
            glyph, ink = glyphs.SLIM_HOLIDAY if slim else glyphs.HOLIDAY, StyleName.HOLIDAY_WINDOW
        elif WeekendStretch.code in codes and not slim:
            glyph, ink = glyphs.WEEKEND, StyleName.WEEKEND
        elif NotCaughtUp.code in codes:
            glyph = glyphs.MISSED_WINDOW
        if NotCaughtUp.code in codes and ink is not StyleName.HOLIDAY_WINDOW:
            ink = StyleName.MUTED
        row.fill(first, stop, glyph, ink)
        if first <= stop and first > 0 and row.is_free(first - 1, first):
            row.put(first - 1, "╺", ink)
        if run.run_after > run.end and stop - first > 2:
            row.put(stop, glyphs.WINDOW_END, ink)
        _draw_duration(
            row, self.axis, run, self.look, ink, padded=stop - first > 20 or glyph in (glyphs.HOLIDAY, glyphs.WEEKEND)
        )

    def _delay(self, bar: CellRow, below: CellRow, run: ScheduledRun) -> None:
        end = self.axis.column(run.end)
        bar.put(end, glyphs.TIED_END, self._ink(run))
        draw_connector(below, end, self.axis.column(run.run_after), glyphs.TIE, self._ink(run))

    def _moves(self, runs: list[ScheduledRun]) -> list[CellRow]:
        """A run just off the axis may have come from a day that is on it."""
        axis, zone, row = self.axis, self.prediction.zone, CellRow(self.axis.width)
        neighbours = map(self.timeline.run, (self.bounds[0] - 1, self.bounds[-1]))
        moves = {day: run for run in filter(None, [*neighbours, *runs]) for day in self.prediction.moved_from(run)}
        ends = [(run.end, zone.instant(day * DAY + zone.wall(run.end) % DAY)) for day, run in moves.items()]
        ends = [each for each in ends if axis.touches(*sorted(each))]
        # The longest goes first, so that a run with several origins shows them all.
        for end, origin in sorted(ends, key=lambda each: -abs(each[0] - each[1])):
            draw_connector(row, axis.column(end), axis.column(origin), glyphs.MOVED_FROM, StyleName.HOLIDAY)
        return [row] if ends else []

    def _dot(self, row: CellRow, run: ScheduledRun) -> None:
        column, missed = self.axis.column(run.run_after), NotCaughtUp.code in self._codes(run.position)
        shared = 0 <= column < self.axis.width and row.chars[column] in glyphs.DOTS
        row.put(column, glyphs.RUNS if shared else glyphs.MISSED_RUN if missed else glyphs.RUN, self._ink(run))

    def _crowd(self, row: CellRow, columns: range, positions: list[int]) -> None:
        edges, starts = self.axis.edges, self.batch_starts
        busy = [at for at in range(len(columns)) if positions[at] < positions[at + 1]]
        hours = len(busy) * (edges[columns.stop] - edges[columns.start]) / len(columns) / HOUR
        glyph = glyphs.DENSITY[bisect_left(_RUNS_AN_HOUR, (positions[-1] - positions[0]) / hours)]
        for at in busy:
            batches = self.batches[bisect_right(starts, positions[at]) - 1 : bisect_left(starts, positions[at + 1])]
            row.put(
                columns[at], glyph, _run_style(tuple(code for each in batches for code in each.codes), self.inks[0])
            )

    def _endings(self, rows: list[CellRow]) -> None:
        for batch in self.batches:
            ended = CalendarDataEnds.code in batch.codes
            run = self.timeline.run(batch.first) if ended or Stall.code in batch.codes else None
            if run and self.axis.holds(run.run_after):
                row, column = _row_for(rows, run), self.axis.column(run.run_after)
                words = " data ends" if ended else " stalls"
                ink = StyleName.WARNING if ended else StyleName.ERROR
                fits = column + len(words) < self.axis.width and row.is_free(column + 1, column + 1 + len(words))
                row.put(column, glyphs.STALL + (words if fits else ""), ink)


def _row_for(rows: list[CellRow], run: ScheduledRun) -> CellRow:
    return rows[run.position % len(rows)]


def _draw_duration(
    row: CellRow, axis: TimeAxis, run: ScheduledRun, look: BarOptions, ink: StyleName, *, padded: bool
) -> None:
    length = run.end - run.start
    # A bar that wraps is labelled once, or it would read as two.
    if look.lengths and (axis.starts[1] > 3 or length >= _LONG_WINDOW) and axis.holds(run.start + length // 2):
        text = short_duration(length)
        row.label(axis.column(run.start) + 1, axis.column(run.end), [f" {text} ", text] if padded else [text], ink)


def _run_style(codes: tuple[str, ...], usual: StyleName) -> StyleName:
    if Gap.code in codes or Overlap.code in codes:
        return StyleName.ERROR
    if HolidayStretch.code in codes or Moved.code in codes:
        return StyleName.HOLIDAY
    if ClosedDay.code in codes or ClocksChange.code in codes:
        return StyleName.WARNING
    return StyleName.MUTED if NotCaughtUp.code in codes else usual
