"""What rendering a template gives: pieces of text that say where each came from, or an error."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from dagwhen.engine.settings.template_facts import TemplatedValue


class PieceKind(Enum):
    TEXT = auto()  # The template's own.
    VALUE = auto()  # Filled in by a tag.
    DATE = auto()  # Filled in by a tag that read one of the run's dates.
    RUN_TIME = auto()  # A tag that stays as it was written.


class Piece(NamedTuple):
    text: str
    kind: PieceKind = PieceKind.TEXT


Line = tuple[Piece, ...]


def line_text(line: Line) -> str:
    return "".join(piece.text for piece in line)


def dates_in(line: Line) -> list[str]:
    return [piece.text for piece in line if piece.kind is PieceKind.DATE]


class RenderError(NamedTuple):
    message: str
    is_certain: bool = False  # Airflow raises it. Otherwise it is dagwhen that cannot render the template.
    undefined: str = ""  # The name or the attribute that does not exist.
    is_over_limit: bool = False


@dataclass(frozen=True)
class RenderedValue:
    value: TemplatedValue
    pieces: tuple[Piece, ...] = ()
    error: RenderError | None = None

    @property
    def text(self) -> str | None:
        return None if self.error else line_text(self.pieces)

    @property
    def lines(self) -> list[Line]:
        lines: list[list[Piece]] = [[]]
        for text, kind in self.pieces:
            for index, part in enumerate(text.split("\n")):
                lines += [[]] if index else []
                lines[-1] += [Piece(part, kind)] if part else []
        return [tuple(line) for line in lines]


class NumberedLine(NamedTuple):
    number: int  # In the rendered text, from 1. For a fold, 0.
    line: Line = ()
    folded: int = 0  # How many lines a fold stands for.


_NEVER_FOLDED = 8


def fold_lines(lines: list[Line], context: int = 1) -> list[NumberedLine]:
    """A long text without the lines that are more than `context` away from a date. Blank ends are dropped."""
    used = [at for at, line in enumerate(lines) if line_text(line).strip()] or [0]
    span = range(used[0], used[-1] + 1)
    dated = [at for at in span if dates_in(lines[at])] or [span.start + context]
    shown = {at + step for at in dated for step in range(-context, context + 1)}
    shown = set(span) if context >= len(lines) else shown.intersection(used)
    # A fold takes a line itself, so it never stands for just one.
    shown |= {at for at in span if all(each in shown or each not in span for each in (at - 1, at + 1))}
    rows: list[NumberedLine] = []
    for at in span:
        if at in shown or len(span) <= _NEVER_FOLDED:
            rows.append(NumberedLine(at + 1, lines[at]))
        else:
            rows.append(NumberedLine(0, folded=1 + (rows.pop().folded if rows and rows[-1].folded else 0)))
    return rows
