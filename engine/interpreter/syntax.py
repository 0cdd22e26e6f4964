"""Questions that can be answered from the syntax tree alone."""

import ast
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

_CACHED_FUNCTIONS = 2048
_FUNCTION_NODES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
_NON_CODE_FIELDS = {
    *("ctx", "op", "ops", "annotation", "returns", "type_comment"),
    *("attr", "arg", "name", "id", "conversion", "level", "simple"),
}
_FIELDS_WITH_TARGETS: dict[type, tuple[str, ...]] = {
    ast.Assign: ("targets",),
    ast.AugAssign: ("target",),
    ast.AnnAssign: ("target",),
    ast.Tuple: ("elts",),
    ast.List: ("elts",),
    ast.Starred: ("value",),
    ast.If: ("body", "orelse"),
    ast.While: ("body", "orelse"),
    ast.For: ("target", "body", "orelse"),
    ast.With: ("items", "body"),
    ast.withitem: ("optional_vars",),
    ast.Try: ("body", "handlers", "orelse", "finalbody"),
    ast.ExceptHandler: ("body",),
    ast.Match: ("cases",),
    ast.match_case: ("body",),
}


def _subclasses(kind: type[ast.AST]) -> Iterator[type[ast.AST]]:
    yield kind
    for each in kind.__subclasses__():
        yield from _subclasses(each)


_CODE_FIELDS = {
    kind: () if kind is ast.Constant else tuple(name for name in kind._fields if name not in _NON_CODE_FIELDS)
    for kind in _subclasses(ast.AST)
}


def children(node: ast.AST) -> list[ast.AST]:
    """Like ast.iter_child_nodes, without annotations and operators."""
    found: list[ast.AST] = []
    for name in _CODE_FIELDS[type(node)]:
        if isinstance(child := getattr(node, name), list):
            found += [each for each in child if isinstance(each, ast.AST)]
        elif isinstance(child, ast.AST):
            found.append(child)
    return found


def last_name(node: ast.AST) -> str:
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else ""


def walk(nodes: Iterable[ast.AST], stop_at: tuple[type, ...] = ()) -> Iterator[Any]:
    """Like ast.walk, without annotations and operators. It does not go inside nodes of the types in `stop_at`."""
    pending = list(nodes)
    while pending:
        yield (node := pending.pop())
        if type(node) not in stop_at:
            pending += children(node)


@lru_cache(maxsize=_CACHED_FUNCTIONS)
def local_names(node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda | ast.ClassDef) -> frozenset[str]:
    """The names that its statements assign. Even before it is set, a local name hides an outer one."""
    names, declared = set(), set()
    pending: list[Any] = node.body.copy() if isinstance(node.body, list) else []
    for each in pending:
        if (kind := type(each)) is ast.Name:
            names.add(each.id)
        elif kind is ast.Global or kind is ast.Nonlocal:
            declared.update(each.names)
        elif kind in _FIELDS_WITH_TARGETS and (kind is not ast.AnnAssign or each.simple or each.value):
            for part in _FIELDS_WITH_TARGETS[kind]:
                pending += inner if type(inner := getattr(each, part)) is list else (inner,)
    return frozenset(names - declared)


@lru_cache(maxsize=_CACHED_FUNCTIONS)
def is_generator(node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda) -> bool:
    body = node.body if isinstance(node.body, list) else [node.body]
    return any(isinstance(each, ast.Yield | ast.YieldFrom) for each in walk(body, _FUNCTION_NODES))
