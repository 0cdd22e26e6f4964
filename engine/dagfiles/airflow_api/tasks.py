"""Operators, their mapped forms, and @task."""

import ast
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

from dagwhen.engine.dagfiles.airflow_api.dags import scene_of
from dagwhen.engine.dagfiles.airflow_api.host import Scene
from dagwhen.engine.dagfiles.airflow_api.objects import Dag, Group, Task, flattened, held, share_a_dag
from dagwhen.engine.interpreter.host import Call, Machine, Native, Visit
from dagwhen.engine.interpreter.merging import Odds
from dagwhen.engine.interpreter.objects import Class, Function, Partial, method, truth
from dagwhen.engine.interpreter.stores import Dict, Journal
from dagwhen.engine.interpreter.values import ABSENT, MISSING, TRUE, Spot, Value, derived, unknown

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


class _OpenableGroup(Group):
    def within(self, machine: Machine, me: Value, block: Visit, at: Spot) -> bool:
        with scene_of(machine).inside(self):
            block(me)
        return True


def _unused(group_id: str, dag: Dag, call: Call) -> str:
    """Airflow numbers a group whose id is taken. One that was taken on another path is not."""
    here = call.machine.forks

    def is_taken(name: str) -> bool:
        there = dag.group_ids.get(name)
        return there is not None and all(a.odds is Odds.LIKELY or any(a is b for b in here) for a in there)

    name, count = group_id, 0
    while call.argument(None, "add_suffix_on_collision").data is True and is_taken(name):
        call.machine.spend(1)
        name = f"{group_id}__{(count := count + 1)}"
    dag.group_ids[name] = call.machine.forks.copy()
    return name


def _new_group(scene: Scene, call: Call) -> Group:
    parent, own_id = scene.group(call), scene.prefixed(call, call.argument(0, "group_id"))
    if (dags := scene.dags(call)) and isinstance(own_id.data, str):
        own_id = Value(_unused(own_id.data, dags[0], call), own_id.guesses)
    prefixes, why = truth(call.argument(1, "prefix_group_id", TRUE))
    if prefixes is None:
        prefix = derived(call.at, why)
    elif prefixes and isinstance(own_id.data, str):
        prefix = Value(f"{own_id.data}.")
    else:
        prefix = call.machine.operate(ast.Add(), own_id, Value("."), call.at, call.scope) if prefixes else Value("")
    defaults = [call.kwargs.get("default_args"), *(parent.defaults if parent else ())]
    return _OpenableGroup(call, dags, prefix, own_id, defaults)


def task_group(scene: Scene, call: Call) -> Value:
    if call.name != "TaskGroup":
        scene.note_unseen(call)  # Such as Cosmos's, which fills itself.
    return Value(_new_group(scene, call))


@dataclass(eq=False)
class _GroupFunction(Native):
    options: dict[Any, Value]
    function: Value
    given: dict[str, Value] = field(default_factory=dict)  # By partial.
    makes_a_group: ClassVar[bool] = True

    def contents(self) -> Iterable[Value]:
        return (self.function, *self.options.values(), *self.given.values())

    def attribute(self, machine: Machine, name: str, at: Spot) -> Value | None:
        if name == "override":
            return method(lambda call: Value(replace(self, options=self.options | flattened(Value(call.kwargs)))))
        if name == "partial":
            return method(lambda call: Value(replace(self, given=self.given | call.kwargs.slots)))
        if name in ("expand", "expand_kwargs"):
            return method(self._expand)
        return self.function if name == "function" else None

    def _expand(self, call: Call) -> Value:
        inner = call.blind(self.function, unknown(call.at, "maps it over several values", call.inputs))
        return self.call(inner)

    def call(self, call: Call) -> Value:
        scene, machine = scene_of(call.machine), call.machine
        named = {"group_id": machine.attribute(self.function, "__name__", call.at, call.scope)}
        named["add_suffix_on_collision"] = TRUE
        group = _new_group(scene, call.to(call.callee, (), named | self.options))
        inner = call.passed_to(self.function)
        inner.kwargs.slots |= self.given
        with scene.inside(group), scene.in_a_body(call):
            result = machine.call(inner)
        return Value(group) if result.data is None else result


def group_decorator(scene: Scene, call: Call) -> Value:
    options = flattened(Value(call.kwargs))
    if call.args and isinstance(call.args[0].data, Function):
        return Value(_GroupFunction(options, call.args[0]))
    named = {"group_id": call.args[0]} if call.args else {}
    return method(lambda applied: Value(_GroupFunction(named | options, applied.argument(0))))
