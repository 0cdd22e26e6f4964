"""The parts of a function's body that can bear on the context, gathered in one walk."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from dagwhen.engine.readers.dags.python.objects import Definition
from dagwhen.engine.settings.date_values import DATE_VALUES

_NOT_CODE = {"ctx", "op", "annotation", "returns"}
_GETTERS = {"get", "pop", "setdefault"}


class Access(NamedTuple):
    """`owner[key]`, `owner.key`, `owner.get(key)` or `getattr(owner, key)`."""

    owner: ast.expr
    key: str | ast.expr  # An expression where it is not written out.


class Import(NamedTuple):
    module: str
    level: int
    name: str = ""  # What is then taken from the module.


@dataclass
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


def access(node: ast.AST) -> Access | None:
    match node:
        case ast.Attribute(owner, name, ast.Load()):
            return Access(owner, name)
        case ast.Subscript(owner, key, ast.Load()) | ast.Call(ast.Name("getattr"), [owner, key, *_]):
            pass
        case ast.Call(ast.Attribute(owner, getter), [key, *_]) if getter in _GETTERS:
            pass
        case _:
            return None
    return Access(owner, str(key.value) if isinstance(key, ast.Constant) else key)


def children(node: ast.AST) -> list[ast.AST]:
    """Last first, for a stack. Docstrings and annotations are left out: they read nothing."""
    if type(node) is ast.Expr and type(node.value) is ast.Constant:
        return []
    found: list[ast.AST] = []
    for name in node._fields:
        if type(child := getattr(node, name, None)) is list:
            found += [each for each in child if isinstance(each, ast.AST)] if child else ()
        elif name not in _NOT_CODE and isinstance(child, ast.AST):
            found.append(child)
    return found[::-1]


def gather(function: Definition) -> Body:
    body = Body(results=[function.body] if isinstance(function, ast.Lambda) else [])
    statements: Sequence[ast.AST] = function.body if isinstance(function.body, list) else [function.body]
    pending = [*reversed(statements)]
    while pending:
        node = pending.pop()
        if type(node) is ast.Name:
            (body.loaded if type(node.ctx) is ast.Load else body.stored).add(node.id)
        elif type(node) is ast.Constant:
            if isinstance(node.value, str):
                body.texts.setdefault(node.value, node.lineno)
        else:
            _record(body, node)
            pending += children(node)
    return body


def _record(body: Body, node: ast.AST) -> None:
    match node:
        case ast.Attribute() | ast.Subscript() | ast.Call():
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
