"""Two schedules' runs side by side, and what a switch from one to the other at the cursor would do."""

from dagwhen.engine.answers.compare import how_to_keep
from dagwhen.engine.answers.switch import switch_over
from dagwhen.engine.forecast import Forecast
from dagwhen.engine.timeline.timeline import Run
from dagwhen.engine.times.instants import DAY, Instant
from dagwhen.engine.times.wording import clock_words, day_words, iso_day, length_words
from dagwhen.engine.times.zones import Zone
from dagwhen.tui.ink import Ink, Span, wrapped
from dagwhen.tui.inspector.parts import Section, heading, note_lines
from dagwhen.tui.view.state import View

_LABELS = ("Created", "From", "Up to", "Logical", "ds", "Length")
_LABEL_WIDTH = 10


def sides(view: View, second: Forecast, width: int) -> Section:
    return [
        *wrapped(view.forecast.summary, width, Ink.WINDOW, Span("A ", Ink.STRONG)),
        *wrapped(second.summary, width, Ink.SECOND, Span("B ", Ink.STRONG)),
    ]


def table(view: View, second: Forecast, width: int) -> Section:
    column = min((width - _LABEL_WIDTH) // 2, 20)
    pairs = (view.forecast, view.run), (second, view.second_run)
    left, right = (_values(forecast, run, view.zone, weekday=column > 17) for forecast, run in pairs)
    names = [
        f"{side} run {run.number:,}" if run and run.number else side for side, (_, run) in zip("AB", pairs, strict=True)
    ]
    lines: Section = [
        (Span(" " * _LABEL_WIDTH), Span(names[0].ljust(column - 1) + " ", Ink.WINDOW), Span(names[1], Ink.SECOND))
    ]
    for label, a, b in zip(_LABELS, left, right, strict=True):
        mark, ink = ("≠ ", Ink.WARNING) if a != b else ("  ", Ink.PLAIN)
        lines.append((Span(label.ljust(_LABEL_WIDTH - 2), Ink.MUTED), Span(f"{mark}{a.ljust(column - 1)} {b}", ink)))
    return lines


def _values(forecast: Forecast, run: Run | None, zone: Zone, *, weekday: bool) -> list[str]:
    if run is None:
        return ["no run", *[""] * (len(_LABELS) - 1)]

    def brief(instant: Instant) -> str:
        wall = zone.wall(instant)
        return f"{day_words(wall // DAY, year=False)[0 if weekday else 4 :]} {clock_words(wall)}"

    date = forecast.logical_date(run)
    length = length_words(run.end - run.start) if run.end != run.start else "empty"
    return [brief(run.run_after), brief(run.start), brief(run.end), brief(date), iso_day(date // DAY), length]


def switch(view: View, second: Forecast, width: int) -> Section:
    played = switch_over(view.forecast, second, view.at)
    lines = [*heading("Switching from A to B here", width), *wrapped(played.summary, width)]
    return lines + (note_lines(played.findings, width) or wrapped("It brings no findings.", width, Ink.MUTED))


def keep(view: View, width: int) -> Section:
    line = how_to_keep(view.forecast)
    return [*heading("To keep A's behaviour (y copies)", width), *wrapped(line, width, Ink.MUTED)] if line else []
