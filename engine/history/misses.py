"""Finds the runs that a DAG's timetable called for and Airflow never created, by following each real run."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, groupby
from typing import NamedTuple

from dagwhen.engine.errors import InputError
from dagwhen.engine.history.runs import DagRun
from dagwhen.engine.prediction import Prediction
from dagwhen.engine.releases import Release
from dagwhen.engine.settings.fields import Reading
from dagwhen.engine.timeline import PreviousRuns, ScheduledRun, Timeline
from dagwhen.engine.times.instants import HORIZON, MINUTE, SECOND, Instant
from dagwhen.engine.timetables.base import TimetableError
from dagwhen.engine.timetables.run_info import Restriction, RunInfo, Window

MAX_MISSED = 1_000_000
_SLIP = 5 * MINUTE  # A fixed period restarts from each real run, so a slow scheduler moves it by a little.


class ActiveRuns:
    """Tells whether a DAG was at its max_active_runs."""

    def __init__(self, runs: Sequence[DagRun], limit: int, release: Release) -> None:
        self.limit = limit
        # On Airflow 3 a backfill has a limit of its own.
        self._runs = (run for run in runs if release.major == 2 or run.run_type != "backfill")

    @cached_property
    def _periods(self) -> list[tuple[Instant, Instant, DagRun]]:
        periods = (
            (run.queued or run.started or run.run_after, HORIZON if run.is_active else run.ended, run)
            for run in self._runs
        )
        ended = ((start, end, run) for start, end, run in periods if end is not None and start < end)
        return sorted(ended, key=lambda period: period[0])

    @cached_property
    def _edges(self) -> tuple[list[Instant], list[Instant]]:
        return [start for start, _, _ in self._periods], sorted(end for _, end, _ in self._periods)

    @cached_property
    def _latest_ends(self) -> list[Instant]:
        return list(accumulate((end for _, end, _ in self._periods), max))

    def is_full(self, due: Instant, next_due: Instant) -> bool:
        """Whether the limit was reached from `due` until `next_due`.

        If a slot becomes free in between, the run is only late.
        """
        starts, ends = self._edges
        moments = due, max(due, next_due - MINUTE)
        return all(bisect_right(starts, at) - bisect_right(ends, at) >= self.limit for at in moments)

    def oldest_at(self, instant: Instant) -> DagRun:
        """The oldest run that was active at this instant. There must be one."""
        return self._periods[bisect_right(self._latest_ends, instant)][2]


class MissedSeries(NamedTuple):
    """Runs in a row that were never created. Either all found max_active_runs reached, or none did."""

    runs: list[ScheduledRun]  # Only those in the span that is asked about.
    is_busy: bool
    since: Instant  # The run_after of its first run, whatever the span.
    until: Instant  # That of the run that follows its last.


@dataclass
class RunComparison:
    """The result of comparing a DAG's real runs with its timetable."""

    runs: list[DagRun]  # The real ones, with the windows that the source lacked.
    missed_series: list[MissedSeries] = field(default_factory=list)
    upcoming: Timeline | None = None  # From `next_position` on, what follows the last real run and its misses.
    next_position: int = 1
    off_schedule_runs: list[DagRun] = field(default_factory=list)  # The latest runs, if they follow another schedule.


def timetable_run(prediction: Prediction, date: Instant, end: Instant | None = None) -> RunInfo | None:
    """The timetable's run with this logical date, and with this end of its window if one is given."""
    kind = prediction.settings.kind
    tick = date if not kind.interval else kind.interval.after(date) if end is None else end
    with suppress(TimetableError):
        info = prediction.timetable.next_dagrun_info(None, Restriction(tick, None, catchup=True), tick)
        if info and info.window.start == date and (end is None or abs(info.window.end - end) < SECOND):
            return info
    return None


def runs_after(prediction: Prediction, last: RunInfo) -> Timeline:
    """The runs that follow this one if nothing holds the scheduler up."""
    settings, (earliest, latest, catchup) = prediction.settings, prediction.settings.restriction
    restriction = Restriction(earliest if earliest is None or earliest <= last.window.start else None, latest, catchup)
    previous = PreviousRuns(last.window, lambda _: None)
    return Timeline(prediction.timetable, restriction, last.run_after, previous_runs=previous, release=settings.release)


def count_missed(prediction: Prediction, timeline: Timeline, first: int, last: Window | None, now: Instant) -> int:
    """How many runs from position `first` on Airflow cannot create any more, if `last` is the window of its last."""
    if prediction.settings.restriction.catchup:
        return 0
    stop = timeline.position_at(now + 1) - 1  # The latest run that is due can still come.
    with suppress(TimetableError):
        if resumes := prediction.timetable.next_dagrun_info(last, timeline.restriction, now):
            stop = min(stop, timeline.position_by_start(resumes.window.start))
    return max(stop - first, 0)


class MissFinder:
    """Walks through one DAG's scheduled runs, and asks the timetable what follows each, as the scheduler does."""

    def __init__(self, prediction: Prediction, active: ActiveRuns, since: Instant, *, has_run_after: bool) -> None:
        """Misses before `since` are not listed. `has_run_after` is false where the source is Airflow 2's."""
        self._prediction = prediction
        self._active = active
        self._since = since
        self._has_run_after = has_run_after
        self._every = prediction.settings.kind.every
        self._slip = min(_SLIP, self._every.max_length // 2)
        self._timeline: Timeline | None = None  # None until a real run is on the schedule, and after one that is not.
        self._position = 1
        self._applies = False  # Two runs have shown that today's schedule is in effect.
        self._missed_series: list[MissedSeries] = []

    def follow(self, real: Sequence[DagRun], until: Instant | None) -> RunComparison:
        """The runs after the last real one are judged up to `until`, or not at all if that is None."""
        runs, unexplained, last = [], list[DagRun](), None
        for run in real:
            info = None
            if run.is_from_scheduler:
                last = info = self._step(run)
                unexplained = [] if self._applies else [*unexplained[-9:], run]
            elif run.run_type == "backfill" and run.end is None:
                info = self._own_run(run)
            if info and run.logical_date is not None and (run.end is None or run.run_after != info.run_after):
                due = run.run_after if self._has_run_after else info.run_after
                run = run._replace(run_after=due, start=info.window.start, end=info.window.end)
            runs.append(run)

        if self._timeline is None or last is None:
            return RunComparison(runs, self._missed_series, off_schedule_runs=unexplained)
        if self._applies and until is not None:
            stop = self._position + count_missed(self._prediction, self._timeline, self._position, last.window, until)
            self._add_missed_series(self._timeline, range(self._position, stop))
            self._position = stop
        return RunComparison(
            runs, self._missed_series, self._timeline, self._position, self._if_schedule_is_sparser(unexplained)
        )

    def _if_schedule_is_sparser(self, unexplained: list[DagRun]) -> list[DagRun]:
        """These runs, if the last three are on the schedule and still none follows the one before."""
        return unexplained if len(unexplained) >= 3 and all(map(self._own_run, unexplained[-3:])) else []

    def _own_run(self, run: DagRun) -> RunInfo | None:
        info = timetable_run(self._prediction, run.date, run.end)
        return info if info and self._is_same(run, info.run_after, *info.window) else None

    def _is_same(self, run: DagRun, run_after: Instant, start: Instant, end: Instant) -> bool:
        if run.end is not None:
            return run.date == start and abs(run.end - end) < SECOND
        return run.date == start and (not self._has_run_after or run.run_after == run_after)

    def _step(self, run: DagRun) -> RunInfo | None:
        """Move on to this real run. Returns the timetable's own version of it, if it has one."""
        timeline = self._timeline
        if timeline and (expected := timeline.run(self._position)) and self._is_same(run, *expected[1:]):
            self._applies, self._position = True, self._position + 1
            return RunInfo(expected.run_after, expected.window)

        own, skipped = self._reach(timeline, run) if timeline else (self._own_run(run), None)
        if timeline is None or skipped is None:
            self._applies = False
        else:
            self._applies = self._applies or all(is_busy for _, is_busy in self._with_busy_flags(timeline, skipped))
            if self._applies:
                self._add_missed_series(timeline, skipped)
        if skipped is not None and not self._every:
            self._position = skipped.stop + 1
        else:
            self._timeline, self._position = own and runs_after(self._prediction, own), 1
        return own

    def _reach(self, timeline: Timeline, run: DagRun) -> tuple[RunInfo | None, range | None]:
        """The timetable's own version of a later run, and the positions on the way. None for what it does not have."""
        if not self._every:
            found = timeline.run(stop := max(timeline.position_by_start(run.date), self._position))
            if found and self._is_same(run, *found[1:]):
                return RunInfo(found.run_after, found.window), range(self._position, stop)
            return self._own_run(run), None
        own, reached = self._own_run(run), timeline.position_by_start(run.date + self._slip + 1) - 1
        if own is None or reached < self._position:  # It came sooner than the period allows.
            return own, None
        if self._prediction.settings.kind.reading is Reading.INTERVAL:
            return own, range(self._position, timeline.position_by_start(run.date - self._slip))
        return own, range(self._position, reached)  # A trigger that comes late stands for the latest run that was due.

    def _with_busy_flags(self, timeline: Timeline, positions: range) -> Iterator[tuple[ScheduledRun, bool]]:
        for position in positions:
            if (run := timeline.run(position)) is not None:
                yield run, self._active.is_full(run.run_after, (timeline.run(position + 1) or run).run_after)

    def _add_missed_series(self, timeline: Timeline, positions: range) -> None:
        settings = self._prediction.settings
        first, start = positions.start, settings.restriction.earliest
        if positions and start is not None and not (settings.spec.dag and settings.spec.dag.moving_start):
            # If the start date was moved later, the runs before it do not count.
            first = max(
                first, timeline.position_at(start) if settings.kind.interval else timeline.position_by_start(start)
            )
        shown = range(max(first, timeline.position_at(self._since)), positions.stop) if positions else positions
        if len(shown) > MAX_MISSED:
            raise InputError(
                f"{self._prediction.name} lacks over {MAX_MISSED:,} runs in a row. Ask about a shorter span."
            )
        for is_busy, group in groupby(self._with_busy_flags(timeline, shown), lambda each: each[1]):
            runs = [run for run, _ in group]
            opening = runs[0]
            if opening.position == shown.start:
                earlier = self._with_busy_flags(timeline, range(first, shown.start))
                opening = next((run for run, was_busy in earlier if was_busy == is_busy), opening)
            following = timeline.run(runs[-1].position + 1) or runs[-1]
            self._missed_series.append(MissedSeries(runs, is_busy, opening.run_after, following.run_after))
