"""The one list of keys, from which the bindings, the footer, the help and the palette are made."""

from enum import Flag, auto
from typing import NamedTuple

from textual.binding import Binding, BindingType


class Mode(Flag):
    RUNS = auto()
    MANUAL = auto()
    FORM = auto()
    CALENDAR = RUNS | MANUAL


class Key(NamedTuple):
    shown: str
    actions: dict[str, str]  # Textual's key names, and what each runs.
    brief: str  # For the footer.
    help: str
    mode: Mode = Mode.CALENDAR
    rank: int = 0  # A narrow footer keeps the lowest. 0 is never in it.


def _pair(back: str, on: str, action: str) -> dict[str, str]:
    return {back: f"{action}(-1)", on: f"{action}(1)"}


# fmt: off
KEYS = (
    Key("← →", _pair("left,h", "right,l", "step_run"), "run", "Previous, next run (or h l)", Mode.RUNS, 1),
    Key("↑ ↓", _pair("up,k", "down,j", "step_row"), "{row}", "A row back, on: a week, a month or an hour (or k j)",
        Mode.RUNS, 11),
    Key("PgUp PgDn", _pair("pageup", "pagedown", "step_page"), "", "A month back, on; a year or a day in those zooms"),
    Key("[ ]", _pair("left_square_bracket", "right_square_bracket", "jump"), "unusual", "Previous, next unusual run",
        Mode.RUNS, 2),
    Key("← →", {}, "hour", "Move the trigger by an hour", Mode.MANUAL, 1),
    Key("↑ ↓", {}, "day", "Move it by a day", Mode.MANUAL, 2),
    Key(", .", _pair("comma", "full_stop", "nudge"), "minute", "Move it by a minute", Mode.MANUAL, 6),
    Key("[ ]", {}, "edge", "Move it to a window's edge", Mode.MANUAL, 3),
    Key("v", {"v": "route"}, "route", "Choose the route and the logical date", Mode.MANUAL, 2),
    Key("Esc", {"escape": "leave"}, "leave", "Leave manual mode", Mode.MANUAL, 1),
    Key("m", {"m": "manual"}, "manual", "Manual trigger: what would it read?", Mode.RUNS, 3),
    Key("g", {"g": "go_to"}, "go to", "Go to an instant, and the run that reads it", rank=5),
    Key("t", {"t": "now"}, "", "Go to now"),
    Key("e", {"e": "edit"}, "edit", "Edit the timetable (Tab: next pane)", Mode.RUNS, 4),
    Key("r", {"r": "flip_reading"}, "reading", "Flip the reading: trigger or interval", Mode.RUNS, 8),
    Key("c", {"c": "compare"}, "compare", "Compare: a second lane, on or off", Mode.RUNS, 7),
    Key("f", {"f": "findings"}, "findings", "Findings: what is wrong in the year ahead?", Mode.RUNS, 9),
    Key("z", {"z": "zoom"}, "zoom", "Zoom: weeks, year, day", rank=7),
    Key("u", {"u": "clock"}, "", "Show times in the schedule's zone, UTC or local time"),
    Key("y", {"y": "copy"}, "copy", "Copy the run, DAG code, a command line or a rerun", Mode.RUNS, 10),
    Key("o", {"o": "open"}, "open", "Open a DAG file, a schedule file or a folder", Mode.RUNS, 12),
    Key("Ctrl+S", {"ctrl+s": "save"}, "save", "Save the schedule to a file", Mode.CALENDAR | Mode.FORM),
    Key("Tab ↑ ↓", {}, "field", "Previous, next field", Mode.FORM, 1),
    Key("← →", {}, "choose, complete", "Change a choice, or take the completion", Mode.FORM, 2),
    Key("Esc Enter", {}, "back to the calendar", "Back to the calendar", Mode.FORM, 1),
    Key("Ctrl+P", {}, "", "Palette: examples, themes and every command", Mode.CALENDAR | Mode.FORM),
    Key("?", {"question_mark": "help"}, "help", "Help", rank=1),
    Key("q", {"q": "close"}, "quit", "Quit (Ctrl+Q anywhere)", Mode.RUNS, 1),
)
# fmt: on

# With priority, a key has done its work before the next is read, so fast typing reaches the box it opens.
BINDINGS: list[BindingType] = [
    Binding(names, action, key.help, show=False, priority=True) for key in KEYS for names, action in key.actions.items()
]
ACTIONS = {action.partition("(")[0] for key in KEYS for action in key.actions.values()}
CHOICE_STEPS = {"left": -1, "right": 1, "space": 1}
