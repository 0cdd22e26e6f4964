"""Gets, sets and deletes the attributes of each kind of value."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from dagwhen.engine.interpreter import containers
from dagwhen.engine.interpreter.host import Call, LibraryPatch, ModelledObject
from dagwhen.engine.interpreter.library import allowlist, file_access
from dagwhen.engine.interpreter.library.container_methods import (
    DICT_METHODS,
    LIST_METHODS,
    MUTATING_METHODS,
    SET_METHODS,
)
from dagwhen.engine.interpreter.library.safe_calls import PLAIN_TYPES, apply_call
from dagwhen.engine.interpreter.moving_dates import MovingDate
from dagwhen.engine.interpreter.mutables import ANY_KEY, DictValue, ListValue, Scope
from dagwhen.engine.interpreter.objects import (
    ClassValue,
    DescriptorValue,
    EnumMember,
    FunctionValue,
    InstanceValue,
    LazyIterable,
    ModuleValue,
    PartialValue,
    SuperProxy,
    modelled_function,
    modelled_object,
)
from dagwhen.engine.interpreter.values import (
    ABSENT,
    MISSING,
    NONE,
    ExternalName,
    SourceNode,
    Unknown,
    Value,
    unknown,
    unknown_from,
)

if TYPE_CHECKING:
    from dagwhen.engine.interpreter.interpreter import Interpreter


class Attributes:
    """The part of the interpreter that gets, sets and deletes attributes."""

    def __init__(self, interpreter: Interpreter) -> None:
        self.interpreter = interpreter

    def external(self, path: str) -> Value:
        if path in (constants := allowlist.constants_for(path)):
            return Value(constants[path])
        if (given := self.interpreter.host.constants.get(path)) is None:
            return Value(ExternalName(path))
        return self.external(given.data.path) if type(given.data) is ExternalName else given

    def get(self, owner: Value, name: str, at: SourceNode, scope: Scope) -> Value:
        if (kind := type(owner.data)) is Unknown:
            return unknown_from(at, owner)
        find = self._of_instance if kind is InstanceValue or kind is EnumMember else self._attribute_of
        found = find(owner, name, at, scope) or unknown_from(at, owner)
        return found.assuming(owner.assumptions) if owner.assumptions else found

    def _attribute_of(self, owner: Value, name: str, at: SourceNode, scope: Scope) -> Value | None:
        match data := owner.data:
            case str():
                pass
            case ExternalName():
                return self.external(f"{data.path}.{name}") if len(data.path) < 500 else None
            case ModuleValue():
                return self.interpreter.imports.module_attribute(data, name, at)
            case ClassValue():
                return self._of_class(owner, name, at, scope)
            case ModelledObject():
                return data.attribute(self.interpreter, name, at)
            case LazyIterable():
                return None
            case DictValue() | ListValue():
                models = DICT_METHODS if isinstance(data, DictValue) else SET_METHODS if data.is_set else LIST_METHODS
                if name in MUTATING_METHODS:
                    self.interpreter.protect_alternatives(owner)
                return modelled_function(partial(models[name], owner), owner) if name in models else None
            case tuple() if name == "index":
                return modelled_function(partial(LIST_METHODS[name], owner), owner)
            case SuperProxy():
                return self._of_super(data, name, at, scope)
            case FunctionValue():
                own = data.attributes.get(name)
                return own if own.data is not ABSENT else Value(data.name) if name == "__name__" else None
            case DescriptorValue() if name == "setter":
                return modelled_function(
                    lambda call: Value(DescriptorValue("property", data.function, call.argument(0)))
                )
            case None:
                return MISSING if not name.startswith("__") else None
        return self._of_constant(owner, name)

    def _of_constant(self, owner: Value, name: str) -> Value | None:
        moving = type(owner.data) is MovingDate
        if not moving and not isinstance(owner.data, PLAIN_TYPES):
            return None
        if function := allowlist.allowed_method(owner.data.moment if moving else owner.data, name):
            return modelled_function(
                lambda call: apply_call(function, self._with_lists(call) if name == "join" else call, owner)
            )
        if not moving and (found := allowlist.allowed_attribute(owner.data, name)):
            return self.interpreter.wrap(found[0])
        return file_access.path_method(owner, name)

    @staticmethod
    def _with_lists(call: Call) -> Call:
        return call.nested(
            call.callee, [Value(call.interpreter.loops.collect(each, call.at, call.scope)) for each in call.args]
        )

    def _of_instance(self, owner: Value, name: str, at: SourceNode, scope: Scope) -> Value | None:
        instance: InstanceValue = owner.data
        shared = instance.cls.find(name)
        if shared is MISSING and name in instance.attributes.entries and not instance.cls.is_opaque:
            return instance.attributes.get(name)
        is_code = isinstance(shared.data, FunctionValue | DescriptorValue)
        if instance.cls.is_opaque:
            return unknown_from(at, owner, shared)
        if isinstance(shared.data, DescriptorValue) and shared.data.kind == "property":
            return self._bound(shared, owner, at, scope)
        own = instance.attributes.get(name)
        if name in instance.attributes.entries:
            return own
        if own.data is not ABSENT and not (is_code and name not in instance.attributes.uncertain):
            return unknown_from(at, own, shared, owner)
        if shared.data is not ABSENT:
            found = self._bound(shared, owner, at, scope).assuming(own.assumptions if own.data is ABSENT else ())
            if isinstance(shared.data, DescriptorValue) and shared.data.kind == "cached_property":
                self.interpreter.write(instance.attributes, name, found)
            return found
        if name in ("__class__", "__dict__"):
            return Value(instance.cls if name == "__class__" else instance.attributes)
        if isinstance(instance, EnumMember) and instance.cls.mixin:
            return self._of_constant(instance.value, name)
        if modelled := modelled_object(owner):
            return modelled.attribute(self.interpreter, name, at)
        if (fallback := instance.cls.find("__getattr__")).data is not ABSENT:
            return self.interpreter.calls.call_with(self._bound(fallback, owner, at, scope), [Value(name)], at, scope)
        return None if instance.cls.external_bases or name.startswith("_") else own.assuming(shared.assumptions)

    def _of_class(self, owner: Value, name: str, at: SourceNode, scope: Scope) -> Value | None:
        cls: ClassValue = owner.data
        found = cls.find(name)
        if isinstance(found.data, DescriptorValue):
            if found.data.kind == "classmethod":
                return Value(PartialValue(found.data.function, (owner,)), found.assumptions)
            return found.data.function if found.data.kind in ("staticmethod", "method") else found
        if found.data is not ABSENT:
            return None if _is_descriptor(found) else found
        if name == "__name__":
            return Value(cls.name)
        if name == "__module__":
            return cls.scope.top.find("__name__")
        if name == "__members__" and cls.members is not None:
            named = {key: each for key, each in cls.scope.entries.items() if isinstance(each.data, EnumMember)}
            return Value(DictValue(self.interpreter.undo_log, named))
        if bases := cls.external_bases:
            return (
                self.external(f"{bases[0].path}.{name}")
                if isinstance(bases[0], ExternalName) and name == "partial"
                else None
            )
        return None if name.startswith("_") else found

    def _of_super(self, parent: SuperProxy, name: str, at: SourceNode, scope: Scope) -> Value | None:
        instance = parent.instance
        if not isinstance(instance.data, InstanceValue | ClassValue):
            return None
        if name == "__init__" and isinstance(instance.data, InstanceValue):
            return modelled_function(lambda call: self._call_base_init(instance, call, parent.after), instance)
        found = (instance.data if isinstance(instance.data, ClassValue) else instance.data.cls).find(name, parent.after)
        if found.data is not ABSENT:
            return self._bound(found, instance, at, scope)
        if name == "__init_subclass__":
            return modelled_function(lambda _: NONE)
        modelled = modelled_object(instance)
        if modelled and name in ("__enter__", "__exit__"):
            return modelled_function(lambda _: instance if name == "__enter__" else NONE)
        return modelled.attribute(self.interpreter, name, at) if modelled else None

    @staticmethod
    def _call_base_init(instance: Value, call: Call, after: ClassValue) -> Value:
        call.interpreter.classes.initialise(instance, call, after)
        return NONE

    def _bound(self, found: Value, instance: Value, at: SourceNode, scope: Scope) -> Value:
        """Bind a class attribute that is accessed through an instance: methods, properties and so on."""
        if isinstance(data := found.data, FunctionValue):
            return Value(PartialValue(found, (instance,)))
        if not isinstance(data, DescriptorValue):
            return unknown_from(at, found, instance) if _is_descriptor(found) or not found.known else found
        function = data.function.assuming(found.assumptions)
        if data.kind == "staticmethod":
            return function
        if data.kind == "classmethod":
            return Value(
                PartialValue(
                    function, (Value(instance.data.cls) if isinstance(instance.data, InstanceValue) else instance,)
                )
            )
        return (
            Value(PartialValue(function, (instance,)))
            if data.kind == "method"
            else self.interpreter.calls.call_with(function, [instance], at, scope)
        )

    def set(self, owner: Value, name: str | None, value: Value, at: SourceNode, scope: Scope) -> None:
        data, value = owner.data, value.assuming(owner.assumptions)
        if modelled := modelled_object(owner):
            modelled.set_attribute(self.interpreter, name, value, at)
        elif isinstance(data, ExternalName):
            self.interpreter.recorded.append(LibraryPatch(f"{data.path}.{name or '*'}", at))
        if isinstance(data, InstanceValue) and name and not data.cls.is_opaque:
            shared = data.cls.find(name)
            if isinstance(shared.data, DescriptorValue) and shared.data.setter:
                self.interpreter.calls.call_with(shared.data.setter, [owner, value], at, scope)
                return
        store = (
            data.attributes
            if isinstance(data, InstanceValue | FunctionValue)
            else data.scope
            if isinstance(data, ClassValue | ModuleValue)
            else None
        )
        if store is not None and name:
            self.interpreter.write(store, name, value)
        elif store is not None:
            containers.put(self.interpreter, store, unknown(at), value, at)
        elif not modelled:
            self.interpreter.escapes.escape((owner, value), at, scope)

    def delete(self, owner: Value, name: str, at: SourceNode, scope: Scope) -> None:
        self.set(owner, name, unknown(at, "is deleted"), at, scope)
        if isinstance(owner.data, InstanceValue) and ANY_KEY not in owner.data.attributes.uncertain:
            containers.remove(self.interpreter, owner.data.attributes, Value(name), at)


def _is_descriptor(value: Value) -> bool:
    return type(value.data) is InstanceValue and value.data.cls.find("__get__").data is not ABSENT
