"""Runs that are created some time after their windows end."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass

from dagwhen.engine.calendars.delay import Delay
from dagwhen.engine.times.instants import Instant
from dagwhen.engine.times.restriction import Restriction
from dagwhen.engine.timetables.protocol import RunInfo, Timetable, Window
from dagwhen.engine.timetables.readings import CloseToClose, IntervalReading
from dagwhen.engine.timetables.stretches import Chained, Columns, Stretch
from dagwhen.engine.timetables.tick_rows import TickRow
from dagwhen.engine.timetables.ticks.cuts import CutTicks


@dataclass(frozen=True)
class Delayed(Timetable):
    windows: IntervalReading
    delay: Delay

    @property
    def _cuts(self) -> CutTicks:
        assert isinstance(self.windows.ticks, CutTicks)
        return self.windows.ticks

    @property
    def description(self) -> str:
        return (
            f"A window ends {self._cuts.description}, and starts where the one before ended. "
            f"Its run is created {self.delay.words(self._cuts.zone)}."
        )

    def _due(self, end: Instant) -> Instant | None:
        cuts = self._cuts
        due = self.delay.due(end, cuts.day_of(end), cuts.days.open, cuts.zone)
        return None if due is None else max(due, end)

    def _created(self, end: Instant) -> Instant:
        if (due := self._due(end)) is None:
            raise self._cuts.outside(begins=False)
        return due

    def next_dagrun_info(
        self, last_automated_data_interval: Window | None, restriction: Restriction, now: Instant
    ) -> RunInfo | None:
        last = last_automated_data_interval
        if not restriction.catchup and (last is None or not isinstance(self.windows, CloseToClose)):
            now = self._last_end_due(now, restriction.earliest)
        info = self.windows.next_dagrun_info(last, restriction, now)
        return info and RunInfo(self._created(info.window.end), info.window)

    def _last_end_due(self, now: Instant, earliest: Instant | None) -> Instant:
        """What the windows take for now, with catchup off: the end of the last one whose run is due.

        Airflow asks afresh at every parse, so by the real clock it would drop each run while it waited for it.
        """
        if earliest is not None and earliest >= now:
            return now
        end = self._cuts.at_or_before(now - (self.delay.time if self.delay.open_days is None else 0))
        while (earliest is None or end > earliest) and ((due := self._due(end)) is None or due > now):
            end = self._cuts.before(end)
        return end

    def infer_manual_data_interval(self, run_after: Instant) -> Window:
        return self.windows.infer_manual_data_interval(run_after)

    def leap(self, last: Window, restriction: Restriction) -> Stretch | None:
        if (stretch := self.windows.leap(last, restriction)) is None:
            return None
        count = bisect_left(range(stretch.count), True, key=lambda index: self._due(stretch.ticks.at(index)) is None)
        return _Late(stretch.ticks, count, last.end, self._created)

    def origin(self, start: Instant | None, anchor: Instant) -> Instant:
        return self.windows.origin(start, anchor)


class _Late(Chained):
    __slots__ = ("_created",)

    def __init__(self, ticks: TickRow, count: int, opens: Instant, created: Callable[[Instant], Instant]) -> None:
        super().__init__(ticks, count, opens)
        self._created = created

    def info(self, index: int) -> RunInfo:
        end, window = super().info(index)
        return RunInfo(self._created(end), window)

    def columns(self, first: int, stop: int) -> Columns:
        _, starts, ends = super().columns(first, stop)
        return list(map(self._created, ends)), starts, ends

    def count_before(self, instant: Instant) -> int:
        return bisect_left(range(self.count), instant, key=lambda index: self._created(self.ticks.at(index)))
