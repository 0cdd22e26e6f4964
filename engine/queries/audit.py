"""Auditing a project against its run history, and listing real, missed and predicted runs together."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from heapq import merge
from itertools import islice, takewhile
from operator import attrgetter

from dagwhen.engine.errors import InputError
from dagwhen.engine.history.project_history import DagHistory, ProjectHistory
from dagwhen.engine.history.rerun_script import RerunStep, steps_to_repair
from dagwhen.engine.history.runs import DagRun, DagStatus
from dagwhen.engine.history.sources import DEFAULT_SPAN, schedule_for_parsing_times
from dagwhen.engine.rules.checker import TypedSpan, history_findings, schedule_findings
from dagwhen.engine.rules.findings import ProjectFinding
from dagwhen.engine.rules.history import NotDeployed, Paused, ScheduleDrift
from dagwhen.engine.rules.rule import Note
from dagwhen.engine.settings.spec import ScheduleSpec
from dagwhen.engine.times.formatting import format_datetime, format_span
from dagwhen.engine.times.instants import EPOCH, HORIZON, Instant
from dagwhen.engine.times.parsing import check_span_order
from dagwhen.engine.times.zones import UTC

MAX_LISTED = 1_000_000


def audit_span(dag: DagHistory, history: ProjectHistory, span: TypedSpan) -> tuple[Instant, Instant]:
    """The span to audit for a DAG. It is the last 30 days by default."""
    prediction = dag.prediction or schedule_for_parsing_times(history.project.request)
    since, until = span.of(prediction)
    until = prediction.settings.now if until is None else until
    since = until - DEFAULT_SPAN if since is None else since
    check_span_order(since, until, prediction.zone)
    return since, until


def audit_project(
    history: ProjectHistory,
    span: TypedSpan,
    progress: Callable[[Sequence[ScheduleSpec]], Iterable[ScheduleSpec]] = iter,
) -> list[ProjectFinding]:
    """Worst first, and each DAG's in order of time. Nothing is waived yet."""
    found: list[ProjectFinding] = []
    for spec in progress(history.project.selected):
        dag = history.of(spec)
        since, until = audit_span(dag, history, span)
        if history.history.until < since:
            ends, begins = (format_datetime(at, dag.zone) for at in (history.history.until, since))
            raise InputError(f"The history ends {ends}, before the span begins, {begins}. Give a newer one, or --from.")
        found += history_findings(history, dag, since, until)
        # Report an unresolved DAG, so that it does not look like one with no missed runs.
        if dag.prediction is None and (dag.status is DagStatus.ACTIVE or spec.dag is None):
            found += schedule_findings(history.project, spec, span)
    return sorted(found, key=lambda finding: finding.order)


def repair_steps(history: ProjectHistory, findings: Iterable[ProjectFinding]) -> list[RerunStep]:
    """The steps that create the missed runs and clear the failed runs of these findings, upstream first."""
    faults = ((history.of(each.spec), run) for each in findings if each.note.series for run in each.note.series.runs)
    return steps_to_repair(history, faults)


def status_notes(history: ProjectHistory, dag: DagHistory) -> Iterator[Note]:
    """Why Airflow may not create the runs that are predicted for it."""
    for rule in (ScheduleDrift, Paused, NotDeployed):
        yield from rule.check_history(history, dag, EPOCH, HORIZON)


def history_limits(history: ProjectHistory) -> Iterator[str]:
    """Messages about the periods that the history does not cover. Call it after the DAGs have been audited."""
    for gap in sorted(history.uncovered):
        yield f"No file of the history covers {format_span(*gap, UTC)}, so no run counts as missed there."


def runs_with_history(
    dag: DagHistory, now: Instant, since: Instant | None, until: Instant | None, most: int | None
) -> list[DagRun]:
    """The real runs, the missed ones between them, and the predicted ones after.

    With no span, these are the latest `most` up to the first run that is due after `now`.
    """
    if since is not None and until is not None:
        check_span_order(since, until, dag.zone)
    runs = merge(dag.between(since, until), dag.predicted(since), key=attrgetter("run_after"))
    if since is None and until is None:
        latest: deque[DagRun] = deque(maxlen=most)
        ends = min(now, dag.until)
        for run in runs:
            latest.append(run)
            if run.run_after > ends:
                break
        return list(latest)
    within = takewhile(lambda run: until is None or run.run_after <= until, runs)
    found = list(islice(within, MAX_LISTED + 1 if most is None else min(most, MAX_LISTED + 1)))
    if len(found) > MAX_LISTED:
        raise InputError(f"With a history, the limit is {MAX_LISTED:,} runs of one DAG. Ask for fewer.")
    return found
