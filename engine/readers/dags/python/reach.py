"""All the code that some statements could come to run, found without following them."""

import ast
import builtins
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from dagwhen.engine.readers.dags.python.machine import Native
from dagwhen.engine.readers.dags.python.objects import Class, Code, Function, Instance, Module, contents
from dagwhen.engine.readers.dags.python.stores import Dict, Scope
from dagwhen.engine.readers.dags.python.syntax import walk
from dagwhen.engine.readers.dags.python.values import Library, Unknown, Value

_BUILT_IN = frozenset(dir(builtins))


class Mentions(NamedTuple):
    """What a piece of code names."""

    chains: tuple[tuple[str, ...], ...]  # Each dotted name, by its parts.
    words: frozenset[str]  # Its keywords and keys, ".name" for what it sets, "global name" and "import name".
    bound: frozenset[str]
    size: int


def mentions(nodes: Sequence[ast.AST]) -> Mentions:
    chains: set[tuple[str, ...]] = set()
    words, bound, inner, size = set(), set(), set(), 0
    for node in walk(nodes):
        size += 1
        if (kind := type(node)) is ast.Name:
            if type(node.ctx) is not ast.Load:
                bound.add(node.id)
            elif node not in inner:
                chains.add((node.id,))
        elif kind is ast.Attribute and node not in inner:
            parts = []
            if type(node.ctx) is not ast.Load:
                words.add(f".{node.attr}")
            root: Any = node
            while type(root) is ast.Attribute:
                parts.append(root.attr)
                inner.add(root := root.value)
            if type(root) is ast.Name:
                chains.add((root.id, *parts[::-1]))
        elif kind is ast.Call:
            named = [each.arg for each in node.keywords if each.arg]
            words.update(named)
        elif kind is ast.Dict:
            words.update(str(each.value) for each in node.keys if type(each) is ast.Constant)
        elif kind in (ast.FunctionDef, ast.ClassDef, ast.AsyncFunctionDef):
            bound.add(node.name)
        elif kind in (ast.Global, ast.Nonlocal):
            words.update(["global", *(f"global {name}" for name in node.names)])
        elif kind is ast.Import:
            words.update(f"import {each.name}" for each in node.names)
        elif kind is ast.ImportFrom:
            words.update(f"import {'.' * node.level}{node.module or ''}.{each.name}" for each in node.names)
    return Mentions(tuple(chains), frozenset(words), frozenset(bound), size)


@dataclass
class Reach:
    code: list[Code] = field(default_factory=list)  # The functions and classes.
    values: list[Value] = field(default_factory=list)  # The constants, containers and objects that any of it names.
    libraries: set[str] = field(default_factory=set)
    words: set[Any] = field(default_factory=set)
    size: int = 0  # Of the functions and classes, in nodes.


class _Step(NamedTuple):
    """What one function or class leads to directly."""

    code: Code
    mentions: Mentions
    onward: list[Function | Class]
    values: list[Value]
    libraries: set[str]


def reach_of(value: Value, scope: Scope) -> Reach:
    return reach(mentions([]), scope, [value])


def reach(own: Mentions, scope: Scope, held: Iterable[Value] = ()) -> Reach:
    found, seen = Reach(), set()
    steps = [_step(Code(ast.Pass(), scope), own._replace(size=0), held)]
    while steps:
        step = steps.pop()
        found.size += step.mentions.size
        found.words |= step.mentions.words
        found.libraries |= step.libraries
        found.values += step.values
        for each in step.onward:
            if each not in seen:
                seen.add(each)
                steps.append(_step_of(each, scope.top))
                found.code.append(steps[-1].code)
    return found


def _step_of(definition: Function | Class, running: Scope) -> _Step:
    if definition.step is None or definition.scope.top is running:
        code = Code(definition.node, definition.scope)
        if "mentions" not in (notes := vars(definition.node)):
            notes["mentions"] = mentions([definition.node])
        held = definition.defaults.values() if isinstance(definition, Function) else map(Value, definition.order)
        definition.step = _step(code, notes["mentions"], held)
    return definition.step  # type: ignore[no-any-return]


def _step(code: Code, named: Mentions, held: Iterable[Value]) -> _Step:
    step, seen = _Step(code, named, [], [], set()), set()
    left = list(held)
    for chain in named.chains:
        value, used = _resolved(chain, code.scope.enclosing)
        if value is None:
            if chain[0] in _BUILT_IN or code.scope.top.starred:
                step.libraries.add(f"builtins.{'.'.join(chain)}")
        elif type(value.data) is Library:
            step.libraries.add(".".join((value.data.path, *chain[used:])))
        else:
            left.append(value)
            if not isinstance(value.data, Function | Class | Module):
                step.values.append(value)
    while left:
        if id(data := (value := left.pop()).data) in seen or type(data) is str:
            continue
        seen.add(id(data))
        if isinstance(data, Function | Class):
            step.onward.append(data)
        elif type(data) is Library:
            step.libraries.add(data.path)
        elif type(data) is Module:
            left += data.scope.slots.values()
        else:
            if isinstance(data, Instance):
                left.append(Value(data.cls))
            elif type(data) is Dict:
                step = step._replace(mentions=step.mentions._replace(words=step.mentions.words | data.slots.keys()))
            left += data.leads_to() if isinstance(data, Native) else contents(value)
    return step


def _resolved(chain: tuple[str, ...], scope: Scope) -> tuple[Value | None, int]:
    """The value of as much of a dotted name as runs through modules, and how many parts that took."""
    value, used = scope.find(chain[0]), 1
    while value and type(value.data) is Module and used < len(chain):
        module, value = value.data, value.data.scope.find(chain[used])
        if value is None:
            return Value(Unknown("is not seen in its module", holds=tuple(map(Value, module.needs.values())))), used
        used += 1
    return value, used
