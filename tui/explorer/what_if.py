"""The edited schedule among the rest of its project: its links, and the sensors that the edits break."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

from dagwhen.engine.notes.codes import Code
from dagwhen.engine.project.project import Project
from dagwhen.engine.settings.source import Source
from dagwhen.engine.text import counted, listed
from dagwhen.tui.drawing.glyphs import SEVERITY_GLYPHS
from dagwhen.tui.drawing.ink import SEVERITY_INKS, Ink

if TYPE_CHECKING:
    from dagwhen.engine.project.findings import Finding
    from dagwhen.engine.project.links import Links

_NAMES_LISTED = 4


class Impact(NamedTuple):
    words: str
    ink: Ink
    detail: str = ""


class WhatIf:
    def __init__(self, project: Project, source: Source) -> None:
        from dagwhen.engine.project.links import Links

        self.source = source
        self._links = Links(project)

    @classmethod
    def of(cls, project: Project | None, source: Source) -> "WhatIf | None":
        """None where no sensor can be touched, which spares importing the links."""
        dags = [(each.name, each.dag) for each in project.sources if each.dag] if project else []
        touched = any(source.name in (name, sensor.upstream) for name, dag in dags for sensor in dag.sensors)
        return cls(project, source) if project and touched else None

    def links(self, edited: Source) -> "Links":
        if edited is self.source:
            return self._links
        return self._links.what_if(self._links.project.with_source(self.source, edited))

    def impacts(self, edits: Mapping[str, Source]) -> list[Impact]:
        """For each edited source, under the words to call it by. This can be slow."""
        return [self._impact(subject, self.links(edited)) for subject, edited in edits.items()]

    def _impact(self, subject: str, links: "Links") -> Impact:
        names = [self.source.name]
        found = self._links.broken_by(links, names)
        broken = [each for each in found if each.code is Code.SENSOR_MISSES]
        if worst := broken or found:
            severity, verb = worst[0].severity, "breaks" if broken else "holds up"
            words = f"{SEVERITY_GLYPHS[severity]} {subject} {verb} {counted(len(worst), 'sensor')}"
            return Impact(words, SEVERITY_INKS[severity], f"In {_dags(worst)}. The findings (f) say why.")
        before, after = (_missing(each, names) for each in (self._links, links))
        if before > after:
            return Impact(f"✓ {subject} mends {counted(before - after, 'sensor')}", Ink.NOW)
        return Impact(f"✓ {subject} breaks no sensor", Ink.NOW)


def _missing(links: "Links", names: list[str]) -> int:
    return sum(bool(links.outcome(link).misses) for link in links.touching(names))


def _dags(findings: list["Finding"]) -> str:
    names = list(dict.fromkeys(each.name for each in findings))
    more = [counted(len(names) - _NAMES_LISTED, "other DAG")] if len(names) > _NAMES_LISTED else []
    return listed([*names[:_NAMES_LISTED], *more])
