"""Assets, which Airflow 2 calls datasets, and @asset."""

import ast
from dataclasses import dataclass

from dagwhen.engine.readers.dags.python.machine import Call, Machine, Native
from dagwhen.engine.readers.dags.python.objects import contents, method, native_of, truth
from dagwhen.engine.readers.dags.python.stores import List
from dagwhen.engine.readers.dags.python.values import FALSE, NONE, Spot, Value
from dagwhen.engine.readers.dags.recognisers.dags import new_dag
from dagwhen.engine.readers.dags.recognisers.scene import Scene
from dagwhen.engine.readers.dags.recognisers.tasks import new_task


@dataclass(eq=False)
class Assets(Native):
    """One, or a condition on several."""

    names: tuple[str, ...]  # Those that are known.

    def operate(self, machine: Machine, operator: ast.AST, left: Value, right: Value, at: Spot) -> Value | None:
        return Value(Assets(names_in(Value((left, right))))) if isinstance(operator, ast.BitOr | ast.BitAnd) else None


def names_in(value: Value) -> tuple[str, ...]:
    members = contents(value) if type(value.data) in (List, tuple) else [value]
    found = (native for each in members if isinstance(native := native_of(each), Assets))
    return tuple(dict.fromkeys(name for each in found for name in each.names))


def asset(scene: Scene, call: Call) -> Value:
    names = (call.argument(0, "name"), call.argument(1, "uri"))
    return Value(Assets(tuple(each.data for each in names if isinstance(each.data, str))[:1]))


def condition(scene: Scene, call: Call) -> Value:
    return Value(Assets(names_in(Value(tuple(call.args)))))


def asset_decorator(scene: Scene, call: Call) -> Value:
    """It makes a DAG of its own, which is named for the asset and never catches up."""

    def applied(to: Call) -> Value:
        own_name = to.machine.attribute(to.argument(0), "__name__", to.at, to.scope)
        name, dag_id = (call.argument(None, key, NONE) for key in ("name", "dag_id"))
        name = own_name if truth(name)[0] is False else name
        arguments = {"schedule": call.argument(None, "schedule", NONE), "catchup": FALSE, "start_date": NONE}
        dag = new_dag(scene, call.to(call.callee, [name if truth(dag_id)[0] is False else dag_id], arguments))
        dag.registered = True
        made = asset(scene, call.to(call.callee, [name]))
        outlets = call.argument(None, "outlets", Value((made,)))
        options = {"task_id": own_name, "python_callable": to.argument(0), "outlets": outlets, "dag": Value(dag)}
        new_task(scene, call.to(call.callee, (), options), call.path)
        return made

    return method(applied)
