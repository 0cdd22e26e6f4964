"""A manual trigger: what it reads by the chosen route, and by the others."""

from dataclasses import replace

from dagwhen.engine.errors import InputError
from dagwhen.engine.queries.manual_trigger import ManualRun, ManualTrigger, TriggerVia, manual_run
from dagwhen.engine.rules.dag_files import NoTasks
from dagwhen.engine.times.wording import ds_of, length_words
from dagwhen.tui.drawing.ink import Ink, wrapped
from dagwhen.tui.drawing.report import Section, heading, note_lines, when
from dagwhen.tui.explorer.inspector.parts import Parts, Widths, fact, run_id, times
from dagwhen.tui.explorer.inspector.run import run_name, trade_date
from dagwhen.tui.explorer.state import View

ROUTE_NAMES = {TriggerVia.API: "web form or REST", TriggerVia.CLI: "CLI"}


def parts(view: View, trigger: ManualTrigger, widths: Widths) -> Parts:
    manual, width = view.manual, widths.text
    if not isinstance(manual, ManualRun):
        return Parts([line for row in str(manual).splitlines() for line in wrapped(row, width, Ink.ERROR)], [], [])
    facts, elsewhere = _fields(view, manual, widths)
    return Parts(_verdict(manual, width), facts, [_routes(view, trigger, width), elsewhere])


def _verdict(manual: ManualRun, width: int) -> Section:
    window, twin = manual.window, manual.same_window_as
    if any(note.code == NoTasks.code for note in manual.notes):
        words = "It runs no task"
    elif window is None:
        words = "It has no window at all"
    elif window.start == window.end:
        words = "It reads nothing: its window is empty"
    else:
        words = f"It reads {length_words(window.end - window.start)}, "
        if twin:
            words += f"the same window as {run_name(twin).lower() if twin.number else 'an earlier run'}"
        else:
            words += "a window that no scheduled run has"
    explanation = wrapped(manual.explanation, width, Ink.MUTED)
    return [*heading(words, width, Ink.MANUAL), *explanation, *note_lines(manual.notes, width)]


def _fields(view: View, manual: ManualRun, widths: Widths) -> tuple[Section, Section]:
    """The second section has the times in the other zone, where they did not fit in the first."""
    window, date, width = manual.window, manual.logical_date, widths.fields
    moments = [("Triggered", manual.trigger.at)]
    moments += [("  as stored", manual.run_after)] if manual.run_after != manual.trigger.at else []
    facts = [("Window", "none"), ("Logical date", "none"), ("ds", "none")]
    if window and date is not None:
        moments += [("Reads from", window.start), ("up to", window.end), ("Logical date", date)]
        facts = [("ds", ds_of(date))]
    lines, elsewhere = times(moments, view.zone, view.prediction.zone, widths)
    lines += [line for row in facts for line in fact(*row, width)]
    lines += trade_date(view.prediction, window.end, width) if window else []
    lines += fact("Route", ROUTE_NAMES[manual.trigger.via], width)
    return [*lines, *run_id(manual.run_id, width)], elsewhere


def _routes(view: View, trigger: ManualTrigger, width: int) -> Section:
    date = trigger.at if trigger.logical_date is None else trigger.logical_date
    lines = heading("By route (v to choose)", width)
    for name, each in (
        ("Web form or REST", replace(trigger, via=TriggerVia.API, dateless=False)),
        ("CLI with a logical date", ManualTrigger(trigger.at, TriggerVia.CLI, date)),
        ("CLI without one", ManualTrigger(trigger.at, TriggerVia.CLI)),
    ):
        try:
            window = manual_run(view.prediction, each).window
            words = " to ".join(when(edge, view.zone, trigger.at).rsplit(" ", 1)[0] for edge in window or ())
        except InputError:
            words = "fails"
        lines += [*wrapped(name, width, Ink.MUTED), *wrapped(words or "no window at all", width)]
    return lines
