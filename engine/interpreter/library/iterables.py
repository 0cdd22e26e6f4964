"""The built-in functions that go through what they are given."""

import ast
from collections.abc import Callable
from functools import partial, reduce

from dagwhen.engine.interpreter import containers
from dagwhen.engine.interpreter.branches import Jump
from dagwhen.engine.interpreter.host import Call, Machine, Visit
from dagwhen.engine.interpreter.library import container_methods
from dagwhen.engine.interpreter.library.safe_calls import apply
from dagwhen.engine.interpreter.merging import Choice, Odds
from dagwhen.engine.interpreter.objects import Lazy, truth
from dagwhen.engine.interpreter.stores import Dict, List
from dagwhen.engine.interpreter.values import ABSENT, FALSE, NONE, TRUE, Value, derived, guesses_of

Model = Callable[[Call], Value | None]


def _members(call: Call, iterable: Value, *, in_order: bool = True) -> List:
    if not in_order and type(iterable.data) is List:
        members = List(call.machine.journal)
        members.restore(iterable.data.state())
        members.guesses = containers.all_guesses(iterable)
        return members
    return call.machine.collect(iterable, call.at, call.scope)


def _first(call: Call) -> Value:
    return call.argument(0, default=Value(()))


def _list(call: Call) -> Value:
    return Value(_members(call, _first(call)))


def _tuple(call: Call) -> Value:
    members = _members(call, _first(call))
    return Value(members) if members.doubt else Value(tuple(members.items), members.guesses)


def _set(call: Call) -> Value:
    made = List(call.machine.journal, is_set=True)
    containers.extend(call.machine, made, _members(call, _first(call), in_order=False), call.at)
    return Value(made)


def _dict(call: Call) -> Value:
    made = Value(Dict(call.machine.journal))
    container_methods.update_with(made, call)
    return made


def _from_keys(call: Call) -> Value:
    made, value = Dict(call.machine.journal), call.argument(1, default=NONE)
    _through(call, call.machine, lambda key: containers.put(call.machine, made, key, value, call.at))
    return Value(made)


def _sorted(call: Call) -> Value:
    made = Value(_members(call, _first(call), in_order=False))
    container_methods.sort(made, call)
    return made


def _extreme(call: Call) -> Value:
    members = _members(call, call.args[0] if len(call.args) == 1 else Value(tuple(call.args)), in_order=False)
    options = {"key": call.argument(None, "key", NONE), "reverse": Value(call.name == "max")}
    container_methods.sort(Value(members), call.to(call.callee, (), options))
    if not members.items and not members.doubt and (default := call.argument(None, "default")).data is not ABSENT:
        return default.given(members.guesses)
    return containers.get_item(call.machine, Value(members), Value(0), call.at) if members.items else derived(call.at)


def _length(call: Call) -> Value:
    value = _first(call)
    if isinstance(data := value.data, Lazy):
        data = _members(call, value) if data.is_view else None
    if isinstance(data, List | Dict):
        sure = Value(data.size, containers.all_guesses(Value(data, value.guesses)))
        return derived(call.at, data.doubt, aliased=False) if data.doubt else sure
    return Value(len(data), value.guesses) if type(data) is tuple else apply(call.machine, len, [value], call.at)


def _sum(call: Call) -> Value:
    members, machine = _members(call, _first(call)), call.machine
    if members.doubt:
        return containers.something_in(Value(members), call.at)
    start = call.argument(1, "start", Value(0)).given(members.guesses)
    return reduce(
        lambda total, each: machine.operate(ast.Add(), total, each, call.at, call.scope), members.items, start
    )


def _reduce(call: Call) -> Value:
    members, machine = _members(call, call.argument(1)), call.machine
    items = [each.given(members.guesses) for each in (*call.args[2:], *members.items)]
    if members.doubt or not items:
        machine.spoil((*call.args, *items), call.at, call.scope)
        return derived(call.at, *filter(None, [members.doubt]), *items)
    return reduce(lambda total, each: machine.call(call.to(call.args[0], [total, each])), items)


def _operator(operator: ast.AST, call: Call) -> Value | None:
    action = call.machine.operate_in_place if call.name[0] == "i" else call.machine.operate
    return action(operator, call.args[0], call.args[1], call.at, call.scope) if len(call.args) == 2 else None


def _lazily(produce: Callable[[Call, Machine, Visit], object]) -> Model:
    def model(call: Call) -> Value:
        def later(machine: Machine, visit: Visit) -> None:
            again = Call(machine, call.callee, call.args, call.kwargs, call.at, call.scope)
            produce(again, machine, visit)

        return Value(Lazy(call.machine.journal, later, *call.inputs))

    return model


def _through(call: Call, machine: Machine, visit: Visit, position: int = 0) -> None:
    machine.iterate(call.argument(position, default=Value(())), visit, call.at, call.scope)


def _when(call: Call, test: Value, action: Callable[[], object], *, wanted: bool = True) -> None:
    verdict, test = truth(test)
    if verdict is None or not all(each.is_of_files for each in test.guesses):
        odds = Odds.OPEN if verdict is None else Odds.LIKELY if verdict is wanted else Odds.UNLIKELY
        call.machine.fork(Choice(call.at, test, odds, test.guesses, firm=True), lambda: action())
    elif verdict is wanted:
        action()


def _enumerate(call: Call, machine: Machine, visit: Visit) -> None:
    counter = Dict(machine.journal, {"next": call.argument(1, "start", Value(0))})

    def numbered(member: Value) -> None:
        number = counter.slots["next"]
        machine.write(counter, "next", machine.operate(ast.Add(), number, Value(1), call.at, call.scope))
        visit(Value((number, member)))

    _through(call, machine, numbered)


def _rows(call: Call, machine: Machine, visit: Visit, iterables: list[Value]) -> None:
    columns = [_members(call, each) for each in iterables]
    rows = List(machine.journal)
    rows.doubt = next((each.doubt for each in columns if each.doubt), None)
    rows.guesses = guesses_of(Value(None, each.guesses) for each in columns)
    if rows.doubt:
        rows.items = [Value(tuple(containers.something_in(Value(each), call.at) for each in columns))]
    elif call.name == "product":
        rows.items = [Value(())]
        for column in columns:
            machine.spend(rows.size * column.size)
            rows.items = [Value((*row.data, each)) for row in rows.items for each in column.items]
    else:
        rows.items = [Value(row) for row in zip(*(each.items for each in columns), strict=False)]
    machine.iterate(Value(rows), visit, call.at, call.scope)


def _zip(call: Call, machine: Machine, visit: Visit) -> None:
    times = call.argument(None, "repeat", Value(1)).data
    shared = len({id(each.data) for each in call.args if isinstance(each.data, Lazy)})
    if times != 1 or shared < sum(isinstance(each.data, Lazy) for each in call.args):
        machine.iterate(derived(call.at, *call.args), visit, call.at, call.scope)
    else:
        _rows(call, machine, visit, list(call.args))


def _map(call: Call, machine: Machine, visit: Visit) -> None:
    function = call.argument(0)
    if len(call.args) == 2:
        _through(call, machine, lambda member: visit(machine.call(call.to(function, [member]))), 1)
    else:
        _rows(call, machine, lambda row: visit(machine.call(call.to(function, row.data))), list(call.args[1:]))


def _filter(call: Call, machine: Machine, visit: Visit) -> None:
    def kept(member: Value) -> None:
        test = member if (function := call.argument(0)).data is None else machine.call(call.to(function, [member]))
        _when(call, test, lambda: visit(member))

    _through(call, machine, kept, 1)


def _reversed(call: Call, machine: Machine, visit: Visit) -> None:
    members = _members(call, _first(call))
    members.items.reverse()
    machine.iterate(Value(members), visit, call.at, call.scope)


def _chain(call: Call, machine: Machine, visit: Visit) -> None:
    parts = Value(tuple(call.args)) if call.name == "chain" else _first(call)
    machine.iterate(parts, lambda part: machine.iterate(part, visit, call.at, call.scope), call.at, call.scope)


def _searching(
    call: Call, on_member: Callable[[Value, Callable[[Value], None]], None], otherwise: Callable[[], Value]
) -> Value:
    def found(value: Value) -> None:
        raise Jump(call, value)

    def search() -> Value:
        _through(call, call.machine, lambda member: on_member(member, found))
        return otherwise()

    return call.machine.land(call, search)


def _any_or_all(call: Call) -> Value:
    wanted = call.name == "any"

    def on_member(member: Value, found: Callable[[Value], None]) -> None:
        _when(call, member, lambda: found(Value(wanted)), wanted=wanted)

    return _searching(call, on_member, lambda: FALSE if wanted else TRUE)


def _next(call: Call) -> Value:
    def otherwise() -> Value:
        return call.args[1] if len(call.args) > 1 else call.machine.fail(StopIteration, call.at)

    return _searching(call, lambda member, found: found(member), otherwise)


MODELS: dict[str, Model] = {
    **dict.fromkeys(("builtins.dict", "collections.OrderedDict"), _dict),
    **dict.fromkeys(("builtins.set", "builtins.frozenset"), _set),
    **dict.fromkeys(("builtins.min", "builtins.max"), _extreme),
    **dict.fromkeys(("builtins.any", "builtins.all"), _any_or_all),
    **dict.fromkeys(("builtins.zip", "itertools.product"), _lazily(_zip)),
    **dict.fromkeys(("itertools.chain", "itertools.chain.from_iterable"), _lazily(_chain)),
    **{f"operator.{name}": partial(_operator, ast.Add()) for name in ("add", "iadd", "concat", "iconcat")},
    **{f"operator.{name}": partial(_operator, ast.BitOr()) for name in ("or_", "ior")},
    "functools.reduce": _reduce,
    "builtins.dict.fromkeys": _from_keys,
    "builtins.enumerate": _lazily(_enumerate),
    "builtins.filter": _lazily(_filter),
    "builtins.iter": _lazily(_through),
    "builtins.len": _length,
    "builtins.list": _list,
    "builtins.map": _lazily(_map),
    "builtins.next": _next,
    "builtins.reversed": _lazily(_reversed),
    "builtins.sorted": _sorted,
    "builtins.sum": _sum,
    "builtins.tuple": _tuple,
}
