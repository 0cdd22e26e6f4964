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
from dagwhen.engine.timetables.base import CalendarRangeError, RunInfo, Timetable, TimetableError, Window
from dagwhen.engine.timetables.batches import RunBatch, SingleRun
from dagwhen.engine.timetables.run_info import Restriction

MOST_STEPS = 500_000
"""Each stepped run is kept, so a timetable that cannot leap is followed only this far."""

MOST_PASSED = 1_500
"""Logical dates in use that are passed over in a row. A day of minutes is within it."""

# How a failing timetable is asked again as the clock moves on: (stride, how many times).
_RETRIES = ((MINUTE, 180), (HOUR, 72), (DAY, 3660))

WindowLookup = Callable[[Instant], Window | None]
"""The window of the existing run with this logical date, if there is one."""


class StopReason(Enum):
    FINISHED = auto()
    HORIZON = auto()
    STALL = auto()
    CALENDAR = auto()


@dataclass(frozen=True)
class Interruption:
    """The scheduler stops creating runs: for good, or until `resumes`."""

    cause: StopReason
    runs_before: int
    at: Instant
    error: TimetableError | None = None
    resumes: Instant | None = None


class _DateInUse(TimetableError):
    pass


class SchedulerLoop:
    def __init__(
        self,
        timetable: Timetable,
        restriction: Restriction,
        switched_on: Instant,
        cancelled: threading.Event,
        *,
        last: Window | None = None,
        earlier: WindowLookup | None = None,
        use_batches: bool = True,
        release: Release = NEWEST,
    ) -> None:
        """Without `leaps` every run is asked for in turn. That is the definition; leaping must equal it."""
        self._timetable = timetable
        self._restriction = restriction
        self._clock = switched_on
        self._cancelled = cancelled
        self._last = last
        self._earlier = earlier
        self._leaps = use_batches
        self._release = release
        self._may_leap = False
        self._newest_date = last.start if last else -HORIZON
        self._lock = threading.RLock()

        self._stretches: list[RunBatch] = []
        # For each stretch: the runs up to its end, and the latest run_after and window start so far.
        self._totals: list[int] = []
        self._created: list[Instant] = []
        self._opened: list[Instant] = []

        self.stalls: list[Interruption] = []  # Those that Airflow recovers from.
        self.end: Interruption | None = None
        self.first_skipped: RunInfo | None = None  # Passed over because its logical date was in use.

    @property
    def known(self) -> int:
        return self._totals[-1] if self._totals else 0

    def has(self, index: int) -> bool:
        self._extend(lambda: self.known > index)
        return 0 <= index < self.known

    def locate(self, index: int) -> tuple[RunBatch, int]:
        """The stretch that holds a run which `has` confirmed, and the run's index in it."""
        at = bisect_right(self._totals, index)
        return self._stretches[at], index - self._runs_before(at)

    def count_before(self, instant: Instant) -> int:
        """The index of the first run created at or after `instant`."""
        return self._count(self._created, instant, lambda stretch: stretch.count_before(instant))

    def count_starting_before(self, instant: Instant) -> int:
        """The index of the first run whose window starts at or after `instant`."""
        return self._count(self._opened, instant, lambda stretch: stretch.count_starting_before(instant))

    def _count(self, reached: list[Instant], instant: Instant, within: Callable[[RunBatch], int]) -> int:
        with self._lock:
            self._extend(lambda: bool(reached) and reached[-1] >= instant)
            at = bisect_left(reached, instant)
            return self._runs_before(at) + (within(self._stretches[at]) if at < len(reached) else 0)

    def _runs_before(self, at: int) -> int:
        return self._totals[at - 1] if at else 0

    def _extend(self, enough: Callable[[], bool]) -> None:
        while self.end is None and not enough():
            with self._lock:
                if self._cancelled.is_set():
                    raise Cancelled
                if self.end is None and not self._leap():
                    self._step()

    def _leap(self) -> bool:
        if not (self._may_leap and self._last):
            return False
        self._may_leap = False
        stretch = self._timetable.next_batch(self._last, self._restriction)
        if stretch is None or not stretch.count_before(HORIZON):
            return False
        stretch.count = stretch.count_before(HORIZON)
        self._append(stretch)
        return True

    def _step(self) -> None:
        if len(self._stretches) >= MOST_STEPS:
            raise InputError(
                f"This timetable has to be asked run by run, and that stops after {MOST_STEPS:,} runs, "
                f"at {iso(self._created[-1])}. Give it a later start date."
            )
        try:
            info = self._ask(self._clock)
        except TimetableError as error:
            self._stall(error)
            return
        if info is None or info.run_after >= HORIZON:
            self.end = Interruption(StopReason.HORIZON if info else StopReason.FINISHED, self.known, self._reached)
            return
        kept_up = self._restriction.catchup or self._clock <= info.run_after
        self._may_leap = self._leaps and kept_up and info.window.start > self._newest_date
        self._append(SingleRun(info))

    @property
    def _reached(self) -> Instant:
        return self._created[-1] if self._created else self._clock

    def _append(self, stretch: RunBatch) -> None:
        run_after, self._last = stretch.info(stretch.count - 1)
        self._clock = max(self._clock, run_after)
        self._newest_date = max(self._newest_date, self._last.start)
        self._stretches.append(stretch)
        self._created.append(max([*self._created[-1:], run_after]))
        self._opened.append(max([*self._opened[-1:], self._last.start]))
        self._totals.append(self.known + stretch.count)  # Last: readers take it as the sign of a new run.

    def _ask(self, clock: Instant) -> RunInfo | None:
        """The next run that the scheduler creates.

        It passes over one whose logical date is in use, and asks again from the run that holds the date.
        """
        last, tried = self._last, set()
        while info := self._timetable.next_dagrun_info(last, self._restriction, clock):
            date = info.window.start
            if date > self._newest_date or (last := self._holder(date)) is None:
                break
            self.first_skipped = self.first_skipped or info
            if date in tried:
                raise _DateInUse(
                    f"the timetable keeps offering the logical date {iso(date)}, which a run already has",
                    "Each window must start later than the last. Shorten the interval, or move the start date past it.",
                )
            tried.add(date)
            last = last if self._release.resumes_from_holder else info.window
            if len(tried) > MOST_PASSED:
                raise InputError(
                    f"From {iso(self._reached)} the timetable offers logical dates that runs already have, and "
                    f"dagwhen follows at most {MOST_PASSED:,} of those in a row. Give the interval in days."
                )
        return info

    def _holder(self, date: Instant) -> Window | None:
        at = bisect_left(self._opened, date)
        for stretch in self._stretches[at:]:
            index = stretch.count_starting_before(date)
            if index < stretch.count and (window := stretch.info(index).window).start == date:
                return window
        return self._earlier(date) if self._earlier else None

    def _stall(self, error: TimetableError) -> None:
        if isinstance(error, CalendarRangeError):
            cause = StopReason.HORIZON if error.edge > HORIZON - 2 * DAY else StopReason.CALENDAR
            self.end = Interruption(cause, self.known, self._reached, error)
            return
        # With catchup on the clock plays no part, so waiting changes nothing.
        resumes = None if error.permanent or self._restriction.catchup else self._recovery(error)
        halt = Interruption(StopReason.STALL, self.known, self._reached, error, resumes)
        if resumes is None:
            self.end = halt
        else:
            self.stalls.append(halt)
            self._clock = resumes

    def _recovery(self, error: TimetableError) -> Instant | None:
        """The first minute at which the timetable answers again."""
        # Near a clock change the failures come and go. A date in use is passed once and for all.
        for failed, clock in _retry_spans(self._clock, _RETRIES[-1:] if isinstance(error, _DateInUse) else _RETRIES):
            if self._cancelled.is_set():
                raise Cancelled
            if self._answers(clock):
                minutes = range(failed + MINUTE, clock + 1, MINUTE)
                return minutes[bisect_left(minutes, True, hi=len(minutes) - 1, key=self._answers)]
        return None

    def _answers(self, clock: Instant) -> bool:
        try:
            self._ask(clock)
        except TimetableError:
            return False
        return True


def _retry_spans(clock: Instant, retries: tuple[tuple[int, int], ...]) -> Iterator[tuple[Instant, Instant]]:
    clock -= clock % MINUTE
    for stride, times in retries:
        for _ in range(times):
            yield clock, clock + stride
            clock += stride


_CHUNK = 2048  # Runs made at a time: enough to be fast, few enough to keep memory flat.


class ScheduledRun(NamedTuple):
    position: int  # From 1 for the runs that Airflow creates; 0 and below for earlier ones.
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
    """What another schedule left in the database."""

    last: Window
    holder: WindowLookup


class Timeline:
    def __init__(
        self,
        timetable: Timetable,
        restriction: Restriction,
        now: Instant,
        *,
        last_run: Instant | None = None,
        handover: PreviousRuns | None = None,
        use_batches: bool = True,
        release: Release = NEWEST,
    ) -> None:
        self.timetable = timetable
        self.restriction = restriction
        self.now = now
        self.last_run = last_run
        self._handover = handover
        self._leaps = use_batches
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
            stretch, index = place
            size = min(self.left_in_batch(stretch, index, first), _CHUNK, _CHUNK if stop is None else stop - first)
            yield from map(ScheduledRun._make, zip(count(first), *stretch.columns(index, index + size)))
            first += size

    def locate(self, position: int) -> tuple[RunBatch, int] | None:
        """The stretch that holds a run, and the run's index in it."""
        if position > 0:
            return self._live.locate(position - 1) if self._live.has(position - 1) else None
        index = self._past_count + position - 1
        return self._always_on.locate(index) if index >= 0 else None

    @staticmethod
    def left_in_batch(stretch: RunBatch, index: int, position: int) -> int:
        """How many runs from this one belong to its stretch. The past may end in the middle of one."""
        left = stretch.count - index
        return left if position > 0 else min(left, 1 - position)

    def position_at(self, instant: Instant) -> int:
        """Where the first run created at or after `instant` is. One past the last run, if there is none."""
        if instant >= self._past_ends or not self._past_count:
            return self._live.count_before(instant) + 1
        return self._always_on.count_before(instant) - self._past_count + 1

    def position_by_start(self, instant: Instant) -> int:
        """Likewise for the first run whose window starts at or after `instant`."""
        index = self._live.count_starting_before(instant)
        if index or not self._past_count:
            return index + 1
        return min(self._always_on.count_starting_before(instant) - self._past_count, 0) + 1

    def upcoming_position(self) -> int:
        """The first run that Airflow creates at or after now."""
        return self._live.count_before(self.now) + 1

    def count_due_now(self) -> int:
        return self._live.count_before(self.now + 1)

    def nearest(self, instant: Instant) -> ScheduledRun | None:
        """The first run created at or after `instant`, or else the last one."""
        position = self.position_at(instant)
        return self.run(position) or self.run(position - 1)

    def run_with_logical_date(self, date: Instant) -> ScheduledRun | None:
        """The run that Airflow stores under this logical date."""
        run = self.run(self.position_by_start(date))
        return run if run and run.start == date else None

    def window_before(self, run: ScheduledRun) -> Window | None:
        """The window that was really read before this run's, which the drawn past may not show."""
        if run.position == 1:
            return self._last_window
        previous = self.run(run.position - 1)
        return previous.window if previous else None

    def was_missed(self, run: ScheduledRun) -> bool:
        return run.position < 1 and (self.last_run is None or run.run_after > self.last_run)

    @property
    def has_earlier_runs(self) -> bool:
        """Whether the DAG has runs already, from before a pause or a change of schedule."""
        return self._handover is not None or self.last_run is not None

    @property
    def end(self) -> Interruption | None:
        """Why there are no more runs, once a question has reached that far."""
        return self._live.end

    @property
    def first_skipped(self) -> RunInfo | None:
        return self._live.first_skipped

    def halts(self, first: int, stop: int) -> list[Interruption]:
        """The halts just before each position from `first` to `stop`; `runs_before` is then a position."""
        self._live.has(stop - 1)
        halts = [*self._live.stalls, *filter(None, [self._live.end])]
        if first < 1 and (past := self._past_count):
            earlier = [*self._always_on.stalls, *filter(None, [self._always_on.end])]
            halts[:0] = [
                replace(halt, runs_before=halt.runs_before - past) for halt in earlier if halt.runs_before < past
            ]
        return [halt for halt in halts if first <= halt.runs_before + 1 <= stop]

    def since_ever(self) -> "Timeline":
        """The same schedule, had it been on from its start and never paused."""
        restriction, origin = self._from_origin
        timeline = Timeline(self.timetable, restriction, origin, use_batches=self._leaps, release=self._release)
        timeline._cancelled = self._cancelled
        return timeline

    def cancel(self) -> None:
        """Make any question that is still being worked out, on any thread, raise Cancelled."""
        self._cancelled.set()

    def _replay(
        self, restriction: Restriction, clock: Instant, last: Window | None = None, earlier: WindowLookup | None = None
    ) -> SchedulerLoop:
        return SchedulerLoop(
            self.timetable,
            restriction,
            clock,
            self._cancelled,
            last=last,
            earlier=earlier,
            use_batches=self._leaps,
            release=self._release,
        )

    @cached_property
    def _live(self) -> SchedulerLoop:
        earlier = self._handover.holder if self._handover else None
        return self._replay(self.restriction, self.now, self._last_window, earlier)

    @cached_property
    def _last_window(self) -> Window | None:
        if self._handover:
            return self._handover.last
        if self.last_run is None:
            return None
        index = self._always_on.count_before(self.last_run)
        if self._always_on.has(index):
            stretch, at = self._always_on.locate(index)
            if (info := stretch.info(at)).run_after == self.last_run:
                return info.window
            if index and info.window.end <= self.last_run:  # That window had ended, but its run was delayed.
                stretch, at = self._always_on.locate(index - 1)
                return stretch.info(at).window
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
        return self._replay(*self._from_origin)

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
        if self._handover or (no_past and self.last_run is None):
            return 0
        return self._always_on.count_before(self._past_ends)
