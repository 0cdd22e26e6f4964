"""Marks a schedule's bars with what became of each run, or will, and draws the runs that it does not predict."""

from __future__ import annotations

from functools import lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING

from dagwhen.engine.history.runs import Outcome
from dagwhen.engine.prediction import Prediction
from dagwhen.engine.timeline import ScheduledRun
from dagwhen.engine.timetables.run_info import Window
from dagwhen.tui.widgets import glyphs
from dagwhen.tui.widgets.formatting import LegendEntry
from dagwhen.tui.widgets.glyphs import OUTCOME_GLYPHS
from dagwhen.tui.widgets.run_bars import BarOptions, RunBars, draw_bars
from dagwhen.tui.widgets.styled_text import CellRow, StyleName, TextSpan
from dagwhen.tui.widgets.time_axis import TimeAxis

if TYPE_CHECKING:
    from dagwhen.engine.queries.dag_outcomes import DagOutcomes, RunOutcome

_BAR_GLYPHS = (glyphs.WINDOW, glyphs.WEEKEND, glyphs.HOLIDAY, glyphs.SLIM_HOLIDAY)
_DOT_GLYPHS = (*glyphs.DOTS, *glyphs.DENSITY)


def outcome_mark(run: RunOutcome) -> TextSpan:
    """A run that is forecast to go well keeps its plain dot."""
    if run.outcome in (Outcome.MISSED, Outcome.FAILED):
        return TextSpan(OUTCOME_GLYPHS[run.outcome], StyleName.MUTED if run.superseded_by else StyleName.ERROR)
    if run.real and run.real.is_active and run.outcome:
        return TextSpan(OUTCOME_GLYPHS[run.outcome], StyleName.NOW)
    if run.lateness:
        return TextSpan(glyphs.LATE, StyleName.WARNING if run.real else StyleName.ERROR)
    is_success = run.real is not None and run.outcome is Outcome.SUCCESS
    return TextSpan(glyphs.OK, StyleName.SUCCESS) if is_success else TextSpan(glyphs.RUN, StyleName.WINDOW)


@lru_cache(maxsize=64)
def marked_bars(prediction: Prediction, outcomes: DagOutcomes, axis: TimeAxis, options: BarOptions) -> RunBars:
    """Where runs share a cell, it shows the most urgent. The cost does not depend on the number of runs."""
    bars, timeline = draw_bars(prediction, axis, options._replace(shows_not_caught_up=False)), prediction.timeline
    windows, delays = [row.copy() for row in bars.windows], [row.copy() for row in bars.delays]

    def redraw_window(run: ScheduledRun) -> None:
        row, outcome = windows[run.position % len(windows)], outcomes.of(run)
        if outcome and outcome.outcome is Outcome.MISSED:
            _redraw_window(row, axis, run.window, glyphs.GAP, outcome_mark(outcome).style)
        elif outcomes.lacks(timeline, run):
            _redraw_window(row, axis, run.window, glyphs.MISSED_WINDOW, StyleName.FAINT)

    positions = [timeline.position_at(edge) for edge in axis.edges]
    for column, (first, stop) in enumerate(pairwise(positions)):
        if first == stop or (run := timeline.run(first)) is None:
            continue
        redraw_window(run)
        span = axis.edges[column], axis.edges[column + 1]
        if urgent := outcomes.predicted.most_urgent(*span):
            glyph, style, _ = outcome_mark(urgent)
            if glyph == glyphs.MISSED_RUN and outcomes.predicted.count_missed(*span) < stop - first:
                glyph = glyphs.SOME_MISSED
        elif outcomes.lacks(timeline, run):
            glyph, style = glyphs.NO_RUN, StyleName.MUTED
        else:
            continue
        for row in (*windows, *delays) if glyph != glyphs.RUN else ():
            if row.chars[column] in _DOT_GLYPHS:
                row.put(column, glyph, style)
    for run in timeline.runs(positions[-1], positions[-1] + len(windows)):
        redraw_window(run)
    return bars._replace(windows=windows, delays=delays)


def _redraw_window(row: CellRow, axis: TimeAxis, window: Window, glyph: str, style: StyleName) -> None:
    """Its label and any other run's dot stay."""
    for column in range(max(axis.column(window.start) + 1, 0), min(axis.column(window.end), axis.width)):
        if (char := row.chars[column]) not in (*glyphs.RUN_MARKS, *glyphs.DENSITY):
            row.put(column, glyph if char in _BAR_GLYPHS else char, style)


def other_runs_row(outcomes: DagOutcomes, axis: TimeAxis, selected: RunOutcome | None) -> CellRow | None:
    """The runs that the schedule does not predict, with each type named once. None if there are none."""
    others = outcomes.others
    if others.count_before(axis.edges[0]) == others.count_before(axis.edges[-1]):
        return None
    row = CellRow(axis.width)
    urgent = (others.most_urgent(*span) for span in pairwise(axis.edges))
    shown = {column: run for column, run in enumerate(urgent) if run}
    if selected and axis.holds(selected.due):
        shown[axis.column(selected.due)] = selected
    for run in filter(None, (*shown.values(), others.at(others.count_before(axis.edges[-1])))):
        if run.window and run.run_type == "scheduled":
            is_hole = run.outcome is Outcome.MISSED
            bar = (glyphs.GAP, outcome_mark(run).style) if is_hole else (glyphs.WINDOW, StyleName.FAINT_WINDOW)
            row.fill(axis.column(run.window.start) + 1, axis.column(run.window.end), *bar)
    for column, run in shown.items():
        glyph, style, _ = outcome_mark(run)
        row.put(column, glyph, StyleName.CURSOR if run is selected else style)
    labelled = {"scheduled"}
    for column, run in shown.items():
        word = run.run_type.partition("_")[0]
        stop = column + len(word) + 2
        if word not in labelled and stop <= axis.width and row.is_free(column + 1, stop + 1):
            row.put(column + 2, word, StyleName.MUTED)
            labelled.add(word)
    return row


def outcome_legend(outcomes: DagOutcomes) -> list[LegendEntry]:
    has_past = outcomes.known is not None and not outcomes.is_edited
    missed = "missed" if has_past else "skipped"
    return [
        LegendEntry(glyphs.MISSED_RUN, StyleName.ERROR, missed),
        LegendEntry(glyphs.SOME_MISSED, StyleName.ERROR, f"some {missed}"),
        LegendEntry(OUTCOME_GLYPHS[Outcome.FAILED], StyleName.ERROR, "failed" if outcomes.known else "fails"),
        LegendEntry(glyphs.LATE, StyleName.WARNING, "late"),
        LegendEntry(glyphs.OK, StyleName.SUCCESS, "succeeded" + ", before the edit" * outcomes.is_edited),
        LegendEntry(OUTCOME_GLYPHS[Outcome.RUNNING], StyleName.NOW, "running"),
        LegendEntry(OUTCOME_GLYPHS[Outcome.QUEUED], StyleName.NOW, "queued"),
    ]


OUTCOME_HELP = (
    (" ".join(OUTCOME_GLYPHS[each] for each in (Outcome.SUCCESS, Outcome.FAILED)), "A run that succeeded; that failed"),
    (" ".join(OUTCOME_GLYPHS[each] for each in (Outcome.RUNNING, Outcome.QUEUED)), "One that is running; is queued"),
    (glyphs.GAP * 3 + glyphs.MISSED_RUN, "A run that was missed, or will be skipped"),
    (glyphs.SOME_MISSED, "Several runs in one cell, of which only some are"),
    (glyphs.LATE, "A run that ends after its deadline"),
    (glyphs.MISSED_WINDOW * 3 + glyphs.NO_RUN, "The schedule has a run here, and the history or forecast has none"),
)
