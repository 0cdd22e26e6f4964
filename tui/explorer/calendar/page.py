"""The part of the endless calendar that is in sight."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from dagwhen.engine.times.instants import DAWN, HORIZON, Instant, within_limits
from dagwhen.tui.drawing import glyphs
from dagwhen.tui.drawing.ink import Ink, Line, Span
from dagwhen.tui.explorer.calendar.cells import Axis
from dagwhen.tui.explorer.calendar.day import DayView
from dagwhen.tui.explorer.calendar.layout import Block, Layout
from dagwhen.tui.explorer.calendar.weeks import Weeks
from dagwhen.tui.explorer.calendar.year import Year
from dagwhen.tui.explorer.state import View, Zoom

_LAYOUTS: dict[Zoom, type[Layout]] = {Zoom.WEEKS: Weeks, Zoom.YEAR: Year, Zoom.DAY: DayView}
_HEIGHT_FOR_A_LEGEND = 18


class Page(NamedTuple):
    title: str = ""
    lines: tuple[Line, ...] = ()
    axes: tuple[Axis | None, ...] = ()  # One for each line.
    margin: int = 0
    top: Instant | None = None

    def time_at(self, x: int, y: int) -> tuple[Instant, Instant] | None:
        axis, column = self.axes[y] if 0 <= y < len(self.axes) else None, x - self.margin
        return (axis.edges[column], axis.edges[column + 1]) if axis and 0 <= column < axis.width else None


def layout_for(view: View) -> Layout:
    return _LAYOUTS[view.zoom](view)


def lay_out(view: View) -> Page:
    layout = layout_for(view)
    header = [layout.header] if layout.height > 3 else []
    legend = [_legend(layout)] if layout.height >= _HEIGHT_FOR_A_LEGEND else []
    room = max(layout.height - len(header) - len(legend), 0)
    block = cache(layout.block)
    top = max(_top_row(layout, block, room), layout.row_of(DAWN))

    lines: list[Line] = []
    axes: list[Axis | None] = []
    for row in range(top, min(top + room, layout.row_of(HORIZON - 1) + 1)):
        # A week's dates are no use without its bars.
        if len(lines) >= room - (bool(lines) and len(block(row).lines) > 2):
            break
        lines += block(row).lines
        axes += [block(row).axis] * len(block(row).lines)
    body = (lines + [()] * room)[:room]
    title = f"{layout.title} · {view.zone.name}"
    return Page(
        title, (*header, *body, *legend), (*[None] * len(header), *axes[:room]), layout.margin, layout.start_of(top)
    )


def _top_row(layout: Layout, block: Callable[[int], Block], room: int) -> int:
    """Scroll as little as keeps the cursor in sight, and if it can be, the start of its window."""
    view = layout.view
    focus = layout.row_of(view.focus)
    top = None if view.top is None else layout.row_of(view.top)
    if top is not None and view.scrolled:
        return top
    if top is None or not top - 2 <= focus <= top + room:
        top = layout.opening_row(focus)
    window = getattr(view.manual, "window", None) if view.trigger else view.run and view.run.window
    opens = layout.row_of(within_limits(window.start)) if window else focus
    top = min(top, opens if focus - 2 <= opens <= focus else focus)
    # The rows from the cursor upwards that fit.
    highest, used = focus, len(block(focus).lines)
    while highest > top and (used := used + len(block(highest - 1).lines)) <= room:
        highest -= 1
    return highest


def _legend(layout: Layout) -> Line:
    view = layout.view
    items = [(glyphs.WINDOW, "A", Ink.WINDOW), (glyphs.WINDOW, "B", Ink.SECOND)] if view.second else []
    items += [(glyphs.RUN, "run", Ink.WINDOW), (glyphs.LOGICAL_DATE, "logical date", Ink.SELECTED)]
    if view.forecast.settings.kind.trading_days:
        items += [(glyphs.HOLIDAY, "holiday", Ink.HOLIDAY), (glyphs.WEEKEND, "weekend", Ink.WEEKEND)]
    if layout.days:
        items += [(glyphs.CLOSED, "closed", Ink.HOLIDAY), (glyphs.EARLY, "early close", Ink.WARNING)]
    items += [] if view.second else [(glyphs.WINDOW, "window", Ink.WINDOW)]
    if not view.forecast.settings.restriction.catchup:
        items.append((glyphs.MISSED_RUN, "not caught up", Ink.MUTED))
    spans, used = [], 0
    for glyph, meaning, ink in items:
        if (used := used + len(meaning) + 4) > layout.width:
            break
        spans += [Span(f" {glyph} ", ink), Span(f"{meaning} ", Ink.MUTED)]
    return tuple(spans)
