"""Every run of a schedule by position: those that Airflow creates, and the past that leads up to them."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import count
from threading import Event
from typing import NamedTuple

from dagwhen.engine.releases import NEWEST, Release
from dagwhen.engine.timeline.replay import Halt, Holder, Replay
from dagwhen.engine.times.instants import HORIZON, Instant
from dagwhen.engine.times.restriction import Restriction
from dagwhen.engine.timetables.protocol import RunInfo, Stalled, Timetable, Window
from dagwhen.engine.timetables.stretches import Stretch

_CHUNK = 2048  # Runs made at a time: enough to be fast, few enough to keep memory flat.


class Run(NamedTuple):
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


class Handover(NamedTuple):
    """What another schedule left in the database."""

    last: Window
    holder: Holder


class Timeline:
    def __init__(
        self,
        timetable: Timetable,
        restriction: Restriction,
        now: Instant,
        *,
        last_run: Instant | None = None,
        handover: Handover | None = None,
        leaps: bool = True,
        release: Release = NEWEST,
    ) -> None:
        self.timetable = timetable
        self.restriction = restriction
        self.now = now
        self.last_run = last_run
        self._handover = handover
        self._leaps = leaps
        self._release = release
        self._cancelled = Event()

    def run(self, position: int) -> Run | None:
        if (place := self.locate(position)) is None:
            return None
        run_after, (start, end) = place[0].info(place[1])
        return Run(position, run_after, start, end)

    def runs(self, first: int = 1, stop: int | None = None) -> Iterator[Run]:
        """The runs from position `first` up to, but not including, `stop`."""
        while (stop is None or first < stop) and (place := self.locate(first)):
            stretch, index = place
            size = min(self.left_in(stretch, index, first), _CHUNK, _CHUNK if stop is None else stop - first)
            yield from map(Run._make, zip(count(first), *stretch.columns(index, index + size)))
            first += size

    def locate(self, position: int) -> tuple[Stretch, int] | None:
        """The stretch that holds a run, and the run's index in it."""
        if position > 0:
            return self._live.locate(position - 1) if self._live.has(position - 1) else None
        index = self._past_count + position - 1
        return self._always_on.locate(index) if index >= 0 else None

    @staticmethod
    def left_in(stretch: Stretch, index: int, position: int) -> int:
        """How many runs from this one belong to its stretch. The past may end in the middle of one."""
        left = stretch.count - index
        return left if position > 0 else min(left, 1 - position)

    def position_at(self, instant: Instant) -> int:
        """Where the first run created at or after `instant` is. One past the last run, if there is none."""
        if instant >= self._past_ends or not self._past_count:
            return self._live.count_before(instant) + 1
        return self._always_on.count_before(instant) - self._past_count + 1

    def position_opening(self, instant: Instant) -> int:
        """Likewise for the first run whose window starts at or after `instant`."""
        index = self._live.count_opening_before(instant)
        if index or not self._past_count:
            return index + 1
        return min(self._always_on.count_opening_before(instant) - self._past_count, 0) + 1

    def coming_position(self) -> int:
        """The first run that Airflow creates at or after now."""
        return self._live.count_before(self.now) + 1

    def due_at_once(self) -> int:
        return self._live.count_before(self.now + 1)

    def nearest(self, instant: Instant) -> Run | None:
        """The first run created at or after `instant`, or else the last one."""
        position = self.position_at(instant)
        return self.run(position) or self.run(position - 1)

    def with_stored_date(self, date: Instant) -> Run | None:
        """The run that Airflow stores under this logical date."""
        run = self.run(self.position_opening(date))
        return run if run and run.start == date else None

    def window_before(self, run: Run) -> Window | None:
        """The window that was really read before this run's, which the drawn past may not show."""
        if run.position == 1:
            return self._last_window
        previous = self.run(run.position - 1)
        return previous.window if previous else None

    def was_missed(self, run: Run) -> bool:
        return run.position < 1 and (self.last_run is None or run.run_after > self.last_run)

    @property
    def follows_runs(self) -> bool:
        """Whether the DAG has runs already, from before a pause or a change of schedule."""
        return self._handover is not None or self.last_run is not None

    @property
    def end(self) -> Halt | None:
        """Why there are no more runs, once a question has reached that far."""
        return self._live.end

    @property
    def first_skipped(self) -> RunInfo | None:
        return self._live.first_skipped

    def halts(self, first: int, stop: int) -> list[Halt]:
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
        timeline = Timeline(self.timetable, restriction, origin, leaps=self._leaps, release=self._release)
        timeline._cancelled = self._cancelled
        return timeline

    def cancel(self) -> None:
        """Make any question that is still being worked out, on any thread, raise Cancelled."""
        self._cancelled.set()

    def _replay(
        self, restriction: Restriction, clock: Instant, last: Window | None = None, earlier: Holder | None = None
    ) -> Replay:
        return Replay(
            self.timetable,
            restriction,
            clock,
            self._cancelled,
            last=last,
            earlier=earlier,
            leaps=self._leaps,
            release=self._release,
        )

    @cached_property
    def _live(self) -> Replay:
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
        except Stalled:
            return Window(self.last_run, self.last_run)

    @cached_property
    def _from_origin(self) -> tuple[Restriction, Instant]:
        anchor = self.last_run
        if anchor is None:
            anchor = self._first_created if self._first_created < HORIZON else self.now
        origin = self.timetable.origin(self.restriction.earliest, anchor)
        return self.timetable.restriction_from(origin, self.restriction), origin

    @cached_property
    def _always_on(self) -> Replay:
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
