"""Runs `raise`, `try` and `with` statements."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Callable
from typing import TYPE_CHECKING

from dagwhen.engine.interpreter.branches import Jump, RaisedException
from dagwhen.engine.interpreter.library.stdlib import SuppressedExceptions
from dagwhen.engine.interpreter.merging import BranchCondition, Likelihood
from dagwhen.engine.interpreter.mutables import Checkpoint, Scope
from dagwhen.engine.interpreter.objects import ClassValue, InstanceValue, modelled_object, truth
from dagwhen.engine.interpreter.syntax import last_name, walk
from dagwhen.engine.interpreter.values import (
    ABSENT,
    NONE,
    Assumption,
    ExternalName,
    SourceNode,
    Unknown,
    Value,
    unknown,
    unknown_from,
)

if TYPE_CHECKING:
    from dagwhen.engine.interpreter.interpreter import Interpreter

_UNKNOWN_BASES = "?"  # Among an exception's class names, this marks bases that are outside the project.

_Handler = tuple[Callable[[], Value], Callable[[], None]]  # The exception class that it catches, and its body.


class Exceptions:
    """The part of the interpreter that runs `raise`, `try` and `with`."""

    def __init__(self, interpreter: Interpreter) -> None:
        self.interpreter = interpreter
        self._handled: list[RaisedException] = []

    def run_raise(self, node: ast.Raise, scope: Scope) -> None:
        at = SourceNode(node, scope.file)
        if node.exc is None:
            raise self._handled[-1] if self._handled else RaisedException((), at)
        if isinstance(node.exc, ast.Call):
            for each in (*node.exc.args, *(keyword.value for keyword in node.exc.keywords)):
                self.interpreter.expressions.evaluate(each, scope)
        kind = self.interpreter.expressions.evaluate(
            node.exc.func if isinstance(node.exc, ast.Call) else node.exc, scope
        )
        raise RaisedException(_exception_names(kind.data), at)

    def run_try(self, node: ast.Try | ast.TryStar, scope: Scope) -> None:
        def handler(each: ast.ExceptHandler) -> _Handler:
            def body() -> None:
                if each.name:
                    self.interpreter.statements.assign(
                        ast.Name(each.name), unknown(SourceNode(each, scope.file)), scope
                    )
                self.interpreter.statements.run(each.body, scope)

            caught = Value(ExternalName("builtins.BaseException"))
            return (lambda: self.interpreter.expressions.evaluate(each.type, scope) if each.type else caught), body

        def tried() -> None:
            outer, self.interpreter.expected_errors = self.interpreter.expected_errors, _expected_errors(node)
            try:
                self.interpreter.statements.run(node.body, scope)
            finally:
                self.interpreter.expected_errors = outer

        def guarded() -> None:
            handlers = [handler(each) for each in node.handlers]
            self._try_except(
                tried,
                handlers,
                lambda: self.interpreter.statements.run(node.orelse, scope),
                SourceNode(node, scope.file),
            )

        if node.finalbody:
            self.interpreter.branches.with_finally(
                guarded, lambda _: self.interpreter.statements.run(node.finalbody, scope)
            )
        else:
            guarded()

    def _try_except(
        self, body: Callable[[], None], handlers: list[_Handler], otherwise: Callable[[], None], at: SourceNode
    ) -> None:
        if not handlers:
            body()
            return

        ends: list[Checkpoint] = []

        def tried() -> None:
            error = None
            self.interpreter.try_depth += 1
            try:
                body()
            except RaisedException as raised:
                error = raised
            finally:
                self.interpreter.try_depth -= 1
                ends.append(self.interpreter.undo_log.mark())
            if error is None:
                otherwise()
            else:
                self.interpreter.branches.under_assumptions(
                    error.assumptions, error.at, lambda: self._handle(error, handlers, at)
                )

        def failed() -> None:
            # Any part of the body may have run.
            self.interpreter.branches.join(ends[0], BranchCondition(at, strict=True))
            self._handle(RaisedException((), at), handlers, at)

        # Anything in the body that is not modelled may raise.
        assumption = (Assumption("Took the {} to raise nothing.", at),)
        unlikely = BranchCondition(at, NONE, Likelihood.UNLIKELY, assumption, True, "it is made only if the {} raises")
        self.interpreter.branches.fork(
            BranchCondition(at, NONE, Likelihood.LIKELY, assumption, strict=True), tried, failed, unlikely
        )

    def _handle(self, error: RaisedException, handlers: list[_Handler], at: SourceNode) -> None:
        if not handlers:
            raise error
        caught, body = handlers[0]

        def handle() -> None:
            self._handled.append(error)
            try:
                body()
            finally:
                self._handled.pop()

        verdict = _catches(caught().data, error.class_names)
        test = unknown(at) if verdict is None else Value(verdict)
        self.interpreter.branches.branch(test, at, handle, lambda: self._handle(error, handlers[1:], at), strict=True)

    def run_with(self, node: ast.With | ast.AsyncWith, scope: Scope, index: int = 0) -> None:
        item = node.items[index]
        manager, at = (
            self.interpreter.expressions.evaluate(item.context_expr, scope),
            SourceNode(item.context_expr, scope.file),
        )

        def block(entered: Value) -> None:
            if item.optional_vars:
                self.interpreter.statements.assign(item.optional_vars, entered, scope)
            if index + 1 < len(node.items):
                self.run_with(node, scope, index + 1)
            else:
                self.interpreter.statements.run_or_give_up(node.body, item.context_expr, scope)

        self._enter_context(manager, block, at, scope)

    def _enter_context(self, manager: Value, block: Callable[[Value], None], at: SourceNode, scope: Scope) -> None:
        data, modelled = manager.data, modelled_object(manager)
        if isinstance(data, SuppressedExceptions):
            self._try_except(lambda: block(NONE), [(lambda: data.class_names, lambda: None)], lambda: None, at)
        elif isinstance(data, InstanceValue) and data.cls.find("__enter__").data is not ABSENT:

            def own(_: Value = NONE) -> None:
                self._enter_own_context(manager, block, at, scope)

            if not (modelled and modelled.run_with_block(self.interpreter, manager, own, at)):
                own()
        elif type(data) is Unknown and data.options:
            self.interpreter.branches.for_each_option(
                manager, at, lambda option: self._enter_context(option, block, at, scope)
            )
        elif not (modelled and modelled.run_with_block(self.interpreter, manager, block, at)):
            self.interpreter.escapes.escape((manager,), at, scope, "__enter__")
            self.interpreter.branches.with_finally(
                lambda: block(unknown_from(at, manager)),
                lambda _: self.interpreter.escapes.escape((manager,), at, scope, "__exit__"),
            )

    def _enter_own_context(self, manager: Value, block: Callable[[Value], None], at: SourceNode, scope: Scope) -> None:
        def special(name: str, *args: Value) -> Value:
            if manager.data.cls.find(name).data is ABSENT:
                return NONE
            return self.interpreter.calls.call_method(manager, name, args, at, scope)

        def leave(jump: Jump | None) -> None:
            swallows = special("__exit__", *[unknown(at) if isinstance(jump, RaisedException) else NONE] * 3)
            if isinstance(jump, RaisedException) and truth(swallows)[0] is True:
                raise Jump(leave)

        entered = special("__enter__")
        self.interpreter.branches.catch_jumps(
            leave, lambda: self.interpreter.branches.with_finally(lambda: block(entered), leave)
        )


def _expected_errors(node: ast.Try | ast.TryStar) -> list[str]:
    """The exceptions that the handlers catch and do not re-raise.

    A `try` with only imports in it expects ImportError.
    """
    kept = [each for each in node.handlers if not any(isinstance(inner, ast.Raise) for inner in each.body)]
    named = [last_name(inner) for each in kept if each.type for inner in walk([each.type])]
    only_imports = kept and all(isinstance(each, ast.Import | ast.ImportFrom) for each in node.body)
    return [*named, "ImportError"] if only_imports or "ModuleNotFoundError" in named else named


def _exception_names(data: object) -> tuple[str, ...]:
    if isinstance(data, ClassValue):
        return (
            *(each.name for each in data.mro),
            *(kind for base in data.external_bases for kind in _exception_names(base)),
        )
    if not isinstance(data, ExternalName):
        return ()
    if data.path.startswith("builtins.") and isinstance(real := getattr(builtins, data.name, None), type):
        return tuple(each.__name__ for each in real.__mro__)
    return (data.name, _UNKNOWN_BASES, "Exception", "BaseException")


def _catches(caught: object, kinds: tuple[str, ...]) -> bool | None:
    if isinstance(caught, tuple):
        verdicts = [_catches(each.data, kinds) for each in caught]
        return True if any(verdicts) else None if None in verdicts else False
    if not (own := _exception_names(caught)):
        return None
    if own[0] in (kinds or ("Exception", "BaseException")):
        return True
    return None if not kinds or _UNKNOWN_BASES in kinds else False
