"""A project's entries. It is useful at once, and is checked a part at a time."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from dagwhen.engine.answers.overview.entry import Entry
from dagwhen.engine.links.graph import DagLink, LinkResult
from dagwhen.engine.links.project_links import ProjectLinks
from dagwhen.engine.project.project import LoadedProject
from dagwhen.engine.rules.findings import ProjectFinding
from dagwhen.engine.rules.waivers import Waivers
from dagwhen.engine.settings.source import Source
from dagwhen.engine.times.instants import Instant
from dagwhen.engine.times.zones import UTC, Zone


@dataclass(frozen=True, eq=False)
class Overview:
    links: ProjectLinks
    entries: tuple[Entry, ...]  # One for each of the project's sources.
    clock: Instant

    @classmethod
    def of(cls, project: LoadedProject, entries: Iterable[Entry]) -> Self:
        Waivers(project.config)  # It refuses unknown codes here, before any check runs in the background.
        return cls(ProjectLinks(project), tuple(entries), project.request.clock)

    @property
    def project(self) -> LoadedProject:
        return self.links.project

    @cached_property
    def selected(self) -> list[Entry]:
        """Those that were asked about. The others are their context."""
        return [self.entry(spec) for spec in self.project.selected]

    def entry(self, spec: Source) -> Entry:
        return self._by_spec[id(spec)]

    def named(self, name: str) -> list[Entry]:
        return [self.entry(spec) for spec in self.project.named(name)]

    @cached_property
    def _by_spec(self) -> dict[int, Entry]:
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
    def edited(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.as_read]

    @cached_property
    def broken(self) -> list[ProjectFinding]:
        return [each for entry in self.entries for each in entry.broken]

    def outcome(self, link: DagLink) -> LinkResult | None:
        """A sensor's, once its DAG has been checked."""
        return self.entry(link.owner).outcomes.get(link.sensor) if link.sensor else None

    def links_into(self, entry: Entry) -> list[DagLink]:
        """Less the sensors of another DAG with the same id."""
        return [link for link in self.links.into(entry.name) if not link.sensor or link.owner is entry.spec]

    def at(self, clock: Instant) -> Self:
        return replace(self, entries=tuple(entry.at(clock) for entry in self.entries), clock=clock)

    def with_entries(self, changes: Mapping[Entry, Entry]) -> Self:
        return replace(self, entries=tuple(changes.get(entry, entry) for entry in self.entries))
