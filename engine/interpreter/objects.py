"""The interpreter's versions of the functions, classes, instances and modules that the project defines."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from dagwhen.engine.interpreter.host import Call, ModelledFunction, ModelledObject, Visitor
from dagwhen.engine.interpreter.mutables import DictValue, ListValue, Mutable, Scope, UndoLog
from dagwhen.engine.interpreter.values import ABSENT, MISSING, ExternalName, SourceNode, Unknown, Value

if TYPE_CHECKING:
    from dagwhen.engine.interpreter.interpreter import Interpreter

FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda


@dataclass(eq=False)
class FunctionValue:
    node: FunctionNode
    scope: Scope
    defaults: dict[str, Value]
    attributes: DictValue
    owner: ClassValue | None = None  # The class that defines it, for super().

    @property
    def name(self) -> str:
        return getattr(self.node, "name", "<lambda>")

    @property
    def at(self) -> SourceNode:
        return SourceNode(self.node, self.scope.file)


@dataclass(eq=False)
class CallFrame:
    """One call of a function."""

    function: FunctionValue
    first_argument: Value
    on_yield: Visitor | None = None


@dataclass(eq=False)
class PartialValue:
    """A callable with some arguments bound: a bound method, or the result of functools.partial."""

    callee: Value
    args: tuple[Value, ...]
    kwargs: DictValue | None = None


@dataclass(eq=False)
class DescriptorValue:
    """The result of staticmethod, classmethod, property or cached_property."""

    kind: str
    function: Value
    setter: Value | None = None


@dataclass(eq=False)
class ClassValue:
    node: ast.ClassDef
    scope: Scope  # Its own attributes.
    # The method resolution order, with an ExternalName or Unknown for each class outside the project.
    all_bases: list[Any] = field(default_factory=list)
    mro: list[ClassValue] = field(default_factory=list)  # Only the project's own classes in `all_bases`.
    is_opaque: bool = False  # It customises instance creation or attribute access, so instances are unknown.
    frozen: bool = False
    fields: dict[str, Any] | None = None  # For a dataclass or similar.
    is_tuple: bool = False
    members: list[Value] | None = None  # For an Enum.
    mixin: type | None = None  # An Enum's data type, such as str.

    @property
    def name(self) -> str:
        return self.node.name

    @property
    def external_bases(self) -> list[Any]:
        return [each for each in self.all_bases if not isinstance(each, ClassValue)]

    def find(self, name: str, after: ClassValue | None = None) -> Value:
        classes = self.mro[self.mro.index(after) + 1 :] if after and after in self.mro else self.mro
        absent = MISSING
        for each in classes:
            if (found := each.scope.get(name)).data is not ABSENT:
                return found if absent is MISSING else found.assuming(absent.assumptions)
            if found.assumptions:
                absent = absent.assuming(found.assumptions)
        return absent


class InstanceValue:
    __slots__ = ("attributes", "base", "cls")

    def __init__(self, undo_log: UndoLog, cls: ClassValue) -> None:
        self.cls = cls
        self.attributes = DictValue(undo_log)
        self.base: Value | None = None  # The object that an external base's `__init__` created for it.


class EnumMember(InstanceValue):
    """A member of an Enum. With a mixin type, it is the same dict key as its value."""

    __slots__ = ("value",)
    value: Value

    def __hash__(self) -> int:
        return hash(self.value.data) if self.cls.mixin else id(self)

    def __eq__(self, other: object) -> bool:
        theirs = other.value.data if isinstance(other, EnumMember) and other.cls.mixin else other
        return self is other or (self.cls.mixin is not None and bool(self.value.data == theirs))


@dataclass(eq=False)
class ModuleValue:
    """One of the project's modules, with what `Imports` needs to know to reuse it for another file."""

    scope: Scope
    # The modules that it imports, directly or indirectly.
    imported_modules: dict[str, ModuleValue] = field(default_factory=dict)
    external_imports: dict[str, SourceNode] = field(default_factory=dict)  # Only the unconditional ones.
    folders: dict[str, bool] = field(default_factory=dict)  # What it added to sys.path, and whether at the front.
    already_loaded: set[str] = field(default_factory=set)  # Its imported modules that had run before it.
    # The state in which its import left other modules' objects.
    changes: dict[Mutable, Any] = field(default_factory=dict)
    history: tuple[ModuleValue, ...] = ()  # The modules whose import had changed others by the time it finished.
    is_cacheable: bool = True  # False if the host recorded something while it ran.
    is_self_contained: bool = True  # False if a circular import showed it a half-run module.


@dataclass(eq=False)
class SuperProxy:
    """The result of `super()`."""

    after: ClassValue
    instance: Value


class LazyIterable(DictValue):
    """An iterator or a dict view, whose items are produced on demand."""

    __slots__ = ("held", "is_view", "produce")

    def __init__(
        self, undo_log: UndoLog, produce: Callable[[Interpreter, Visitor], object], *held: Value, is_view: bool = False
    ) -> None:
        super().__init__(undo_log, {"used": Value(False)})
        self.produce = produce
        self.held = held
        self.is_view = is_view


_OBJECT_KEYS = (InstanceValue, FunctionValue, ClassValue)


def contents(value: Value) -> Iterable[Value]:
    """The values directly inside it."""
    match data := value.data:
        case tuple():
            return data
        case Unknown():
            return data.may_contain
        case ListValue():
            return data.items
        case LazyIterable():
            return data.held
        case DictValue():
            keys = [Value(key) for key in data.entries if type(key) is not str and isinstance(key, _OBJECT_KEYS)]
            return [*data.entries.values(), *data.uncertain.values(), *keys]
        case InstanceValue():
            return [Value(data.attributes), *([data.base] if data.base else [])]
        case PartialValue():
            return [data.callee, *data.args, *([Value(data.kwargs)] if data.kwargs else [])]
        case DescriptorValue():
            return [data.function]
        case SuperProxy():
            return [data.instance]
        case ModelledObject():
            return data.contents()
    return ()


def modelled_object(value: Value) -> ModelledObject | None:
    """The modelled object that the value is, or that its class extends."""
    if type(data := value.data) is InstanceValue and data.base:
        data = data.base.data
    return data if isinstance(data, ModelledObject) else None


def truth(value: Value) -> tuple[bool | None, Value]:
    """Whether the value is true (None if unknown), and the value with every assumption that the answer depends on."""
    if (kind := type(data := value.data)) is bool:
        return data, value
    if kind is Unknown or kind is ExternalName or kind is LazyIterable:
        return None, value
    if isinstance(data, ListValue | DictValue):
        value = value.assuming(data.assumptions)
        if isinstance(data, ListValue):
            return None if data.uncertainty else bool(data.items), data.uncertainty or value
        if data.entries:
            return True, value.assuming(next(iter(data.entries.values())).assumptions)
        for maybe_value in data.uncertain.values():
            value = value.assuming(maybe_value.assumptions)
        return None if data.uncertainty else False, data.uncertainty or value
    if isinstance(data, EnumMember) and data.cls.mixin:
        return truth(data.value)[0], value
    if isinstance(data, InstanceValue):
        special = any(data.cls.find(name).data is not ABSENT for name in ("__bool__", "__len__"))
        return None if special or (data.cls.external_bases and not modelled_object(value)) else True, value
    return bool(data), value


def modelled_function(model: Callable[[Call], Value | None], owner: Value = MISSING) -> Value:
    return Value(ModelledFunction(model, owner))
