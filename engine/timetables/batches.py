"""Batches of consecutive ticks and runs, which can be counted and indexed without listing each one."""

from abc import ABC, abstractmethod
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Sequence
from copy import copy
from functools import cached_property
from itertools import accumulate
from typing import Protocol, Self

from dagwhen.engine.times.instants import DAY, Day, Instant
from dagwhen.engine.times.periods import Period
from dagwhen.engine.timetables.run_info import RunInfo


class TickSequence(Protocol):
    """Ascending ticks, which can be counted and indexed without being listed."""

    def __len__(self) -> int: ...

    def at(self, index: int) -> Instant: ...

    def between(self, first: int, stop: int) -> list[Instant]: ...

    def count_before(self, instant: Instant) -> int: ...

    def evenly_spaced_until(self, index: int) -> int:
        """An index up to which the ticks keep the spacing that the tick at `index` has from its predecessor."""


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

    def evenly_spaced_until(self, index: int) -> int:
        return len(self) if isinstance(self._ticks, range) else index + 1


class LazyInstants:
    """Ascending instants, each computed on first use."""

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
    """Ticks in groups, each a list of offsets from a base, such as the times of day after each midnight."""

    def __init__(
        self, bases: Sequence[Instant] | LazyInstants, times: Sequence[Sequence[int]], totals: Sequence[int] = ()
    ) -> None:
        self._bases, self._times = bases, times
        self._totals = totals or [0, *accumulate(map(len, times))]
        self._first, self._length = 0, self._totals[-1]
        self._spacing_changes: dict[int, list[int]] = {}

    @classmethod
    def daily(cls, days: Iterable[Day], times: Sequence[Sequence[int]], offset: int) -> Self:
        """Times of day on a list of days, at one UTC offset."""
        return cls([day * DAY - offset for day in days], times)

    @classmethod
    def alike(cls, bases: Sequence[Instant], times: Sequence[int]) -> Self:
        """Groups that all have the same offsets."""
        return cls(bases, [times] * len(bases), range(0, len(bases) * len(times) + 1, len(times)))

    def part(self, after: Instant, stop: Instant) -> Self:
        """The ticks after `after` and before `stop`."""
        part = copy(self)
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
    def _is_uniform(self) -> bool:
        """Whether the spacing is the same all day, and across midnight."""
        bases, times = self._bases, self._times[0]
        if isinstance(bases, LazyInstants) or DAY % len(times) or any(each is not times for each in self._times):
            return False
        daily = isinstance(bases, range) or bases == list(range(bases[0], bases[-1] + 1, DAY))
        return daily and times == list(range(times[0], times[0] + DAY, DAY // len(times)))

    def evenly_spaced_until(self, index: int) -> int:
        if index and self._is_uniform:
            return self._length
        row, column = self._locate(index)
        times = self._times[row]
        if column == 0:
            return index + 1
        # Days share their lists of times, so compute this once per list. `_times` keeps each list alive.
        if id(times) not in self._spacing_changes:
            self._spacing_changes[id(times)] = [
                *(at for at in range(2, len(times)) if times[at] + times[at - 2] != 2 * times[at - 1]),
                len(times),
            ]
        changes = self._spacing_changes[id(times)]
        return index + changes[bisect_right(changes, column)] - column


RunColumns = tuple[list[Instant], list[Instant], list[Instant]]
"""The run_after values, window starts and window ends of consecutive runs."""


class RunBatch(ABC):
    """Consecutive runs, one for each of the first `count` ticks. Their run_after and window start both ascend."""

    is_contiguous = False  # Whether each window is known to start where the previous one ended.

    def __init__(self, ticks: TickSequence, count: int) -> None:
        self.ticks = ticks
        self.count = min(count, len(ticks))

    @abstractmethod
    def info(self, index: int) -> RunInfo: ...

    @abstractmethod
    def columns(self, first: int, stop: int) -> RunColumns: ...

    def count_before(self, instant: Instant) -> int:
        """How many runs are created before `instant`."""
        return min(self.ticks.count_before(instant), self.count)

    def count_starting_before(self, instant: Instant) -> int:
        """How many windows start before `instant`."""
        return bisect_left(range(self.count), instant, key=lambda index: self.info(index).window.start)


class SingleRun(RunBatch):
    """A batch of one run, from a single call of `next_dagrun_info`."""

    def __init__(self, info: RunInfo) -> None:
        super().__init__(ListedTicks((info.run_after,)), 1)
        self._info = info

    def info(self, index: int) -> RunInfo:
        return self._info

    def columns(self, first: int, stop: int) -> RunColumns:
        return [self._info.run_after], [self._info.window.start], [self._info.window.end]


class ContiguousBatch(RunBatch):
    """Runs whose windows each start where the previous one ended."""

    is_contiguous = True

    def __init__(self, ticks: TickSequence, count: int, first_start: Instant) -> None:
        super().__init__(ticks, count)
        self._first_start = first_start

    def _start(self, index: int) -> Instant:
        return self.ticks.at(index - 1) if index else self._first_start

    def info(self, index: int) -> RunInfo:
        return RunInfo.closing(self._start(index), self.ticks.at(index))

    def columns(self, first: int, stop: int) -> RunColumns:
        ends = self.ticks.between(first, stop)
        return ends, [self._start(first), *ends[:-1]], ends

    def count_starting_before(self, instant: Instant) -> int:
        return min(self.ticks.count_before(instant) + (self._first_start < instant), self.count)


class LookbackBatch(RunBatch):
    """Runs whose windows all reach back from their tick by the same period."""

    def __init__(self, ticks: TickSequence, count: int, lookback: Period) -> None:
        super().__init__(ticks, count)
        self._lookback = lookback

    def info(self, index: int) -> RunInfo:
        tick = self.ticks.at(index)
        return RunInfo.closing(self._lookback.before(tick), tick)

    def columns(self, first: int, stop: int) -> RunColumns:
        ends = self.ticks.between(first, stop)
        return ends, list(map(self._lookback.before, ends)) if self._lookback else ends, ends

    def count_starting_before(self, instant: Instant) -> int:
        if self._lookback.months:
            return super().count_starting_before(instant)
        return self.count_before(instant + self._lookback.elapsed)
