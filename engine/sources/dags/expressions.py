"""Folding expressions to values. Whatever is not plainly constant is Unknown, with the reason."""

import ast
import builtins
import datetime as dt
import operator
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from dateutil.relativedelta import relativedelta

from dagwhen.engine.sources.dags import pure_calls
from dagwhen.engine.sources.dags.values import (
    NONE,
    OTHER_KEYS,
    Built,
    Imported,
    Scope,
    TooComplex,
    Unknown,
    Value,
    either,
    entry,
    snippet,
    unknown,
    where,
)

MOST_STEPS = 300_000
MOST_TURNS = 2_000
_STAR_NAMES = {"DAG", "dag", "Variable"}
_DAY_PARTS = {"weeks", "days", "hours", "minutes", "seconds", "microseconds"}
_CLOCK_PARTS = {"hour", "minute", "second", "microsecond"}


class Expressions(ABC):
    def __init__(self) -> None:
        self.steps = 0

    @abstractmethod
    def call(self, node: ast.Call, scope: Scope) -> Value: ...

    @abstractmethod
    def assign(self, target: ast.expr, value: Value, scope: Scope) -> None: ...

    @abstractmethod
    def member(self, module: Scope, name: str) -> Value | None: ...

    def spend(self, steps: int = 1) -> None:
        self.steps += steps
        if self.steps > MOST_STEPS:
            raise TooComplex

    def value(self, node: ast.expr, scope: Scope) -> Value:
        self.spend()
        match node:
            case ast.Constant():
                return Value(node.value)
            case ast.Name():
                return self._name(node, scope)
            case ast.Attribute():
                return self.attribute(self.value(node.value, scope), node, scope)
            case ast.Call():
                return self.call(node, scope)
            case ast.List() | ast.Set() | ast.Tuple():
                items = self.items(node.elts, scope)
                return (
                    items if isinstance(items, Value) else Value(tuple(items) if isinstance(node, ast.Tuple) else items)
                )
            case ast.Dict():
                keys = [self.value(key, scope) if key else None for key in node.keys]
                return Value(self.mapping(list(zip(keys, node.values, strict=True)), scope))
            case ast.Subscript():
                return self._subscript(node, scope)
            case ast.Slice():
                parts = [self.value(part, scope) if part else NONE for part in (node.lower, node.upper, node.step)]
                return self.fold(slice, parts, node, scope)
            case ast.JoinedStr():
                return self.fold(
                    lambda *parts: "".join(parts), [self.value(each, scope) for each in node.values], node, scope
                )
            case ast.FormattedValue() if node.conversion == -1:
                spec = self.value(node.format_spec, scope) if node.format_spec else Value("")
                return self.fold(format, [self.value(node.value, scope), spec], node, scope)
            case ast.BinOp():
                return self.binary(self.value(node.left, scope), node.op, self.value(node.right, scope), node, scope)
            case ast.UnaryOp():
                return self.fold(
                    pure_calls.OPERATORS.get(type(node.op)), [self.value(node.operand, scope)], node, scope
                )
            case ast.Compare() if len(node.ops) == 1:
                sides = [self.value(node.left, scope), self.value(node.comparators[0], scope)]
                return self.fold(pure_calls.OPERATORS[type(node.ops[0])], sides, node, scope)
            case ast.BoolOp():
                return self._and_or(node, scope)
            case ast.IfExp():
                return self._choice(node, scope)
            case ast.NamedExpr():
                self.assign(node.target, named := self.value(node.value, scope), scope)
                return named
            case ast.ListComp() | ast.GeneratorExp() if len(node.generators) == 1:
                return self._comprehension(node, scope)
        return unknown(node, scope)

    def fold(
        self,
        function: Callable[..., Any] | None,
        args: list[Value],
        node: ast.AST,
        scope: Scope,
        kwargs: dict[Any, Value] | None = None,
        owner: Value = NONE,
    ) -> Value:
        inputs = [owner, *args, *(kwargs or {}).values()]
        if blocked := next((each for each in inputs if not each.known), None):
            return (
                Value(replace(blocked.data, unset=False))
                if isinstance(blocked.data, Unknown)
                else self._outside(blocked)
            )
        moving = next((each for each in inputs if each.moving), None)
        anchor = _anchor_after(function, moving, args, kwargs or {}) if moving and function else ""
        if function is None or (moving and not anchor):
            return unknown(node, scope)
        try:
            result = pure_calls.apply(function, args, kwargs or {}).given(owner)
        except pure_calls.NotPlain:
            return unknown(node, scope)
        except (ArithmeticError, AttributeError, LookupError, OSError, TypeError, ValueError) as error:
            return Value(Unknown(f"{snippet(node)} ({where(node, scope)}) raises {error!r:.120}", fails=True))
        self.spend(len(result.data) if isinstance(result.data, list | tuple) else 0)
        return replace(result, moving=anchor, code=snippet(node)) if anchor else result

    @staticmethod
    def _outside(imported: Value) -> Value:
        return Value(Unknown(f"{imported.data.path} is imported from outside the folder"))

    def _name(self, node: ast.Name, scope: Scope) -> Value:
        if found := scope.find(node.id):
            return found
        if hasattr(builtins, node.id):
            return Value(Imported(f"builtins.{node.id}"))
        for module in reversed(scope.top.starred):
            path = f"{module}.{node.id}"
            from_airflow = module.startswith("airflow") and (node.id in _STAR_NAMES or node.id.endswith("Timetable"))
            if from_airflow or path in pure_calls.FUNCTIONS | pure_calls.CONSTANTS | pure_calls.MOVING:
                return imported(path)
        return unknown(node, scope, "is not defined in the file")

    def attribute(self, owner: Value, node: ast.Attribute, scope: Scope) -> Value:
        if isinstance(owner.data, Imported):
            return imported(f"{owner.data.path}.{node.attr}")
        if isinstance(owner.data, Unknown):
            return Value(replace(owner.data, unset=False))
        if isinstance(owner.data, Scope):
            found = self.member(owner.data, node.attr)
        else:
            found = None if owner.moving else pure_calls.attribute(owner.data, node.attr)
        return found.given(owner) if found else unknown(node, scope)

    def items(self, nodes: list[ast.expr], scope: Scope) -> list[Value] | Value:
        """The items with any `*` spread, or an Unknown where it cannot be."""
        items: list[Value] = []
        for node in nodes:
            if not isinstance(node, ast.Starred):
                items.append(self.value(node, scope))
            elif (spread := self.members(self.value(node.value, scope))) is not None:
                items += spread
            else:
                return unknown(node, scope)
        return items

    def members(self, container: Value) -> list[Value] | None:
        """What a loop over it would give."""
        data = container.data
        if isinstance(data, dict) and OTHER_KEYS not in data:
            data = [Value(key) for key in data]
        if not isinstance(data, list | tuple) or any(each.data is OTHER_KEYS for each in data):
            return None
        self.spend(len(data))
        return [each.given(container) for each in data]

    def mapping(self, pairs: list[tuple[Value | None, ast.expr]], scope: Scope) -> dict[Any, Value]:
        """A key of None spreads its value, as `**` does."""
        result: dict[Any, Value] = {}
        for key, node in pairs:
            value = self.value(node, scope)
            if key is None:
                self.update(
                    result, value if value.known else value if isinstance(value.data, Unknown) else self._outside(value)
                )
            elif isinstance(key.data, str | int):
                result[key.data] = value
            else:
                self.update(result, unknown(node, scope, "has a key that cannot be worked out"))
        return result

    def update(self, mapping: dict[Any, Value], other: Value) -> None:
        entries = (
            other.data
            if isinstance(other.data, dict)
            else {OTHER_KEYS: other if not other.known else Value(Unknown("a value is not a dict"))}
        )
        self.spend(len(entries) + len(mapping))
        if OTHER_KEYS in entries:
            # Whatever cannot be seen may replace any key that is there already.
            mapping.update(dict.fromkeys(mapping, entries[OTHER_KEYS]))
        mapping.update({key: value.given(other) for key, value in entries.items()})

    def _subscript(self, node: ast.Subscript, scope: Scope) -> Value:
        owner, key = self.value(node.value, scope), self.value(node.slice, scope)
        if owner.data == Imported("os.environ"):
            return unknown(node, scope, "is set in the deployment's environment")
        if isinstance(owner.data, dict) and isinstance(key.data, str | int):
            return (entry(owner.data, key.data) or unknown(node, scope, "has no such key")).given(owner, key)
        if isinstance(key.data, int) and (items := self.members(owner)) and -len(items) <= key.data < len(items):
            return items[key.data].given(key)
        return self.fold(operator.getitem, [owner, key], node, scope)

    def binary(self, left: Value, op: ast.operator, right: Value, node: ast.AST, scope: Scope) -> Value:
        if isinstance(op, ast.BitOr | ast.BitAnd) and is_asset(left) and is_asset(right):
            return left
        if isinstance(op, ast.BitOr) and dict in (type(left.data), type(right.data)):
            merged: dict[Any, Value] = {}
            self.update(merged, left)
            self.update(merged, right)
            return Value(merged)
        if isinstance(op, ast.Add) and isinstance(left.data, list) and isinstance(right.data, list):
            self.spend(len(left.data) + len(right.data))
            return Value(left.data + right.data).given(left, right)
        return self.fold(pure_calls.OPERATORS.get(type(op)), [left, right], node, scope)

    def _and_or(self, node: ast.BoolOp, scope: Scope) -> Value:
        passed: list[Value] = []
        for operand in node.values[:-1]:
            value = self.value(operand, scope)
            if isinstance(node.op, ast.Or) and isinstance(value.data, Unknown) and value.data.unset:
                value = Value(None, (f"Took {snippet(operand)} to be unset.",))
            if (verdict := truth(value)) is None:
                return value
            if verdict is isinstance(node.op, ast.Or):
                return value.given(*passed)
            passed.append(value)
        return self.value(node.values[-1], scope).given(*passed)

    def _choice(self, node: ast.IfExp, scope: Scope) -> Value:
        test = self.value(node.test, scope)
        verdict = truth(test)
        if verdict is not None and not test.guesses:
            return self.value(node.body if verdict else node.orelse, scope)
        yes, no = self.value(node.body, scope), self.value(node.orelse, scope)
        if verdict is not None and (yes.data is None) == (no.data is None):
            return (yes if verdict else no).given(test)
        return either(yes, no, test, f"{snippet(node.test)} ({where(node, scope)})")

    def _comprehension(self, node: ast.ListComp | ast.GeneratorExp, scope: Scope) -> Value:
        loop = node.generators[0]
        members = self.members(self.value(loop.iter, scope))
        inner, items = Scope(scope.file, scope), []
        if members is None or len(members) > MOST_TURNS:
            self.assign(loop.target, unknown(loop.iter, scope), inner)
            item = self.value(node.elt, inner)
            return Value([item]) if is_asset(item) else unknown(node, scope)
        for member in members:
            self.assign(loop.target, member, inner)
            verdicts = [truth(self.value(test, inner)) for test in loop.ifs]
            if None in verdicts:
                return unknown(node, scope)
            if all(verdicts):
                items.append(self.value(node.elt, inner))
        return Value(items)


def imported(path: str) -> Value:
    return Value(pure_calls.CONSTANTS[path]) if path in pure_calls.CONSTANTS else Value(Imported(path))


def truth(value: Value) -> bool | None:
    hidden = isinstance(value.data, dict) and list(value.data) == [OTHER_KEYS]
    return bool(value.data) if value.known and not hidden else None


def is_asset(value: Value) -> bool:
    return isinstance(value.data, Built) and value.data.name == "Asset"


def _anchor_after(function: Callable[..., Any], moving: Value, args: list[Value], kwargs: dict[Any, Value]) -> str:
    """What a moving date hangs on after this call, or nothing where that is no fixed distance from now."""
    name = getattr(function, "__name__", "")
    if function in (operator.add, operator.sub):
        step = next((each.data for each in args if not each.moving), None)
        fixed = (
            isinstance(step, dt.timedelta | relativedelta)
            and not getattr(step, "months", 0)
            and not getattr(step, "years", 0)
        )
        return moving.moving if fixed and not getattr(step, "day", None) and not getattr(step, "weekday", None) else ""
    if name in ("add", "subtract"):
        return moving.moving if not args and set(kwargs) <= _DAY_PARTS else ""
    if name == "replace":
        return "today" if not args and {"hour", "minute"} <= set(kwargs) <= _CLOCK_PARTS else ""
    if name == "start_of":
        return "today" if [each.data for each in args] == ["day"] else ""
    return "today" if name in ("date", "combine") else ""
