"""Choosing what the inspector says, and fitting it to the pane: one tall column, or two short ones."""

from typing import NamedTuple

from dagwhen.engine.rules.checker import schedule_notes
from dagwhen.engine.times.wording import moment_words
from dagwhen.tui.drawing.ink import Ink, Line, Span, side_by_side, wrapped
from dagwhen.tui.drawing.report import Section, heading, note_lines, stacked
from dagwhen.tui.drawing.words import moment
from dagwhen.tui.explorer.inspector import run
from dagwhen.tui.explorer.inspector.parts import Parts, Widths
from dagwhen.tui.explorer.state import View

_TWO_COLUMNS_FROM = 72
_FIELDS_WIDTH, _ROOMY_FIELDS_WIDTH = 40, 51


class Report(NamedTuple):
    title: str
    lines: tuple[Line, ...]


def inspect(view: View) -> Report:
    width = max(view.inspector_room.width, 10)
    two_columns = width >= _TWO_COLUMNS_FROM
    left = _ROOMY_FIELDS_WIDTH if width >= 2 * _ROOMY_FIELDS_WIDTH else _FIELDS_WIDTH
    widths = Widths(left, width - left - 2, short=True) if two_columns else Widths(width, width)
    parts = _parts(view, widths)
    notice = wrapped(view.notice, widths.text, Ink.MANUAL)
    rest = [*parts.rest, _schedule(view, widths.text), _assumptions(view, widths.text)]
    if two_columns and parts.fields:
        lines = side_by_side(parts.fields, stacked([notice + parts.lead, *rest]), widths.fields + 2)
    else:
        lines = stacked([notice, parts.lead, parts.fields, *rest])
    return Report(_title(view, width - 2), tuple(lines))


def refusal(view: View, message: str) -> Report:
    return Report("No answer", tuple(wrapped(message, view.inspector_room.width, Ink.ERROR)))


def _title(view: View, width: int) -> str:
    """One that is too long loses its year and zone."""
    if view.trigger:
        name, at = "Manual", view.trigger.at
    elif view.run:
        name, at = run.run_name(view.run), view.run.run_after
    else:
        return "No runs"
    title = f"{name} · {moment_words(at, view.zone)}"
    return title if len(title) <= width else f"{name} · {moment(at, view.zone, '{weekday} {day} {month} {clock}')}"


def _parts(view: View, widths: Widths) -> Parts:
    """The other modes are imported when they are entered, since they bring much of the engine with them."""
    if view.trigger:
        from dagwhen.tui.explorer.inspector import manual

        return manual.parts(view, view.trigger, widths)
    if view.second:
        from dagwhen.tui.explorer.inspector import compare

        return compare.parts(view, view.second, widths)
    return run.parts(view, widths)


def _schedule(view: View, width: int) -> Section:
    notes = schedule_notes(view.prediction)
    return [*heading("The schedule", width), *note_lines(notes, width)] if notes else []


def _assumptions(view: View, width: int) -> Section:
    lines = [line for each in view.prediction.assumptions for line in wrapped(each, width, Ink.MUTED, Span("• "))]
    return [*heading("Assumed", width), *lines] if lines else []
