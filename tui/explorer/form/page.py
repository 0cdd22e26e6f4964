"""Laying the form out."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from rich.cells import cell_len

from dagwhen.engine.text import printable
from dagwhen.tui.drawing.ink import Ink, Line, Span, shortened, wrapped
from dagwhen.tui.explorer.form.rows import FOLD, FormRow

_LABEL_WIDTH = 14
_HELP_LINES = 3
_LIST_MARK = " ▾"

Paragraph = tuple[str, Ink]
_Keyed = tuple[str | None, Line]


class Fault(NamedTuple):
    key: str
    message: str


class FormPage(NamedTuple):
    rows: Sequence[FormRow]
    current: str | None  # The key of the row that is being edited.
    fault: Fault | None
    about: Sequence[Paragraph]

    def height_wanted(self, width: int) -> int:
        if self.current is None:
            return len(self._brief(width))
        return len(self._full(width, airy=False)) + 1 + _HELP_LINES + len(_block(self._impacts, width))

    def lines(self, width: int, height: int) -> list[_Keyed]:
        """Those in sight, each with the key of the row that it is."""
        about, airy = _block(self.about, width), self._full(width, airy=True)
        help = _block([(row.help, Ink.MUTED) for row in self.rows if row.key == self.current], width)
        help += [(None, ())] * (1 + _HELP_LINES - len(help)) * bool(help)  # So that what follows holds still.
        if len(airy) + 1 + _HELP_LINES + len(about) <= height:
            return [*airy, *help, *about]
        if self.current is None:
            return self._brief(width)[:height]
        lines, room = self._full(width, airy=False), max(height - len(help), 1)
        if len(lines) <= room:
            return [*lines, *help, *(about if len(lines) + len(about) <= room else _block(self._impacts, width))][
                :height
            ]
        y = next(at for at, (key, _) in enumerate(lines) if key == self.current)
        following = next((at for at in range(y + 1, len(lines)) if lines[at][0]), len(lines) - 1)
        top = min(max(following + 1 - room, 0), y)
        shown, below = lines[top : top + room], {key for key, _ in lines[top + room :]} - {None}
        above = {key for key, _ in lines[:top]} - {None}
        counts = [f"{arrow} {len(keys)} more" for arrow, keys in (("↑", above), ("↓", below)) if keys]
        cue: _Keyed = (None, (Span("  ".join(counts).rjust(width), Ink.FAINT),))
        return [*shown, cue, *help[1:]][:height]

    @property
    def _impacts(self) -> list[Paragraph]:
        return [(text, ink) for text, ink in self.about if ink not in (Ink.PLAIN, Ink.MUTED)]

    def _brief(self, width: int) -> list[_Keyed]:
        """Only what is set."""
        rows = [row for row in self.rows if row.is_set or row.key == "tz" or self._is_faulty(row)]
        return [*(line for row in rows for line in self._lines_of(row, width)), *_block(self.about, width)]

    def _full(self, width: int, *, airy: bool) -> list[_Keyed]:
        lines: list[_Keyed] = []
        for group, rows in groupby(self.rows, lambda row: row.group):
            lines += [(None, ())] * (airy and bool(lines))
            if group:
                lines.append((None, (Span(f"{group} ", Ink.STRONG), Span("─" * (width - len(group) - 1), Ink.RULE))))
            lines += [line for row in rows for line in self._lines_of(row, width)]
        return lines

    def _is_faulty(self, row: FormRow) -> bool:
        return self.fault is not None and row.key == self.fault.key

    def _lines_of(self, row: FormRow, width: int) -> list[_Keyed]:
        if self.fault and self._is_faulty(row):
            return [
                (row.key, _row(row, Ink.ERROR, width)),
                *_block([(f"✖ {self.fault.message}", Ink.ERROR)], width)[1:],
            ]
        ink = Ink.MANUAL if row.key == self.current else Ink.MUTED
        return [(row.key, (Span(row.label, ink),) if row.key == FOLD else _row(row, ink, width))]


def _row(row: FormRow, ink: Ink, width: int) -> Line:
    mark = _LIST_MARK if row.choices or row.searched else ""
    room = max(width - _LABEL_WIDTH, 0)
    text = shortened(row.text or row.default, room)
    label = Span(shortened(row.label, _LABEL_WIDTH - 1).ljust(_LABEL_WIDTH), ink)
    return (
        label,
        Span(text, Ink.PLAIN if row.text else Ink.FAINT),
        Span(mark * (cell_len(text + mark) <= room), Ink.FAINT),
    )


def _block(paragraphs: Sequence[Paragraph], width: int) -> list[_Keyed]:
    return [
        (None, line)
        for text, ink in paragraphs
        for line in ((), *(line for part in text.splitlines() for line in wrapped(printable(part), width, ink)))
    ]
