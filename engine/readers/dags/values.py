"""What an expression in a DAG file can come to, without any of the file being run."""

import ast
import datetime as dt
import os
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

_MOST_GUESSES = 32
# A team's own code may sit in a folder named airflow, so the prefix alone proves nothing.
_AIRFLOW_PACKAGES = {"DAG", "Dataset", "Asset", "datasets", "decorators", "models", "sdk", "timetables"}


class TooComplex(Exception):
    """The file would take too long to work out."""


@dataclass(frozen=True)
class Value:
    """`data` is a constant, a list, tuple or dict of Values, a date or period, or a class below."""

    data: Any
    guesses: tuple[str, ...] = ()
    moving: str = ""  # For a date that hangs on when the file is parsed: "today", "now", or "shifted" from now.
    code: str = ""  # For such a date, the code that made it.

    @property
    def known(self) -> bool:
        return not isinstance(self.data, Unknown | Imported)

    def given(self, *others: "Value") -> "Value":
        """This value, resting also on whatever was guessed for the others."""
        guesses = [guess for other in others for guess in other.guesses]
        if not guesses:
            return self
        return Value(self.data, tuple(dict.fromkeys([*guesses, *self.guesses]))[:_MOST_GUESSES], self.moving, self.code)

    def assuming(self, guess: str) -> "Value":
        return self.given(Value(None, (guess,)))


@dataclass(frozen=True)
class Unknown:
    why: str
    # The code that `why` is about. Most unknowns are never shown, so it is not put into words until one is.
    node: ast.AST | None = None
    scope: "Scope | None" = None
    unset: bool = False  # A variable with no default, so that `or` supplies one.
    fails: bool = False  # Python would raise here.


class Condition(NamedTuple):
    """A choice that the code being followed is under."""

    test: Value
    code: str
    settled: bool = False  # By a guess, so that only one branch is followed.
    ends_with_turn: bool = False  # It guards a `continue`.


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
    extends_dag: bool = False

    def find(self, name: str) -> Value | None:
        return self.names.get(name) or (self.parent.find(name) if self.parent else None)

    @property
    def top(self) -> "Scope":
        return self.parent.top if self.parent else self


@dataclass(frozen=True)
class Globals:
    """What globals() returns."""

    scope: Scope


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
    registered: bool = False  # Airflow finds it when the file has run.


OTHER_KEYS = object()
"""A dict with this key may hold more than can be seen. Its value says why."""

NONE = Value(None)


@lru_cache(maxsize=1024)
def snippet(node: ast.AST) -> str:
    try:
        code = " ".join(ast.unparse(node).split())
    except (RecursionError, ValueError):
        code = "…"
    return code if len(code) <= 70 else f"{code[:69]}…"


def where(node: ast.AST, scope: Scope) -> str:
    return f"{os.path.basename(scope.file)}:{getattr(node, 'lineno', 1)}"


def located(node: ast.AST, scope: Scope) -> str:
    return f"{snippet(node)} ({where(node, scope)})"


def unknown(node: ast.AST, scope: Scope, why: str = "cannot be worked out without running it") -> Value:
    return Value(Unknown(why, node, scope))


def reason(value: Value) -> str:
    if isinstance(data := value.data, Imported):
        return f"{data.path} is imported from outside the folder"
    if isinstance(data, Unknown):
        return f"{located(data.node, data.scope)} {data.why}" if data.node and data.scope else data.why
    return "its value is not of a kind that is expected"


def airflow_name(value: Value) -> str:
    """The last part of an import path in Airflow, which has moved its classes about between releases."""
    path = value.data.path if isinstance(value.data, Imported) else ""
    if not path.startswith("airflow."):
        return ""
    in_core = path.split(".", 2)[1] in _AIRFLOW_PACKAGES or path.startswith("airflow.providers.common.compat.")
    return path.rpartition(".")[2] if in_core else ""


def entry(mapping: dict[Any, Value], key: Any) -> Value | None:
    return mapping.get(key) or mapping.get(OTHER_KEYS)


def either(first: Value, second: Value, test: Value, condition: str) -> Value:
    """What a name holds after a choice that cannot be settled."""
    if first is second:
        return first
    plain = first.data is None or type(first.data) in (str, bool, int, Imported, dt.timedelta)
    if first.data is second.data or (plain and type(first.data) is type(second.data) and first.data == second.data):
        return first.given(second)
    chosen = second if first.data is None else first if second.data is None else NONE
    if worth_preferring(chosen):
        return chosen.assuming(f"Took the branch that is not None, for {condition}.")
    return depending_on(test, condition)


def worth_preferring(value: Value) -> bool:
    """Whether to take it over None. A schedule is for production, but an end date may well be for anywhere else."""
    return value.data is not None and not isinstance(value.data, dt.date | bool)


def depending_on(test: Value, condition: str) -> Value:
    return Value(Unknown(f"it depends on {condition}" + ("" if test.known else f", and {reason(test):.300}")))
