"""Findings, which are notes with the schedule and the line that they are about, and how to tell which are new."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

from dagwhen.engine.links.graph import DagLink
from dagwhen.engine.project.pairing import stable_name
from dagwhen.engine.rules.registry import worst_first
from dagwhen.engine.rules.rule import Note, Severity
from dagwhen.engine.settings.dag_facts import Location
from dagwhen.engine.settings.spec import ScheduleSpec
from dagwhen.engine.text import printable
from dagwhen.engine.times.zones import UTC, Zone


class FindingIdentity(NamedTuple):
    """Identifies a finding across commits. It has no line, file or date, so it survives moved code and passing time."""

    schedule: str
    code: str
    task: str | None
    causes: frozenset[str]


@dataclass(frozen=True)
class ProjectFinding:
    name: str  # The schedule's.
    spec: ScheduleSpec
    note: Note
    zone: Zone = UTC  # The zone in which to show its instants.
    task: str | None = None
    locations: tuple[Location, ...] = ()  # A task's own call, and then its callers. Empty for the DAG itself.

    @classmethod
    def of(cls, name: str, spec: ScheduleSpec, note: Note, zone: Zone = UTC) -> Self:
        return cls(name, spec, note, zone, note.task, (note.location,) if note.location else ())

    @classmethod
    def of_link(cls, link: DagLink, note: Note, zone: Zone) -> Self:
        callers = link.sensor.callers if link.sensor else ()
        return cls(link.owner.name, link.owner, note, zone, link.task, (link.location, *callers))

    @property
    def code(self) -> str:
        return self.note.code

    @property
    def severity(self) -> Severity:
        return self.note.severity

    @property
    def file(self) -> Path | None:
        return self.locations[0].file if self.locations else self.spec.file

    @property
    def line(self) -> int | None:
        return self.locations[0].line if self.locations else self.spec.line

    @property
    def place(self) -> str:
        return printable(f"{self.file}:{self.line}" if self.line else str(self.file or ""))

    @property
    def subject(self) -> str:
        return printable(f"{self.name}, task {self.task}" if self.task else self.name)

    @property
    def identity(self) -> FindingIdentity:
        return FindingIdentity(stable_name(self.spec), self.code, self.task, self.note.causes)

    @property
    def order(self) -> tuple[tuple[int, int], str, int]:
        """Sorts the worst first, and then by file and line."""
        return worst_first(self.note), str(self.file or ""), self.line or 0

    def is_worse_than(self, old: "ProjectFinding") -> bool:
        """`old` has the same code and task, and was found over the same span."""
        note, was = self.note, old.note
        longer = note.rule.worse_when_longer and note.length > was.length
        more = note.rule.worse_when_more_frequent and note.count > was.count
        return longer or more or note.severity.rank < was.severity.rank or not note.causes <= was.causes


def new_findings(before: Iterable[ProjectFinding], after: Iterable[ProjectFinding]) -> list[ProjectFinding]:
    """Those of `after` that are not in `before`, or are worse. Each old finding accounts for one new one at most."""
    known: dict[tuple[str, str, str | None], list[ProjectFinding]] = {}
    for old in before:
        known.setdefault(old.identity[:3], []).append(old)
    found = []
    for finding in after:
        alike = known.get(finding.identity[:3], [])
        if (at := next((at for at, old in enumerate(alike) if not finding.is_worse_than(old)), None)) is None:
            found.append(finding)
        else:
            del alike[at]
    return found
