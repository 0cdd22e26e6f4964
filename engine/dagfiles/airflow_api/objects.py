"""The DAGs, tasks, task groups and dependencies that a file creates, recorded while the interpreter follows it."""

import ast
import datetime as dt
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from dagwhen.engine.interpreter import containers
from dagwhen.engine.interpreter.host import Call, ModelledObject
from dagwhen.engine.interpreter.interpreter import Interpreter
from dagwhen.engine.interpreter.merging import BranchCondition
from dagwhen.engine.interpreter.objects import (
    FunctionValue,
    InstanceValue,
    contents,
    modelled_function,
    modelled_object,
)
from dagwhen.engine.interpreter.stores import ANY_KEY, DictValue, ListValue
from dagwhen.engine.interpreter.values import (
    ABSENT,
    MISSING,
    NONE,
    Assumption,
    SourceNode,
    Unknown,
    Value,
    combined,
    unknown,
)

_READ_ONLY_ATTRIBUTES = {"schedule": "schedule", "schedule_interval": "schedule", "timetable": "schedule"}
_READ_ONLY_ATTRIBUTES |= {"start_date": "start_date", "timezone": "start_date", "end_date": "end_date"}
_WRITABLE_ATTRIBUTES = ("catchup", "dag_id", "default_args", "template_searchpath")
_Kind = TypeVar("_Kind")
_LINKING = ("set_upstream", "set_downstream")


def unknown_result(call: Call) -> Value:
    """The result of an Airflow call that has no side effects and is not modelled."""
    return Value(Unknown("cannot be worked out without running it", call.at), (), tuple(call.inputs))


def recorded_in(value: Value, kind: type[_Kind]) -> list[_Kind]:
    """The recorded objects of this class that a value is, or may be."""
    if value is MISSING:
        return []
    options = value.data.may_contain if isinstance(value.data, Unknown) else (value,)
    return [modelled for each in options if isinstance(modelled := modelled_object(each), kind)]


class Recorded(ModelledObject):
    def __init__(self, call: Call) -> None:
        self.at = call.at
        self.callers = tuple(call.interpreter.call_stack)  # The calls that led here, outermost first.
        self.conditions: list[BranchCondition] = call.interpreter.branches.conditions()
        # Set when the class is a subclass that the project defines.
        self.instance: InstanceValue | None = call.instance.data if call.instance else None
        call.interpreter.spend(8 + len(self.conditions))


class RecordedDag(Recorded):
    known_attributes = frozenset({"catchup", "dag_id", "default_args", "tags", "doc_md", "timetable"})

    def __init__(self, call: Call, arguments: DictValue, file: str) -> None:
        super().__init__(call)
        self.arguments = arguments
        self.argument_names = frozenset(name for name in arguments.entries if isinstance(name, str))
        self.file = file  # The DAG file.
        self.imported_from = ""  # The imported module that created it, if any.
        self.initial_default_args = arguments.get("default_args")  # A snapshot from when the DAG was created.
        if type(defaults := self.initial_default_args.data) is DictValue:
            first, own = (
                Value(containers.copy_of(call.interpreter, defaults), self.initial_default_args.assumptions)
                for _ in "12"
            )
            self.initial_default_args, arguments.entries["default_args"] = first, own
        self.problem = ""
        self.registered = False  # Whether Airflow finds it after running the file.
        self.is_subdag = False  # A SubDagOperator runs it, not the scheduler.
        self.assumptions: list[Assumption] = []
        # The ids in use, each with the conditions under which it was created.
        self.group_ids: dict[str, list[BranchCondition]] = {}
        self.tasks: list[RecordedTask] = []  # Filled in after the file has run.
        self.hidden_tasks_at: SourceNode | None = None  # A call that may add tasks which the interpreter cannot see.
        self.hidden_task_calls: list[Call] = []  # Such calls. Their arguments may reach the hidden tasks.

    def attribute(self, interpreter: Interpreter, name: str, at: SourceNode) -> Value | None:
        given = self.arguments.get(name)
        if name in _WRITABLE_ATTRIBUTES and given.data is not ABSENT:
            return given
        if name == "default_args" and given.data is ABSENT:
            interpreter.write(self.arguments, name, made := Value(DictValue(interpreter.undo_log)))
            return made
        if name == "start_date" and isinstance(given.data, dt.datetime) and given.data.tzinfo and given.data.year > 1:
            return Value(given.data.astimezone(dt.UTC), given.assumptions)
        if name in ("add_task", "add_tasks"):
            return modelled_function(self._add)
        return unknown(at)

    def _add(self, call: Call) -> Value:
        for task in _tasks_in(call.inputs):
            task.dags = task.dags or [self]
        return NONE

    def set_attribute(self, interpreter: Interpreter, name: str | None, value: Value, at: SourceNode) -> None:
        if name in _WRITABLE_ATTRIBUTES:
            interpreter.write(self.arguments, name, value)
        elif name in _READ_ONLY_ATTRIBUTES or name is None:
            key = _READ_ONLY_ATTRIBUTES.get(name or "schedule", "")
            given = next((each for each in self.argument_names if _READ_ONLY_ATTRIBUTES.get(each) == key), key)
            interpreter.write(self.arguments, given, unknown(at, "is set after the DAG is made"))

    def escape(self, interpreter: Interpreter, at: SourceNode) -> None:
        self.hidden_tasks_at = at
        if (assumption := Assumption("Took {} to leave the DAG's schedule as it is.", at)) not in self.assumptions[:1]:
            self.assumptions = self.assumptions or [assumption]


class GraphNode(Recorded):
    """A task or a task group."""

    dags: list[RecordedDag]  # The DAG that it belongs to. If there are several, it is not known which.

    def operate(
        self, interpreter: Interpreter, operator: ast.AST, left: Value, right: Value, at: SourceNode
    ) -> Value | None:
        if not isinstance(operator, ast.RShift | ast.LShift):
            return None
        share_dag([left, right])
        return right


class RecordedGroup(GraphNode):
    def __init__(
        self, call: Call, dags: list[RecordedDag], prefix: Value, own_id: Value, defaults: list[Value]
    ) -> None:
        super().__init__(call)
        self.dags = dags
        self.prefix = prefix  # Put in front of the ids of its tasks and groups.
        self.id = own_id
        self.defaults = defaults  # Its own default_args, then those of the enclosing groups.

    def attribute(self, interpreter: Interpreter, name: str, at: SourceNode) -> Value | None:
        return self.id if name in ("group_id", "node_id") else _linker(self, name) or unknown(at)


class RecordedTask(GraphNode):
    def __init__(
        self, call: Call, operator: str, arguments: dict[Any, Value], dags: list[RecordedDag], task_id: Value
    ) -> None:
        super().__init__(call)
        self.operator = operator  # The operator's import path.
        self.function: FunctionValue | None = None  # The decorated function, for `@task`.
        self.unknown_arguments = arguments.pop(ANY_KEY, None)  # Set if it was given a `**` of unknown keys.
        self.arguments: dict[str, Value] = arguments  # With default_args applied.
        self.dags = dags
        self.id = task_id  # With its group's prefix.
        self.depth = 0  # How many of `callers` are outside the innermost `@dag` or `@task_group` function.

    def argument(self, name: str) -> Value:
        """The operator's value for this argument after the file has run."""
        if self.instance and name in self.instance.attributes.entries:
            return self.instance.attributes.get(name)
        return self.arguments.get(name, MISSING)

    def attribute(self, interpreter: Interpreter, name: str, at: SourceNode) -> Value | None:
        if name in ("task_id", "node_id"):
            return self.id
        if name == "dag" and len(self.dags) == 1:
            return Value(self.dags[0])
        if name in ("output", "as_teardown", "as_setup"):
            return Value(self) if name == "output" else modelled_function(lambda _: Value(self))
        if name in ("outlets", "external_dag_id", "external_task_id", "execution_delta") and name in self.arguments:
            return self.arguments[name]
        return _linker(self, name) or unknown(at)

    def set_attribute(self, interpreter: Interpreter, name: str | None, value: Value, at: SourceNode) -> None:
        if name == "dag":
            self.dags = recorded_in(value, RecordedDag)
        elif name and not self.instance:
            unsure = len(interpreter.branches.conditions()) > len(self.conditions)
            self.arguments[name] = unknown(at, "is set under a condition", [value]) if unsure else value


def _linker(node: GraphNode, name: str) -> Value | None:
    return modelled_function(lambda call: share_dag([Value(node), *call.inputs])) if name in _LINKING else None


def _tasks_in(values: Iterable[Value]) -> list[GraphNode]:
    flat = [
        each for value in values for each in (contents(value) if type(value.data) in (ListValue, tuple) else [value])
    ]
    return [modelled for each in flat if isinstance(modelled := modelled_object(each), GraphNode)]


def share_dag(values: Iterable[Value]) -> Value:
    """A task without a DAG joins the DAG of a task that it is linked to."""
    nodes = _tasks_in(values)
    dags = next((each.dags for each in nodes if each.dags), [])
    for each in nodes:
        each.dags = each.dags or dags
    return NONE


def merged_entries(*mappings: Value) -> dict[Any, Value]:
    """The entries of these dicts, with earlier dicts winning. ANY_KEY stands for entries whose keys are unknown."""
    entries: dict[Any, Value] = {}
    for mapping in reversed(mappings):
        if isinstance(store := mapping.data, DictValue):
            assumptions = combined(store.assumptions, mapping.assumptions)
            own: Mapping[Any, Value] = store.entries
            entries |= {key: each.assuming(assumptions) for key, each in own.items()} if assumptions else own
            if store.uncertain:
                entries |= {
                    key: maybe_value for key, maybe_value in store.uncertain.items() if maybe_value.data is not ABSENT
                }
        elif not mapping.known:
            entries[ANY_KEY] = mapping
    return entries
