"""DAG(...), @dag and Cosmos's DbtDag."""

import ast
from collections.abc import Iterable
from dataclasses import dataclass

from dagwhen.engine.dagfiles.airflow_api import skipping
from dagwhen.engine.dagfiles.airflow_api.host import Scene
from dagwhen.engine.dagfiles.airflow_api.objects import Dag
from dagwhen.engine.interpreter import containers
from dagwhen.engine.interpreter.host import Call, Machine, Native, Visit
from dagwhen.engine.interpreter.objects import Function, contents, method, truth
from dagwhen.engine.interpreter.stores import ANY_KEY, Dict, Scope
from dagwhen.engine.interpreter.values import ABSENT, TRUE, Guess, Library, Spot, Value, unknown

_POSITIONAL = ("dag_id", "description", "schedule_interval")


def scene_of(machine: Machine) -> Scene:
    """A module's values are shared between files, so none of them can keep the scene."""
    assert isinstance(machine.host, Scene)
    return machine.host


class _OpenableDag(Dag):
    def attribute(self, machine: Machine, name: str, at: Spot) -> Value | None:
        if name == "task":
            decorator = Value(Library("airflow.decorators.task"))
            return method(lambda call: machine.call(_with_dag(call.passed_to(decorator), self)))
        return super().attribute(machine, name, at)

    def copied(self, call: Call) -> Value:
        copy = new_dag(scene_of(call.machine), call.to(call.callee, (), self.arguments))
        copy.problem = f"{call.at} makes it as a copy of another DAG"
        return Value(copy)

    def within(self, machine: Machine, me: Value, block: Visit, at: Spot) -> bool:
        self.registered = self.registered or truth(self.arguments.slots.get("auto_register", TRUE))[0] is not False
        with scene_of(machine).inside(self):
            block(me)
        return True

    def takes_over(self, machine: Machine, statements: list[ast.stmt], scope: Scope) -> bool:
        return skipping.searched(scene_of(machine), machine, self, statements, scope)


def _with_dag(call: Call, dag: Dag) -> Call:
    return call.to(call.callee, call.args, {**call.kwargs.slots, "dag": Value(dag)})


def new_dag(scene: Scene, call: Call, **fixed: Value) -> Dag:
    arguments = containers.copy_of(call.machine, call.kwargs)
    arguments.slots |= dict(zip(_POSITIONAL, call.args, strict=False)) | fixed
    if call.more_args and not call.args and "dag_id" not in arguments.slots:
        arguments.slots["dag_id"] = call.more_args
    if call.more_args and "dag_id" not in call.kwargs.slots:
        arguments.gaps = {ANY_KEY: call.more_args, **arguments.gaps}
    dag = _OpenableDag(call, arguments, scene.file)
    dag.imported_from = call.machine.importing
    call.machine.made.append(dag)
    return dag


def dag_class(scene: Scene, call: Call) -> Value:
    release = scene.deployment.release
    if release and "TypeError" in call.machine.expected:
        dropped = (release.dropped_argument(name) for name in call.kwargs.slots)
        if any(each is not None for each in dropped):
            return call.machine.fail(TypeError, call.at)
    return Value(new_dag(scene, call))


def dbt_dag(scene: Scene, call: Call) -> Value:
    """It opens itself to add its tasks, which also lets Airflow find it."""
    dag = new_dag(scene, call)
    dag.registered, dag.unseen, dag.unseen_calls = True, call.at, [call]
    return Value(dag)


@dataclass(eq=False)
class DagFunction(Native):
    """What @dag makes of a function. Each call of it makes a DAG."""

    options: Call
    function: Value

    def attribute(self, machine: Machine, name: str, at: Spot) -> Value | None:
        return machine.attribute(self.function, name, at, self.options.scope) if name == "__name__" else None

    def leads_to(self) -> Iterable[Value]:
        return (self.options.callee,)

    def escape(self, machine: Machine, at: Spot) -> None:
        made = self.call(Call(machine, Value(self), (), Dict(machine.journal), at, self.options.scope))
        made.data.problem = f"it is made by code that only {at} can call"

    def call(self, call: Call) -> Value:
        scene, machine, options = scene_of(call.machine), call.machine, self.options
        named = options.argument(0, "dag_id")
        if named.data is ABSENT or truth(named)[0] is False:
            named = machine.attribute(self.function, "__name__", options.at, options.scope).given(named.guesses)
            names = (each.data.name for each in contents(self.function) if isinstance(each.data, Function))
            if not self.function.known and (name := next(names, None)):
                named = Value(name, (Guess("Took the decorators under {} to keep the function's name.", options.at),))
        machine.callers.append(call.at)
        dag = new_dag(scene, Call(machine, options.callee, (), options.kwargs, options.at, call.scope), dag_id=named)
        machine.callers.pop()
        # Airflow turns the function's arguments into the DAG's params, which a run may set.
        inner = call.blind(self.function, unknown(call.at, "is given as one of the DAG's params", call.inputs))

        def body(_: Value) -> None:
            with scene.in_a_body(call):
                if isinstance(self.function.data, Function):
                    machine.call_function(inner, dag.takes_over)
                else:
                    machine.call(inner)

        dag.within(machine, Value(dag), body, call.at)
        return Value(dag)


def dag_decorator(scene: Scene, call: Call) -> Value:
    if call.args and isinstance(call.args[0].data, Function):
        return Value(DagFunction(call.to(call.callee, (), call.kwargs), call.args[0]))
    return method(lambda applied: Value(DagFunction(call, applied.argument(0))))
