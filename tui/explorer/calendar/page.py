"""Lays out the visible part of the calendar, with its legend and the table of runs."""

from collections.abc import Callable, Hashable
from functools import cache, lru_cache
from itertools import pairwise
from typing import NamedTuple

from dagwhen.engine.prediction import Prediction
from dagwhen.engine.times.instants import EPOCH, HORIZON, HOUR, MINUTE, Instant, clamp_instant
from dagwhen.tui.explorer.calendar.day import DayLayout, HourLayout
from dagwhen.tui.explorer.calendar.layout import CalendarLayout, CalendarRow, manual_window
from dagwhen.tui.explorer.calendar.outcome_marks import outcome_legend
from dagwhen.tui.explorer.calendar.run_table import run_table, table_height
from dagwhen.tui.explorer.calendar.weeks import WeeksLayout
from dagwhen.tui.explorer.calendar.year import YearLayout
from dagwhen.tui.explorer.view import CalendarZoom, ExplorerView
from dagwhen.tui.widgets import glyphs
from dagwhen.tui.widgets.formatting import LegendEntry, format_moment, legend
from dagwhen.tui.widgets.styled_text import StyledLine, StyleName, text_of
from dagwhen.tui.widgets.time_axis import TimeAxis

_HEIGHT_FOR_A_HEADER, _HEIGHT_FOR_A_LEGEND = 4, 8
_MAX_CACHED_ROWS = 500
_SAMPLE = 24  # The number of runs on each side of now from which a schedule's frequency is estimated.


class CalendarPage(NamedTuple):
    title: str = ""
    lines: tuple[StyledLine, ...] = ()
    axes: tuple[TimeAxis | None, ...] = ()  # The time axis of each line, if it has one.
    margin: int = 0
    top: Instant | None = None

    def time_at(self, x: int, y: int) -> tuple[Instant, Instant] | None:
        """The time range that a cell covers. Every cell in a line of the run table stands for that run's creation."""
        axis = self.axes[y] if 0 <= y < len(self.axes) else None
        column = x - self.margin if axis and axis.width > 1 else 0
        return (axis.edges[column], axis.edges[column + 1]) if axis and 0 <= column < axis.width else None


def layout_for(view: ExplorerView) -> CalendarLayout:
    """The layout for the view's zoom, with the height that the header, legend and run table leave."""
    room = view.calendar_size
    height = room.height - table_height(room) - (room.height >= _HEIGHT_FOR_A_HEADER) - _legend_height(view)
    if view.zoom is CalendarZoom.WEEKS:
        return WeeksLayout(view, height)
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
    draw_row, room = cache(_cached_rows(layout)), layout.height
    top = max(_top_row(layout, draw_row), layout.row_of(EPOCH))
    body: list[tuple[StyledLine, TimeAxis | None]] = []
    for row in range(top, min(top + room, layout.row_of(HORIZON - 1) + 1)):
        divider = draw_row(row).divider if body else ()
        if body and len(body) + len(divider) + draw_row(row).least > room:
            break
        body += [*((line, None) for line in divider), *((line, draw_row(row).axis) for line in draw_row(row).lines)]
    body = (body + [((), None)] * room)[:room]

    header = [(layout.header(top), None)] if view.calendar_size.height >= _HEIGHT_FOR_A_HEADER else []
    entries = _legend_entries(layout, "".join(text_of(line) for line, _ in body))
    below: list[tuple[StyledLine, TimeAxis | None]] = [
        (line, None) for line in legend(entries, layout.width, _legend_height(view))
    ]
    if height := table_height(view.calendar_size):
        below += [(line, None if due is None else TimeAxis.at(due)) for line, due in run_table(view, height)]
    rows = [*header, *body, *below]
    lines, axes = tuple(line for line, _ in rows), tuple(axis for _, axis in rows)
    title = f"{layout.title} · {view.zone.name}{_history_label(view)}"
    return CalendarPage(title, lines, axes, layout.margin, layout.start_of(top))


def _history_label(view: ExplorerView) -> str:
    if view.outcomes is None or view.outcomes.known is None:
        return ""
    until, zone = min(view.outcomes.known.until, view.outcomes.now) // MINUTE * MINUTE, view.zone
    form = "{weekday} {clock}" if zone.day(until) == zone.day(view.now) else "{day} {month} {clock}"
    return f" · history to {format_moment(until, zone, form)}"


def _cached_rows(layout: CalendarLayout) -> Callable[[int], CalendarRow]:
    """`layout.draw_row`, with a cache of the rows that the cursor and its runs do not affect."""
    view = layout.view
    spans = [(*run.window, run.run_after) for run in (view.run, view.second_run) if run] + [
        manual_window(view) or (),
        (*(view.other_run.window or ()), view.other_run.due) if view.other_run else (),
        (view.focus,),
    ]
    rows = [layout.row_of(clamp_instant(instant)) for span in spans for instant in span]
    touched = range(min(rows), max(rows) + 1)
    # The offset is part of the key because hour rows are aligned to the zone's offset at the cursor.
    rendered = (
        view.prediction,
        view.second,
        view.outcomes,
        view.second_outcomes,
        view.zone,
        view.zone.offset(view.focus),
        view.zoom,
        view.calendar_size,
        view.now,
    )
    kept = _row_cache(rendered)
    if len(kept) > _MAX_CACHED_ROWS:
        kept.clear()

    def draw_row(row: int) -> CalendarRow:
        if row in touched:
            return layout.draw_row(row)
        return kept.get(row) or kept.setdefault(row, layout.draw_row(row))

    return draw_row


@lru_cache(maxsize=2)
def _row_cache(rendered: Hashable) -> dict[int, CalendarRow]:
    return {}


def _top_row(layout: CalendarLayout, draw_row: Callable[[int], CalendarRow]) -> int:
    """Scroll as little as possible to keep the cursor visible and, if it fits, the start of its window."""
    view, room = layout.view, layout.height
    focus = layout.row_of(view.focus)
    top = None if view.top is None else layout.row_of(view.top)
    if top is not None and view.scrolled:
        return top
    if top is None or not top - 2 <= focus <= top + room:
        top = layout.initial_top_row(focus)
    opens = layout.row_of(clamp_instant(_earliest(view)))
    top = min(top, opens if focus - layout.max_rows_back <= opens <= focus else focus)
    # Add rows above the cursor while they fit.
    highest, used = focus, len(draw_row(focus).lines)
    while highest > top and (used := used + len(draw_row(highest).divider) + len(draw_row(highest - 1).lines)) <= room:
        highest -= 1
    return highest


def _earliest(view: ExplorerView) -> Instant:
    """The earliest instant drawn for the cursor: its window's start, or the day that its run was moved from."""
    if view.trigger:
        window = manual_window(view)
        return window.start if window else view.focus
    if view.run is None:
        return view.focus
    return min([view.run.start, *map(view.prediction.zone.day_start, view.prediction.moved_from(view.run))])


def _legend_height(view: ExplorerView) -> int:
    width, height = view.calendar_size
    return 0 if height < _HEIGHT_FOR_A_LEGEND else 2 if height >= 28 and width < 100 else 1


def _legend_entries(layout: CalendarLayout, drawn: str) -> list[LegendEntry]:
    """Entries for the glyphs that are on the page, most important first."""
    days = layout.days
    sides = (
        [
            LegendEntry(glyphs.WINDOW, StyleName.WINDOW, "A above"),
            LegendEntry(glyphs.WINDOW, StyleName.SIDE_B, "B below"),
        ]
        if layout.view.second
        else []
    )
    outcomes = layout.view.outcomes or layout.view.second_outcomes
    no_run = LegendEntry(glyphs.MISSED_WINDOW + glyphs.NO_RUN, StyleName.MUTED, "no run known")
    entries = [
        *(outcome_legend(outcomes) if outcomes else ()),
        LegendEntry(glyphs.RUN, StyleName.WINDOW, "run"),
        LegendEntry(glyphs.WINDOW, StyleName.WINDOW, "window"),
        no_run if outcomes else LegendEntry(glyphs.MISSED_RUN, StyleName.MUTED, "not caught up"),
        LegendEntry(glyphs.RUNS, StyleName.WINDOW, "several runs"),
        LegendEntry(max(glyphs.DENSITY, key=drawn.count), StyleName.WINDOW, "many runs"),
        LegendEntry(glyphs.MOVED_FROM, StyleName.HOLIDAY, "moved from"),
        LegendEntry(glyphs.CONNECTED_END + glyphs.CONNECTOR + glyphs.RUN, StyleName.WINDOW, "delayed"),
        LegendEntry(glyphs.LOGICAL_DATE, StyleName.SELECTED, "logical date"),
        LegendEntry(glyphs.OPENS + glyphs.CLOSES, StyleName.MARKET, f"{days.market} open"),
        LegendEntry(glyphs.OPEN_ROW, StyleName.MARKET, f"{days.market} open"),
        LegendEntry(
            glyphs.CLOSED, StyleName.HOLIDAY, f"{days.only_calendar} closed" if days.only_calendar else "closed"
        ),
        LegendEntry(glyphs.HOLIDAY, StyleName.HOLIDAY, "holiday"),
        LegendEntry(glyphs.SLIM_HOLIDAY, StyleName.HOLIDAY, "holiday"),
        LegendEntry(glyphs.WEEKEND, StyleName.WEEKEND, "weekend"),
        LegendEntry(glyphs.GAP, StyleName.ERROR, "unread"),
        LegendEntry(glyphs.EARLY, StyleName.WARNING, "early close"),
    ]
    if outcomes and layout.view.zoom is not CalendarZoom.YEAR and glyphs.NO_RUN in drawn:
        drawn += glyphs.MISSED_WINDOW  # A trigger has no window to draw. In a year, an empty day has the same dot.
    return sides + [each for each in entries if each.glyph[0] in drawn and not (sides and each.glyph == glyphs.WINDOW)]
