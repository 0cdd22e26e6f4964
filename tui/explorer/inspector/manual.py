"""A manual trigger: what it reads by the chosen route, and by the others."""

from dataclasses import replace

from dagwhen.engine.answers.manual import ManualRun, Route, Trigger, manual_run
from dagwhen.engine.errors import InputError
from dagwhen.engine.times.instants import DAY
from dagwhen.engine.times.wording import iso_day, length_words
from dagwhen.tui.drawing.ink import Ink, wrapped
from dagwhen.tui.explorer.inspector.parts import Section, fact, heading, note_lines, when
from dagwhen.tui.explorer.inspector.run import run_name
from dagwhen.tui.explorer.state import View

ROUTE_NAMES = {Route.API: "web form or REST", Route.CLI: "CLI"}


def verdict(view: View, manual: ManualRun, width: int) -> Section:
    window, twin = manual.window, manual.same_window_as
    if window is None:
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


def fields(view: View, manual: ManualRun, width: int) -> Section:
    at, date = manual.trigger.at, manual.logical_date
    rows = [("Route", ROUTE_NAMES[manual.trigger.via])]
    if manual.window and date is not None:
        moments = ("Reads from", manual.window.start), ("up to", manual.window.end), ("Logical date", date)
        rows += [*((label, when(instant, view.zone, at)) for label, instant in moments), ("ds", iso_day(date // DAY))]
    else:
        rows += [("Window", "none"), ("Logical date", "none"), ("ds", "none")]
    return [*(line for row in rows for line in fact(*row, width)), *wrapped(manual.run_id, width)]


def routes(view: View, trigger: Trigger, width: int) -> Section:
    date = trigger.at if trigger.logical_date is None else trigger.logical_date
    lines = heading("By route (v to choose)", width)
    for name, each in (
        ("Web form or REST", replace(trigger, via=Route.API, dateless=False)),
        ("CLI with a logical date", Trigger(trigger.at, Route.CLI, date)),
        ("CLI without one", Trigger(trigger.at, Route.CLI)),
    ):
        try:
            window = manual_run(view.forecast, each).window
            words = " to ".join(when(edge, view.zone, trigger.at).rsplit(" ", 1)[0] for edge in window or ())
        except InputError:
            words = "fails"
        lines += [*wrapped(name, width, Ink.MUTED), *wrapped(words or "no window at all", width)]
    return lines
