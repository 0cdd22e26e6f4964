"""Code that makes tasks and was not interpreted: its syntax alone must tell which templates and callables it has."""

import ast
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from dagwhen.engine.readers.dags.python.objects import Definition
from dagwhen.engine.readers.dags.uses.bodies import children
from dagwhen.engine.readers.dags.uses.operators import RUN_METHODS, may_count
from dagwhen.engine.readers.dags.uses.rendering import USUAL_ENDINGS
from dagwhen.engine.readers.dags.uses.templates import may_read

_PASSING_ON = {"override", "partial", "expand"}


class Given(NamedTuple):
    """The arguments of one call."""

    positional: int
    keywords: frozenset[str]


def together(calls: Iterable[Given]) -> Given:
    """One task may get its arguments from several calls, as with partial and expand."""
    positional, keywords = 0, frozenset[str]()
    for each in calls:
        positional, keywords = max(positional, each.positional), keywords | each.keywords
    return Given(positional, keywords)


@dataclass
class Outline:
    texts: list[ast.Constant] = field(default_factory=list)  # Templates, and the names of files that may be.
    tasks: list[Definition] = field(default_factory=list)  # Under @task, or a python_callable that is a lambda.
    methods: list[Definition] = field(default_factory=list)  # Those of an operator that get the context.
    functions: list[Definition] = field(default_factory=list)  # All the others.
    callables: set[str] = field(default_factory=set)  # The names that are given as python_callable.
    calls: dict[str, list[Given]] = field(default_factory=dict)  # By the last name of what is called.


def outline(code: ast.AST) -> Outline:
    found, pending = Outline(), [code]
    while pending:
        node = pending.pop()
        if type(node) is ast.Constant:
            if isinstance(node.value, str) and (may_read(node.value) or node.value.endswith(USUAL_ENDINGS)):
                found.texts.append(node)
        elif type(node) is not ast.Name:
            pending += _enter(found, node)
    return found


def _enter(found: Outline, node: ast.AST) -> Iterator[ast.AST]:
    match node:
        case ast.keyword(name) if name and not may_count(name):
            return iter(())
        case ast.FunctionDef() if any(map(_is_task, node.decorator_list)):
            found.tasks.append(node)
        case ast.FunctionDef(name):
            (found.methods if name in RUN_METHODS else found.functions).append(node)
        case ast.Call():
            _record_call(found, node)
    return children(node)


def _record_call(found: Outline, call: ast.Call) -> None:
    keywords = {each.arg: each.value for each in call.keywords if each.arg}
    name, given = _last_name(call.func), Given(len(call.args), frozenset(keywords))
    if function := keywords.get("python_callable"):
        if isinstance(function, ast.Lambda):
            found.tasks.append(function)
        found.callables.add(name := _last_name(function))
        keys = getattr(keywords.get("op_kwargs"), "keys", ())
        named = frozenset(str(each.value) for each in keys if isinstance(each, ast.Constant))
        given = Given(len(getattr(keywords.get("op_args"), "elts", ())), named)
    found.calls.setdefault(name, []).append(given)


def _last_name(node: ast.expr) -> str:
    while isinstance(node, ast.Call) or (isinstance(node, ast.Attribute) and node.attr in _PASSING_ON):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""


def _is_task(decorator: ast.expr) -> bool:
    node = decorator.func if isinstance(decorator, ast.Call) else decorator
    return "task" in (_last_name(node), _last_name(node.value) if isinstance(node, ast.Attribute) else "")
