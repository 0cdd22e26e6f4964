"""A time axis, which maps columns to instants, and the rulers, pointers and brackets drawn along it."""

from bisect import bisect_right
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import NamedTuple, Self

from dagwhen.engine.times.formatting import WEEKDAYS
from dagwhen.engine.times.instants import DAY, HOUR, Day, Instant, date_of
from dagwhen.engine.times.zones import Zone
from dagwhen.tui.widgets import glyphs
from dagwhen.tui.widgets.styled_text import CellRow, StyledLine, StyleName, TextSpan


class TimeAxis(NamedTuple):
    """Its columns come in groups, such as days, by which runs are counted."""

    edges: tuple[Instant, ...]  # One more than there are columns.
    starts: tuple[int, ...]  # Each group's first column, and then the width.

    @classmethod
    def over(cls, boundaries: Sequence[Instant], widths: Sequence[int]) -> Self:
        groups = zip(pairwise(boundaries), widths, strict=True)
        edges = [start + (stop - start) * column // width for (start, stop), width in groups for column in range(width)]
        return cls((*edges, boundaries[-1]), (0, *accumulate(widths)))

    @classmethod
    def at(cls, instant: Instant) -> Self:
        return cls((instant, instant + 1), (0, 1))

    @property
    def width(self) -> int:
        return len(self.edges) - 1

    @property
    def groups(self) -> list[range]:
        return [range(first, stop) for first, stop in pairwise(self.starts)]

    def column(self, instant: Instant) -> int:
        """-1 before the axis, and `width` after it."""
        return bisect_right(self.edges, instant) - 1

    def holds(self, instant: Instant) -> bool:
        return self.edges[0] <= instant < self.edges[-1]

    def touches(self, start: Instant, end: Instant) -> bool:
        return start < self.edges[-1] and end >= self.edges[0]


def split_evenly(width: int, parts: int) -> tuple[int, ...]:
    """`width` split as evenly as can be, with at least a column for each part."""
    width = max(width, parts)
    return tuple(width * (part + 1) // parts - width * part // parts for part in range(parts))


@lru_cache(maxsize=128)
def days_axis(zone: Zone, first: Day, widths: tuple[int, ...]) -> TimeAxis:
    """A group for each day, of these widths."""
    return TimeAxis.over([zone.day_start(day) for day in range(first, first + len(widths) + 1)], widths)


@lru_cache(maxsize=128)
def clock_axis(zone: Zone, day: Day, width: int) -> TimeAxis:
    """One day by the wall clock, so that 09:00 has the same column on the day that the clocks change."""
    start, stop = zone.day_start(day), zone.day_start(day + 1)
    if stop - start == DAY:
        return TimeAxis.over([start, stop], [width])
    inner = (zone.passes(day * DAY + DAY * column // width)[0] for column in range(width - 1, 0, -1))
    # A skipped time reads as a later one. Its columns are left with no time at all.
    backwards = accumulate(inner, min, initial=stop)
    return TimeAxis((start, *(max(edge, start) for edge in reversed(list(backwards)))), (0, width))


def hour_columns(width: int) -> dict[int, int]:
    """The hours that a `clock_axis` of this width has room to name, each with its column."""
    step = next((step for step in (1, 2, 3, 6) if step * width >= 5 * 24), 12)
    return {hour: hour * width // 24 for hour in range(0, 24, step)}


def hour_ruler(width: int) -> CellRow:
    cells = CellRow(width)
    columns = hour_columns(width)
    for hour, column in columns.items():
        cells.put(column, f"{hour:02}:00" if width >= 8 * len(columns) else f"{hour:02}", StyleName.MUTED)
    return cells


def day_ruler(axis: TimeAxis, zone: Zone, *, weekdays: bool = True) -> CellRow:
    """For a `days_axis`: as much of each date as fits, or else every fifth."""
    cells, room = CellRow(axis.width), min(map(len, axis.groups))
    for columns in axis.groups:
        date = date_of(zone.day(axis.edges[columns.start] + HOUR))
        if room >= 7 and weekdays:
            cells.put(columns.start, f"{WEEKDAYS[date.weekday()][:3]} {date.day}", StyleName.MUTED)
        elif room >= 3 or date.day == 1 or date.day % 5 == 0:
            cells.put(columns.start, str(date.day), StyleName.MUTED)
    return cells


def divider(title: str, width: int) -> StyledLine:
    return TextSpan(f" {title} "[:width], StyleName.MONTH), TextSpan("─" * (width - len(title) - 2), StyleName.RULE)


def pointer(axis: TimeAxis, instant: Instant, glyph: str, text: str, ink: StyleName) -> CellRow:
    cells = CellRow(axis.width)
    if axis.holds(instant):
        cells.flag(axis.column(instant), glyph, text, ink)
    return cells


def bracket(axis: TimeAxis, start: Instant, end: Instant, label: str, ink: StyleName) -> CellRow:
    """╰── label ──╯, with the label beside it where it does not fit inside."""
    cells = CellRow(axis.width)
    first, last = axis.column(start), axis.column(end)
    if first == last:
        return pointer(axis, start, "╵", label, ink)
    cells.fill(first, last, "─", ink)
    cells.put(first, "╰", ink)
    cells.put(last, "╯", ink)
    if not cells.label(first + 1, last, [f" {label} ", label], ink) and 0 <= last < axis.width:
        cells.put(last + 2 if last + 2 + len(label) <= axis.width else first - 1 - len(label), label, ink)
    return cells


def draw_connector(cells: CellRow, column: int, far: int, glyph: str, ink: StyleName) -> None:
    """╰┄┄┄● or ●┄┄┄╯: from under `column` to a glyph at `far`. Either may be off the line."""
    cells.fill(min(column, far), max(column, far), glyphs.TIE, ink)
    cells.put(column, "╰" if column < far else "╯", ink)
    cells.put(far, glyph, ink)
