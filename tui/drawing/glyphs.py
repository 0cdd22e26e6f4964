"""Every state has a glyph as well as a colour."""

from dagwhen.engine.notes.codes import Severity

SEVERITY_GLYPHS = {Severity.ERROR: "✖", Severity.WARNING: "⚠", Severity.INFO: "•"}

RUN = "●"
RUNS = "◉"
MISSED_RUN = "○"
WINDOW = "━"
MISSED_WINDOW = "╌"
WEEKEND = "░"
HOLIDAY = "█"
GAP = "┈"
STALL = "✖"
CLOSED = "✕"
EARLY = "½"
UNKNOWN = "?"
LOGICAL_DATE = "◆"
NOW = "▼"
MANUAL = "▲"
ASKED = "△"
DENSITY = "▁▂▃▄▅▆▇"
TIMES = "×"
