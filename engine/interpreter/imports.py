"""Runs `import` statements and the project's modules that they load, and caches those modules between files."""

from __future__ import annotations

import ast
import builtins
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dagwhen.engine.errors import InputError
from dagwhen.engine.interpreter import containers
from dagwhen.engine.interpreter.branches import RaisedException
from dagwhen.engine.interpreter.host import Call
from dagwhen.engine.interpreter.library import allowlist, safe_calls
from dagwhen.engine.interpreter.library.reflection import ModuleName
from dagwhen.engine.interpreter.mutables import ANY_KEY, Scope, UndoLog
from dagwhen.engine.interpreter.objects import ModuleValue
from dagwhen.engine.interpreter.values import (
    ABSENT,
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

_BUILTINS = {name: Value(ExternalName(f"builtins.{name}")) for name in dir(builtins) if name[0] != "_"}


def _packages_of(file: str, name: str) -> list[str]:
    """The __init__.py of each package in a module's dotted name, outermost first."""
    path = file.removesuffix("/__init__.py")
    return [f"{path.rsplit('/', up)[0]}/__init__.py" for up in range(name.count("."), 0, -1)]


class Imports:
    """Airflow parses each file in its own process, so one file's changes to a module must not affect the next file.

    Each module still runs only once: `Interpreter.close` undoes a file's changes to it. Changes that importing a module
    makes to other modules are saved, and replayed for a later file that has the same import history.
    """

    def __init__(self, interpreter: Interpreter) -> None:
        self.interpreter = interpreter
        self.relative_import: SourceNode | None = None  # The first in the main file, which is in no package.
        self._modules = interpreter.modules
        self._loaded: dict[str, ModuleValue] = {}  # Like sys.modules, by file.
        self._running: list[ModuleValue] = []
        self._importer_logs: list[UndoLog] = []  # The undo logs of the modules that are waiting for an import.
        self._folders: dict[str, bool] = {}  # What the code has added to sys.path, and whether at the front.
        self._history: tuple[ModuleValue, ...] = ()  # The modules so far whose import changed other modules.

    def continue_from(self, earlier: Imports) -> None:
        """Start with everything that `earlier` has imported."""
        self._loaded, self._history, self._folders = earlier._loaded.copy(), earlier._history, earlier._folders.copy()

    @property
    def module_being_imported(self) -> str:
        return self._running[-1].scope.file if self._importer_logs else ""

    def add_to_sys_path(self, folder: str, *, first: bool) -> None:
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

    def start_main_module(self, file: str, content: bytes) -> ModuleValue:
        self._running.append(module := self._new_module(file, content))
        return module

    def missing_name(self, node: ast.Name, scope: Scope) -> Value:
        top, at = scope.top, SourceNode(node, scope.file)
        if owner := scope.function_scope_of(node.id):
            if not owner.lacks(node.id):
                return unknown_from(at, owner.get(node.id))
            return self.interpreter.fail(
                UnboundLocalError if owner is scope else NameError, at, owner.get(node.id).assumptions
            )
        if found := _BUILTINS.get(node.id):
            return found
        if top.star_imports:
            return self.interpreter.attributes.external(f"{top.star_imports[-1]}.{node.id}")
        uncertain = (each.get(node.id) for each in (scope, top))
        maybe_value = next((each for each in uncertain if each.data is not ABSENT or each.assumptions), None)
        if node.id.startswith("__") or (maybe_value and maybe_value.data is not ABSENT):
            return unknown_from(at, *([maybe_value] if maybe_value else []))
        return self.interpreter.fail(NameError, at, maybe_value.assumptions if maybe_value else ())

    def _new_module(self, file: str, content: bytes) -> ModuleValue:
        module = ModuleValue(Scope(self.interpreter.undo_log, file))
        name = ModuleName(module, is_imported=bool(self._running or self._importer_logs))
        module.scope.entries |= {"__file__": Value(file), "__name__": Value(name)}
        module.scope.has_yield = b"yield" in content
        return module

    def _load(self, file: str, at: SourceNode) -> ModuleValue:
        if (module := self._loaded.get(file)) is None:
            module = self._reuse_cached(file) or self._run_module(file, at)
            self._loaded |= module.imported_modules
            self._loaded[file] = module
        is_partly_run = False
        # In a circular import, a module that saw its importer half run can be reused only together with that importer.
        for each in self._running:
            each.is_self_contained &= not is_partly_run
            is_partly_run |= each is module or module.imported_modules.get(each.scope.file) is each
        if self._running:
            importer = self._running[-1]
            importer.imported_modules |= module.imported_modules
            importer.imported_modules[file] = module
            if not self.interpreter.branches.open_conditions:
                importer.external_imports = module.external_imports | importer.external_imports
        return module

    def _changed_other_modules(self) -> bool:
        return any(each.changed_other_modules for each in (self.interpreter.undo_log, *self._importer_logs))

    def _reuse_cached(self, file: str) -> ModuleValue | None:
        """The module as it ran for an earlier file, provided that it would run the same way now."""
        if (module := self._modules.cache.get((file, self._history))) is None or self._changed_other_modules():
            return None
        if any(self._loaded.get(name, each) is not each for name, each in module.imported_modules.items()):
            return None
        # A module that was already loaded then would run later now, which may give a different result.
        late = (module.imported_modules[name] for name in module.already_loaded - self._loaded.keys())
        if any(module.changes or not each.is_self_contained or len(each.history) < len(self._history) for each in late):
            return None
        for folder, first in module.folders.items():
            self.add_to_sys_path(folder, first=first)
        for store, state in module.changes.items():
            self.interpreter.undo_log.record(store, store.state())
            store.restore(state)
        self._history = (*module.history, module) if module.changes else module.history
        return module

    def _run_module(self, file: str, at: SourceNode) -> ModuleValue:
        history, had_changed_others, count = (
            self._history,
            self._changed_other_modules(),
            len(self.interpreter.recorded),
        )
        loaded = set(self._loaded)
        self._importer_logs.append(self.interpreter.undo_log)
        try:
            with self.interpreter.isolated(at) as own:
                module = self._run_file(file)
                failure = self.interpreter.failure
        finally:
            self._importer_logs.pop()
        if failure:
            self.interpreter.undo_log.changed_other_modules |= bool(own.foreign_changes)
            del self._loaded[file]
            raise failure
        module.history, module.changes = self._history, {store: store.state() for store in own.foreign_changes}
        module.is_cacheable = len(self.interpreter.recorded) == count and all(
            each.is_cacheable for each in module.imported_modules.values()
        )
        module.already_loaded = loaded & module.imported_modules.keys()
        if module.is_cacheable and module.is_self_contained and not had_changed_others:
            self._modules.cache[file, history] = module
            self._history += (module,) if module.changes else ()
        elif module.changes:
            self.interpreter.undo_log.changed_other_modules = True
        return module

    def _run_file(self, file: str) -> ModuleValue:
        try:
            tree, content = self._modules.parsed(file) if self._modules.is_file(file) else (ast.Module([], []), b"")
        except InputError as error:
            module = self._loaded[file] = self._new_module(file, b"")
            module.scope.uncertain = {ANY_KEY: Value(Unknown(str(error).rstrip(".")))}
            return module
        module = self._loaded[file] = self._new_module(file, content)
        self._running.append(module)
        try:
            for statement in tree.body:
                self.interpreter.statements.run_or_give_up([statement], statement, module.scope)
        except RaisedException as raised:
            self.interpreter.failure = self.interpreter.failure or raised
        finally:
            self._running.pop()
        return module

    def _module(self, name: str, at: SourceNode, level: int = 0) -> Value:
        self.interpreter.spend(2)
        if (path := self._find(name, at.file, level)) is None:
            return self.interpreter.attributes.external("." * level + name)
        for package in _packages_of(str(path), name):
            self._load(package, at)
        return Value(self._load(str(path), at))

    def module_attribute(self, module: ModuleValue, name: str, at: SourceNode) -> Value:
        file, found = module.scope.file, module.scope.find(name)
        if found:
            return found
        if name == "__dict__":
            return Value(module.scope)
        if os.path.basename(file) == "__init__.py":
            if path := self._modules.find(name, file, 1):
                return Value(self._load(str(path), at))
            if not self._modules.is_file(file):  # An installed package wins over a bare folder.
                return self.interpreter.attributes.external(f"{os.path.basename(os.path.dirname(file))}.{name}")
        if module.scope.star_imports:
            return self.interpreter.attributes.external(f"{module.scope.star_imports[-1]}.{name}")
        maybe_value = module.scope.get(name)
        # The project may have another module of that name, in a folder that is not known to be on sys.path.
        return unknown(at, f"finds no {name}") if maybe_value.data is ABSENT else maybe_value

    def import_file(self, file: str, at: SourceNode) -> Value:
        return Value(self._load(file, at))

    def import_path(self, path: str, call: Call) -> Value:
        owner, _, name = path.rpartition(".")
        if not owner or self._find(path, call.scope.file, 0):
            return self._module(path, SourceNode(call.at.node, call.scope.file))
        found = self.interpreter.attributes.get(self.import_path(owner, call), name, call.at, call.scope)
        return unknown(call.at, f"finds no {name}") if found.data is ABSENT else found

    def run_import(self, node: ast.Import | ast.ImportFrom, scope: Scope) -> None:
        at = SourceNode(node, scope.file)
        if isinstance(node, ast.Import):
            for alias in node.names:
                module, top = self._imported(self._module(alias.name, at), at), alias.name.partition(".")[0]
                self.interpreter.statements.bind(
                    alias.asname or top, module if alias.asname else self._top_package(module, alias.name, at), scope
                )
            return
        if node.level and len(self._running) == 1 and scope.top is self._running[0].scope:
            if "ImportError" in self.interpreter.expected_errors:
                self.interpreter.fail(ImportError, at)
            self.relative_import = self.relative_import or (None if self.interpreter.try_depth else at)
        module = self._module(node.module or "", at, node.level)
        for alias in node.names:
            if alias.name == "*":
                self._import_all(self._imported(module, at), at, scope)
            else:
                found = self.interpreter.attributes.get(module, alias.name, at, scope)
                self.interpreter.statements.bind(
                    alias.asname or alias.name,
                    found if type(module.data) is ModuleValue else self._imported(found, at),
                    scope,
                )

    def _imported(self, value: Value, at: SourceNode) -> Value:
        if (
            type(value.data) is ExternalName
            and "ImportError" in self.interpreter.expected_errors
            and self.interpreter.host.is_missing(value.data.path)
        ):
            return self.interpreter.fail(ModuleNotFoundError, at)
        if type(value.data) is ExternalName and self._running and not self.interpreter.branches.is_conditional:
            self._running[-1].external_imports.setdefault(value.data.path, at)
        return value

    def _top_package(self, module: Value, name: str, at: SourceNode) -> Value:
        if type(module.data) is not ModuleValue or "." not in name:
            return module if "." not in name else self.interpreter.attributes.external(name.partition(".")[0])
        return Value(self._load(_packages_of(module.data.scope.file, name)[0], at))

    def _import_all(self, source: Value, at: SourceNode, scope: Scope) -> None:
        if type(module := source.data) is ExternalName:
            self._import_all_external(module.path, at, scope)
            return
        if type(module) is not ModuleValue:
            return
        names: list[Any] = [name for name in (*module.scope.entries, *module.scope.uncertain) if name is not ANY_KEY]
        names = [name for name in names if isinstance(name, str) and name[:1] != "_"]
        if listed := containers.known_items(module.scope.get("__all__")):
            names = [each.data for each in listed if isinstance(each.data, str) and each.data.isidentifier()]
        else:
            scope.star_imports = (*scope.star_imports, *module.scope.star_imports)[-4:]
            if ANY_KEY in module.scope.uncertain:
                containers.invalidate(self.interpreter, scope, module.scope.uncertain[ANY_KEY], at)
        self.interpreter.spend(len(names) // 4)
        for name in names:
            if name in module.scope.uncertain and (earlier := scope.entries.get(name)):
                self.interpreter.statements.bind(name, unknown_from(at, module.scope.uncertain[name], earlier), scope)
            else:
                self.interpreter.statements.bind(name, self.module_attribute(module, name, at), scope)

    def _import_all_external(self, path: str, at: SourceNode, scope: Scope) -> None:
        known = allowlist.allowlist_for(f"{path}.")
        paths = [each.rpartition(".") for each in (*known.functions, *known.clocks, *known.constants)]
        listed = [name for home, _, name in paths if home == path]
        for name in listed:
            self.interpreter.statements.bind(name, self.interpreter.attributes.external(f"{path}.{name}"), scope)
        scope.star_imports = (path, *scope.star_imports) if listed else (*scope.star_imports, path)
        if path.partition(".")[0] not in self._modules.libraries:
            assumption = (Assumption("Took {} to replace no name that was set before it.", at),)
            self.interpreter.spend(scope.size // 4)
            for name, value in list(scope.entries.items()):
                if name != "__file__" and isinstance(value.data, safe_calls.PLAIN_TYPES):
                    self.interpreter.statements.bind(name, value.assuming(assumption), scope)
