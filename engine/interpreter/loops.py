"""Iterates over values, and runs `for` and `while` loops."""

from __future__ import annotations

import ast
from functools import partial
from typing import TYPE_CHECKING

from dagwhen.engine.interpreter import containers
from dagwhen.engine.interpreter.branches import Jump
from dagwhen.engine.interpreter.host import Visitor
from dagwhen.engine.interpreter.library.container_methods import visit_entries
from dagwhen.engine.interpreter.library.safe_calls import MAX_LENGTH
from dagwhen.engine.interpreter.merging import BranchCondition
from dagwhen.engine.interpreter.mutables import DictValue, ListValue, Scope
from dagwhen.engine.interpreter.objects import ClassValue, InstanceValue, LazyIterable, truth
from dagwhen.engine.interpreter.values import (
    ABSENT,
    TRUE,
    Assumption,
    SourceNode,
    Unknown,
    Value,
    combined_assumptions,
    unknown,
    unknown_from,
)

if TYPE_CHECKING:
    from dagwhen.engine.interpreter.interpreter import Interpreter

_MAX_WHILE_ITERATIONS = 5_000


class LoopTarget:
    """The jump target of a loop's `break`. Its `continue` goes to `continue_target`."""

    def __init__(self) -> None:
        self.continue_target = object()


class Loops:
    """The part of the interpreter that iterates."""

    def __init__(self, interpreter: Interpreter) -> None:
        self.interpreter = interpreter
        self._loops: dict[Scope, list[LoopTarget]] = {}

    def iterate(self, iterable: Value, visit: Visitor, at: SourceNode, scope: Scope) -> None:
        def counted(member: Value) -> None:
            self.interpreter.spend(2)
            visit(member)

        iterable = containers.as_dict_if_mapping(self.interpreter, iterable, at)
        if type(data := iterable.data) is Unknown and data.options:
            self.interpreter.branches.for_each_option(
                iterable, at, lambda option: self.iterate(option, visit, at, scope)
            )
        elif type(data) in (DictValue, Scope):
            visit_entries(self.interpreter, iterable, lambda key, _: counted(key), at)
        elif isinstance(data, InstanceValue) and data.cls.find("__iter__").data is not ABSENT:
            members = self.interpreter.calls.call_method(iterable, "__iter__", (), at, scope)
            if isinstance(members.data, InstanceValue):
                self.interpreter.escapes.escape((members,), at, scope, "__next__")
                members = unknown_from(at, members)
            self.iterate(members, visit, at, scope)
        else:
            assumptions = containers.shape_assumptions(iterable) if type(data) is ListValue else iterable.assumptions
            # An empty default stands in for whatever the deployment has.
            if assumptions and isinstance(data, ListValue | tuple | str) and truth(iterable)[0] is False:
                self._iterate_unknown([unknown(at)], unknown(at), counted, at)
                return
            # A set's order changes from one process to the next.
            unordered = type(data) is ListValue and data.is_set and data.size > 1
            order = (Assumption("Took the order of {} not to matter.", at),) if unordered else ()
            every = partial(self._iterate_known, iterable, lambda each: counted(each.assuming(assumptions)), at)
            self.interpreter.branches.under_assumptions(combined_assumptions(assumptions, order), at, every)

    def collect(self, iterable: Value, at: SourceNode, scope: Scope) -> ListValue:
        """The items of an iterable, as a new list."""
        found = ListValue(self.interpreter.undo_log)
        if type(data := iterable.data) is ListValue and not data.is_set:
            found.restore(data.state())
            found.assumptions = iterable.assuming(data.assumptions).assumptions
        elif type(data) is tuple:
            found.items, found.assumptions = list(data), iterable.assumptions
        else:
            self.iterate(iterable, lambda member: self.interpreter.append(found, member), at, scope)
        self.interpreter.spend(found.size // 8)
        return found

    def _iterate_known(self, iterable: Value, visit: Visitor, at: SourceNode) -> None:
        match data := iterable.data:
            case ListValue():
                index = 0
                while not data.uncertainty and index < data.size:
                    visit(data.items[index])
                    index += 1
                if data.uncertainty:
                    self._iterate_unknown(data.items.copy(), data.uncertainty, visit, at)
            case LazyIterable():
                self._consume(data, visit, at)
            case str() | range() if len(data[: MAX_LENGTH + 1]) <= MAX_LENGTH:
                for each in data:
                    visit(Value(each))
            case ClassValue() if data.members is not None:
                for member in data.members:
                    visit(member)
            case _ if (items := containers.known_items(iterable)) is not None:
                for member in items:
                    visit(member)
            case None | int():
                self.interpreter.fail(TypeError, at, iterable.assumptions)
            case _:
                member = unknown_from(at, iterable)
                self._iterate_unknown([member], member, visit, at)

    def _iterate_unknown(self, members: list[Value], uncertainty: Value, visit: Visitor, at: SourceNode) -> None:
        condition = BranchCondition(at, uncertainty, strict=True)

        def some() -> None:
            for member in members:
                self.interpreter.branches.fork(condition, partial(visit, member))

        self.interpreter.branches.repeat(condition, partial(visit, members[0]) if len(members) == 1 else some)

    def _consume(self, lazy: LazyIterable, visit: Visitor, at: SourceNode) -> None:
        used = lazy.entries["used"]
        if lazy.is_view:
            lazy.produce(self.interpreter, visit)
        elif used.data is False:
            self.interpreter.write(lazy, "used", unknown(at, "has been partly used up"))
            self.interpreter.branches.under_assumptions(
                used.assumptions, at, lambda: lazy.produce(self.interpreter, visit)
            )
            self.interpreter.write(lazy, "used", TRUE)
        elif used.data is not True or used.assumptions:
            condition = BranchCondition(at, used, problem="it is made by {}, which has been partly used up")
            self.interpreter.write(lazy, "used", TRUE)  # Marked first, so that an iterator which consumes itself ends.
            self.interpreter.branches.repeat(
                condition, lambda: lazy.produce(self.interpreter, lambda each: self._visit_maybe(each, used, visit, at))
            )
            self.interpreter.write(lazy, "used", used)

    def _visit_maybe(self, member: Value, uncertainty: Value, visit: Visitor, at: SourceNode) -> None:
        self._iterate_unknown([unknown_from(at, uncertainty, member)], uncertainty, visit, at)

    def run_for(self, node: ast.For | ast.AsyncFor, scope: Scope) -> None:
        over, loop = self.interpreter.expressions.evaluate(node.iter, scope), LoopTarget()

        def iteration(member: Value) -> None:
            self.interpreter.statements.assign(node.target, member, scope)
            self._run_body(loop, node.body, scope)

        def whole() -> None:
            self.iterate(over, iteration, SourceNode(node.iter, scope.file), scope)
            self.interpreter.statements.run(node.orelse, scope)

        self.interpreter.branches.catch_jumps(loop, whole)

    def run_while(self, node: ast.While, scope: Scope) -> None:
        at, loop = SourceNode(node.test, scope.file), LoopTarget()

        def iteration() -> None:
            self._run_body(loop, node.body, scope)

        def whole() -> None:
            waiting = len(self.interpreter.branches.pending_jumps)
            for _ in range(_MAX_WHILE_ITERATIONS):
                verdict, test = truth(self.interpreter.expressions.evaluate(node.test, scope))
                if verdict is None or test.assumptions or len(self.interpreter.branches.pending_jumps) > waiting + 2:
                    break
                if not verdict:
                    self.interpreter.statements.run(node.orelse, scope)
                    return
                iteration()

            def again() -> None:
                iteration()
                self.interpreter.expressions.evaluate(node.test, scope)

            self.interpreter.branches.repeat(BranchCondition(at, test), again)
            self.interpreter.statements.run(node.orelse, scope)

        self.interpreter.branches.catch_jumps(loop, whole)

    def _run_body(self, loop: LoopTarget, body: list[ast.stmt], scope: Scope) -> None:
        loops = self._loops.setdefault(scope, [])
        loops.append(loop)
        try:
            self.interpreter.branches.catch_jumps(
                loop.continue_target, lambda: self.interpreter.statements.run(body, scope)
            )
        finally:
            loops.pop()
            if not loops:
                del self._loops[scope]

    def run_jump(self, node: ast.Break | ast.Continue, scope: Scope) -> None:
        if loops := self._loops.get(scope):
            raise Jump(loops[-1] if isinstance(node, ast.Break) else loops[-1].continue_target)
        self.interpreter.fail(SyntaxError, SourceNode(node, scope.file))
