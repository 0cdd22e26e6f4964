"""The pieces that the inspector's reports are made of."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from dagwhen.engine.notes.codes import Note, Severity
from dagwhen.engine.times.instants import WEEK, Instant
from dagwhen.engine.times.wording import moment_words
from dagwhen.engine.times.zones import UTC, Zone
from dagwhen.tui.drawing.glyphs import SEVERITY_GLYPHS
from dagwhen.tui.drawing.ink import SEVERITY_INKS, Ink, Line, Span, wrapped
from dagwhen.tui.drawing.words import FULL_MOMENT, moment

LABEL_WIDTH = 13
_MOST_OF_A_YEAR = 40 * WEEK
_DAY, _WEEKDAY, _CLOCK = "{weekday} {day:>2} {clock}", "{weekday} {clock}", "{clock}"

Section = list[Line]


class Widths(NamedTuple):
    fields: int
    text: int


class Parts(NamedTuple):
    lead: Section  # What matters most.
    fields: Section
    rest: list[Section]


def heading(text: str, width: int, ink: Ink = Ink.STRONG) -> Section:
    return wrapped(text, width, ink)


def fact(label: str, value: str, width: int, ink: Ink = Ink.PLAIN) -> Section:
    if LABEL_WIDTH + len(value) <= width:
        return [(Span(label.ljust(LABEL_WIDTH), Ink.MUTED), Span(value, ink))]
    return [(Span(label, Ink.MUTED),), *wrapped(value, width, ink)]


def run_id(text: str, width: int) -> Section:
    """It needs no label where there is no room for one."""
    lines = fact("Run id", text, width)
    return lines[1:] or lines


def when(instant: Instant, zone: Zone, beside: Instant) -> str:
    """With its year, where that is not the year of `beside`."""
    return moment_words(instant, zone, year=zone.local(instant).year != zone.local(beside).year)


def times(moments: Sequence[tuple[str, Instant]], shown: Zone, own: Zone, width: int) -> tuple[Section, Section]:
    """Labelled instants in the zone shown, with UTC beside them, or the schedule's own zone if UTC is shown.

    Where the two do not fit side by side, the second section has the other zone.
    """
    other, first = own if shown is UTC else UTC, moments[0][1]

    def alone(zone: Zone) -> Section:
        return [line for label, instant in moments for line in fact(label, when(instant, zone, first), width)]

    if other is shown:
        return alone(shown), []
    instants = [instant for _, instant in moments]
    same_days = all(shown.day(each) == other.day(each) for each in instants)
    forms = [(FULL_MOMENT, FULL_MOMENT), (FULL_MOMENT, _CLOCK if same_days else _WEEKDAY)]
    forms += [(_DAY, _WEEKDAY)] if max(instants) - min(instants) < WEEK else []
    # The columns have no years, which a window of most of a year needs.
    for left_form, right_form in forms if max(instants) - min(instants) < _MOST_OF_A_YEAR else ():
        left, right = _column(instants, shown, left_form), _column(instants, other, right_form)
        if LABEL_WIDTH + len(left[0]) + 2 + len(right[0]) <= width:
            labels = ["", *(label for label, _ in moments)]
            return [
                (
                    Span(label.ljust(LABEL_WIDTH), Ink.MUTED),
                    Span(a, Ink.PLAIN if label else Ink.MUTED),
                    Span(f"  {b}", Ink.MUTED),
                )
                for label, a, b in zip(labels, left, right, strict=True)
            ], []
    return alone(shown), [*heading(f"In {other.name}", width), *alone(other)]


def _column(instants: list[Instant], zone: Zone, form: str) -> list[str]:
    """Under the zone's name, or its city's, and padded to one width."""
    texts = [moment(each, zone, form) for each in instants]
    width = max(map(len, texts))
    name = zone.name if len(zone.name) <= width else zone.name.rpartition("/")[2].replace("_", " ")
    return [text.ljust(max(width, len(name))) for text in (name, *texts)]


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
