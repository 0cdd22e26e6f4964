"""A line while it is being drawn, cell by cell."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from rich.cells import cell_len

from dagwhen.tui.drawing.ink import Ink, Line, Span


class Cells:
    """Whatever is put outside the line is dropped."""

    def __init__(self, width: int) -> None:
        self.chars = [" "] * width
        self.inks = [Ink.PLAIN] * width

    def copy(self) -> "Cells":
        copy = Cells(0)
        copy.chars, copy.inks = self.chars.copy(), self.inks.copy()
        return copy

    def put(self, column: int, text: str, ink: Ink) -> None:
        for char in text:
            size = 1 if char < "\u0300" else cell_len(char)
            if column >= 0 and size and column + size <= len(self.chars):
                self.chars[column : column + size] = [char, ""][:size]
                self.inks[column : column + size] = [ink] * size
            column += size

    def fill(self, first: int, stop: int, char: str, ink: Ink) -> None:
        first, stop = max(first, 0), min(stop, len(self.chars))
        if first < stop:
            self.chars[first:stop] = char * (stop - first)
            self.inks[first:stop] = [ink] * (stop - first)

    def tint(self, first: int, stop: int, ink: Ink) -> None:
        first, stop = max(first, 0), min(stop, len(self.chars))
        if first < stop:
            self.inks[first:stop] = [ink] * (stop - first)

    def is_free(self, first: int, stop: int) -> bool:
        chars = self.chars[max(first, 0) : max(stop, 0)]
        return chars.count(" ") == len(chars)

    def label(self, first: int, stop: int, texts: list[str], ink: Ink) -> bool:
        """Centre the first text that fits, with a cell to spare on each side, and say whether one did."""
        first, stop = max(first, 0), min(stop, len(self.chars))
        if text := next((text for text in texts if len(text) + 2 <= stop - first), None):
            self.put(first + (stop - first - len(text)) // 2, text, ink)
        return bool(text)

    def flag(self, column: int, glyph: str, text: str, ink: Ink) -> None:
        """A glyph at just this column, with its text on whichever side has room."""
        size = cell_len(text)
        after = column + size + 2
        if after <= len(self.chars) and self.is_free(column + 1, after):
            self.put(column + 1, f" {text}", ink)
        elif column > size and self.is_free(column - size - 1, column):
            self.put(column - size - 1, f"{text} ", ink)
        elif after <= len(self.chars):
            self.put(column + 1, f" {text} ", ink)
        else:
            self.put(column - size - 2, f" {text} ", ink)
        self.put(column, glyph, ink)

    def line(self, shades: Sequence[Ink | None] | None = None, rules: Iterable[int] = ()) -> Line:
        """With a background for each cell, and a faint rule in those of the columns `rules` that are empty."""
        chars, inks = self.chars.copy(), self.inks.copy()
        for column in rules:
            if chars[column] == " " and inks[column] is Ink.PLAIN:
                chars[column], inks[column] = "▏", Ink.RULE
        spans, column = [], 0
        for (ink, shade), group in groupby(zip(inks, shades or [None] * len(inks), strict=True)):
            size = len(list(group))
            spans.append(Span("".join(chars[column : column + size]), ink, shade))
            column += size
        return tuple(spans)
