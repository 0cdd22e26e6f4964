"""The links between a project's DAGs. Each is worked out when it is first asked about."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from dagwhen.engine.errors import InputError, Unresolved
from dagwhen.engine.links.expected_runs import ExpectedRuns, schedule_key, why_unpredictable
from dagwhen.engine.links.graph import DagLink, LinkGraph, LinkKind, LinkResult, LinkStatus
from dagwhen.engine.links.matching import (
    AwaitedDate,
    CheckedRuns,
    SensorMatch,
    SensorPair,
    group_sensor_runs,
    require_supported_dates,
)
from dagwhen.engine.links.upstream_ids import missing_ids
from dagwhen.engine.prediction import Prediction
from dagwhen.engine.project.project import LoadedProject
from dagwhen.engine.settings.spec import ScheduleSpec
from dagwhen.engine.text import counted
from dagwhen.engine.timeline import ScheduledRun
from dagwhen.engine.times.formatting import format_datetime
from dagwhen.engine.times.instants import Instant
from dagwhen.engine.times.periods import Period

SpanOf = Callable[[Prediction], tuple[Instant | None, Instant | None]]
"""Gives the start and the end of the span to check for a DAG.

None means now for the start, and a year later for the end.
"""

_YEAR = Period(months=12)
_NOT_PREDICTED = {
    LinkKind.TRIGGER: "A triggered run begins when its task runs, which `dagwhen forecast` predicts.",
    LinkKind.ASSET: "A run begins when the asset is updated, which `dagwhen forecast` predicts.",
}


class RunLink(NamedTuple):
    """One sensor, seen from one run of either of its DAGs."""

    link: DagLink
    awaited: tuple[AwaitedDate, ...] = ()  # From the waiting side: the dates that the run asks for.
    waiting: tuple[ScheduledRun, ...] = ()  # From the upstream's side: the runs that ask for it.
    problem: str = ""


@dataclass(frozen=True)
class _Cache:
    """Its keys are values, so DAGs with the same schedule share entries, and so do a project's what-ifs."""

    expected_runs: dict[Hashable, ExpectedRuns] = field(default_factory=dict)
    run_groups: dict[Hashable, CheckedRuns] = field(default_factory=dict)
    matches: dict[Hashable, SensorMatch] = field(default_factory=dict)


class ProjectLinks(LinkGraph):
    def __init__(
        self, project: LoadedProject, span: SpanOf = lambda _: (None, None), cache: _Cache | None = None
    ) -> None:
        super().__init__(project.specs)
        self.project = project
        self._span = span
        self._cache = cache or _Cache()
        self._results: dict[DagLink, LinkResult] = {}

    def what_if(self, project: LoadedProject) -> "ProjectLinks":
        """The links of a changed project, over the same span. What did not change is not worked out again."""
        return ProjectLinks(project, self._span, self._cache)

    @property
    def selected(self) -> list[DagLink]:
        """The links that have a selected DAG at either end."""
        names = {spec.name for spec in self.project.selected}
        return [link for link in self.links if link.dag in names or link.upstream in names]

    def result_of(self, link: DagLink) -> LinkResult:
        if link not in self._results:
            self._results[link] = self._check(link)
        return self._results[link]

    def is_unchecked(self, link: DagLink) -> bool:
        """Whether it is a sensor that could not be checked in full, and so may have misses that were not found."""
        result = self.result_of(link)
        is_partial = result.checked_until is not None and not result.misses
        return link.sensor is not None and (result.status is LinkStatus.UNKNOWN or is_partial)

    def awaited_by(self, spec: ScheduleSpec, run: ScheduledRun) -> list[RunLink]:
        """What a run of this DAG waits for, sensor by sensor."""
        links = (link for link in self.into(spec.name) if link.owner.place == spec.place)
        return self._each_sensor(links, lambda link, pair: RunLink(link, awaited=tuple(pair.awaited_by(run))))

    def waiting_for(self, spec: ScheduleSpec, run: ScheduledRun, last: ScheduledRun | None = None) -> list[RunLink]:
        """The runs that wait for this one, or for any from it to `last`. A sensor with none is left out."""
        dates = run.start, (last or run).start
        links = self.out_of(spec.name)
        return self._each_sensor(links, lambda link, pair: RunLink(link, waiting=tuple(pair.waiting_for(*dates))))

    def _each_sensor(self, links: Iterable[DagLink], answer: Callable[[DagLink, SensorPair], RunLink]) -> list[RunLink]:
        found = []
        for link in (link for link in links if link.sensor):
            try:
                found.append(answer(link, self.pair(link)))
            except InputError as error:
                found.append(RunLink(link, problem=str(error)))
        return [each for each in found if each.awaited or each.waiting or each.problem]

    def pair(self, link: DagLink) -> SensorPair:
        """Raises Unresolved, with the reason, where the link cannot be predicted."""
        if (sensor := link.sensor) is None:
            raise Unresolved(_NOT_PREDICTED[link.kind])
        if sensor.problem or sensor.upstream is None:
            raise Unresolved(sensor.problem)
        if len(set(sensor.deltas)) < len(sensor.deltas):
            raise Unresolved("Its execution_date_fn returns a date twice, and Airflow then counts too few runs.")
        named = self.project.named(sensor.upstream)
        upstreams = [each for each in named if each.dag] or named
        if not upstreams:
            raise Unresolved(f"{sensor.upstream} is not among the DAGs that were read.")
        expected_runs = {self.expected_runs(each) for each in upstreams}
        if len(expected_runs) > 1:
            raise Unresolved(f"{len(upstreams)} DAGs have the id {sensor.upstream}, and their schedules differ.")
        return SensorPair(sensor, self.expected_runs(link.owner), expected_runs.pop(), upstreams[0])

    def expected_runs(self, spec: ScheduleSpec) -> ExpectedRuns:
        try:
            prediction = self.project.prediction(spec)
        except InputError as error:
            raise Unresolved(f"{spec.name} is unresolved. {error}") from None
        if why := why_unpredictable(prediction):
            raise Unresolved(f"{spec.name} {why}.")
        key, expected_runs = schedule_key(spec), self._cache.expected_runs
        return expected_runs.get(key) or expected_runs.setdefault(key, ExpectedRuns(prediction))

    def match(self, link: DagLink) -> SensorMatch:
        pair, matches = self.pair(link), self._cache.matches
        runs_key, checked = self._checked_runs(link, pair)
        key = (runs_key, pair.upstream, pair.task_dates)
        return matches.get(key) or matches.setdefault(
            key, SensorMatch(checked.run_groups, pair.upstream, pair.task_dates)
        )

    def _checked_runs(self, link: DagLink, pair: SensorPair) -> tuple[Hashable, CheckedRuns]:
        sensor, span, run_groups = pair.sensor, self.span_of(link.owner), self._cache.run_groups
        runs_key = (pair.waiting, span, sensor.deltas, sensor.dates, sensor.own_dates)
        if runs_key not in run_groups:
            run_groups[runs_key] = group_sensor_runs(sensor, pair.waiting, *span)
        return runs_key, run_groups[runs_key]

    def span_of(self, spec: ScheduleSpec) -> tuple[Instant, Instant]:
        prediction = self.project.prediction(spec)
        since, until = self._span(prediction)
        since = prediction.settings.now if since is None else since
        return since, _YEAR.after(since) if until is None else until

    def _check(self, link: DagLink) -> LinkResult:
        try:
            pair = self.pair(link)
            match, stops_at = self.match(link), self._checked_runs(link, pair)[1].stops_at
            miss, wait = match.first_miss, match.longest_wait
            if miss:
                self._require_certain_miss(link, pair, match, miss.asked)
        except InputError as error:
            if error.key in ("from", "to"):
                raise
            return LinkResult(LinkStatus.UNKNOWN, str(error))
        result = LinkResult(
            LinkStatus.MISSES if miss else LinkStatus.OK,
            "" if stops_at is None else _partly_checked(match, stops_at, pair),
            runs=match.runs,
            misses=match.misses,
            first_miss=miss,
            longest_wait=wait.length if wait else None,
            waits_too_long=wait is not None and wait.length > link.longest_acceptable_wait,
            checked_until=stops_at,
            zone=pair.waiting.zone,
        )
        if match.runs and link.target and (missing := missing_ids(self.project, link.target)):
            return replace(
                result,
                status=LinkStatus.MISSES,
                problem=f"It waits for {missing}.",
                misses=match.runs,
                checked_until=None,
            )
        return result

    def _require_certain_miss(self, link: DagLink, pair: SensorPair, match: SensorMatch, asked: Instant) -> None:
        """Raises Unresolved where a run with the date may exist although no scheduled run is known to have it."""
        name = pair.upstream_spec.name
        require_supported_dates(*match.asked_between)
        if pair.upstream.is_unknown_at(asked):
            raise Unresolved(f"It asks for dates after the last that {name} can be predicted for.")
        if any(each.kind is LinkKind.TRIGGER and each.owner is link.owner for each in self.into(name)):
            raise Unresolved(f"{link.dag} triggers {name} itself, and may give that run the date that it asks for.")


def _partly_checked(match: SensorMatch, stops_at: Instant, pair: SensorPair) -> str:
    until = format_datetime(stops_at, pair.waiting.zone)
    return f"It asks for too many dates, so only its first {counted(match.runs, 'run')} were checked, up to {until}."
