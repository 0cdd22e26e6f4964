"""Builds one DAG from its YAML entry, by making the calls that dag-factory would make."""

import re
from enum import Enum

from dagwhen.engine.dagfiles.dag_factory.conversions import (
    Entries,
    NameResolver,
    date,
    entries_of,
    items_of,
    non_null,
    period,
    rejected_value,
)
from dagwhen.engine.interpreter.objects import FunctionValue
from dagwhen.engine.interpreter.values import NONE, ExternalName, SourceNode, Value, unknown

_MAX_MACRO_DEPTH = 4
_DATES = ("start_date", "end_date")
_PASSED_ON = (
    *("catchup", "template_searchpath", "max_active_runs", "max_active_tasks", "dagrun_timeout", "tags", "params"),
    *("render_template_as_native_obj", "is_paused_upon_creation"),
)
_OUTPUT = re.compile(r"\+(\w+)(?:\[.*\])?|([\w.-]+)\.output.*|XcomArg\((.*?)\).*")
_FACTORY_KEYS = {
    "operator",
    "decorator",
    "dependencies",
    "task_group_name",
    "parent_group_name",
    "group_name",
    "partial",
}
_CALLABLES = ("python_callable", "execution_date_fn", "response_check")


class FactoryVersion(Enum):
    """dag-factory changed its keys and its defaults in 1.0."""

    OLD = "0"
    NEW = "1"


class DagBuilder:
    def __init__(self, names: NameResolver, version: FactoryVersion, major: int | None) -> None:
        """`major` is Airflow's major version, if known."""
        self._names = names
        self._version = version
        self._major = major

    def make(self, name: Value, config: Entries, at: SourceNode) -> Value:
        arguments = {"dag_id": name} | {key: config[key] for key in _PASSED_ON if key in config}
        if seconds := non_null(config, "dagrun_timeout_sec"):
            arguments["dagrun_timeout"] = self._names.construct("datetime.timedelta", {"seconds": seconds}, at)
        arguments |= self._schedule(config, at) | self._dates(config, at)
        if macros := non_null(config, "user_defined_macros"):
            arguments["user_defined_macros"] = self._imported(macros, _MAX_MACRO_DEPTH)
        dag = self._names.construct("airflow.DAG", arguments, at)
        self._add_tasks(dag, config, at)
        return dag

    def _imported(self, macros: Value, depth: int) -> Value:
        """Each string is an import path, also inside nested mappings."""
        if not (depth and (entries := entries_of(macros))):
            return self._names.resolve(macros)
        return self._names.mapping({key: self._imported(each, depth - 1) for key, each in entries.items()})

    def _add_tasks(self, dag: Value, config: Entries, at: SourceNode) -> None:
        group_configs = _by_name(config.get("task_groups"), "group_name", at)
        task_configs = _by_name(config.get("tasks"), "task_id", at)
        groups = _GroupBuilder(self._names, dag, group_configs.copy())
        created = {name: group for name in group_configs if (group := groups.named(name))}
        for name in _in_dependency_order(task_configs):
            own, where = task_configs[name]
            group = groups.named(own.get("task_group_name", NONE).data)
            parents = {"dag": dag, **({"task_group": group} if group else {})}
            created[name] = self._task({**own, "task_id": Value(name), **parents}, created, where)
        for name, (own, where) in (task_configs | group_configs).items():
            listed = own.get("dependencies", NONE)
            for each in items_of(listed) if listed.known else [listed]:
                upstream = created.get(str(each.data)) or unknown(where)
                self._names.call(self._names.attribute(created[name], "set_upstream", where), {}, where, upstream)

    def _dates(self, config: Entries, at: SourceNode) -> dict[str, Value]:
        defaults = entries_of(config.get("default_args"))
        defaults |= _dates_in(defaults, at)
        if self._version is FactoryVersion.OLD and "start_date" not in defaults:
            return {"start_date": rejected_value(NONE, at, "before 1.0 it needs a start_date in default_args")}
        own = _dates_in(config, at) if self._version is FactoryVersion.NEW else {}
        return own | {"default_args": self._names.mapping(defaults)}

    def _schedule(self, config: Entries, at: SourceNode) -> dict[str, Value]:
        schedule, interval = non_null(config, "schedule"), non_null(config, "schedule_interval")
        timetable = non_null(config, "timetable")
        arguments = {"timetable": self._timetable(timetable, at)} if timetable else {}
        if self._version is FactoryVersion.NEW and interval:
            return {"schedule": rejected_value(interval, at, "since 1.0 the key is schedule")}
        if self._version is FactoryVersion.OLD and self._major != 3:
            if schedule and interval and interval.data != "None":
                return arguments  # dag-factory passes neither to the DAG.
            if schedule and schedule.known and self._major == 2 and not _is_assets_alone(schedule):
                return {
                    "schedule": rejected_value(schedule, at, "before 1.0 and on Airflow 2, it is for datasets alone")
                }
        if schedule:
            return arguments | {"schedule": self._schedule_from(schedule, at)}
        if self._version is FactoryVersion.OLD and "schedule_interval" in config and not timetable:
            return {"schedule_interval": NONE if interval is None or interval.data == "None" else interval}
        return arguments  # Airflow 2 runs it daily even if its schedule is null.

    def _schedule_from(self, schedule: Value, at: SourceNode) -> Value:
        if isinstance(schedule.data, str):
            return NONE if schedule.data.strip().lower() == "none" else schedule
        config = entries_of(schedule)
        if not (items_of(schedule) or config.keys() & {"datasets", "and", "or"}):
            return schedule
        assets = self._names.assets(schedule, at)
        if timetable := non_null(config, "timetable"):
            if self._major == 3:
                return rejected_value(
                    schedule, at, "on Airflow 3, datasets with a timetable are an AssetOrTimeSchedule"
                )
            both = {"timetable": timetable, "datasets": assets}
            return self._names.construct("airflow.timetables.datasets.DatasetOrTimeSchedule", both, schedule.at or at)
        return assets

    def _timetable(self, timetable: Value, at: SourceNode) -> Value:
        if self._version is FactoryVersion.NEW:
            return timetable
        if "callable" not in (config := entries_of(timetable)):
            return rejected_value(timetable, at, "before 1.0 a timetable has a callable and params")
        created = self._names.resolve(config["callable"])
        return self._names.call(created, entries_of(config.get("params")), timetable.at or at)

    def _task(self, config: Entries, created: Entries, at: SourceNode) -> Value:
        arguments = {key: value for key, value in config.items() if key not in _FACTORY_KEYS}
        arguments |= entries_of(config.get("partial"))
        mapped = self._with_outputs(entries_of(arguments.pop("expand", None)), created, at)
        self._translate(arguments, at)
        if "operator" in config:
            operator = self._names.resolve(config["operator"])
            if not mapped:
                return self._names.call(operator, arguments, at)
            partial = self._names.call_method(operator, "partial", arguments, at)
            return self._names.call_method(partial, "expand", mapped, at)
        if "decorator" in config and (function := arguments.pop("python_callable", None)):
            parameters = function.data.node.args.args if isinstance(function.data, FunctionValue) else []
            given = {each.arg: arguments.pop(each.arg) for each in parameters if each.arg in arguments}
            decorator = self._names.call(self._names.resolve(config["decorator"]), arguments, at)
            decorated = self._names.call(decorator, {}, at, function)
            return self._names.call(decorated, self._with_outputs(given, created, at) | mapped, at)
        config["dag"].data.may_have_more_tasks = True
        return unknown(at)

    def _with_outputs(self, arguments: Entries, created: Entries, at: SourceNode) -> dict[str, Value]:
        """Replace `+task`, `task.output` and `XcomArg(task)` with that task's output."""
        replaced = dict(arguments)
        for key, value in arguments.items():
            if task := created.get(_task_named_in(value)):
                replaced[key] = self._names.call(Value(ExternalName("airflow.XComArg")), {}, at, task)
        return replaced

    def _translate(self, arguments: dict[str, Value], at: SourceNode) -> None:
        for key in _CALLABLES:
            name, file = arguments.pop(f"{key}_name", None), arguments.pop(f"{key}_file", None)
            if given := non_null(arguments, key):
                arguments[key] = self._names.resolve(given)
            elif name and file:
                arguments[key] = self._names.function(name, file, at)
        if seconds := arguments.pop("execution_delta_secs", None):
            arguments["execution_delta"] = self._names.construct("datetime.timedelta", {"seconds": seconds}, at)
        elif delta := non_null(arguments, "execution_delta"):
            arguments["execution_delta"] = period(delta, at)
        if outlets := non_null(arguments, "outlets"):
            arguments["outlets"] = self._names.assets(outlets, at)
        for each in map(entries_of, items_of(arguments.pop("variables_as_arguments", None))):
            if "variable" in each and isinstance(key := each.get("attribute", NONE).data, str):
                default = {"default_var": arguments[key]} if key in arguments else {}
                getter = Value(ExternalName("airflow.models.Variable.get"))
                arguments[key] = self._names.call(getter, default, at, each["variable"])


class _GroupBuilder:
    def __init__(self, names: NameResolver, dag: Value, configs: dict[str, tuple[Entries, SourceNode]]) -> None:
        self._names = names
        self._dag = dag
        self._waiting = configs
        self._made: dict[object, Value] = {}

    def named(self, name: object) -> Value | None:
        if isinstance(name, str) and name in self._waiting:
            config, at = self._waiting.pop(name)
            arguments = {key: value for key, value in config.items() if key not in _FACTORY_KEYS}
            if parent := self.named(config.get("parent_group_name", NONE).data):
                arguments["parent_group"] = parent
            arguments |= {"group_id": Value(name), "dag": self._dag}
            self._made[name] = self._names.construct("airflow.utils.task_group.TaskGroup", arguments, at)
        return self._made.get(name) if isinstance(name, str) else None


def _task_named_in(value: Value) -> str | None:
    found = _OUTPUT.fullmatch(value.data) if isinstance(value.data, str) else None
    return next(filter(None, found.groups()), None) if found else None


def _in_dependency_order(tasks: dict[str, tuple[Entries, SourceNode]]) -> list[str]:
    """A task comes after those whose output it uses. Otherwise the order is the file's."""
    ordered: dict[str, None] = {}
    entered = set()

    def add(name: str | None) -> None:
        if name in tasks and name not in entered:
            entered.add(name)
            config = tasks[name][0]
            for part in (config, entries_of(config.get("expand")), entries_of(config.get("partial"))):
                for value in part.values():
                    add(_task_named_in(value))
            ordered[name] = None

    for name in tasks:
        add(name)
    return list(ordered)


def _is_assets_alone(schedule: Value) -> bool:
    return bool(items_of(schedule)) or entries_of(schedule).keys() & {"datasets", "timetable"} == {"datasets"}


def _dates_in(config: Entries, at: SourceNode) -> dict[str, Value]:
    return {key: date(value, config.get("timezone"), at) for key in _DATES if (value := non_null(config, key))}


def _by_name(value: Value | None, key: str, at: SourceNode) -> dict[str, tuple[Entries, SourceNode]]:
    """Tasks and groups are either a mapping by name, or a list in which each has its name under `key`."""
    named = entries_of(value) | {entries_of(each).get(key, NONE).data: each for each in items_of(value)}
    return {str(name): (entries_of(each), each.at or at) for name, each in named.items() if name is not None}
