"""Calls functions: binds the arguments, follows the project's own code, and passes other calls to a model."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from dateutil.relativedelta import weekday

from dagwhen.engine.interpreter import containers
from dagwhen.engine.interpreter.escapes import possible_receivers
from dagwhen.engine.interpreter.host import Call, Visitor
from dagwhen.engine.interpreter.library import stdlib
from dagwhen.engine.interpreter.library.safe_calls import apply_call
from dagwhen.engine.interpreter.mutables import DictValue, ListValue, Scope
from dagwhen.engine.interpreter.objects import (
    CallFrame,
    ClassValue,
    DescriptorValue,
    FunctionNode,
    FunctionValue,
    InstanceValue,
    LazyIterable,
    PartialValue,
    modelled_object,
)
from dagwhen.engine.interpreter.reachable import reachable_from
from dagwhen.engine.interpreter.syntax import is_generator, last_name, local_names
from dagwhen.engine.interpreter.values import (
    ABSENT,
    NONE,
    UNMODELLED,
    ExternalName,
    SourceNode,
    TooComplex,
    Unknown,
    Value,
    unknown,
    unknown_from,
)

if TYPE_CHECKING:
    from dagwhen.engine.interpreter.interpreter import Interpreter

_MAX_CALL_DEPTH = 24
_MAX_CONDITIONAL_RECURSIONS = 2


class _ActiveCall(NamedTuple):
    """A function that is being followed, and the branches that were open when it was entered."""

    function: FunctionValue
    open_conditions: int
    doubtful_conditions: int


class Calls:
    """The part of the interpreter that makes calls."""

    def __init__(self, interpreter: Interpreter) -> None:
        self.interpreter = interpreter
        self.active: list[_ActiveCall] = []

    def make_function(self, node: FunctionNode, scope: Scope) -> Value:
        signature, defaults = node.args, {}
        if signature.defaults:
            named = [*signature.posonlyargs, *signature.args][-len(signature.defaults) :]
            defaults = {
                a.arg: self.interpreter.expressions.evaluate(b, scope)
                for a, b in zip(named, signature.defaults, strict=True)
            }
        for parameter, default in zip(signature.kwonlyargs, signature.kw_defaults, strict=True):
            if default:
                defaults[parameter.arg] = self.interpreter.expressions.evaluate(default, scope)
        return Value(FunctionValue(node, scope.enclosing, defaults, DictValue(self.interpreter.undo_log)))

    def evaluate_call(self, node: ast.Call, scope: Scope) -> Value:
        callee, at = self.interpreter.expressions.evaluate(node.func, scope), SourceNode(node, scope.file)
        members = (
            self.interpreter.expressions.evaluate_items(node.args, scope)
            if ast.Starred in map(type, node.args)
            else None
        )
        args = (
            members.items
            if members
            else [self.interpreter.expressions.evaluate(each, scope) for each in node.args]
            if node.args
            else []
        )
        kwargs = DictValue(self.interpreter.undo_log)
        named = {}
        for each in node.keywords:
            if each.arg:
                named[each.arg] = self.interpreter.expressions.evaluate(each.value, scope)
            else:
                containers.update(
                    self.interpreter,
                    kwargs,
                    self.interpreter.expressions.evaluate(each.value, scope),
                    SourceNode(each.value, scope.file),
                    scope,
                )
        if not kwargs.entries and not kwargs.uncertain:
            kwargs.entries = named
        elif kwargs.entries.keys() & named:  # A keyword cannot be given both by name and in `**`.
            return self.interpreter.fail(TypeError, at, containers.shape_assumptions(Value(kwargs)))
        else:
            for name, value in named.items():
                self.interpreter.write(kwargs, name, value)
        call = Call(self.interpreter, callee, args, kwargs, at, scope)
        if members and members.uncertainty:
            sure = next(index for index, each in enumerate(node.args) if isinstance(each, ast.Starred))
            call.args, call.unknown_args = (
                members.items[:sure],
                unknown_from(at, members.uncertainty, *members.items[sure:]),
            )
        elif members and members.assumptions:
            call.callee = callee.assuming(members.assumptions)
        return self.invoke(call)

    def invoke(self, call: Call) -> Value:
        self.interpreter.spend(3)
        if assumptions := call.callee.assumptions:
            return self.interpreter.branches.under_assumptions(
                assumptions, call.at, lambda: self.invoke(call.forwarded_to(Value(call.callee.data)))
            )
        result: Value | None = None
        match data := call.callee.data:
            case FunctionValue():
                return self.call_function(call)
            case ExternalName():
                if data.path.endswith(".__init__") and call.args and isinstance(call.args[0].data, InstanceValue):
                    return self.interpreter.classes.initialise_external_base(call)
                result = stdlib.call_external(call) or self.interpreter.host.call(call)
            case PartialValue():
                return self.invoke(self._apply_partial(data, call))
            case ClassValue():
                return self.interpreter.classes.instantiate(call)
            case InstanceValue() if data.cls.find("__call__").data is not ABSENT:
                return self.invoke(
                    call.forwarded_to(self.interpreter.attributes.get(call.callee, "__call__", call.at, call.scope))
                )
            case DescriptorValue() if data.kind == "staticmethod":
                return self.invoke(call.forwarded_to(data.function))
            case Unknown() if data.options:
                return self.interpreter.branches.for_each_option(
                    call.callee, call.at, lambda option: self.invoke(call.forwarded_to(option))
                )
            case Unknown():
                result = self.interpreter.host.call(call)
            case weekday():
                return apply_call(data.__call__, call)
            case None | str() | int() | ListValue() | tuple():
                return self.interpreter.fail(TypeError, call.at)
            case _ if modelled := modelled_object(call.callee):
                result = modelled.call(call)
        return result or self.unmodelled(call)

    def call_with(self, callee: Value, args: Sequence[Value], at: SourceNode, scope: Scope) -> Value:
        return self.invoke(Call(self.interpreter, callee, args, DictValue(self.interpreter.undo_log), at, scope))

    def call_method(self, owner: Value, name: str, args: Sequence[Value], at: SourceNode, scope: Scope) -> Value:
        return self.call_with(self.interpreter.attributes.get(owner, name, at, scope), args, at, scope)

    def _apply_partial(self, given: PartialValue, call: Call) -> Call:
        whole = call.forwarded_to(given.callee, *given.args)
        if given.kwargs:
            whole.kwargs = DictValue(self.interpreter.undo_log)
            for part in (given.kwargs, call.kwargs):
                containers.update(self.interpreter, whole.kwargs, Value(part), call.at, call.scope)
        return whole

    def unmodelled(self, call: Call) -> Value:
        """A call with no model: its arguments escape, and its result is unknown."""
        node, callee = call.at.node, call.callee
        name = last_name(node.func) if isinstance(node, ast.Call) else call.name
        if not stdlib.is_read_only(call.path, name):
            self.interpreter.escapes.escape((callee, *call.inputs), call.at, call.scope, name)
        elif callbacks := stdlib.callbacks_of(call):
            self.interpreter.escapes.escape(callbacks, call.at, call.scope)
        elif isinstance(callee.data, Unknown):
            self.interpreter.escapes.escape(possible_receivers(callee, name), call.at, call.scope, name)
        if isinstance(callee.data, Unknown):
            return unknown_from(call.at, callee, *call.inputs)
        return unknown(call.at, UNMODELLED, (callee, *call.inputs))

    def call_function(self, call: Call) -> Value:
        function: FunctionValue = call.callee.data
        node, branches = function.node, self.interpreter.branches
        earlier = [each for each in self.active if each.function is function]
        levels = {branches.doubtful_depth, *(each.doubtful_conditions for each in earlier)} if earlier else ()
        is_callback = node in self.interpreter.escapes.in_progress
        if earlier and (is_callback or len(levels) > _MAX_CONDITIONAL_RECURSIONS + 1):
            return self._too_deep(call)
        # Recursion from a loop of unknown length, as over nested data that is not known, multiplies at each level.
        if earlier and any(each.repeats for each in branches.open_conditions[earlier[-1].open_conditions :]):
            why = unknown(call.at, "calls itself on data that is not known", call.inputs)
            self.interpreter.escapes.escape(call.inputs, call.at, call.scope)
            self.interpreter.escapes.invalidate_reachable(reachable_from(call.callee), call, why)
            return why
        if len(self.active) > _MAX_CALL_DEPTH:
            if len(self.active) > 2 * _MAX_CALL_DEPTH:
                raise TooComplex
            if earlier:
                return self._too_deep(call)
        scope = Scope(self.interpreter.undo_log, function.scope.file, function.scope, "call")
        if (names := bind_arguments(function, call)) is None:
            return self.interpreter.fail(TypeError, call.at, call.kwargs.assumptions)
        scope.entries, scope.frame = (
            names,
            CallFrame(function, call.args[0] if call.args else call.unknown_args or NONE),
        )
        scope.local_names = local_names(node)
        self.interpreter.entered_functions.add((scope.file, node.lineno))
        if type(node) is ast.AsyncFunctionDef and not is_callback:
            return unknown(call.at, may_contain=(call.callee, *call.inputs))
        if not is_callback and function.scope.top.has_yield and is_generator(node):

            def produce(interpreter: Interpreter, visit: Visitor) -> None:
                interpreter.calls._run_generator(function, scope, call.at, visit)

            return Value(LazyIterable(self.interpreter.undo_log, produce, *call.inputs))
        return self._enter(function, scope, call.at)

    def _enter(self, function: FunctionValue, scope: Scope, at: SourceNode) -> Value:
        node = function.node
        branches = self.interpreter.branches
        self.active.append(_ActiveCall(function, len(branches.open_conditions), branches.doubtful_depth))
        self.interpreter.call_stack.append(at)
        try:
            if isinstance(node, ast.Lambda):
                return self.interpreter.expressions.evaluate(node.body, scope)
            return self.interpreter.branches.catch_jumps(
                scope.frame, lambda: self.interpreter.statements.run(node.body, scope)
            )
        finally:
            self.active.pop()
            self.interpreter.call_stack.pop()

    def _run_generator(self, function: FunctionValue, scope: Scope, at: SourceNode, visit: Visitor) -> None:
        outer = self.interpreter.call_stack.copy()

        def on_yield(member: Value) -> None:
            inner, self.interpreter.call_stack = self.interpreter.call_stack, outer.copy()
            try:
                visit(member)
            finally:
                self.interpreter.call_stack = inner

        scope.frame.on_yield = on_yield
        self._enter(function, scope, at)

    def _too_deep(self, call: Call) -> Value:
        self.interpreter.escapes.escape((call.callee, *call.inputs), call.at, call.scope)
        return unknown(call.at, "calls too deeply", call.inputs)


def parameters(function: FunctionValue) -> list[str]:
    """The parameters that can be passed by name."""
    return [each.arg for each in (*function.node.args.args, *function.node.args.kwonlyargs)]


def bind_arguments(function: FunctionValue, call: Call) -> dict[str, Value] | None:
    """The value of each parameter, or None if Python would raise TypeError."""
    signature, kwargs = function.node.args, call.kwargs
    positional = [each.arg for each in (*signature.posonlyargs, *signature.args)]
    unnamed = positional[: len(signature.posonlyargs)]  # A keyword with one of these names goes into `**kwargs`.
    names = dict(zip(positional, call.args, strict=False))
    extra, rest = call.args[len(positional) :], kwargs.entries.copy()
    call.interpreter.steps += len(positional) + len(rest)
    is_plain = call.has_known_arguments
    for name in positional[len(names) :] + [each.arg for each in signature.kwonlyargs]:
        if name not in unnamed and (given := rest.pop(name, None)):
            names[name] = given if is_plain else given.assuming(kwargs.assumptions)
        elif found := function.defaults.get(name) if is_plain else _missing_argument(name, function, call, positional):
            names[name] = found
        else:
            return None
    is_refused = rest and (not signature.kwarg or (rest.keys() & names).difference(unnamed))
    if is_refused or (extra and not signature.vararg):
        return None
    if signature.kwarg:
        remaining = DictValue(call.interpreter.undo_log, rest)
        remaining.uncertain = {
            key: maybe_value for key, maybe_value in kwargs.uncertain.items() if key not in names or key in unnamed
        }
        remaining.assumptions = kwargs.assumptions
        names[signature.kwarg.arg] = Value(remaining)
    if signature.vararg:
        names[signature.vararg.arg] = (
            unknown_from(call.at, call.unknown_args, *extra) if call.unknown_args else Value((*extra,))
        )
    return names


def _missing_argument(name: str, function: FunctionValue, call: Call, positional: list[str]) -> Value | None:
    default, maybe_value = function.defaults.get(name), call.kwargs.get(name)
    depth = [
        each
        for each in (call.unknown_args if name in positional else None, maybe_value)
        if each and each.data is not ABSENT
    ]
    if depth:
        return unknown_from(call.at, *depth, *([default] if default else []))
    return default and default.assuming(maybe_value.assumptions)
