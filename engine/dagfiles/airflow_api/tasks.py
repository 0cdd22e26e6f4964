"""Models of operators, mapped operators, `@task`, `TaskGroup` and `@task_group`."""

import ast
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

from dagwhen.engine.dagfiles.airflow_api.dags import host_of
from dagwhen.engine.dagfiles.airflow_api.host import AirflowHost
from dagwhen.engine.dagfiles.airflow_api.objects import (
    EdgeLabel,
    RecordedDag,
    RecordedGroup,
    RecordedTask,
    TaskOutput,
    adopt_linked_dag,
    link,
    link_outputs,
    merged_entries,
    nodes_in,
    recorded_in,
)
from dagwhen.engine.interpreter.containers import copy_of, known_items
from dagwhen.engine.interpreter.host import Call, ModelledObject, Visitor
from dagwhen.engine.interpreter.interpreter import Interpreter
from dagwhen.engine.interpreter.merging import Likelihood
from dagwhen.engine.interpreter.mutables import DictValue, UndoLog
from dagwhen.engine.interpreter.objects import ClassValue, FunctionValue, PartialValue, modelled_function, truth
from dagwhen.engine.interpreter.values import ABSENT, MISSING, NONE, TRUE, SourceNode, Value, unknown, unknown_from

_EXPAND_METHODS = ("expand", "expand_kwargs")


def new_task(host: AirflowHost, call: Call, operator: str) -> RecordedTask:
    arguments = merged_entries(Value(call.kwargs), *host.default_args(call))
    if "Pod" in operator and type((given := arguments.get("env_vars", MISSING)).data) is DictValue:
        # A pod's operator converts them at once, so later changes to the dict do not reach it.
        arguments["env_vars"] = Value(copy_of(call.interpreter, given.data), given.assumptions)
    task_id = host.with_group_prefix(call, call.argument(0, "task_id", arguments.get("task_id", MISSING)))
    task = RecordedTask(call, host.dags(call), host.group(call), task_id, operator, arguments)
    task.depth = host.body_depths[-1] if host.body_depths else 0
    call.interpreter.recorded.append(task)
    link_outputs(call.interpreter, call.kwargs.entries.values(), task, call.at)
    for child in recorded_in(arguments.get("subdag", MISSING), RecordedDag):
        child.is_subdag = True
    return task


def operator(host: AirflowHost, call: Call) -> Value:
    return Value(new_task(host, call, call.path))


def mapped_operator(host: AirflowHost, call: Call) -> Value:
    """`Operator.partial(...)`, which `expand` turns into a task."""
    task = new_task(host, call, call.path.removesuffix(".partial"))
    return Value(_PartialOperator(task))


@dataclass(eq=False)
class _PartialOperator(ModelledObject):
    task: RecordedTask

    def attribute(self, interpreter: Interpreter, name: str, at: SourceNode) -> Value | None:
        return modelled_function(self._expand) if name in _EXPAND_METHODS else None

    def _expand(self, call: Call) -> Value:
        self.task.arguments |= _mapped(call)
        link_outputs(call.interpreter, call.inputs, self.task, call.at)
        return Value(self.task)


def _mapped(call: Call) -> dict[str, Value]:
    """The arguments of `expand`, each as one unknown item. Outputs are left out, since the caller links those."""
    named = {**call.kwargs.entries, **({"expand_kwargs": call.args[0]} if call.args else {})}
    return {
        name: unknown(call.at, "maps it over several values", [] if isinstance(each.data, TaskOutput) else [each])
        for name, each in named.items()
    }


@dataclass(eq=False)
class TaskFunction(ModelledObject):
    """A function decorated with `@task`. Each call creates a task."""

    operator: str
    options: dict[Any, Value]
    function: Value
    partial_arguments: dict[str, Value] = field(default_factory=dict)  # Given with `.partial()`.
    role: str = ""  # "setup" or "teardown", from the decorator of that name.

    def reachable_values(self) -> Iterable[Value]:
        return (self.function, Value(DictValue(UndoLog(), self.options)))

    def attribute(self, interpreter: Interpreter, name: str, at: SourceNode) -> Value | None:
        if name == "override":
            return modelled_function(
                lambda call: Value(replace(self, options=self.options | merged_entries(Value(call.kwargs))))
            )
        if name == "partial":
            return modelled_function(
                lambda call: Value(replace(self, partial_arguments=self.partial_arguments | call.kwargs.entries))
            )
        if name in _EXPAND_METHODS:
            return modelled_function(self._expand)
        if name == "__name__" and isinstance(self.function.data, FunctionValue):
            return Value(self.function.data.name)
        return self.function if name in ("function", "__wrapped__") else None

    def _expand(self, call: Call) -> Value:
        return self._create(call.nested(call.callee, (), _mapped(call)), call.inputs)

    def call(self, call: Call) -> Value:
        return self._create(call, [])

    def _create(self, call: Call, mapped_over: list[Value]) -> Value:
        interpreter = call.interpreter
        keywords = Value(DictValue(interpreter.undo_log, self.partial_arguments | call.kwargs.entries))
        options = {"python_callable": self.function, "op_args": Value(tuple(call.args)), "op_kwargs": keywords}
        options |= self.options
        if "task_id" not in options:
            options["task_id"] = interpreter.attributes.get(self.function, "__name__", call.at, call.scope)
        task = new_task(host_of(interpreter), call.nested(call.callee, (), options), self.operator)
        task.is_numbered, task.is_setup, task.is_teardown = True, self.role == "setup", self.role == "teardown"
        hidden = [] if call.has_known_arguments else [unknown(call.at, may_contain=call.inputs)]
        link_outputs(interpreter, [*mapped_over, *hidden], task, call.at)
        if not task.dags:
            adopt_linked_dag([Value(task), *call.inputs])
        return Value(TaskOutput([task]))


def task_decorator(host: AirflowHost, call: Call) -> Value:
    """`@task` and its variants, `@setup` and `@teardown`, with or without arguments."""
    options = merged_entries(Value(call.kwargs))

    def applied(to: Call) -> Value:
        wrapped = to.argument(0, "python_callable")
        role = call.name if call.name in ("setup", "teardown") else ""
        if isinstance(wrapped.data, TaskFunction) and role:
            return Value(replace(wrapped.data, role=role))
        if isinstance(wrapped.data, TaskFunction) or wrapped.data is ABSENT or isinstance(wrapped.data, _GroupFunction):
            return wrapped
        return Value(TaskFunction(call.path, options, wrapped, role=role))

    first = call.argument(0, "python_callable")
    is_bare = isinstance(first.data, FunctionValue | PartialValue | ClassValue | ModelledObject) or (
        first.data is not ABSENT and not first.known
    )
    return applied(call) if is_bare and call.name not in ("run_if", "skip_if") else modelled_function(applied)


def chain(host: AirflowHost, call: Call) -> Value:
    """`chain` pairs up two neighbouring lists, where `chain_linear` links every member to every member."""
    interpreter = call.interpreter
    if call.unknown_args:
        link(interpreter, unknown(call.at, may_contain=call.inputs), unknown(call.at), call.at)
        adopt_linked_dag(call.inputs)
    for before, after in pairwise(call.args):
        ups, downs = known_items(before), known_items(after)
        if call.name == "chain" and ups is not None and downs is not None:
            for pair in zip(ups, downs, strict=False):
                link(interpreter, *pair, call.at)
        else:
            link(interpreter, before, after, call.at)
    return NONE


def cross_downstream(host: AirflowHost, call: Call) -> Value:
    link(call.interpreter, call.argument(0, "from_tasks"), call.argument(1, "to_tasks"), call.at)
    return NONE


def edge_label(host: AirflowHost, call: Call) -> Value:
    return Value(EdgeLabel())


def xcom_arg(host: AirflowHost, call: Call) -> Value:
    operator = call.argument(0, "operator")
    return Value(TaskOutput(tasks)) if (tasks := nodes_in([operator])) else unknown(call.at, may_contain=[operator])


class _OpenableGroup(RecordedGroup):
    def run_with_block(self, interpreter: Interpreter, instance: Value, block: Visitor, at: SourceNode) -> bool:
        with host_of(interpreter).inside(self):
            block(instance)
        return True


def _unique_group_id(group_id: str, dag: RecordedDag, call: Call) -> tuple[str, bool]:
    """Airflow adds a number to a group id that is in use. Also returns whether another branch may have used it."""
    here = call.interpreter.branches.open_conditions

    def is_taken(name: str) -> bool:
        there = dag.group_ids.get(name)
        return there is not None and all(a.likelihood is Likelihood.LIKELY or any(a is b for b in here) for a in there)

    name, count = group_id, 0
    while _numbers_its_id(call) and is_taken(name):
        call.interpreter.spend(1)
        name = f"{group_id}__{(count := count + 1)}"
    is_uncertain = _numbers_its_id(call) and name in dag.group_ids
    dag.group_ids[name] = here.copy()
    return name, is_uncertain


def _numbers_its_id(call: Call) -> bool:
    return call.argument(None, "add_suffix_on_collision").data is True


def _new_group(host: AirflowHost, call: Call) -> RecordedGroup:
    group_id, is_uncertain = host.with_group_prefix(call, call.argument(0, "group_id")), False
    if (dags := host.dags(call)) and isinstance(group_id.data, str):
        name, is_uncertain = _unique_group_id(group_id.data, dags[0], call)
        group_id = Value(name, group_id.assumptions)
    group = _OpenableGroup(call, dags, host.group(call), group_id, _prefix(group_id, call))
    group.is_numbered, group.has_uncertain_number = _numbers_its_id(call), is_uncertain
    call.interpreter.recorded.append(group)
    return group


def _prefix(group_id: Value, call: Call) -> Value:
    has_prefix, why = truth(call.argument(1, "prefix_group_id", TRUE))
    if has_prefix is None:
        return unknown_from(call.at, why)
    if not has_prefix:
        return Value("")
    if isinstance(group_id.data, str):
        return Value(f"{group_id.data}.")
    return call.interpreter.operators.binary(ast.Add(), group_id, Value("."), call.at, call.scope)


def task_group(host: AirflowHost, call: Call) -> Value:
    if call.name != "TaskGroup":
        host.note_hidden_tasks(call)  # For example Cosmos's DbtTaskGroup, which adds its own tasks.
    return Value(_new_group(host, call))


@dataclass(eq=False)
class _GroupFunction(ModelledObject):
    options: dict[Any, Value]
    function: Value
    partial_arguments: dict[str, Value] = field(default_factory=dict)  # Given with `.partial()`.

    def contents(self) -> Iterable[Value]:
        return (self.function, *self.options.values(), *self.partial_arguments.values())

    def attribute(self, interpreter: Interpreter, name: str, at: SourceNode) -> Value | None:
        if name == "override":
            return modelled_function(
                lambda call: Value(replace(self, options=self.options | merged_entries(Value(call.kwargs))))
            )
        if name == "partial":
            return modelled_function(
                lambda call: Value(replace(self, partial_arguments=self.partial_arguments | call.kwargs.entries))
            )
        if name in ("expand", "expand_kwargs"):
            return modelled_function(self._expand)
        return self.function if name == "function" else None

    def _expand(self, call: Call) -> Value:
        item = unknown(call.at, "maps it over several values", call.inputs)
        inner = call.with_unknown_arguments(self.function, item)
        if (
            not call.args
            and call.has_known_arguments
            and all(isinstance(each.data, TaskOutput) for each in call.inputs)
        ):
            # A task that is given one of the group's arguments depends on everything that the group is mapped over.
            outputs = Value(TaskOutput(nodes_in(call.inputs)))
            inner = call.nested(self.function, (), dict.fromkeys(call.kwargs.entries, outputs))
        group, result = self._create(inner)
        link_outputs(call.interpreter, call.inputs, group, call.at)
        return result

    def call(self, call: Call) -> Value:
        return self._create(call)[1]

    def _create(self, call: Call) -> tuple[RecordedGroup, Value]:
        host, interpreter = host_of(call.interpreter), call.interpreter
        named = {"group_id": interpreter.attributes.get(self.function, "__name__", call.at, call.scope)}
        named["add_suffix_on_collision"] = TRUE
        group = _new_group(host, call.nested(call.callee, (), named | self.options))
        inner = call.forwarded_to(self.function)
        inner.kwargs.entries |= self.partial_arguments
        with host.inside(group), host.inside_decorated_function(call):
            result = inner.run()
        return group, Value(group) if result.data is None else result


def group_decorator(host: AirflowHost, call: Call) -> Value:
    options = merged_entries(Value(call.kwargs))
    if call.args and isinstance(call.args[0].data, FunctionValue):
        return Value(_GroupFunction(options, call.args[0]))
    named = {"group_id": call.args[0]} if call.args else {}
    return modelled_function(lambda applied: Value(_GroupFunction(named | options, applied.argument(0))))
