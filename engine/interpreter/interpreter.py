"""The `Interpreter`: the state of one file's run, and the parts that do the work. See docs/interpreter.md."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

from dagwhen.engine import limits
from dagwhen.engine.interpreter.attributes import Attributes
from dagwhen.engine.interpreter.branches import Branches, RaisedException
from dagwhen.engine.interpreter.calls import Calls
from dagwhen.engine.interpreter.classes import Classes
from dagwhen.engine.interpreter.escapes import Escapes
from dagwhen.engine.interpreter.exceptions import Exceptions
from dagwhen.engine.interpreter.expressions import Expressions
from dagwhen.engine.interpreter.host import LibraryHost
from dagwhen.engine.interpreter.imports import Imports
from dagwhen.engine.interpreter.library import safe_calls
from dagwhen.engine.interpreter.loops import Loops
from dagwhen.engine.interpreter.module_finder import ModuleFinder
from dagwhen.engine.interpreter.mutables import DictValue, ListValue, Mutable, UndoLog
from dagwhen.engine.interpreter.objects import ModuleValue
from dagwhen.engine.interpreter.operators import Operators
from dagwhen.engine.interpreter.statements import Statements
from dagwhen.engine.interpreter.step_budget import StepBudget
from dagwhen.engine.interpreter.values import (
    ABSENT,
    Assumptions,
    SourceNode,
    TooComplex,
    Unknown,
    Value,
    combined_assumptions,
)

_MAX_ALTERNATIVES = 64


class Interpreter:
    """Follows one file as Python would import it, together with the project's modules that it imports."""

    main: ModuleValue  # The file itself, once `run_file` has started.

    def __init__(self, host: LibraryHost, modules: ModuleFinder) -> None:
        self.host = host
        self.modules = modules
        self.undo_log = UndoLog()
        self.steps = 0
        self.step_limit = limits.MAX_STEPS_PER_FILE
        self.call_stack: list[SourceNode] = []  # The calls that are being followed, outermost first.
        self.try_depth = 0
        self.expected_errors: list[str] = []  # The exceptions that the enclosing `try` handles and does not re-raise.

        # What the run has found.
        self.recorded: list[Any] = []  # The objects that the host has recorded, in order.
        self.failure: RaisedException | None = None  # The exception that stops the file from being imported.
        self.fails_after: dict[Any, RaisedException] = {}  # Recorded objects on a branch that goes on to raise.
        self.entered_functions: set[tuple[str, int]] = set()  # By file and line.
        self.unknown_globals: list[tuple[SourceNode, Value]] = []  # Unknown values that were stored in globals().

        self.statements = Statements(self)
        self.loops = Loops(self)
        self.exceptions = Exceptions(self)
        self.imports = Imports(self)
        self.expressions = Expressions(self)
        self.operators = Operators(self)
        self.attributes = Attributes(self)
        self.calls = Calls(self)
        self.classes = Classes(self)
        self.branches = Branches(self)
        self.step_budget = StepBudget(self)
        self.escapes = Escapes(self)

        self._changes_to_modules: dict[Mutable, Any] = {}  # What `close` has undone.

    def run_file(self, file: str) -> ModuleValue:
        """Raises InputError if the file is not Python, and TooComplex or RecursionError if it is over a limit."""
        tree, content = self.modules.parsed(file)
        self.main = self.imports.start_main_module(file, content)
        self.step_budget.allow_extensions()
        for statement in tree.body:
            try:
                self.statements.run_or_give_up([statement], statement, self.main.scope)
            except RaisedException as raised:
                self.failure = self.failure or raised
        return self.main

    def close(self) -> None:
        """Undo this file's changes to imported modules, which are cached for the next file."""
        self._changes_to_modules = {store: store.state() for store in self.undo_log.foreign_changes}
        self.undo_log.undo_foreign_changes()

    @contextmanager
    def after_import(self, host: LibraryHost) -> Iterator["Interpreter"]:
        """A new interpreter for calling a function later, in a process that has imported this file."""
        later = Interpreter(host, self.modules)
        later.imports.continue_from(self.imports)
        with self.modules.lock, self.modules.boundary.enforced():
            try:
                for store, state in self._changes_to_modules.items():
                    later.before_change(store)
                    store.restore(state)
                yield later
            finally:
                later.undo_log.undo_foreign_changes()

    @contextmanager
    def isolated(self, at: SourceNode) -> Iterator[UndoLog]:
        """Run an imported module apart from its importer's branches, `try` blocks and calls.

        The result is cached, so it must not depend on which file was the first to import the module.
        """
        outer = (self.undo_log, self.call_stack, self.try_depth, self.expected_errors, self.failure)
        outer_parts = (self.branches, self.calls, self.escapes)
        is_budgeted, steps_left = self.branches.is_budgeted, self.step_limit - self.steps
        self.undo_log, self.call_stack = UndoLog(), [*self.call_stack, at]
        self.try_depth, self.expected_errors, self.failure = 0, [], None
        self.branches, self.calls, self.escapes = Branches(self), Calls(self), Escapes(self)
        if is_budgeted:  # A module is never left half run, so a callback's small budget does not apply to it.
            self.step_limit = max(limits.MAX_STEPS_PER_FILE, self.step_limit)
        try:
            yield self.undo_log
        finally:
            changes = self.undo_log.foreign_changes
            self.undo_log, self.call_stack, self.try_depth, self.expected_errors, self.failure = outer
            self.branches, self.calls, self.escapes = outer_parts
            if is_budgeted:
                self.allow_steps(steps_left)
            self.undo_log.mark()
            for store, state in changes.items():
                self.undo_log.record(store, state)

    @contextmanager
    def raising_errors(self) -> Iterator[None]:
        """Make errors propagate as they do inside `try`, so that they do not fail the whole file."""
        self.try_depth += 1
        try:
            yield
        finally:
            self.try_depth -= 1

    @property
    def environment(self) -> DictValue:
        """The environment variables that the code itself has set."""
        return self.modules.environment

    def getenv(self, name: Value, at: SourceNode) -> Value:
        """An environment variable that the code or the deployment sets. Otherwise MISSING."""
        found = self.environment.get(name.data if isinstance(name.data, str) else None)
        if found.data is ABSENT and isinstance(name.data, str) and (given := self.host.getenv(name.data, at)):
            return given.assuming(combined_assumptions(found.assumptions, name.assumptions))
        return found

    def allow_steps(self, steps: int) -> None:
        self.step_limit = self.steps + steps

    def spend(self, steps: int) -> None:
        self.steps += steps
        if self.steps > self.step_limit:
            raise TooComplex

    def before_change(self, store: Mutable) -> None:
        """Must be called before any change to a list, dict or scope, so that the change can be undone."""
        if store.saved_in != self.undo_log.epoch:
            self.steps += self.undo_log.save(store)

    def write(self, store: DictValue, key: Hashable, value: Value) -> None:
        self.before_change(store)
        store.entries[key] = value
        if store.uncertain and key in store.uncertain:
            store.uncertain = {other: entry for other, entry in store.uncertain.items() if other != key}

    def append(self, store: ListValue, value: Value) -> None:
        self.before_change(store)
        store.items.append(value)

    def protect_alternatives(self, owner: Value) -> None:
        """`owner` is about to be changed. If an assumption chose it, the other candidates now depend on that."""
        pending = list(owner.parts) if owner.assumptions else []
        for other in islice(pending, _MAX_ALTERNATIVES):
            store = getattr(other.data, "attributes", other.data)
            if other.data is not owner.data and isinstance(store, Mutable):
                self.before_change(store)
                store.assumptions = combined_assumptions(store.assumptions, owner.assumptions)
            pending += other.parts if other.assumptions else ()

    def wrap(self, data: Any) -> Value:
        """Ordinary Python data as a `Value`."""
        return safe_calls.wrap(self, data)

    def fail(self, error: type[BaseException], at: SourceNode, assumptions: Assumptions = ()) -> Value:
        """Python raises `error` here, provided that the assumptions are right."""
        raised = RaisedException(tuple(each.__name__ for each in error.__mro__), at, assumptions=assumptions)
        if self.try_depth or (not assumptions and self.branches.is_conditional):
            raise raised
        if assumptions:
            why = f"{{}} raises {error.__name__} with the values that were assumed"
            return Value(Unknown(why, at), assumptions)
        # Carry on, so that the DAGs which this error hides from Airflow can be reported by name.
        self.failure = self.failure or raised
        return Value(Unknown(f"raises {error.__name__}", at, fails=True))
