"""Reading a project's files under its Airflow release, deployment settings and Variables."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from dagwhen.engine.dagfiles.airflowignore import uses_regexp_syntax
from dagwhen.engine.dagfiles.cross_file import CrossFileFacts
from dagwhen.engine.dagfiles.deployment import Deployment
from dagwhen.engine.dagfiles.holiday_files import with_holiday_files_checked
from dagwhen.engine.dagfiles.reader import DagReader
from dagwhen.engine.errors import InputError
from dagwhen.engine.files import decode, exists, may_read, outside_the_project, read_bytes
from dagwhen.engine.project.airflow_version import ReleaseChoice
from dagwhen.engine.project.config import ProjectConfig, boundary_of, find_config
from dagwhen.engine.project.config_dirs import display_path, folders_up_to_root
from dagwhen.engine.project.deployment import DeploymentSettings
from dagwhen.engine.project.discovery import DAG_SUFFIXES, common_folder, files_under, not_excluded
from dagwhen.engine.project.project import LoadRequest, SourcePath
from dagwhen.engine.releases import Release
from dagwhen.engine.settings.fields import StatedValues
from dagwhen.engine.settings.schedule_file import TABLE_HEADER, read_schedule_file
from dagwhen.engine.settings.spec import WHOLE_FILE, ScheduleSpec, SettingNote, with_unique_keys
from dagwhen.engine.text import printable, quoted

Progress = Callable[[list[Path]], Iterable[Path]]
Seen = Callable[[list[ScheduleSpec]], None]
_Read = tuple[list[ScheduleSpec], CrossFileFacts]


class ProjectFiles:
    def __init__(self, request: LoadRequest) -> None:
        self._paths, self._overlay = request.paths, request.overlay
        self._boundary = boundary_of(source_path.path for source_path in self._paths)
        if request.variables:
            self._boundary = replace(self._boundary, hidden=(os.path.realpath(request.variables),))
        with self._boundary.enforced():
            self._listed = {False: {source_path: _files_at(source_path, regexp=False) for source_path in self._paths}}
            files = [file for files in self._listed[False].values() for file in files]
            folders = folders_up_to_root(common_folder([source_path.path for source_path in self._paths], files))
            self.config = find_config(folders)
            given = StatedValues(request.settings).read("airflow", Release.parse, None)
            self.choice = ReleaseChoice.from_pins(given, self.config, folders)
            self._settings = DeploymentSettings(folders)
        self._settings.add_variables(self.config.variables, request.variables)
        self.context = _context_paths(request, self.config)
        self._readers: dict[SourcePath, DagReader] = {}
        self._cross_file_facts = {source_path: CrossFileFacts() for source_path in self._paths}

    def read_all(self, progress: Progress, seen: Seen | None) -> dict[Path, list[ScheduleSpec]]:
        deployment = self._settings.under(self.choice.release)
        found = self._read_under(deployment, {}, progress, seen)
        if self.choice.release:
            return found
        self.choice = self.choice.with_hints_from([each for specs in found.values() for each in specs])
        if (release := self.choice.release) is None:
            return found
        settled = self._settings.under(release)
        # A file needs reading again only if it was taken for another major release, or for other defaults.
        kept = {
            file: [_with_release(release, each) for each in specs]
            for file, specs in found.items()
            if settled.defaults == deployment.defaults
            and all(each.release.major == release.major for each in specs if each.dag)
            # What an execution_date_fn is given depends on the release.
            and (self.choice.is_a_guess or not any(_has_date_function(each) for each in specs))
        }
        return self._read_under(settled, kept, iter, None)

    def _read_under(
        self, deployment: Deployment, kept: Mapping[Path, list[ScheduleSpec]], progress: Progress, seen: Seen | None
    ) -> dict[Path, list[ScheduleSpec]]:
        regexp = uses_regexp_syntax(deployment.release, deployment.defaults.get("ignore_syntax"))
        if regexp not in self._listed:
            with self._boundary.enforced():
                self._listed[regexp] = {each: _files_at(each, regexp=regexp) for each in self._paths}
        self._files = {
            source_path: self._own(not_excluded(files, self.config)) if source_path.path.is_dir() else files
            for source_path, files in self._listed[regexp].items()
        }
        once = {
            os.path.abspath(file): (file, source_path)
            for source_path in reversed(self._paths)
            for file in self._files[source_path]
        }
        self._spellings = {absolute: file for absolute, (file, _) in once.items()}
        path_of, found = dict(once.values()), dict(kept)
        keys = {spec.key for specs in kept.values() for spec in specs}
        for file in progress([file for file in path_of if file not in kept]):
            specs, cross_file_facts = self._read(file, path_of[file], deployment)
            found[file] = with_unique_keys(specs, keys)
            self._cross_file_facts[path_of[file]].add(cross_file_facts)
            if seen and found[file]:
                seen(found[file])
        return {file: found[file] for file in path_of}

    def _own(self, files: list[Path]) -> list[Path]:
        context = [os.path.abspath(path) for path in self.context]
        return [file for file in files if not any(Path(os.path.abspath(file)).is_relative_to(c) for c in context)]

    def _reader(self, source_path: SourcePath) -> DagReader:
        if source_path not in self._readers:
            self._readers[source_path] = DagReader(source_path.path, self._overlay, self._boundary)
        return self._readers[source_path]

    def _read(self, file: Path, source_path: SourcePath, deployment: Deployment) -> _Read:
        in_folder, cross_file_facts = file != source_path.path, CrossFileFacts()
        try:
            if file.suffix.lower() != ".toml":
                specs = self._reader(source_path).read(file, deployment)
                cross_file_facts = self._reader(source_path).cross_file_facts
            elif in_folder or not source_path.is_typed:
                with self._boundary.enforced():
                    specs = [with_holiday_files_checked(each) for each in _in_toml(file, in_folder=in_folder)]
            else:
                specs = _in_toml(file, in_folder=False)
        except InputError as error:
            if not in_folder:
                raise
            specs = [
                ScheduleSpec(name=printable(file.stem), file=file, problems=(SettingNote(WHOLE_FILE, str(error)),))
            ]
        return [replace(each, in_folder=True) for each in specs] if in_folder else specs, cross_file_facts

    def specs_at(self, source_path: SourcePath, found: Mapping[Path, list[ScheduleSpec]]) -> list[ScheduleSpec]:
        specs = [each for file in self._files[source_path] for each in found[self._spellings[os.path.abspath(file)]]]
        return self._cross_file_facts[source_path].without_duplicates(specs) if source_path.path.is_dir() else specs


def _context_paths(request: LoadRequest, config: ProjectConfig) -> tuple[Path, ...]:
    if request.is_context:
        return ()
    for path in request.context:
        if not exists(path):
            raise InputError(f"There is no file or folder {quoted(str(path))}.", "context")
    configured = [Path(os.path.relpath(config.root / each)) for each in config.context]
    if config.file and not request.may_select_none and (missing := [each for each in configured if not exists(each)]):
        where = display_path(config.file)
        raise InputError(f"{where}: context has {quoted(str(missing[0]))}, and there is no such file or folder.")
    return tuple(dict.fromkeys([*request.context, *filter(exists, configured)]))


def _in_toml(file: Path, *, in_folder: bool) -> list[ScheduleSpec]:
    text = decode(read_bytes(file))
    return [] if in_folder and not TABLE_HEADER.search(text) else read_schedule_file(file)


def _files_at(source_path: SourcePath, *, regexp: bool) -> list[Path]:
    if not may_read(source_path.path):
        raise outside_the_project(source_path.path)
    if source_path.path.is_dir():
        return files_under(source_path.path, regexp=regexp)
    if source_path.path.suffix.lower() not in (*DAG_SUFFIXES, ".yml", ".yaml", ".toml"):
        raise InputError(
            f"{source_path.path} is neither a DAG file (.py, .zip or dag-factory's .yml) nor a schedule file (.toml)."
        )
    read_bytes(source_path.path)  # Raises if a file that the user named is too large.
    return [source_path.path]


def _has_date_function(spec: ScheduleSpec) -> bool:
    return spec.dag is not None and any(sensor.by_function for sensor in spec.dag.sensors)


def _with_release(release: Release, spec: ScheduleSpec) -> ScheduleSpec:
    if spec.dag is None:
        return spec
    assumptions = tuple(each for each in spec.assumptions if each.key != "airflow")
    return replace(spec, stated={**spec.stated, "airflow": release.text}, assumptions=assumptions)


def by_project(paths: Sequence[SourcePath]) -> list[tuple[SourcePath, ...]]:
    """Paths belong together unless they have different pins or configurations."""
    if len(paths) == 1:
        return [tuple(paths)]
    groups: dict[object, list[SourcePath]] = {}
    for source_path in paths:
        with boundary_of([source_path.path]).enforced():
            folders = folders_up_to_root(common_folder([source_path.path], _files_at(source_path, regexp=False)))
            config = find_config(folders)
            groups.setdefault((config.file, ReleaseChoice.from_pins(None, config, folders)), []).append(source_path)
    return [tuple(group) for group in groups.values()]
