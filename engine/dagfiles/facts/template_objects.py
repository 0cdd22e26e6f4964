"""Turns a DAG's params, macros and filters into objects for Jinja. Their code is followed, never run."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from dagwhen.engine.dagfiles.airflow_api.objects import depends_on_deployment
from dagwhen.engine.dagfiles.airflow_api.utilities import ParamDefault
from dagwhen.engine.dagfiles.facts.arguments import FileContext
from dagwhen.engine.interpreter.branches import Jump, RaisedException
from dagwhen.engine.interpreter.host import Call, ModelledObject
from dagwhen.engine.interpreter.interpreter import Interpreter
from dagwhen.engine.interpreter.library.safe_calls import PLAIN_TYPES
from dagwhen.engine.interpreter.moving_dates import MovingDate
from dagwhen.engine.interpreter.mutables import DictValue, ListValue, Scope
from dagwhen.engine.interpreter.objects import EnumMember
from dagwhen.engine.interpreter.values import ABSENT, SourceNode, TooComplex, Unknown, Value
from dagwhen.engine.masking import is_sensitive
from dagwhen.engine.settings.template_facts import RUN_TIME, OpaqueObject, PartlyKnown, TaskRaises
from dagwhen.engine.text import printable

_MAX_DEPTH = 30
_MAX_STEPS_PER_CALL = 50_000


class JinjaValues:
    """Converts interpreter values, each list and dict once."""

    def __init__(self, context: FileContext, at: SourceNode, *, with_code: bool) -> None:
        """Without `with_code`, functions and objects are left to run time, and no syntax tree is kept alive."""
        self._context, self._at, self._with_code = context, at, with_code
        self._converted: dict[int, tuple[object, object]] = {}

    def of(self, value: Value, depth: int = _MAX_DEPTH) -> object:
        if value.assumptions and depends_on_deployment(value.assumptions):
            return RUN_TIME
        if isinstance(data := value.data, PLAIN_TYPES):
            return data
        if isinstance(data, ParamDefault) and depth:
            return self.of(data.default, depth - 1)
        if type(data) in (ListValue, DictValue, tuple) and depth:
            if id(data) not in self._converted:
                self._converted[id(data)] = data, RUN_TIME  # In case it contains itself.
                self._converted[id(data)] = data, self._container(data, depth - 1)
            return self._converted[id(data)][1]
        is_unknown = data is ABSENT or isinstance(data, Unknown | MovingDate | EnumMember)
        return _ProjectObject(value, self._context, self._at) if self._with_code and not is_unknown else RUN_TIME

    def entries(self, entries: Mapping[Any, Value], depth: int = _MAX_DEPTH) -> dict[Any, object]:
        """What has a name that Airflow would mask is never filled in."""
        return {
            key: RUN_TIME if isinstance(key, str) and is_sensitive(key) else self.of(each, depth)
            for key, each in entries.items()
        }

    def _container(self, data: ListValue | DictValue | tuple[Value, ...], depth: int) -> object:
        if isinstance(data, tuple):
            return tuple(self.of(each, depth) for each in data)
        if depends_on_deployment(data.assumptions):
            return RUN_TIME
        if isinstance(data, ListValue):
            return RUN_TIME if data.uncertainty or data.is_set else [self.of(each, depth) for each in data.items]
        if not all(isinstance(key, PLAIN_TYPES) for key in data.entries):
            return RUN_TIME
        entries = self.entries(data.entries, depth)
        return PartlyKnown("dict", entries) if data.uncertain or data.factory else entries


class _ProjectObject(OpaqueObject):
    """A function, a module or an object that the DAG gives to its templates."""

    def __init__(self, value: Value, context: FileContext, at: SourceNode) -> None:
        self._value, self._context, self._at = value, context, at

    def attribute(self, name: str) -> object:
        if name.startswith("_") or is_sensitive(name):
            return RUN_TIME
        return self._follow(lambda interpreter, scope: interpreter.attributes.get(self._value, name, self._at, scope))

    def call(self, args: Sequence[object], kwargs: Mapping[str, object]) -> object:
        def call(interpreter: Interpreter, scope: Scope) -> Value:
            keywords = DictValue(interpreter.undo_log, {key: _value(interpreter, each) for key, each in kwargs.items()})
            given = [_value(interpreter, each) for each in args]
            return Call(interpreter, self._value, given, keywords, self._at, scope).run()

        return self._follow(call)

    def _follow(self, action: Callable[[Interpreter, Scope], Value]) -> object:
        with self._context.at_task_time() as interpreter:
            interpreter.allow_steps(_MAX_STEPS_PER_CALL)
            failure: RaisedException | None
            try:
                result = action(interpreter, Scope(interpreter.undo_log, self._at.file))
                if (failure := interpreter.failure) is None:
                    return JinjaValues(self._context, self._at, with_code=True).of(result)
            except RaisedException as raised:
                failure = raised
            except (Jump, TooComplex, RecursionError):
                return RUN_TIME
        if failure.assumptions or not failure.class_names:
            return RUN_TIME
        where = "the call of a macro or a filter" if failure.at == self._at else str(failure.at)
        raise TaskRaises(printable(f"{failure.class_names[0]}, raised by {where}"))


@dataclass(eq=False)
class _ContextObject(ModelledObject):
    """The run, the task or `macros`, when a template passes it to the project's code."""

    known: PartlyKnown

    def attribute(self, interpreter: Interpreter, name: str, at: SourceNode) -> Value | None:
        if name in self.known.lacks:
            return interpreter.fail(AttributeError, at)
        return _value(interpreter, self.known.attribute(name)) if name in self.known.values else None


def _value(interpreter: Interpreter, data: object) -> Value:
    if isinstance(data, PartlyKnown):
        return Value(_ContextObject(data))
    if isinstance(data, list | tuple):
        items = [_value(interpreter, each) for each in data]
        return Value(ListValue(interpreter.undo_log, items) if isinstance(data, list) else tuple(items))
    if isinstance(data, dict):
        return Value(DictValue(interpreter.undo_log, {key: _value(interpreter, each) for key, each in data.items()}))
    return Value(data if isinstance(data, PLAIN_TYPES) else Unknown("is known only at run time"))
