"""What stands over the rows: the dates, what narrows or alters them, the pile-up of runs, and the ruler."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from rich.cells import cell_len

from dagwhen.engine.answers.overview.ordering import Order
from dagwhen.engine.answers.overview.overview import Overview
from dagwhen.engine.answers.overview.spans import PileUp
from dagwhen.engine.rules.rule import Severity
from dagwhen.engine.rules.sensors import SensorMisses
from dagwhen.engine.text import counted, listed, printable
from dagwhen.engine.times.instants import HOUR, date_of
from dagwhen.engine.times.wording import MONTHS, day_words
from dagwhen.tui.board.columns import MARKS, label
from dagwhen.tui.board.rows import EDITED, Frame
from dagwhen.tui.board.view import View, Zoom
from dagwhen.tui.board.words import few
from dagwhen.tui.drawing import glyphs
from dagwhen.tui.drawing.cells import Cells
from dagwhen.tui.drawing.glyphs import SEVERITY_GLYPHS
from dagwhen.tui.drawing.ink import SEVERITY_INKS, Ink, Line, Span, shortened, text_of
from dagwhen.tui.drawing.marks import day_ruler, hour_ruler, pointer
from dagwhen.tui.drawing.words import brief_length, clock_shift, moment

EARLIER, LATER = "‹", "›"
_BLOCKS = " ▁▂▃▄▅▆▇█"
_STRIP_HEIGHTS = ((44, 5), (28, 4), (20, 3), (8, 2), (0, 1))  # With its pointers, on pages of so many lines.


def height(view: View, page_height: int) -> int:
    return 2 + bool(_banner(view, 0)) + _strip_height(page_height)


def lines(view: View, frame: Frame, width: int, page_height: int) -> list[Line]:
    return _lines(replace(view, chosen=None, top=0), frame, width, page_height)


@lru_cache(maxsize=4)
def _lines(view: View, frame: Frame, width: int, page_height: int) -> list[Line]:
    return [
        _dates(view, width),
        *filter(None, [_banner(view, width)]),
        *_strip(view, frame, _strip_height(page_height)),
        _ruler(view, frame),
    ]


def _strip_height(page_height: int) -> int:
    return next(rows for least, rows in _STRIP_HEIGHTS if page_height >= least)


def _dates(view: View, width: int) -> Line:
    days, date = view.days, date_of(view.days.start)
    words = {
        Zoom.DAY: day_words(days.start),
        Zoom.WEEK: f"{day_words(days.start, year=False)} to {day_words(days[-1])}",
        Zoom.MONTH: f"{MONTHS[date.month - 1]} {date.year}",
    }[view.zoom]
    shift = clock_shift(view.zone, days.start) if view.zoom is Zoom.DAY else ""
    left = (
        *(Span(f"  {EARLIER} ", Ink.MANUAL), Span(words, Ink.STRONG), Span(f" {LATER} ", Ink.MANUAL)),
        *(Span(f" {view.zone.name}", Ink.MUTED), Span(f" {shift}" if shift else "", Ink.WARNING)),
    )
    room = width - cell_len(text_of(left)) - 1
    right = next((each for each in _tallies(view.overview) if len(text_of(each)) < room), ())
    return (*left, Span(" " * (room - len(text_of(right)))), *right)


def _tallies(overview: Overview) -> list[Line]:
    """In words, and in short."""
    if not overview.faults:
        return [(Span(f"{glyphs.FINE} nothing is wrong", Ink.NOW),)] if overview.is_all_checked else []
    counts = {severity: sum(each.severity is severity for each in overview.faults) for severity in Severity}
    return [
        tuple(
            Span(f"  {SEVERITY_GLYPHS[each]} {counted(count, each) if in_words else count}", SEVERITY_INKS[each])
            for each, count in counts.items()
            if count
        )
        for in_words in (True, False)
    ]


def _banner(view: View, width: int) -> Line:
    """Whatever makes this less, or other, than the whole project as its files have it."""
    listing, overview = view.listing, view.overview
    parts = [Span(f"{SEVERITY_GLYPHS[Severity.ERROR]} {view.notice}", Ink.ERROR)] if view.notice else []
    if overview.edited:
        parts.append(_what_if(overview))
    if listing.around is not None:
        parts.append(Span(f"Linked to {listing.around}, upstream first", Ink.MARKET))
    elif listing.filter.strip():
        parts.append(
            Span(f"{len(listing.entries):,} of {len(overview.selected):,} match “{listing.filter}”", Ink.MARKET)
        )
    line, room = [], width - 1
    for text, ink, _ in parts:
        line.append(Span(shortened(f"  {printable(text)}", room), ink))
        room -= cell_len(line[-1].text)
    return tuple(line)


def _what_if(overview: Overview) -> Span:
    misses = sum(each.code == SensorMisses.code for each in overview.broken)
    effects = {"breaks": misses, "holds up": len(overview.broken) - misses}
    words = listed(f"{verb} {counted(count, 'sensor')}" for verb, count in effects.items() if count)
    subject = f"What-if on {few([entry.name for entry in overview.edited])}"
    if words:
        return Span(f"{glyphs.BROKEN} {subject} {words}", Ink.ERROR if misses else Ink.WARNING)
    return Span(f"{EDITED} {subject}" + " breaks no sensor" * bool(overview.links.links), Ink.MANUAL)


def _pointers(view: View, frame: Frame) -> Cells:
    cells = pointer(frame.axis, view.overview.now, glyphs.NOW, "now", Ink.NOW)
    if view.asked is not None and frame.axis.holds(view.asked):
        cells.flag(frame.axis.column(view.asked), glyphs.ASKED, moment(view.asked, view.zone, "{clock}"), Ink.MANUAL)
    return cells


def _strip(view: View, frame: Frame, height: int) -> list[Line]:
    """A bar for each column, as tall as the runs that the listed DAGs create in it. The pointers go on top."""
    width, pile, rows = frame.axis.width, view.pile, max(height - 1, 1)
    counts = pile.counts if pile and len(pile.counts) == width else (0,) * width
    least, most = min(counts), max(counts)
    inks = [Ink.MARKET if count - least > (most - least) * 3 / 4 else Ink.PILE for count in counts]
    strip = [_pointers(view, frame)][: height - rows] + _bars(counts, inks, rows)
    labels = [""] * (height - 2) + [
        "runs created",
        _peak_words(view, pile) if pile and pile.edges == frame.axis.edges and most > 1 else "",
    ]
    return [
        (Span(" " * MARKS + label(words, frame.columns.left - MARKS), Ink.FAINT), *cells.line(frame.shades))
        for words, cells in zip(labels, strip, strict=False)
    ]


def _bars(counts: Sequence[int], inks: list[Ink], rows: int) -> list[Cells]:
    steps, most = len(_BLOCKS) - 1, max(*counts, 2)
    heights = [-(-count * rows * steps // most) for count in counts]
    strip = [Cells(len(counts)) for _ in range(rows)]
    for floor, cells in zip(range(0, rows * steps, steps), reversed(strip), strict=True):
        cells.chars, cells.inks = [_BLOCKS[min(max(each - floor, 0), steps)] for each in heights], inks
    return strip


def _peak_words(view: View, pile: PileUp) -> str:
    most = max(pile.counts)
    start, stop = pile.edges[pile.counts.index(most) :][:2]
    if view.zoom is Zoom.DAY:
        return f"most: {most:,} in {moment(start, view.zone, '{clock}')[:5]}–{moment(stop, view.zone, '{clock}')[:5]}"
    length = brief_length(round((stop - start) / HOUR) * HOUR)
    return f"most: {most:,} in {length}, {moment(start, view.zone, '{weekday} {day}')}"


def _ruler(view: View, frame: Frame) -> Line:
    columns, listing = frame.columns, view.listing
    ruler = hour_ruler(frame.axis.width) if view.zoom is Zoom.DAY else day_ruler(frame.axis, view.zone)
    order = (
        ""
        if listing.around is not None or (listing.order is Order.NEXT_RUN and columns.next)
        else f"by {listing.order}"
    )
    ahead = "next ▾" if listing.around is None and listing.order is Order.NEXT_RUN else "next"
    texts = (
        " " * MARKS,
        label(order if len(order) < columns.name else f"by {order.split()[-1]}", columns.name),
        label("schedule", columns.schedule),
        label(ahead, columns.next),
    )
    line = (Span("".join(texts), Ink.FAINT), *ruler.line())
    return tuple(span._replace(shade=Ink.DAY_SHADE) for span in line)
