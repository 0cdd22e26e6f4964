"""Runs `class` statements, and creates instances."""

from __future__ import annotations

import ast
from typing import TYPE_CHECKING, Any

from dagwhen.engine.interpreter import containers
from dagwhen.engine.interpreter.calls import parameters
from dagwhen.engine.interpreter.host import Call
from dagwhen.engine.interpreter.library import data_classes
from dagwhen.engine.interpreter.mutables import DictValue, Scope
from dagwhen.engine.interpreter.objects import (
    ClassValue,
    DescriptorValue,
    FunctionValue,
    InstanceValue,
    modelled_object,
)
from dagwhen.engine.interpreter.syntax import local_names
from dagwhen.engine.interpreter.values import (
    ABSENT,
    ExternalName,
    SourceNode,
    Unknown,
    Value,
    assumptions_of,
    unknown,
    unknown_from,
)

if TYPE_CHECKING:
    from dagwhen.engine.interpreter.interpreter import Interpreter

_IGNORED_BASES = {"builtins.object", "abc.ABC", "typing.Generic", "typing.Protocol"}
_OPAQUE_METHODS = ("__new__", "__getattribute__", "__setattr__")


class Classes:
    """The part of the interpreter that creates classes and their instances."""

    def __init__(self, interpreter: Interpreter) -> None:
        self.interpreter = interpreter

    def make_class(self, node: ast.ClassDef, scope: Scope) -> Value:
        at = SourceNode(node, scope.file)
        bases = self.interpreter.expressions.evaluate_items(node.bases, scope).items
        keywords = {each.arg or "": self.interpreter.expressions.evaluate(each.value, scope) for each in node.keywords}
        cls = ClassValue(node, Scope(self.interpreter.undo_log, scope.file, scope.enclosing, "class"))
        cls.scope.local_names = () if scope.enclosing is scope.top else local_names(node)
        self.interpreter.statements.run(node.body, cls.scope)
        parents = [each.data for each in bases if getattr(each.data, "path", "") not in _IGNORED_BASES]
        cls.all_bases = [cls, *_method_resolution_order(parents)]
        cls.mro = [each for each in cls.all_bases if isinstance(each, ClassValue)]
        for value in cls.scope.entries.values():
            _set_owner(value, cls)
        cls.is_opaque = any(each.is_opaque for each in cls.mro) or not all(map(cls.scope.lacks, _OPAQUE_METHODS))
        cls.is_tuple = any(each.is_tuple for each in cls.mro)
        created = Value(cls, assumptions_of(bases))
        call = Call(self.interpreter, created, (), DictValue(self.interpreter.undo_log), at, scope)
        data_classes.apply_metaclass(cls, call)
        if (meta := keywords.pop("metaclass", None)) and meta.data != ExternalName("abc.ABCMeta"):
            cls.is_opaque = True
            containers.invalidate(self.interpreter, cls.scope, unknown(at, "has a metaclass"), at)
            if isinstance(meta.data, ClassValue):
                self.interpreter.escapes.escape(meta.data.scope.entries.values(), at, scope)
        if isinstance((hook := cls.find("__init_subclass__", cls)).data, FunctionValue | DescriptorValue):
            function = hook.data.function if isinstance(hook.data, DescriptorValue) else hook
            self.interpreter.calls.invoke(call.nested(function, [created], keywords))
        return created

    def instantiate(self, call: Call) -> Value:
        cls: ClassValue = call.callee.data
        if special := data_classes.special_instantiation(cls, call):
            return special
        instance = Value(InstanceValue(self.interpreter.undo_log, cls))
        if not cls.is_opaque:
            self.initialise(instance, call)
            return instance
        hooks = [each for name in (*_OPAQUE_METHODS, "__init__") if (each := cls.find(name)).data is not ABSENT]
        self.interpreter.escapes.escape((*hooks, *call.inputs), call.at, call.scope)
        return unknown(call.at, may_contain=(instance, *call.inputs))

    def initialise(self, instance: Value, call: Call, after: ClassValue | None = None) -> None:
        """Call the next `__init__` in the method resolution order."""
        order = instance.data.cls.all_bases
        for each in order[order.index(after) + 1 :] if after in order else order:
            if not isinstance(each, ClassValue):
                self._initialise_external(instance, call.forwarded_to(Value(each)))
                return
            if (own := each.scope.get("__init__")).data is ABSENT:
                continue
            whole = call.forwarded_to(own.data.function if isinstance(own.data, DescriptorValue) else own, instance)
            if isinstance(own.data, FunctionValue) and len(order) > len(instance.data.cls.mro):
                whole = self.interpreter.host.before_init(whole, parameters(own.data))
            self.interpreter.calls.invoke(whole)
            return

    def _initialise_external(self, instance: Value, call: Call) -> None:
        if call.path.endswith(("Error", "Exception", "Warning")):
            return
        call.instance = instance
        created = self.interpreter.host.call(call) or self.interpreter.calls.unmodelled(call)
        instance.data.base = created
        if not modelled_object(created):
            containers.invalidate(
                self.interpreter, instance.data.attributes, unknown_from(call.at, created), call.at, *call.inputs
            )

    def initialise_external_base(self, call: Call) -> Value:
        rest = call.forwarded_to(Value(ExternalName(call.path.removesuffix(".__init__"))))
        rest.args = call.args[1:]
        self._initialise_external(call.args[0], rest)
        return Value(None)


def _set_owner(value: Value, cls: ClassValue, depth: int = 4) -> None:
    """Record which class a method belongs to, looking through decorators' closures."""
    if isinstance(data := value.data, DescriptorValue):
        for each in filter(None, (data.function, data.setter)):
            _set_owner(each, cls, depth)
    elif isinstance(data, FunctionValue) and data.owner is None and depth:
        if data.node in cls.node.body or data.scope is cls.scope.parent:
            data.owner = cls
        elif data.scope.kind == "call":
            for each in data.scope.entries.values():
                _set_owner(each, cls, depth - 1)


def _method_resolution_order(parents: list[Any]) -> list[Any]:
    """Python's C3 linearisation of the bases."""
    known = [
        each if isinstance(each, ClassValue | ExternalName) else Unknown("is a class that cannot be seen")
        for each in parents
    ]
    lines = [*(each.all_bases.copy() if isinstance(each, ClassValue) else [each] for each in known), known]
    order = []
    while lines := [line for line in lines if line]:
        heads = (line[0] for line in lines if not any(line[0] in other[1:] for other in lines))
        order.append(head := next(heads, lines[0][0]))
        lines = [[each for each in line if each != head] for line in lines]
    return order
