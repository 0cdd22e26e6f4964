"""What became of one DAG's runs, and what will: its history and its forecast, joined to its predicted runs by date."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum, auto
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple, Self

from dagwhen.engine.forecast.for_check import spans_within_run_limit, with_duration_or_deadline
from dagwhen.engine.forecast.from_history import last_awaited
from dagwhen.engine.forecast.project_forecast import Forecast, forecast, with_upstreams
from dagwhen.engine.forecast.runs import ForecastDag, ForecastRun, deadline_after
from dagwhen.engine.history.project_history import DagHistory, ProjectHistory
from dagwhen.engine.history.rerun_script import script_lines, steps_to_repair
from dagwhen.engine.history.runs import DagRun, Outcome
from dagwhen.engine.history.sources import DEFAULT_SPAN
from dagwhen.engine.links.project_links import ProjectLinks
from dagwhen.engine.prediction import Prediction
from dagwhen.engine.project.project import LoadedProject
from dagwhen.engine.queries.audit import status_notes
from dagwhen.engine.rules.checker import forecast_findings, history_findings
from dagwhen.engine.rules.findings import ProjectFinding, new_findings
from dagwhen.engine.rules.rule import Note
from dagwhen.engine.rules.waivers import CheckResult
from dagwhen.engine.settings.kinds import KIND_KEYS
from dagwhen.engine.settings.spec import ScheduleSpec, SpecKey
from dagwhen.engine.timeline import ScheduledRun, Timeline
from dagwhen.engine.times.instants import DAY, SECOND, Instant
from dagwhen.engine.timetables.run_info import Window

Checkpoint = Callable[[], object]

_RUNS_SIMULATED, _RUNS_IN_A_PREVIEW = 20_000, 1_000
_MOVE_NO_RUN = frozenset({"takes", "ready_by", "max_active_runs", "against", "now"})
_due = attrgetter("due")


class Urgency(IntEnum):
    """Most urgent first."""

    MISSED = auto()
    FAILED = auto()
    LATE = auto()
    SUPERSEDED = auto()
    ACTIVE = auto()
    FINE = auto()


class RunOutcome(NamedTuple):
    """A real, missed or forecast run. One that is active in the history has both `real` and `forecast`."""

    due: Instant  # For a run that the schedule predicts, the predicted time, even if a backfill came later.
    window: Window | None
    real: DagRun | None = None
    forecast: ForecastRun | None = None
    superseded_by: DagRun | None = None
    deadline: Instant | None = None

    @property
    def outcome(self) -> Outcome | None:
        return self.real.outcome if self.real else self.forecast.outcome if self.forecast else None

    @property
    def run_type(self) -> str:
        return (self.real.run_type or "") if self.real else self.forecast.run_type if self.forecast else ""

    @property
    def lateness(self) -> int:
        run = self.forecast or self.real
        if self.deadline is None or run is None or run.ended is None or run.outcome is not Outcome.SUCCESS:
            return 0
        return max(run.ended - self.deadline, 0)

    @property
    def urgency(self) -> Urgency:
        if (outcome := self.outcome) in (Outcome.MISSED, Outcome.FAILED):
            unrepaired = Urgency.MISSED if outcome is Outcome.MISSED else Urgency.FAILED
            return Urgency.SUPERSEDED if self.superseded_by else unrepaired
        if self.real and self.real.is_active:
            return Urgency.ACTIVE
        return Urgency.LATE if self.lateness else Urgency.FINE

    @property
    def is_fault(self) -> bool:
        return self.urgency <= Urgency.SUPERSEDED

    @property
    def as_dag_run(self) -> DagRun:
        run = self.real or (self.forecast and self.forecast.as_dag_run)
        assert run
        return run


class SortedOutcomes:
    """Runs in order of their due times. No question about a span costs more where the span has more runs."""

    def __init__(self, runs: Iterable[RunOutcome] = ()) -> None:
        self.runs = sorted(runs, key=_due)
        by_urgency = defaultdict(list)
        for run in self.runs:
            by_urgency[run.urgency].append(run)
        self._by_urgency = dict(sorted(by_urgency.items()))
        self._missed = [run.due for run in self.runs if run.outcome is Outcome.MISSED]

    def count_before(self, instant: Instant) -> int:
        return bisect_left(self.runs, instant, key=_due)

    def count_missed(self, since: Instant, until: Instant) -> int:
        return bisect_left(self._missed, until) - bisect_left(self._missed, since)

    def at(self, index: int) -> RunOutcome | None:
        return self.runs[index] if 0 <= index < len(self.runs) else None

    def most_urgent(self, since: Instant, until: Instant) -> RunOutcome | None:
        """Of the runs that are due from `since` up to, but not including, `until`."""
        for runs in self._by_urgency.values():
            if (at := bisect_left(runs, since, key=_due)) < len(runs) and runs[at].due < until:
                return runs[at]
        return None

    def next_faults(self, instant: Instant, step: int) -> Iterator[RunOutcome]:
        """The nearest run with each kind of fault after (step 1) or before (-1) the instant."""
        for runs in self._by_urgency.values():
            at = bisect_left(runs, instant + (step > 0), key=_due) - (step < 0)
            if 0 <= at < len(runs) and runs[at].is_fault:
                yield runs[at]


@dataclass(frozen=True, eq=False)
class DagOutcomes:
    spec: ScheduleSpec  # With its edits.
    now: Instant
    predicted: SortedOutcomes  # Those that are runs of the schedule's timeline.
    others: SortedOutcomes  # Manual runs, those of an earlier schedule or a restarted period, and so on.
    history: ProjectHistory | None = None
    known: DagHistory | None = None  # Of the DAG without its edits.
    is_edited: bool = False  # The history is of another schedule, so its real runs are all among `others`.
    forecast: ForecastDag | None = None
    forecast_findings: Sequence[ProjectFinding] = ()
    history_findings: Sequence[ProjectFinding] = ()  # Those of `audit`, for the last 30 days.

    @cached_property
    def _by_date(self) -> Mapping[Instant, RunOutcome]:
        return {run.window.start: run for run in self.predicted.runs if run.window}

    def of(self, run: ScheduledRun) -> RunOutcome | None:
        return self._by_date.get(run.start)

    def with_id(self, run_id: str) -> RunOutcome | None:
        runs = (*self.predicted.runs, *self.others.runs)
        return next((run for run in runs if run.real and run.real.run_id == run_id), None)

    def lacks(self, timeline: Timeline, run: ScheduledRun) -> bool:
        """Whether it is a run of the timeline that is neither known to have happened or been missed, nor to come."""
        if self.of(run):
            return False
        if run.run_after > self.now:
            return self.forecast is not None and run.run_after <= self.forecast.until
        return not self.is_edited if self.known else timeline.was_missed(run)

    def next_fault(self, instant: Instant, step: int) -> RunOutcome | None:
        faults = (run for runs in (self.predicted, self.others) for run in runs.next_faults(instant, step))
        return min(faults, key=lambda run: step * run.due, default=None)

    def active_at(self, instant: Instant) -> ForecastRun | None:
        """The forecast run that was last to become due, of those that are active then."""
        for runs in (self.predicted, self.others):
            for index in reversed(range(runs.count_before(instant))):
                if (run := runs.runs[index].forecast) and (run.ended or instant) > instant:
                    return run
        return None

    def last_awaited(self, run: DagRun) -> DagRun | None:
        """The real upstream run whose end let this one's work begin, if it had to wait."""
        awaited = last_awaited(self.history, self.known, run) if self.history and self.known else None
        ended = awaited.ended if awaited and awaited.outcome is Outcome.SUCCESS else None
        return awaited if ended and run.started and run.started < ended <= (run.ended or ended) else None

    def upstream_fault(self, dag_id: str, date: Instant) -> DagRun | None:
        """Another DAG's run with this logical date, if it failed or was missed."""
        if (theirs := self.history.named(dag_id) if self.history else None) is None:
            return None
        run = theirs.by_date.get(date) or theirs.absent_run(date)
        return run if run and run.outcome in (Outcome.MISSED, Outcome.FAILED) else None

    @cached_property
    def status_notes(self) -> list[Note]:
        """That the DAG is paused or not deployed, or that Airflow runs another schedule."""
        return list(status_notes(self.history, self.known)) if self.history and self.known else []

    def series_with(self, run: RunOutcome) -> Sequence[DagRun]:
        """The series of missed or failed runs that a real run is part of. Empty if there is nothing to repair."""
        faults = self.known.faults() if self.known and not self.is_edited and run.is_fault else ()
        return next((series.runs for series in faults if run.real in series.runs), ())

    @property
    def audited_faults(self) -> list[DagRun]:
        return [run for each in self.history_findings if each.note.series for run in each.note.series.runs]

    def repair_script(self, faults: Iterable[DagRun]) -> str:
        history, known = self.history, self.known
        assert history
        assert known
        return "\n".join(script_lines(steps_to_repair(history, ((known, run) for run in faults))))

    def until_recomputed(self, spec: ScheduleSpec) -> Self:
        """What still holds after an edit."""
        if _same_runs(spec, self.spec):
            return self
        real = (_real_outcome(run) for run in (self.known.between(None, self.now) if self.known else ()))
        others = SortedOutcomes(run for run in real if run.outcome is not Outcome.MISSED)
        emptied = replace(self, spec=spec, predicted=SortedOutcomes(), others=others, is_edited=True)
        return replace(emptied, forecast=None, forecast_findings=(), history_findings=())


def dag_outcomes(
    project: LoadedProject,
    original: ScheduleSpec,
    shown: Prediction,
    history: ProjectHistory | None,
    checkpoint: Checkpoint = lambda: None,
    *,
    lists_real_runs: bool = True,
    is_preview: bool = False,
) -> DagOutcomes | None:
    """`shown` predicts `original`, or an edit of it. None if there is no history, duration or deadline.

    A preview forecasts few enough runs to follow typing.
    """
    spec = shown.spec
    links = ProjectLinks(project.with_spec(original, spec))
    if history is None and not with_duration_or_deadline(links, [spec]):
        return None
    # The history keeps its first answer for a DAG, which must be for the schedule that Airflow runs.
    known = history.of(original) if history else None
    now = links.project.prediction(spec).settings.now
    ends = _ends(links, [spec], _RUNS_IN_A_PREVIEW if is_preview else _RUNS_SIMULATED)
    simulated = _simulate(links, [spec], ends, history, checkpoint)
    is_edited = not (_same_runs(spec, original) and original.overridden.isdisjoint(KIND_KEYS))

    coming = [_forecast_outcome(run) for run in simulated.runs_of(spec) if lists_real_runs or not run.real]
    active = {run.real.run_id for run in coming if run.real}
    past = known.between(None, now) if known and lists_real_runs else ()
    real = (_real_outcome(run, known, shown) for run in past if run.run_id is None or run.run_id not in active)
    predicted, others = _joined(
        shown.timeline,
        (run for run in (*real, *coming) if not (is_edited and run.real and run.real.is_missed)),
        joins_real_runs=not is_edited,
    )
    audited = history_findings(history, known, now - DEFAULT_SPAN, now) if history and known and not is_edited else []
    return DagOutcomes(
        spec,
        now,
        SortedOutcomes(predicted),
        SortedOutcomes(others),
        history,
        known,
        is_edited or not lists_real_runs,
        simulated.dags.get(spec.key),
        _timing_findings(links, [spec], simulated),
        CheckResult.of(audited, project.config).findings if lists_real_runs else (),
    )


def findings_caused(
    project: LoadedProject,
    original: ScheduleSpec,
    edited: ScheduleSpec,
    history: ProjectHistory | None,
    checkpoint: Checkpoint = lambda: None,
) -> list[ProjectFinding]:
    """The overruns, timeouts and late runs that an edit brings to its DAG and to all downstream, or makes worse."""
    before = ProjectLinks(project)
    after = before.what_if(project.with_spec(original, edited))
    names = after.with_downstreams([edited.name])
    sides = [
        (links, [spec for name in names for spec in links.project.named(name) if not spec.is_context])
        for links in (before, after)
    ]
    if history:
        history.of(original)
    elif not with_duration_or_deadline(*sides[1]):
        return []
    # Counts can only be compared over the same span.
    old_ends, new_ends = (_ends(*side) for side in sides)
    ends = {key: min(end, old_ends.get(key, end)) for key, end in new_ends.items()}
    old, new = (_timing_findings(*side, _simulate(*side, ends, history, checkpoint)) for side in sides)
    return new_findings(old, new)


def _ends(links: ProjectLinks, specs: Sequence[ScheduleSpec], runs: int = _RUNS_SIMULATED) -> dict[SpecKey, Instant]:
    spans = spans_within_run_limit(links, specs, runs)
    ends = {key: span.end for key, span in spans.items()}
    for spec in with_upstreams(links, specs):  # The limit cannot count the runs of @continuous in advance.
        if spec.key in spans and links.project.prediction(spec).settings.kind.is_continuous:
            ends[spec.key] = min(ends[spec.key], spans[spec.key].start + DAY)
    return ends


def _simulate(
    links: ProjectLinks,
    specs: Sequence[ScheduleSpec],
    ends: Mapping[SpecKey, Instant],
    history: ProjectHistory | None,
    checkpoint: Checkpoint,
) -> Forecast:
    resolved = [spec for spec in specs if spec.key in ends]
    return forecast(links, resolved, lambda prediction: (None, ends.get(prediction.spec.key)), history, checkpoint)


def _timing_findings(links: ProjectLinks, specs: Sequence[ScheduleSpec], simulated: Forecast) -> list[ProjectFinding]:
    measured = [dag.name for dag in simulated.dags.values() if dag.takes is not None]
    found = forecast_findings(simulated, with_duration_or_deadline(links, specs, measured))
    return list(CheckResult.of(found, links.project.config).findings)


def _same_runs(one: ScheduleSpec, other: ScheduleSpec) -> bool:
    keys = {*one.stated, *other.stated} - _MOVE_NO_RUN
    return all(one.stated.get(key) == other.stated.get(key) for key in keys)


def _real_outcome(run: DagRun, known: DagHistory | None = None, shown: Prediction | None = None) -> RunOutcome:
    window = None if run.start is None or run.end is None else Window(run.start, run.end)
    superseded_by = known.superseded_by(run) if known and run.outcome in (Outcome.MISSED, Outcome.FAILED) else None
    deadline = None
    if shown and shown.settings.ready_by is not None and run.is_scheduled:
        deadline = deadline_after(run.run_after, shown.settings.ready_by, shown.zone)
    return RunOutcome(run.run_after, window, run, None, superseded_by, deadline)


def _forecast_outcome(run: ForecastRun) -> RunOutcome:
    return RunOutcome(run.run_after, run.window, run.real, run, None, run.deadline)


def _joined(
    timeline: Timeline, runs: Iterable[RunOutcome], *, joins_real_runs: bool
) -> tuple[Iterable[RunOutcome], list[RunOutcome]]:
    """The runs that the timeline has, and the others. Where two claim one of its runs, the first has it."""
    predicted: dict[Instant, RunOutcome] = {}
    others, position = [], 0
    for run in runs:
        own = _timeline_run(timeline, run, position + 1) if joins_real_runs or not run.real else None
        if own is None or (run.real and own.start in predicted):
            others.append(run)
        else:
            predicted.setdefault(own.start, run._replace(due=own.run_after, window=own.window))
            position = own.position
    return predicted.values(), others


def _timeline_run(timeline: Timeline, run: RunOutcome, likely: int) -> ScheduledRun | None:
    """It must have the logical date and the window. A manual run often has one of the two."""
    real, window = run.real, run.window
    if real is None and run.run_type != "scheduled":
        return None
    if window is None:
        own = timeline.nearest(run.due) if real and real.is_from_scheduler else None
        return own if own and real and own.run_after == run.due and real.logical_date in (None, own.start) else None
    if real and real.logical_date != window.start:
        return None
    if (own := timeline.run(likely)) is None or own.start != window.start:
        own = timeline.run_with_logical_date(window.start)
    return own if own and abs(own.end - window.end) < SECOND else None
