"""Airflow's timetable classes, and dagwhen's own."""

import ast
from dataclasses import dataclass

from dagwhen.engine.dagfiles.airflow_api.dags import new_dag
from dagwhen.engine.dagfiles.airflow_api.host import Scene
from dagwhen.engine.dagfiles.airflow_api.tasks import new_task
from dagwhen.engine.interpreter import containers
from dagwhen.engine.interpreter.host import Call, Machine, Native
from dagwhen.engine.interpreter.objects import contents, method, native_of, truth
from dagwhen.engine.interpreter.stores import Dict, List
from dagwhen.engine.interpreter.values import FALSE, NONE, Spot, Value


@dataclass(eq=False)
class Timetable(Native):
    """It is read only if a DAG is given it."""

    made: Call
    is_known: bool = True


def timetable(scene: Scene, call: Call) -> Value:
    def as_it_is(value: Value) -> Value:
        changeable = type(value.data) in (List, Dict)
        return Value(containers.copy_of(call.machine, value.data), value.guesses) if changeable else value

    kept = call.passed_to(call.callee)
    kept.args, kept.kwargs = [*map(as_it_is, call.args)], as_it_is(Value(call.kwargs)).data
    kept.kwargs.slots = {name: as_it_is(each) for name, each in kept.kwargs.slots.items()}
    return Value(Timetable(kept))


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
