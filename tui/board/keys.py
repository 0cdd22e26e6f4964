"""The board's keys."""

from dagwhen.tui.screens.keys import COMMON_KEYS, OPEN, Key, pair

# fmt: off
SPAN = Key("← →", pair("left", "right", "step_span"), "{zoom}", "Previous, next day, week or month", 2)
OPEN_ROW = Key("Enter", {"enter": "explore"}, "open", "Open the DAG in the explorer, where an edit is a what-if", 1)
LINKS = Key("l", {"l": "links"}, "links", "Links: only the DAGs that this one is linked to, with each wait drawn", 2)
BACK = Key("Esc", {"escape": "back"}, "all DAGs", "Leave the links, or clear the filter", 1)
RESET = Key("r", {"r": "reset"}, "{reset}", "Reset this DAG's what-if. On any other row, reset them all", 1)
UNDO = Key("Ctrl+Z", {"ctrl+z": "step_history(-1)"}, "undo", "Undo a what-if, or a reset", 4)
REDO = Key("Ctrl+Y", {"ctrl+y": "step_history(1)"}, "redo", "Redo it", 6)
SAVE = Key("Ctrl+S", {"ctrl+s": "save"}, "save", "Save the what-ifs on a schedule file's schedules", 3)

KEYS = (
    Key("↑ ↓", pair("up,k", "down,j", "step_row"), "DAG", "Previous, next DAG (or k j)", 7),
    Key("PgUp PgDn", pair("pageup", "pagedown", "step_page"), "", "A page of DAGs back, on"),
    Key("Home End", pair("home", "end", "to_end"), "", "The first, the last DAG"),
    SPAN,
    Key("/", {"slash": "filter"}, "filter", "Filter by name; or else by schedule, file or finding", 2),
    OPEN_ROW,
    LINKS,
    BACK,
    RESET,
    UNDO,
    REDO,
    Key("s", {"s": "sort"}, "sort", "Sort by next run, name or worst finding", 4),
    Key("f", {"f": "findings"}, "findings", "Findings: what is wrong in the year ahead?", 5),
    Key("z", {"z": "zoom"}, "zoom", "Zoom: day, week, month", 3),
    Key("g", {"g": "go_to"}, "go to", "Go to a date, an instant or a holiday", 6),
    Key("t", {"t": "today"}, "today", "Go to today", 8),
    Key("u", {"u": "clock"}, "", "Show times in most DAGs' zone, this DAG's, UTC or local time"),
    SAVE,
    *(key._replace(rank=0) if key is OPEN else key for key in COMMON_KEYS),  # One "open" is enough for the footer.
)
FILTER_KEYS = (
    Key("↑ ↓", {}, "DAG", "Previous, next DAG", 2),
    Key("Enter", {}, "keep the filter", "Keep the filter, and go back to the rows", 1),
    Key("Esc", {}, "clear it", "Clear the filter", 1),
)
# fmt: on

GLYPHS = (
    ("━━●", "The window that a run reads, and the moment it is created"),
    ("◉ •••", "Several runs in one cell; more runs than there are cells"),
    ("━━✖", "A run with a sensor that waits in vain"),
    ("✖ ⚠ ?", "Before a name: it has an error, it has a warning, its schedule is unresolved"),
    ("↑ ↓", "Before a name: the selected DAG waits for it; it waits for the selected DAG"),
    ("* ↯", "It has a what-if; a what-if breaks one of its sensors"),
    ("╰┄┄╮", "A wait, from the run that is asked for to the run that asks"),
    ("▼ △", "Now, and an instant you typed"),
)
