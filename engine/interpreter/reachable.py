"""All the code that some statements could come to run, found without following them."""

import ast
import builtins
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from dagwhen.engine.interpreter.host import Native
from dagwhen.engine.interpreter.objects import Class, Code, Function, Instance, Module, contents
from dagwhen.engine.interpreter.stores import Dict, Scope
from dagwhen.engine.interpreter.syntax import PARTS
from dagwhen.engine.interpreter.values import Library, Unknown, Value

_BUILT_IN = frozenset(dir(builtins))
_DEFINITIONS = frozenset({ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef})
_CAPTURES = {ast.MatchAs: "name", ast.MatchStar: "name", ast.MatchMapping: "rest"}
_WITH_WORDS = frozenset({ast.Dict, ast.Global, ast.Nonlocal})


class Mentions(NamedTuple):
    """What a piece of code names."""

    chains: tuple[tuple[str, ...], ...]  # Each dotted name, by its parts.
    words: frozenset[str]  # Its keywords and keys, ".name" for what it sets, and "global name".
    imports: frozenset[str]
    bound: frozenset[str]
    size: int


def mentions(nodes: Sequence[ast.AST]) -> Mentions:
    """Kept with the syntax tree, since a loop or another file may ask again."""
    notes, key = vars(nodes[0]) if nodes else {}, f"mentions of {len(nodes)}"
    if key not in notes:
        notes[key] = _mentions(nodes)
    return notes[key]  # type: ignore[no-any-return]


def _mentions(nodes: Sequence[ast.AST]) -> Mentions:
    """Most of a large project's code passes through here, so the commonest nodes are taken apart on the spot."""
    chains: dict[tuple[str, ...], None] = {}
    imports: set[str] = set()
    words, bound, size = set(), set(), 0
    left: list[Any] = list(nodes)
    for node in left:
        if (kind := type(node)) is ast.Name:
            if type(node.ctx) is ast.Load:
                chains[node.id,] = None
            else:
                bound.add(node.id)
        elif kind is ast.Constant:
            pass
        elif kind is ast.Attribute:
            if type(node.ctx) is not ast.Load:
                words.add(f".{node.attr}")
            parts: tuple[str, ...] = (node.attr,)
            root = node.value
            while type(root) is ast.Attribute:
                parts, root = (root.attr, *parts), root.value
            size += len(parts)
            if type(root) is ast.Name:
                chains[(root.id, *parts)] = None
            else:
                size -= 1
                left.append(root)
        elif kind is list:
            size -= 1
            left += node
        elif kind is ast.Call:
            left.append(node.func)
            left += node.args
            for each in node.keywords:
                size += 1
                words.add(each.arg or "")
                left.append(each.value)
        elif node is None:
            size -= 1
        else:
            left += PARTS[kind](node)
            if kind in _DEFINITIONS:
                bound.add(node.name)
            elif kind in _WITH_WORDS:
                words.update(_words(node))
            elif kind is ast.Import:
                imports.update(each.name for each in node.names)
                bound.update(each.asname or each.name.partition(".")[0] for each in node.names)
            elif kind is ast.ImportFrom:
                imports.update(f"{'.' * node.level}{node.module or ''}.{each.name}" for each in node.names)
                bound.update(each.asname or each.name for each in node.names)
            elif kind in _CAPTURES and (name := getattr(node, _CAPTURES[kind])):
                bound.add(name)
    return Mentions(tuple(chains), frozenset(words), frozenset(imports), frozenset(bound), size + len(left))


def _words(node: ast.Dict | ast.Global | ast.Nonlocal) -> list[str]:
    if isinstance(node, ast.Dict):
        return [str(each.value) for each in node.keys if type(each) is ast.Constant]
    return ["global", *(f"global {name}" for name in node.names)]


@dataclass(eq=False)
class _Step:
    """What one function or class leads to directly."""

    code: Code
    mentions: Mentions
    words: frozenset[Any]  # With the keys of the dicts that it names.
    onward: list[Function | Class] = field(default_factory=list)
    values: list[Value] = field(default_factory=list)
    libraries: set[str] = field(default_factory=set)


@dataclass(eq=False)
class Reach:
    _steps: list[_Step]  # The first is the code that was asked about.

    @property
    def code(self) -> list[Code]:
        """The functions and classes."""
        return [each.code for each in self._steps[1:]]

    @property
    def size(self) -> int:
        """Of the functions and classes, in nodes."""
        return sum([each.mentions.size for each in self._steps[1:]])

    @cached_property
    def values(self) -> list[Value]:
        """The constants, containers and objects that any of it names."""
        return list(dict.fromkeys([value for each in self._steps for value in each.values]))

    @property
    def libraries(self) -> set[str]:
        return set().union(*[each.libraries for each in self._steps])

    @property
    def imports(self) -> set[str]:
        """What it imports as it runs."""
        return set().union(*[each.mentions.imports for each in self._steps])

    def has_any(self, words: Set[str]) -> bool:
        return not all(words.isdisjoint(each.words) for each in self._steps)


def reach_of(value: Value, scope: Scope) -> Reach:
    return reach(mentions([]), scope, [value])


def reach(own: Mentions, scope: Scope, held: Iterable[Value] = ()) -> Reach:
    steps, seen = [_step(Code(ast.Pass(), scope), own, held)], set()
    left = steps.copy()
    while left:
        for each in left.pop().onward:
            if each not in seen:
                seen.add(each)
                left.append(step := _step_of(each, scope.top))
                steps.append(step)
    return Reach(steps)


def _step_of(definition: Function | Class, running: Scope) -> _Step:
    if definition.step is None or definition.scope.top is running:
        code = Code(definition.node, definition.scope)
        held = definition.defaults.values() if isinstance(definition, Function) else map(Value, definition.order)
        definition.step = _step(code, mentions([definition.node]), held)
    return definition.step  # type: ignore[no-any-return]


def _step(code: Code, named: Mentions, held: Iterable[Value]) -> _Step:
    step, seen, scope = _Step(code, named, named.words), set(), code.scope.enclosing
    left = list(held)
    for chain in named.chains:
        value, used = scope.find(chain[0]), 1
        if value is None:
            if chain[0] in _BUILT_IN or scope.top.starred:
                step.libraries.add(f"builtins.{'.'.join(chain)}")
            continue
        if type(value.data) is Module:
            value, used = _resolved(chain, value)
        if (kind := type(value.data)) is Library:
            step.libraries.add(".".join((value.data.path, *chain[used:])))
        else:
            left.append(value)
            if kind is not Function and kind is not Class and kind is not Module:
                step.values.append(value)
    while left:
        if (kind := type(data := (value := left.pop()).data)) is str or id(data) in seen:
            continue
        seen.add(id(data))
        if kind is Function or kind is Class:
            step.onward.append(data)
        elif kind is Library:
            step.libraries.add(data.path)
        elif kind is Module:
            left += data.scope.slots.values()
        else:
            if isinstance(data, Instance):
                left.append(Value(data.cls))
            elif kind is Dict:
                step.words = step.words.union(data.slots)
            left += data.leads_to() if isinstance(data, Native) else contents(value)
    return step


def _resolved(chain: tuple[str, ...], value: Value) -> tuple[Value, int]:
    """The value of as much of a dotted name as runs through modules, and how many parts that took."""
    used = 1
    while type(module := value.data) is Module and used < len(chain):
        if (member := module.scope.find(chain[used])) is None:
            return Value(Unknown("is not seen in its module", holds=tuple(map(Value, module.needs.values())))), used
        value, used = member, used + 1
    return value, used
