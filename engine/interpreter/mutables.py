"""Mutable values (lists, dicts and scopes), and the undo log that lets a change to them be reverted."""

import datetime as dt
import itertools
from collections.abc import Container, Hashable, Iterable, Mapping
from typing import Any, NamedTuple

from dagwhen.engine.interpreter.values import ABSENT, MISSING, Assumptions, Unknown, Value, unknown_from

ANY_KEY = object()
"""A key in `DictValue.uncertain` that stands for every key that is not listed."""

_NO_UNCERTAIN_ENTRIES: Mapping[Any, Value] = {}
_SETTING_TYPES = (str, int, float, type(None), dt.date, dt.timedelta)
_epochs = itertools.count(1)


class Checkpoint(NamedTuple):
    """A point in the undo log that the state can be rewound to."""

    position: int
    epoch: int


class UndoLog:
    """The earlier states of whatever one module changes as it runs."""

    def __init__(self) -> None:
        self.epoch = next(_epochs)
        self.open_checkpoints = 0  # While this is zero, the module's own changes will never be undone.
        self.saved_states: list[tuple[Mutable, Any]] = []
        # Other modules' objects, as they were before this module changed them.
        self.foreign_changes: dict[Mutable, Any] = {}
        self.changed_other_modules = False  # It has changed another module, other than through a cached import.

    def mark(self) -> Checkpoint:
        self.epoch = next(_epochs)
        return Checkpoint(len(self.saved_states), self.epoch)

    def save(self, store: "Mutable") -> int:
        """Save the store's state if it may be needed. Returns the cost in steps."""
        store.saved_in = self.epoch
        self.changed_other_modules |= store.owner is not self
        if not self.open_checkpoints and (store.owner is self or store in self.foreign_changes):
            return 0
        self.record(store, store.state())
        return store.size // 16

    def record(self, store: "Mutable", state: Any) -> None:
        if store.owner is not self:
            self.foreign_changes.setdefault(store, state)
        if self.open_checkpoints:
            self.saved_states.append((store, state))

    def changed_since(self, checkpoint: Checkpoint) -> dict["Mutable", Any]:
        """Each store that existed at the checkpoint and has changed since, with its state at the checkpoint."""
        return {
            store: state
            for store, state in reversed(self.saved_states[checkpoint.position :])
            if store.created_in < checkpoint.epoch or store.owner is not self
        }

    def undo_foreign_changes(self) -> None:
        for store, state in self.foreign_changes.items():
            store.restore(state)


class Mutable:
    """A value that the interpreted code can change. Its state can be saved and restored."""

    __slots__ = ("assumptions", "created_in", "owner", "saved_in")

    def __init__(self, undo_log: UndoLog) -> None:
        self.owner = undo_log
        self.created_in = self.saved_in = undo_log.epoch
        self.assumptions: Assumptions = ()  # Everything read from it depends on these.

    @property
    def size(self) -> int:
        raise NotImplementedError

    def state(self) -> Any:
        raise NotImplementedError

    def restore(self, state: Any) -> None:
        raise NotImplementedError


class ListState(NamedTuple):
    items: list[Value]
    uncertainty: Value | None
    assumptions: Assumptions


class ListValue(Mutable):
    """A list or a set. If `uncertainty` is set, each item may be present any number of times, in any order."""

    __slots__ = ("is_set", "items", "uncertainty")

    def __init__(self, undo_log: UndoLog, items: Iterable[Value] = (), *, is_set: bool = False) -> None:
        super().__init__(undo_log)
        self.items = list(items)
        self.uncertainty: Value | None = None
        self.is_set = is_set

    @property
    def size(self) -> int:
        return len(self.items)

    def state(self) -> ListState:
        return ListState(self.items.copy(), self.uncertainty, self.assumptions)

    def restore(self, state: ListState) -> None:
        self.items, self.uncertainty, self.assumptions = state.items.copy(), state.uncertainty, state.assumptions


class DictState(NamedTuple):
    entries: dict[Any, Value]
    uncertain: Mapping[Any, Value]
    assumptions: Assumptions


class DictValue(Mutable):
    """A dict. `entries` are certainly present. `uncertain` has keys that may be present, or are only assumed absent."""

    __slots__ = ("entries", "factory", "uncertain")

    def __init__(self, undo_log: UndoLog, entries: dict[Any, Value] | None = None) -> None:
        super().__init__(undo_log)
        self.entries = {} if entries is None else entries
        self.factory: Value | None = None  # For a defaultdict.
        self.uncertain = _NO_UNCERTAIN_ENTRIES  # Replaced rather than changed, so that saved states can share it.

    @property
    def size(self) -> int:
        return len(self.entries)

    def state(self) -> DictState:
        return DictState(self.entries.copy(), self.uncertain, self.assumptions)

    def restore(self, state: DictState) -> None:
        self.entries, self.uncertain, self.assumptions = state.entries.copy(), state.uncertain, state.assumptions

    def get(self, key: Hashable) -> Value:
        found = (
            self.entries.get(key)
            or (self.uncertain and (self.uncertain.get(key) or self.uncertain.get(ANY_KEY)))
            or MISSING
        )
        return found.assuming(self.assumptions) if self.assumptions else found

    def lacks(self, key: Hashable) -> bool:
        return self.get(key).data is ABSENT

    @property
    def uncertainty(self) -> Value | None:
        """Why its keys are not all known, or None if they are."""
        return next((maybe_value for maybe_value in self.uncertain.values() if maybe_value.data is not ABSENT), None)


class Scope(DictValue):
    """The names of a module, a class, a call or a comprehension."""

    __slots__ = ("declared_in", "file", "frame", "has_yield", "kind", "local_names", "parent", "star_imports", "top")

    def __init__(self, undo_log: UndoLog, file: str, parent: "Scope | None" = None, kind: str = "module") -> None:
        super().__init__(undo_log)
        self.file = file
        self.parent = parent
        self.top: Scope = parent.top if parent else self
        self.kind = kind
        self.local_names: Container[str] = ()  # The names that a function or class assigns, even if not yet set.
        self.has_yield = False  # For a module: whether its text contains `yield` at all.
        self.frame: Any = parent.frame if parent else None  # The call that it belongs to.
        self.declared_in: dict[str, Scope] | None = None  # The scope of each name declared global or nonlocal.
        self.star_imports: tuple[str, ...] = ()  # The external modules imported with `*`.

    def find(self, name: str) -> Value | None:
        scope: Scope | None = self
        while scope:
            if found := scope.entries.get(name):
                return found
            if scope.uncertain and (maybe_value := scope.uncertain.get(name)):
                return scope._resolve_uncertain(maybe_value, name)
            scope = scope._next_scope(name) if scope.declared_in or name in scope.local_names else scope.parent
        return None

    def _next_scope(self, name: str) -> "Scope | None":
        """The scope that Python searches next. A name that a class assigns skips the functions around the class."""
        if (holder := self.scope_for_assignment(name)) is not self:
            return holder
        return self.parent if name not in self.local_names else self.top if self.kind == "class" else None

    def scope_for_assignment(self, name: str) -> "Scope":
        """The scope in which an assignment to this name takes effect."""
        return self.declared_in.get(name, self) if self.declared_in else self

    def function_scope_of(self, name: str) -> "Scope | None":
        """The enclosing function scope in which this name is local, if any."""
        scope: Scope | None = self
        while scope and (name not in scope.local_names or scope.kind == "class"):
            scope = scope._next_scope(name)
        return scope

    def _resolve_uncertain(self, maybe_value: Value, name: str) -> Value | None:
        outer = after.find(name) if self.kind == "class" and (after := self._next_scope(name)) else None
        if not isinstance(maybe_value.data, Unknown):
            # The name is assumed unset. What it is on the other branch is good enough to follow, but not for a setting.
            found = outer or next((each for each in maybe_value.parts if each.data is not ABSENT), None)
            if found and not outer and isinstance(found.data, _SETTING_TYPES) and maybe_value.assumptions:
                why = f"{name} is not set unless {{}} turns out otherwise than was assumed"
                return Value(Unknown(why, maybe_value.assumptions[0].at), (), (found,))
            return found and found.assuming(maybe_value.assumptions)
        if outer and maybe_value.data.at:
            return unknown_from(maybe_value.data.at, maybe_value, outer)
        # On branches that do not set it, Python raises, so only its value when set matters.
        return maybe_value.data.if_present or maybe_value

    @property
    def enclosing(self) -> "Scope":
        """The scope that a function defined here closes over."""
        return self.parent if self.parent and self.kind == "class" else self
