"""A project's entries. It is useful at once, and is checked a part at a time."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Self

from dagwhen.engine.answers.overview.entry import Entry
from dagwhen.engine.frozen import frozen_entity
from dagwhen.engine.lazy import lazy
from dagwhen.engine.project.findings import Finding
from dagwhen.engine.project.links import Links
from dagwhen.engine.project.links.link import Link, Outcome
from dagwhen.engine.project.project import Project
from dagwhen.engine.settings.source import Source
from dagwhen.engine.times.instants import Instant
from dagwhen.engine.times.zones import UTC, Zone


@frozen_entity
class Overview:
    links: Links
    entries: tuple[Entry, ...]  # One for each of the project's sources.
    clock: Instant

    @classmethod
    def of(cls, project: Project, entries: Iterable[Entry]) -> Self:
        return cls(Links(project), tuple(entries), project.request.clock)

    @property
    def project(self) -> Project:
        return self.links.project

    @lazy
    def selected(self) -> list[Entry]:
        """Those that were asked about. The others are their context."""
        return [self.entry(source) for source in self.project.selected]

    def entry(self, source: Source) -> Entry:
        return self._by_source[id(source)]

    def named(self, name: str) -> list[Entry]:
        return [self.entry(source) for source in self.project.named(name)]

    @lazy
    def _by_source(self) -> dict[int, Entry]:
        return {id(entry.source): entry for entry in self.entries}

    @lazy
    def zone(self) -> Zone:
        """The one that most schedules are in, as they were read."""
        zones = Counter(each.forecast.zone for each in self.selected if each.forecast and not each.as_read)
        return max(zones, key=lambda zone: (zones[zone], zone is UTC), default=UTC)

    @lazy
    def now(self) -> Instant:
        """The clock, unless the schedules state their own present."""
        opened = [(each, each.forecast) for each in self.selected if each.forecast]
        stated = [forecast for each, forecast in opened if not each.follows_the_clock]
        if len(stated) * 2 <= len(opened):
            return self.clock
        return next((each for each in stated if each.zone is self.zone), stated[0]).settings.now

    @lazy
    def remarks(self) -> list[str]:
        return self.project.remarks

    @lazy
    def faults(self) -> list[Finding]:
        """The warnings and errors that `check` gives, worst first."""
        return sorted((each for entry in self.selected for each in entry.faults), key=lambda each: each.order)

    @lazy
    def is_all_checked(self) -> bool:
        """A schedule that a setting in its file keeps from opening has no findings, and is not checked."""
        return bool(self.selected) and all(each.findings is not None and each.forecast for each in self.selected)

    @lazy
    def edited(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.as_read]

    @lazy
    def broken(self) -> list[Finding]:
        return [each for entry in self.entries for each in entry.broken]

    def outcome(self, link: Link) -> Outcome | None:
        """A sensor's, once its DAG has been checked."""
        return self.entry(link.owner).outcomes.get(link.sensor) if link.sensor else None

    def links_into(self, entry: Entry) -> list[Link]:
        """Less the sensors of another DAG with the same id."""
        return [link for link in self.links.into(entry.name) if not link.sensor or link.owner is entry.source]

    def at(self, clock: Instant) -> Self:
        return replace(self, entries=tuple(entry.at(clock) for entry in self.entries), clock=clock)

    def with_entries(self, changes: Mapping[Entry, Entry]) -> Self:
        return replace(self, entries=tuple(changes.get(entry, entry) for entry in self.entries))
