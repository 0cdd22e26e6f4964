"""Finds code that may create a DAG that the interpreter did not see: unknown calls and uncalled factories."""

import ast
import re
from typing import NamedTuple

from dagwhen.engine.dagfiles.airflow_api import dags
from dagwhen.engine.dagfiles.airflow_api.host import AirflowHost
from dagwhen.engine.dagfiles.airflow_api.registry import model_for
from dagwhen.engine.interpreter.interpreter import Interpreter
from dagwhen.engine.interpreter.mutables import Scope
from dagwhen.engine.interpreter.objects import ClassValue
from dagwhen.engine.interpreter.syntax import last_name, walk
from dagwhen.engine.interpreter.values import ExternalName, SourceNode, Unknown, Value

_DAG_VARIABLE = re.compile(r"(?i)(\w+_)?dag")
_DAG_MODELS = (dags.dag_class, dags.dag_decorator, dags.dbt_dag)
_BARE_DECORATOR = re.compile(rb"@(?:[\w.]+\.dag\b|dag\b(?![.(]))")
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)


def possible_dag_call(interpreter: Interpreter, host: AirflowHost, *, has_dags: bool) -> SourceNode | None:
    """The first call to unknown code whose result the file treats as a DAG."""

    def origin(value: Value) -> SourceNode | None:
        source_node = value.data.at if isinstance(value.data, Unknown) else None
        return host.unknown_calls.get(source_node.node) if source_node else None

    lines = (
        {each.line for each in host.unknown_calls.values() if each.file == host.file}
        if interpreter.unknown_globals
        else ()
    )
    found = [at for at, value in interpreter.unknown_globals if origin(value) or at.line in lines]
    if not has_dags:
        names = interpreter.main.scope.entries
        named = (origin(value) for name, value in names.items() if _DAG_VARIABLE.fullmatch(str(name)))
        found += [*filter(None, named), *host.calls_with_schedule]
    return next((each for each in found if each.file == host.file), None)


class UncalledFactory(NamedTuple):
    """A function that would create a DAG, but that no followed code calls."""

    function: tuple[str, int]  # Its file and line.
    function_name: str
    line: int
    dag_id: str | None
    is_named: bool  # Whether code that runs at import mentions the function.


def uncalled_factories(
    tree: ast.Module, content: bytes, scope: Scope, reached: set[ast.AST], entered: set[tuple[str, int]]
) -> list[UncalledFactory]:
    names = {"DAG", "DbtDag"} | {name for name, value in scope.entries.items() if _is_dag_class(value.data)}
    present = [name for name in map(str.encode, names) if name in content]
    calls = [name + opening for name in present for opening in (b"(", b" (")]
    places = sum(map(content.count, calls)) + len(_BARE_DECORATOR.findall(content))
    made_here = {getattr(each, "lineno", 0) for each in reached if _is_dag_call(each, names, decorates=True)}
    if places <= len(made_here):
        return []
    uncalled, mentioned = [], set()
    # Airflow imports the file, so `if __name__ == "__main__"` blocks never run.
    pending: list[ast.AST] = [ast.Module([each for each in tree.body if not _is_main_guard(each)], [])]
    while pending:
        for node in walk(
            [pending.pop()] if not isinstance(pending[-1], _FUNCTIONS) else _body(pending.pop()), _FUNCTIONS
        ):
            if not isinstance(node, _FUNCTIONS):
                mentioned.add(last_name(node))
            elif (scope.file, node.lineno) in entered:
                pending.append(node)
            else:
                uncalled.append(node)
    found = []
    for function in uncalled:
        name = getattr(function, "name", "lambda")
        decorators = [
            each for each in getattr(function, "decorator_list", ()) if _is_dag_call(each, names, decorates=True)
        ]
        for node in decorators or [each for each in walk([function]) if _is_dag_call(each, names)]:
            if node not in reached and not name.startswith("test_"):
                dag_id = _literal_dag_id(node) or (name if decorators else None)
                found.append(
                    UncalledFactory((scope.file, function.lineno), name, node.lineno, dag_id, name in mentioned)
                )
    return sorted(found, key=lambda each: each.line)


def _is_main_guard(node: ast.stmt) -> bool:
    return isinstance(node, ast.If) and not node.orelse and ast.unparse(node.test) == "__name__ == '__main__'"


def _body(function: ast.AST) -> list[ast.AST]:
    body = getattr(function, "body", [])
    return body if isinstance(body, list) else [body]


def _is_dag_class(data: object) -> bool:
    if isinstance(data, ExternalName):
        return model_for(data.path) in _DAG_MODELS
    return isinstance(data, ClassValue) and any(map(_is_dag_class, data.external_bases))


def _is_dag_call(node: ast.AST, names: set[str], *, decorates: bool = False) -> bool:
    if not decorates and not isinstance(node, ast.Call):
        return False
    name = last_name(node.func if isinstance(node, ast.Call) else node)
    return name in names or (decorates and name == "dag")


def _literal_dag_id(node: ast.AST) -> str | None:
    given = [
        *getattr(node, "args", [])[:1],
        *(each.value for each in getattr(node, "keywords", ()) if each.arg == "dag_id"),
    ]
    return next((each.value for each in given if isinstance(each, ast.Constant) and isinstance(each.value, str)), None)
