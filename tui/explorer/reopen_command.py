"""Builds the command line that reopens the explorer with the same schedule, edits and position."""

import shlex
from collections.abc import Mapping

from dagwhen.engine.project.project import LoadedProject
from dagwhen.engine.settings.as_text import changes_between, flag_of, flags_for, portable_values
from dagwhen.engine.settings.resolve import Settings
from dagwhen.engine.times.formatting import exact_text
from dagwhen.tui.explorer.view import CalendarZoom, ExplorerView


def reopen_command(view: ExplorerView, project: LoadedProject | None) -> str:
    prediction, run = view.prediction, view.run
    on_a_run = run and run.run_after == view.at
    words = ["--at", prediction.run_id(run) if run and on_a_run else exact_text(view.at, prediction.zone)]
    words += [] if view.zoom is CalendarZoom.WEEKS else ["--zoom", view.zoom]
    if trigger := view.trigger:
        words += ["--manual-at", exact_text(trigger.at, prediction.zone), "--via", trigger.via]
        if trigger.dateless or trigger.logical_date is not None:
            date = trigger.logical_date
            words += ["--logical-date", "none" if date is None else exact_text(date, prediction.zone)]
    if view.second:
        changes = changes_between(prediction.settings, view.second.settings)
        words += [word for change in changes for word in ("--with", change)] or ["--compare"]
    if project and (named := _file_arguments(prediction.settings, project)):
        return shlex.join(["dagwhen", *named, *words])
    return _command_line(prediction.settings, *words)


def with_invalid_edits(command: str, edits: Mapping[str, str], view: ExplorerView) -> str:
    """If the form has an error, the view shows the last valid schedule. Add the later edits as a shell comment."""
    shown = [each.spec.stated for each in (view.prediction, view.second) if each]
    typed = {key: text for key, text in edits.items() if text and all(each.get(key) != text.strip() for each in shown)}
    flags = shlex.join(word for key, text in typed.items() for word in (flag_of(key), text))
    return f"{command}  # Left out, as the form had an error: {flags}" if typed else command


def _file_arguments(settings: Settings, project: LoadedProject) -> list[str]:
    """FILE:NAME, which keeps the DAG's links, and the edits as flags. Empty if an edit clears a setting."""
    spec, values, request = settings.spec, portable_values(settings), project.request
    if spec.file is None or spec.custom or not spec.overridden <= values.keys():
        return []
    folders = [place.path for place in request.paths if spec.file.is_relative_to(place.path)]
    path = folders[0] if folders and len(project.named(spec.name)) == 1 else spec.file
    flags = flags_for({key: text for key, text in values.items() if key in spec.overridden})
    return [f"{path}:{spec.name}", *flags, *(["--variables", str(request.variables)] if request.variables else [])]


def _command_line(settings: Settings, *more: str) -> str:
    """A command that states the whole schedule as flags."""
    words = ["dagwhen"]
    if custom := settings.spec.custom:
        words += ["--timetable", f"{custom.file}:{custom.name}"]
        words += ["--timetable-data", custom.data, "--python", custom.python]
    return shlex.join([*words, *flags_for(portable_values(settings)), *more])
