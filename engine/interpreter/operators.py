"""Evaluates arithmetic, comparisons and string formatting."""

from __future__ import annotations

import ast
from typing import TYPE_CHECKING

from dagwhen.engine.interpreter import containers
from dagwhen.engine.interpreter.host import Call
from dagwhen.engine.interpreter.library.allowlist import OPERATORS
from dagwhen.engine.interpreter.library.safe_calls import MAX_LENGTH, apply
from dagwhen.engine.interpreter.mutables import DictValue, ListValue, Scope
from dagwhen.engine.interpreter.objects import ClassValue, EnumMember, InstanceValue, modelled_object, truth
from dagwhen.engine.interpreter.values import (
    ABSENT,
    Assumption,
    ExternalName,
    SourceNode,
    Unknown,
    Value,
    combined_assumptions,
    unknown,
    unknown_from,
)

if TYPE_CHECKING:
    from dagwhen.engine.interpreter.interpreter import Interpreter

_SPECIAL_METHODS: dict[type, str] = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.Div: "truediv",
    ast.FloorDiv: "floordiv",
    ast.Mod: "mod",
    ast.Pow: "pow",
    ast.BitOr: "or",
    ast.BitAnd: "and",
    ast.BitXor: "xor",
    ast.MatMult: "matmul",
    ast.Eq: "eq",
    ast.LShift: "lshift",
    ast.RShift: "rshift",
    ast.Lt: "lt",
    ast.LtE: "le",
    ast.Gt: "gt",
    ast.GtE: "ge",
    ast.In: "contains",
}
_CONTAINERS = (tuple, ListValue, DictValue)
_NEGATED = {ast.NotEq: ast.Eq(), ast.NotIn: ast.In(), ast.IsNot: ast.Is()}


def negated(value: Value) -> Value:
    verdict, value = truth(value)
    if verdict is None:
        return value if type(value.data) is Unknown and not value.data.may_contain else Value(Unknown("is not known"))
    return Value(not verdict, value.assumptions)


def to_text(call: Call, value: Value, spec: Value | None = None) -> Value:
    """The result of str(), or of format() if there is a `spec`."""
    if type(data := value.data) is str and not (spec and spec.data != ""):
        return value
    if isinstance(data, InstanceValue):
        own = data.cls.find("__str__").data is not ABSENT
        if own and data.cls.find("__format__").data is ABSENT and not (spec and spec.data != ""):
            shown = call.interpreter.attributes.get(value, "__str__", call.at, call.scope)
            return call.nested(shown).run()
        bases = {getattr(each, "path", "") for each in data.cls.external_bases}
        if not own and isinstance(data, EnumMember) and bases & {"enum.StrEnum", "enum.IntEnum"}:
            value = data.value.assuming(value.assumptions)
    return (
        apply(call.interpreter, format, (value, spec), call.at)
        if spec
        else apply(call.interpreter, str, (value,), call.at)
    )


class Operators:
    """The part of the interpreter that applies binary operators."""

    def __init__(self, interpreter: Interpreter) -> None:
        self.interpreter = interpreter

    def binary(self, operator: ast.AST, left: Value, right: Value, at: SourceNode, scope: Scope) -> Value:
        if (kind := type(operator)) in _NEGATED:
            verdict = self.binary(_NEGATED[kind], left, right, at, scope)
            return negated(verdict) if verdict.known else unknown_from(at, verdict, aliased=False)
        if kind is ast.Is:
            return containers.identical(left, right, at)
        if kind is ast.Add and type(left.data) is type(right.data) is str and len(left.data + right.data) < MAX_LENGTH:
            self.interpreter.spend(3)
            return Value(
                left.data + right.data, combined_assumptions(left.assumptions, right.assumptions), (left, right)
            )
        if own := self._by_special_method(kind, left, right, at, scope):
            return own
        for side in (left, right):
            if (modelled := modelled_object(side)) and (
                result := modelled.operate(self.interpreter, operator, left, right, at)
            ):
                return result.assuming(combined_assumptions(left.assumptions, right.assumptions))
        if kind is ast.Eq:
            return containers.equal(self.interpreter, left, right, at)
        if kind is ast.In and right.data == ExternalName("os.environ"):
            own = containers.contains(self.interpreter, Value(self.interpreter.environment), left, at, scope)
            if own.data is False and (deployed := self.interpreter.getenv(left, at)).data is not ABSENT:
                return Value(True, deployed.assumptions)
            return own.assuming((Assumption("Took {} to be false.", at),)) if own.data is False else own
        if kind is ast.In:
            return containers.contains(self.interpreter, right, left, at, scope)
        if created := self._combine_containers(kind, left, right, at, scope):
            return created
        holds_values = isinstance(left.data, _CONTAINERS) or isinstance(right.data, _CONTAINERS)
        # Containers are left out: a real operator would work on copies, which later changes to the items would miss.
        if kind in OPERATORS and (not holds_values or kind is ast.Mod or isinstance(operator, ast.cmpop)):
            result = apply(self.interpreter, OPERATORS[kind], (left, right), at)
            if result.known or type(left.data) is str or isinstance(operator, ast.cmpop):
                return result
            if type(result.data) is Unknown and left.known and right.known:
                return result
        self.interpreter.host.note_unknown_operation(self.interpreter, operator, left, right, at)
        return Value(unknown_from(at, left, right).data, (), (left, right), at)

    def _by_special_method(self, kind: type, left: Value, right: Value, at: SourceNode, scope: Scope) -> Value | None:
        if not isinstance(left.data, InstanceValue) and not isinstance(right.data, InstanceValue):
            return None
        name = _SPECIAL_METHODS.get(kind)
        first, second = (right, left) if kind is ast.In else (left, right)
        for instance, other, special in ((first, second, f"__{name}__"), (second, first, f"__r{name}__")):
            if isinstance(instance.data, InstanceValue) and instance.data.cls.find(special).data is not ABSENT:
                return self.interpreter.calls.call_method(instance, special, [other], at, scope)
        return None

    def _combine_containers(self, kind: type, left: Value, right: Value, at: SourceNode, scope: Scope) -> Value | None:
        first, second = left.data, right.data
        assumptions = combined_assumptions(left.assumptions, right.assumptions)
        if kind is ast.BitOr and type(first) is DictValue and (type(second) is DictValue or not right.known):
            merged = containers.copy_of(self.interpreter, first)
            containers.update(self.interpreter, merged, right, at, scope)
            return Value(merged, assumptions)
        if kind is ast.Mult and type(first) is int:
            first, second = second, first
        if kind is ast.Mult and type(second) is int and (items := containers.known_items(Value(first))) is not None:
            if len(items) * second > MAX_LENGTH or second > MAX_LENGTH or second < -MAX_LENGTH:
                return unknown(at, "is too large to be worked out", items)
            self.interpreter.spend(len(items) * max(second, 0) // 8)
            repeated = list(items) * second
            return Value(
                ListValue(self.interpreter.undo_log, repeated) if type(first) is ListValue else tuple(repeated),
                assumptions,
            )
        if kind is ast.Add and type(first) is type(second) is tuple and len(first) + len(second) < MAX_LENGTH:
            self.interpreter.spend(len(first) // 8)
            return Value(first + second, assumptions)
        if (
            type(first) is type(second) is ListValue
            and first.is_set
            and second.is_set
            and kind in (ast.Sub, ast.BitAnd)
        ):
            return Value(
                containers.filter_set(self.interpreter, first, second, at, keep_shared=kind is ast.BitAnd), assumptions
            )
        joins = type(first) is ListValue and kind is (ast.BitOr if first.is_set else ast.Add)
        if joins and ((type(second) is ListValue and second.is_set == first.is_set) or not right.known):
            longer = containers.copy_of(self.interpreter, first)
            containers.extend(self.interpreter, longer, self.interpreter.loops.collect(right, at, scope), at)
            return Value(longer, assumptions)
        return None

    def in_place(self, operator: ast.AST, left: Value, right: Value, at: SourceNode, scope: Scope) -> Value:
        kind, data = type(operator), left.data
        if isinstance(data, (ListValue, DictValue)):
            self.interpreter.protect_alternatives(left)
        special = f"__i{_SPECIAL_METHODS.get(kind)}__"
        if isinstance(data, InstanceValue) and data.cls.find(special).data is not ABSENT:
            return self.interpreter.calls.call_method(left, special, [right], at, scope)
        if type(data) is ListValue and kind is (ast.BitOr if data.is_set else ast.Add):
            containers.extend(
                self.interpreter, data, self.interpreter.loops.collect(right.assuming(left.assumptions), at, scope), at
            )
        elif type(data) in (DictValue, Scope) and kind is ast.BitOr:
            containers.update(self.interpreter, data, right.assuming(left.assumptions), at, scope)
        elif isinstance(data, ListValue | DictValue):
            containers.invalidate(self.interpreter, data, unknown(at), at, right)
        else:
            if (
                type(data) is Unknown
                and data.may_contain
                and not isinstance(right.data, str | int | float | ClassValue)
            ):
                self.interpreter.escapes.escape((left, right), at, scope)
            return self.binary(operator, left, right, at, scope)
        return left
