"""The inspector's description of one run, scheduled, real or manual: its dates and its notes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from dagwhen.engine.errors import InputError
from dagwhen.engine.prediction import Prediction
from dagwhen.engine.queries.manual_trigger import ManualRun, ManualTrigger, TriggerVia, manual_run
from dagwhen.engine.rules.calendars import EarlyClose, HolidayStretch, MovedRun, WeekendStretch
from dagwhen.engine.rules.checker import run_notes, schedule_notes
from dagwhen.engine.rules.clocks import ClockChangeInRun, DsNotLocalDate
from dagwhen.engine.rules.dag_files import NoTasks
from dagwhen.engine.rules.rule import Note
from dagwhen.engine.rules.stalls import NeverFires, Stall, why_no_more_runs
from dagwhen.engine.rules.windows import EmptyWindow, Gap, NotCaughtUp, Overlap
from dagwhen.engine.settings.fields import Reading
from dagwhen.engine.settings.kinds.business_calendar import TRADE_DATE_TEMPLATE
from dagwhen.engine.text import counted, printable
from dagwhen.engine.timeline import ScheduledRun
from dagwhen.engine.times.formatting import ds_of, format_duration, iso_day
from dagwhen.engine.times.instants import DAY, SECOND, WEEK, Instant
from dagwhen.engine.times.zones import UTC, Zone
from dagwhen.tui.explorer.outcome_details import outcome_lines, scheduled_outcome_lines
from dagwhen.tui.explorer.sensor_details import sensor_sections
from dagwhen.tui.explorer.view import ExplorerView
from dagwhen.tui.widgets import glyphs
from dagwhen.tui.widgets.formatting import FULL_TIME_FORMAT, Section, format_instant, format_moment, heading, note_lines
from dagwhen.tui.widgets.styled_text import StyledLine, StyleName, TextSpan, wrapped

if TYPE_CHECKING:
    from dagwhen.engine.queries.dag_outcomes import DagOutcomes, RunOutcome

LABEL_WIDTH = 13
_MOST_OF_A_YEAR = 40 * WEEK
_DAY, _WEEKDAY, _CLOCK = "{weekday} {day:>2} {clock}", "{weekday} {clock}", "{clock}"


class InspectorWidths(NamedTuple):
    fields: int
    text: int
    short: bool = False  # The pane is wide and short, and has two columns.


class InspectorSections(NamedTuple):
    lead: Section  # The headline and notes, which are shown first.
    fields: Section
    rest: list[Section]


def field_lines(label: str, value: str, width: int) -> Section:
    if LABEL_WIDTH + len(value) <= width:
        return [(TextSpan(label.ljust(LABEL_WIDTH), StyleName.MUTED), TextSpan(value))]
    return [(TextSpan(label, StyleName.MUTED),), *wrapped(value, width)]


def run_id_lines(text: str, width: int) -> Section:
    """The label is left out if it does not fit on the same line."""
    lines = field_lines("Run id", text, width)
    return lines[1:] or lines


def time_lines(
    moments: Sequence[tuple[str, Instant]], shown: Zone, own: Zone, widths: InspectorWidths
) -> tuple[Section, Section]:
    """Labelled times in the zone `shown`, beside UTC, or beside the schedule's zone if `shown` is UTC.

    If the two zones do not fit side by side, the other zone's times are returned as the second section.
    """
    other, first, width = own if shown is UTC else UTC, moments[0][1], widths.fields

    def alone(zone: Zone, width: int) -> Section:
        return [
            line
            for label, instant in moments
            for line in field_lines(label, format_instant(instant, zone, first), width)
        ]

    if other is shown:
        return alone(shown, width), []
    instants = [instant for _, instant in moments]
    same_days = all(shown.day(each) == other.day(each) for each in instants)
    forms = [(FULL_TIME_FORMAT, FULL_TIME_FORMAT), (FULL_TIME_FORMAT, _CLOCK if same_days else _WEEKDAY)]
    forms += [(_DAY, _WEEKDAY)] if max(instants) - min(instants) < WEEK else []
    # The two-column formats omit the year, which a very long window needs.
    for left_form, right_form in forms if max(instants) - min(instants) < _MOST_OF_A_YEAR else ():
        left, right = _column(instants, shown, left_form), _column(instants, other, right_form)
        rows = list(zip(["", *(label for label, _ in moments)], left, right, strict=True))
        if widths.short and other is UTC:  # Drop the headings to save a line. The title names the first zone.
            rows = [(label, a.rstrip(), f"{b.rstrip()} UTC") for label, a, b in rows[1:]]
        if all(LABEL_WIDTH + len(a) + 2 + len(b) <= width for _, a, b in rows):
            return [_two_times(*row) for row in rows], []
    return alone(shown, width), [*heading(f"In {other.name}", widths.text), *alone(other, widths.text)]


def _two_times(label: str, first: str, second: str) -> StyledLine:
    style = StyleName.PLAIN if label else StyleName.MUTED
    return (
        TextSpan(label.ljust(LABEL_WIDTH), StyleName.MUTED),
        TextSpan(first, style),
        TextSpan(f"  {second}", StyleName.MUTED),
    )


def _column(instants: list[Instant], zone: Zone, form: str) -> list[str]:
    """A column of times, headed by the zone's name or city, and padded to one width."""
    texts = [format_moment(each, zone, form) for each in instants]
    width = max(map(len, texts))
    name = zone.name if len(zone.name) <= width else zone.name.rpartition("/")[2].replace("_", " ")
    return [text.ljust(max(width, len(name))) for text in (name, *texts)]


_HEADLINES = {
    NoTasks.code: ("Runs no task", StyleName.WARNING),
    Stall.code: ("The last run before a stall", StyleName.ERROR),
    Gap.code: ("{reads}, after a gap", StyleName.ERROR),
    Overlap.code: ("{reads}, overlapping the last", StyleName.ERROR),
    MovedRun.code: ("Moved off a closed day", StyleName.HOLIDAY),
    HolidayStretch.code: ("Holiday-stretched: {length}", StyleName.HOLIDAY),
    WeekendStretch.code: ("{reads}, over the weekend", StyleName.STRONG),
    ClockChangeInRun.code: ("{reads}, at a clock change", StyleName.WARNING),
    EarlyClose.code: ("{reads}, with an early close", StyleName.WARNING),
}


def scheduled_run_sections(view: ExplorerView, widths: InspectorWidths) -> InspectorSections:
    prediction, run, width = view.prediction, view.run, widths.text
    if run is None:
        explained = any(note.code == NeverFires.code for note in schedule_notes(prediction))
        lead = [] if explained else wrapped(why_no_more_runs(prediction), width)
        return InspectorSections(
            lead, [], [wrapped("Press m to see what a manual trigger reads.", width, StyleName.MUTED)]
        )
    notes, common = own_notes(view, prediction, run), _codes_of_every_run(prediction)
    of_every_run = note_lines((note for note in notes if note.code in common), width)
    alarm, linked = sensor_sections(view, width)
    outcome = scheduled_outcome_lines(prediction, view.outcomes, run, view.zone, width)
    lead = [
        *outcome,
        *[()] * bool(outcome),
        *(_headline(run, notes, width) if prediction.settings.kind.has_logical_date else heading("No window", width)),
        *alarm,
        *note_lines((note for note in notes if note.code not in common), width),
        *_delay(run, width),
        *([] if view.has_history else _due_mark(prediction, run, width)),
        *_first_run(prediction, run, width),
    ]
    facts, elsewhere = _scheduled_fields(prediction, run, view.zone, widths, "Due" if view.outcomes else "Created")
    about = [_trade_date_advice(prediction, run, width), _reading_explanation(prediction, run, width)]
    every_run = [*heading("Every run", width), *of_every_run] if of_every_run else []
    return InspectorSections(lead, facts, [every_run, *linked, elsewhere, *about])


@lru_cache(maxsize=8)
def _codes_of_every_run(prediction: Prediction) -> frozenset[str]:
    """The notes that all runs of the coming year have, which describe the schedule and not the selected run."""
    timeline, codes = prediction.timeline, frozenset({EmptyWindow.code, DsNotLocalDate.code})
    first = timeline.upcoming_position()
    if timeline.run(first + 1) is None:
        return frozenset()
    stop = timeline.position_at(prediction.settings.now + 53 * WEEK)
    for batch in run_notes(prediction).batches(first, max(stop, first + 2), only=codes):
        if not (codes := codes.intersection(batch.codes)):
            break
    return codes


def own_notes(view: ExplorerView, prediction: Prediction, run: ScheduledRun) -> list[Note]:
    """A history says whether a past run exists, so that need not be guessed."""
    notes = run_notes(prediction).explain(run)
    return [note for note in notes if not (view.has_history and note.code == NotCaughtUp.code)]


def other_run_sections(
    view: ExplorerView, outcomes: DagOutcomes, run: RunOutcome, widths: InspectorWidths
) -> InspectorSections:
    """For a real or forecast run that the schedule does not predict."""
    width, facts = widths.text, run.as_dag_run
    lead = outcome_lines(outcomes, run, view.zone, width, is_predicted=False)
    lead += wrapped(_why_unpredicted(view.prediction, outcomes, run), width, StyleName.MUTED)
    moments = [("Due", run.due // SECOND * SECOND)]
    moments += zip(("Reads from", "up to"), run.window or (), strict=False)
    moments += [] if facts.logical_date is None else [("Logical date", facts.logical_date)]
    lines, elsewhere = time_lines(moments, view.zone, view.prediction.zone, widths)
    date = ("Logical date", "none") if facts.logical_date is None else ("ds", ds_of(facts.logical_date))
    lines += field_lines(*date, widths.fields)
    lines += run_id_lines(printable(facts.run_id), widths.fields) if facts.run_id else []
    return InspectorSections(lead, lines, [elsewhere])


def _why_unpredicted(prediction: Prediction, outcomes: DagOutcomes, run: RunOutcome) -> str:
    if run.forecast and (starter := run.forecast.started_by):
        return printable(f"The end of a run of {starter.dag.name} starts it.")
    if run.run_type != "scheduled":
        return "No scheduled run has both its logical date and its window." * prediction.settings.kind.is_time_based
    if run.real and outcomes.is_edited:
        return "It is a run of the schedule without your changes."
    first = prediction.timeline.nearest(run.due)
    if first and first.run_after > run.due and prediction.timeline.run(first.position - 1) is None:
        return "It is from before the start date that the DAG has today."
    if prediction.settings.kind.every:
        return "A fixed period restarts from each run, so it has moved from where the schedule alone puts it."
    if run.real is None:
        return "It follows on from the last real run." * (outcomes.known is not None)
    return "Today's schedule has no run with its logical date and its window."


def _headline(run: ScheduledRun, notes: list[Note], width: int) -> Section:
    words, style = next(
        (_HEADLINES[note.code] for note in notes if note.code in _HEADLINES), ("{reads}", StyleName.STRONG)
    )
    length = format_duration(run.end - run.start)
    return heading(
        words.format(length=length, reads=f"Reads {length}" if run.start != run.end else "Empty window"), width, style
    )


def _delay(run: ScheduledRun, width: int) -> Section:
    words = f"It is created {format_duration(run.run_after - run.end)} after its window ends."
    return wrapped(words, width, StyleName.PLAIN, TextSpan("• ")) if run.run_after > run.end else []


def _first_run(prediction: Prediction, run: ScheduledRun, width: int) -> Section:
    """Explain a long wait between the start date and the first run."""
    start, zone = prediction.settings.restriction.earliest, prediction.zone
    if start is None or run.start < start or run.run_after - start <= DAY or prediction.timeline.run(run.position - 1):
        return []
    words = f"This is the first run. The start date is {format_instant(start, zone, run.run_after)}"
    if run.start == run.end:
        words += ", and the schedule does not fire before this."
    else:
        if start < run.start:
            words += f", and the first whole window after it starts {format_instant(run.start, zone, run.run_after)}"
        words += ". Airflow creates a run only when its window has ended."
    return wrapped(words, width, StyleName.PLAIN, TextSpan("• "))


def is_overdue(prediction: Prediction, run: ScheduledRun) -> bool:
    return run.number is not None and run.run_after <= prediction.timeline.now


def _due_mark(prediction: Prediction, run: ScheduledRun, width: int) -> Section:
    if not is_overdue(prediction, run):
        return []
    due = prediction.timeline.count_due_now()
    words = "It is overdue: Airflow creates it as soon as the DAG is unpaused"
    words += f", along with {counted(due - 1, 'other run')}." if due > 1 else "."
    return wrapped(words, width, StyleName.PLAIN, TextSpan(f"{glyphs.DUE} ", StyleName.NOW))


def _scheduled_fields(
    prediction: Prediction, run: ScheduledRun, zone: Zone, widths: InspectorWidths, due_label: str
) -> tuple[Section, Section]:
    """The run's fields, and its times in the other zone if they did not fit beside them."""
    if not (kind := prediction.settings.kind).has_logical_date:
        lines, elsewhere = time_lines([(due_label, run.run_after)], zone, prediction.zone, widths)
        for label, text in ((kind.date_label, kind.partition_key(run.run_after)), ("Logical date", None)):
            lines += field_lines(label, text or "none", widths.fields)
        return [*lines, *run_id_lines(prediction.run_id(run), widths.fields)], elsewhere
    date = prediction.logical_date(run)
    moments = [(due_label, run.run_after), ("Reads from", run.start), ("up to", run.end), ("Logical date", date)]
    moments += [("  as stored", run.start)] if date != run.start else []
    lines, elsewhere = time_lines(moments, zone, prediction.zone, widths)
    width = widths.fields
    traded, named = trade_date_lines(prediction, run.end, width), run_id_lines(prediction.run_id(run), width)
    return [
        *lines,
        *field_lines("ds", prediction.ds(run), width),
        *(named + traded if widths.short else traded + named),
    ], elsewhere


def trade_date_lines(prediction: Prediction, end: Instant, width: int) -> Section:
    day = prediction.trade_date(end)
    return [] if day is None else field_lines(prediction.settings.kind.date_label, iso_day(day), width)


def _trade_date_advice(prediction: Prediction, run: ScheduledRun, width: int) -> Section:
    if prediction.trade_date(run.end) is None:
        return []
    return [
        *heading(f"The {prediction.settings.kind.date_label.lower()} in a task", width),
        *wrapped(TRADE_DATE_TEMPLATE, width, StyleName.MUTED),
    ]


def _reading_explanation(prediction: Prediction, run: ScheduledRun, width: int) -> Section:
    settings = prediction.settings
    if settings.kind.named_for_fire_time and settings.kind.interval:
        title = "Trigger, named after its fire time"
        words = (
            "It is often taught this way, but Airflow stores the window's start as the logical date. A task that "
            f"takes the fire time for the window's start is off by {settings.kind.interval.words}: "
            "read data_interval_start."
        )
    elif settings.kind.reading is Reading.TRIGGER and settings.kind.interval:
        title = "Trigger with an interval"
        words = (
            "Airflow stores the window's start as the logical date, not the fire time, which is shown as Created. "
            "With its period for an interval it looks like the interval reading, except in a manual run."
        )
    elif settings.kind.reading is Reading.TRIGGER:
        title = "Trigger reading"
        words = "A run is named after the time it fires, and has no window. Press r for the interval reading."
    elif settings.kind.reading:
        title = "Interval reading"
        words = "A run is named after its window's start, one period earlier. Press r for the trigger reading."
    elif settings.kind.business_days:
        title = "Back-to-back windows"
        words = (
            f"A run is named after its window's start, so ds can differ from its {settings.kind.date_label.lower()}."
        )
    else:
        return []
    style = StyleName.WARNING if prediction.logical_date(run) != run.start else StyleName.MUTED
    return [*heading(title, width), *wrapped(words, width, style)]


TRIGGER_METHODS = {TriggerVia.API: "web form or REST", TriggerVia.CLI: "CLI"}


def manual_run_sections(view: ExplorerView, trigger: ManualTrigger, widths: InspectorWidths) -> InspectorSections:
    manual, width = view.manual, widths.text
    if not isinstance(manual, ManualRun):
        return InspectorSections(
            [line for row in str(manual).splitlines() for line in wrapped(row, width, StyleName.ERROR)], [], []
        )
    facts, elsewhere = _manual_fields(view, manual, widths)
    return InspectorSections(
        _manual_headline(manual, width), facts, [_windows_by_method(view, trigger, width), elsewhere]
    )


def _manual_headline(manual: ManualRun, width: int) -> Section:
    window, twin = manual.window, manual.same_window_as
    if any(note.code == NoTasks.code for note in manual.notes):
        words = "It runs no task"
    elif window is None:
        words = "It has no window at all"
    elif window.start == window.end:
        words = "It reads nothing: its window is empty"
    else:
        words = f"It reads {format_duration(window.end - window.start)}, "
        if twin:
            words += f"the same window as {f'run {twin.number:,}' if twin.number else 'an earlier run'}"
        else:
            words += "a window that no scheduled run has"
    explanation = wrapped(manual.explanation, width, StyleName.MUTED)
    return [*heading(words, width, StyleName.MANUAL), *explanation, *note_lines(manual.notes, width)]


def _manual_fields(view: ExplorerView, manual: ManualRun, widths: InspectorWidths) -> tuple[Section, Section]:
    """The run's fields, and its times in the other zone if they did not fit beside them."""
    window, date, width = manual.window, manual.logical_date, widths.fields
    moments = [("Triggered", manual.trigger.at)]
    moments += [("  as stored", manual.run_after)] if manual.run_after != manual.trigger.at else []
    facts = [("Window", "none"), ("Logical date", "none"), ("ds", "none")]
    if window and date is not None:
        moments += [("Reads from", window.start), ("up to", window.end), ("Logical date", date)]
        facts = [("ds", ds_of(date))]
    lines, elsewhere = time_lines(moments, view.zone, view.prediction.zone, widths)
    lines += [line for row in facts for line in field_lines(*row, width)]
    lines += trade_date_lines(view.prediction, window.end, width) if window else []
    lines += field_lines("Triggered by", TRIGGER_METHODS[manual.trigger.via], width)
    return [*lines, *run_id_lines(manual.run_id, width)], elsewhere


def _windows_by_method(view: ExplorerView, trigger: ManualTrigger, width: int) -> Section:
    date = trigger.at if trigger.logical_date is None else trigger.logical_date
    lines = heading("Its window by each method. Press v to choose.", width)
    for name, each in (
        ("Web form or REST", replace(trigger, via=TriggerVia.API, dateless=False)),
        ("CLI with a logical date", ManualTrigger(trigger.at, TriggerVia.CLI, date)),
        ("CLI without one", ManualTrigger(trigger.at, TriggerVia.CLI)),
    ):
        try:
            window = manual_run(view.prediction, each).window
            words = " to ".join(format_instant(edge, view.zone, trigger.at).rsplit(" ", 1)[0] for edge in window or ())
        except InputError:
            words = "fails"
        lines += [*wrapped(name, width, StyleName.MUTED), *wrapped(words or "no window at all", width)]
    return lines
