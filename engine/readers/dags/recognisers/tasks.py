"""Operators, their mapped forms, and @task."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from dagwhen.engine.readers.dags.python.machine import Call, Machine, Native
from dagwhen.engine.readers.dags.python.objects import Class, Function, Partial, method
from dagwhen.engine.readers.dags.python.stores import Dict, Journal
from dagwhen.engine.readers.dags.python.values import ABSENT, MISSING, Spot, Value, unknown
from dagwhen.engine.readers.dags.recognisers.dags import scene_of
from dagwhen.engine.readers.dags.recognisers.records import Dag, Task, flattened, held, share_a_dag
from dagwhen.engine.readers.dags.recognisers.scene import Scene

_EXPANDING = ("expand", "expand_kwargs")


def new_task(scene: Scene, call: Call, operator: str) -> Task:
    arguments = flattened(Value(call.kwargs), *scene.defaults(call))
    task_id = scene.prefixed(call, call.argument(0, "task_id", arguments.get("task_id", MISSING)))
    task = Task(call, operator, arguments, scene.dags(call), task_id)
    task.depth = scene.bodies[-1] if scene.bodies else 0
    call.machine.made.append(task)
    for child in held(arguments.get("subdag", MISSING), Dag):
        child.is_a_child = True
    return task


def operator(scene: Scene, call: Call) -> Value:
    return Value(new_task(scene, call, call.path))


def mapped_operator(scene: Scene, call: Call) -> Value:
    """Operator.partial(...), whose task is made by expand."""
    task = new_task(scene, call, call.path.removesuffix(".partial"))
    return Value(_Unexpanded(task))


@dataclass(eq=False)
class _Unexpanded(Native):
    task: Task

    def attribute(self, machine: Machine, name: str, at: Spot) -> Value | None:
        return method(self._expand) if name in _EXPANDING else None

    def _expand(self, call: Call) -> Value:
        self.task.arguments |= _mapped(call)
        return Value(self.task)


def _mapped(call: Call) -> dict[str, Value]:
    named = {**call.kwargs.slots, **({"expand_kwargs": call.args[0]} if call.args else {})}
    return {name: unknown(call.at, "maps it over several values", [each]) for name, each in named.items()}


@dataclass(eq=False)
class TaskFunction(Native):
    """What @task makes of a function. Each call of it makes a task."""

    operator: str
    options: dict[Any, Value]
    function: Value
    given: dict[str, Value] = field(default_factory=dict)  # By partial.

    def leads_to(self) -> Iterable[Value]:
        return (self.function, Value(Dict(Journal(), self.options)))

    def attribute(self, machine: Machine, name: str, at: Spot) -> Value | None:
        if name == "override":
            return method(lambda call: Value(replace(self, options=self.options | flattened(Value(call.kwargs)))))
        if name == "partial":
            return method(lambda call: Value(replace(self, given=self.given | call.kwargs.slots)))
        if name in _EXPANDING:
            return method(lambda call: self.call(call.to(call.callee, (), _mapped(call))))
        if name == "__name__" and isinstance(self.function.data, Function):
            return Value(self.function.data.name)
        return self.function if name in ("function", "__wrapped__") else None

    def call(self, call: Call) -> Value:
        machine = call.machine
        keywords = Value(Dict(machine.journal, self.given | call.kwargs.slots))
        options = {"python_callable": self.function, "op_args": Value(tuple(call.args)), "op_kwargs": keywords}
        options |= self.options
        if "task_id" not in options:
            options["task_id"] = machine.attribute(self.function, "__name__", call.at, call.scope)
        task = new_task(scene_of(machine), call.to(call.callee, (), options), self.operator)
        task.function = self.function.data if isinstance(self.function.data, Function) else None
        if not task.dags:
            share_a_dag([Value(task), *call.inputs])
        return Value(task)


def task_decorator(scene: Scene, call: Call) -> Value:
    """@task and its flavours, @setup and @teardown, with or without arguments."""
    options = flattened(Value(call.kwargs))

    def applied(to: Call) -> Value:
        wrapped = to.argument(0, "python_callable")
        if isinstance(wrapped.data, TaskFunction) or wrapped.data is ABSENT or _is_a_group(wrapped):
            return wrapped
        return Value(TaskFunction(call.path, options, wrapped))

    first = call.argument(0, "python_callable")
    is_bare = isinstance(first.data, Function | Partial | Class | Native) or (
        first.data is not ABSENT and not first.known
    )
    return applied(call) if is_bare and call.name not in ("run_if", "skip_if") else method(applied)


def _is_a_group(value: Value) -> bool:
    return getattr(value.data, "makes_a_group", False)


def joining(scene: Scene, call: Call) -> Value:
    """chain and its kin."""
    return share_a_dag(call.inputs)
