"""The lines above the board's rows: the date, a banner, the load strip and the ruler."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from rich.cells import cell_len

from dagwhen.engine.queries.overview import Overview, SortOrder
from dagwhen.engine.queries.quiet_slots import RunningDags
from dagwhen.engine.rules.forecasts import Late, Overrun, TimesOut
from dagwhen.engine.rules.rule import Severity
from dagwhen.engine.rules.sensors import SensorMisses
from dagwhen.engine.text import counted, listed, printable
from dagwhen.engine.times.formatting import MONTHS, format_day
from dagwhen.engine.times.instants import HOUR, date_of
from dagwhen.tui.board.labels import list_some
from dagwhen.tui.board.rows import EDITED, MARKER_WIDTH, RowContext, label
from dagwhen.tui.board.view import BoardView, BoardZoom
from dagwhen.tui.widgets import glyphs
from dagwhen.tui.widgets.formatting import clock_shift, format_moment, short_duration
from dagwhen.tui.widgets.glyphs import SEVERITY_GLYPHS
from dagwhen.tui.widgets.styled_text import (
    SEVERITY_STYLES,
    CellRow,
    StyledLine,
    StyleName,
    TextSpan,
    shortened,
    text_of,
)
from dagwhen.tui.widgets.time_axis import day_ruler, hour_ruler, pointer

EARLIER, LATER = "‹", "›"
_BLOCKS = " ▁▂▃▄▅▆▇█"
_STRIP_HEIGHTS = ((44, 5), (28, 4), (20, 3), (8, 2), (0, 1))  # The page's least height, and the strip's.


def header_height(view: BoardView, page_height: int) -> int:
    return 2 + bool(_banner(view, 0)) + _strip_height(page_height)


def header_lines(view: BoardView, context: RowContext, width: int, page_height: int) -> list[StyledLine]:
    return _cached_header(replace(view, chosen=None, top=0), context, width, page_height)


@lru_cache(maxsize=4)
def _cached_header(view: BoardView, context: RowContext, width: int, page_height: int) -> list[StyledLine]:
    return [
        _dates(view, width),
        *filter(None, [_banner(view, width)]),
        *_load_strip(view, context, _strip_height(page_height)),
        _ruler(view, context),
    ]


def _strip_height(page_height: int) -> int:
    return next(rows for least, rows in _STRIP_HEIGHTS if page_height >= least)


def _dates(view: BoardView, width: int) -> StyledLine:
    days, date = view.days, date_of(view.days.start)
    words = {
        BoardZoom.DAY: format_day(days.start),
        BoardZoom.WEEK: f"{format_day(days.start, year=False)} to {format_day(days[-1])}",
        BoardZoom.MONTH: f"{MONTHS[date.month - 1]} {date.year}",
    }[view.zoom]
    shift = clock_shift(view.zone, days.start) if view.zoom is BoardZoom.DAY else ""
    left = (
        *(
            TextSpan(f"  {EARLIER} ", StyleName.MANUAL),
            TextSpan(words, StyleName.STRONG),
            TextSpan(f" {LATER} ", StyleName.MANUAL),
        ),
        *(TextSpan(f" {view.zone.name}", StyleName.MUTED), TextSpan(f" {shift}" if shift else "", StyleName.WARNING)),
    )
    room = width - cell_len(text_of(left)) - 1
    right = next((each for each in _finding_totals(view.overview) if len(text_of(each)) < room), ())
    return (*left, TextSpan(" " * (room - len(text_of(right)))), *right)


def _finding_totals(overview: Overview) -> list[StyledLine]:
    """The numbers of errors and warnings, in a long form and a short form."""
    if not overview.warnings_and_errors:
        return [(TextSpan(f"{glyphs.OK} nothing is wrong", StyleName.NOW),)] if overview.is_all_checked else []
    counts = {
        severity: sum(each.severity is severity for each in overview.warnings_and_errors) for severity in Severity
    }
    return [
        tuple(
            TextSpan(f"  {SEVERITY_GLYPHS[each]} {counted(count, each) if in_words else count}", SEVERITY_STYLES[each])
            for each, count in counts.items()
            if count
        )
        for in_words in (True, False)
    ]


def _banner(view: BoardView, width: int) -> StyledLine:
    """A line that reports any error, what-if or filter that affects the rows."""
    listing, overview = view.listing, view.overview
    parts = [TextSpan(f"{SEVERITY_GLYPHS[Severity.ERROR]} {view.notice}", StyleName.ERROR)] if view.notice else []
    if overview.edited:
        parts.append(_what_if_summary(overview))
    if listing.linked_to is not None:
        parts.append(TextSpan(f"Linked to {listing.linked_to}, upstream first", StyleName.MARKET))
    elif listing.filter.strip():
        parts.append(
            TextSpan(
                f"{len(listing.entries):,} of {len(overview.selected):,} match “{listing.filter}”", StyleName.MARKET
            )
        )
    line, room = [], width - 1
    for text, style, _ in parts:
        line.append(TextSpan(shortened(f"  {printable(text)}", room), style))
        room -= cell_len(line[-1].text)
    return tuple(line)


def _what_if_summary(overview: Overview) -> TextSpan:
    sensors, timing = ([each for each in overview.broken if bool(each.task) is has_task] for has_task in (True, False))
    misses = sum(each.code == SensorMisses.code for each in sensors)
    counts = {"breaks": misses, "delays": len(sensors) - misses}
    effects = [f"{verb} {counted(count, 'sensor')}" for verb, count in counts.items() if count]
    for rule, words in ((TimesOut, "time out"), (Late, "late"), (Overrun, "overrun")):
        if names := [each.name for each in timing if each.code == rule.code]:
            timing = [each for each in timing if each.name not in names]
            effects.append(f"makes {list_some(names)} {words}")
    subject = f"What-if on {list_some([entry.name for entry in overview.edited])}"
    if effects:
        is_error = any(each.severity is Severity.ERROR for each in overview.broken)
        style = StyleName.ERROR if is_error else StyleName.WARNING
        return TextSpan(f"{glyphs.BROKEN} {subject} {listed(effects)}", style)
    return TextSpan(f"{EDITED} {subject}" + " breaks no sensor" * bool(overview.links.links), StyleName.MANUAL)


def _time_pointers(view: BoardView, context: RowContext) -> CellRow:
    axis, now, cursor = context.axis, view.overview.now, view.time_cursor
    if cursor is None or not axis.holds(cursor):
        return pointer(axis, now, glyphs.NOW, "now", StyleName.NOW)
    is_near = abs(axis.column(now) - axis.column(cursor)) <= len(" now ")
    cells = pointer(axis, now, glyphs.NOW, "" if is_near else "now", StyleName.NOW)
    cells.flag(
        axis.column(cursor), glyphs.TYPED_TIME, format_moment(cursor, view.zone, "{clock}")[:5], StyleName.MANUAL
    )
    return cells


def _load_strip(view: BoardView, context: RowContext, height: int) -> list[StyledLine]:
    """A histogram of how many of the listed DAGs run in each column, under the time markers."""
    width, load, rows = context.axis.width, view.load, max(height - 1, 1)
    counts = load.counts if load and len(load.counts) == width else (0,) * width
    least, most = min(counts), max(counts)
    styles = [StyleName.MARKET if count - least > (most - least) * 3 / 4 else StyleName.HISTOGRAM for count in counts]
    strip = [_time_pointers(view, context)][: height - rows] + _histogram(counts, styles, rows)
    _draw_outages(strip[-1], view, context)
    title = "DAGs running" + ", but not hourly ones" * view.hides_frequent
    peak = _peak_label(view, load) if load and load.edges == context.axis.edges and most > 1 else ""
    labels = [*[""] * (height - 2), title, peak]
    return [
        (
            TextSpan(" " * MARKER_WIDTH + label(words, context.columns.left - MARKER_WIDTH), StyleName.FAINT),
            *cells.line(context.shades),
        )
        for words, cells in zip(labels, strip, strict=False)
    ]


def _draw_outages(cells: CellRow, view: BoardView, context: RowContext) -> None:
    """Runs that began before an outage may go on during it, and their columns stay as they are."""
    axis, runs = context.axis, view.overview.runs
    for since, until in runs.outages:
        end = runs.history.history.until if until is None and runs.history else until or since
        free = [at for at in range(axis.column(since) + 1, axis.column(end)) if at >= 0 and cells.chars[at] == " "]
        for column in free:
            cells.put(column, glyphs.OUTAGE, StyleName.ERROR)
        if free and len(free) == free[-1] + 1 - free[0]:
            cells.label(free[0], free[-1] + 1, [" nothing started ", " outage "], StyleName.ERROR)


def _histogram(counts: Sequence[int], styles: list[StyleName], rows: int) -> list[CellRow]:
    steps, most = len(_BLOCKS) - 1, max(*counts, 2)
    heights = [-(-count * rows * steps // most) for count in counts]
    strip = [CellRow(len(counts)) for _ in range(rows)]
    for floor, cells in zip(range(0, rows * steps, steps), reversed(strip), strict=True):
        cells.chars, cells.styles = [_BLOCKS[min(max(each - floor, 0), steps)] for each in heights], [*styles]
    return strip


def _peak_label(view: BoardView, load: RunningDags) -> str:
    most = max(load.counts)
    start, stop = load.edges[load.counts.index(most) :][:2]
    if view.zoom is BoardZoom.DAY:
        first = format_moment(start, view.zone, "{clock}")[:5]
        return f"most: {most:,} at {first}"
    length = short_duration(round((stop - start) / HOUR) * HOUR)
    return f"most: {most:,} in {length}, {format_moment(start, view.zone, '{weekday} {day}')}"


def _ruler(view: BoardView, context: RowContext) -> StyledLine:
    columns, listing = context.columns, view.listing
    ruler = hour_ruler(context.axis.width) if view.zoom is BoardZoom.DAY else day_ruler(context.axis, view.zone)
    order = (
        ""
        if listing.linked_to is not None
        or listing.filter.strip()
        or (listing.order is SortOrder.NEXT_RUN and columns.next)
        else f"by {listing.order}"
    )
    ahead = "next ▾" if listing.linked_to is None and listing.order is SortOrder.NEXT_RUN else "next"
    texts = (
        " " * MARKER_WIDTH,
        label(order if len(order) < columns.name else f"by {order.split()[-1]}", columns.name),
        label("schedule", columns.schedule),
        label(ahead, columns.next),
    )
    line = (TextSpan("".join(texts), StyleName.FAINT), *ruler.line())
    return tuple(span._replace(shade=StyleName.DAY_SHADE) for span in line)
