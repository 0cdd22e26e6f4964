"""Following a file's statements in order, to learn what each name holds where a DAG is made."""

import ast
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from enum import Enum, auto
from typing import Any

from dagwhen.engine.sources.dags.expressions import MOST_TURNS, Expressions, truth
from dagwhen.engine.sources.dags.values import (
    NONE,
    OTHER_KEYS,
    Dag,
    Function,
    Imported,
    Scope,
    Value,
    depending_on,
    either,
    snippet,
    unknown,
    where,
)

_SCHEDULE_ATTRIBUTES = {"schedule", "schedule_interval", "timetable", "timezone", "default_args"}
_SETTABLE = {"start_date", "end_date", "catchup"}


class Flow(Enum):
    ON = auto()
    NEXT_TURN = auto()
    OUT = auto()


class Statements(Expressions):
    def __init__(self) -> None:
        super().__init__()
        self.returns: list[Value] = []
        # The choices that the current statement is under: (the test, its code, whether it was settled).
        self.conditions: list[tuple[Value, str, bool]] = []

    @abstractmethod
    def run_import(self, node: ast.Import | ast.ImportFrom, scope: Scope) -> None: ...

    @abstractmethod
    def decorate(self, function: Function, decorator: ast.expr, scope: Scope) -> Value: ...

    @property
    def doubt(self) -> tuple[Value, str] | None:
        return next(((test, code) for test, code, settled in reversed(self.conditions) if not settled), None)

    def run(self, body: list[ast.stmt], scope: Scope) -> Flow:
        for node in body:
            self.spend()
            if (flow := self._statement(node, scope)) is not Flow.ON:
                return flow
        return Flow.ON

    def _statement(self, node: ast.stmt, scope: Scope) -> Flow:
        match node:
            case ast.Import() | ast.ImportFrom():
                self.run_import(node, scope)
            case ast.Assign():
                value = self.value(node.value, scope)
                for target in node.targets:
                    self.assign(target, value, scope)
            case ast.AnnAssign() if node.value:
                self.assign(node.target, self.value(node.value, scope), scope)
            case ast.AugAssign():
                sides = self.value(node.target, scope), self.value(node.value, scope)
                self.assign(node.target, self.binary(sides[0], node.op, sides[1], node, scope), scope)
            case ast.Expr():
                self.value(node.value, scope)
            case ast.With():
                for item in node.items:
                    entered = self.value(item.context_expr, scope)
                    if item.optional_vars:
                        self.assign(item.optional_vars, entered, scope)
                return self.run(node.body, scope)
            case ast.If():
                return self._if(node, scope)
            case ast.For():
                return self._for(node, scope)
            case ast.Try():
                flow = self.run(node.body + node.orelse, scope)
                self.run(node.finalbody, scope)
                return flow
            case ast.FunctionDef():
                self._define(node, scope)
            case ast.ClassDef():
                self._class(node, scope)
            case ast.Return():
                returned = self.value(node.value, scope) if node.value else NONE
                self.returns.append(returned.given(*(test for test, _, _ in self.conditions)))
                return Flow.OUT
            case ast.Raise():
                return Flow.OUT
            case ast.Continue():
                return Flow.NEXT_TURN
            case ast.Global() | ast.Nonlocal():
                owner = scope.top if isinstance(node, ast.Global) else scope.parent or scope
                owner.names.update(dict.fromkeys(node.names, unknown(node, scope, "lets a function change it")))
            case ast.Delete():
                for target in node.targets:
                    self.assign(target, unknown(node, scope, "removes it"), scope)
            case ast.While():
                self._run_in_doubt([node.body], node, scope)
            case ast.Match():
                self._run_in_doubt([case.body for case in node.cases], node, scope)
        return Flow.ON

    def assign(self, target: ast.expr, value: Value, scope: Scope) -> None:
        match target:
            case ast.Name():
                scope.names[target.id] = value.given(*(test for test, _, settled in self.conditions if settled))
            case ast.Tuple() | ast.List():
                members = self.members(value)
                fits = members is not None and len(members) == len(target.elts)
                for at, part in enumerate(target.elts):
                    self.assign(part, members[at] if fits and members else unknown(target, scope), scope)
            case ast.Starred():
                self.assign(target.value, unknown(target, scope), scope)
            case ast.Subscript():
                owner, key = self.value(target.value, scope), self.value(target.slice, scope)
                if isinstance(owner.data, dict) and isinstance(key.data, str | int):
                    self.store(owner.data, key.data, value)
                else:
                    self.spoil(owner, target, scope)
            case ast.Attribute():
                self._set_attribute(self.value(target.value, scope).data, target, value, scope)

    def store(self, mapping: dict[Any, Value], key: Any, value: Value) -> None:
        if doubt := self.doubt:
            value = (
                either(mapping.get(key, NONE), value, *doubt)
                if key in mapping or key == "schedule"
                else depending_on(*doubt)
            )
        mapping[key] = value.given(*(test for test, _, _ in self.conditions))

    def spoil(self, container: Value, node: ast.AST, scope: Scope) -> None:
        """Forget what a dict or a list holds, after a change that cannot be followed."""
        if isinstance(container.data, dict):
            self.update(container.data, unknown(node, scope, "changes it"))
        elif isinstance(container.data, list):
            container.data[:] = [Value(OTHER_KEYS)]

    def _set_attribute(self, owner: object, target: ast.Attribute, value: Value, scope: Scope) -> None:
        if isinstance(owner, Scope):
            self.store(owner.names, target.attr, value)
        elif isinstance(owner, Dag) and target.attr == "catchup":
            self.store(owner.arguments, target.attr, value)
        elif isinstance(owner, Dag) and target.attr in _SCHEDULE_ATTRIBUTES | _SETTABLE:
            owner.problem = f"{snippet(target)} is set after the DAG is made ({where(target, scope)})"

    @contextmanager
    def _under(self, test: Value, code: str, *, settled: bool) -> Iterator[None]:
        self.conditions.append((test, code, settled))
        try:
            yield
        finally:
            self.conditions.pop()

    def _if(self, node: ast.If, scope: Scope) -> Flow:
        test = self.value(node.test, scope)
        verdict = truth(test)
        if verdict is not None and not test.guesses:
            return self.run(node.body if verdict else node.orelse, scope)
        code = f"{snippet(node.test)} ({where(node, scope)})"
        if verdict is not None and not _switches_schedule_off(node, verdict, scope):
            with self._under(test, code, settled=True):
                return self.run(node.body if verdict else node.orelse, scope)
        before, outcomes, flow = scope.names, [], Flow.ON
        self.spend(len(before) // 8)
        for body in (node.body, node.orelse):
            scope.names = dict(before)
            with self._under(Value(test.data), code, settled=False):
                flow = self.run(body, scope)
            if flow is Flow.ON:
                outcomes.append(scope.names)
        scope.names = before
        for name in {name for names in outcomes for name in names}:
            values = [names[name] for names in outcomes if name in names]
            before[name] = either(values[0], values[-1], test, code)
        return Flow.ON if outcomes else flow

    def _for(self, node: ast.For, scope: Scope) -> Flow:
        members = self.members(self.value(node.iter, scope))
        if members is None or len(members) > MOST_TURNS or any(isinstance(each, ast.Break) for each in ast.walk(node)):
            self._run_in_doubt([node.body], node, scope)
            return Flow.ON
        for member in members:
            self.assign(node.target, member, scope)
            if self.run(node.body, scope) is Flow.OUT:
                return Flow.OUT
        return self.run(node.orelse, scope)

    def _run_in_doubt(self, bodies: list[list[ast.stmt]], node: ast.For | ast.While | ast.Match, scope: Scope) -> None:
        """Look once through code that runs an unknown number of times. What it sets is unknown outside it."""
        head = node.iter if isinstance(node, ast.For) else node.test if isinstance(node, ast.While) else node.subject
        doubtful = unknown(head, scope)
        nodes = list(ast.walk(node))
        self.spend(len(nodes) // 8)
        changed = {
            each.id: doubtful for each in nodes if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store)
        }
        for body in bodies:
            scope.names.update(changed)
            with self._under(doubtful, f"{snippet(head)} ({where(head, scope)})", settled=False):
                self.run(body, scope)
        scope.names.update(changed)

    def _define(self, node: ast.FunctionDef, scope: Scope) -> None:
        arguments = node.args
        positional = [*arguments.posonlyargs, *arguments.args]
        pairs = [
            *zip(reversed(positional), reversed(arguments.defaults), strict=False),
            *zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True),
        ]
        defaults = {argument.arg: self.value(default, scope) for argument, default in pairs if default}
        defined = Value(Function(node, scope, defaults))
        for decorator in reversed(node.decorator_list):
            function = defined.data if isinstance(defined.data, Function) else Function(node, scope, defaults)
            decorated = self.decorate(function, decorator, scope)
            # @dag still makes a DAG of a function that another decorator has wrapped.
            defined = decorated if defined.known or getattr(decorated.data, "dag", None) else defined
        scope.names[node.name] = defined

    def _class(self, node: ast.ClassDef, scope: Scope) -> None:
        body = Scope(scope.file, scope)
        self.run(node.body, body)
        bases = [self.value(base, scope).data for base in node.bases]
        if any(isinstance(base, Imported) and base.path.startswith("enum.") for base in bases):
            plain = Imported("enum.StrEnum") in bases
            for name, value in body.names.items():
                parts = Scope(scope.file, names={"value": value, "name": Value(name)})
                body.names[name] = value if plain else Value(parts)
        scope.names[node.name] = Value(replace(body, parent=None, module=f"<class {node.name}>"))


def _switches_schedule_off(node: ast.If, verdict: bool, scope: Scope) -> bool:
    """Whether the branch that a guess picks leaves None in a name that the other branch sets."""
    taken, other = (node.body, node.orelse) if verdict else (node.orelse, node.body)

    def assigned(body: list[ast.stmt]) -> dict[str, bool]:
        return {
            target.id: isinstance(each.value, ast.Constant) and each.value.value is None
            for each in body
            if isinstance(each, ast.Assign)
            for target in each.targets
            if isinstance(target, ast.Name)
        }

    is_none = {name: value.data is None for name, value in scope.names.items()} | assigned(taken)
    left = {name: value.data is None for name, value in scope.names.items()} | assigned(other)
    return any(none and left.get(name) is False for name, none in is_none.items())
