"""Classes that are mostly data: dataclasses, those of attrs, named tuples and enums."""

import ast
from dataclasses import dataclass
from functools import partial
from typing import Any

from dagwhen.engine.interpreter import containers
from dagwhen.engine.interpreter.host import Call, Machine, Native
from dagwhen.engine.interpreter.library.safe_calls import NotPlain, key_of
from dagwhen.engine.interpreter.objects import Class, Descriptor, Function, Instance, Member, method
from dagwhen.engine.interpreter.stores import Dict, List
from dagwhen.engine.interpreter.syntax import last_name, walk
from dagwhen.engine.interpreter.values import ABSENT, FALSE, MISSING, NONE, TRUE, Library, Spot, Value, derived, unknown

_ENUMS = {"enum.Enum": None, "enum.StrEnum": str, "enum.IntEnum": int}
_MIXINS = {"builtins.str": str, "builtins.int": int}


@dataclass(eq=False)
class Field(Native):
    default: Value = MISSING
    factory: Value = MISSING
    converter: Value = MISSING
    by_name_only: bool = False
    in_init: bool = True

    def escape(self, machine: Machine, at: Spot) -> None:
        self.default, self.factory = unknown(at), MISSING


def field(call: Call) -> Value:
    default, factory = call.argument(None, "default"), call.argument(None, "default_factory")
    factory = call.argument(None, "factory", factory)
    if isinstance(default.data, Field):
        default, factory = MISSING, default.data.factory
    by_name_only, in_init = call.argument(None, "kw_only", FALSE), call.argument(None, "init", TRUE)
    return Value(
        Field(default, factory, call.argument(None, "converter"), by_name_only.data is True, bool(in_init.data))
    )


def checked_field(call: Call) -> Value:
    """pydantic's."""
    default = call.argument(0, "default")
    if any("alias" in str(name) for name in call.kwargs.slots):
        return Value(Field(unknown(call.at), in_init=False))
    return Value(Field(MISSING if default.data is ... else default, call.argument(None, "default_factory")))


def record(call: Call, options: Call | None = None) -> Value | None:
    """@dataclass and its like, with or without arguments."""
    if not call.args:
        return method(partial(record, options=call))
    options = options or call
    if not isinstance(cls := call.args[0].data, Class):
        return None
    cls.frozen = options.name == "frozen" or options.argument(None, "frozen").data is True
    _give_fields(cls, call, by_name_only=options.argument(None, "kw_only").data is True)
    if options.argument(None, "init", TRUE).data is True and cls.scope.lacks("__init__"):
        is_attrs = options.path.startswith("attr")
        cls.scope.slots["__init__"] = Value(Descriptor("method", method(partial(_initialise, cls, is_attrs))))
    return call.args[0]


def _give_fields(cls: Class, call: Call, *, by_name_only: bool = False, validates: bool = False) -> None:
    fields = {name: each for base in reversed(cls.mro[1:]) for name, each in (base.fields or {}).items()}
    target: ast.expr
    for node in cls.node.body:
        if isinstance(node, ast.AnnAssign):
            target, annotation = node.target, node.annotation
            kind = last_name(annotation.value if isinstance(annotation, ast.Subscript) else annotation)
        elif isinstance(node, ast.Assign) and isinstance(cls.scope.get(last_name(node.targets[0])).data, Field):
            target, kind = node.targets[0], ""
        else:
            continue
        by_name_only = by_name_only or kind == "KW_ONLY"
        cls.opaque = cls.opaque or kind == "InitVar"
        if kind in ("ClassVar", "KW_ONLY"):
            continue
        given = cls.find(name := last_name(target))
        made = given.data if isinstance(given.data, Field) else Field(given)
        fields[name] = Field(
            made.default, made.factory, made.converter, made.by_name_only or by_name_only, made.in_init
        )
        if validates and isinstance(node, ast.AnnAssign):
            fields[name].converter = converter(node.annotation)
        if made is given.data and made.default.data is not ABSENT:
            call.machine.write(cls.scope, name, made.default)
    cls.fields = fields


def _initialise(cls: Class, is_attrs: bool, call: Call) -> Value | None:
    if not call.args or not isinstance(me := call.args[0].data, Instance):
        return None
    machine, position, names = call.machine, 0, set()
    for name, each in (cls.fields or {}).items():
        value, keyword = MISSING, name.lstrip("_") if is_attrs else name
        if each.in_init:
            position += not each.by_name_only
            value = call.argument(None if each.by_name_only else position, keyword)
            names.add(keyword)
        if value.data is ABSENT:
            made = each.default if each.factory.data is ABSENT else machine.call(call.to(each.factory))
            value = made.given(value.guesses)
        elif not value.known and not call.is_plain:
            value = derived(call.at, value, each.default)
        if value.data is ABSENT and each.in_init:
            return machine.fail(TypeError, call.at, value.guesses)
        if each.converter.data is not ABSENT:
            value = machine.call(call.to(each.converter, [value]))
        if value.data is not ABSENT:
            machine.write(me.attributes, name, value)
    if len(call.args) > position + 1 or call.kwargs.slots.keys() - names:
        return machine.fail(TypeError, call.at, call.kwargs.guesses)
    if (hook := me.cls.find("__attrs_post_init__" if is_attrs else "__post_init__")).data is not ABSENT:
        machine.call(call.to(hook, call.args[:1]))
    return NONE


def _initialise_model(cls: Class, call: Call) -> Value | None:
    """pydantic passes over what is no field's."""
    call.kwargs = containers.copy_of(call.machine, call.kwargs)
    taken = {name for name, each in (cls.fields or {}).items() if each.in_init}
    call.kwargs.slots = {name: each for name, each in call.kwargs.slots.items() if name in taken}
    return _initialise(cls, False, call)


def replaced(call: Call) -> Value | None:
    """dataclasses.replace."""
    if not isinstance(old := call.argument(0).data, Instance) or not old.cls.fields or not call.is_plain:
        return None
    kept = {name: old.attributes.get(name) for name, each in old.cls.fields.items() if each.in_init}
    return call.machine.call(call.to(Value(old.cls, call.args[0].guesses), (), kept | call.kwargs.slots))


def complete(cls: Class, call: Call) -> None:
    """Do what the metaclass of Enum or NamedTuple would."""
    paths = [getattr(each, "path", "") for each in cls.outside_bases]
    if paths == ["typing.NamedTuple"] and not cls.is_tuple:
        _give_fields(cls, call)
        make_a_tuple(cls)
    elif paths == ["pydantic.BaseModel"] and is_plain(cls):
        _give_fields(cls, call, by_name_only=True, validates=True)
        cls.scope.slots["__init__"] = Value(Descriptor("method", method(partial(_initialise_model, cls))))
    elif any(path in _ENUMS for path in paths):
        cls.mixin = next(filter(None, map((_ENUMS | _MIXINS).get, paths)), None)
        _give_members(cls, call, is_text="enum.StrEnum" in paths)
    elif any(path.startswith("enum.") for path in paths):
        containers.blur(call.machine, cls.scope, unknown(call.at), call.at)


def make_a_tuple(cls: Class) -> None:
    cls.order, cls.is_tuple, cls.frozen = [cls], True, True
    cls.scope.slots["__init__"] = Value(Descriptor("method", method(partial(_initialise, cls, False))))


def _give_members(cls: Class, call: Call, *, is_text: bool) -> None:
    cls.members = []
    by_value: dict[object, Value] = {}
    last: Any = 0
    for name, value in cls.scope.slots.copy().items():
        if name.startswith("_") or isinstance(value.data, Function | Descriptor):
            continue
        if value.data == Library("enum.auto"):
            counts = isinstance(last, int) and cls.find("_generate_next_value_").data is ABSENT
            value = Value(name.lower() if is_text else last + 1) if counts or is_text else unknown(call.at)
        if cls.opaque or (cls.mixin and type(value.data) is not cls.mixin):
            value = derived(call.at, value)
        last = value.data
        member = Member(call.machine.journal, cls)
        member.value, member.attributes.slots = value, {"name": Value(name), "value": value}
        try:
            made = by_value.setdefault(key_of(value), Value(member))  # An equal value is another name for it.
        except NotPlain:
            made = Value(member)
        call.machine.write(cls.scope, name, made)
        if made.data is member:
            cls.members.append(made)
            if (init := cls.find("__init__")).data is not ABSENT:
                call.machine.call(call.to(init, [made, *(value.data if type(value.data) is tuple else [value])]))


def instead_of_an_object(cls: Class, call: Call) -> Value | None:
    """What a call gives for the classes that make no new object of their own."""
    if any(getattr(each, "path", "").endswith(".TypedDict") for each in cls.outside_bases):
        return call.machine.call(call.passed_to(Value(Library("builtins.dict"))))
    if cls.members is None:
        return None
    wanted = call.argument(0, "value")
    for each in cls.members:
        matches = containers.equal(call.machine, each.data.value, wanted, call.at)
        if matches.data is True or each.data is wanted.data:
            return each.given(matches.guesses)
    return derived(call.at, wanted, *cls.members)


_HOOKS = ("Config", "model_config", "model_post_init", "__init__")
_OF_TEXTS = {"list", "List", "dict", "Dict", "Optional", "Union", "Any", "str", "typing"}


def is_plain(cls: Class) -> bool:
    decorators = (each for base in cls.mro for node in base.node.body for each in getattr(node, "decorator_list", ()))
    hooks = (name for base in cls.mro for name in _HOOKS if name in base.scope.slots and base.fields is None)
    return not any(hooks) and all(last_name(each) in ("property", "staticmethod", "classmethod") for each in decorators)


def converter(annotation: ast.expr) -> Value:
    return method(partial(_kept, {last_name(each) for each in walk([annotation])} - {""}))


def _kept(types: set[str], call: Call) -> Value:
    """What is already of the field's type stays as it is."""
    data = (value := call.args[0]).data
    own = {each.__name__ for each in type(data).__mro__}
    fits = types <= _OF_TEXTS if isinstance(data, List | Dict) else data is None or own & types or "Any" in types
    is_changed = any(name.endswith(("Validator", "Constraints")) for name in types)
    if not fits or is_changed:
        return derived(call.at, value)
    if isinstance(data, List | Dict) and types != {"Any"}:  # It keeps a copy.
        kind = Library("builtins.list" if isinstance(data, List) else "builtins.dict")
        return call.machine.call(call.to(Value(kind), [value]))
    return value
