"""The board's keys."""

from dagwhen.tui.widgets.keys import COMMON_KEYS, OPEN, Shortcut, key_pair

# fmt: off
SPAN = Shortcut("← →", key_pair("left", "right", "step_span"), "{zoom}", "Previous, next day, week or month", 2)
OPEN_ROW = Shortcut("Enter", {"enter": "explore"}, "open", "Open the DAG in the explorer, where an edit is a what-if", 1)
LINKS = Shortcut("l", {"l": "links"}, "links", "Links: only the DAGs that this one is linked to, with each wait drawn", 2)
BACK = Shortcut("Esc", {"escape": "back"}, "all DAGs", "Leave the links, or clear the filter", 1)
RESET = Shortcut("r", {"r": "reset"}, "{reset}", "Reset this DAG's what-if. On any other row, reset them all", 1)
UNDO = Shortcut("Ctrl+Z", {"ctrl+z": "step_history(-1)"}, "undo", "Undo a what-if, or a reset", 4)
REDO = Shortcut("Ctrl+Y", {"ctrl+y": "step_history(1)"}, "redo", "Redo it", 6)
SAVE = Shortcut("Ctrl+S", {"ctrl+s": "save"}, "save", "Save the what-ifs on a schedule file's schedules", 3)

KEYS = (
    Shortcut("↑ ↓", key_pair("up,k", "down,j", "step_row"), "DAG", "Previous, next DAG (or k j)", 7),
    Shortcut("PgUp PgDn", key_pair("pageup", "pagedown", "step_page"), "", "A page of DAGs back, on"),
    Shortcut("Home End", key_pair("home", "end", "to_end"), "", "The first, the last DAG"),
    SPAN,
    Shortcut("/", {"slash": "filter"}, "filter", "Filter by name; or else by schedule, file or finding", 2),
    OPEN_ROW,
    LINKS,
    BACK,
    RESET,
    UNDO,
    REDO,
    Shortcut("s", {"s": "sort"}, "sort", "Sort by next run, name or worst finding", 4),
    Shortcut("f", {"f": "findings"}, "findings", "Findings: what is wrong in the year ahead?", 5),
    Shortcut("z", {"z": "zoom"}, "zoom", "Zoom: day, week, month", 3),
    Shortcut("g", {"g": "go_to"}, "go to", "Go to a date, an instant or a holiday", 6),
    Shortcut("t", {"t": "today"}, "today", "Go to today", 8),
    Shortcut("u", {"u": "clock"}, "", "Show times in most DAGs' zone, this DAG's, UTC or local time"),
    SAVE,
    *(key._replace(rank=0) if key is OPEN else key for key in COMMON_KEYS),  # One "open" is enough for the footer.
)
FILTER_KEYS = (
    Shortcut("↑ ↓", {}, "DAG", "Previous, next DAG", 2),
    Shortcut("Enter", {}, "keep the filter", "Keep the filter, and go back to the rows", 1),
    Shortcut("Esc", {}, "clear it", "Clear the filter", 1),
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
