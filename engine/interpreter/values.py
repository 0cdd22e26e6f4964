"""What an expression can come to, and where it came from."""

import ast
import os
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple, Self

_MOST_GUESSES = 32
_LONGEST_CODE = 70


class TooComplex(Exception):
    """The file would take too long to work out."""


@dataclass(frozen=True)
class Spot:
    """A piece of a file."""

    __slots__ = ("file", "node")

    node: ast.AST
    file: str

    @classmethod
    def of_lines(cls, file: str, line: int, last_line: int) -> Self:
        """For a file that is not Python."""
        return cls(ast.Name("it", lineno=line, end_lineno=last_line), file)

    @property
    def line(self) -> int:
        return getattr(self.node, "lineno", 1)

    @property
    def last_line(self) -> int:
        return getattr(self.node, "end_lineno", None) or self.line

    @property
    def code(self) -> str:
        return _code(self.node)

    @property
    def where(self) -> str:
        return f"{os.path.basename(self.file)}:{self.line}"

    def __str__(self) -> str:
        return f"{self.code} ({self.where})"


@lru_cache(maxsize=256)
def _code(node: ast.AST) -> str:
    try:
        code = ast.unparse(node)
    except (RecursionError, ValueError):
        return "…"
    if hasattr(node, "decorator_list"):
        return getattr(node, "name", "")
    code = code.partition("\n")[0].rstrip(":") if isinstance(node, ast.stmt) else " ".join(code.split())
    return code if len(code) <= _LONGEST_CODE else f"{code[: _LONGEST_CODE - 1]}…"


class Guess(NamedTuple):
    """Something taken to be so. Most are never shown, so it is not put into words until it is."""

    wording: str  # With {} for the spot.
    spot: Spot
    is_of_files: bool = False  # The project's files are all there is to go by, so a test of them takes one path.

    def __str__(self) -> str:
        return self.wording.format(self.spot)


Guesses = tuple[Guess, ...]


def joined(first: Guesses, second: Guesses) -> Guesses:
    if not first or not second or first is second:
        return first or second
    return tuple(dict.fromkeys((*first, *second)))[:_MOST_GUESSES]


class Value:
    """`data` is a constant, a date or period, a tuple of Values, or one of the interpreter's own classes."""

    __slots__ = ("data", "guesses", "parts", "spot")

    def __init__(
        self, data: Any, guesses: Guesses = (), parts: tuple["Value", ...] = (), spot: Spot | None = None
    ) -> None:
        self.data = data
        self.guesses = guesses  # It is right if these are.
        self.parts = parts  # What it was computed from.
        self.spot = spot  # Where it is written, for a string literal.

    @property
    def known(self) -> bool:
        return type(self.data) is not Unknown and type(self.data) is not Library

    def given(self, guesses: Guesses) -> "Value":
        """This value, resting also on these."""
        return Value(self.data, joined(guesses, self.guesses), self.parts, self.spot) if guesses else self


@dataclass(eq=False)
class Unknown:
    why: str
    spot: Spot | None = None  # The code that `why` is about.
    holds: tuple[Value, ...] = ()  # What it may be, or may have inside it.
    cause: Value | None = None  # What `why` hangs on in its turn.
    unset: bool = False  # A variable with no default, so that `or` supplies one.
    fails: bool = False  # Python would raise here.
    options: tuple[Value, ...] = ()  # Where it is surely one of these.
    if_present: Value | None = None  # For an entry that only some paths set, what they set it to.


@dataclass(frozen=True)
class Library:
    """Something from outside the project, known only by its import path."""

    path: str

    @property
    def name(self) -> str:
        return self.path.rpartition(".")[2]


class _Absent:
    __slots__ = ()


ABSENT = _Absent()
"""The data of an entry, a name or an argument that is not there."""

MISSING, NONE, TRUE, FALSE = Value(ABSENT), Value(None), Value(True), Value(False)
UNMODELLED = "cannot be worked out without running it"
_HOLD_NOTHING = frozenset({str, int, float, bool, bytes, type(None), Library, _Absent})


def guesses_of(values: Iterable[Value]) -> Guesses:
    guesses: Guesses = ()
    for value in values:
        if value.guesses:
            guesses = joined(guesses, value.guesses)
    return guesses


def holdable(values: Iterable[Value]) -> tuple[Value, ...]:
    """Those through which something could be changed or called."""
    return tuple(
        [
            each
            for each in values
            if (each.data.holds if type(each.data) is Unknown else type(each.data) not in _HOLD_NOTHING)
        ]
    )


def unknown(at: Spot, why: str = UNMODELLED, holds: Iterable[Value] = ()) -> Value:
    parts = tuple(holds)
    return Value(Unknown(why, at, holdable(parts)), (), parts)


def derived(at: Spot, *inputs: Value, aliased: bool = True) -> Value:
    """What cannot be worked out from these, for the reason that the first unknown one has."""
    holds = holdable(inputs) if aliased else ()
    for each in inputs:
        if type(data := each.data) is Unknown:
            return Value(Unknown(data.why, data.spot, holds, data.cause, fails=data.fails), (), inputs)
        if type(data) is Library:
            return Value(Unknown(reason(each), None, holds), (), inputs)
    return Value(Unknown(UNMODELLED, at, holds), (), inputs)


def reason(value: Value, depth: int = 3) -> str:
    if isinstance(data := value.data, Library):
        return f"{data.path} is imported from outside the folder"
    if not isinstance(data, Unknown):
        return "its value is not of a kind that is expected"
    text = data.why
    if data.spot:
        text = text.replace("{}", str(data.spot)) if "{}" in text else f"{data.spot} {text}"
    if depth and data.cause and not data.cause.known:
        return f"{text}, and {reason(data.cause, depth - 1):.300}"
    return text
