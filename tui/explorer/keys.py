"""The explorer's keyboard shortcuts."""

from collections.abc import Iterable, Mapping

from dagwhen.engine.settings.spec import ScheduleSpec
from dagwhen.tui.explorer.view import ExplorerView
from dagwhen.tui.widgets.keys import COMMON_KEYS, HELP, PALETTE, Shortcut, key_pair

# fmt: off
ROW = Shortcut("↑ ↓", key_pair("up,k", "down,j", "step_row"), "{row}", "Move up or down a row (or k j)", 11)
GO_TO = Shortcut("g", {"g": "go_to"}, "go to", "Go to a time, a holiday or a run id", 5)
NOW = Shortcut("t", {"t": "now"}, "", "Go to the current time")
ZOOM = Shortcut("z", {"z": "zoom"}, "zoom", "Zoom: weeks, year, day", 7)
ZONE = Shortcut("u", {"u": "next_zone"}, "", "Show times in the schedule's zone, UTC or local time")
READING = Shortcut("r", {"r": "switch_reading"}, "reading", "Switch between the trigger and interval readings", 8)
TEMPLATES = Shortcut("p", {"p": "templates"}, "templates", "Show or hide what the run's tasks are given", 4)
UNDO = Shortcut("Ctrl+Z", {"ctrl+z": "undo"}, "undo", "Undo a change to the schedule", 4)
REDO = Shortcut("Ctrl+Y", {"ctrl+y": "redo"}, "redo", "Redo a change", 6)
SAVE = Shortcut("Ctrl+S", {"ctrl+s": "save"}, "save", "Save the schedule to a file", 13)
REFRESH = Shortcut("Ctrl+R", {"ctrl+r": "refresh_history"}, "refresh", "Load the history again now", 12)
ENTER = Shortcut("Enter", {}, "{enter}", "Open the field's list, or finish editing", 1)
BACK = Shortcut("Esc", {"escape": "back"}, "board", "Return to the board, keeping your edits as a what-if", 1)

RUN_KEYS = (
    Shortcut("← →", key_pair("left,h", "right,l", "step_run"), "run", "Previous or next run (or h l)", 1),
    ROW,
    Shortcut("PgUp PgDn", key_pair("pageup", "pagedown", "step_page"), "", "Previous or next month, in the weeks zoom"),
    Shortcut("[ ]", key_pair("left_square_bracket", "right_square_bracket", "jump"), "unusual",
             "Previous or next unusual, missed, failed or late run", 6),
    Shortcut("m", {"m": "manual"}, "manual", "Manual trigger: what would it read?", 3),
    GO_TO,
    NOW,
    Shortcut("e", {"e": "edit"}, "edit", "Edit the schedule (Tab moves to the next pane)", 2),
    Shortcut("n", {"n": "new_cron"}, "cron", "Type a cron to replace the schedule"),
    READING,
    Shortcut("c", {"c": "compare"}, "compare", "Compare with a second schedule, or stop comparing", 7),
    TEMPLATES,
    Shortcut("f", {"f": "findings"}, "findings", "Findings: what is wrong in the year ahead?", 9),
    ZOOM,
    ZONE,
    Shortcut("y", {"y": "copy"}, "copy", "Copy the run, DAG code, or commands that reopen or rerun it", 10),
    UNDO,
    REDO,
    SAVE,
    REFRESH,
    BACK,
    *COMMON_KEYS,
)
MANUAL_KEYS = (
    Shortcut("← →", {}, "hour", "Move the trigger by an hour", 1),
    Shortcut("↑ ↓", {}, "day", "Move it by a day", 2),
    Shortcut(", .", key_pair("comma", "full_stop", "step_minute"), "minute", "Move it by a minute", 6),
    Shortcut("[ ]", {}, "edge", "Move it to a window's edge", 3),
    Shortcut("v", {"v": "trigger_options"}, "method", "Choose web form, REST or CLI, and the logical date", 2),
    Shortcut("Esc", {}, "leave", "Leave manual mode", 1),
)
FORM_KEYS = (
    Shortcut("↑ ↓", {}, "field", "Previous or next field (or Tab)", 2),
    ENTER,
    Shortcut("← →", {}, "change", "Change a choice, or move within a text. Typing replaces the text", 3),
    Shortcut("Esc", {}, "calendar", "Return to the calendar", 1),
)
# fmt: on

ALSO_IN_MANUAL_MODE = (TEMPLATES, GO_TO, NOW, ZOOM, ZONE, PALETTE, HELP)
ALSO_IN_THE_FORM = (UNDO, REDO, SAVE, PALETTE)
KEYS = (*RUN_KEYS, *MANUAL_KEYS, *FORM_KEYS)


def fitted_to(
    view: ExplorerView | None, spec: ScheduleSpec, available: Iterable[Shortcut], placeholders: Mapping[str, str]
) -> list[Shortcut]:
    """With their footer texts filled in, and the priorities that suit what is on screen."""
    priorities = {} if spec.dag and spec.dag.templates.values else {"p": 0}
    if view and view.outcomes:  # These keys lead to what went wrong, and repair it.
        priorities["[ ]"] = 1
        if view.outcome and view.outcome.is_fault and view.outcome.real:
            priorities["y"] = 1
    return [
        key._replace(
            footer_text=key.footer_text.format(**placeholders),
            footer_priority=priorities.get(key.label, key.footer_priority),
        )
        for key in available
    ]
