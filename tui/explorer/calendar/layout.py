"""What the zooms have in common: an endless column of numbered rows, each with its own axis."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from dagwhen.engine.errors import InputError
from dagwhen.engine.prediction import Prediction
from dagwhen.engine.timeline.timeline import Run
from dagwhen.engine.times.instants import Instant
from dagwhen.engine.times.periods import Period
from dagwhen.engine.times.wording import clock_words
from dagwhen.engine.timetables.protocol import Window
from dagwhen.tui.drawing import glyphs
from dagwhen.tui.drawing.axis import Axis
from dagwhen.tui.drawing.bars import Bars, Look, draw_bars
from dagwhen.tui.drawing.cells import Cells
from dagwhen.tui.drawing.ink import Ink, Line
from dagwhen.tui.drawing.marks import bracket, pointer
from dagwhen.tui.explorer.calendar.days import days_behind
from dagwhen.tui.explorer.state import View


class Block(NamedTuple):
    lines: list[Line]
    axis: Axis
    divider: Sequence[Line] = ()  # Between it and the row above, if one is shown.
    least: int = 1  # The lines that it needs, where the bottom of the page cuts it short.


def manual_window(view: View) -> Window | None:
    return None if view.manual is None or isinstance(view.manual, InputError) else view.manual.window


class Layout(ABC):
    row_name: str
    step: Period | None  # From one row to the next on the wall clock. None where rows are elapsed time.
    page: Period
    margin = 0  # Columns to the left of the axis.
    look = Look()
    reach = 2  # How many rows the page goes back to show where the selected window starts.

    def __init__(self, view: View, height: int) -> None:
        self.view = view
        self.zone = view.zone
        self.width, self.height = view.calendar_room.width, height
        self.days = days_behind(view.prediction, view.second)

    @property
    @abstractmethod
    def title(self) -> str: ...

    @abstractmethod
    def header(self, top: int) -> Line: ...

    @abstractmethod
    def row_of(self, instant: Instant) -> int: ...

    @abstractmethod
    def start_of(self, row: int) -> Instant: ...

    @abstractmethod
    def block(self, row: int) -> Block: ...

    def opening_row(self, focus: int) -> int:
        """The first row to show, on arriving at `focus` from far away."""
        timeline = self.view.prediction.timeline
        first = timeline.run(timeline.position_at(self.start_of(focus - 1)))
        return focus - 1 if first and first.start < self.start_of(focus) else focus

    def bars(self, axis: Axis) -> Bars:
        return draw_bars(self.view.prediction, axis, self.look)

    def lanes(self, axis: Axis, *, keep_room: bool) -> list[Cells]:
        """Each schedule's bars with its selection under them, and then any pointer.

        With `keep_room` there is a line for the selection even where it is not, so that rows hold still.
        """
        view, lines = self.view, []
        lanes = [(view.prediction, view.run, "A " if view.second else "")]
        lanes += [(view.second, view.second_run, "B ")] if view.second else []
        for second, (prediction, run, name) in enumerate(lanes):
            chosen = None if view.trigger else run
            lines += draw_bars(prediction, axis, self.look._replace(second=bool(second))).rows(chosen)
            marks = self._selection(axis, prediction, chosen, name) if chosen else []
            marks += [] if second else self._pointers(axis)
            lines += marks or ([Cells(axis.width)] if keep_room else [])
        return lines

    def now_mark(self, axis: Axis) -> list[Cells]:
        return [pointer(axis, self.view.now, glyphs.NOW, "now", Ink.NOW)] if axis.holds(self.view.now) else []

    def _selection(self, axis: Axis, prediction: Prediction, run: Run, lane: str) -> list[Cells]:
        if not any(map(axis.holds, run.window)):
            return []
        name = f"{lane}run {run.number:,}" if run.number else f"{lane}earlier run"
        cells = bracket(axis, run.start, run.end, name, Ink.SELECTED)
        cells.put(axis.column(prediction.logical_date(run)), glyphs.LOGICAL_DATE, Ink.SELECTED)
        return [cells]

    def _pointers(self, axis: Axis) -> list[Cells]:
        """The manual trigger with its window, or else the instant that was asked about."""
        view, lines = self.view, []
        if view.trigger is None and not view.asked:
            return []
        window = manual_window(view)
        if window and window.start < window.end and any(map(axis.holds, window)):
            lines.append(bracket(axis, window.start, window.end, "manual run", Ink.MANUAL))
        if axis.holds(view.focus):
            column, clock = axis.column(view.focus), clock_words(view.zone.wall(view.focus))
            stop = column + len(clock) + 2
            if not lines or not lines[0].is_free(column, stop) or stop > axis.width:
                lines.append(Cells(axis.width))
            lines[-1].flag(column, glyphs.MANUAL if view.trigger else glyphs.ASKED, clock, Ink.MANUAL)
        return lines
