"""Many ticks in a row, which can be counted and indexed without being listed."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import Protocol

from dagwhen.engine.times.instants import DAY, Day, Instant, Wall


class TickRow(Protocol):
    def __len__(self) -> int: ...

    def at(self, index: int) -> Instant: ...

    def between(self, first: int, stop: int) -> list[Instant]: ...

    def count_before(self, instant: Instant) -> int: ...

    def evenly_until(self, index: int) -> int:
        """An index up to which each tick is as far from the one before as the tick at `index` is."""


class ListedTicks:
    def __init__(self, ticks: Sequence[Instant]) -> None:
        self._ticks = ticks

    def __len__(self) -> int:
        return len(self._ticks)

    def at(self, index: int) -> Instant:
        return self._ticks[index]

    def between(self, first: int, stop: int) -> list[Instant]:
        return list(self._ticks[first:stop])

    def count_before(self, instant: Instant) -> int:
        return bisect_left(self._ticks, instant)

    def evenly_until(self, index: int) -> int:
        return len(self) if isinstance(self._ticks, range) else index + 1


class DayTicks:
    """Times of day on a list of days, at one UTC offset: those after `after` and before `stop`."""

    def __init__(self, days: list[Day], times: list[list[int]], offset: int, after: Wall, stop: Wall) -> None:
        self._days, self._times, self._offset = days, times, offset
        self._totals = [0, *accumulate(map(len, times))]
        self._first = self._rank(after + 1)
        self._length = max(0, self._rank(stop) - self._first)
        self._pace_changes: dict[int, list[int]] = {}

    def _rank(self, wall: Wall) -> int:
        day, time = divmod(wall, DAY)
        row = bisect_left(self._days, day)
        today = row < len(self._days) and self._days[row] == day
        return self._totals[row] + (bisect_left(self._times[row], time) if today else 0)

    def _locate(self, index: int) -> tuple[int, int]:
        row = bisect_right(self._totals, self._first + index) - 1
        return row, self._first + index - self._totals[row]

    def __len__(self) -> int:
        return self._length

    def at(self, index: int) -> Instant:
        row, column = self._locate(index)
        return self._days[row] * DAY + self._times[row][column] - self._offset

    def between(self, first: int, stop: int) -> list[Instant]:
        ticks: list[Instant] = []
        row, column = self._locate(first)
        while (wanted := stop - first - len(ticks)) > 0:
            midnight = self._days[row] * DAY - self._offset
            ticks += [midnight + time for time in self._times[row][column : column + wanted]]
            row, column = row + 1, 0
        return ticks

    def count_before(self, instant: Instant) -> int:
        return min(max(self._rank(instant + self._offset) - self._first, 0), self._length)

    def evenly_until(self, index: int) -> int:
        row, column = self._locate(index)
        times = self._times[row]
        if column == 0:
            return index + 1
        # Days share their lists of times, so this is worked out once for all of them.
        if id(times) not in self._pace_changes:
            self._pace_changes[id(times)] = [
                *(at for at in range(2, len(times)) if times[at] + times[at - 2] != 2 * times[at - 1]),
                len(times),
            ]
        changes = self._pace_changes[id(times)]
        return index + changes[bisect_right(changes, column)] - column
