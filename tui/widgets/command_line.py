"""Builds a dagwhen command that opens a schedule with its edits."""

import shlex

from dagwhen.engine.project.project import LoadedProject
from dagwhen.engine.project.source_argument import is_url
from dagwhen.engine.settings.as_text import flags_for, portable_values
from dagwhen.engine.settings.kinds import KIND_KEYS
from dagwhen.engine.settings.resolve import Settings


def opening_command(settings: Settings, project: LoadedProject | None, *more: str) -> str:
    if project and (named := _file_arguments(settings, project) or _history_arguments(settings, project)):
        return shlex.join(["dagwhen", *named, *more])
    words = ["dagwhen"]
    if custom := settings.spec.custom:
        words += ["--timetable", f"{custom.file}:{custom.name}"]
        words += ["--timetable-data", custom.data, "--python", custom.python]
    return shlex.join([*words, *flags_for(portable_values(settings)), *more])


def _file_arguments(settings: Settings, project: LoadedProject) -> list[str]:
    """FILE:NAME, which keeps the DAG's links, and the edits as flags. Empty if an edit clears a setting."""
    spec, values, request = settings.spec, portable_values(settings), project.request
    if spec.file is None or spec.custom or not spec.overridden <= values.keys():
        return []
    folders = [place.path for place in request.paths if spec.file.is_relative_to(place.path)]
    path = folders[0] if folders and len(project.named(spec.name)) == 1 else spec.file
    flags = flags_for({key: text for key, text in values.items() if key in spec.overridden})
    flags += ["--variables", str(request.variables)] if request.variables else []
    return [f"{path}:{spec.name}", *flags, *_history_flags(_printable_sources(project))]


def _history_arguments(settings: Settings, project: LoadedProject) -> list[str]:
    """For a DAG that has no file, and is known only from Airflow. Empty if flags cannot give its edits."""
    spec, values, sources = settings.spec, portable_values(settings), _printable_sources(project)
    if spec.file or not sources or not spec.overridden <= values.keys():
        return []
    # A schedule that is given as a flag takes nothing from Airflow's report.
    is_replaced = not spec.overridden.isdisjoint(KIND_KEYS)
    flags = flags_for({key: text for key, text in values.items() if is_replaced or key in spec.overridden})
    if is_url(sources[0]):
        return [sources[0], "--only", spec.name, *flags, *_history_flags(sources[1:])]
    return [] if is_replaced else ["--only", spec.name, *flags, *_history_flags(sources)]


def _printable_sources(project: LoadedProject) -> list[str]:
    """A URL with a user or a query may hold a secret. It is refused when the history is loaded, and left out here."""
    sources = project.request.history
    kept = (each for each in sources if not (is_url(each) and ("@" in each or "?" in each)))
    return [each.partition("#")[0] if is_url(each) else each for each in kept]


def _history_flags(sources: list[str]) -> list[str]:
    return [word for source in sources for word in ("--history", source)]
