"""An overview of a project: each schedule's next run, findings and runs, what-ifs, and sensors' waits."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple, Self

from dagwhen.engine.errors import InputError, Unresolved
from dagwhen.engine.links.expected_runs import ExpectedRuns
from dagwhen.engine.links.graph import DagLink, LinkResult, LinkStatus
from dagwhen.engine.links.project_links import ProjectLinks
from dagwhen.engine.prediction import Prediction
from dagwhen.engine.project.project import LoadedProject
from dagwhen.engine.queries.run_bars import Edges, ProjectBars, RunBar
from dagwhen.engine.rules.checker import TypedSpan, link_findings, project_findings, schedule_findings
from dagwhen.engine.rules.findings import ProjectFinding, new_findings
from dagwhen.engine.rules.registry import worst_first
from dagwhen.engine.rules.rule import Severity
from dagwhen.engine.rules.waivers import CheckResult, Waivers
from dagwhen.engine.settings.dag_facts import Sensor
from dagwhen.engine.settings.spec import ScheduleSpec, SpecKey
from dagwhen.engine.timeline import ScheduledRun, Timeline
from dagwhen.engine.times.instants import HORIZON, HOUR, WEEK, Instant
from dagwhen.engine.times.zones import UTC, Zone

Identity = tuple[Path | None, str]


def identity_of(spec: ScheduleSpec) -> Identity:
    """Identifies a schedule across reloads. Unlike its key, this survives a change of line number."""
    return spec.file, spec.name


@dataclass(frozen=True, eq=False)
class OverviewEntry:
    spec: ScheduleSpec
    prediction: Prediction | None = None  # None if there is a `problem`.
    expected_runs: ExpectedRuns | None = None  # As if unpaused since its start date, as sensor checks assume.
    problem: str = ""
    next_run: Instant | None = None
    is_frequent: bool = False  # It has a run an hour or more, on average, in the coming week.
    findings: tuple[ProjectFinding, ...] | None = None  # Worst first, without waived ones. None until checked.
    sensor_results: Mapping[Sensor, LinkResult] = field(default_factory=dict)
    original: ScheduleSpec | None = None  # The schedule as it is in its file, if `spec` is a what-if.
    broken: tuple[ProjectFinding, ...] = ()  # The findings of sensors and of the forecast that what-ifs have caused.

    @classmethod
    def of(cls, project: LoadedProject, spec: ScheduleSpec) -> Self:
        """This can be slow, if it builds a calendar. Raises InputError if a setting from the command line is bad."""
        try:
            prediction = project.prediction(spec)
            first, now = prediction.timeline.upcoming_position(), prediction.settings.now
            return cls(
                spec,
                prediction,
                ExpectedRuns(prediction),
                next_run=_run_after_at(prediction, first),
                is_frequent=prediction.timeline.position_at(now + WEEK + HOUR) - first >= WEEK // HOUR,
            )
        except InputError as error:
            if error.key in project.request.settings and not isinstance(error, Unresolved):
                raise
            return cls(spec, problem=str(error))

    @property
    def name(self) -> str:
        return self.spec.name

    @property
    def warnings_and_errors(self) -> list[ProjectFinding]:
        return [each for each in self.findings or () if each.severity is not Severity.INFO]

    @property
    def latest_fault(self) -> Instant | None:
        """When its last missed or failed run was due, of those that are errors."""
        series = (each.note.series for each in self.warnings_and_errors)
        return max((each.runs[-1].run_after for each in series if each), default=None)

    @property
    def uses_real_time(self) -> bool:
        return "now" not in self.spec.stated

    def prediction_from(self, instant: Instant) -> Prediction:
        """A prediction that includes all runs from this instant on. Raises Unresolved if there is a `problem`."""
        if self.prediction is None or self.expected_runs is None:
            raise Unresolved(self.problem)
        return _on_timeline(self.prediction, self.expected_runs.timeline_from(instant))

    def at(self, clock: Instant) -> Self:
        """The entry with its next run brought up to date."""
        if self.prediction and self.next_run is not None and self.next_run < clock and self.uses_real_time:
            return replace(self, next_run=_run_after_at(self.prediction, self.prediction.timeline.position_at(clock)))
        return self


@lru_cache(maxsize=128)
def _on_timeline(prediction: Prediction, timeline: Timeline) -> Prediction:
    return Prediction(prediction.settings, timeline)


def _run_after_at(prediction: Prediction, position: int) -> Instant | None:
    run = prediction.timeline.run(position)
    return run.run_after if run else None


@dataclass(frozen=True, eq=False)
class Overview:
    links: ProjectLinks
    entries: tuple[OverviewEntry, ...]  # One for each schedule in the project.
    clock: Instant
    runs: ProjectBars = field(default_factory=ProjectBars)  # Empty until `with_bars`.

    @classmethod
    def of(cls, project: LoadedProject, entries: Iterable[OverviewEntry]) -> Self:
        Waivers(project.config)  # Reject unknown codes in waivers now, before checks start in the background.
        return cls(ProjectLinks(project), tuple(entries), project.request.clock)

    @property
    def project(self) -> LoadedProject:
        return self.links.project

    @cached_property
    def selected(self) -> list[OverviewEntry]:
        """The entries that the user asked for. The others are only context."""
        return [self.entry(spec) for spec in self.project.selected]

    def entry(self, spec: ScheduleSpec) -> OverviewEntry:
        return self._by_key[spec.key]

    def named(self, name: str) -> list[OverviewEntry]:
        return [self.entry(spec) for spec in self.project.named(name)]

    @cached_property
    def _by_key(self) -> dict[SpecKey, OverviewEntry]:
        return {entry.spec.key: entry for entry in self.entries}

    @cached_property
    def zone(self) -> Zone:
        """The time zone that most schedules use, ignoring what-ifs."""
        zones = Counter(each.prediction.zone for each in self.selected if each.prediction and not each.original)
        return max(zones, key=lambda zone: (zones[zone], zone is UTC), default=UTC)

    @cached_property
    def now(self) -> Instant:
        """The real time, unless most schedules set `now`."""
        opened = [(each, each.prediction) for each in self.selected if each.prediction]
        stated = [prediction for each, prediction in opened if not each.uses_real_time]
        if len(stated) * 2 <= len(opened):
            return self.clock
        return next((each for each in stated if each.zone is self.zone), stated[0]).settings.now

    @cached_property
    def remarks(self) -> list[str]:
        return self.project.remarks

    @cached_property
    def warnings_and_errors(self) -> list[ProjectFinding]:
        """The warnings and errors that `check` would report, worst first."""
        return sorted(
            (each for entry in self.selected for each in entry.warnings_and_errors), key=lambda each: each.order
        )

    @cached_property
    def is_all_checked(self) -> bool:
        """A schedule that could not be resolved does not count as checked, though it has no findings."""
        is_ready = self.runs.is_ready and bool(self.runs.history or not self.project.request.history)
        return (
            is_ready
            and bool(self.selected)
            and all(each.findings is not None and each.prediction for each in self.selected)
        )

    @cached_property
    def edited(self) -> list[OverviewEntry]:
        return [entry for entry in self.entries if entry.original]

    @cached_property
    def broken(self) -> list[ProjectFinding]:
        return [each for entry in self.entries for each in entry.broken]

    def result_of(self, link: DagLink) -> LinkResult | None:
        """The result of checking a sensor. None until its DAG has been checked."""
        return self.entry(link.owner).sensor_results.get(link.sensor) if link.sensor else None

    def links_into(self, entry: OverviewEntry) -> list[DagLink]:
        """The entry's upstream links, without the sensors of any other DAG that has the same id."""
        return [link for link in self.links.into(entry.name) if not link.sensor or link.owner.key == entry.spec.key]

    def bars(self, entry: OverviewEntry, edges: Edges) -> list[RunBar]:
        return self.runs.of(entry.spec).in_columns(entry.expected_runs, edges)

    def with_bars(self, runs: ProjectBars) -> Self:
        """The overview with the history and the forecast, and with their findings among each entry's own."""
        found, broken, changes = _by_spec(runs.findings), _by_spec(runs.broken), {}
        for key, findings in found.items():
            if (entry := self._by_key.get(key)) and entry.findings is not None:
                merged = tuple(sorted([*entry.findings, *findings], key=lambda each: each.order))
                serious = (each for each in broken.get(key, ()) if each.severity is not Severity.INFO)
                changes[entry] = replace(entry, findings=merged, broken=(*entry.broken, *serious))
        return replace(self.with_entries(changes), runs=runs)

    def at(self, clock: Instant) -> Self:
        return replace(self, entries=tuple(entry.at(clock) for entry in self.entries), clock=clock)

    def with_entries(self, changes: Mapping[OverviewEntry, OverviewEntry]) -> Self:
        return replace(self, entries=tuple(changes.get(entry, entry) for entry in self.entries))


def _by_spec(findings: Iterable[ProjectFinding]) -> dict[SpecKey, list[ProjectFinding]]:
    found: dict[SpecKey, list[ProjectFinding]] = {}
    for finding in findings:
        found.setdefault(finding.spec.key, []).append(finding)
    return found


EntryProgress = Callable[[Sequence[OverviewEntry]], Iterable[OverviewEntry]]


def check_entries(overview: Overview, entries: Sequence[OverviewEntry], progress: EntryProgress = iter) -> Overview:
    """The overview with these entries' findings and sensor outcomes filled in."""
    project, links = overview.project, overview.links
    found, sensor_results = list(project_findings(project)), {}
    for entry in progress(entries):
        sensors = [link for link in overview.links_into(entry) if link.sensor]
        with suppress(InputError):  # The entry shows this error as its `problem`.
            found += schedule_findings(project, entry.spec, TypedSpan())
        found += link_findings(links, sensors)
        sensor_results[entry] = {link.sensor: links.result_of(link) for link in sensors if link.sensor}
    kept = _by_spec(CheckResult.of(found, project.config).findings)
    return overview.with_entries(
        {
            old: replace(old, findings=tuple(kept.get(old.spec.key, ())), sensor_results=sensor_results[old])
            for old in entries
        }
    )


def apply_what_ifs(
    overview: Overview, edits: Mapping[Identity, Mapping[str, str]], progress: EntryProgress = iter
) -> Overview:
    """The overview with these settings changed. Only the edited DAGs and those that wait for them are rechecked."""
    olds = [entry for entry in overview.entries if identity_of(entry.spec) in edits]
    specs = {old: old.spec.changed(edits[identity_of(old.spec)], lenient=True) for old in olds}
    specs = {old: new for old, new in specs.items() if new.stated != old.spec.stated}
    project = overview.project.with_specs([(old.spec, new) for old, new in specs.items()])
    sensors = (link for old in specs for link in overview.links.out_of(old.name) if link.sensor)
    touched = dict.fromkeys([*specs, *(overview.entry(link.owner) for link in sensors)])

    before = check_entries(overview, [entry for entry in touched if entry.findings is None], progress)
    edited = {old: replace(OverviewEntry.of(project, new), original=old.spec) for old, new in specs.items()}
    after = replace(overview.with_entries(edited), links=overview.links.what_if(project))
    after = check_entries(after, [edited.get(old, old) for old in touched], progress)
    pairs = ((before.entry(old.spec), after.entry(specs.get(old, old.spec))) for old in touched)
    return after.with_entries({new: replace(new, broken=_newly_broken(old, new)) for old, new in pairs})


def _newly_broken(old: OverviewEntry, new: OverviewEntry) -> tuple[ProjectFinding, ...]:
    return tuple(each for each in new_findings(old.warnings_and_errors, new.warnings_and_errors) if each.task)


_NO_FINDING = (len(Severity), 0)


class SortOrder(StrEnum):
    WORST_FINDING = "worst finding"
    NAME = "name"
    NEXT_RUN = "next run"

    def sorted(self, entries: Iterable[OverviewEntry]) -> list[OverviewEntry]:
        """Ties are sorted by next run, and then by name."""
        by_name = sorted(entries, key=lambda entry: entry.name.casefold())
        if self is SortOrder.NAME:
            return by_name
        by_next_run = sorted(by_name, key=_soonest)
        return by_next_run if self is SortOrder.NEXT_RUN else sorted(by_next_run, key=_worst)


def _soonest(entry: OverviewEntry) -> tuple[int, int]:
    """DAGs with a next run come first, then those that assets start, then the rest, and last the unresolved."""
    if entry.next_run is not None:
        return entry.next_run, 0
    return HORIZON, 2 if entry.problem else 0 if entry.spec.dag and entry.spec.dag.assets else 1


def _worst(entry: OverviewEntry) -> tuple[int, ...]:
    """What a what-if breaks comes first, and then the latest fault. Frequent DAGs say least, and come last."""
    found = entry.warnings_and_errors
    severity, rule = worst_first(found[0].note) if found else _NO_FINDING
    return not entry.broken, severity, -(entry.latest_fault or 0), rule, -len(found), entry.is_frequent


class RunWait(NamedTuple):
    """What one sensor waits for in one run."""

    created: Instant
    awaited: Instant | None  # When the last upstream run is created. For a miss, when the nearest one is.
    runs: int  # The number of upstream runs that it waits for.
    missed: Instant | None = None  # The first requested logical date that no upstream run has.
    nearest: Instant | None = None  # The upstream logical date that is closest to `missed`.

    @property
    def length(self) -> int:
        """Negative if the upstream run is created first."""
        return 0 if self.awaited is None else self.awaited - self.created


def sensor_waits(overview: Overview, link: DagLink, edges: Edges) -> list[RunWait]:
    """The wait of the first run between each edge and the next. Empty if the sensor has not been checked."""
    result = overview.result_of(link)
    if result is None or result.status is LinkStatus.UNKNOWN:
        return []
    try:
        pair = overview.links.pair(link)
        asked = [
            (run, pair.awaited_by(run)) for run in _first_run_per_interval(pair.waiting.timeline_from(edges[0]), edges)
        ]
    except InputError:
        return []  # Its execution_date_fn can be evaluated for the coming year, but not for these runs.
    found = []
    for run, dates in asked:
        if miss := next((each for each in dates if each.run is None), None):
            near = min(miss.nearest, key=lambda each: abs(each.start - miss.date), default=None)
            awaited, nearest = (near.run_after, near.start) if near else (None, None)
            found.append(RunWait(run.run_after, awaited, len(dates), miss.date, nearest))
        elif dates:
            found.append(RunWait(run.run_after, max(each.run.run_after for each in dates if each.run), len(dates)))
    return found


def _first_run_per_interval(timeline: Timeline, edges: Edges) -> Iterable[ScheduledRun]:
    position = timeline.position_at(edges[0])
    while (run := timeline.run(position)) and run.run_after < edges[-1]:
        yield run
        position = timeline.position_at(edges[bisect_right(edges, run.run_after)])
