"""A DAG's row, and a link's: their labels, and what they draw along the axis."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from rich.cells import cell_len

from dagwhen.engine.answers.overview.entry import Entry
from dagwhen.engine.answers.overview.overview import Overview
from dagwhen.engine.answers.overview.spans import Wait, waits
from dagwhen.engine.errors import InputError
from dagwhen.engine.links.graph import DagLink
from dagwhen.engine.prediction import Prediction
from dagwhen.engine.text import counted, printable
from dagwhen.engine.times.instants import Instant
from dagwhen.engine.times.wording import day_words
from dagwhen.engine.times.zones import Zone
from dagwhen.tui.board.columns import MARKS, Columns, label, name_label, schedule_label
from dagwhen.tui.board.listing import Tie
from dagwhen.tui.board.words import ahead_words, few, link_mark, link_words, mark, near_words, starter_words
from dagwhen.tui.drawing import glyphs
from dagwhen.tui.drawing.axis import Axis
from dagwhen.tui.drawing.bars import Look, draw_bars
from dagwhen.tui.drawing.cells import Cells
from dagwhen.tui.drawing.ink import Ink, Line, Span, shortened
from dagwhen.tui.drawing.marks import tie
from dagwhen.tui.drawing.words import brief_length

SELECTED, UPSTREAM, DOWNSTREAM, EDITED = "▌", "↑", "↓", "*"
CROWD = "•"
_RUN_GLYPHS = {*glyphs.DOTS, CROWD}
_LOOK = Look(slim=True, lengths=False)
_WINDOW_INKS = (Ink.WINDOW, Ink.NEXT_WINDOW)


class Frame(NamedTuple):
    """What the rows of a page have in common."""

    overview: Overview
    columns: Columns
    axis: Axis
    zone: Zone
    shades: tuple[Ink | None, ...]  # For each column of the axis.


@lru_cache(maxsize=512)
def entry_row(frame: Frame, entry: Entry, pointer: str, *, has_ties: bool) -> Line:
    """`pointer` says how it stands to the selected DAG."""
    columns, is_selected = frame.columns, pointer == SELECTED
    ink = Ink.MANUAL if entry.as_read else Ink.STRONG if is_selected else Ink.PLAIN
    ahead = "" if entry.next_run is None else ahead_words(entry.next_run, frame.overview.now)
    labels = (
        Span(f"{pointer} ", Ink.MANUAL),
        mark(entry),
        Span(" " + name_label(entry.name + EDITED * bool(entry.as_read), columns.name), ink),
        Span(label(schedule_label(entry, frame.zone), columns.schedule), ink if entry.as_read else Ink.MUTED),
        Span(label(ahead, columns.next), Ink.MUTED),
    )
    lane = _lane(frame, entry, is_selected=is_selected)
    _mark_misses(lane, frame, entry, in_words=not has_ties)
    if is_selected:
        return tuple(span._replace(shade=Ink.ROW_SHADE) for span in (*labels, *lane.line()))
    return (*labels, *lane.line(frame.shades))


def _lane(frame: Frame, entry: Entry, *, is_selected: bool) -> Cells:
    width = frame.axis.width
    if entry.prediction is None:
        return _saying(entry.problem, width, Ink.MUTED)
    if not entry.prediction.settings.kind.on_a_clock:
        return _saying(starter_words(frame.overview, entry), width, Ink.FAINT)
    try:
        history = entry.history_from(frame.axis.edges[0])
        bars = draw_bars(history, frame.axis, _LOOK)
    except InputError as error:
        return _saying(str(error), width, Ink.ERROR)
    cells = bars.rows()[0].copy()
    # The runs stand out, and their windows stay back, or a hundred daily DAGs would be a wall.
    dot, track = (Ink.SELECTED, Ink.WINDOW) if is_selected else (Ink.DOT, Ink.TRACK)
    is_crowded = all(char in glyphs.DENSITY for char in cells.chars)
    # Density is drawn at the foot of a cell, where it would seem to belong to the row below.
    cells.chars = [CROWD if char in glyphs.DENSITY else char for char in cells.chars]
    cells.inks = [
        (dot if char in _RUN_GLYPHS else track) if ink in _WINDOW_INKS else ink
        for char, ink in zip(cells.chars, cells.inks, strict=True)
    ]
    if is_crowded:
        count = f" {glyphs.TIMES}{sum(bars.counts):,}"
        cells.put(len(cells.chars) - len(count), count, Ink.FAINT)
    if not any(bars.counts):
        _point_to_a_run(cells, frame, history)
    return cells


def _saying(text: str, width: int, ink: Ink) -> Cells:
    cells = Cells(width)
    cells.put(0, shortened(printable(text), width), ink)
    return cells


def _point_to_a_run(cells: Cells, frame: Frame, history: Prediction) -> None:
    axis, zone = frame.axis, frame.zone
    if (run := history.timeline.nearest(axis.edges[-1])) is None:
        cells.put(0, "never runs", Ink.FAINT)
        return
    year = zone.local(run.run_after).year != zone.local(axis.edges[0]).year
    day = day_words(zone.day(run.run_after), year=year)
    if run.run_after < axis.edges[0]:
        cells.put(0, f"← last run {day}", Ink.FAINT)
    else:
        cells.put(axis.width - len(day) - 3, f" {day} →", Ink.FAINT)


def _mark_misses(cells: Cells, frame: Frame, entry: Entry, *, in_words: bool) -> None:
    """Each run that waits in vain, by the sensors that have findings."""
    tasks = {finding.task for finding in entry.faults}
    overview, axis, missed = frame.overview, frame.axis, dict[int, list[str]]()
    for link in overview.links_into(entry) if tasks else ():
        if link.task in tasks and (outcome := overview.outcome(link)) and outcome.misses:
            for wait in (each for each in waits(overview, link, axis.edges) if each.missed is not None):
                missed.setdefault(axis.column(wait.created), []).append(link.upstream or "")
    for column, upstreams in missed.items():
        cells.put(column, glyphs.STALL, Ink.ERROR)
        if in_words and not any(char in _RUN_GLYPHS for char in cells.chars) and len(missed) == 1:
            texts = (f" waits in vain for {few(list(dict.fromkeys(upstreams)))} ", " waits in vain ")
            _beside(cells, range(column, column + 1), texts, Ink.ERROR)


@lru_cache(maxsize=256)
def tie_row(frame: Frame, row: Tie) -> Line:
    link, width = row.link, frame.columns.left - MARKS
    outcome = frame.overview.outcome(link)
    glyph, ink, _ = link_mark(link, outcome)
    name, verb = (
        "itself" if link.upstream == link.dag else printable(link.upstream or "another DAG"),
        "waits for " if link.sensor else "started by ",
    )
    upstream = name_label(verb * (len(verb + name) < width - 4) + name, width - 4)
    found = waits(frame.overview, link, frame.axis.edges)
    cells = (
        _ties(frame, link, found)
        if found
        else _saying(link_words(link, outcome) or f"by {link.task}", frame.axis.width, Ink.FAINT)
    )
    bracket = Span(" " * MARKS + ("╭ " if row.is_first else "├ "), Ink.FAINT)
    return (bracket, Span(f"{glyph} ", ink), Span(upstream, Ink.MUTED), *cells.line(frame.shades))


def _ties(frame: Frame, link: DagLink, found: list[Wait]) -> Cells:
    """From under each awaited run to over the run that waits. A lone one is put into words too."""
    axis, cells = frame.axis, Cells(frame.axis.width)
    outcome = frame.overview.outcome(link)
    slow = Ink.WARNING if outcome and outcome.waits_too_long else Ink.MARKET
    drawn = []
    for wait in sorted(found, key=lambda wait: wait.missed is not None):
        start, end = axis.column(wait.created if wait.awaited is None else wait.awaited), axis.column(wait.created)
        ink = Ink.ERROR if wait.missed is not None else slow if wait.length > 0 else Ink.MARKET
        corner = "│" if start == end else "╮" if start < end else "╭"
        tie(cells, start, end, corner, ink)
        drawn.append((end, corner if wait.missed is None else glyphs.STALL, ink))
    for column, glyph, ink in drawn:
        cells.put(column, glyph, ink)
    if len(found) == 1:
        drawn_in = range(max(min(start, end), 0), max(start, end) + 1)
        _beside(cells, drawn_in, [f" {text} " for text in _wait_words(found[0], frame.zone)], ink)
    return cells


def _beside(cells: Cells, columns: range, texts: Sequence[str], ink: Ink) -> None:
    """The first text that fits after these columns, or before them. Failing that, one that fits between them."""
    for text in texts:
        size = cell_len(text)
        if (is_after := columns.stop + size <= len(cells.chars)) or size <= columns.start:
            cells.put(columns.stop if is_after else columns.start - size, text, ink)
            return
    cells.label(columns.start + 1, columns.stop - 1, list(texts), ink)


def _wait_words(wait: Wait, zone: Zone) -> list[str]:
    """Each is shorter than the one before."""

    def when(instant: Instant) -> str:
        return near_words(instant, zone, wait.created if wait.missed is None else wait.missed)

    if wait.missed is not None:
        asks = f"asks for {near_words(wait.missed, zone, wait.created)}"
        there_is = "there are no runs" if wait.nearest is None else f"the nearest is {when(wait.nearest)}"
        return [f"{asks}; {there_is}", *([f"{asks}, not {when(wait.nearest)}"] if wait.nearest else []), asks, "misses"]
    length = brief_length(wait.length)
    words = f"{length} {'later' if wait.length > 0 else 'earlier'}" if wait.length else "at the same time"
    whole = f"{counted(wait.runs, 'run')}, the last created {words}" if wait.runs > 1 else f"created {words}"
    return [f"{whole}: it waits", f"waits {length}"] if wait.length > 0 else [whole, words]
