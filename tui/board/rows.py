"""Draws one row of the board, for a DAG or a link, and divides its width between labels and the time axis."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from rich.cells import cell_len, set_cell_size

from dagwhen.engine.errors import InputError
from dagwhen.engine.links.graph import DagLink
from dagwhen.engine.prediction import Prediction
from dagwhen.engine.queries.overview import Overview, OverviewEntry, RunWait, sensor_waits
from dagwhen.engine.text import counted, printable
from dagwhen.engine.times.formatting import format_day
from dagwhen.engine.times.instants import Instant
from dagwhen.engine.times.zones import Zone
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
from dagwhen.tui.widgets.formatting import short_duration
from dagwhen.tui.widgets.run_bars import BarOptions, draw_bars
from dagwhen.tui.widgets.styled_text import CellRow, StyledLine, StyleName, TextSpan, shortened
from dagwhen.tui.widgets.time_axis import TimeAxis, draw_connector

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


SELECTED, UPSTREAM, DOWNSTREAM, EDITED = "▌", "↑", "↓", "*"
DENSE_RUNS = "•"
_RUN_GLYPHS = {*glyphs.DOTS, DENSE_RUNS}
_BAR_OPTIONS = BarOptions(slim=True, show_durations=False)
_WINDOW_STYLES = (StyleName.WINDOW, StyleName.ALTERNATE_WINDOW)


class RowContext(NamedTuple):
    """What all the rows of a page share."""

    overview: Overview
    columns: ColumnWidths
    axis: TimeAxis
    zone: Zone
    shades: tuple[StyleName | None, ...]  # The background of each column of the axis.


@lru_cache(maxsize=512)
def entry_row(context: RowContext, entry: OverviewEntry, pointer: str, *, has_link_rows: bool) -> StyledLine:
    """`pointer` shows whether this DAG is the selected one, or upstream or downstream of it."""
    columns, is_selected = context.columns, pointer == SELECTED
    style = StyleName.MANUAL if entry.original else StyleName.STRONG if is_selected else StyleName.PLAIN
    ahead = "" if entry.next_run is None else time_until(entry.next_run, context.overview.now)
    labels = (
        TextSpan(f"{pointer} ", StyleName.MANUAL),
        status_marker(entry),
        TextSpan(" " + name_label(entry.name + EDITED * bool(entry.original), columns.name), style),
        TextSpan(
            label(schedule_label(entry, context.zone), columns.schedule), style if entry.original else StyleName.MUTED
        ),
        TextSpan(label(ahead, columns.next), StyleName.MUTED),
    )
    runs = _draw_runs(context, entry, is_selected=is_selected)
    _mark_misses(runs, context, entry, in_words=not has_link_rows)
    if is_selected:
        return tuple(span._replace(shade=StyleName.ROW_SHADE) for span in (*labels, *runs.line()))
    return (*labels, *runs.line(context.shades))


def _draw_runs(context: RowContext, entry: OverviewEntry, *, is_selected: bool) -> CellRow:
    width = context.axis.width
    if entry.prediction is None:
        return _text_row(entry.problem, width, StyleName.MUTED)
    if not entry.prediction.settings.kind.is_time_based:
        return _text_row(describe_trigger(context.overview, entry), width, StyleName.FAINT)
    try:
        expected_runs = entry.prediction_from(context.axis.edges[0])
        bars = draw_bars(expected_runs, context.axis, _BAR_OPTIONS)
    except InputError as error:
        return _text_row(str(error), width, StyleName.ERROR)
    cells = bars.rows()[0].copy()
    # Draw runs brightly and windows faintly. Otherwise a hundred daily DAGs would be one solid block.
    dot, track = (StyleName.SELECTED, StyleName.WINDOW) if is_selected else (StyleName.DOT, StyleName.FAINT_WINDOW)
    is_crowded = all(char in glyphs.DENSITY for char in cells.chars)
    # Density glyphs sit at the bottom of a cell, where they would seem to belong to the next row.
    cells.chars = [DENSE_RUNS if char in glyphs.DENSITY else char for char in cells.chars]
    cells.styles = [
        (dot if char in _RUN_GLYPHS else track) if style in _WINDOW_STYLES else style
        for char, style in zip(cells.chars, cells.styles, strict=True)
    ]
    if is_crowded:
        count = f" {glyphs.TIMES}{sum(bars.counts):,}"
        cells.put(len(cells.chars) - len(count), count, StyleName.FAINT)
    if not any(bars.counts):
        _point_to_a_run(cells, context, expected_runs)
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


def _mark_misses(cells: CellRow, context: RowContext, entry: OverviewEntry, *, in_words: bool) -> None:
    """Mark each run whose sensor finds no upstream run. Only sensors with a warning or an error count."""
    tasks = {finding.task for finding in entry.warnings_and_errors}
    overview, axis, missed = context.overview, context.axis, dict[int, list[str]]()
    for link in overview.links_into(entry) if tasks else ():
        if link.task in tasks and (outcome := overview.outcome(link)) and outcome.misses:
            for wait in (each for each in sensor_waits(overview, link, axis.edges) if each.missed is not None):
                missed.setdefault(axis.column(wait.created), []).append(link.upstream or "")
    for column, upstreams in missed.items():
        cells.put(column, glyphs.STALL, StyleName.ERROR)
        if in_words and not any(char in _RUN_GLYPHS for char in cells.chars) and len(missed) == 1:
            texts = (f" no matching run in {list_some(list(dict.fromkeys(upstreams)))} ", " no matching run ")
            _label_beside(cells, range(column, column + 1), texts, StyleName.ERROR)


@lru_cache(maxsize=256)
def link_row(context: RowContext, row: LinkRow) -> StyledLine:
    link, width = row.link, context.columns.left - MARKER_WIDTH
    outcome = context.overview.outcome(link)
    glyph, style, _ = link_marker(link, outcome)
    name, verb = (
        "itself" if link.upstream == link.dag else printable(link.upstream or "another DAG"),
        "waits for " if link.sensor else "started by ",
    )
    upstream = name_label(verb * (len(verb + name) < width - 4) + name, width - 4)
    found = sensor_waits(context.overview, link, context.axis.edges)
    cells = (
        _draw_waits(context, link, found)
        if found
        else _text_row(describe_link(link, outcome) or f"by {link.task}", context.axis.width, StyleName.FAINT)
    )
    bracket = TextSpan(" " * MARKER_WIDTH + ("╭ " if row.is_first else "├ "), StyleName.FAINT)
    return (bracket, TextSpan(f"{glyph} ", style), TextSpan(upstream, StyleName.MUTED), *cells.line(context.shades))


def _draw_waits(context: RowContext, link: DagLink, found: list[RunWait]) -> CellRow:
    """Draw a connector from each upstream run to the run that waits for it. A single wait also gets a label."""
    axis, cells = context.axis, CellRow(context.axis.width)
    outcome = context.overview.outcome(link)
    slow = StyleName.WARNING if outcome and outcome.waits_too_long else StyleName.MARKET
    drawn = []
    for wait in sorted(found, key=lambda wait: wait.missed is not None):
        start, end = axis.column(wait.created if wait.awaited is None else wait.awaited), axis.column(wait.created)
        style = StyleName.ERROR if wait.missed is not None else slow if wait.length > 0 else StyleName.MARKET
        corner = "│" if start == end else "╮" if start < end else "╭"
        draw_connector(cells, start, end, corner, style)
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
