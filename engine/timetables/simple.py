"""Timetables without ticks: a list of events, @once, and no schedule."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass

from dagwhen.engine.releases import NEWEST, Release
from dagwhen.engine.text import counted
from dagwhen.engine.times.instants import Instant
from dagwhen.engine.timetables.base import Timetable, TimetableError
from dagwhen.engine.timetables.run_info import Restriction, RunInfo, Window


@dataclass(frozen=True)
class EventListTimetable(Timetable):
    """Airflow's EventsTimetable. `events` must be sorted."""

    events: tuple[Instant, ...]
    restrict_to_events: bool = False
    release: Release = NEWEST

    @property
    def description(self) -> str:
        return f"Runs at {counted(len(self.events), 'listed instant')}. Each run's window is empty."

    def next_dagrun_info(
        self, last_automated_data_interval: Window | None, restriction: Restriction, now: Instant
    ) -> RunInfo | None:
        if not self.release.bounds_events:
            restriction = Restriction(catchup=True)
        floors = [] if restriction.catchup else [now]
        if restriction.earliest is not None:
            floors.append(restriction.earliest)
        if last_automated_data_interval is not None:
            floors.append(last_automated_data_interval.end + 1)
        index = bisect_left(self.events, max(floors)) if floors else 0
        if index == len(self.events) or restriction.ends_before(self.events[index]):
            return None
        return RunInfo.closing(self.events[index], self.events[index])

    def infer_manual_data_interval(self, run_after: Instant) -> Window:
        if self.restrict_to_events and self.events:
            run_after = self.events[max(bisect_right(self.events, run_after) - 1, 0)]
        return Window(run_after, run_after)


@dataclass(frozen=True)
class UnscheduledTimetable(Timetable):
    """A DAG with no time-based runs. `why` says what starts its runs instead."""

    why: str

    @property
    def description(self) -> str:
        return self.why

    def next_dagrun_info(
        self, last_automated_data_interval: Window | None, restriction: Restriction, now: Instant
    ) -> RunInfo | None:
        return None

    def infer_manual_data_interval(self, run_after: Instant) -> Window:
        return Window(run_after, run_after)


@dataclass(frozen=True)
class RunOnceTimetable(UnscheduledTimetable):
    """Airflow's @once."""

    why: str = "Runs once, for the start date, or as soon as the DAG is unpaused. The run's window is empty."

    def next_dagrun_info(
        self, last_automated_data_interval: Window | None, restriction: Restriction, now: Instant
    ) -> RunInfo | None:
        at = now if restriction.earliest is None else restriction.earliest
        if last_automated_data_interval is not None or restriction.ends_before(at):
            return None
        return RunInfo.closing(at, at)

    def origin(self, start: Instant | None, anchor: Instant) -> Instant:
        return anchor if start is None else start


@dataclass(frozen=True)
class RunOnceAtStartTimetable(RunOnceTimetable):
    """Airflow 3.0's @once."""

    why: str = "Runs once, for the start date. The run's window is empty."

    def next_dagrun_info(
        self, last_automated_data_interval: Window | None, restriction: Restriction, now: Instant
    ) -> RunInfo | None:
        if restriction.earliest is None and last_automated_data_interval is None:
            raise TimetableError("3.0 runs @once only for a start date", "Give it one.", permanent=True)
        return super().next_dagrun_info(last_automated_data_interval, restriction, now)

    def restriction_from(self, origin: Instant, restriction: Restriction) -> Restriction:
        return restriction
