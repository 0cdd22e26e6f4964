"""The explorer's keys."""

from dagwhen.tui.screens.keys import COMMON_KEYS, HELP, PALETTE, Key, pair

# fmt: off
ROW = Key("↑ ↓", pair("up,k", "down,j", "step_row"), "{row}", "A row back, on: a week, a month or a day (or k j)", 11)
GO_TO = Key("g", {"g": "go_to"}, "go to", "Go to an instant, a holiday or a run id", 5)
NOW = Key("t", {"t": "now"}, "", "Go to now")
ZOOM = Key("z", {"z": "zoom"}, "zoom", "Zoom: weeks, year, day", 7)
CLOCK = Key("u", {"u": "clock"}, "", "Show times in the schedule's zone, UTC or local time")
READING = Key("r", {"r": "flip_reading"}, "reading", "Flip the reading: trigger or interval", 8)
UNDO = Key("Ctrl+Z", {"ctrl+z": "undo"}, "undo", "Undo a change to the schedule", 4)
REDO = Key("Ctrl+Y", {"ctrl+y": "redo"}, "redo", "Redo it", 6)
SAVE = Key("Ctrl+S", {"ctrl+s": "save"}, "save", "Save the schedule to a file", 13)
ENTER = Key("Enter", {}, "{enter}", "Open the field's list. After typing, or where it has none, done", 1)
BACK = Key("Esc", {"escape": "back"}, "board", "Back to the board, with your edits as a what-if", 1)

RUN_KEYS = (
    Key("← →", pair("left,h", "right,l", "step_run"), "run", "Previous, next run (or h l)", 1),
    ROW,
    Key("PgUp PgDn", pair("pageup", "pagedown", "step_page"), "", "A month back, on; more or less in the other zooms"),
    Key("[ ]", pair("left_square_bracket", "right_square_bracket", "jump"), "unusual", "Previous, next unusual run", 6),
    Key("m", {"m": "manual"}, "manual", "Manual trigger: what would it read?", 3),
    GO_TO,
    NOW,
    Key("e", {"e": "edit"}, "edit", "Edit the schedule (Tab: next pane)", 2),
    READING,
    Key("c", {"c": "compare"}, "compare", "Compare: a second lane, on or off", 7),
    Key("f", {"f": "findings"}, "findings", "Findings: what is wrong in the year ahead?", 9),
    ZOOM,
    CLOCK,
    Key("y", {"y": "copy"}, "copy", "Copy the run, DAG code, a command line or a rerun", 10),
    UNDO,
    REDO,
    SAVE,
    BACK,
    *COMMON_KEYS,
)
MANUAL_KEYS = (
    Key("← →", {}, "hour", "Move the trigger by an hour", 1),
    Key("↑ ↓", {}, "day", "Move it by a day", 2),
    Key(", .", pair("comma", "full_stop", "nudge"), "minute", "Move it by a minute", 6),
    Key("[ ]", {}, "edge", "Move it to a window's edge", 3),
    Key("v", {"v": "route"}, "route", "Choose the route and the logical date", 2),
    Key("Esc", {}, "leave", "Leave manual mode", 1),
)
FORM_KEYS = (
    Key("↑ ↓", {}, "field", "Previous, next field (or Tab)", 2),
    ENTER,
    Key("← →", {}, "change", "Change a choice, or keep a text and move in it. Typing replaces it", 3),
    Key("Esc", {}, "calendar", "Back to the calendar", 1),
)
# fmt: on

ALSO_IN_MANUAL_MODE = (GO_TO, NOW, ZOOM, CLOCK, PALETTE, HELP)
ALSO_IN_THE_FORM = (UNDO, REDO, SAVE, PALETTE)
KEYS = (*RUN_KEYS, *MANUAL_KEYS, *FORM_KEYS)
