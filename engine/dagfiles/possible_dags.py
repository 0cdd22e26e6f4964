"""Calls into what cannot be seen, whose results a file treats as DAGs."""

import ast
import re
from typing import NamedTuple

from dagwhen.engine.dagfiles.airflow_api import dags
from dagwhen.engine.dagfiles.airflow_api.host import Scene
from dagwhen.engine.dagfiles.airflow_api.registry import recogniser_for
from dagwhen.engine.interpreter.imports import Interpreter
from dagwhen.engine.interpreter.objects import Class
from dagwhen.engine.interpreter.stores import Scope
from dagwhen.engine.interpreter.syntax import last_name, walk
from dagwhen.engine.interpreter.values import Library, Spot, Unknown, Value

_A_DAGS_NAME = re.compile(r"(?i)(\w+_)?dag")


def suspect(interpreter: Interpreter, scene: Scene, *, has_dags: bool) -> Spot | None:
    """The first such call."""

    def origin(value: Value) -> Spot | None:
        spot = value.data.spot if isinstance(value.data, Unknown) else None
        return scene.strangers.get(spot.node) if spot else None

    lines = (
        {each.line for each in scene.strangers.values() if each.file == scene.file}
        if interpreter.unknown_globals
        else ()
    )
    found = [at for at, value in interpreter.unknown_globals if origin(value) or at.line in lines]
    if not has_dags:
        names = interpreter.main.scope.slots
        named = (origin(value) for name, value in names.items() if _A_DAGS_NAME.fullmatch(str(name)))
        found += [*filter(None, named), *scene.scheduled_strangers]
    return next((each for each in found if each.file == scene.file), None)


_MAKERS = (dags.dag_class, dags.dag_decorator, dags.dbt_dag)
_BARE_DECORATOR = re.compile(rb"@(?:[\w.]+\.dag\b|dag\b(?![.(]))")
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)


class Unreached(NamedTuple):
    function: tuple[str, int]  # By file and line.
    function_name: str
    line: int
    dag_id: str | None
    is_named: bool  # By code of the file that runs at import, on some path.


def unreached(
    tree: ast.Module, content: bytes, scope: Scope, reached: set[ast.AST], entered: set[tuple[str, int]]
) -> list[Unreached]:
    names = {"DAG", "DbtDag"} | {name for name, value in scope.slots.items() if _makes_a_dag(value.data)}
    present = [name for name in map(str.encode, names) if name in content]
    calls = [name + opening for name in present for opening in (b"(", b" (")]
    places = sum(map(content.count, calls)) + len(_BARE_DECORATOR.findall(content))
    made_here = {getattr(each, "lineno", 0) for each in reached if _is_a_maker(each, names, decorates=True)}
    if places <= len(made_here):
        return []
    idle, mentioned = [], set()
    # What runs only as a script is no part of what Airflow imports.
    left: list[ast.AST] = [ast.Module([each for each in tree.body if not _is_for_scripts(each)], [])]
    while left:
        for node in walk([left.pop()] if not isinstance(left[-1], _FUNCTIONS) else _inside(left.pop()), _FUNCTIONS):
            if not isinstance(node, _FUNCTIONS):
                mentioned.add(last_name(node))
            elif (scope.file, node.lineno) in entered:
                left.append(node)
            else:
                idle.append(node)
    found = []
    for function in idle:
        name = getattr(function, "name", "lambda")
        decorators = [
            each for each in getattr(function, "decorator_list", ()) if _is_a_maker(each, names, decorates=True)
        ]
        for node in decorators or [each for each in walk([function]) if _is_a_maker(each, names)]:
            if node not in reached and not name.startswith("test_"):
                dag_id = _written_id(node) or (name if decorators else None)
                found.append(Unreached((scope.file, function.lineno), name, node.lineno, dag_id, name in mentioned))
    return sorted(found, key=lambda each: each.line)


def _is_for_scripts(node: ast.stmt) -> bool:
    return isinstance(node, ast.If) and not node.orelse and ast.unparse(node.test) == "__name__ == '__main__'"


def _inside(function: ast.AST) -> list[ast.AST]:
    body = getattr(function, "body", [])
    return body if isinstance(body, list) else [body]


def _makes_a_dag(data: object) -> bool:
    if isinstance(data, Library):
        return recogniser_for(data.path) in _MAKERS
    return isinstance(data, Class) and any(map(_makes_a_dag, data.outside_bases))


def _is_a_maker(node: ast.AST, names: set[str], *, decorates: bool = False) -> bool:
    if not decorates and not isinstance(node, ast.Call):
        return False
    name = last_name(node.func if isinstance(node, ast.Call) else node)
    return name in names or (decorates and name == "dag")


def _written_id(node: ast.AST) -> str | None:
    given = [
        *getattr(node, "args", [])[:1],
        *(each.value for each in getattr(node, "keywords", ()) if each.arg == "dag_id"),
    ]
    return next((each.value for each in given if isinstance(each, ast.Constant) and isinstance(each.value, str)), None)
