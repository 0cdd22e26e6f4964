"""The symbols on screen. Every state has one, so that colour is never the only sign."""

from dagwhen.engine.history.runs import Outcome
from dagwhen.engine.rules.rule import Severity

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
CONNECTED_END = "┯"
CONNECTOR = "┄"
MOVED_FROM = "◌"
OPEN = "─"
OPENS, CLOSES = "├", "┤"
OPEN_ROW = "┃"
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
TYPED_TIME = "△"
DENSITY = "▁▂▃▄▅▆▇"
BROKEN = "↯"
OK = "✓"
DUE = "»"
TIMES = "×"
OUTAGE = "░"
LATE = "!"
NO_RUN = "·"
SOME_MISSED = "◐"
OUTCOME_GLYPHS = {
    Outcome.SUCCESS: OK,
    Outcome.FAILED: "✖",
    Outcome.RUNNING: "▶",
    Outcome.QUEUED: "▷",
    Outcome.MISSED: MISSED_RUN,
}
RUN_MARKS = (*DOTS, *OUTCOME_GLYPHS.values(), LATE, NO_RUN, SOME_MISSED)
