"""What the glyphs mean: in one line under a picture, and in full for the help."""

from collections.abc import Iterable
from typing import NamedTuple

from rich.cells import cell_len

from dagwhen.tui.drawing import glyphs
from dagwhen.tui.drawing.ink import Ink, Line, Span, text_of


class Entry(NamedTuple):
    glyph: str
    ink: Ink
    meaning: str


GLYPHS = (
    Entry(glyphs.WINDOW * 3 + glyphs.RUN, Ink.WINDOW, "The window that a run reads, and the moment it is created"),
    Entry(f"{glyphs.SELECTED * 2} {glyphs.LOGICAL_DATE}─╯", Ink.SELECTED, "The selected run, and its logical date"),
    Entry(f"{glyphs.HOLIDAY * 2} {glyphs.SLIM_HOLIDAY * 2}", Ink.HOLIDAY_WINDOW, "A window stretched by a holiday"),
    Entry(glyphs.WEEKEND * 2, Ink.WEEKEND, "A window stretched by a weekend"),
    Entry(f"╰{glyphs.TIE * 2}{glyphs.RUN}", Ink.WINDOW, "A run that is created some time after its window ends"),
    Entry(f"╰{glyphs.TIE * 2}{glyphs.MOVED_FROM}", Ink.HOLIDAY, "The closed day that a run was moved from"),
    Entry(glyphs.MISSED_WINDOW * 3 + glyphs.MISSED_RUN, Ink.MUTED, "A run that exists only if the DAG was already on"),
    Entry(f"{glyphs.RUNS} {glyphs.DENSITY[::3]}", Ink.WINDOW, "Several runs in one cell; the taller, the more often"),
    Entry(f"{glyphs.GAP * 3} {glyphs.STALL}", Ink.ERROR, "Time that no run reads; the last run before Airflow stops"),
    Entry(
        f"{glyphs.OPENS}{glyphs.OPEN}{glyphs.CLOSES} {glyphs.OPEN_ROW}", Ink.MARKET, "The hours when the market is open"
    ),
    Entry(f"{glyphs.CLOSED} {glyphs.EARLY} {glyphs.UNKNOWN}", Ink.WARNING, "Closed, closes early, no holiday data"),
    Entry(f"{glyphs.NOW} {glyphs.MANUAL} {glyphs.ASKED}", Ink.MANUAL, "Now, a manual trigger, an instant you typed"),
)


def legend(entries: Iterable[Entry], width: int, height: int = 1) -> list[Line]:
    """`height` lines with as many of the entries as fit, the first first. Lines that are left empty go on top."""
    lines: list[Line] = [()] * height
    for glyph, ink, meaning in entries:
        spans = Span(f" {glyph} ", ink), Span(meaning, Ink.MUTED)
        joined = [(*line, Span(" "), *spans) if line else spans for line in lines]
        if (at := next((at for at, line in enumerate(joined) if cell_len(text_of(line)) <= width), None)) is not None:
            lines[at] = joined[at]
    return sorted(lines, key=bool)
