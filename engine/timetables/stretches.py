"""Consecutive runs held as a whole, so that seeking and counting need not visit each one."""

from abc import ABC, abstractmethod
from bisect import bisect_left

from dagwhen.engine.times.instants import Instant
from dagwhen.engine.times.periods import Period
from dagwhen.engine.timetables.tick_rows import ListedTicks, TickRow
from dagwhen.engine.timetables.windows import RunInfo

Columns = tuple[list[Instant], list[Instant], list[Instant]]
"""The run_afters, window starts and window ends of some runs."""


class Stretch(ABC):
    """One run for each of the first `count` ticks. Both run_after and window start only ever rise."""

    __slots__ = ("count", "ticks")

    def __init__(self, ticks: TickRow, count: int) -> None:
        self.ticks = ticks
        self.count = min(count, len(ticks))

    @abstractmethod
    def info(self, index: int) -> RunInfo: ...

    @abstractmethod
    def columns(self, first: int, stop: int) -> Columns: ...

    def count_before(self, instant: Instant) -> int:
        """How many runs are created before `instant`."""
        return min(self.ticks.count_before(instant), self.count)

    def count_opening_before(self, instant: Instant) -> int:
        """How many windows start before `instant`."""
        return bisect_left(range(self.count), instant, key=lambda index: self.info(index).window.start)


class Lone(Stretch):
    """One run that was asked for on its own."""

    __slots__ = ("_info",)

    def __init__(self, info: RunInfo) -> None:
        super().__init__(ListedTicks((info.run_after,)), 1)
        self._info = info

    def info(self, index: int) -> RunInfo:
        return self._info

    def columns(self, first: int, stop: int) -> Columns:
        return [self._info.run_after], [self._info.window.start], [self._info.window.end]


class Chained(Stretch):
    """Each window opens where the one before closed."""

    __slots__ = ("_opens",)

    def __init__(self, ticks: TickRow, count: int, opens: Instant) -> None:
        super().__init__(ticks, count)
        self._opens = opens

    def _start(self, index: int) -> Instant:
        return self.ticks.at(index - 1) if index else self._opens

    def info(self, index: int) -> RunInfo:
        return RunInfo.closing(self._start(index), self.ticks.at(index))

    def columns(self, first: int, stop: int) -> Columns:
        ends = self.ticks.between(first, stop)
        return ends, [self._start(first), *ends[:-1]], ends

    def count_opening_before(self, instant: Instant) -> int:
        return min(self.ticks.count_before(instant) + (self._opens < instant), self.count)


class Trailing(Stretch):
    """Each window reaches back from its tick by the same period."""

    __slots__ = ("_lookback",)

    def __init__(self, ticks: TickRow, count: int, lookback: Period) -> None:
        super().__init__(ticks, count)
        self._lookback = lookback

    def info(self, index: int) -> RunInfo:
        tick = self.ticks.at(index)
        return RunInfo.closing(self._lookback.before(tick), tick)

    def columns(self, first: int, stop: int) -> Columns:
        ends = self.ticks.between(first, stop)
        return ends, list(map(self._lookback.before, ends)) if self._lookback else ends, ends

    def count_opening_before(self, instant: Instant) -> int:
        if self._lookback.months:
            return super().count_opening_before(instant)
        return self.count_before(instant + self._lookback.elapsed)
