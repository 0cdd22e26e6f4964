"""Models of the built-in functions that consume or produce iterables."""

from __future__ import annotations

import ast
from collections.abc import Callable
from functools import partial, reduce
from typing import TYPE_CHECKING

from dagwhen.engine.interpreter import containers
from dagwhen.engine.interpreter.branches import Jump
from dagwhen.engine.interpreter.host import Call, Visitor
from dagwhen.engine.interpreter.library import container_methods
from dagwhen.engine.interpreter.library.safe_calls import apply
from dagwhen.engine.interpreter.merging import BranchCondition, Likelihood
from dagwhen.engine.interpreter.mutables import DictValue, ListValue
from dagwhen.engine.interpreter.objects import LazyIterable, truth
from dagwhen.engine.interpreter.values import ABSENT, FALSE, NONE, TRUE, Value, assumptions_of, unknown_from

if TYPE_CHECKING:
    from dagwhen.engine.interpreter.interpreter import Interpreter

Model = Callable[[Call], Value | None]


def _members(call: Call, iterable: Value, *, in_order: bool = True) -> ListValue:
    if not in_order and type(iterable.data) is ListValue:
        members = ListValue(call.interpreter.undo_log)
        members.restore(iterable.data.state())
        members.assumptions = containers.shape_assumptions(iterable)
        return members
    return call.interpreter.loops.collect(iterable, call.at, call.scope)


def _first_argument(call: Call) -> Value:
    return call.argument(0, default=Value(()))


def _list(call: Call) -> Value:
    return Value(_members(call, _first_argument(call)))


def _tuple(call: Call) -> Value:
    members = _members(call, _first_argument(call))
    return Value(members) if members.uncertainty else Value(tuple(members.items), members.assumptions)


def _set(call: Call) -> Value:
    created = ListValue(call.interpreter.undo_log, is_set=True)
    containers.extend(call.interpreter, created, _members(call, _first_argument(call), in_order=False), call.at)
    return Value(created)


def _dict(call: Call) -> Value:
    created = Value(DictValue(call.interpreter.undo_log))
    container_methods.update_from_arguments(created, call)
    return created


def _from_keys(call: Call) -> Value:
    created, value = DictValue(call.interpreter.undo_log), call.argument(1, default=NONE)
    _iterate_argument(
        call, call.interpreter, lambda key: containers.put(call.interpreter, created, key, value, call.at)
    )
    return Value(created)


def _sorted(call: Call) -> Value:
    created = Value(_members(call, _first_argument(call), in_order=False))
    container_methods.sort(created, call)
    return created


def _min_or_max(call: Call) -> Value:
    members = _members(call, call.args[0] if len(call.args) == 1 else Value(tuple(call.args)), in_order=False)
    options = {"key": call.argument(None, "key", NONE), "reverse": Value(call.name == "max")}
    container_methods.sort(Value(members), call.nested(call.callee, (), options))
    if not members.items and not members.uncertainty and (default := call.argument(None, "default")).data is not ABSENT:
        return default.assuming(members.assumptions)
    return (
        containers.get_item(call.interpreter, Value(members), Value(0), call.at)
        if members.items
        else unknown_from(call.at)
    )


def _length(call: Call) -> Value:
    value = _first_argument(call)
    if isinstance(data := value.data, LazyIterable):
        data = _members(call, value) if data.is_view else None
    if isinstance(data, ListValue | DictValue):
        sure = Value(data.size, containers.shape_assumptions(Value(data, value.assumptions)))
        return unknown_from(call.at, data.uncertainty, aliased=False) if data.uncertainty else sure
    return (
        Value(len(data), value.assumptions) if type(data) is tuple else apply(call.interpreter, len, [value], call.at)
    )


def _sum(call: Call) -> Value:
    members, interpreter = _members(call, _first_argument(call)), call.interpreter
    if members.uncertainty:
        return containers.unknown_item(Value(members), call.at)
    start = call.argument(1, "start", Value(0)).assuming(members.assumptions)
    return reduce(
        lambda total, each: interpreter.operators.binary(ast.Add(), total, each, call.at, call.scope),
        members.items,
        start,
    )


def _reduce(call: Call) -> Value:
    members, interpreter = _members(call, call.argument(1)), call.interpreter
    items = [each.assuming(members.assumptions) for each in (*call.args[2:], *members.items)]
    if members.uncertainty or not items:
        interpreter.escapes.escape((*call.args, *items), call.at, call.scope)
        return unknown_from(call.at, *filter(None, [members.uncertainty]), *items)
    return reduce(lambda total, each: call.nested(call.args[0], [total, each]).run(), items)


def _operator(operator: ast.AST, call: Call) -> Value | None:
    action = call.interpreter.operators.in_place if call.name[0] == "i" else call.interpreter.operators.binary
    return action(operator, call.args[0], call.args[1], call.at, call.scope) if len(call.args) == 2 else None


def _lazily(produce: Callable[[Call, Interpreter, Visitor], object]) -> Model:
    def model(call: Call) -> Value:
        def later(interpreter: Interpreter, visit: Visitor) -> None:
            again = Call(interpreter, call.callee, call.args, call.kwargs, call.at, call.scope)
            produce(again, interpreter, visit)

        return Value(LazyIterable(call.interpreter.undo_log, later, *call.inputs))

    return model


def _iterate_argument(call: Call, interpreter: Interpreter, visit: Visitor, position: int = 0) -> None:
    interpreter.loops.iterate(call.argument(position, default=Value(())), visit, call.at, call.scope)


def _if_true(call: Call, test: Value, action: Callable[[], object], *, wanted: bool = True) -> None:
    verdict, test = truth(test)
    if verdict is None or not all(each.is_about_files for each in test.assumptions):
        likelihood = (
            Likelihood.UNDECIDED if verdict is None else Likelihood.LIKELY if verdict is wanted else Likelihood.UNLIKELY
        )
        call.interpreter.branches.fork(
            BranchCondition(call.at, test, likelihood, test.assumptions, strict=True), lambda: action()
        )
    elif verdict is wanted:
        action()


def _enumerate(call: Call, interpreter: Interpreter, visit: Visitor) -> None:
    counter = DictValue(interpreter.undo_log, {"next": call.argument(1, "start", Value(0))})

    def numbered(member: Value) -> None:
        number = counter.entries["next"]
        interpreter.write(
            counter, "next", interpreter.operators.binary(ast.Add(), number, Value(1), call.at, call.scope)
        )
        visit(Value((number, member)))

    _iterate_argument(call, interpreter, numbered)


def _visit_rows(call: Call, interpreter: Interpreter, visit: Visitor, iterables: list[Value]) -> None:
    columns = [_members(call, each) for each in iterables]
    rows = ListValue(interpreter.undo_log)
    rows.uncertainty = next((each.uncertainty for each in columns if each.uncertainty), None)
    rows.assumptions = assumptions_of(Value(None, each.assumptions) for each in columns)
    if rows.uncertainty:
        rows.items = [Value(tuple(containers.unknown_item(Value(each), call.at) for each in columns))]
    elif call.name == "product":
        rows.items = [Value(())]
        for column in columns:
            interpreter.spend(rows.size * column.size)
            rows.items = [Value((*row.data, each)) for row in rows.items for each in column.items]
    else:
        rows.items = [Value(row) for row in zip(*(each.items for each in columns), strict=False)]
    interpreter.loops.iterate(Value(rows), visit, call.at, call.scope)


def _zip(call: Call, interpreter: Interpreter, visit: Visitor) -> None:
    times = call.argument(None, "repeat", Value(1)).data
    shared = len({id(each.data) for each in call.args if isinstance(each.data, LazyIterable)})
    if times != 1 or shared < sum(isinstance(each.data, LazyIterable) for each in call.args):
        interpreter.loops.iterate(unknown_from(call.at, *call.args), visit, call.at, call.scope)
    else:
        _visit_rows(call, interpreter, visit, list(call.args))


def _map(call: Call, interpreter: Interpreter, visit: Visitor) -> None:
    function = call.argument(0)
    if len(call.args) == 2:
        _iterate_argument(call, interpreter, lambda member: visit(call.nested(function, [member]).run()), 1)
    else:
        _visit_rows(call, interpreter, lambda row: visit(call.nested(function, row.data).run()), list(call.args[1:]))


def _filter(call: Call, interpreter: Interpreter, visit: Visitor) -> None:
    def kept(member: Value) -> None:
        test = member if (function := call.argument(0)).data is None else call.nested(function, [member]).run()
        _if_true(call, test, lambda: visit(member))

    _iterate_argument(call, interpreter, kept, 1)


def _reversed(call: Call, interpreter: Interpreter, visit: Visitor) -> None:
    members = _members(call, _first_argument(call))
    members.items.reverse()
    interpreter.loops.iterate(Value(members), visit, call.at, call.scope)


def _chain(call: Call, interpreter: Interpreter, visit: Visitor) -> None:
    parts = Value(tuple(call.args)) if call.name == "chain" else _first_argument(call)
    interpreter.loops.iterate(
        parts, lambda part: interpreter.loops.iterate(part, visit, call.at, call.scope), call.at, call.scope
    )


def _search(
    call: Call, on_member: Callable[[Value, Callable[[Value], None]], None], otherwise: Callable[[], Value]
) -> Value:
    def found(value: Value) -> None:
        raise Jump(call, value)

    def search() -> Value:
        _iterate_argument(call, call.interpreter, lambda member: on_member(member, found))
        return otherwise()

    return call.interpreter.branches.catch_jumps(call, search)


def _any_or_all(call: Call) -> Value:
    wanted = call.name == "any"

    def on_member(member: Value, found: Callable[[Value], None]) -> None:
        _if_true(call, member, lambda: found(Value(wanted)), wanted=wanted)

    return _search(call, on_member, lambda: FALSE if wanted else TRUE)


def _next(call: Call) -> Value:
    def otherwise() -> Value:
        return call.args[1] if len(call.args) > 1 else call.interpreter.fail(StopIteration, call.at)

    return _search(call, lambda member, found: found(member), otherwise)


MODELS: dict[str, Model] = {
    **dict.fromkeys(("builtins.dict", "collections.OrderedDict"), _dict),
    **dict.fromkeys(("builtins.set", "builtins.frozenset"), _set),
    **dict.fromkeys(("builtins.min", "builtins.max"), _min_or_max),
    **dict.fromkeys(("builtins.any", "builtins.all"), _any_or_all),
    **dict.fromkeys(("builtins.zip", "itertools.product"), _lazily(_zip)),
    **dict.fromkeys(("itertools.chain", "itertools.chain.from_iterable"), _lazily(_chain)),
    **{f"operator.{name}": partial(_operator, ast.Add()) for name in ("add", "iadd", "concat", "iconcat")},
    **{f"operator.{name}": partial(_operator, ast.BitOr()) for name in ("or_", "ior")},
    "functools.reduce": _reduce,
    "builtins.dict.fromkeys": _from_keys,
    "builtins.enumerate": _lazily(_enumerate),
    "builtins.filter": _lazily(_filter),
    "builtins.iter": _lazily(_iterate_argument),
    "builtins.len": _length,
    "builtins.list": _list,
    "builtins.map": _lazily(_map),
    **dict.fromkeys(("builtins.next", "more_itertools.first"), _next),
    "builtins.reversed": _lazily(_reversed),
    "builtins.sorted": _sorted,
    "builtins.sum": _sum,
    "builtins.tuple": _tuple,
}
