"""Code that makes tasks and was not interpreted: its syntax alone must tell which templates and callables it has."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import IntEnum
from os.path import splitext
from typing import Any, NamedTuple

from dagwhen.engine.dagfiles.date_usage.operators import RUN_METHODS, may_count
from dagwhen.engine.dagfiles.date_usage.symbols import is_a_docstring
from dagwhen.engine.dagfiles.date_usage.templates import RUN_OBJECTS, USUAL_ENDINGS, may_read
from dagwhen.engine.interpreter.module_finder import Modules
from dagwhen.engine.interpreter.objects import Code, Definition
from dagwhen.engine.interpreter.syntax import PARTS
from dagwhen.engine.interpreter.values import Spot
from dagwhen.engine.settings.date_values import DATE_VALUES

_WORDS_ALONE = bytes(each if chr(each).isalnum() or chr(each) == "_" else 32 for each in range(256))
_DATE_WORDS = {name.encode() for name in DATE_VALUES}
_CONTEXT_WORDS = {name.encode() for name in (*RUN_OBJECTS, *RUN_METHODS, "get_current_context", "python_callable")}
_FILE_NAME = re.compile(rf"""\.({"|".join(each[1:] for each in USUAL_ENDINGS)})["']""".encode())
_STARRED = re.compile(rb"\*\*\w+[\s,]*\)\s*(:|->)|\*\*\w+\s*:")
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


@dataclass(eq=False)
class Outline:
    texts: list[ast.Constant] = field(default_factory=list)  # Templates, and the names of files that may be.
    tasks: list[Definition] = field(default_factory=list)  # Under @task, or a python_callable that is a lambda.
    methods: list[Definition] = field(default_factory=list)  # Those of an operator that get the context.
    functions: list[Definition] = field(default_factory=list)  # All the others.
    date_names: set[str] = field(default_factory=set)  # Those that it has as a string, a parameter or an attribute.
    callables: set[str] = field(default_factory=set)  # The names that are given as python_callable.
    calls: dict[str, list[Given]] = field(default_factory=dict)  # By the last name of what is called.

    @property
    def may_read_a_template(self) -> bool:
        opens_a_file = "open" in self.calls or "read_text" in self.calls
        return opens_a_file and any(splitext(str(each.value))[1] in USUAL_ENDINGS for each in self.texts)


class Sign(IntEnum):
    """What the words of a piece of code show. Most code has none, and is never walked."""

    NONE = 0
    CONTEXT = 1  # It may pass the context on.
    DATE = 2


class Outlines:
    def __init__(self, modules: Modules) -> None:
        self._modules = modules
        self._lines: dict[str, list[bytes]] = {}
        self._signs: defaultdict[str, dict[ast.AST, Sign]] = defaultdict(dict)
        self._outlines: defaultdict[str, dict[ast.AST, Outline]] = defaultdict(dict)

    def forget(self, file: str) -> None:
        for kept in (self._lines, self._signs, self._outlines):
            kept.pop(file, None)

    def sign(self, node: ast.AST, file: str) -> Sign:
        if node not in (kept := self._signs[file]):
            if file not in self._lines:
                self._lines[file] = self._modules.parsed(file)[1].splitlines()
            first = Spot(next(iter(getattr(node, "decorator_list", ())), node), file).line
            kept[node] = _sign(b" ".join(self._lines[file][first - 1 : Spot(node, file).last_line]))
        return kept[node]

    def of(self, code: Code) -> Outline:
        if code.node not in (kept := self._outlines[code.scope.file]):
            kept[code.node] = _outline(code.node)
        return kept[code.node]


def _sign(text: bytes) -> Sign:
    words = text.translate(_WORDS_ALONE).split()
    if not _DATE_WORDS.isdisjoint(words) or b"AIRFLOW_CTX_" in text or _FILE_NAME.search(text):
        return Sign.DATE
    return Sign.CONTEXT if not _CONTEXT_WORDS.isdisjoint(words) or _STARRED.search(text) else Sign.NONE


def _outline(code: ast.AST) -> Outline:
    found = Outline()
    pending: list[Any] = [code]
    while pending:
        node = pending.pop()
        if (kind := type(node)) is ast.Name:
            continue
        if kind is list:
            pending += node[::-1]
        elif kind is ast.Constant:
            if type(node.value) is str and (may_read(node.value) or node.value.endswith(USUAL_ENDINGS)):
                found.texts.append(node)
            elif node.value in DATE_VALUES:
                found.date_names.add(node.value)
        elif kind is ast.keyword:
            if not node.arg or may_count(node.arg):
                pending.append(node.value)
        elif not is_a_docstring(node):
            if kind is ast.Call:
                _record_call(found, node)
            elif kind is ast.arg or kind is ast.Attribute:
                found.date_names |= DATE_VALUES.keys() & {node.arg if kind is ast.arg else node.attr}
            elif kind is ast.FunctionDef:
                others = found.methods if node.name in RUN_METHODS else found.functions
                (found.tasks if any(map(_is_task, node.decorator_list)) else others).append(node)
            pending += PARTS[kind](node)[::-1]
    return found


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
