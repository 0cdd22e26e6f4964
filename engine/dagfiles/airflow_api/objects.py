"""The DAGs, tasks and groups that a file makes, as the interpreter met them."""

import ast
import datetime as dt
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from dagwhen.engine.interpreter import containers
from dagwhen.engine.interpreter.host import Call, Machine, Native
from dagwhen.engine.interpreter.merging import Choice
from dagwhen.engine.interpreter.objects import Code, Function, Instance, contents, method, native_of
from dagwhen.engine.interpreter.stores import ANY_KEY, Dict, List
from dagwhen.engine.interpreter.values import ABSENT, MISSING, NONE, Guess, Spot, Unknown, Value, joined, unknown

_SET_ONCE = {"schedule": "schedule", "schedule_interval": "schedule", "timetable": "schedule"}
_SET_ONCE |= {"start_date": "start_date", "timezone": "start_date", "end_date": "end_date"}
_SETTABLE = ("catchup", "dag_id", "default_args", "template_searchpath")
_Kind = TypeVar("_Kind")
_LINKING = ("set_upstream", "set_downstream")


def kept_for_later(call: Call) -> Value:
    """What Airflow gives back for a call that changes nothing, and whose result is not modelled."""
    return Value(Unknown("cannot be worked out without running it", call.at), (), tuple(call.inputs))


def held(value: Value, kind: type[_Kind]) -> list[_Kind]:
    """The records of this kind that a value is, or may be."""
    if value is MISSING:
        return []
    options = value.data.holds if isinstance(value.data, Unknown) else (value,)
    return [native for each in options if isinstance(native := native_of(each), kind)]


class Record(Native):
    def __init__(self, call: Call) -> None:
        self.spot = call.at
        self.callers = tuple(call.machine.callers)  # The calls on the way to it, outermost first.
        self.conditions: list[Choice] = call.machine.conditions()
        self.instance: Instance | None = call.instance.data if call.instance else None  # For the project's subclass.
        call.machine.spend(8 + len(self.conditions))


class Dag(Record):
    surely_has = frozenset({"catchup", "dag_id", "default_args", "tags", "doc_md", "timetable"})

    def __init__(self, call: Call, arguments: Dict, file: str) -> None:
        super().__init__(call)
        self.arguments = arguments
        self.given = frozenset(name for name in arguments.slots if isinstance(name, str))
        self.file = file  # The DAG file.
        self.imported_from = ""  # The module whose import made it.
        self.first_defaults = arguments.get("default_args")  # As they were when it was made.
        if type(defaults := self.first_defaults.data) is Dict:
            first, own = (Value(containers.copy_of(call.machine, defaults), self.first_defaults.guesses) for _ in "12")
            self.first_defaults, arguments.slots["default_args"] = first, own
        self.problem = ""
        self.registered = False  # Airflow finds it when the file has run.
        self.is_a_child = False  # A SubDagOperator runs it, and the scheduler does not.
        self.guesses: list[Guess] = []
        self.group_ids: dict[str, list[Choice]] = {}  # Each with the conditions that it was taken under.
        self.tasks: list[Task] = []  # Filled when the file has run.
        self.unseen: Spot | None = None  # A call that may give it tasks which are not among those.
        self.unseen_calls: list[Call] = []  # Those whose arguments such tasks may get.
        self.unfollowed: list[Code] = []  # Where its body was searched and not followed: all that it can reach.
        self.needs_following = False  # That search could not tell which date values its tasks read.
        self.unfollowed_values: list[Value] = []

    def attribute(self, machine: Machine, name: str, at: Spot) -> Value | None:
        given = self.arguments.get(name)
        if name in _SETTABLE and given.data is not ABSENT:
            return given
        if name == "default_args" and given.data is ABSENT:
            machine.write(self.arguments, name, made := Value(Dict(machine.journal)))
            return made
        if name == "start_date" and isinstance(given.data, dt.datetime) and given.data.tzinfo and given.data.year > 1:
            return Value(given.data.astimezone(dt.UTC), given.guesses)
        if name in ("add_task", "add_tasks"):
            return method(self._add)
        return unknown(at)

    def _add(self, call: Call) -> Value:
        for task in _tasks_in(call.inputs):
            task.dags = task.dags or [self]
        return NONE

    def set_attribute(self, machine: Machine, name: str | None, value: Value, at: Spot) -> None:
        if name in _SETTABLE:
            machine.write(self.arguments, name, value)
        elif name in _SET_ONCE or name is None:
            key = _SET_ONCE.get(name or "schedule", "")
            given = next((each for each in self.given if _SET_ONCE.get(each) == key), key)
            machine.write(self.arguments, given, unknown(at, "is set after the DAG is made"))

    def escape(self, machine: Machine, at: Spot) -> None:
        self.unseen = at
        if (guess := Guess("Took {} to leave the DAG's schedule as it is.", at)) not in self.guesses[:1]:
            self.guesses = self.guesses or [guess]


class Node(Record):
    """What `>>` can join."""

    dags: list[Dag]  # Its own. Where there are several, it is not known which.

    def operate(self, machine: Machine, operator: ast.AST, left: Value, right: Value, at: Spot) -> Value | None:
        if not isinstance(operator, ast.RShift | ast.LShift):
            return None
        share_a_dag([left, right])
        return right


class Group(Node):
    def __init__(self, call: Call, dags: list[Dag], prefix: Value, own_id: Value, defaults: list[Value]) -> None:
        super().__init__(call)
        self.dags = dags
        self.prefix = prefix  # That of the ids in it.
        self.id = own_id
        self.defaults = defaults  # Its default_args, before those of the groups around it.

    def attribute(self, machine: Machine, name: str, at: Spot) -> Value | None:
        return self.id if name in ("group_id", "node_id") else _linker(self, name) or unknown(at)


class Task(Node):
    def __init__(self, call: Call, operator: str, arguments: dict[Any, Value], dags: list[Dag], task_id: Value) -> None:
        super().__init__(call)
        self.operator = operator  # Its import path.
        self.function: Function | None = None  # That of a @task.
        self.unseen_arguments = arguments.pop(ANY_KEY, None)  # Why it may have more than can be seen.
        self.arguments: dict[str, Value] = arguments  # Its own, over default_args.
        self.dags = dags
        self.id = task_id  # With its group's prefix.
        self.depth = 0  # How many of its callers lead to the body of a @dag or a @task_group.

    def argument(self, name: str) -> Value:
        """What the operator has for it when the file has run."""
        if self.instance and name in self.instance.attributes.slots:
            return self.instance.attributes.get(name)
        return self.arguments.get(name, MISSING)

    def attribute(self, machine: Machine, name: str, at: Spot) -> Value | None:
        if name in ("task_id", "node_id"):
            return self.id
        if name == "dag" and len(self.dags) == 1:
            return Value(self.dags[0])
        if name in ("output", "as_teardown", "as_setup"):
            return Value(self) if name == "output" else method(lambda _: Value(self))
        if name in ("outlets", "external_dag_id", "external_task_id", "execution_delta") and name in self.arguments:
            return self.arguments[name]
        return _linker(self, name) or unknown(at)

    def set_attribute(self, machine: Machine, name: str | None, value: Value, at: Spot) -> None:
        if name == "dag":
            self.dags = held(value, Dag)
        elif name and not self.instance:
            unsure = len(machine.conditions()) > len(self.conditions)
            self.arguments[name] = unknown(at, "is set under a condition", [value]) if unsure else value


def _linker(node: Node, name: str) -> Value | None:
    return method(lambda call: share_a_dag([Value(node), *call.inputs])) if name in _LINKING else None


def _tasks_in(values: Iterable[Value]) -> list[Node]:
    flat = [each for value in values for each in (contents(value) if type(value.data) in (List, tuple) else [value])]
    return [native for each in flat if isinstance(native := native_of(each), Node)]


def share_a_dag(values: Iterable[Value]) -> Value:
    """A task with no DAG takes that of one that it is joined to."""
    nodes = _tasks_in(values)
    dags = next((each.dags for each in nodes if each.dags), [])
    for each in nodes:
        each.dags = each.dags or dags
    return NONE


def flattened(*mappings: Value) -> dict[Any, Value]:
    """The entries of these dicts, of which the first wins. ANY_KEY stands for those that cannot be seen."""
    entries: dict[Any, Value] = {}
    for mapping in reversed(mappings):
        if isinstance(store := mapping.data, Dict):
            guesses = joined(store.guesses, mapping.guesses)
            own: Mapping[Any, Value] = store.slots
            entries |= {key: each.given(guesses) for key, each in own.items()} if guesses else own
            if store.gaps:
                entries |= {key: gap for key, gap in store.gaps.items() if gap.data is not ABSENT}
        elif not mapping.known:
            entries[ANY_KEY] = mapping
    return entries
