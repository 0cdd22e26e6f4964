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
    """The columns are divided into groups, such as days. Runs are counted per group."""

    edges: tuple[Instant, ...]  # The instant at which each column starts, and finally the one at which the last ends.
    starts: tuple[int, ...]  # The first column of each group, and finally the width.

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
        """The column that contains the instant: -1 if it is before the axis, and `width` if it is after."""
        return bisect_right(self.edges, instant) - 1

    def holds(self, instant: Instant) -> bool:
        return self.edges[0] <= instant < self.edges[-1]

    def touches(self, start: Instant, end: Instant) -> bool:
        return start < self.edges[-1] and end >= self.edges[0]


def split_evenly(width: int, parts: int) -> tuple[int, ...]:
    """Split `width` as evenly as possible, with at least one column for each part."""
    width = max(width, parts)
    return tuple(width * (part + 1) // parts - width * part // parts for part in range(parts))


@lru_cache(maxsize=128)
def days_axis(zone: Zone, first: Day, widths: tuple[int, ...]) -> TimeAxis:
    """An axis with one group per day, of the given widths."""
    return TimeAxis.over([zone.day_start(day) for day in range(first, first + len(widths) + 1)], widths)


@lru_cache(maxsize=128)
def clock_axis(zone: Zone, day: Day, width: int) -> TimeAxis:
    """An axis for one day in wall-clock time, so that 09:00 is in the same column on a day when the clocks change."""
    start, stop = zone.day_start(day), zone.day_start(day + 1)
    if stop - start == DAY:
        return TimeAxis.over([start, stop], [width])
    inner = (zone.candidate_instants(day * DAY + DAY * column // width)[0] for column in range(width - 1, 0, -1))
    # A time that the clocks skip resolves to a later one, so its columns are made to cover no time.
    backwards = accumulate(inner, min, initial=stop)
    return TimeAxis((start, *(max(edge, start) for edge in reversed(list(backwards)))), (0, width))


def hour_columns(width: int) -> dict[int, int]:
    """The hours that there is room to label on a `clock_axis` of this width, and their columns."""
    step = next((step for step in (1, 2, 3, 6) if step * width >= 5 * 24), 12)
    return {hour: hour * width // 24 for hour in range(0, 24, step)}


def hour_ruler(width: int) -> CellRow:
    cells = CellRow(width)
    columns = hour_columns(width)
    for hour, column in columns.items():
        cells.put(column, f"{hour:02}:00" if width >= 8 * len(columns) else f"{hour:02}", StyleName.MUTED)
    return cells


def day_ruler(axis: TimeAxis, zone: Zone, *, weekdays: bool = True) -> CellRow:
    """Labels for a `days_axis`: as much of each date as fits, or only every fifth date if the days are narrow."""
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


def pointer(axis: TimeAxis, instant: Instant, glyph: str, text: str, style: StyleName) -> CellRow:
    cells = CellRow(axis.width)
    if axis.holds(instant):
        cells.flag(axis.column(instant), glyph, text, style)
    return cells


def bracket(axis: TimeAxis, start: Instant, end: Instant, label: str, style: StyleName) -> CellRow:
    """Draw ╰── label ──╯. A label that does not fit inside goes beside it."""
    cells = CellRow(axis.width)
    first, last = axis.column(start), axis.column(end)
    if first == last:
        return pointer(axis, start, "╵", label, style)
    cells.fill(first, last, "─", style)
    cells.put(first, "╰", style)
    cells.put(last, "╯", style)
    if not cells.label(first + 1, last, [f" {label} ", label], style) and 0 <= last < axis.width:
        cells.put(last + 2 if last + 2 + len(label) <= axis.width else first - 1 - len(label), label, style)
    return cells


def draw_connector(cells: CellRow, column: int, far: int, glyph: str, style: StyleName) -> None:
    """Draw ╰┄┄┄● or ●┄┄┄╯ from `column` to a glyph at `far`. Either end may be outside the row."""
    cells.fill(min(column, far), max(column, far), glyphs.CONNECTOR, style)
    cells.put(column, "╰" if column < far else "╯", style)
    cells.put(far, glyph, style)
