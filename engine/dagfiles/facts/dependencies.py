"""A DAG's dependencies on other DAGs: its sensors, its triggers and the assets that it updates."""

import ast
import datetime as dt
import re
from dataclasses import replace

from dateutil.relativedelta import relativedelta

from dagwhen.engine.dagfiles.airflow_api.objects import RecordedDag, RecordedTask
from dagwhen.engine.dagfiles.airflow_api.schedules import asset_names
from dagwhen.engine.dagfiles.facts.arguments import (
    ArgumentReader,
    FileContext,
    UnreadableArgument,
    contradicted_assumptions,
)
from dagwhen.engine.dagfiles.facts.execution_date_fn import ExecutionDateFunction, fixed_length
from dagwhen.engine.dagfiles.facts.plain_values import ValueConverter
from dagwhen.engine.dagfiles.facts.start_and_end import DagDates
from dagwhen.engine.dagfiles.facts.task_graph import call_path
from dagwhen.engine.interpreter.containers import known_items
from dagwhen.engine.interpreter.merging import Likelihood
from dagwhen.engine.interpreter.objects import FunctionValue
from dagwhen.engine.interpreter.syntax import last_name, walk
from dagwhen.engine.interpreter.values import ABSENT, NONE, Value, assumptions_of, explain_unknown
from dagwhen.engine.settings.dag_facts import (
    Arguments,
    Marker,
    Outlet,
    Sensor,
    TaskGraph,
    TaskReference,
    TriggerTask,
    UpstreamFailure,
)
from dagwhen.engine.text import printable
from dagwhen.engine.times.instants import SECOND, WEEK

_SENSOR = re.compile(r"(airflow|astronomer)\.[\w.]*\bExternalTaskSensor(Async)?")
_TRIGGER = re.compile(r"airflow\.[\w.]*\bTriggerDagRunOperator")
_MARKER = re.compile(r"airflow\.[\w.]*\bExternalTaskMarker")
_DEFAULT_RETRY_DELAY = 300 * SECOND
_DATE_METHODS = {"_get_dttm_filter", "_handle_execution_date_fn", "_get_logical_date", "get_count"}
_WAIT_METHODS = {"poke", "execute"}
_TARGET_ATTRIBUTES = {"execution_delta", "execution_date_fn", "external_dag_id"}
_TIMING_ARGUMENTS = ("dag_id", "schedule", "schedule_interval", "timetable", "start_date")
_CONTEXT_DATES = ("logical_date", "execution_date")


class DependencyFinder:
    def __init__(self, dag: RecordedDag, dates: DagDates, context: FileContext, graph: TaskGraph) -> None:
        self._graph = graph
        self._dag = dag
        self._dates = dates
        self._context = context

    def sensors(self) -> tuple[Sensor, ...]:
        found = [self._sensor(task) for task in self._dag.tasks if _is_a_sensor(task)]
        # A loop of unknown length is followed several times, so it may record the same sensor twice.
        return tuple({(each.task, each.location, each.upstream): each for each in found}.values())

    def triggers(self) -> tuple[TriggerTask, ...]:
        tasks = [task for task in self._dag.tasks if _TRIGGER.fullmatch(task.operator)]
        found = (
            TriggerTask(
                self._name(task),
                self._context.location(call_path(task, self._dag)[0]),
                _literal_text(task.argument("trigger_dag_id")),
            )
            for task in tasks
        )
        return tuple(dict.fromkeys(found))

    def outlets(self) -> tuple[Outlet, ...]:
        found = (
            Outlet(self._name(task), self._context.location(call_path(task, self._dag)[0]), printable(asset))
            for task in self._dag.tasks
            for asset in asset_names(task.argument("outlets"))
        )
        return tuple(dict.fromkeys(found))

    def markers(self) -> tuple[Marker, ...]:
        return tuple(
            Marker(task.id, task.location, TaskReference(dags[0], _texts(task.arguments.get("external_task_id"))))
            for task in self._graph.tasks
            if task.id and _MARKER.fullmatch(task.operator) and not (task.subclass or task.is_conditional)
            if (dags := _texts(task.arguments.get("external_dag_id")))
        )

    def _name(self, task: RecordedTask) -> str:
        return printable(
            task.id.data if isinstance(task.id.data, str) else f"task@{call_path(task, self._dag)[0].line}"
        )

    def _sensor(self, task: RecordedTask) -> Sensor:
        location, *callers = map(self._context.location, call_path(task, self._dag))
        reader = ArgumentReader(contradicted_assumptions(task.conditions))
        sensor = Sensor(
            self._name(task),
            location,
            None,
            _upstream_tasks(task),
            by_function=task.argument("execution_date_fn").data not in (None, ABSENT),
            own_dates=self._dates.of_task(task),
            callers=tuple(callers),
        )
        sensor = self._with_behaviour(sensor, ValueConverter().task_arguments(task))
        subject = "Its external_dag_id"
        try:
            sensor = replace(sensor, upstream=_upstream(task, reader))
            subject = "It"
            self._check_that_it_waits(task, reader)
            subject = "Its execution_date_fn" if sensor.by_function else "Its execution_delta"
            sensor = self._with_dates(sensor, task, reader)
        except UnreadableArgument as error:
            if subject == "It":  # It may never be made, or may wait for something else.
                sensor = replace(sensor, upstream_tasks=(), upstream_group=None)
            return replace(sensor, problem=printable(f"{subject} {error}."))
        return replace(sensor, assumptions=tuple(dict.fromkeys(printable(str(each)) for each in reader.assumptions)))

    def _with_behaviour(self, sensor: Sensor, arguments: Arguments) -> Sensor:
        allowed, failed = (_texts(arguments.get(name)) for name in ("allowed_states", "failed_states"))
        on_failure = UpstreamFailure.FAILS if "failed" in failed else UpstreamFailure.WAITS
        ancestors = self._graph.ancestors(sensor.task) if sensor.task in self._graph.by_id else []
        timeout, timeout_name = _time_limit(arguments, self._context.deployment.defaults.get("sensor_timeout"))
        return replace(
            sensor,
            timeout=timeout,
            timeout_name=timeout_name,
            upstream_tasks=_texts(arguments.get("external_task_id")) + _texts(arguments.get("external_task_ids")),
            upstream_group=next(iter(_texts(arguments.get("external_task_group_id"))), None),
            soft_fail=arguments.get("soft_fail") is True,
            is_behind_branch=any(task.can_skip_downstream for task in ancestors),
            on_failure=UpstreamFailure.SUCCEEDS if "failed" in allowed else on_failure,
        )

    def _check_that_it_waits(self, task: RecordedTask, reader: ArgumentReader) -> None:
        if not _SENSOR.fullmatch(task.operator):
            raise UnreadableArgument(f"is a {task.operator}, which may not wait as Airflow's own sensor does")
        if len(task.dags) > 1:
            raise UnreadableArgument("belongs to one of several DAGs, and it is not known which")
        for condition in task.conditions:
            if condition.likelihood is Likelihood.LIKELY:
                reader.assumptions += condition.assumptions
            elif not any(condition.at.node is each.at.node for each in self._dag.conditions):
                # If the same condition may decide the DAG's own settings, the two need not go together.
                is_independent = not assumptions_of(map(self._dag.arguments.get, _TIMING_ARGUMENTS))
                if condition.likelihood or condition.problem or condition.repeats or not is_independent:
                    raise UnreadableArgument(f"may not be made, since that depends on {condition.at}")
                reader.assumptions.append(f"Took this sensor to be made, which depends on {condition.at}.")
        for cls in task.instance.cls.mro if task.instance else ():
            for name, value in cls.scope.entries.items():
                if _changes_the_wait(name, value):
                    raise UnreadableArgument(f"is a {cls.name}, whose own {name} may change what it waits for")

    def _with_dates(self, sensor: Sensor, task: RecordedTask, reader: ArgumentReader) -> Sensor:
        delta, function = task.argument("execution_delta"), task.argument("execution_date_fn")
        step, function_data = (None if (data := reader.data(each)) is ABSENT else data for each in (delta, function))
        if step is not None and function_data is not None:
            raise reader.rejected("the sensor has an execution_delta as well")
        if step is None and function_data is None and task.unknown_arguments:
            raise UnreadableArgument(f"cannot be resolved: {explain_unknown(task.unknown_arguments)}")
        if step is not None and not isinstance(step, dt.timedelta | relativedelta):
            raise reader.rejected("it must be a timedelta")
        if function_data is None and (length := fixed_length(step or dt.timedelta())) is not None:
            return replace(sensor, deltas=(length,))
        date_function = ExecutionDateFunction(self._context, task, function if function_data else NONE, delta)
        reader.assumptions += date_function.check_with_sample_run()
        deltas = date_function.as_deltas()
        return (
            replace(sensor, deltas=deltas)
            if deltas
            else replace(sensor, dates=date_function.dates, cost=date_function.cost)
        )


def _is_a_sensor(task: RecordedTask) -> bool:
    if task.operator.startswith("airflow."):
        return bool(_SENSOR.fullmatch(task.operator))
    return "ExternalTaskSensor" in task.operator or (
        "external_dag_id" in task.arguments and "Marker" not in task.operator
    )


def _literal_text(value: Value) -> str | None:
    """The string, if it is known and is not a template."""
    try:
        text = ArgumentReader().data(value)
    except UnreadableArgument:
        return None
    return printable(text) if isinstance(text, str) and "{{" not in text and "{%" not in text else None


def _upstream(task: RecordedTask, reader: ArgumentReader) -> str:
    value = task.argument("external_dag_id")
    if value.data is ABSENT:
        value = task.unknown_arguments or value
    if not isinstance(text := reader.data(value), str):
        raise UnreadableArgument("cannot be resolved: it is not given as text")
    if (plain := _literal_text(value)) is None:
        raise UnreadableArgument(f"is a template, {text!r:.80}, which is filled in only when it runs")
    return plain


def _upstream_tasks(task: RecordedTask) -> str | None:
    for name in ("external_task_id", "external_task_ids", "external_task_group_id"):
        if (value := task.argument(name)).data not in (None, ABSENT):
            texts = [each.data if isinstance(each.data, str) else "?" for each in known_items(value) or [value]]
            return printable(", ".join(texts))
    return None


def _texts(value: object) -> tuple[str, ...]:
    """The strings of an argument that is a string or a list, less those that are templates."""
    items = value if isinstance(value, tuple) else (value,)
    return tuple(
        printable(each) for each in items if isinstance(each, str) and each and "{{" not in each and "{%" not in each
    )


def _length(data: object) -> int | None:
    seconds = data.total_seconds() if isinstance(data, dt.timedelta) else data
    return round(seconds * SECOND) if isinstance(seconds, int | float) and 0 <= seconds < 10**10 else None


def _time_limit(arguments: Arguments, default_seconds: str | None) -> tuple[int, str]:
    """How long a sensor waits at most, and the name of what decides that."""
    limit = (WEEK, "timeout")
    if (timeout := _length(arguments.get("timeout"))) is not None:
        limit = (timeout, "timeout")
    elif default_seconds and arguments.get("timeout") is None:
        limit = (round(float(default_seconds) * SECOND), "[sensors] default_timeout")
    # In reschedule mode each poke is an execution of its own. Otherwise, each retry waits that long again.
    per_try, retries = _length(arguments.get("execution_timeout")), arguments.get("retries") or 0
    if per_try and per_try < limit[0] and arguments.get("mode", "poke") == "poke" and isinstance(retries, int):
        delay = _length(arguments.get("retry_delay"))
        total = per_try * (retries + 1) + retries * (_DEFAULT_RETRY_DELAY if delay is None else delay)
        return min(limit, (total, "execution_timeout"))
    return limit


def _changes_the_wait(name: str, value: Value) -> bool:
    """Whether this member of a sensor subclass can change the dates that it waits for, or skip the wait."""
    if name in _DATE_METHODS or name == "__init__" or not isinstance(value.data, FunctionValue):
        return name in _DATE_METHODS or name in _WAIT_METHODS
    nodes = list(walk([value.data.node]))
    stores = [
        each for each in nodes if isinstance(each, ast.Attribute | ast.Subscript) and isinstance(each.ctx, ast.Store)
    ]
    if any(
        last_name(each) in _TARGET_ATTRIBUTES or getattr(getattr(each, "slice", None), "value", None) in _CONTEXT_DATES
        for each in stores
    ):
        return True
    if name not in _WAIT_METHODS:
        return False
    # It waits like its base class only if every path ends in a call to the base's method.
    returns = [each.value for each in nodes if isinstance(each, ast.Return)]
    calls = [each for each in nodes if isinstance(each, ast.Call) and last_name(each.func) == name]
    body = value.data.node.body
    at_the_top = isinstance(body, list) and any(getattr(each, "value", None) in calls for each in body)
    return not at_the_top or any(each not in calls and not isinstance(each, ast.Name) for each in returns)
