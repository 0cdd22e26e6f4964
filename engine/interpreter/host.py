"""How models plug in: `Call`, `ModelledObject`, and the `LibraryHost` that supplies them."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, NamedTuple, Protocol

from dagwhen.engine.interpreter.mutables import ANY_KEY, DictValue, Scope
from dagwhen.engine.interpreter.values import ABSENT, MISSING, ExternalName, SourceNode, Value

if TYPE_CHECKING:
    from dagwhen.engine.interpreter.interpreter import Interpreter


Visitor = Callable[[Value], object]


@dataclass(eq=False)
class Call:
    """One call that is being followed. Every model takes one."""

    interpreter: Interpreter
    callee: Value
    args: Sequence[Value]
    kwargs: DictValue
    at: SourceNode
    scope: Scope
    unknown_args: Value | None = None  # A `*args` of unknown length, standing also for the arguments after it.
    instance: Value | None = None  # The object being initialised, when a project's class calls an external `__init__`.

    @property
    def path(self) -> str:
        return self.callee.data.path if type(self.callee.data) is ExternalName else ""

    @property
    def name(self) -> str:
        return self.path.rpartition(".")[2]

    @property
    def inputs(self) -> list[Value]:
        more = [self.unknown_args] if self.unknown_args else []
        return [*self.args, *more, *self.kwargs.entries.values(), *self.kwargs.uncertain.values()]

    @property
    def has_known_arguments(self) -> bool:
        """Whether the number and names of the arguments are known. Their values may not be."""
        return not (self.unknown_args or self.kwargs.uncertain or self.kwargs.assumptions)

    def argument(self, position: int | None, name: str | None = None, default: Value = MISSING) -> Value:
        if position is not None and position < len(self.args):
            return self.args[position]
        if position is not None and self.unknown_args and name not in self.kwargs.entries:
            return self.unknown_args
        found = self.kwargs.get(name) if name else MISSING
        return default.assuming(found.assumptions) if found.data is ABSENT else found

    def run(self) -> Value:
        return self.interpreter.calls.invoke(self)

    def nested(
        self,
        callee: Value,
        args: Sequence[Value] = (),
        kwargs: Mapping[str, Value] | DictValue | None = None,
        at: SourceNode | None = None,
    ) -> Call:
        """A new call, made while handling this one."""
        keywords = kwargs if isinstance(kwargs, DictValue) else DictValue(self.interpreter.undo_log, dict(kwargs or {}))
        return Call(self.interpreter, callee, args, keywords, at or self.at, self.scope)

    def forwarded_to(self, callee: Value, *first: Value) -> Call:
        """A call of `callee` with `first`, followed by this call's arguments."""
        args = (*first, *self.args)
        return Call(self.interpreter, callee, args, self.kwargs, self.at, self.scope, self.unknown_args, self.instance)

    def with_unknown_arguments(self, callee: Value, anything: Value) -> Call:
        """A call whose arguments are not known."""
        call = self.nested(callee)
        call.unknown_args, call.kwargs.uncertain = anything, {ANY_KEY: anything}
        return call


class ModelledObject:
    """An object whose behaviour a model supplies. A method that returns None leaves the result unknown."""

    # Attributes that exist, although their values are unknown.
    known_attributes: ClassVar[frozenset[str]] = frozenset()

    def contents(self) -> Iterable[Value]:
        """The values that code which is given this object could change or call."""
        return ()

    def reachable_values(self) -> Iterable[Value]:
        """The values that using this object may run, at import or later."""
        return self.contents()

    def attribute(self, interpreter: Interpreter, name: str, at: SourceNode) -> Value | None:
        return None

    def item(self, interpreter: Interpreter, key: Value, at: SourceNode) -> Value | None:
        return None

    def as_dict(self, interpreter: Interpreter, at: SourceNode) -> Value | None:
        """For an object that is a mapping: its entries, for `for`, `in` and `**`."""
        return None

    def set_attribute(self, interpreter: Interpreter, name: str | None, value: Value, at: SourceNode) -> None:
        """`name` is None if it is unknown."""

    def call(self, call: Call) -> Value | None:
        return None

    def operate(
        self, interpreter: Interpreter, operator: ast.AST, left: Value, right: Value, at: SourceNode
    ) -> Value | None:
        return None

    def copy(self, call: Call) -> Value | None:
        """None means that the object can serve as its own copy."""
        return None

    def escape(self, interpreter: Interpreter, at: SourceNode) -> None:
        """Called when the object is passed to unknown code."""

    def run_with_block(self, interpreter: Interpreter, instance: Value, block: Visitor, at: SourceNode) -> bool:
        """Act as a context manager around the block and return True, or return False if it is not one."""
        return False


@dataclass(eq=False)
class ModelledFunction(ModelledObject):
    """A callable that is implemented by a model function."""

    model: Callable[[Call], Value | None]
    owner: Value = MISSING

    def contents(self) -> Iterable[Value]:
        return (self.owner,)

    def reachable_values(self) -> Iterable[Value]:
        # Without an owner, it could reach anything.
        return (Value(ExternalName("builtins.eval")) if self.owner is MISSING else self.owner,)

    def call(self, call: Call) -> Value | None:
        return self.model(call)


class LibraryPatch(NamedTuple):
    """An assignment to an attribute of a library's module or class. It is recorded with the host's objects."""

    path: str
    at: SourceNode


class LibraryHost(Protocol):
    """Supplies the models of libraries that the interpreter itself does not know."""

    constants: Mapping[str, Value]  # By import path.

    def call(self, call: Call) -> Value | None:
        """The result of calling something outside the project, or None if there is no model for it."""

    def is_missing(self, path: str) -> bool:
        """Whether importing this path is known to fail."""

    def getenv(self, name: str, at: SourceNode) -> Value | None:
        """The deployment's value of an environment variable, or None if it is not known to set one."""

    def locate_file(self, path: Value) -> str | None:
        """The project's file for a path in the deployment. The path may be only partly known."""

    def note_unfollowed_call(self, call: Call, libraries: Iterable[str]) -> None:
        """Called for a callback that was too long to follow. `libraries` are the import paths that it may use."""

    def note_unknown_operation(
        self, interpreter: Interpreter, operator: ast.AST, left: Value, right: Value, at: SourceNode
    ) -> None:
        """Called for a binary operator that no model handles and whose result is unknown."""

    def before_init(self, call: Call, parameters: Sequence[str]) -> Call:
        """Adjust the arguments of an `__init__`, for a project's class that has an external base."""
