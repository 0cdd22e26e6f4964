"""The board's keyboard shortcuts, and the symbols that its help explains."""

from dagwhen.tui.widgets.keys import COMMON_KEYS, OPEN, Shortcut, key_pair

# fmt: off
SPAN = Shortcut("← →", key_pair("left", "right", "step_span"), "{zoom}", "Previous or next day, week or month", 2)
OPEN_ROW = Shortcut("Enter", {"enter": "explore"}, "open", "Open the DAG in the explorer, to try a what-if", 1)
LINKS = Shortcut("l", {"l": "links"}, "links", "Show only the DAGs linked to this one, and their waits", 2)
BACK = Shortcut("Esc", {"escape": "back"}, "{back}", "Put the time cursor away, or show all DAGs again", 1)
RESET = Shortcut("r", {"r": "reset"}, "{reset}", "Reset this DAG's what-if. If it has none, reset them all", 1)
UNDO = Shortcut("Ctrl+Z", {"ctrl+z": "step_history(-1)"}, "undo", "Undo a what-if or a reset", 1)
REDO = Shortcut("Ctrl+Y", {"ctrl+y": "step_history(1)"}, "redo", "Redo a what-if or a reset", 6)
SAVE = Shortcut("Ctrl+S", {"ctrl+s": "save"}, "save", "Save what-ifs to their schedule files", 3)
COPY = Shortcut("y", {"y": "copy_fix(False)"}, "copy fix", "Copy the fix for this DAG's finding", 3)
COPY_ALL = Shortcut("Y", {"Y": "copy_fix(True)"}, "", "Copy the commands that make good every missed or failed run")
EDIT = Shortcut("e", {"e": "edit"}, "edit", "Open the DAG's file, or the line of its finding, in $EDITOR", 7)
FREQUENT = Shortcut("x", {"x": "frequent"}, "{frequent}", "Count DAGs that run hourly or more in the load, or not", 8)
REFRESH = Shortcut("Ctrl+R", {"ctrl+r": "refresh"}, "refresh", "Load the history again now", 9)

KEYS = (
    Shortcut("↑ ↓", key_pair("up,k", "down,j", "step_row"), "DAG", "Previous or next DAG (or k j)", 9),
    Shortcut("PgUp PgDn", key_pair("pageup", "pagedown", "step_page"), "", "Previous or next page of DAGs"),
    Shortcut("Home End", key_pair("home", "end", "to_end"), "", "First or last DAG"),
    SPAN,
    Shortcut(", .", key_pair("comma,shift+left", "full_stop,shift+right", "step_cursor"), "time",
             "Move the time cursor, which lists what runs then (or Shift+← →)", 3),
    Shortcut("/", {"slash": "filter"}, "filter", "Filter by name, tag, owner, schedule, file or finding", 2),
    OPEN_ROW,
    LINKS,
    BACK,
    Shortcut("- +", key_pair("minus", "plus,equals_sign", "shift_schedule"), "move 1h",
             "What if this DAG ran an hour earlier, or later?", 5),
    RESET,
    UNDO,
    REDO,
    COPY,
    COPY_ALL,
    EDIT,
    Shortcut("n", {"n": "quiet_slots"}, "quiet slots", "Find the quietest times of day for a new job", 4),
    FREQUENT,
    Shortcut("s", {"s": "sort"}, "sort", "Sort by worst finding, name or next run", 6),
    Shortcut("f", {"f": "findings"}, "findings", "Findings: what went wrong, and what will?", 5),
    Shortcut("z", {"z": "zoom"}, "zoom", "Zoom: day, week, month", 3),
    Shortcut("g", {"g": "go_to"}, "go to", "Go to a date, a time or a holiday", 7),
    Shortcut("t", {"t": "today"}, "today", "Go to today", 8),
    Shortcut("u", {"u": "next_zone"}, "", "Show times in the project's zone, this DAG's, UTC or local time"),
    REFRESH,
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
    ("━━●", "A predicted run, from its start to its end. It is only a dot if its duration is not known."),
    ("✓ ✖ ○", "A run succeeded; it failed, or will; it was missed, or will be skipped"),
    ("▶ ▷", "A run is running, and is expected to end here; it is queued"),
    ("┄┄━━", "A run waits for a sensor, or for its turn, and then works"),
    ("┃ !", "A deadline; a run that ends after it"),
    ("══", "The runs that decide when the selected DAG is ready"),
    ("·", "A run that was due here, and ran on a later day"),
    ("◉ •••", "Several runs in one cell; more runs than there are cells"),
    ("░░", "Runs were due, and no DAG started one"),
    ("✖ ⚠ ?", "Before a name: it has an error, it has a warning, its schedule is unresolved"),
    ("↑ ↓", "Before a name: the selected DAG waits for it; it waits for the selected DAG"),
    ("* ↯", "It has a what-if; a what-if breaks one of its sensors, or makes it late"),
    ("◦┄┄╯", "Under l: a sensor, from the upstream run to the run that waits for it"),
    ("▼ △", "Now; the time cursor"),
)
