"""A time axis: which instants each column of a line stands for."""

from bisect import bisect_right
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import NamedTuple, Self

from dagwhen.engine.times.instants import DAY, Day, Instant
from dagwhen.engine.times.zones import Zone


class Axis(NamedTuple):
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


def shares(width: int, parts: int) -> tuple[int, ...]:
    """`width` split as evenly as can be, with at least a column for each part."""
    width = max(width, parts)
    return tuple(width * (part + 1) // parts - width * part // parts for part in range(parts))


@lru_cache(maxsize=128)
def days_axis(zone: Zone, first: Day, widths: tuple[int, ...]) -> Axis:
    """A group for each day, of these widths."""
    return Axis.over([zone.day_start(day) for day in range(first, first + len(widths) + 1)], widths)


@lru_cache(maxsize=128)
def clock_axis(zone: Zone, day: Day, width: int) -> Axis:
    """One day by the wall clock, so that 09:00 has the same column on the day that the clocks change."""
    start, stop = zone.day_start(day), zone.day_start(day + 1)
    if stop - start == DAY:
        return Axis.over([start, stop], [width])
    inner = (zone.passes(day * DAY + DAY * column // width)[0] for column in range(width - 1, 0, -1))
    # A skipped time reads as a later one. Its columns are left with no time at all.
    backwards = accumulate(inner, min, initial=stop)
    return Axis((start, *(max(edge, start) for edge in reversed(list(backwards)))), (0, width))
