"""Imports and calls: where a file's DAGs are made, and with what arguments."""

import ast
from dataclasses import replace
from pathlib import Path
from typing import Any

from dagwhen.engine.sources.dags import pure_calls
from dagwhen.engine.sources.dags.expressions import imported
from dagwhen.engine.sources.dags.modules import Modules
from dagwhen.engine.sources.dags.statements import Statements
from dagwhen.engine.sources.dags.values import (
    NONE,
    OTHER_KEYS,
    Built,
    Dag,
    Function,
    Imported,
    Scope,
    Unknown,
    Value,
    either,
    entry,
    snippet,
    unknown,
    where,
)

TRADING_CLOSE = "dagwhen.engine.plugin.TradingCloseTimetable"
_DEEPEST_CALL = 12
_ASSETS = {"Asset", "AssetAlias", "AssetAll", "AssetAny", "Dataset", "DatasetAlias", "DatasetAll", "DatasetAny", "ref"}
_HARMLESS_DECORATORS = {"functools.cache", "functools.lru_cache", "builtins.staticmethod"}
_ENVIRONMENT = {"os.getenv", "os.environ.get"}


def _airflow_name(value: Value) -> str:
    """The last part of an import path in Airflow, which has moved its classes about between releases."""
    path = value.data.path if isinstance(value.data, Imported) else ""
    return path.rpartition(".")[2] if path.startswith("airflow.") else ""


class Interpreter(Statements):
    """Reads one file, with a fresh copy of every module that it imports."""

    def __init__(self, modules: Modules) -> None:
        super().__init__()
        self._modules = modules
        self._loaded: dict[Path, Scope] = {}
        self._calls: list[tuple[ast.AST, Scope]] = []
        self._importing = 0
        self._file = ""
        self.dags: list[Dag] = []
        self.defined: list[Function] = []
        self.entered: set[tuple[str, int]] = set()

    def read(self, file: Path, tree: ast.Module) -> None:
        self._file = str(file)
        self.run(tree.body, self._module_scope(file))

    def _module_scope(self, file: Path) -> Scope:
        names = {"__name__": Value(file.stem), "__file__": Value(file.as_posix())}
        scope = self._loaded[file.absolute()] = Scope(str(file), names=names, module=str(file))
        return scope

    def _load(self, path: Path) -> Value:
        if path.absolute() not in self._loaded:
            scope = self._module_scope(path)
            outer, self.conditions = self.conditions, []
            self._importing += 1
            self.run(self._modules.body(path), scope)
            self._importing -= 1
            self.conditions = outer
        return Value(self._loaded[path.absolute()])

    def _module(self, name: str, scope: Scope, level: int = 0) -> Value:
        path = self._modules.find(name, Path(scope.file), level)
        return self._load(path) if path else imported("." * level + name)

    def member(self, module: Scope, name: str) -> Value | None:
        if found := module.names.get(name):
            return found
        if Path(module.module).name == "__init__.py" and (path := self._modules.find(name, Path(module.module), 1)):
            return self._load(path)
        return None

    def run_import(self, node: ast.Import | ast.ImportFrom, scope: Scope) -> None:
        if isinstance(node, ast.Import):
            for alias in node.names:
                name = alias.name if alias.asname else alias.name.partition(".")[0]
                scope.names[alias.asname or name] = self._module(name, scope)
            return
        module = self._module(node.module or "", scope, node.level).data
        for alias in node.names:
            if not isinstance(module, Scope):
                path = f"{'.' * node.level}{node.module or ''}"
                if alias.name == "*":
                    scope.top.starred.append(path)
                else:
                    scope.names[alias.asname or alias.name] = imported(f"{path}.{alias.name}")
            elif alias.name == "*":
                scope.names.update({name: value for name, value in module.names.items() if name[0] != "_"})
            else:
                found = self.member(module, alias.name)
                scope.names[alias.asname or alias.name] = found or unknown(node, scope, f"finds no {alias.name}")

    def _define(self, node: ast.FunctionDef, scope: Scope) -> None:
        super()._define(node, scope)
        if scope.file == self._file and isinstance(function := scope.names[node.name].data, Function):
            self.defined.append(function)

    def decorate(self, function: Function, decorator: ast.expr, scope: Scope) -> Value:
        call = decorator if isinstance(decorator, ast.Call) else None
        callee = self.value(call.func if call else decorator, scope)
        if _airflow_name(callee) == "dag":
            args, kwargs = self._arguments(call, scope) if call else ([], {})
            return Value(replace(function, dag=Built("dag", args, kwargs)))
        if _airflow_name(callee) == "asset" and call:
            args, kwargs = self._arguments(call, scope)
            # @asset makes a DAG of its own, which is named for the asset.
            name = kwargs.get("dag_id") or kwargs.get("name") or Value(function.node.name)
            self._make_dag(call, scope, [name], {key: kwargs[key] for key in ("schedule", OTHER_KEYS) if key in kwargs})
            return Value(Built("Asset", [], {}))
        if isinstance(callee.data, Imported) and callee.data.path in _HARMLESS_DECORATORS:
            return Value(function)
        return unknown(decorator, scope, f"wraps {function.node.name}")

    def _arguments(self, node: ast.Call, scope: Scope) -> tuple[list[Value], dict[Any, Value]]:
        args = self.items(node.args, scope)
        # A keyword that is spelt out cannot also be in a `**`, so it goes last and wins.
        keywords = sorted(node.keywords, key=lambda keyword: keyword.arg is not None)
        kwargs = self.mapping([(Value(each.arg) if each.arg else None, each.value) for each in keywords], scope)
        return ([], {OTHER_KEYS: args, **kwargs}) if isinstance(args, Value) else (args, kwargs)

    def call(self, node: ast.Call, scope: Scope) -> Value:
        owner = None
        if isinstance(node.func, ast.Attribute):
            owner = self.value(node.func.value, scope)
            is_method = owner.known and not isinstance(owner.data, Scope)
            callee = NONE if is_method else self.attribute(owner, node.func, scope)
        else:
            is_method, callee = False, self.value(node.func, scope)
        args, kwargs = self._arguments(node, scope)
        if is_method and owner and isinstance(node.func, ast.Attribute):
            return self._call_method(owner, node.func.attr, args, kwargs, node, scope)
        if isinstance(callee.data, Function):
            return self.call_function(callee.data, args, kwargs, node, scope)
        if isinstance(callee.data, Imported) and (known := self._call_library(callee, args, kwargs, node, scope)):
            return known
        if {"schedule", "schedule_interval"} & set(kwargs) and (
            "dag_id" in kwargs or "dag" in snippet(node.func).lower()
        ):
            dag = self._make_dag(node, scope, args[:1], kwargs)
            dag.problem = (
                f"{snippet(node.func)} ({where(node, scope)}) is not Airflow's DAG, and may change the schedule"
            )
        return callee if isinstance(callee.data, Unknown) else unknown(node, scope)

    def _call_library(
        self, callee: Value, args: list[Value], kwargs: dict[Any, Value], node: ast.Call, scope: Scope
    ) -> Value | None:
        path, name = callee.data.path, _airflow_name(callee)
        if name == "DAG":
            return Value(self._make_dag(node, scope, args, kwargs))
        if name in _ASSETS:
            return Value(Built("Asset", [], {}))
        in_core = path.startswith(("airflow.timetables.", "airflow.sdk.", "airflow.providers.common.compat."))
        if path == TRADING_CLOSE or (in_core and name.endswith(("Timetable", "Schedule", "AtRuntime"))):
            return Value(Built(path.rpartition(".")[2], args, kwargs))
        if path in _ENVIRONMENT or (name == "get" and path.endswith(".Variable.get")):
            default = kwargs.get("default") or kwargs.get("default_var") or (args[1] if len(args) > 1 else NONE)
            if default.data is None:
                return Value(replace(unknown(node, scope, "is set in the deployment").data, unset=True))
            return default.given(Value(None, (f"Took the default of {snippet(node)} ({where(node, scope)}).",)))
        if path in pure_calls.MOVING:
            anchor, function = pure_calls.MOVING[path]
            made = self.fold(function, args, node, scope, kwargs)
            return replace(made, moving=anchor, code=snippet(node)) if made.known else made
        if path in pure_calls.FUNCTIONS:
            return self.fold(pure_calls.FUNCTIONS[path], args, node, scope, kwargs)
        return self._call_builtin(path, args, kwargs)

    def _call_builtin(self, path: str, args: list[Value], kwargs: dict[Any, Value]) -> Value | None:
        is_copy = path in ("copy.copy", "copy.deepcopy") and args and isinstance(args[0].data, dict)
        if path == "builtins.dict" or is_copy:
            made: dict[Any, Value] = {}
            for part in (*args, Value(kwargs)):
                self.update(made, part)
            return Value(made)
        members = self.members(args[0]) if len(args) == 1 and not kwargs and path.startswith("builtins.") else None
        if members is not None and path in ("builtins.list", "builtins.tuple"):
            return Value(members)
        if members is not None and path == "builtins.enumerate":
            return Value([Value((Value(at), member)) for at, member in enumerate(members)])
        return None

    def _call_method(
        self, owner: Value, name: str, args: list[Value], kwargs: dict[Any, Value], node: ast.Call, scope: Scope
    ) -> Value:
        if isinstance(owner.data, dict):
            return self._call_on_dict(owner, name, args, kwargs, node, scope)
        if isinstance(owner.data, list):
            if name == "append" and len(args) == 1 and not self.doubt:
                owner.data.append(args[0])
            elif name not in ("copy", "count", "index"):
                self.spoil(owner, node, scope)
            return unknown(node, scope)
        return self.fold(pure_calls.method(owner.data, name), args, node, scope, kwargs, owner)

    def _call_on_dict(
        self, owner: Value, name: str, args: list[Value], kwargs: dict[Any, Value], node: ast.Call, scope: Scope
    ) -> Value:
        mapping = owner.data
        if name in ("get", "setdefault", "pop") and args and isinstance(key := args[0].data, str | int):
            found = (entry(mapping, key) or (args[1] if len(args) > 1 else NONE)).given(owner, args[0])
            if name == "setdefault" and key not in mapping:
                self.store(mapping, key, found)
            elif name == "pop" and key in mapping:
                mapping.pop(key)
                if self.doubt:
                    mapping[key] = unknown(node, scope, "may remove it")
            return found
        if name == "copy":
            return Value(dict(mapping)).given(owner)
        if name in ("items", "keys", "values") and (keys := self.members(owner)) is not None:
            pairs = [(key, mapping[key.data].given(owner)) for key in keys]
            return Value([Value(pair) if name == "items" else pair[name == "values"] for pair in pairs])
        if name == "update" and all(
            isinstance(each.data, dict) and OTHER_KEYS not in each.data for each in (*args, Value(kwargs))
        ):
            for part in (*args, Value(kwargs)):
                for key, value in list(part.data.items()):
                    self.store(mapping, key, value.given(part))
        elif name not in ("get", "items", "keys", "values"):
            self.spoil(owner, node, scope)
        return unknown(node, scope)

    def call_function(
        self, function: Function, args: list[Value], kwargs: dict[Any, Value], node: ast.AST, scope: Scope
    ) -> Value:
        definition = function.node
        self.entered.add((str(Path(function.scope.file).absolute()), definition.lineno))
        if function.dag:
            named = (
                function.dag.args[:1] if function.dag.args and function.dag.args[0].data else [Value(definition.name)]
            )
            self._calls.append((node, scope))
            dag = self._make_dag(definition.decorator_list[0], function.scope, named, function.dag.kwargs)
            self._calls.pop()
            return Value(dag)
        if len(self._calls) >= _DEEPEST_CALL or any(call is node for call, _ in self._calls):
            return unknown(node, scope, "calls too deeply")
        outer, self.returns = self.returns, []
        self._calls.append((node, scope))
        self.run(
            [*definition.body, ast.Return(None)],
            Scope(function.scope.file, function.scope, _bind(function, args, kwargs)),
        )
        self._calls.pop()
        (result, *others), self.returns = self.returns or [unknown(node, scope, "raises")], outer
        for other in others:
            result = either(result, other, unknown(node, scope), f"which return {definition.name} takes")
        return result

    def _make_dag(self, node: ast.AST, scope: Scope, args: list[Value], kwargs: dict[Any, Value]) -> Dag:
        arguments = dict(zip(("dag_id", "description", "schedule_interval"), args, strict=False)) | kwargs
        if isinstance((defaults := arguments.get("default_args", NONE)).data, dict):
            arguments["default_args"] = replace(defaults, data=dict(defaults.data))
        # Where a factory in another file makes it, its place is the call in this one.
        site = next(
            (call for call, caller in [(node, scope), *reversed(self._calls)] if caller.file == self._file), node
        )
        guesses = [guess for test, _, _ in self.conditions for guess in test.guesses]
        guesses += [
            f"Took this DAG to be made, which depends on {code}." for _, code, settled in self.conditions if not settled
        ]
        dag = Dag(getattr(site, "lineno", 1), arguments, tuple(guesses))
        if not self._importing:
            self.dags.append(dag)
        return dag


def _bind(function: Function, args: list[Value], kwargs: dict[Any, Value]) -> dict[str, Value]:
    signature = function.node.args
    positional = [each.arg for each in (*signature.posonlyargs, *signature.args)]
    names = dict(zip(positional, args, strict=False))
    rest = dict(kwargs)
    for name in (*positional, *(each.arg for each in signature.kwonlyargs)):
        missing = Value(
            Unknown(f"{name} is an argument of {function.node.name} ({where(function.node, function.scope)})")
        )
        names.setdefault(name, entry(rest, name) or function.defaults.get(name) or missing)
        rest.pop(name, None)
    if signature.vararg:
        names[signature.vararg.arg] = Value(tuple(args[len(positional) :]))
    if signature.kwarg:
        names[signature.kwarg.arg] = Value(rest)
    return names
