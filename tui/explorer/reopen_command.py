"""Builds the command line that reopens the explorer with the same schedule, edits and position."""

import shlex
from collections.abc import Mapping

from dagwhen.engine.project.project import LoadedProject
from dagwhen.engine.settings.as_text import changes_between, flag_of
from dagwhen.engine.times.formatting import exact_text
from dagwhen.tui.explorer.view import CalendarZoom, ExplorerView
from dagwhen.tui.widgets.command_line import opening_command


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
    return opening_command(prediction.settings, project, *words)


def with_invalid_edits(command: str, edits: Mapping[str, str], view: ExplorerView) -> str:
    """If the form has an error, the view shows the last valid schedule. Add the later edits as a shell comment."""
    shown = [each.spec.stated for each in (view.prediction, view.second) if each]
    typed = {key: text for key, text in edits.items() if text and all(each.get(key) != text.strip() for each in shown)}
    flags = shlex.join(word for key, text in typed.items() for word in (flag_of(key), text))
    return f"{command}  # Left out, as the form had an error: {flags}" if typed else command
