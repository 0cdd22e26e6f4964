"""Ticks on a business calendar, and the timetable that creates each run some time after its window ends."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from dagwhen.engine.calendars.business_days import BusinessDays
from dagwhen.engine.calendars.cutoffs import ONCE, Cutoff, CutoffTimes, Delay
from dagwhen.engine.calendars.day_selection import DaySelection
from dagwhen.engine.times.formatting import format_day, iso_day
from dagwhen.engine.times.instants import DAY, EPOCH, HORIZON, Day, Instant, first_day_of_year, year_of
from dagwhen.engine.times.zones import Zone
from dagwhen.engine.timetables.base import CalendarRangeError, Timetable, TimetableError
from dagwhen.engine.timetables.batches import (
    ContiguousBatch,
    GroupedTicks,
    LazyInstants,
    RunBatch,
    RunColumns,
    TickSequence,
)
from dagwhen.engine.timetables.readings import IntervalTimetable
from dagwhen.engine.timetables.run_info import Restriction, RunInfo, Window
from dagwhen.engine.timetables.ticks import Ticks

_MAX_CUTOFF_DISTANCE = 3 * DAY  # No cutoff is further than this from its day.


class _YearOfTicks(NamedTuple):
    ticks: GroupedTicks
    days: list[Day]  # The open day of each group.


class CalendarTicks(Ticks):
    """The cutoffs of the selected business days, computed one year at a time."""

    def __init__(self, days: BusinessDays, selection: DaySelection, cutoff: Cutoff, zone: Zone) -> None:
        self.days = days
        self.selection = selection
        self.cutoff = cutoff
        self.zone = zone
        self.clock = days.market_zone if cutoff.market else zone  # The zone in which the cutoffs are defined.
        self._years: dict[int, _YearOfTicks] = {}
        shift = cutoff.market_offset
        self._begins = self.clock.day_start(days.known.start) + shift
        self._ends = self.clock.day_start(days.known.stop) + shift

    @property
    def description(self) -> str:
        return self.cutoff.words(self.selection.words(self.days), self.zone)

    def of_day(self, day: Day) -> list[CutoffTimes]:
        return self.cutoff.of(day, self.days, self.zone)

    @lru_cache(maxsize=64)  # Several rules ask about each run.  # noqa: B019
    def day_of_cutoff(self, instant: Instant) -> Day | None:
        """The open day that a cutoff belongs to, or None for any other instant.

        For a market that closes at midnight, that is the previous day.
        """
        for number in range(year_of(instant - _MAX_CUTOFF_DISTANCE), year_of(instant + _MAX_CUTOFF_DISTANCE) + 1):
            ticks, days = self._year(number)
            if (index := ticks.count_before(instant)) < len(ticks) and ticks.at(index) == instant:
                return days[ticks.group_of(index)]
        return None

    def day_of(self, instant: Instant) -> Day:
        """The open day of a cutoff, or the local date of any other instant."""
        day = self.day_of_cutoff(instant)
        return self.clock.day(instant) if day is None else day

    def moved_from(self, instant: Instant) -> list[Day]:
        """The closed days from which a cron's tick was moved. Empty if the cron also fires on the tick's own day."""
        if not self.cutoff.is_cron or (day := self.day_of_cutoff(instant)) is None:
            return []
        origins = self.cutoff.origins(instant, day, self.days, self.zone)
        return [] if day in origins else origins

    def _year(self, number: int) -> _YearOfTicks:
        if number not in self._years:
            span = range(first_day_of_year(number), first_day_of_year(number + 1))
            days = self.selection.among(self.days.open, span)
            loses_a_day = (
                self.clock.offset(span.stop * DAY + _MAX_CUTOFF_DISTANCE) - self.clock.offset(span.start * DAY)
                > DAY // 2
            )
            if self.cutoff.market_edge and not loses_a_day:
                # Counting needs only the days, so compute each instant on first use.
                instants = LazyInstants(len(days), lambda index: self.of_day(days[index])[0].base)
                self._years[number] = _YearOfTicks(GroupedTicks(instants, [ONCE] * len(days)), days)
            else:
                self._years[number] = self._grouped(days)
        return self._years[number]

    def _grouped(self, selected: list[Day]) -> _YearOfTicks:
        groups: list[CutoffTimes] = []
        days: list[Day] = []
        for day in selected:
            for cutoffs in self.of_day(day):
                if groups and cutoffs.base + cutoffs.times[0] <= groups[-1].base + groups[-1].times[-1]:
                    # A clock change has made the cutoffs of two days overlap.
                    cutoffs = CutoffTimes.at({base + time for base, times in (groups.pop(), cutoffs) for time in times})
                    days.pop()
                groups.append(cutoffs)
                days.append(day)
        return _YearOfTicks(GroupedTicks([each.base for each in groups], [each.times for each in groups]), days)

    def _following(self, instant: Instant) -> tuple[GroupedTicks, int]:
        if instant < self._begins - 1:
            raise self.outside(begins=True)
        for number in range(year_of(instant - _MAX_CUTOFF_DISTANCE), year_of(self._ends) + 2):
            ticks = self._year(number).ticks
            if (index := ticks.count_before(instant + 1)) < len(ticks):
                return ticks, index
        raise self.outside(begins=False)

    def after(self, instant: Instant) -> Instant:
        ticks, index = self._following(instant)
        return ticks.at(index)

    def before(self, instant: Instant) -> Instant:
        if instant > self._ends + 1:
            raise self.outside(begins=False)
        for number in range(year_of(instant + _MAX_CUTOFF_DISTANCE), year_of(self._begins) - 2, -1):
            ticks = self._year(number).ticks
            if index := ticks.count_before(instant):
                return ticks.at(index - 1)
        raise self.outside(begins=True)

    def at_or_after(self, instant: Instant) -> Instant:
        return self.after(instant - 1)

    def at_or_before(self, instant: Instant) -> Instant:
        return self.before(instant + 1)

    def first_from(self, earliest: Instant, reached: Instant | None) -> Instant:
        # A start date before the calendar's data does not matter once a later tick has been reached.
        return reached if reached is not None and reached > earliest else self.at_or_after(earliest)

    def last_complete_start(self, now: Instant, earliest: Instant | None) -> Instant:
        if earliest is not None and earliest >= now:
            return earliest  # Looking further back could run past the start of the data.
        return self.before(self.at_or_before(now))

    def regular_ticks_after(self, tick: Instant) -> TickSequence | None:
        try:
            return self._following(tick)[0].part(tick, HORIZON)
        except CalendarRangeError:
            return None

    def origin(self, start: Instant | None, anchor: Instant) -> Instant:
        return max(start or EPOCH, self._begins, self._first or EPOCH)

    @cached_property
    def _first(self) -> Instant | None:
        years = map(self._year, range(year_of(self._begins), year_of(self._ends) + 1))
        return next((year.ticks.at(0) for year in years if year.days), None)

    def outside(self, *, begins: bool) -> TimetableError:
        """The error for a cutoff before the first one (`begins`) or after the last."""
        if self._first is None:
            fix = "Change those days, or the calendar."
            return TimetableError(
                f"no day that the schedule names is ever open for {self.days.label}", fix, permanent=True
            )
        known, edge = self.days.known, 0 if begins else -1
        short = next((each for each in self.days.calendars if each.known[edge] == known[edge]), None)
        data = short.data_description if short else "the calendar"
        if begins:
            reason = f"{data} begins on {format_day(known[0])}"
            return CalendarRangeError(reason, f"Start on or after {iso_day(known[0])}.", self._begins)
        fix = f"Upgrade {short.library_name}, or drop {short.code} and list the holidays yourself." if short else ""
        return CalendarRangeError(f"{data} ends on {format_day(known[-1])}", fix, self._ends)

    def serialize(self) -> dict[str, Any]:
        """The values, keyed by setting name. These are also the plugin's arguments."""
        return (
            self.days.serialize() | self.selection.serialize() | self.cutoff.serialize() | {"timezone": self.zone.name}
        )


@dataclass(frozen=True)
class DelayedTimetable(Timetable):
    """Creates the runs of `windows` after a delay."""

    windows: IntervalTimetable
    delay: Delay

    @property
    def _ticks(self) -> CalendarTicks:
        assert isinstance(self.windows.ticks, CalendarTicks)
        return self.windows.ticks

    @property
    def description(self) -> str:
        return (
            f"A window ends {self._ticks.description}, and starts where the one before ended. "
            f"Its run is created {self.delay.words(self._ticks.zone)}."
        )

    def _due(self, end: Instant) -> Instant | None:
        cutoffs = self._ticks
        due = self.delay.due(end, cutoffs.day_of(end), cutoffs.days.open, cutoffs.zone)
        return None if due is None else max(due, end)

    def _created(self, end: Instant) -> Instant:
        if (due := self._due(end)) is None:
            raise self._ticks.outside(begins=False)
        return due

    def next_dagrun_info(
        self, last_automated_data_interval: Window | None, restriction: Restriction, now: Instant
    ) -> RunInfo | None:
        last = last_automated_data_interval
        if not restriction.catchup and (last is None or self.windows.skips_missed_windows):
            now = self._last_end_due(now, restriction.earliest)
        info = self.windows.next_dagrun_info(last, restriction, now)
        return info and RunInfo(self._created(info.window.end), info.window)

    def _last_end_due(self, now: Instant, earliest: Instant | None) -> Instant:
        """The end of the last window whose run is due. With catchup off, this is passed on as the current time.

        Airflow asks again at every parse. With the real time, it would drop each run during its delay.
        """
        if earliest is not None and earliest >= now:
            return now
        end = self._ticks.at_or_before(now - (self.delay.time if self.delay.open_days is None else 0))
        while (earliest is None or end > earliest) and ((due := self._due(end)) is None or due > now):
            end = self._ticks.before(end)
        return end

    def infer_manual_data_interval(self, run_after: Instant) -> Window:
        return self.windows.infer_manual_data_interval(run_after)

    def next_batch(self, last: Window, restriction: Restriction) -> RunBatch | None:
        if (batch := self.windows.next_batch(last, restriction)) is None:
            return None
        count = bisect_left(range(batch.count), True, key=lambda index: self._due(batch.ticks.at(index)) is None)
        return _DelayedBatch(batch.ticks, count, last.end, self._created)

    def origin(self, start: Instant | None, anchor: Instant) -> Instant:
        return self.windows.origin(start, anchor)


class _DelayedBatch(ContiguousBatch):
    def __init__(
        self, ticks: TickSequence, count: int, first_start: Instant, created: Callable[[Instant], Instant]
    ) -> None:
        super().__init__(ticks, count, first_start)
        self._created = created

    def info(self, index: int) -> RunInfo:
        end, window = super().info(index)
        return RunInfo(self._created(end), window)

    def columns(self, first: int, stop: int) -> RunColumns:
        _, starts, ends = super().columns(first, stop)
        return list(map(self._created, ends)), starts, ends

    def count_before(self, instant: Instant) -> int:
        return bisect_left(range(self.count), instant, key=lambda index: self._created(self.ticks.at(index)))
