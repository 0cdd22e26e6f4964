"""Following imports: into the folder's own modules, and to an import path for everything else."""

import ast
import os
from pathlib import Path

from dagwhen.engine.readers.dags.expressions import imported, starred_from
from dagwhen.engine.readers.dags.modules import Modules
from dagwhen.engine.readers.dags.statements import Statements
from dagwhen.engine.readers.dags.values import Scope, Value, unknown


class Imports(Statements):
    """Each file gets a fresh copy of every module, as Airflow parses each in a process of its own."""

    def __init__(self, modules: Modules) -> None:
        super().__init__()
        self._modules = modules
        self._loaded: dict[str, Scope] = {}
        self.importing = 0
        self.library_imports: list[str] = []  # Those that run whatever happens.

    def module_scope(self, file: Path) -> Scope:
        path = os.path.abspath(file)
        self._loaded[path] = Scope(path, names={"__file__": Value(Path(path).as_posix())}, module=path)
        return self._loaded[path]

    def _load(self, path: Path) -> Value:
        if str(path) not in self._loaded:
            scope = self.module_scope(path)
            outer, self.conditions = self.conditions, []
            self.importing += 1
            try:
                self.run(self._modules.body(path), scope)
            finally:
                self.importing -= 1
                self.conditions = outer
        return Value(self._loaded[str(path)])

    def _module(self, name: str, scope: Scope, level: int = 0) -> Value:
        self.spend(4)
        path = self._modules.find(name, scope.file, level)
        return self._load(path) if path else imported("." * level + name)

    def member(self, module: Scope, name: str) -> Value | None:
        if found := module.names.get(name):
            return found
        if os.path.basename(module.module) == "__init__.py" and (path := self._modules.find(name, module.module, 1)):
            return self._load(path)
        return None

    def run_import(self, node: ast.Import | ast.ImportFrom, scope: Scope) -> None:
        if isinstance(node, ast.Import):
            for alias in node.names:
                name = alias.name if alias.asname else alias.name.partition(".")[0]
                scope.names[alias.asname or name] = self._module(name, scope)
            return
        module = self._module(node.module or "", scope, node.level).data
        path = f"{'.' * node.level}{node.module or ''}"
        for alias in node.names:
            if alias.name == "*":
                self._import_all(module if isinstance(module, Scope) else path, scope)
            elif isinstance(module, Scope):
                found = self.member(module, alias.name)
                scope.names[alias.asname or alias.name] = found or unknown(node, scope, f"finds no {alias.name}")
            else:
                scope.names[alias.asname or alias.name] = imported(f"{path}.{alias.name}")
                if not (self.conditions or self.trying):
                    self.library_imports.append(f"{path}.{alias.name}")

    def _import_all(self, module: Scope | str, scope: Scope) -> None:
        self.spend(len(scope.names) + (len(module.names) if isinstance(module, Scope) else 0))
        if isinstance(module, str):
            scope.top.starred.append(module)
            scope.names.update({name: found for name in scope.names if (found := starred_from(module, name))})
        elif (listed := self.members(module.names["__all__"]) if "__all__" in module.names else None) is not None:
            names = [each.data for each in listed if isinstance(each.data, str) and each.data.isidentifier()]
            scope.names.update({name: found for name in names if (found := self.member(module, name))})
        else:
            scope.top.starred[:] = dict.fromkeys([*scope.top.starred, *module.starred])
            scope.names.update({name: value for name, value in module.names.items() if name[:1] != "_"})
