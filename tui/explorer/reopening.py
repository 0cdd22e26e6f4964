"""The command that opens the explorer on a view again."""

import shlex
from collections.abc import Mapping

from dagwhen.engine.project.project import Project
from dagwhen.engine.settings.portable import changes_between, portable_values
from dagwhen.engine.settings.settings import Settings
from dagwhen.engine.times.wording import exact_text
from dagwhen.tui.explorer.state import View, Zoom
from dagwhen.tui.flags import flag_of, flags_for


def reopening_command(view: View, project: Project | None) -> str:
    forecast, run = view.forecast, view.run
    on_a_run = run and run.run_after == view.at
    words = ["--at", forecast.run_id(run) if run and on_a_run else exact_text(view.at, forecast.zone)]
    words += [] if view.zoom is Zoom.WEEKS else ["--zoom", view.zoom]
    if trigger := view.trigger:
        words += ["--manual-at", exact_text(trigger.at, forecast.zone), "--via", trigger.via]
        if trigger.dateless or trigger.logical_date is not None:
            date = trigger.logical_date
            words += ["--logical-date", "none" if date is None else exact_text(date, forecast.zone)]
    if view.second:
        changes = changes_between(forecast.settings, view.second.settings)
        words += [word for change in changes for word in ("--with", change)] or ["--compare"]
    if project and (named := _in_its_file(forecast.settings, project)):
        return shlex.join(["dagwhen", *named, *words])
    return _command_line(forecast.settings, *words)


def with_refused(command: str, edits: Mapping[str, str], view: View) -> str:
    """While the form has an error, the view is the last good one. What was typed since goes in a comment."""
    shown = [each.source.stated for each in (view.forecast, view.second) if each]
    typed = {key: text for key, text in edits.items() if text and all(each.get(key) != text.strip() for each in shown)}
    flags = shlex.join(word for key, text in typed.items() for word in (flag_of(key), text))
    return f"{command}  # Left out, as the form had an error: {flags}" if typed else command


def _in_its_file(settings: Settings, project: Project) -> list[str]:
    """The schedule by its place, which brings its links, and the edits as flags. No flag takes a setting away."""
    source, values, request = settings.source, portable_values(settings), project.request
    if source.file is None or source.custom or not source.overridden <= values.keys():
        return []
    folders = [place.path for place in request.places if source.file.is_relative_to(place.path)]
    path = folders[0] if folders and len(project.named(source.name)) == 1 else source.file
    flags = flags_for({key: text for key, text in values.items() if key in source.overridden})
    return [f"{path}:{source.name}", *flags, *(["--variables", str(request.variables)] if request.variables else [])]


def _command_line(settings: Settings, *more: str) -> str:
    """The command that opens the explorer on these settings."""
    words = ["dagwhen"]
    if custom := settings.source.custom:
        words += ["--timetable", f"{custom.file}:{custom.name}"]
        words += ["--timetable-data", custom.data, "--python", custom.python]
    return shlex.join([*words, *flags_for(portable_values(settings)), *more])
