"""What an expression in a DAG file can come to, without any of the file being run."""

import ast
from dataclasses import dataclass, field, replace
from typing import Any


class TooComplex(Exception):
    """The file would take too long to work out."""


@dataclass(frozen=True)
class Value:
    """`data` is a constant, a list, tuple or dict of Values, a date or period, or a class below."""

    data: Any
    guesses: tuple[str, ...] = ()
    moving: str = ""  # "now" or "today", for a date that hangs on when the file is parsed.
    code: str = ""  # For such a date, the code that made it.

    @property
    def known(self) -> bool:
        return not isinstance(self.data, Unknown | Imported)

    def given(self, *others: "Value") -> "Value":
        """This value, resting also on whatever was guessed for the others."""
        guesses = [guess for other in others for guess in other.guesses]
        return replace(self, guesses=tuple(dict.fromkeys([*guesses, *self.guesses]))[:8]) if guesses else self


@dataclass(frozen=True)
class Unknown:
    reason: str
    unset: bool = False  # A variable with no default, so that `or` supplies one.
    fails: bool = False  # Python would raise here.


@dataclass(frozen=True)
class Imported:
    """Something from outside the folder, known only by its import path."""

    path: str


@dataclass(frozen=True)
class Built:
    """An instance of one of Airflow's or dagwhen's own classes."""

    name: str
    args: list[Value]
    kwargs: dict[Any, Value]


@dataclass(eq=False)
class Scope:
    """The names of a module, a class or a call."""

    file: str
    parent: "Scope | None" = None
    names: dict[str, Value] = field(default_factory=dict)
    starred: list[str] = field(default_factory=list)
    module: str = ""

    def find(self, name: str) -> Value | None:
        return self.names.get(name) or (self.parent.find(name) if self.parent else None)

    @property
    def top(self) -> "Scope":
        return self.parent.top if self.parent else self


@dataclass(frozen=True)
class Function:
    node: ast.FunctionDef
    scope: Scope
    defaults: dict[str, Value]
    dag: Built | None = None  # The arguments of its @dag decorator.


@dataclass(eq=False)
class Dag:
    """A DAG's arguments as they stood when it was made."""

    line: int
    arguments: dict[Any, Value]
    guesses: tuple[str, ...] = ()
    problem: str = ""


OTHER_KEYS = object()
"""A dict with this key may hold more than can be seen. Its value says why."""

NONE = Value(None)


def snippet(node: ast.AST) -> str:
    try:
        code = " ".join(ast.unparse(node).split())
    except (RecursionError, ValueError):
        code = "…"
    return code if len(code) <= 70 else f"{code[:69]}…"


def where(node: ast.AST, scope: Scope) -> str:
    return f"{scope.file.replace(chr(92), '/').rpartition('/')[2]}:{getattr(node, 'lineno', 0)}"


def unknown(node: ast.AST, scope: Scope, why: str = "cannot be worked out without running it") -> Value:
    return Value(Unknown(f"{snippet(node)} ({where(node, scope)}) {why}"))


def reason(value: Value) -> str:
    if isinstance(value.data, Imported):
        return f"{value.data.path} is imported from outside the folder"
    return value.data.reason if isinstance(value.data, Unknown) else "its value is not of a kind that is expected"


def entry(mapping: dict[Any, Value], key: Any) -> Value | None:
    return mapping.get(key) or mapping.get(OTHER_KEYS)


def either(first: Value, second: Value, test: Value, condition: str) -> Value:
    """What a name holds after a choice that cannot be settled."""
    if first is second or (type(first.data) in (str, bool, int, Imported) and first == second):
        return first
    if (first.data is None) != (second.data is None):
        chosen = second if first.data is None else first
        return chosen.given(Value(None, (f"Took the branch that is not None, for {condition}.",)))
    if first.data is None:
        return first
    return depending_on(test, condition)


def depending_on(test: Value, condition: str) -> Value:
    return Value(Unknown(f"it depends on {condition}" + ("" if test.known else f", and {reason(test)}")))
