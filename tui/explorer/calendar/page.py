"""The part of the endless calendar that is in sight, with its legend and the table of runs."""

from collections.abc import Callable, Hashable
from functools import cache, lru_cache
from itertools import pairwise
from typing import NamedTuple

from dagwhen.engine.prediction import Prediction
from dagwhen.engine.times.instants import DAWN, HORIZON, HOUR, Instant, within_limits
from dagwhen.tui.drawing import glyphs
from dagwhen.tui.drawing.axis import Axis
from dagwhen.tui.drawing.ink import Ink, Line, text_of
from dagwhen.tui.drawing.legend import Entry, legend
from dagwhen.tui.explorer.calendar.layout import Block, Layout, manual_window
from dagwhen.tui.explorer.calendar.run_table import run_table, table_height
from dagwhen.tui.explorer.calendar.weeks import Weeks
from dagwhen.tui.explorer.state import View, Zoom

_HEIGHT_FOR_A_HEADER, _HEIGHT_FOR_A_LEGEND = 4, 8
_MOST_ROWS_KEPT = 500
_SAMPLE = 24  # The runs on each side of now that show how often a schedule runs.


class Page(NamedTuple):
    title: str = ""
    lines: tuple[Line, ...] = ()
    axes: tuple[Axis | None, ...] = ()  # One for each line.
    margin: int = 0
    top: Instant | None = None

    def time_at(self, x: int, y: int) -> tuple[Instant, Instant] | None:
        """The time that a cell covers. A line of the table covers its run's moment, from end to end."""
        axis = self.axes[y] if 0 <= y < len(self.axes) else None
        column = x - self.margin if axis and axis.width > 1 else 0
        return (axis.edges[column], axis.edges[column + 1]) if axis and 0 <= column < axis.width else None


def layout_for(view: View) -> Layout:
    """Its height is what is left for the rows."""
    room = view.calendar_room
    height = room.height - table_height(room) - (room.height >= _HEIGHT_FOR_A_HEADER) - _legend_height(view)
    if view.zoom is Zoom.WEEKS:
        return Weeks(view, height)
    # The first screen needs none of these.
    from dagwhen.tui.explorer.calendar.day_rows import DayRows
    from dagwhen.tui.explorer.calendar.hour_rows import HourRows
    from dagwhen.tui.explorer.calendar.year import Year

    if view.zoom is Zoom.YEAR:
        return Year(view, height)
    gap = min(_usual_gap(each) for each in (view.prediction, view.second) if each)
    return DayRows(view, height) if gap >= HOUR else HourRows(view, height, gap)


@lru_cache(maxsize=8)
def _usual_gap(prediction: Prediction) -> int:
    middle = prediction.timeline.position_at(prediction.settings.now)
    runs = filter(None, map(prediction.timeline.run, range(middle - _SAMPLE, middle + _SAMPLE + 1)))
    gaps = sorted(b.run_after - a.run_after for a, b in pairwise(runs))
    return gaps[(len(gaps) - 1) // 2] if gaps else HOUR


def lay_out(view: View) -> Page:
    layout = layout_for(view)
    block, room = cache(_reusing(layout)), layout.height
    top = max(_top_row(layout, block), layout.row_of(DAWN))
    body: list[tuple[Line, Axis | None]] = []
    for row in range(top, min(top + room, layout.row_of(HORIZON - 1) + 1)):
        divider = block(row).divider if body else ()
        if body and len(body) + len(divider) + block(row).least > room:
            break
        body += [*((line, None) for line in divider), *((line, block(row).axis) for line in block(row).lines)]
    body = (body + [((), None)] * room)[:room]

    header = [(layout.header(top), None)] if view.calendar_room.height >= _HEIGHT_FOR_A_HEADER else []
    entries = _entries(layout, "".join(text_of(line) for line, _ in body))
    below: list[tuple[Line, Axis | None]] = [
        (line, None) for line in legend(entries, layout.width, _legend_height(view))
    ]
    if height := table_height(view.calendar_room):
        below += [(line, run and Axis.at(run.run_after)) for line, run in run_table(view, height)]
    rows = [*header, *body, *below]
    lines, axes = tuple(line for line, _ in rows), tuple(axis for _, axis in rows)
    return Page(f"{layout.title} · {view.zone.name}", lines, axes, layout.margin, layout.start_of(top))


def _reusing(layout: Layout) -> Callable[[int], Block]:
    """Rows that the cursor and its runs do not touch are drawn once, and kept from key to key."""
    view = layout.view
    spans = [(*run.window, run.run_after) for run in (view.run, view.second_run) if run] + [
        manual_window(view) or (),
        (view.focus,),
    ]
    rows = [layout.row_of(within_limits(instant)) for span in spans for instant in span]
    touched = range(min(rows), max(rows) + 1)
    # Hour rows shift with the zone's offset at the cursor.
    scene = (
        view.prediction,
        view.second,
        view.zone,
        view.zone.offset(view.focus),
        view.zoom,
        view.calendar_room,
        view.now,
    )
    kept = _kept_rows(scene)
    if len(kept) > _MOST_ROWS_KEPT:
        kept.clear()

    def block(row: int) -> Block:
        if row in touched:
            return layout.block(row)
        return kept.get(row) or kept.setdefault(row, layout.block(row))

    return block


@lru_cache(maxsize=2)
def _kept_rows(scene: Hashable) -> dict[int, Block]:
    return {}


def _top_row(layout: Layout, block: Callable[[int], Block]) -> int:
    """Scroll as little as keeps the cursor in sight, and if it can be, the start of its window."""
    view, room = layout.view, layout.height
    focus = layout.row_of(view.focus)
    top = None if view.top is None else layout.row_of(view.top)
    if top is not None and view.scrolled:
        return top
    if top is None or not top - 2 <= focus <= top + room:
        top = layout.opening_row(focus)
    opens = layout.row_of(within_limits(_earliest(view)))
    top = min(top, opens if focus - layout.reach <= opens <= focus else focus)
    # The rows from the cursor upwards that fit.
    highest, used = focus, len(block(focus).lines)
    while highest > top and (used := used + len(block(highest).divider) + len(block(highest - 1).lines)) <= room:
        highest -= 1
    return highest


def _earliest(view: View) -> Instant:
    """Where what is drawn for the cursor begins: at its window's start, or on the day that its run was moved from."""
    if view.trigger:
        window = manual_window(view)
        return window.start if window else view.focus
    if view.run is None:
        return view.focus
    return min([view.run.start, *map(view.prediction.zone.day_start, view.prediction.moved_from(view.run))])


def _legend_height(view: View) -> int:
    width, height = view.calendar_room
    return 0 if height < _HEIGHT_FOR_A_LEGEND else 2 if height >= 28 and width < 100 else 1


def _entries(layout: Layout, drawn: str) -> list[Entry]:
    """Only what is on the page, with what matters most first."""
    days = layout.days
    lanes = (
        [Entry(glyphs.WINDOW, Ink.WINDOW, "A above"), Entry(glyphs.WINDOW, Ink.SECOND, "B below")]
        if layout.view.second
        else []
    )
    entries = [
        Entry(glyphs.RUN, Ink.WINDOW, "run"),
        Entry(glyphs.WINDOW, Ink.WINDOW, "window"),
        Entry(glyphs.MISSED_RUN, Ink.MUTED, "not caught up"),
        Entry(glyphs.RUNS, Ink.WINDOW, "several runs"),
        Entry(max(glyphs.DENSITY, key=drawn.count), Ink.WINDOW, "many runs"),
        Entry(glyphs.MOVED_FROM, Ink.HOLIDAY, "moved from"),
        Entry(glyphs.TIED_END + glyphs.TIE + glyphs.RUN, Ink.WINDOW, "delayed"),
        Entry(glyphs.LOGICAL_DATE, Ink.SELECTED, "logical date"),
        Entry(glyphs.OPENS + glyphs.CLOSES, Ink.MARKET, f"{days.market} open"),
        Entry(glyphs.OPEN_ROW, Ink.MARKET, f"{days.market} open"),
        Entry(glyphs.CLOSED, Ink.HOLIDAY, f"{days.sole} shut" if days.sole else "closed"),
        Entry(glyphs.HOLIDAY, Ink.HOLIDAY, "holiday"),
        Entry(glyphs.SLIM_HOLIDAY, Ink.HOLIDAY, "holiday"),
        Entry(glyphs.WEEKEND, Ink.WEEKEND, "weekend"),
        Entry(glyphs.GAP, Ink.ERROR, "unread"),
        Entry(glyphs.EARLY, Ink.WARNING, "early close"),
    ]
    return lanes + [each for each in entries if each.glyph[0] in drawn and not (lanes and each.glyph == glyphs.WINDOW)]
