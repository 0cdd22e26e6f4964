"""Everything that a function refers to, directly or through other functions, found without following it."""

import ast
import builtins
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from dagwhen.engine.interpreter.host import ModelledObject
from dagwhen.engine.interpreter.mutables import Scope
from dagwhen.engine.interpreter.objects import ClassValue, FunctionValue, InstanceValue, ModuleValue, contents
from dagwhen.engine.interpreter.syntax import children
from dagwhen.engine.interpreter.values import ExternalName, Unknown, Value

_BUILT_IN = frozenset(dir(builtins))


@dataclass(eq=False)
class Reachable:
    scopes: set[Scope] = field(default_factory=set)  # Those of the classes, and those that the functions close over.
    values: list[Value] = field(default_factory=list)  # The constants, containers and objects that the code names.
    external_paths: set[str] = field(default_factory=set)
    assigned_attributes: set[str] = field(default_factory=set)
    assigned_globals: set[str] = field(default_factory=set)  # The names declared global or nonlocal.


class _References(NamedTuple):
    """What one function or class mentions."""

    dotted_names: tuple[tuple[str, ...], ...]  # Each split at its dots.
    assigned_attributes: set[str]
    assigned_globals: set[str]


def reachable_from(start: Value, code: Iterable[ast.AST] = (), scope: Scope | None = None) -> Reachable:
    """From a value, and from statements that run in `scope`."""
    found, pending, seen = Reachable(), [start], set()
    for node in code:
        pending += _add_definition(found, node, scope) if scope else ()
    while pending:
        if id(data := (value := pending.pop()).data) in seen:
            continue
        seen.add(id(data))
        if isinstance(data, FunctionValue | ClassValue):
            pending += data.defaults.values() if isinstance(data, FunctionValue) else map(Value, data.all_bases)
            pending += _add_definition(found, data.node, data.scope)
        elif isinstance(data, ExternalName):
            found.external_paths.add(data.path)
        elif isinstance(data, ModuleValue):
            pending += data.scope.entries.values()
        elif isinstance(data, ModelledObject):
            pending += data.reachable_values()
        else:
            pending += [Value(data.cls), *contents(value)] if isinstance(data, InstanceValue) else contents(value)
    return found


def _add_definition(found: Reachable, definition: ast.AST, home: Scope) -> Iterable[Value]:
    """Yields the project's values that the definition names."""
    references, scope = _references(definition), home.enclosing
    found.scopes.add(home)
    found.assigned_attributes |= references.assigned_attributes
    found.assigned_globals |= references.assigned_globals
    for name in references.dotted_names:
        if (value := scope.find(name[0])) is None:
            if name[0] in _BUILT_IN or scope.top.star_imports:
                found.external_paths.add(".".join(("builtins", *name)))
            continue
        value, rest = _through_modules(value, name[1:])
        if isinstance(value.data, ExternalName):
            found.external_paths.add(".".join((value.data.path, *rest)))
            continue
        if not isinstance(value.data, FunctionValue | ClassValue | ModuleValue):
            found.values.append(value)
        yield value


def _through_modules(value: Value, attributes: tuple[str, ...]) -> tuple[Value, tuple[str, ...]]:
    """Take attributes for as long as the value is a module. Returns the value reached and the attributes left."""
    while isinstance(module := value.data, ModuleValue) and attributes:
        if (member := module.scope.find(attributes[0])) is None:
            imported = tuple(map(Value, module.imported_modules.values()))
            return Value(Unknown("is not found in its module", may_contain=imported)), attributes
        value, attributes = member, attributes[1:]
    return value, attributes


@lru_cache(maxsize=2048)
def _references(definition: ast.AST) -> _References:
    names: dict[tuple[str, ...], None] = {}
    attributes, declared = set(), set()
    # A function's decorators ran when it was defined.
    pending: list[ast.AST] = [*definition.body] if isinstance(definition, ast.FunctionDef) else [definition]
    for node in pending:
        if isinstance(node, ast.Global | ast.Nonlocal):
            declared.update(node.names)
        elif isinstance(node, ast.Attribute) and not isinstance(node.ctx, ast.Load):
            attributes.add(node.attr)
        root: ast.AST = node
        parts: tuple[str, ...] = ()
        while isinstance(root, ast.Attribute):
            parts = (root.attr, *parts)
            root = root.value
        if not isinstance(root, ast.Name):
            pending += children(root)
        elif isinstance(root.ctx, ast.Load):
            names[(root.id, *parts)] = None
    return _References(tuple(names), attributes, declared)
