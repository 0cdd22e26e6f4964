"""The lines under the bars: the selected run's window and logical date, a manual trigger, a typed instant."""

from dagwhen.engine.answers.manual import ManualRun
from dagwhen.engine.forecast import Forecast
from dagwhen.engine.timeline.timeline import Run
from dagwhen.engine.times.wording import clock_words
from dagwhen.engine.timetables.protocol import Window
from dagwhen.tui.drawing import glyphs
from dagwhen.tui.drawing.ink import Ink
from dagwhen.tui.explorer.calendar.cells import Axis, Cells
from dagwhen.tui.explorer.state import View


def _touches(axis: Axis, window: Window, *, ends_only: bool) -> bool:
    if ends_only:
        return axis.holds(window.start) or axis.holds(window.end)
    return window.start < axis.edges[-1] and window.end >= axis.edges[0]


def _bracket(axis: Axis, window: Window, labels: list[str], ink: Ink) -> Cells:
    cells = Cells(axis.width)
    first, last = axis.column(window.start), axis.column(window.end)
    if first == last:
        cells.flag(first, "╵", labels[-1].strip(), ink)
        return cells
    cells.fill(first, last, "─", ink)
    cells.put(first, "╰", ink)
    cells.put(last, "╯", ink)
    cells.label(first + 1, last, labels, ink)
    if not any(label.strip() in "".join(cells.chars) for label in labels) and 0 <= last < axis.width:
        text = labels[-1].strip()
        cells.put(last + 2 if last + 2 + len(text) <= axis.width else first - 1 - len(text), text, ink)
    return cells


def selection_mark(axis: Axis, forecast: Forecast, run: Run | None, lane: str, *, ends_only: bool) -> Cells | None:
    if run is None or not _touches(axis, run.window, ends_only=ends_only):
        return None
    name = f"{lane}run {run.number:,}" if run.number else f"{lane}earlier run"
    cells = _bracket(axis, run.window, [f" {name} ", name], Ink.SELECTED)
    cells.put(axis.column(forecast.logical_date(run)), glyphs.LOGICAL_DATE, Ink.SELECTED)
    return cells


def pointer_marks(axis: Axis, view: View, *, ends_only: bool) -> list[Cells]:
    """The manual trigger with its window, or else the instant that was asked about."""
    if view.trigger is None and not view.asked:
        return []
    window = view.manual.window if isinstance(view.manual, ManualRun) else None
    lines = []
    if window and window.start < window.end and _touches(axis, window, ends_only=ends_only):
        lines.append(_bracket(axis, window, [" manual run ", "manual"], Ink.MANUAL))
    if axis.holds(view.focus):
        column, clock = axis.column(view.focus), clock_words(view.zone.wall(view.focus))
        if not lines or not lines[0].is_free(column, column + len(clock) + 2) or column + len(clock) + 2 > axis.width:
            lines.append(Cells(axis.width))
        lines[-1].flag(column, glyphs.MANUAL if view.trigger else glyphs.ASKED, clock, Ink.MANUAL)
    return lines
