"""Checking a whole project: each schedule's own findings, and those of its links and its forecast."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cached_property

from dagwhen.engine.forecast.for_check import CheckedForecast, forecast_for_check
from dagwhen.engine.links.graph import DagLink
from dagwhen.engine.links.project_links import ProjectLinks
from dagwhen.engine.project.project import LoadedProject
from dagwhen.engine.rules.checker import (
    TypedSpan,
    forecast_findings,
    link_findings,
    project_findings,
    schedule_findings,
)
from dagwhen.engine.rules.findings import ProjectFinding, new_findings
from dagwhen.engine.settings.spec import ScheduleSpec
from dagwhen.engine.text import counted, listed_briefly
from dagwhen.engine.times.instants import DAY

Progress = Callable[[Sequence[ScheduleSpec]], Iterable[ScheduleSpec]]


class ProjectCheck:
    def __init__(self, project: LoadedProject, span: TypedSpan) -> None:
        self.project = project
        self.span = span
        self.links = ProjectLinks(project, span.of)

    def findings(self, progress: Progress = iter) -> list[ProjectFinding]:
        """Worst first. Nothing is waived yet."""
        project = self.project
        found = [
            finding for spec in progress(project.selected) for finding in schedule_findings(project, spec, self.span)
        ]
        found += project_findings(project)
        found += link_findings(self.links, self.sensors)
        found += forecast_findings(self.forecast.forecast, self.forecast.specs)
        return sorted(found, key=lambda finding: finding.order)

    @cached_property
    def sensors(self) -> list[DagLink]:
        """The sensors of the selected DAGs."""
        selected = {spec.key for spec in self.project.selected}
        return [link for link in self.links.links if link.sensor and link.owner.key in selected]

    @property
    def unchecked_sensors(self) -> list[DagLink]:
        return [link for link in self.sensors if self.links.is_unchecked(link)]

    @cached_property
    def forecast(self) -> CheckedForecast:
        return forecast_for_check(self.links, self.project.selected)

    def forecast_limits(self) -> Iterator[str]:
        """What the check of durations and deadlines leaves out."""
        simulated, _, cut_short = self.forecast
        if names := [dag.name for dag in simulated.without_duration]:
            yield f"No duration is known for {listed_briefly(names)}, so none is assumed."
        if cut_short:
            who, days = listed_briefly([key.name for key in cut_short]), counted(min(cut_short.values()) // DAY, "day")
            yield f"There are too many runs to forecast the whole span, so for {who} it may cover only {days}."
        yield from simulated.cycles


def new_forecast_findings(
    before: ProjectLinks,
    after: ProjectLinks,
    names: Collection[str],
    keep: Callable[[list[ProjectFinding]], Iterable[ProjectFinding]] = iter,
) -> list[ProjectFinding]:
    """The new forecast findings that a change to these DAGs causes, in them or downstream.

    `keep` filters the old findings.
    """
    sides = [before, after]
    specs = [
        [spec for name in side.with_downstreams(names) for spec in side.project.named(name) if not spec.is_context]
        for side in sides
    ]
    simulated = [forecast_for_check(side, own) for side, own in zip(sides, specs, strict=True)]
    if simulated[0].cut_short or simulated[1].cut_short:
        # Counts can only be compared over the same span.
        longest = min(length for each in simulated for length in each.cut_short.values())
        simulated = [forecast_for_check(side, own, longest) for side, own in zip(sides, specs, strict=True)]
    old, new = (forecast_findings(each.forecast, each.specs) for each in simulated)
    return new_findings(keep(old), new)


def check_project(project: LoadedProject, span: TypedSpan) -> list[ProjectFinding]:
    return ProjectCheck(project, span).findings()
