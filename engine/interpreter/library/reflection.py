"""The built-in functions that look at objects, classes and names."""

import ast
import datetime as dt
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import PurePosixPath

from dagwhen.engine.interpreter import containers
from dagwhen.engine.interpreter.host import Call, Machine, Method, Native
from dagwhen.engine.interpreter.library.safe_calls import PLAIN
from dagwhen.engine.interpreter.moving_dates import Moving
from dagwhen.engine.interpreter.objects import (
    Class,
    Descriptor,
    Function,
    Instance,
    Member,
    Module,
    Partial,
    Super,
    contents,
    method,
    native_of,
    truth,
)
from dagwhen.engine.interpreter.operators import text_of
from dagwhen.engine.interpreter.stores import Dict, List, Scope
from dagwhen.engine.interpreter.values import ABSENT, FALSE, NONE, Spot, Value, derived, guesses_of, unknown

_TYPES: dict[str, type] = {
    **{f"builtins.{each.__name__}": each for each in (str, int, float, bool, bytes, list, tuple, dict, set)},
    **{f"datetime.{each.__name__}": each for each in (dt.datetime, dt.date, dt.timedelta)},
}


@dataclass(eq=False)
class ModuleName(Native):
    """__name__, which depends on how the module is found."""

    module: Module
    is_imported: bool  # Airflow makes up the name of a DAG's own file.

    def attribute(self, machine: Machine, name: str, at: Spot) -> Value | None:
        return method(self._parts) if self.is_imported and name in ("split", "rsplit", "rpartition") else None

    def _parts(self, call: Call) -> Value | None:
        if [each.data for each in call.inputs] != ["."]:
            return None
        return Value(_DottedName(Value(PurePosixPath(self.module.scope.file.removesuffix("/__init__.py")).stem)))

    def operate(self, machine: Machine, operator: ast.AST, left: Value, right: Value, at: Spot) -> Value | None:
        return FALSE if isinstance(operator, ast.Eq) and "__main__" in (left.data, right.data) else None


@dataclass(eq=False)
class _DottedName(Native):
    """Only the last part is the same however the module is found."""

    last: Value

    def item(self, machine: Machine, key: Value, at: Spot) -> Value | None:
        return self.last.given(key.guesses) if key.data == -1 else None

    def escape(self, machine: Machine, at: Spot) -> None:
        self.last = unknown(at, "may change it")


def _module_of(call: Call) -> Value | None:
    defined = call.argument(0, "object")
    name = defined.data.scope.top.get("__name__").data if isinstance(defined.data, Class | Function) else None
    return Value(name.module, defined.guesses) if isinstance(name, ModuleName) else None


def _python_type(data: object) -> type | None:
    if isinstance(data, List):
        return None if data.doubt else set if data.is_set else list
    if isinstance(data, Member) and data.cls.mixin:
        return data.cls.mixin
    if isinstance(data, Instance):
        return tuple if data.cls.is_tuple else None if data.cls.outside_bases else object
    if isinstance(data, Function | Partial | Class):
        return object
    data = data.moment if isinstance(data, Moving) else data
    return dict if type(data) in (Dict, Scope) else type(data) if isinstance(data, (*PLAIN, tuple)) else None


def _is_one(value: Value, kind: object) -> bool | None:
    if type(kind) is tuple:
        verdicts = [_is_one(value, each.data) for each in kind]
        return True if any(verdicts) else None if None in verdicts else False
    if isinstance(kind, Class) and value.known and not kind.opaque:
        return isinstance(value.data, Instance) and kind in value.data.cls.mro
    own, wanted = _python_type(value.data), _TYPES.get(getattr(kind, "path", ""))
    return issubclass(own, wanted) if own and wanted else None


def _isinstance(call: Call) -> Value:
    verdict = _is_one(call.argument(0), call.argument(1).data)
    return derived(call.at, *call.args, aliased=False) if verdict is None else Value(verdict, guesses_of(call.args))


def _callable(call: Call) -> Value:
    data = (value := call.argument(0)).data
    if isinstance(data, (Function, Partial, Class, Method, List, Dict, *PLAIN)):
        return Value(isinstance(data, Function | Partial | Class | Method), value.guesses)
    return derived(call.at, value, aliased=False)


def _type(call: Call) -> Value | None:
    if len(call.args) != 1:
        return None
    value = call.args[0]
    return Value(value.data.cls, value.guesses) if isinstance(value.data, Instance) else derived(call.at, value)


def _bool(call: Call) -> Value:
    verdict, value = truth(call.argument(0, default=FALSE))
    return derived(call.at, value, aliased=False) if verdict is None else Value(verdict, value.guesses)


def _getattr(call: Call) -> Value:
    owner, name, default = call.argument(0), call.argument(1), call.argument(2)
    if not isinstance(name.data, str):
        cls = owner.data.cls if isinstance(owner.data, Instance) else owner.data
        scopes = (
            [each.scope for each in cls.mro]
            if isinstance(cls, Class)
            else [cls.scope]
            if isinstance(cls, Module)
            else []
        )
        return derived(call.at, name, owner, default, *(each for scope in scopes for each in contents(Value(scope))))
    found = call.machine.attribute(owner, name.data, call.at, call.scope).given(name.guesses)
    if call.name == "hasattr":
        if (native := native_of(owner)) and name.data in native.surely_has:
            return Value(True, found.guesses)
        sure = found.known and not isinstance(found.data, Method)
        return Value(found.data is not ABSENT, found.guesses) if sure else derived(call.at, found, aliased=False)
    if found.data is not ABSENT:
        return found if found.known or default.data is ABSENT else derived(call.at, found, default)
    return (
        call.machine.fail(AttributeError, call.at, found.guesses)
        if default.data is ABSENT
        else default.given(found.guesses)
    )


def _setattr(call: Call) -> Value | None:
    if len(call.args) != 3:
        return None
    owner, name, value = call.args
    known_name = name.data if isinstance(name.data, str) else None
    call.machine.set_attribute(owner, known_name, value.given(name.guesses), call.at, call.scope)
    return NONE


def _delattr(call: Call) -> Value | None:
    return _setattr(call.to(call.callee, [*call.args, unknown(call.at, "deletes it")]))


def _vars(call: Call) -> Value | None:
    if not call.args:
        scope = call.scope
        return Value(containers.copy_of(call.machine, scope) if scope.kind == "call" else scope)
    data = call.args[0].data
    return (
        Value(data.attributes if isinstance(data, Instance) else data.scope)
        if isinstance(data, Instance | Module | Class)
        else None
    )


def _super(call: Call) -> Value:
    frame = call.scope.frame
    after, me = (call.args[0].data, call.args[1]) if len(call.args) == 2 else (None, NONE)
    if frame and not call.args:
        after, me = frame.function.owner, frame.first_argument
    return Value(Super(after, me)) if isinstance(after, Class) else derived(call.at, me)


def _descriptor(call: Call) -> Value:
    setter = call.argument(1, "fset")
    return Value(Descriptor(call.name, call.argument(0, "fget"), None if setter.data is ABSENT else setter))


def _run_text(call: Call) -> None:
    """exec and eval can reach every name."""
    scope: Scope | None = call.scope
    while scope:
        reached = [each for each in scope.slots.values() if isinstance(each.data, List | Dict | Instance)]
        call.machine.spoil((*reached, Value(scope)), call.at, call.scope)
        scope = scope.parent


def _import_module(call: Call) -> Value | None:
    name = call.argument(0, "name")
    if isinstance(name.data, str) and all(map(str.isidentifier, name.data.split("."))):
        return call.machine.import_path(name.data, call).given(name.guesses)
    return None


MODELS: dict[str, Callable[[Call], Value | None]] = {
    **dict.fromkeys(("builtins.getattr", "builtins.hasattr"), _getattr),
    **dict.fromkeys(("builtins.setattr", "builtins.object.__setattr__"), _setattr),
    **dict.fromkeys(("builtins.vars", "builtins.locals"), _vars),
    **dict.fromkeys(("builtins.exec", "builtins.eval"), _run_text),
    **dict.fromkeys((f"builtins.{name}" for name in ("staticmethod", "classmethod", "property")), _descriptor),
    "functools.cached_property": _descriptor,
    "builtins.bool": _bool,
    "builtins.callable": _callable,
    "builtins.delattr": _delattr,
    "builtins.globals": lambda call: Value(call.scope.top),
    "builtins.isinstance": _isinstance,
    "builtins.object": lambda _: Value(Native()),
    "builtins.str": lambda call: text_of(call, call.argument(0, default=Value(""))) if len(call.inputs) < 2 else None,
    "builtins.super": _super,
    "builtins.type": _type,
    "importlib.import_module": _import_module,
    "inspect.getmodule": _module_of,
    "typing.cast": lambda call: call.argument(1, "val"),
}
