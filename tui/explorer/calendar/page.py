"""The part of the endless calendar that is in sight, with its legend and the table of runs."""

from collections.abc import Callable, Hashable
from functools import cache, lru_cache
from itertools import pairwise
from typing import NamedTuple

from dagwhen.engine.prediction import Prediction
from dagwhen.engine.times.instants import EPOCH, HORIZON, HOUR, Instant, clamp_instant
from dagwhen.tui.explorer.calendar.layout import CalendarLayout, CalendarRow, manual_window
from dagwhen.tui.explorer.calendar.run_table import run_table, table_height
from dagwhen.tui.explorer.calendar.weeks import WeeksLayout
from dagwhen.tui.explorer.view import CalendarZoom, ExplorerView
from dagwhen.tui.widgets import glyphs
from dagwhen.tui.widgets.formatting import LegendEntry, legend
from dagwhen.tui.widgets.styled_text import StyledLine, StyleName, text_of
from dagwhen.tui.widgets.time_axis import TimeAxis

_HEIGHT_FOR_A_HEADER, _HEIGHT_FOR_A_LEGEND = 4, 8
_MAX_CACHED_ROWS = 500
_SAMPLE = 24  # The runs on each side of now that show how often a schedule runs.


class CalendarPage(NamedTuple):
    title: str = ""
    lines: tuple[StyledLine, ...] = ()
    axes: tuple[TimeAxis | None, ...] = ()  # One for each line.
    margin: int = 0
    top: Instant | None = None

    def time_at(self, x: int, y: int) -> tuple[Instant, Instant] | None:
        """The time that a cell covers. A line of the table covers its run's moment, from end to end."""
        axis = self.axes[y] if 0 <= y < len(self.axes) else None
        column = x - self.margin if axis and axis.width > 1 else 0
        return (axis.edges[column], axis.edges[column + 1]) if axis and 0 <= column < axis.width else None


def layout_for(view: ExplorerView) -> CalendarLayout:
    """Its height is what is left for the rows."""
    room = view.calendar_room
    height = room.height - table_height(room) - (room.height >= _HEIGHT_FOR_A_HEADER) - _legend_height(view)
    if view.zoom is CalendarZoom.WEEKS:
        return WeeksLayout(view, height)
    # The first screen needs none of these.
    from dagwhen.tui.explorer.calendar.day import DayLayout, HourLayout
    from dagwhen.tui.explorer.calendar.year import YearLayout

    if view.zoom is CalendarZoom.YEAR:
        return YearLayout(view, height)
    gap = min(_usual_gap(each) for each in (view.prediction, view.second) if each)
    return DayLayout(view, height) if gap >= HOUR else HourLayout(view, height, gap)


@lru_cache(maxsize=8)
def _usual_gap(prediction: Prediction) -> int:
    middle = prediction.timeline.position_at(prediction.settings.now)
    runs = filter(None, map(prediction.timeline.run, range(middle - _SAMPLE, middle + _SAMPLE + 1)))
    gaps = sorted(b.run_after - a.run_after for a, b in pairwise(runs))
    return gaps[(len(gaps) - 1) // 2] if gaps else HOUR


def lay_out(view: ExplorerView) -> CalendarPage:
    layout = layout_for(view)
    block, room = cache(_cached_rows(layout)), layout.height
    top = max(_top_row(layout, block), layout.row_of(EPOCH))
    body: list[tuple[StyledLine, TimeAxis | None]] = []
    for row in range(top, min(top + room, layout.row_of(HORIZON - 1) + 1)):
        divider = block(row).divider if body else ()
        if body and len(body) + len(divider) + block(row).least > room:
            break
        body += [*((line, None) for line in divider), *((line, block(row).axis) for line in block(row).lines)]
    body = (body + [((), None)] * room)[:room]

    header = [(layout.header(top), None)] if view.calendar_room.height >= _HEIGHT_FOR_A_HEADER else []
    entries = _legend_entries(layout, "".join(text_of(line) for line, _ in body))
    below: list[tuple[StyledLine, TimeAxis | None]] = [
        (line, None) for line in legend(entries, layout.width, _legend_height(view))
    ]
    if height := table_height(view.calendar_room):
        below += [(line, run and TimeAxis.at(run.run_after)) for line, run in run_table(view, height)]
    rows = [*header, *body, *below]
    lines, axes = tuple(line for line, _ in rows), tuple(axis for _, axis in rows)
    return CalendarPage(f"{layout.title} · {view.zone.name}", lines, axes, layout.margin, layout.start_of(top))


def _cached_rows(layout: CalendarLayout) -> Callable[[int], CalendarRow]:
    """Rows that the cursor and its runs do not touch are drawn once, and kept from key to key."""
    view = layout.view
    spans = [(*run.window, run.run_after) for run in (view.run, view.second_run) if run] + [
        manual_window(view) or (),
        (view.focus,),
    ]
    rows = [layout.row_of(clamp_instant(instant)) for span in spans for instant in span]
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
    kept = _row_cache(scene)
    if len(kept) > _MAX_CACHED_ROWS:
        kept.clear()

    def block(row: int) -> CalendarRow:
        if row in touched:
            return layout.block(row)
        return kept.get(row) or kept.setdefault(row, layout.block(row))

    return block


@lru_cache(maxsize=2)
def _row_cache(scene: Hashable) -> dict[int, CalendarRow]:
    return {}


def _top_row(layout: CalendarLayout, block: Callable[[int], CalendarRow]) -> int:
    """Scroll as little as keeps the cursor in sight, and if it can be, the start of its window."""
    view, room = layout.view, layout.height
    focus = layout.row_of(view.focus)
    top = None if view.top is None else layout.row_of(view.top)
    if top is not None and view.scrolled:
        return top
    if top is None or not top - 2 <= focus <= top + room:
        top = layout.opening_row(focus)
    opens = layout.row_of(clamp_instant(_earliest(view)))
    top = min(top, opens if focus - layout.reach <= opens <= focus else focus)
    # The rows from the cursor upwards that fit.
    highest, used = focus, len(block(focus).lines)
    while highest > top and (used := used + len(block(highest).divider) + len(block(highest - 1).lines)) <= room:
        highest -= 1
    return highest


def _earliest(view: ExplorerView) -> Instant:
    """Where what is drawn for the cursor begins: at its window's start, or on the day that its run was moved from."""
    if view.trigger:
        window = manual_window(view)
        return window.start if window else view.focus
    if view.run is None:
        return view.focus
    return min([view.run.start, *map(view.prediction.zone.day_start, view.prediction.moved_from(view.run))])


def _legend_height(view: ExplorerView) -> int:
    width, height = view.calendar_room
    return 0 if height < _HEIGHT_FOR_A_LEGEND else 2 if height >= 28 and width < 100 else 1


def _legend_entries(layout: CalendarLayout, drawn: str) -> list[LegendEntry]:
    """Only what is on the page, with what matters most first."""
    days = layout.days
    lanes = (
        [
            LegendEntry(glyphs.WINDOW, StyleName.WINDOW, "A above"),
            LegendEntry(glyphs.WINDOW, StyleName.SECOND, "B below"),
        ]
        if layout.view.second
        else []
    )
    entries = [
        LegendEntry(glyphs.RUN, StyleName.WINDOW, "run"),
        LegendEntry(glyphs.WINDOW, StyleName.WINDOW, "window"),
        LegendEntry(glyphs.MISSED_RUN, StyleName.MUTED, "not caught up"),
        LegendEntry(glyphs.RUNS, StyleName.WINDOW, "several runs"),
        LegendEntry(max(glyphs.DENSITY, key=drawn.count), StyleName.WINDOW, "many runs"),
        LegendEntry(glyphs.MOVED_FROM, StyleName.HOLIDAY, "moved from"),
        LegendEntry(glyphs.TIED_END + glyphs.TIE + glyphs.RUN, StyleName.WINDOW, "delayed"),
        LegendEntry(glyphs.LOGICAL_DATE, StyleName.SELECTED, "logical date"),
        LegendEntry(glyphs.OPENS + glyphs.CLOSES, StyleName.MARKET, f"{days.market} open"),
        LegendEntry(glyphs.OPEN_ROW, StyleName.MARKET, f"{days.market} open"),
        LegendEntry(glyphs.CLOSED, StyleName.HOLIDAY, f"{days.sole} shut" if days.sole else "closed"),
        LegendEntry(glyphs.HOLIDAY, StyleName.HOLIDAY, "holiday"),
        LegendEntry(glyphs.SLIM_HOLIDAY, StyleName.HOLIDAY, "holiday"),
        LegendEntry(glyphs.WEEKEND, StyleName.WEEKEND, "weekend"),
        LegendEntry(glyphs.GAP, StyleName.ERROR, "unread"),
        LegendEntry(glyphs.EARLY, StyleName.WARNING, "early close"),
    ]
    return lanes + [each for each in entries if each.glyph[0] in drawn and not (lanes and each.glyph == glyphs.WINDOW)]
