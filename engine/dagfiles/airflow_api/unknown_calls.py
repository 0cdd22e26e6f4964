"""Calls that have no model. They are never read as DAGs, but any that may create a DAG is reported as unresolved."""

import ast
import re

from dagwhen.engine.dagfiles.airflow_api.dags import new_dag
from dagwhen.engine.dagfiles.airflow_api.host import AirflowHost
from dagwhen.engine.dagfiles.airflow_api.objects import RecordedDag, recorded_in, unknown_result
from dagwhen.engine.dagfiles.airflow_api.schedules import RecordedTimetable
from dagwhen.engine.dagfiles.airflow_api.tasks import new_task
from dagwhen.engine.interpreter.host import Call
from dagwhen.engine.interpreter.library.stdlib import is_read_only
from dagwhen.engine.interpreter.mutables import Scope
from dagwhen.engine.interpreter.objects import ClassValue, FunctionValue, PartialValue
from dagwhen.engine.interpreter.syntax import last_name
from dagwhen.engine.interpreter.values import SourceNode, Unknown, Value

_DAG_MAKER = re.compile(r"(create|make|build|generate|load)_(\w+_)?dags?|\w*(Dag|DAG)|exec")
_TASK_MAKER = re.compile(
    r"(airflow\.(providers|contrib)|cosmos)\.(\w+\.)*((create|make|build|generate)_\w+|\w*Converter)"
)


def unknown_call(host: AirflowHost, call: Call) -> Value | None:
    node, given = call.at.node, call.kwargs.entries
    written = node.func if isinstance(node, ast.Call) else node
    name = call.name or last_name(written)
    may_contain = call.callee.data.may_contain if isinstance(call.callee.data, Unknown) else ()
    if is_read_only(call.path, name):
        return None
    host.unknown_calls[node] = host.unknown_calls[written] = call.at
    if any(isinstance(each.data, FunctionValue | PartialValue | ClassValue) for each in may_contain):
        host.note_hidden_tasks(call)
        return None
    if "task_id" in given or name.endswith(("Operator", "Sensor")):
        task = new_task(host, call, call.path or name)
        task.has_uncertain_identity |= not name[:1].isupper()  # A function may create other tasks, or change the id.
        return Value(task)
    if name.endswith("Timetable"):
        return Value(RecordedTimetable(call, is_known=False))
    host.note_hidden_tasks(call)
    has_a_schedule = "schedule" in given or "schedule_interval" in given
    host.calls_with_schedule += [call.at] if has_a_schedule else []
    scheduled = has_a_schedule and ("dag_id" in given or "dag" in name.lower())
    has_globals = any(isinstance(each.data, Scope) and each.data.kind == "module" for each in call.inputs)
    is_given_a_dag = any(recorded_in(each, RecordedDag) for each in call.inputs)
    if scheduled or has_globals or (_DAG_MAKER.fullmatch(name) and not is_given_a_dag):
        named = [each for each in call.args[:1] if isinstance(each.data, str) and re.fullmatch(r"[\w-]+", each.data)]
        dag = new_dag(host, call.nested(call.callee, named, call.kwargs))
        dag.problem = f"{SourceNode(written, call.at.file)} is not Airflow's DAG, and may change the schedule"
        if name == "exec" or has_globals:
            dag.problem = f"{call.at} may make DAGs that cannot be seen"
        elif call.instance or name.endswith(("Dag", "DAG")):
            call.interpreter.escapes.escape(call.inputs, call.at, call.scope)
            return Value(dag)
    return None


def other_airflow_call(host: AirflowHost, call: Call) -> Value:
    """Any other Airflow call. It is assumed to store its arguments for run time and not to change them."""
    if "task_id" in call.kwargs.entries and call.name[:1].isupper() and call.name != "TaskInstanceKey":
        return Value(new_task(host, call, call.path))
    if _TASK_MAKER.fullmatch(call.path) or (call.name[:1].islower() and "task_id" in call.kwargs.entries):
        for dag in (*host.dags(call), *(dag for each in call.inputs for dag in recorded_in(each, RecordedDag))):
            dag.may_have_more_tasks = True
    return unknown_result(call)


def import_string(host: AirflowHost, call: Call) -> Value | None:
    path = call.argument(0, "dotted_path")
    usable = isinstance(path.data, str) and all(map(str.isidentifier, path.data.split(".")))
    return (
        call.interpreter.imports.import_path(path.data, call).assuming(path.assumptions)
        if usable
        else unknown_call(host, call)
    )


def identity_decorator(host: AirflowHost, call: Call) -> Value:
    return call.argument(0)


def hook_decorator(host: AirflowHost, call: Call) -> Value:
    """`@hookimpl`, and `@hookimpl(tryfirst=True)`, leave the function as it is."""
    return call.args[0] if call.args else call.callee
