"""The things that code can change, and the journal that lets a change be taken back."""

import itertools
from collections.abc import Container, Hashable, Iterable, Mapping
from typing import Any, NamedTuple

from dagwhen.engine.interpreter.values import ABSENT, MISSING, Guesses, Unknown, Value, derived

ANY_KEY = object()
"""In a Dict's gaps, it stands for every key that is not named."""

_NO_GAPS: Mapping[Any, Value] = {}
_epochs = itertools.count(1)


class Moment(NamedTuple):
    """How everything stood at one point."""

    position: int
    epoch: int


class Journal:
    """The changes that one module makes as it runs."""

    def __init__(self) -> None:
        self.epoch = next(_epochs)
        self.keeping = 0  # How many choices are open. With none, nothing will be taken back.
        self.trail: list[tuple[Store, Any]] = []
        self.borrowed: dict[Store, Any] = {}  # Other modules' stores, as they were before this one changed them.
        self.has_strayed = False  # It has changed one of those, otherwise than by an import that is shared.

    def mark(self) -> Moment:
        self.epoch = next(_epochs)
        return Moment(len(self.trail), self.epoch)

    def before_changing(self, store: "Store") -> int:
        """Returns what it cost."""
        store.saved_in = self.epoch
        self.has_strayed |= store.home is not self
        if not self.keeping and (store.home is self or store in self.borrowed):
            return 0
        self.record(store, store.state())
        return store.size // 16

    def record(self, store: "Store", state: Any) -> None:
        if store.home is not self:
            self.borrowed.setdefault(store, state)
        if self.keeping:
            self.trail.append((store, state))

    def changed_since(self, moment: Moment) -> dict["Store", Any]:
        """Each store that was there at that moment and has been changed, with its state then."""
        return {
            store: state
            for store, state in reversed(self.trail[moment.position :])
            if store.born < moment.epoch or store.home is not self
        }

    def give_back(self) -> None:
        for store, state in self.borrowed.items():
            store.restore(state)


class Store:
    __slots__ = ("born", "guesses", "home", "saved_in")

    def __init__(self, journal: Journal) -> None:
        self.home = journal
        self.born = self.saved_in = journal.epoch
        self.guesses: Guesses = ()  # Whatever is read from it rests on these.

    @property
    def size(self) -> int:
        raise NotImplementedError

    def state(self) -> Any:
        raise NotImplementedError

    def restore(self, state: Any) -> None:
        raise NotImplementedError


class ListState(NamedTuple):
    items: list[Value]
    doubt: Value | None
    guesses: Guesses


class List(Store):
    """A list or a set. With a doubt, each item may be there any number of times, in any order."""

    __slots__ = ("doubt", "is_set", "items")

    def __init__(self, journal: Journal, items: Iterable[Value] = (), *, is_set: bool = False) -> None:
        Store.__init__(self, journal)
        self.items = list(items)
        self.doubt: Value | None = None
        self.is_set = is_set

    @property
    def size(self) -> int:
        return len(self.items)

    def state(self) -> ListState:
        return ListState(self.items.copy(), self.doubt, self.guesses)

    def restore(self, state: ListState) -> None:
        self.items, self.doubt, self.guesses = state.items.copy(), state.doubt, state.guesses


class DictState(NamedTuple):
    slots: dict[Any, Value]
    gaps: Mapping[Any, Value]
    guesses: Guesses


class Dict(Store):
    """`slots` are surely there. `gaps` are the keys that may be, or that are absent only by a guess."""

    __slots__ = ("factory", "gaps", "slots")

    def __init__(self, journal: Journal, slots: dict[Any, Value] | None = None) -> None:
        self.home, self.guesses = journal, ()  # As in Store, without the cost of a call.
        self.born = self.saved_in = journal.epoch
        self.slots = {} if slots is None else slots
        self.factory: Value | None = None  # That of a defaultdict.
        self.gaps = _NO_GAPS  # It is replaced and never changed, so states can share it.

    @property
    def size(self) -> int:
        return len(self.slots)

    def state(self) -> DictState:
        return DictState(self.slots.copy(), self.gaps, self.guesses)

    def restore(self, state: DictState) -> None:
        self.slots, self.gaps, self.guesses = state.slots.copy(), state.gaps, state.guesses

    def get(self, key: Hashable) -> Value:
        found = self.slots.get(key) or (self.gaps and (self.gaps.get(key) or self.gaps.get(ANY_KEY))) or MISSING
        return found.given(self.guesses) if self.guesses else found

    def lacks(self, key: Hashable) -> bool:
        return self.get(key).data is ABSENT

    @property
    def doubt(self) -> Value | None:
        """Why its keys are not all known."""
        return next((gap for gap in self.gaps.values() if gap.data is not ABSENT), None)


class Scope(Dict):
    """The names of a module, a class, a call or a comprehension."""

    __slots__ = ("elsewhere", "file", "frame", "has_yield", "kind", "own", "parent", "starred", "top")

    def __init__(self, journal: Journal, file: str, parent: "Scope | None" = None, kind: str = "module") -> None:
        Dict.__init__(self, journal)
        self.file = file
        self.parent = parent
        self.top: Scope = parent.top if parent else self
        self.kind = kind
        self.own: Container[str] = ()  # The names that a call or a class sets, though they may not be set yet.
        self.has_yield = False  # Whether a module has the word at all.
        self.frame: Any = parent.frame if parent else None  # The call that it belongs to.
        self.elsewhere: dict[str, Scope] | None = None  # Where its global and nonlocal names are kept.
        self.starred: tuple[str, ...] = ()  # The libraries whose every name it imports.

    def find(self, name: str) -> Value | None:
        scope: Scope | None = self
        while scope:
            if found := scope.slots.get(name):
                return found
            if scope.gaps and (gap := scope.gaps.get(name)):
                return scope._through(gap, name)
            scope = scope._after(name) if scope.elsewhere or name in scope.own else scope.parent
        return None

    def _after(self, name: str) -> "Scope | None":
        """Where Python looks next. For a name that a class sets, it passes over the functions round the class."""
        if (keeper := self.keeper_of(name)) is not self:
            return keeper
        return self.parent if name not in self.own else self.top if self.kind == "class" else None

    def keeper_of(self, name: str) -> "Scope":
        """Where an assignment here puts it."""
        return self.elsewhere.get(name, self) if self.elsewhere else self

    def call_that_owns(self, name: str) -> "Scope | None":
        """The one whose local it is, as seen from here."""
        scope: Scope | None = self
        while scope and (name not in scope.own or scope.kind == "class"):
            scope = scope._after(name)
        return scope

    def _through(self, gap: Value, name: str) -> Value | None:
        outer = after.find(name) if self.kind == "class" and (after := self._after(name)) else None
        if not isinstance(gap.data, Unknown):
            # Code that uses a name which the guesses leave unset is on the path that sets it.
            found = outer or next((each for each in gap.parts if each.data is not ABSENT), None)
            return found and found.given(gap.guesses)
        if outer and gap.data.spot:
            return derived(gap.data.spot, gap, outer)
        # On the paths that do not set it, Python raises.
        return gap.data.if_present or gap

    @property
    def enclosing(self) -> "Scope":
        """What a function that is defined here can see."""
        return self.parent if self.parent and self.kind == "class" else self
