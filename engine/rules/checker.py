"""Running the registry's rules on a run, a schedule, a project, a link or a change."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakKeyDictionary

from dagwhen.engine.errors import InputError, Unresolved
from dagwhen.engine.links.graph import DagLink
from dagwhen.engine.links.project_links import ProjectLinks
from dagwhen.engine.prediction import Prediction
from dagwhen.engine.project.project import LoadedProject
from dagwhen.engine.rules.findings import ProjectFinding, new_findings
from dagwhen.engine.rules.registry import RULES_BY_CODE, rules_of, worst_first
from dagwhen.engine.rules.rule import (
    ChangeRule,
    ForecastRule,
    HistoryRule,
    LinkRule,
    Note,
    ProjectRule,
    Rule,
    RunContext,
    RunRule,
    ScheduleRule,
    Severity,
    SpanRule,
    SwitchRule,
    UnresolvedRule,
)
from dagwhen.engine.settings.resolve import Settings
from dagwhen.engine.settings.spec import ScheduleSpec
from dagwhen.engine.switch_over import SwitchOver
from dagwhen.engine.timeline import ScheduledRun, Timeline
from dagwhen.engine.times.instants import Instant
from dagwhen.engine.times.parsing import check_span_order
from dagwhen.engine.times.periods import Period
from dagwhen.engine.timetables.batches import SingleRun
from dagwhen.engine.timetables.run_info import RunInfo

if TYPE_CHECKING:
    from dagwhen.engine.forecast.project_forecast import Forecast
    from dagwhen.engine.history.project_history import DagHistory, ProjectHistory

YEAR = Period(months=12)
_RUN_RULES = sorted(rules_of(RunRule), key=lambda rule: rule.order_in_run)


class TypedSpan(NamedTuple):
    """--from and --to as they were typed, since each schedule reads them in its own zone."""

    since: str | None = None
    until: str | None = None

    def of(self, prediction: Prediction) -> tuple[Instant | None, Instant | None]:
        def read(key: str, typed: str | None) -> Instant | None:
            try:
                return None if typed is None else prediction.settings.instant(typed, whole_day=key == "to")
            except InputError as error:
                raise InputError(str(error), key) from None

        return read("from", self.since), read("to", self.until)

    def check(self, prediction: Prediction) -> list[Note]:
        return check(prediction, *self.of(prediction))


class NoteBatch(NamedTuple):
    """The runs from position `first` up to `stop`, which all have just these notes."""

    first: int
    stop: int
    codes: tuple[str, ...]


def _applies(rule: type[Rule], *schedules: Settings) -> bool:
    return not rule.needs_logical_date or all(each.kind.has_logical_date for each in schedules)


class RunNotes:
    """The notes of one schedule's runs, worked out for many similar runs at a time."""

    def __init__(self, settings: Settings, timeline: Timeline) -> None:
        self._settings = settings
        self._timeline = timeline
        self._rules = [
            rule for kind in _RUN_RULES if _applies(kind, settings) and (rule := kind(settings, timeline)).is_relevant
        ]

    def codes(self, run: ScheduledRun) -> tuple[str, ...]:
        context = self._context(run.position)
        return tuple(rule.code for rule in self._rules if context and rule.is_triggered(context))

    def explain(self, run: ScheduledRun) -> list[Note]:
        context = self._context(run.position)
        return [rule.explain(context) for rule in self._rules if context and rule.is_triggered(context)]

    def explain_manual(self, info: RunInfo, logical_date: Instant) -> list[Note]:
        context = RunContext(
            ScheduledRun(0, info.run_after, *info.window), None, SingleRun(info), 0, logical_date, manual=True
        )
        return [rule.explain(context) for rule in self._rules if rule.for_manual_runs and rule.is_triggered(context)]

    def batches(self, first: int, stop: int, only: Collection[str] | None = None) -> Iterator[NoteBatch]:
        rules = [rule for rule in self._rules if only is None or rule.code in only]
        while first < stop and (context := self._context(first)):
            size = min(self._timeline.left_in_batch(context.batch, context.at, first), stop - first)
            # The first run of a batch may follow any other, so its notes say nothing about the rest.
            for rule in rules if context.at else ():
                if size > 1:
                    size = min(size, rule.same_result_until(context) - context.at)
            size = max(size, 1) if context.at else 1
            yield NoteBatch(first, first + size, tuple(rule.code for rule in rules if rule.is_triggered(context)))
            first += size

    def _context(self, position: int) -> RunContext | None:
        if (located := self._timeline.locate(position)) is None:
            return None
        batch, at = located
        run_after, window = batch.info(at)
        run = ScheduledRun(position, run_after, *window)
        previous = batch.info(at - 1).window if at else self._timeline.window_before(run)
        return RunContext(run, previous, batch, at, self._settings.logical_date(run_after, window.start))


@dataclass
class _Results:
    runs: RunNotes
    schedule: list[Note] | None = None
    spans: dict[tuple[Instant | None, Instant | None], list[Note]] = field(default_factory=dict)


_RESULTS: WeakKeyDictionary[Prediction, _Results] = WeakKeyDictionary()


def _results(prediction: Prediction) -> _Results:
    if (results := _RESULTS.get(prediction)) is None:
        results = _RESULTS[prediction] = _Results(RunNotes(prediction.settings, prediction.timeline))
    return results


def run_notes(prediction: Prediction) -> RunNotes:
    return _results(prediction).runs


def schedule_notes(prediction: Prediction) -> list[Note]:
    """The notes about a schedule as a whole, which belong to no one run."""
    results = _results(prediction)
    if results.schedule is None:
        notes = (note for rule in rules_of(ScheduleRule) for note in rule.check_schedule(prediction))
        results.schedule = sorted(notes, key=worst_first)
    return results.schedule


def check(prediction: Prediction, since: Instant | None = None, until: Instant | None = None) -> list[Note]:
    """Check a schedule, and return one note for each code, worst first. The span is a year from now by default."""
    spans = _results(prediction).spans
    if (since, until) not in spans:
        spans[since, until] = _check_span(prediction, since, until)
    return spans[since, until].copy()


def _check_span(prediction: Prediction, since: Instant | None, until: Instant | None) -> list[Note]:
    timeline, settings = prediction.timeline, prediction.settings
    begins = settings.now if since is None else since
    until = YEAR.after(begins) if until is None else until
    check_span_order(begins, until, prediction.zone)
    if since is not None:
        first = timeline.position_at(since)
    else:
        # With catchup off, the first run belongs to the coming year even where it is overdue.
        first = timeline.upcoming_position() if settings.restriction.catchup else 1
    positions = range(first, max(timeline.position_at(until + 1), first))
    of_span = (note for rule in rules_of(SpanRule) for note in rule.check_span(prediction, positions, until))
    return merge_by_code([*schedule_notes(prediction), *_counted_run_notes(prediction, positions), *of_span])


def _counted_run_notes(prediction: Prediction, positions: range) -> list[Note]:
    """The first note of each code among these runs, with its count.

    A rule that checks whole spans counts for itself.
    """
    counts: dict[str, int] = {}
    firsts: dict[str, int] = {}
    notes = run_notes(prediction)
    for batch in notes.batches(positions.start, positions.stop):
        for code in batch.codes:
            counts[code] = counts.get(code, 0) + batch.stop - batch.first
            firsts.setdefault(code, batch.first)
    return [
        replace(note, count=counts[code])
        for code, position in firsts.items()
        if not issubclass(RULES_BY_CODE[code], SpanRule) and (run := prediction.timeline.run(position))
        for note in notes.explain(run)
        if note.code == code
    ]


def schedule_findings(project: LoadedProject, spec: ScheduleSpec, span: TypedSpan) -> list[ProjectFinding]:
    """The findings of one schedule that need no other DAG."""
    try:
        prediction = project.prediction(spec)
    except Unresolved as error:
        notes = (note for rule in rules_of(UnresolvedRule) for note in rule.check_unresolved(spec, error))
        return [ProjectFinding.of(spec.name, spec, note) for note in notes]
    return [ProjectFinding.of(prediction.name, spec, note, prediction.zone) for note in span.check(prediction)]


def project_findings(project: LoadedProject) -> list[ProjectFinding]:
    """The findings that come from comparing the DAGs with each other, apart from those of links."""
    found = (each for rule in rules_of(ProjectRule) for each in rule.check_project(project))
    return [ProjectFinding.of(spec.name, spec, note) for spec, note in found]


def link_findings(links: ProjectLinks, chosen: Iterable[DagLink]) -> list[ProjectFinding]:
    return [
        ProjectFinding.of_link(link, note, links.result_of(link).zone)
        for link in chosen
        for rule in rules_of(LinkRule)
        for note in rule.check_link(links, link)
    ]


def new_link_findings(before: ProjectLinks, after: ProjectLinks, names: Collection[str]) -> list[ProjectFinding]:
    """The findings that a change to these DAGs brings to their links, or makes worse."""
    return new_findings(link_findings(before, before.touching(names)), link_findings(after, after.touching(names)))


def forecast_findings(forecast: Forecast, specs: Iterable[ScheduleSpec]) -> list[ProjectFinding]:
    return [
        ProjectFinding.of(dag.name, spec, note, dag.prediction.zone)
        for spec in specs
        if (dag := forecast.dags.get(spec.key))
        for rule in rules_of(ForecastRule)
        for note in rule.check_forecast(dag, forecast.runs_of(spec))
    ]


def history_findings(history: ProjectHistory, dag: DagHistory, since: Instant, until: Instant) -> list[ProjectFinding]:
    notes = (note for rule in rules_of(HistoryRule) for note in rule.check_history(history, dag, since, until))
    return [ProjectFinding.of(dag.spec.name, dag.spec, note, dag.zone) for note in notes]


def change_notes(old: Prediction, new: Prediction) -> list[Note]:
    rules = (rule for rule in rules_of(ChangeRule) if _applies(rule, old.settings, new.settings))
    return [_adjust_severity(note, old, new) for rule in rules for note in rule.check_change(old, new)]


def switch_notes(switch: SwitchOver) -> list[Note]:
    rules = (rule for rule in rules_of(SwitchRule) if _applies(rule, switch.before.settings, switch.after.settings))
    notes = (note for rule in rules for note in rule.check_switch(switch))
    return merge_by_code(_adjust_severity(note, switch.before, switch.after) for note in notes)


def _adjust_severity(note: Note, old: Prediction, new: Prediction) -> Note:
    """Reduce the note to info if the DAG's tasks read no date, since a change of schedule then does no harm."""
    reads_no_date = all(each.spec.dag and not each.spec.dag.may_read_dates for each in (old, new))
    return replace(note, level=Severity.INFO) if note.rule.matters_only_for_dates and reads_no_date else note


def merge_by_code(notes: Iterable[Note]) -> list[Note]:
    """One note for each code, worst first. It describes the first case, and counts them all."""
    merged: dict[str, Note] = {}
    for note in notes:
        if (first := merged.get(note.code)) is None:
            merged[note.code] = note
            continue
        if note.rule.keeps_each_message:
            messages, fixes = dict.fromkeys((first.message, note.message)), dict.fromkeys((first.fix, note.fix))
            first = replace(first, message=" ".join(messages), fix=" ".join(fixes))
        level = min(first.severity, note.severity, key=lambda severity: severity.rank)
        merged[note.code] = replace(
            first, count=first.count + note.count, causes=first.causes | note.causes, level=level
        )
    return sorted(merged.values(), key=worst_first)
