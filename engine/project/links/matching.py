"""Which of a sensor's runs find every date that they ask for, and how long they wait."""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from dagwhen.engine.errors import Unresolved
from dagwhen.engine.frozen import frozen
from dagwhen.engine.lazy import lazy
from dagwhen.engine.project.links.history import Dates, History
from dagwhen.engine.project.links.paces import Pace, joined
from dagwhen.engine.settings.dag_facts import AskingRun, Sensor, TaskDates
from dagwhen.engine.timeline.timeline import Run
from dagwhen.engine.times.instants import Instant

MOST_CALLS = 50_000
"""A function that is no fixed shift is worked out run by run, for at most this many."""


class Asking(NamedTuple):
    """Waiting runs that all ask for their own date less each of `deltas`."""

    pace: Pace
    deltas: tuple[int, ...]


class Wait(NamedTuple):
    """One run's wait."""

    run_after: Instant
    date: Instant
    length: int


class Miss(NamedTuple):
    """A run, and a date that it asks for in vain."""

    run_after: Instant
    date: Instant
    asked: Instant


def deltas_of(sensor: Sensor, run: Run) -> tuple[int, ...]:
    """Raises Unresolved where the sensor's function cannot be worked out for this run."""
    if sensor.dates is None:
        return sensor.deltas
    return tuple(run.start - date for date in sensor.dates(AskingRun(run.start, run.start, run.end, run.run_after)))


def askings(sensor: Sensor, waiting: History, since: Instant, until: Instant) -> list[Asking]:
    """A run that is outside the sensor's own dates does not have the sensor."""
    paces = [own for pace in waiting.created(since, until) if (own := pace.between(*sensor.own_dates)).size]
    if sensor.dates is None:
        return [Asking(pace, sensor.deltas) for pace in paces]
    if (count := sum(pace.size for pace in paces)) > MOST_CALLS:
        raise Unresolved(
            f"Its execution_date_fn has to be worked out run by run, and {count:,} runs are over "
            f"the limit of {MOST_CALLS:,}. Ask about a shorter span."
        )
    runs = (run for run in waiting.runs_created(since, until) if sensor.own_dates.hold(run.start))
    return [
        Asking(pace, deltas)
        for deltas, alike in groupby(runs, lambda run: deltas_of(sensor, run))
        for pace in joined(Pace(run.start, 1, 1, run.run_after - run.start) for run in alike)
    ]


@frozen
class Match:
    asks: list[Asking]
    upstream: History
    task_dates: TaskDates  # Outside these, an upstream run lacks the task that is waited for.

    @lazy
    def runs(self) -> int:
        return sum(ask.pace.size for ask in self.asks)

    @lazy
    def misses(self) -> int:
        return self.runs - sum(pace.size for hits in self._hits for pace, _ in hits)

    @lazy
    def first_miss(self) -> Miss | None:
        for ask, hits in zip(self.asks, self._hits, strict=True):
            if (date := _first_unmet(ask.pace, [pace for pace, _ in hits])) is not None:
                asked = next(date - delta for delta in ask.deltas if not self._has(date - delta))
                return Miss(date + ask.pace.lag, date, asked)
        return None

    @lazy
    def longest_wait(self) -> Wait | None:
        """The first of the longest, among the runs that do not miss."""
        waits = (Wait(pace.first + pace.lag, pace.first, length) for hits in self._hits for pace, length in hits)
        return max(waits, key=lambda wait: (wait.length, -wait.date), default=None)

    @lazy
    def asked_between(self) -> tuple[Instant, Instant]:
        """The earliest and the latest date asked for. There must be some."""
        asks = [ask for ask in self.asks if ask.deltas]
        return min(pace.first - max(by) for pace, by in asks), max(pace.last - min(by) for pace, by in asks)

    def waiting_over(self, length: int) -> int:
        return sum(pace.size for hits in self._hits for pace, wait in hits if wait > length)

    def fits(self) -> bool:
        """Whether no run misses. It stops at the first that does."""
        return all(sum(pace.size for pace, _ in self._met(ask)) == ask.pace.size for ask in self.asks)

    def with_asks(self, asks: list[Asking]) -> "Match":
        return Match(asks, self.upstream, self.task_dates)

    def shifted(self, by: int) -> "Match":
        """Asking for dates that much earlier."""
        return self.with_asks([Asking(pace, tuple(delta + by for delta in deltas)) for pace, deltas in self.asks])

    def _has(self, date: Instant) -> bool:
        return any(self._meeting(Pace(date, 1, 1, 0), 0))

    @lazy
    def _dates(self) -> Dates:
        return self.upstream.covering(*self.asked_between)

    @lazy
    def _hits(self) -> list[list[tuple[Pace, int]]]:
        return [self._met(ask) for ask in self.asks]

    def _met(self, ask: Asking) -> list[tuple[Pace, int]]:
        """The runs that find all their dates, with how long they wait for the last."""
        hits = [(ask.pace, 0)]
        for delta in ask.deltas:
            hits = [(met, max(wait, longer)) for pace, wait in hits for met, longer in self._meeting(pace, delta)]
        return hits

    def _meeting(self, pace: Pace, delta: int) -> Iterator[tuple[Pace, int]]:
        for theirs in self._dates.between(pace.first - delta, pace.last - delta):
            if met := pace.meeting(theirs.between(*self.task_dates), delta):
                yield met, theirs.lag - delta - pace.lag


def _first_unmet(pace: Pace, hits: list[Pace]) -> Instant | None:
    if sum(hit.size for hit in hits) == pace.size:
        return None

    def falls_short(index: int) -> bool:
        return sum(hit.between(None, pace.dates[index]).size for hit in hits) <= index

    return pace.dates[bisect_left(range(pace.size), True, key=falls_short)]
