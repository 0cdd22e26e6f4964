"""Models of dataclasses, attrs classes, simple pydantic models, named tuples and enums."""

from __future__ import annotations

import ast
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from dagwhen.engine.interpreter import containers
from dagwhen.engine.interpreter.host import Call, ModelledObject
from dagwhen.engine.interpreter.library.safe_calls import NotConstant, key_of
from dagwhen.engine.interpreter.mutables import DictValue, ListValue
from dagwhen.engine.interpreter.objects import (
    ClassValue,
    DescriptorValue,
    EnumMember,
    FunctionValue,
    InstanceValue,
    modelled_function,
)
from dagwhen.engine.interpreter.syntax import last_name, walk
from dagwhen.engine.interpreter.values import (
    ABSENT,
    FALSE,
    MISSING,
    NONE,
    TRUE,
    ExternalName,
    SourceNode,
    Value,
    unknown,
    unknown_from,
)

if TYPE_CHECKING:
    from dagwhen.engine.interpreter.interpreter import Interpreter

_ENUMS = {"enum.Enum": None, "enum.StrEnum": str, "enum.IntEnum": int}
_MIXINS = {"builtins.str": str, "builtins.int": int}
_PYDANTIC_HOOKS = ("Config", "model_config", "model_post_init", "__init__")
_STRING_CONTAINER_TYPES = {"list", "List", "dict", "Dict", "Optional", "Union", "Any", "str", "typing"}


@dataclass(eq=False)
class DataclassField(ModelledObject):
    default: Value = MISSING
    factory: Value = MISSING
    converter: Value = MISSING
    keyword_only: bool = False
    in_init: bool = True

    def escape(self, interpreter: Interpreter, at: SourceNode) -> None:
        self.default, self.factory = unknown(at), MISSING


def dataclass_field(call: Call) -> Value:
    default, factory = call.argument(None, "default"), call.argument(None, "default_factory")
    factory = call.argument(None, "factory", factory)
    if isinstance(default.data, DataclassField):
        default, factory = MISSING, default.data.factory
    keyword_only, in_init = call.argument(None, "kw_only", FALSE), call.argument(None, "init", TRUE)
    return Value(
        DataclassField(
            default, factory, call.argument(None, "converter"), keyword_only.data is True, bool(in_init.data)
        )
    )


def pydantic_field(call: Call) -> Value:
    default = call.argument(0, "default")
    if any("alias" in str(name) for name in call.kwargs.entries):
        return Value(DataclassField(unknown(call.at), in_init=False))
    return Value(DataclassField(MISSING if default.data is ... else default, call.argument(None, "default_factory")))


def dataclass_decorator(call: Call, options: Call | None = None) -> Value | None:
    """`@dataclass` and the attrs decorators, with or without arguments."""
    if not call.args:
        return modelled_function(partial(dataclass_decorator, options=call))
    options = options or call
    if not isinstance(cls := call.args[0].data, ClassValue):
        return None
    cls.frozen = options.name == "frozen" or options.argument(None, "frozen").data is True
    _collect_fields(cls, call, keyword_only=options.argument(None, "kw_only").data is True)
    if options.argument(None, "init", TRUE).data is True and cls.scope.lacks("__init__"):
        is_attrs = options.path.startswith("attr")
        cls.scope.entries["__init__"] = Value(
            DescriptorValue("method", modelled_function(partial(_initialise, cls, is_attrs)))
        )
    return call.args[0]


def _collect_fields(cls: ClassValue, call: Call, *, keyword_only: bool = False, validates: bool = False) -> None:
    fields = {name: each for base in reversed(cls.mro[1:]) for name, each in (base.fields or {}).items()}
    target: ast.expr
    for node in cls.node.body:
        if isinstance(node, ast.AnnAssign):
            target, annotation = node.target, node.annotation
            kind = last_name(annotation.value if isinstance(annotation, ast.Subscript) else annotation)
        elif isinstance(node, ast.Assign) and isinstance(
            cls.scope.get(last_name(node.targets[0])).data, DataclassField
        ):
            target, kind = node.targets[0], ""
        else:
            continue
        keyword_only = keyword_only or kind == "KW_ONLY"
        cls.is_opaque = cls.is_opaque or kind == "InitVar"
        if kind in ("ClassVar", "KW_ONLY"):
            continue
        given = cls.find(name := last_name(target))
        created = given.data if isinstance(given.data, DataclassField) else DataclassField(given)
        fields[name] = DataclassField(
            created.default, created.factory, created.converter, created.keyword_only or keyword_only, created.in_init
        )
        if validates and isinstance(node, ast.AnnAssign):
            fields[name].converter = _pydantic_converter(node.annotation)
        if created is given.data and created.default.data is not ABSENT:
            call.interpreter.write(cls.scope, name, created.default)
    cls.fields = fields


def _initialise(cls: ClassValue, is_attrs: bool, call: Call) -> Value | None:
    if not call.args or not isinstance(instance := call.args[0].data, InstanceValue):
        return None
    interpreter, position, names = call.interpreter, 0, set()
    for name, each in (cls.fields or {}).items():
        value, keyword = MISSING, name.lstrip("_") if is_attrs else name
        if each.in_init:
            position += not each.keyword_only
            value = call.argument(None if each.keyword_only else position, keyword)
            names.add(keyword)
        if value.data is ABSENT:
            created = each.default if each.factory.data is ABSENT else call.nested(each.factory).run()
            value = created.assuming(value.assumptions)
        elif not value.known and not call.has_known_arguments:
            value = unknown_from(call.at, value, each.default)
        if value.data is ABSENT and each.in_init:
            return interpreter.fail(TypeError, call.at, value.assumptions)
        if each.converter.data is not ABSENT:
            value = call.nested(each.converter, [value]).run()
        if value.data is not ABSENT:
            interpreter.write(instance.attributes, name, value)
    if len(call.args) > position + 1 or call.kwargs.entries.keys() - names:
        return interpreter.fail(TypeError, call.at, call.kwargs.assumptions)
    if (hook := instance.cls.find("__attrs_post_init__" if is_attrs else "__post_init__")).data is not ABSENT:
        call.nested(hook, call.args[:1]).run()
    return NONE


def _initialise_model(cls: ClassValue, call: Call) -> Value | None:
    """pydantic ignores keywords that are not fields."""
    call.kwargs = containers.copy_of(call.interpreter, call.kwargs)
    taken = {name for name, each in (cls.fields or {}).items() if each.in_init}
    call.kwargs.entries = {name: each for name, each in call.kwargs.entries.items() if name in taken}
    return _initialise(cls, False, call)


def replace_fields(call: Call) -> Value | None:
    """`dataclasses.replace` and `attrs.evolve`."""
    if (
        not isinstance(old := call.argument(0).data, InstanceValue)
        or not old.cls.fields
        or not call.has_known_arguments
    ):
        return None
    kept = {name: old.attributes.get(name) for name, each in old.cls.fields.items() if each.in_init}
    return call.nested(Value(old.cls, call.args[0].assumptions), (), kept | call.kwargs.entries).run()


def apply_metaclass(cls: ClassValue, call: Call) -> None:
    """Do what the metaclass of Enum, NamedTuple or pydantic's BaseModel would."""
    paths = [getattr(each, "path", "") for each in cls.external_bases]
    if paths == ["typing.NamedTuple"] and not cls.is_tuple:
        _collect_fields(cls, call)
        make_named_tuple(cls)
    elif paths == ["pydantic.BaseModel"] and _is_simple_pydantic_model(cls):
        _collect_fields(cls, call, keyword_only=True, validates=True)
        cls.scope.entries["__init__"] = Value(
            DescriptorValue("method", modelled_function(partial(_initialise_model, cls)))
        )
    elif any(path in _ENUMS for path in paths):
        cls.mixin = next(filter(None, map((_ENUMS | _MIXINS).get, paths)), None)
        _create_enum_members(cls, call, is_text="enum.StrEnum" in paths)
    elif any(path.startswith("enum.") for path in paths):
        containers.invalidate(call.interpreter, cls.scope, unknown(call.at), call.at)


def make_named_tuple(cls: ClassValue) -> None:
    cls.all_bases, cls.is_tuple, cls.frozen = [cls], True, True
    cls.scope.entries["__init__"] = Value(
        DescriptorValue("method", modelled_function(partial(_initialise, cls, False)))
    )


def _create_enum_members(cls: ClassValue, call: Call, *, is_text: bool) -> None:
    cls.members = []
    by_value: dict[object, Value] = {}
    last: Any = 0
    for name, value in cls.scope.entries.copy().items():
        if name.startswith("_") or isinstance(value.data, FunctionValue | DescriptorValue):
            continue
        if value.data == ExternalName("enum.auto"):
            counts = isinstance(last, int) and cls.find("_generate_next_value_").data is ABSENT
            value = Value(name.lower() if is_text else last + 1) if counts or is_text else unknown(call.at)
        if cls.is_opaque or (cls.mixin and type(value.data) is not cls.mixin):
            value = unknown_from(call.at, value)
        last = value.data
        member = EnumMember(call.interpreter.undo_log, cls)
        member.value, member.attributes.entries = value, {"name": Value(name), "value": value}
        try:
            created = by_value.setdefault(key_of(value), Value(member))  # A repeated value makes an alias.
        except NotConstant:
            created = Value(member)
        call.interpreter.write(cls.scope, name, created)
        if created.data is member:
            cls.members.append(created)
            if (init := cls.find("__init__")).data is not ABSENT:
                call.nested(init, [created, *(value.data if type(value.data) is tuple else [value])]).run()


def special_instantiation(cls: ClassValue, call: Call) -> Value | None:
    """The result of calling a TypedDict or an Enum, which create no instance of their own. Otherwise None."""
    if any(getattr(each, "path", "").endswith(".TypedDict") for each in cls.external_bases):
        return call.forwarded_to(Value(ExternalName("builtins.dict"))).run()
    if cls.members is None:
        return None
    wanted = call.argument(0, "value")
    for each in cls.members:
        matches = containers.equal(call.interpreter, each.data.value, wanted, call.at)
        if matches.data is True or each.data is wanted.data:
            return each.assuming(matches.assumptions)
    return unknown_from(call.at, wanted, *cls.members)


def _is_simple_pydantic_model(cls: ClassValue) -> bool:
    decorators = (each for base in cls.mro for node in base.node.body for each in getattr(node, "decorator_list", ()))
    hooks = (name for base in cls.mro for name in _PYDANTIC_HOOKS if name in base.scope.entries and base.fields is None)
    return not any(hooks) and all(last_name(each) in ("property", "staticmethod", "classmethod") for each in decorators)


def _pydantic_converter(annotation: ast.expr) -> Value:
    return modelled_function(partial(_validate, {last_name(each) for each in walk([annotation])} - {""}))


def _validate(types: set[str], call: Call) -> Value:
    """A value that already has the field's type is kept. Any other may be converted, so it becomes unknown."""
    data = (value := call.args[0]).data
    own = {each.__name__ for each in type(data).__mro__}
    fits = (
        types <= _STRING_CONTAINER_TYPES
        if isinstance(data, ListValue | DictValue)
        else data is None or own & types or "Any" in types
    )
    is_changed = any(name.endswith(("Validator", "Constraints")) for name in types)
    if not fits or is_changed:
        return unknown_from(call.at, value)
    if isinstance(data, ListValue | DictValue) and types != {"Any"}:  # pydantic stores a copy.
        kind = ExternalName("builtins.list" if isinstance(data, ListValue) else "builtins.dict")
        return call.nested(Value(kind), [value]).run()
    return value
