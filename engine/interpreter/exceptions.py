"""Statements that raise, catch and clean up: raise, try and with."""

import ast
import builtins
from abc import ABC
from collections.abc import Callable

from dagwhen.engine.interpreter.branches import Jump, Raised
from dagwhen.engine.interpreter.host import Host
from dagwhen.engine.interpreter.library.stdlib import Suppress
from dagwhen.engine.interpreter.loops import Loops
from dagwhen.engine.interpreter.merging import Choice, Odds
from dagwhen.engine.interpreter.objects import Class, Instance, native_of, truth
from dagwhen.engine.interpreter.stores import Moment, Scope
from dagwhen.engine.interpreter.syntax import last_name, walk
from dagwhen.engine.interpreter.values import ABSENT, NONE, Guess, Library, Spot, Unknown, Value, derived, unknown

_MAYBE_MORE = "?"  # Among an exception's kinds: it has bases that cannot be seen.

_Handler = tuple[Callable[[], Value], Callable[[], None]]  # What it catches, and its body.


class Handling(Loops, ABC):
    def __init__(self, host: Host) -> None:
        super().__init__(host)
        self._handled: list[Raised] = []

    def run_raise(self, node: ast.Raise, scope: Scope) -> None:
        at = Spot(node, scope.file)
        if node.exc is None:
            raise self._handled[-1] if self._handled else Raised((), at)
        if isinstance(node.exc, ast.Call):
            for each in (*node.exc.args, *(keyword.value for keyword in node.exc.keywords)):
                self.evaluate(each, scope)
        kind = self.evaluate(node.exc.func if isinstance(node.exc, ast.Call) else node.exc, scope)
        raise Raised(_kinds(kind.data), at)

    def run_try(self, node: ast.Try | ast.TryStar, scope: Scope) -> None:
        def handler(each: ast.ExceptHandler) -> _Handler:
            def body() -> None:
                if each.name:
                    self.assign(ast.Name(each.name), unknown(Spot(each, scope.file)), scope)
                self.run(each.body, scope)

            caught = Value(Library("builtins.BaseException"))
            return (lambda: self.evaluate(each.type, scope) if each.type else caught), body

        def tried() -> None:
            outer, self.expected = self.expected, _expected(node)
            try:
                self.run(node.body, scope)
            finally:
                self.expected = outer

        def guarded() -> None:
            handlers = [handler(each) for each in node.handlers]
            self._catching(tried, handlers, lambda: self.run(node.orelse, scope), Spot(node, scope.file))

        if node.finalbody:
            self.finishing(guarded, lambda _: self.run(node.finalbody, scope))
        else:
            guarded()

    def _catching(
        self, body: Callable[[], None], handlers: list[_Handler], otherwise: Callable[[], None], at: Spot
    ) -> None:
        if not handlers:
            body()
            return

        ends: list[Moment] = []

        def tried() -> None:
            error = None
            self.trying += 1
            try:
                body()
            except Raised as raised:
                error = raised
            finally:
                self.trying -= 1
                ends.append(self.journal.mark())
            if error is None:
                otherwise()
            else:
                self.resting_on(error.guesses, error.at, lambda: self._handle(error, handlers, at))

        def failed() -> None:
            self.join(ends[0], Choice(at, firm=True))  # It may have got any part of the way.
            self._handle(Raised((), at), handlers, at)

        # Anything in the body that is not modelled may raise.
        guess = (Guess("Took the {} to raise nothing.", at),)
        unlikely = Choice(at, NONE, Odds.UNLIKELY, guess, True, "it is made only if the {} raises")
        self.fork(Choice(at, NONE, Odds.LIKELY, guess, firm=True), tried, failed, unlikely)

    def _handle(self, error: Raised, handlers: list[_Handler], at: Spot) -> None:
        if not handlers:
            raise error
        caught, body = handlers[0]

        def handle() -> None:
            self._handled.append(error)
            try:
                body()
            finally:
                self._handled.pop()

        verdict = _catches(caught().data, error.kinds)
        test = unknown(at) if verdict is None else Value(verdict)
        self.branch(test, at, handle, lambda: self._handle(error, handlers[1:], at), firm=True)

    def run_with(self, node: ast.With | ast.AsyncWith, scope: Scope, index: int = 0) -> None:
        item = node.items[index]
        manager, at = self.evaluate(item.context_expr, scope), Spot(item.context_expr, scope.file)
        native = native_of(manager)

        def block(entered: Value) -> None:
            if item.optional_vars:
                self.assign(item.optional_vars, entered, scope)
            if index + 1 < len(node.items):
                self.run_with(node, scope, index + 1)
            elif not (native and native.takes_over(self, node.body, scope)):
                self.run(node.body, scope)

        self._within(manager, block, at, scope)

    def _within(self, manager: Value, block: Callable[[Value], None], at: Spot, scope: Scope) -> None:
        data, native = manager.data, native_of(manager)
        if isinstance(data, Suppress):
            self._catching(lambda: block(NONE), [(lambda: data.kinds, lambda: None)], lambda: None, at)
        elif isinstance(data, Instance) and data.cls.find("__enter__").data is not ABSENT:

            def own(_: Value = NONE) -> None:
                self._within_object(manager, block, at, scope)

            if not (native and native.within(self, manager, own, at)):
                own()
        elif type(data) is Unknown and data.options:
            self.each_option(manager, at, lambda option: self._within(option, block, at, scope))
        elif not (native and native.within(self, manager, block, at)):
            self.spoil((manager,), at, scope, "__enter__")
            self.finishing(lambda: block(derived(at, manager)), lambda _: self.spoil((manager,), at, scope, "__exit__"))

    def _within_object(self, manager: Value, block: Callable[[Value], None], at: Spot, scope: Scope) -> None:
        def special(name: str, *args: Value) -> Value:
            if manager.data.cls.find(name).data is ABSENT:
                return NONE
            return self.call_method(manager, name, args, at, scope)

        def leave(jump: Jump | None) -> None:
            swallows = special("__exit__", *[unknown(at) if isinstance(jump, Raised) else NONE] * 3)
            if isinstance(jump, Raised) and truth(swallows)[0] is True:
                raise Jump(leave)

        entered = special("__enter__")
        self.land(leave, lambda: self.finishing(lambda: block(entered), leave))


def _expected(node: ast.Try | ast.TryStar) -> list[str]:
    """What its handlers name and do not raise again. Any such handler around imports alone is there for them."""
    kept = [each for each in node.handlers if not any(isinstance(inner, ast.Raise) for inner in each.body)]
    named = [last_name(inner) for each in kept if each.type for inner in walk([each.type])]
    only_imports = kept and all(isinstance(each, ast.Import | ast.ImportFrom) for each in node.body)
    return [*named, "ImportError"] if only_imports or "ModuleNotFoundError" in named else named


def _kinds(data: object) -> tuple[str, ...]:
    if isinstance(data, Class):
        return (*(each.name for each in data.mro), *(kind for base in data.outside_bases for kind in _kinds(base)))
    if not isinstance(data, Library):
        return ()
    if data.path.startswith("builtins.") and isinstance(real := getattr(builtins, data.name, None), type):
        return tuple(each.__name__ for each in real.__mro__)
    return (data.name, _MAYBE_MORE, "Exception", "BaseException")


def _catches(caught: object, kinds: tuple[str, ...]) -> bool | None:
    if isinstance(caught, tuple):
        verdicts = [_catches(each.data, kinds) for each in caught]
        return True if any(verdicts) else None if None in verdicts else False
    if not (own := _kinds(caught)):
        return None
    if own[0] in (kinds or ("Exception", "BaseException")):
        return True
    return None if not kinds or _MAYBE_MORE in kinds else False
