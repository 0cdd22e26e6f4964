"""The calendar and the inspector as text, with no app running."""

from dagwhen.tui.explorer.calendar.page import lay_out
from dagwhen.tui.explorer.inspector import inspector_text
from dagwhen.tui.explorer.view import ExplorerView, PaneSize
from dagwhen.tui.widgets.styled_text import text_of

NOVEMBER = {"start": "2026-11-02", "catchup": True, "now": "2020-01-01"}


def view_of(schedule, at, room=(56, 16), inspector=(36, 30), **more):
    """With the cursor on the first run from `at`."""
    run = schedule.timeline.nearest(schedule.settings.instant(at))
    rooms = {"calendar_size": PaneSize(*room), "inspector_size": PaneSize(*inspector)}
    return ExplorerView(schedule, run.run_after, run, schedule.settings.now, **rooms, **more)


def drawn(*arguments, **options):
    """Without the faint rules."""
    return [text_of(line).replace("▏", " ").rstrip() for line in lay_out(view_of(*arguments, **options)).lines]


def reported(*arguments, **options):
    return [text_of(line).rstrip() for line in inspector_text(view_of(*arguments, **options)).lines]


def said(*arguments, **options):
    return " ".join(" ".join(reported(*arguments, **options)).split())
