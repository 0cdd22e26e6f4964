"""Calls that no other recogniser knows. None is read as a DAG, but none that may make one goes unmentioned."""

import ast
import re

from dagwhen.engine.dagfiles.airflow_api.dags import new_dag
from dagwhen.engine.dagfiles.airflow_api.host import Scene
from dagwhen.engine.dagfiles.airflow_api.objects import Dag, held, kept_for_later
from dagwhen.engine.dagfiles.airflow_api.schedules import Timetable
from dagwhen.engine.dagfiles.airflow_api.tasks import new_task
from dagwhen.engine.interpreter.host import Call
from dagwhen.engine.interpreter.library.stdlib import only_reads
from dagwhen.engine.interpreter.objects import Class, Function, Partial
from dagwhen.engine.interpreter.stores import Scope
from dagwhen.engine.interpreter.syntax import last_name
from dagwhen.engine.interpreter.values import Spot, Unknown, Value

_DAG_MAKER = re.compile(r"(create|make|build|generate|load)_(\w+_)?dags?|\w*(Dag|DAG)|exec")


def stranger(scene: Scene, call: Call) -> Value | None:
    node, given = call.at.node, call.kwargs.slots
    written = node.func if isinstance(node, ast.Call) else node
    name = call.name or last_name(written)
    holds = call.callee.data.holds if isinstance(call.callee.data, Unknown) else ()
    if only_reads(call.path, name):
        return None
    scene.strangers[node] = scene.strangers[written] = call.at
    if any(isinstance(each.data, Function | Partial | Class) for each in holds):
        scene.note_unseen(call)
        return None
    if "task_id" in given or name.endswith(("Operator", "Sensor")):
        return Value(new_task(scene, call, call.path or name))
    if name.endswith("Timetable"):
        return Value(Timetable(call, is_known=False))
    scene.note_unseen(call)
    has_a_schedule = "schedule" in given or "schedule_interval" in given
    scene.scheduled_strangers += [call.at] if has_a_schedule else []
    scheduled = has_a_schedule and ("dag_id" in given or "dag" in name.lower())
    has_globals = any(isinstance(each.data, Scope) and each.data.kind == "module" for each in call.inputs)
    is_given_a_dag = any(held(each, Dag) for each in call.inputs)
    if scheduled or has_globals or (_DAG_MAKER.fullmatch(name) and not is_given_a_dag):
        named = [each for each in call.args[:1] if isinstance(each.data, str) and re.fullmatch(r"[\w-]+", each.data)]
        dag = new_dag(scene, call.to(call.callee, named, call.kwargs))
        dag.problem = f"{Spot(written, call.at.file)} is not Airflow's DAG, and may change the schedule"
        if name == "exec" or has_globals:
            dag.problem = f"{call.at} may make DAGs that cannot be seen"
        elif call.instance or name.endswith(("Dag", "DAG")):
            call.machine.spoil(call.inputs, call.at, call.scope)
            return Value(dag)
    return None


def of_airflow(scene: Scene, call: Call) -> Value:
    """The rest of Airflow keeps what it is given for when a task runs, and changes none of it."""
    if "task_id" in call.kwargs.slots and call.name[:1].isupper() and call.name != "TaskInstanceKey":
        return Value(new_task(scene, call, call.path))
    return kept_for_later(call)


def imported_by_name(scene: Scene, call: Call) -> Value | None:
    path = call.argument(0, "dotted_path")
    usable = isinstance(path.data, str) and all(map(str.isidentifier, path.data.split(".")))
    return call.machine.import_path(path.data, call).given(path.guesses) if usable else stranger(scene, call)


def plain_decorator(scene: Scene, call: Call) -> Value:
    return call.argument(0)
