"""The table of runs near the cursor, which is shown under the calendar on large screens."""

from functools import lru_cache
from typing import NamedTuple

from dagwhen.engine.prediction import Prediction
from dagwhen.engine.rules.calendars import EarlyClose, HolidayStretch, MovedRun
from dagwhen.engine.rules.checker import run_notes
from dagwhen.engine.rules.clocks import DsNotLocalDate
from dagwhen.engine.rules.registry import RULES_BY_CODE
from dagwhen.engine.rules.rule import Severity
from dagwhen.engine.rules.windows import EmptyWindow
from dagwhen.engine.timeline import ScheduledRun
from dagwhen.engine.times.formatting import format_duration, iso_day
from dagwhen.engine.times.zones import Zone
from dagwhen.tui.explorer.run_details import is_overdue
from dagwhen.tui.explorer.view import ExplorerView, PaneSize
from dagwhen.tui.widgets import glyphs
from dagwhen.tui.widgets.formatting import format_moment
from dagwhen.tui.widgets.styled_text import SEVERITY_STYLES, StyledLine, StyleName, TextSpan, shortened
from dagwhen.tui.widgets.time_axis import divider

_MIN_PANE_SIZES = PaneSize(96, 28), PaneSize(64, 44)
_MAX_HEIGHT = 14
_CONTEXT = 1  # The number of runs kept visible on each side of the selected one.
_HEADINGS = ("Run", "Created", "Reads from", "up to", "Length", "ds", "Trade date")
_COLUMN_PRIORITY = (
    "Created",
    "Run",
    "Length",
    "ds",
    "Trade date",
    "Reads from",
    "up to",
)  # "up to" is last because it usually equals "Created".
_NOTES_WIDTH = 15
_NOTE_LABELS = {  # Other codes read well enough without their hyphens.
    "holiday-stretch": "holiday",
    "weekend-stretch": "weekend",
    "closed-day": "on a closed day",
    "mid-session": "market still open",
    "moved": "moved from a closed day",
    "not-caught-up": "skipped if paused",
    "calendar-ends": "holiday data ends",
    "no-tasks": "runs no task",
    "gap": "after a gap",
    "overlap": "overlaps the previous run",
    "stall": "last run before a stall",
}
_HIDDEN_CODES = frozenset(
    {EmptyWindow.code, DsNotLocalDate.code}
)  # Every run would have these notes, and the columns already show the same facts.


class _RunTableRow(NamedTuple):
    values: tuple[str, ...]
    notes: str
    style: StyleName


def table_height(room: PaneSize) -> int:
    fits = any(room.width >= width and room.height >= height for width, height in _MIN_PANE_SIZES)
    return min(room.height // 4 + 1, _MAX_HEIGHT) if fits else 0


def run_table(view: ExplorerView, height: int) -> list[tuple[StyledLine, ScheduledRun | None]]:
    """Exactly `height` lines, each paired with its run, if it has one."""
    width, size = view.calendar_size.width, height - 3
    runs = _runs_around_cursor(view, size)
    rows = [_row(view.prediction, run, view.zone) for run in runs]
    headings = (*_HEADINGS[:-1], view.prediction.settings.kind.date_label)
    widths = _widths(rows, headings, width)
    title = "Runs of A" if view.second else "Runs"
    lines: list[tuple[StyledLine, ScheduledRun | None]] = [
        ((), None),
        (divider(title if runs else "No runs", width), None),
        (
            _line(_RunTableRow(headings, "Notes", StyleName.MUTED), widths, width, StyleName.MUTED, None)
            if runs
            else (),
            None,
        ),
    ]
    for run, row in zip(runs, rows, strict=True):
        chosen = run == view.run and not view.trigger
        style = (
            StyleName.STRONG
            if chosen
            else StyleName.MUTED
            if view.prediction.timeline.was_missed(run)
            else StyleName.PLAIN
        )
        lines.append((_line(row, widths, width, style, StyleName.ROW_SHADE if chosen else None), run))
    return lines + [((), None)] * (size - len(runs))


def _runs_around_cursor(view: ExplorerView, size: int) -> list[ScheduledRun]:
    """The table scrolls a page at a time, so that most key presses repaint only two of its lines."""
    if view.run is None:
        return []
    timeline, stride = view.prediction.timeline, size - 2 * _CONTEXT
    first = (view.run.position - 1) // stride * stride + 1 - _CONTEXT
    first = next(position for position in range(first, view.run.position + 1) if timeline.run(position))
    return list(timeline.runs(first, first + size))


@lru_cache(maxsize=128)
def _row(prediction: Prediction, run: ScheduledRun, zone: Zone) -> _RunTableRow:
    codes = [code for code in run_notes(prediction).codes(run) if code not in _HIDDEN_CODES]
    worst = min((RULES_BY_CODE[code].severity for code in codes), key=lambda each: each.rank, default=Severity.INFO)
    style = StyleName.MUTED if worst is Severity.INFO else SEVERITY_STYLES[worst]
    if worst is Severity.INFO and {HolidayStretch.code, EarlyClose.code, MovedRun.code} & set(codes):
        style = StyleName.WARNING
    window = format_moment(run.start, zone), format_moment(run.end, zone), format_duration(run.end - run.start)
    trade_date = prediction.trade_date(run.end)
    values = (
        f"{run.number:,}" if run.number else "–",
        format_moment(run.run_after, zone),
        *(window if run.start < run.end else ("", "", "empty")),
        prediction.ds(run),
        prediction.settings.kind.partition_key(run.run_after) or "" if trade_date is None else iso_day(trade_date),
    )
    notes = ", ".join(_NOTE_LABELS.get(code, code.replace("-", " ")) for code in codes)
    return _RunTableRow(values, f"{glyphs.DUE} {notes or 'overdue'}" if is_overdue(prediction, run) else notes, style)


def _widths(rows: list[_RunTableRow], headings: tuple[str, ...], room: int) -> list[int]:
    """The width of each column: 0 if it is empty or does not fit."""
    widths, room = [0] * len(_HEADINGS), room - 2 - _NOTES_WIDTH
    delayed = any(row.values[_HEADINGS.index("up to")] != row.values[_HEADINGS.index("Created")] for row in rows)
    for heading in _COLUMN_PRIORITY if delayed else _COLUMN_PRIORITY[:-1]:
        at = _HEADINGS.index(heading)
        widest = max((len(row.values[at]) for row in rows), default=0)
        if widest and (room := room - (width := max(widest, len(headings[at]))) - 2) >= 0:
            widths[at] = width
    return widths


def _line(row: _RunTableRow, widths: list[int], room: int, style: StyleName, shade: StyleName | None) -> StyledLine:
    text = "▸ " if shade else "  "
    for heading, value, width in zip(_HEADINGS, row.values, widths, strict=True):
        if width:
            text += (value.rjust(width) if heading in ("Run", "Length") else value.ljust(width)) + "  "
    room -= len(text)
    return TextSpan(text, style, shade), TextSpan(shortened(row.notes, room).ljust(room), row.style, shade)
