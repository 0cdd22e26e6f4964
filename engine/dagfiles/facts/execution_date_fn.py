"""Which dates an execution_date_fn asks for, worked out by the interpreter and never by running it."""

import ast
import datetime as dt
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from dateutil.relativedelta import relativedelta

from dagwhen.engine.dagfiles.airflow_api.objects import Task
from dagwhen.engine.dagfiles.facts.arguments import FileContext, Unreadable
from dagwhen.engine.errors import Unresolved
from dagwhen.engine.interpreter.branches import Jump
from dagwhen.engine.interpreter.calls import parameters
from dagwhen.engine.interpreter.containers import exact_items
from dagwhen.engine.interpreter.host import Call, Machine, Native
from dagwhen.engine.interpreter.moving_dates import Moving, has_absolute_parts
from dagwhen.engine.interpreter.objects import Function, Partial, method
from dagwhen.engine.interpreter.stores import Dict, List, Scope
from dagwhen.engine.interpreter.values import Guesses, Library, Spot, TooComplex, Unknown, Value, guesses_of, reason
from dagwhen.engine.settings.dag_facts import SensorRun
from dagwhen.engine.text import printable
from dagwhen.engine.times.instants import DAY, MICROSECOND, Instant, from_datetime, to_utc

_SAMPLE_DATE = from_datetime(dt.datetime(2025, 1, 15, tzinfo=dt.UTC))
_SAMPLE = SensorRun(_SAMPLE_DATE, _SAMPLE_DATE, _SAMPLE_DATE + DAY, _SAMPLE_DATE + DAY)
_OTHER_DATES = ("data_interval_start", "data_interval_end", "run_after")
_STEPS_A_RUN = 50_000
_UNSEEN_CONTEXT = (
    *("conf", "conn", "dag", "inlets", "outlets", "params", "run_id", "task", "task_instance", "ti", "var"),
    *("next_ds", "next_execution_date", "prev_ds", "prev_execution_date", "prev_execution_date_success"),
    *("prev_data_interval_start_success", "prev_data_interval_end_success", "prev_start_date_success"),
    *("prev_end_date_success", "test_mode", "tomorrow_ds", "ts_nodash", "ts_nodash_with_tz", "yesterday_ds"),
)
_OF_THE_RUN = {name: Value(Unknown(f"it reads {name}, which only a real run has")) for name in _UNSEEN_CONTEXT}
_VARIES = Value(Unknown("it is not the same for every run"))


_Context = Callable[[], dict[str, Value]]  # Most functions ask for none of it.


def _pendulum(instant: Instant) -> Value:
    import pendulum

    moment = to_utc(instant)
    return Value(pendulum.DateTime(*moment.timetuple()[:6], moment.microsecond, pendulum.UTC))


class _Failed(Unreadable):
    """The function raises for this run, though it may not for others."""


def fixed_length(step: object) -> int | None:
    """Of a period that is always as long, in UTC."""
    if isinstance(step, relativedelta) and not (step.years or step.months or has_absolute_parts(step)):
        step = dt.timedelta(step.days, step.seconds, step.microseconds, minutes=step.minutes, hours=step.hours)
    if not isinstance(step, dt.timedelta) or any(getattr(step, each, 0) for each in ("months", "years")):
        return None
    return dt.timedelta(seconds=step.total_seconds()) // MICROSECOND


@dataclass(eq=False)
class _Earlier(Native):
    """Any logical date, less a fixed length. What could tell one date from another gives an unknown."""

    by: int

    def operate(self, machine: Machine, operator: ast.AST, left: Value, right: Value, at: Spot) -> Value | None:
        length = fixed_length(right.data if left.data is self else left.data)
        if length is not None and (
            isinstance(operator, ast.Add) or (isinstance(operator, ast.Sub) and left.data is self)
        ):
            return Value(_Earlier(self.by + (length if isinstance(operator, ast.Sub) else -length)))
        return None

    def attribute(self, machine: Machine, name: str, at: Spot) -> Value | None:
        def moved(call: Call) -> Value:
            step = call.machine.call(call.to(Value(Library("datetime.timedelta")), (), call.kwargs))
            operator = ast.Add() if name == "add" else ast.Sub()
            return _VARIES if call.args else call.machine.operate(operator, Value(self), step, at, call.scope)

        return method(moved) if name in ("add", "subtract") else _VARIES


@dataclass(eq=False)
class _Run(Native):
    values: dict[str, Value]

    def attribute(self, machine: Machine, name: str, at: Spot) -> Value | None:
        return self.values.get(name) or Value(Unknown(f"it reads dag_run.{name}, which only a real run has"))


class DateFunction:
    def __init__(self, context: FileContext, task: Task, function: Value, delta: Value) -> None:
        """With no function, it is `delta` that is taken from the date."""
        self._afterwards = context.afterwards
        self._at = task.spot
        self._function = function
        self._delta = delta
        self._guesses: Guesses = ()

    def try_once(self) -> Guesses:
        """Raises Unreadable where no run's dates can be worked out."""
        with suppress(_Failed):
            self._guesses = self._concretely(_SAMPLE)[1]
        return self._guesses

    def as_deltas(self) -> tuple[int, ...]:
        """Empty unless it is proved to be the same shifts for every date."""
        try:
            results = self._asked(
                Value(_Earlier(0)), lambda: dict.fromkeys((*_OTHER_DATES, "ds", "ds_nodash", "ts"), _VARIES)
            )
        except Unreadable:
            return ()
        proved = all(isinstance(each.data, _Earlier) for each in results) and set(guesses_of(results)) <= set(
            self._guesses
        )
        return tuple(each.data.by for each in results) if proved else ()

    def dates(self, run: SensorRun) -> list[Instant]:
        try:
            return self._concretely(run)[0]
        except Unreadable as error:
            raise Unresolved(printable(f"Its execution_date_fn {error}.")) from None

    def _concretely(self, run: SensorRun) -> tuple[list[Instant], Guesses]:
        date = _pendulum(run.logical_date)

        def known() -> dict[str, Value]:
            stamp = date.data.isoformat()
            texts = {"ds": Value(stamp[:10]), "ds_nodash": Value(stamp[:10].replace("-", "")), "ts": Value(stamp)}
            return texts | dict(zip(_OTHER_DATES, map(_pendulum, run[1:]), strict=True))

        results = self._asked(date, known)
        for each in results:
            if isinstance(each.data, Moving):
                raise Unreadable(f"cannot be worked out: it reads the clock, with {each.data.made}")
            if not isinstance(each.data, dt.datetime) or each.data.tzinfo is None:
                raise _Failed("gives what is not a date with a time zone")
        return [from_datetime(each.data) for each in results], guesses_of(results)

    def _asked(self, date: Value, known: _Context) -> list[Value]:
        with self._afterwards() as machine:
            machine.allow(_STEPS_A_RUN)
            call = Call(
                machine, self._function, [date], Dict(machine.journal), self._at, Scope(machine.journal, self._at.file)
            )
            try:
                if self._function.data is None:
                    result = machine.operate(ast.Sub(), date, self._delta, call.at, call.scope)
                else:
                    call.kwargs.slots = self._keywords(machine, date, known)
                    result = machine.call(call)
            except Jump as raised:
                raise _Failed(f"fails: {raised}") from None
            except (TooComplex, RecursionError):
                raise Unreadable("cannot be worked out: it takes too long") from None
            if machine.failure:
                raise _Failed(f"fails: {machine.failure}")
            members = exact_items(result) if isinstance(result.data, List) else [result]
            for each in [result.data.doubt or _VARIES] if members is None else members:
                if not each.known:
                    raise Unreadable(f"cannot be worked out: {reason(each)}")
            return list(members or ())

    def _keywords(self, machine: Machine, date: Value, context: _Context) -> dict[str, Value]:
        """Airflow gives it the parts of the context that it names, and all of them for a `**`."""
        callee, given = self._function.data, 1
        while isinstance(callee, Partial):
            callee, given = callee.callee.data, given + len(callee.args)
        if not isinstance(callee, Function):
            return {}
        signature = callee.node.args
        taken = [each.arg for each in (*signature.posonlyargs, *signature.args)][:given]
        if not signature.kwarg and set(parameters(callee)) <= set(taken):
            return {}
        known, dated = context(), {"logical_date": date, "execution_date": date}
        offered = {
            **_OF_THE_RUN,
            **known,
            "dag_run": Value(_Run(known | dated | {"run_type": Value("scheduled")})),
            "macros": Value(Library("airflow.macros")),
        }
        del offered["run_after"]
        offered["context"] = Value(Dict(machine.journal, offered | dated))
        wanted = offered if signature.kwarg else parameters(callee)
        return {name: offered[name] for name in wanted if name in offered and name not in taken}
