"""What the inspector's modes have in common: labelled facts and times."""

from collections.abc import Sequence
from typing import NamedTuple

from dagwhen.engine.times.instants import WEEK, Instant
from dagwhen.engine.times.zones import UTC, Zone
from dagwhen.tui.drawing.ink import Ink, Line, Span, wrapped
from dagwhen.tui.drawing.report import Section, heading, when
from dagwhen.tui.drawing.words import FULL_MOMENT, moment

LABEL_WIDTH = 13
_MOST_OF_A_YEAR = 40 * WEEK
_DAY, _WEEKDAY, _CLOCK = "{weekday} {day:>2} {clock}", "{weekday} {clock}", "{clock}"


class Widths(NamedTuple):
    fields: int
    text: int
    short: bool = False  # The pane has few lines, and so two columns.


class Parts(NamedTuple):
    lead: Section  # What matters most.
    fields: Section
    rest: list[Section]


def fact(label: str, value: str, width: int) -> Section:
    if LABEL_WIDTH + len(value) <= width:
        return [(Span(label.ljust(LABEL_WIDTH), Ink.MUTED), Span(value))]
    return [(Span(label, Ink.MUTED),), *wrapped(value, width)]


def run_id(text: str, width: int) -> Section:
    """It needs no label where there is no room for one."""
    lines = fact("Run id", text, width)
    return lines[1:] or lines


def times(moments: Sequence[tuple[str, Instant]], shown: Zone, own: Zone, widths: Widths) -> tuple[Section, Section]:
    """Labelled instants in the zone shown, with UTC beside them, or the schedule's own zone if UTC is shown.

    Where the two do not fit side by side, the second section has the other zone.
    """
    other, first, width = own if shown is UTC else UTC, moments[0][1], widths.fields

    def alone(zone: Zone, width: int) -> Section:
        return [line for label, instant in moments for line in fact(label, when(instant, zone, first), width)]

    if other is shown:
        return alone(shown, width), []
    instants = [instant for _, instant in moments]
    same_days = all(shown.day(each) == other.day(each) for each in instants)
    forms = [(FULL_MOMENT, FULL_MOMENT), (FULL_MOMENT, _CLOCK if same_days else _WEEKDAY)]
    forms += [(_DAY, _WEEKDAY)] if max(instants) - min(instants) < WEEK else []
    # The columns have no years, which a window of most of a year needs.
    for left_form, right_form in forms if max(instants) - min(instants) < _MOST_OF_A_YEAR else ():
        left, right = _column(instants, shown, left_form), _column(instants, other, right_form)
        rows = list(zip(["", *(label for label, _ in moments)], left, right, strict=True))
        if widths.short and other is UTC:  # It saves the line of headings, and the title has the first zone.
            rows = [(label, a.rstrip(), f"{b.rstrip()} UTC") for label, a, b in rows[1:]]
        if all(LABEL_WIDTH + len(a) + 2 + len(b) <= width for _, a, b in rows):
            return [_two_times(*row) for row in rows], []
    return alone(shown, width), [*heading(f"In {other.name}", widths.text), *alone(other, widths.text)]


def _two_times(label: str, first: str, second: str) -> Line:
    ink = Ink.PLAIN if label else Ink.MUTED
    return Span(label.ljust(LABEL_WIDTH), Ink.MUTED), Span(first, ink), Span(f"  {second}", Ink.MUTED)


def _column(instants: list[Instant], zone: Zone, form: str) -> list[str]:
    """Under the zone's name, or its city's, and padded to one width."""
    texts = [moment(each, zone, form) for each in instants]
    width = max(map(len, texts))
    name = zone.name if len(zone.name) <= width else zone.name.rpartition("/")[2].replace("_", " ")
    return [text.ljust(max(width, len(name))) for text in (name, *texts)]
