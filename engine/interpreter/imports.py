"""Following one file as Python would import it, with the project's modules that it imports."""

import ast
import builtins
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from dagwhen.engine.errors import InputError
from dagwhen.engine.interpreter import containers, limits
from dagwhen.engine.interpreter.branches import Raised
from dagwhen.engine.interpreter.host import Call, Host
from dagwhen.engine.interpreter.library import allowlist, safe_calls
from dagwhen.engine.interpreter.library.reflection import ModuleName
from dagwhen.engine.interpreter.module_finder import Modules
from dagwhen.engine.interpreter.objects import Module
from dagwhen.engine.interpreter.statements import Statements
from dagwhen.engine.interpreter.stores import ANY_KEY, Dict, Journal, Scope, Store
from dagwhen.engine.interpreter.values import ABSENT, Guess, Library, Spot, Unknown, Value, derived, unknown

_BUILTINS = {name: Value(Library(f"builtins.{name}")) for name in dir(builtins) if name[0] != "_"}


def _packages_of(file: str, name: str) -> list[str]:
    """The __init__.py of each package in a module's dotted name, outermost first."""
    path = file.removesuffix("/__init__.py")
    return [f"{path.rsplit('/', up)[0]}/__init__.py" for up in range(name.count("."), 0, -1)]


class Interpreter(Statements):
    """Airflow parses each file in a process of its own, so what one does to a module must not reach the next.

    A module runs once for all of them all the same: `close` takes back this file's changes to it. What an
    import itself changes in other modules is kept, and done again for the next file that has come the same way.
    """

    def __init__(self, host: Host, modules: Modules) -> None:
        super().__init__(host)
        self._modules = modules
        self._loaded: dict[str, Module] = {}
        self._running: list[Module] = []
        self._journals: list[Journal] = []  # Those of the modules that wait for an import.
        self.relative_import: Spot | None = None  # In the file itself, which is in no package.
        self._folders: dict[str, bool] = {}
        self._history: tuple[Module, ...] = ()  # The modules so far whose imports changed others.
        self._changes: dict[Store, Any] = {}  # To other modules, once they have been taken back.

    @property
    def importing(self) -> str:
        return self._running[-1].scope.file if self._journals else ""

    @property
    def has_imported(self) -> bool:
        return bool(self._loaded)

    @property
    def environment(self) -> Dict:
        return self._modules.environment

    def search_also(self, folder: str, *, first: bool) -> None:
        self._folders[folder] = first
        for each in self._running:
            each.folders[folder] = first

    def _find(self, name: str, importer: str, level: int) -> Path | None:
        usual = self._modules.find(name, importer, level)
        if level or not self._folders:
            return usual
        is_found = bool(usual and self._modules.is_file(str(usual)))
        folders = (folder for folder, first in reversed(self._folders.items()) if first or not is_found)
        return next(filter(None, (self._modules.find_in(name, each) for each in folders)), usual)

    def read(self, file: str) -> Module:
        """Raises InputError where the file is not Python."""
        tree, content = self._modules.parsed(file)
        self.main = self._new_module(file, content)
        self._running.append(self.main)
        for statement in tree.body:
            try:
                self.run([statement], self.main.scope)
            except Raised as raised:
                self.failure = self.failure or raised
        return self.main

    def close(self) -> None:
        self._changes = {store: store.state() for store in self.journal.borrowed}
        self.journal.give_back()

    @contextmanager
    def afterwards(self, host: Host) -> Iterator["Interpreter"]:
        """For following a function as a task would call it, in a process that has imported the file."""
        later = Interpreter(host, self._modules)
        later._loaded, later._history = self._loaded.copy(), self._history
        later._folders = self._folders.copy()
        with self._modules.lock:
            try:
                for store, state in self._changes.items():
                    later.changing(store)
                    store.restore(state)
                yield later
            finally:
                later.journal.give_back()

    def wrap(self, data: Any) -> Value:
        return safe_calls.wrap(self, data)

    def may_read(self, path: str) -> bool:
        return self._modules.holds(path)

    def missing_name(self, node: ast.Name, scope: Scope) -> Value:
        top, at = scope.top, Spot(node, scope.file)
        if owner := scope.call_that_owns(node.id):
            if not owner.lacks(node.id):
                return derived(at, owner.get(node.id))
            return self.fail(UnboundLocalError if owner is scope else NameError, at, owner.get(node.id).guesses)
        if found := _BUILTINS.get(node.id):
            return found
        if top.starred:
            return self.library(f"{top.starred[-1]}.{node.id}")
        gaps = (each.get(node.id) for each in (scope, top))
        gap = next((each for each in gaps if each.data is not ABSENT or each.guesses), None)
        if node.id.startswith("__") or (gap and gap.data is not ABSENT):
            return derived(at, *([gap] if gap else []))
        return self.fail(NameError, at, gap.guesses if gap else ())

    def item(self, owner: Value, key: Value, at: Spot, scope: Scope) -> Value:
        if type(key.data) is ModuleName and owner.data == Library("sys.modules"):
            return Value(key.data.module)
        return super().item(owner, key, at, scope)

    def _new_module(self, file: str, content: bytes) -> Module:
        module = Module(Scope(self.journal, file))
        name = ModuleName(module, is_imported=bool(self._running or self._journals))
        module.scope.slots |= {"__file__": Value(file), "__name__": Value(name)}
        module.scope.has_yield = b"yield" in content
        return module

    def _load(self, file: str, at: Spot) -> Module:
        if (module := self._loaded.get(file)) is None:
            module = self._adopt(file) or self._run_module(file, at)
            self._loaded |= module.needs
            self._loaded[file] = module
        half_made = False
        for each in self._running:  # One that can see its importer half made is shared only along with it.
            each.stands_alone &= not half_made
            half_made |= each is module or module.needs.get(each.scope.file) is each
        if self._running:
            importer = self._running[-1]
            importer.needs |= module.needs
            importer.needs[file] = module
            if not self.forks:
                importer.library_imports = module.library_imports | importer.library_imports
        return module

    def _has_strayed(self) -> bool:
        return any(each.has_strayed for each in (self.journal, *self._journals))

    def _adopt(self, file: str) -> Module | None:
        """The module as it ran for an earlier file, if it would run the same way now."""
        if (module := self._modules.shared.get((file, self._history))) is None or self._has_strayed():
            return None
        if any(self._loaded.get(name, each) is not each for name, each in module.needs.items()):
            return None
        # One that it found loaded would run later now, which may not come to the same.
        late = (module.needs[name] for name in module.found_loaded - self._loaded.keys())
        if any(module.changes or not each.stands_alone or len(each.history) < len(self._history) for each in late):
            return None
        for folder, first in module.folders.items():
            self.search_also(folder, first=first)
        for store, state in module.changes.items():
            self.journal.record(store, store.state())
            store.restore(state)
        self._history = (*module.history, module) if module.changes else module.history
        return module

    def _run_module(self, file: str, at: Spot) -> Module:
        history, strayed, count = self._history, self._has_strayed(), len(self.made)
        loaded = set(self._loaded)
        outer = (self.forks, self.waiting, self.trying, self.failure, self._active, self._blind, self.callers)
        attempt, spare = (self._attempting, self._most_steps), self._most_steps - self.steps
        if self._attempting:  # A module is never left half run.
            self._attempting, self._most_steps = False, limits.STEPS_A_FILE
        self._journals.append(self.journal)
        # What it comes to must not hang on which file was the first to import it.
        expected, lost, self.expected, self._steps_lost = self.expected, self._steps_lost, [], 0
        self.journal, self.callers = Journal(), [*self.callers, at]
        self.forks, self.waiting, self.trying, self.failure, self._active, self._blind = [], [], 0, None, [], set()
        try:
            module = self._run_file(file)
            failure = self.failure
        finally:
            own, self.journal = self.journal, self._journals.pop()
            self.forks, self.waiting, self.trying, self.failure, self._active, self._blind, self.callers = outer
            self._attempting, self._most_steps = (True, self.steps + spare) if attempt[0] else attempt
            self.expected, self._steps_lost = expected, lost
            self.journal.mark()
            for store, state in own.borrowed.items():
                self.journal.record(store, state)
        if failure:
            self.journal.has_strayed |= bool(own.borrowed)
            del self._loaded[file]
            raise failure
        module.history, module.changes = self._history, {store: store.state() for store in own.borrowed}
        module.shareable = len(self.made) == count and all(each.shareable for each in module.needs.values())
        module.found_loaded = loaded & module.needs.keys()
        if module.shareable and module.stands_alone and not strayed:
            self._modules.shared[file, history] = module
            self._history += (module,) if module.changes else ()
        elif module.changes:
            self.journal.has_strayed = True
        return module

    def _run_file(self, file: str) -> Module:
        try:
            tree, content = self._modules.parsed(file) if self._modules.is_file(file) else (ast.Module([], []), b"")
        except InputError as error:
            module = self._loaded[file] = self._new_module(file, b"")
            module.scope.gaps = {ANY_KEY: Value(Unknown(str(error).rstrip(".")))}
            return module
        module = self._loaded[file] = self._new_module(file, content)
        self._running.append(module)
        try:
            self.run(tree.body, module.scope)
        except Raised as raised:
            self.failure = self.failure or raised
        finally:
            self._running.pop()
        return module

    def _module(self, name: str, at: Spot, level: int = 0) -> Value:
        self.spend(2)
        if (path := self._find(name, at.file, level)) is None:
            return self.library("." * level + name)
        for package in _packages_of(str(path), name):
            self._load(package, at)
        return Value(self._load(str(path), at))

    def member(self, module: Module, name: str, at: Spot) -> Value:
        file, found = module.scope.file, module.scope.find(name)
        if found:
            return found
        if name == "__dict__":
            return Value(module.scope)
        if os.path.basename(file) == "__init__.py":
            if path := self._modules.find(name, file, 1):
                return Value(self._load(str(path), at))
            if not self._modules.is_file(file):  # An installed package wins over a bare folder.
                return self.library(f"{os.path.basename(os.path.dirname(file))}.{name}")
        if module.scope.starred:
            return self.library(f"{module.scope.starred[-1]}.{name}")
        gap = module.scope.get(name)
        # The project may have another module of that name, on a path that cannot be seen.
        return unknown(at, f"finds no {name}") if gap.data is ABSENT else gap

    def import_file(self, file: str, at: Spot) -> Value:
        return Value(self._load(file, at))

    def import_path(self, path: str, call: Call) -> Value:
        owner, _, name = path.rpartition(".")
        if not owner or self._find(path, call.scope.file, 0):
            return self._module(path, Spot(call.at.node, call.scope.file))
        found = self.attribute(self.import_path(owner, call), name, call.at, call.scope)
        return unknown(call.at, f"finds no {name}") if found.data is ABSENT else found

    def run_import(self, node: ast.Import | ast.ImportFrom, scope: Scope) -> None:
        at = Spot(node, scope.file)
        if isinstance(node, ast.Import):
            for alias in node.names:
                module, top = self._imported(self._module(alias.name, at), at), alias.name.partition(".")[0]
                self.bind(alias.asname or top, module if alias.asname else self._top_of(module, alias.name, at), scope)
            return
        if node.level and len(self._running) == 1 and scope.top is self._running[0].scope:
            if "ImportError" in self.expected:
                self.fail(ImportError, at)
            self.relative_import = self.relative_import or (None if self.trying else at)
        module = self._module(node.module or "", at, node.level)
        for alias in node.names:
            if alias.name == "*":
                self._import_all(self._imported(module, at), at, scope)
            else:
                found = self.attribute(module, alias.name, at, scope)
                self.bind(
                    alias.asname or alias.name,
                    found if type(module.data) is Module else self._imported(found, at),
                    scope,
                )

    def _imported(self, value: Value, at: Spot) -> Value:
        if type(value.data) is Library and "ImportError" in self.expected and self.host.lacks(value.data.path):
            return self.fail(ModuleNotFoundError, at)
        if type(value.data) is Library and self._running and not (self.forks or self.waiting):
            self._running[-1].library_imports.setdefault(value.data.path, at)
        return value

    def _top_of(self, module: Value, name: str, at: Spot) -> Value:
        if type(module.data) is not Module or "." not in name:
            return module if "." not in name else self.library(name.partition(".")[0])
        return Value(self._load(_packages_of(module.data.scope.file, name)[0], at))

    def _import_all(self, source: Value, at: Spot, scope: Scope) -> None:
        if type(module := source.data) is Library:
            self._import_all_of_a_library(module.path, at, scope)
            return
        if type(module) is not Module:
            return
        names: list[Any] = [name for name in (*module.scope.slots, *module.scope.gaps) if name is not ANY_KEY]
        names = [name for name in names if isinstance(name, str) and name[:1] != "_"]
        if listed := containers.exact_items(module.scope.get("__all__")):
            names = [each.data for each in listed if isinstance(each.data, str) and each.data.isidentifier()]
        else:
            scope.starred = (*scope.starred, *module.scope.starred)[-4:]
            if ANY_KEY in module.scope.gaps:
                containers.blur(self, scope, module.scope.gaps[ANY_KEY], at)
        self.spend(len(names) // 4)
        for name in names:
            if name in module.scope.gaps and (earlier := scope.slots.get(name)):
                self.bind(name, derived(at, module.scope.gaps[name], earlier), scope)
            else:
                self.bind(name, self.member(module, name, at), scope)

    def _import_all_of_a_library(self, path: str, at: Spot, scope: Scope) -> None:
        known = allowlist.listed_with(f"{path}.")
        paths = [each.rpartition(".") for each in (*known.functions, *known.clocks, *known.constants)]
        listed = [name for home, _, name in paths if home == path]
        for name in listed:
            self.bind(name, self.library(f"{path}.{name}"), scope)
        scope.starred = (path, *scope.starred) if listed else (*scope.starred, path)
        if path.partition(".")[0] not in self._modules.libraries:
            guess = (Guess("Took {} to replace no name that was set before it.", at),)
            self.spend(scope.size // 4)
            for name, value in list(scope.slots.items()):
                if name != "__file__" and isinstance(value.data, safe_calls.PLAIN):
                    self.bind(name, value.given(guess), scope)
