"""Converts the arguments of DAGs and tasks from interpreter values to read-only Python data."""

import re
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

from dagwhen.engine.dagfiles.airflow_api.objects import RecordedDag, RecordedTask, depends_on_deployment, merged_entries
from dagwhen.engine.interpreter.library.safe_calls import PLAIN_TYPES
from dagwhen.engine.interpreter.mutables import ANY_KEY, DictValue, ListValue
from dagwhen.engine.interpreter.objects import EnumMember
from dagwhen.engine.interpreter.values import ExternalName, Value
from dagwhen.engine.settings.dag_facts import Arguments, Unresolvable

_MAX_DEPTH = 30
_NOT_TASK_ARGUMENTS = frozenset({"dag", "default_args", "task_group", "task_id"})
# Airflow's string enums, whose values are their members' names in lower case.
_ENUM_MEMBER = re.compile(r"airflow\.(?:\w+\.)*(?:TriggerRule|WeightRule|DagRunType|\w*State)\.([A-Z_]+)(?:\.value)?")


def dag_arguments(dag: RecordedDag) -> Arguments:
    entries = merged_entries(Value(dag.later_attributes), Value(dag.arguments))
    return ValueConverter().arguments(entries, is_complete=entries.pop(ANY_KEY, None) is None)


class ValueConverter:
    """Converts each list and dict once, since many tasks share the same ones."""

    def __init__(self) -> None:
        self._containers: dict[int, tuple[object, bool]] = {}  # By id() of the container.

    def task_arguments(self, task: RecordedTask) -> Arguments:
        entries = task.arguments | task.instance.attributes.entries if task.instance else task.arguments
        own = {name: value for name, value in entries.items() if name not in _NOT_TASK_ARGUMENTS}
        return self.arguments(own, is_complete=task.unknown_arguments is None)

    def arguments(self, entries: Mapping[Any, Value], *, is_complete: bool) -> Arguments:
        values, assumed = {}, set()
        for name, value in entries.items():
            if isinstance(name, str):
                values[name], is_assumed = self._convert(value, _MAX_DEPTH)
                if is_assumed:
                    assumed.add(name)
        return Arguments(MappingProxyType(values), frozenset(assumed), is_complete)

    def _convert(self, value: Value, depth: int) -> tuple[object, bool]:
        """The plain data, and whether it depends on an assumption."""
        data, is_assumed = value.data, bool(value.assumptions) and depends_on_deployment(value.assumptions)
        if isinstance(data, PLAIN_TYPES):
            return data, is_assumed
        if type(data) in (ListValue, DictValue, tuple) and depth:
            if id(data) not in self._containers:
                self._containers[id(data)] = Unresolvable.VALUE, False  # In case it contains itself.
                self._containers[id(data)] = self._container(data, depth - 1)
            converted, has_assumed_part = self._containers[id(data)]
            return converted, is_assumed or has_assumed_part
        if isinstance(data, EnumMember) and data.cls.mixin:
            return self._convert(data.value.assuming(value.assumptions), 0)
        if isinstance(data, ExternalName) and (member := _ENUM_MEMBER.fullmatch(data.path)):
            return member[1].lower(), is_assumed
        return Unresolvable.VALUE, False

    def _container(self, data: ListValue | DictValue | tuple[Value, ...], depth: int) -> tuple[object, bool]:
        if not isinstance(data, tuple) and data.uncertainty:
            return Unresolvable.VALUE, False
        items = (
            data if isinstance(data, tuple) else data.items if isinstance(data, ListValue) else data.entries.values()
        )
        converted = [self._convert(each, depth) for each in items]
        values = tuple(each for each, _ in converted)
        is_assumed = any(each for _, each in converted) or depends_on_deployment(getattr(data, "assumptions", ()))
        if not isinstance(data, DictValue):
            return values, is_assumed
        if not all(isinstance(key, PLAIN_TYPES) for key in data.entries):
            return Unresolvable.VALUE, False
        return MappingProxyType(dict(zip(data.entries, values, strict=True))), is_assumed
