"""TaskGroup and @task_group."""

import ast
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

from dagwhen.engine.readers.dags.python.choices import Odds
from dagwhen.engine.readers.dags.python.machine import Call, Machine, Native, Visit
from dagwhen.engine.readers.dags.python.objects import Function, method, truth
from dagwhen.engine.readers.dags.python.values import TRUE, Spot, Value, derived, unknown
from dagwhen.engine.readers.dags.recognisers.dags import scene_of
from dagwhen.engine.readers.dags.recognisers.records import Dag, Group, flattened
from dagwhen.engine.readers.dags.recognisers.scene import Scene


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
