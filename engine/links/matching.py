"""Matching the dates that a sensor asks for with its upstream's runs: which runs miss, and how long they wait."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from dagwhen.engine.errors import Unresolved
from dagwhen.engine.limits import FIRST_YEAR, LAST_YEAR
from dagwhen.engine.links.expected_runs import ExpectedRuns, ProgressionIndex
from dagwhen.engine.links.progressions import RunProgression, join_progressions
from dagwhen.engine.settings.dag_facts import Sensor, SensorRun, TaskDates
from dagwhen.engine.settings.spec import ScheduleSpec
from dagwhen.engine.timeline import ScheduledRun
from dagwhen.engine.times.instants import DAY, EPOCH, HORIZON, HOUR, Instant

MAX_DATES_EVALUATED = 20_000
"""An execution_date_fn that is not a fixed offset is evaluated run by run, until it has returned this many dates."""
_MAX_COMPARISONS = 100_000  # The most pairs of a progression and a fixed offset that are compared.
LONG_WAIT = 24 * HOUR


class SensorRunGroup(NamedTuple):
    """Evenly spaced runs of a sensor, which all ask for their own logical date minus each of `deltas`."""

    progression: RunProgression
    deltas: tuple[int, ...]


class SensorWait(NamedTuple):
    """One run's wait."""

    run_after: Instant
    date: Instant
    length: int


class SensorMiss(NamedTuple):
    """A run, and a date that it asks for and the upstream never has."""

    run_after: Instant
    date: Instant
    asked: Instant


def deltas_of(sensor: Sensor, run: ScheduledRun) -> tuple[int, ...]:
    """Raises Unresolved where the sensor's function cannot be worked out for this run."""
    if sensor.dates is None:
        return sensor.deltas
    return tuple(run.start - date for date in sensor.dates(SensorRun(run.start, run.start, run.end, run.run_after)))


class CheckedRuns(NamedTuple):
    run_groups: list[SensorRunGroup]
    stops_at: Instant | None = None  # If there are too many runs to check, the run_after of the first one left out.


def group_sensor_runs(sensor: Sensor, waiting: ExpectedRuns, since: Instant, until: Instant) -> CheckedRuns:
    """Group the sensor's runs in a span by the deltas that they ask for.

    The limits count work, not time, so that every check of a project gives the same answer.
    """
    if sensor.dates is None:
        own = (each.between(*sensor.own_dates) for each in waiting.created(since, until))
        run_groups = [SensorRunGroup(each, sensor.deltas) for each in own if each.size]
        most = max(_MAX_COMPARISONS // max(len(sensor.deltas), 1), 1)
        rest = run_groups[most].progression if most < len(run_groups) else None
        return CheckedRuns(run_groups[:most], rest and rest.first + rest.lag)
    evaluated, dates_left, stops_at = [], MAX_DATES_EVALUATED, None
    for run in (run for run in waiting.runs_created(since, until) if sensor.own_dates.includes(run.start)):
        if dates_left <= 0:
            stops_at = run.run_after
            break
        evaluated.append((deltas_of(sensor, run), RunProgression(run.start, 1, 1, run.run_after - run.start)))
        dates_left -= max(len(evaluated[-1][0]), sensor.cost)
    groups = groupby(evaluated, lambda each: each[0])
    run_groups = [
        SensorRunGroup(each, deltas) for deltas, alike in groups for each in join_progressions(run for _, run in alike)
    ]
    return CheckedRuns(run_groups, stops_at)


@dataclass(frozen=True)
class SensorMatch:
    """The result of matching a sensor's runs with its upstream's: which of them miss, and how long the others wait."""

    run_groups: list[SensorRunGroup]
    upstream: ExpectedRuns
    task_dates: TaskDates  # Outside these, an upstream run lacks the task that is waited for.

    @cached_property
    def runs(self) -> int:
        return sum(run_group.progression.size for run_group in self.run_groups)

    @cached_property
    def misses(self) -> int:
        return self.runs - sum(progression.size for hits in self._hits for progression, _ in hits)

    @cached_property
    def first_miss(self) -> SensorMiss | None:
        for run_group, hits in zip(self.run_groups, self._hits, strict=True):
            if (date := _first_unmatched(run_group.progression, [progression for progression, _ in hits])) is not None:
                asked = next(date - delta for delta in run_group.deltas if not self._has(date - delta))
                return SensorMiss(date + run_group.progression.lag, date, asked)
        return None

    @cached_property
    def longest_wait(self) -> SensorWait | None:
        """The longest wait among the runs that do not miss. If there is a tie, the earliest."""
        waits = (
            SensorWait(progression.first + progression.lag, progression.first, length)
            for hits in self._hits
            for progression, length in hits
        )
        return max(waits, key=lambda wait: (wait.length, -wait.date), default=None)

    @cached_property
    def asked_between(self) -> tuple[Instant, Instant]:
        """The earliest and the latest date asked for. There must be some."""
        run_groups = [run_group for run_group in self.run_groups if run_group.deltas]
        return min(progression.first - max(by) for progression, by in run_groups), max(
            progression.last - min(by) for progression, by in run_groups
        )

    def waiting_over(self, length: int) -> int:
        return sum(progression.size for hits in self._hits for progression, wait in hits if wait > length)

    def fits(self) -> bool:
        """Whether no run misses. It stops at the first that does."""
        return all(
            sum(progression.size for progression, _ in self._matched_runs(run_group)) == run_group.progression.size
            for run_group in self.run_groups
        )

    def with_run_groups(self, run_groups: list[SensorRunGroup]) -> "SensorMatch":
        return SensorMatch(run_groups, self.upstream, self.task_dates)

    def shifted(self, by: int) -> "SensorMatch":
        """The match if every run asked for dates that are `by` earlier."""
        return self.with_run_groups(
            [
                SensorRunGroup(progression, tuple(delta + by for delta in deltas))
                for progression, deltas in self.run_groups
            ]
        )

    def _has(self, date: Instant) -> bool:
        return any(self._matching_runs(RunProgression(date, 1, 1, 0), 0))

    @cached_property
    def _dates(self) -> ProgressionIndex:
        return self.upstream.covering(*self.asked_between)

    @cached_property
    def _hits(self) -> list[list[tuple[RunProgression, int]]]:
        return [self._matched_runs(run_group) for run_group in self.run_groups]

    def _matched_runs(self, run_group: SensorRunGroup) -> list[tuple[RunProgression, int]]:
        """The runs that find all their dates, with how long they wait for the last."""
        hits = [(run_group.progression, 0)]
        for delta in run_group.deltas:
            hits = [
                (met, max(wait, longer))
                for progression, wait in hits
                for met, longer in self._matching_runs(progression, delta)
            ]
        return hits

    def _matching_runs(self, progression: RunProgression, delta: int) -> Iterator[tuple[RunProgression, int]]:
        for theirs in self._dates.between(progression.first - delta, progression.last - delta):
            if met := progression.matching(theirs.between(*self.task_dates), delta):
                yield met, theirs.lag - delta - progression.lag


def _first_unmatched(progression: RunProgression, hits: list[RunProgression]) -> Instant | None:
    if sum(hit.size for hit in hits) == progression.size:
        return None

    def falls_short(index: int) -> bool:
        return sum(hit.between(None, progression.dates[index]).size for hit in hits) <= index

    return progression.dates[bisect_left(range(progression.size), True, key=falls_short)]


_FIRST_SEARCH = 2 * DAY
_WIDEST_SEARCH = 800 * DAY


def require_supported_dates(*dates: Instant) -> None:
    if not all(EPOCH - _WIDEST_SEARCH <= date < HORIZON for date in dates):
        raise Unresolved(f"It asks for dates outside the years {FIRST_YEAR} to {LAST_YEAR}, which dagwhen covers.")


class AwaitedDate(NamedTuple):
    """A logical date that one run asks for."""

    date: Instant
    run: ScheduledRun | None  # None if the upstream has no run with this date.
    nearest: tuple[ScheduledRun, ...] = ()  # In that case, the upstream's runs on either side of the date.


@dataclass(frozen=True)
class SensorPair:
    """A sensor, with the expected runs of its own DAG and of its upstream."""

    sensor: Sensor
    waiting: ExpectedRuns
    upstream: ExpectedRuns
    upstream_spec: ScheduleSpec

    @property
    def task_dates(self) -> TaskDates:
        """The logical dates for which the upstream's runs can satisfy the sensor.

        A run outside its tasks' dates succeeds with no tasks, which satisfies only a sensor that waits for the whole
        DAG.
        """
        dag = self.upstream_spec.dag
        if not (dag and dag.task_dates and self.sensor.upstream_task):
            return TaskDates()
        starts = [each.start for each in dag.task_dates if each.start is not None]
        ends = [each.end for each in dag.task_dates if each.end is not None]
        return TaskDates(
            min(starts) if len(starts) == len(dag.task_dates) else None,
            max(ends) if len(ends) == len(dag.task_dates) else None,
        )

    def awaited_by(self, run: ScheduledRun) -> list[AwaitedDate]:
        if not self.sensor.own_dates.includes(run.start):
            return []
        return [self._awaited(run.start - delta) for delta in deltas_of(self.sensor, run)]

    def _awaited(self, date: Instant) -> AwaitedDate:
        require_supported_dates(date)
        if self.task_dates.includes(date) and (run := self.upstream.run_dated(date)):
            return AwaitedDate(date, run)
        return AwaitedDate(date, None, tuple(run for run in self.upstream.around(date) if run.start != date))

    def waiting_for(self, low: Instant, high: Instant) -> list[ScheduledRun]:
        """The runs that ask for an upstream run whose logical date is from `low` to `high`."""
        return [
            run
            for run, deltas in self._candidates(low, high)
            if self.sensor.own_dates.includes(run.start)
            and any(low <= run.start - delta <= high and self._awaited(run.start - delta).run for delta in deltas)
        ]

    def _candidates(self, low: Instant, high: Instant) -> Iterator[tuple[ScheduledRun, tuple[int, ...]]]:
        expected, sensor = self.waiting, self.sensor
        if sensor.dates is None:
            runs = {run.start: run for each in sensor.deltas for run in expected.runs_dated(low + each, high + each)}
            yield from ((runs[date], sensor.deltas) for date in sorted(runs))
            return
        # A function cannot be inverted, so the search goes twice as far as the largest offset that it has seen.
        asked: dict[Instant, tuple[ScheduledRun, tuple[int, ...]]] = {}
        reach, wanted, dates_left = 0, _FIRST_SEARCH, 3 * MAX_DATES_EVALUATED
        while reach < wanted:
            reach = wanted
            for run in expected.runs_dated(low - reach, high + reach, before=1, after=1):
                if run.start not in asked:
                    asked[run.start] = run, deltas_of(sensor, run)
                    dates_left -= max(len(asked[run.start][1]), sensor.cost)
                if dates_left < 0:
                    raise Unresolved(f"Its execution_date_fn would have to be evaluated for over {len(asked):,} runs.")
            furthest = max((abs(each) for _, deltas in asked.values() for each in deltas), default=0)
            wanted = min(2 * furthest, _WIDEST_SEARCH)
        yield from (asked[date] for date in sorted(asked))
