"""How a DAG's tasks tie it to others: sensors, triggers and the assets that they update."""

import ast
import datetime as dt
import re
from dataclasses import replace

from dateutil.relativedelta import relativedelta

from dagwhen.engine.dagfiles.airflow_api.objects import Dag, Task
from dagwhen.engine.dagfiles.airflow_api.schedules import names_in
from dagwhen.engine.dagfiles.facts.arguments import ArgumentReader, FileContext, Unreadable, ruled_out
from dagwhen.engine.dagfiles.facts.execution_date_fn import DateFunction, fixed_length
from dagwhen.engine.dagfiles.facts.start_and_end import DagDates
from dagwhen.engine.interpreter.containers import exact_items
from dagwhen.engine.interpreter.merging import Odds
from dagwhen.engine.interpreter.objects import Function
from dagwhen.engine.interpreter.syntax import last_name, walk
from dagwhen.engine.interpreter.values import ABSENT, NONE, Spot, Value, reason
from dagwhen.engine.settings.dag_facts import Outlet, Sensor, TriggerTask
from dagwhen.engine.text import printable
from dagwhen.engine.times.instants import SECOND, WEEK

_SENSOR = re.compile(r"(airflow|astronomer)\.[\w.]*\bExternalTaskSensor(Async)?")
_TRIGGER = re.compile(r"airflow\.[\w.]*\bTriggerDagRunOperator")
_DECIDE_THE_DATES = {"_get_dttm_filter", "_handle_execution_date_fn", "_get_logical_date", "get_count"}
_DECIDE_THE_WAIT = {"poke", "execute"}
_WHAT_IT_ASKS = {"execution_delta", "execution_date_fn", "external_dag_id"}
_CONTEXT_DATES = ("logical_date", "execution_date")


class Ties:
    def __init__(self, dag: Dag, dates: DagDates, context: FileContext) -> None:
        self._dag = dag
        self._dates = dates
        self._context = context

    def sensors(self) -> tuple[Sensor, ...]:
        found = [self._sensor(task) for task in self._dag.tasks if _is_a_sensor(task)]
        # Code that is followed in doubt may meet the same one twice.
        return tuple({(each.task, each.site, each.upstream): each for each in found}.values())

    def triggers(self) -> tuple[TriggerTask, ...]:
        tasks = [task for task in self._dag.tasks if _TRIGGER.fullmatch(task.operator)]
        found = (
            TriggerTask(
                self._name(task), self._context.site(self._way_to(task)[0]), _plain(task.argument("trigger_dag_id"))
            )
            for task in tasks
        )
        return tuple(dict.fromkeys(found))

    def outlets(self) -> tuple[Outlet, ...]:
        found = (
            Outlet(self._name(task), self._context.site(self._way_to(task)[0]), printable(asset))
            for task in self._dag.tasks
            for asset in names_in(task.argument("outlets"))
        )
        return tuple(dict.fromkeys(found))

    def _way_to(self, task: Task) -> list[Spot]:
        """The call in the DAG's body that makes it, and then those of the helpers on the way to its own."""
        pairs = enumerate(zip(task.callers, self._dag.callers, strict=False))
        shared = next(
            (at for at, (one, other) in pairs if one is not other), min(len(task.callers), len(self._dag.callers))
        )
        return [*task.callers[max(shared, task.depth) :], task.spot] if task.spot.file.endswith(".py") else [task.spot]

    def _name(self, task: Task) -> str:
        return printable(task.id.data if isinstance(task.id.data, str) else f"task@{self._way_to(task)[0].line}")

    def _sensor(self, task: Task) -> Sensor:
        site, *callers = map(self._context.site, self._way_to(task))
        reader = ArgumentReader(ruled_out(task.conditions))
        sensor = Sensor(
            self._name(task),
            site,
            None,
            _awaited(task),
            by_function=task.argument("execution_date_fn").data not in (None, ABSENT),
            timeout=_timeout(task.argument("timeout").data),
            own_dates=self._dates.of_task(task),
            callers=tuple(callers),
        )
        subject = "Its external_dag_id"
        try:
            sensor = replace(sensor, upstream=_upstream(task, reader))
            subject = "It"
            self._check_that_it_waits(task, reader)
            subject = "Its execution_date_fn" if sensor.by_function else "Its execution_delta"
            sensor = self._with_its_dates(sensor, task, reader)
        except Unreadable as error:
            return replace(sensor, problem=printable(f"{subject} {error}."))
        return replace(sensor, assumptions=tuple(dict.fromkeys(printable(str(each)) for each in reader.guesses)))

    def _check_that_it_waits(self, task: Task, reader: ArgumentReader) -> None:
        if not _SENSOR.fullmatch(task.operator):
            raise Unreadable(f"is a {task.operator}, which may not wait as Airflow's own sensor does")
        if len(task.dags) > 1:
            raise Unreadable("belongs to one of several DAGs, and it is not known which")
        for choice in task.conditions:
            if choice.odds is Odds.LIKELY:
                reader.guesses += choice.guesses
            elif not any(choice.at.node is each.at.node for each in self._dag.conditions):
                raise Unreadable(f"may not be made, since that depends on {choice.at}")
        for cls in task.instance.cls.mro if task.instance else ():
            for name, value in cls.scope.slots.items():
                if _changes_the_wait(name, value):
                    raise Unreadable(f"is a {cls.name}, whose own {name} may change what it waits for")

    def _with_its_dates(self, sensor: Sensor, task: Task, reader: ArgumentReader) -> Sensor:
        delta, function = task.argument("execution_delta"), task.argument("execution_date_fn")
        step, chooser = (None if (data := reader.data(each)) is ABSENT else data for each in (delta, function))
        if step is not None and chooser is not None:
            raise reader.rejected("the sensor has an execution_delta as well")
        if step is None and chooser is None and task.unseen_arguments:
            raise Unreadable(f"cannot be resolved: {reason(task.unseen_arguments)}")
        if step is not None and not isinstance(step, dt.timedelta | relativedelta):
            raise reader.rejected("it must be a timedelta")
        if chooser is None and (length := fixed_length(step or dt.timedelta())) is not None:
            return replace(sensor, deltas=(length,))
        asked = DateFunction(self._context, task, function if chooser else NONE, delta)
        reader.guesses += asked.try_once()
        deltas = asked.as_deltas()
        return replace(sensor, deltas=deltas) if deltas else replace(sensor, dates=asked.dates)


def _is_a_sensor(task: Task) -> bool:
    if task.operator.startswith("airflow."):
        return bool(_SENSOR.fullmatch(task.operator))
    return "ExternalTaskSensor" in task.operator or (
        "external_dag_id" in task.arguments and "Marker" not in task.operator
    )


def _plain(value: Value) -> str | None:
    """Text that is no template."""
    try:
        text = ArgumentReader().data(value)
    except Unreadable:
        return None
    return printable(text) if isinstance(text, str) and "{{" not in text and "{%" not in text else None


def _upstream(task: Task, reader: ArgumentReader) -> str:
    value = task.argument("external_dag_id")
    if value.data is ABSENT:
        value = task.unseen_arguments or value
    if not isinstance(text := reader.data(value), str):
        raise Unreadable("cannot be resolved: it is not given as text")
    if (plain := _plain(value)) is None:
        raise Unreadable(f"is a template, {text!r:.80}, which is filled in only when it runs")
    return plain


def _awaited(task: Task) -> str | None:
    for name in ("external_task_id", "external_task_ids", "external_task_group_id"):
        if (value := task.argument(name)).data not in (None, ABSENT):
            texts = [each.data if isinstance(each.data, str) else "?" for each in exact_items(value) or [value]]
            return printable(", ".join(texts))
    return None


def _timeout(data: object) -> int:
    seconds = data.total_seconds() if isinstance(data, dt.timedelta) else data
    return round(seconds * SECOND) if isinstance(seconds, int | float) and 0 <= seconds < 10**10 else WEEK


def _changes_the_wait(name: str, value: Value) -> bool:
    """Whether this member of a subclass can make it ask for other dates, or not wait at all."""
    if name in _DECIDE_THE_DATES or name == "__init__" or not isinstance(value.data, Function):
        return name in _DECIDE_THE_DATES or name in _DECIDE_THE_WAIT
    nodes = list(walk([value.data.node]))
    stores = [
        each for each in nodes if isinstance(each, ast.Attribute | ast.Subscript) and isinstance(each.ctx, ast.Store)
    ]
    if any(
        last_name(each) in _WHAT_IT_ASKS or getattr(getattr(each, "slice", None), "value", None) in _CONTEXT_DATES
        for each in stores
    ):
        return True
    if name not in _DECIDE_THE_WAIT:
        return False
    # It waits as its base does only if every way through it ends in the base's own method.
    returns = [each.value for each in nodes if isinstance(each, ast.Return)]
    calls = [each for each in nodes if isinstance(each, ast.Call) and last_name(each.func) == name]
    body = value.data.node.body
    at_the_top = isinstance(body, list) and any(getattr(each, "value", None) in calls for each in body)
    return not at_the_top or any(each not in calls and not isinstance(each, ast.Name) for each in returns)
