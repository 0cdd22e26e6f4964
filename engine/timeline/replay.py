"""One life of a DAG, from being switched on, worked out as far as it is asked about."""

import threading
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import Enum, auto

from dagwhen.engine.errors import Cancelled, InputError
from dagwhen.engine.releases import NEWEST, Release
from dagwhen.engine.times.instants import DAY, HORIZON, HOUR, MINUTE, Instant
from dagwhen.engine.times.restriction import Restriction
from dagwhen.engine.times.wording import iso
from dagwhen.engine.timetables.protocol import CalendarEnds, RunInfo, Stalled, Timetable, Window
from dagwhen.engine.timetables.stretches import Lone, Stretch

MOST_STEPS = 500_000
"""Each stepped run is kept, so a timetable that cannot leap is followed only this far."""

MOST_PASSED = 1_500
"""Logical dates in use that are passed over in a row. A day of minutes is within it."""

# How a failing timetable is asked again as the clock moves on: (stride, how many times).
_RETRIES = ((MINUTE, 180), (HOUR, 72), (DAY, 3660))

Holder = Callable[[Instant], Window | None]
"""The window of the existing run with this logical date, if there is one."""


class Cause(Enum):
    FINISHED = auto()
    HORIZON = auto()
    STALL = auto()
    CALENDAR = auto()


@dataclass(frozen=True)
class Halt:
    """The scheduler stops creating runs: for good, or until `resumes`."""

    cause: Cause
    runs_before: int
    at: Instant
    error: Stalled | None = None
    resumes: Instant | None = None


class _DateInUse(Stalled):
    pass


class Replay:
    def __init__(
        self,
        timetable: Timetable,
        restriction: Restriction,
        switched_on: Instant,
        cancelled: threading.Event,
        *,
        last: Window | None = None,
        earlier: Holder | None = None,
        leaps: bool = True,
        release: Release = NEWEST,
    ) -> None:
        """Without `leaps` every run is asked for in turn. That is the definition; leaping must equal it."""
        self._timetable = timetable
        self._restriction = restriction
        self._clock = switched_on
        self._cancelled = cancelled
        self._last = last
        self._earlier = earlier
        self._leaps = leaps
        self._release = release
        self._may_leap = False
        self._newest_date = last.start if last else -HORIZON
        self._lock = threading.RLock()

        self._stretches: list[Stretch] = []
        # For each stretch: the runs up to its end, and the latest run_after and window start so far.
        self._totals: list[int] = []
        self._created: list[Instant] = []
        self._opened: list[Instant] = []

        self.stalls: list[Halt] = []  # Those that Airflow recovers from.
        self.end: Halt | None = None
        self.first_skipped: RunInfo | None = None  # Passed over because its logical date was in use.

    @property
    def known(self) -> int:
        return self._totals[-1] if self._totals else 0

    def has(self, index: int) -> bool:
        self._extend(lambda: self.known > index)
        return 0 <= index < self.known

    def locate(self, index: int) -> tuple[Stretch, int]:
        """The stretch that holds a run which `has` confirmed, and the run's index in it."""
        at = bisect_right(self._totals, index)
        return self._stretches[at], index - self._runs_before(at)

    def count_before(self, instant: Instant) -> int:
        """The index of the first run created at or after `instant`."""
        return self._count(self._created, instant, lambda stretch: stretch.count_before(instant))

    def count_opening_before(self, instant: Instant) -> int:
        """The index of the first run whose window starts at or after `instant`."""
        return self._count(self._opened, instant, lambda stretch: stretch.count_opening_before(instant))

    def _count(self, reached: list[Instant], instant: Instant, within: Callable[[Stretch], int]) -> int:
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
        stretch = self._timetable.leap(self._last, self._restriction)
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
        except Stalled as error:
            self._stall(error)
            return
        if info is None or info.run_after >= HORIZON:
            self.end = Halt(Cause.HORIZON if info else Cause.FINISHED, self.known, self._reached)
            return
        kept_up = self._restriction.catchup or self._clock <= info.run_after
        self._may_leap = self._leaps and kept_up and info.window.start > self._newest_date
        self._append(Lone(info))

    @property
    def _reached(self) -> Instant:
        return self._created[-1] if self._created else self._clock

    def _append(self, stretch: Stretch) -> None:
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
            index = stretch.count_opening_before(date)
            if index < stretch.count and (window := stretch.info(index).window).start == date:
                return window
        return self._earlier(date) if self._earlier else None

    def _stall(self, error: Stalled) -> None:
        if isinstance(error, CalendarEnds):
            cause = Cause.HORIZON if error.edge > HORIZON - 2 * DAY else Cause.CALENDAR
            self.end = Halt(cause, self.known, self._reached, error)
            return
        # With catchup on the clock plays no part, so waiting changes nothing.
        resumes = None if error.for_good or self._restriction.catchup else self._recovery(error)
        halt = Halt(Cause.STALL, self.known, self._reached, error, resumes)
        if resumes is None:
            self.end = halt
        else:
            self.stalls.append(halt)
            self._clock = resumes

    def _recovery(self, error: Stalled) -> Instant | None:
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
        except Stalled:
            return False
        return True


def _retry_spans(clock: Instant, retries: tuple[tuple[int, int], ...]) -> Iterator[tuple[Instant, Instant]]:
    clock -= clock % MINUTE
    for stride, times in retries:
        for _ in range(times):
            yield clock, clock + stride
            clock += stride
