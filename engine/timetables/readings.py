"""The timetables that turn ticks into runs: the trigger reading, the interval reading, and close-to-close."""

from dataclasses import dataclass, field
from typing import ClassVar

from dagwhen.engine.releases import NEWEST, Release
from dagwhen.engine.times.instants import DAY, MINUTE, Instant, date_of
from dagwhen.engine.times.periods import NO_TIME, Period
from dagwhen.engine.timetables.base import Timetable, TimetableError
from dagwhen.engine.timetables.batches import ContiguousBatch, LookbackBatch, RunBatch, TickSequence
from dagwhen.engine.timetables.run_info import Restriction, RunInfo, Window
from dagwhen.engine.timetables.ticks import CLOCK_CHANGE_FIX, Ticks


@dataclass(frozen=True)
class _TickTimetable(Timetable):
    """A timetable that is built on ticks."""

    ticks: Ticks
    release: Release = field(default=NEWEST, kw_only=True)

    def origin(self, start: Instant | None, anchor: Instant) -> Instant:
        return self.ticks.origin(start, anchor)


@dataclass(frozen=True)
class TriggerTimetable(_TickTimetable):
    """A run at each tick: Airflow's CronTriggerTimetable and DeltaTriggerTimetable."""

    interval: Period = NO_TIME
    run_immediately: bool | Period = False

    @property
    def description(self) -> str:
        return f"Runs {self.ticks.description}. {self.window_description}"

    @property
    def window_description(self) -> str:
        if self.interval:
            return f"Each run reads the {self.interval.words} before it."
        return "Each run's window is empty."

    def next_dagrun_info(
        self, last_automated_data_interval: Window | None, restriction: Restriction, now: Instant
    ) -> RunInfo | None:
        ticks, last, earliest = self.ticks, last_automated_data_interval, restriction.earliest
        latest = None if restriction.catchup else ticks.at_or_before(now)
        floors = [] if latest is None else [latest]
        if last is not None:
            floors.append(ticks.after(last.end))
        elif earliest is None:
            floors.append(self._first_tick(now))
        if earliest is not None and (last is None or latest is not None):
            floors.append(ticks.first_from(earliest, latest))
        tick = max(floors)
        return None if restriction.ends_before(tick) else RunInfo(tick, self.infer_manual_data_interval(tick))

    def _first_tick(self, now: Instant) -> Instant:
        """With no start date, the previous tick still gets a run if it is recent enough."""
        past, coming = self.ticks.at_or_before(now), self.ticks.at_or_after(now)
        if self.release.lacks("run_immediately"):
            return past
        if isinstance(self.run_immediately, Period):
            grace = self.run_immediately.elapsed
        else:
            grace = max((coming - past) // 10, 5 * MINUTE)
        return past if self.run_immediately is True or now - past <= grace else coming

    def infer_manual_data_interval(self, run_after: Instant) -> Window:
        return Window(self.interval.before(run_after), run_after)

    def next_batch(self, last: Window, restriction: Restriction) -> RunBatch | None:
        return self.batch_for(self.ticks.regular_ticks_after(last.end), last, restriction)

    def batch_for(self, ticks_ahead: TickSequence | None, last: Window, restriction: Restriction) -> RunBatch | None:
        """The batch of runs for these ticks."""
        if ticks_ahead is None:
            return None
        count = _count_until_end(ticks_ahead, restriction)
        if self.interval.months:
            # A month before the 29th can be the 28th again, which repeats a logical date. End the batch there.
            today = last.end // DAY
            count = min(count, ticks_ahead.count_before((today + max(1, 29 - date_of(today).day)) * DAY))
        return LookbackBatch(ticks_ahead, count, self.interval)


@dataclass(frozen=True)
class PartitionTimetable(TriggerTimetable):
    """Airflow's CronPartitionTimetable. Its runs come at a trigger's times."""

    @property
    def window_description(self) -> str:
        return "Each run has a partition key, and no logical date or window."


@dataclass(frozen=True)
class IntervalTimetable(_TickTimetable):
    """A run for each span between two ticks, created at its end: Airflow's data interval timetables."""

    skips_missed_windows: ClassVar[bool] = True  # After a pause, with catchup off.

    @property
    def description(self) -> str:
        return f"Runs {self.ticks.description}. Each run reads the time since the one before."

    def next_dagrun_info(
        self, last_automated_data_interval: Window | None, restriction: Restriction, now: Instant
    ) -> RunInfo | None:
        ticks, last, earliest = self.ticks, last_automated_data_interval, restriction.earliest
        starts = [] if restriction.catchup else [ticks.last_complete_start(now, earliest)]
        if last is not None:
            starts.append(ticks.at_or_before(last.end))
        if earliest is not None:
            starts.append(ticks.first_from(earliest, max(starts, default=None)))
        if not starts:
            return None
        start = max(starts)
        if last is not None and self._skips_start(start, last):
            # Airflow tries one tick more, and then raises.
            start = ticks.after(start)
            if start <= last.start and self.release.steps_past_any_used_date:
                raise TimetableError("a clock change leaves the timetable unable to advance", CLOCK_CHANGE_FIX)
        return None if restriction.ends_before(start) else RunInfo.closing(start, ticks.after(start))

    def _skips_start(self, start: Instant, last: Window) -> bool:
        """Whether the timetable skips this start.

        Earlier releases leave that to the scheduler's check for duplicates.
        """
        if self.release.steps_past_any_used_date:
            return start <= last.start
        return self.release.steps_past_an_empty_window and start == last.start == last.end

    def infer_manual_data_interval(self, run_after: Instant) -> Window:
        end = self.ticks.at_or_before(run_after)
        return Window(self.ticks.before(end), end)

    def next_batch(self, last: Window, restriction: Restriction) -> RunBatch | None:
        if restriction.ends_before(last.end) or (ticks_ahead := self.ticks.regular_ticks_after(last.end)) is None:
            return None
        # The end date limits a window's start, so the first tick after it still gets a run.
        return ContiguousBatch(ticks_ahead, _count_until_end(ticks_ahead, restriction) + 1, last.end)


@dataclass(frozen=True)
class CloseToCloseTimetable(IntervalTimetable):
    """The interval reading for business days: it never skips a window, and no window ends after the end date."""

    skips_missed_windows = False

    def next_dagrun_info(
        self, last_automated_data_interval: Window | None, restriction: Restriction, now: Instant
    ) -> RunInfo | None:
        ticks, last, earliest = self.ticks, last_automated_data_interval, restriction.earliest
        start = None
        if last is not None:
            # If an earlier schedule left an empty window, its end is already in use as a logical date.
            start = last.end if last.end > last.start else ticks.after(last.end)
        elif not restriction.catchup and (earliest is None or earliest < now):
            start = ticks.at_or_before(now)
        if earliest is not None and (start is None or start < earliest):
            start = ticks.at_or_after(earliest)
        if start is None or restriction.ends_before(start + 1):
            return None
        end = ticks.after(start)
        return None if restriction.ends_before(end) else RunInfo.closing(start, end)

    def next_batch(self, last: Window, restriction: Restriction) -> RunBatch | None:
        ticks_ahead = self.ticks.regular_ticks_after(last.end)
        return (
            None
            if ticks_ahead is None
            else ContiguousBatch(ticks_ahead, _count_until_end(ticks_ahead, restriction), last.end)
        )


def _count_until_end(ticks_ahead: TickSequence, restriction: Restriction) -> int:
    return len(ticks_ahead) if restriction.latest is None else ticks_ahead.count_before(restriction.latest + 1)
