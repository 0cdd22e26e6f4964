"""What each kind of expression comes to."""

import ast
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

from dagwhen.engine.interpreter import containers
from dagwhen.engine.interpreter.branches import Arm
from dagwhen.engine.interpreter.host import Call, Machine, Native, Visit
from dagwhen.engine.interpreter.library.allowlist import OPERATORS
from dagwhen.engine.interpreter.library.safe_calls import apply
from dagwhen.engine.interpreter.merging import Choice, Odds
from dagwhen.engine.interpreter.objects import Class, Definition, Instance, Lazy, Module, truth
from dagwhen.engine.interpreter.operators import Operators, negated, text_of
from dagwhen.engine.interpreter.stores import Dict, List, Scope
from dagwhen.engine.interpreter.values import (
    ABSENT,
    NONE,
    Guess,
    Library,
    Spot,
    Unknown,
    Value,
    derived,
    guesses_of,
    unknown,
)

_Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
_LONGEST_TEXT = 200_000


class Expressions(Operators, ABC):
    @abstractmethod
    def assign(self, target: ast.expr, value: Value, scope: Scope) -> None: ...

    @abstractmethod
    def function(self, node: Definition, scope: Scope) -> Value: ...

    @abstractmethod
    def evaluate_call(self, node: ast.Call, scope: Scope) -> Value: ...

    @abstractmethod
    def missing_name(self, node: ast.Name, scope: Scope) -> Value: ...

    def evaluate(self, node: ast.expr, scope: Scope) -> Value:
        self.steps += 1
        # Two in three are names and constants, which are spared a second call.
        if type(node) is ast.Name:
            return scope.find(node.id) or self.missing_name(node, scope)
        if type(node) is ast.Constant:
            return Value(node.value, (), (), Spot(node, scope.file) if type(node.value) is str else None)
        if type(node) is ast.Call:
            return self.evaluate_call(node, scope)
        return self._EXPRESSIONS[type(node)](self, node, scope)

    def branch(self, test: Value, at: Spot, then: Arm, otherwise: Arm | None, *, firm: bool = False) -> Value:
        """Follow the arm that the test picks, and the other too unless that is sure."""
        verdict, test = truth(test)
        if verdict is None:
            return self.fork(Choice(at, test, firm=firm), then, otherwise)
        if not test.guesses or all(each.is_of_files for each in test.guesses):
            arm = then if verdict else otherwise
            return self.resting_on((), at, arm).given(test.guesses) if arm else NONE
        odds = Odds.LIKELY if verdict else Odds.UNLIKELY
        return self.fork(Choice(at, test, odds, test.guesses, firm), then, otherwise)

    def _attribute(self, node: ast.Attribute, scope: Scope) -> Value:
        owner = self.evaluate(node.value, scope)
        if type(module := owner.data) is Module and not owner.guesses and (found := module.scope.slots.get(node.attr)):
            return found
        return self.required(owner, node.attr, Spot(node, scope.file), scope)

    def required(self, owner: Value, name: str, at: Spot, scope: Scope) -> Value:
        if type(owner.data) is Unknown and owner.data.options:
            return self.each_option(owner, at, lambda option: self.required(option, name, at, scope))
        found = self.attribute(owner, name, at, scope)
        return self.fail(AttributeError, at, found.guesses) if found.data is ABSENT else found

    def _lambda(self, node: ast.Lambda, scope: Scope) -> Value:
        return self.function(node, scope)

    def _subscript(self, node: ast.Subscript, scope: Scope) -> Value:
        owner = self.evaluate(node.value, scope)
        if type(owner.data) is Library and owner.data.path.startswith(("typing", "builtins.", "collections.abc")):
            return owner
        return self.item(owner, self.evaluate(node.slice, scope), Spot(node, scope.file), scope)

    def item(self, owner: Value, key: Value, at: Spot, scope: Scope) -> Value:
        if type(data := owner.data) is Unknown and data.options:
            return self.each_option(owner, at, lambda option: self.item(option, key, at, scope))
        if type(data) is Class:
            if data.members is None:
                return owner
            return containers.get_item(self, Value(data.scope, owner.guesses), key, at)
        if isinstance(data, Instance) and data.cls.find("__getitem__").data is not ABSENT:
            return self.call_method(owner, "__getitem__", [key], at, scope)
        if type(data) is Dict and data.factory and containers.contains(self, owner, key, at, scope).data is not True:
            fresh = self.call_with(data.factory, (), at, scope)
            return self.call_method(owner, "setdefault", [key, fresh], at, scope)
        if type(data) is Library and data.path == "os.environ":
            own = self.environment.get(key.data if isinstance(key.data, str) else None)
            return (
                own
                if own.data is not ABSENT
                else Value(Unknown("is set in the deployment's environment", at, unset=True))
            )
        if isinstance(data, Native) and (found := data.item(self, key, at)):
            return found.given(owner.guesses)
        return containers.get_item(self, owner, key, at)

    def _slice(self, node: ast.Slice, scope: Scope) -> Value:
        bounds = [self.evaluate(each, scope) if each else NONE for each in (node.lower, node.upper, node.step)]
        return apply(self, slice, bounds, Spot(node, scope.file))

    def members(self, nodes: Sequence[ast.expr], scope: Scope) -> List:
        """Those of a display or of a call's arguments, with each `*` spread."""
        made = List(self.journal)
        for node in nodes:
            if type(node) is ast.Starred:
                at = Spot(node.value, scope.file)
                containers.extend(self, made, self.collect(self.evaluate(node.value, scope), at, scope), at)
            else:
                value = self.evaluate(node, scope)
                made.items.append(value)
        return made

    def _list(self, node: ast.List, scope: Scope) -> Value:
        return Value(self.members(node.elts, scope))

    def _tuple(self, node: ast.Tuple, scope: Scope) -> Value:
        made = self.members(node.elts, scope)
        return Value(made) if made.doubt else Value(tuple(made.items), made.guesses)

    def _set(self, node: ast.Set, scope: Scope) -> Value:
        members, made = self.members(node.elts, scope), List(self.journal, is_set=True)
        containers.extend(self, made, members, Spot(node, scope.file))
        return Value(made)

    def _dict(self, node: ast.Dict, scope: Scope) -> Value:
        made = Dict(self.journal)
        for key, value in zip(node.keys, node.values, strict=True):
            if key is None:
                containers.update(self, made, self.evaluate(value, scope), Spot(value, scope.file), scope)
            elif type(key) is ast.Constant:
                self.write(made, key.value, self.evaluate(value, scope))
            else:
                name = self.evaluate(key, scope)
                containers.put(self, made, name, self.evaluate(value, scope), Spot(key, scope.file))
        return Value(made)

    def _text(self, node: ast.JoinedStr, scope: Scope) -> Value:
        at, pieces = Spot(node, scope.file), tuple([self.evaluate(each, scope) for each in node.values])
        texts = [each.data for each in pieces if type(each.data) is str]
        if len(texts) < len(pieces):
            return derived(at, *pieces, aliased=False)
        if sum(map(len, texts)) > _LONGEST_TEXT:
            return unknown(at, "is too large to be worked out", pieces)
        return Value("".join(texts), guesses_of(pieces), pieces, at)

    def _field(self, node: ast.FormattedValue, scope: Scope) -> Value:
        value = self.evaluate(node.value, scope)
        if node.conversion == -1 and not node.format_spec:
            if type(value.data) is str:
                return value
            if type(value.data) is Unknown:
                return derived(Spot(node.value, scope.file), value, aliased=False)
        call = Call(self, NONE, (), Dict(self.journal), Spot(node.value, scope.file), scope)
        if node.conversion == ord("s"):
            value = text_of(call, value)
        elif node.conversion != -1:
            value = apply(self, repr if node.conversion == ord("r") else ascii, (value,), call.at)
        return text_of(call, value, self.evaluate(node.format_spec, scope) if node.format_spec else Value(""))

    def _binary(self, node: ast.BinOp, scope: Scope) -> Value:
        left = self.evaluate(node.left, scope)
        return self.operate(node.op, left, self.evaluate(node.right, scope), Spot(node, scope.file), scope)

    def _unary(self, node: ast.UnaryOp, scope: Scope) -> Value:
        value, at = self.evaluate(node.operand, scope), Spot(node, scope.file)
        if type(node.op) is ast.Not:
            verdict, cause = truth(value)
            return derived(at, cause, aliased=False) if verdict is None else negated(value)
        function = OPERATORS.get(type(node.op))
        return apply(self, function, (value,), at) if function else derived(at, value)

    def _compare(self, node: ast.Compare, scope: Scope) -> Value:
        at = Spot(node, scope.file)
        if len(node.ops) == 1:
            left = self.evaluate(node.left, scope)
            return self.operate(node.ops[0], left, self.evaluate(node.comparators[0], scope), at, scope)

        def onwards(left: Value, index: int) -> Value:
            right = self.evaluate(node.comparators[index], scope)
            verdict = self.operate(node.ops[index], left, right, at, scope)
            if index + 1 == len(node.ops):
                return verdict
            return self.branch(verdict, at, lambda: onwards(right, index + 1), lambda: verdict, firm=True)

        return onwards(self.evaluate(node.left, scope), 0)

    def _and_or(self, node: ast.BoolOp, scope: Scope, index: int = 0) -> Value:
        operand = node.values[index]
        if (
            type(operand) is ast.BoolOp
            and type(operand.op) is ast.And
            and type(node.op) is ast.Or
            and operand is not node.values[-1]
        ):
            return self._old_if_else(operand.values, lambda: self._and_or(node, scope, index + 1), scope)
        value = self.evaluate(operand, scope)
        if index + 1 == len(node.values):
            return value
        at, is_or = Spot(operand, scope.file), type(node.op) is ast.Or
        if is_or and type(value.data) is Unknown and value.data.unset:
            return self._and_or(node, scope, index + 1).given((Guess("Took {} to be unset.", at),))
        arms = (lambda: value, lambda: self._and_or(node, scope, index + 1))
        return self.branch(value, at, arms[not is_or], arms[is_or], firm=True)

    def _old_if_else(self, operands: list[ast.expr], otherwise: Arm, scope: Scope) -> Value:
        """`test and this or that`, whose test is never its value."""
        value, at = self.evaluate(operands[0], scope), Spot(operands[0], scope.file)
        if len(operands) == 1:
            return self.branch(value, at, lambda: value, otherwise, firm=True)
        return self.branch(value, at, lambda: self._old_if_else(operands[1:], otherwise, scope), otherwise)

    def _if_else(self, node: ast.IfExp, scope: Scope) -> Value:
        test, at = self.evaluate(node.test, scope), Spot(node.test, scope.file)
        return self.branch(test, at, lambda: self.evaluate(node.body, scope), lambda: self.evaluate(node.orelse, scope))

    def _walrus(self, node: ast.NamedExpr, scope: Scope) -> Value:
        value, home = self.evaluate(node.value, scope), scope
        while home.kind == "comprehension" and home.parent:
            home = home.parent
        self.assign(node.target, value, home)
        return value

    def _comprehension(self, node: _Comprehension, scope: Scope) -> Value:
        source, at = self.evaluate(node.generators[0].iter, scope), Spot(node, scope.file)
        if type(node) is ast.GeneratorExp:

            def produce(machine: Machine, visit: Visit) -> None:
                assert isinstance(machine, Expressions)
                machine._turns(node, source, scope, lambda inner: visit(machine.evaluate(node.elt, inner)))

            return Value(Lazy(self.journal, produce, source))
        made = (
            Dict(self.journal) if type(node) is ast.DictComp else List(self.journal, is_set=type(node) is ast.SetComp)
        )

        def keep(inner: Scope) -> None:
            if isinstance(node, ast.DictComp):
                assert isinstance(made, Dict)
                containers.put(self, made, self.evaluate(node.key, inner), self.evaluate(node.value, inner), at)
            elif isinstance(made, List) and made.is_set:
                containers.add(self, made, self.evaluate(node.elt, inner), at)
            elif isinstance(made, List):
                self.append(made, self.evaluate(node.elt, inner))

        self._turns(node, source, scope, keep)
        return Value(made)

    def _turns(self, node: _Comprehension, source: Value, scope: Scope, each: Callable[[Scope], object]) -> None:
        inner = Scope(self.journal, scope.file, scope.enclosing, "comprehension")

        def loop(index: int) -> None:
            if index == len(node.generators):
                each(inner)
                return
            clause = node.generators[index]

            def filtered(count: int) -> None:
                if count == len(clause.ifs):
                    loop(index + 1)
                else:
                    test = clause.ifs[count]
                    self.branch(self.evaluate(test, inner), Spot(test, scope.file), lambda: filtered(count + 1), None)

            def turn(member: Value) -> None:
                self.assign(clause.target, member, inner)
                filtered(0)

            over = self.evaluate(clause.iter, inner) if index else source
            self.iterate(over, turn, Spot(clause.iter, scope.file), inner)

        loop(0)

    def _yield(self, node: ast.Yield | ast.YieldFrom, scope: Scope) -> Value:
        value, at = self.evaluate(node.value, scope) if node.value else NONE, Spot(node, scope.file)
        visit = (scope.frame and scope.frame.on_yield) or (lambda member: self.spoil((member,), at, scope))
        if type(node) is ast.Yield:
            visit(value)
        else:
            self.iterate(value, visit, at, scope)
        return unknown(at)

    def _unmodelled(self, node: ast.expr, scope: Scope) -> Value:
        at = Spot(node, scope.file)
        inside = [self.evaluate(each, scope) for each in ast.iter_child_nodes(node) if isinstance(each, ast.expr)]
        self.spoil(inside, at, scope)
        return unknown(at, holds=inside)

    _EXPRESSIONS: ClassVar[dict[type, Callable[[Any, Any, Scope], Value]]] = {
        **dict.fromkeys(ast.expr.__subclasses__(), _unmodelled),
        **dict.fromkeys((ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp), _comprehension),
        **dict.fromkeys((ast.Yield, ast.YieldFrom), _yield),
        ast.Attribute: _attribute,
        ast.Lambda: _lambda,
        ast.Subscript: _subscript,
        ast.Slice: _slice,
        ast.List: _list,
        ast.Tuple: _tuple,
        ast.Set: _set,
        ast.Dict: _dict,
        ast.JoinedStr: _text,
        ast.FormattedValue: _field,
        ast.BinOp: _binary,
        ast.UnaryOp: _unary,
        ast.Compare: _compare,
        ast.BoolOp: _and_or,
        ast.IfExp: _if_else,
        ast.NamedExpr: _walrus,
    }
