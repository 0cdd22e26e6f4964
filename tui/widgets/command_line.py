"""Builds a dagwhen command that opens a schedule with its edits."""

import shlex

from dagwhen.engine.project.project import LoadedProject
from dagwhen.engine.settings.as_text import flags_for, portable_values
from dagwhen.engine.settings.resolve import Settings


def opening_command(settings: Settings, project: LoadedProject | None, *more: str) -> str:
    if project and (named := _file_arguments(settings, project)):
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
    return [f"{path}:{spec.name}", *flags, *(["--variables", str(request.variables)] if request.variables else [])]
