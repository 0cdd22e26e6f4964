"""What can be told from a piece of the syntax tree alone, without following it."""

import ast
from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import attrgetter
from typing import Any

from dagwhen.engine.interpreter.stores import Scope

_OWN_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
_BLOCKS = {"body", "orelse", "finalbody", "handlers", "cases"}
_NO_CODE = {
    *("ctx", "op", "ops", "annotation", "returns", "type_comment"),
    *("attr", "arg", "name", "id", "conversion", "level", "simple"),
}
_TOWARDS_TARGETS: dict[type, tuple[str, ...]] = {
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


class _Parts(dict[type, Callable[[Any], Sequence[Any]]]):
    def __missing__(self, kind: type) -> Callable[[Any], Sequence[Any]]:
        fields = () if kind is ast.Constant else getattr(kind, "_fields", ())
        names = [name for name in fields if name not in _NO_CODE]
        # With one name, attrgetter gives no tuple.
        self[kind] = attrgetter(*names) if names[1:] else lambda node: (getattr(node, names[0]),) if names else ()
        return self[kind]


PARTS = _Parts()
"""For each type of node, what gives the code directly in one: nodes, lists of them, and now and then None or a name."""


def last_name(node: ast.AST) -> str:
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else ""


def walk(nodes: Iterable[ast.AST], stop_at: tuple[type, ...] = ()) -> Iterator[Any]:
    """Like ast.walk without annotations and operators, in a third of the time."""
    left: list[Any] = list(nodes)
    while left:
        node = left.pop()
        if (kind := type(node)) is ast.Name or kind is ast.Constant:
            yield node
        elif kind is list:
            left += node
        elif isinstance(node, ast.AST):
            yield node
            if kind not in stop_at:
                left += PARTS[kind](node)


def local_names(node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda | ast.ClassDef) -> frozenset[str]:
    """Those that its statements assign. Until one is set, it hides any other of that name."""
    notes = vars(node)
    if "local_names" not in notes:
        names, declared = set(), set()
        left: list[Any] = node.body.copy() if isinstance(node.body, list) else []
        for each in left:
            if (kind := type(each)) is ast.Name:
                names.add(each.id)
            elif kind is ast.Global or kind is ast.Nonlocal:
                declared.update(each.names)
            elif kind in _TOWARDS_TARGETS and (kind is not ast.AnnAssign or each.simple or each.value):
                for part in _TOWARDS_TARGETS[kind]:
                    left += inner if type(inner := getattr(each, part)) is list else (inner,)
        notes["local_names"] = frozenset(names - declared)
    return notes["local_names"]  # type: ignore[no-any-return]


def may_jump_out(statements: Iterable[Any], *, in_a_loop: bool = False) -> bool:
    """By a return, a yield, or a break or continue of a loop that is round them."""
    for each in statements:
        kind, is_a_yield = type(each), isinstance(getattr(each, "value", None), ast.Yield | ast.YieldFrom)
        if kind is ast.Return or is_a_yield or (kind in (ast.Break, ast.Continue) and not in_a_loop):
            return True
        for part in () if kind in _OWN_SCOPES else _BLOCKS & vars(each).keys():
            is_looped = in_a_loop or (part == "body" and kind in (ast.For, ast.While))
            if may_jump_out(getattr(each, part), in_a_loop=is_looped):
                return True
    return False


def is_generator(node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda, scope: Scope) -> bool:
    if not scope.top.has_yield:
        return False
    notes = vars(node)
    if "is_generator" not in notes:
        body = node.body if isinstance(node.body, list) else [node.body]
        notes["is_generator"] = any(isinstance(each, ast.Yield | ast.YieldFrom) for each in walk(body, _OWN_SCOPES))
    return bool(notes["is_generator"])
