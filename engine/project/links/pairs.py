"""A sensor with the histories of its two DAGs: all that is needed to predict it."""

from collections.abc import Iterator
from typing import NamedTuple

from dagwhen.engine.errors import Unresolved
from dagwhen.engine.frozen import frozen
from dagwhen.engine.limits import FIRST_YEAR, LAST_YEAR
from dagwhen.engine.project.links.history import History
from dagwhen.engine.project.links.matching import MOST_CALLS, deltas_of
from dagwhen.engine.settings.dag_facts import Sensor, TaskDates
from dagwhen.engine.settings.source import Source
from dagwhen.engine.timeline.timeline import Run
from dagwhen.engine.times.instants import DAWN, DAY, HORIZON, Instant

_FIRST_REACH = 2 * DAY
_FURTHEST_REACH = 800 * DAY


def refuse_far_off(*dates: Instant) -> None:
    if not all(DAWN - _FURTHEST_REACH <= date < HORIZON for date in dates):
        raise Unresolved(f"It asks for dates outside the years {FIRST_YEAR} to {LAST_YEAR}, which dagwhen covers.")


class Awaited(NamedTuple):
    """A logical date that one run asks for."""

    date: Instant
    run: Run | None  # None where it never comes.
    nearest: tuple[Run, ...] = ()  # In that case, the upstream's runs on either side of the date.


@frozen
class Pair:
    sensor: Sensor
    waiting: History
    upstream: History
    upstream_source: Source

    @property
    def task_dates(self) -> TaskDates:
        """An upstream run with no tasks turns green, which satisfies only a sensor that waits for the whole DAG."""
        dag = self.upstream_source.dag
        if not (dag and dag.task_dates and self.sensor.upstream_task):
            return TaskDates()
        starts = [each.start for each in dag.task_dates if each.start is not None]
        ends = [each.end for each in dag.task_dates if each.end is not None]
        return TaskDates(
            min(starts) if len(starts) == len(dag.task_dates) else None,
            max(ends) if len(ends) == len(dag.task_dates) else None,
        )

    def awaited_by(self, run: Run) -> list[Awaited]:
        if not self.sensor.own_dates.hold(run.start):
            return []
        return [self._awaited(run.start - delta) for delta in deltas_of(self.sensor, run)]

    def _awaited(self, date: Instant) -> Awaited:
        refuse_far_off(date)
        if self.task_dates.hold(date) and (run := self.upstream.holding(date)):
            return Awaited(date, run)
        return Awaited(date, None, tuple(run for run in self.upstream.around(date) if run.start != date))

    def waiting_for(self, low: Instant, high: Instant) -> list[Run]:
        """The runs that ask for an upstream run whose logical date is from `low` to `high`."""
        return [
            run
            for run, deltas in self._candidates(low, high)
            if self.sensor.own_dates.hold(run.start)
            and any(low <= run.start - delta <= high and self._awaited(run.start - delta).run for delta in deltas)
        ]

    def _candidates(self, low: Instant, high: Instant) -> Iterator[tuple[Run, tuple[int, ...]]]:
        history, sensor = self.waiting, self.sensor
        if sensor.dates is None:
            runs = {run.start: run for each in sensor.deltas for run in history.runs_dated(low + each, high + each)}
            yield from ((runs[date], sensor.deltas) for date in sorted(runs))
            return
        # A function cannot be turned round, so the search goes twice as far as any run that it has met reaches.
        asked: dict[Instant, tuple[Run, tuple[int, ...]]] = {}
        reach, wanted = 0, _FIRST_REACH
        while reach < wanted:
            reach = wanted
            for run in history.runs_dated(low - reach, high + reach, before=1, after=1):
                if len(asked) >= MOST_CALLS:
                    raise Unresolved(f"Its execution_date_fn would have to be worked out for over {MOST_CALLS:,} runs.")
                if run.start not in asked:
                    asked[run.start] = run, deltas_of(sensor, run)
            furthest = max((abs(each) for _, deltas in asked.values() for each in deltas), default=0)
            wanted = min(2 * furthest, _FURTHEST_REACH)
        yield from (asked[date] for date in sorted(asked))
