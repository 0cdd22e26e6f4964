"""The public Python API: the commands' answers, with ordinary datetimes."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from os import PathLike, fspath
from pathlib import Path
from typing import Any, TypeVar, get_args, get_type_hints

from dagwhen.engine.errors import InputError, Unresolved
from dagwhen.engine.files import write_atomically
from dagwhen.engine.forecast.for_check import forecast_for_check
from dagwhen.engine.forecast.project_forecast import forecast
from dagwhen.engine.history.files import history_file_lines
from dagwhen.engine.history.project_history import ProjectHistory
from dagwhen.engine.history.rerun_script import RerunStep, script_lines
from dagwhen.engine.history.sources import earliest_needed, empty_project, open_history
from dagwhen.engine.links.project_links import ProjectLinks
from dagwhen.engine.prediction import Prediction
from dagwhen.engine.project import project
from dagwhen.engine.project.source_argument import read_project, request_for
from dagwhen.engine.queries.audit import audit_project, audit_span, repair_steps, runs_with_history
from dagwhen.engine.queries.check import check_project
from dagwhen.engine.queries.downstream import sorted_upstream_first, with_downstream
from dagwhen.engine.queries.forecast import forecast_records
from dagwhen.engine.queries.manual_trigger import ManualRun, TriggerVia, manual_record, manual_run, parse_trigger
from dagwhen.engine.queries.outcome_records import outcome_records
from dagwhen.engine.queries.render import manual_values, rendered_runs, runs_to_render
from dagwhen.engine.queries.rerun import rerun_step, runs_to_redo
from dagwhen.engine.queries.runs import RunRecord, records, run_limit, select_runs
from dagwhen.engine.queries.which import runs_covering
from dagwhen.engine.rules import findings
from dagwhen.engine.rules.checker import TypedSpan, forecast_findings, schedule_findings
from dagwhen.engine.rules.registry import worst_first
from dagwhen.engine.rules.rule import Severity
from dagwhen.engine.rules.templates import TaskFails
from dagwhen.engine.rules.waivers import CheckResult, Waivers
from dagwhen.engine.settings.fields import join_list_setting, parse_choice
from dagwhen.engine.settings.kinds import field_named
from dagwhen.engine.settings.spec import ScheduleSpec
from dagwhen.engine.templates.context import RunValues
from dagwhen.engine.text import quoted
from dagwhen.engine.times.formatting import iso_in
from dagwhen.engine.times.instants import Instant, from_datetime, to_utc

When = datetime | str
T = TypeVar("T")


@dataclass(frozen=True)
class Run:
    """A predicted run. Its dates are None only if it is partitioned, or is a manual run with no logical date."""

    run_id: str
    run_after: datetime
    logical_date: datetime | None
    data_interval_start: datetime | None
    data_interval_end: datetime | None
    ds: str | None
    notes: tuple[str, ...]
    trade_date: str | None = None  # The open day on which the window ends, for business days.
    partition_key: str | None = None


@dataclass(frozen=True)
class Finding:
    """A problem that a rule reports.

    `file` and `line` are its task's or else its schedule's, and None without a file.
    """

    code: str
    severity: str
    message: str
    fix: str
    count: int
    schedule: str = ""
    task: str | None = None
    file: Path | None = None
    line: int | None = None
    start: datetime | None = None  # Of its first case. In an audit, the run_after of its first run and of its last.
    end: datetime | None = None
    cause: str | None = None  # Only an audit's missed and failed runs have one.


@dataclass(frozen=True)
class Link:
    """A sensor, trigger or asset link. `dag` waits or is started. The counts are None if the status is "unknown"."""

    kind: str
    dag: str | None
    upstream: str | None
    upstream_task: str | None
    task: str
    file: Path
    line: int
    status: str
    problem: str | None
    runs: int | None
    misses: int | None
    first_miss: datetime | None
    longest_wait: timedelta | None


@dataclass(frozen=True)
class PlannedRun:
    """A run of a forecast. A missed one has no `started` and `ended`. Only a scheduled run's id can be predicted."""

    schedule: str
    run_id: str | None
    run_type: str
    run_after: datetime
    logical_date: datetime | None
    data_interval_start: datetime | None
    data_interval_end: datetime | None
    outcome: str
    cause: str | None
    started: datetime | None
    ended: datetime | None
    waited_for: str | None
    bad_day_ended: datetime | None
    deadline: datetime | None


@dataclass(frozen=True)
class HistoryRun:
    """A real run, a missed one, or one that is predicted after the history and so has no `outcome`."""

    schedule: str
    run_id: str | None
    run_type: str
    run_after: datetime
    logical_date: datetime | None
    data_interval_start: datetime | None
    data_interval_end: datetime | None
    outcome: str | None
    cause: str | None
    started: datetime | None
    ended: datetime | None


@dataclass(frozen=True)
class RenderedTemplate:
    """One templated value of one task in one run. Either `text` or `error` is None."""

    schedule: str
    run_id: str | None
    task: str
    field: str
    file: Path
    line: int
    template: str
    text: str | None
    error: str | None
    note: str | None  # Why Airflow may not render this value.


class Schedule:
    """One schedule, from `load`. Any instant may be a datetime, or text as the commands take it."""

    def __init__(self, prediction: Prediction, loaded: project.LoadedProject) -> None:
        self._prediction, self._project = prediction, loaded
        self.name: str = prediction.name
        self.description: str = prediction.description

    def runs(self, since: When | None = None, until: When | None = None, count: int | None = None) -> Iterator[Run]:
        """The runs created from `since` to `until`, both inclusive. With no `until` or `count`, ten."""
        positions = select_runs(
            self._prediction, self._instant(since), self._instant(until, whole_day=True), run_limit(count, until)
        )
        return map(_run, records(self._prediction, positions))

    def which(self, at: When) -> list[Run]:
        """The runs that read this instant."""
        spans = runs_covering(self._prediction, self._prediction.settings.instant(_text(at))).spans
        return [_run(record) for span in spans for record in records(self._prediction, span)]

    def manual(self, at: When, via: str = "api", logical_date: When | None = None) -> Run:
        """The run that a trigger at this instant makes, through "api" or "cli"."""
        return _run(manual_record(self._prediction, self._manual_run(at, via, logical_date)))

    def render(self, since: When | None = None, count: int = 1, task: str = "*") -> list[RenderedTemplate]:
        """What the templates of the matching tasks give, for the runs that `runs` lists."""
        return self._rendered(runs_to_render(self._prediction, self._instant(since), count), task)

    def render_manual(
        self, at: When, via: str = "api", logical_date: When | None = None, task: str = "*"
    ) -> list[RenderedTemplate]:
        """Like `render`, for the run that `manual` gives."""
        return self._rendered([manual_values(self._prediction, self._manual_run(at, via, logical_date))], task)

    def check(self, since: When | None = None, until: When | None = None) -> list[Finding]:
        """The findings, worst first, for a year from now unless a span is given."""
        spec, span = self._prediction.spec, _span(since, until)
        simulated = forecast_for_check(ProjectLinks(self._project, span.of), [spec])
        found = [*schedule_findings(self._project, spec, span), *forecast_findings(simulated.forecast, simulated.specs)]
        found += [
            findings.ProjectFinding.of(self.name, spec, note) for note in TaskFails.check_tasks(self._project, spec)
        ]
        return [_finding(each) for each in sorted(found, key=lambda each: worst_first(each.note))]

    def forecast(self, since: When | None = None, until: When | None = None) -> list[PlannedRun]:
        """When its coming runs start and end, for a week from now unless a span is given."""
        return _planned_runs(self._project, [self._prediction.spec], _span(since, until))

    def _manual_run(self, at: When, via: str, logical_date: When | None) -> ManualRun:
        settings, route = self._prediction.settings, TriggerVia(parse_choice(via, list(TriggerVia)))
        date = None if logical_date is None else _text(logical_date)
        return manual_run(self._prediction, parse_trigger(settings, settings.instant(_text(at)), route, date))

    def _rendered(self, runs: Iterable[RunValues], task: str) -> list[RenderedTemplate]:
        found = (record for run in rendered_runs(self._prediction, runs, [task]) for record in run.records)
        return [_from_record(RenderedTemplate, record | {"file": Path(record["file"])}) for record in found]

    def _instant(self, when: When | None, *, whole_day: bool = False) -> Instant | None:
        return None if when is None else self._prediction.settings.instant(_text(when), whole_day=whole_day)


class Project:
    """A project's DAGs, from `load_project`. `check` and `links` cover the coming year by default."""

    def __init__(self, read: project.LoadedProject) -> None:
        self._project = read
        self.release: str | None = read.release.text if read.release else None
        self.schedules: list[Schedule] = []  # Those that are resolved. `check` has a finding for each of the rest.
        for spec in read.selected:
            with suppress(Unresolved):
                self.schedules.append(Schedule(read.prediction(spec), read))

    def check(self, since: When | None = None, until: When | None = None) -> list[Finding]:
        """The findings that are not waived, worst first."""
        checked = CheckResult.of(check_project(self._project, _span(since, until)), self._project.config)
        return [_finding(each) for each in checked.findings]

    def forecast(self, since: When | None = None, until: When | None = None) -> list[PlannedRun]:
        """When the coming runs start and end, DAG by DAG, for a week from now unless a span is given."""
        return _planned_runs(self._project, self._project.selected, _span(since, until))

    def links(self, since: When | None = None, until: When | None = None) -> list[Link]:
        links, found = ProjectLinks(self._project, _span(since, until).of), []
        for link in links.selected:
            result = links.result_of(link)
            miss, wait = result.first_miss, result.longest_wait
            found.append(
                Link(
                    kind=link.kind.value,
                    dag=link.dag,
                    upstream=link.upstream,
                    upstream_task=link.upstream_task,
                    task=link.task,
                    file=link.location.file,
                    line=link.location.line,
                    status=result.status.value,
                    problem=result.problem or None,
                    runs=result.runs,
                    misses=result.misses,
                    first_miss=datetime.fromisoformat(iso_in(miss.run_after, result.zone)) if miss else None,
                    longest_wait=None if wait is None else timedelta(microseconds=wait),
                )
            )
        return found


class History:
    """Airflow's run history, joined to a project's DAGs. `load_history` returns one, and sets its span."""

    def __init__(self, history: ProjectHistory, span: TypedSpan) -> None:
        self._history, self._span = history, span
        self.project = Project(history.project)  # With Airflow's release, and the schedules that it reports.
        self.ends: datetime = to_utc(history.history.until)

    def audit(self) -> list[Finding]:
        """The findings that are not waived, worst first."""
        return [_finding(each) for each in self._findings()]

    def commands(self) -> str:
        """A shell script that repairs the missed and failed runs that are errors, upstream first."""
        errors = (each for each in self._findings() if each.severity is Severity.ERROR)
        return _script(repair_steps(self._history, errors))

    def runs(self) -> list[HistoryRun]:
        """The real, missed and predicted runs of the span, DAG by DAG."""
        found = []
        for dag in map(self._history.of, self._history.project.selected):
            since, until = audit_span(dag, self._history, self._span)
            records = outcome_records(runs_with_history(dag, until, since, until, None), dag.zone, dag.prediction)
            found += [_from_record(HistoryRun, record) for record in records]
        return found

    def forecast(self, since: When | None = None, until: When | None = None) -> list[PlannedRun]:
        """Like `Project.forecast`, with the durations that were measured and the runs that are active."""
        loaded = self._history.project
        return _planned_runs(loaded, loaded.selected, _span(since, until), self._history)

    def rerun(self, dag_id: str, at: When, until: When | None = None, *, downstream: bool = False) -> str:
        """A shell script for the DAG's runs that read this time. It clears those that exist, and creates the rest."""
        loaded = self._history.project
        if not (specs := loaded.named(dag_id)):
            raise InputError(f"There is no DAG {quoted(dag_id)}.")
        prediction, links = loaded.prediction(specs[0]), ProjectLinks(loaded)
        first, last = _text(at), None if until is None else _text(until)
        found = [runs_to_redo(prediction, first, last)]
        incident = with_downstream(links, found, first, last) if downstream else sorted_upstream_first(links, found)
        steps = [rerun_step(each, self._history.of(each.prediction.spec)) for each in incident.steps]
        return _script(steps, has_cycle=incident.has_cycle)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the file that `dagwhen history` prints."""
        write_atomically(
            Path(path), "".join(f"{line}\n" for line in history_file_lines(self._history.history)).encode()
        )

    def _findings(self) -> Sequence[findings.ProjectFinding]:
        return CheckResult.of(audit_project(self._history, self._span), self._history.project.config).findings


def load(source: str | PathLike[str] | None = None, /, *, now: datetime, **settings: object) -> list[Schedule]:
    """The schedules in a cron string, a file or a folder. The keywords are a schedule file's keys.

    Raises InputError on bad input, or where a DAG cannot be resolved.
    """
    read = _read(source, now, settings)
    return [Schedule(read.prediction(each), read) for each in read.selected]


def load_project(
    source: str | PathLike[str] | None = None,
    /,
    *,
    now: datetime,
    context: Iterable[str | PathLike[str]] = (),
    **settings: object,
) -> Project:
    """Like `load`, but a DAG that cannot be resolved is a finding. With no source, the configuration's DAGs.

    The DAGs in the `context` files and folders serve only as upstreams.
    """
    return Project(_read(source, now, settings, tuple(map(Path, context))))


def load_history(
    history: str | PathLike[str] | Iterable[str | PathLike[str]],
    source: str | PathLike[str] | None = None,
    /,
    *,
    now: datetime,
    since: When | None = None,
    until: When | None = None,
    **settings: object,
) -> History:
    """Load a history from Airflow's URL or files, for the DAGs in `source`. The span is the last 30 days by default.

    With no source, the DAGs are the configuration's, or else those that Airflow lists.
    """
    sources = [fspath(history)] if isinstance(history, str | PathLike) else [fspath(each) for each in history]
    if not sources:
        raise InputError("There is no history. Give Airflow's URL or a file.")
    request, span = (
        request_for(None if source is None else fspath(source), _request(now, settings)),
        _span(since, until),
    )
    if source is not None and not request.paths:
        raise InputError("A history is joined to DAGs by their ids, and a cron has none. Give DAG files.")
    loaded = read_project(request) if request.paths else empty_project(request)
    return History(open_history(loaded, sources, earliest_needed(loaded, span.of)), span)


def _script(steps: Sequence[RerunStep], *, has_cycle: bool = False) -> str:
    return "".join(f"{line}\n" for line in script_lines(steps, has_cycle=has_cycle))


def _request(now: datetime, settings: Mapping[str, object]) -> project.LoadRequest:
    if now.tzinfo is None:
        raise InputError("now must have a time zone.", "now")
    stated = {field_named(key).key: _text(value) for key, value in settings.items() if value is not None}
    return project.LoadRequest(from_datetime(now), settings=stated | {"now": _text(now)})


def _read(
    source: str | PathLike[str] | None, now: datetime, settings: Mapping[str, object], context: tuple[Path, ...] = ()
) -> project.LoadedProject:
    request = replace(_request(now, settings), context=context)
    loaded = read_project(request_for(None if source is None else fspath(source), request))
    Waivers(loaded.config)  # Rejects unknown codes in the configuration.
    return loaded


def _planned_runs(
    loaded: project.LoadedProject, specs: Sequence[ScheduleSpec], span: TypedSpan, history: ProjectHistory | None = None
) -> list[PlannedRun]:
    simulated = forecast(ProjectLinks(loaded), specs, span.of, history)
    dags = [(dag, simulated.runs_of(spec)) for spec in specs if (dag := simulated.dags.get(spec.key))]
    return [_from_record(PlannedRun, record) for dag, runs in dags for record in forecast_records(dag, runs)]


def _from_record(kind: type[T], record: Mapping[str, Any]) -> T:
    """A public dataclass from the fields of a JSON record, with its instants as datetimes."""
    values = {}
    for name, annotation in get_type_hints(kind).items():
        is_instant = record[name] is not None and datetime in (annotation, *get_args(annotation))
        values[name] = datetime.fromisoformat(record[name]) if is_instant else record[name]
    return kind(**values)


def _span(since: When | None, until: When | None) -> TypedSpan:
    return TypedSpan(*(None if each is None else _text(each) for each in (since, until)))


def _finding(finding: findings.ProjectFinding) -> Finding:
    note = finding.note
    start, end = (
        None if at is None else datetime.fromisoformat(iso_in(at, finding.zone)) for at in (note.start, note.end)
    )
    said = note.code, note.severity.value, note.message, note.fix, note.count
    place = finding.name, finding.task, finding.file, finding.line
    return Finding(*said, *place, start, end, note.cause.value if note.cause else None)


def _text(value: object) -> str:
    if isinstance(value, timedelta):
        return f"{value.total_seconds():.0f}s"
    if isinstance(value, Mapping):
        return "; ".join(f"{glob}={_text(each)}" for glob, each in value.items())
    if isinstance(value, Sequence) and not isinstance(value, str):
        return join_list_setting(value)
    return str(value)


def _run(record: RunRecord) -> Run:
    texts = (record.logical_date, record.data_interval_start, record.data_interval_end)
    date, start, end = (None if text is None else datetime.fromisoformat(text) for text in texts)
    return Run(
        record.run_id,
        datetime.fromisoformat(record.run_after),
        date,
        start,
        end,
        record.ds,
        tuple(record.notes),
        record.trade_date,
        record.partition_key,
    )
