"""What can be told from a piece of the syntax tree alone, without following it."""

import ast
from collections.abc import Iterable, Iterator
from typing import Any

from dagwhen.engine.readers.dags.python.stores import Scope

_OWN_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
_LEAVES = frozenset({ast.Name, ast.Constant})
_CHILDREN: dict[type, tuple[str, ...]] = {}
_NO_CODE = {
    "ctx",
    "op",
    "ops",
    "annotation",
    "returns",
    "type_comment",
    "attr",
    "arg",
    "name",
    "id",
    "conversion",
    "level",
    "simple",
}


def last_name(node: ast.AST) -> str:
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else ""


def walk(nodes: Iterable[ast.AST], stop_at: tuple[type, ...] = ()) -> Iterator[Any]:
    """Like ast.walk without annotations and operators, in a third of the time."""
    left: list[Any] = list(nodes)
    while left:
        node = left.pop()
        if (kind := type(node)) in _LEAVES:
            yield node
        elif kind is list:
            left += node
        elif isinstance(node, ast.AST):
            yield node
            if kind not in stop_at:
                if kind not in _CHILDREN:
                    _CHILDREN[kind] = tuple(name for name in node._fields if name not in _NO_CODE)
                left += map(node.__dict__.get, _CHILDREN[kind])


def is_generator(node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda, scope: Scope) -> bool:
    if not scope.top.has_yield:
        return False
    notes = vars(node)
    if "is_generator" not in notes:
        body = node.body if isinstance(node.body, list) else [node.body]
        notes["is_generator"] = any(isinstance(each, ast.Yield | ast.YieldFrom) for each in walk(body, _OWN_SCOPES))
    return bool(notes["is_generator"])
