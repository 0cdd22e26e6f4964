"""The methods of dicts, lists and sets. One that is not here makes its owner unknown."""

import ast
from collections.abc import Callable
from functools import partial

from dagwhen.engine.interpreter import containers
from dagwhen.engine.interpreter.host import Call, Machine, Visit
from dagwhen.engine.interpreter.library.safe_calls import NotPlain, key_of, unwrap
from dagwhen.engine.interpreter.merging import Choice, either
from dagwhen.engine.interpreter.objects import Lazy, truth
from dagwhen.engine.interpreter.stores import ANY_KEY, Dict, List
from dagwhen.engine.interpreter.values import ABSENT, FALSE, NONE, Library, Spot, Value, derived, guesses_of, joined

Model = Callable[[Value, Call], Value | None]


def visit_entries(machine: Machine, owner: Value, visit: Callable[[Value, Value], object], at: Spot) -> None:
    store: Dict = owner.data
    guesses = joined(owner.guesses, store.guesses)
    entries = [(containers.key_value(key), key) for key in store.slots]

    def surely() -> None:
        for key, name in entries:
            visit(key.given(guesses), store.get(name).given(guesses))

    def in_any_order() -> None:
        assert doubt
        for name, value in (*store.slots.items(), *gaps):
            key = doubt if name is ANY_KEY else containers.key_value(name)
            value = value if name in store.slots else value.data.if_present or value
            machine.fork(Choice(at, doubt, firm=True), partial(visit, key, value))

    if doubt := store.doubt:
        gaps = [(name, gap) for name, gap in store.gaps.items() if gap.data is not ABSENT]
        machine.repeat(Choice(at, doubt), in_any_order)
    else:
        machine.resting_on(joined(guesses, guesses_of(store.gaps.values())), at, surely)


def _view(pick: Callable[[Value, Value], Value]) -> Model:
    def model(owner: Value, call: Call) -> Value:
        def produce(machine: Machine, visit: Visit) -> None:
            visit_entries(machine, owner, lambda key, value: visit(pick(key, value)), call.at)

        return Value(Lazy(call.machine.journal, produce, owner, is_view=True))

    return model


def _get(owner: Value, call: Call) -> Value:
    key, default = call.argument(0), call.argument(1, default=NONE)
    found = containers.look_up(owner, key, call.at)
    if found.data is ABSENT:
        return default.given(found.guesses)
    if _surely_has(owner.data, key):
        return found
    if key.known or owner.data.gaps:
        return derived(call.at, found, default)
    return either(found, default, Choice(call.at, key))


def _surely_has(store: Dict, key: Value) -> bool:
    try:
        return key_of(key) in store.slots
    except NotPlain:
        return False


def _pop_key(owner: Value, call: Call) -> Value:
    key = call.argument(0)
    found = _get(owner, call) if len(call.args) > 1 else containers.get_item(call.machine, owner, key, call.at)
    containers.remove(call.machine, owner.data, key.given(owner.guesses), call.at)
    return found


def _setdefault(owner: Value, call: Call) -> Value:
    found = _get(owner, call)
    containers.put(call.machine, owner.data, call.argument(0), found, call.at)
    return found


def update_with(owner: Value, call: Call) -> Value:
    for other in (*call.args[:1], Value(call.kwargs)):
        containers.update(call.machine, owner.data, other.given(owner.guesses), call.at, call.scope)
    return NONE


def _copy(owner: Value, call: Call) -> Value:
    return Value(containers.copy_of(call.machine, owner.data), owner.guesses)


def _clear(owner: Value, call: Call) -> Value:
    call.machine.changing(store := owner.data)
    store.restore((List if isinstance(store, List) else Dict)(call.machine.journal).state())
    store.guesses = owner.guesses
    return NONE


def _changed(owner: Value, call: Call, *causes: Value) -> List:
    store: List = owner.data
    call.machine.changing(store)
    store.guesses = joined(store.guesses, guesses_of((owner, *causes)))
    return store


def _append(owner: Value, call: Call) -> Value:
    _changed(owner, call).items.append(call.argument(0))
    return NONE


def _add(owner: Value, call: Call) -> Value:
    containers.add(call.machine, _changed(owner, call), call.argument(0), call.at)
    return NONE


def _extend(owner: Value, call: Call) -> Value:
    for each in call.args:
        members = call.machine.collect(each, call.at, call.scope)
        containers.extend(call.machine, _changed(owner, call), members, call.at)
    return NONE


def _of_sets(operator: ast.AST) -> Model:
    def model(owner: Value, call: Call) -> Value:
        result = _copy(owner, call)
        for each in call.args:
            other = call.machine.call(call.to(Value(Library("builtins.set")), [each]))
            result = call.machine.operate(operator, result, other, call.at, call.scope)
        return result

    return model


def _insert(owner: Value, call: Call) -> Value | None:
    if not isinstance((index := call.argument(0)).data, int) or abs(index.data) > 10**9:
        return None
    _changed(owner, call, index).items.insert(index.data, call.argument(1))
    return NONE


def _pop(owner: Value, call: Call) -> Value | None:
    index = call.argument(0, default=Value(-1))
    if owner.data.doubt or not isinstance(index.data, int):
        return None
    found = containers.get_item(call.machine, owner, index, call.at)
    if -owner.data.size <= index.data < owner.data.size:
        del _changed(owner, call, index).items[index.data]
    return found


def _index(owner: Value, call: Call) -> Value:
    guesses = containers.all_guesses(owner)
    if (items := containers.exact_items(owner)) is None or len(call.args) != 1:
        return containers.something_in(owner, call.at)
    for index, item in enumerate(items):
        matches = containers.equal(call.machine, item, call.args[0], call.at)
        guesses = joined(guesses, matches.guesses)
        if matches.data is not False:
            return Value(index, guesses) if matches.known else matches
    return call.machine.fail(ValueError, call.at, guesses)


def _remove(owner: Value, call: Call) -> Value | None:
    if not isinstance((index := _index(owner, call)).data, int):
        return None
    del _changed(owner, call, index).items[index.data]
    return NONE


def _reverse(owner: Value, call: Call) -> Value:
    _changed(owner, call).items.reverse()
    return NONE


def sort(owner: Value, call: Call) -> Value:
    """In place, by the call's `key` and `reverse`."""
    key, (backwards, reverse) = call.argument(None, "key", NONE), truth(call.argument(None, "reverse", FALSE))
    items = owner.data.items.copy()
    keys = items if key.data is None else [call.machine.call(call.to(key, [each])) for each in items]
    store, seen = _changed(owner, call, reverse), list[Value]()
    call.machine.spend(len(items))
    try:
        if backwards is None:
            raise NotPlain
        plain = [unwrap(each, seen) for each in keys]
        store.items = [items[at] for at in sorted(range(len(items)), key=plain.__getitem__, reverse=backwards)]
        store.guesses = joined(store.guesses, guesses_of(seen))
    except (NotPlain, TypeError):
        store.doubt = store.doubt or derived(call.at, reverse, *keys, aliased=False)
    return NONE


DICT_METHODS: dict[str, Model] = {
    "get": _get,
    "pop": _pop_key,
    "setdefault": _setdefault,
    "update": update_with,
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
    "union": _of_sets(ast.BitOr()),
    "intersection": _of_sets(ast.BitAnd()),
    "difference": _of_sets(ast.Sub()),
}
CHANGING_METHODS = frozenset(
    {"add", "append", "clear", "extend", "insert", "pop", "remove", "reverse", "setdefault", "sort", "update"}
)
