"""Models of what a DAG can be scheduled on: timetables and assets (datasets, in Airflow 2)."""

import ast
from dataclasses import dataclass

from dagwhen.engine.dagfiles.airflow_api.dags import new_dag
from dagwhen.engine.dagfiles.airflow_api.host import AirflowHost
from dagwhen.engine.dagfiles.airflow_api.tasks import new_task
from dagwhen.engine.interpreter import containers
from dagwhen.engine.interpreter.host import Call, ModelledObject
from dagwhen.engine.interpreter.interpreter import Interpreter
from dagwhen.engine.interpreter.mutables import DictValue, ListValue
from dagwhen.engine.interpreter.objects import contents, modelled_function, modelled_object, truth
from dagwhen.engine.interpreter.values import FALSE, NONE, SourceNode, Value
from dagwhen.engine.settings.dag_facts import AssetCondition
from dagwhen.engine.text import printable


@dataclass(eq=False)
class RecordedTimetable(ModelledObject):
    """The call that created a timetable. Its arguments are read only if a DAG uses it."""

    constructor: Call
    is_known: bool = True


def timetable(host: AirflowHost, call: Call) -> Value:
    def snapshot(value: Value) -> Value:
        changeable = type(value.data) in (ListValue, DictValue)
        return Value(containers.copy_of(call.interpreter, value.data), value.assumptions) if changeable else value

    kept = call.forwarded_to(call.callee)
    kept.args, kept.kwargs = [*map(snapshot, call.args)], snapshot(Value(call.kwargs)).data
    kept.kwargs.entries = {name: snapshot(each) for name, each in kept.kwargs.entries.items()}
    return Value(RecordedTimetable(kept))


@dataclass(eq=False)
class AssetExpression(ModelledObject):
    """One asset, or an and/or condition over several."""

    condition: AssetCondition

    def operate(
        self, interpreter: Interpreter, operator: ast.AST, left: Value, right: Value, at: SourceNode
    ) -> Value | None:
        if not isinstance(operator, ast.BitOr | ast.BitAnd):
            return None
        return Value(AssetExpression(condition_of(Value((left, right)), needs_all=isinstance(operator, ast.BitAnd))))


def condition_of(value: Value, *, needs_all: bool = True) -> AssetCondition:
    """A list of assets means all of them."""
    members = contents(value) if type(value.data) in (ListValue, tuple) else [value]
    parts = [
        each.condition if isinstance(each := modelled_object(member), AssetExpression) else "" for member in members
    ]
    return AssetCondition(needs_all, tuple(parts))


def asset_names(value: Value) -> tuple[str, ...]:
    return condition_of(value).names


def asset(host: AirflowHost, call: Call) -> Value:
    names = (call.argument(0, "name"), call.argument(1, "uri"))
    name = next((printable(each.data) for each in names if isinstance(each.data, str)), "")
    return Value(AssetExpression(AssetCondition(True, (name,))))


def asset_condition(host: AirflowHost, call: Call) -> Value:
    return Value(AssetExpression(condition_of(Value(tuple(call.args)), needs_all=call.name.endswith("All"))))


def asset_decorator(host: AirflowHost, call: Call) -> Value:
    """`@asset` creates its own DAG, which is named after the asset and never catches up."""

    def applied(to: Call) -> Value:
        own_name = to.interpreter.attributes.get(to.argument(0), "__name__", to.at, to.scope)
        name, dag_id = (call.argument(None, key, NONE) for key in ("name", "dag_id"))
        name = own_name if truth(name)[0] is False else name
        arguments = {"schedule": call.argument(None, "schedule", NONE), "catchup": FALSE, "start_date": NONE}
        dag = new_dag(host, call.nested(call.callee, [name if truth(dag_id)[0] is False else dag_id], arguments))
        dag.registered = True
        created = asset(host, call.nested(call.callee, [name]))
        outlets = call.argument(None, "outlets", Value((created,)))
        options = {"task_id": own_name, "python_callable": to.argument(0), "outlets": outlets, "dag": Value(dag)}
        new_task(host, call.nested(call.callee, (), options), call.path)
        return created

    return modelled_function(applied)
