"""What a call into Python's own library, or a common one for dates, gives."""

import ast
import re
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

from dagwhen.engine.interpreter import containers
from dagwhen.engine.interpreter.host import Call, Machine, Native, Visit
from dagwhen.engine.interpreter.library import allowlist, data_classes, file_access, iterables, reflection
from dagwhen.engine.interpreter.library.safe_calls import NotPlain, apply_call, key_of
from dagwhen.engine.interpreter.moving_dates import Moving
from dagwhen.engine.interpreter.objects import Class, Function, Instance, Lazy, Member, Partial, method, native_of
from dagwhen.engine.interpreter.stores import Dict, List, Scope
from dagwhen.engine.interpreter.values import ABSENT, NONE, Guess, Spot, Unknown, Value, derived, guesses_of, unknown

_READING_LIBRARIES = re.compile(
    r"(logging|warnings|pprint|json|yaml|re|os|pathlib|textwrap|string|typing|hashlib|base64|uuid|shlex|urllib|time"
    r"|datetime|dateutil|pendulum|packaging|pytest|unittest|kubernetes\.client|builtins\.(print|id|hash|open|str))\b"
)
_OF_DAY_PARTS = ("datetime.datetime", "pendulum.datetime")
_LOGGING = frozenset({"debug", "info", "warning", "warn", "error", "exception", "critical"})
_READING_METHODS = frozenset(
    {
        *("get", "keys", "values", "items"),
        *("copy", "render", "dump", "dumps", "strftime", "isoformat", "total_seconds"),
        *(name for name in dir(str) if name[0] != "_"),
    }
)


def only_reads(path: str, name: str) -> bool:
    """Whether a call that is not modelled can be trusted to change and to call nothing."""
    return name in _LOGGING or (bool(_READING_LIBRARIES.match(path)) if path else name in _READING_METHODS)


def callbacks_of(made: Call) -> list[Value]:
    """What a library that changes nothing may still call."""
    takes_them = made.path.startswith(("re.", "json."))
    return [each for each in made.inputs if isinstance(each.data, Function | Partial)] if takes_them else []


def call(made: Call) -> Value | None:
    listed = allowlist.listed_with(path := made.path)
    if function := listed.functions.get(path):
        if callbacks_of(made):
            return None
        given = apply_call(function, made)
        return given if given.known or path not in _OF_DAY_PARTS else _on_a_moving_day(function, made) or given
    if model := _MODELS.get(path):
        return None if made.more_args and model is not _partial else model(made)
    return read_the_clock(*listed.clocks[path], made) if path in listed.clocks else None


def read_the_clock(anchor: str, function: Callable[..., Any], made: Call) -> Value:
    now = apply_call(function, made)
    return Value(Moving(now.data, anchor, made.at), now.guesses) if now.known else now


def _on_a_moving_day(function: Callable[..., Any], made: Call) -> Value | None:
    """`datetime(then.year, then.month, then.day)`, the usual way to spell the midnight of a date that moves."""
    owners = []
    for name, part in zip(("year", "month", "day"), made.args, strict=False):
        spot = part.data.spot if type(part.data) is Unknown else None
        if spot and getattr(spot.node, "attr", "") == name and part.parts and type(part.parts[0].data) is Moving:
            owners.append(part.parts[0])
    if len(owners) < 3 or len({each.data.moment for each in owners}) > 1 or owners[0].data.anchor == "shifted":
        return None
    then = owners[0].data
    day = apply_call(
        function, made.to(made.callee, [*map(Value, then.moment.timetuple()[:3]), *made.args[3:]], made.kwargs)
    )
    return Value(Moving(day.data, "today", then.made), day.guesses).given(guesses_of(owners)) if day.known else None


def setting_or_default(default: Value, at: Spot) -> Value:
    """What is looked up in the deployment, which cannot be seen."""
    if default.data is None or default.data is ABSENT:
        return Value(Unknown("is set in the deployment", at, unset=True))
    return default.given((Guess("Took the default of {}.", at),))


def _from_the_environment(made: Call) -> Value:
    key, environment = made.argument(0, "key").data, made.machine.environment
    found = environment.get(key if isinstance(key, str) else None)
    if found.data is ABSENT:
        found = setting_or_default(made.argument(1, "default", NONE), made.at).given(found.guesses)
    if made.name == "setdefault" and isinstance(key, str):
        made.machine.write(environment, key, found)
    return found


class _Digest(Native):
    def __init__(self, text: Value) -> None:
        self._text = text

    def attribute(self, machine: Machine, name: str, at: Spot) -> Value | None:
        return method(lambda _: self._text) if name == "hexdigest" else None

    def escape(self, machine: Machine, at: Spot) -> None:
        self._text = unknown(at)


def _digest(made: Call) -> Value | None:
    import hashlib

    if not isinstance((content := made.argument(0)).data, bytes):
        return None
    return Value(
        _Digest(Value(hashlib.new(made.name, content.data, usedforsecurity=False).hexdigest(), content.guesses))
    )


def _partial(made: Call) -> Value | None:
    if not made.args or made.more_args:
        return None
    return Value(Partial(made.args[0], tuple(made.args[1:]), made.kwargs))


def _unchanged(made: Call) -> Value:
    return made.argument(0)


def _wraps(made: Call) -> Value:
    def renamed(wrapping: Call) -> Value:
        if isinstance((wrapper := wrapping.argument(0)).data, Function):
            name = wrapping.machine.attribute(made.argument(0), "__name__", made.at, made.scope)
            wrapping.machine.write(wrapper.data.attributes, "__name__", name)
            wrapping.machine.write(wrapper.data.attributes, "__wrapped__", made.argument(0))
        return wrapper

    return method(renamed)


def _cache(made: Call) -> Value:
    if not made.args or isinstance(made.args[0].data, int | None):
        return method(_cache)
    function, results = made.args[0], Dict(made.machine.journal)
    if isinstance(function.data, Function) and made.scope.kind == "class":
        return function

    def cached(asked: Call) -> Value:
        try:
            key = (*map(key_of, asked.args), *((name, key_of(each)) for name, each in asked.kwargs.slots.items()))
        except NotPlain:
            return asked.machine.call(asked.passed_to(function))
        if key not in results.slots:
            earlier, result = results.get(key), asked.machine.call(asked.passed_to(function))
            doubtful = earlier.data is not ABSENT and isinstance(result.data, Dict | List | Instance)
            asked.machine.write(results, key, derived(asked.at, earlier, result) if doubtful else result)
        return results.slots[key].given(guesses_of(asked.inputs))

    return method(cached, function)


def _copied(made: Call, value: Value, copies: dict[int, Value] | None) -> Value:
    """`copies` are those made so far, for a deep copy."""
    machine, data = made.machine, value.data
    machine.spend(2)
    if copies is not None and id(data) in copies:
        return copies[id(data)].given(value.guesses)
    inner = (lambda each: each) if copies is None else partial(_copied, made, copies=copies)
    if (native := native_of(value)) and (own := native.copied(made)):
        return own
    if type(data) is tuple:
        return Value(tuple(map(inner, data)), value.guesses)
    if type(data) is Instance and not data.base:
        copy: Any = Instance(machine.journal, data.cls)
        store = copy.attributes = containers.copy_of(machine, data.attributes)
    elif type(data) in (Dict, List):
        copy = store = containers.copy_of(machine, data)
    else:
        changeable = isinstance(data, Instance | Dict) and not isinstance(data, Member)
        return derived(made.at, value) if changeable else value
    if copies is not None:
        copies[id(data)] = Value(copy)
    if isinstance(store, List):
        store.items = [inner(each) for each in store.items]
    else:
        store.slots = {key: inner(each) for key, each in store.slots.items()}
    return Value(copy, value.guesses)


def _as_dict(made: Call) -> Value | None:
    if not isinstance(data := made.argument(0).data, Instance) or not data.cls.fields:
        return None
    values = {name: data.attributes.get(name) for name in data.cls.fields}
    plain = {name: derived(made.at, each) if type(each.data) is Instance else each for name, each in values.items()}
    return _copied(made, Value(Dict(made.machine.journal, plain), made.args[0].guesses), {})


def _new_class(made: Call, name: str) -> Class:
    fields: dict[str, Any] = {each: [] for each in ast.ClassDef._fields if each != "name"}  # They vary with Python.
    node = ast.ClassDef(name, **fields)
    cls = Class(node, Scope(made.machine.journal, made.scope.file, made.scope.top, "class"))
    cls.order = cls.mro = [cls]
    return cls


def _named_tuple(made: Call) -> Value | None:
    names = made.argument(1, "field_names")
    listed = [each.data for each in containers.exact_items(names) or ()]
    fields = names.data.replace(",", " ").split() if isinstance(names.data, str) else listed
    if not fields or not all(isinstance(each, str) for each in fields) or len(made.inputs) > 2:
        return None
    cls = _new_class(made, str(made.argument(0, "typename").data))
    cls.fields = {name: data_classes.Field() for name in fields}
    data_classes.make_a_tuple(cls)
    return Value(cls, names.guesses)


def _default_dict(made: Call) -> Value | None:
    store = Dict(made.machine.journal)
    store.factory = made.argument(0)
    return Value(store) if len(made.inputs) == 1 and store.factory.data is not None else None


def _substituted(made: Call) -> Value | None:
    """Only for a short text and a pattern too simple to take long."""
    texts = [each.data for each in made.args if isinstance(each.data, str) and len(each.data) < 300]
    simple = len(texts) == len(made.inputs) == 3 and not re.search(r"\)[*+?{]|([*+?{].*){3}", texts[0], re.DOTALL)
    with warnings.catch_warnings(action="ignore"):
        return apply_call(re.sub, made) if simple else None


def _namespace(made: Call) -> Value:
    me = Instance(made.machine.journal, _new_class(made, made.name))
    me.attributes.restore(made.kwargs.state())
    return Value(me)


@dataclass(eq=False)
class Suppress(Native):
    kinds: Value


@dataclass(eq=False)
class _Managed(Native):
    """What a function under @contextmanager returns."""

    generator: Value
    scope: Scope

    def contents(self) -> Iterable[Value]:
        return (self.generator,)

    def within(self, machine: Machine, me: Value, block: Visit, at: Spot) -> bool:
        if runs := isinstance(self.generator.data, Lazy):
            machine.iterate(self.generator, block, at, self.scope)
        return runs


def _context_manager(made: Call) -> Value:
    function = made.argument(0)
    return method(lambda used: Value(_Managed(used.machine.call(used.passed_to(function)), used.scope)), function)


def _getter(made: Call) -> Value | None:
    def got(asked: Call) -> Value:
        if made.name == "itemgetter":
            return containers.get_item(asked.machine, asked.argument(0), made.args[0], asked.at)
        found = asked.machine.attribute(asked.argument(0), made.args[0].data, asked.at, asked.scope)
        return unknown(asked.at) if found.data is ABSENT else found

    return method(got) if len(made.args) == 1 and isinstance(made.args[0].data, str | int) else None


_ATTRS = [f"{package}.{name}" for package in ("attr", "attrs") for name in ("define", "frozen", "mutable", "s")]
_MODELS: dict[str, Callable[[Call], Value | None]] = {
    **iterables.MODELS,
    **reflection.MODELS,
    **file_access.MODELS,
    **file_access.INI_MODELS,
    **dict.fromkeys(("dataclasses.dataclass", *_ATTRS), data_classes.record),
    **dict.fromkeys(("dataclasses.field", "attr.field", "attrs.field", "attr.ib"), data_classes.field),
    **dict.fromkeys(("dataclasses.replace", "attr.evolve", "attrs.evolve"), data_classes.replaced),
    **dict.fromkeys(
        ("attr.Factory", "attrs.Factory"), lambda made: Value(data_classes.Field(factory=made.argument(0)))
    ),
    **dict.fromkeys(("functools.cache", "functools.lru_cache"), _cache),
    **dict.fromkeys(("abc.abstractmethod", "enum.unique", "typing.final", "typing.override"), _unchanged),
    **dict.fromkeys(("operator.itemgetter", "operator.attrgetter"), _getter),
    **dict.fromkeys(("os.getenv", "os.environ.get", "os.environ.setdefault"), _from_the_environment),
    **{f"hashlib.{name}": _digest for name in ("md5", "sha1", "sha256")},
    **dict.fromkeys(("pydantic.Field", "pydantic.fields.Field"), data_classes.checked_field),
    **dict.fromkeys(("sys.exit", "builtins.exit"), lambda made: made.machine.fail(SystemExit, made.at)),
    "re.sub": _substituted,
    "collections.defaultdict": _default_dict,
    "collections.namedtuple": _named_tuple,
    "contextlib.contextmanager": _context_manager,
    "contextlib.suppress": lambda made: Value(Suppress(Value(tuple(made.args)))),
    "copy.copy": lambda made: _copied(made, made.argument(0), None),
    "copy.deepcopy": lambda made: _copied(made, made.argument(0), {}),
    "dataclasses.asdict": _as_dict,
    "enum.auto": lambda made: made.callee,
    "functools.partial": _partial,
    "functools.wraps": _wraps,
    "types.SimpleNamespace": _namespace,
}
