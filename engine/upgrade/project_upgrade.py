"""A whole project, compared under its own Airflow release and under a newer one."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from dagwhen.engine.errors import InputError, Unresolved
from dagwhen.engine.links.project_links import ProjectLinks
from dagwhen.engine.project.deployment import SETTING_VARIABLES
from dagwhen.engine.project.pairing import pair_specs
from dagwhen.engine.project.project import LoadedProject, LoadRequest
from dagwhen.engine.project.source_argument import read_project
from dagwhen.engine.releases import Release
from dagwhen.engine.rules.checker import link_findings
from dagwhen.engine.rules.findings import ProjectFinding, new_findings
from dagwhen.engine.rules.rule import Severity
from dagwhen.engine.settings.spec import ScheduleSpec
from dagwhen.engine.upgrade.impact import Impact, UpgradeEffect, UpgradeVerdict

Read = Callable[[LoadRequest], LoadedProject]
Progress = Callable[[Sequence[ScheduleSpec]], Iterable[ScheduleSpec]]

_AS_IN_AIRFLOW_2 = {"reading": "interval", "catchup": "true"}


class CompatibilitySettings(NamedTuple):
    """The deployment's settings that keep today's behaviour, and the DAGs that still differ with them."""

    variables: list[str]  # Each is to be True.
    left: list[Impact]


class Upgrade:
    def __init__(
        self, project: LoadedProject, to: Release, read: Read = read_project, progress: Progress = iter
    ) -> None:
        """`read` loads the project under other releases.

        The caller supplies it to show progress and to close the results.
        """
        self.project, self.to, self._read, self._progress = project, to, read, progress
        # A schedule file says nothing of what is deployed, so it is left out if there are DAGs.
        self.specs = [spec for spec in project.selected if spec.is_dag] or list(project.selected)
        self.releases = sorted({spec.release for spec in self.specs if spec.dag or not spec.is_dag}, key=_release_order)
        if self.releases and self.releases[0].rules > to.rules:
            raise InputError(f"Airflow {to} is older than today's, which is taken to be {self.releases[0]}.", "to")
        self.links = ProjectLinks(project)

    @property
    def is_already_upgraded(self) -> bool:
        return all(release.rules >= self.to.rules for release in self.releases)

    def read_under(self, release: Release, overlay: Mapping[Path, bytes] | None = None) -> LoadedProject:
        request = self.project.request
        settings = {**request.settings, "airflow": release.text}
        return self._read(replace(request, settings=settings, overlay=overlay or {}, may_select_none=True))

    @cached_property
    def _upgraded(self) -> LoadedProject:
        return self.read_under(self.to)

    @cached_property
    def impacts(self) -> list[Impact]:
        """In the order of the files."""
        return self.impacts_in(self._upgraded, self._progress(self.specs))

    def having(self, verdict: UpgradeVerdict) -> list[Impact]:
        return [impact for impact in self.impacts if impact.verdict is verdict]

    def impacts_in(self, other: LoadedProject, specs: Iterable[ScheduleSpec]) -> list[Impact]:
        """What becomes of these schedules of today's project, when it is loaded under another release, or patched."""
        partners = {old.key: new for old, new in pair_specs(self.project.specs, other.specs) if old}
        after = self.links.what_if(other)
        broken: dict[str, list[ProjectFinding]] = {}
        for finding in new_findings(link_findings(self.links, self.links.links), link_findings(after, after.links)):
            if finding.severity is not Severity.INFO:
                broken.setdefault(finding.name, []).append(finding)
        return [self._impact(old, other, partners[old.key], broken.get(old.name, ())) for old in specs]

    def _impact(
        self, old: ScheduleSpec, other: LoadedProject, new: ScheduleSpec | None, sensors: Sequence[ProjectFinding]
    ) -> Impact:
        try:
            today = self.project.prediction(old)
            if new is None:
                raise Unresolved(f"It is not found under Airflow {self.to}.")
            return Impact.of(today, other.prediction(new), sensors)
        except InputError as error:
            return Impact.unresolved(old, str(error))

    @cached_property
    def compatibility_settings(self) -> CompatibilitySettings:
        differing = self.having(UpgradeVerdict.DIFFERS)
        # Even a DAG that stays the same may be what a sensor waits for.
        concerned = self.impacts if any(impact.sensors for impact in differing) else differing
        flipped = {key for impact in concerned for key in _changed_defaults(impact)}
        if not (needed := {key: text for key, text in _AS_IN_AIRFLOW_2.items() if key in flipped}):
            return CompatibilitySettings([], differing)
        changes = [(each, replace(each, deployment={**each.deployment, **needed})) for each in self._upgraded.specs]
        impacts = self.impacts_in(self._upgraded.with_specs(changes), self.specs)
        return CompatibilitySettings(
            [SETTING_VARIABLES[key] for key in needed], [each for each in impacts if each.effects]
        )

    @property
    def leaves_airflow_2(self) -> bool:
        return any(spec.dag and spec.release.major < self.to.major for spec in self.specs)

    @property
    def is_worth_patching(self) -> bool:
        others = any(impact.effects & {UpgradeEffect.RUNS, UpgradeEffect.ARGUMENTS} for impact in self.impacts)
        return self.leaves_airflow_2 and bool(self.compatibility_settings.variables or others)


def _changed_defaults(impact: Impact) -> Iterator[str]:
    """The keys of the settings whose defaults change for this DAG."""
    if runs := impact.runs:
        old, new = runs.old.settings.kind.reading, runs.new.settings.kind.reading
        yield from ["reading"] if old and new and old is not new else []
        yield from ["catchup"] if runs.catchup else []


def _release_order(release: Release) -> tuple[int, ...]:
    return release.rules
