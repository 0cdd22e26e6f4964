"""Simulates Airflow's scheduler for one DAG, and gives random access to the runs that it creates."""

import threading
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property
from itertools import count
from threading import Event
from typing import NamedTuple

from dagwhen.engine.errors import Cancelled, InputError
from dagwhen.engine.releases import NEWEST, Release
from dagwhen.engine.times.formatting import iso
from dagwhen.engine.times.instants import DAY, HORIZON, HOUR, MINUTE, Instant
from dagwhen.engine.timetables.base import CalendarRangeError, Timetable, TimetableError
from dagwhen.engine.timetables.batches import RunBatch, SingleRun
from dagwhen.engine.timetables.run_info import Restriction, RunInfo, Window

MAX_STEPS = 500_000
"""Each run that is computed singly stays in memory, so a timetable with no `next_batch` is limited to this many."""

MAX_SKIPPED = 1_500
"""The most consecutive duplicate logical dates that are skipped. It allows for a day of one run per minute."""

# When to retry a failing timetable as the clock advances: (step, number of tries).
_RETRIES = ((MINUTE, 180), (HOUR, 72), (DAY, 3660))

WindowLookup = Callable[[Instant], Window | None]
"""Returns the window of the existing run with a given logical date, if there is one."""


class StopReason(Enum):
    FINISHED = auto()
    HORIZON = auto()
    STALL = auto()
    CALENDAR = auto()


@dataclass(frozen=True)
class Interruption:
    """A point at which the scheduler stops creating runs: permanently, or until `resumes`."""

    cause: StopReason
    runs_before: int
    at: Instant
    error: TimetableError | None = None
    resumes: Instant | None = None


class _DateInUse(TimetableError):
    """The timetable keeps returning a logical date that a run already has."""


class SchedulerLoop:
    """Creates a DAG's runs from the moment it is unpaused, as Airflow's scheduler does, and only as far as needed."""

    def __init__(
        self,
        timetable: Timetable,
        restriction: Restriction,
        unpaused_at: Instant,
        cancelled: threading.Event,
        *,
        last: Window | None = None,
        earlier: WindowLookup | None = None,
        use_batches: bool = True,
        release: Release = NEWEST,
    ) -> None:
        """Without `use_batches`, each run is computed singly. That slow path defines what the fast path must return."""
        self._timetable = timetable
        self._restriction = restriction
        self._clock = unpaused_at
        self._cancelled = cancelled
        self._last = last
        self._earlier = earlier
        self._use_batches = use_batches
        self._release = release
        self._may_batch = False
        self._newest_date = last.start if last else -HORIZON
        self._lock = threading.RLock()

        self._batches: list[RunBatch] = []
        # For each batch: the number of runs up to its end, and the latest run_after and window start so far.
        self._totals: list[int] = []
        self._created: list[Instant] = []
        self._starts: list[Instant] = []

        self.stalls: list[Interruption] = []  # Those that Airflow recovers from.
        self.end: Interruption | None = None
        self.first_skipped: RunInfo | None = None  # Skipped because its logical date was in use.

    @property
    def known(self) -> int:
        return self._totals[-1] if self._totals else 0

    def has(self, index: int) -> bool:
        self._extend(lambda: self.known > index)
        return 0 <= index < self.known

    def locate(self, index: int) -> tuple[RunBatch, int]:
        """The batch that contains a run, and the run's index in it. Call `has` first."""
        at = bisect_right(self._totals, index)
        return self._batches[at], index - self._runs_before(at)

    def count_before(self, instant: Instant) -> int:
        """The index of the first run created at or after `instant`."""
        return self._count(self._created, instant, lambda batch: batch.count_before(instant))

    def count_starting_before(self, instant: Instant) -> int:
        """The index of the first run whose window starts at or after `instant`."""
        return self._count(self._starts, instant, lambda batch: batch.count_starting_before(instant))

    def _count(self, reached: list[Instant], instant: Instant, within: Callable[[RunBatch], int]) -> int:
        with self._lock:
            self._extend(lambda: bool(reached) and reached[-1] >= instant)
            at = bisect_left(reached, instant)
            return self._runs_before(at) + (within(self._batches[at]) if at < len(reached) else 0)

    def _runs_before(self, at: int) -> int:
        return self._totals[at - 1] if at else 0

    def _extend(self, enough: Callable[[], bool]) -> None:
        while self.end is None and not enough():
            with self._lock:
                if self._cancelled.is_set():
                    raise Cancelled
                if self.end is None and not self._add_batch():
                    self._add_one_run()

    def _add_batch(self) -> bool:
        if not (self._may_batch and self._last):
            return False
        self._may_batch = False
        batch = self._timetable.next_batch(self._last, self._restriction)
        if batch is None or not batch.count_before(HORIZON):
            return False
        batch.count = batch.count_before(HORIZON)
        self._append(batch)
        return True

    def _add_one_run(self) -> None:
        if len(self._batches) >= MAX_STEPS:
            raise InputError(
                f"This timetable has to be asked run by run, and that stops after {MAX_STEPS:,} runs, "
                f"at {iso(self._created[-1])}. Give it a later start date."
            )
        try:
            info = self._next_run(self._clock)
        except TimetableError as error:
            self._stall(error)
            return
        if info is None or info.run_after >= HORIZON:
            self.end = Interruption(StopReason.HORIZON if info else StopReason.FINISHED, self.known, self._reached)
            return
        kept_up = self._restriction.catchup or self._clock <= info.run_after
        self._may_batch = self._use_batches and kept_up and info.window.start > self._newest_date
        self._append(SingleRun(info))

    @property
    def _reached(self) -> Instant:
        return self._created[-1] if self._created else self._clock

    def _append(self, batch: RunBatch) -> None:
        run_after, self._last = batch.info(batch.count - 1)
        self._clock = max(self._clock, run_after)
        self._newest_date = max(self._newest_date, self._last.start)
        self._batches.append(batch)
        self._created.append(max([*self._created[-1:], run_after]))
        self._starts.append(max([*self._starts[-1:], self._last.start]))
        # Updated last, because other threads take it to mean that the batch is ready.
        self._totals.append(self.known + batch.count)

    def _next_run(self, clock: Instant) -> RunInfo | None:
        """The next run that the scheduler creates.

        It skips a run whose logical date is in use, and asks again, starting from the run that has that date.
        """
        last, tried = self._last, set()
        while info := self._timetable.next_dagrun_info(last, self._restriction, clock):
            date = info.window.start
            if date > self._newest_date or (last := self._window_with_date(date)) is None:
                break
            self.first_skipped = self.first_skipped or info
            if date in tried:
                raise _DateInUse(
                    f"the timetable keeps offering the logical date {iso(date)}, which a run already has",
                    "Each window must start later than the last. Shorten the interval, or move the start date past it.",
                )
            tried.add(date)
            last = last if self._release.resumes_from_existing_run else info.window
            if len(tried) > MAX_SKIPPED:
                raise InputError(
                    f"From {iso(self._reached)} the timetable offers logical dates that runs already have, and "
                    f"dagwhen follows at most {MAX_SKIPPED:,} of those in a row. Give the interval in days."
                )
        return info

    def _window_with_date(self, date: Instant) -> Window | None:
        at = bisect_left(self._starts, date)
        for batch in self._batches[at:]:
            index = batch.count_starting_before(date)
            if index < batch.count and (window := batch.info(index).window).start == date:
                return window
        return self._earlier(date) if self._earlier else None

    def _stall(self, error: TimetableError) -> None:
        if isinstance(error, CalendarRangeError):
            cause = StopReason.HORIZON if error.edge > HORIZON - 2 * DAY else StopReason.CALENDAR
            self.end = Interruption(cause, self.known, self._reached, error)
            return
        # With catchup on, the result does not depend on the clock, so retrying cannot help.
        resumes = None if error.permanent or self._restriction.catchup else self._recovery(error)
        interruption = Interruption(StopReason.STALL, self.known, self._reached, error, resumes)
        if resumes is None:
            self.end = interruption
        else:
            self.stalls.append(interruption)
            self._clock = resumes

    def _recovery(self, error: TimetableError) -> Instant | None:
        """The first minute at which the timetable works again."""
        # Failures near a clock change are intermittent, so they need small steps. A duplicate date does not.
        for failed, clock in _retry_spans(self._clock, _RETRIES[-1:] if isinstance(error, _DateInUse) else _RETRIES):
            if self._cancelled.is_set():
                raise Cancelled
            if self._succeeds_at(clock):
                minutes = range(failed + MINUTE, clock + 1, MINUTE)
                return minutes[bisect_left(minutes, True, hi=len(minutes) - 1, key=self._succeeds_at)]
        return None

    def _succeeds_at(self, clock: Instant) -> bool:
        try:
            self._next_run(clock)
        except TimetableError:
            return False
        return True


def _retry_spans(clock: Instant, retries: tuple[tuple[int, int], ...]) -> Iterator[tuple[Instant, Instant]]:
    clock -= clock % MINUTE
    for step, times in retries:
        for _ in range(times):
            yield clock, clock + step
            clock += step


_CHUNK = 2048  # Runs built at a time: enough to be fast, and few enough to use little memory.


class ScheduledRun(NamedTuple):
    position: int  # 1 and up for the runs that Airflow creates; 0 and below for those before the DAG was unpaused.
    run_after: Instant
    start: Instant
    end: Instant

    @property
    def number(self) -> int | None:
        return self.position if self.position > 0 else None

    @property
    def window(self) -> Window:
        return Window(self.start, self.end)


class PreviousRuns(NamedTuple):
    """The runs that an earlier schedule left in Airflow's database."""

    last: Window
    window_with_date: WindowLookup


class Timeline:
    """All the runs of a schedule, by position.

    Positions from 1 are the runs that Airflow creates once the DAG is unpaused at `now`. Lower positions are the runs
    that it would have created before then, had the DAG been running.
    """

    def __init__(
        self,
        timetable: Timetable,
        restriction: Restriction,
        now: Instant,
        *,
        last_run: Instant | None = None,
        previous_runs: PreviousRuns | None = None,
        use_batches: bool = True,
        release: Release = NEWEST,
        never_runs_error: TimetableError | None = None,
    ) -> None:
        """`never_runs_error` says why the DAG gets no run at all, whatever its timetable returns."""
        self._never_runs_error = never_runs_error
        self.timetable = timetable
        self.restriction = restriction
        self.now = now
        self.last_run = last_run
        self._previous_runs = previous_runs
        self._use_batches = use_batches
        self._release = release
        self._cancelled = Event()

    def run(self, position: int) -> ScheduledRun | None:
        if (place := self.locate(position)) is None:
            return None
        run_after, (start, end) = place[0].info(place[1])
        return ScheduledRun(position, run_after, start, end)

    def runs(self, first: int = 1, stop: int | None = None) -> Iterator[ScheduledRun]:
        """The runs from position `first` up to, but not including, `stop`."""
        while (stop is None or first < stop) and (place := self.locate(first)):
            batch, index = place
            size = min(self.left_in_batch(batch, index, first), _CHUNK, _CHUNK if stop is None else stop - first)
            yield from map(ScheduledRun._make, zip(count(first), *batch.columns(index, index + size)))
            first += size

    def locate(self, position: int) -> tuple[RunBatch, int] | None:
        """The batch that contains a run, and the run's index in it."""
        if position > 0:
            return self._live.locate(position - 1) if self._live.has(position - 1) else None
        index = self._past_count + position - 1
        return self._always_on.locate(index) if index >= 0 else None

    @staticmethod
    def left_in_batch(batch: RunBatch, index: int, position: int) -> int:
        """How many runs of the batch remain, including this one. The past runs may end in the middle of a batch."""
        left = batch.count - index
        return left if position > 0 else min(left, 1 - position)

    def position_at(self, instant: Instant) -> int:
        """The position of the first run created at or after `instant`. If there is none, one past the last run."""
        if instant >= self._past_ends or not self._past_count:
            return self._live.count_before(instant) + 1
        return self._always_on.count_before(instant) - self._past_count + 1

    def position_by_start(self, instant: Instant) -> int:
        """The position of the first run whose window starts at or after `instant`."""
        index = self._live.count_starting_before(instant)
        if index or not self._past_count:
            return index + 1
        return min(self._always_on.count_starting_before(instant) - self._past_count, 0) + 1

    def upcoming_position(self) -> int:
        """The position of the first run that Airflow creates at or after now."""
        return self._live.count_before(self.now) + 1

    def count_due_now(self) -> int:
        """How many runs Airflow creates as soon as the DAG is unpaused."""
        return self._live.count_before(self.now + 1)

    def nearest(self, instant: Instant) -> ScheduledRun | None:
        """The first run created at or after `instant`, or else the last one."""
        position = self.position_at(instant)
        return self.run(position) or self.run(position - 1)

    def run_with_logical_date(self, date: Instant) -> ScheduledRun | None:
        """The run that Airflow stores with this logical date."""
        run = self.run(self.position_by_start(date))
        return run if run and run.start == date else None

    def window_before(self, run: ScheduledRun) -> Window | None:
        """The window of the run that really came before this one. After a pause, that is not the previous position."""
        if run.position == 1:
            return self._last_window
        previous = self.run(run.position - 1)
        return previous.window if previous else None

    def was_missed(self, run: ScheduledRun) -> bool:
        """Whether this is a past run that Airflow never created."""
        return run.position < 1 and (self.last_run is None or run.run_after > self.last_run)

    @property
    def has_earlier_runs(self) -> bool:
        """Whether the DAG has runs already, from before a pause or a change of schedule."""
        return self._previous_runs is not None or self.last_run is not None

    @property
    def end(self) -> Interruption | None:
        """Why there are no more runs. None until a query has reached the last run."""
        return self._live.end

    @property
    def first_skipped(self) -> RunInfo | None:
        return self._live.first_skipped

    def interruptions(self, first: int, stop: int) -> list[Interruption]:
        """The interruptions just before each position from `first` to `stop`. Their `runs_before` is a position."""
        self._live.has(stop - 1)
        interruptions = [*self._live.stalls, *filter(None, [self._live.end])]
        if first < 1 and (past := self._past_count):
            earlier = [*self._always_on.stalls, *filter(None, [self._always_on.end])]
            interruptions[:0] = [
                replace(interruption, runs_before=interruption.runs_before - past)
                for interruption in earlier
                if interruption.runs_before < past
            ]
        return [interruption for interruption in interruptions if first <= interruption.runs_before + 1 <= stop]

    def since_start(self) -> "Timeline":
        """The timeline of the same schedule if the DAG had been running since its start date and was never paused."""
        restriction, origin = self._from_origin
        timeline = Timeline(self.timetable, restriction, origin, use_batches=self._use_batches, release=self._release)
        timeline._cancelled, timeline._never_runs_error = self._cancelled, self._never_runs_error
        return timeline

    def cancel(self) -> None:
        """Make any query that is still running, on any thread, raise Cancelled."""
        self._cancelled.set()

    def _scheduler(
        self, restriction: Restriction, clock: Instant, last: Window | None = None, earlier: WindowLookup | None = None
    ) -> SchedulerLoop:
        loop = SchedulerLoop(
            self.timetable,
            restriction,
            clock,
            self._cancelled,
            last=last,
            earlier=earlier,
            use_batches=self._use_batches,
            release=self._release,
        )
        if self._never_runs_error:
            loop.end = Interruption(StopReason.STALL, 0, clock, self._never_runs_error)
        return loop

    @cached_property
    def _live(self) -> SchedulerLoop:
        earlier = self._previous_runs.window_with_date if self._previous_runs else None
        return self._scheduler(self.restriction, self.now, self._last_window, earlier)

    @cached_property
    def _last_window(self) -> Window | None:
        if self._previous_runs:
            return self._previous_runs.last
        if self.last_run is None:
            return None
        index = self._always_on.count_before(self.last_run)
        if self._always_on.has(index):
            batch, at = self._always_on.locate(index)
            if (info := batch.info(at)).run_after == self.last_run:
                return info.window
            # That window had ended, but its delayed run was not yet created.
            if index and info.window.end <= self.last_run:
                batch, at = self._always_on.locate(index - 1)
                return batch.info(at).window
        try:
            return self.timetable.infer_manual_data_interval(self.last_run)
        except TimetableError:
            return Window(self.last_run, self.last_run)

    @cached_property
    def _from_origin(self) -> tuple[Restriction, Instant]:
        anchor = self.last_run
        if anchor is None:
            anchor = self._first_created if self._first_created < HORIZON else self.now
        origin = self.timetable.origin(self.restriction.earliest, anchor)
        return self.timetable.restriction_from(origin, self.restriction), origin

    @cached_property
    def _always_on(self) -> SchedulerLoop:
        return self._scheduler(*self._from_origin)

    @cached_property
    def _first_created(self) -> Instant:
        first = self.run(1)
        return first.run_after if first else HORIZON

    @cached_property
    def _past_ends(self) -> Instant:
        return min(self._first_created, self.now + 1)

    @cached_property
    def _past_count(self) -> int:
        earliest = self.restriction.earliest
        no_past = self.restriction.catchup or (earliest is not None and earliest >= self.now)
        if self._previous_runs or (no_past and self.last_run is None):
            return 0
        return self._always_on.count_before(self._past_ends)
