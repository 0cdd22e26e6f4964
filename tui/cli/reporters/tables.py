"""Output for people: tables of runs, paragraphs and headings, wrapped and coloured on a terminal."""

import os
import shutil
import sys
import textwrap
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, islice, zip_longest

import click

from dagwhen.engine.prediction import Prediction
from dagwhen.engine.queries.runs import in_order_of_creation, trade_date_text
from dagwhen.engine.rules.checker import run_notes
from dagwhen.engine.rules.rule import Note, Severity
from dagwhen.engine.text import printable
from dagwhen.engine.timeline import ScheduledRun
from dagwhen.engine.times.formatting import WEEKDAYS, format_duration, format_time, iso_day
from dagwhen.engine.times.instants import DAY, Instant, weekday_of
from dagwhen.engine.times.zones import Zone
from dagwhen.tui.widgets.glyphs import SEVERITY_GLYPHS

SEVERITY_COLOURS = {Severity.ERROR: "red", Severity.WARNING: "yellow", Severity.INFO: "cyan"}
_ROWS_MEASURED = 200
_MAX_TEXT_WIDTH = 100


def styled(text: str, colour: str | None = None, *, bold: bool = False) -> str:
    plain = os.environ.get("NO_COLOR") or not sys.stdout.isatty()
    return text if plain else click.style(text, fg=colour, bold=bold)


def columns() -> int:
    return shutil.get_terminal_size().columns


def paragraph(text: str, indent: str = "") -> None:
    """Print text, wrapped on a terminal. In a pipe or a log it stays on one line, so that it can be searched."""
    width = min(columns(), _MAX_TEXT_WIDTH) if sys.stdout.isatty() else sys.maxsize
    print(
        textwrap.fill(
            text, width, initial_indent=indent, subsequent_indent=indent, break_on_hyphens=False, break_long_words=False
        )
    )


def table(header: Sequence[str], rows: Iterable[Sequence[str]], least: Sequence[int] = ()) -> None:
    """Print a table. Column widths come from the first rows, so the rest can stream. `least` has minimum widths."""
    rows = iter(rows)
    if not (first := list(islice(rows, _ROWS_MEASURED))):
        return
    widths = [max(map(len, column)) for column in zip(header, *first, strict=True)]
    layout = "  ".join(f"{{:{max(*pair, 1)}}}" for pair in zip_longest(widths, least, fillvalue=0))
    if any(header):
        print(styled(layout.format(*header).rstrip(), bold=True))
    for row in chain(first, rows):
        print(layout.format(*row).rstrip())


def heading(prediction: Prediction, side: str = "") -> None:
    place = f"  {prediction.spec.place}" if prediction.spec.file else ""
    print(styled(side + prediction.name, bold=True) + place)
    paragraph(prediction.description)
    for assumption in prediction.assumptions:
        paragraph(f"Assumed: {assumption}")


def findings(notes: Iterable[Note]) -> None:
    for note in notes:
        label = f"{SEVERITY_GLYPHS[note.severity]} {note.severity} {note.code}"
        print(
            styled(label, SEVERITY_COLOURS[note.severity], bold=True) + (f" ×{note.count:,}" if note.count > 1 else "")
        )
        paragraph(note.message, "    ")
        if note.fix:
            paragraph(f"Fix: {note.fix}", "    ")
        if note.traceback:
            print(textwrap.indent(note.traceback, "    "))


Tracked = Callable[[Iterable[Sequence[str]]], Iterable[Sequence[str]]]


def format_timestamp(instant: Instant, zone: Zone) -> str:
    wall = zone.wall(instant)
    day = f"{WEEKDAYS[weekday_of(wall // DAY)][:3]} {iso_day(wall // DAY)}"
    return f"{day} {format_time(wall)} {zone.local(instant).tzname()}"


def _run_header(predictions: Iterable[Prediction]) -> tuple[str, ...]:
    """It has a column for `trade_date` if any of the schedules has one."""
    date_labels = sorted({each.settings.kind.date_label for each in predictions} - {""})
    return ("Run", "Created", "Reads from", "Length", "ds", *date_labels[:1], "Notes")


def _run_rows(
    prediction: Prediction, positions: range, *, numbered: bool = True, with_date: bool
) -> Iterable[tuple[str, ...]]:
    kind = prediction.settings.kind
    for batch in run_notes(prediction).batches(positions.start, positions.stop):
        notes = " ".join(batch.codes)
        for run in prediction.timeline.runs(batch.first, batch.stop):
            label = trade_date_text(prediction, run.end) or kind.partition_key(run.run_after) if with_date else None
            trade_date = [label or ""] if with_date else []
            times = run_times(run, prediction.zone)
            number = str((numbered and run.number) or "-")
            yield (
                number,
                *(times if kind.has_logical_date else (times[0], "", "")),
                prediction.ds(run),
                *trade_date,
                notes,
            )


def run_times(run: ScheduledRun, zone: Zone) -> tuple[str, str, str]:
    length = format_duration(run.end - run.start) if run.end != run.start else "empty"
    return format_timestamp(run.run_after, zone), format_timestamp(run.start, zone), length


def runs(prediction: Prediction, spans: Iterable[range], *, numbered: bool = True, tracked: Tracked = iter) -> None:
    with_date = bool(prediction.settings.kind.date_label)
    rows = (row for span in spans for row in _run_rows(prediction, span, numbered=numbered, with_date=with_date))
    table(_run_header([prediction]), tracked(rows))


def runs_by_time(selections: Sequence[tuple[Prediction, range]], tracked: Tracked = iter) -> None:
    """The runs of several schedules, in order of creation."""
    shown = [prediction for prediction, positions in selections if positions]
    with_date = any(each.settings.kind.date_label for each in shown)

    def rows(prediction: Prediction, positions: range) -> Iterable[tuple[str, ...]]:
        name = printable(prediction.name)
        return ((created, name, *rest) for _, created, *rest in _run_rows(prediction, positions, with_date=with_date))

    _, created, *rest = _run_header(shown)
    widest = max((len(each.name) for each in shown), default=0)
    table((created, "Schedule", *rest), tracked(in_order_of_creation(selections, rows)), (0, widest))
