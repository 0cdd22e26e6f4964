"""Following a file's statements in order, to learn what each name holds where a DAG is made."""

import ast
from abc import abstractmethod
from dataclasses import replace
from enum import Enum, auto

from dagwhen.engine.readers.dags.containers import Containers
from dagwhen.engine.readers.dags.expressions import MOST_TURNS, truth
from dagwhen.engine.readers.dags.syntax import Effects, effects
from dagwhen.engine.readers.dags.values import (
    NONE,
    Condition,
    Dag,
    Function,
    Globals,
    Imported,
    Scope,
    Value,
    airflow_name,
    either,
    located,
    unknown,
    where,
    worth_preferring,
)

_FIXED_WHEN_MADE = {
    *("dag_id", "schedule", "schedule_interval", "timetable", "timezone", "default_args", "start_date", "end_date")
}


class Flow(Enum):
    ON = auto()
    NEXT_TURN = auto()
    RETURN = auto()
    RAISE = auto()


class Statements(Containers):
    def __init__(self) -> None:
        super().__init__()
        self.file = ""  # The one being read, as against those that it imports.
        self.defined: list[Function] = []
        self.trying = 0

    @abstractmethod
    def run_import(self, node: ast.Import | ast.ImportFrom, scope: Scope) -> None: ...

    @abstractmethod
    def decorate(self, function: Value, decorator: ast.expr, scope: Scope, name: str) -> Value: ...

    def run(self, body: list[ast.stmt], scope: Scope) -> Flow:
        for node in body:
            self.spend(1 + len(self.conditions) // 4)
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
                self._augment(node, scope)
            case ast.Expr(value=ast.Call() as call):
                self.call(call, scope, for_effect=True)
            case ast.Expr():
                self.value(node.value, scope)
            case ast.With():
                for item in node.items:
                    entered = self.value(item.context_expr, scope)
                    if isinstance(entered.data, Dag):
                        self.enter(entered.data)
                    if item.optional_vars:
                        self.assign(item.optional_vars, entered, scope)
                return self.run(node.body, scope)
            case ast.If():
                return self._if(node, scope)
            case ast.For():
                return self._for(node, scope)
            case ast.Try() | ast.TryStar():
                return self._try(node, scope)
            case ast.FunctionDef():
                self._define(node, scope)
            case ast.ClassDef():
                self._class(node, scope)
            case ast.Return():
                returned = self.value(node.value, scope) if node.value else NONE
                self.returns.append(returned.given(*(each.test for each in self.conditions)))
                return Flow.RETURN
            case ast.Raise():
                return Flow.RAISE
            case ast.Continue() | ast.Break():
                return Flow.NEXT_TURN  # A loop with a break in it is gone through only once.
            case ast.Global() | ast.Nonlocal():
                owner = scope.top if isinstance(node, ast.Global) else scope.parent or scope
                owner.names.update(dict.fromkeys(node.names, unknown(node, scope, "lets a function change it")))
            case ast.Delete():
                for target in node.targets:
                    self.assign(target, unknown(node, scope, "removes it"), scope)
            case ast.While():
                self._run_in_doubt([node.body, node.orelse], node, node.test, scope)
            case ast.Match():
                self._run_in_doubt([case.body for case in node.cases], node, node.subject, scope)
        return Flow.ON

    def enter(self, dag: Dag) -> None:
        """Airflow finds a DAG that has been through a with block, or that a global name holds at the end."""
        dag.registered |= truth(dag.arguments.get("auto_register", Value(True))) is True

    def register(self, value: Value) -> None:
        if isinstance(value.data, Dag):
            value.data.registered = True

    def assign(self, target: ast.expr, value: Value, scope: Scope) -> None:
        match target:
            case ast.Name():
                scope.names[target.id] = value.given(*(each.test for each in self.conditions if each.settled))
                if self.doubt and not scope.parent:
                    self.register(value)  # The name will be unknown once the branches meet.
            case ast.Tuple() | ast.List():
                members = self.members(value)
                fits = members is not None and len(members) == len(target.elts)
                for at, part in enumerate(target.elts):
                    self.assign(part, members[at] if fits and members else unknown(target, scope), scope)
            case ast.Starred():
                self.assign(target.value, unknown(target, scope), scope)
            case ast.Subscript():
                owner, key = self.value(target.value, scope), self.value(target.slice, scope)
                if isinstance(owner.data, Globals):
                    self.set_global(owner.data.scope, key.data, value)
                elif isinstance(owner.data, dict) and isinstance(key.data, str | int):
                    self.store(owner.data, key.data, value.given(key))
                else:
                    self.spoil(owner, target, scope)
            case ast.Attribute():
                self.set_attribute(self.value(target.value, scope), target.attr, value, target, scope)

    def set_global(self, module: Scope, name: object, value: Value) -> None:
        if isinstance(name, str):
            self.store(module.names, name, value)
        if module.file == self.file and (self.doubt or not isinstance(name, str)):
            self.register(value)

    def set_attribute(self, owner: Value, name: str | None, value: Value, node: ast.AST, scope: Scope) -> None:
        """`name` is None where it could be any."""
        if isinstance(owner.data, Scope):
            for each in [name] if name else list(owner.data.names):
                self.spend()
                self.store(owner.data.names, each, value if name else unknown(node, scope, "may change it"))
        elif isinstance(owner.data, Dag) and name == "catchup":
            self.store(owner.data.arguments, name, value)
        elif isinstance(owner.data, Dag) and (name is None or name in _FIXED_WHEN_MADE):
            owner.data.problem = f"{located(node, scope)} changes the DAG after it is made"

    def _augment(self, node: ast.AugAssign, scope: Scope) -> None:
        left, right = self.value(node.target, scope), self.value(node.value, scope)
        # These two change in place, and so under every other name too.
        if isinstance(left.data, dict):
            self.call_on_dict(left, "update", [right], {}, node, scope)
        elif isinstance(left.data, list):
            self.call_on_list(left, "extend" if isinstance(node.op, ast.Add) else "", [right], node, scope)
        else:
            self.assign(node.target, self.binary(left, node.op, right, node, scope), scope)

    def _effects(self, *statements: ast.AST) -> Effects:
        found = effects(*statements)
        self.spend(found.size // 8)
        return found

    def _rest_on(self, test: Value, changes: Effects, scope: Scope) -> None:
        """What a guess kept from being changed rests on it as much as what it changed."""
        for name in changes.changed:
            if (value := scope.find(name)) and isinstance(value.data, Dag) and name not in changes.bound:
                value.data.guesses = tuple(dict.fromkeys(value.data.guesses + test.guesses))
            elif value and (name in scope.names or name not in changes.bound):
                scope.names[name] = value.given(test)

    def _if(self, node: ast.If, scope: Scope) -> Flow:
        test = self.value(node.test, scope)
        verdict = truth(test)
        taken, other = (node.body, node.orelse) if verdict else (node.orelse, node.body)
        if verdict is not None and not test.guesses:
            return self.run(taken, scope)
        code = located(node.test, scope)
        self.spend(len(scope.names) // 8)
        if verdict is None or _would_hide_runs(taken, other, self._effects(*other), scope):
            return self._both_branches(node, test, code, scope)
        with self.under(Condition(test, code, settled=True)):
            flow = self.run(taken, scope)
        self._rest_on(test, whole := self._effects(node), scope)
        if whole.kinds & {ast.Return, ast.Continue}:
            self.conditions.append(Condition(test, code, settled=True, ends_with_turn=ast.Return not in whole.kinds))
        return flow

    def _both_branches(self, node: ast.If, test: Value, code: str, scope: Scope) -> Flow:
        before, outcomes, flows = scope.names, [], set()
        for body in (node.body, node.orelse):
            scope.names = dict(before)
            with self.under(Condition(Value(test.data), code)):
                flows.add(flow := self.run(body, scope))
            if flow in (Flow.ON, Flow.NEXT_TURN):
                outcomes.append((flow, scope.names))
        scope.names = before
        going_on = [names for flow, names in outcomes if flow is Flow.ON] or [names for _, names in outcomes]
        for name in {name: None for names in going_on for name in names}:
            values = [names[name] for names in going_on if name in names]
            before[name] = either(values[0], values[-1], test, code)
        if flows & {Flow.RETURN, Flow.NEXT_TURN}:
            # What follows an early exit runs only if the exit is not taken.
            self.conditions.append(Condition(Value(test.data), code, ends_with_turn=Flow.RETURN not in flows))
        return next(flow for flow in Flow if flow in flows)

    def _for(self, node: ast.For, scope: Scope) -> Flow:
        over, inside = self.value(node.iter, scope), self._effects(node)
        members = self.members(over)
        if members is None or len(members) > MOST_TURNS or ast.Break in inside.kinds or (over.guesses and not members):
            self._run_in_doubt([node.body, node.orelse], node, node.iter, scope)
            return Flow.ON
        for member in members:
            self.assign(node.target, member, scope)
            depth = len(self.conditions)
            if (flow := self.run(node.body, scope)) in (Flow.RETURN, Flow.RAISE):
                return flow
            if skipped := next((each for each in self._end_turn(depth) if not each.settled), None):
                doubtful = unknown(node.iter, scope, f"is a loop that depends on {skipped.code}")
                scope.names.update(dict.fromkeys(inside.bound, doubtful))
        return self.run(node.orelse, scope)

    def _end_turn(self, depth: int) -> list[Condition]:
        ended = [each for each in self.conditions[depth:] if each.ends_with_turn]
        self.conditions[depth:] = [each for each in self.conditions[depth:] if not each.ends_with_turn]
        return ended

    def _run_in_doubt(self, bodies: list[list[ast.stmt]], node: ast.stmt, head: ast.AST, scope: Scope) -> None:
        """Look once through code that runs an unknown number of times. What it sets is unknown outside it."""
        doubtful, inside, depth = unknown(head, scope), self._effects(node), len(self.conditions)
        condition, changed = Condition(doubtful, located(head, scope)), dict.fromkeys(inside.bound, doubtful)
        for body in bodies:
            scope.names.update(changed)
            with self.under(condition):
                self.run(body, scope)
        scope.names.update(changed)
        self._end_turn(depth)
        if ast.Return in inside.kinds and scope.parent:
            self.conditions.append(condition)

    def _try(self, node: ast.Try | ast.TryStar, scope: Scope) -> Flow:
        handled, returned = self._effects(*node.handlers), len(self.returns)
        self.trying += 1
        flow = self.run(node.body, scope)
        self.trying -= 1
        if flow is Flow.RAISE and node.handlers:
            self._run_in_doubt(
                [each.body for each in node.handlers], node, node.handlers[0].type or node.body[-1], scope
            )
            flow = Flow.ON
        else:
            flow = self.run(node.orelse, scope) if flow is Flow.ON else flow
            guess = NONE.assuming(f"Took the try at {where(node, scope)} to raise nothing.")
            # One of a library's names, tried under each of its import paths, is the same either way.
            libraries = {name for name in handled.bound if isinstance(scope.names.get(name, NONE).data, Imported)}
            self._rest_on(guess, handled._replace(changed=handled.changed - libraries), scope)
            if ast.Return in handled.kinds:
                self.returns[returned:] = [each.given(guess) for each in self.returns[returned:]]
        return flow if (last := self.run(node.finalbody, scope)) is Flow.ON else last

    def _define(self, node: ast.FunctionDef, scope: Scope) -> None:
        arguments = node.args
        positional = [*arguments.posonlyargs, *arguments.args]
        pairs = [
            *zip(reversed(positional), reversed(arguments.defaults), strict=False),
            *zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True),
        ]
        defaults = {argument.arg: self.value(default, scope) for argument, default in pairs if default}
        # A method does not see its class's names.
        function = Function(node, scope.parent if scope.parent and scope.module else scope, defaults)
        defined = Value(function)
        for decorator in reversed(node.decorator_list):
            # @dag still makes a DAG of a function that another decorator has wrapped.
            decorated = self.decorate(defined if defined.known else Value(function), decorator, scope, node.name)
            if makes_dag := isinstance(decorated.data, Function) and decorated.data.dag:
                function = decorated.data
            defined = decorated if defined.known or makes_dag else defined
        scope.names[node.name] = defined
        if scope.file == self.file:
            self.defined.append(function)

    def _class(self, node: ast.ClassDef, scope: Scope) -> None:
        body = Scope(scope.file, scope, module=f"<class {node.name}>")
        self.run(node.body, body)
        bases = [self.value(base, scope) for base in node.bases]
        paths = [base.data.path for base in bases if isinstance(base.data, Imported)]
        if any(path.startswith("enum.") for path in paths) and "enum.StrEnum" not in paths:
            for name, value in body.names.items():
                body.names[name] = Value(Scope(scope.file, names={"value": value, "name": Value(name)}))
        extends_dag = any(airflow_name(base) == "DAG" or getattr(base.data, "extends_dag", False) for base in bases)
        scope.names[node.name] = Value(replace(body, parent=None, extends_dag=extends_dag))


def _would_hide_runs(taken: list[ast.stmt], other: list[ast.stmt], left_out: Effects, scope: Scope) -> bool:
    """Whether the branch that a default picks raises, makes no DAG or leaves no schedule, unlike the other."""

    def assigned(body: list[ast.stmt]) -> dict[str, ast.expr]:
        found = (each for each in body if isinstance(each, ast.Assign))
        return {target.id: each.value for each in found for target in each.targets if isinstance(target, ast.Name)}

    def is_none(name: str, branch: dict[str, ast.expr]) -> bool:
        if name in branch:
            return isinstance(value := branch[name], ast.Constant) and value.value is None
        return name in scope.names and scope.names[name].data is None

    def makes_a_dag(name: str) -> bool:
        callee = scope.find(name) or NONE
        if isinstance(callee.data, Function):
            return bool(callee.data.dag) or "DAG" in effects(callee.data.node).called
        return name in ("DAG", "dag") or airflow_name(callee) in ("DAG", "dag")

    here, there = assigned(taken), assigned(other)
    switched_off = any(
        is_none(name, here)
        and not is_none(name, there)
        and (name in there or worth_preferring(scope.names.get(name, NONE)))
        for name in here | there
    )
    return switched_off or any(isinstance(each, ast.Raise) for each in taken) or any(map(makes_a_dag, left_out.called))
