"""A finding: a note, with the schedule and the place that it is about, and an identity."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from dagwhen.engine.frozen import frozen
from dagwhen.engine.notes.codes import Code, Note, Severity
from dagwhen.engine.settings.dag_facts import Site
from dagwhen.engine.settings.source import Source
from dagwhen.engine.text import printable
from dagwhen.engine.times.zones import UTC, Zone

# For these, each case is a harm of its own. More runs with an empty window are only the same fault more often.
_WORSE_WITH_MORE = (Code.GAP, Code.OVERLAP, Code.STALL, Code.CLOSED_DAY, Code.NO_TASKS, Code.SENSOR_MISSES)
_WORSE_WHEN_LONGER = (Code.GAP, Code.OVERLAP)


class Identity(NamedTuple):
    """It holds no line, file or date, so it survives moved code and a later clock."""

    schedule: str
    code: Code
    task: str | None
    causes: frozenset[str]


@frozen
class Finding:
    name: str  # The schedule's.
    source: Source
    note: Note
    zone: Zone = UTC  # The one in which to show its instants.
    task: str | None = None
    sites: tuple[Site, ...] = ()  # A task's own call, and then its callers. Without them its place is the DAG's.

    @property
    def code(self) -> Code:
        return self.note.code

    @property
    def severity(self) -> Severity:
        return self.note.severity

    @property
    def file(self) -> Path | None:
        return self.sites[0].file if self.sites else self.source.file

    @property
    def line(self) -> int | None:
        return self.sites[0].line if self.sites else self.source.line

    @property
    def place(self) -> str:
        return printable(f"{self.file}:{self.line}" if self.line else str(self.file or ""))

    @property
    def subject(self) -> str:
        return printable(f"{self.name}, task {self.task}" if self.task else self.name)

    @property
    def identity(self) -> Identity:
        return Identity(lasting_name(self.source), self.code, self.task, self.note.causes)

    @property
    def order(self) -> tuple[tuple[int, int], str, int]:
        """Sorts the worst first, and then by place."""
        return self.note.harm, str(self.file or ""), self.line or 0

    def is_worse_than(self, old: "Finding") -> bool:
        """`old` has the same code and task, and was found over the same span."""
        note, was = self.note, old.note
        longer = self.code in _WORSE_WHEN_LONGER and _length(note) > _length(was)
        more = self.code in _WORSE_WITH_MORE and note.count > was.count
        return longer or more or note.severity.rank < was.severity.rank or not note.causes <= was.causes


def _length(note: Note) -> int:
    return (note.end or 0) - (note.start or 0)


def lasting_name(source: Source) -> str:
    """A DAG whose id is not known is named for its file and line, and the line may move."""
    return re.sub(r"@\d+$", "@", source.name) if source.dag else source.name


def news(olds: Iterable[Finding], fresh: Iterable[Finding]) -> list[Finding]:
    """The fresh findings that no old one accounts for. Each old one accounts for one at most."""
    known: dict[tuple[str, Code, str | None], list[Finding]] = {}
    for old in olds:
        known.setdefault(old.identity[:3], []).append(old)
    found = []
    for finding in fresh:
        alike = known.get(finding.identity[:3], [])
        if (at := next((at for at, old in enumerate(alike) if not finding.is_worse_than(old)), None)) is None:
            found.append(finding)
        else:
            del alike[at]
    return found
