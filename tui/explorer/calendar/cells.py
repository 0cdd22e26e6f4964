"""A line of the calendar while it is being drawn, and the axis that puts instants on it."""

from bisect import bisect_right
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import Self

from rich.cells import cell_len

from dagwhen.engine.times.instants import Instant
from dagwhen.tui.drawing.ink import Ink, Line, Span


@dataclass(frozen=True)
class Axis:
    edges: tuple[Instant, ...]  # One more than there are columns.
    group: int  # How many columns make a day, or whatever runs are counted by.

    @classmethod
    def over(cls, boundaries: list[Instant], group: int) -> Self:
        pairs = pairwise(boundaries)
        edges = [start + (stop - start) * column // group for start, stop in pairs for column in range(group)]
        return cls((*edges, boundaries[-1]), group)

    @property
    def width(self) -> int:
        return len(self.edges) - 1

    def column(self, instant: Instant) -> int:
        """-1 before the axis, and `width` after it."""
        return bisect_right(self.edges, instant) - 1

    def holds(self, instant: Instant) -> bool:
        return self.edges[0] <= instant < self.edges[-1]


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

    def is_free(self, first: int, stop: int) -> bool:
        return all(char == " " for char in self.chars[max(first, 0) : max(stop, 0)])

    def label(self, first: int, stop: int, texts: list[str], ink: Ink) -> None:
        """Centre the first text that fits, with a cell to spare on each side."""
        first, stop = max(first, 0), min(stop, len(self.chars))
        if text := next((text for text in texts if len(text) + 2 <= stop - first), None):
            self.put(first + (stop - first - len(text)) // 2, text, ink)

    def flag(self, column: int, glyph: str, text: str, ink: Ink) -> None:
        """A glyph at just this column, with its text on whichever side has room."""
        after = column + len(text) + 2
        if after <= len(self.chars) and self.is_free(column + 1, after):
            self.put(column + 1, f" {text}", ink)
        elif column > len(text) and self.is_free(column - len(text) - 1, column):
            self.put(column - len(text) - 1, f"{text} ", ink)
        elif after <= len(self.chars):
            self.put(column + 1, f" {text} ", ink)
        else:
            self.put(column - len(text) - 2, f" {text} ", ink)
        self.put(column, glyph, ink)

    def line(self, shades: list[Ink | None] | None = None, rule_every: int = 0) -> Line:
        chars, inks = self.chars, self.inks
        if rule_every:
            chars, inks = chars.copy(), inks.copy()
            for column in range(0, len(chars), rule_every):
                if chars[column] == " " and inks[column] is Ink.PLAIN:
                    chars[column], inks[column] = "▏", Ink.RULE
        spans, column = [], 0
        for (ink, shade), group in groupby(zip(inks, shades or [None] * len(inks), strict=True)):
            size = len(list(group))
            spans.append(Span("".join(chars[column : column + size]), ink, shade))
            column += size
        return tuple(spans)
