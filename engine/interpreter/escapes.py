"""What happens to values that are handed to code which the interpreter cannot see."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from typing import TYPE_CHECKING

from dagwhen.engine.interpreter import containers
from dagwhen.engine.interpreter.host import Call, ModelledObject
from dagwhen.engine.interpreter.merging import BranchCondition
from dagwhen.engine.interpreter.mutables import DictValue, ListValue, Scope
from dagwhen.engine.interpreter.objects import (
    ClassValue,
    DescriptorValue,
    EnumMember,
    FunctionValue,
    InstanceValue,
    LazyIterable,
    ModuleValue,
    PartialValue,
    contents,
    modelled_object,
)
from dagwhen.engine.interpreter.reachable import Reachable, reachable_from
from dagwhen.engine.interpreter.values import SourceNode, Unknown, Value, escapable, unknown

if TYPE_CHECKING:
    from dagwhen.engine.interpreter.interpreter import Interpreter

_STEPS_PER_CALLBACK = 3_000
_WASTED_STEPS_ALLOWED = 15_000  # After this many steps on callbacks that were too long, only small ones are followed.


class Escapes:
    """The part of the interpreter that accounts for what unknown code may do."""

    def __init__(self, interpreter: Interpreter) -> None:
        self.interpreter = interpreter
        self.in_progress: set[ast.AST] = set()  # The callbacks that are being followed with unknown arguments.
        self._wasted_steps = 0

    def escape(self, values: Iterable[Value], at: SourceNode, scope: Scope, method: str = "") -> None:
        if not (pending := list(escapable(values))):
            return
        seen: set[int] = set()
        callables: list[Value] = []
        why, anything = unknown(at, "may change it"), unknown(at, "gives it a value that cannot be seen", pending)
        while pending:
            if id(data := (value := pending.pop()).data) in seen:
                continue
            seen.add(id(data))
            self.interpreter.spend(2)
            if method and _has_method(data, method):
                callables.append(self.interpreter.attributes.get(value, method, at, scope))
            if isinstance(data, Unknown):
                pending += data.may_contain
            elif isinstance(data, FunctionValue | PartialValue | LazyIterable):
                callables.append(value)
            elif modelled := modelled_object(value):
                modelled.escape(self.interpreter, at)
                pending += escapable(modelled.contents())
            elif isinstance(data, Scope):
                containers.invalidate(self.interpreter, data, why, at)
            elif isinstance(data, InstanceValue) and (data.cls.frozen or isinstance(data, EnumMember)):
                pending += escapable(data.attributes.entries.values())
            else:
                pending += escapable(contents(value))
                if isinstance(data, DictValue | ListValue):
                    containers.invalidate(self.interpreter, data, why, at)
        for each in callables:
            self._call_with_unknown_arguments(
                Call(self.interpreter, each, (), DictValue(self.interpreter.undo_log), at, scope), anything
            )

    def _call_with_unknown_arguments(self, call: Call, anything: Value) -> None:
        """Follow a callback, which unknown code may call any number of times with any arguments."""
        callee, at, scope = call.callee, call.at, call.scope
        inner = callee.data
        while isinstance(inner, PartialValue):
            inner = inner.callee.data
        mark = inner.node if isinstance(inner, FunctionValue) else at.node
        if mark in self.in_progress:
            return

        def once() -> None:
            if isinstance(callee.data, LazyIterable):
                self.interpreter.loops.iterate(callee, lambda member: self.escape((member,), at, scope), at, scope)
            else:
                self.escape((self.interpreter.calls.invoke(call.with_unknown_arguments(callee, anything)),), at, scope)

        active, self.interpreter.calls.active = (
            self.interpreter.calls.active,
            [each for each in self.interpreter.calls.active if each.function is not inner],
        )
        self.in_progress.add(mark)
        condition = BranchCondition(at, problem="it is made by code that only {} can call")
        try:
            allowed = min(_STEPS_PER_CALLBACK, max(_WASTED_STEPS_ALLOWED - self._wasted_steps, 200))
            if not self.interpreter.branches.within_budget(
                allowed, lambda: self.interpreter.branches.repeat(condition, once)
            ):
                self._wasted_steps += allowed
                self.invalidate_reachable(reachable_from(callee), call, unknown(at, "may change it"))
        finally:
            self.in_progress.discard(mark)
            self.interpreter.calls.active = active

    def invalidate_reachable(self, found: Reachable, call: Call, why: Value) -> None:
        """For code that is too long to follow, invalidate everything that it could change."""
        pending, seen = [*found.values, call.callee], set()
        while pending:
            if id(data := (value := pending.pop()).data) not in seen and not isinstance(data, EnumMember | Scope):
                seen.add(id(data))
                pending += escapable(contents(value))
                if type(data) in (DictValue, ListValue):
                    containers.invalidate(self.interpreter, data, why, call.at)
        for scope in found.scopes:
            for name in found.assigned_attributes & scope.entries.keys() if scope.kind == "class" else ():
                self.interpreter.write(scope, name, why)
            for outer in {scope.enclosing, scope.top}:
                for name in found.assigned_globals & outer.entries.keys():
                    self.interpreter.write(outer, name, why)
        self.interpreter.host.note_unfollowed_call(call, found.external_paths)


def _has_method(data: object, name: str) -> bool:
    owner = data.cls if isinstance(data, InstanceValue) else data
    if isinstance(owner, ModuleValue):
        return not owner.scope.lacks(name)
    return isinstance(owner, ClassValue) and isinstance(
        owner.find(name).data, FunctionValue | DescriptorValue | ModelledObject
    )


def possible_receivers(callee: Value, name: str) -> list[Value]:
    """The objects that an unknown callee may be a method of, among those whose class defines this name."""
    contained = [inner for each in callee.data.may_contain for inner in (each, *contents(each))]
    return [each for each in contained if _has_method(each.data, name)]
