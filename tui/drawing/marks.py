"""What goes above and below the bars: rulers, brackets, pointers and the pile-up of runs."""

from dagwhen.engine.times.instants import HOUR, Instant, date_of
from dagwhen.engine.times.wording import WEEKDAYS
from dagwhen.engine.times.zones import Zone
from dagwhen.tui.drawing import glyphs
from dagwhen.tui.drawing.axis import Axis
from dagwhen.tui.drawing.cells import Cells
from dagwhen.tui.drawing.ink import Ink, Line, Span


def hour_columns(width: int) -> dict[int, int]:
    """The hours that a `clock_axis` of this width has room to name, each with its column."""
    step = next((step for step in (1, 2, 3, 6) if step * width >= 5 * 24), 12)
    return {hour: hour * width // 24 for hour in range(0, 24, step)}


def hour_ruler(width: int) -> Cells:
    cells = Cells(width)
    columns = hour_columns(width)
    for hour, column in columns.items():
        cells.put(column, f"{hour:02}:00" if width >= 8 * len(columns) else f"{hour:02}", Ink.MUTED)
    return cells


def day_ruler(axis: Axis, zone: Zone, *, weekdays: bool = True) -> Cells:
    """For a `days_axis`: as much of each date as fits, or else every fifth."""
    cells, room = Cells(axis.width), min(map(len, axis.groups))
    for columns in axis.groups:
        date = date_of(zone.day(axis.edges[columns.start] + HOUR))
        if room >= 7 and weekdays:
            cells.put(columns.start, f"{WEEKDAYS[date.weekday()][:3]} {date.day}", Ink.MUTED)
        elif room >= 3 or date.day == 1 or date.day % 5 == 0:
            cells.put(columns.start, str(date.day), Ink.MUTED)
    return cells


def divider(title: str, width: int) -> Line:
    return Span(f" {title} "[:width], Ink.MONTH), Span("─" * (width - len(title) - 2), Ink.RULE)


def pointer(axis: Axis, instant: Instant, glyph: str, text: str, ink: Ink) -> Cells:
    cells = Cells(axis.width)
    if axis.holds(instant):
        cells.flag(axis.column(instant), glyph, text, ink)
    return cells


def bracket(axis: Axis, start: Instant, end: Instant, label: str, ink: Ink) -> Cells:
    """╰── label ──╯, with the label beside it where it does not fit inside."""
    cells = Cells(axis.width)
    first, last = axis.column(start), axis.column(end)
    if first == last:
        return pointer(axis, start, "╵", label, ink)
    cells.fill(first, last, "─", ink)
    cells.put(first, "╰", ink)
    cells.put(last, "╯", ink)
    if not cells.label(first + 1, last, [f" {label} ", label], ink) and 0 <= last < axis.width:
        cells.put(last + 2 if last + 2 + len(label) <= axis.width else first - 1 - len(label), label, ink)
    return cells


def tie(cells: Cells, column: int, far: int, glyph: str, ink: Ink) -> None:
    """╰┄┄┄● or ●┄┄┄╯: from under `column` to a glyph at `far`. Either may be off the line."""
    cells.fill(min(column, far), max(column, far), glyphs.TIE, ink)
    cells.put(column, "╰" if column < far else "╯", ink)
    cells.put(far, glyph, ink)
