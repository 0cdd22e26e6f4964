"""Calling a real, side-effect-free function on known values, with limits on the size of the result."""

from __future__ import annotations

import datetime as dt
import json
import operator
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import total_ordering
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Any, Self

from dateutil.relativedelta import relativedelta, weekday

from dagwhen.engine.interpreter.host import Call
from dagwhen.engine.interpreter.moving_dates import MovingDate, anchor_after
from dagwhen.engine.interpreter.mutables import DictValue, ListValue
from dagwhen.engine.interpreter.objects import ClassValue, EnumMember, FunctionValue, InstanceValue
from dagwhen.engine.interpreter.values import (
    SourceNode,
    Unknown,
    Value,
    assumptions_of,
    combined_assumptions,
    unknown,
    unknown_from,
)
from dagwhen.engine.masking import MASKED

if TYPE_CHECKING:
    from dagwhen.engine.interpreter.interpreter import Interpreter
MAX_LENGTH = 10_000
_MAX_NUMBER = 2**256
_MAX_STRING_LENGTH = 100_000
_TIME_TYPES = (dt.date, dt.time, dt.timedelta, dt.tzinfo, relativedelta, weekday)
# Matches a width of four digits or from an argument, and a field that accesses its argument's attributes or items.
_WIDE_FORMAT = re.compile(r"[%)][-+#_^ .\d]*(\d{4}|\*)|\{[^{}:]*:[^{}]*(\d{4}|\{)|\{[^{}:.\[]*[.\[]")
_BUILT_IN = (str, int, float, bool, type(None), tuple, dt.date, dt.datetime, dt.timedelta)
# Every release raises these.
_PENDULUM_ERRORS = re.compile(
    r"ValueError: (day is out of range|month must be in)|TypeError: DateTime\.(add|subtract)\(\) got an unexpected"
)
_CERTAIN_ERRORS = (ValueError, ZeroDivisionError, KeyError, IndexError, TypeError, json.JSONDecodeError)
_FORMATTING_FUNCTIONS = frozenset({"str", "repr", "format", "mod"})


@total_ordering
@dataclass(frozen=True)
class PackageVersion:
    """Stands in for `packaging.version.Version`, for plain release numbers."""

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
        if not isinstance(other, PackageVersion):
            return NotImplemented
        return (self.major, self.minor, self.micro) < (other.major, other.minor, other.micro)

    def __str__(self) -> str:
        return self.base_version


PLAIN_TYPES = (str, int, float, bytes, type(None), range, slice, PurePosixPath, PackageVersion, *_TIME_TYPES)
"""The types of constants: immutable values that are held as themselves."""


class NotConstant(Exception):
    """A value is not a constant, or the result would depend on this machine."""

    def __init__(self, culprit: Value | None = None) -> None:
        self.culprit = culprit


class TooLarge(NotConstant):
    """A value or a result is over the size limit."""


def unwrap(value: Value, seen: list[Value], *, as_text: bool = False) -> Any:
    """Convert a Value to ordinary Python data, or raise NotConstant. `as_text` is for data that will be formatted."""
    seen.append(value)
    if (kind := type(data := value.data)) is str:
        return data
    if len(seen) > MAX_LENGTH or (kind is int and abs(data) > _MAX_NUMBER):
        raise TooLarge
    if isinstance(data, PLAIN_TYPES):
        return data
    if kind is tuple:
        return tuple(unwrap(each, seen, as_text=as_text) for each in data)
    if kind is EnumMember and data.cls.mixin and not as_text:
        return unwrap(data.value, seen)
    if kind is ListValue and not data.uncertainty and not (data.is_set and as_text):
        seen.append(Value(None, data.assumptions))
        items = [unwrap(each, seen, as_text=as_text) for each in data.items]
        return set(items) if data.is_set else items
    if (
        kind is DictValue
        and not data.uncertainty
        and not any(isinstance(key, InstanceValue | FunctionValue | ClassValue) for key in data.entries)
    ):
        seen += [Value(None, data.assumptions), *data.uncertain.values()]
        return {key: unwrap(each, seen, as_text=as_text) for key, each in data.entries.items()}
    raise NotConstant((kind in (ListValue, DictValue) and data.uncertainty) or value)


def key_of(value: Value) -> Any:
    """The value as a dict key. Raises NotConstant."""
    if (kind := type(data := value.data)) is str or kind is int:
        return data
    if kind is tuple and len(data) < 100 and not any(each.assumptions or type(each.data) is tuple for each in data):
        return tuple(map(key_of, data))
    if kind is EnumMember and (data.value.known or not data.cls.mixin):
        return data
    if isinstance(data, (*PLAIN_TYPES, FunctionValue, ClassValue)) and kind is not slice:
        return data
    raise NotConstant(value)


def wrap(interpreter: Interpreter, data: Any) -> Value:
    if (kind := type(data)) is list or kind is tuple or kind is set:
        interpreter.spend(len(data))
        items = [wrap(interpreter, each) for each in (sorted(data, key=repr) if kind is set else data)]
        return Value(tuple(items) if kind is tuple else ListValue(interpreter.undo_log, items, is_set=kind is set))
    if kind is dict:
        interpreter.spend(len(data))
        return Value(DictValue(interpreter.undo_log, {key: wrap(interpreter, each) for key, each in data.items()}))
    return masked_value() if kind is str and data == MASKED else Value(data)


def masked_value() -> Value:
    return Value(Unknown("it uses a value that Airflow masks as a secret, and dagwhen does not read those"))


def apply(
    interpreter: Interpreter,
    function: Callable[..., Any],
    args: Sequence[Value],
    at: SourceNode,
    kwargs: Mapping[str, Value] | None = None,
    owner: Value | None = None,
) -> Value:
    """Call a real function on known values.

    It must have no side effects, and return nothing mutable from its arguments.
    """
    inputs = (*([owner] if owner else ()), *args, *(kwargs.values() if kwargs else ()))
    name, seen = getattr(function, "__name__", ""), [owner] if owner else []
    moving = None
    for each in reversed(inputs):
        moving = each if type(each.data) is MovingDate else moving
    try:
        as_text = name in _FORMATTING_FUNCTIONS
        plain = [each.data.moment if each is moving else unwrap(each, seen, as_text=as_text) for each in args]
        keywords = {key: unwrap(each, seen, as_text=as_text) for key, each in kwargs.items()} if kwargs else {}
        anchor = moving and _anchor(function, moving, args, plain, keywords)
        _check_expected_size(function, name, plain, seen)
        result = function(*plain, **keywords)
        _check_result_size(result)
    except TooLarge:
        return Value(unknown(at, "is too large to be worked out").data, (), inputs)
    except NotConstant as error:
        culprit = [error.culprit] if error.culprit and not error.culprit.known else []
        return Value(unknown_from(at, *culprit, *inputs, aliased=False).data, (), inputs, at)
    except (ArithmeticError, AttributeError, LookupError, OSError, TypeError, ValueError, re.error) as error:
        if _is_certain_error(error, function, seen):
            return interpreter.fail(type(error), at, assumptions_of(seen))
        if type(error).__name__ == "InvalidTimezone":  # The deployment's zone files may be newer.
            return Value(unknown(at, "names a time zone that is not known").data, (), inputs)
        return Value(unknown_from(at).data, (), inputs)
    finally:
        interpreter.spend(len(seen) + 1)
    if moving and anchor:
        return Value(
            MovingDate(result, anchor, moving.data.read_at),
            combined_assumptions(moving.assumptions, assumptions_of(seen)),
        )
    if type(result) is str:
        interpreter.steps += len(result) // 200
        return Value(result, assumptions_of(seen), inputs)
    created = wrap(interpreter, result)
    created.assumptions = assumptions_of(seen)
    return created


def apply_call(function: Callable[..., Any], call: Call, owner: Value | None = None) -> Value:
    if not call.has_known_arguments:
        return unknown_from(call.at, *([owner] if owner else []), *call.inputs, aliased=False)
    return apply(call.interpreter, function, call.args, call.at, call.kwargs.entries, owner)


def _anchor(
    function: Callable[..., Any], moving: Value, args: Sequence[Value], plain: list[Any], keywords: dict[str, Any]
) -> str:
    others = [data for each, data in zip(args, plain, strict=True) if each is not moving]
    # A period minus a date is not a date, and PARSE_TIME must not leak into a result.
    if function is operator.sub and args[0] is not moving:
        raise NotConstant
    if not (anchor := anchor_after(function, moving.data.anchor, others or [None][: len(args)], keywords)):
        raise NotConstant
    return anchor


def _is_certain_error(error: Exception, function: Callable[..., Any], seen: list[Value]) -> bool:
    """Few errors from outside the standard library count, since another release of a package might not raise."""
    if _PENDULUM_ERRORS.match(f"{type(error).__name__}: {error}"):
        return True
    home = getattr(function, "__module__", None) or type(getattr(function, "__self__", None)).__module__
    lenient = isinstance(error, TypeError) and not all(type(each.data) in _BUILT_IN for each in seen)
    return type(error) in _CERTAIN_ERRORS and home in ("builtins", "_operator", "datetime", "json") and not lenient


def _check_result_size(result: Any) -> None:
    sized = str(result) if isinstance(result, PurePosixPath) else result
    if isinstance(sized, (str, bytes)) and len(sized) > _MAX_STRING_LENGTH:
        raise TooLarge
    if isinstance(result, int) and abs(result) > _MAX_NUMBER:
        raise TooLarge


def _check_expected_size(function: Callable[..., Any], name: str, args: list[Any], seen: list[Value]) -> None:
    """Refuse a call whose result would be huge, before making it."""
    owner = getattr(function, "__self__", None)
    if function is operator.pow:
        risky = any(isinstance(each, int) and abs(each) > most for each, most in zip(args, (10**6, 64), strict=True))
    elif function is operator.mul:
        sizes = [len(each) if isinstance(each, str | bytes) else each for each in args]
        risky = (
            sizes != args and all(isinstance(each, int) for each in sizes) and sizes[0] * sizes[1] > _MAX_STRING_LENGTH
        )
    elif name in ("format", "mod"):
        template = f"{{:{args[-1]}}}" if function is format else owner if name == "format" else args[0]
        if not isinstance(template, str | bytes):
            return
        if isinstance(template, bytes) or _WIDE_FORMAT.search(template):
            raise NotConstant
        risky = (template.count("{") + template.count("%")) * _characters(seen) > 100 * _MAX_STRING_LENGTH
    elif name in ("zfill", "ljust", "rjust", "center"):
        risky = any(isinstance(each, int) and each > MAX_LENGTH for each in args)
    elif name in ("replace", "join") and isinstance(owner, str):
        risky = len(owner) * (len(seen) if name == "join" else len(str(args[1:2]))) > 100 * _MAX_STRING_LENGTH
    else:
        risky = range in map(type, args) and any(
            type(each) is range and len(each[: MAX_LENGTH + 1]) > MAX_LENGTH for each in args
        )
    if risky or (len(seen) > 8 and _characters(seen) > 10 * _MAX_STRING_LENGTH):
        raise TooLarge


def _characters(seen: list[Value]) -> int:
    return sum(len(each.data) for each in seen if type(each.data) is str)


@dataclass(frozen=True, eq=False)
class Allowlist:
    """Each dict is keyed by import path."""

    functions: dict[str, Callable[..., Any]]
    # Functions that read the clock, each with the anchor of its result.
    clocks: dict[str, tuple[str, Callable[..., Any]]]
    constants: dict[str, Any]


def without_local_zone(function: Callable[..., Any]) -> Callable[..., Any]:
    def checked(*args: Any, **kwargs: Any) -> Any:
        if "local" in (*args, *kwargs.values()):
            raise NotConstant  # "local" would be this machine's zone.
        return function(*args, **kwargs)

    checked.__name__ = function.__name__
    return checked


def requiring_full_date(parse: Callable[..., Any]) -> Callable[..., Any]:
    def checked(text: str, **options: Any) -> Any:
        if not re.match(r"\s*\d{4}-?\d\d-?\d\d", text):
            raise NotConstant  # The parser would fill in the rest from today's date.
        return parse(text, **options)

    return without_local_zone(checked)
