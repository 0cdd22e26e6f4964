"""Laying the board out: a pure function from a view to a page, which costs only the rows in sight."""

from functools import lru_cache
from typing import NamedTuple

from dagwhen.engine.answers.overview.entry import Entry
from dagwhen.engine.text import counted, printable
from dagwhen.engine.times.instants import weekday_of
from dagwhen.tui.board import heading
from dagwhen.tui.board.columns import MARKS, SCROLL_BAR, Columns, Wishes
from dagwhen.tui.board.listing import Tie
from dagwhen.tui.board.rows import CROWD, DOWNSTREAM, EDITED, SELECTED, UPSTREAM, Frame, entry_row, tie_row
from dagwhen.tui.board.view import View, Zoom
from dagwhen.tui.drawing import glyphs
from dagwhen.tui.drawing.axis import clock_axis, days_axis
from dagwhen.tui.drawing.ink import Ink, Line, Span, wrapped
from dagwhen.tui.drawing.legend import Entry as Glyph
from dagwhen.tui.drawing.legend import legend
from dagwhen.tui.drawing.marks import divider

_ROOM_FOR_A_LEGEND = 18
_ROOM_FOR_LINKS = 6
_FEW_DAGS = 300
_LINKED = "Its links, upstream first"
_SATURDAY = 5

_LEGEND = (
    Glyph(glyphs.RUN, Ink.DOT, "run"),
    Glyph(glyphs.WINDOW * 2, Ink.TRACK, "data it reads"),
    Glyph(glyphs.STALL, Ink.ERROR, "error"),
    Glyph("⚠", Ink.WARNING, "warning"),
    Glyph(glyphs.BROKEN, Ink.ERROR, "broken by a what-if"),
    Glyph(EDITED, Ink.MANUAL, "edited"),
    Glyph(UPSTREAM, Ink.MANUAL, "upstream"),
    Glyph(DOWNSTREAM, Ink.MANUAL, "downstream"),
    Glyph(f"╰{glyphs.TIE}╮", Ink.MARKET, "awaited run to waiting run"),
    Glyph(glyphs.UNKNOWN, Ink.MUTED, "not known"),
    Glyph(glyphs.RUNS, Ink.DOT, "several runs"),
    Glyph(CROWD * 3, Ink.DOT, "too many runs to draw"),
)


class Size(NamedTuple):
    width: int
    height: int


class Page(NamedTuple):
    lines: tuple[Line, ...]
    frame: Frame
    body: range  # The lines that are for rows.
    entries: tuple[Entry | None, ...]  # The one that each of those lines belongs to.
    top: int
    last_top: int


_wishes = lru_cache(maxsize=2)(Wishes.of)


def frame_of(view: View, width: int) -> Frame:
    overview, zone, days = view.overview, view.zone, view.days
    columns = Columns.within(width, view.zoom, _wishes(overview, zone))
    if view.zoom is Zoom.DAY:
        axis = clock_axis(zone, days.start, columns.axis)
    else:
        axis = days_axis(zone, days.start, (columns.axis // max(len(days), 7 if len(days) == 7 else 31),) * len(days))
    shades: list[Ink | None] = [None] * axis.width
    for day, group in zip(days, axis.groups, strict=True):
        if len(days) > 1 and weekday_of(day) >= _SATURDAY:
            shades[group.start : group.stop] = [Ink.OFF_SHADE] * len(group)
    if axis.holds(overview.now):
        shades[axis.column(overview.now)] = Ink.NOW_SHADE
    return Frame(overview, columns, axis, zone, tuple(shades))


def body_of(view: View, size: Size) -> range:
    first = heading.height(view, size.height)
    return range(first, max(size.height - (size.height >= _ROOM_FOR_A_LEGEND), first + 1))


def lay_out(view: View, size: Size) -> Page:
    frame, body, rows = frame_of(view, size.width), body_of(view, size), view.listing.rows
    shown: list[Entry | Tie | None] = [*rows[view.top : view.top + len(body)]]
    lines = _row_lines(view, frame, rows[view.top : view.top + len(body)], has_ties=view.listing.around is not None)
    if linked := _linked_rows(view, len(body) - len(shown) - 2):
        lines += [(), divider(_LINKED, size.width - 1), *_row_lines(view, frame, linked, has_ties=True)]
        shown += [None, None, *linked]
    key = _legend(lines, size.width) if body.stop < size.height else []
    if len(rows) > len(body):
        lines = _with_scroll_bar(lines, view.top, len(rows), frame.columns.left + frame.axis.width, size.width)
    elif not rows and view.listing.filter:
        lines = [(), *wrapped(f"Nothing matches “{view.listing.filter}”.", size.width, Ink.MUTED, Span(" " * MARKS))]
    lines += [()] * (len(body) - len(lines))
    entries = tuple(row.entry if isinstance(row, Tie) else row for row in shown)
    return Page(
        (*heading.lines(view, frame, *size), *lines, *key), frame, body, entries, view.top, len(rows) - len(body)
    )


def _row_lines(view: View, frame: Frame, rows: list[Entry | Tie], *, has_ties: bool) -> list[Line]:
    pointers, selected = _pointers(view), view.selected
    return [
        tie_row(frame, row)
        if isinstance(row, Tie)
        else entry_row(frame, row, SELECTED if row is selected else pointers.get(row.name, " "), has_ties=has_ties)
        for row in rows
    ]


def _linked_rows(view: View, spare: int) -> list[Entry | Tie]:
    """What is left of a tall screen goes to the selected DAG's links."""
    if spare < _ROOM_FOR_LINKS or view.listing.around is not None or len(view.overview.entries) > _FEW_DAGS:
        return []
    linked = view.around(view.selected).in_sight(spare)
    rows = linked.listing.rows[linked.top : linked.top + spare]
    return rows if view.selected and rows[1:] else []


def title(view: View) -> str:
    project, entries = view.overview.project, view.overview.selected
    places = ", ".join(place.path.resolve().name for place in project.request.paths)
    noun = "DAG" if any(entry.spec.is_dag for entry in entries[:1]) else "schedule"
    parts = (places, entries and counted(len(entries), noun), project.release and f"Airflow {project.release}")
    return printable(" · ".join(part for part in parts if part))


def _pointers(view: View) -> dict[str | None, str]:
    if view.selected is None:
        return {}
    links, name = view.overview.links, view.selected.name
    return {link.dag: DOWNSTREAM for link in links.out_of(name)} | {
        link.upstream: UPSTREAM for link in links.into(name)
    }


def _legend(lines: list[Line], width: int) -> list[Line]:
    """Of the glyphs that are on the page."""
    spans = {span for line in lines for span in line}
    drawn = {char for text, ink, _ in spans if ink is not Ink.MUTED and ink is not Ink.PLAIN for char in text}
    return legend((each for each in _LEGEND if each.glyph[0] in drawn), width)


def _with_scroll_bar(lines: list[Line], top: int, total: int, used: int, width: int) -> list[Line]:
    length = max(len(lines) ** 2 // total, 1)
    first = -(-top * (len(lines) - length) // (total - len(lines)))
    gap = Span(" " * (width - used - SCROLL_BAR))
    return [(*line, gap, Span("▐", Ink.FAINT)) if 0 <= at - first < length else line for at, line in enumerate(lines)]
