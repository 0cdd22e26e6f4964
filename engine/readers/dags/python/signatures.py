"""Giving a call's arguments to a function's parameters."""

from dagwhen.engine.readers.dags.python.machine import Call
from dagwhen.engine.readers.dags.python.objects import Function
from dagwhen.engine.readers.dags.python.stores import Dict
from dagwhen.engine.readers.dags.python.values import ABSENT, Value, derived


def parameters(function: Function) -> list[str]:
    """Those that can be given by name."""
    return [each.arg for each in (*function.node.args.args, *function.node.args.kwonlyargs)]


def bind(function: Function, call: Call) -> dict[str, Value] | None:
    """None where Python would raise TypeError."""
    signature, kwargs = function.node.args, call.kwargs
    positional = [each.arg for each in (*signature.posonlyargs, *signature.args)]
    unnamed = positional[: len(signature.posonlyargs)]  # A keyword with such a name goes to the `**`.
    names = dict(zip(positional, call.args, strict=False))
    extra, rest = call.args[len(positional) :], kwargs.slots.copy()
    call.machine.steps += len(positional) + len(rest)
    is_plain = call.is_plain
    for name in positional[len(names) :] + [each.arg for each in signature.kwonlyargs]:
        if name not in unnamed and (given := rest.pop(name, None)):
            names[name] = given if is_plain else given.given(kwargs.guesses)
        elif found := function.defaults.get(name) if is_plain else _left_out(name, function, call, positional):
            names[name] = found
        else:
            return None
    is_refused = rest and (not signature.kwarg or (rest.keys() & names).difference(unnamed))
    if is_refused or (extra and not signature.vararg):
        return None
    if signature.kwarg:
        remaining = Dict(call.machine.journal, rest)
        remaining.gaps = {key: gap for key, gap in kwargs.gaps.items() if key not in names or key in unnamed}
        remaining.guesses = kwargs.guesses
        names[signature.kwarg.arg] = Value(remaining)
    if signature.vararg:
        names[signature.vararg.arg] = derived(call.at, call.more_args, *extra) if call.more_args else Value((*extra,))
    return names


def _left_out(name: str, function: Function, call: Call, positional: list[str]) -> Value | None:
    default, gap = function.defaults.get(name), call.kwargs.get(name)
    doubts = [
        each for each in (call.more_args if name in positional else None, gap) if each and each.data is not ABSENT
    ]
    if doubts:
        return derived(call.at, *doubts, *([default] if default else []))
    return default and default.given(gap.guesses)
