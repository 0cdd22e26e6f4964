"""Follows both sides of a condition that cannot be decided, and merges their effects afterwards."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from dagwhen.engine.interpreter.merging import (
    BranchCondition,
    Likelihood,
    became_less_known,
    merge_states,
    merge_values,
)
from dagwhen.engine.interpreter.mutables import Checkpoint, Mutable
from dagwhen.engine.interpreter.objects import truth
from dagwhen.engine.interpreter.values import NONE, Assumptions, SourceNode, TooComplex, Unknown, Value

if TYPE_CHECKING:
    from dagwhen.engine.interpreter.interpreter import Interpreter

_MAX_ROUNDS = 8

BranchBody = Callable[[], object]
"""The code of one branch. Its result counts only if it is a Value."""


def _as_value(outcome: object) -> Value:
    return outcome if type(outcome) is Value else NONE


class Jump(Exception):
    """A return, break or continue, unwinding to `target`."""

    def __init__(self, target: object, value: Value = NONE) -> None:
        self.target = target
        self.value = value


class RaisedException(Jump):
    """An exception raised by the interpreted code. `class_names` are those of its class and its bases."""

    def __init__(
        self, class_names: tuple[str, ...], at: SourceNode, value: Value = NONE, assumptions: Assumptions = ()
    ) -> None:
        super().__init__(None, value)
        self.class_names = class_names
        self.at = at
        self.assumptions = assumptions

    def __str__(self) -> str:
        return f"{self.at} raises {self.class_names[0] if self.class_names else 'an error'}"


class PendingJump(NamedTuple):
    """A branch that has jumped. It is merged back in when the other branches reach its target."""

    target: object
    value: Value
    checkpoint: Checkpoint
    condition: BranchCondition


class Branches:
    """The part of the interpreter that follows and merges branches."""

    def __init__(self, interpreter: Interpreter) -> None:
        self.interpreter = interpreter
        self.open_conditions: list[BranchCondition] = []  # Those of the branches being followed, outermost first.
        self.pending_jumps: list[PendingJump] = []
        self.is_budgeted = False  # `within_budget` is running.

    @property
    def is_conditional(self) -> bool:
        """Whether Python might not reach the code that is being followed."""
        return bool(self.open_conditions or self.pending_jumps)

    @property
    def doubtful_depth(self) -> int:
        """How many conditions must hold for Python to reach this code, other than those that are assumed to."""
        return sum(each.likelihood is not Likelihood.LIKELY for each in self.conditions()) if self.is_conditional else 0

    def within_budget(self, steps: int, body: BranchBody) -> bool:
        """Follow the body if it takes at most this many steps. Otherwise undo its effects and return False."""
        outer, undo_log, created, waiting = (
            self.interpreter.step_limit,
            self.interpreter.undo_log,
            len(self.interpreter.recorded),
            self.pending_jumps.copy(),
        )
        if self.is_budgeted:
            body()
            return True
        self._drop_unneeded_history()
        open_checkpoints, start = undo_log.open_checkpoints, undo_log.mark()
        undo_log.open_checkpoints += 1
        self.interpreter.step_limit, self.is_budgeted = min(outer, self.interpreter.steps + steps), True
        try:
            body()
        except (TooComplex, RecursionError):
            self.interpreter.step_limit, self.pending_jumps, undo_log.open_checkpoints = (
                outer,
                waiting,
                open_checkpoints + 1,
            )
            del self.interpreter.recorded[created:]
            self._rewind(start)
            return False
        finally:
            self.interpreter.step_limit, self.is_budgeted = outer, False
            undo_log.open_checkpoints -= 1
        return True

    def conditions(self) -> list[BranchCondition]:
        """The conditions that must hold for Python to reach the code that is being followed."""
        return [*self.open_conditions, *(each.condition.opposite for each in self.pending_jumps)]

    def branch(
        self, test: Value, at: SourceNode, then: BranchBody, otherwise: BranchBody | None, *, strict: bool = False
    ) -> Value:
        """Follow the branch that the test selects, or both branches if the test is unknown or assumed."""
        verdict, test = truth(test)
        if verdict is None:
            return self.fork(BranchCondition(at, test, strict=strict), then, otherwise)
        if not test.assumptions or all(each.is_about_files for each in test.assumptions):
            body = then if verdict else otherwise
            return self.under_assumptions((), at, body).assuming(test.assumptions) if body else NONE
        likelihood = Likelihood.LIKELY if verdict else Likelihood.UNLIKELY
        return self.fork(BranchCondition(at, test, likelihood, test.assumptions, strict), then, otherwise)

    def fork(
        self,
        condition: BranchCondition,
        chosen: BranchBody,
        other: BranchBody | None = None,
        otherwise: BranchCondition | None = None,
    ) -> Value:
        """Follow both branches from the same state, and merge the results.

        `otherwise` is the second one's condition.
        """
        undo_log, otherwise = self.interpreter.undo_log, otherwise or condition.opposite
        self._drop_unneeded_history()
        undo_log.open_checkpoints += 1
        try:
            start, first_waiting = undo_log.mark(), len(self.pending_jumps)
            first = self._follow_branch(condition, chosen)
            if isinstance(first, RaisedException) and condition.strict and condition.likelihood is Likelihood.LIKELY:
                raise first
            end, arrived = undo_log.mark(), self.pending_jumps[first_waiting:]
            del self.pending_jumps[first_waiting:]
            self._rewind(start)
            second = self._follow_branch(otherwise, other) if other else NONE
            later = self.pending_jumps[first_waiting:]
            # If one branch raises, the other is the only way on, so its jumps gain no condition.
            if not isinstance(second, RaisedException):
                arrived = [each._replace(condition=each.condition.combined_with(condition)) for each in arrived]
            if not isinstance(first, RaisedException):
                later = [each._replace(condition=each.condition.combined_with(otherwise)) for each in later]
            self.pending_jumps[first_waiting:] = [*arrived, *later]
            return self._join_branches(condition, first, end, second)
        finally:
            undo_log.open_checkpoints -= 1

    def _drop_unneeded_history(self) -> None:
        if not self.interpreter.undo_log.open_checkpoints:
            self.interpreter.undo_log.saved_states.clear()

    def _follow_branch(self, condition: BranchCondition, body: BranchBody) -> Value | Jump:
        self.open_conditions.append(condition)
        count = len(self.interpreter.recorded)
        try:
            return _as_value(body())
        except Jump as jump:
            if isinstance(jump, RaisedException) and not self.interpreter.try_depth and not self.pending_jumps:
                self.interpreter.fails_after |= dict.fromkeys(self.interpreter.recorded[count:], jump)
            return jump
        finally:
            self.open_conditions.pop()

    def _join_branches(
        self, condition: BranchCondition, first: Value | Jump, end: Checkpoint, second: Value | Jump
    ) -> Value:
        if isinstance(first, Value) and isinstance(second, Value):
            self.join(end, condition)
            return merge_values(first, second, condition)
        if isinstance(first, Value) or (isinstance(second, RaisedException) and not isinstance(first, RaisedException)):
            assert isinstance(second, Jump)
            self._defer_jump(second, self.interpreter.undo_log.mark(), condition.opposite)
            self._rewind(end)
            left = first
        else:
            if (
                isinstance(first, RaisedException)
                and isinstance(second, RaisedException)
                and first.class_names != second.class_names
            ):
                second.class_names = ()
            self._defer_jump(first, end, condition)
            left = second
        if isinstance(left, Jump):
            raise left
        return left

    def _defer_jump(self, jump: Jump, checkpoint: Checkpoint, condition: BranchCondition) -> None:
        if not isinstance(jump, RaisedException):
            self.pending_jumps.append(PendingJump(jump.target, jump.value, checkpoint, condition))
            self.interpreter.undo_log.open_checkpoints += 1

    def catch_jumps(self, target: object, body: BranchBody) -> Value:
        """Follow the body, and merge in every branch that jumps to `target`."""
        count = len(self.pending_jumps)
        try:
            outcome: Value | Jump = _as_value(body())
        except Jump as jump:
            outcome = jump.value if jump.target is target else jump
        if len(self.pending_jumps) > count:
            outcome = self._join_jumps(target, outcome)
        if isinstance(outcome, Jump):
            raise outcome
        return outcome

    def _join_jumps(self, target: object, outcome: Value | Jump) -> Value | Jump:
        arrivals = [each for each in self.pending_jumps if each.target is target]
        if not arrivals:
            return outcome
        self.pending_jumps = [each for each in self.pending_jumps if each.target is not target]
        count = len(arrivals)
        if isinstance(outcome, Jump):
            leaving = arrivals[0].condition.opposite
            for each in arrivals[1:]:
                leaving = leaving.combined_with(each.condition.opposite)
            self._defer_jump(outcome, self.interpreter.undo_log.mark(), leaving)
            last = arrivals.pop()
            self._rewind(last.checkpoint)
            outcome = last.value
        for each in reversed(arrivals):
            self.join(each.checkpoint, each.condition)
            outcome = merge_values(each.value, outcome, each.condition)
        self.interpreter.undo_log.open_checkpoints -= count
        return outcome

    def with_finally(self, body: BranchBody, last: Callable[[Jump | None], object]) -> None:
        """Follow `last` on every way out of the body, like a `finally` block."""
        before = {id(each.checkpoint) for each in self.pending_jumps}
        try:
            body()
            jump = None
        except Jump as error:
            jump = error
        left = [each for each in self.pending_jumps if id(each.checkpoint) not in before]
        for each in reversed(left):
            self.join(each.checkpoint, each.condition)
        last(jump)
        if left:
            now = self.interpreter.undo_log.mark()
            self.pending_jumps = [
                each if id(each.checkpoint) in before else each._replace(checkpoint=now) for each in self.pending_jumps
            ]
        if jump:
            raise jump

    def repeat(self, condition: BranchCondition, body: BranchBody) -> None:
        """Follow code that runs an unknown number of times, until another round would make nothing more unknown."""
        self._drop_unneeded_history()
        self.interpreter.undo_log.open_checkpoints += 1
        try:
            entered = self.interpreter.undo_log.mark()
            count = len(self.interpreter.recorded)
            for number in range(_MAX_ROUNDS):
                del self.interpreter.recorded[count:]
                start = self.interpreter.undo_log.mark()
                self.fork(condition._replace(strict=True, repeats=True), body)
                changed = self.interpreter.undo_log.changed_since(start)
                # Each round may create an object for the next to change. Two rounds have shown what becomes of those.
                if number >= 2:
                    changed = {store: state for store, state in changed.items() if store.created_in < entered.epoch}
                if not any(became_less_known(store, state) for store, state in changed.items()):
                    return
            raise TooComplex
        finally:
            self.interpreter.undo_log.open_checkpoints -= 1

    def under_assumptions(self, assumptions: Assumptions, at: SourceNode, body: BranchBody) -> Value:
        """Follow code whose effects depend on the assumptions being right."""
        if not assumptions:
            return _as_value(body())
        return self.fork(BranchCondition(at, NONE, Likelihood.LIKELY, assumptions, strict=True), body).assuming(
            assumptions
        )

    def for_each_option(self, value: Value, at: SourceNode, action: Callable[[Value], Value | None]) -> Value:
        """Follow the action once for each value that an unknown may be, and merge the results."""
        data: Unknown = value.data
        condition = BranchCondition(data.at or at, data.cause or NONE)

        def among(options: tuple[Value, ...]) -> Value | None:
            first = options[0].assuming(value.assumptions)
            return (
                self.fork(condition, lambda: action(first), lambda: among(options[1:]))
                if options[1:]
                else action(first)
            )

        return among(data.options) or NONE

    def _changes_since(self, checkpoint: Checkpoint) -> dict[Mutable, Any]:
        self.interpreter.spend(4 + (len(self.interpreter.undo_log.saved_states) - checkpoint.position) // 4)
        return self.interpreter.undo_log.changed_since(checkpoint)

    def _rewind(self, checkpoint: Checkpoint) -> None:
        for store, state in self._changes_since(checkpoint).items():
            self.interpreter.before_change(store)
            store.restore(state)

    def join(self, checkpoint: Checkpoint, condition: BranchCondition) -> None:
        changed = self._changes_since(checkpoint)
        self.interpreter.undo_log.mark()
        for store, state in changed.items():
            self.interpreter.spend(store.size // 8)
            self.interpreter.before_change(store)
            merge_states(store, state, condition)
