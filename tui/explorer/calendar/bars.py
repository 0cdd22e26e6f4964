"""One schedule's runs along an axis: windows as bars, runs as dots, and crowds as density."""

import itertools
from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from functools import lru_cache

from dagwhen.engine.forecast import Forecast
from dagwhen.engine.notes.codes import UNUSUAL, Code
from dagwhen.engine.timeline.timeline import Run
from dagwhen.engine.times.instants import HOUR
from dagwhen.engine.times.wording import length_words
from dagwhen.tui.drawing import glyphs
from dagwhen.tui.drawing.ink import Ink
from dagwhen.tui.explorer.calendar.cells import Axis, Cells

_DRAWN = UNUSUAL | {Code.WEEKEND_STRETCH, Code.NOT_CAUGHT_UP, Code.CALENDAR_ENDS}
_RUNS_AN_HOUR = (0.7, 2.5, 8, 25, 100, 1000)  # Where the density glyph grows.
_INKS = {False: (Ink.WINDOW, Ink.NEXT_WINDOW), True: (Ink.SECOND, Ink.NEXT_SECOND)}


@dataclass(frozen=True)
class Bars:
    rows: list[Cells]  # More than one where windows overlap.
    counts: list[int]  # The runs in each of the axis's groups.
    axis: Axis

    def with_selection(self, run: Run | None) -> list[Cells]:
        axis = self.axis
        if run is None or run.run_after < axis.edges[0] or run.start >= axis.edges[-1]:
            return self.rows
        rows = [row.copy() for row in self.rows]
        row = rows[run.position % len(rows)]
        first, last = axis.column(run.start), axis.column(run.end)
        for column in {*range(first + 1, last), axis.column(run.run_after)}:
            if 0 <= column < axis.width and row.inks[column] not in (Ink.HOLIDAY, Ink.HOLIDAY_LABEL, Ink.ERROR):
                row.inks[column] = Ink.SELECTED
        return rows


@lru_cache(maxsize=256)
def draw_bars(forecast: Forecast, axis: Axis, most_rows: int, second: bool) -> Bars:
    return _Lane(forecast, axis, second).draw(most_rows)


class _Lane:
    def __init__(self, forecast: Forecast, axis: Axis, second: bool) -> None:
        self.timeline = forecast.timeline
        self.forecast = forecast
        self.axis = axis
        self.inks = _INKS[second]
        self.bounds = [self.timeline.position_at(edge) for edge in axis.edges[:: axis.group]]

    def draw(self, most_rows: int) -> Bars:
        timeline, axis, bounds = self.timeline, self.axis, self.bounds
        # Runs after the axis count too, where their windows reach back onto it.
        later = [run for run in timeline.runs(bounds[-1], bounds[-1] + most_rows) if run.start < axis.edges[-1]]
        self.batches = list(self.forecast.notes.batches(bounds[0], bounds[-1] + max(len(later), 1), only=_DRAWN))
        self.batch_starts = [batch.first for batch in self.batches]
        counts = [stop - first for first, stop in itertools.pairwise(bounds)]
        crowds = {group: self._column_positions(group) for group, count in enumerate(counts) if count > axis.group}
        single = [
            run
            for group in range(len(counts))
            if group not in crowds
            for run in timeline.runs(*bounds[group : group + 2])
        ]
        leaders = [run for positions in crowds.values() for run in self._leaders(positions)]

        rows = [Cells(axis.width) for _ in range(1 if crowds else _depth([*single, *later], most_rows))]
        drawn = sorted([*single, *leaders, *later], reverse=True)
        for run in [*drawn, *timeline.runs(bounds[-1], bounds[-1] + 1)]:
            self._gap(rows[run.position % len(rows)], run)
        for run in drawn:
            self._bar(rows[run.position % len(rows)], run)
        for run in single:
            self._dot(rows[run.position % len(rows)], run)
        for group, positions in crowds.items():
            self._crowd(rows[0], group, positions)
        self._endings(rows)
        return Bars(rows, counts, axis)

    def _codes(self, position: int) -> tuple[Code, ...]:
        at = bisect_right(self.batch_starts, position) - 1
        return self.batches[at].codes if at >= 0 and position < self.batches[at].stop else ()

    def _column_positions(self, group: int) -> list[int]:
        size = self.axis.group
        return [self.timeline.position_at(edge) for edge in self.axis.edges[group * size : (group + 1) * size + 1]]

    def _leaders(self, positions: list[int]) -> list[Run]:
        """In a crowd, only the first run after a pause can have a window long enough to see."""
        paused = {positions[0], *(a for a, b in itertools.pairwise(positions) if a == b)}
        return [run for position in paused - {positions[-1]} if (run := self.timeline.run(position))]

    def _gap(self, row: Cells, run: Run) -> None:
        if Code.GAP in self._codes(run.position) and (previous := self.timeline.window_before(run)):
            first, stop = self.axis.column(previous.end) + 1, self.axis.column(run.start) + 1
            row.fill(first, stop, glyphs.GAP, Ink.ERROR)
            row.label(first, stop, [" unread ", "gap"], Ink.ERROR)

    def _bar(self, row: Cells, run: Run) -> None:
        codes = self._codes(run.position)
        first, stop = self.axis.column(run.start) + 1, self.axis.column(run.end)
        length = length_words(run.end - run.start).replace(" ", "").replace("min", "m")
        glyph, ink, labels = glyphs.WINDOW, self.inks[run.position % 2], [length]
        if Code.HOLIDAY_STRETCH in codes:
            glyph, ink, labels = glyphs.HOLIDAY, Ink.HOLIDAY, [f" {length} ", length]
        elif Code.WEEKEND_STRETCH in codes:
            glyph, ink, labels = glyphs.WEEKEND, Ink.WEEKEND, [f" {length} ", length]
        elif Code.NOT_CAUGHT_UP in codes:
            glyph = glyphs.MISSED_WINDOW
        if Code.NOT_CAUGHT_UP in codes and ink is not Ink.HOLIDAY:
            ink = Ink.MUTED
        row.fill(first, stop, glyph, ink)
        if first <= stop and first > 0 and row.is_free(first - 1, first):
            row.put(first - 1, "╺", ink)
        # A bar that wraps is labelled once, or it would read as two.
        if self.axis.group > 3 and self.axis.holds((run.start + run.end) // 2):
            row.label(first, stop, labels, Ink.HOLIDAY_LABEL if ink is Ink.HOLIDAY else ink)

    def _dot(self, row: Cells, run: Run) -> None:
        codes, column = self._codes(run.position), self.axis.column(run.run_after)
        shared = 0 <= column < self.axis.width and row.chars[column] in (glyphs.RUN, glyphs.MISSED_RUN, glyphs.RUNS)
        glyph = glyphs.RUNS if shared else glyphs.MISSED_RUN if Code.NOT_CAUGHT_UP in codes else glyphs.RUN
        row.put(column, glyph, _run_ink(codes, self.inks[run.position % 2]))

    def _crowd(self, row: Cells, group: int, positions: list[int]) -> None:
        axis = self.axis
        first = group * axis.group
        busy = [at for at in range(axis.group) if positions[at] < positions[at + 1]]
        hours = len(busy) * (axis.edges[first + axis.group] - axis.edges[first]) / axis.group / HOUR
        glyph = glyphs.DENSITY[bisect_left(_RUNS_AN_HOUR, (positions[-1] - positions[0]) / hours)]
        starts = self.batch_starts
        for at in busy:
            batches = self.batches[bisect_right(starts, positions[at]) - 1 : bisect_left(starts, positions[at + 1])]
            row.put(first + at, glyph, _run_ink(tuple(code for each in batches for code in each.codes), self.inks[0]))

    def _endings(self, rows: list[Cells]) -> None:
        for batch in self.batches:
            ended = Code.CALENDAR_ENDS in batch.codes
            run = self.timeline.run(batch.first) if ended or Code.STALL in batch.codes else None
            if run and self.axis.holds(run.run_after):
                row, column = rows[run.position % len(rows)], self.axis.column(run.run_after)
                words = " data ends" if ended else " stalls"
                ink = Ink.WARNING if ended else Ink.ERROR
                fits = column + len(words) < self.axis.width and row.is_free(column + 1, column + 1 + len(words))
                row.put(column, glyphs.STALL + (words if fits else ""), ink)


def _depth(runs: list[Run], most: int) -> int:
    """How many rows keep the windows apart, when each run takes the next row round."""
    depth = 1
    while depth < most and any(a.end > b.start for a, b in zip(runs, runs[depth:], strict=False)):
        depth += 1
    return depth


def _run_ink(codes: tuple[Code, ...], usual: Ink) -> Ink:
    if Code.GAP in codes or Code.OVERLAP in codes:
        return Ink.ERROR
    if Code.HOLIDAY_STRETCH in codes:
        return Ink.HOLIDAY
    if Code.CLOSED_DAY in codes or Code.CLOCK_CHANGE in codes:
        return Ink.WARNING
    return Ink.MUTED if Code.NOT_CAUGHT_UP in codes else usual
