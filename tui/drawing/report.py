"""The pieces that an inspector's text is made of."""

from collections.abc import Iterable

from dagwhen.engine.rules.rule import Note, Severity
from dagwhen.engine.times.instants import Instant
from dagwhen.engine.times.wording import moment_words
from dagwhen.engine.times.zones import Zone
from dagwhen.tui.drawing.glyphs import SEVERITY_GLYPHS
from dagwhen.tui.drawing.ink import SEVERITY_INKS, Ink, Line, Span, wrapped

Section = list[Line]


def heading(text: str, width: int, ink: Ink = Ink.STRONG) -> Section:
    return wrapped(text, width, ink)


def when(instant: Instant, zone: Zone, beside: Instant) -> str:
    """With its year, where that is not the year of `beside`."""
    return moment_words(instant, zone, year=zone.local(instant).year != zone.local(beside).year)


def note_lines(notes: Iterable[Note], width: int) -> Section:
    lines = []
    for note in notes:
        bullet = Span(f"{SEVERITY_GLYPHS[note.severity]} ", SEVERITY_INKS[note.severity])
        lines += wrapped(note.message, width, Ink.PLAIN if note.severity is Severity.INFO else bullet.ink, bullet)
        lines += wrapped(note.fix, width, Ink.MUTED, Span("  "))
        for row in note.traceback.splitlines():
            lines += wrapped(row, width, Ink.MUTED, Span(" " * (2 + len(row) - len(row.lstrip()))))
    return lines


def stacked(sections: Iterable[Section]) -> Section:
    """With a blank line between those that have anything to say."""
    return [line for section in sections if section for line in (*section, ())][:-1]
