"""A project: the schedules that were read together, and what they share. One cron is a project of one."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Self

from dagwhen.engine.errors import InputError
from dagwhen.engine.prediction import Prediction
from dagwhen.engine.project.config import ProjectConfig
from dagwhen.engine.releases import Release
from dagwhen.engine.settings.spec import ScheduleSpec, SpecKey
from dagwhen.engine.times.instants import Instant
from dagwhen.engine.timetables.custom import CustomClass


@dataclass(frozen=True)
class SourcePath:
    """A SOURCE argument that names a file or a folder, and perhaps one schedule in it, as in dags/etl.py:daily."""

    path: Path
    name: str | None = None
    is_typed: bool = field(default=True, compare=False)  # False where the project's configuration names it.


@dataclass(frozen=True)
class LoadRequest:
    """What to read. With another `airflow` among its settings, it gives the same project under that release."""

    clock: Instant
    paths: tuple[SourcePath, ...] = ()  # With none, the settings alone are the schedule.
    settings: Mapping[str, str] = field(default_factory=dict)  # They override the selected schedules' own.
    custom: CustomClass | None = None
    variables: Path | None = None
    only: tuple[str, ...] = ()  # Globs of the names to select.
    context: tuple[Path, ...] = ()  # Files and folders whose DAGs serve only as upstreams.
    overlay: Mapping[Path, bytes] = field(default_factory=dict)  # Read in place of these files, by absolute path.
    is_context: bool = False  # It is another project's context, so its own context is not loaded.
    history: tuple[str, ...] = field(default=(), repr=False)  # A URL or files, which the app loads in the background.
    may_select_none: bool = False  # Otherwise a name or a glob that matches nothing is refused.


@dataclass(frozen=True, eq=False)
class LoadedProject:
    request: LoadRequest
    specs: tuple[ScheduleSpec, ...]  # All that was read, unresolved DAGs included.
    selected: tuple[ScheduleSpec, ...]  # Those that the user asked about. The rest are needed for their links.
    config: ProjectConfig = field(default_factory=ProjectConfig)
    release: Release | None = None  # That of its DAG files. None if there are none, or they need both Airflow 2 and 3.
    origin: str = ""  # Where the release came from, in a few words. Empty if a flag gave it.
    release_is_a_guess: bool = False  # Nothing shows whether the project is on Airflow 2 or 3.
    files: tuple[Path, ...] = ()  # All the files that were read.
    context: tuple[Path, ...] = ()  # The request's and the configuration's.
    warnings: tuple[str, ...] = ()  # About its configuration.
    _predictions: dict[SpecKey, list[tuple[ScheduleSpec, Prediction | InputError]]] = field(
        default_factory=dict, repr=False
    )

    @property
    def is_folder(self) -> bool:
        return any(source_path.path.is_dir() and source_path.name is None for source_path in self.request.paths)

    @property
    def remarks(self) -> list[str]:
        """Messages for the whole project: where its release came from, and any caveats."""
        took = f"Took Airflow {self.release or '2 and 3'}, {self.origin}."
        return [*([took] if self.origin else []), *self.caveats]

    @property
    def caveats(self) -> list[str]:
        by_text = {spec.stated.get("airflow"): spec for spec in self.selected}
        releases = []
        for spec in by_text.values():
            try:
                releases.append(spec.release)
            except InputError:
                continue  # An invalid release is reported when its schedule is resolved.
        return [*(release.caveat for release in releases if release.caveat), *self.warnings]

    def named(self, name: str) -> list[ScheduleSpec]:
        return self._by_name.get(name, [])

    @cached_property
    def _by_name(self) -> dict[str, list[ScheduleSpec]]:
        by_name: dict[str, list[ScheduleSpec]] = {}
        for spec in self.specs:
            by_name.setdefault(spec.name, []).append(spec)
        return by_name

    def prediction(self, spec: ScheduleSpec) -> Prediction:
        """Made once for each spec. Raises Unresolved for a fault in a file, and InputError for one in a setting."""
        versions = self._predictions.setdefault(spec.key, [])  # What-ifs of a schedule share its key.
        if (result := next((result for each, result in versions if each is spec), None)) is None:
            try:
                result = Prediction.of(spec, self.request.clock)
            except InputError as error:
                result = error
            versions.append((spec, result))
        if isinstance(result, InputError):
            raise result.with_traceback(None)
        return result

    def with_specs(self, changes: list[tuple[ScheduleSpec, ScheduleSpec]]) -> Self:
        """A what-if, in which the first spec of each pair is replaced by the second. Other predictions are shared."""
        swaps = {old.key: new for old, new in changes}
        specs, selected = (tuple(swaps.get(each.key, each) for each in side) for side in (self.specs, self.selected))
        return replace(self, specs=specs, selected=selected)

    def with_spec(self, old: ScheduleSpec, new: ScheduleSpec) -> Self:
        return self.with_specs([(old, new)])

    def at(self, clock: Instant) -> Self:
        """The same schedules, to be predicted from a later time."""
        return replace(self, request=replace(self.request, clock=clock), _predictions={})

    def close(self) -> None:
        for _, result in chain(*self._predictions.values()):
            if isinstance(result, Prediction):
                result.close()
