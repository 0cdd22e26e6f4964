"""One DAG from its entry, by the calls that dag-factory would make."""

from enum import Enum

from dagwhen.engine.dagfiles.dag_factory.conversions import (
    Entries,
    Names,
    date,
    entries,
    items,
    period,
    refused,
    stated,
)
from dagwhen.engine.interpreter.objects import Function
from dagwhen.engine.interpreter.values import NONE, Library, Spot, Value

_DATES = ("start_date", "end_date")
_PASSED_ON = ("catchup", "template_searchpath")
_ITS_OWN = {"operator", "decorator", "dependencies", "task_group_name", "parent_group_name", "group_name", "partial"}
_CALLABLES = ("python_callable", "execution_date_fn", "response_check")


class Line(Enum):
    """dag-factory changed its keys and its defaults with 1.0."""

    OLD = "0"
    NEW = "1"


class Maker:
    def __init__(self, names: Names, line: Line, major: int | None) -> None:
        """`major` is Airflow's, where it is known."""
        self._names = names
        self._line = line
        self._major = major

    def make(self, name: Value, config: Entries, at: Spot) -> Value:
        arguments = {"dag_id": name} | {key: config[key] for key in _PASSED_ON if key in config}
        arguments |= self._schedule(config, at) | self._dates(config, at)
        if macros := entries(config.get("user_defined_macros")):
            imported = {key: self._names.imported(each) for key, each in macros.items()}
            arguments["user_defined_macros"] = self._names.mapping(imported)
        dag = self._names.made("airflow.DAG", arguments, at)
        groups = _Groups(self._names, dag, _by_name(config.get("task_groups"), "group_name", at))
        for task, (own, spot) in _by_name(config.get("tasks"), "task_id", at).items():
            group = groups.named(own.get("task_group_name", NONE).data)
            self._task({**own, "task_id": Value(task), "dag": dag, **({"task_group": group} if group else {})}, spot)
        return dag

    def _dates(self, config: Entries, at: Spot) -> dict[str, Value]:
        defaults = entries(config.get("default_args"))
        defaults |= _dates_in(defaults, at)
        if self._line is Line.OLD and "start_date" not in defaults:
            return {"start_date": refused(NONE, at, "before 1.0 it needs a start_date in default_args")}
        own = _dates_in(config, at) if self._line is Line.NEW else {}
        return own | {"default_args": self._names.mapping(defaults)}

    def _schedule(self, config: Entries, at: Spot) -> dict[str, Value]:
        schedule, interval = stated(config, "schedule"), stated(config, "schedule_interval")
        timetable = stated(config, "timetable")
        arguments = {"timetable": self._timetable(timetable, at)} if timetable else {}
        if self._line is Line.NEW and interval:
            return {"schedule": refused(interval, at, "since 1.0 the key is schedule")}
        if self._line is Line.OLD and self._major != 3:
            if schedule and interval and interval.data != "None":
                return arguments  # It passes on neither.
            if schedule and schedule.known and self._major == 2 and not _is_assets_alone(schedule):
                return {"schedule": refused(schedule, at, "before 1.0 and on Airflow 2, it is for datasets alone")}
        if schedule:
            return arguments | {"schedule": self._schedule_from(schedule, at)}
        if self._line is Line.OLD and "schedule_interval" in config and not timetable:
            return {"schedule_interval": NONE if interval is None or interval.data == "None" else interval}
        return arguments  # Airflow 2 runs it daily even where its schedule is null.

    def _schedule_from(self, schedule: Value, at: Spot) -> Value:
        if isinstance(schedule.data, str):
            return NONE if schedule.data.strip().lower() == "none" else schedule
        config = entries(schedule)
        if not (items(schedule) or config.keys() & {"datasets", "and", "or"}):
            return schedule
        assets = self._names.assets(schedule, at)
        if timetable := stated(config, "timetable"):
            if self._major == 3:
                return refused(schedule, at, "on Airflow 3, datasets with a timetable are an AssetOrTimeSchedule")
            both = {"timetable": timetable, "datasets": assets}
            return self._names.made("airflow.timetables.datasets.DatasetOrTimeSchedule", both, schedule.spot or at)
        return assets

    def _timetable(self, timetable: Value, at: Spot) -> Value:
        if self._line is Line.NEW:
            return timetable
        if "callable" not in (config := entries(timetable)):
            return refused(timetable, at, "before 1.0 a timetable has a callable and params")
        made = self._names.imported(config["callable"])
        return self._names.called(made, entries(config.get("params")), timetable.spot or at)

    def _task(self, config: Entries, at: Spot) -> None:
        arguments = {key: value for key, value in config.items() if key not in _ITS_OWN}
        arguments |= entries(config.get("partial"))
        mapped = entries(arguments.pop("expand", None))
        self._translate(arguments, at)
        if "operator" in config:
            operator = self._names.imported(config["operator"])
            if mapped:
                self._names.method(self._names.method(operator, "partial", arguments, at), "expand", mapped, at)
            else:
                self._names.called(operator, arguments, at)
        elif "decorator" in config and (function := arguments.pop("python_callable", None)):
            parameters = function.data.node.args.args if isinstance(function.data, Function) else []
            given = {each.arg: arguments.pop(each.arg) for each in parameters if each.arg in arguments}
            decorator = self._names.called(self._names.imported(config["decorator"]), arguments, at)
            self._names.called(self._names.called(decorator, {}, at, function), given | mapped, at)

    def _translate(self, arguments: dict[str, Value], at: Spot) -> None:
        for key in _CALLABLES:
            name, file = arguments.pop(f"{key}_name", None), arguments.pop(f"{key}_file", None)
            if given := stated(arguments, key):
                arguments[key] = self._names.imported(given)
            elif name and file:
                arguments[key] = self._names.function(name, file, at)
        if seconds := arguments.pop("execution_delta_secs", None):
            arguments["execution_delta"] = self._names.made("datetime.timedelta", {"seconds": seconds}, at)
        elif delta := stated(arguments, "execution_delta"):
            arguments["execution_delta"] = period(delta, at)
        if outlets := stated(arguments, "outlets"):
            arguments["outlets"] = self._names.assets(outlets, at)
        for each in map(entries, items(arguments.pop("variables_as_arguments", None))):
            if "variable" in each and isinstance(key := each.get("attribute", NONE).data, str):
                default = {"default_var": arguments[key]} if key in arguments else {}
                getter = Value(Library("airflow.models.Variable.get"))
                arguments[key] = self._names.called(getter, default, at, each["variable"])


class _Groups:
    def __init__(self, names: Names, dag: Value, configs: dict[str, tuple[Entries, Spot]]) -> None:
        self._names = names
        self._dag = dag
        self._waiting = configs
        self._made: dict[object, Value] = {}

    def named(self, name: object) -> Value | None:
        if isinstance(name, str) and name in self._waiting:
            config, at = self._waiting.pop(name)
            arguments = {key: value for key, value in config.items() if key not in _ITS_OWN}
            if parent := self.named(config.get("parent_group_name", NONE).data):
                arguments["parent_group"] = parent
            arguments |= {"group_id": Value(name), "dag": self._dag}
            self._made[name] = self._names.made("airflow.utils.task_group.TaskGroup", arguments, at)
        return self._made.get(name) if isinstance(name, str) else None


def _is_assets_alone(schedule: Value) -> bool:
    return bool(items(schedule)) or entries(schedule).keys() & {"datasets", "timetable"} == {"datasets"}


def _dates_in(config: Entries, at: Spot) -> dict[str, Value]:
    return {key: date(value, config.get("timezone"), at) for key in _DATES if (value := stated(config, key))}


def _by_name(value: Value | None, key: str, at: Spot) -> dict[str, tuple[Entries, Spot]]:
    """Tasks and groups come as a mapping, or as a list in which each has its name under `key`."""
    named = entries(value) | {entries(each).get(key, NONE).data: each for each in items(value)}
    return {str(name): (entries(each), each.spot or at) for name, each in named.items() if name is not None}
