"""Draws a DAG's runs along the board's time axis, each as a bar from its start to its end."""

from collections.abc import Container, Sequence

from dagwhen.engine.history.runs import Outcome
from dagwhen.engine.queries.run_bars import RunBar
from dagwhen.engine.times.instants import DAY, Instant
from dagwhen.tui.widgets import glyphs
from dagwhen.tui.widgets.glyphs import OUTCOME_GLYPHS
from dagwhen.tui.widgets.styled_text import CellRow, StyleName, TextSpan
from dagwhen.tui.widgets.time_axis import TimeAxis

DENSE_RUNS, DEADLINE, DECIDING, STARTED_LATER = "•", "┃", "═", "·"
_FAULTS = (Outcome.FAILED, Outcome.MISSED)


def run_marker(bar: RunBar, *, matters: bool = True) -> TextSpan:
    """The glyph at a run's end. A fault is muted unless it `matters`, as it does in a DAG with an error or warning."""
    if bar.outcome in _FAULTS:
        is_loud = matters and not bar.is_superseded
        return TextSpan(OUTCOME_GLYPHS[bar.outcome], StyleName.ERROR if is_loud else StyleName.MUTED)
    if bar.lateness:
        return TextSpan(glyphs.LATE, StyleName.WARNING if bar.is_over else StyleName.ERROR)
    if bar.outcome and (bar.is_real or bar.outcome is Outcome.QUEUED):
        style = StyleName.SUCCESS if bar.outcome is Outcome.SUCCESS else StyleName.NOW
        return TextSpan(OUTCOME_GLYPHS[bar.outcome], style)
    return TextSpan(glyphs.RUNS if bar.runs > 1 else glyphs.RUN, StyleName.DOT)


def end_column(bar: RunBar, axis: TimeAxis) -> int:
    return axis.column(max(bar.ended - 1, bar.started))


def draw_run_bars(bars: Sequence[RunBar], axis: TimeAxis, deciding: Container[Instant], *, matters: bool) -> CellRow:
    """`deciding` has the due times of the runs that decide a deadline. The most urgent marks are drawn last."""
    cells = CellRow(axis.width)
    for bar in bars:
        # A run that was cleared or backfilled days later has not been waiting all that time.
        if bar.started - bar.due < DAY or not bar.is_real:
            cells.fill(axis.column(bar.due), axis.column(bar.started), glyphs.CONNECTOR, StyleName.FAINT)
        else:
            cells.put(axis.column(bar.due), STARTED_LATER, StyleName.MUTED)
        if bar.started < bar.work_started:
            cells.fill(axis.column(bar.started), axis.column(bar.work_started), glyphs.CONNECTOR, StyleName.MARKET)
    for bar in bars:
        glyph, style = (DECIDING, StyleName.MANUAL) if bar.due in deciding else (glyphs.WINDOW, StyleName.WINDOW)
        cells.fill(axis.column(bar.work_started), end_column(bar, axis), glyph, style)
        if bar.deadline is not None:
            if bar.lateness:
                cells.tint(axis.column(bar.deadline), end_column(bar, axis), run_marker(bar).style)
            cells.put(axis.column(bar.deadline), DEADLINE, StyleName.MUTED)

    ends = [(end_column(bar, axis), bar) for bar in bars]
    runs = sum(bar.runs for bar in bars if axis.holds(bar.due))
    is_dense = runs > axis.width and len({column for column, _ in ends}) > axis.width // 2
    for column, bar in sorted(ends, key=lambda each: each[1].outcome is Outcome.RUNNING):
        glyph, style, _ = run_marker(bar)
        if is_dense and bar.outcome is not Outcome.RUNNING:
            glyph = DENSE_RUNS
        cells.put(column, glyph, StyleName.MANUAL if bar.due in deciding else style)
    if is_dense:
        count = f" {glyphs.TIMES}{runs:,}"
        cells.put(axis.width - len(count), count, StyleName.FAINT)
    faults = [(column, bar) for column, bar in ends if bar.outcome in _FAULTS or bar.lateness]
    for column, bar in sorted(faults, key=lambda each: not each[1].is_superseded):
        glyph, style, _ = run_marker(bar, matters=matters)
        cells.put(column, glyph, style)
    return cells
