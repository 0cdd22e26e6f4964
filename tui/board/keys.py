"""The board's keyboard shortcuts, and the symbols that its help explains."""

from dagwhen.tui.widgets.keys import COMMON_KEYS, OPEN, Shortcut, key_pair

# fmt: off
SPAN = Shortcut("← →", key_pair("left", "right", "step_span"), "{zoom}", "Previous or next day, week or month", 2)
OPEN_ROW = Shortcut("Enter", {"enter": "explore"}, "open", "Open the DAG in the explorer, to try a what-if", 1)
LINKS = Shortcut("l", {"l": "links"}, "links", "Show only the DAGs linked to this one, and their waits", 2)
BACK = Shortcut("Esc", {"escape": "back"}, "all DAGs", "Show all DAGs again", 1)
RESET = Shortcut("r", {"r": "reset"}, "{reset}", "Reset this DAG's what-if. If it has none, reset them all", 1)
UNDO = Shortcut("Ctrl+Z", {"ctrl+z": "step_history(-1)"}, "undo", "Undo a what-if or a reset", 1)
REDO = Shortcut("Ctrl+Y", {"ctrl+y": "step_history(1)"}, "redo", "Redo a what-if or a reset", 6)
SAVE = Shortcut("Ctrl+S", {"ctrl+s": "save"}, "save", "Save what-ifs to their schedule files", 3)

KEYS = (
    Shortcut("↑ ↓", key_pair("up,k", "down,j", "step_row"), "DAG", "Previous or next DAG (or k j)", 7),
    Shortcut("PgUp PgDn", key_pair("pageup", "pagedown", "step_page"), "", "Previous or next page of DAGs"),
    Shortcut("Home End", key_pair("home", "end", "to_end"), "", "First or last DAG"),
    SPAN,
    Shortcut("/", {"slash": "filter"}, "filter", "Filter by name, schedule, file or finding", 2),
    OPEN_ROW,
    LINKS,
    BACK,
    RESET,
    UNDO,
    REDO,
    Shortcut("s", {"s": "sort"}, "sort", "Sort by next run, name or worst finding", 4),
    Shortcut("f", {"f": "findings"}, "findings", "Findings: what is wrong in the year ahead?", 5),
    Shortcut("z", {"z": "zoom"}, "zoom", "Zoom: day, week, month", 3),
    Shortcut("g", {"g": "go_to"}, "go to", "Go to a date, a time or a holiday", 6),
    Shortcut("t", {"t": "today"}, "today", "Go to today", 8),
    Shortcut("u", {"u": "next_zone"}, "", "Show times in the project's zone, this DAG's, UTC or local time"),
    SAVE,
    # The footer already says "open" for Enter.
    *(key._replace(footer_priority=0) if key is OPEN else key for key in COMMON_KEYS),
)
FILTER_KEYS = (
    Shortcut("↑ ↓", {}, "DAG", "Previous or next DAG", 2),
    Shortcut("Enter", {}, "keep the filter", "Keep the filter, and go back to the rows", 1),
    Shortcut("Esc", {}, "clear it", "Clear the filter", 1),
)
# fmt: on

GLYPHS = (
    ("━━●", "The window that a run reads, and the moment it is created"),
    ("◉ •••", "Several runs in one cell; more runs than there are cells"),
    ("━━✖", "A run whose sensor waits for a run that does not exist"),
    ("✖ ⚠ ?", "Before a name: it has an error, it has a warning, its schedule is unresolved"),
    ("↑ ↓", "Before a name: the selected DAG waits for it; it waits for the selected DAG"),
    ("* ↯", "It has a what-if; a what-if breaks one of its sensors"),
    ("╰┄┄╮", "A sensor's wait, from the upstream run to the waiting run"),
    ("▼ △", "Now; a time that you typed"),
)
