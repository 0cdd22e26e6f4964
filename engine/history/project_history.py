"""Joins a run history to a project: each DAG's real and missed runs, with the cause of every miss and failure."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from dagwhen.engine.errors import Unresolved
from dagwhen.engine.history.causes import (
    Evidence,
    Outage,
    SchedulerActivity,
    explain_busy,
    explain_date_taken,
    explain_failure,
)
from dagwhen.engine.history.misses import ActiveRuns, MissedSeries, MissFinder, RunComparison, timetable_run
from dagwhen.engine.history.runs import DagRun, DagStatus, Outcome, ReportedDag, RunHistory
from dagwhen.engine.history.schedules import (
    completed_project,
    project_from_history,
    reported_prediction,
    reported_settings,
)
from dagwhen.engine.prediction import Prediction
from dagwhen.engine.project.project import LoadedProject, LoadRequest
from dagwhen.engine.settings.date_values import DATE_VALUES, DateBasis
from dagwhen.engine.settings.spec import ScheduleSpec, SpecKey
from dagwhen.engine.timeline import ScheduledRun, Timeline
from dagwhen.engine.times.formatting import iso
from dagwhen.engine.times.instants import DAY, EPOCH, HORIZON, SECOND, Instant
from dagwhen.engine.times.zones import UTC, Zone
from dagwhen.engine.timetables.base import TimetableError
from dagwhen.engine.timetables.run_info import Window
from dagwhen.engine.timetables.ticks import CronTicks

_FIELDS = {DateBasis.LOGICAL_DATE: "logical_date", DateBasis.WINDOW_START: "start", DateBasis.WINDOW_END: "end"}


class FaultSeries(NamedTuple):
    """Runs in a row that were missed, or failed, for one cause, and that no later run has superseded."""

    runs: list[DagRun]
    evidence: Evidence  # That of the first.

    @property
    def is_missed(self) -> bool:
        return self.runs[0].is_missed


class DriftEvidence(NamedTuple):
    """Airflow does not run the schedule that the file has."""

    runs: Sequence[DagRun]  # The latest runs, if they show it.
    is_deployed: bool  # Airflow already reports the file's schedule, so its next run will follow that.
    reported: str | None  # What Airflow reports, if that differs from the file's.


@dataclass(frozen=True, eq=False)
class DagHistory:
    spec: ScheduleSpec
    prediction: Prediction | None  # None if its schedule is unresolved. It then has no misses.
    reported: ReportedDag | None
    status: DagStatus
    runs: Sequence[DagRun]  # The real and the missed ones, in order of run_after.
    since: Instant  # From when the history has all of its runs.
    until: Instant  # And up to when.
    evidence: Mapping[DagRun, Evidence] = field(default_factory=dict)  # For each missed or failed run.
    drift: DriftEvidence | None = None
    has_dag_list: bool = False  # The history lists Airflow's DAGs, so `status` is certain.
    upcoming: tuple[Timeline, int] | None = None  # A timeline, and the position of the run that follows `runs`.

    @property
    def zone(self) -> Zone:
        return self.prediction.zone if self.prediction else UTC

    @property
    def may_read_dates(self) -> bool:
        return self.spec.dag is None or self.spec.dag.may_read_dates or _is_partitioned(self.spec)

    @cached_property
    def by_date(self) -> Mapping[Instant, DagRun]:
        """The real runs that have a logical date, in order of that date."""
        return _by_date(run for run in self.runs if not run.is_missed)

    @cached_property
    def missed_by_date(self) -> Mapping[Instant, DagRun]:
        return {run.date: run for run in self.evidence if run.is_missed}

    @cached_property
    def _dates(self) -> list[Instant]:
        return sorted({*self.by_date, *self.missed_by_date})

    def are_neighbours(self, earlier: DagRun, later: DagRun) -> bool:
        """Whether both have logical dates, and no real or missed run has one between them."""
        if earlier.logical_date is None or later.logical_date is None:
            return False
        return bisect_right(self._dates, earlier.date) >= bisect_left(self._dates, later.date)

    def absent_run(self, date: Instant) -> DagRun | None:
        """The run with this logical date, if it was missed, or fell due since the DAG was paused."""
        if date in self.missed_by_date or self.status is not DagStatus.PAUSED or self.prediction is None:
            return self.missed_by_date.get(date)
        info = timetable_run(self.prediction, date)
        if info is None or date in self.by_date or not self.since <= info.run_after <= self.until:
            return None
        return dag_run_of(self.prediction, ScheduledRun(0, info.run_after, *info.window), Outcome.MISSED)

    def between(self, since: Instant | None, until: Instant | None) -> Sequence[DagRun]:
        """The real and missed runs whose run_after is from `since` to `until`, both inclusive."""
        due = attrgetter("run_after")
        first = 0 if since is None else bisect_left(self.runs, since, key=due)
        return self.runs[first : None if until is None else bisect_right(self.runs, until, key=due)]

    def predicted(self, since: Instant | None = None) -> Iterator[DagRun]:
        """The runs that follow the history, from `since` on. They have no outcome, even if they are overdue."""
        if self.prediction is None:
            return
        if self.upcoming:
            timeline, first = self.upcoming
        else:
            timeline = self.prediction.timeline
            last = max((run.run_after for run in self.runs if run.is_from_scheduler), default=EPOCH)
            first = timeline.position_at(max(last, self.until) + 1)
        first = first if since is None else max(first, timeline.position_at(since))
        yield from (dag_run_of(self.prediction, run) for run in timeline.runs(first) if run.start not in self.by_date)

    def superseded_by(self, run: DagRun) -> DagRun | None:
        """A run that has succeeded since this one was due or failed, with the same values for the dates read."""
        after = run.run_after if run.started is None else run.started + 1
        alike = self._successes.get(self._dates_read(run), ())
        return next((other for other in alike if (other.started or other.run_after) >= after), None)

    @cached_property
    def _dates_read(self) -> Callable[[DagRun], Hashable]:
        return key_by_dates_read(self.spec)

    @cached_property
    def _successes(self) -> Mapping[Hashable, list[DagRun]]:
        successes = defaultdict(list)
        for run in self.runs:
            if run.outcome is Outcome.SUCCESS:
                successes[self._dates_read(run)].append(run)
        return successes

    def faults(self, since: Instant | None = None, until: Instant | None = None) -> list[FaultSeries]:
        """The series of missed or failed runs, clipped to a span of run_after, and in order."""

        low, high = EPOCH if since is None else since, HORIZON if until is None else until
        clipped = ([run for run in series if low <= run.run_after <= high] for series in self._fault_series)
        return [FaultSeries(runs, self.evidence[runs[0]]) for runs in clipped if runs]

    @cached_property
    def _fault_series(self) -> list[list[DagRun]]:
        def fault(run: DagRun) -> Hashable:
            evidence = self.evidence.get(run) if run.outcome is not Outcome.SUCCESS else None
            return (
                None if evidence is None or self.superseded_by(run) else (run.outcome, evidence.cause, evidence.outage)
            )

        scheduled, others = list[DagRun](), list[DagRun]()
        for run in self.runs if self.evidence else ():
            (scheduled if run.is_from_scheduler else others).append(run)
        # A manual run between two scheduled ones does not break their series.
        found = [list(alike) for runs in (scheduled, others) for key, alike in groupby(runs, fault) if key]
        return sorted(found, key=lambda series: series[0].run_after)


def dag_run_of(prediction: Prediction, run: ScheduledRun, outcome: Outcome | None = None) -> DagRun:
    date, end = (run.start, run.end) if prediction.settings.kind.has_logical_date else (None, None)
    return DagRun(prediction.name, prediction.run_id(run), "scheduled", run.run_after, date, date, end, outcome)


def key_by_dates_read(spec: ScheduleSpec) -> Callable[[DagRun], Hashable]:
    """A key that is equal for two runs that do the same work. It is the window, unless every date read is known."""
    if _is_partitioned(spec):
        # A run's id contains its partition key.
        return lambda run: tuple((run.run_id or "").split("__")[2:3]) or run.run_after
    used = () if spec.dag is None or spec.dag.has_unread_code else spec.dag.uses
    values = [value for name in used if (value := DATE_VALUES.get(name)) and value.basis in _FIELDS]
    if not values:
        return lambda run: (run.logical_date,) if run.end is None else (run.start, run.end)
    fields = list({(_FIELDS[value.basis], DAY if value.is_day else 1) for value in values})
    return lambda run: tuple([None if (at := getattr(run, name)) is None else at // unit for name, unit in fields])


def _is_partitioned(spec: ScheduleSpec) -> bool:
    return spec.dag is not None and "partition_key" in spec.stated


def _by_date(runs: Iterable[DagRun]) -> dict[Instant, DagRun]:
    dated = (run for run in runs if run.logical_date is not None)
    return {run.date: run for run in sorted(dated, key=attrgetter("logical_date"))}


class _ComparedRuns(NamedTuple):
    runs: RunComparison
    active: ActiveRuns
    drift: DriftEvidence | None = None


class ProjectHistory:
    """A history joined to a project by DAG id. Each DAG is worked out when it is first asked about."""

    def __init__(self, project: LoadedProject, history: RunHistory, since: Instant = EPOCH) -> None:
        """Give it a project that `completed_project` has returned. Missed runs before `since` are left out."""
        self.project = project
        self.history = history
        self._since = since
        self._activity = SchedulerActivity(history, self._missed_by_others)
        self._dags: dict[SpecKey, DagHistory] = {}
        self._compared: dict[SpecKey, _ComparedRuns] = {}
        self._by_date: dict[str, dict[Instant, DagRun]] = {}
        self.uncovered: set[Window] = set()  # The times between two files in which some DAG so far was due.

    def of(self, spec: ScheduleSpec) -> DagHistory:
        if spec.key not in self._dags:
            self._dags[spec.key] = self._dag(spec)
        return self._dags[spec.key]

    def named(self, dag_id: str) -> DagHistory | None:
        return next(map(self.of, self.project.named(dag_id)), None)

    def outages(self) -> dict[Outage, list[DagRun]]:
        """Each outage in order, with the runs of the selected DAGs that it cost."""
        found = defaultdict(list)
        for spec in self.project.selected:
            for run, evidence in self.of(spec).evidence.items():
                if evidence.outage:
                    found[evidence.outage].append(run)
        return dict(sorted(found.items(), key=lambda item: item[0].since))

    def _prediction(self, spec: ScheduleSpec) -> Prediction | None:
        with suppress(Unresolved):
            return self.project.prediction(spec)
        return None

    def _status(self, dag_id: str) -> DagStatus:
        if self.history.dags is None:
            return DagStatus.ACTIVE if dag_id in self.history.runs else DagStatus.NOT_DEPLOYED
        if (dag := self.history.dags.get(dag_id)) is None or dag.is_stale:
            return DagStatus.NOT_DEPLOYED
        return DagStatus.PAUSED if dag.is_paused else DagStatus.ACTIVE

    def _real_by_date(self, dag_id: str) -> dict[Instant, DagRun]:
        if dag_id not in self._by_date:
            self._by_date[dag_id] = _by_date(self.history.runs.get(dag_id, ()))
        return self._by_date[dag_id]

    def _follow(self, prediction: Prediction) -> _ComparedRuns:
        if (key := prediction.spec.key) not in self._compared:
            self._compared[key] = self._compare_with_timetable(prediction)
        return self._compared[key]

    def _compare_with_timetable(self, prediction: Prediction) -> _ComparedRuns:
        spec, settings, history = prediction.spec, prediction.settings, self.history
        real, dag = history.runs.get(spec.name, ()), (history.dags or {}).get(spec.name)
        reported_limit = dag.max_active_runs if dag and "max_active_runs" not in spec.overridden else None
        active = ActiveRuns(real, reported_limit or settings.max_active_runs, settings.release)
        other = reported_prediction(prediction, dag) if dag and not dag.is_stale else None
        reported = dag.schedule if dag and other else None
        if not settings.kind.is_time_based or settings.kind.runs_once:
            latest = [run for run in real[-1:] if run.is_scheduled]
            return _ComparedRuns(
                RunComparison(list(real)), active, DriftEvidence(latest, False, reported) if other else None
            )

        until = min(history.until_for(spec.name), settings.now) if self._status(spec.name) is DagStatus.ACTIVE else None
        if until and dag and dag.catchup is None and spec.file is None:
            # With no file to say that catchup is off, only Airflow's own next run shows that it has moved on.
            until = dag.next_run and min(until, dag.next_run.run_after)
        finder = MissFinder(prediction, active, self._since, has_run_after=(history.airflow or "").startswith("3"))
        compared = finder.follow(real, until)
        off_schedule_runs = compared.off_schedule_runs

        if other:
            # What only the file's schedule calls for was not missed, since Airflow does not have that schedule.
            missed_series = [
                series._replace(runs=[run for run in series.runs if _has_run_at(other, run)])
                for series in compared.missed_series
            ]
            if missed_series != compared.missed_series:
                off_schedule_runs = off_schedule_runs or [run for run in compared.runs if run.is_from_scheduler][-10:]
            compared.missed_series = [series for series in missed_series if series.runs]
            return _ComparedRuns(compared, active, DriftEvidence(off_schedule_runs, False, reported))
        if not off_schedule_runs:
            return _ComparedRuns(compared, active)
        coming = dag.next_run.window if dag and dag.next_run and not dag.is_paused else None
        is_deployed = bool(timetable_run(prediction, *coming) if coming else dag and reported_settings(dag))
        return _ComparedRuns(compared, active, DriftEvidence(off_schedule_runs, is_deployed, None))

    @cached_property
    def _all_missed(self) -> list[tuple[str, list[Instant]]]:
        """The run_after of each missed run, for every DAG that has some, whether or not the project has its file."""
        specs = [spec for spec in self.project.specs if not spec.is_context]
        predictions = [prediction for spec in specs if (prediction := self._prediction(spec))]
        if (dags := self.history.dags) and (rest := dags.keys() - {spec.name for spec in specs}):
            history = replace(self.history, dags={dag_id: dags[dag_id] for dag_id in rest})
            request = LoadRequest(self.project.request.clock, settings={"now": iso(history.until)})
            others = completed_project(project_from_history(history, request), history)
            predictions += [others.prediction(spec) for spec in others.specs if not spec.problems]
        missed = (
            (each.name, [run.run_after for series in self._follow(each).runs.missed_series for run in series.runs])
            for each in predictions
        )
        return [(dag_id, times) for dag_id, times in missed if times]

    def _missed_by_others(self, series: MissedSeries, dag_id: str) -> bool:
        return any(
            other != dag_id and bisect_left(times, series.since) < bisect_left(times, series.until)
            for other, times in self._all_missed
        )

    def _dag(self, spec: ScheduleSpec) -> DagHistory:
        history, prediction = self.history, self._prediction(spec)
        status, zone = self._status(spec.name), prediction.zone if prediction else UTC
        compared = self._follow(prediction) if prediction else None
        runs = list(compared.runs.runs if compared else history.runs.get(spec.name, ()))
        evidence: dict[DagRun, Evidence] = {}
        for index, run in enumerate(runs):
            if run.outcome is Outcome.FAILED:
                why = explain_failure(spec, run, self._real_by_date, zone)
                runs[index] = run._replace(cause=why.cause)
                evidence[runs[index]] = why
        if prediction and compared:
            missed = dict(self._missed(prediction, compared))
            runs += missed
            evidence |= missed
        runs.sort(key=attrgetter("run_after"))

        first = next((run.run_after for run in runs if run.is_from_scheduler), HORIZON)
        timeline = compared.runs.upcoming if compared and status is DagStatus.ACTIVE else None
        return DagHistory(
            spec,
            prediction,
            (history.dags or {}).get(spec.name),
            status,
            runs,
            first if history.since is None else min(first, history.since),
            history.until_for(spec.name),
            evidence,
            compared.drift if compared else None,
            history.dags is not None,
            (timeline, compared.runs.next_position) if timeline and compared else None,
        )

    def _missed(self, prediction: Prediction, compared: _ComparedRuns) -> Iterator[tuple[DagRun, Evidence]]:
        missed_series, zone = compared.runs.missed_series, prediction.zone
        by_date = _by_date(compared.runs.runs) if missed_series else {}
        for series in missed_series:
            if series.is_busy:
                why = explain_busy(series, compared.active, zone)
            else:
                why = explain_date_taken(series, by_date) or self._activity.explain(prediction.name, series, zone)
            for run in series.runs:
                gaps = {gap for gap in self.history.uncovered if gap.start < run.run_after < gap.end}
                self.uncovered |= gaps
                # A backfill or a manual run with the same date and window has taken its place.
                if not gaps and not ((other := by_date.get(run.start)) and (other.start, other.end) == run.window):
                    yield dag_run_of(prediction, run, Outcome.MISSED)._replace(cause=why.cause), why


def _has_run_at(prediction: Prediction, run: ScheduledRun) -> bool:
    """Whether a cron has a tick at the end of this run's window. A fixed period has no ticks of its own."""
    ticks = (CronTicks(cron, prediction.zone) for cron in prediction.settings.kind.crons)
    with suppress(TimetableError):
        return any(each.after(run.end - SECOND) == run.end for each in ticks)
    return False
