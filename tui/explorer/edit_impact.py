"""Works out which of the project's sensors an edit to the schedule breaks or fixes, and words its other effects."""

from collections.abc import Mapping
from typing import NamedTuple

from dagwhen.engine.links.project_links import ProjectLinks
from dagwhen.engine.project.project import LoadedProject
from dagwhen.engine.rules.checker import new_link_findings
from dagwhen.engine.rules.findings import ProjectFinding
from dagwhen.engine.rules.forecasts import Late, Overrun, TimesOut
from dagwhen.engine.rules.rule import Severity
from dagwhen.engine.rules.sensors import SensorMisses
from dagwhen.engine.settings.spec import ScheduleSpec
from dagwhen.engine.text import counted, listed
from dagwhen.tui.widgets.glyphs import SEVERITY_GLYPHS
from dagwhen.tui.widgets.styled_text import SEVERITY_STYLES, StyleName

_NAMES_LISTED = 4
_FORECAST_EFFECTS = {Overrun.code: "overrun", TimesOut.code: "time out", Late.code: "end late"}


class EditImpact(NamedTuple):
    words: str
    style: StyleName
    detail: str = ""


class SensorChecker:
    def __init__(self, project: LoadedProject, spec: ScheduleSpec) -> None:
        self.spec = spec
        self._links = ProjectLinks(project)

    @classmethod
    def of(cls, project: LoadedProject | None, spec: ScheduleSpec) -> "SensorChecker | None":
        """None if the DAG has no sensor, and no sensor waits for it."""
        dags = [(each.name, each.dag) for each in project.specs if each.dag] if project else []
        touched = any(spec.name in (name, sensor.upstream) for name, dag in dags for sensor in dag.sensors)
        return cls(project, spec) if project and touched else None

    def links(self, edited: ScheduleSpec) -> ProjectLinks:
        if edited is self.spec:
            return self._links
        return self._links.what_if(self._links.project.with_spec(self.spec, edited))

    def impacts(self, edits: Mapping[str, ScheduleSpec]) -> list[EditImpact]:
        """`edits` maps a label, such as "Side B", to an edited schedule. This can be slow."""
        return [self._impact(subject, self.links(edited)) for subject, edited in edits.items()]

    def _impact(self, subject: str, links: ProjectLinks) -> EditImpact:
        names = [self.spec.name]
        found = [each for each in new_link_findings(self._links, links, names) if each.severity is not Severity.INFO]
        broken = [each for each in found if each.code == SensorMisses.code]
        if worst := broken or found:
            severity, verb = worst[0].severity, "breaks" if broken else "delays"
            words = f"{SEVERITY_GLYPHS[severity]} {subject} {verb} {counted(len(worst), 'sensor')}"
            return EditImpact(words, SEVERITY_STYLES[severity], f"In {_dag_names(worst)}. Press f to see why.")
        if _count_unchecked(links, names) > _count_unchecked(self._links, names):
            return EditImpact(f"{subject} breaks no sensor that can be checked", StyleName.MUTED)
        before, after = (_count_missing(each, names) for each in (self._links, links))
        if before > after:
            return EditImpact(f"✓ {subject} fixes {counted(before - after, 'sensor')}", StyleName.NOW)
        return EditImpact(f"✓ {subject} breaks no sensor", StyleName.NOW)


def forecast_impact(subject: str, caused: list[ProjectFinding]) -> list[EditImpact]:
    """What the form says of the forecast's findings that an edit causes. It says nothing of info."""
    if not (
        found := sorted((each for each in caused if each.severity is not Severity.INFO), key=lambda each: each.order)
    ):
        return []
    severity, effects = found[0].severity, dict.fromkeys(_FORECAST_EFFECTS[each.code] for each in found)
    words = f"{SEVERITY_GLYPHS[severity]} {subject} makes runs {listed(effects)}"
    where = f"In {_dag_names(found)}. " * bool(found[0].spec.name)
    return [EditImpact(words, SEVERITY_STYLES[severity], f"{where}Press f to see why.")]


def _count_unchecked(links: ProjectLinks, names: list[str]) -> int:
    return sum(map(links.is_unchecked, links.touching(names)))


def _count_missing(links: ProjectLinks, names: list[str]) -> int:
    return sum(bool(links.result_of(link).misses) for link in links.touching(names))


def _dag_names(findings: list[ProjectFinding]) -> str:
    names = list(dict.fromkeys(each.name for each in findings))
    more = [counted(len(names) - _NAMES_LISTED, "other DAG")] if len(names) > _NAMES_LISTED else []
    return listed([*names[:_NAMES_LISTED], *more])
