"""Many ticks in a row, which can be counted and indexed without being listed."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import accumulate
from typing import Protocol, Self

from dagwhen.engine.times.instants import DAY, Day, Instant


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


class LazyInstants:
    """Rising instants, each worked out when it is first wanted."""

    def __init__(self, count: int, instant_at: Callable[[int], Instant]) -> None:
        self._known: list[Instant | None] = [None] * count
        self._instant_at = instant_at

    def __len__(self) -> int:
        return len(self._known)

    def __getitem__(self, index: int) -> Instant:
        if (instant := self._known[index]) is None:
            instant = self._known[index] = self._instant_at(index)
        return instant


class GroupedTicks:
    """Groups of ticks, each a list of times after a base, such as the times of day after each midnight."""

    def __init__(
        self, bases: Sequence[Instant] | LazyInstants, times: Sequence[Sequence[int]], totals: Sequence[int] = ()
    ) -> None:
        self._bases, self._times = bases, times
        self._totals = totals or [0, *accumulate(map(len, times))]
        self._first, self._length = 0, self._totals[-1]
        self._pace_changes: dict[int, list[int]] = {}

    @classmethod
    def daily(cls, days: Iterable[Day], times: Sequence[Sequence[int]], offset: int) -> Self:
        """Times of day on a list of days, at one UTC offset."""
        return cls([day * DAY - offset for day in days], times)

    @classmethod
    def alike(cls, bases: Sequence[Instant], times: Sequence[int]) -> Self:
        """The same times after each base."""
        return cls(bases, [times] * len(bases), range(0, len(bases) * len(times) + 1, len(times)))

    def part(self, after: Instant, stop: Instant) -> Self:
        """Those after `after` and before `stop`."""
        part = object.__new__(type(self))
        vars(part).update(vars(self))
        part._first = self._rank(after + 1)
        part._length = max(0, self._rank(stop) - part._first)
        return part

    def _rank(self, instant: Instant) -> int:
        row = bisect_left(self._bases, instant) - 1
        return 0 if row < 0 else self._totals[row] + bisect_left(self._times[row], instant - self._bases[row])

    def group_of(self, index: int) -> int:
        return bisect_right(self._totals, self._first + index) - 1

    def _locate(self, index: int) -> tuple[int, int]:
        row = self.group_of(index)
        return row, self._first + index - self._totals[row]

    def __len__(self) -> int:
        return self._length

    def at(self, index: int) -> Instant:
        row, column = self._locate(index)
        return self._bases[row] + self._times[row][column]

    def between(self, first: int, stop: int) -> list[Instant]:
        ticks: list[Instant] = []
        row, column = self._locate(first)
        while (wanted := stop - first - len(ticks)) > 0:
            base = self._bases[row]
            ticks += [base + time for time in self._times[row][column : column + wanted]]
            row, column = row + 1, 0
        return ticks

    def count_before(self, instant: Instant) -> int:
        return min(max(self._rank(instant) - self._first, 0), self._length)

    @cached_property
    def _round_the_clock(self) -> bool:
        """Whether the pace is the same all day, and from each day into the next."""
        bases, times = self._bases, self._times[0]
        if isinstance(bases, LazyInstants) or DAY % len(times) or any(each is not times for each in self._times):
            return False
        daily = isinstance(bases, range) or bases == list(range(bases[0], bases[-1] + 1, DAY))
        return daily and times == list(range(times[0], times[0] + DAY, DAY // len(times)))

    def evenly_until(self, index: int) -> int:
        if index and self._round_the_clock:
            return self._length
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
