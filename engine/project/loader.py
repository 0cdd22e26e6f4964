"""Loading a project: selecting the schedules asked for, applying the given settings, and adding its context."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

from dagwhen.engine.errors import InputError
from dagwhen.engine.project.config import ProjectConfig
from dagwhen.engine.project.config_dirs import display_path
from dagwhen.engine.project.project import LoadedProject, LoadRequest, SourcePath
from dagwhen.engine.project.project_files import Progress, ProjectFiles, Seen
from dagwhen.engine.settings.fields import StatedValues
from dagwhen.engine.settings.run_timing import PER_DAG_PARSERS, per_dag_values
from dagwhen.engine.settings.spec import WHOLE_FILE, ScheduleSpec, SettingNote
from dagwhen.engine.text import did_you_mean, listed, quoted

_NAMES_LISTED = 8


def load_paths(request: LoadRequest, progress: Progress = iter, seen: Seen | None = None) -> LoadedProject:
    """`seen` gets each file's schedules as they are read, before the project's release is final.

    In a folder, a file that cannot be read becomes a schedule with a problem, and does not hide the others.
    """
    files = ProjectFiles(request)
    found = files.read_all(progress, seen)
    by_path = {source_path: files.specs_at(source_path, found) for source_path in request.paths}
    specs = list({each.key: each for specs in by_path.values() for each in specs}.values())
    wanted = [each for source_path, there in by_path.items() for each in _named(source_path, there, request)]
    wanted = _narrowed(wanted, request)

    specs += _context_specs(files.context, request, {spec.name for spec in specs})
    for key in PER_DAG_PARSERS:
        _validate_per_dag(key, request, specs)
    config = files.config
    shared = _settings_for_all(request.settings)
    selected = {each.key: _overridden(_configured(each, config), request, lenient=len(wanted) > 1) for each in wanted}
    has_dags = any(spec.dag for spec in specs)
    return LoadedProject(
        request,
        specs=tuple(selected.get(each.key) or _unselected(_configured(each, config), shared) for each in specs),
        selected=tuple(selected.values()),
        config=files.config,
        release=files.choice.release if has_dags else None,
        origin=files.choice.origin if has_dags else "",
        release_is_a_guess=files.choice.is_a_guess,
        files=tuple(found),
        context=files.context,
        warnings=tuple(_unmatched_in_config(config, request, specs)),
    )


def _context_specs(paths: Iterable[Path], request: LoadRequest, taken: set[str]) -> list[ScheduleSpec]:
    """Each path is read under its own release and configuration. An id that is already taken is left out."""
    settings = {key: text for key, text in request.settings.items() if key == "now"}
    specs: list[ScheduleSpec] = []
    for path in paths:
        loaded = load_paths(LoadRequest(request.clock, (SourcePath(path),), settings, is_context=True))
        specs += [_as_context(spec) for spec in loaded.specs if spec.dag and spec.name not in taken]
        taken = taken | {spec.name for spec in loaded.specs if spec.dag}
    return specs


def _as_context(spec: ScheduleSpec) -> ScheduleSpec:
    """A pull request can choose the context, so no message may quote its files."""
    problems = tuple(SettingNote(key, "Run `dagwhen list` on its folder to see why.") for key, _ in spec.problems[:1])
    return replace(spec, is_context=True, in_folder=True, problems=problems, assumptions=())


def _configured(spec: ScheduleSpec, config: ProjectConfig) -> ScheduleSpec:
    """Add the configuration's durations and deadlines to a schedule that does not state its own."""
    return spec.changed({key: text for key, text in config.per_dag_settings.items() if key not in spec.stated})


def _unselected(spec: ScheduleSpec, shared: Mapping[str, str]) -> ScheduleSpec:
    """Apply the shared settings to a schedule that is not selected. A context DAG keeps its own release."""
    return spec.changed(
        {k: text for k, text in shared.items() if not (spec.is_context and k == "airflow")}, lenient=True
    )


def _settings_for_all(settings: Mapping[str, str]) -> dict[str, str]:
    """The settings that also apply to the schedules that are not selected."""
    shared = {key: text for key, text in settings.items() if key in ("now", "airflow")}
    for key in PER_DAG_PARSERS:
        if by_glob := [each for each in per_dag_values(settings.get(key, "")) if each.glob is not None]:
            shared[key] = "; ".join(map(str, by_glob))
    return shared


def _validate_per_dag(key: str, request: LoadRequest, specs: list[ScheduleSpec]) -> None:
    for glob, text in per_dag_values(request.settings.get(key, "")):
        StatedValues({key: text}).read(key, PER_DAG_PARSERS[key], None)
        if glob is not None and not request.may_select_none:
            _require_a_match(glob, specs, key)


def _unmatched_in_config(config: ProjectConfig, request: LoadRequest, specs: list[ScheduleSpec]) -> Iterator[str]:
    """Warn about ids in the configuration that match no DAG, since a typo would leave a deadline unchecked.

    This is possible only if all of the project's DAGs were read.
    """
    read = [Path(os.path.abspath(each.path)) for each in request.paths]
    folders = [config.root / each for each in config.dags] or [
        dags if (dags := config.root / "dags").is_dir() else config.root
    ]
    if config.file and all(any(map(Path(os.path.abspath(folder)).is_relative_to, read)) for folder in folders):
        for key, text in config.per_dag_settings.items():
            for glob, _ in per_dag_values(text):
                try:
                    _require_a_match(glob or "", specs, key)
                except InputError as error:
                    yield f"{display_path(config.file)}: in {key.replace('_', '-')}: {error}"


def _require_a_match(glob: str, specs: list[ScheduleSpec], key: str) -> None:
    if not any(fnmatchcase(spec.name, glob) for spec in specs):
        own = [spec for spec in specs if not spec.is_context]
        raise InputError(f"No schedule's name matches {quoted(glob)}.{_advice(glob, own)}", key)


def _overridden(spec: ScheduleSpec, request: LoadRequest, *, lenient: bool) -> ScheduleSpec:
    return (spec.with_class(request.custom) if request.custom else spec).changed(request.settings, lenient=lenient)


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
        _require_a_match(glob, specs, "only")
    return [each for each in specs if any(fnmatchcase(each.name, glob) for glob in globs)] if globs else specs


def _advice(typed: str, specs: list[ScheduleSpec]) -> str:
    names = [spec.name for spec in specs]
    more = ["others"] if len(names) > _NAMES_LISTED else []
    return did_you_mean(typed, names) or (f" It has {listed([*names[:_NAMES_LISTED], *more])}." if names else "")
