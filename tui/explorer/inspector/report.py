"""Choosing what the inspector says, and fitting it to the pane: one tall column, or two short ones."""

import re
from typing import NamedTuple

from dagwhen.engine.answers.manual import ManualRun
from dagwhen.engine.notes.codes import Code
from dagwhen.engine.times.wording import moment_words
from dagwhen.tui.drawing.ink import Ink, Line, Span, side_by_side, wrapped
from dagwhen.tui.explorer.inspector import compare, links, manual, run
from dagwhen.tui.explorer.inspector.parts import Section, heading, note_lines, stacked
from dagwhen.tui.explorer.state import View

_TWO_COLUMNS_FROM = 72
_FIELDS_WIDTH = 37


class Report(NamedTuple):
    title: str
    lines: tuple[Line, ...]


class _Parts(NamedTuple):
    title: str
    lead: Section  # What matters most.
    fields: Section
    rest: list[Section]


def inspect(view: View) -> Report:
    width = max(view.inspector_room.width, 10)
    two_columns = width >= _TWO_COLUMNS_FROM
    fields_width, text_width = (_FIELDS_WIDTH, width - _FIELDS_WIDTH - 2) if two_columns else (width, width)
    parts = _parts(view, fields_width, text_width)
    notice = wrapped(view.notice, text_width, Ink.MANUAL)
    about = [_schedule(view, text_width), _assumptions(view, text_width)]
    if two_columns and parts.fields:
        lines = side_by_side(parts.fields, stacked([notice + parts.lead, *parts.rest, *about]), fields_width + 2)
    else:
        lines = stacked([notice, parts.lead, parts.fields, *parts.rest, *about])
    # A title that is too long loses its year and zone, which the fields show anyway.
    title = parts.title if len(parts.title) <= width - 2 else re.sub(r" \d{4}( [\d:]+) \S+$", r"\1", parts.title)
    return Report(title, tuple(lines))


def refusal(view: View, message: str) -> Report:
    return Report("No answer", tuple(wrapped(message, view.inspector_room.width, Ink.ERROR)))


def _parts(view: View, fields_width: int, width: int) -> _Parts:
    forecast, selected, zone = view.forecast, view.run, view.zone
    if view.trigger:
        title = f"Manual · {moment_words(view.trigger.at, zone)}"
        if not isinstance(view.manual, ManualRun):
            return _Parts(
                title,
                [line for row in str(view.manual).splitlines() for line in wrapped(row, width, Ink.ERROR)],
                [],
                [],
            )
        fields, elsewhere = manual.fields(view, view.manual, fields_width)
        rest = [manual.routes(view, view.trigger, width), elsewhere]
        return _Parts(title, manual.verdict(view, view.manual, width), fields, rest)

    title = f"{run.run_name(selected)} · {moment_words(selected.run_after, zone)}" if selected else "No runs"
    notes = forecast.notes.explain(selected) if selected else []
    linked = links.sections(view, selected, width) if selected else []
    if second := view.second:
        other_notes = second.notes.explain(view.second_run) if view.second_run else []
        rest = [compare.switch(view, second, width), compare.keep(view, width), *linked]
        rest += [
            [*heading(f"Notes on {side}", width), *note_lines(each, width)]
            for side, each in (("A", notes), ("B", other_notes))
            if each
        ]
        return _Parts(title, compare.sides(view, second, width), compare.table(view, second, fields_width), rest)
    if selected is None:
        explained = any(note.code is Code.NEVER_FIRES for note in forecast.schedule_notes)
        lead = [] if explained else wrapped(forecast.ending(), width)
        return _Parts(title, lead, [], [wrapped("Press m to see what a manual trigger reads.", width, Ink.MUTED)])
    lead = run.headline(selected, notes, width) + note_lines(notes, width)
    lead += run.delay(selected, width) + run.due_mark(forecast, selected, width)
    fields, elsewhere = run.fields(forecast, selected, zone, fields_width)
    about = [run.trade_date_advice(forecast, selected, width), run.reading(forecast, selected, width)]
    return _Parts(title, lead, fields, [*linked, *about, elsewhere])


def _schedule(view: View, width: int) -> Section:
    notes = view.forecast.schedule_notes
    return [*heading("The schedule", width), *note_lines(notes, width)] if notes else []


def _assumptions(view: View, width: int) -> Section:
    lines = [line for each in view.forecast.assumptions for line in wrapped(each, width, Ink.MUTED, Span("• "))]
    return [*heading("Assumed", width), *lines] if lines else []
