"""The selected run: what is special about it, its fields, and how to recognise its reading."""

from dagwhen.engine.prediction import Prediction
from dagwhen.engine.rules.calendars import EarlyClose, HolidayStretch, Moved, WeekendStretch
from dagwhen.engine.rules.checker import run_notes, schedule_notes
from dagwhen.engine.rules.clocks import ClocksChange
from dagwhen.engine.rules.dag_files import NoTasks
from dagwhen.engine.rules.rule import Note
from dagwhen.engine.rules.stalls import NeverFires, Stall, why_no_more_runs
from dagwhen.engine.rules.windows import Gap, Overlap
from dagwhen.engine.settings.kinds.trading import TRADE_DATE_TEMPLATE
from dagwhen.engine.settings.reading import Reading
from dagwhen.engine.timeline.timeline import Run
from dagwhen.engine.times.instants import Instant
from dagwhen.engine.times.wording import iso_day, length_words
from dagwhen.engine.times.zones import Zone
from dagwhen.tui.drawing import glyphs
from dagwhen.tui.drawing.ink import Ink, Span, wrapped
from dagwhen.tui.drawing.report import Section, heading, note_lines
from dagwhen.tui.explorer.inspector import links
from dagwhen.tui.explorer.inspector.parts import Parts, Widths, fact, run_id, times
from dagwhen.tui.explorer.state import View

_HEADLINES = {
    NoTasks.code: ("Runs no task", Ink.WARNING),
    Stall.code: ("The last run before a stall", Ink.ERROR),
    Gap.code: ("{reads}, after a gap", Ink.ERROR),
    Overlap.code: ("{reads}, overlapping the last", Ink.ERROR),
    Moved.code: ("Moved off a closed day", Ink.HOLIDAY),
    HolidayStretch.code: ("Holiday-stretched: {length}", Ink.HOLIDAY),
    WeekendStretch.code: ("{reads}, over the weekend", Ink.STRONG),
    ClocksChange.code: ("{reads}, at a clock change", Ink.WARNING),
    EarlyClose.code: ("{reads}, with an early close", Ink.WARNING),
}


def parts(view: View, widths: Widths) -> Parts:
    prediction, run, width = view.prediction, view.run, widths.text
    if run is None:
        explained = any(note.code == NeverFires.code for note in schedule_notes(prediction))
        lead = [] if explained else wrapped(why_no_more_runs(prediction), width)
        return Parts(lead, [], [wrapped("Press m to see what a manual trigger reads.", width, Ink.MUTED)])
    notes = run_notes(prediction).explain(run)
    alarm, linked = links.sections(view, width)
    lead = [
        *_headline(run, notes, width),
        *alarm,
        *note_lines(notes, width),
        *_delay(run, width),
        *_due_mark(prediction, run, width),
    ]
    facts, elsewhere = _fields(prediction, run, view.zone, widths)
    about = [_trade_date_advice(prediction, run, width), _reading(prediction, run, width)]
    return Parts(lead, facts, [*linked, elsewhere, *about])


def run_name(run: Run) -> str:
    return f"Run {run.number:,}" if run.number else "Earlier run"


def _headline(run: Run, notes: list[Note], width: int) -> Section:
    words, ink = next((_HEADLINES[note.code] for note in notes if note.code in _HEADLINES), ("{reads}", Ink.STRONG))
    length = length_words(run.end - run.start)
    return heading(
        words.format(length=length, reads=f"Reads {length}" if run.start != run.end else "Empty window"), width, ink
    )


def _delay(run: Run, width: int) -> Section:
    words = f"It is created {length_words(run.run_after - run.end)} after its window ends."
    return wrapped(words, width, Ink.PLAIN, Span("• ")) if run.run_after > run.end else []


def is_due_at_once(prediction: Prediction, run: Run) -> bool:
    return run.number is not None and run.run_after <= prediction.timeline.now


def _due_mark(prediction: Prediction, run: Run, width: int) -> Section:
    if not is_due_at_once(prediction, run):
        return []
    due = prediction.timeline.due_at_once()
    words = f"Due at once if the DAG is switched on now{f', with {due - 1:,} more' if due > 1 else ''}."
    return wrapped(words, width, Ink.PLAIN, Span(f"{glyphs.DUE} ", Ink.NOW))


def _fields(prediction: Prediction, run: Run, zone: Zone, widths: Widths) -> tuple[Section, Section]:
    """The second section has the times in the other zone, where they did not fit in the first."""
    date = prediction.logical_date(run)
    moments = [("Created", run.run_after), ("Reads from", run.start), ("up to", run.end), ("Logical date", date)]
    moments += [("  as stored", run.start)] if date != run.start else []
    lines, elsewhere = times(moments, zone, prediction.zone, widths)
    width = widths.fields
    traded, named = trade_date(prediction, run.end, width), run_id(prediction.run_id(run), width)
    return [
        *lines,
        *fact("ds", prediction.ds(run), width),
        *(named + traded if widths.short else traded + named),
    ], elsewhere


def trade_date(prediction: Prediction, end: Instant, width: int) -> Section:
    day = prediction.trade_date(end)
    return [] if day is None else fact("Trade date", iso_day(day), width)


def _trade_date_advice(prediction: Prediction, run: Run, width: int) -> Section:
    if prediction.trade_date(run.end) is None:
        return []
    return [*heading("The trade date in a task", width), *wrapped(TRADE_DATE_TEMPLATE, width, Ink.MUTED)]


def _reading(prediction: Prediction, run: Run, width: int) -> Section:
    settings = prediction.settings
    if settings.kind.named_for_fire_time and settings.kind.interval:
        title = "Trigger, named for its fire time"
        words = (
            "It is often taught this way, but Airflow stores the window's start as the logical date. A task that "
            f"takes the fire time for the window's start is off by {settings.kind.interval.words}: "
            "read data_interval_start."
        )
    elif settings.kind.reading is Reading.TRIGGER and settings.kind.interval:
        title = "Trigger with an interval"
        words = (
            "Airflow stores the window's start as the logical date, not the fire time, which is shown as Created. "
            "With its period for an interval it looks like the interval reading, until a manual run (m)."
        )
    elif settings.kind.reading is Reading.TRIGGER:
        title = "Trigger reading"
        words = "You can tell because start equals end. It is named for the moment it fires. Press r for the other."
    elif settings.kind.reading:
        title = "Interval reading"
        words = "You can tell because it is named one period back, for its window's start. Press r for the other."
    elif settings.kind.trading_days:
        title = "Back-to-back windows"
        words = "A run is named for its window's start, so ds can differ from its trade date."
    else:
        return []
    ink = Ink.WARNING if prediction.logical_date(run) != run.start else Ink.MUTED
    return [*heading(title, width), *wrapped(words, width, ink)]
