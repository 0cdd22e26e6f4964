"""Lays out the board: a pure function from a view to the lines of its header, visible rows and legend."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from rich.cells import cell_len

from dagwhen.engine.queries.overview import Overview, OverviewEntry, RunHistogram, SortOrder
from dagwhen.engine.rules.rule import Severity
from dagwhen.engine.rules.sensors import SensorMisses
from dagwhen.engine.text import counted, listed, printable
from dagwhen.engine.times.formatting import MONTHS, format_day
from dagwhen.engine.times.instants import HOUR, date_of, weekday_of
from dagwhen.tui.board.labels import list_some
from dagwhen.tui.board.rows import (
    DENSE_RUNS,
    DOWNSTREAM,
    EDITED,
    MARKER_WIDTH,
    SCROLL_BAR,
    SELECTED,
    UPSTREAM,
    ColumnWidths,
    PreferredWidths,
    RowContext,
    entry_row,
    label,
    link_row,
)
from dagwhen.tui.board.view import BoardView, BoardZoom, LinkRow
from dagwhen.tui.widgets import glyphs
from dagwhen.tui.widgets.formatting import LegendEntry as Glyph
from dagwhen.tui.widgets.formatting import clock_shift, format_moment, legend, short_duration
from dagwhen.tui.widgets.glyphs import SEVERITY_GLYPHS
from dagwhen.tui.widgets.styled_text import (
    SEVERITY_STYLES,
    CellRow,
    StyledLine,
    StyleName,
    TextSpan,
    shortened,
    text_of,
    wrapped,
)
from dagwhen.tui.widgets.time_axis import clock_axis, day_ruler, days_axis, divider, hour_ruler, pointer

EARLIER, LATER = "‹", "›"
_BLOCKS = " ▁▂▃▄▅▆▇█"
_STRIP_HEIGHTS = (
    (44, 5),
    (28, 4),
    (20, 3),
    (8, 2),
    (0, 1),
)  # The minimum page height for each height of the histogram.


def _header_height(view: BoardView, page_height: int) -> int:
    return 2 + bool(_banner(view, 0)) + _strip_height(page_height)


def _header_lines(view: BoardView, context: RowContext, width: int, page_height: int) -> list[StyledLine]:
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
    misses = sum(each.code == SensorMisses.code for each in overview.broken)
    effects = {"breaks": misses, "delays": len(overview.broken) - misses}
    words = listed(f"{verb} {counted(count, 'sensor')}" for verb, count in effects.items() if count)
    subject = f"What-if on {list_some([entry.name for entry in overview.edited])}"
    if words:
        return TextSpan(f"{glyphs.BROKEN} {subject} {words}", StyleName.ERROR if misses else StyleName.WARNING)
    return TextSpan(f"{EDITED} {subject}" + " breaks no sensor" * bool(overview.links.links), StyleName.MANUAL)


def _time_pointers(view: BoardView, context: RowContext) -> CellRow:
    cells = pointer(context.axis, view.overview.now, glyphs.NOW, "now", StyleName.NOW)
    if view.typed_time is not None and context.axis.holds(view.typed_time):
        cells.flag(
            context.axis.column(view.typed_time),
            glyphs.TYPED_TIME,
            format_moment(view.typed_time, view.zone, "{clock}"),
            StyleName.MANUAL,
        )
    return cells


def _load_strip(view: BoardView, context: RowContext, _header_height: int) -> list[StyledLine]:
    """A histogram of the runs that the listed DAGs create in each column, under the time markers."""
    width, histogram, rows = context.axis.width, view.histogram, max(_header_height - 1, 1)
    counts = histogram.counts if histogram and len(histogram.counts) == width else (0,) * width
    least, most = min(counts), max(counts)
    styles = [StyleName.MARKET if count - least > (most - least) * 3 / 4 else StyleName.HISTOGRAM for count in counts]
    strip = [_time_pointers(view, context)][: _header_height - rows] + _histogram(counts, styles, rows)
    labels = [""] * (_header_height - 2) + [
        "runs created",
        _peak_label(view, histogram) if histogram and histogram.edges == context.axis.edges and most > 1 else "",
    ]
    return [
        (
            TextSpan(" " * MARKER_WIDTH + label(words, context.columns.left - MARKER_WIDTH), StyleName.FAINT),
            *cells.line(context.shades),
        )
        for words, cells in zip(labels, strip, strict=False)
    ]


def _histogram(counts: Sequence[int], styles: list[StyleName], rows: int) -> list[CellRow]:
    steps, most = len(_BLOCKS) - 1, max(*counts, 2)
    heights = [-(-count * rows * steps // most) for count in counts]
    strip = [CellRow(len(counts)) for _ in range(rows)]
    for floor, cells in zip(range(0, rows * steps, steps), reversed(strip), strict=True):
        cells.chars, cells.styles = [_BLOCKS[min(max(each - floor, 0), steps)] for each in heights], styles
    return strip


def _peak_label(view: BoardView, histogram: RunHistogram) -> str:
    most = max(histogram.counts)
    start, stop = histogram.edges[histogram.counts.index(most) :][:2]
    if view.zoom is BoardZoom.DAY:
        first, last = (format_moment(edge, view.zone, "{clock}")[:5] for edge in (start, stop))
        return f"most: {most:,} in {first}–{last}"
    length = short_duration(round((stop - start) / HOUR) * HOUR)
    return f"most: {most:,} in {length}, {format_moment(start, view.zone, '{weekday} {day}')}"


def _ruler(view: BoardView, context: RowContext) -> StyledLine:
    columns, listing = context.columns, view.listing
    ruler = hour_ruler(context.axis.width) if view.zoom is BoardZoom.DAY else day_ruler(context.axis, view.zone)
    order = (
        ""
        if listing.linked_to is not None or (listing.order is SortOrder.NEXT_RUN and columns.next)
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


_MIN_HEIGHT_FOR_LEGEND = 18
_MIN_LINES_FOR_LINKS = 6
_MAX_DAGS_FOR_LINKS = 300
_LINKED = "Its links, upstream first"
_SATURDAY = 5

_LEGEND = (
    Glyph(glyphs.RUN, StyleName.DOT, "run"),
    Glyph(glyphs.WINDOW * 2, StyleName.FAINT_WINDOW, "data it reads"),
    Glyph(glyphs.STALL, StyleName.ERROR, "error"),
    Glyph("⚠", StyleName.WARNING, "warning"),
    Glyph(glyphs.BROKEN, StyleName.ERROR, "broken by a what-if"),
    Glyph(EDITED, StyleName.MANUAL, "edited"),
    Glyph(UPSTREAM, StyleName.MANUAL, "upstream"),
    Glyph(DOWNSTREAM, StyleName.MANUAL, "downstream"),
    Glyph(f"╰{glyphs.CONNECTOR}╮", StyleName.MARKET, "awaited run to waiting run"),
    Glyph(glyphs.UNKNOWN, StyleName.MUTED, "not known"),
    Glyph(glyphs.RUNS, StyleName.DOT, "several runs"),
    Glyph(DENSE_RUNS * 3, StyleName.DOT, "too many runs to draw"),
)


class BoardSize(NamedTuple):
    width: int
    height: int


class BoardPage(NamedTuple):
    lines: tuple[StyledLine, ...]
    context: RowContext
    body: range  # The line numbers that hold rows.
    entries: tuple[OverviewEntry | None, ...]  # The entry on each of those lines.
    top: int
    last_top: int


_preferred_widths = lru_cache(maxsize=2)(PreferredWidths.of)


def row_context(view: BoardView, width: int) -> RowContext:
    overview, zone, days = view.overview, view.zone, view.days
    columns = ColumnWidths.within(width, view.zoom, _preferred_widths(overview, zone))
    if view.zoom is BoardZoom.DAY:
        axis = clock_axis(zone, days.start, columns.axis)
    else:
        axis = days_axis(zone, days.start, (columns.axis // max(len(days), 7 if len(days) == 7 else 31),) * len(days))
    shades: list[StyleName | None] = [None] * axis.width
    for day, group in zip(days, axis.groups, strict=True):
        if len(days) > 1 and weekday_of(day) >= _SATURDAY:
            shades[group.start : group.stop] = [StyleName.OFF_SHADE] * len(group)
    if axis.holds(overview.now):
        shades[axis.column(overview.now)] = StyleName.NOW_SHADE
    return RowContext(overview, columns, axis, zone, tuple(shades))


def body_lines(view: BoardView, size: BoardSize) -> range:
    first = _header_height(view, size.height)
    return range(first, max(size.height - (size.height >= _MIN_HEIGHT_FOR_LEGEND), first + 1))


def lay_out(view: BoardView, size: BoardSize) -> BoardPage:
    context, body, rows = row_context(view, size.width), body_lines(view, size), view.listing.rows
    shown: list[OverviewEntry | LinkRow | None] = [*rows[view.top : view.top + len(body)]]
    lines = _row_lines(
        view, context, rows[view.top : view.top + len(body)], has_link_rows=view.listing.linked_to is not None
    )
    if linked := _linked_rows(view, len(body) - len(shown) - 2):
        lines += [(), divider(_LINKED, size.width - 1), *_row_lines(view, context, linked, has_link_rows=True)]
        shown += [None, None, *linked]
    key = _legend(lines, size.width) if body.stop < size.height else []
    if len(rows) > len(body):
        lines = _with_scroll_bar(lines, view.top, len(rows), context.columns.left + context.axis.width, size.width)
    elif not rows and view.listing.filter:
        lines = [
            (),
            *wrapped(
                f"Nothing matches “{view.listing.filter}”.", size.width, StyleName.MUTED, TextSpan(" " * MARKER_WIDTH)
            ),
        ]
    lines += [()] * (len(body) - len(lines))
    entries = tuple(row.entry if isinstance(row, LinkRow) else row for row in shown)
    return BoardPage(
        (*_header_lines(view, context, *size), *lines, *key), context, body, entries, view.top, len(rows) - len(body)
    )


def _row_lines(
    view: BoardView, context: RowContext, rows: list[OverviewEntry | LinkRow], *, has_link_rows: bool
) -> list[StyledLine]:
    pointers, selected = _link_arrows(view), view.selected
    return [
        link_row(context, row)
        if isinstance(row, LinkRow)
        else entry_row(
            context, row, SELECTED if row is selected else pointers.get(row.name, " "), has_link_rows=has_link_rows
        )
        for row in rows
    ]


def _linked_rows(view: BoardView, spare: int) -> list[OverviewEntry | LinkRow]:
    """Rows for the selected DAG's links, if a tall screen has lines to spare."""
    if (
        spare < _MIN_LINES_FOR_LINKS
        or view.listing.linked_to is not None
        or len(view.overview.entries) > _MAX_DAGS_FOR_LINKS
    ):
        return []
    linked = view.show_links(view.selected).scrolled_to_selection(spare)
    rows = linked.listing.rows[linked.top : linked.top + spare]
    return rows if view.selected and rows[1:] else []


def board_title(view: BoardView) -> str:
    project, entries = view.overview.project, view.overview.selected
    places = ", ".join(place.path.resolve().name for place in project.request.paths)
    noun = "DAG" if any(entry.spec.is_dag for entry in entries[:1]) else "schedule"
    parts = (places, entries and counted(len(entries), noun), project.release and f"Airflow {project.release}")
    return printable(" · ".join(part for part in parts if part))


def _link_arrows(view: BoardView) -> dict[str | None, str]:
    if view.selected is None:
        return {}
    links, name = view.overview.links, view.selected.name
    return {link.dag: DOWNSTREAM for link in links.out_of(name)} | {
        link.upstream: UPSTREAM for link in links.into(name)
    }


def _legend(lines: list[StyledLine], width: int) -> list[StyledLine]:
    """A legend of the glyphs that are on the page."""
    spans = {span for line in lines for span in line}
    drawn = {
        char
        for text, style, _ in spans
        if style is not StyleName.MUTED and style is not StyleName.PLAIN
        for char in text
    }
    return legend((each for each in _LEGEND if each.glyph[0] in drawn), width)


def _with_scroll_bar(lines: list[StyledLine], top: int, total: int, used: int, width: int) -> list[StyledLine]:
    length = max(len(lines) ** 2 // total, 1)
    first = -(-top * (len(lines) - length) // (total - len(lines)))
    gap = TextSpan(" " * (width - used - SCROLL_BAR))
    return [
        (*line, gap, TextSpan("▐", StyleName.FAINT)) if 0 <= at - first < length else line
        for at, line in enumerate(lines)
    ]
