"""What each kind of statement does."""

import ast
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import Any, ClassVar

from dagwhen.engine.interpreter import containers
from dagwhen.engine.interpreter.branches import Jump
from dagwhen.engine.interpreter.exceptions import Handling
from dagwhen.engine.interpreter.host import Machine
from dagwhen.engine.interpreter.library.safe_calls import PLAIN
from dagwhen.engine.interpreter.objects import Instance, native_of
from dagwhen.engine.interpreter.stores import Dict, List, Scope
from dagwhen.engine.interpreter.syntax import walk
from dagwhen.engine.interpreter.values import ABSENT, FALSE, NONE, TRUE, Library, Spot, Unknown, Value, derived, unknown


class Statements(Handling, ABC):
    @abstractmethod
    def run_import(self, node: ast.Import | ast.ImportFrom, scope: Scope) -> None: ...

    def run(self, statements: Sequence[ast.stmt], scope: Scope) -> None:
        self.spend(len(statements))
        for node in statements:
            self._STATEMENTS[type(node)](self, node, scope)

    def bind(self, name: str, value: Value, scope: Scope) -> None:
        self.write(scope.keeper_of(name) if scope.elsewhere else scope, name, value)

    def assign(self, target: ast.expr, value: Value, scope: Scope) -> None:
        if type(target) is ast.Name:
            self.bind(target.id, value, scope)
            return
        at = Spot(target, scope.file)
        if isinstance(target, ast.Tuple | ast.List):
            self._unpack(target.elts, value, at, scope)
        elif isinstance(target, ast.Attribute | ast.Subscript):
            self._store(*self._place(target, scope), value, at, scope)

    def _place(self, target: ast.Attribute | ast.Subscript, scope: Scope) -> tuple[Value, Value | str]:
        owner = self.evaluate(target.value, scope)
        return owner, target.attr if isinstance(target, ast.Attribute) else self.evaluate(target.slice, scope)

    def _store(self, owner: Value, key: Value | str, value: Value, at: Spot, scope: Scope) -> None:
        data = owner.data
        self.spare_others(owner)
        if type(data) is Unknown and data.options:
            self.each_option(owner, at, lambda option: self._store(option, key, value, at, scope))
        elif isinstance(key, str):
            self.set_attribute(owner, key, value, at, scope)
        elif type(data) in (Dict, Scope):
            containers.put(self, data, key, value.given(owner.guesses), at)
            if type(data) is Scope and not value.known:
                self.unknown_globals.append((at, value))
        elif data == Library("os.environ"):
            if isinstance(key.data, str):
                self.write(self.environment, key.data, value)
        elif type(data) is List and not data.doubt and type(key.data) is int:
            if -data.size <= key.data < data.size:
                self.changing(data)
                data.items[key.data] = value.given(owner.guesses)
                data.guesses = Value(None, data.guesses).given(key.guesses).guesses
            else:
                self.fail(IndexError, at, containers.all_guesses(owner.given(key.guesses)))
        elif type(data) is List:
            containers.blur(self, data, unknown(at, "changes it"), at, value)
        elif isinstance(data, Instance) and data.cls.find("__setitem__").data is not ABSENT:
            self.call_method(owner, "__setitem__", [key, value], at, scope)
        else:
            self.spoil((owner, *([] if native_of(value) else [value])), at, scope)

    def _unpack(self, targets: list[ast.expr], value: Value, at: Spot, scope: Scope) -> None:
        members = self.collect(value, at, scope)
        items = [each.given(members.guesses) for each in members.items]
        star = next((index for index, each in enumerate(targets) if isinstance(each, ast.Starred)), None)
        if members.doubt:
            items = [containers.something_in(Value(members), at)] * len(targets)
        elif len(items) != len(targets) if star is None else len(items) < len(targets) - 1:
            items = [self.fail(ValueError, at, members.guesses)] * len(targets)
        elif star is not None:
            end = len(items) - (len(targets) - star - 1)
            items[star:end] = [Value(List(self.journal, items[star:end]), members.guesses)]
        for target, item in zip(targets, items, strict=True):
            self.assign(target.value if isinstance(target, ast.Starred) else target, item, scope)

    def _assign(self, node: ast.Assign, scope: Scope) -> None:
        value = self.evaluate(node.value, scope)
        for target in node.targets:
            self.assign(target, value, scope)

    def _annotated(self, node: ast.AnnAssign, scope: Scope) -> None:
        if node.value:
            self.assign(node.target, self.evaluate(node.value, scope), scope)

    def _augmented(self, node: ast.AugAssign, scope: Scope) -> None:
        at, target = Spot(node, scope.file), node.target
        if isinstance(target, ast.Name):
            old = self.evaluate(target, scope)
            self.assign(target, self.operate_in_place(node.op, old, self.evaluate(node.value, scope), at, scope), scope)
            return
        owner, key = self._place(target, scope)
        old = self.required(owner, key, at, scope) if isinstance(key, str) else self.item(owner, key, at, scope)
        self._store(
            owner, key, self.operate_in_place(node.op, old, self.evaluate(node.value, scope), at, scope), at, scope
        )

    def _delete(self, node: ast.Delete, scope: Scope) -> None:
        left = node.targets[::-1]
        while left:
            at = Spot(target := left.pop(), scope.file)
            if isinstance(target, ast.Tuple | ast.List):
                left += target.elts[::-1]
            elif isinstance(target, ast.Name):
                containers.remove(self, scope.keeper_of(target.id), Value(target.id), at)
            elif isinstance(target, ast.Attribute | ast.Subscript):
                owner, key = self._place(target, scope)
                if isinstance(key, str):
                    self.delete_attribute(owner, key, at, scope)
                elif type(owner.data) in (Dict, Scope, List):
                    self.call_method(owner, "pop", [key], at, scope)
                else:
                    self.spoil((owner,), at, scope, "__delitem__")

    def _expression(self, node: ast.Expr, scope: Scope) -> None:
        if type(node.value) is not ast.Constant:
            self.evaluate(node.value, scope)

    def _if(self, node: ast.If, scope: Scope) -> None:
        test, at = self.evaluate(node.test, scope), Spot(node.test, scope.file)
        self.branch(test, at, lambda: self.run(node.body, scope), lambda: self.run(node.orelse, scope))

    def _match(self, node: ast.Match, scope: Scope) -> None:

        subject = self.evaluate(node.subject, scope)

        def onwards(index: int) -> None:
            if index == len(node.cases):
                return
            case, matcher, at = node.cases[index], Matcher(self, scope), Spot(node.subject, scope.file)

            def matched() -> None:
                for name, value in matcher.captured.items():
                    self.bind(name, value, scope)
                test = self.evaluate(case.guard, scope) if case.guard else TRUE
                self.branch(test, at, lambda: self.run(case.body, scope), lambda: onwards(index + 1))

            self.branch(matcher.matches(case.pattern, subject), at, matched, lambda: onwards(index + 1))

        onwards(0)

    def _assert(self, node: ast.Assert, scope: Scope) -> None:
        if (test := self.evaluate(node.test, scope)).data is False and not test.guesses:
            self.fail(AssertionError, Spot(node, scope.file))

    def _return(self, node: ast.Return, scope: Scope) -> None:
        value = self.evaluate(node.value, scope) if node.value else NONE
        if scope.kind == "call":
            raise Jump(scope.frame, value)
        self.fail(SyntaxError, Spot(node, scope.file))

    def _declare(self, node: ast.Global | ast.Nonlocal, scope: Scope) -> None:
        for name in node.names:
            home = scope.top if isinstance(node, ast.Global) else scope.parent
            while home and home.parent and home.parent.parent and home.lacks(name) and name not in home.own:
                home = home.parent
            scope.elsewhere = {**(scope.elsewhere or {}), name: home or scope}

    def _define(self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef, scope: Scope) -> None:
        decorators = [(self.evaluate(each, scope), each) for each in node.decorator_list]
        made = self.make_class(node, scope) if isinstance(node, ast.ClassDef) else self.function(node, scope)
        for decorator, written in reversed(decorators):
            made = self.call_with(decorator, [made], Spot(written, scope.file), scope)
        self.bind(node.name, made, scope)

    def _import(self, node: ast.Import | ast.ImportFrom, scope: Scope) -> None:
        self.run_import(node, scope)

    def _unmodelled_statement(self, node: ast.stmt, scope: Scope) -> None:
        """What a later Python has added."""
        at = Spot(node, scope.file)
        names = [each for each in ast.walk(node) if isinstance(each, ast.Name)]
        self.spoil(filter(None, (scope.find(each.id) for each in names)), at, scope)
        for each in names:
            if isinstance(each.ctx, ast.Store):
                self.bind(each.id, derived(at), scope)

    _STATEMENTS: ClassVar[dict[type, Callable[[Any, Any, Scope], None]]] = {
        **dict.fromkeys(ast.stmt.__subclasses__(), _unmodelled_statement),
        **dict.fromkeys((ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef), _define),
        **dict.fromkeys((ast.For, ast.AsyncFor), Handling.run_for),
        **dict.fromkeys((ast.With, ast.AsyncWith), Handling.run_with),
        **dict.fromkeys((ast.Try, ast.TryStar), Handling.run_try),
        **dict.fromkeys((ast.Break, ast.Continue), Handling.run_jump),
        **dict.fromkeys((ast.Global, ast.Nonlocal), _declare),
        **dict.fromkeys((ast.Import, ast.ImportFrom), _import),
        ast.Assign: _assign,
        ast.AnnAssign: _annotated,
        ast.AugAssign: _augmented,
        ast.Delete: _delete,
        ast.Expr: _expression,
        ast.If: _if,
        ast.Match: _match,
        ast.While: Handling.run_while,
        ast.Raise: Handling.run_raise,
        ast.Assert: _assert,
        ast.Return: _return,
        ast.Pass: lambda *_: None,
    }


class Matcher:
    def __init__(self, machine: Machine, scope: Scope) -> None:
        self._machine = machine
        self._scope = scope
        self.captured: dict[str, Value] = {}

    def matches(self, pattern: ast.pattern, subject: Value) -> Value:
        machine, at = self._machine, Spot(pattern, self._scope.file)
        match pattern:
            case ast.MatchValue():
                return machine.operate(ast.Eq(), subject, machine.evaluate(pattern.value, self._scope), at, self._scope)
            case ast.MatchSingleton():
                return containers.identical(subject, Value(pattern.value), at)
            case ast.MatchAs():
                if pattern.name:
                    self.captured[pattern.name] = subject
                return self.matches(pattern.pattern, subject) if pattern.pattern else TRUE
            case ast.MatchOr() if not _captures(pattern):
                return _settled((self.matches(each, subject) for each in pattern.patterns), by=True)
            case ast.MatchSequence() | ast.MatchMapping() if isinstance(subject.data, PLAIN):
                return FALSE.given(subject.guesses)
            case ast.MatchSequence() if not any(isinstance(each, ast.MatchStar) for each in pattern.patterns):
                if (items := containers.exact_items(subject)) is not None:
                    fits = Value(len(items) == len(pattern.patterns), containers.all_guesses(subject))
                    return _settled([fits, *map(self.matches, pattern.patterns, items)], by=False)
            case ast.MatchMapping() if type(subject.data) is Dict and not pattern.rest:
                return _settled(
                    map(self._entry, [subject] * len(pattern.keys), pattern.keys, pattern.patterns), by=False
                )
        doubt = subject.data.doubt if isinstance(subject.data, List | Dict) else None
        self.captured |= dict.fromkeys(_captures(pattern), derived(at, subject))
        return derived(at, doubt or subject, aliased=False)

    def _entry(self, subject: Value, key: ast.expr, pattern: ast.pattern) -> Value:
        at, name = Spot(key, self._scope.file), self._machine.evaluate(key, self._scope)
        there = containers.contains(self._machine, subject, name, at, self._scope)
        if there.data is False:
            return there
        return _settled([there, self.matches(pattern, containers.look_up(subject, name, at))], by=False)


def _captures(pattern: ast.pattern) -> list[str]:
    named = (getattr(each, "name", None) or getattr(each, "rest", None) for each in walk([pattern]))
    return [name for name in named if name]


def _settled(verdicts: Iterable[Value], *, by: bool) -> Value:
    """`by` is the verdict that settles them all."""
    result = Value(not by)
    for verdict in verdicts:
        if verdict.data is by:
            return verdict
        if result.known:
            result = result.given(verdict.guesses) if verdict.data is (not by) else verdict
    return result
