"""Runs each kind of statement, and matches the patterns of `match`."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar

from dagwhen.engine.interpreter import containers
from dagwhen.engine.interpreter.branches import Jump
from dagwhen.engine.interpreter.library.safe_calls import PLAIN_TYPES
from dagwhen.engine.interpreter.mutables import DictValue, ListValue, Scope
from dagwhen.engine.interpreter.objects import InstanceValue, modelled_object
from dagwhen.engine.interpreter.syntax import walk
from dagwhen.engine.interpreter.values import (
    ABSENT,
    FALSE,
    NONE,
    TRUE,
    ExternalName,
    SourceNode,
    Unknown,
    Value,
    unknown,
    unknown_from,
)

if TYPE_CHECKING:
    from dagwhen.engine.interpreter.interpreter import Interpreter


_MAX_NESTED_ELIFS = 20


class Statements:
    """The part of the interpreter that runs statements."""

    def __init__(self, interpreter: Interpreter) -> None:
        self.interpreter = interpreter

    def run(self, statements: Sequence[ast.stmt], scope: Scope) -> None:
        self.interpreter.spend(len(statements))
        for node in statements:
            self._STATEMENTS[type(node)](self, node, scope)

    def run_or_give_up(self, statements: Sequence[ast.stmt], named_for: ast.AST, scope: Scope) -> None:
        at = SourceNode(named_for, scope.file)
        self.interpreter.step_budget.follow(lambda: self.run(statements, scope), statements, at, scope)

    def _loop(self, node: ast.For | ast.AsyncFor | ast.While, scope: Scope) -> None:
        loops = self.interpreter.loops

        def run() -> None:
            return loops.run_while(node, scope) if isinstance(node, ast.While) else loops.run_for(node, scope)

        self.interpreter.step_budget.follow(run, [node], SourceNode(node, scope.file), scope)

    def bind(self, name: str, value: Value, scope: Scope) -> None:
        self.interpreter.write(scope.scope_for_assignment(name) if scope.declared_in else scope, name, value)

    def assign(self, target: ast.expr, value: Value, scope: Scope) -> None:
        if type(target) is ast.Name:
            self.bind(target.id, value, scope)
            return
        at = SourceNode(target, scope.file)
        if isinstance(target, ast.Tuple | ast.List):
            self._unpack(target.elts, value, at, scope)
        elif isinstance(target, ast.Attribute | ast.Subscript):
            self._store(*self._owner_and_key(target, scope), value, at, scope)

    def _owner_and_key(self, target: ast.Attribute | ast.Subscript, scope: Scope) -> tuple[Value, Value | str]:
        owner = self.interpreter.expressions.evaluate(target.value, scope)
        return owner, target.attr if isinstance(target, ast.Attribute) else self.interpreter.expressions.evaluate(
            target.slice, scope
        )

    def _store(self, owner: Value, key: Value | str, value: Value, at: SourceNode, scope: Scope) -> None:
        data = owner.data
        self.interpreter.protect_alternatives(owner)
        if type(data) is Unknown and data.options:
            self.interpreter.branches.for_each_option(
                owner, at, lambda option: self._store(option, key, value, at, scope)
            )
        elif isinstance(key, str):
            self.interpreter.attributes.set(owner, key, value, at, scope)
        elif type(data) in (DictValue, Scope):
            containers.put(self.interpreter, data, key, value.assuming(owner.assumptions), at)
            if type(data) is Scope and not value.known:
                self.interpreter.unknown_globals.append((at, value))
        elif data == ExternalName("os.environ"):
            if isinstance(key.data, str):
                self.interpreter.write(self.interpreter.environment, key.data, value)
        elif type(data) is ListValue and not data.uncertainty and type(key.data) is int:
            if -data.size <= key.data < data.size:
                self.interpreter.before_change(data)
                data.items[key.data] = value.assuming(owner.assumptions)
                data.assumptions = Value(None, data.assumptions).assuming(key.assumptions).assumptions
            else:
                self.interpreter.fail(IndexError, at, containers.shape_assumptions(owner.assuming(key.assumptions)))
        elif type(data) is ListValue:
            containers.invalidate(self.interpreter, data, unknown(at, "changes it"), at, value)
        elif isinstance(data, InstanceValue) and data.cls.find("__setitem__").data is not ABSENT:
            self.interpreter.calls.call_method(owner, "__setitem__", [key, value], at, scope)
        else:
            self.interpreter.escapes.escape((owner, *([] if modelled_object(value) else [value])), at, scope)

    def _unpack(self, targets: list[ast.expr], value: Value, at: SourceNode, scope: Scope) -> None:
        members = self.interpreter.loops.collect(value, at, scope)
        items = [each.assuming(members.assumptions) for each in members.items]
        star = next((index for index, each in enumerate(targets) if isinstance(each, ast.Starred)), None)
        if members.uncertainty:
            items = [containers.unknown_item(Value(members), at)] * len(targets)
        elif len(items) != len(targets) if star is None else len(items) < len(targets) - 1:
            items = [self.interpreter.fail(ValueError, at, members.assumptions)] * len(targets)
        elif star is not None:
            end = len(items) - (len(targets) - star - 1)
            items[star:end] = [Value(ListValue(self.interpreter.undo_log, items[star:end]), members.assumptions)]
        for target, item in zip(targets, items, strict=True):
            self.assign(target.value if isinstance(target, ast.Starred) else target, item, scope)

    def _assign(self, node: ast.Assign, scope: Scope) -> None:
        value = self.interpreter.expressions.evaluate(node.value, scope)
        for target in node.targets:
            self.assign(target, value, scope)

    def _annotated(self, node: ast.AnnAssign, scope: Scope) -> None:
        if node.value:
            self.assign(node.target, self.interpreter.expressions.evaluate(node.value, scope), scope)

    def _augmented(self, node: ast.AugAssign, scope: Scope) -> None:
        at, target = SourceNode(node, scope.file), node.target
        if isinstance(target, ast.Name):
            old = self.interpreter.expressions.evaluate(target, scope)
            self.assign(
                target,
                self.interpreter.operators.in_place(
                    node.op, old, self.interpreter.expressions.evaluate(node.value, scope), at, scope
                ),
                scope,
            )
            return
        owner, key = self._owner_and_key(target, scope)
        old = (
            self.interpreter.expressions.get_attribute(owner, key, at, scope)
            if isinstance(key, str)
            else self.interpreter.expressions.get_item(owner, key, at, scope)
        )
        self._store(
            owner,
            key,
            self.interpreter.operators.in_place(
                node.op, old, self.interpreter.expressions.evaluate(node.value, scope), at, scope
            ),
            at,
            scope,
        )

    def _delete(self, node: ast.Delete, scope: Scope) -> None:
        pending = node.targets[::-1]
        while pending:
            at = SourceNode(target := pending.pop(), scope.file)
            if isinstance(target, ast.Tuple | ast.List):
                pending += target.elts[::-1]
            elif isinstance(target, ast.Name):
                containers.remove(self.interpreter, scope.scope_for_assignment(target.id), Value(target.id), at)
            elif isinstance(target, ast.Attribute | ast.Subscript):
                owner, key = self._owner_and_key(target, scope)
                if isinstance(key, str):
                    self.interpreter.attributes.delete(owner, key, at, scope)
                elif type(owner.data) in (DictValue, Scope, ListValue):
                    self.interpreter.calls.call_method(owner, "pop", [key], at, scope)
                else:
                    self.interpreter.escapes.escape((owner,), at, scope, "__delitem__")

    def _expression(self, node: ast.Expr, scope: Scope) -> None:
        if type(node.value) is not ast.Constant:
            self.interpreter.expressions.evaluate(node.value, scope)

    def _if(self, node: ast.If, scope: Scope) -> None:
        ladder = [node]
        while len(ladder[-1].orelse) == 1 and isinstance(inner := ladder[-1].orelse[0], ast.If):
            ladder.append(inner)
        if len(ladder) > _MAX_NESTED_ELIFS:
            self._long_elif_ladder(ladder, scope)
            return
        test, at = self.interpreter.expressions.evaluate(node.test, scope), SourceNode(node.test, scope.file)
        self.interpreter.branches.branch(
            test, at, lambda: self.run(node.body, scope), lambda: self.run(node.orelse, scope)
        )

    def _long_elif_ladder(self, ladder: list[ast.If], scope: Scope) -> None:
        """Each `elif` nests in the one before. To avoid deep recursion, each body here ends with a jump to the end."""

        def run_and_leave(body: list[ast.stmt]) -> None:
            self.run(body, scope)
            raise Jump(ladder)

        def each_in_turn() -> None:
            for each in ladder:
                test, at = self.interpreter.expressions.evaluate(each.test, scope), SourceNode(each.test, scope.file)
                self.interpreter.branches.branch(test, at, partial(run_and_leave, each.body), None)
            self.run(ladder[-1].orelse, scope)

        self.interpreter.branches.catch_jumps(ladder, each_in_turn)

    def _match(self, node: ast.Match, scope: Scope) -> None:

        subject = self.interpreter.expressions.evaluate(node.subject, scope)

        def match_from(index: int) -> None:
            if index == len(node.cases):
                return
            case, matcher, at = (
                node.cases[index],
                PatternMatcher(self.interpreter, scope),
                SourceNode(node.subject, scope.file),
            )

            def matched() -> None:
                for name, value in matcher.captured.items():
                    self.bind(name, value, scope)
                test = self.interpreter.expressions.evaluate(case.guard, scope) if case.guard else TRUE
                self.interpreter.branches.branch(
                    test, at, lambda: self.run(case.body, scope), lambda: match_from(index + 1)
                )

            self.interpreter.branches.branch(
                matcher.matches(case.pattern, subject), at, matched, lambda: match_from(index + 1)
            )

        match_from(0)

    def _assert(self, node: ast.Assert, scope: Scope) -> None:
        if (test := self.interpreter.expressions.evaluate(node.test, scope)).data is False and not test.assumptions:
            self.interpreter.fail(AssertionError, SourceNode(node, scope.file))

    def _return(self, node: ast.Return, scope: Scope) -> None:
        value = self.interpreter.expressions.evaluate(node.value, scope) if node.value else NONE
        if scope.kind == "call":
            raise Jump(scope.frame, value)
        self.interpreter.fail(SyntaxError, SourceNode(node, scope.file))

    def _declare(self, node: ast.Global | ast.Nonlocal, scope: Scope) -> None:
        for name in node.names:
            home = scope.top if isinstance(node, ast.Global) else scope.parent
            while home and home.parent and home.parent.parent and home.lacks(name) and name not in home.local_names:
                home = home.parent
            scope.declared_in = {**(scope.declared_in or {}), name: home or scope}

    def _define(self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef, scope: Scope) -> None:
        decorators = [(self.interpreter.expressions.evaluate(each, scope), each) for each in node.decorator_list]
        created = (
            self.interpreter.classes.make_class(node, scope)
            if isinstance(node, ast.ClassDef)
            else self.interpreter.calls.make_function(node, scope)
        )
        for decorator, written in reversed(decorators):
            created = self.interpreter.calls.call_with(decorator, [created], SourceNode(written, scope.file), scope)
        self.bind(node.name, created, scope)

    def _unmodelled_statement(self, node: ast.stmt, scope: Scope) -> None:
        """A statement that a newer Python has added."""
        at = SourceNode(node, scope.file)
        names = [each for each in ast.walk(node) if isinstance(each, ast.Name)]
        self.interpreter.escapes.escape(filter(None, (scope.find(each.id) for each in names)), at, scope)
        for each in names:
            if isinstance(each.ctx, ast.Store):
                self.bind(each.id, unknown_from(at), scope)

    _STATEMENTS: ClassVar[dict[type, Callable[[Any, Any, Scope], None]]] = {
        **dict.fromkeys(ast.stmt.__subclasses__(), _unmodelled_statement),
        **dict.fromkeys((ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef), _define),
        **dict.fromkeys((ast.For, ast.AsyncFor, ast.While), _loop),
        **dict.fromkeys(
            (ast.With, ast.AsyncWith), lambda self, node, scope: self.interpreter.exceptions.run_with(node, scope)
        ),
        **dict.fromkeys(
            (ast.Try, ast.TryStar), lambda self, node, scope: self.interpreter.exceptions.run_try(node, scope)
        ),
        **dict.fromkeys(
            (ast.Break, ast.Continue), lambda self, node, scope: self.interpreter.loops.run_jump(node, scope)
        ),
        **dict.fromkeys((ast.Global, ast.Nonlocal), _declare),
        **dict.fromkeys(
            (ast.Import, ast.ImportFrom), lambda self, node, scope: self.interpreter.imports.run_import(node, scope)
        ),
        ast.Assign: _assign,
        ast.AnnAssign: _annotated,
        ast.AugAssign: _augmented,
        ast.Delete: _delete,
        ast.Expr: _expression,
        ast.If: _if,
        ast.Match: _match,
        ast.Raise: lambda self, node, scope: self.interpreter.exceptions.run_raise(node, scope),
        ast.Assert: _assert,
        ast.Return: _return,
        ast.Pass: lambda *_: None,
    }


class PatternMatcher:
    """Matches one `case` of a `match` statement, and collects the names that it captures."""

    def __init__(self, interpreter: Interpreter, scope: Scope) -> None:
        self._interpreter = interpreter
        self._scope = scope
        self.captured: dict[str, Value] = {}

    def matches(self, pattern: ast.pattern, subject: Value) -> Value:
        interpreter, at = self._interpreter, SourceNode(pattern, self._scope.file)
        match pattern:
            case ast.MatchValue():
                return interpreter.operators.binary(
                    ast.Eq(), subject, interpreter.expressions.evaluate(pattern.value, self._scope), at, self._scope
                )
            case ast.MatchSingleton():
                return containers.identical(subject, Value(pattern.value), at)
            case ast.MatchAs():
                if pattern.name:
                    self.captured[pattern.name] = subject
                return self.matches(pattern.pattern, subject) if pattern.pattern else TRUE
            case ast.MatchOr() if not _captures(pattern):
                return _short_circuit((self.matches(each, subject) for each in pattern.patterns), stop_at=True)
            case ast.MatchSequence() | ast.MatchMapping() if isinstance(subject.data, PLAIN_TYPES):
                return FALSE.assuming(subject.assumptions)
            case ast.MatchSequence() if not any(isinstance(each, ast.MatchStar) for each in pattern.patterns):
                if (items := containers.known_items(subject)) is not None:
                    fits = Value(len(items) == len(pattern.patterns), containers.shape_assumptions(subject))
                    return _short_circuit([fits, *map(self.matches, pattern.patterns, items)], stop_at=False)
            case ast.MatchMapping() if type(subject.data) is DictValue and not pattern.rest:
                return _short_circuit(
                    map(self._entry, [subject] * len(pattern.keys), pattern.keys, pattern.patterns), stop_at=False
                )
        uncertainty = subject.data.uncertainty if isinstance(subject.data, ListValue | DictValue) else None
        self.captured |= dict.fromkeys(_captures(pattern), unknown_from(at, subject))
        return unknown_from(at, uncertainty or subject, aliased=False)

    def _entry(self, subject: Value, key: ast.expr, pattern: ast.pattern) -> Value:
        at, name = SourceNode(key, self._scope.file), self._interpreter.expressions.evaluate(key, self._scope)
        there = containers.contains(self._interpreter, subject, name, at, self._scope)
        if there.data is False:
            return there
        return _short_circuit([there, self.matches(pattern, containers.look_up(subject, name, at))], stop_at=False)


def _captures(pattern: ast.pattern) -> list[str]:
    named = (getattr(each, "name", None) or getattr(each, "rest", None) for each in walk([pattern]))
    return [name for name in named if name]


def _short_circuit(verdicts: Iterable[Value], *, stop_at: bool) -> Value:
    """Combine the verdicts like `any` if `stop_at` is True, or like `all` if it is False."""
    result = Value(not stop_at)
    for verdict in verdicts:
        if verdict.data is stop_at:
            return verdict
        if result.known:
            result = result.assuming(verdict.assumptions) if verdict.data is (not stop_at) else verdict
    return result
