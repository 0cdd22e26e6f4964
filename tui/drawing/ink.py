"""Lines of text whose looks are named, not chosen. The theme gives each name its colours."""

import re
from enum import StrEnum, auto
from typing import NamedTuple

from rich.cells import cell_len, chop_cells, set_cell_size

from dagwhen.engine.rules.rule import Severity

# An amount stays with its unit, and a template with its braces.
_WORD = re.compile(r"\S*\d (?:d|h|min|s)\b\S*|run \d\S*|(?:\{\{ )?\S+(?: \}\}\S*)?")


class Ink(StrEnum):
    PLAIN = auto()
    STRONG = auto()
    MUTED = auto()
    FAINT = auto()
    RULE = auto()
    WINDOW = auto()
    TRACK = auto()
    DOT = auto()
    PILE = auto()
    NEXT_WINDOW = auto()
    SECOND = auto()
    NEXT_SECOND = auto()
    WEEKEND = auto()
    HOLIDAY = auto()
    HOLIDAY_LABEL = auto()
    HOLIDAY_WINDOW = auto()
    MARKET = auto()
    MONTH = auto()
    SELECTED = auto()
    SELECTED_BAND = auto()
    MANUAL = auto()
    NOW = auto()
    WARNING = auto()
    ERROR = auto()
    CURSOR = auto()
    # Backgrounds, which go under another ink.
    DAY_SHADE = auto()
    MONTH_SHADE = auto()
    NOW_SHADE = auto()
    OFF_SHADE = auto()
    OPEN_SHADE = auto()
    ROW_SHADE = auto()
    HOLIDAY_SHADE = auto()


SEVERITY_INKS = {Severity.ERROR: Ink.ERROR, Severity.WARNING: Ink.WARNING, Severity.INFO: Ink.PLAIN}


class Span(NamedTuple):
    text: str
    ink: Ink = Ink.PLAIN
    shade: Ink | None = None


Line = tuple[Span, ...]


def text_of(line: Line) -> str:
    return "".join(span.text for span in line)


def shortened(text: str, width: int) -> str:
    return text if cell_len(text) <= width else set_cell_size(text, max(width - 1, 0)) + "…" * (width > 0)


def wrapped(text: str, width: int, ink: Ink = Ink.PLAIN, bullet: Span | None = None) -> list[Line]:
    """A paragraph, hanging from its bullet."""
    indent = cell_len(bullet.text) if bullet else 0
    width = max(width - indent, 2)
    rows: list[str] = []
    for word in _WORD.findall(text):
        if rows and cell_len(rows[-1]) + 1 + cell_len(word) <= width:
            rows[-1] += f" {word}"
        else:
            rows += _broken(word, width)
    return [(bullet if bullet and not at else Span(" " * indent), Span(row, ink)) for at, row in enumerate(rows)]


def _broken(word: str, width: int) -> list[str]:
    """Code that is too long for a line breaks after a bracket, and a path after a slash or before its line."""
    if cell_len(word) <= width:
        return [word]
    return [row for piece in re.split(r"(?<=\()(?!\))", word) for row in _broken_path(piece, width)]


def _broken_path(word: str, width: int) -> list[str]:
    rows = [""]
    for piece in re.split(r"(?<=/)|(?=:\d+\W?$)", word):
        if cell_len(rows[-1] + piece) <= width:
            rows[-1] += piece
        else:
            rows += chop_cells(piece, width)
    return list(filter(None, rows))


def side_by_side(left: list[Line], right: list[Line], left_width: int) -> list[Line]:
    rows = range(max(len(left), len(right)))
    pairs = ((left[at] if at < len(left) else (), right[at] if at < len(right) else ()) for at in rows)
    return [(*first, Span(" " * (left_width - cell_len(text_of(first)))), *second) for first, second in pairs]
