"""Models of the built-in functions that inspect objects, classes and names."""

from __future__ import annotations

import ast
import datetime as dt
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from dagwhen.engine.interpreter import containers
from dagwhen.engine.interpreter.host import Call, ModelledFunction, ModelledObject
from dagwhen.engine.interpreter.library.safe_calls import PLAIN_TYPES
from dagwhen.engine.interpreter.moving_dates import MovingDate
from dagwhen.engine.interpreter.mutables import DictValue, ListValue, Scope
from dagwhen.engine.interpreter.objects import (
    ClassValue,
    DescriptorValue,
    EnumMember,
    FunctionValue,
    InstanceValue,
    ModuleValue,
    PartialValue,
    SuperProxy,
    contents,
    modelled_function,
    modelled_object,
    truth,
)
from dagwhen.engine.interpreter.operators import to_text
from dagwhen.engine.interpreter.values import (
    ABSENT,
    FALSE,
    NONE,
    SourceNode,
    Value,
    assumptions_of,
    unknown,
    unknown_from,
)

if TYPE_CHECKING:
    from dagwhen.engine.interpreter.interpreter import Interpreter

_TYPES: dict[str, type] = {
    **{f"builtins.{each.__name__}": each for each in (str, int, float, bool, bytes, list, tuple, dict, set)},
    **{f"datetime.{each.__name__}": each for each in (dt.datetime, dt.date, dt.timedelta)},
}


@dataclass(eq=False)
class ModuleName(ModelledObject):
    """`__name__`, whose value depends on how the module was found."""

    module: ModuleValue
    is_imported: bool  # False for the DAG file itself, whose module name Airflow generates.

    def attribute(self, interpreter: Interpreter, name: str, at: SourceNode) -> Value | None:
        return (
            modelled_function(self._parts) if self.is_imported and name in ("split", "rsplit", "rpartition") else None
        )

    def _parts(self, call: Call) -> Value | None:
        if [each.data for each in call.inputs] != ["."]:
            return None
        return Value(_DottedName(Value(PurePosixPath(self.module.scope.file.removesuffix("/__init__.py")).stem)))

    def operate(
        self, interpreter: Interpreter, operator: ast.AST, left: Value, right: Value, at: SourceNode
    ) -> Value | None:
        return FALSE if isinstance(operator, ast.Eq) and "__main__" in (left.data, right.data) else None


@dataclass(eq=False)
class _DottedName(ModelledObject):
    """`__name__.split(".")`. Only its last part is independent of how the module was found."""

    last: Value

    def item(self, interpreter: Interpreter, key: Value, at: SourceNode) -> Value | None:
        return self.last.assuming(key.assumptions) if key.data == -1 else None

    def escape(self, interpreter: Interpreter, at: SourceNode) -> None:
        self.last = unknown(at, "may change it")


def _getmodule(call: Call) -> Value | None:
    defined = call.argument(0, "object")
    name = defined.data.scope.top.get("__name__").data if isinstance(defined.data, ClassValue | FunctionValue) else None
    return Value(name.module, defined.assumptions) if isinstance(name, ModuleName) else None


def _python_type(data: object) -> type | None:
    if isinstance(data, ListValue):
        return None if data.uncertainty else set if data.is_set else list
    if isinstance(data, EnumMember) and data.cls.mixin:
        return data.cls.mixin
    if isinstance(data, InstanceValue):
        return tuple if data.cls.is_tuple else None if data.cls.external_bases else object
    if isinstance(data, FunctionValue | PartialValue | ClassValue):
        return object
    data = data.moment if isinstance(data, MovingDate) else data
    return dict if type(data) in (DictValue, Scope) else type(data) if isinstance(data, (*PLAIN_TYPES, tuple)) else None


def _is_instance(value: Value, kind: object) -> bool | None:
    if type(kind) is tuple:
        verdicts = [_is_instance(value, each.data) for each in kind]
        return True if any(verdicts) else None if None in verdicts else False
    if isinstance(kind, ClassValue) and value.known and not kind.is_opaque:
        return isinstance(value.data, InstanceValue) and kind in value.data.cls.mro
    own, wanted = _python_type(value.data), _TYPES.get(getattr(kind, "path", ""))
    return issubclass(own, wanted) if own and wanted else None


def _isinstance(call: Call) -> Value:
    verdict = _is_instance(call.argument(0), call.argument(1).data)
    return (
        unknown_from(call.at, *call.args, aliased=False)
        if verdict is None
        else Value(verdict, assumptions_of(call.args))
    )


def _callable(call: Call) -> Value:
    data = (value := call.argument(0)).data
    if isinstance(
        data, (FunctionValue, PartialValue, ClassValue, ModelledFunction, ListValue, DictValue, *PLAIN_TYPES)
    ):
        return Value(isinstance(data, FunctionValue | PartialValue | ClassValue | ModelledFunction), value.assumptions)
    return unknown_from(call.at, value, aliased=False)


def _type(call: Call) -> Value | None:
    if len(call.args) != 1:
        return None
    value = call.args[0]
    return (
        Value(value.data.cls, value.assumptions)
        if isinstance(value.data, InstanceValue)
        else unknown_from(call.at, value)
    )


def _bool(call: Call) -> Value:
    verdict, value = truth(call.argument(0, default=FALSE))
    return unknown_from(call.at, value, aliased=False) if verdict is None else Value(verdict, value.assumptions)


def _getattr(call: Call) -> Value:
    owner, name, default = call.argument(0), call.argument(1), call.argument(2)
    if not isinstance(name.data, str):
        cls = owner.data.cls if isinstance(owner.data, InstanceValue) else owner.data
        scopes = (
            [each.scope for each in cls.mro]
            if isinstance(cls, ClassValue)
            else [cls.scope]
            if isinstance(cls, ModuleValue)
            else []
        )
        return unknown_from(
            call.at, name, owner, default, *(each for scope in scopes for each in contents(Value(scope)))
        )
    found = call.interpreter.attributes.get(owner, name.data, call.at, call.scope).assuming(name.assumptions)
    if call.name == "hasattr":
        if (modelled := modelled_object(owner)) and name.data in modelled.known_attributes:
            return Value(True, found.assumptions)
        sure = found.known and not isinstance(found.data, ModelledFunction)
        return (
            Value(found.data is not ABSENT, found.assumptions) if sure else unknown_from(call.at, found, aliased=False)
        )
    if found.data is not ABSENT:
        return found if found.known or default.data is ABSENT else unknown_from(call.at, found, default)
    return (
        call.interpreter.fail(AttributeError, call.at, found.assumptions)
        if default.data is ABSENT
        else default.assuming(found.assumptions)
    )


def _setattr(call: Call) -> Value | None:
    if len(call.args) != 3:
        return None
    owner, name, value = call.args
    known_name = name.data if isinstance(name.data, str) else None
    call.interpreter.attributes.set(owner, known_name, value.assuming(name.assumptions), call.at, call.scope)
    return NONE


def _delattr(call: Call) -> Value | None:
    return _setattr(call.nested(call.callee, [*call.args, unknown(call.at, "deletes it")]))


def _vars(call: Call) -> Value | None:
    if not call.args:
        scope = call.scope
        return Value(containers.copy_of(call.interpreter, scope) if scope.kind == "call" else scope)
    data = call.args[0].data
    return (
        Value(data.attributes if isinstance(data, InstanceValue) else data.scope)
        if isinstance(data, InstanceValue | ModuleValue | ClassValue)
        else None
    )


def _super(call: Call) -> Value:
    frame = call.scope.frame
    after, instance = (call.args[0].data, call.args[1]) if len(call.args) == 2 else (None, NONE)
    if frame and not call.args:
        after, instance = frame.function.owner, frame.first_argument
    return Value(SuperProxy(after, instance)) if isinstance(after, ClassValue) else unknown_from(call.at, instance)


def _descriptor(call: Call) -> Value:
    setter = call.argument(1, "fset")
    return Value(DescriptorValue(call.name, call.argument(0, "fget"), None if setter.data is ABSENT else setter))


def _exec_or_eval(call: Call) -> None:
    """exec and eval can change every name in scope."""
    scope: Scope | None = call.scope
    while scope:
        reached = [
            each for each in scope.entries.values() if isinstance(each.data, ListValue | DictValue | InstanceValue)
        ]
        call.interpreter.escapes.escape((*reached, Value(scope)), call.at, call.scope)
        scope = scope.parent


def _import_module(call: Call) -> Value | None:
    name = call.argument(0, "name")
    if isinstance(name.data, str) and all(map(str.isidentifier, name.data.split("."))):
        return call.interpreter.imports.import_path(name.data, call).assuming(name.assumptions)
    return None


MODELS: dict[str, Callable[[Call], Value | None]] = {
    **dict.fromkeys(("builtins.getattr", "builtins.hasattr"), _getattr),
    **dict.fromkeys(("builtins.setattr", "builtins.object.__setattr__"), _setattr),
    **dict.fromkeys(("builtins.vars", "builtins.locals"), _vars),
    **dict.fromkeys(("builtins.exec", "builtins.eval"), _exec_or_eval),
    **dict.fromkeys((f"builtins.{name}" for name in ("staticmethod", "classmethod", "property")), _descriptor),
    "functools.cached_property": _descriptor,
    "builtins.bool": _bool,
    "builtins.callable": _callable,
    "builtins.delattr": _delattr,
    "builtins.globals": lambda call: Value(call.scope.top),
    "builtins.isinstance": _isinstance,
    "builtins.object": lambda _: Value(ModelledObject()),
    "builtins.str": lambda call: to_text(call, call.argument(0, default=Value(""))) if len(call.inputs) < 2 else None,
    "builtins.super": _super,
    "builtins.type": _type,
    "importlib.import_module": _import_module,
    "inspect.getmodule": _getmodule,
    "typing.cast": lambda call: call.argument(1, "val"),
}
