"""Lays out the board: a pure function from a view to the lines of its visible rows and legend."""

from functools import lru_cache
from typing import NamedTuple

from dagwhen.engine.history.runs import Outcome
from dagwhen.engine.queries.overview import OverviewEntry
from dagwhen.engine.text import counted, printable
from dagwhen.engine.times.instants import MINUTE, weekday_of
from dagwhen.tui.board.bars import DEADLINE, DECIDING, DENSE_RUNS, STARTED_LATER
from dagwhen.tui.board.header import header_height, header_lines
from dagwhen.tui.board.labels import format_relative_to
from dagwhen.tui.board.rows import (
    AWAITED_RUN,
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
    link_row,
)
from dagwhen.tui.board.run_sections import deciding_chain
from dagwhen.tui.board.view import BoardView, BoardZoom, LinkRow
from dagwhen.tui.widgets import glyphs
from dagwhen.tui.widgets.formatting import LegendEntry as Glyph
from dagwhen.tui.widgets.formatting import legend
from dagwhen.tui.widgets.glyphs import OUTCOME_GLYPHS
from dagwhen.tui.widgets.styled_text import StyledLine, StyleName, TextSpan, wrapped
from dagwhen.tui.widgets.time_axis import clock_axis, days_axis, divider

_MIN_HEIGHT_FOR_LEGEND = 18
_MIN_LINES_FOR_LINKS = 6
_MAX_DAGS_FOR_LINKS = 300
_LINKED = "Its links, upstream first"
_SATURDAY = 5

_LEGEND = (
    Glyph(OUTCOME_GLYPHS[Outcome.MISSED], StyleName.ERROR, "missed"),
    Glyph(glyphs.STALL, StyleName.ERROR, "error"),
    Glyph(glyphs.LATE, StyleName.ERROR, "late"),
    Glyph(glyphs.OK, StyleName.SUCCESS, "succeeded"),
    Glyph(OUTCOME_GLYPHS[Outcome.RUNNING], StyleName.NOW, "running"),
    Glyph(OUTCOME_GLYPHS[Outcome.QUEUED], StyleName.NOW, "queued"),
    Glyph(glyphs.RUN, StyleName.DOT, "predicted"),
    Glyph(glyphs.CONNECTOR * 2, StyleName.MARKET, "waits"),
    Glyph(glyphs.WINDOW * 2, StyleName.WINDOW, "works"),
    Glyph(DECIDING * 2, StyleName.MANUAL, "decides the deadline"),
    Glyph(DEADLINE, StyleName.MUTED, "deadline"),
    Glyph(STARTED_LATER, StyleName.MUTED, "ran on a later day"),
    Glyph("⚠", StyleName.WARNING, "warning"),
    Glyph(glyphs.BROKEN, StyleName.ERROR, "broken by a what-if"),
    Glyph(EDITED, StyleName.MANUAL, "edited"),
    Glyph(UPSTREAM, StyleName.MANUAL, "upstream"),
    Glyph(DOWNSTREAM, StyleName.MANUAL, "downstream"),
    Glyph(f"{AWAITED_RUN}{glyphs.CONNECTOR}╯", StyleName.MARKET, "awaited run to waiting run"),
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
    if view.time_cursor is not None and axis.holds(view.time_cursor):
        shades[axis.column(view.time_cursor)] = StyleName.CURSOR_SHADE
    return RowContext(overview, columns, axis, zone, tuple(shades))


def body_lines(view: BoardView, size: BoardSize) -> range:
    first = header_height(view, size.height)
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
        (*header_lines(view, context, *size), *lines, *key), context, body, entries, view.top, len(rows) - len(body)
    )


def _row_lines(
    view: BoardView, context: RowContext, rows: list[OverviewEntry | LinkRow], *, has_link_rows: bool
) -> list[StyledLine]:
    selected, chain = view.selected, deciding_chain(view.overview, view.selected, context.axis.edges)
    pointers = {bar.dag_id: UPSTREAM for bar in chain} | _link_arrows(view)

    def draw(entry: OverviewEntry) -> StyledLine:
        deciding = frozenset(bar.due for bar in chain if chain[1:] and bar.dag_id == entry.name)
        pointer = SELECTED if entry is selected else pointers.get(entry.name, " ")
        return entry_row(context, entry, pointer, deciding, has_link_rows=has_link_rows)

    return [link_row(context, row) if isinstance(row, LinkRow) else draw(row) for row in rows]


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
    noun = "schedule" if any(entry.spec.file and not entry.spec.is_dag for entry in entries[:1]) else "DAG"
    parts = [places, entries and counted(len(entries), noun), project.release and f"Airflow {project.release}"]
    if history := view.overview.runs.history:
        ends = history.history.until // MINUTE * MINUTE
        parts.append(f"history to {format_relative_to(ends, view.zone, view.overview.now)}")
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
    drawn = {char for text, style, _ in spans if style not in (StyleName.MUTED, StyleName.PLAIN) for char in text}
    drawn |= {text[0] for text, _, _ in spans if text in (DEADLINE, STARTED_LATER, OUTCOME_GLYPHS[Outcome.MISSED])}
    drawn -= set() if any(style is StyleName.SUCCESS for _, style, _ in spans) else {glyphs.OK}  # It is a link's.
    return legend((each for each in _LEGEND if each.glyph[0] in drawn), width)


def _with_scroll_bar(lines: list[StyledLine], top: int, total: int, used: int, width: int) -> list[StyledLine]:
    length = max(len(lines) ** 2 // total, 1)
    first = -(-top * (len(lines) - length) // (total - len(lines)))
    gap = TextSpan(" " * (width - used - SCROLL_BAR))
    return [
        (*line, gap, TextSpan("▐", StyleName.FAINT)) if 0 <= at - first < length else line
        for at, line in enumerate(lines)
    ]
