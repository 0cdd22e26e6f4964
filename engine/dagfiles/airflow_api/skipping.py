"""Searching the body of a DAG in place of following it, where following would take long and tell little."""

import ast
import re
from functools import lru_cache

from dagwhen.engine.dagfiles.airflow_api.host import Scene
from dagwhen.engine.dagfiles.airflow_api.objects import Dag
from dagwhen.engine.interpreter.host import Machine
from dagwhen.engine.interpreter.objects import Code, Instance, native_of
from dagwhen.engine.interpreter.reachable import Reach, mentions, reach
from dagwhen.engine.interpreter.stores import Dict, List, Scope
from dagwhen.engine.interpreter.syntax import may_jump_out
from dagwhen.engine.interpreter.values import Spot, Value, unknown

LARGE_HELPERS = 2_000  # In nodes of the syntax tree.

_CALLS_THAT_MATTER = (
    r"(Dag|DAG|[._]dags?|\.asset|Sensor(?<=ExternalTaskSensor)\w*|DagRunOperator)(\.\w+)?$"
    r"|TimeDeltaSensor|IntervalCheckOperator|HivePartitionSensor|DayOfWeek|BranchDateTime"  # They read a date unasked.
    r"|^(dagfactory|importlib|builtins\.(globals|exec|eval)$)"
)
_WORDS_THAT_MATTER = frozenset(
    {"global", "outlets", "external_dag_id", "subdag", "schedule", "schedule_interval", "start_date", "end_date"}
    | {".catchup", ".dag_id", ".schedule", ".schedule_interval", ".timetable", ".start_date", ".end_date", ".outlets"}
)


def searched(scene: Scene, machine: Machine, dag: Dag, body: list[ast.stmt], scope: Scope) -> bool:
    """Only a body whose helpers are large, and in which nothing can make more than ordinary tasks."""
    if not scene.may_skip or not machine.has_imported:
        return False
    # What a @dag function returns is of no account, but a with statement often ends in `return dag`.
    is_a_block = not scope.frame or scope.frame.function.node.body is not body
    body, ending = (body[:-1], body[-1:]) if is_a_block and type(body[-1]) is ast.Return else (body, [])
    own = mentions(body)
    found = reach(own, scope)
    if not body or found.size < LARGE_HELPERS or "*" in own.bound or _matters(found, scene, dag):
        return False
    if is_a_block and may_jump_out(body):
        return False
    at = Spot(body[0], scope.file)
    dag.unfollowed += [*(Code(each, scope) for each in body), *found.code]
    dag.unfollowed_values += found.values
    dag.unseen = dag.unseen or at
    scene.skipped.append(dag)
    machine.spoil([each for each in found.values if _is_changeable(each, machine)], at, scope)
    for name in own.bound:
        keeper = scope.keeper_of(name)
        machine.write(keeper, name, unknown(at, "is not followed", [keeper.get(name)]))
    machine.run(ending, scope)
    return True


def _matters(found: Reach, scene: Scene, dag: Dag) -> bool:
    imports = found.imports
    return (
        found.has_any(_WORDS_THAT_MATTER)
        or any(map(_is_a_call_that_matters, found.libraries | imports))
        or any(name[0] == "." or scene.modules.find(name.partition(".")[0], dag.file, 0) for name in imports)
        or any(isinstance(native := native_of(each), Dag) and native is not dag for each in found.values)
    )


@lru_cache(maxsize=4096)
def _is_a_call_that_matters(path: str) -> bool:
    return bool(re.search(_CALLS_THAT_MATTER, path))


def _is_changeable(value: Value, machine: Machine) -> bool:
    data = value.data
    return type(data) in (Dict, List) or (type(data) is Instance and data.attributes.home is machine.journal)
