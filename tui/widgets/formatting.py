"""Formatting that both screens use: short times and counts, the inspectors' sections, and legends."""

from collections.abc import Iterable
from typing import NamedTuple

from rich.cells import cell_len

from dagwhen.engine.rules.rule import Note, Severity
from dagwhen.engine.times.formatting import format_datetime, format_day, format_duration, format_time
from dagwhen.engine.times.instants import DAY, HOUR, WEEK, Day, Instant
from dagwhen.engine.times.zones import Zone
from dagwhen.tui.widgets import glyphs
from dagwhen.tui.widgets.glyphs import SEVERITY_GLYPHS
from dagwhen.tui.widgets.styled_text import SEVERITY_STYLES, StyledLine, StyleName, TextSpan, text_of, wrapped

FULL_TIME_FORMAT = "{weekday} {day:>2} {month} {clock}"


def format_moment(instant: Instant, zone: Zone, form: str = FULL_TIME_FORMAT) -> str:
    """By default `Fri  4 Dec 18:00`, padded so that times line up in a column."""
    wall = zone.wall(instant)
    weekday, day, month = format_day(wall // DAY, year=False).split()
    return form.format(weekday=weekday, day=day, month=month, clock=format_time(wall))


def format_time_range(start: Instant, end: Instant, zone: Zone) -> str:
    return f"{format_time(zone.wall(start))}–{format_time(zone.wall(end))}"


def clock_shift(zone: Zone, day: Day) -> str:
    """`+1h` or `−1h` on a day when the clocks change, and otherwise an empty string."""
    shift = DAY - (zone.day_start(day + 1) - zone.day_start(day))
    return ("+" if shift > 0 else "−") + short_duration(shift) if shift else ""


def short_duration(length: int) -> str:
    """Such as `48h` or `1h30m`. A week or more is rounded to days, so that a clock change does not show."""
    if abs(length) >= WEEK - HOUR:
        return f"{round(abs(length) / DAY)}d"
    return format_duration(length).replace(" ", "").replace("min", "m")


def count_formats(count: int) -> list[str]:
    """Ways to write a count, from longest to shortest."""
    size, unit = (1_000_000, "M") if count >= 1_000_000 else (1000, "k")
    rounded = [f"{count / size:.1f}{unit}", f"{round(count / size)}{unit}"] if count >= size else []
    return [f"{count:,}", str(count), *rounded]


Section = list[StyledLine]


def heading(text: str, width: int, style: StyleName = StyleName.STRONG) -> Section:
    return wrapped(text, width, style)


def format_instant(instant: Instant, zone: Zone, beside: Instant) -> str:
    """The year is included only if it differs from the year of `beside`."""
    return format_datetime(instant, zone, year=zone.local(instant).year != zone.local(beside).year)


def note_lines(notes: Iterable[Note], width: int) -> Section:
    lines = []
    for note in notes:
        bullet = TextSpan(f"{SEVERITY_GLYPHS[note.severity]} ", SEVERITY_STYLES[note.severity])
        lines += wrapped(
            note.message, width, StyleName.PLAIN if note.severity is Severity.INFO else bullet.style, bullet
        )
        lines += wrapped(note.fix, width, StyleName.MUTED, TextSpan("  "))
        for row in note.traceback.splitlines():
            lines += wrapped(row, width, StyleName.MUTED, TextSpan(" " * (2 + len(row) - len(row.lstrip()))))
    return lines


def join_sections(sections: Iterable[Section]) -> Section:
    """Join the sections that are not empty, with a blank line between them."""
    return [line for section in sections if section for line in (*section, ())][:-1]


class LegendEntry(NamedTuple):
    glyph: str
    style: StyleName
    meaning: str


CALENDAR_GLYPHS = (
    LegendEntry(
        glyphs.WINDOW * 3 + glyphs.RUN, StyleName.WINDOW, "The window that a run reads, and the moment it is created"
    ),
    LegendEntry(
        f"{glyphs.SELECTED * 2} {glyphs.LOGICAL_DATE}─╯", StyleName.SELECTED, "The selected run, and its logical date"
    ),
    LegendEntry(
        f"{glyphs.HOLIDAY * 2} {glyphs.SLIM_HOLIDAY * 2}", StyleName.HOLIDAY_WINDOW, "A window stretched by a holiday"
    ),
    LegendEntry(glyphs.WEEKEND * 2, StyleName.WEEKEND, "A window stretched by a weekend"),
    LegendEntry(
        f"╰{glyphs.CONNECTOR * 2}{glyphs.RUN}",
        StyleName.WINDOW,
        "A run that is created some time after its window ends",
    ),
    LegendEntry(
        f"╰{glyphs.CONNECTOR * 2}{glyphs.MOVED_FROM}", StyleName.HOLIDAY, "The closed day that a run was moved from"
    ),
    LegendEntry(
        glyphs.MISSED_WINDOW * 3 + glyphs.MISSED_RUN,
        StyleName.MUTED,
        "A run that exists only if the DAG was already unpaused",
    ),
    LegendEntry(
        f"{glyphs.RUNS} {glyphs.DENSITY[::3]}", StyleName.WINDOW, "Several runs in one cell; the taller, the more often"
    ),
    LegendEntry(
        f"{glyphs.GAP * 3} {glyphs.STALL}", StyleName.ERROR, "Time that no run reads; the last run before Airflow stops"
    ),
    LegendEntry(
        f"{glyphs.OPENS}{glyphs.OPEN}{glyphs.CLOSES} {glyphs.OPEN_ROW}",
        StyleName.MARKET,
        "The hours when the market is open",
    ),
    LegendEntry(
        f"{glyphs.CLOSED} {glyphs.EARLY} {glyphs.UNKNOWN}", StyleName.WARNING, "Closed; closes early; no holiday data"
    ),
    LegendEntry(
        f"{glyphs.NOW} {glyphs.MANUAL} {glyphs.TYPED_TIME}",
        StyleName.MANUAL,
        "Now; a manual trigger; a time that you typed",
    ),
)


def legend(entries: Iterable[LegendEntry], width: int, height: int = 1) -> list[StyledLine]:
    """Fit as many entries as possible on `height` lines, earlier entries first. Unused lines go on top."""
    lines: list[StyledLine] = [()] * height
    for glyph, style, meaning in entries:
        spans = TextSpan(f" {glyph} ", style), TextSpan(meaning, StyleName.MUTED)
        joined = [(*line, TextSpan(" "), *spans) if line else spans for line in lines]
        if (at := next((at for at, line in enumerate(joined) if cell_len(text_of(line)) <= width), None)) is not None:
            lines[at] = joined[at]
    return sorted(lines, key=bool)
