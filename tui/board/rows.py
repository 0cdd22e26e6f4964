"""Draws one row of the board, for a DAG or a link, and divides its width between labels and the time axis."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from rich.cells import cell_len, set_cell_size

from dagwhen.engine.errors import InputError
from dagwhen.engine.history.runs import DagStatus, Outcome
from dagwhen.engine.links.graph import DagLink
from dagwhen.engine.prediction import Prediction
from dagwhen.engine.queries.overview import Overview, OverviewEntry, RunWait, sensor_waits
from dagwhen.engine.queries.run_bars import DagBars, RunBar
from dagwhen.engine.text import counted, printable
from dagwhen.engine.times.formatting import format_day
from dagwhen.engine.times.instants import MINUTE, Instant
from dagwhen.engine.times.zones import Zone
from dagwhen.tui.board.bars import draw_run_bars, run_marker
from dagwhen.tui.board.labels import (
    city,
    describe_link,
    describe_trigger,
    format_relative_to,
    link_marker,
    list_some,
    schedule_text,
    status_marker,
    time_until,
)
from dagwhen.tui.board.view import BoardZoom, LinkRow
from dagwhen.tui.widgets import glyphs
from dagwhen.tui.widgets.formatting import format_moment, short_duration
from dagwhen.tui.widgets.styled_text import CellRow, StyledLine, StyleName, TextSpan, shortened
from dagwhen.tui.widgets.time_axis import TimeAxis

MARKER_WIDTH = 4  # The cells before a DAG's name.
GAP = 2
SCROLL_BAR = 1
_NEXT_RUN_WIDTH = len("in 100d ")
_MIN_NAME, _MIN_SCHEDULE = 11, 9
_MAX_NAME, _MAX_SCHEDULE = 46, 26
# Widths at which evenly spaced runs look evenly spaced. The third of each is the minimum that is comfortable.
_AXIS_WIDTHS = {
    BoardZoom.DAY: (24, 36, *range(48, 400, 24)),
    BoardZoom.WEEK: (21, 28, *range(42, 400, 7)),
    BoardZoom.MONTH: (31, 31, *range(31, 400, 31)),
}


class PreferredWidths(NamedTuple):
    """The column widths that fit nearly all names and schedules."""

    name: int
    schedule: int
    min_schedule: int  # Fits most schedules. If there is less room than this, the column is hidden.

    @classmethod
    def of(cls, overview: Overview, zone: Zone) -> "PreferredWidths":
        names = sorted(cell_len(entry.name) for entry in overview.entries)
        schedules = sorted(len(schedule_label(entry, zone)) for entry in overview.entries)
        return cls(
            _percentile_width(names, 0.95, _MIN_NAME, _MAX_NAME),
            _percentile_width(schedules, 0.95, _MIN_SCHEDULE, _MAX_SCHEDULE),
            _percentile_width(schedules, 0.7, _MIN_SCHEDULE, _MAX_SCHEDULE // 2),
        )


class ColumnWidths(NamedTuple):
    """Each width includes the gap after the column. A column that does not fit has a width of 0."""

    name: int
    schedule: int
    next: int
    axis: int

    @property
    def left(self) -> int:
        return MARKER_WIDTH + self.name + self.schedule + self.next

    @classmethod
    def within(cls, width: int, zoom: BoardZoom, preferred: PreferredWidths) -> "ColumnWidths":
        """The axis shrinks to make room for the names, down to its minimum. The other columns share what is left."""
        room, name = width - MARKER_WIDTH - SCROLL_BAR, preferred.name + GAP
        widths = _AXIS_WIDTHS[zoom]
        for_all = [
            each for each in widths if each <= room - name - preferred.schedule - _NEXT_RUN_WIDTH and each >= widths[2]
        ]
        for_names = [each for each in widths[:3] if each <= room - max(name * 3 // 4, _MIN_NAME)]
        axis = max(for_all or for_names or widths[:1])
        rest = max(room - axis, GAP + 1)
        schedule = min(preferred.schedule + GAP, rest - preferred.name - 1)
        schedule *= schedule > preferred.min_schedule
        ahead = _NEXT_RUN_WIDTH * (rest - preferred.name - schedule > _NEXT_RUN_WIDTH)
        return cls(rest - schedule - ahead, schedule, ahead, axis)


def schedule_label(entry: OverviewEntry, zone: Zone) -> str:
    """The schedule's text, with its time zone if that differs from the one shown."""
    prediction = entry.prediction
    is_elsewhere = prediction and prediction.zone is not zone and prediction.settings.kind.crons
    return schedule_text(entry) + (f" {city(prediction.zone)}" if prediction and is_elsewhere else "")


def label(text: str, width: int) -> str:
    """Pad or truncate to a column's width, leaving at least one cell of gap."""
    return set_cell_size(shortened(text, width - 1), width)


def name_label(name: str, width: int) -> str:
    """A long name is shortened in the middle, because a team's DAG ids often start alike."""
    if cell_len(name) >= width > 8:
        tail = set_cell_size(name[::-1], (width - 1) // 2)[::-1]
        name = shortened(name, width - 1 - cell_len(tail)) + tail
    return label(name, width)


def _percentile_width(widths: list[int], share: float, least: int, most: int) -> int:
    return min(max(widths[int(len(widths) * share)] if widths else 0, least), most)


AWAITED_RUN = "◦"
SELECTED, UPSTREAM, DOWNSTREAM, EDITED = "▌", "↑", "↓", "*"


class RowContext(NamedTuple):
    """What all the rows of a page share."""

    overview: Overview
    columns: ColumnWidths
    axis: TimeAxis
    zone: Zone
    shades: tuple[StyleName | None, ...]  # The background of each column of the axis.


@lru_cache(maxsize=512)
def entry_row(
    context: RowContext, entry: OverviewEntry, pointer: str, deciding: frozenset[Instant], *, has_link_rows: bool
) -> StyledLine:
    """`pointer` shows whether this DAG is the selected one, or upstream or downstream of it.

    `deciding` has the due times of its runs that decide the selected DAG's deadline.
    """
    columns, is_selected = context.columns, pointer == SELECTED
    style = StyleName.MANUAL if entry.original else StyleName.STRONG if is_selected else StyleName.PLAIN
    ahead = "" if entry.next_run is None else time_until(entry.next_run, context.overview.now)
    ahead = "paused" if context.overview.runs.of(entry.spec).status is DagStatus.PAUSED else ahead
    labels = (
        TextSpan(f"{pointer} ", StyleName.MANUAL),
        status_marker(entry),
        TextSpan(" " + name_label(entry.name + EDITED * bool(entry.original), columns.name), style),
        TextSpan(
            label(schedule_label(entry, context.zone), columns.schedule), style if entry.original else StyleName.MUTED
        ),
        TextSpan(label(ahead, columns.next), StyleName.MUTED),
    )
    runs = _draw_runs(context, entry, deciding, has_link_rows=has_link_rows)
    if is_selected:
        shades = [each if each is StyleName.CURSOR_SHADE else StyleName.ROW_SHADE for each in context.shades]
        return (*(span._replace(shade=StyleName.ROW_SHADE) for span in labels), *runs.line(shades))
    return (*labels, *runs.line(context.shades))


def _draw_runs(
    context: RowContext, entry: OverviewEntry, deciding: frozenset[Instant], *, has_link_rows: bool
) -> CellRow:
    axis, known = context.axis, context.overview.runs.of(entry.spec)
    try:
        if not (bars := context.overview.bars(entry, axis.edges)):
            return _without_runs(context, entry, known)
    except InputError as error:
        return _text_row(str(error), axis.width, StyleName.ERROR)
    cells = draw_run_bars(bars, axis, deciding, matters=bool(entry.warnings_and_errors))
    missed = _sensor_misses(context, entry, known)
    for column in missed:
        cells.put(column, glyphs.STALL, StyleName.ERROR)
    if len(bars) == 1 and (drawn := [column for column, char in enumerate(cells.chars) if char != " "]):
        columns = range(drawn[0], drawn[-1] + 1)
        if not missed:
            _label_beside(cells, columns, *_bar_words(bars[0], context.zone))
        elif not has_link_rows:
            texts = (f" no matching run in {list_some(next(iter(missed.values())))} ", " no matching run ")
            _label_beside(cells, columns, texts, StyleName.ERROR)
    if known.forecast_span and not (entry.prediction and entry.prediction.settings.kind.is_time_based):
        _label_unknown_parts(cells, context, entry, known)
    return cells


def _label_unknown_parts(cells: CellRow, context: RowContext, entry: OverviewEntry, known: DagBars) -> None:
    """A DAG with no schedule has runs only where the history or the forecast reaches."""
    axis = context.axis
    for since, until in known.uncovered(axis.edges[0], axis.edges[-1] - 1):
        first, stop = axis.column(since) + (since > axis.edges[0]), axis.column(until) + 1
        is_past = until < context.overview.now
        texts = [describe_trigger(context.overview, entry), "not known"] if is_past else ["not forecast"]
        if cells.is_free(first, stop - 1):
            cells.label(first, stop, [*texts, "?"], StyleName.FAINT)


def _bar_words(bar: RunBar, zone: Zone) -> tuple[list[str], StyleName]:
    """What to write beside a row's only run, from longest to shortest."""
    texts, style = [], StyleName.FAINT
    if bar.waits_for and bar.work_started - bar.started >= MINUTE:
        verb, length = "waited" if bar.is_over else "waits", (bar.work_started - bar.started) // MINUTE * MINUTE
        texts = [f"{verb} {short_duration(length)} for {printable(bar.waits_for)}", f"{verb} {short_duration(length)}"]
    if bar.deadline is not None and bar.outcome not in (Outcome.MISSED, Outcome.FAILED):
        clock = format_moment(bar.deadline, zone, "{clock}")
        texts = [*(f"ready by {clock}, {text}" for text in texts[:1]), f"ready by {clock}", f"by {clock}"]
        if bar.lateness:
            late = f"{short_duration(max(bar.lateness // MINUTE, 1) * MINUTE)} late"
            texts, style = [f"{late} for {clock}", late], run_marker(bar).style
    return [f" {text} " for text in texts], style


def _without_runs(context: RowContext, entry: OverviewEntry, known: DagBars) -> CellRow:
    """Says why the row is empty."""
    width = context.axis.width
    if entry.prediction is None:
        return _text_row(entry.problem, width, StyleName.MUTED)
    if known.status is DagStatus.PAUSED:
        return _text_row("paused", width, StyleName.FAINT)
    if not entry.prediction.settings.kind.is_time_based:
        return _text_row(describe_trigger(context.overview, entry), width, StyleName.FAINT)
    cells, expected = CellRow(width), entry.prediction_from(context.axis.edges[0])
    run = expected.timeline.run(expected.timeline.position_at(context.axis.edges[0]))
    if run and run.run_after < context.axis.edges[-1]:
        is_absent = known.status is DagStatus.NOT_DEPLOYED
        cells.put(0, "not deployed" if is_absent else "no run", StyleName.FAINT)
    else:
        _point_to_a_run(cells, context, expected)
    return cells


def _text_row(text: str, width: int, style: StyleName) -> CellRow:
    cells = CellRow(width)
    cells.put(0, shortened(printable(text), width), style)
    return cells


def _point_to_a_run(cells: CellRow, context: RowContext, expected_runs: Prediction) -> None:
    axis, zone = context.axis, context.zone
    if (run := expected_runs.timeline.nearest(axis.edges[-1])) is None:
        cells.put(0, "never runs", StyleName.FAINT)
        return
    year = zone.local(run.run_after).year != zone.local(axis.edges[0]).year
    day = format_day(zone.day(run.run_after), year=year)
    if run.run_after < axis.edges[0]:
        cells.put(0, f"← last run {day}", StyleName.FAINT)
    else:
        cells.put(axis.width - len(day) - 3, f" {day} →", StyleName.FAINT)


def _sensor_misses(context: RowContext, entry: OverviewEntry, known: DagBars) -> dict[int, list[str]]:
    """For each column, the DAGs in which a sensor with a finding will find no run. Real runs are left as they were."""
    tasks, real = {finding.task for finding in entry.warnings_and_errors}, known.real_span
    overview, axis, missed = context.overview, context.axis, dict[int, list[str]]()
    for link in overview.links_into(entry) if tasks else ():
        if link.task in tasks and (outcome := overview.result_of(link)) and outcome.misses:
            for wait in sensor_waits(overview, link, axis.edges):
                if wait.missed is not None and not (real and real.start <= wait.created <= real.end):
                    missed.setdefault(axis.column(wait.created), []).append(link.upstream or "")
    return {column: list(dict.fromkeys(names)) for column, names in missed.items()}


@lru_cache(maxsize=256)
def link_row(context: RowContext, row: LinkRow) -> StyledLine:
    link, width = row.link, context.columns.left - MARKER_WIDTH
    outcome = context.overview.result_of(link)
    glyph, style, _ = link_marker(link, outcome)
    name, verb = (
        "itself" if link.upstream == link.dag else printable(link.upstream or "another DAG"),
        "waits for " if link.sensor else "started by ",
    )
    upstream = name_label(verb * (len(verb + name) < width - 4) + name, width - 4)
    is_missing_task = outcome and outcome.problem and outcome.checked_until is None
    found = [] if is_missing_task else sensor_waits(context.overview, link, context.axis.edges)
    cells = (
        _draw_waits(context, link, found)
        if found
        else _text_row(describe_link(link, outcome) or f"by {link.task}", context.axis.width, StyleName.FAINT)
    )
    bracket = TextSpan(" " * MARKER_WIDTH + ("╰ " if row.is_last else "├ "), StyleName.FAINT)
    return (bracket, TextSpan(f"{glyph} ", style), TextSpan(upstream, StyleName.MUTED), *cells.line(context.shades))


def _draw_waits(context: RowContext, link: DagLink, found: list[RunWait]) -> CellRow:
    """Draw a connector from each upstream run up to the run that waits for it. A single wait also gets a label."""
    axis, cells = context.axis, CellRow(context.axis.width)
    outcome = context.overview.result_of(link)
    slow = StyleName.WARNING if outcome and outcome.waits_too_long else StyleName.MARKET
    drawn = []
    for wait in sorted(found, key=lambda wait: wait.missed is not None):
        start, end = axis.column(wait.created if wait.awaited is None else wait.awaited), axis.column(wait.created)
        style = StyleName.ERROR if wait.missed is not None else slow if wait.length > 0 else StyleName.MARKET
        corner = "╵" if start == end else "╯" if start < end else "╰"
        cells.fill(min(start, end), max(start, end), glyphs.CONNECTOR, style)
        cells.put(start, AWAITED_RUN, style)
        drawn.append((end, corner if wait.missed is None else glyphs.STALL, style))
    for column, glyph, style in drawn:
        cells.put(column, glyph, style)
    if len(found) == 1:
        drawn_in = range(max(min(start, end), 0), max(start, end) + 1)
        _label_beside(cells, drawn_in, [f" {text} " for text in _wait_words(found[0], context.zone)], style)
    return cells


def _label_beside(cells: CellRow, columns: range, texts: Sequence[str], style: StyleName) -> None:
    """Write the first text that fits after or before these columns or, failing that, between them."""
    for text in texts:
        size = cell_len(text)
        if (is_after := columns.stop + size <= len(cells.chars)) or size <= columns.start:
            cells.put(columns.stop if is_after else columns.start - size, text, style)
            return
    cells.label(columns.start + 1, columns.stop - 1, list(texts), style)


def _wait_words(wait: RunWait, zone: Zone) -> list[str]:
    """Descriptions of a wait, from longest to shortest."""

    def when(instant: Instant) -> str:
        return format_relative_to(instant, zone, wait.created if wait.missed is None else wait.missed)

    if wait.missed is not None:
        asks = f"asks for {format_relative_to(wait.missed, zone, wait.created)}"
        there_is = "there are no runs" if wait.nearest is None else f"the nearest is {when(wait.nearest)}"
        return [f"{asks}; {there_is}", *([f"{asks}, not {when(wait.nearest)}"] if wait.nearest else []), asks, "misses"]
    length = short_duration(wait.length)
    words = f"{length} {'later' if wait.length > 0 else 'earlier'}" if wait.length else "at the same time"
    whole = f"{counted(wait.runs, 'run')}, the last created {words}" if wait.runs > 1 else f"created {words}"
    return [f"{whole}: it waits", f"waits {length}"] if wait.length > 0 else [whole, words]
