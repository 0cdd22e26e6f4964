"""The parts of a function's body that can bear on the context, gathered in one walk."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, NamedTuple

from dagwhen.engine.dagfiles.date_usage.templates import RUN_OBJECTS
from dagwhen.engine.interpreter.objects import Class, Definition, Descriptor, Function, Instance, Module, Partial
from dagwhen.engine.interpreter.stores import Dict
from dagwhen.engine.interpreter.syntax import PARTS
from dagwhen.engine.interpreter.values import Library, Unknown, Value
from dagwhen.engine.settings.date_values import DATE_VALUES

_RECORDED = {
    *(ast.Attribute, ast.Subscript, ast.Call, ast.Assign, ast.AnnAssign, ast.NamedExpr, ast.Return),
    *(ast.FunctionDef, ast.AsyncFunctionDef, ast.ImportFrom, ast.Import),
}
_GETTERS = {"get", "pop", "setdefault"}


class Access(NamedTuple):
    """`owner[key]`, `owner.key`, `owner.get(key)` or `getattr(owner, key)`."""

    owner: ast.expr
    key: str | ast.expr  # An expression where it is not written out.


class Import(NamedTuple):
    module: str
    level: int
    name: str = ""  # What is then taken from the module.


@dataclass(eq=False)
class Body:
    reads: list[tuple[Access, int]] = field(default_factory=list)  # Those whose key may be a date value's, by line.
    bindings: list[tuple[ast.expr, ast.expr]] = field(default_factory=list)  # Target and value.
    calls: list[ast.Call] = field(default_factory=list)
    results: list[ast.expr] = field(default_factory=list)
    texts: dict[str, int] = field(default_factory=dict)  # Its strings, with the first line of each.
    loaded: set[str] = field(default_factory=set)
    stored: set[str] = field(default_factory=set)
    imports: dict[str, Import] = field(default_factory=dict)
    inner: dict[str, Definition] = field(default_factory=dict)  # Their bodies are taken as part of this one.


def access(node: Any) -> Access | None:
    if (kind := type(node)) is ast.Attribute:
        return Access(node.value, node.attr) if type(node.ctx) is ast.Load else None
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
    return Access(owner, str(key.value) if isinstance(key, ast.Constant) else key)


def is_a_docstring(node: ast.AST) -> bool:
    return type(node) is ast.Expr and type(node.value) is ast.Constant


def gather(function: Definition) -> Body:
    """In the order in which it is written."""
    body = Body(results=[function.body] if isinstance(function, ast.Lambda) else [])
    pending: list[Any] = [function.body]
    while pending:
        node = pending.pop()
        if (kind := type(node)) is ast.Name:
            (body.loaded if type(node.ctx) is ast.Load else body.stored).add(node.id)
        elif kind is list:
            pending += node[::-1]
        elif kind is ast.Constant:
            if type(node.value) is str:
                body.texts.setdefault(node.value, node.lineno)
        elif kind is ast.Attribute and node.attr not in DATE_VALUES:
            pending.append(node.value)
        elif kind is not ast.Expr or not is_a_docstring(node):
            if kind in _RECORDED:
                _record(body, node)
            pending += PARTS[kind](node)[::-1]
    return body


def _record(body: Body, node: ast.AST) -> None:
    match node:
        case ast.Call() | ast.Attribute() | ast.Subscript():
            if isinstance(node, ast.Call):
                body.calls.append(node)
            if (found := access(node)) and (found.key in DATE_VALUES or isinstance(found.key, ast.Name)):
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
            body.imports |= {each.asname or each.name: Import(module or "", level, each.name) for each in aliases}
        case ast.Import(aliases):
            for each in aliases:
                name = each.name if each.asname else each.name.partition(".")[0]
                body.imports[each.asname or name] = Import(name, 0)


_MOST_WRAPPERS = 4


class Context(NamedTuple):
    """Airflow's context, or keyword arguments that were taken from it."""

    lacks: frozenset[str] = frozenset()  # The names that stand for something else in it.


class Run(Enum):
    """The DAG run or the task instance."""

    OBJECT = auto()


class Rest(NamedTuple):
    """The positional arguments that a wrapper passes on."""

    length: int


class Object(NamedTuple):
    """One of the project's own class."""

    cls: Class
    attributes: frozenset[tuple[str, Context | Run]] = frozenset()


class Target(NamedTuple):
    """A function, with the arguments that it already has."""

    function: Function
    args: tuple["Meaning", ...] = ()
    keywords: frozenset[str] = frozenset()


Meaning = Context | Run | Rest | Object | Target | Value | str | None
"""A Value is what the name held when the DAG's file had been read. None is anything of no interest."""


def member(owner: Meaning, name: str) -> Meaning:
    """An entry or an attribute."""
    match owner:
        case None:
            pass
        case Context(lacks):
            return Run.OBJECT if name in RUN_OBJECTS and name not in lacks else None
        case Run():
            return owner if name == "dag_run" else None
        case Object(cls, attributes):
            return dict(attributes).get(name) or bound(cls.find(name), owner)
        case Value(data=Instance(cls=cls)):
            return member(Object(cls), name)
        case Value(data=Class() as cls):
            return bound(cls.find(name), owner)
        case Value(data=Module(scope=scope)):
            return scope.find(name)
        case Value(data=Dict(slots=slots)):
            return slots.get(name)
        case Value(data=Library(path)):
            return Value(Library(f"{path}.{name}"))
    return None


def any_function_in(table: Meaning) -> Meaning:
    """What a dict gives for a key that is worked out as the task runs."""
    entries = table.data.slots.values() if isinstance(table, Value) and isinstance(table.data, Dict) else ()
    functions = tuple(each for each in entries if isinstance(each.data, Function | Partial))
    return Value(Unknown("is one of several", holds=functions)) if functions else None


def bound(found: Value, me: Object | Value) -> Meaning:
    """What was found in a class, as an object or the class itself sees it."""
    match found.data:
        case Function() as function if isinstance(me, Object):
            return Target(function, (me,))
        case Descriptor(kind, Value(data=Function() as function)):
            return Target(function, () if kind == "staticmethod" else (me,))
    return found


def targets(callee: Meaning, depth: int = _MOST_WRAPPERS) -> Iterator[Target]:
    """The functions that calling it may start."""
    match callee:
        case None:
            pass
        case Target():
            yield callee
        case Object() | Value(data=Instance()) if depth:
            yield from targets(member(callee, "__call__"), 0)
        case Value(data=Function() as function):
            yield Target(function)
        case Value(data=Partial(inner, args, kwargs)) if depth:
            given = tuple(Object(each.data.cls) if isinstance(each.data, Instance) else each for each in args)
            for each in targets(inner, depth - 1):
                yield Target(each.function, each.args + given, each.keywords.union(kwargs.slots if kwargs else ()))
        case Value(data=Unknown(holds=holds)) if depth:
            for held in holds:  # A library's decorator is taken to call what it wraps.
                yield from targets(held, depth - 1)
