"""Output for people: aligned, wrapped, and coloured where it goes to a terminal."""

import os
import sys
import textwrap
from collections.abc import Iterable, Sequence
from itertools import chain, islice, zip_longest

import click

from dagwhen.engine.prediction import Prediction
from dagwhen.engine.rules.rule import Note, Severity
from dagwhen.tui.drawing.glyphs import SEVERITY_GLYPHS

_COLOURS = {Severity.ERROR: "red", Severity.WARNING: "yellow", Severity.INFO: "cyan"}
_ROWS_MEASURED = 200
_WIDEST_TEXT = 100


def styled(text: str, colour: str | None = None, *, bold: bool = False) -> str:
    plain = os.environ.get("NO_COLOR") or not sys.stdout.isatty()
    return text if plain else click.style(text, fg=colour, bold=bold)


def columns() -> int:
    import shutil  # It brings every compressor with it.

    return shutil.get_terminal_size().columns


def paragraph(text: str, indent: str = "") -> None:
    """Wrapped on a terminal. In a pipe or a log each stays on one line, where it can be searched for."""
    width = min(columns(), _WIDEST_TEXT) if sys.stdout.isatty() else sys.maxsize
    print(
        textwrap.fill(
            text, width, initial_indent=indent, subsequent_indent=indent, break_on_hyphens=False, break_long_words=False
        )
    )


def table(header: Sequence[str], rows: Iterable[Sequence[str]], least: Sequence[int] = ()) -> None:
    """Columns are measured on the first rows, so that the rest can stream. `least` has widths known beforehand."""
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
        print(styled(label, _COLOURS[note.severity], bold=True) + (f" ×{note.count:,}" if note.count > 1 else ""))
        paragraph(note.message, "    ")
        if note.fix:
            paragraph(f"Fix: {note.fix}", "    ")
        if note.traceback:
            print(textwrap.indent(note.traceback, "    "))
