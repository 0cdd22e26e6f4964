"""The functions, classes, objects and modules that the project's own code makes."""

import ast
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from dagwhen.engine.interpreter.host import Call, Machine, Method, Native, Visit
from dagwhen.engine.interpreter.stores import Dict, Journal, List, Scope, Store
from dagwhen.engine.interpreter.values import ABSENT, MISSING, Library, Spot, Unknown, Value

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda


class Code(NamedTuple):
    """A piece of syntax, with the names that it can see."""

    node: ast.AST
    scope: Scope


@dataclass(eq=False)
class Function:
    node: Definition
    scope: Scope
    defaults: dict[str, Value]
    attributes: Dict
    owner: "Class | None" = None  # The class that super() starts after.
    step: Any = None  # What it can reach, once that has been looked for.

    @property
    def name(self) -> str:
        return getattr(self.node, "name", "<lambda>")

    @property
    def spot(self) -> Spot:
        return Spot(self.node, self.scope.file)


@dataclass(eq=False)
class Frame:
    """One call of a function."""

    function: Function
    first_argument: Value
    on_yield: Visit | None = None


@dataclass(eq=False)
class Partial:
    """A callable with some arguments given: a bound method, or what functools.partial makes."""

    callee: Value
    args: tuple[Value, ...]
    kwargs: Dict | None = None


@dataclass(eq=False)
class Descriptor:
    """What staticmethod, classmethod, property or cached_property makes."""

    kind: str
    function: Value
    setter: Value | None = None


@dataclass(eq=False)
class Class:
    node: ast.ClassDef
    scope: Scope  # Its own attributes.
    order: list[Any] = field(default_factory=list)  # Itself and its bases, with a Library or Unknown for those outside.
    mro: list["Class"] = field(default_factory=list)  # The project's own among those.
    opaque: bool = False  # It changes how its objects are made, or how their attributes work.
    frozen: bool = False
    step: Any = None  # What it can reach, once that has been looked for.
    fields: dict[str, Any] | None = None  # Those of a dataclass or its like.
    is_tuple: bool = False
    members: list[Value] | None = None  # Those of an Enum.
    mixin: type | None = None  # What an Enum's members also are.

    @property
    def name(self) -> str:
        return self.node.name

    @property
    def outside_bases(self) -> list[Any]:
        return [each for each in self.order if not isinstance(each, Class)]

    def find(self, name: str, after: "Class | None" = None) -> Value:
        classes = self.mro[self.mro.index(after) + 1 :] if after and after in self.mro else self.mro
        absent = MISSING
        for each in classes:
            if (found := each.scope.get(name)).data is not ABSENT:
                return found if absent is MISSING else found.given(absent.guesses)
            if found.guesses:
                absent = absent.given(found.guesses)
        return absent


class Instance:
    __slots__ = ("attributes", "base", "cls")

    def __init__(self, journal: Journal, cls: Class) -> None:
        self.cls = cls
        self.attributes = Dict(journal)
        self.base: Value | None = None  # What the __init__ of a library's class made of it.


class Member(Instance):
    """One of an Enum's. With a mixin, it is the same key as its value."""

    __slots__ = ("value",)
    value: Value

    def __hash__(self) -> int:
        return hash(self.value.data) if self.cls.mixin else id(self)

    def __eq__(self, other: object) -> bool:
        theirs = other.value.data if isinstance(other, Member) and other.cls.mixin else other
        return self is other or (self.cls.mixin is not None and bool(self.value.data == theirs))


@dataclass(eq=False)
class Module:
    scope: Scope
    needs: dict[str, "Module"] = field(default_factory=dict)  # The modules that it imports, at any remove.
    library_imports: dict[str, Spot] = field(default_factory=dict)  # Those that run whatever happens.
    folders: dict[str, bool] = field(default_factory=dict)  # Those that it put on sys.path, and whether first.
    found_loaded: set[str] = field(default_factory=set)  # Those of them that had run before it.
    changes: dict[Store, Any] = field(default_factory=dict)  # Other modules' stores, as its import left them.
    history: tuple["Module", ...] = ()  # The modules that had changed others by the time it had run.
    shareable: bool = True  # Its import recorded nothing.
    stands_alone: bool = True  # It did not see its importer half made.


@dataclass(eq=False)
class Super:
    after: Class
    me: Value


class Lazy(Dict):
    """An iterator or a view, whose members are worked out as they are asked for."""

    __slots__ = ("held", "is_view", "produce")

    def __init__(
        self, journal: Journal, produce: Callable[[Machine, Visit], object], *held: Value, is_view: bool = False
    ) -> None:
        super().__init__(journal, {"used": Value(False)})
        self.produce = produce
        self.held = held
        self.is_view = is_view


_KEYS_THAT_HOLD = (Instance, Function, Class)


def contents(value: Value) -> Iterable[Value]:
    """What is directly inside it."""
    match data := value.data:
        case tuple():
            return data
        case Unknown():
            return data.holds
        case List():
            return data.items
        case Lazy():
            return data.held
        case Dict():
            keys = [Value(key) for key in data.slots if type(key) is not str and isinstance(key, _KEYS_THAT_HOLD)]
            return [*data.slots.values(), *data.gaps.values(), *keys]
        case Instance():
            return [Value(data.attributes), *([data.base] if data.base else [])]
        case Partial():
            return [data.callee, *data.args, *([Value(data.kwargs)] if data.kwargs else [])]
        case Descriptor():
            return [data.function]
        case Super():
            return [data.me]
        case Native():
            return data.contents()
    return ()


def native_of(value: Value) -> Native | None:
    """The modelled object that it is, or that its class extends."""
    if type(data := value.data) is Instance and data.base:
        data = data.base.data
    return data if isinstance(data, Native) else None


def truth(value: Value) -> tuple[bool | None, Value]:
    """Its truth where that is known, and the value with all that this rests on."""
    if (kind := type(data := value.data)) is bool:
        return data, value
    if kind is Unknown or kind is Library or kind is Lazy:
        return None, value
    if isinstance(data, List | Dict):
        value = value.given(data.guesses)
        if isinstance(data, List):
            return None if data.doubt else bool(data.items), data.doubt or value
        if data.slots:
            return True, value.given(next(iter(data.slots.values())).guesses)
        for gap in data.gaps.values():
            value = value.given(gap.guesses)
        return None if data.doubt else False, data.doubt or value
    if isinstance(data, Member) and data.cls.mixin:
        return truth(data.value)[0], value
    if isinstance(data, Instance):
        special = any(data.cls.find(name).data is not ABSENT for name in ("__bool__", "__len__"))
        return None if special or (data.cls.outside_bases and not native_of(value)) else True, value
    return bool(data), value


def method(model: Callable[[Call], Value | None], owner: Value = MISSING) -> Value:
    return Value(Method(model, owner))
