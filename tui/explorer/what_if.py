"""The edited schedule among the rest of its project: its links, and the sensors that the edits break."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

from dagwhen.engine.project.project import LoadedProject
from dagwhen.engine.rules.checker import new_link_findings
from dagwhen.engine.rules.sensors import SensorMisses
from dagwhen.engine.settings.source import Source
from dagwhen.engine.text import counted, listed
from dagwhen.tui.drawing.glyphs import SEVERITY_GLYPHS
from dagwhen.tui.drawing.ink import SEVERITY_INKS, Ink

if TYPE_CHECKING:
    from dagwhen.engine.links.project_links import ProjectLinks
    from dagwhen.engine.rules.findings import ProjectFinding

_NAMES_LISTED = 4


class Impact(NamedTuple):
    words: str
    ink: Ink
    detail: str = ""


class WhatIf:
    def __init__(self, project: LoadedProject, spec: Source) -> None:
        from dagwhen.engine.links.project_links import ProjectLinks

        self.spec = spec
        self._links = ProjectLinks(project)

    @classmethod
    def of(cls, project: LoadedProject | None, spec: Source) -> "WhatIf | None":
        """None where no sensor can be touched, which spares importing the links."""
        dags = [(each.name, each.dag) for each in project.specs if each.dag] if project else []
        touched = any(spec.name in (name, sensor.upstream) for name, dag in dags for sensor in dag.sensors)
        return cls(project, spec) if project and touched else None

    def links(self, edited: Source) -> "ProjectLinks":
        if edited is self.spec:
            return self._links
        return self._links.what_if(self._links.project.with_spec(self.spec, edited))

    def impacts(self, edits: Mapping[str, Source]) -> list[Impact]:
        """For each edited source, under the words to call it by. This can be slow."""
        return [self._impact(subject, self.links(edited)) for subject, edited in edits.items()]

    def _impact(self, subject: str, links: "ProjectLinks") -> Impact:
        names = [self.spec.name]
        found = new_link_findings(self._links, links, names)
        broken = [each for each in found if each.code == SensorMisses.code]
        if worst := broken or found:
            severity, verb = worst[0].severity, "breaks" if broken else "holds up"
            words = f"{SEVERITY_GLYPHS[severity]} {subject} {verb} {counted(len(worst), 'sensor')}"
            return Impact(words, SEVERITY_INKS[severity], f"In {_dags(worst)}. The findings (f) say why.")
        before, after = (_missing(each, names) for each in (self._links, links))
        if before > after:
            return Impact(f"✓ {subject} mends {counted(before - after, 'sensor')}", Ink.NOW)
        return Impact(f"✓ {subject} breaks no sensor", Ink.NOW)


def _missing(links: "ProjectLinks", names: list[str]) -> int:
    return sum(bool(links.outcome(link).misses) for link in links.touching(names))


def _dags(findings: list["ProjectFinding"]) -> str:
    names = list(dict.fromkeys(each.name for each in findings))
    more = [counted(len(names) - _NAMES_LISTED, "other DAG")] if len(names) > _NAMES_LISTED else []
    return listed([*names[:_NAMES_LISTED], *more])
