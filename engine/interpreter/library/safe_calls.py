"""Calling a real, side-effect-free function on known values, with limits on the size of the result."""

import datetime as dt
import json
import operator
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import total_ordering
from pathlib import PurePosixPath
from typing import Any, Self

from dateutil.relativedelta import relativedelta, weekday

from dagwhen.engine.interpreter.host import Call, Machine
from dagwhen.engine.interpreter.moving_dates import Moving, anchor_after
from dagwhen.engine.interpreter.objects import Class, Function, Instance, Member
from dagwhen.engine.interpreter.stores import Dict, List
from dagwhen.engine.interpreter.values import Spot, Value, derived, guesses_of, joined, unknown


@total_ordering
@dataclass(frozen=True)
class Version:
    major: int
    minor: int = 0
    micro: int = 0

    @classmethod
    def parse(cls, text: str) -> Self:
        if not re.fullmatch(r"\d{1,4}(\.\d{1,4}){0,2}", text):
            raise ValueError(text)
        return cls(*map(int, text.split(".")))

    @property
    def base_version(self) -> str:
        return f"{self.major}.{self.minor}.{self.micro}"

    def __lt__(self, other: object) -> bool:
        if not isinstance(other, Version):
            return NotImplemented
        return (self.major, self.minor, self.micro) < (other.major, other.minor, other.micro)

    def __str__(self) -> str:
        return self.base_version


LONGEST = 10_000
_LARGEST_NUMBER = 2**256
_LONGEST_TEXT = 100_000

_OF_TIME = (dt.date, dt.time, dt.timedelta, dt.tzinfo, relativedelta, weekday)
PLAIN = (str, int, float, bytes, type(None), range, slice, PurePosixPath, Version, *_OF_TIME)
# A width of four digits or taken from an argument, or a field that reaches into its argument.
_WIDE_FORMAT = re.compile(r"[%)][-+#_^ .\d]*(\d{4}|\*)|\{[^{}:]*:[^{}]*(\d{4}|\{)|\{[^{}:.\[]*[.\[]")
_BUILT_IN = (str, int, float, bool, type(None), tuple, dt.date, dt.datetime, dt.timedelta)
_SURE_ERRORS = (ValueError, ZeroDivisionError, KeyError, IndexError, TypeError, json.JSONDecodeError)
_SHOWS_ITS_ARGUMENTS = frozenset({"str", "repr", "format", "mod"})


class NotPlain(Exception):
    """A value is not a constant, or the result would depend on this machine."""

    def __init__(self, culprit: Value | None = None) -> None:
        self.culprit = culprit


class TooLarge(NotPlain):
    """A value, or the result, is over the size that is worked with."""


def unwrap(value: Value, seen: list[Value], *, shown: bool = False) -> Any:
    """Python's own data. `shown` is for what will be turned into text."""
    seen.append(value)
    if (kind := type(data := value.data)) is str:
        return data
    if len(seen) > LONGEST or (kind is int and abs(data) > _LARGEST_NUMBER):
        raise TooLarge
    if isinstance(data, PLAIN):
        return data
    if kind is tuple:
        return tuple(unwrap(each, seen, shown=shown) for each in data)
    if kind is Member and data.cls.mixin and not shown:
        return unwrap(data.value, seen)
    if kind is List and not data.doubt and not (data.is_set and shown):
        seen.append(Value(None, data.guesses))
        items = [unwrap(each, seen, shown=shown) for each in data.items]
        return set(items) if data.is_set else items
    if kind is Dict and not data.doubt and not any(isinstance(key, Instance | Function | Class) for key in data.slots):
        seen += [Value(None, data.guesses), *data.gaps.values()]
        return {key: unwrap(each, seen, shown=shown) for key, each in data.slots.items()}
    raise NotPlain((kind in (List, Dict) and data.doubt) or value)


def key_of(value: Value) -> Any:
    """What it is as a dict's key. Raises NotPlain."""
    if (kind := type(data := value.data)) is str or kind is int:
        return data
    if kind is tuple and len(data) < 100 and not any(each.guesses or type(each.data) is tuple for each in data):
        return tuple(map(key_of, data))
    if kind is Member and (data.value.known or not data.cls.mixin):
        return data
    if isinstance(data, (*PLAIN, Function, Class)) and kind is not slice:
        return data
    raise NotPlain(value)


def wrap(machine: Machine, data: Any) -> Value:
    if (kind := type(data)) is list or kind is tuple or kind is set:
        machine.spend(len(data))
        items = [wrap(machine, each) for each in (sorted(data, key=repr) if kind is set else data)]
        return Value(tuple(items) if kind is tuple else List(machine.journal, items, is_set=kind is set))
    if kind is dict:
        machine.spend(len(data))
        return Value(Dict(machine.journal, {key: wrap(machine, each) for key, each in data.items()}))
    return Value(data)


def apply(
    machine: Machine,
    function: Callable[..., Any],
    args: Sequence[Value],
    at: Spot,
    kwargs: Mapping[str, Value] | None = None,
    owner: Value | None = None,
) -> Value:
    """The function must change nothing, and its result must share nothing changeable with its arguments."""
    inputs = (*([owner] if owner else ()), *args, *(kwargs.values() if kwargs else ()))
    name, seen = getattr(function, "__name__", ""), [owner] if owner else []
    moving = None
    for each in reversed(inputs):
        moving = each if type(each.data) is Moving else moving
    try:
        shown = name in _SHOWS_ITS_ARGUMENTS
        plain = [each.data.moment if each is moving else unwrap(each, seen, shown=shown) for each in args]
        keywords = {key: unwrap(each, seen, shown=shown) for key, each in kwargs.items()} if kwargs else {}
        anchor = moving and _anchor(function, moving, args, plain, keywords)
        _refuse_blow_up(function, name, plain, seen)
        result = function(*plain, **keywords)
        _refuse_large(result)
    except TooLarge:
        return Value(unknown(at, "is too large to be worked out").data, (), inputs)
    except NotPlain as error:
        culprit = [error.culprit] if error.culprit and not error.culprit.known else []
        return Value(derived(at, *culprit, *inputs, aliased=False).data, (), inputs)
    except (ArithmeticError, AttributeError, LookupError, OSError, TypeError, ValueError, re.error) as error:
        if _is_sure(error, function, seen):
            return machine.fail(type(error), at, guesses_of(seen))
        return Value(derived(at).data, (), inputs)
    finally:
        machine.spend(len(seen) + 1)
    if moving and anchor:
        return Value(Moving(result, anchor, moving.data.made), joined(moving.guesses, guesses_of(seen)))
    if type(result) is str:
        machine.steps += len(result) // 200
        return Value(result, guesses_of(seen), inputs)
    made = wrap(machine, result)
    made.guesses = guesses_of(seen)
    return made


def apply_call(function: Callable[..., Any], call: Call, owner: Value | None = None) -> Value:
    if not call.is_plain:
        return derived(call.at, *([owner] if owner else []), *call.inputs, aliased=False)
    return apply(call.machine, function, call.args, call.at, call.kwargs.slots, owner)


def _anchor(
    function: Callable[..., Any], moving: Value, args: Sequence[Value], plain: list[Any], keywords: dict[str, Any]
) -> str:
    others = [data for each, data in zip(args, plain, strict=True) if each is not moving]
    # A period less a date is no date, and the date that stands in for now must not leak out.
    if function is operator.sub and args[0] is not moving:
        raise NotPlain
    if not (anchor := anchor_after(function, moving.data.anchor, others or [None][: len(args)], keywords)):
        raise NotPlain
    return anchor


def _is_sure(error: Exception, function: Callable[..., Any], seen: list[Value]) -> bool:
    """Another release of a library, or the real thing that a class here stands in for, might not raise."""
    home = getattr(function, "__module__", None) or type(getattr(function, "__self__", None)).__module__
    lenient = isinstance(error, TypeError) and not all(type(each.data) in _BUILT_IN for each in seen)
    return type(error) in _SURE_ERRORS and home in ("builtins", "_operator", "datetime", "json") and not lenient


def _refuse_large(result: Any) -> None:
    sized = str(result) if isinstance(result, PurePosixPath) else result
    if isinstance(sized, (str, bytes)) and len(sized) > _LONGEST_TEXT:
        raise TooLarge
    if isinstance(result, int) and abs(result) > _LARGEST_NUMBER:
        raise TooLarge


def _refuse_blow_up(function: Callable[..., Any], name: str, args: list[Any], seen: list[Value]) -> None:
    """Catch what would be huge before it is made."""
    owner = getattr(function, "__self__", None)
    if function is operator.pow:
        risky = any(isinstance(each, int) and abs(each) > most for each, most in zip(args, (10**6, 64), strict=True))
    elif function is operator.mul:
        sizes = [len(each) if isinstance(each, str | bytes) else each for each in args]
        risky = sizes != args and all(isinstance(each, int) for each in sizes) and sizes[0] * sizes[1] > _LONGEST_TEXT
    elif name in ("format", "mod"):
        template = f"{{:{args[-1]}}}" if function is format else owner if name == "format" else args[0]
        if not isinstance(template, str | bytes):
            return
        if isinstance(template, bytes) or _WIDE_FORMAT.search(template):
            raise NotPlain
        risky = (template.count("{") + template.count("%")) * _characters(seen) > 100 * _LONGEST_TEXT
    elif name in ("zfill", "ljust", "rjust", "center"):
        risky = any(isinstance(each, int) and each > LONGEST for each in args)
    elif name in ("replace", "join") and isinstance(owner, str):
        risky = len(owner) * (len(seen) if name == "join" else len(str(args[1:2]))) > 100 * _LONGEST_TEXT
    else:
        risky = range in map(type, args) and any(
            type(each) is range and len(each[: LONGEST + 1]) > LONGEST for each in args
        )
    if risky or (len(seen) > 8 and _characters(seen) > 10 * _LONGEST_TEXT):
        raise TooLarge


def _characters(seen: list[Value]) -> int:
    return sum(len(each.data) for each in seen if type(each.data) is str)


@dataclass(frozen=True, eq=False)
class Listed:
    """Each by its import path."""

    functions: dict[str, Callable[..., Any]]
    clocks: dict[str, tuple[str, Callable[..., Any]]]  # With what the date that it gives hangs on.
    constants: dict[str, Any]


def not_local(function: Callable[..., Any]) -> Callable[..., Any]:
    def checked(*args: Any, **kwargs: Any) -> Any:
        if "local" in (*args, *kwargs.values()):
            raise NotPlain  # It would be this machine's zone.
        return function(*args, **kwargs)

    checked.__name__ = function.__name__
    return checked


def whole_date(parse: Callable[..., Any]) -> Callable[..., Any]:
    def checked(text: str, **options: Any) -> Any:
        if not re.match(r"\s*\d{4}-?\d\d-?\d\d", text):
            raise NotPlain  # It would be completed from today's date.
        return parse(text, **options)

    return not_local(checked)
