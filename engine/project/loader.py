"""Loading a project's files under its Airflow release and settings, and selecting the schedules asked for."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

from dagwhen.engine.dagfiles.airflowignore import uses_regexp_syntax
from dagwhen.engine.dagfiles.cross_file import CrossFileFacts
from dagwhen.engine.dagfiles.deployment import Deployment
from dagwhen.engine.dagfiles.reader import DagReader
from dagwhen.engine.errors import InputError
from dagwhen.engine.files import decode, read_bytes
from dagwhen.engine.project.airflow_version import ReleaseChoice
from dagwhen.engine.project.config import find_config
from dagwhen.engine.project.config_dirs import folders_up_to_root
from dagwhen.engine.project.deployment import DeploymentSettings, Variables
from dagwhen.engine.project.discovery import DAG_SUFFIXES, common_folder, files_under, not_excluded
from dagwhen.engine.project.project import LoadedProject, LoadRequest, SourcePath
from dagwhen.engine.releases import Release
from dagwhen.engine.settings.fields import StatedValues
from dagwhen.engine.settings.schedule_file import TABLE_HEADER, read_schedule_file
from dagwhen.engine.settings.spec import WHOLE_FILE, ScheduleSpec, SettingNote, with_unique_keys
from dagwhen.engine.text import did_you_mean, listed, printable, quoted

Progress = Callable[[list[Path]], Iterable[Path]]
Seen = Callable[[list[ScheduleSpec]], None]
_Read = tuple[list[ScheduleSpec], CrossFileFacts]

_NAMES_LISTED = 8
_FOR_THE_CONTEXT = ("now", "airflow")


def load_paths(request: LoadRequest, progress: Progress = iter, seen: Seen | None = None) -> LoadedProject:
    """`seen` gets each file's schedules as they are read, before the project's release is final.

    In a folder, a file that cannot be read becomes a schedule with a problem, and does not hide the others.
    """
    loader = _Loader(request)
    found = loader.read_all(progress, seen)
    by_path = {source_path: loader.specs_at(source_path, found) for source_path in request.paths}
    specs = list({each.key: each for specs in by_path.values() for each in specs}.values())
    wanted = [each for source_path, there in by_path.items() for each in _named(source_path, there, request)]
    wanted = _narrowed(wanted, request)

    shared = {key: text for key, text in request.settings.items() if key in _FOR_THE_CONTEXT}
    selected = {each.key: _overridden(each, request, lenient=len(wanted) > 1) for each in wanted}
    has_dags = any(spec.dag for spec in specs)
    return LoadedProject(
        request,
        specs=tuple(selected.get(each.key) or each.changed(shared, lenient=True) for each in specs),
        selected=tuple(selected.values()),
        config=loader.config,
        release=loader.choice.release if has_dags else None,
        origin=loader.choice.origin if has_dags else "",
        files=tuple(found),
    )


def by_project(paths: Sequence[SourcePath]) -> list[tuple[SourcePath, ...]]:
    """Paths belong together unless they have different pins or configurations."""
    if len(paths) == 1:
        return [tuple(paths)]
    groups: dict[object, list[SourcePath]] = {}
    for source_path in paths:
        folders = folders_up_to_root(common_folder([source_path.path], _files_at(source_path, regexp=False)))
        config = find_config(folders)
        groups.setdefault((config.file, ReleaseChoice.from_pins(None, config, folders)), []).append(source_path)
    return [tuple(group) for group in groups.values()]


class _Loader:
    def __init__(self, request: LoadRequest) -> None:
        self._paths, self._overlay = request.paths, request.overlay
        self._listed = {False: {source_path: _files_at(source_path, regexp=False) for source_path in self._paths}}
        files = [file for files in self._listed[False].values() for file in files]
        folders = folders_up_to_root(common_folder([source_path.path for source_path in self._paths], files))
        self.config = find_config(folders)
        given = StatedValues(request.settings).read("airflow", Release.parse, None)
        self.choice = ReleaseChoice.from_pins(given, self.config, folders)
        self._settings = DeploymentSettings(folders)
        self._variables = Variables(self.config.variables, request.variables)
        self._readers: dict[SourcePath, DagReader] = {}
        self._crossings = {source_path: CrossFileFacts() for source_path in self._paths}

    def read_all(self, progress: Progress, seen: Seen | None) -> dict[Path, list[ScheduleSpec]]:
        deployment = self._settings.under(self.choice.release, self._variables)
        found = self._read_under(deployment, {}, progress, seen)
        if self.choice.release:
            return found
        self.choice = self.choice.with_hints_from([each for specs in found.values() for each in specs])
        if (release := self.choice.release) is None:
            return found
        settled = self._settings.under(release, self._variables)
        # A file needs reading again only if it was taken for another major release, or for other defaults.
        kept = {
            file: [_with_release(release, each) for each in specs]
            for file, specs in found.items()
            if settled.defaults == deployment.defaults
            and all(each.release.major == release.major for each in specs if each.dag)
        }
        return self._read_under(settled, kept, iter, None)

    def _read_under(
        self, deployment: Deployment, kept: Mapping[Path, list[ScheduleSpec]], progress: Progress, seen: Seen | None
    ) -> dict[Path, list[ScheduleSpec]]:
        regexp = uses_regexp_syntax(deployment.release, deployment.defaults.get("ignore_syntax"))
        if regexp not in self._listed:
            self._listed[regexp] = {source_path: _files_at(source_path, regexp=regexp) for source_path in self._paths}
        self._files = {
            source_path: not_excluded(files, self.config) if source_path.path.is_dir() else files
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
            specs, crossings = self._read(file, path_of[file], deployment)
            found[file] = with_unique_keys(specs, keys)
            self._crossings[path_of[file]].add(crossings)
            if seen and found[file]:
                seen(found[file])
        return {file: found[file] for file in path_of}

    def _reader(self, source_path: SourcePath) -> DagReader:
        if source_path not in self._readers:
            self._readers[source_path] = DagReader(source_path.path, self._overlay)
        return self._readers[source_path]

    def _read(self, file: Path, source_path: SourcePath, deployment: Deployment) -> _Read:
        in_folder, crossings = file != source_path.path, CrossFileFacts()
        try:
            if file.suffix.lower() != ".toml":
                specs = self._reader(source_path).read(file, deployment)
                crossings = self._reader(source_path).crossings
            else:
                specs = _in_toml(file, in_folder=in_folder)
        except InputError as error:
            if not in_folder:
                raise
            specs = [
                ScheduleSpec(name=printable(file.stem), file=file, problems=(SettingNote(WHOLE_FILE, str(error)),))
            ]
        return [replace(each, in_folder=True) for each in specs] if in_folder else specs, crossings

    def specs_at(self, source_path: SourcePath, found: Mapping[Path, list[ScheduleSpec]]) -> list[ScheduleSpec]:
        specs = [each for file in self._files[source_path] for each in found[self._spellings[os.path.abspath(file)]]]
        return self._crossings[source_path].without_duplicates(specs) if source_path.path.is_dir() else specs


def _overridden(spec: ScheduleSpec, request: LoadRequest, *, lenient: bool) -> ScheduleSpec:
    return (spec.with_class(request.custom) if request.custom else spec).changed(request.settings, lenient=lenient)


def _in_toml(file: Path, *, in_folder: bool) -> list[ScheduleSpec]:
    text = decode(read_bytes(file))
    return [] if in_folder and not TABLE_HEADER.search(text) else read_schedule_file(file)


def _files_at(source_path: SourcePath, *, regexp: bool) -> list[Path]:
    if source_path.path.is_dir():
        return files_under(source_path.path, regexp=regexp)
    if source_path.path.suffix.lower() not in (*DAG_SUFFIXES, ".yml", ".yaml", ".toml"):
        raise InputError(
            f"{source_path.path} is neither a DAG file (.py, .zip or dag-factory's .yml) nor a schedule file (.toml)."
        )
    read_bytes(source_path.path)  # A file that was named outright, and is too large, is bad input.
    return [source_path.path]


def _with_release(release: Release, spec: ScheduleSpec) -> ScheduleSpec:
    if spec.dag is None:
        return spec
    assumptions = tuple(each for each in spec.assumptions if each.key != "airflow")
    return replace(spec, stated={**spec.stated, "airflow": release.text}, assumptions=assumptions)


def _named(source_path: SourcePath, specs: list[ScheduleSpec], request: LoadRequest) -> list[ScheduleSpec]:
    if source_path.name is None:
        return specs
    if named := [spec for spec in specs if spec.name == source_path.name]:
        return named
    broken = [each for each in specs if any(key == WHOLE_FILE for key, _ in each.problems)]
    if broken and not source_path.path.is_dir():
        return broken
    if request.may_select_none:
        return []
    raise InputError(
        f"{source_path.path} has no schedule named {quoted(source_path.name)}.{_advice(source_path.name, specs)}"
    )


def _narrowed(specs: list[ScheduleSpec], request: LoadRequest) -> list[ScheduleSpec]:
    globs = request.only
    for glob in () if request.may_select_none else globs:
        if not any(fnmatchcase(spec.name, glob) for spec in specs):
            raise InputError(f"No schedule's name matches {quoted(glob)}.{_advice(glob, specs)}", "only")
    return [each for each in specs if any(fnmatchcase(each.name, glob) for glob in globs)] if globs else specs


def _advice(typed: str, specs: list[ScheduleSpec]) -> str:
    names = [spec.name for spec in specs]
    more = ["others"] if len(names) > _NAMES_LISTED else []
    return did_you_mean(typed, names) or (f" It has {listed([*names[:_NAMES_LISTED], *more])}." if names else "")
