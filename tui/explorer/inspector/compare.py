"""Two schedules' runs side by side, and what a switch from one to the other at the cursor would do."""

from collections import Counter

from dagwhen.engine.prediction import Prediction
from dagwhen.engine.queries.compare import how_to_keep
from dagwhen.engine.rules.checker import run_notes, switch_notes
from dagwhen.engine.rules.rule import Severity
from dagwhen.engine.switch_over import switch_over
from dagwhen.engine.text import counted, listed
from dagwhen.engine.timeline.timeline import Run
from dagwhen.engine.times.instants import Instant
from dagwhen.engine.times.wording import length_words
from dagwhen.engine.times.zones import Zone
from dagwhen.tui.drawing.ink import SEVERITY_INKS, Ink, Span, wrapped
from dagwhen.tui.drawing.report import Section, heading, note_lines
from dagwhen.tui.drawing.words import FULL_MOMENT, moment
from dagwhen.tui.explorer.inspector import links
from dagwhen.tui.explorer.inspector.parts import Parts, Widths
from dagwhen.tui.explorer.state import View

_LABELS = ("Created", "From", "Up to", "Logical", "ds", "Length")
_LABEL_WIDTH = 10
_FORMS = (FULL_MOMENT, "{day:>2} {month} {clock}", "{day:>2} {clock}", "{clock}")


def parts(view: View, second: Prediction, widths: Widths) -> Parts:
    width = widths.text
    _, linked = links.sections(view, width)
    rest = [_switch(view, second, width), _keep(view, width), *linked]
    for side, prediction, run in ("A", view.prediction, view.run), ("B", second, view.second_run):
        if notes := run and run_notes(prediction).explain(run):
            rest.append([*heading(f"Notes on {side}", width), *note_lines(notes, width)])
    return Parts(_sides(view, second, width), _table(view, second, widths.fields), rest)


def _sides(view: View, second: Prediction, width: int) -> Section:
    return [
        *wrapped(view.prediction.summary, width, Ink.WINDOW, Span("A ", Ink.STRONG)),
        *wrapped(second.summary, width, Ink.SECOND, Span("B ", Ink.STRONG)),
    ]


def _table(view: View, second: Prediction, width: int) -> Section:
    column = min((width - _LABEL_WIDTH) // 2, 20)
    pairs = (view.prediction, view.run), (second, view.second_run)
    left, right = (_values(prediction, run, view.zone, room=column - 1) for prediction, run in pairs)
    names = [
        f"{side} run {run.number:,}" if run and run.number else side for side, (_, run) in zip("AB", pairs, strict=True)
    ]
    names = names if max(map(len, names)) < column else ["A", "B"]
    lines: Section = [
        (Span(" " * _LABEL_WIDTH), Span(names[0].ljust(column - 1) + " ", Ink.WINDOW), Span(names[1], Ink.SECOND))
    ]
    # Short texts can be alike for instants that are not, such as the two 01:30s of a clock change.
    for label, (a_value, a), (b_value, b) in zip(_LABELS, left, right, strict=True):
        mark, ink = ("≠ ", Ink.WARNING) if a_value != b_value else ("  ", Ink.PLAIN)
        lines.append((Span(label.ljust(_LABEL_WIDTH - 2), Ink.MUTED), Span(f"{mark}{a.ljust(column - 1)} {b}", ink)))
    return lines


def _values(prediction: Prediction, run: Run | None, zone: Zone, *, room: int) -> list[tuple[object, str]]:
    """Each value, with its text."""
    if run is None:
        return [(None, "no run"), *[(None, "")] * (len(_LABELS) - 1)]

    def brief(instant: Instant) -> str:
        texts = [moment(instant, zone, form) for form in _FORMS]
        return next((text for text in texts if len(text) <= room), texts[-1]).lstrip()

    instants = run.run_after, run.start, run.end, prediction.logical_date(run)
    ds, length = prediction.ds(run), run.end - run.start
    return [
        *((each, brief(each)) for each in instants),
        (ds, ds),
        (length, length_words(length) if length else "empty"),
    ]


def _switch(view: View, second: Prediction, width: int) -> Section:
    played = switch_over(view.prediction, second, view.at)
    notes = switch_notes(played)
    worst = notes[0] if notes else None
    counts = Counter(note.severity for note in notes)
    verdict = listed(counted(count, "note" if each is Severity.INFO else each) for each, count in counts.items())
    ink = SEVERITY_INKS[worst.severity] if worst and worst.severity is not Severity.INFO else Ink.STRONG
    return [
        *heading(f"A switch to B here: {verdict or 'no findings'}", width, ink),
        *note_lines(notes, width),
        *wrapped(played.summary, width, Ink.MUTED),
    ]


def _keep(view: View, width: int) -> Section:
    line = how_to_keep(view.prediction)
    return [*heading("To keep A's behaviour (y copies)", width), *wrapped(line, width, Ink.MUTED)] if line else []
