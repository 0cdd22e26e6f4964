"""What `callables` works with: a summary of a function's body, and the symbols that its names can stand for."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, NamedTuple

from dagwhen.engine.dagfiles.date_usage.template_names import RUN_OBJECTS, gives_only_the_day
from dagwhen.engine.interpreter.mutables import DictValue
from dagwhen.engine.interpreter.objects import (
    ClassValue,
    DescriptorValue,
    FunctionNode,
    FunctionValue,
    InstanceValue,
    ModuleValue,
    PartialValue,
)
from dagwhen.engine.interpreter.syntax import children
from dagwhen.engine.interpreter.values import ExternalName, Unknown, Value
from dagwhen.engine.settings.date_values import DATE_VALUES

_RECORDED = {
    *(ast.Attribute, ast.Subscript, ast.Call, ast.Assign, ast.AnnAssign, ast.NamedExpr, ast.Return),
    *(ast.FunctionDef, ast.AsyncFunctionDef, ast.ImportFrom, ast.Import),
}
_GETTERS = {"get", "pop", "setdefault"}
_MAX_WRAPPERS = 4


class KeyAccess(NamedTuple):
    """`owner[key]`, `owner.key`, `owner.get(key)` or `getattr(owner, key)`."""

    owner: ast.expr
    key: str | ast.expr  # An expression if the key is not a literal.


class LocalImport(NamedTuple):
    module: str
    level: int
    name: str = ""  # The name imported from the module, if any.


@dataclass(eq=False)
class BodySummary:
    """The parts of a function's body that can involve the context."""

    # Accesses whose key may be a date value, with their lines.
    reads: list[tuple[KeyAccess, int]] = field(default_factory=list)
    bindings: list[tuple[ast.expr, ast.expr]] = field(default_factory=list)  # Target and value.
    calls: list[ast.Call] = field(default_factory=list)
    results: list[ast.expr] = field(default_factory=list)
    texts: dict[str, int] = field(default_factory=dict)  # String literals, with the first line of each.
    loaded: set[str] = field(default_factory=set)
    stored: set[str] = field(default_factory=set)
    imports: dict[str, LocalImport] = field(default_factory=dict)
    # Nested functions. Their bodies count as part of this one.
    inner: dict[str, FunctionNode] = field(default_factory=dict)


def as_key_access(node: Any) -> KeyAccess | None:
    if (kind := type(node)) is ast.Attribute:
        return KeyAccess(node.value, node.attr) if type(node.ctx) is ast.Load else None
    if kind is ast.Subscript and type(node.ctx) is ast.Load:
        owner, key = node.value, node.slice
    elif kind is not ast.Call or not node.args:
        return None
    elif type(node.func) is ast.Attribute and node.func.attr in _GETTERS:
        owner, key = node.func.value, node.args[0]
    elif type(node.func) is ast.Name and node.func.id == "getattr" and node.args[1:]:
        owner, key = node.args[:2]
    else:
        return None
    return KeyAccess(owner, str(key.value) if isinstance(key, ast.Constant) else key)


def _is_docstring(node: ast.AST) -> bool:
    return type(node) is ast.Expr and type(node.value) is ast.Constant


def summarise_body(function: FunctionNode) -> BodySummary:
    """Everything is listed in source order."""
    body = BodySummary(results=[function.body] if isinstance(function, ast.Lambda) else [])
    pending: list[Any] = function.body[::-1] if isinstance(function.body, list) else [function.body]
    while pending:
        node = pending.pop()
        if (kind := type(node)) is ast.Name:
            (body.loaded if type(node.ctx) is ast.Load else body.stored).add(node.id)
        elif kind is ast.Constant:
            if type(node.value) is str:
                body.texts.setdefault(node.value, node.lineno)
        elif kind is ast.Attribute and node.attr not in DATE_VALUES:
            pending.append(node.value)
        elif not _is_docstring(node):
            if kind in _RECORDED:
                _record(body, node)
            pending += children(node)[::-1]
    return body


def _record(body: BodySummary, node: ast.AST) -> None:
    match node:
        case ast.Call() | ast.Attribute() | ast.Subscript():
            if isinstance(node, ast.Call):
                body.calls.append(node)
            if (found := as_key_access(node)) and (found.key in DATE_VALUES or isinstance(found.key, ast.Name)):
                body.reads.append((found, node.lineno))
        case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)):
            body.bindings += zip(targets, values, strict=False)
        case ast.Assign(targets, value):
            body.bindings += [(target, value) for target in targets]
        case ast.AnnAssign(target, _, ast.expr() as value) | ast.NamedExpr(target, value):
            body.bindings.append((target, value))
        case ast.Return(ast.expr() as value):
            body.results.append(value)
        case ast.FunctionDef() | ast.AsyncFunctionDef():
            body.inner[node.name] = node
        case ast.ImportFrom(module, aliases, level):
            body.imports |= {each.asname or each.name: LocalImport(module or "", level, each.name) for each in aliases}
        case ast.Import(aliases):
            for each in aliases:
                name = each.name if each.asname else each.name.partition(".")[0]
                body.imports[each.asname or name] = LocalImport(name, 0)


def uses_start_as_a_time(function: FunctionNode) -> bool:
    """False only if each of the function's uses of data_interval_start takes just the day from it."""
    parents = {child: node for node in ast.walk(function) for child in ast.iter_child_nodes(node)}

    def steps(node: ast.AST) -> Iterator[tuple[str, object]]:
        while isinstance(parent := parents.get(node), ast.Attribute):
            call = parents.get(parent)
            node = call if isinstance(call, ast.Call) and call.func is parent else parent
            yield parent.attr, next((getattr(each, "value", None) for each in getattr(node, "args", ())), None)

    uses = [each for each in parents if (found := as_key_access(each)) and found.key == "data_interval_start"]
    aliases = {
        each: parent.targets[0].id
        for each in uses
        if isinstance(parent := parents[each], ast.Assign) and isinstance(parent.targets[0], ast.Name)
    }
    names = {"data_interval_start", *aliases.values()}
    uses += [each for each in parents if isinstance(each, ast.Name) and each.id in names and type(each.ctx) is ast.Load]
    return not uses or not all(each in aliases or gives_only_the_day(steps(each)) for each in uses)


class ContextSymbol(NamedTuple):
    """Airflow's context, or `**kwargs` filled from it."""

    shadowed: frozenset[str] = frozenset()  # Keys that have been removed or replaced.


class RunSymbol(Enum):
    """The DAG run or the task instance."""

    OBJECT = auto()


class ExtraArguments(NamedTuple):
    """The `*args` that a wrapper passes on."""

    length: int


class ObjectSymbol(NamedTuple):
    """An instance of one of the project's classes."""

    cls: ClassValue
    attributes: frozenset[tuple[str, ContextSymbol | RunSymbol]] = frozenset()


class CallTarget(NamedTuple):
    """A function, with the arguments that are already bound to it."""

    function: FunctionValue
    args: tuple["Symbol", ...] = ()
    keywords: frozenset[str] = frozenset()


Symbol = ContextSymbol | RunSymbol | ExtraArguments | ObjectSymbol | CallTarget | Value | str | None
"""A Value is what the name held after the DAG file was imported. None is anything irrelevant."""


def look_up_member(owner: Symbol, name: str) -> Symbol:
    """Look up a key or an attribute."""
    match owner:
        case None:
            pass
        case ContextSymbol(shadowed):
            return RunSymbol.OBJECT if name in RUN_OBJECTS and name not in shadowed else None
        case RunSymbol():
            return owner if name == "dag_run" else None
        case ObjectSymbol(cls, attributes):
            return dict(attributes).get(name) or bind_attribute(cls.find(name), owner)
        case Value(data=InstanceValue(cls=cls)):
            return look_up_member(ObjectSymbol(cls), name)
        case Value(data=ClassValue() as cls):
            return bind_attribute(cls.find(name), owner)
        case Value(data=ModuleValue(scope=scope)):
            return scope.find(name)
        case Value(data=DictValue(entries=entries)):
            return entries.get(name)
        case Value(data=ExternalName(path)):
            return Value(ExternalName(f"{path}.{name}"))
    return None


def any_function_in(table: Symbol) -> Symbol:
    """The result of looking up a computed key in a dict of functions."""
    entries = table.data.entries.values() if isinstance(table, Value) and isinstance(table.data, DictValue) else ()
    functions = tuple(each for each in entries if isinstance(each.data, FunctionValue | PartialValue))
    return Value(Unknown("is one of several", may_contain=functions)) if functions else None


def bind_attribute(found: Value, instance: ObjectSymbol | Value) -> Symbol:
    """Bind a class attribute to the instance or class through which it is accessed."""
    match found.data:
        case FunctionValue() as function if isinstance(instance, ObjectSymbol):
            return CallTarget(function, (instance,))
        case DescriptorValue(kind, Value(data=FunctionValue() as function)):
            return CallTarget(function, () if kind == "staticmethod" else (instance,))
    return found


def call_targets(callee: Symbol, depth: int = _MAX_WRAPPERS) -> Iterator[CallTarget]:
    """The functions that calling this symbol may run."""
    match callee:
        case None:
            pass
        case CallTarget():
            yield callee
        case ObjectSymbol() | Value(data=InstanceValue()) if depth:
            yield from call_targets(look_up_member(callee, "__call__"), 0)
        case Value(data=FunctionValue() as function):
            yield CallTarget(function)
        case Value(data=PartialValue(inner, args, kwargs)) if depth:
            given = tuple(
                ObjectSymbol(each.data.cls) if isinstance(each.data, InstanceValue) else each for each in args
            )
            for each in call_targets(inner, depth - 1):
                yield CallTarget(
                    each.function, each.args + given, each.keywords.union(kwargs.entries if kwargs else ())
                )
        case Value(data=Unknown(may_contain=may_contain)) if depth:
            for held in may_contain:  # An external decorator is assumed to call the function that it wraps.
                yield from call_targets(held, depth - 1)
