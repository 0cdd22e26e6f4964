"""An overview of a project: each schedule's next run and findings, how many runs start when, and sensors' waits."""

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
from dagwhen.engine.links.graph import DagLink, LinkResult
from dagwhen.engine.links.project_links import ProjectLinks
from dagwhen.engine.prediction import Prediction
from dagwhen.engine.project.project import LoadedProject
from dagwhen.engine.rules.checker import TypedSpan, link_findings, own_findings, project_findings
from dagwhen.engine.rules.findings import ProjectFinding, new_findings
from dagwhen.engine.rules.registry import worst_first
from dagwhen.engine.rules.rule import Severity
from dagwhen.engine.rules.waivers import CheckResult, Waivers
from dagwhen.engine.settings.dag_facts import Sensor
from dagwhen.engine.settings.spec import ScheduleSpec
from dagwhen.engine.timeline import ScheduledRun, Timeline
from dagwhen.engine.times.instants import HORIZON, Instant
from dagwhen.engine.times.zones import UTC, Zone

Identity = tuple[Path | None, str]


def identity_of(spec: ScheduleSpec) -> Identity:
    """What finds a schedule again, once its file has been read anew."""
    return spec.file, spec.name


@dataclass(frozen=True, eq=False)
class OverviewEntry:
    spec: ScheduleSpec
    prediction: Prediction | None = None  # None where there is a problem.
    history: ExpectedRuns | None = None  # Its runs had it been on since its start date, as its links take it to be.
    problem: str = ""
    next_run: Instant | None = None
    findings: tuple[ProjectFinding, ...] | None = (
        None  # Worst first, less those that are waived. None until it is checked.
    )
    outcomes: Mapping[Sensor, LinkResult] = field(default_factory=dict)
    as_read: ScheduleSpec | None = None  # Where `source` is a what-if.
    broken: tuple[ProjectFinding, ...] = ()  # The findings of its sensors that what-ifs have brought.

    @classmethod
    def of(cls, project: LoadedProject, spec: ScheduleSpec) -> Self:
        """This can be slow: a calendar may have to be built. Raises InputError for a given setting."""
        try:
            prediction = project.prediction(spec)
            return cls(
                spec,
                prediction,
                ExpectedRuns(prediction),
                next_run=_created(prediction, prediction.timeline.upcoming_position()),
            )
        except InputError as error:
            if error.key in project.request.settings and not isinstance(error, Unresolved):
                raise
            return cls(spec, problem=str(error))

    @property
    def name(self) -> str:
        return self.spec.name

    @property
    def faults(self) -> list[ProjectFinding]:
        """Its warnings and errors."""
        return [each for each in self.findings or () if each.severity is not Severity.INFO]

    @property
    def follows_the_clock(self) -> bool:
        return "now" not in self.spec.stated

    def history_from(self, instant: Instant) -> Prediction:
        """One that is right from this instant on. Raises Unresolved where there is a problem."""
        if self.prediction is None or self.history is None:
            raise Unresolved(self.problem)
        return _on_timeline(self.prediction, self.history.timeline_from(instant))

    def at(self, clock: Instant) -> Self:
        """Itself, unless its next run has been created by then."""
        if self.prediction and self.next_run is not None and self.next_run < clock and self.follows_the_clock:
            return replace(self, next_run=_created(self.prediction, self.prediction.timeline.position_at(clock)))
        return self


@lru_cache(maxsize=128)
def _on_timeline(prediction: Prediction, timeline: Timeline) -> Prediction:
    return Prediction(prediction.settings, timeline)


def _created(prediction: Prediction, position: int) -> Instant | None:
    run = prediction.timeline.run(position)
    return run.run_after if run else None


@dataclass(frozen=True, eq=False)
class Overview:
    links: ProjectLinks
    entries: tuple[OverviewEntry, ...]  # One for each of the project's sources.
    clock: Instant

    @classmethod
    def of(cls, project: LoadedProject, entries: Iterable[OverviewEntry]) -> Self:
        Waivers(project.config)  # It refuses unknown codes here, before any check runs in the background.
        return cls(ProjectLinks(project), tuple(entries), project.request.clock)

    @property
    def project(self) -> LoadedProject:
        return self.links.project

    @cached_property
    def selected(self) -> list[OverviewEntry]:
        """Those that were asked about. The others are their context."""
        return [self.entry(spec) for spec in self.project.selected]

    def entry(self, spec: ScheduleSpec) -> OverviewEntry:
        return self._by_spec[id(spec)]

    def named(self, name: str) -> list[OverviewEntry]:
        return [self.entry(spec) for spec in self.project.named(name)]

    @cached_property
    def _by_spec(self) -> dict[int, OverviewEntry]:
        return {id(entry.spec): entry for entry in self.entries}

    @cached_property
    def zone(self) -> Zone:
        """The one that most schedules are in, as they were read."""
        zones = Counter(each.prediction.zone for each in self.selected if each.prediction and not each.as_read)
        return max(zones, key=lambda zone: (zones[zone], zone is UTC), default=UTC)

    @cached_property
    def now(self) -> Instant:
        """The clock, unless the schedules state their own present."""
        opened = [(each, each.prediction) for each in self.selected if each.prediction]
        stated = [prediction for each, prediction in opened if not each.follows_the_clock]
        if len(stated) * 2 <= len(opened):
            return self.clock
        return next((each for each in stated if each.zone is self.zone), stated[0]).settings.now

    @cached_property
    def remarks(self) -> list[str]:
        return self.project.remarks

    @cached_property
    def faults(self) -> list[ProjectFinding]:
        """The warnings and errors that `check` gives, worst first."""
        return sorted((each for entry in self.selected for each in entry.faults), key=lambda each: each.order)

    @cached_property
    def is_all_checked(self) -> bool:
        """A schedule that a setting in its file keeps from opening has no findings, and is not checked."""
        return bool(self.selected) and all(each.findings is not None and each.prediction for each in self.selected)

    @cached_property
    def edited(self) -> list[OverviewEntry]:
        return [entry for entry in self.entries if entry.as_read]

    @cached_property
    def broken(self) -> list[ProjectFinding]:
        return [each for entry in self.entries for each in entry.broken]

    def outcome(self, link: DagLink) -> LinkResult | None:
        """A sensor's, once its DAG has been checked."""
        return self.entry(link.owner).outcomes.get(link.sensor) if link.sensor else None

    def links_into(self, entry: OverviewEntry) -> list[DagLink]:
        """Less the sensors of another DAG with the same id."""
        return [link for link in self.links.into(entry.name) if not link.sensor or link.owner is entry.spec]

    def at(self, clock: Instant) -> Self:
        return replace(self, entries=tuple(entry.at(clock) for entry in self.entries), clock=clock)

    def with_entries(self, changes: Mapping[OverviewEntry, OverviewEntry]) -> Self:
        return replace(self, entries=tuple(changes.get(entry, entry) for entry in self.entries))


EntryProgress = Callable[[Sequence[OverviewEntry]], Iterable[OverviewEntry]]


def check_entries(overview: Overview, entries: Sequence[OverviewEntry], progress: EntryProgress = iter) -> Overview:
    """With the findings of these entries, and what comes of their sensors."""
    project, links = overview.project, overview.links
    found, outcomes = list(project_findings(project)), {}
    for entry in progress(entries):
        sensors = [link for link in overview.links_into(entry) if link.sensor]
        with suppress(InputError):  # A schedule that cannot be opened has its problem to show.
            found += own_findings(project, entry.spec, TypedSpan())
        found += link_findings(links, sensors)
        outcomes[entry] = {link.sensor: links.outcome(link) for link in sensors if link.sensor}
    kept: dict[int, list[ProjectFinding]] = {}
    for finding in CheckResult.of(found, project.config).findings:
        kept.setdefault(id(finding.spec), []).append(finding)
    return overview.with_entries(
        {old: replace(old, findings=tuple(kept.get(id(old.spec), ())), outcomes=outcomes[old]) for old in entries}
    )


def apply_what_ifs(
    overview: Overview, edits: Mapping[Identity, Mapping[str, str]], progress: EntryProgress = iter
) -> Overview:
    """With these settings changed. Only the edited DAGs, and those that wait for them, are checked again."""
    olds = [entry for entry in overview.entries if identity_of(entry.spec) in edits]
    specs = {old: old.spec.changed(edits[identity_of(old.spec)], lenient=True) for old in olds}
    specs = {old: new for old, new in specs.items() if new.stated != old.spec.stated}
    project = overview.project.with_specs([(old.spec, new) for old, new in specs.items()])
    sensors = (link for old in specs for link in overview.links.out_of(old.name) if link.sensor)
    touched = dict.fromkeys([*specs, *(overview.entry(link.owner) for link in sensors)])

    before = check_entries(overview, [entry for entry in touched if entry.findings is None], progress)
    edited = {old: replace(OverviewEntry.of(project, new), as_read=old.spec) for old, new in specs.items()}
    after = replace(overview.with_entries(edited), links=overview.links.what_if(project))
    after = check_entries(after, [edited.get(old, old) for old in touched], progress)
    pairs = ((before.entry(old.spec), after.entry(specs.get(old, old.spec))) for old in touched)
    return after.with_entries({new: replace(new, broken=_newly_broken(old, new)) for old, new in pairs})


def _newly_broken(old: OverviewEntry, new: OverviewEntry) -> tuple[ProjectFinding, ...]:
    return tuple(each for each in new_findings(old.faults, new.faults) if each.task)


_HARMLESS = (len(Severity), 0)


class SortOrder(StrEnum):
    NEXT_RUN = "next run"
    NAME = "name"
    WORST_FINDING = "worst finding"

    def sorted(self, entries: Iterable[OverviewEntry]) -> list[OverviewEntry]:
        """Those that are level go by name."""
        by_name = sorted(entries, key=lambda entry: entry.name.casefold())
        if self is SortOrder.NAME:
            return by_name
        return sorted(by_name, key=_soonest if self is SortOrder.NEXT_RUN else _worst)


def _soonest(entry: OverviewEntry) -> tuple[int, int]:
    """After those with a next run come those that wait for an asset, then the rest, and last the unresolved."""
    if entry.next_run is not None:
        return entry.next_run, 0
    return HORIZON, 2 if entry.problem else 0 if entry.spec.dag and entry.spec.dag.assets else 1


def _worst(entry: OverviewEntry) -> tuple[bool, tuple[int, int], int]:
    """What a what-if breaks is the worst of all. Information does not count."""
    faults = entry.faults
    return not entry.broken, worst_first(faults[0].note) if faults else _HARMLESS, -len(faults)


Edges = tuple[Instant, ...]


class RunHistogram(NamedTuple):
    edges: Edges
    counts: tuple[int, ...]  # The runs that are created from each edge up to the next.


class SensorWait(NamedTuple):
    """One run's, for one sensor."""

    created: Instant
    awaited: Instant | None  # When the last run that it asks for is created; for a miss, the nearest that there is.
    runs: int  # How many it asks for.
    missed: Instant | None = None  # The first logical date that it asks for in vain.
    nearest: Instant | None = None  # The closest to that one which the upstream has.

    @property
    def length(self) -> int:
        """Negative where the awaited run is there first."""
        return 0 if self.awaited is None else self.awaited - self.created


def run_histogram(entries: Iterable[OverviewEntry], edges: Edges) -> RunHistogram:
    """The cost follows the edges, however many runs lie between them."""
    counts = [0] * (len(edges) - 1)
    for history in (entry.history for entry in entries if entry.history):
        for progression in history.created(edges[0], edges[-1] - 1):
            first, counted = progression.first + progression.lag, 0
            while counted < progression.size:
                at = bisect_right(edges, first + counted * progression.step) - 1
                before_next_edge = min(-((first - edges[at + 1]) // progression.step), progression.size)
                counts[at] += before_next_edge - counted
                counted = before_next_edge
    return RunHistogram(edges, tuple(counts))


def sensor_waits(overview: Overview, link: DagLink, edges: Edges) -> list[SensorWait]:
    """Of the first run from each edge to the next. There are none for a link that is not known to be predictable."""
    outcome = overview.outcome(link)
    if outcome is None or outcome.problem:
        return []
    try:
        pair = overview.links.pair(link)
        asked = [
            (run, pair.awaited_by(run)) for run in _first_run_per_interval(pair.waiting.timeline_from(edges[0]), edges)
        ]
    except InputError:
        return []  # Its function can be worked out for the coming year, but not for these runs.
    found = []
    for run, dates in asked:
        if miss := next((each for each in dates if each.run is None), None):
            near = min(miss.nearest, key=lambda each: abs(each.start - miss.date), default=None)
            awaited, nearest = (near.run_after, near.start) if near else (None, None)
            found.append(SensorWait(run.run_after, awaited, len(dates), miss.date, nearest))
        elif dates:
            found.append(SensorWait(run.run_after, max(each.run.run_after for each in dates if each.run), len(dates)))
    return found


def _first_run_per_interval(timeline: Timeline, edges: Edges) -> Iterable[ScheduledRun]:
    position = timeline.position_at(edges[0])
    while (run := timeline.run(position)) and run.run_after < edges[-1]:
        yield run
        position = timeline.position_at(edges[bisect_right(edges, run.run_after)])
