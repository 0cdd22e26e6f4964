"""The explorer's keys."""

from dagwhen.tui.widgets.keys import COMMON_KEYS, HELP, PALETTE, Shortcut, key_pair

# fmt: off
ROW = Shortcut("↑ ↓", key_pair("up,k", "down,j", "step_row"), "{row}", "A row back, on: a week, a month or a day (or k j)", 11)
GO_TO = Shortcut("g", {"g": "go_to"}, "go to", "Go to an instant, a holiday or a run id", 5)
NOW = Shortcut("t", {"t": "now"}, "", "Go to now")
ZOOM = Shortcut("z", {"z": "zoom"}, "zoom", "Zoom: weeks, year, day", 7)
CLOCK = Shortcut("u", {"u": "clock"}, "", "Show times in the schedule's zone, UTC or local time")
READING = Shortcut("r", {"r": "flip_reading"}, "reading", "Flip the reading: trigger or interval", 8)
UNDO = Shortcut("Ctrl+Z", {"ctrl+z": "undo"}, "undo", "Undo a change to the schedule", 4)
REDO = Shortcut("Ctrl+Y", {"ctrl+y": "redo"}, "redo", "Redo it", 6)
SAVE = Shortcut("Ctrl+S", {"ctrl+s": "save"}, "save", "Save the schedule to a file", 13)
ENTER = Shortcut("Enter", {}, "{enter}", "Open the field's list. After typing, or where it has none, done", 1)
BACK = Shortcut("Esc", {"escape": "back"}, "board", "Back to the board, with your edits as a what-if", 1)

RUN_KEYS = (
    Shortcut("← →", key_pair("left,h", "right,l", "step_run"), "run", "Previous, next run (or h l)", 1),
    ROW,
    Shortcut("PgUp PgDn", key_pair("pageup", "pagedown", "step_page"), "", "A month back, on; more or less in the other zooms"),
    Shortcut("[ ]", key_pair("left_square_bracket", "right_square_bracket", "jump"), "unusual", "Previous, next unusual run", 6),
    Shortcut("m", {"m": "manual"}, "manual", "Manual trigger: what would it read?", 3),
    GO_TO,
    NOW,
    Shortcut("e", {"e": "edit"}, "edit", "Edit the schedule (Tab: next pane)", 2),
    READING,
    Shortcut("c", {"c": "compare"}, "compare", "Compare: a second lane, on or off", 7),
    Shortcut("f", {"f": "findings"}, "findings", "Findings: what is wrong in the year ahead?", 9),
    ZOOM,
    CLOCK,
    Shortcut("y", {"y": "copy"}, "copy", "Copy the run, DAG code, a command line or a rerun", 10),
    UNDO,
    REDO,
    SAVE,
    BACK,
    *COMMON_KEYS,
)
MANUAL_KEYS = (
    Shortcut("← →", {}, "hour", "Move the trigger by an hour", 1),
    Shortcut("↑ ↓", {}, "day", "Move it by a day", 2),
    Shortcut(", .", key_pair("comma", "full_stop", "nudge"), "minute", "Move it by a minute", 6),
    Shortcut("[ ]", {}, "edge", "Move it to a window's edge", 3),
    Shortcut("v", {"v": "route"}, "route", "Choose the route and the logical date", 2),
    Shortcut("Esc", {}, "leave", "Leave manual mode", 1),
)
FORM_KEYS = (
    Shortcut("↑ ↓", {}, "field", "Previous, next field (or Tab)", 2),
    ENTER,
    Shortcut("← →", {}, "change", "Change a choice, or keep a text and move in it. Typing replaces it", 3),
    Shortcut("Esc", {}, "calendar", "Back to the calendar", 1),
)
# fmt: on

ALSO_IN_MANUAL_MODE = (GO_TO, NOW, ZOOM, CLOCK, PALETTE, HELP)
ALSO_IN_THE_FORM = (UNDO, REDO, SAVE, PALETTE)
KEYS = (*RUN_KEYS, *MANUAL_KEYS, *FORM_KEYS)
