"""Finds the model for a call to the standard library or a date library, and holds the models that fit nowhere else."""

from __future__ import annotations

import ast
import re
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from dagwhen.engine.interpreter import containers
from dagwhen.engine.interpreter.host import Call, ModelledObject, Visitor
from dagwhen.engine.interpreter.library import (
    allowlist,
    config_parser,
    data_classes,
    environment,
    file_access,
    iterables,
    reflection,
)
from dagwhen.engine.interpreter.library.safe_calls import NotConstant, apply_call, key_of
from dagwhen.engine.interpreter.moving_dates import MovingDate
from dagwhen.engine.interpreter.mutables import DictValue, ListValue, Scope
from dagwhen.engine.interpreter.objects import (
    ClassValue,
    EnumMember,
    FunctionValue,
    InstanceValue,
    LazyIterable,
    PartialValue,
    modelled_function,
    modelled_object,
)
from dagwhen.engine.interpreter.values import (
    ABSENT,
    Assumption,
    SourceNode,
    Unknown,
    Value,
    assumptions_of,
    unknown,
    unknown_from,
)
from dagwhen.engine.times.zones import exact_zoneinfo

if TYPE_CHECKING:
    from dagwhen.engine.interpreter.interpreter import Interpreter

_READ_ONLY_LIBRARIES = re.compile(
    r"(logging|warnings|pprint|json|yaml|re|os|pathlib|textwrap|string|typing|hashlib|base64|uuid|shlex|urllib|time"
    r"|datetime|dateutil|pendulum|packaging|pytest|unittest|kubernetes\.client|builtins\.(print|id|hash|open|str))\b"
)
_DATETIME_CONSTRUCTORS = ("datetime.datetime", "pendulum.datetime")
_LOGGING = frozenset({"debug", "info", "warning", "warn", "error", "exception", "critical"})
_READ_ONLY_METHODS = frozenset(
    {
        *("get", "keys", "values", "items"),
        *("copy", "render", "dump", "dumps", "strftime", "isoformat", "total_seconds"),
        *(name for name in dir(str) if name[0] != "_"),
    }
)


def is_read_only(path: str, name: str) -> bool:
    """Whether a call with no model can be trusted not to change or call its arguments."""
    return name in _LOGGING or (bool(_READ_ONLY_LIBRARIES.match(path)) if path else name in _READ_ONLY_METHODS)


def callbacks_of(call: Call) -> list[Value]:
    """The arguments that a read-only library may still call."""
    takes_them = call.path.startswith(("re.", "json."))
    return [each for each in call.inputs if isinstance(each.data, FunctionValue | PartialValue)] if takes_them else []


def call_external(call: Call) -> Value | None:
    listed = allowlist.allowlist_for(path := call.path)
    if function := listed.functions.get(path):
        if callbacks_of(call):
            return None
        given = apply_call(function, call)
        return (
            given
            if given.known or path not in _DATETIME_CONSTRUCTORS
            else _datetime_from_moving_date(function, call) or given
        )
    if model := _MODELS.get(path):
        return None if call.unknown_args and model is not _partial else model(call)
    return moving_date_from_clock(*listed.clocks[path], call) if path in listed.clocks else None


def moving_date_from_clock(anchor: str, function: Callable[..., Any], call: Call) -> Value:
    now = apply_call(function, call)
    return Value(MovingDate(now.data, anchor, call.at), now.assumptions) if now.known else now


def _datetime_from_moving_date(function: Callable[..., Any], call: Call) -> Value | None:
    """`datetime(then.year, then.month, then.day)`, the usual way to write midnight of a moving date."""
    owners = []
    for name, part in zip(("year", "month", "day"), call.args, strict=False):
        source_node = part.data.at if type(part.data) is Unknown else None
        if (
            source_node
            and getattr(source_node.node, "attr", "") == name
            and part.parts
            and type(part.parts[0].data) is MovingDate
        ):
            owners.append(part.parts[0])
    if len(owners) < 3 or len({each.data.moment for each in owners}) > 1 or owners[0].data.anchor == "shifted":
        return None
    then = owners[0].data
    day = apply_call(
        function, call.nested(call.callee, [*map(Value, then.moment.timetuple()[:3]), *call.args[3:]], call.kwargs)
    )
    return (
        Value(MovingDate(day.data, "today", then.read_at), day.assumptions).assuming(assumptions_of(owners))
        if day.known
        else None
    )


class _Digest(ModelledObject):
    def __init__(self, text: Value) -> None:
        self._text = text

    def attribute(self, interpreter: Interpreter, name: str, at: SourceNode) -> Value | None:
        return modelled_function(lambda _: self._text) if name == "hexdigest" else None

    def escape(self, interpreter: Interpreter, at: SourceNode) -> None:
        self._text = unknown(at)


def _digest(call: Call) -> Value | None:
    import hashlib

    if not isinstance((content := call.argument(0)).data, bytes):
        return None
    return Value(
        _Digest(Value(hashlib.new(call.name, content.data, usedforsecurity=False).hexdigest(), content.assumptions))
    )


def _partial(call: Call) -> Value | None:
    if not call.args or call.unknown_args:
        return None
    return Value(PartialValue(call.args[0], tuple(call.args[1:]), call.kwargs))


def _identity(call: Call) -> Value:
    return call.argument(0)


def _wraps(call: Call) -> Value:
    def renamed(wrapping: Call) -> Value:
        if isinstance((wrapper := wrapping.argument(0)).data, FunctionValue):
            name = wrapping.interpreter.attributes.get(call.argument(0), "__name__", call.at, call.scope)
            wrapping.interpreter.write(wrapper.data.attributes, "__name__", name)
            wrapping.interpreter.write(wrapper.data.attributes, "__wrapped__", call.argument(0))
        return wrapper

    return modelled_function(renamed)


def _cache(call: Call) -> Value:
    if not call.args or isinstance(call.args[0].data, int | None):
        return modelled_function(_cache)
    function, results = call.args[0], DictValue(call.interpreter.undo_log)
    if isinstance(function.data, FunctionValue) and call.scope.kind == "class":
        return function

    def cached(inner_call: Call) -> Value:
        try:
            key = (
                *map(key_of, inner_call.args),
                *((name, key_of(each)) for name, each in inner_call.kwargs.entries.items()),
            )
        except NotConstant:
            return inner_call.forwarded_to(function).run()
        if key not in results.entries:
            earlier, result = results.get(key), inner_call.forwarded_to(function).run()
            doubtful = earlier.data is not ABSENT and isinstance(result.data, DictValue | ListValue | InstanceValue)
            inner_call.interpreter.write(
                results, key, unknown_from(inner_call.at, earlier, result) if doubtful else result
            )
        return results.entries[key].assuming(assumptions_of(inner_call.inputs))

    return modelled_function(cached, function)


def _copy(call: Call, value: Value, copies: dict[int, Value] | None) -> Value:
    """`copies` is the memo of a deep copy, and None for a shallow one."""
    interpreter, data = call.interpreter, value.data
    interpreter.spend(2)
    if copies is not None and id(data) in copies:
        return copies[id(data)].assuming(value.assumptions)
    inner = (lambda each: each) if copies is None else partial(_copy, call, copies=copies)
    if (modelled := modelled_object(value)) and (own := modelled.copy(call)):
        return own
    if type(data) is tuple:
        return Value(tuple(map(inner, data)), value.assumptions)
    if type(data) is InstanceValue and not data.base:
        copy: Any = InstanceValue(interpreter.undo_log, data.cls)
        store = copy.attributes = containers.copy_of(interpreter, data.attributes)
    elif type(data) in (DictValue, ListValue):
        copy = store = containers.copy_of(interpreter, data)
    else:
        changeable = isinstance(data, InstanceValue | DictValue) and not isinstance(data, EnumMember)
        return unknown_from(call.at, value) if changeable else value
    if copies is not None:
        copies[id(data)] = Value(copy)
    if isinstance(store, ListValue):
        store.items = [inner(each) for each in store.items]
    else:
        store.entries = {key: inner(each) for key, each in store.entries.items()}
    return Value(copy, value.assumptions)


def _as_dict(call: Call) -> Value | None:
    if not isinstance(data := call.argument(0).data, InstanceValue) or not data.cls.fields:
        return None
    values = {name: data.attributes.get(name) for name in data.cls.fields}
    plain = {
        name: unknown_from(call.at, each) if type(each.data) is InstanceValue else each for name, each in values.items()
    }
    return _copy(call, Value(DictValue(call.interpreter.undo_log, plain), call.args[0].assumptions), {})


def _new_class(call: Call, name: str) -> ClassValue:
    # The fields vary between Python versions.
    fields: dict[str, Any] = {each: [] for each in ast.ClassDef._fields if each != "name"}
    node = ast.ClassDef(name, **fields)
    cls = ClassValue(node, Scope(call.interpreter.undo_log, call.scope.file, call.scope.top, "class"))
    cls.all_bases = cls.mro = [cls]
    return cls


def _named_tuple(call: Call) -> Value | None:
    names = call.argument(1, "field_names")
    listed = [each.data for each in containers.known_items(names) or ()]
    fields = names.data.replace(",", " ").split() if isinstance(names.data, str) else listed
    if not fields or not all(isinstance(each, str) for each in fields) or len(call.inputs) > 2:
        return None
    cls = _new_class(call, str(call.argument(0, "typename").data))
    cls.fields = {name: data_classes.DataclassField() for name in fields}
    data_classes.make_named_tuple(cls)
    return Value(cls, names.assumptions)


def _default_dict(call: Call) -> Value | None:
    store = DictValue(call.interpreter.undo_log)
    store.factory = call.argument(0)
    return Value(store) if len(call.inputs) == 1 and store.factory.data is not None else None


def _re_sub(call: Call) -> Value | None:
    """Modelled only for a short string and a pattern that is too simple to backtrack for long."""
    texts = [each.data for each in call.args if isinstance(each.data, str) and len(each.data) < 300]
    simple = len(texts) == len(call.inputs) == 3 and not re.search(r"\)[*+?{]|([*+?{].*){3}", texts[0], re.DOTALL)
    with warnings.catch_warnings(action="ignore"):
        return apply_call(re.sub, call) if simple else None


def _gettz(call: Call) -> Value:
    template = "Took {} to follow clock changes. With python-dateutil 2.9, Airflow keeps only its offset."
    zone = apply_call(lambda name: exact_zoneinfo(name), call)
    return zone if str(zone.data) == "UTC" else zone.assuming((Assumption(template, call.at, is_about_files=True),))


def _namespace(call: Call) -> Value:
    instance = InstanceValue(call.interpreter.undo_log, _new_class(call, call.name))
    instance.attributes.restore(call.kwargs.state())
    return Value(instance)


@dataclass(eq=False)
class SuppressedExceptions(ModelledObject):
    """The result of `contextlib.suppress(...)`."""

    class_names: Value


@dataclass(eq=False)
class _GeneratorContext(ModelledObject):
    """The result of calling a `@contextmanager` function."""

    generator: Value
    scope: Scope

    def contents(self) -> Iterable[Value]:
        return (self.generator,)

    def run_with_block(self, interpreter: Interpreter, instance: Value, block: Visitor, at: SourceNode) -> bool:
        if runs := isinstance(self.generator.data, LazyIterable):
            interpreter.loops.iterate(self.generator, block, at, self.scope)
        return runs


def _context_manager(call: Call) -> Value:
    function = call.argument(0)
    return modelled_function(
        lambda used: Value(_GeneratorContext(used.forwarded_to(function).run(), used.scope)), function
    )


def _getter(call: Call) -> Value | None:
    def got(inner_call: Call) -> Value:
        if call.name == "itemgetter":
            return containers.get_item(inner_call.interpreter, inner_call.argument(0), call.args[0], inner_call.at)
        found = inner_call.interpreter.attributes.get(
            inner_call.argument(0), call.args[0].data, inner_call.at, inner_call.scope
        )
        return unknown(inner_call.at) if found.data is ABSENT else found

    return modelled_function(got) if len(call.args) == 1 and isinstance(call.args[0].data, str | int) else None


_ATTRS = [f"{package}.{name}" for package in ("attr", "attrs") for name in ("define", "frozen", "mutable", "s")]
_MODELS: dict[str, Callable[[Call], Value | None]] = {
    **iterables.MODELS,
    **reflection.MODELS,
    **file_access.MODELS,
    **environment.MODELS,
    **dict.fromkeys(("dataclasses.dataclass", *_ATTRS), data_classes.dataclass_decorator),
    **dict.fromkeys(("dataclasses.field", "attr.field", "attrs.field", "attr.ib"), data_classes.dataclass_field),
    **dict.fromkeys(("dataclasses.replace", "attr.evolve", "attrs.evolve"), data_classes.replace_fields),
    **dict.fromkeys(
        ("attr.Factory", "attrs.Factory"), lambda call: Value(data_classes.DataclassField(factory=call.argument(0)))
    ),
    **dict.fromkeys(("functools.cache", "functools.lru_cache"), _cache),
    **dict.fromkeys(("abc.abstractmethod", "enum.unique", "typing.final", "typing.override"), _identity),
    **dict.fromkeys(("operator.itemgetter", "operator.attrgetter"), _getter),
    **dict.fromkeys(("configparser.ConfigParser", "configparser.RawConfigParser"), config_parser.new_parser),
    **{f"hashlib.{name}": _digest for name in ("md5", "sha1", "sha256")},
    **dict.fromkeys(("pydantic.Field", "pydantic.fields.Field"), data_classes.pydantic_field),
    **dict.fromkeys(("sys.exit", "builtins.exit"), lambda call: call.interpreter.fail(SystemExit, call.at)),
    "dateutil.tz.gettz": _gettz,
    "re.sub": _re_sub,
    "collections.defaultdict": _default_dict,
    "collections.namedtuple": _named_tuple,
    "contextlib.contextmanager": _context_manager,
    "contextlib.suppress": lambda call: Value(SuppressedExceptions(Value(tuple(call.args)))),
    "copy.copy": lambda call: _copy(call, call.argument(0), None),
    "copy.deepcopy": lambda call: _copy(call, call.argument(0), {}),
    "dataclasses.asdict": _as_dict,
    "enum.auto": lambda call: call.callee,
    "functools.partial": _partial,
    "functools.wraps": _wraps,
    "types.SimpleNamespace": _namespace,
}
