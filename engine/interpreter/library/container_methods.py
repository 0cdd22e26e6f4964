"""Models of the methods of dicts, lists and sets. Calling any other method invalidates the container."""

from __future__ import annotations

import ast
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from dagwhen.engine.interpreter import containers
from dagwhen.engine.interpreter.host import Call, Visitor
from dagwhen.engine.interpreter.library.safe_calls import NotConstant, key_of, unwrap
from dagwhen.engine.interpreter.merging import BranchCondition, merge_values
from dagwhen.engine.interpreter.mutables import ANY_KEY, DictValue, ListValue
from dagwhen.engine.interpreter.objects import LazyIterable, truth
from dagwhen.engine.interpreter.values import (
    ABSENT,
    FALSE,
    NONE,
    ExternalName,
    SourceNode,
    Value,
    assumptions_of,
    combined_assumptions,
    unknown_from,
)

if TYPE_CHECKING:
    from dagwhen.engine.interpreter.interpreter import Interpreter

Model = Callable[[Value, Call], Value | None]


def visit_entries(
    interpreter: Interpreter, owner: Value, visit: Callable[[Value, Value], object], at: SourceNode
) -> None:
    store: DictValue = owner.data
    assumptions = combined_assumptions(owner.assumptions, store.assumptions)
    keys = [(containers.key_value(key), key) for key in store.entries]

    def in_order() -> None:
        for key, name in keys:
            visit(key.assuming(assumptions), store.get(name).assuming(assumptions))

    def in_any_order() -> None:
        assert uncertainty
        for name, value in (*store.entries.items(), *uncertain):
            key = uncertainty if name is ANY_KEY else containers.key_value(name)
            value = value if name in store.entries else value.data.if_present or value
            interpreter.branches.fork(BranchCondition(at, uncertainty, strict=True), partial(visit, key, value))

    if uncertainty := store.uncertainty:
        uncertain = [
            (name, maybe_value) for name, maybe_value in store.uncertain.items() if maybe_value.data is not ABSENT
        ]
        interpreter.branches.repeat(BranchCondition(at, uncertainty), in_any_order)
    else:
        interpreter.branches.under_assumptions(
            combined_assumptions(assumptions, assumptions_of(store.uncertain.values())), at, in_order
        )


def _view(pick: Callable[[Value, Value], Value]) -> Model:
    def model(owner: Value, call: Call) -> Value:
        def produce(interpreter: Interpreter, visit: Visitor) -> None:
            visit_entries(interpreter, owner, lambda key, value: visit(pick(key, value)), call.at)

        return Value(LazyIterable(call.interpreter.undo_log, produce, owner, is_view=True))

    return model


def _get(owner: Value, call: Call) -> Value:
    key, default = call.argument(0), call.argument(1, default=NONE)
    found = containers.look_up(owner, key, call.at)
    if found.data is ABSENT:
        return containers.prefer_production_value(default.assuming(found.assumptions), owner, key, call.at)
    if _has_key(owner.data, key):
        return containers.prefer_production_value(found, owner, key, call.at)
    if key.known or owner.data.uncertain:
        return unknown_from(call.at, found, default)
    return merge_values(found, default, BranchCondition(call.at, key))


def _has_key(store: DictValue, key: Value) -> bool:
    try:
        return key_of(key) in store.entries
    except NotConstant:
        return False


def _pop_key(owner: Value, call: Call) -> Value:
    key = call.argument(0)
    found = _get(owner, call) if len(call.args) > 1 else containers.get_item(call.interpreter, owner, key, call.at)
    containers.remove(call.interpreter, owner.data, key.assuming(owner.assumptions), call.at)
    return found


def _setdefault(owner: Value, call: Call) -> Value:
    found = _get(owner, call)
    containers.put(call.interpreter, owner.data, call.argument(0), found, call.at)
    return found


def update_from_arguments(owner: Value, call: Call) -> Value:
    for other in (*call.args[:1], Value(call.kwargs)):
        containers.update(call.interpreter, owner.data, other.assuming(owner.assumptions), call.at, call.scope)
    return NONE


def _copy(owner: Value, call: Call) -> Value:
    return Value(containers.copy_of(call.interpreter, owner.data), owner.assumptions)


def _clear(owner: Value, call: Call) -> Value:
    call.interpreter.before_change(store := owner.data)
    store.restore((ListValue if isinstance(store, ListValue) else DictValue)(call.interpreter.undo_log).state())
    store.assumptions = owner.assumptions
    return NONE


def _list_to_change(owner: Value, call: Call, *causes: Value) -> ListValue:
    store: ListValue = owner.data
    call.interpreter.before_change(store)
    store.assumptions = combined_assumptions(store.assumptions, assumptions_of((owner, *causes)))
    return store


def _append(owner: Value, call: Call) -> Value:
    _list_to_change(owner, call).items.append(call.argument(0))
    return NONE


def _add(owner: Value, call: Call) -> Value:
    containers.add(call.interpreter, _list_to_change(owner, call), call.argument(0), call.at)
    return NONE


def _extend(owner: Value, call: Call) -> Value:
    for each in call.args:
        members = call.interpreter.loops.collect(each, call.at, call.scope)
        containers.extend(call.interpreter, _list_to_change(owner, call), members, call.at)
    return NONE


def _set_operation(operator: ast.AST) -> Model:
    def model(owner: Value, call: Call) -> Value:
        result = _copy(owner, call)
        for each in call.args:
            other = call.nested(Value(ExternalName("builtins.set")), [each]).run()
            result = call.interpreter.operators.binary(operator, result, other, call.at, call.scope)
        return result

    return model


def _insert(owner: Value, call: Call) -> Value | None:
    if not isinstance((index := call.argument(0)).data, int) or abs(index.data) > 10**9:
        return None
    _list_to_change(owner, call, index).items.insert(index.data, call.argument(1))
    return NONE


def _pop(owner: Value, call: Call) -> Value | None:
    index = call.argument(0, default=Value(-1))
    if owner.data.uncertainty or not isinstance(index.data, int):
        return None
    found = containers.get_item(call.interpreter, owner, index, call.at)
    if -owner.data.size <= index.data < owner.data.size:
        del _list_to_change(owner, call, index).items[index.data]
    return found


def _index(owner: Value, call: Call) -> Value:
    assumptions = containers.shape_assumptions(owner)
    if (items := containers.known_items(owner)) is None or len(call.args) != 1:
        return containers.unknown_item(owner, call.at)
    for index, item in enumerate(items):
        matches = containers.equal(call.interpreter, item, call.args[0], call.at)
        assumptions = combined_assumptions(assumptions, matches.assumptions)
        if matches.data is not False:
            return Value(index, assumptions) if matches.known else matches
    return call.interpreter.fail(ValueError, call.at, assumptions)


def _remove(owner: Value, call: Call) -> Value | None:
    if not isinstance((index := _index(owner, call)).data, int):
        return None
    del _list_to_change(owner, call, index).items[index.data]
    return NONE


def _reverse(owner: Value, call: Call) -> Value:
    _list_to_change(owner, call).items.reverse()
    return NONE


def sort(owner: Value, call: Call) -> Value:
    """Sort in place, using the call's `key` and `reverse`."""
    key, (backwards, reverse) = call.argument(None, "key", NONE), truth(call.argument(None, "reverse", FALSE))
    items = owner.data.items.copy()
    keys = items if key.data is None else [call.nested(key, [each]).run() for each in items]
    store, seen = _list_to_change(owner, call, reverse), list[Value]()
    call.interpreter.spend(len(items))
    try:
        if backwards is None:
            raise NotConstant
        plain = [unwrap(each, seen) for each in keys]
        store.items = [items[at] for at in sorted(range(len(items)), key=plain.__getitem__, reverse=backwards)]
        store.assumptions = combined_assumptions(store.assumptions, assumptions_of(seen))
    except (NotConstant, TypeError):
        store.uncertainty = store.uncertainty or unknown_from(call.at, reverse, *keys, aliased=False)
    return NONE


DICT_METHODS: dict[str, Model] = {
    "get": _get,
    "pop": _pop_key,
    "setdefault": _setdefault,
    "update": update_from_arguments,
    "copy": _copy,
    "clear": _clear,
    "keys": _view(lambda key, _: key),
    "values": _view(lambda _, value: value),
    "items": _view(lambda key, value: Value((key, value))),
}
LIST_METHODS: dict[str, Model] = {
    "append": _append,
    "extend": _extend,
    "insert": _insert,
    "pop": _pop,
    "remove": _remove,
    "reverse": _reverse,
    "sort": sort,
    "index": _index,
    "copy": _copy,
    "clear": _clear,
}
SET_METHODS: dict[str, Model] = {
    "add": _add,
    "update": _extend,
    "copy": _copy,
    "clear": _clear,
    "union": _set_operation(ast.BitOr()),
    "intersection": _set_operation(ast.BitAnd()),
    "difference": _set_operation(ast.Sub()),
}
MUTATING_METHODS = frozenset(
    {"add", "append", "clear", "extend", "insert", "pop", "remove", "reverse", "setdefault", "sort", "update"}
)
