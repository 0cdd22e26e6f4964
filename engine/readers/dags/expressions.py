"""Folding expressions to values. Whatever is not plainly constant is Unknown, with the reason."""

import ast
import builtins
import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from dagwhen.engine.readers.dags import pure_calls
from dagwhen.engine.readers.dags.moving import anchor_after
from dagwhen.engine.readers.dags.values import (
    NONE,
    OTHER_KEYS,
    Built,
    Condition,
    Imported,
    Scope,
    TooComplex,
    Unknown,
    Value,
    either,
    entry,
    located,
    snippet,
    unknown,
    worth_preferring,
)

MOST_STEPS = 300_000
MOST_TURNS = 2_000
_STAR_NAMES = {"DAG", "dag", "Variable"}
_Comprehension = ast.ListComp | ast.GeneratorExp | ast.DictComp


class Expressions(ABC):
    def __init__(self) -> None:
        self.steps = 0
        self.conditions: list[Condition] = []
        self.returns: list[Value] = []  # What the function being followed may return.

    @abstractmethod
    def call(self, node: ast.Call, scope: Scope, *, for_effect: bool = False) -> Value: ...

    @abstractmethod
    def assign(self, target: ast.expr, value: Value, scope: Scope) -> None: ...

    @abstractmethod
    def member(self, module: Scope, name: str) -> Value | None: ...

    def spend(self, steps: int = 1) -> None:
        self.steps += steps
        if self.steps > MOST_STEPS:
            raise TooComplex

    @property
    def doubt(self) -> Condition | None:
        return next((each for each in reversed(self.conditions) if not each.settled), None)

    @contextmanager
    def under(self, condition: Condition) -> Iterator[None]:
        at = len(self.conditions)
        self.conditions.append(condition)
        yield
        del self.conditions[at]  # Those that early exits have added since then stay.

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
                operand = self.value(node.operand, scope)
                if isinstance(node.op, ast.Not) and (verdict := truth(operand)) is not None:
                    return Value(not verdict).given(operand)
                return self.fold(pure_calls.OPERATORS.get(type(node.op)), [operand], node, scope)
            case ast.Compare(ast.Name("__name__"), [ast.Eq() | ast.NotEq() as op], [ast.Constant("__main__")]):
                return Value(isinstance(op, ast.NotEq))
            case ast.Compare() if len(node.ops) == 1:
                return self._compare(node, scope)
            case ast.BoolOp():
                return self._and_or(node, scope)
            case ast.IfExp():
                return self._choice(node, scope)
            case ast.NamedExpr():
                self.assign(node.target, named := self.value(node.value, scope), scope)
                return named
            case ast.ListComp() | ast.GeneratorExp() | ast.DictComp():
                return self._comprehension(node, scope)
            case ast.Yield() | ast.YieldFrom():
                self.returns.append(unknown(node, scope))
                if node.value:
                    self.value(node.value, scope)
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
        anchor = anchor_after(function, moving, args, kwargs or {}) if moving and function else ""
        if function is None or (moving and not anchor):
            return unknown(node, scope)
        try:
            result = pure_calls.apply(function, args, kwargs or {}, self.spend).given(owner)
        except pure_calls.TooLarge:
            self.spend(MOST_STEPS // 200)
            return unknown(node, scope, "is too large to work out")
        except pure_calls.NotPlain:
            return unknown(node, scope)
        except (ArithmeticError, AttributeError, LookupError, OSError, TypeError, ValueError) as error:
            # What fails on a guessed value may be sound on the real one.
            return Value(Unknown(f"raises {error!r:.120}", node, scope, fails=not any(each.guesses for each in inputs)))
        return replace(result, moving=anchor, code=snippet(node)) if anchor else result

    @staticmethod
    def _outside(imported: Value) -> Value:
        return Value(Unknown(f"{imported.data.path} is imported from outside the folder"))

    def _name(self, node: ast.Name, scope: Scope) -> Value:
        if found := scope.find(node.id):
            return found
        if hasattr(builtins, node.id):
            return Value(Imported(f"builtins.{node.id}"))
        self.spend(len(scope.top.starred))
        for module in reversed(scope.top.starred):
            if found := starred_from(module, node.id):
                return found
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
                result[key.data] = value.given(key)
            else:
                self.update(result, unknown(node, scope, "has a key that cannot be worked out"))
        return result

    def update(self, mapping: dict[Any, Value], other: Value) -> None:
        entries = (
            other.data
            if isinstance(other.data, dict)
            else {OTHER_KEYS: other if not other.known else Value(Unknown("a value is not a dict"))}
        )
        self.spend(len(entries))
        if OTHER_KEYS in entries:
            self.spend(len(mapping))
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

    def _compare(self, node: ast.Compare, scope: Scope) -> Value:
        left, op, right = self.value(node.left, scope), node.ops[0], self.value(node.comparators[0], scope)
        if left.known and right.known:
            # These two need not look inside a dict, which nearly always holds something unknown.
            if isinstance(op, ast.Is | ast.IsNot) and isinstance(right.data, bool | None):
                return Value((left.data is right.data) is isinstance(op, ast.Is)).given(left, right)
            keys = right.data if isinstance(right.data, dict) and OTHER_KEYS not in right.data else None
            if isinstance(op, ast.In | ast.NotIn) and isinstance(left.data, str) and keys is not None:
                # A key that may not have been set is there, with an unknown value.
                found: Value = keys.get(left.data, NONE)
                if isinstance(found.data, Unknown):
                    return found
                return Value((left.data in keys) is isinstance(op, ast.In)).given(left, right, found)
        return self.fold(pure_calls.OPERATORS.get(type(op)), [left, right], node, scope)

    def _and_or(self, node: ast.BoolOp, scope: Scope) -> Value:
        passed: list[Value] = []
        for operand in node.values[:-1]:
            value = self.value(operand, scope)
            if isinstance(node.op, ast.Or) and isinstance(value.data, Unknown) and value.data.unset:
                value = NONE.assuming(f"Took {located(operand, scope)} to be unset.")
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
        code = located(node.test, scope)
        with self.under(Condition(Value(test.data), code)):
            yes, no = self.value(node.body, scope), self.value(node.orelse, scope)
        taken, other = (yes, no) if verdict else (no, yes)
        if verdict is not None and not (taken.data is None and worth_preferring(other)):
            return taken.given(test)
        return either(yes, no, test, code)

    def _comprehension(self, node: _Comprehension, scope: Scope) -> Value:
        inner, rests_on = Scope(scope.file, scope), []
        pairs: dict[Any, Value] = {}
        items: list[Value] = []

        def visit(loops: list[ast.comprehension]) -> bool:
            """Whether every turn of these loops is known."""
            if not loops:
                if isinstance(node, ast.DictComp):
                    self.update(pairs, Value(self.mapping([(self.value(node.key, inner), node.value)], inner)))
                else:
                    items.append(self.value(node.elt, inner))
                return True
            loop, members = loops[0], self.members(over := self.value(loops[0].iter, inner))
            sure = members is not None and len(members) <= MOST_TURNS
            rests_on.append(over)
            for member in members if sure and members is not None else [unknown(loop.iter, scope)]:
                self.assign(loop.target, member, inner)
                tests = [self.value(test, inner) for test in loop.ifs]
                rests_on.extend(tests)
                if False in (verdicts := [truth(test) for test in tests]):
                    continue
                sure = sure and None not in verdicts
                with self.under(Condition(NONE, "" if sure else located(node, scope), settled=sure)):
                    sure = visit(loops[1:]) and sure
            return sure

        if visit(node.generators):
            return Value(pairs if isinstance(node, ast.DictComp) else items).given(*rests_on)
        return Value([items[0], Value(OTHER_KEYS)]) if items and is_asset(items[0]) else unknown(node, scope)


def starred_from(module: str, name: str) -> Value | None:
    """What `from module import *` is known to bring under this name."""
    path = f"{module}.{name}"
    from_airflow = module.split(".")[0] == "airflow" and (name in _STAR_NAMES or name.endswith("Timetable"))
    listed = path in pure_calls.FUNCTIONS or path in pure_calls.CONSTANTS or path in pure_calls.MOVING
    return imported(path) if from_airflow or listed else None


def imported(path: str) -> Value:
    return Value(pure_calls.CONSTANTS[path]) if path in pure_calls.CONSTANTS else Value(Imported(path))


def truth(value: Value) -> bool | None:
    data = value.data
    hidden = (isinstance(data, dict) and len(data) == 1 and OTHER_KEYS in data) or (
        isinstance(data, list) and len(data) == 1 and data[0].data is OTHER_KEYS
    )
    return bool(value.data) if value.known and not hidden else None


def is_asset(value: Value) -> bool:
    return isinstance(value.data, Built) and value.data.name == "Asset"
