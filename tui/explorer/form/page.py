"""Laying the form out."""

from collections.abc import Sequence
from typing import NamedTuple

from dagwhen.engine.text import printable
from dagwhen.tui.drawing.ink import Ink, Line, Span, shortened, wrapped
from dagwhen.tui.explorer.form.rows import FOLD, FormRow

LABEL_WIDTH = 14
_LIST_MARK = " ▾"

Paragraph = tuple[str, Ink]
_Keyed = tuple[str | None, Line]


class Fault(NamedTuple):
    key: str
    message: str


def lay_out_form(
    rows: Sequence[FormRow],
    current: FormRow | None,
    fault: Fault | None,
    about: Sequence[Paragraph],
    size: tuple[int, int],
) -> list[_Keyed]:
    """The lines in sight, each with the key of the row that it is. `current` is None without the focus."""
    width, height = size
    help = _block([(current.help, Ink.MUTED)] if current else [], width)
    lines = _rows(rows, current, fault, width, airy=False)
    lines = _rows(rows, current, fault, width, airy=True) if len(lines) + 14 <= height else lines
    room = max(height - len(help), 1)
    if len(lines) <= room:
        return [*lines, *help, *_block(about, width)][:height]
    y = next((at for at, (key, _) in enumerate(lines) if current and key == current.key), 0)
    following = next((at for at in range(y + 1, len(lines)) if lines[at][0]), len(lines) - 1)
    top = min(max(following + 1 - room, 0), y)
    return [*lines[top : top + room], *help][:height]


def _rows(
    rows: Sequence[FormRow], current: FormRow | None, fault: Fault | None, width: int, *, airy: bool
) -> list[_Keyed]:
    lines: list[_Keyed] = []
    group = None
    for row in rows:
        if row.group != group:
            lines += [(None, ())] * (airy and bool(lines))
            if group := row.group:
                lines.append((None, (Span(f"{group} ", Ink.STRONG), Span("─" * (width - len(group) - 1), Ink.RULE))))
        faulty = fault is not None and row.key == fault.key
        ink = Ink.ERROR if faulty else Ink.MANUAL if row is current else Ink.MUTED
        lines.append((row.key, (Span(row.label, ink),) if row.key == FOLD else _row(row, ink, width)))
        for text in f"✖ {fault.message}".splitlines() if fault and faulty else ():
            lines += [(None, line) for line in wrapped(printable(text), width, Ink.ERROR)]
    return lines


def _row(row: FormRow, ink: Ink, width: int) -> Line:
    mark = _LIST_MARK if row.choices or row.searched else ""
    room = max(width - LABEL_WIDTH, 0)
    text = shortened(row.text or row.default, room)
    label = Span(shortened(row.label, LABEL_WIDTH - 1).ljust(LABEL_WIDTH), ink)
    return label, Span(text, Ink.PLAIN if row.text else Ink.FAINT), Span(mark, Ink.FAINT)


def _block(paragraphs: Sequence[Paragraph], width: int) -> list[_Keyed]:
    return [
        (None, line)
        for text, ink in paragraphs
        for line in ((), *(line for part in text.splitlines() for line in wrapped(printable(part), width, ink)))
    ]
