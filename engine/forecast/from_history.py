"""What a run history gives a forecast: how long each DAG's runs work, and where its runs stand now."""

from __future__ import annotations

from statistics import median
from typing import TYPE_CHECKING, NamedTuple

from dagwhen.engine.forecast.runs import KnownRuns
from dagwhen.engine.history.causes import awaited_dates
from dagwhen.engine.history.runs import DagRun, DagStatus, Outcome
from dagwhen.engine.times.instants import SECOND, Instant
from dagwhen.engine.timetables.run_info import Window

if TYPE_CHECKING:
    from dagwhen.engine.history.project_history import DagHistory, ProjectHistory

_RUNS_MEASURED = 30


class Durations(NamedTuple):
    usual: int  # The median.
    bad_day: int  # The 90th percentile.


def measured_durations(history: ProjectHistory, dag: DagHistory) -> Durations | None:
    """Of its latest successful runs, less the time that each waited for its sensors."""
    lengths: list[int] = []
    for run in reversed(dag.runs):
        if run.outcome is Outcome.SUCCESS and (length := _work_time(history, dag, run)) is not None:
            lengths.append(length)
            if len(lengths) == _RUNS_MEASURED:
                break
    if not lengths:
        return None
    rank = -(-9 * len(lengths) // 10)  # The nearest rank, so that it is a length that some run really had.
    return Durations(*(round(each / SECOND) * SECOND for each in (median(lengths), sorted(lengths)[rank - 1])))


def _work_time(history: ProjectHistory, dag: DagHistory, run: DagRun) -> int | None:
    """None where the history does not show when the run's work began, or whether it did any."""
    # Airflow 3 marks a backfill's runs as started while they are still queued.
    if run.started is None or run.ended is None or run.ended < run.started or run.run_type == "backfill":
        return None
    began = run.started
    for sensor, upstream, date in awaited_dates(dag.spec, run):
        theirs = history.named(upstream)
        if theirs is None or not theirs.by_date:
            continue
        awaited = theirs.by_date.get(date)
        if awaited is None or awaited.ended is None or awaited.outcome is not Outcome.SUCCESS:
            if sensor.soft_fail or date < next(iter(theirs.by_date)):
                return None
        elif (awaited.started or 0) > run.ended:
            return None  # The upstream run was cleared afterwards, so its first end is lost.
        else:
            began = max(began, min(awaited.ended, run.ended))
    return run.ended - began


def last_awaited(history: ProjectHistory, dag: DagHistory, run: DagRun) -> DagRun | None:
    """Of the real runs that its sensors asked for, the one that ended last."""
    upstreams = ((history.named(name), date) for _, name, date in awaited_dates(dag.spec, run))
    awaited = (theirs.by_date.get(date) for theirs, date in upstreams if theirs)
    return max(filter(None, awaited), key=lambda each: each.ended or 0, default=None)


def known_runs(dag: DagHistory, now: Instant) -> KnownRuns | None:
    """As they stood at `now`, which may be before the history ends."""
    if dag.status is DagStatus.NOT_DEPLOYED:
        return None
    runs = [_as_of(run, now) for run in dag.runs if not run.is_missed and (run.queued or run.run_after) <= now]
    has_other_schedule = dag.drift is not None and not dag.drift.is_deployed
    last = None if has_other_schedule else next((run for run in reversed(runs) if run.is_scheduled), None)
    return KnownRuns(
        dag.since,
        min(dag.until, now),
        {run.logical_date: run for run in runs if run.logical_date is not None},
        [run for run in runs if run.is_active and run.run_type != "backfill"],
        Window(last.start, last.end) if last and last.start is not None and last.end is not None else None,
        dag.status is DagStatus.PAUSED,
        has_other_schedule,
    )


def _as_of(run: DagRun, now: Instant) -> DagRun:
    if run.ended is None or run.ended <= now:
        return run
    is_running = run.started is not None and run.started <= now
    return run._replace(outcome=Outcome.RUNNING if is_running else Outcome.QUEUED, cause=None, ended=None)
