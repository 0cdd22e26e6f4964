"""What can be told from a piece of the syntax tree alone, without following it."""

import ast
import re
from functools import lru_cache
from typing import NamedTuple

_WINDOW = re.compile(r"\bdata_interval_(start|end)\b")
_TASK_MAKER = re.compile(r"task|\w*(Operator|Sensor)")
_CHANGING_METHODS = {"append", "clear", "extend", "insert", "pop", "remove", "setdefault", "update"}


class Effects(NamedTuple):
    """What a statement might do, on any path through it."""

    bound: frozenset[str]
    changed: frozenset[str]  # Those, and the names whose dict, list or attribute it may change.
    called: frozenset[str]
    kinds: frozenset[type]
    size: int


class TaskDates(NamedTuple):
    """Whether a file's tasks have dates of their own, which can stand in for a DAG's."""

    some_start: bool = False
    some_end: bool = False
    all_end: bool = False


@lru_cache(maxsize=4096)
def effects(*statements: ast.AST) -> Effects:
    nodes = [node for statement in statements for node in ast.walk(statement)]
    bound, changed, called = set(), set(), set()
    for node in nodes:
        match node:
            case ast.Name(ctx=ast.Store() | ast.Del()):
                bound.add(node.id)
            case ast.alias():
                bound.add(node.asname or node.name)
            case ast.FunctionDef() | ast.ClassDef():
                bound.add(node.name)
            case ast.Subscript(ctx=ast.Store() | ast.Del()) | ast.Attribute(ctx=ast.Store() | ast.Del()):
                changed.add(_root(node))
            case ast.Call():
                called.add(name := last_name(node.func))
                if name in _CHANGING_METHODS:
                    changed.add(_root(node.func))
    kinds = frozenset(map(type, nodes))
    return Effects(frozenset(bound), frozenset(bound | changed), frozenset(called), kinds, len(nodes))


def _root(node: ast.expr) -> str:
    while isinstance(node, ast.Subscript | ast.Attribute):
        node = node.value
    return last_name(node)


def last_name(node: ast.expr) -> str:
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else ""


def mentions_window(tree: ast.Module) -> bool:
    """In code or a template. A comment or a docstring reads no data."""
    nodes = list(ast.walk(tree))
    docstrings = {id(node.value) for node in nodes if isinstance(node, ast.Expr)}
    return any(
        isinstance(text, str) and _WINDOW.search(text)
        for node in nodes
        if id(node) not in docstrings
        for text in (getattr(node, part, None) for part in ("value", "id", "attr", "arg"))
    )


def task_dates(tree: ast.Module) -> TaskDates:
    calls = [(node, {each.arg for each in node.keywords}) for node in ast.walk(tree) if isinstance(node, ast.Call)]
    tasks = [given for node, given in calls if "task_id" in given or _TASK_MAKER.fullmatch(last_name(node.func))]
    ends = ["end_date" in given for given in tasks]
    return TaskDates(any("start_date" in given for given in tasks), any(ends), any(ends) and all(ends))
