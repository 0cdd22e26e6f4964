"""`Value`, the result of every expression: a constant or an unknown, with the assumptions that it depends on."""

import ast
import os
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple, Self

_MAX_ASSUMPTIONS = 32
_MAX_CODE_LENGTH = 70


class TooComplex(Exception):
    """The file is over its limit of steps."""


class SourceNode(NamedTuple):
    """A node of a syntax tree, and its file."""

    node: ast.AST
    file: str

    @classmethod
    def of_lines(cls, file: str, line: int, last_line: int) -> Self:
        """A range of lines in a file that is not Python."""
        return cls(ast.Name("it", lineno=line, end_lineno=last_line), file)

    @property
    def line(self) -> int:
        return getattr(self.node, "lineno", 1)

    @property
    def last_line(self) -> int:
        return getattr(self.node, "end_lineno", None) or self.line

    @property
    def code(self) -> str:
        return _unparse(self.node)

    @property
    def where(self) -> str:
        return f"{os.path.basename(self.file)}:{self.line}"

    def __str__(self) -> str:
        return f"{self.code} ({self.where})"


@lru_cache(maxsize=256)
def _unparse(node: ast.AST) -> str:
    try:
        code = ast.unparse(node)
    except (RecursionError, ValueError):
        return "…"
    if hasattr(node, "decorator_list"):
        return getattr(node, "name", "")
    code = code.partition("\n")[0].rstrip(":") if isinstance(node, ast.stmt) else " ".join(code.split())
    return code if len(code) <= _MAX_CODE_LENGTH else f"{code[: _MAX_CODE_LENGTH - 1]}…"


class Assumption(NamedTuple):
    """Something that the interpreter takes to be true. Most are never shown, so the sentence is built on demand."""

    template: str  # With {} for the code.
    at: SourceNode
    # It is about the project's files, so a test that depends on it follows one branch only.
    is_about_files: bool = False

    def __str__(self) -> str:
        return self.template.format(self.at)


Assumptions = tuple[Assumption, ...]


def combined_assumptions(first: Assumptions, second: Assumptions) -> Assumptions:
    if not first or not second or first is second:
        return first or second
    return tuple(dict.fromkeys((*first, *second)))[:_MAX_ASSUMPTIONS]


class Value:
    """`data` is a constant, a date or period, a tuple of Values, or one of the interpreter's own classes."""

    __slots__ = ("assumptions", "at", "data", "parts")

    def __init__(
        self, data: Any, assumptions: Assumptions = (), parts: tuple["Value", ...] = (), at: SourceNode | None = None
    ) -> None:
        self.data = data
        self.assumptions = assumptions  # The value is right if these are.
        self.parts = parts  # The values that it was computed from.
        self.at = at  # Where it is written, for a string literal, or an unknown that may be built from strings.

    @property
    def known(self) -> bool:
        return type(self.data) is not Unknown and type(self.data) is not ExternalName

    def assuming(self, assumptions: Assumptions) -> "Value":
        """This value, depending also on these assumptions."""
        return (
            Value(self.data, combined_assumptions(assumptions, self.assumptions), self.parts, self.at)
            if assumptions
            else self
        )


@dataclass(eq=False)
class Unknown:
    """A value that cannot be worked out. `why` explains that to the user, with {} for the code at `at`."""

    why: str
    at: SourceNode | None = None  # The code that `why` is about.
    may_contain: tuple[Value, ...] = ()  # The objects that it may be, or may contain.
    cause: Value | None = None  # The unknown value that `why` depends on in turn.
    unset: bool = False  # A deployment variable with no default, so `or` supplies one.
    fails: bool = False  # Python would raise here.
    options: tuple[Value, ...] = ()  # Set if it is certainly one of these.
    if_present: Value | None = None  # For a dict entry that only some branches set, its value on those.


@dataclass(frozen=True)
class ExternalName:
    """Something from outside the project, known only by its import path."""

    path: str

    @property
    def name(self) -> str:
        return self.path.rpartition(".")[2]


class _Absent:
    __slots__ = ()


ABSENT = _Absent()
"""The `data` of a dict entry, name or argument that does not exist."""

MISSING, NONE, TRUE, FALSE = Value(ABSENT), Value(None), Value(True), Value(False)
UNMODELLED = "cannot be worked out without running it"
_IMMUTABLE_TYPES = frozenset({str, int, float, bool, bytes, type(None), ExternalName, _Absent})


def assumptions_of(values: Iterable[Value]) -> Assumptions:
    assumptions: Assumptions = ()
    for value in values:
        if value.assumptions:
            assumptions = combined_assumptions(assumptions, value.assumptions)
    return assumptions


def escapable(values: Iterable[Value]) -> tuple[Value, ...]:
    """The values through which unknown code could change or call something."""
    return tuple(
        [
            each
            for each in values
            if (each.data.may_contain if type(each.data) is Unknown else type(each.data) not in _IMMUTABLE_TYPES)
        ]
    )


def unknown(at: SourceNode, why: str = UNMODELLED, may_contain: Iterable[Value] = ()) -> Value:
    parts = tuple(may_contain)
    return Value(Unknown(why, at, escapable(parts)), (), parts)


def unknown_from(at: SourceNode, *inputs: Value, aliased: bool = True) -> Value:
    """An unknown result of these inputs. It inherits the explanation of the first input that is unknown."""
    may_contain = escapable(inputs) if aliased else ()
    for each in inputs:
        if type(data := each.data) is Unknown:
            return Value(Unknown(data.why, data.at, may_contain, data.cause, fails=data.fails), (), inputs)
        if type(data) is ExternalName:
            return Value(Unknown(explain_unknown(each), None, may_contain), (), inputs)
    return Value(Unknown(UNMODELLED, at, may_contain), (), inputs)


def explain_unknown(value: Value, depth: int = 3) -> str:
    if isinstance(data := value.data, ExternalName):
        return f"{data.path} is imported from outside the folder"
    if not isinstance(data, Unknown):
        return "its value is not of a kind that is expected"
    text = data.why
    if data.at:
        text = text.replace("{}", str(data.at)) if "{}" in text else f"{data.at} {text}"
    if depth and data.cause and not data.cause.known:
        return f"{text}, and {explain_unknown(data.cause, depth - 1):.300}"
    return text
