"""Gives up on a loop or a block that takes too many steps, so that the rest of the file can still be followed."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from dagwhen.engine import limits
from dagwhen.engine.interpreter.branches import Jump
from dagwhen.engine.interpreter.host import Call, ModelledObject
from dagwhen.engine.interpreter.merging import BranchCondition
from dagwhen.engine.interpreter.mutables import DictValue, Scope
from dagwhen.engine.interpreter.objects import modelled_object
from dagwhen.engine.interpreter.reachable import reachable_from
from dagwhen.engine.interpreter.syntax import walk
from dagwhen.engine.interpreter.values import NONE, SourceNode, TooComplex, Value, unknown

if TYPE_CHECKING:
    from dagwhen.engine.interpreter.interpreter import Interpreter

_EXTENSIONS = 10  # After giving up, the file gets this share of its limit again, at most this many times.
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
_LOOPS = (ast.For, ast.AsyncFor, ast.While)


class StepBudget:
    """The part of the interpreter that decides which code to give up on."""

    def __init__(self, interpreter: Interpreter) -> None:
        self.interpreter = interpreter
        self.abandoned: dict[ast.AST, SourceNode] = {}  # It is not tried again.
        self._extensions_left = 0

    def allow_extensions(self) -> None:
        self._extensions_left = _EXTENSIONS

    def follow(
        self, body: Callable[[], object], code: Sequence[ast.stmt], at: SourceNode, scope: Scope, callee: Value = NONE
    ) -> None:
        """`body` runs `code`, or calls `callee`. If that is too complex, all that it could change becomes unknown."""
        interpreter, branches = self.interpreter, self.interpreter.branches
        steps, recorded, jumps = interpreter.steps, len(interpreter.recorded), len(branches.pending_jumps)
        if at.node not in self.abandoned:
            try:
                body()
                return
            except (TooComplex, RecursionError):
                if branches.is_budgeted or _jumps_out(code) or not self._may_go_on(steps, scope):
                    raise
            del branches.pending_jumps[jumps:]
            self.abandoned[at.node] = at
        cut_short = [each for each in interpreter.recorded[recorded:] if isinstance(each, ModelledObject)]
        self._give_up(code, Call(interpreter, callee, (), DictValue(interpreter.undo_log), at, scope), cut_short)

    def _may_go_on(self, started_at: int, scope: Scope) -> bool:
        interpreter, extension = self.interpreter, limits.MAX_STEPS_PER_FILE // _EXTENSIONS
        if interpreter.steps <= interpreter.step_limit:
            return True  # It nests too deeply, or is a loop whose effects do not settle.
        # A short loop that happens to be running when the steps run out is not to blame.
        if interpreter.steps - started_at < extension // 4 or not self._extensions_left:
            return False
        self._extensions_left -= 1
        interpreter.allow_steps(extension)
        return True

    def _give_up(self, code: Sequence[ast.stmt], call: Call, cut_short: list[ModelledObject]) -> None:
        interpreter, at, scope = self.interpreter, call.at, call.scope
        found = reachable_from(call.callee, code, scope)
        interpreter.spend(len(found.values) + len(found.scopes))
        why = unknown(at, f"is too complex to follow in {limits.MAX_STEPS_PER_FILE:,} steps", found.values)
        interpreter.escapes.invalidate_reachable(found, call, why)
        for each in (*cut_short, *filter(None, map(modelled_object, found.values))):
            each.escape(interpreter, at)
        nodes = list(walk(code, (*_FUNCTIONS, ast.ClassDef)))
        for name in filter(None, map(_name_bound_by, nodes)):
            interpreter.statements.bind(name, why, scope)
        if scope.frame and any(isinstance(each, ast.Return) for each in nodes):

            def leave() -> None:
                raise Jump(scope.frame, why)

            interpreter.branches.fork(BranchCondition(at, why, strict=True), leave)


def _jumps_out(code: Sequence[ast.stmt]) -> bool:
    """Then the enclosing loop must be given up on too."""
    yields = any(isinstance(each, ast.Yield | ast.YieldFrom) for each in walk(code, _FUNCTIONS))
    return yields or any(isinstance(each, ast.Break | ast.Continue) for each in walk(code, (*_FUNCTIONS, *_LOOPS)))


def _name_bound_by(node: ast.AST) -> str | None:
    if isinstance(node, ast.Name):
        return None if isinstance(node.ctx, ast.Load) else node.id
    if isinstance(node, ast.alias):
        return node.asname or node.name.partition(".")[0]
    return getattr(node, "name", None)
