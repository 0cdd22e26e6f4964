"""Arithmetic, comparisons and text formatting."""

import ast
from abc import ABC

from dagwhen.engine.interpreter import containers
from dagwhen.engine.interpreter.host import Call, Machine
from dagwhen.engine.interpreter.library.allowlist import OPERATORS
from dagwhen.engine.interpreter.library.safe_calls import LONGEST, apply
from dagwhen.engine.interpreter.objects import Class, Instance, Member, native_of, truth
from dagwhen.engine.interpreter.stores import Dict, List, Scope
from dagwhen.engine.interpreter.values import ABSENT, Guess, Library, Spot, Unknown, Value, derived, joined, unknown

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
_HOLDERS = (tuple, List, Dict)
_NEGATED = {ast.NotEq: ast.Eq(), ast.NotIn: ast.In(), ast.IsNot: ast.Is()}


def negated(value: Value) -> Value:
    verdict, value = truth(value)
    if verdict is None:
        return value if type(value.data) is Unknown and not value.data.holds else Value(Unknown("is not known"))
    return Value(not verdict, value.guesses)


def text_of(call: Call, value: Value, spec: Value | None = None) -> Value:
    """What str() gives, or with a `spec`, format()."""
    if type(data := value.data) is str and not (spec and spec.data != ""):
        return value
    if isinstance(data, Instance):
        own = data.cls.find("__str__").data is not ABSENT
        if own and data.cls.find("__format__").data is ABSENT and not (spec and spec.data != ""):
            shown = call.machine.attribute(value, "__str__", call.at, call.scope)
            return call.machine.call(call.to(shown))
        bases = {getattr(each, "path", "") for each in data.cls.outside_bases}
        if not own and isinstance(data, Member) and bases & {"enum.StrEnum", "enum.IntEnum"}:
            value = data.value.given(value.guesses)
    return apply(call.machine, format, (value, spec), call.at) if spec else apply(call.machine, str, (value,), call.at)


class Operators(Machine, ABC):
    def operate(self, operator: ast.AST, left: Value, right: Value, at: Spot, scope: Scope) -> Value:
        if (kind := type(operator)) in _NEGATED:
            verdict = self.operate(_NEGATED[kind], left, right, at, scope)
            return negated(verdict) if verdict.known else derived(at, verdict, aliased=False)
        if kind is ast.Is:
            return containers.identical(left, right, at)
        if kind is ast.Add and type(left.data) is type(right.data) is str and len(left.data + right.data) < LONGEST:
            self.spend(3)
            return Value(left.data + right.data, joined(left.guesses, right.guesses), (left, right))
        if own := self._by_special_method(kind, left, right, at, scope):
            return own
        for side in (left, right):
            if (native := native_of(side)) and (result := native.operate(self, operator, left, right, at)):
                return result.given(joined(left.guesses, right.guesses))
        if kind is ast.Eq:
            return containers.equal(self, left, right, at)
        if kind is ast.In and right.data == Library("os.environ"):
            own = containers.contains(self, Value(self.environment), left, at, scope)
            return own.given((Guess("Took {} to be false.", at),)) if own.data is False else own
        if kind is ast.In:
            return containers.contains(self, right, left, at, scope)
        if made := self._combine(kind, left, right, at, scope):
            return made
        holds_values = isinstance(left.data, _HOLDERS) or isinstance(right.data, _HOLDERS)
        # A copy of what a container holds would no longer be changed with it.
        if kind in OPERATORS and (not holds_values or kind is ast.Mod or isinstance(operator, ast.cmpop)):
            result = apply(self, OPERATORS[kind], (left, right), at)
            if result.known or type(left.data) is str or isinstance(operator, ast.cmpop):
                return result
            if type(result.data) is Unknown and left.known and right.known:
                return result
        return derived(at, left, right)

    def _by_special_method(self, kind: type, left: Value, right: Value, at: Spot, scope: Scope) -> Value | None:
        if not isinstance(left.data, Instance) and not isinstance(right.data, Instance):
            return None
        name = _SPECIAL_METHODS.get(kind)
        first, second = (right, left) if kind is ast.In else (left, right)
        for me, other, special in ((first, second, f"__{name}__"), (second, first, f"__r{name}__")):
            if isinstance(me.data, Instance) and me.data.cls.find(special).data is not ABSENT:
                return self.call_method(me, special, [other], at, scope)
        return None

    def _combine(self, kind: type, left: Value, right: Value, at: Spot, scope: Scope) -> Value | None:
        first, second = left.data, right.data
        guesses = joined(left.guesses, right.guesses)
        if kind is ast.BitOr and type(first) is Dict and (type(second) is Dict or not right.known):
            merged = containers.copy_of(self, first)
            containers.update(self, merged, right, at, scope)
            return Value(merged, guesses)
        if kind is ast.Mult and type(first) is int:
            first, second = second, first
        if kind is ast.Mult and type(second) is int and (items := containers.exact_items(Value(first))) is not None:
            if len(items) * second > LONGEST or second > LONGEST or second < -LONGEST:
                return unknown(at, "is too large to be worked out", items)
            self.spend(len(items) * max(second, 0) // 8)
            repeated = list(items) * second
            return Value(List(self.journal, repeated) if type(first) is List else tuple(repeated), guesses)
        if kind is ast.Add and type(first) is type(second) is tuple and len(first) + len(second) < LONGEST:
            self.spend(len(first) // 8)
            return Value(first + second, guesses)
        if type(first) is type(second) is List and first.is_set and second.is_set and kind in (ast.Sub, ast.BitAnd):
            return Value(containers.sifted(self, first, second, at, keep_shared=kind is ast.BitAnd), guesses)
        joins = type(first) is List and kind is (ast.BitOr if first.is_set else ast.Add)
        if joins and ((type(second) is List and second.is_set == first.is_set) or not right.known):
            longer = containers.copy_of(self, first)
            containers.extend(self, longer, self.collect(right, at, scope), at)
            return Value(longer, guesses)
        return None

    def operate_in_place(self, operator: ast.AST, left: Value, right: Value, at: Spot, scope: Scope) -> Value:
        kind, data = type(operator), left.data
        if isinstance(data, (List, Dict)):
            self.spare_others(left)
        special = f"__i{_SPECIAL_METHODS.get(kind)}__"
        if isinstance(data, Instance) and data.cls.find(special).data is not ABSENT:
            return self.call_method(left, special, [right], at, scope)
        if type(data) is List and kind is (ast.BitOr if data.is_set else ast.Add):
            containers.extend(self, data, self.collect(right.given(left.guesses), at, scope), at)
        elif type(data) in (Dict, Scope) and kind is ast.BitOr:
            containers.update(self, data, right.given(left.guesses), at, scope)
        elif isinstance(data, List | Dict):
            containers.blur(self, data, unknown(at), at, right)
        else:
            if type(data) is Unknown and data.holds and not isinstance(right.data, str | int | float | Class):
                self.spoil((left, right), at, scope)
            return self.operate(operator, left, right, at, scope)
        return left
