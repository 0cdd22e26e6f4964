"""Checking a whole project: each schedule's own findings, and those between its DAGs."""

from collections.abc import Callable, Iterable, Sequence

from dagwhen.engine.links.project_links import ProjectLinks
from dagwhen.engine.project.project import LoadedProject
from dagwhen.engine.rules.checker import TypedSpan, link_findings, own_findings, project_findings
from dagwhen.engine.rules.findings import ProjectFinding
from dagwhen.engine.settings.spec import ScheduleSpec

Progress = Callable[[Sequence[ScheduleSpec]], Iterable[ScheduleSpec]]


def check_project(project: LoadedProject, span: TypedSpan, progress: Progress = iter) -> list[ProjectFinding]:
    """Worst first. Nothing is waived yet."""
    found = [finding for spec in progress(project.selected) for finding in own_findings(project, spec, span)]
    links, selected = ProjectLinks(project, span.of), {spec.key for spec in project.selected}
    found += project_findings(project)
    found += link_findings(links, (link for link in links.links if link.owner.key in selected))
    return sorted(found, key=lambda finding: finding.order)
