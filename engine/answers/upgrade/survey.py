"""A project under its own release and under another."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from dagwhen.engine.answers.upgrade.impact import Harm, Impact, Verdict
from dagwhen.engine.errors import InputError, Unresolved
from dagwhen.engine.lazy import lazy
from dagwhen.engine.project.findings import Finding, news
from dagwhen.engine.project.links import Links
from dagwhen.engine.project.opening import read_project
from dagwhen.engine.project.pairing import paired
from dagwhen.engine.project.project import Project, Request
from dagwhen.engine.releases import Release
from dagwhen.engine.settings.source import Source

Read = Callable[[Request], Project]
Progress = Callable[[Sequence[Source]], Iterable[Source]]

_VARIABLES = {
    "reading": "AIRFLOW__SCHEDULER__CREATE_CRON_DATA_INTERVALS",
    "catchup": "AIRFLOW__SCHEDULER__CATCHUP_BY_DEFAULT",
}
_AS_IN_AIRFLOW_2 = {"reading": "interval", "catchup": "true"}


class Keeping(NamedTuple):
    """The deployment's settings that keep today's behaviour, and the DAGs that differ all the same."""

    variables: list[str]  # Each is to be True.
    left: list[Impact]


class Upgrade:
    def __init__(self, project: Project, to: Release, read: Read = read_project, progress: Progress = iter) -> None:
        """`read` gets every further request, so that its caller can show progress and close what it opens."""
        self.project, self.to, self._read, self._progress = project, to, read, progress
        # A schedule file says nothing of what is deployed, so beside DAGs it is left out.
        self.sources = [source for source in project.selected if source.is_dag] or list(project.selected)
        self.releases = sorted({source.release for source in self.sources if source.dag or not source.is_dag}, key=_age)
        if self.releases and self.releases[0].rules > to.rules:
            raise InputError(f"Airflow {to} is older than today's, which is taken to be {self.releases[0]}.", "to")
        self.links = Links(project)

    @property
    def is_there_already(self) -> bool:
        return all(release.rules >= self.to.rules for release in self.releases)

    def read_under(self, release: Release, overlay: Mapping[Path, bytes] | None = None) -> Project:
        request = self.project.request
        settings = {**request.settings, "airflow": release.text}
        return self._read(replace(request, settings=settings, overlay=overlay or {}, may_select_none=True))

    @lazy
    def _upgraded(self) -> Project:
        return self.read_under(self.to)

    @lazy
    def impacts(self) -> list[Impact]:
        """In the order of the files."""
        return self.impacts_in(self._upgraded, self._progress(self.sources))

    def having(self, verdict: Verdict) -> list[Impact]:
        return [impact for impact in self.impacts if impact.verdict is verdict]

    def impacts_in(self, other: Project, sources: Iterable[Source]) -> list[Impact]:
        """What becomes of these schedules of today's project, in another reading of it."""
        partners = {id(old): new for old, new in paired(self.project.sources, other.sources)}
        after = self.links.what_if(other)
        broken: dict[str, list[Finding]] = {}
        for finding in news(self.links.findings(self.links.links), after.findings(after.links)):
            broken.setdefault(finding.name, []).append(finding)
        return [self._impact(old, other, partners[id(old)], broken.get(old.name, ())) for old in sources]

    def _impact(self, old: Source, other: Project, new: Source | None, sensors: Sequence[Finding]) -> Impact:
        try:
            today = self.project.forecast(old)
            if new is None:
                raise Unresolved(f"It is not found under Airflow {self.to}.")
            return Impact.of(today, other.forecast(new), sensors)
        except InputError as error:
            return Impact.unresolved(old, str(error))

    @lazy
    def keeping(self) -> Keeping:
        differing = self.having(Verdict.DIFFERS)
        # Even a DAG that stays the same may be what a sensor waits for.
        concerned = self.impacts if any(impact.sensors for impact in differing) else differing
        flipped = {key for impact in concerned for key in _flipped(impact)}
        if not (needed := {key: text for key, text in _AS_IN_AIRFLOW_2.items() if key in flipped}):
            return Keeping([], differing)
        changes = [(each, replace(each, deployment={**each.deployment, **needed})) for each in self._upgraded.sources]
        impacts = self.impacts_in(self._upgraded.with_sources(changes), self.sources)
        return Keeping([_VARIABLES[key] for key in needed], [each for each in impacts if each.harms])

    @property
    def leaves_airflow_2(self) -> bool:
        return any(source.dag and source.release.major < self.to.major for source in self.sources)

    @property
    def is_worth_patching(self) -> bool:
        others = any(impact.harms & {Harm.RUNS, Harm.ARGUMENTS} for impact in self.impacts)
        return self.leaves_airflow_2 and bool(self.keeping.variables or others)


def _flipped(impact: Impact) -> Iterator[str]:
    """The defaults that change for it."""
    if runs := impact.runs:
        old, new = runs.old.settings.kind.reading, runs.new.settings.kind.reading
        yield from ["reading"] if old and new and old is not new else []
        yield from ["catchup"] if runs.catchup else []


def _age(release: Release) -> tuple[int, ...]:
    return release.rules
