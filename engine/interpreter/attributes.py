"""Getting and setting the attributes of each kind of value."""

from abc import ABC, abstractmethod
from functools import partial

from dagwhen.engine.interpreter import containers
from dagwhen.engine.interpreter.expressions import Expressions
from dagwhen.engine.interpreter.host import Call, Native
from dagwhen.engine.interpreter.library import allowlist, file_access
from dagwhen.engine.interpreter.library.container_methods import (
    CHANGING_METHODS,
    DICT_METHODS,
    LIST_METHODS,
    SET_METHODS,
)
from dagwhen.engine.interpreter.library.safe_calls import PLAIN, apply_call
from dagwhen.engine.interpreter.moving_dates import Moving
from dagwhen.engine.interpreter.objects import (
    Class,
    Descriptor,
    Function,
    Instance,
    Lazy,
    Member,
    Module,
    Partial,
    Super,
    method,
    native_of,
)
from dagwhen.engine.interpreter.stores import ANY_KEY, Dict, List, Scope
from dagwhen.engine.interpreter.values import ABSENT, MISSING, NONE, Library, Spot, Unknown, Value, derived, unknown


class Attributes(Expressions, ABC):
    @abstractmethod
    def member(self, module: Module, name: str, at: Spot) -> Value: ...

    @abstractmethod
    def initialise(self, me: Value, call: Call, after: Class | None = None) -> None: ...

    def library(self, path: str) -> Value:
        if path in (constants := allowlist.constants_with(path)):
            return Value(constants[path])
        if (given := self.host.constants.get(path)) is None:
            return Value(Library(path))
        return self.library(given.data.path) if type(given.data) is Library else given

    def attribute(self, owner: Value, name: str, at: Spot, scope: Scope) -> Value:
        if (kind := type(owner.data)) is Unknown:
            return derived(at, owner)
        find = self._of_instance if kind is Instance or kind is Member else self._attribute_of
        found = find(owner, name, at, scope) or derived(at, owner)
        return found.given(owner.guesses) if owner.guesses else found

    def _attribute_of(self, owner: Value, name: str, at: Spot, scope: Scope) -> Value | None:
        match data := owner.data:
            case str():
                pass
            case Library():
                return self.library(f"{data.path}.{name}") if len(data.path) < 500 else None
            case Module():
                return self.member(data, name, at)
            case Class():
                return self._of_class(owner, name, at, scope)
            case Native():
                return data.attribute(self, name, at)
            case Lazy():
                return None
            case Dict() | List():
                models = DICT_METHODS if isinstance(data, Dict) else SET_METHODS if data.is_set else LIST_METHODS
                if name in CHANGING_METHODS:
                    self.spare_others(owner)
                return method(partial(models[name], owner), owner) if name in models else None
            case tuple() if name == "index":
                return method(partial(LIST_METHODS[name], owner), owner)
            case Super():
                return self._of_super(data, name, at, scope)
            case Function():
                own = data.attributes.get(name)
                return own if own.data is not ABSENT else Value(data.name) if name == "__name__" else None
            case Descriptor() if name == "setter":
                return method(lambda call: Value(Descriptor("property", data.function, call.argument(0))))
            case None:
                return MISSING if not name.startswith("__") else None
        return self._of_plain(owner, name)

    def _of_plain(self, owner: Value, name: str) -> Value | None:
        moving = type(owner.data) is Moving
        if not moving and not isinstance(owner.data, PLAIN):
            return None
        if function := allowlist.method_of(owner.data.moment if moving else owner.data, name):
            return method(lambda call: apply_call(function, self._gathered(call) if name == "join" else call, owner))
        if not moving and (found := allowlist.attribute_of(owner.data, name)):
            return self.wrap(found[0])
        return file_access.path_method(owner, name)

    @staticmethod
    def _gathered(call: Call) -> Call:
        return call.to(call.callee, [Value(call.machine.collect(each, call.at, call.scope)) for each in call.args])

    def _of_instance(self, owner: Value, name: str, at: Spot, scope: Scope) -> Value | None:
        me: Instance = owner.data
        shared = me.cls.find(name)
        if shared is MISSING and name in me.attributes.slots and not me.cls.opaque:
            return me.attributes.get(name)
        is_code = isinstance(shared.data, Function | Descriptor)
        if me.cls.opaque:
            return derived(at, owner, shared)
        if isinstance(shared.data, Descriptor) and shared.data.kind == "property":
            return self._bound(shared, owner, at, scope)
        own = me.attributes.get(name)
        if name in me.attributes.slots:
            return own
        if own.data is not ABSENT and not (is_code and name not in me.attributes.gaps):
            return derived(at, own, shared, owner)
        if shared.data is not ABSENT:
            found = self._bound(shared, owner, at, scope).given(own.guesses if own.data is ABSENT else ())
            if isinstance(shared.data, Descriptor) and shared.data.kind == "cached_property":
                self.write(me.attributes, name, found)
            return found
        if name in ("__class__", "__dict__"):
            return Value(me.cls if name == "__class__" else me.attributes)
        if isinstance(me, Member) and me.cls.mixin:
            return self._of_plain(me.value, name)
        if native := native_of(owner):
            return native.attribute(self, name, at)
        if (fallback := me.cls.find("__getattr__")).data is not ABSENT:
            return self.call_with(self._bound(fallback, owner, at, scope), [Value(name)], at, scope)
        return None if me.cls.outside_bases or name.startswith("_") else own.given(shared.guesses)

    def _of_class(self, owner: Value, name: str, at: Spot, scope: Scope) -> Value | None:
        cls: Class = owner.data
        found = cls.find(name)
        if isinstance(found.data, Descriptor):
            if found.data.kind == "classmethod":
                return Value(Partial(found.data.function, (owner,)), found.guesses)
            return found.data.function if found.data.kind in ("staticmethod", "method") else found
        if found.data is not ABSENT:
            return None if _is_descriptor(found) else found
        if name == "__name__":
            return Value(cls.name)
        if name == "__module__":
            return cls.scope.top.find("__name__")
        if name == "__members__" and cls.members is not None:
            named = {key: each for key, each in cls.scope.slots.items() if isinstance(each.data, Member)}
            return Value(Dict(self.journal, named))
        if bases := cls.outside_bases:
            return (
                self.library(f"{bases[0].path}.{name}") if isinstance(bases[0], Library) and name == "partial" else None
            )
        return None if name.startswith("_") else found

    def _of_super(self, parent: Super, name: str, at: Spot, scope: Scope) -> Value | None:
        me = parent.me
        if not isinstance(me.data, Instance | Class):
            return None
        if name == "__init__" and isinstance(me.data, Instance):
            return method(lambda call: self._initialised(me, call, parent.after), me)
        found = (me.data if isinstance(me.data, Class) else me.data.cls).find(name, parent.after)
        if found.data is not ABSENT:
            return self._bound(found, me, at, scope)
        if name == "__init_subclass__":
            return method(lambda _: NONE)
        native = native_of(me)
        if native and name in ("__enter__", "__exit__"):
            return method(lambda _: me if name == "__enter__" else NONE)
        return native.attribute(self, name, at) if native else None

    @staticmethod
    def _initialised(me: Value, call: Call, after: Class) -> Value:
        assert isinstance(call.machine, Attributes)
        call.machine.initialise(me, call, after)
        return NONE

    def _bound(self, found: Value, me: Value, at: Spot, scope: Scope) -> Value:
        """What a class's attribute is, when it is reached through an object."""
        if isinstance(data := found.data, Function):
            return Value(Partial(found, (me,)))
        if not isinstance(data, Descriptor):
            return derived(at, found, me) if _is_descriptor(found) or not found.known else found
        function = data.function.given(found.guesses)
        if data.kind == "staticmethod":
            return function
        if data.kind == "classmethod":
            return Value(Partial(function, (Value(me.data.cls) if isinstance(me.data, Instance) else me,)))
        return Value(Partial(function, (me,))) if data.kind == "method" else self.call_with(function, [me], at, scope)

    def set_attribute(self, owner: Value, name: str | None, value: Value, at: Spot, scope: Scope) -> None:
        data, value = owner.data, value.given(owner.guesses)
        if native := native_of(owner):
            native.set_attribute(self, name, value, at)
        if isinstance(data, Instance) and name and not data.cls.opaque:
            shared = data.cls.find(name)
            if isinstance(shared.data, Descriptor) and shared.data.setter:
                self.call_with(shared.data.setter, [owner, value], at, scope)
                return
        store = (
            data.attributes
            if isinstance(data, Instance | Function)
            else data.scope
            if isinstance(data, Class | Module)
            else None
        )
        if store is not None and name:
            self.write(store, name, value)
        elif store is not None:
            containers.put(self, store, unknown(at), value, at)
        elif not native:
            self.spoil((owner, value), at, scope)

    def delete_attribute(self, owner: Value, name: str, at: Spot, scope: Scope) -> None:
        self.set_attribute(owner, name, unknown(at, "is deleted"), at, scope)
        if isinstance(owner.data, Instance) and ANY_KEY not in owner.data.attributes.gaps:
            containers.remove(self, owner.data.attributes, Value(name), at)


def _is_descriptor(value: Value) -> bool:
    return type(value.data) is Instance and value.data.cls.find("__get__").data is not ABSENT
