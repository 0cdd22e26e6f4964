"""Lines of text with named styles: wrapping them, and drawing them cell by cell. The theme supplies the colours."""

import re
from collections.abc import Iterable, Sequence
from enum import StrEnum, auto
from itertools import groupby
from typing import NamedTuple

from rich.cells import cell_len, chop_cells, set_cell_size

from dagwhen.engine.rules.rule import Severity

# Never wrap between a number and its unit, "press" and its key, or a template and its braces.
_WORD = re.compile(r"\S*\d (?:d|h|min|s)\b\S*|run \d\S*|\S*[Pp]ress \S+|(?:\{\{ )?\S+(?: \}\}\S*)?")


class StyleName(StrEnum):
    PLAIN = auto()
    STRONG = auto()
    MUTED = auto()
    FAINT = auto()
    RULE = auto()
    WINDOW = auto()
    FAINT_WINDOW = auto()
    DOT = auto()
    HISTOGRAM = auto()
    ALTERNATE_WINDOW = auto()
    SIDE_B = auto()
    ALTERNATE_SIDE_B = auto()
    WEEKEND = auto()
    HOLIDAY = auto()
    HOLIDAY_LABEL = auto()
    HOLIDAY_WINDOW = auto()
    MARKET = auto()
    MONTH = auto()
    SELECTED = auto()
    SELECTED_BAND = auto()
    SELECTED_HOLIDAY_BAND = auto()
    MANUAL = auto()
    NOW = auto()
    SUCCESS = auto()
    WARNING = auto()
    ERROR = auto()
    CURSOR = auto()
    # Backgrounds, which are combined with one of the styles above.
    CURSOR_SHADE = auto()
    DAY_SHADE = auto()
    MONTH_SHADE = auto()
    NOW_SHADE = auto()
    OFF_SHADE = auto()
    OPEN_SHADE = auto()
    ROW_SHADE = auto()
    HOLIDAY_SHADE = auto()


SEVERITY_STYLES = {Severity.ERROR: StyleName.ERROR, Severity.WARNING: StyleName.WARNING, Severity.INFO: StyleName.PLAIN}


class TextSpan(NamedTuple):
    text: str
    style: StyleName = StyleName.PLAIN
    shade: StyleName | None = None


StyledLine = tuple[TextSpan, ...]


def text_of(line: StyledLine) -> str:
    return "".join(span.text for span in line)


def shortened(text: str, width: int) -> str:
    return text if cell_len(text) <= width else set_cell_size(text, max(width - 1, 0)) + "…" * (width > 0)


def wrapped(
    text: str, width: int, style: StyleName = StyleName.PLAIN, bullet: TextSpan | None = None
) -> list[StyledLine]:
    """Word-wrap a paragraph, with a hanging indent if it has a bullet."""
    indent = cell_len(bullet.text) if bullet else 0
    width = max(width - indent, 2)
    rows: list[str] = []
    for word in _WORD.findall(text):
        if rows and cell_len(rows[-1]) + 1 + cell_len(word) <= width:
            rows[-1] += f" {word}"
        else:
            rows += _split_word(word, width)
    return [
        (bullet if bullet and not at else TextSpan(" " * indent), TextSpan(row, style)) for at, row in enumerate(rows)
    ]


def _split_word(word: str, width: int) -> list[str]:
    """Split a word that is wider than a line: code after a bracket, and a path after a slash or before `:LINE`."""
    if cell_len(word) <= width:
        return [word]
    return [row for piece in re.split(r"(?<=\()(?!\))", word) for row in _split_path(piece, width)]


def _split_path(word: str, width: int) -> list[str]:
    rows = [""]
    for piece in re.split(r"(?<=/)|(?=:\d+\W?$)", word):
        if cell_len(rows[-1] + piece) <= width:
            rows[-1] += piece
        else:
            rows += chop_cells(piece, width)
    return list(filter(None, rows))


def side_by_side(left: list[StyledLine], right: list[StyledLine], left_width: int) -> list[StyledLine]:
    rows = range(max(len(left), len(right)))
    pairs = ((left[at] if at < len(left) else (), right[at] if at < len(right) else ()) for at in rows)
    return [(*first, TextSpan(" " * (left_width - cell_len(text_of(first)))), *second) for first, second in pairs]


class CellRow:
    """A line that is drawn one terminal cell at a time. Anything drawn outside it is clipped."""

    def __init__(self, width: int) -> None:
        self.chars = [" "] * width
        self.styles = [StyleName.PLAIN] * width

    def copy(self) -> "CellRow":
        copy = CellRow(0)
        copy.chars, copy.styles = self.chars.copy(), self.styles.copy()
        return copy

    def put(self, column: int, text: str, style: StyleName) -> None:
        for char in text:
            size = 1 if char < "\u0300" else cell_len(char)
            if column >= 0 and size and column + size <= len(self.chars):
                self.chars[column : column + size] = [char, ""][:size]
                self.styles[column : column + size] = [style] * size
            column += size

    def fill(self, first: int, stop: int, char: str, style: StyleName) -> None:
        first, stop = max(first, 0), min(stop, len(self.chars))
        if first < stop:
            self.chars[first:stop] = char * (stop - first)
            self.styles[first:stop] = [style] * (stop - first)

    def tint(self, first: int, stop: int, style: StyleName) -> None:
        first, stop = max(first, 0), min(stop, len(self.chars))
        if first < stop:
            self.styles[first:stop] = [style] * (stop - first)

    def is_free(self, first: int, stop: int) -> bool:
        chars = self.chars[max(first, 0) : max(stop, 0)]
        return chars.count(" ") == len(chars)

    def label(self, first: int, stop: int, texts: list[str], style: StyleName) -> bool:
        """Centre the first text that fits with a spare cell on each side. Return whether one did."""
        first, stop = max(first, 0), min(stop, len(self.chars))
        if text := next((text for text in texts if len(text) + 2 <= stop - first), None):
            self.put(first + (stop - first - len(text)) // 2, text, style)
        return bool(text)

    def flag(self, column: int, glyph: str, text: str, style: StyleName) -> None:
        """Draw a glyph at exactly this column, with its text on whichever side has room."""
        size = cell_len(text)
        after = column + size + 2
        if after <= len(self.chars) and self.is_free(column + 1, after):
            self.put(column + 1, f" {text}", style)
        elif column > size and self.is_free(column - size - 1, column):
            self.put(column - size - 1, f"{text} ", style)
        elif after <= len(self.chars):
            self.put(column + 1, f" {text} ", style)
        else:
            self.put(column - size - 2, f" {text} ", style)
        self.put(column, glyph, style)

    def line(self, shades: Sequence[StyleName | None] | None = None, rules: Iterable[int] = ()) -> StyledLine:
        """Convert to spans. `shades` has a background for each cell. Empty cells in the columns `rules` get a line."""
        chars, styles = self.chars.copy(), self.styles.copy()
        for column in rules:
            if chars[column] == " " and styles[column] is StyleName.PLAIN:
                chars[column], styles[column] = "▏", StyleName.RULE
        spans, column = [], 0
        for (style, shade), group in groupby(zip(styles, shades or [None] * len(styles), strict=True)):
            size = len(list(group))
            spans.append(TextSpan("".join(chars[column : column + size]), style, shade))
            column += size
        return tuple(spans)
