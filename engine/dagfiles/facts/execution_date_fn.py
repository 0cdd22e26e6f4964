"""Works out which dates a sensor's `execution_date_fn` returns, by interpreting it."""

import ast
import datetime as dt
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from dateutil.relativedelta import relativedelta

from dagwhen.engine.dagfiles.airflow_api.objects import RecordedTask
from dagwhen.engine.dagfiles.facts.arguments import FileContext, UnreadableArgument
from dagwhen.engine.errors import Unresolved
from dagwhen.engine.interpreter.branches import Jump, RaisedException
from dagwhen.engine.interpreter.calls import parameters
from dagwhen.engine.interpreter.containers import known_items
from dagwhen.engine.interpreter.host import Call, ModelledObject
from dagwhen.engine.interpreter.interpreter import Interpreter
from dagwhen.engine.interpreter.moving_dates import MovingDate, has_absolute_parts
from dagwhen.engine.interpreter.mutables import DictValue, ListValue, Scope
from dagwhen.engine.interpreter.objects import FunctionValue, PartialValue, modelled_function
from dagwhen.engine.interpreter.values import (
    Assumptions,
    ExternalName,
    SourceNode,
    TooComplex,
    Unknown,
    Value,
    assumptions_of,
    explain_unknown,
)
from dagwhen.engine.releases import NEWEST, Release
from dagwhen.engine.settings.dag_facts import SensorRaises, SensorRun
from dagwhen.engine.settings.date_values import CONTEXT_NAMES, DATE_VALUES, context_names
from dagwhen.engine.text import printable
from dagwhen.engine.times.instants import DAY, MICROSECOND, Instant, from_datetime, to_utc

_SAMPLE_DATE = from_datetime(dt.datetime(2025, 1, 15, tzinfo=dt.UTC))
_SAMPLE = SensorRun(_SAMPLE_DATE, _SAMPLE_DATE, _SAMPLE_DATE + DAY, _SAMPLE_DATE + DAY)
_OTHER_DATES = ("data_interval_start", "data_interval_end", "run_after")
_MAX_STEPS_PER_RUN = 50_000
_STEPS_OF_A_SIMPLE_CALL = 25
_RUNTIME_ONLY_VALUES = {name: Value(Unknown(f"it reads {name}, which only a real run has")) for name in CONTEXT_NAMES}
_LOGICAL_DATES = ("logical_date", "execution_date")
_VARIES = Value(Unknown("it is not the same for every run"))


_ContextFactory = Callable[[], dict[str, Value]]  # Built on demand, since most functions do not use the context.


def _pendulum(instant: Instant) -> Value:
    import pendulum

    moment = to_utc(instant)
    return Value(pendulum.DateTime(*moment.timetuple()[:6], moment.microsecond, pendulum.UTC))


class _FunctionRaised(UnreadableArgument):
    """The function raises for this run, though it may not for others."""

    def __init__(self, message: str, fix: str = "", *, is_certain: bool = False) -> None:
        super().__init__(message)
        self.fix, self.is_certain = fix, is_certain


def fixed_length(step: object) -> int | None:
    """The length in microseconds of a period that does not depend on the calendar. Otherwise None."""
    if isinstance(step, relativedelta) and not (step.years or step.months or has_absolute_parts(step)):
        step = dt.timedelta(step.days, step.seconds, step.microseconds, minutes=step.minutes, hours=step.hours)
    if not isinstance(step, dt.timedelta) or any(getattr(step, each, 0) for each in ("months", "years")):
        return None
    return dt.timedelta(seconds=step.total_seconds()) // MICROSECOND


@dataclass(eq=False)
class _ShiftedDate(ModelledObject):
    """A symbolic date: any logical date minus a fixed length.

    Operations that depend on the actual date give an unknown.
    """

    by: int

    def operate(
        self, interpreter: Interpreter, operator: ast.AST, left: Value, right: Value, at: SourceNode
    ) -> Value | None:
        length = fixed_length(right.data if left.data is self else left.data)
        if length is not None and (
            isinstance(operator, ast.Add) or (isinstance(operator, ast.Sub) and left.data is self)
        ):
            return Value(_ShiftedDate(self.by + (length if isinstance(operator, ast.Sub) else -length)))
        return None

    def attribute(self, interpreter: Interpreter, name: str, at: SourceNode) -> Value | None:
        def moved(call: Call) -> Value:
            step = call.nested(Value(ExternalName("datetime.timedelta")), (), call.kwargs).run()
            operator = ast.Add() if name == "add" else ast.Sub()
            return (
                _VARIES if call.args else call.interpreter.operators.binary(operator, Value(self), step, at, call.scope)
            )

        return modelled_function(moved) if name in ("add", "subtract") else _VARIES


@dataclass(eq=False)
class _DagRunModel(ModelledObject):
    values: dict[str, Value]
    lacks: str  # The attribute that only the other major release has.

    def attribute(self, interpreter: Interpreter, name: str, at: SourceNode) -> Value | None:
        if name == self.lacks:
            return interpreter.fail(AttributeError, at)
        return self.values.get(name) or Value(Unknown(f"it reads dag_run.{name}, which only a real run has"))


class ExecutionDateFunction:
    def __init__(self, context: FileContext, task: RecordedTask, function: Value, delta: Value) -> None:
        """If there is no function, `delta` is subtracted from the logical date."""
        self._at_task_time = context.at_task_time
        self._release = context.certain_release
        self._at = task.at
        self._function = function
        self._delta = delta
        self._guesses: Assumptions = ()
        self.cost = 1  # Of the most expensive call so far, as a multiple of the simplest function's.

    def check_with_sample_run(self) -> Assumptions:
        """Raises UnreadableArgument if the dates cannot be worked out for any run."""
        with suppress(_FunctionRaised):
            self._guesses = self._evaluate_for(_SAMPLE)[1]
        return self._guesses

    def as_deltas(self) -> tuple[int, ...]:
        """The fixed shifts that the function applies, or nothing unless they are provably the same for every date."""
        try:
            results = self._evaluate(
                Value(_ShiftedDate(0)), lambda: dict.fromkeys((*_OTHER_DATES, "ds", "ds_nodash", "ts"), _VARIES)
            )
        except UnreadableArgument:
            return ()
        proved = all(isinstance(each.data, _ShiftedDate) for each in results) and set(assumptions_of(results)) <= set(
            self._guesses
        )
        return tuple(each.data.by for each in results) if proved else ()

    def dates(self, run: SensorRun) -> list[Instant]:
        try:
            return self._evaluate_for(run)[0]
        except UnreadableArgument as error:
            message = printable(f"Its execution_date_fn {error}.")
            if isinstance(error, _FunctionRaised) and error.is_certain and self._function.data is not None:
                raise SensorRaises(message, error.fix) from None
            raise Unresolved(message) from None

    def _evaluate_for(self, run: SensorRun) -> tuple[list[Instant], Assumptions]:
        date = _pendulum(run.logical_date)

        def known() -> dict[str, Value]:
            stamp = date.data.isoformat()
            texts = {"ds": Value(stamp[:10]), "ds_nodash": Value(stamp[:10].replace("-", "")), "ts": Value(stamp)}
            return texts | dict(zip(_OTHER_DATES, map(_pendulum, run[1:]), strict=True))

        results = self._evaluate(date, known)
        for each in results:
            if isinstance(each.data, MovingDate):
                raise UnreadableArgument(f"cannot be worked out: it reads the clock, with {each.data.read_at}")
            if not isinstance(each.data, dt.datetime) or each.data.tzinfo is None:
                raise _FunctionRaised("gives what is not a date with a time zone")
        return [from_datetime(each.data) for each in results], assumptions_of(results)

    def _evaluate(self, date: Value, known: _ContextFactory) -> list[Value]:
        with self._at_task_time() as interpreter:
            interpreter.allow_steps(_MAX_STEPS_PER_RUN)
            steps_before = interpreter.steps
            call = Call(
                interpreter,
                self._function,
                [date],
                DictValue(interpreter.undo_log),
                self._at,
                Scope(interpreter.undo_log, self._at.file),
            )
            try:
                if self._function.data is None:
                    result = interpreter.operators.binary(ast.Sub(), date, self._delta, call.at, call.scope)
                else:
                    call.kwargs.entries = self._keywords(interpreter, date, known)
                    result = interpreter.calls.invoke(call)
            except Jump as raised:
                raise self._raised(raised) from None
            except (TooComplex, RecursionError):
                raise UnreadableArgument("cannot be worked out: it takes too long") from None
            self.cost = max(self.cost, (interpreter.steps - steps_before) // _STEPS_OF_A_SIMPLE_CALL)
            if interpreter.failure:
                raise self._raised(interpreter.failure)
            members = known_items(result) if isinstance(result.data, ListValue) else [result]
            for each in [result.data.uncertainty or _VARIES] if members is None else members:
                if not each.known:
                    raise UnreadableArgument(f"cannot be worked out: {explain_unknown(each)}")
            return list(members or ())

    def _raised(self, error: Jump) -> _FunctionRaised:
        if not isinstance(error, RaisedException):
            return _FunctionRaised("fails")
        # Airflow looks through a decorator's wrapper for the parameters to fill.
        is_wrapper = isinstance(function := self._function.data, FunctionValue) and function.node.args.vararg
        is_certain = not (error.assumptions or self._function.assumptions or is_wrapper)
        if error.at == self._at and error.class_names[:1] == ("TypeError",):
            fix = "It gets the logical date by position, and the rest of the context by name."
            return _FunctionRaised("has a parameter that Airflow does not fill, or none", fix, is_certain=is_certain)
        gone = [
            each for name, each in DATE_VALUES.items() if each.replacement and re.search(rf"\b{name}\b", error.at.code)
        ]
        on_airflow_3 = self._release and self._release.major > 2
        fix = f"Airflow 3 has removed {gone[0].name}. Use {gone[0].replacement}." if gone and on_airflow_3 else ""
        return _FunctionRaised(f"fails: {error}", fix, is_certain=is_certain)

    def _keywords(self, interpreter: Interpreter, date: Value, context: _ContextFactory) -> dict[str, Value]:
        """Airflow passes the context values that the function names, or all of them if it has `**kwargs`."""
        callee, given = self._function.data, 1
        while isinstance(callee, PartialValue):
            callee, given = callee.callee.data, given + len(callee.args)
        if not isinstance(callee, FunctionValue):
            return {}
        signature = callee.node.args
        taken = [each.arg for each in (*signature.posonlyargs, *signature.args)][:given]
        release = self._release
        names = context_names(release) if release else CONTEXT_NAMES
        certain = names if release else context_names(NEWEST) & context_names(Release.parse("2"))
        if (first := "".join(taken[given - 1 :])) in {*certain, "context"} - set(_LOGICAL_DATES):
            why = f"calls its first parameter {first}, so Airflow raises ValueError: that name is reserved"
            raise _FunctionRaised(why, "Rename the parameter. It gets the logical date.", is_certain=True)
        if not signature.kwarg and set(parameters(callee)) <= set(taken):
            return {}
        known, dated = context(), {name: date for name in _LOGICAL_DATES if name in names}
        lacks = "" if release is None else "run_after" if release.major == 2 else "execution_date"
        offered = {
            **{name: known.get(name) or _RUNTIME_ONLY_VALUES[name] for name in names if name not in dated},
            "dag_run": Value(_DagRunModel(known | dated | {"run_type": Value("scheduled")}, lacks)),
            "macros": Value(ExternalName("airflow.macros")),
        }
        offered["context"] = Value(DictValue(interpreter.undo_log, offered | dated))
        wanted = offered if signature.kwarg else parameters(callee)
        return {name: offered[name] for name in wanted if name in offered and name not in taken}
