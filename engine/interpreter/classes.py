"""Making classes, and their objects."""

import ast
from abc import ABC
from typing import Any

from dagwhen.engine.interpreter import containers
from dagwhen.engine.interpreter.calls import Calls, parameters
from dagwhen.engine.interpreter.host import Call
from dagwhen.engine.interpreter.library import data_classes
from dagwhen.engine.interpreter.objects import Class, Descriptor, Function, Instance, native_of
from dagwhen.engine.interpreter.stores import Dict, Scope
from dagwhen.engine.interpreter.syntax import local_names
from dagwhen.engine.interpreter.values import ABSENT, Library, Spot, Unknown, Value, derived, guesses_of, unknown

_ADD_NOTHING = {"builtins.object", "abc.ABC", "typing.Generic", "typing.Protocol"}
_OPAQUE_WITH = ("__new__", "__getattribute__", "__setattr__")


class Classes(Calls, ABC):
    def make_class(self, node: ast.ClassDef, scope: Scope) -> Value:
        at = Spot(node, scope.file)
        bases = self.members(node.bases, scope).items
        keywords = {each.arg or "": self.evaluate(each.value, scope) for each in node.keywords}
        cls = Class(node, Scope(self.journal, scope.file, scope.enclosing, "class"))
        cls.scope.own = () if scope.enclosing is scope.top else local_names(node)
        self.run(node.body, cls.scope)
        parents = [each.data for each in bases if getattr(each.data, "path", "") not in _ADD_NOTHING]
        cls.order = [cls, *_linearised(parents)]
        cls.mro = [each for each in cls.order if isinstance(each, Class)]
        for value in cls.scope.slots.values():
            _adopt(value, cls)
        cls.opaque = any(each.opaque for each in cls.mro) or not all(map(cls.scope.lacks, _OPAQUE_WITH))
        cls.is_tuple = any(each.is_tuple for each in cls.mro)
        made = Value(cls, guesses_of(bases))
        call = Call(self, made, (), Dict(self.journal), at, scope)
        data_classes.complete(cls, call)
        if (meta := keywords.pop("metaclass", None)) and meta.data != Library("abc.ABCMeta"):
            cls.opaque = True
            containers.blur(self, cls.scope, unknown(at, "has a metaclass"), at)
            if isinstance(meta.data, Class):
                self.spoil(meta.data.scope.slots.values(), at, scope)
        if isinstance((hook := cls.find("__init_subclass__", cls)).data, Function | Descriptor):
            function = hook.data.function if isinstance(hook.data, Descriptor) else hook
            self.call(call.to(function, [made], keywords))
        return made

    def instantiate(self, call: Call) -> Value:
        cls: Class = call.callee.data
        if special := data_classes.instead_of_an_object(cls, call):
            return special
        me = Value(Instance(self.journal, cls))
        if not cls.opaque:
            self.initialise(me, call)
            return me
        hooks = [each for name in (*_OPAQUE_WITH, "__init__") if (each := cls.find(name)).data is not ABSENT]
        self.spoil((*hooks, *call.inputs), call.at, call.scope)
        return unknown(call.at, holds=(me, *call.inputs))

    def initialise(self, me: Value, call: Call, after: Class | None = None) -> None:
        """Call the next __init__ among its classes."""
        order = me.data.cls.order
        for each in order[order.index(after) + 1 :] if after in order else order:
            if not isinstance(each, Class):
                self._initialise_outside(me, call.passed_to(Value(each)))
                return
            if (own := each.scope.get("__init__")).data is ABSENT:
                continue
            whole = call.passed_to(own.data.function if isinstance(own.data, Descriptor) else own, me)
            if isinstance(own.data, Function) and len(order) > len(me.data.cls.mro):
                whole = self.host.before_init(whole, parameters(own.data))
            self.call(whole)
            return

    def _initialise_outside(self, me: Value, call: Call) -> None:
        if call.path.endswith(("Error", "Exception", "Warning")):
            return
        call.instance = me
        made = self.host.call(call) or self.unfollowed(call)
        me.data.base = made
        if not native_of(made):
            containers.blur(self, me.data.attributes, derived(call.at, made), call.at, *call.inputs)

    def initialise_by_name(self, call: Call) -> Value:
        rest = call.passed_to(Value(Library(call.path.removesuffix(".__init__"))))
        rest.args = call.args[1:]
        self._initialise_outside(call.args[0], rest)
        return Value(None)


def _adopt(value: Value, cls: Class, depth: int = 4) -> None:
    """Tell a method its class, also through a decorator's closure."""
    if isinstance(data := value.data, Descriptor):
        for each in filter(None, (data.function, data.setter)):
            _adopt(each, cls, depth)
    elif isinstance(data, Function) and data.owner is None and depth:
        if data.node in cls.node.body or data.scope is cls.scope.parent:
            data.owner = cls
        elif data.scope.kind == "call":
            for each in data.scope.slots.values():
                _adopt(each, cls, depth - 1)


def _linearised(parents: list[Any]) -> list[Any]:
    """Python's order for the bases."""
    known = [
        each if isinstance(each, Class | Library) else Unknown("is a class that cannot be seen") for each in parents
    ]
    lines = [*(each.order.copy() if isinstance(each, Class) else [each] for each in known), known]
    order = []
    while lines := [line for line in lines if line]:
        heads = (line[0] for line in lines if not any(line[0] in other[1:] for other in lines))
        order.append(head := next(heads, lines[0][0]))
        lines = [[each for each in line if each != head] for line in lines]
    return order
