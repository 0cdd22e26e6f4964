"""Every state has a glyph as well as a colour."""

from dagwhen.engine.notes.codes import Severity

SEVERITY_GLYPHS = {Severity.ERROR: "✖", Severity.WARNING: "⚠", Severity.INFO: "•"}

RUN = "●"
RUNS = "◉"
MISSED_RUN = "○"
DOTS = (RUN, RUNS, MISSED_RUN)
WINDOW = "━"
MISSED_WINDOW = "╌"
WEEKEND = "░"
HOLIDAY = "▒"
SLIM_HOLIDAY = "═"
SELECTED = "█"
WINDOW_END = "╸"
TIED_END = "┯"
TIE = "┄"
MOVED_FROM = "◌"
OPEN = "─"
GAP = "┈"
STALL = "✖"
CLOSED = "✕"
EARLY = "½"
UNKNOWN = "?"
LOGICAL_DATE = "◆"
NOW = "▼"
NOW_BELOW = "▴"
MONTH_EDGE = "▎"
MANUAL = "▲"
ASKED = "△"
DENSITY = "▁▂▃▄▅▆▇"
TIMES = "×"
