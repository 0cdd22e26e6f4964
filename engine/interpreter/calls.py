"""Calls: those that can be followed, and what is lost by those that cannot."""

import ast
from abc import ABC, abstractmethod
from collections.abc import Iterable

from dateutil.relativedelta import weekday

from dagwhen.engine.interpreter import containers
from dagwhen.engine.interpreter.attributes import Attributes
from dagwhen.engine.interpreter.host import BodyTaker, Call, Host, Machine, Native, Visit
from dagwhen.engine.interpreter.library import stdlib
from dagwhen.engine.interpreter.library.safe_calls import apply_call
from dagwhen.engine.interpreter.merging import Choice
from dagwhen.engine.interpreter.objects import (
    Class,
    Definition,
    Descriptor,
    Frame,
    Function,
    Instance,
    Lazy,
    Member,
    Module,
    Partial,
    contents,
    native_of,
)
from dagwhen.engine.interpreter.reachable import reach_of
from dagwhen.engine.interpreter.stores import Dict, List, Scope
from dagwhen.engine.interpreter.syntax import is_generator, last_name, local_names
from dagwhen.engine.interpreter.values import (
    ABSENT,
    NONE,
    UNMODELLED,
    Library,
    Spot,
    TooComplex,
    Unknown,
    Value,
    derived,
    holdable,
    unknown,
)

_DEEPEST_CALL = 24
_DOUBTFUL_RECURSIONS = 2
_STEPS_A_BLIND_CALL = 3_000
_STEPS_ON_BLIND_CALLS = 15_000  # After so many have come to nothing, only small functions are followed.


class Calls(Attributes, ABC):
    def __init__(self, host: Host) -> None:
        super().__init__(host)
        self.entered: set[tuple[str, int]] = set()  # The functions that were followed, by file and line.
        self._active: list[tuple[Function, int]] = []  # With how many conditions each was entered under.
        self._blind: set[ast.AST] = set()
        self._steps_lost = 0

    @abstractmethod
    def instantiate(self, call: Call) -> Value: ...

    @abstractmethod
    def initialise_by_name(self, call: Call) -> Value:
        """A library's Base.__init__(self, ...), which is super().__init__(...) spelt out."""

    def function(self, node: Definition, scope: Scope) -> Value:
        signature, defaults = node.args, {}
        if signature.defaults:
            named = [*signature.posonlyargs, *signature.args][-len(signature.defaults) :]
            defaults = {a.arg: self.evaluate(b, scope) for a, b in zip(named, signature.defaults, strict=True)}
        for parameter, default in zip(signature.kwonlyargs, signature.kw_defaults, strict=True):
            if default:
                defaults[parameter.arg] = self.evaluate(default, scope)
        return Value(Function(node, scope.enclosing, defaults, Dict(self.journal)))

    def evaluate_call(self, node: ast.Call, scope: Scope) -> Value:
        callee, at = self.evaluate(node.func, scope), Spot(node, scope.file)
        members = self.members(node.args, scope) if ast.Starred in map(type, node.args) else None
        args = members.items if members else [self.evaluate(each, scope) for each in node.args] if node.args else []
        kwargs = Dict(self.journal)
        spelt = {}
        for each in node.keywords:
            if each.arg:
                spelt[each.arg] = self.evaluate(each.value, scope)
            else:
                containers.update(self, kwargs, self.evaluate(each.value, scope), Spot(each.value, scope.file), scope)
        if not kwargs.slots and not kwargs.gaps:
            kwargs.slots = spelt
        elif kwargs.slots.keys() & spelt:  # A keyword that is spelt out cannot also be in a `**`.
            return self.fail(TypeError, at, containers.all_guesses(Value(kwargs)))
        else:
            for name, value in spelt.items():
                self.write(kwargs, name, value)
        call = Call(self, callee, args, kwargs, at, scope)
        if members and members.doubt:
            sure = next(index for index, each in enumerate(node.args) if isinstance(each, ast.Starred))
            call.args, call.more_args = members.items[:sure], derived(at, members.doubt, *members.items[sure:])
        elif members and members.guesses:
            call.callee = callee.given(members.guesses)
        return self.call(call)

    def call(self, call: Call) -> Value:
        self.spend(3)
        if guesses := call.callee.guesses:
            return self.resting_on(guesses, call.at, lambda: self.call(call.passed_to(Value(call.callee.data))))
        result: Value | None = None
        match data := call.callee.data:
            case Function():
                return self.call_function(call)
            case Library():
                if data.path.endswith(".__init__") and call.args and isinstance(call.args[0].data, Instance):
                    return self.initialise_by_name(call)
                result = stdlib.call(call) or self.host.call(call)
            case Partial():
                return self.call(self._completed(data, call))
            case Class():
                return self.instantiate(call)
            case Instance() if data.cls.find("__call__").data is not ABSENT:
                return self.call(call.passed_to(self.attribute(call.callee, "__call__", call.at, call.scope)))
            case Descriptor() if data.kind == "staticmethod":
                return self.call(call.passed_to(data.function))
            case Unknown() if data.options:
                return self.each_option(call.callee, call.at, lambda option: self.call(call.passed_to(option)))
            case Unknown():
                result = self.host.call(call)
            case weekday():
                return apply_call(data.__call__, call)
            case None | str() | int() | List() | tuple():
                return self.fail(TypeError, call.at)
            case _ if native := native_of(call.callee):
                result = native.call(call)
        return result or self.unfollowed(call)

    def _completed(self, given: Partial, call: Call) -> Call:
        whole = call.passed_to(given.callee, *given.args)
        if given.kwargs:
            whole.kwargs = Dict(self.journal)
            for part in (given.kwargs, call.kwargs):
                containers.update(self, whole.kwargs, Value(part), call.at, call.scope)
        return whole

    def unfollowed(self, call: Call) -> Value:
        """What is left of a call that is not modelled."""
        node, callee = call.at.node, call.callee
        name = last_name(node.func) if isinstance(node, ast.Call) else call.name
        if not stdlib.only_reads(call.path, name):
            self.spoil((callee, *call.inputs), call.at, call.scope, name)
        elif callbacks := stdlib.callbacks_of(call):
            self.spoil(callbacks, call.at, call.scope)
        elif isinstance(callee.data, Unknown):
            self.spoil(_with_method(callee, name), call.at, call.scope, name)
        if isinstance(callee.data, Unknown):
            return derived(call.at, callee, *call.inputs)
        return unknown(call.at, UNMODELLED, (callee, *call.inputs))

    def call_function(self, call: Call, takes_over: BodyTaker | None = None) -> Value:
        function: Function = call.callee.data
        node, doubts = function.node, len(self.forks) + len(self.waiting)
        earlier = [count for each, count in self._active if each is function]
        blind = node in self._blind
        if earlier and (blind or len({*earlier, doubts}) > _DOUBTFUL_RECURSIONS + 1):
            return self._too_deep(call)
        if len(self._active) > _DEEPEST_CALL:
            if len(self._active) > 2 * _DEEPEST_CALL:
                raise TooComplex
            if earlier:
                return self._too_deep(call)
        scope = Scope(self.journal, function.scope.file, function.scope, "call")
        if (names := bind(function, call)) is None:
            return self.fail(TypeError, call.at, call.kwargs.guesses)
        scope.slots, scope.frame = names, Frame(function, call.args[0] if call.args else call.more_args or NONE)
        scope.own = local_names(node)
        self.entered.add((scope.file, node.lineno))
        if type(node) is ast.AsyncFunctionDef and not blind:
            return unknown(call.at, holds=(call.callee, *call.inputs))
        if not blind and is_generator(node, function.scope):

            def produce(machine: Machine, visit: Visit) -> None:
                assert isinstance(machine, Calls)
                machine._generate(function, scope, call.at, visit)

            return Value(Lazy(self.journal, produce, *call.inputs))
        if takes_over and not isinstance(node, ast.Lambda) and takes_over(self, node.body, scope):
            return NONE
        return self._enter(function, scope, call.at)

    def _enter(self, function: Function, scope: Scope, at: Spot) -> Value:
        node = function.node
        self._active.append((function, len(self.forks) + len(self.waiting)))
        self.callers.append(at)
        try:
            if isinstance(node, ast.Lambda):
                return self.evaluate(node.body, scope)
            return self.land(scope.frame, lambda: self.run(node.body, scope))
        finally:
            self._active.pop()
            self.callers.pop()

    def _generate(self, function: Function, scope: Scope, at: Spot, visit: Visit) -> None:
        outer = self.callers.copy()

        def on_yield(member: Value) -> None:
            inner, self.callers = self.callers, outer.copy()
            try:
                visit(member)
            finally:
                self.callers = inner

        scope.frame.on_yield = on_yield
        self._enter(function, scope, at)

    def _too_deep(self, call: Call) -> Value:
        self.spoil((call.callee, *call.inputs), call.at, call.scope)
        return unknown(call.at, "calls too deeply", call.inputs)

    def spoil(self, values: Iterable[Value], at: Spot, scope: Scope, method: str = "") -> None:
        if not (left := list(holdable(values))):
            return
        seen: set[int] = set()
        callables: list[Value] = []
        why, anything = unknown(at, "may change it"), unknown(at, "gives it a value that cannot be seen", left)
        while left:
            if id(data := (value := left.pop()).data) in seen:
                continue
            seen.add(id(data))
            self.spend(2)
            if method and _has_method(data, method):
                callables.append(self.attribute(value, method, at, scope))
            if isinstance(data, Function | Partial | Lazy):
                callables.append(value)
            elif native := native_of(value):
                native.escape(self, at)
                left += holdable(native.contents())
            elif isinstance(data, Scope):
                containers.blur(self, data, why, at)
            elif isinstance(data, Instance) and (data.cls.frozen or isinstance(data, Member)):
                left += holdable(data.attributes.slots.values())
            else:
                left += holdable(contents(value))
                if isinstance(data, Dict | List):
                    containers.blur(self, data, why, at)
        for each in callables:
            self._call_blindly(Call(self, each, (), Dict(self.journal), at, scope), anything)

    def _call_blindly(self, call: Call, anything: Value) -> None:
        """Follow a function that unseen code may call any number of times, with any arguments."""
        callee, at, scope = call.callee, call.at, call.scope
        inner = callee.data
        while isinstance(inner, Partial):
            inner = inner.callee.data
        mark = inner.node if isinstance(inner, Function) else at.node
        if mark in self._blind:
            return

        def once() -> None:
            if isinstance(callee.data, Lazy):
                self.iterate(callee, lambda member: self.spoil((member,), at, scope), at, scope)
            else:
                self.spoil((self.call(call.blind(callee, anything)),), at, scope)

        active, self._active = self._active, [each for each in self._active if each[0] is not inner]
        self._blind.add(mark)
        choice = Choice(at, problem="it is made by code that only {} can call")
        try:
            allowed = min(_STEPS_A_BLIND_CALL, max(_STEPS_ON_BLIND_CALLS - self._steps_lost, 200))
            if not self.attempt(allowed, lambda: self.repeat(choice, once)):
                self._steps_lost += allowed
                self._give_up_on(call)
        finally:
            self._blind.discard(mark)
            self._active = active

    def _give_up_on(self, call: Call) -> None:
        """Make unknown all that a function names, and all that those functions do that it names."""
        found, why = reach_of(call.callee, call.scope), unknown(call.at, "may change it")
        left, seen = [*found.values, call.callee], set()
        while left:
            if id(data := (value := left.pop()).data) not in seen and not isinstance(data, Member | Scope):
                seen.add(id(data))
                left += holdable(contents(value))
                if type(data) in (Dict, List):
                    containers.blur(self, data, why, call.at)
        for _, home in found.code:
            for name in [name for name in home.slots if home.kind == "class" and found.has_any({f".{name}"})]:
                self.write(home, name, why)
            for outer in {home.enclosing, home.top}:
                for name in [name for name in outer.slots if found.has_any({f"global {name}"})]:
                    self.write(outer, name, why)
        self.host.gave_up(call, found.libraries)


def _has_method(data: object, name: str) -> bool:
    owner = data.cls if isinstance(data, Instance) else data
    if isinstance(owner, Module):
        return not owner.scope.lacks(name)
    return isinstance(owner, Class) and isinstance(owner.find(name).data, Function | Descriptor | Native)


def _with_method(callee: Value, name: str) -> list[Value]:
    """The objects that it may be a method of, if the project defines one of that name."""
    held = [inner for each in callee.data.holds for inner in (each, *contents(each))]
    return [each for each in held if _has_method(each.data, name)]


def parameters(function: Function) -> list[str]:
    """Those that can be given by name."""
    return [each.arg for each in (*function.node.args.args, *function.node.args.kwonlyargs)]


def bind(function: Function, call: Call) -> dict[str, Value] | None:
    """None where Python would raise TypeError."""
    signature, kwargs = function.node.args, call.kwargs
    positional = [each.arg for each in (*signature.posonlyargs, *signature.args)]
    unnamed = positional[: len(signature.posonlyargs)]  # A keyword with such a name goes to the `**`.
    names = dict(zip(positional, call.args, strict=False))
    extra, rest = call.args[len(positional) :], kwargs.slots.copy()
    call.machine.steps += len(positional) + len(rest)
    is_plain = call.is_plain
    for name in positional[len(names) :] + [each.arg for each in signature.kwonlyargs]:
        if name not in unnamed and (given := rest.pop(name, None)):
            names[name] = given if is_plain else given.given(kwargs.guesses)
        elif found := function.defaults.get(name) if is_plain else _left_out(name, function, call, positional):
            names[name] = found
        else:
            return None
    is_refused = rest and (not signature.kwarg or (rest.keys() & names).difference(unnamed))
    if is_refused or (extra and not signature.vararg):
        return None
    if signature.kwarg:
        remaining = Dict(call.machine.journal, rest)
        remaining.gaps = {key: gap for key, gap in kwargs.gaps.items() if key not in names or key in unnamed}
        remaining.guesses = kwargs.guesses
        names[signature.kwarg.arg] = Value(remaining)
    if signature.vararg:
        names[signature.vararg.arg] = derived(call.at, call.more_args, *extra) if call.more_args else Value((*extra,))
    return names


def _left_out(name: str, function: Function, call: Call, positional: list[str]) -> Value | None:
    default, gap = function.defaults.get(name), call.kwargs.get(name)
    doubts = [
        each for each in (call.more_args if name in positional else None, gap) if each and each.data is not ABSENT
    ]
    if doubts:
        return derived(call.at, *doubts, *([default] if default else []))
    return default and default.given(gap.guesses)
