"""The parts of a function's body that can bear on the context, gathered in one walk."""

import ast
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from dagwhen.engine.readers.dags.python.objects import Definition
from dagwhen.engine.readers.dags.python.syntax import PARTS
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
