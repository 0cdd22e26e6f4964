"""What the parts of the interpreter, and the libraries that it is given, can ask of each other."""

import ast
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, ClassVar, Protocol

from dagwhen.engine.interpreter.branches import Paths
from dagwhen.engine.interpreter.stores import ANY_KEY, Dict, List, Scope, Store
from dagwhen.engine.interpreter.values import ABSENT, MISSING, Library, Spot, Value, joined

_MOST_OTHERS = 64

Visit = Callable[[Value], object]
BodyTaker = Callable[["Machine", list[ast.stmt], Scope], bool]


@dataclass(eq=False)
class Call:
    machine: "Machine"
    callee: Value
    args: Sequence[Value]
    kwargs: Dict
    at: Spot
    scope: Scope
    more_args: Value | None = None  # A `*` that is not known, and the arguments after it.
    instance: Value | None = None  # Where a library's __init__ is called for an object of the project's own class.

    @property
    def path(self) -> str:
        return self.callee.data.path if type(self.callee.data) is Library else ""

    @property
    def name(self) -> str:
        return self.path.rpartition(".")[2]

    @property
    def inputs(self) -> list[Value]:
        more = [self.more_args] if self.more_args else []
        return [*self.args, *more, *self.kwargs.slots.values(), *self.kwargs.gaps.values()]

    @property
    def is_plain(self) -> bool:
        """Whether it is known which arguments there are."""
        return not (self.more_args or self.kwargs.gaps or self.kwargs.guesses)

    def argument(self, position: int | None, name: str | None = None, default: Value = MISSING) -> Value:
        if position is not None and position < len(self.args):
            return self.args[position]
        if position is not None and self.more_args and name not in self.kwargs.slots:
            return self.more_args
        found = self.kwargs.get(name) if name else MISSING
        return default.given(found.guesses) if found.data is ABSENT else found

    def to(
        self,
        callee: Value,
        args: Sequence[Value] = (),
        kwargs: Mapping[str, Value] | Dict | None = None,
        at: Spot | None = None,
    ) -> "Call":
        """Another call, made on the way."""
        keywords = kwargs if isinstance(kwargs, Dict) else Dict(self.machine.journal, dict(kwargs or {}))
        return Call(self.machine, callee, args, keywords, at or self.at, self.scope)

    def passed_to(self, callee: Value, *first: Value) -> "Call":
        """The same arguments, after these."""
        args = (*first, *self.args)
        return Call(self.machine, callee, args, self.kwargs, self.at, self.scope, self.more_args, self.instance)

    def blind(self, callee: Value, anything: Value) -> "Call":
        """A call whose arguments are not known."""
        call = self.to(callee)
        call.more_args, call.kwargs.gaps = anything, {ANY_KEY: anything}
        return call


class Native:
    """An object that is modelled here or by a library. What a method leaves as None is unknown."""

    surely_has: ClassVar[frozenset[str]] = frozenset()  # Attributes that are there, though their values are not known.

    def contents(self) -> Iterable[Value]:
        """What could be changed or called by code that is given it."""
        return ()

    def leads_to(self) -> Iterable[Value]:
        """What a use of it may come to run, at import or later."""
        return self.contents()

    def attribute(self, machine: "Machine", name: str, at: Spot) -> Value | None:
        return None

    def item(self, machine: "Machine", key: Value, at: Spot) -> Value | None:
        return None

    def set_attribute(self, machine: "Machine", name: str | None, value: Value, at: Spot) -> None:
        """`name` is None where it is not known."""

    def call(self, call: Call) -> Value | None:
        return None

    def operate(self, machine: "Machine", operator: ast.AST, left: Value, right: Value, at: Spot) -> Value | None:
        return None

    def copied(self, call: Call) -> Value | None:
        """None where it can stand for its own copy."""
        return None

    def escape(self, machine: "Machine", at: Spot) -> None:
        """It is given to code that cannot be seen."""

    def within(self, machine: "Machine", me: Value, block: Visit, at: Spot) -> bool:
        """Act as a context manager around the block, and say so."""
        return False

    def takes_over(self, machine: "Machine", statements: list[ast.stmt], scope: Scope) -> bool:
        """Whether it deals with the body of its with statement itself."""
        return False


@dataclass(eq=False)
class Method(Native):
    """A callable that is modelled by a function."""

    model: Callable[[Call], Value | None]
    owner: Value = MISSING

    def contents(self) -> Iterable[Value]:
        return (self.owner,)

    def leads_to(self) -> Iterable[Value]:
        return (Value(Library("builtins.eval")) if self.owner is MISSING else self.owner,)  # It could be anything.

    def call(self, call: Call) -> Value | None:
        return self.model(call)


class Host(Protocol):
    """The libraries that the interpreter is told of."""

    constants: Mapping[str, Value]  # By import path.

    def call(self, call: Call) -> Value | None:
        """What a call of something outside the project gives. None leaves it unmodelled."""

    def lacks(self, path: str) -> bool:
        """Whether an import of it is known to fail."""

    def locate(self, path: Value) -> str | None:
        """What the project has for a path in the deployment, which may be only partly known."""

    def gave_up(self, call: Call, libraries: Iterable[str]) -> None:
        """This call is not followed, and may come to use these import paths."""

    def before_init(self, call: Call, parameters: Sequence[str]) -> Call:
        """The call that an __init__ really gets, for a class with a library's among its bases."""


class Machine(Paths, ABC):
    def __init__(self, host: Host) -> None:
        super().__init__()
        self.host = host
        self.callers: list[Spot] = []  # The calls that are being followed, outermost first.
        self.expected: list[str] = []  # The errors for which the code that is being followed has a way round.
        self.unknown_globals: list[tuple[Spot, Value]] = []  # What was put in globals(), and is not known.

    @property
    @abstractmethod
    def environment(self) -> Dict:
        """The variables that the code itself has set."""

    @abstractmethod
    def search_also(self, folder: str, *, first: bool) -> None:
        """Put it on sys.path."""

    @property
    @abstractmethod
    def importing(self) -> str:
        """The file of the module that is being imported, if any is."""

    @property
    @abstractmethod
    def has_imported(self) -> bool:
        """Whether any module of the project has been imported so far."""

    def call_with(self, callee: Value, args: Sequence[Value], at: Spot, scope: Scope) -> Value:
        return self.call(Call(self, callee, args, Dict(self.journal), at, scope))

    def call_method(self, owner: Value, name: str, args: Sequence[Value], at: Spot, scope: Scope) -> Value:
        return self.call_with(self.attribute(owner, name, at, scope), args, at, scope)

    @abstractmethod
    def evaluate(self, node: ast.expr, scope: Scope) -> Value: ...

    @abstractmethod
    def run(self, statements: Sequence[ast.stmt], scope: Scope) -> None: ...

    @abstractmethod
    def call(self, call: Call) -> Value: ...

    @abstractmethod
    def call_function(self, call: Call, takes_over: BodyTaker | None = None) -> Value:
        """`takes_over` may deal with the function's body itself."""

    @abstractmethod
    def attribute(self, owner: Value, name: str, at: Spot, scope: Scope) -> Value:
        """MISSING where there is surely none."""

    @abstractmethod
    def set_attribute(self, owner: Value, name: str | None, value: Value, at: Spot, scope: Scope) -> None: ...

    @abstractmethod
    def iterate(self, iterable: Value, visit: Visit, at: Spot, scope: Scope) -> None:
        """Visit each member. Where they are not all known, the visits are made under a condition."""

    @abstractmethod
    def spoil(self, values: Iterable[Value], at: Spot, scope: Scope, method: str = "") -> None:
        """Code that cannot be seen gets these: it may change all that they hold, and call it."""

    @abstractmethod
    def operate(self, operator: ast.AST, left: Value, right: Value, at: Spot, scope: Scope) -> Value: ...

    @abstractmethod
    def operate_in_place(self, operator: ast.AST, left: Value, right: Value, at: Spot, scope: Scope) -> Value: ...

    @abstractmethod
    def import_path(self, path: str, call: Call) -> Value:
        """What a dotted name is, as if it were imported where the call is."""

    @abstractmethod
    def import_file(self, file: str, at: Spot) -> Value:
        """The module in a file of the project."""

    @abstractmethod
    def wrap(self, data: Any) -> Value:
        """Python's own data as a Value."""

    @abstractmethod
    def may_read(self, path: str) -> bool:
        """Whether a file or folder is part of the project."""

    def collect(self, iterable: Value, at: Spot, scope: Scope) -> List:
        """The members, as a new list."""
        found = List(self.journal)
        if type(data := iterable.data) is List and not data.is_set:
            found.restore(data.state())
            found.guesses = iterable.given(data.guesses).guesses
        elif type(data) is tuple:
            found.items, found.guesses = list(data), iterable.guesses
        else:
            self.iterate(iterable, lambda member: self.append(found, member), at, scope)
        self.spend(found.size // 8)
        return found

    def spare_others(self, owner: Value) -> None:
        """It is about to be changed. What it would be under other guesses stays as it is only if these are right."""
        left = list(owner.parts) if owner.guesses else []
        for other in islice(left, _MOST_OTHERS):
            store = getattr(other.data, "attributes", other.data)
            if other.data is not owner.data and isinstance(store, Store):
                self.changing(store)
                store.guesses = joined(store.guesses, owner.guesses)
            left += other.parts if other.guesses else ()

    def append(self, store: List, value: Value) -> None:
        self.changing(store)
        store.items.append(value)
