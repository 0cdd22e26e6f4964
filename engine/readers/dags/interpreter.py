"""Calls: where a file's DAGs are made, with what arguments, and whether Airflow finds them."""

import ast
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from dagwhen.engine.readers.dags import pure_calls
from dagwhen.engine.readers.dags.expressions import truth
from dagwhen.engine.readers.dags.imports import Imports
from dagwhen.engine.readers.dags.modules import Modules
from dagwhen.engine.readers.dags.statements import Flow
from dagwhen.engine.readers.dags.syntax import last_name
from dagwhen.engine.readers.dags.values import (
    NONE,
    OTHER_KEYS,
    Built,
    Dag,
    Function,
    Globals,
    Imported,
    Scope,
    Unknown,
    Value,
    airflow_name,
    either,
    entry,
    located,
    snippet,
    unknown,
    where,
)

TRADING_CLOSE = "dagwhen.engine.plugin.TradingCloseTimetable"
_DEEPEST_CALL = 12
_ASSETS = {"Asset", "AssetAlias", "AssetAll", "AssetAny", "Dataset", "DatasetAlias", "DatasetAll", "DatasetAny", "ref"}
_HARMLESS_DECORATORS = {"functools.cache", "functools.lru_cache", "functools.wraps", "builtins.staticmethod"}
_ENVIRONMENT = {"os.getenv", "os.environ.get"}
_DAG_MAKER = re.compile(r"(create|make|build|generate|load)_(\w+_)?dags?|\w*(Dag|DAG)")
_ONLY_READS = {"print", "pprint", "debug", "info", "warning", "error", "dump", "chain", "cross_downstream"}


class Interpreter(Imports):
    """Reads one file."""

    def __init__(self, modules: Modules) -> None:
        super().__init__(modules)
        self._calls: list[tuple[ast.AST, Scope]] = []
        self.dags: list[Dag] = []
        self.entered: set[tuple[str, int]] = set()

    def read(self, file: Path, tree: ast.Module) -> None:
        scope = self.module_scope(file)
        self.file = scope.file
        flow = self.run(tree.body, scope)
        for value in scope.names.values():
            self.register(value)
        if flow is Flow.RAISE:
            for dag in self.dags:
                dag.problem = f"{file.name} raises an error, so Airflow loads nothing from it"

    def decorate(self, function: Value, decorator: ast.expr, scope: Scope, name: str) -> Value:
        callee = self.value(decorator.func if isinstance(decorator, ast.Call) else decorator, scope)
        path = callee.data.path if isinstance(callee.data, Imported) else ""
        if path in _HARMLESS_DECORATORS:
            return function
        if (
            isinstance(decorator, ast.Call)
            and path.startswith("airflow.")
            and path.endswith((".asset", ".asset.multi"))
        ):
            # @asset makes a DAG of its own, which is named for the asset and never catches up.
            _, given = self._arguments(decorator, scope)
            named = next((given[key] for key in ("dag_id", "name") if given.get(key, NONE).data), Value(name))
            kwargs = {"schedule": entry(given, "schedule") or NONE, "catchup": Value(False)}
            self._make_dag(decorator, scope, [named], kwargs | {"start_date": NONE}).registered = True
            return Value(Built("Asset", [], {}))
        if path.startswith("airflow.") and airflow_name(callee) != "dag":
            return callee  # A task or a task group, which Airflow calls later.
        if isinstance(decorator, ast.Call):
            callee = self.call(decorator, scope)
        if dag := _with_dag_decorator(callee, function, decorator, name):
            return dag
        if isinstance(callee.data, Function):
            return self.call_function(callee.data, [function], {}, decorator, scope)
        return unknown(decorator, scope, f"wraps {name}")

    def _arguments(self, node: ast.Call, scope: Scope) -> tuple[list[Value], dict[Any, Value]]:
        args = self.items(node.args, scope)
        # A keyword that is spelt out cannot also be in a `**`, so it goes last and wins.
        keywords = sorted(node.keywords, key=lambda keyword: keyword.arg is not None)
        kwargs = self.mapping([(Value(each.arg) if each.arg else None, each.value) for each in keywords], scope)
        return ([], {OTHER_KEYS: args, **kwargs}) if isinstance(args, Value) else (args, kwargs)

    def call(self, node: ast.Call, scope: Scope, *, for_effect: bool = False) -> Value:
        if isinstance(node.func, ast.Attribute):
            owner = self.value(node.func.value, scope)
            if owner.known and not isinstance(owner.data, Scope):
                return self._call_method(owner, node.func.attr, node, scope)
            callee = self.attribute(owner, node.func, scope)
        else:
            callee = self.value(node.func, scope)
        args, kwargs = self._arguments(node, scope)
        if isinstance(callee.data, Function):
            return self.call_function(callee.data, args, kwargs, node, scope).given(callee)
        if args and (function := _with_dag_decorator(callee, args[0], node, "")):
            return function
        if isinstance(callee.data, Imported) and (known := self._call_library(callee, args, kwargs, node, scope)):
            return known

        if isinstance(child := kwargs.get("subdag", NONE).data, Dag) and child in self.dags:
            self.dags.remove(child)  # Its parent runs it, and the scheduler does not.
        if _may_make_a_dag(callee, args, kwargs, last_name(node.func)):
            dag = self._make_dag(node, scope, args[:1], kwargs)
            dag.problem = f"{located(node.func, scope)} is not Airflow's DAG, and may change the schedule"
        elif for_effect and last_name(node.func) not in _ONLY_READS and not airflow_name(callee):
            for each in args:  # A call whose result is thrown away is there to change something.
                self.spoil(each, node, scope, "may change it")
        if last_name(node.func).endswith("Timetable"):
            return unknown(node, scope, "is not one of Airflow's classes. For your own, use --timetable FILE:Class")
        return callee if isinstance(callee.data, Unknown) else unknown(node, scope)

    def _call_library(
        self, callee: Value, args: list[Value], kwargs: dict[Any, Value], node: ast.Call, scope: Scope
    ) -> Value | None:
        path, name = callee.data.path, airflow_name(callee)
        if name == "DAG":
            return Value(self._make_dag(node, scope, args, kwargs))
        if name == "dag":
            return Value(Built("dag", args, kwargs))
        if name in _ASSETS:
            return Value(Built("Asset", [], {}))
        if path == TRADING_CLOSE or name.endswith(("Timetable", "Schedule", "AtRuntime")):
            return Value(Built(path.rpartition(".")[2], args, kwargs))
        if path in _ENVIRONMENT or (name == "get" and path.endswith(".Variable.get")):
            default = kwargs.get("default") or kwargs.get("default_var") or (args[1] if len(args) > 1 else NONE)
            if default.data is None:
                return Value(Unknown("is set in the deployment", node, scope, unset=True))
            return default.assuming(f"Took the default of {located(node, scope)}.")
        if path in pure_calls.MOVING:
            anchor, function = pure_calls.MOVING[path]
            made = self.fold(function, args, node, scope, kwargs)
            return replace(made, moving=anchor, code=snippet(node)) if made.known else made
        if path in pure_calls.FUNCTIONS:
            return self.fold(pure_calls.FUNCTIONS[path], args, node, scope, kwargs)
        if path == "builtins.globals" or (path in ("builtins.locals", "builtins.vars") and not (args or scope.parent)):
            return Value(Globals(scope.top))
        if path == "builtins.setattr" and len(args) == 3:
            self.register(args[2])
            self.set_attribute(args[0], args[1].data if isinstance(args[1].data, str) else None, args[2], node, scope)
            return NONE
        if (
            path == "builtins.hasattr"
            and len(args) == 2
            and isinstance(args[0].data, Dag)
            and args[1].data == "catchup"
        ):
            return Value(True)
        return self.call_builtin(path, args, kwargs)

    def _call_method(self, owner: Value, name: str, node: ast.Call, scope: Scope) -> Value:
        args, kwargs = self._arguments(node, scope)
        if isinstance(owner.data, dict):
            return self.call_on_dict(owner, name, args, kwargs, node, scope)
        if isinstance(owner.data, list):
            return self.call_on_list(owner, name, args, node, scope)
        if isinstance(owner.data, Globals) and name == "update":
            for part in (*(each.data for each in args if isinstance(each.data, dict)), kwargs):
                for key, value in list(part.items()):
                    self.set_global(owner.data.scope, key, value)
        return self.fold(pure_calls.method(owner.data, name), args, node, scope, kwargs, owner)

    def call_function(
        self, function: Function, args: list[Value], kwargs: dict[Any, Value], node: ast.AST, scope: Scope
    ) -> Value:
        definition = function.node
        self.entered.add((function.scope.file, definition.lineno))
        if len(self._calls) >= _DEEPEST_CALL or any(call is node for call, _ in self._calls):
            return unknown(node, scope, "calls too deeply")
        outer, self.returns, depth = self.returns, [], len(self.conditions)
        self._calls.append((node, scope))
        if function.dag:
            site = definition.decorator_list[0] if definition.decorator_list else definition
            dag = self._make_dag(site, function.scope, function.dag.args, function.dag.kwargs)
            self.enter(dag)
            self.returns.append(Value(dag))
        else:
            inner = Scope(function.scope.file, function.scope, _bind(function, args, kwargs))
            self.spend(len(inner.names))
            self.run([*definition.body, ast.Return(None)], inner)
        self._calls.pop()
        del self.conditions[depth:]
        (result, *others), self.returns = self.returns or [unknown(node, scope, "raises")], outer
        for other in others:
            result = either(result, other, unknown(node, scope), f"which return {definition.name} takes")
        return result

    def _make_dag(self, node: ast.AST, scope: Scope, args: list[Value], kwargs: dict[Any, Value]) -> Dag:
        arguments = dict(zip(("dag_id", "description", "schedule_interval"), args, strict=False)) | kwargs
        if isinstance((defaults := arguments.get("default_args", NONE)).data, dict):
            self.spend(len(defaults.data) // 8)
            arguments["default_args"] = replace(defaults, data=dict(defaults.data))
        # Where a factory in another file makes it, its place is the call in this one.
        sites = (call for call, caller in [(node, scope), *reversed(self._calls)] if caller.file == self.file)
        guesses = [guess for each in self.conditions for guess in each.test.guesses]
        guesses += [
            f"Took this DAG to be made, which depends on {each.code}." for each in self.conditions if not each.settled
        ]
        self.spend(20 + len(guesses))
        dag = Dag(getattr(next(sites, node), "lineno", 1), arguments, tuple(guesses))
        if not self.importing:
            self.dags.append(dag)
        return dag


def _with_dag_decorator(decorator: Value, wrapped: Value, node: ast.AST, name: str) -> Value | None:
    """What `dag`, or what a call of it returned, makes of a function."""
    given = Built("dag", [], {}) if airflow_name(decorator) == "dag" else decorator.data
    if not (isinstance(given, Built) and given.name == "dag" and isinstance(function := wrapped.data, Function)):
        return None
    named = given.args[0] if given.args and truth(given.args[0]) is not False else None
    own_name = Value(function.node.name) if name in ("", function.node.name) else unknown(node, function.scope)
    return Value(replace(function, dag=replace(given, args=[named or entry(given.kwargs, "dag_id") or own_name])))


def _may_make_a_dag(callee: Value, args: list[Value], kwargs: dict[Any, Value], name: str) -> bool:
    """Such a call is never read as a DAG. It is listed as unresolved, so that none goes unmentioned."""
    if isinstance(callee.data, Scope):
        return callee.data.extends_dag
    if callee.data == Imported("functools.partial"):
        return bool(args) and airflow_name(args[0]) in ("DAG", "dag")
    if airflow_name(callee):
        return False
    scheduled = "schedule" in kwargs or "schedule_interval" in kwargs
    return bool(_DAG_MAKER.fullmatch(name)) or (scheduled and ("dag_id" in kwargs or "dag" in name.lower()))


def _bind(function: Function, args: list[Value], kwargs: dict[Any, Value]) -> dict[str, Value]:
    definition, signature = function.node, function.node.args
    positional = [each.arg for each in (*signature.posonlyargs, *signature.args)]
    names = dict(zip(positional, args, strict=False))
    rest = dict(kwargs)
    for name in (*positional, *(each.arg for each in signature.kwonlyargs)):
        missing = f"{name} is an argument of {definition.name} ({where(definition, function.scope)})"
        names.setdefault(name, entry(rest, name) or function.defaults.get(name) or Value(Unknown(missing)))
        rest.pop(name, None)
    if signature.vararg:
        names[signature.vararg.arg] = kwargs.get(OTHER_KEYS) or Value(tuple(args[len(positional) :]))
    if signature.kwarg:
        names[signature.kwarg.arg] = Value(rest)
    return names
