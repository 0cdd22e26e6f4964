"""The table of runs near the cursor, which is shown under the calendar on large screens."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from dagwhen.engine.prediction import Prediction
from dagwhen.engine.rules.calendars import EarlyClose, HolidayStretch, MovedRun
from dagwhen.engine.rules.checker import run_notes
from dagwhen.engine.rules.clocks import DsNotLocalDate
from dagwhen.engine.rules.registry import RULES_BY_CODE
from dagwhen.engine.rules.rule import Severity
from dagwhen.engine.rules.windows import EmptyWindow, NotCaughtUp
from dagwhen.engine.text import printable
from dagwhen.engine.timeline import ScheduledRun
from dagwhen.engine.times.formatting import ds_of, format_duration, iso_day
from dagwhen.engine.times.instants import MINUTE, Instant
from dagwhen.engine.times.zones import Zone
from dagwhen.engine.timetables.run_info import Window
from dagwhen.tui.explorer.calendar.outcome_marks import outcome_mark
from dagwhen.tui.explorer.outcome_details import outcome_words, rounded_duration
from dagwhen.tui.explorer.run_details import is_overdue
from dagwhen.tui.explorer.view import ExplorerView, PaneSize
from dagwhen.tui.widgets import glyphs
from dagwhen.tui.widgets.formatting import format_moment
from dagwhen.tui.widgets.styled_text import SEVERITY_STYLES, StyledLine, StyleName, TextSpan, shortened
from dagwhen.tui.widgets.time_axis import divider

if TYPE_CHECKING:
    from dagwhen.engine.queries.dag_outcomes import RunOutcome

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
_NOTES_WIDTH, _OUTCOME_WIDTH = 15, 10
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
    due: Instant
    values: tuple[str, ...]
    notes: str
    style: StyleName
    is_selected: bool = False
    is_absent: bool = False  # Airflow may never have created it.


def table_height(room: PaneSize) -> int:
    fits = any(room.width >= width and room.height >= height for width, height in _MIN_PANE_SIZES)
    return min(room.height // 4 + 1, _MAX_HEIGHT) if fits else 0


def run_table(view: ExplorerView, height: int) -> list[tuple[StyledLine, Instant | None]]:
    """Exactly `height` lines, each paired with the time when its run is due, if it has one."""
    width, size = view.calendar_size.width, height - 3
    rows = _rows(view, size)
    renamed = {"Trade date": view.prediction.settings.kind.date_label, "Created": "Due" if view.outcomes else "Created"}
    headings = tuple(renamed.get(each, each) for each in _HEADINGS)
    widths = _widths(rows, headings, width - _OUTCOME_WIDTH * bool(view.outcomes))
    title = "Runs of A" if view.second else "Runs"
    header = _line(_RunTableRow(0, headings, "Notes", StyleName.MUTED), widths, width, StyleName.MUTED, None)
    lines: list[tuple[StyledLine, Instant | None]] = [
        ((), None),
        (divider(title if rows else "No runs", width), None),
        (header if rows else (), None),
    ]
    for row in rows:
        chosen = row.is_selected and not view.trigger
        style = StyleName.STRONG if chosen else StyleName.MUTED if row.is_absent else StyleName.PLAIN
        lines.append((_line(row, widths, width, style, StyleName.ROW_SHADE if chosen else None), row.due))
    return lines + [((), None)] * (size - len(rows))


def _rows(view: ExplorerView, size: int) -> list[_RunTableRow]:
    """The schedule's runs near the cursor, and any other runs among them."""
    runs = _runs_around_cursor(view, size)
    rows = [_scheduled_row(view, run) for run in runs]
    if view.outcomes is None or not (others := view.outcomes.others).runs:
        return rows
    timeline, middle = view.prediction.timeline, others.count_before(view.at)
    before, after = (timeline.run(runs[0].position - 1), timeline.run(runs[-1].position + 1)) if runs else (None, None)
    for run in others.runs[max(middle - size, 0) : middle + size]:
        if (before is None or before.run_after <= run.due) and (after is None or run.due < after.run_after):
            rows.append(_other_row(view, run))
    rows.sort(key=lambda row: row.due)
    selected = next((at for at, row in enumerate(rows) if row.is_selected), 0)
    return rows[max(min(selected - size // 2, len(rows) - size), 0) :][:size]


def _scheduled_row(view: ExplorerView, run: ScheduledRun) -> _RunTableRow:
    prediction, outcomes = view.prediction, view.outcomes
    row = _row(prediction, run, view.zone, view.has_history)._replace(is_selected=run == view.run)
    if outcomes is None:
        return row._replace(is_absent=prediction.timeline.was_missed(run))
    if outcome := outcomes.of(run):
        return _with_outcome(row, outcome, view.zone)
    return row._replace(is_absent=outcomes.lacks(prediction.timeline, run))


def _other_row(view: ExplorerView, run: RunOutcome) -> _RunTableRow:
    date = run.as_dag_run.logical_date
    window = _window_values(run.window, view.zone) if run.window else ("", "", "")
    values = "", format_moment(run.due // MINUTE * MINUTE, view.zone), *window, "" if date is None else ds_of(date), ""
    notes = "off this schedule" if run.run_type == "scheduled" else ""
    return _with_outcome(_RunTableRow(run.due, values, notes, StyleName.MUTED, run is view.other_run), run, view.zone)


def _with_outcome(row: _RunTableRow, run: RunOutcome, zone: Zone) -> _RunTableRow:
    glyph, style, _ = outcome_mark(run)
    words, real, simulated = outcome_words(run), run.real, run.forecast
    if glyph == glyphs.OK and real and real.started is not None and real.ended is not None:
        words = f"took {rounded_duration(real.ended - real.started)}"
    elif not words and simulated and simulated.ended is not None and simulated.ended > run.due:
        words = f"ends {format_moment(simulated.ended // MINUTE * MINUTE, zone, '{clock}')}"
    run_type = "" if run.run_type == "scheduled" else printable(run.run_type.replace("_", " "))
    notes = ", ".join(filter(None, (words and f"{glyph} {words}", run_type, row.notes)))
    return row._replace(notes=notes, style=row.style if glyph == glyphs.RUN else style)


def _window_values(window: Window, zone: Zone) -> tuple[str, str, str]:
    if window.start == window.end:
        return "", "", "empty"
    return (
        format_moment(window.start, zone),
        format_moment(window.end, zone),
        format_duration(window.end - window.start),
    )


def _runs_around_cursor(view: ExplorerView, size: int) -> list[ScheduledRun]:
    """The table scrolls a page at a time, so that most key presses repaint only two of its lines."""
    timeline, stride = view.prediction.timeline, size - 2 * _CONTEXT
    if (run := view.run or timeline.nearest(view.at)) is None:
        return []
    first = (run.position - 1) // stride * stride + 1 - _CONTEXT
    first = next(position for position in range(first, run.position + 1) if timeline.run(position))
    return list(timeline.runs(first, first + size))


@lru_cache(maxsize=128)
def _row(prediction: Prediction, run: ScheduledRun, zone: Zone, has_history: bool) -> _RunTableRow:
    hidden = _HIDDEN_CODES | {NotCaughtUp.code} if has_history else _HIDDEN_CODES
    codes = [code for code in run_notes(prediction).codes(run) if code not in hidden]
    worst = min((RULES_BY_CODE[code].severity for code in codes), key=lambda each: each.rank, default=Severity.INFO)
    style = StyleName.MUTED if worst is Severity.INFO else SEVERITY_STYLES[worst]
    if worst is Severity.INFO and {HolidayStretch.code, EarlyClose.code, MovedRun.code} & set(codes):
        style = StyleName.WARNING
    trade_date = prediction.trade_date(run.end)
    values = (
        "" if has_history else f"{run.number:,}" if run.number else "–",
        format_moment(run.run_after, zone),
        *_window_values(run.window, zone),
        prediction.ds(run),
        prediction.settings.kind.partition_key(run.run_after) or "" if trade_date is None else iso_day(trade_date),
    )
    notes = ", ".join(_NOTE_LABELS.get(code, code.replace("-", " ")) for code in codes)
    if is_overdue(prediction, run) and not has_history:
        notes = f"{glyphs.DUE} {notes or 'overdue'}"
    return _RunTableRow(run.run_after, values, notes, style)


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
