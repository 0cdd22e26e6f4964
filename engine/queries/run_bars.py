"""The bars that the board draws: each real, missed and forecast run of a project, from its start to its end."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate
from operator import attrgetter
from typing import NamedTuple, Self

from dagwhen.engine.forecast.for_check import spans_within_run_limit, with_duration_or_deadline
from dagwhen.engine.forecast.from_history import last_awaited, measured_durations
from dagwhen.engine.forecast.project_forecast import Forecast, forecast
from dagwhen.engine.forecast.runs import ForecastRun, deadline_after
from dagwhen.engine.history.causes import Outage
from dagwhen.engine.history.project_history import DagHistory, ProjectHistory
from dagwhen.engine.history.runs import Cause, DagRun, DagStatus, Outcome
from dagwhen.engine.history.sources import DEFAULT_SPAN, schedule_for_parsing_times
from dagwhen.engine.links.expected_runs import ExpectedRuns
from dagwhen.engine.links.project_links import ProjectLinks
from dagwhen.engine.project.project import LoadedProject
from dagwhen.engine.rules.checker import forecast_findings, history_findings
from dagwhen.engine.rules.findings import ProjectFinding, new_findings
from dagwhen.engine.rules.rule import ForecastRule
from dagwhen.engine.rules.waivers import CheckResult
from dagwhen.engine.settings.spec import ScheduleSpec, SpecKey
from dagwhen.engine.times.instants import DAY, HORIZON, Instant
from dagwhen.engine.timetables.run_info import Window

Edges = tuple[Instant, ...]
"""The instants that divide a span into columns, with both of its ends."""

_FORECAST_SPAN = 35 * DAY  # For the DAGs that `check` does not forecast.
_RUNS_SIMULATED = 40_000


class RunBar(NamedTuple):
    """A run that was missed, or whose duration is not known, starts and ends when it is due."""

    dag_id: str
    due: Instant
    started: Instant
    work_started: Instant  # When its sensors were satisfied. Its end, if they never were.
    ended: Instant
    outcome: Outcome | None = None  # None for a run that is known only from its schedule.
    is_real: bool = False  # It is from the history. A run that is still active has the end that is forecast.
    runs: int = 1  # The runs of a schedule that share a column are one bar.
    deadline: Instant | None = None
    waits_for: str = ""  # The DAG that its sensors wait for longest.
    follows: tuple[str, Instant] | None = None  # The DAG and the due time of the run whose end let its work begin.
    why: str = ""  # Why it was missed or failed.
    is_superseded: bool = False
    bad_day_ended: Instant | None = None

    @property
    def is_over(self) -> bool:
        """It is a real run whose times are all known."""
        return self.is_real and self.outcome not in (Outcome.RUNNING, Outcome.QUEUED)

    @property
    def lateness(self) -> int:
        is_unfinished = self.outcome in (Outcome.MISSED, Outcome.FAILED)
        return 0 if self.deadline is None or is_unfinished else max(self.ended - self.deadline, 0)


@dataclass(frozen=True, eq=False)
class DagBars:
    spec: ScheduleSpec
    bars: Sequence[RunBar] = ()  # In order of their due times.
    real_span: Window | None = None  # `bars` has every run that is due within these two spans, ends included.
    forecast_span: Window | None = None
    takes: int | None = None
    bad_day_takes: int | None = None  # Where the duration is measured.
    status: DagStatus | None = None

    def overlapping(self, since: Instant, until: Instant) -> list[RunBar]:
        stop = bisect_left(self.bars, until, key=attrgetter("due"))
        return [bar for bar in self.bars[bisect_left(self._latest_ends, since) : stop] if bar.ended >= since]

    @cached_property
    def _latest_ends(self) -> list[Instant]:
        return list(accumulate((bar.ended for bar in self.bars), max))

    def due_at(self, due: Instant) -> RunBar | None:
        at = bisect_left(self.bars, due, key=attrgetter("due"))
        return self.bars[at] if at < len(self.bars) and self.bars[at].due == due else None

    def uncovered(self, since: Instant, until: Instant) -> Iterator[Window]:
        """The parts of a span that neither the history nor the forecast covers. Their ends are included."""
        for span in filter(None, (self.real_span, self.forecast_span)):
            if since < span.start and since <= until:
                yield Window(since, min(span.start - 1, until))
            since = max(since, span.end + 1)
        if since <= until:
            yield Window(since, until)

    def in_columns(self, scheduled: ExpectedRuns | None, edges: Edges) -> list[RunBar]:
        """Where neither the history nor the forecast reaches, runs start on schedule and take their usual time."""
        bars, takes = self.overlapping(edges[0], edges[-1]), self.takes or 0
        if scheduled is None:
            return bars
        for span in self.uncovered(edges[0] - takes, edges[-1] - 1):
            for first, last, count in _runs_by_column(scheduled, span, edges):
                bars.append(RunBar(self.spec.name, first, first, first, last + takes, runs=count))
        return sorted(bars, key=attrgetter("due"))


def _runs_by_column(scheduled: ExpectedRuns, span: Window, edges: Edges) -> Iterable[tuple[Instant, Instant, int]]:
    """The first and last run in each column, and how many it has. The cost does not depend on the number of runs."""
    found: dict[int, tuple[Instant, Instant, int]] = {}
    for progression in scheduled.created(*span):
        begins, step, done = progression.first + progression.lag, progression.step, 0
        while done < progression.size:
            column = bisect_right(edges, first := begins + done * step)
            stop = min(-((begins - edges[column]) // step), progression.size)
            earliest, latest, count = found.get(column, (first, first, 0))
            found[column] = min(earliest, first), max(latest, begins + (stop - 1) * step), count + stop - done
            done = stop
    return found.values()


@dataclass(frozen=True, eq=False)
class ProjectBars:
    dags: Mapping[SpecKey, DagBars] = field(default_factory=dict)  # Those with a history, a duration or a link.
    findings: Sequence[ProjectFinding] = ()  # Of the history and the forecast, without the waived ones.
    broken: Sequence[ProjectFinding] = ()  # Those of them that what-ifs have caused.
    history: ProjectHistory | None = None
    outages: Sequence[Outage] = ()
    is_ready: bool = False
    spans: Mapping[SpecKey, Instant] = field(default_factory=dict)  # How far each DAG is forecast.

    def of(self, spec: ScheduleSpec) -> DagBars:
        """Nothing is known of a schedule that has been edited since."""
        found = self.dags.get(spec.key)
        return found if found and found.spec.stated == spec.stated else DagBars(spec)

    def chain(self, bar: RunBar) -> list[RunBar]:
        """The runs that decide when this one ends, earliest first. Of a DAG's own backlog, only one is listed."""
        chain = [bar]
        while (link := chain[-1].follows) and (dag := self._by_name.get(link[0])) and (earlier := dag.due_at(link[1])):
            chain.append(earlier)
            if sum(each.dag_id == earlier.dag_id for each in chain) > 1:
                break
        return chain[::-1]

    @cached_property
    def _by_name(self) -> dict[str, DagBars]:
        return {key.name: dag for key, dag in self.dags.items()}

    def with_what_ifs(self, project: LoadedProject, edited: Collection[str], checkpoint: Callable[[], object]) -> Self:
        """Forecast the edited DAGs and all downstream again, over the same spans, so that findings can be compared."""
        links = ProjectLinks(project)
        specs = [spec for name in links.with_downstreams(edited) for spec in project.named(name)]
        ends = {**_forecast_ends(links, specs, self.history, checkpoint), **self.spans}
        simulated = _forecast_until(links, [spec for spec in specs if spec.key in ends], ends, self.history, checkpoint)
        keys = {spec.key for spec in specs}

        def is_redone(finding: ProjectFinding) -> bool:
            return finding.spec.key in keys and issubclass(finding.note.rule, ForecastRule)

        new = _unwaived(project, _forecast_findings(links, specs, simulated))
        return replace(
            self,
            dags={**self.dags, **{spec.key: _dag_bars(spec, simulated, self.history) for spec in specs}},
            findings=[*(each for each in self.findings if not is_redone(each)), *new],
            broken=new_findings(filter(is_redone, self.findings), new),
        )


def project_bars(
    project: LoadedProject, history: ProjectHistory | None, checkpoint: Callable[[], object] = lambda: None
) -> ProjectBars:
    """The findings are those of `audit` for the last 30 days, and those of the forecast."""
    links, found = ProjectLinks(project), list[ProjectFinding]()
    now = schedule_for_parsing_times(project.request).settings.now
    for spec in project.specs:
        if history and not spec.is_context:
            checkpoint()
            found += history_findings(history, history.of(spec), now - DEFAULT_SPAN, now)
    ends = _forecast_ends(links, project.specs, history, checkpoint)
    specs = [spec for spec in project.specs if history or spec.key in ends]
    simulated = _forecast_until(links, [spec for spec in specs if spec.key in ends], ends, history, checkpoint)
    dags = {}
    for spec in specs:
        checkpoint()
        dags[spec.key] = _dag_bars(spec, simulated, history)
    findings = _unwaived(project, [*found, *_forecast_findings(links, project.specs, simulated)])
    return ProjectBars(
        dags, findings, (), history, list(history.outages()) if history else (), is_ready=True, spans=ends
    )


def _forecast_ends(
    links: ProjectLinks, specs: Sequence[ScheduleSpec], history: ProjectHistory | None, checkpoint: Callable[[], object]
) -> dict[SpecKey, Instant]:
    """An unlinked DAG with no duration needs no forecast, since it runs as scheduled."""
    nearer = ProjectLinks(links.project, lambda prediction: (None, prediction.settings.now + _FORECAST_SPAN))
    linked = [spec for spec in specs if history or links.touching([spec.name])]
    spans = spans_within_run_limit(nearer, linked, _RUNS_SIMULATED, checkpoint=checkpoint)
    ends = {key: span.end for key, span in spans.items()}
    checked = spans_within_run_limit(links, with_duration_or_deadline(links, specs), checkpoint=checkpoint)
    return ends | {key: max(span.end, ends.get(key, span.end)) for key, span in checked.items()}


def _forecast_until(
    links: ProjectLinks,
    specs: Iterable[ScheduleSpec],
    ends: Mapping[SpecKey, Instant],
    history: ProjectHistory | None,
    checkpoint: Callable[[], object],
) -> Forecast:
    return forecast(links, specs, lambda prediction: (None, ends.get(prediction.spec.key)), history, checkpoint)


def _forecast_findings(links: ProjectLinks, specs: Sequence[ScheduleSpec], simulated: Forecast) -> list[ProjectFinding]:
    measured = [dag.name for dag in simulated.dags.values() if dag.takes is not None]
    return forecast_findings(simulated, with_duration_or_deadline(links, specs, measured))


def _unwaived(project: LoadedProject, findings: list[ProjectFinding]) -> list[ProjectFinding]:
    return list(CheckResult.of(findings, project.config).findings)


def _dag_bars(spec: ScheduleSpec, simulated: Forecast, history: ProjectHistory | None) -> DagBars:
    dag, coming = simulated.dags.get(spec.key), simulated.runs_of(spec)
    found = DagBars(spec, [_forecast_bar(run) for run in coming])
    if dag:
        until = HORIZON if dag.known and dag.known.is_paused else dag.until
        found = replace(found, forecast_span=Window(dag.now, until), takes=dag.takes, bad_day_takes=dag.bad_day_takes)
    if history is None or spec.is_context:
        return found
    known, now = history.of(spec), dag.now if dag else schedule_for_parsing_times(history.project.request).settings.now
    if dag is None and (measured := measured_durations(history, known)):
        found = replace(found, takes=measured.usual, bad_day_takes=measured.bad_day)
    active = {run.real.run_id for run in coming if run.real}
    foreseen = {run.run_after for run in coming if run.run_type == "scheduled"}
    real = [
        _real_bar(history, known, run, now)
        for run in known.between(None, now)
        if not (run.run_id in active or (run.is_scheduled and run.run_after in foreseen))
    ]
    return replace(
        found,
        bars=sorted([*real, *found.bars], key=attrgetter("due")),
        real_span=Window(min(known.since, history.history.begins), min(known.until, now)),
        status=known.status,
    )


def _forecast_bar(run: ForecastRun) -> RunBar:
    name, due, earlier = run.dag.name, run.run_after, run.predecessor
    if run.started is None or run.ended is None:
        why = f"max_active_runs is {run.dag.prediction.settings.max_active_runs}, and that many are active."
        is_skipped = run.outcome is Outcome.MISSED
        return RunBar(name, due, due, due, due, run.outcome or Outcome.QUEUED, bool(run.real), why=why * is_skipped)
    upstream, ended, why = (run.sensor.upstream or "") if run.sensor else "", run.ended, ""
    if run.waits_in_vain:
        # It waits for as long as its timeout allows, which is a week by default, and would cover all other runs.
        ended, why = run.started, f"Its sensor asks for a run or a task of {upstream} that does not exist."
    elif run.cause:
        why = "dagrun_timeout ends it." if run.cause is Cause.TIMEOUT else f"Its sensor gives up on {upstream}."
    return RunBar(
        name,
        due,
        run.started,
        ended if run.work_started is None else run.work_started,
        ended,
        Outcome.RUNNING if run.real and run.outcome is Outcome.SUCCESS else run.outcome,
        is_real=bool(run.real) and run.outcome is Outcome.SUCCESS,
        deadline=run.deadline,
        waits_for=upstream,
        follows=(earlier.dag.name, earlier.run_after) if earlier else None,
        why=why,
        bad_day_ended=run.bad_day_ended,
    )


def _real_bar(history: ProjectHistory, dag: DagHistory, run: DagRun, now: Instant) -> RunBar:
    started = run.run_after if run.started is None else run.started
    ended = max(started, min(now, dag.until) if run.outcome is Outcome.RUNNING else run.ended or started)
    bar = RunBar(run.dag_id, min(run.run_after, started), started, started, ended, run.outcome, is_real=True)
    if run.outcome is not Outcome.SUCCESS and (evidence := dag.evidence.get(run)):
        bar = bar._replace(why=evidence.text, is_superseded=dag.superseded_by(run) is not None)
    if dag.prediction and (ready_by := dag.prediction.settings.ready_by) is not None and run.is_scheduled:
        bar = bar._replace(deadline=deadline_after(run.run_after, ready_by, dag.zone))
    if run.cause is Cause.UPSTREAM:
        return bar._replace(work_started=ended)
    if (awaited := last_awaited(history, dag, run)) and awaited.ended and started < awaited.ended <= ended:
        follows = awaited.dag_id, awaited.run_after
        return bar._replace(work_started=awaited.ended, waits_for=awaited.dag_id, follows=follows)
    return bar
