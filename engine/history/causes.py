"""Infers why a run was missed or failed, and describes the evidence."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from dagwhen.engine.errors import InputError
from dagwhen.engine.history.misses import ActiveRuns, MissedSeries
from dagwhen.engine.history.runs import Cause, DagRun, Outcome, RunHistory
from dagwhen.engine.links.matching import deltas_of
from dagwhen.engine.settings.dag_facts import Sensor, UpstreamFailure
from dagwhen.engine.settings.spec import ScheduleSpec
from dagwhen.engine.times.formatting import format_duration, format_minute, format_span
from dagwhen.engine.times.instants import HORIZON, MINUTE, Instant
from dagwhen.engine.times.zones import Zone


class Outage(NamedTuple):
    """A time in which runs were due, and no DAG started one."""

    since: Instant  # When the last run before it started.
    until: Instant | None  # When the first one after it did. None if it lasts to the end of the history.

    def describe(self, zone: Zone) -> str:
        if self.until is None:
            return f"No DAG has started a run since {format_minute(self.since, zone)}."
        return f"No DAG started a run from {format_span(self.since, self.until, zone)}."


class Evidence(NamedTuple):
    cause: Cause | None
    text: str = ""
    outage: Outage | None = None


class SchedulerActivity:
    """When the runs of all the DAGs in a history were due, and when they started."""

    def __init__(self, history: RunHistory, missed_by_others: Callable[[MissedSeries, str], bool]) -> None:
        self._history = history
        self._missed_by_others = missed_by_others

    def _runs(self) -> Iterator[DagRun]:
        # Airflow 2 runs a backfill without the scheduler, and Airflow 3 marks its runs as started at once.
        return (run for runs in self._history.runs.values() for run in runs if run.run_type != "backfill")

    @cached_property
    def _by_start(self) -> list[DagRun]:
        return sorted((run for run in self._runs() if run.started is not None), key=_started)

    @cached_property
    def _by_due(self) -> list[DagRun]:
        return sorted((run for run in self._runs() if run.is_scheduled), key=_due)

    def explain(self, dag_id: str, series: MissedSeries, zone: Zone) -> Evidence:
        """The cause of a series of misses that max_active_runs does not explain."""
        starts, period = self._by_start, format_span(series.since, series.until, zone)
        first, stop = (bisect_left(starts, at, key=_started) for at in (series.since, series.until))
        if not starts:
            return Evidence(Cause.UNKNOWN, "The history does not say when runs started.")
        if any(starts[index].dag_id != dag_id for index in range(first, stop)):
            return Evidence(Cause.PAUSED, f"Other DAGs ran from {period}, so it was probably paused.")
        if first < stop:
            return Evidence(Cause.UNKNOWN, f"From {period} Airflow started other runs of this DAG, and of no other.")
        due = range(*(bisect_left(self._by_due, at, key=_due) for at in (series.since, series.until)))
        if any(self._by_due[index].dag_id != dag_id for index in due) or self._missed_by_others(series, dag_id):
            outage = Outage(
                _started(starts[first - 1]) if first else series.since,
                _started(starts[stop]) if stop < len(starts) else None,
            )
            return Evidence(Cause.OUTAGE, outage.describe(zone), outage)
        return Evidence(Cause.UNKNOWN, f"No other DAG was due from {period}, so it may have been an outage or a pause.")


def _started(run: DagRun) -> Instant:
    return run.started or 0


def _due(run: DagRun) -> Instant:
    return run.run_after


def explain_busy(series: MissedSeries, active: ActiveRuns, zone: Zone) -> Evidence:
    run = active.oldest_at(series.runs[0].run_after)
    began = run.started or run.queued or run.run_after
    if run.is_active or run.ended is None:
        lasted = f"is still {run.outcome}, since {format_minute(began, zone)}"
    else:
        lasted = f"lasted from {format_span(began, run.ended, zone)}"
    which = "the run before" if active.limit == 1 else "that many were active. The oldest"
    return Evidence(Cause.BUSY, f"max_active_runs is {active.limit}, and {which} {lasted}.")


def explain_date_taken(series: MissedSeries, by_date: Mapping[Instant, DagRun]) -> Evidence | None:
    """The scheduler skips a run whose logical date another run already has."""
    takers = [by_date.get(run.start) for run in series.runs]
    if all(
        taker and (taker.queued or taker.started or HORIZON) < run.run_after
        for taker, run in zip(takers, series.runs, strict=True)
    ):
        return Evidence(Cause.UNKNOWN, "Another run already had its logical date, so the scheduler skipped it.")
    return None


def awaited_dates(spec: ScheduleSpec, run: DagRun) -> Iterator[tuple[Sensor, str, Instant]]:
    """Each sensor that can be worked out, with its upstream's id and a logical date that this run asks it for."""
    for sensor in spec.dag.sensors if spec.dag and run.logical_date is not None else ():
        if sensor.upstream and not sensor.problem and sensor.own_dates.includes(run.date):
            with suppress(InputError):
                for delta in deltas_of(sensor, run.as_scheduled_run):
                    yield sensor, sensor.upstream, run.date - delta


def explain_failure(
    spec: ScheduleSpec, run: DagRun, runs_by_date: Callable[[str], Mapping[Instant, DagRun]], zone: Zone
) -> Evidence:
    """`runs_by_date` gives a DAG's real runs by logical date, earliest first."""
    if run.started is None or run.ended is None:
        return Evidence(None)
    timeout = spec.dag.run_timeout if spec.dag else None
    timed_out = timeout is not None and run.ended - run.started >= timeout
    for sensor, upstream, date in awaited_dates(spec, run):
        theirs = runs_by_date(upstream)
        if date < next(iter(theirs), HORIZON) or (sensor.soft_fail and not timed_out):
            continue
        awaited, gave_up = theirs.get(date), min(run.ended, run.started + sensor.timeout)
        if awaited is None:
            fate = "which does not exist"
        elif awaited.outcome is Outcome.FAILED and sensor.on_failure is not UpstreamFailure.SUCCEEDS:
            fate = "which failed"
        elif awaited.is_active or (awaited.ended or 0) > gave_up:
            # A run that failed before any limit was reached failed for a reason of its own.
            reached_a_limit = timed_out or run.ended - run.started + MINUTE >= sensor.timeout
            if not reached_a_limit and sensor.on_failure is not UpstreamFailure.FAILS:
                continue
            fate = f"which ended only {format_minute(awaited.ended, zone)}" if awaited.ended else "which has not ended"
        else:
            continue
        text = f"Its sensor {sensor.task} asked for the run of {upstream} dated {format_minute(date, zone)}, {fate}."
        return Evidence(Cause.UPSTREAM, text)
    if timeout and timed_out:
        return Evidence(Cause.TIMEOUT, f"dagrun_timeout ended it after {format_duration(timeout)}.")
    return Evidence(None)
