"""The DAGs, tasks, task groups and dependencies that a file creates, recorded while the interpreter follows it."""

import ast
import datetime as dt
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

from dagwhen.engine.interpreter import containers
from dagwhen.engine.interpreter.host import Call, ModelledObject
from dagwhen.engine.interpreter.interpreter import Interpreter
from dagwhen.engine.interpreter.merging import BranchCondition
from dagwhen.engine.interpreter.mutables import ANY_KEY, DictValue, ListValue, Scope
from dagwhen.engine.interpreter.objects import InstanceValue, contents, modelled_function, modelled_object
from dagwhen.engine.interpreter.values import (
    ABSENT,
    MISSING,
    NONE,
    Assumption,
    Assumptions,
    SourceNode,
    Unknown,
    Value,
    combined_assumptions,
    unknown,
)

_READ_ONLY_ATTRIBUTES = {"schedule": "schedule", "schedule_interval": "schedule", "timetable": "schedule"}
_READ_ONLY_ATTRIBUTES |= {"start_date": "start_date", "timezone": "start_date", "end_date": "end_date"}
_PLAIN_ATTRIBUTES = ("tags", "max_active_runs", "dagrun_timeout")
_MAX_TASKS_LISTED = 100  # A loop over more of a DAG's tasks costs more steps than it is worth.
_WRITABLE_ATTRIBUTES: tuple[str, ...] = ("catchup", "dag_id", "default_args", "template_searchpath", "params")
_WRITABLE_ATTRIBUTES += ("user_defined_macros", "user_defined_filters", "jinja_environment_kwargs")
_Kind = TypeVar("_Kind")
_PARENT_ARGUMENTS = ("dag", "task_group", "parent_group")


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
    """Something that the file creates, with where and under which conditions."""

    def __init__(self, call: Call) -> None:
        self.at = call.at
        self.callers = tuple(call.interpreter.call_stack)  # The calls that led here, outermost first.
        self.conditions: list[BranchCondition] = call.interpreter.branches.conditions()
        # Set when the class is a subclass that the project defines.
        self.instance: InstanceValue | None = call.instance.data if call.instance else None
        call.interpreter.spend(8 + len(self.conditions))

    @property
    def as_value(self) -> Value:
        """The object as the file's own code has it."""
        return Value(self.instance or self)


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
        self.later_attributes = DictValue(call.interpreter.undo_log)  # Such as `dag.max_active_runs = 1`.
        self.function_params = MISSING  # The arguments of a `@dag` function, which Airflow adds to its params.
        self.problem = ""
        self.rejection = ""  # Why Airflow certainly rejects it, other than for its arguments.
        self.defaults_in_use: set[str] = set()  # The default_args that the project's own operators take.
        self.registered = False  # Whether Airflow finds it after running the file.
        self.is_subdag = False  # A SubDagOperator runs it, not the scheduler.
        self.assumptions: list[Assumption] = []
        # The group ids in use, each with the conditions under which it was created.
        self.group_ids: dict[str, list[BranchCondition]] = {}
        self.tasks: list[RecordedTask] = []  # Filled in after the file has run.
        self.hidden_tasks_at: SourceNode | None = None  # A call that may add tasks which the interpreter cannot see.
        self.hidden_task_calls: list[Call] = []  # Such calls. Their arguments may reach the hidden tasks.
        self.may_have_more_tasks = False  # Whether code that may create tasks was not followed.

    def attribute(self, interpreter: Interpreter, name: str, at: SourceNode) -> Value | None:
        given = self.arguments.get(name)
        if name in _WRITABLE_ATTRIBUTES and given.data is not ABSENT:
            return given
        if name in ("default_args", "params") and given.data is ABSENT:
            interpreter.write(self.arguments, name, created := Value(DictValue(interpreter.undo_log)))
            return created
        if name == "start_date" and isinstance(given.data, dt.datetime) and given.data.tzinfo and given.data.year > 1:
            return Value(given.data.astimezone(dt.UTC), given.assumptions)
        if name == "param":
            self.function_params = unknown(at)
        if name in ("add_task", "add_tasks"):
            return modelled_function(self._add)
        if name in _PLAIN_ATTRIBUTES:
            later = self.later_attributes.get(name)
            if name == "tags" and later.data is given.data is ABSENT:
                interpreter.write(self.later_attributes, name, later := Value(ListValue(interpreter.undo_log)))
            return next((each for each in (later, given) if each.data not in (ABSENT, None)), unknown(at))
        if name == "get_task":
            return modelled_function(self._get_task)
        return self._task_collection(interpreter, name, at) if name in ("tasks", "task_dict") else unknown(at)

    def _task_collection(self, interpreter: Interpreter, name: str, at: SourceNode) -> Value:
        interpreter.spend(len(interpreter.recorded) // 8)
        tasks = [each for each in interpreter.recorded if isinstance(each, RecordedTask) and self in each.dags]
        is_open = self.may_have_more_tasks or any(len(each.conditions) > len(self.conditions) for each in tasks)
        if is_open or len(tasks) > _MAX_TASKS_LISTED:
            return unknown(at)
        if name == "tasks":
            return Value(ListValue(interpreter.undo_log, (each.as_value for each in tasks)))
        by_id = {
            each.id.data: each.as_value for each in tasks if isinstance(each.id.data, str) and not each.is_numbered
        }
        entries = DictValue(interpreter.undo_log, by_id)
        entries.uncertain = {ANY_KEY: unknown(at)} if len(by_id) < len(tasks) else {}
        return Value(entries)

    def _get_task(self, call: Call) -> Value:
        tasks = self._task_collection(call.interpreter, "task_dict", call.at)
        found = containers.look_up(tasks, call.argument(0, "task_id"), call.at) if tasks.known else tasks
        return unknown(call.at) if found.data is ABSENT else found

    def _add(self, call: Call) -> Value:
        for task in nodes_in(call.inputs):
            task.dags = task.dags or [self]
        return NONE

    def set_attribute(self, interpreter: Interpreter, name: str | None, value: Value, at: SourceNode) -> None:
        if name in _WRITABLE_ATTRIBUTES:
            interpreter.write(self.arguments, name, value)
        elif name in _READ_ONLY_ATTRIBUTES or name is None:
            key = _READ_ONLY_ATTRIBUTES.get(name or "schedule", "")
            given = next((each for each in self.argument_names if _READ_ONLY_ATTRIBUTES.get(each) == key), key)
            interpreter.write(self.arguments, given, unknown(at, "is set after the DAG is made"))
        else:
            interpreter.write(self.later_attributes, name, value)

    def escape(self, interpreter: Interpreter, at: SourceNode) -> None:
        self.hidden_tasks_at, self.may_have_more_tasks = at, True
        if (assumption := Assumption("Took {} to leave the DAG's schedule as it is.", at)) not in self.assumptions[:1]:
            self.assumptions = self.assumptions or [assumption]


class Linkable(ModelledObject):
    """Anything that `>>`, `<<`, `set_upstream` and `set_downstream` accept."""

    def nodes(self) -> list["GraphNode"]:
        """The tasks and groups that it stands for."""
        raise NotImplementedError

    def operate(
        self, interpreter: Interpreter, operator: ast.AST, left: Value, right: Value, at: SourceNode
    ) -> Value | None:
        return right if link_by_operator(interpreter, operator, left, right, at) else None

    def attribute(self, interpreter: Interpreter, name: str, at: SourceNode) -> Value | None:
        def set_relatives(call: Call) -> Value:
            other = call.argument(0, "task_or_task_list")
            ends = (other, Value(self)) if name == "set_upstream" else (Value(self), other)
            link(call.interpreter, *ends, call.at)
            return NONE

        return modelled_function(set_relatives) if name in ("set_upstream", "set_downstream") else unknown(at)

    def escape(self, interpreter: Interpreter, at: SourceNode) -> None:
        for node in self.nodes():
            node.has_escaped = True


class GraphNode(Recorded, Linkable):
    """A task or a task group."""

    def __init__(self, call: Call, dags: list[RecordedDag], group: "RecordedGroup | None", node_id: Value) -> None:
        super().__init__(call)
        self.dags = dags  # The DAG that it belongs to. If there are several, it is not known which.
        self.group = group
        self.id = node_id  # With its group's prefix.
        self.is_numbered = False  # Airflow appends __1, __2... to its id if that is already in use.
        self.has_escaped = False  # Unknown code was given it, and may have linked it to anything.
        # Its DAG, its group or its id was set to something that is not known.
        self.has_uncertain_identity = any(
            not call.kwargs.entries[name].known for name in _PARENT_ARGUMENTS if name in call.kwargs.entries
        )

    def nodes(self) -> list["GraphNode"]:
        return [self]


class RecordedGroup(GraphNode):
    def __init__(
        self, call: Call, dags: list[RecordedDag], parent: "RecordedGroup | None", group_id: Value, prefix: Value
    ) -> None:
        super().__init__(call, dags, parent, group_id)
        self.prefix = prefix  # Put in front of the ids of its tasks and groups.
        # Its own default_args, then those of the enclosing groups.
        self.defaults: list[Value] = [call.kwargs.get("default_args"), *(parent.defaults if parent else ())]
        self.has_uncertain_number = False  # Its id may or may not have been in use.

    def attribute(self, interpreter: Interpreter, name: str, at: SourceNode) -> Value | None:
        if name == "add":
            return modelled_function(self._add)
        return self.id if name in ("group_id", "node_id") else super().attribute(interpreter, name, at)

    def _add(self, call: Call) -> Value:
        for node in nodes_in(call.inputs):
            node.has_uncertain_identity = True  # Releases differ in whether this changes the task's id.
        return unknown(call.at, may_contain=call.inputs)


class RecordedTask(GraphNode):
    def __init__(
        self,
        call: Call,
        dags: list[RecordedDag],
        group: RecordedGroup | None,
        task_id: Value,
        operator: str,
        arguments: dict[Any, Value],
    ) -> None:
        super().__init__(call, dags, group, task_id)
        self.operator = operator  # The operator's import path.
        self.unknown_arguments = arguments.pop(ANY_KEY, None)  # Set if it was given a `**` of unknown keys.
        self.arguments: dict[str, Value] = arguments  # With default_args applied.
        self.depth = 0  # How many of `callers` are outside the innermost `@dag` or `@task_group` function.
        self.is_setup = self.is_teardown = False
        self.set_later: set[str] = set()  # Attributes. Airflow does not keep such dates within the DAG's.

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
        if name == "output":
            return Value(TaskOutput([self]))
        if name in ("as_setup", "as_teardown"):
            return _setup_or_teardown(self, name)
        if name == "params":  # The code may go on to change them.
            self.arguments[name] = unknown(at)
        if name in ("outlets", "external_dag_id", "external_task_id", "execution_delta") and name in self.arguments:
            return self.arguments[name]
        return super().attribute(interpreter, name, at)

    def set_attribute(self, interpreter: Interpreter, name: str | None, value: Value, at: SourceNode) -> None:
        if name == "dag":
            self.dags = recorded_in(value, RecordedDag)
        elif name in ("task_id", None):
            self.has_uncertain_identity = True
        elif name:
            link_outputs(interpreter, [value], self, at)
            self.set_later.add(name)
            if not self.instance:
                unsure = len(interpreter.branches.conditions()) > len(self.conditions)
                self.arguments[name] = unknown(at, "is set under a condition", [value]) if unsure else value


@dataclass(eq=False)
class TaskOutput(Linkable):
    """Airflow's XComArg: the result of calling a `@task` function, or an operator's `output`."""

    tasks: list[GraphNode]  # Several after `zip` or `concat`.

    def nodes(self) -> list[GraphNode]:
        return self.tasks

    def attribute(self, interpreter: Interpreter, name: str, at: SourceNode) -> Value | None:
        if name == "operator":
            return Value(self.tasks[0])
        if name in ("map", "zip", "concat"):
            return modelled_function(lambda call: Value(TaskOutput([*self.tasks, *nodes_in(call.args)])))
        if name in ("as_setup", "as_teardown"):
            return _setup_or_teardown(self, name)
        return super().attribute(interpreter, name, at)

    def item(self, interpreter: Interpreter, key: Value, at: SourceNode) -> Value:
        return Value(self)


def _setup_or_teardown(owner: Linkable, name: str) -> Value:
    def mark(call: Call) -> Value:
        setups = call.argument(None, "setups", NONE)
        for task in owner.nodes():
            if isinstance(task, RecordedTask):
                task.is_setup, task.is_teardown = name == "as_setup", name == "as_teardown"
        for task in nodes_in([setups]):
            if isinstance(task, RecordedTask):
                task.is_setup = True
        if setups.data is not None:
            link(call.interpreter, setups, Value(owner), call.at)
        return Value(owner)

    return modelled_function(mark)


@dataclass(eq=False)
class EdgeLabel(Linkable):
    """`Label("...")`, which joins whatever is linked to its two sides."""

    upstream: list[Value] = field(default_factory=list)
    downstream: list[Value] = field(default_factory=list)

    def nodes(self) -> list[GraphNode]:
        return []


@dataclass(frozen=True)
class RecordedLink:
    """Makes each of `upstream` an upstream of each of `downstream`."""

    upstream: list[GraphNode]
    downstream: list[GraphNode]
    at: SourceNode
    conditions: list[BranchCondition]
    is_exact: bool  # If not, either side may have more or fewer members.
    is_labelled: bool = False


def link_by_operator(interpreter: Interpreter, operator: ast.AST, left: Value, right: Value, at: SourceNode) -> bool:
    """Record `left >> right` or `left << right`. Returns False for any other operator."""
    if isinstance(operator, ast.RShift):
        link(interpreter, left, right, at)
    elif isinstance(operator, ast.LShift):
        link(interpreter, right, left, at)
    return isinstance(operator, ast.RShift | ast.LShift)


def link(
    interpreter: Interpreter, upstream: Value, downstream: Value, at: SourceNode, *, is_labelled: bool = False
) -> None:
    """Record a dependency. Each side is a task, a group, an output, a label, or a list of those."""
    if isinstance(label := downstream.data, EdgeLabel):
        label.upstream.append(upstream)
        pairs = [(upstream, each) for each in label.downstream]
    elif isinstance(label := upstream.data, EdgeLabel):
        label.downstream.append(downstream)
        pairs = [(each, downstream) for each in label.upstream]
    elif _is_list_of_labels(downstream):
        pairs = [(upstream, each) for each in contents(downstream)]
    elif _is_list_of_labels(upstream):
        pairs = [(each, downstream) for each in contents(upstream)]
    else:
        adopt_linked_dag([upstream, downstream])
        (before, is_exact), (after, is_also_exact) = _link_end(upstream), _link_end(downstream)
        _record_link(interpreter, before, after, at, is_exact=is_exact and is_also_exact, is_labelled=is_labelled)
        return
    for pair in pairs:
        interpreter.spend(1)
        link(interpreter, *pair, at, is_labelled=True)


def _is_list_of_labels(value: Value) -> bool:
    items = containers.known_items(value)
    return bool(items) and all(isinstance(each.data, EdgeLabel) for each in items or ())


def link_outputs(interpreter: Interpreter, arguments: Iterable[Value], node: GraphNode, at: SourceNode) -> None:
    """Passing a task's output as an argument, at any depth, makes that task an upstream."""
    certain: list[GraphNode] = []
    possible: list[GraphNode] = []
    pending, seen = [(each, certain) for each in arguments if isinstance(each.data, _MAY_HOLD_OUTPUTS)], set()
    for value, found in pending:
        if isinstance(data := value.data, TaskOutput):
            (possible if _is_doubtful(value) else found).extend(data.tasks)
        elif id(data) not in seen and not isinstance(data, Scope):
            seen.add(id(data))
            is_sure = not isinstance(data, Unknown) and not getattr(data, "uncertainty", None)
            inner = (each for each in contents(value) if isinstance(each.data, _MAY_HOLD_OUTPUTS))
            pending += [(each, found if is_sure else possible) for each in inner]
    interpreter.spend(len(seen) // 8)
    for tasks in filter(None, (certain, possible)):
        _record_link(interpreter, tasks, [node], at, is_exact=tasks is certain)


_MAY_HOLD_OUTPUTS = (TaskOutput, ListValue, DictValue, tuple, Unknown)


def _record_link(
    interpreter: Interpreter,
    upstream: list[GraphNode],
    downstream: list[GraphNode],
    at: SourceNode,
    *,
    is_exact: bool,
    is_labelled: bool = False,
) -> None:
    interpreter.spend(len(upstream) * len(downstream) // 8)
    conditions = interpreter.branches.conditions()
    interpreter.recorded.append(RecordedLink(upstream, downstream, at, conditions, is_exact, is_labelled))


def _link_end(value: Value) -> tuple[list[GraphNode], bool]:
    """The tasks and groups that one side of a dependency may stand for, and whether it is exactly those."""
    nodes: list[GraphNode] = []
    pending, seen, is_exact = [value], set(), True
    for each in pending:
        is_exact = is_exact and not _is_doubtful(each)
        if isinstance(linkable := modelled_object(each), Linkable):
            nodes += linkable.nodes()
            is_exact = is_exact and not isinstance(linkable, EdgeLabel)
        elif id(data := each.data) not in seen:
            seen.add(id(data))
            is_sequence = isinstance(data, ListValue | tuple)
            is_exact = is_exact and is_sequence and not getattr(data, "uncertainty", None)
            pending += contents(each) if is_sequence or isinstance(data, Unknown | DictValue) else ()
    return nodes, is_exact


def _is_doubtful(value: Value) -> bool:
    return depends_on_deployment(containers.shape_assumptions(value))


def depends_on_deployment(assumptions: Assumptions) -> bool:
    """Whether any of these may well be wrong. The project's own files, and a `try` that raises nothing, are trusted."""
    return any(not each.is_about_files and not isinstance(each.at.node, ast.Try) for each in assumptions)


def nodes_in(values: Iterable[Value]) -> list[GraphNode]:
    """The tasks and groups among these values and in the lists among them."""
    flat = [
        each for value in values for each in (contents(value) if type(value.data) in (ListValue, tuple) else [value])
    ]
    return [node for each in flat if isinstance(found := modelled_object(each), Linkable) for node in found.nodes()]


def adopt_linked_dag(values: Iterable[Value]) -> None:
    """A task without a DAG joins the DAG of a task that it is linked to."""
    nodes = nodes_in(values)
    dags = next((each.dags for each in nodes if each.dags), [])
    for each in nodes:
        each.dags = each.dags or dags


def merged_entries(*mappings: Value) -> dict[Any, Value]:
    """The entries of these dicts, with earlier dicts winning. ANY_KEY stands for entries whose keys are unknown."""
    entries: dict[Any, Value] = {}
    for mapping in reversed(mappings):
        if isinstance(store := mapping.data, DictValue):
            assumptions = combined_assumptions(store.assumptions, mapping.assumptions)
            own: Mapping[Any, Value] = store.entries
            entries |= {key: each.assuming(assumptions) for key, each in own.items()} if assumptions else own
            if store.uncertain:
                entries |= {
                    key: maybe_value for key, maybe_value in store.uncertain.items() if maybe_value.data is not ABSENT
                }
        elif not mapping.known:
            entries[ANY_KEY] = mapping
    return entries
