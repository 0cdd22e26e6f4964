"""Models of operators, mapped operators, `@task`, `TaskGroup` and `@task_group`."""

import ast
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

from dagwhen.engine.dagfiles.airflow_api.dags import host_of
from dagwhen.engine.dagfiles.airflow_api.host import AirflowHost
from dagwhen.engine.dagfiles.airflow_api.objects import (
    RecordedDag,
    RecordedGroup,
    RecordedTask,
    merged_entries,
    recorded_in,
    share_dag,
)
from dagwhen.engine.interpreter.host import Call, ModelledObject, Visitor
from dagwhen.engine.interpreter.interpreter import Interpreter
from dagwhen.engine.interpreter.merging import Likelihood
from dagwhen.engine.interpreter.objects import ClassValue, FunctionValue, PartialValue, modelled_function, truth
from dagwhen.engine.interpreter.stores import DictValue, UndoLog
from dagwhen.engine.interpreter.values import ABSENT, MISSING, TRUE, SourceNode, Value, unknown, unknown_from

_EXPAND_METHODS = ("expand", "expand_kwargs")


def new_task(host: AirflowHost, call: Call, operator: str) -> RecordedTask:
    arguments = merged_entries(Value(call.kwargs), *host.default_args(call))
    task_id = host.with_group_prefix(call, call.argument(0, "task_id", arguments.get("task_id", MISSING)))
    task = RecordedTask(call, operator, arguments, host.dags(call), task_id)
    task.depth = host.body_depths[-1] if host.body_depths else 0
    call.interpreter.recorded.append(task)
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
        return Value(self.task)


def _mapped(call: Call) -> dict[str, Value]:
    named = {**call.kwargs.entries, **({"expand_kwargs": call.args[0]} if call.args else {})}
    return {name: unknown(call.at, "maps it over several values", [each]) for name, each in named.items()}


@dataclass(eq=False)
class TaskFunction(ModelledObject):
    """A function decorated with `@task`. Each call creates a task."""

    operator: str
    options: dict[Any, Value]
    function: Value
    partial_arguments: dict[str, Value] = field(default_factory=dict)  # Given with `.partial()`.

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
            return modelled_function(lambda call: self.call(call.nested(call.callee, (), _mapped(call))))
        if name == "__name__" and isinstance(self.function.data, FunctionValue):
            return Value(self.function.data.name)
        return self.function if name in ("function", "__wrapped__") else None

    def call(self, call: Call) -> Value:
        interpreter = call.interpreter
        keywords = Value(DictValue(interpreter.undo_log, self.partial_arguments | call.kwargs.entries))
        options = {"python_callable": self.function, "op_args": Value(tuple(call.args)), "op_kwargs": keywords}
        options |= self.options
        if "task_id" not in options:
            options["task_id"] = interpreter.attributes.get(self.function, "__name__", call.at, call.scope)
        task = new_task(host_of(interpreter), call.nested(call.callee, (), options), self.operator)
        task.function = self.function.data if isinstance(self.function.data, FunctionValue) else None
        if not task.dags:
            share_dag([Value(task), *call.inputs])
        return Value(task)


def task_decorator(host: AirflowHost, call: Call) -> Value:
    """`@task` and its variants, `@setup` and `@teardown`, with or without arguments."""
    options = merged_entries(Value(call.kwargs))

    def applied(to: Call) -> Value:
        wrapped = to.argument(0, "python_callable")
        if isinstance(wrapped.data, TaskFunction) or wrapped.data is ABSENT or _is_a_group(wrapped):
            return wrapped
        return Value(TaskFunction(call.path, options, wrapped))

    first = call.argument(0, "python_callable")
    is_bare = isinstance(first.data, FunctionValue | PartialValue | ClassValue | ModelledObject) or (
        first.data is not ABSENT and not first.known
    )
    return applied(call) if is_bare and call.name not in ("run_if", "skip_if") else modelled_function(applied)


def _is_a_group(value: Value) -> bool:
    return getattr(value.data, "makes_a_group", False)


def joining(host: AirflowHost, call: Call) -> Value:
    """chain and its kin."""
    return share_dag(call.inputs)


class _OpenableGroup(RecordedGroup):
    def run_with_block(self, interpreter: Interpreter, instance: Value, block: Visitor, at: SourceNode) -> bool:
        with host_of(interpreter).inside(self):
            block(instance)
        return True


def _unique_group_id(group_id: str, dag: RecordedDag, call: Call) -> str:
    """Airflow adds a number to a group id that is already in use. An id used on another branch does not count."""
    here = call.interpreter.branches.open_conditions

    def is_taken(name: str) -> bool:
        there = dag.group_ids.get(name)
        return there is not None and all(a.likelihood is Likelihood.LIKELY or any(a is b for b in here) for a in there)

    name, count = group_id, 0
    while call.argument(None, "add_suffix_on_collision").data is True and is_taken(name):
        call.interpreter.spend(1)
        name = f"{group_id}__{(count := count + 1)}"
    dag.group_ids[name] = call.interpreter.branches.open_conditions.copy()
    return name


def _new_group(host: AirflowHost, call: Call) -> RecordedGroup:
    parent, own_id = host.group(call), host.with_group_prefix(call, call.argument(0, "group_id"))
    if (dags := host.dags(call)) and isinstance(own_id.data, str):
        own_id = Value(_unique_group_id(own_id.data, dags[0], call), own_id.assumptions)
    prefixes, why = truth(call.argument(1, "prefix_group_id", TRUE))
    if prefixes is None:
        prefix = unknown_from(call.at, why)
    elif prefixes and isinstance(own_id.data, str):
        prefix = Value(f"{own_id.data}.")
    else:
        prefix = (
            call.interpreter.operators.binary(ast.Add(), own_id, Value("."), call.at, call.scope)
            if prefixes
            else Value("")
        )
    defaults = [call.kwargs.get("default_args"), *(parent.defaults if parent else ())]
    return _OpenableGroup(call, dags, prefix, own_id, defaults)


def task_group(host: AirflowHost, call: Call) -> Value:
    if call.name != "TaskGroup":
        host.note_hidden_tasks(call)  # For example Cosmos's DbtTaskGroup, which adds its own tasks.
    return Value(_new_group(host, call))


@dataclass(eq=False)
class _GroupFunction(ModelledObject):
    options: dict[Any, Value]
    function: Value
    partial_arguments: dict[str, Value] = field(default_factory=dict)  # Given with `.partial()`.
    makes_a_group: ClassVar[bool] = True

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
        inner = call.with_unknown_arguments(self.function, unknown(call.at, "maps it over several values", call.inputs))
        return self.call(inner)

    def call(self, call: Call) -> Value:
        host, interpreter = host_of(call.interpreter), call.interpreter
        named = {"group_id": interpreter.attributes.get(self.function, "__name__", call.at, call.scope)}
        named["add_suffix_on_collision"] = TRUE
        group = _new_group(host, call.nested(call.callee, (), named | self.options))
        inner = call.forwarded_to(self.function)
        inner.kwargs.entries |= self.partial_arguments
        with host.inside(group), host.inside_decorated_function(call):
            result = interpreter.calls.invoke(inner)
        return Value(group) if result.data is None else result


def group_decorator(host: AirflowHost, call: Call) -> Value:
    options = merged_entries(Value(call.kwargs))
    if call.args and isinstance(call.args[0].data, FunctionValue):
        return Value(_GroupFunction(options, call.args[0]))
    named = {"group_id": call.args[0]} if call.args else {}
    return modelled_function(lambda applied: Value(_GroupFunction(named | options, applied.argument(0))))
