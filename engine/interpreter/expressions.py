"""Evaluates each kind of expression."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from dagwhen.engine.interpreter import containers
from dagwhen.engine.interpreter.branches import BranchBody
from dagwhen.engine.interpreter.host import Call, ModelledObject, Visitor
from dagwhen.engine.interpreter.library.allowlist import OPERATORS
from dagwhen.engine.interpreter.library.reflection import ModuleName
from dagwhen.engine.interpreter.library.safe_calls import apply
from dagwhen.engine.interpreter.mutables import DictValue, ListValue, Scope
from dagwhen.engine.interpreter.objects import ClassValue, InstanceValue, LazyIterable, ModuleValue, truth
from dagwhen.engine.interpreter.operators import negated, to_text
from dagwhen.engine.interpreter.values import (
    ABSENT,
    NONE,
    Assumption,
    ExternalName,
    SourceNode,
    Unknown,
    Value,
    assumptions_of,
    unknown,
    unknown_from,
)

if TYPE_CHECKING:
    from dagwhen.engine.interpreter.interpreter import Interpreter

_Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
_MAX_STRING_LENGTH = 200_000


class Expressions:
    """The part of the interpreter that evaluates expressions."""

    def __init__(self, interpreter: Interpreter) -> None:
        self.interpreter = interpreter

    def evaluate(self, node: ast.expr, scope: Scope) -> Value:
        self.interpreter.steps += 1
        # Names and constants are most of the nodes, so they are handled without a second call.
        if type(node) is ast.Name:
            return scope.find(node.id) or self.interpreter.imports.missing_name(node, scope)
        if type(node) is ast.Constant:
            return Value(node.value, (), (), SourceNode(node, scope.file) if type(node.value) is str else None)
        if type(node) is ast.Call:
            return self.interpreter.calls.evaluate_call(node, scope)
        return self._EXPRESSIONS[type(node)](self, node, scope)

    def _attribute(self, node: ast.Attribute, scope: Scope) -> Value:
        owner = self.evaluate(node.value, scope)
        if (
            type(module := owner.data) is ModuleValue
            and not owner.assumptions
            and (found := module.scope.entries.get(node.attr))
        ):
            return found
        return self.get_attribute(owner, node.attr, SourceNode(node, scope.file), scope)

    def get_attribute(self, owner: Value, name: str, at: SourceNode, scope: Scope) -> Value:
        if type(owner.data) is Unknown and owner.data.options:
            return self.interpreter.branches.for_each_option(
                owner, at, lambda option: self.get_attribute(option, name, at, scope)
            )
        found = self.interpreter.attributes.get(owner, name, at, scope)
        return self.interpreter.fail(AttributeError, at, found.assumptions) if found.data is ABSENT else found

    def _lambda(self, node: ast.Lambda, scope: Scope) -> Value:
        return self.interpreter.calls.make_function(node, scope)

    def _subscript(self, node: ast.Subscript, scope: Scope) -> Value:
        owner = self.evaluate(node.value, scope)
        if type(owner.data) is ExternalName and owner.data.path.startswith(("typing", "builtins.", "collections.abc")):
            return owner
        return self.get_item(owner, self.evaluate(node.slice, scope), SourceNode(node, scope.file), scope)

    def get_item(self, owner: Value, key: Value, at: SourceNode, scope: Scope) -> Value:
        if type(data := owner.data) is Unknown and data.options:
            return self.interpreter.branches.for_each_option(
                owner, at, lambda option: self.get_item(option, key, at, scope)
            )
        if type(key.data) is ModuleName and data == ExternalName("sys.modules"):
            return Value(key.data.module)
        if type(data) is ClassValue:
            if data.members is None:
                return owner
            return containers.get_item(self.interpreter, Value(data.scope, owner.assumptions), key, at)
        if isinstance(data, InstanceValue) and data.cls.find("__getitem__").data is not ABSENT:
            return self.interpreter.calls.call_method(owner, "__getitem__", [key], at, scope)
        if (
            type(data) is DictValue
            and data.factory
            and containers.contains(self.interpreter, owner, key, at, scope).data is not True
        ):
            fresh = self.interpreter.calls.call_with(data.factory, (), at, scope)
            return self.interpreter.calls.call_method(owner, "setdefault", [key, fresh], at, scope)
        if type(data) is ExternalName and data.path == "os.environ":
            own = self.interpreter.getenv(key, at)
            return (
                own
                if own.data is not ABSENT
                else Value(Unknown("is set in the deployment's environment", at, unset=True))
            )
        if isinstance(data, ModelledObject) and (found := data.item(self.interpreter, key, at)):
            return found.assuming(owner.assumptions)
        return containers.get_item(self.interpreter, owner, key, at)

    def _slice(self, node: ast.Slice, scope: Scope) -> Value:
        bounds = [self.evaluate(each, scope) if each else NONE for each in (node.lower, node.upper, node.step)]
        return apply(self.interpreter, slice, bounds, SourceNode(node, scope.file))

    def evaluate_items(self, nodes: Sequence[ast.expr], scope: Scope) -> ListValue:
        """The items of a list, tuple or set literal, or a call's arguments, with each `*` expanded."""
        created = ListValue(self.interpreter.undo_log)
        for node in nodes:
            if type(node) is ast.Starred:
                at = SourceNode(node.value, scope.file)
                containers.extend(
                    self.interpreter,
                    created,
                    self.interpreter.loops.collect(self.evaluate(node.value, scope), at, scope),
                    at,
                )
            else:
                value = self.evaluate(node, scope)
                created.items.append(value)
        return created

    def _list(self, node: ast.List, scope: Scope) -> Value:
        return Value(self.evaluate_items(node.elts, scope))

    def _tuple(self, node: ast.Tuple, scope: Scope) -> Value:
        created = self.evaluate_items(node.elts, scope)
        return Value(created) if created.uncertainty else Value(tuple(created.items), created.assumptions)

    def _set(self, node: ast.Set, scope: Scope) -> Value:
        members, created = self.evaluate_items(node.elts, scope), ListValue(self.interpreter.undo_log, is_set=True)
        containers.extend(self.interpreter, created, members, SourceNode(node, scope.file))
        return Value(created)

    def _dict(self, node: ast.Dict, scope: Scope) -> Value:
        created = DictValue(self.interpreter.undo_log)
        for key, value in zip(node.keys, node.values, strict=True):
            if key is None:
                containers.update(
                    self.interpreter, created, self.evaluate(value, scope), SourceNode(value, scope.file), scope
                )
            elif type(key) is ast.Constant:
                self.interpreter.write(created, key.value, self.evaluate(value, scope))
            else:
                name = self.evaluate(key, scope)
                containers.put(
                    self.interpreter, created, name, self.evaluate(value, scope), SourceNode(key, scope.file)
                )
        return Value(created)

    def _f_string(self, node: ast.JoinedStr, scope: Scope) -> Value:
        at, pieces = SourceNode(node, scope.file), tuple([self.evaluate(each, scope) for each in node.values])
        texts = [each.data for each in pieces if type(each.data) is str]
        if len(texts) < len(pieces):
            return Value(unknown_from(at, *pieces, aliased=False).data, (), pieces, at)
        if sum(map(len, texts)) > _MAX_STRING_LENGTH:
            return unknown(at, "is too large to be worked out", pieces)
        return Value("".join(texts), assumptions_of(pieces), pieces, at)

    def _formatted_value(self, node: ast.FormattedValue, scope: Scope) -> Value:
        value = self.evaluate(node.value, scope)
        if node.conversion == -1 and not node.format_spec:
            if type(value.data) is str:
                return value
            if type(value.data) is Unknown:
                return unknown_from(SourceNode(node.value, scope.file), value, aliased=False)
        call = Call(
            self.interpreter, NONE, (), DictValue(self.interpreter.undo_log), SourceNode(node.value, scope.file), scope
        )
        if node.conversion == ord("s"):
            value = to_text(call, value)
        elif node.conversion != -1:
            value = apply(self.interpreter, repr if node.conversion == ord("r") else ascii, (value,), call.at)
        return to_text(call, value, self.evaluate(node.format_spec, scope) if node.format_spec else Value(""))

    def _binary(self, node: ast.BinOp, scope: Scope) -> Value:
        # `a >> b >> c` nests to the left. A loop reads a chain of any length, where recursion would not.
        chain = [node]
        while isinstance(inner := chain[-1].left, ast.BinOp):
            chain.append(inner)
        self.interpreter.steps += len(chain) - 1
        result = self.evaluate(chain[-1].left, scope)
        for each in reversed(chain):
            right = self.evaluate(each.right, scope)
            result = self.interpreter.operators.binary(each.op, result, right, SourceNode(each, scope.file), scope)
        return result

    def _unary(self, node: ast.UnaryOp, scope: Scope) -> Value:
        value, at = self.evaluate(node.operand, scope), SourceNode(node, scope.file)
        if type(node.op) is ast.Not:
            verdict, cause = truth(value)
            return unknown_from(at, cause, aliased=False) if verdict is None else negated(value)
        function = OPERATORS.get(type(node.op))
        return apply(self.interpreter, function, (value,), at) if function else unknown_from(at, value)

    def _compare(self, node: ast.Compare, scope: Scope) -> Value:
        at = SourceNode(node, scope.file)
        if len(node.ops) == 1:
            left = self.evaluate(node.left, scope)
            return self.interpreter.operators.binary(
                node.ops[0], left, self.evaluate(node.comparators[0], scope), at, scope
            )

        def compare_from(left: Value, index: int) -> Value:
            right = self.evaluate(node.comparators[index], scope)
            verdict = self.interpreter.operators.binary(node.ops[index], left, right, at, scope)
            if index + 1 == len(node.ops):
                return verdict
            return self.interpreter.branches.branch(
                verdict, at, lambda: compare_from(right, index + 1), lambda: verdict, strict=True
            )

        return compare_from(self.evaluate(node.left, scope), 0)

    def _and_or(self, node: ast.BoolOp, scope: Scope, index: int = 0) -> Value:
        operand = node.values[index]
        if (
            type(operand) is ast.BoolOp
            and type(operand.op) is ast.And
            and type(node.op) is ast.Or
            and operand is not node.values[-1]
        ):
            return self._and_or_conditional(operand.values, lambda: self._and_or(node, scope, index + 1), scope)
        value = self.evaluate(operand, scope)
        if index + 1 == len(node.values):
            return value
        at, is_or = SourceNode(operand, scope.file), type(node.op) is ast.Or
        if is_or and type(value.data) is Unknown and value.data.unset:
            return self._and_or(node, scope, index + 1).assuming((Assumption("Took {} to be unset.", at),))
        arms = (lambda: value, lambda: self._and_or(node, scope, index + 1))
        return self.interpreter.branches.branch(value, at, arms[not is_or], arms[is_or], strict=True)

    def _and_or_conditional(self, operands: list[ast.expr], otherwise: BranchBody, scope: Scope) -> Value:
        """The `test and this or that` idiom, whose result is never the test itself."""
        value, at = self.evaluate(operands[0], scope), SourceNode(operands[0], scope.file)
        if len(operands) == 1:
            return self.interpreter.branches.branch(value, at, lambda: value, otherwise, strict=True)
        return self.interpreter.branches.branch(
            value, at, lambda: self._and_or_conditional(operands[1:], otherwise, scope), otherwise
        )

    def _if_else(self, node: ast.IfExp, scope: Scope) -> Value:
        test, at = self.evaluate(node.test, scope), SourceNode(node.test, scope.file)
        return self.interpreter.branches.branch(
            test, at, lambda: self.evaluate(node.body, scope), lambda: self.evaluate(node.orelse, scope)
        )

    def _walrus(self, node: ast.NamedExpr, scope: Scope) -> Value:
        value, home = self.evaluate(node.value, scope), scope
        while home.kind == "comprehension" and home.parent:
            home = home.parent
        self.interpreter.statements.assign(node.target, value, home)
        return value

    def _comprehension(self, node: _Comprehension, scope: Scope) -> Value:
        source, at = self.evaluate(node.generators[0].iter, scope), SourceNode(node, scope.file)
        if type(node) is ast.GeneratorExp:

            def produce(interpreter: Interpreter, visit: Visitor) -> None:
                interpreter.expressions._comprehension_loops(
                    node, source, scope, lambda inner: visit(interpreter.expressions.evaluate(node.elt, inner))
                )

            return Value(LazyIterable(self.interpreter.undo_log, produce, source))
        created = (
            DictValue(self.interpreter.undo_log)
            if type(node) is ast.DictComp
            else ListValue(self.interpreter.undo_log, is_set=type(node) is ast.SetComp)
        )

        def keep(inner: Scope) -> None:
            if isinstance(node, ast.DictComp):
                assert isinstance(created, DictValue)
                containers.put(
                    self.interpreter, created, self.evaluate(node.key, inner), self.evaluate(node.value, inner), at
                )
            elif isinstance(created, ListValue) and created.is_set:
                containers.add(self.interpreter, created, self.evaluate(node.elt, inner), at)
            elif isinstance(created, ListValue):
                self.interpreter.append(created, self.evaluate(node.elt, inner))

        self._comprehension_loops(node, source, scope, keep)
        return Value(created)

    def _comprehension_loops(
        self, node: _Comprehension, source: Value, scope: Scope, each: Callable[[Scope], object]
    ) -> None:
        inner = Scope(self.interpreter.undo_log, scope.file, scope.enclosing, "comprehension")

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
                    self.interpreter.branches.branch(
                        self.evaluate(test, inner), SourceNode(test, scope.file), lambda: filtered(count + 1), None
                    )

            def iteration(member: Value) -> None:
                self.interpreter.statements.assign(clause.target, member, inner)
                filtered(0)

            over = self.evaluate(clause.iter, inner) if index else source
            self.interpreter.loops.iterate(over, iteration, SourceNode(clause.iter, scope.file), inner)

        loop(0)

    def _yield(self, node: ast.Yield | ast.YieldFrom, scope: Scope) -> Value:
        value, at = self.evaluate(node.value, scope) if node.value else NONE, SourceNode(node, scope.file)
        visit = (scope.frame and scope.frame.on_yield) or (
            lambda member: self.interpreter.escapes.escape((member,), at, scope)
        )
        if type(node) is ast.Yield:
            visit(value)
        else:
            self.interpreter.loops.iterate(value, visit, at, scope)
        return unknown(at)

    def _unmodelled(self, node: ast.expr, scope: Scope) -> Value:
        at = SourceNode(node, scope.file)
        inside = [self.evaluate(each, scope) for each in ast.iter_child_nodes(node) if isinstance(each, ast.expr)]
        self.interpreter.escapes.escape(inside, at, scope)
        return unknown(at, may_contain=inside)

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
        ast.JoinedStr: _f_string,
        ast.FormattedValue: _formatted_value,
        ast.BinOp: _binary,
        ast.UnaryOp: _unary,
        ast.Compare: _compare,
        ast.BoolOp: _and_or,
        ast.IfExp: _if_else,
        ast.NamedExpr: _walrus,
    }
