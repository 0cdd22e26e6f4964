"""Assembles the explorer's inspector text, for one run or a comparison of two, and fits it to the pane."""

from collections import Counter
from typing import NamedTuple

from dagwhen.engine.prediction import Prediction
from dagwhen.engine.queries.compare import code_to_keep_schedule
from dagwhen.engine.rules.checker import schedule_notes, switch_notes
from dagwhen.engine.rules.rule import Severity
from dagwhen.engine.switch_over import switch_over
from dagwhen.engine.text import counted, listed, printable
from dagwhen.engine.timeline import ScheduledRun
from dagwhen.engine.times.formatting import format_datetime, format_duration
from dagwhen.engine.times.instants import MINUTE, Instant
from dagwhen.engine.times.zones import Zone
from dagwhen.tui.explorer import outcome_details, run_details
from dagwhen.tui.explorer.run_details import InspectorSections, InspectorWidths
from dagwhen.tui.explorer.sensor_details import sensor_sections
from dagwhen.tui.explorer.view import ExplorerView
from dagwhen.tui.widgets.formatting import FULL_TIME_FORMAT, Section, format_moment, heading, join_sections, note_lines
from dagwhen.tui.widgets.styled_text import SEVERITY_STYLES, StyledLine, StyleName, TextSpan, side_by_side, wrapped

_LABELS = ("Created", "From", "Up to", "Logical", "ds", "Length")
_LABEL_WIDTH = 10
_TIME_FORMATS = (FULL_TIME_FORMAT, "{day:>2} {month} {clock}", "{day:>2} {clock}", "{clock}")


def _comparison_sections(view: ExplorerView, second: Prediction, widths: InspectorWidths) -> InspectorSections:
    width = widths.text
    _, linked = sensor_sections(view, width)
    rest = [_switch_section(view, second, width), _how_to_keep_section(view, width), *linked]
    sides = ("A", view.prediction, view.run, view.outcomes), ("B", second, view.second_run, view.second_outcomes)
    for side, prediction, run, outcomes in sides:
        lines = outcome_details.scheduled_outcome_lines(prediction, outcomes, run, view.zone, width) if run else []
        if lines := lines + note_lines(run_details.own_notes(view, prediction, run) if run else (), width):
            rest.append([*heading(f"Notes on {side}", width), *lines])
    return InspectorSections(_sides(view, second, width), _table(view, second, widths.fields), rest)


def _sides(view: ExplorerView, second: Prediction, width: int) -> Section:
    return [
        *wrapped(view.prediction.summary, width, StyleName.WINDOW, TextSpan("A ", StyleName.STRONG)),
        *wrapped(second.summary, width, StyleName.SIDE_B, TextSpan("B ", StyleName.STRONG)),
    ]


def _table(view: ExplorerView, second: Prediction, width: int) -> Section:
    column = min((width - _LABEL_WIDTH) // 2, 20)
    pairs = (view.prediction, view.run), (second, view.second_run)
    left, right = (_values(prediction, run, view.zone, room=column - 1) for prediction, run in pairs)
    names = [
        f"{side} run {run.number:,}" if run and run.number else side for side, (_, run) in zip("AB", pairs, strict=True)
    ]
    names = names if max(map(len, names)) < column else ["A", "B"]
    lines: Section = [
        (
            TextSpan(" " * _LABEL_WIDTH),
            TextSpan(names[0].ljust(column - 1) + " ", StyleName.WINDOW),
            TextSpan(names[1], StyleName.SIDE_B),
        )
    ]
    # Compare values, not texts: the two 01:30s of a clock change look the same.
    for label, (a_value, a), (b_value, b) in zip(_LABELS, left, right, strict=True):
        mark, style = ("≠ ", StyleName.WARNING) if a_value != b_value else ("  ", StyleName.PLAIN)
        lines.append(
            (
                TextSpan(label.ljust(_LABEL_WIDTH - 2), StyleName.MUTED),
                TextSpan(f"{mark}{a.ljust(column - 1)} {b}", style),
            )
        )
    return lines


def _values(prediction: Prediction, run: ScheduledRun | None, zone: Zone, *, room: int) -> list[tuple[object, str]]:
    """The value and the text for each row of the table."""
    if run is None:
        return [(None, "no run"), *[(None, "")] * (len(_LABELS) - 1)]

    def brief(instant: Instant) -> str:
        texts = [format_moment(instant, zone, form) for form in _TIME_FORMATS]
        return next((text for text in texts if len(text) <= room), texts[-1]).lstrip()

    if not prediction.settings.kind.has_logical_date:
        return [(run.run_after, brief(run.run_after)), *[(None, "none")] * (len(_LABELS) - 1)]
    instants = run.run_after, run.start, run.end, prediction.logical_date(run)
    ds, length = prediction.ds(run), run.end - run.start
    return [
        *((each, brief(each)) for each in instants),
        (ds, ds),
        (length, format_duration(length) if length else "empty"),
    ]


def _switch_section(view: ExplorerView, second: Prediction, width: int) -> Section:
    simulated = switch_over(view.prediction, second, view.at)
    notes = switch_notes(simulated)
    worst = notes[0] if notes else None
    counts = Counter(note.severity for note in notes)
    verdict = listed(counted(count, "note" if each is Severity.INFO else each) for each, count in counts.items())
    style = SEVERITY_STYLES[worst.severity] if worst and worst.severity is not Severity.INFO else StyleName.STRONG
    return [
        *heading(f"If the DAG changed from A to B at this run: {verdict or 'no findings'}", width, style),
        *note_lines(notes, width),
        *wrapped(simulated.summary, width, StyleName.MUTED),
    ]


def _how_to_keep_section(view: ExplorerView, width: int) -> Section:
    line = code_to_keep_schedule(view.prediction)
    return (
        [*heading("To keep A's behaviour (press y to copy)", width), *wrapped(line, width, StyleName.MUTED)]
        if line
        else []
    )


_TWO_COLUMNS_FROM = 72
_FIELDS_WIDTH, _WIDE_FIELDS_WIDTH = 40, 51


class InspectorText(NamedTuple):
    title: str
    lines: tuple[StyledLine, ...]


def inspector_text(view: ExplorerView) -> InspectorText:
    width = max(view.inspector_size.width, 10)
    two_columns = width >= _TWO_COLUMNS_FROM
    left = _WIDE_FIELDS_WIDTH if width >= 2 * _WIDE_FIELDS_WIDTH else _FIELDS_WIDTH
    widths = InspectorWidths(left, width - left - 2, short=True) if two_columns else InspectorWidths(width, width)
    parts = _sections(view, widths)
    notice = wrapped(printable(view.problem), widths.text, StyleName.WARNING)
    notice += wrapped(view.notice, widths.text, StyleName.MANUAL)
    rest = [
        outcome_details.downstream_section(view, widths.text),
        outcome_details.forecast_section(view, widths.text),
        *parts.rest,
        outcome_details.history_section(view, widths.text),
        _schedule_notes(view, widths.text),
        _assumptions(view, widths.text),
    ]
    if two_columns and parts.fields:
        lines = side_by_side(parts.fields, join_sections([notice + parts.lead, *rest]), widths.fields + 2)
    else:
        lines = join_sections([notice, parts.lead, parts.fields, *rest])
    return InspectorText(_title(view, width - 2), tuple(lines))


def error_text(view: ExplorerView, message: str) -> InspectorText:
    return InspectorText("No answer", tuple(wrapped(message, view.inspector_size.width, StyleName.ERROR)))


def _title(view: ExplorerView, width: int) -> str:
    """The year and zone are left out if the title would be too long."""
    if view.trigger:
        name, at = "Manual", view.trigger.at
    elif view.run:
        name, at = view.run_name(view.run).capitalize(), view.run.run_after
    elif other := view.other_run:
        name, at = (
            printable(f"{other.run_type.partition('_')[0]} run".strip().capitalize()),
            other.due // MINUTE * MINUTE,
        )
    else:
        return "No runs"
    title = f"{name} · {format_datetime(at, view.zone)}"
    return (
        title if len(title) <= width else f"{name} · {format_moment(at, view.zone, '{weekday} {day} {month} {clock}')}"
    )


def _sections(view: ExplorerView, widths: InspectorWidths) -> InspectorSections:
    if view.trigger:
        return run_details.manual_run_sections(view, view.trigger, widths)
    if view.outcomes and view.other_run:
        return run_details.other_run_sections(view, view.outcomes, view.other_run, widths)
    if view.second:
        return _comparison_sections(view, view.second, widths)
    return run_details.scheduled_run_sections(view, widths)


def _schedule_notes(view: ExplorerView, width: int) -> Section:
    notes = schedule_notes(view.prediction)
    return [*heading("The schedule", width), *note_lines(notes, width)] if notes else []


def _assumptions(view: ExplorerView, width: int) -> Section:
    lines = [
        line for each in view.prediction.assumptions for line in wrapped(each, width, StyleName.MUTED, TextSpan("• "))
    ]
    return [*heading("Assumed", width), *lines] if lines else []
