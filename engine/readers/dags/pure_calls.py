"""The few library calls and operators that are safe to apply to a file's constants.

Only what is listed here is ever called, and only on plain values of bounded size.
"""

import ast
import datetime as dt
import operator
import posixpath
import re
import zoneinfo
from collections.abc import Callable
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

import pendulum
from dateutil.relativedelta import relativedelta

from dagwhen.engine.readers.dags.values import OTHER_KEYS, Value

LONGEST = 10_000
PARSE_TIME = pendulum.datetime(2001, 1, 20, 12, 34, 56, 789012)
"""Stands in for the moment at which the file is parsed. Only distances from it are used."""

_PLAIN = (str, int, float, type(None), dt.date, dt.time, dt.timedelta, dt.tzinfo, relativedelta, PurePosixPath)
_TAKES_LOCAL = ("pendulum", "pendulum.datetime", __name__)
# A width of four digits or taken from an argument, or a field that reaches into its argument.
_WIDE_FORMAT = re.compile(r"[%)][-+#_^ .\d]*(\d{4}|\*)|\{[^{}]*\d{4}|\{[^{}.\[]*[{.\[]")


class NotPlain(Exception):
    """The operation is not one of those listed, or a value is not a constant."""


class TooLarge(NotPlain):
    """A value, or the result, is over the size that is worked with."""


class PytzZone(dt.tzinfo):
    """Given as `tzinfo=`, a pytz zone has the offset of local mean time."""

    def __init__(self, name: str) -> None:
        self.zone = pendulum.timezone(name)
        self.key = name

    def utcoffset(self, _: dt.datetime | None) -> dt.timedelta:
        offset = self.zone.utcoffset(dt.datetime(1700, 1, 1)) or dt.timedelta()
        return dt.timedelta(minutes=round(offset.total_seconds() / 60))

    def dst(self, _: dt.datetime | None) -> None:
        return None

    def tzname(self, _: dt.datetime | None) -> str:
        return self.key

    def fromutc(self, moment: dt.datetime) -> dt.datetime:
        return moment.replace(tzinfo=dt.UTC).astimezone(self.zone)

    def localize(self, naive: dt.datetime) -> dt.datetime:
        # pytz reads a skipped or repeated time as standard time.
        return min((naive.replace(tzinfo=self.zone, fold=fold) for fold in (0, 1)), key=lambda each: bool(each.dst()))


def _now(tz: Any = None) -> dt.datetime:
    zone = tz.zone if isinstance(tz, PytzZone) else tz
    return dt.datetime.fromtimestamp(PARSE_TIME.timestamp(), zone or dt.UTC).replace(tzinfo=zone)


def _days_ago(n: int, hour: int = 0, minute: int = 0, second: int = 0, microsecond: int = 0) -> dt.datetime:
    return PARSE_TIME.set(hour=hour, minute=minute, second=second, microsecond=microsecond).subtract(days=n)


def _midnight(days: int) -> Callable[..., dt.datetime]:
    return lambda tz="UTC": PARSE_TIME.in_timezone(tz).start_of("day").add(days=days)


def _range(*bounds: int) -> list[int]:
    if len(range(*bounds)) > LONGEST:
        raise NotPlain
    return list(range(*bounds))


def _parse(text: str, **options: Any) -> Any:
    if not re.match(r"\s*\d{4}", text):
        raise NotPlain  # It would be completed from today's date.
    return pendulum.parse(text, **options)


_AIRFLOW_TIMEZONE = ("airflow.utils.timezone", "airflow.sdk.timezone", "airflow.providers.common.compat.sdk.timezone")

MOVING: dict[str, tuple[str, Callable[..., Any]]] = {
    **dict.fromkeys(("datetime.datetime.now", "datetime.datetime.today", "datetime.datetime.utcnow"), ("now", _now)),
    **dict.fromkeys((f"{module}.utcnow" for module in _AIRFLOW_TIMEZONE), ("now", lambda: PARSE_TIME)),
    "datetime.date.today": ("today", lambda: _now().date()),
    "pendulum.now": ("now", lambda tz="UTC": PARSE_TIME.in_timezone(tz)),
    "pendulum.today": ("today", _midnight(0)),
    "pendulum.yesterday": ("today", _midnight(-1)),
    "airflow.utils.dates.days_ago": ("today", _days_ago),
}

FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{f"builtins.{each.__name__}": each for each in (str, int, float, bool, len, min, max, sorted)},
    **{f"datetime.{each.__name__}": each for each in (dt.datetime, dt.date, dt.time, dt.timedelta, dt.timezone)},
    # Airflow's own datetime() puts in the deployment's zone, as a DAG does for any naive date.
    **{f"{module}.datetime": dt.datetime for module in _AIRFLOW_TIMEZONE},
    **dict.fromkeys(("pendulum.timezone", "pendulum.tz.timezone", "pendulum.Timezone"), pendulum.timezone),
    **dict.fromkeys(("pendulum.duration", "pendulum.Duration"), pendulum.duration),
    **dict.fromkeys(("pathlib.Path", "pathlib.PurePath"), PurePosixPath),
    "builtins.range": _range,
    "datetime.datetime.combine": dt.datetime.combine,
    "datetime.datetime.fromisoformat": dt.datetime.fromisoformat,
    "datetime.datetime.strptime": dt.datetime.strptime,
    "datetime.datetime.min.time": dt.time,
    "dateutil.relativedelta.relativedelta": relativedelta,
    "dateutil.tz.tzutc": lambda: dt.UTC,
    "os.path.basename": posixpath.basename,
    "os.path.dirname": posixpath.dirname,
    "os.path.splitext": posixpath.splitext,
    "pendulum.DateTime": pendulum.DateTime,
    "pendulum.FixedTimezone": pendulum.FixedTimezone,
    "pendulum.datetime": pendulum.datetime,
    "pendulum.instance": pendulum.instance,
    "pendulum.naive": pendulum.naive,
    "pendulum.parse": _parse,
    "pytz.timezone": PytzZone,
    "zoneinfo.ZoneInfo": zoneinfo.ZoneInfo,
}

CONSTANTS: dict[str, Any] = {
    **dict.fromkeys(("datetime.UTC", "datetime.timezone.utc", "pytz.UTC", "pytz.utc", "dateutil.tz.UTC"), dt.UTC),
    **dict.fromkeys(("pendulum.UTC", "pendulum.tz.UTC", *(f"{each}.utc" for each in _AIRFLOW_TIMEZONE)), pendulum.UTC),
    "datetime.time.min": dt.time.min,
    "typing.TYPE_CHECKING": False,
}

_METHODS: dict[type, set[str]] = {
    str: {
        *("lower", "upper", "title", "capitalize", "strip", "lstrip", "rstrip", "replace", "split", "rsplit"),
        *("join", "format", "startswith", "endswith", "removeprefix", "removesuffix"),
    },
    dt.datetime: {"replace", "astimezone", "in_timezone", "in_tz", "add", "subtract", "start_of", "date"},
    PytzZone: {"localize"},
    zoneinfo.ZoneInfo: {"convert", "datetime"},
    PurePosixPath: {"with_suffix"},
}
_ATTRIBUTES: dict[type, set[str]] = {
    PurePosixPath: {"stem", "name", "parent"},
    dt.date: {"year", "month", "day", "hour", "minute", "tzinfo"},
}

OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Not: operator.not_,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.In: lambda item, items: item in items,
    ast.NotIn: lambda item, items: item not in items,
}


def method(owner: Any, name: str) -> Callable[..., Any] | None:
    listed = any(isinstance(owner, kind) and name in names for kind, names in _METHODS.items())
    if name == "astimezone" and listed and owner.tzinfo is None:
        return None  # It would use this machine's zone.
    return getattr(owner, name, None) if listed else None


def attribute(owner: Any, name: str) -> Value | None:
    listed = any(isinstance(owner, kind) and name in names for kind, names in _ATTRIBUTES.items())
    return Value(getattr(owner, name)) if listed and hasattr(owner, name) else None


def apply(
    function: Callable[..., Any], args: list[Value], kwargs: dict[Any, Value], spend: Callable[[int], None]
) -> Value:
    """Raises NotPlain, or whatever the function itself raises."""
    seen: list[Value] = []
    if OTHER_KEYS in kwargs:
        raise NotPlain
    try:
        plain_args = [_unwrap(replace(each, moving="") if each.moving else each, seen) for each in args]
        plain_kwargs = {name: _unwrap(each, seen) for name, each in kwargs.items()}
    finally:
        spend(len(seen))
    texts = (getattr(function, "__self__", None), *(each.data for each in seen))
    characters = sum(len(each) for each in texts if isinstance(each, str))
    spend(characters // 100)
    if characters > LONGEST:
        raise TooLarge
    if getattr(function, "__module__", "") in _TAKES_LOCAL and "local" in (*plain_args, *plain_kwargs.values()):
        raise NotPlain  # It would be this machine's zone.
    _refuse_blow_up(function, plain_args)
    result = function(*plain_args, **plain_kwargs)
    spend(len(result) if isinstance(result, list | tuple) else 0)
    return _wrap(result).given(*seen)


def _unwrap(value: Value, seen: list[Value]) -> Any:
    seen.append(value)
    data = value.data
    if len(seen) > LONGEST or (isinstance(data, int) and abs(data) > 10**18):
        raise TooLarge
    if value.moving:
        raise NotPlain  # The date that stands in for now would leak out.
    if isinstance(data, list | tuple):
        return type(data)(_unwrap(each, seen) for each in data)
    if isinstance(data, dict) and OTHER_KEYS not in data:
        return {key: _unwrap(each, seen) for key, each in data.items()}
    if not isinstance(data, (*_PLAIN, slice)):
        raise NotPlain
    return data


def _wrap(data: Any) -> Value:
    sized = str(data) if isinstance(data, PurePosixPath) else data
    if isinstance(sized, str | list | tuple) and len(sized) > LONGEST:
        raise TooLarge
    if isinstance(data, int) and abs(data) > 10**18:
        raise TooLarge
    return Value(type(data)(map(_wrap, data)) if type(data) in (list, tuple) else data)


def _refuse_blow_up(function: Callable[..., Any], args: list[Any]) -> None:
    """Catch what would be huge before it is made."""
    owner = getattr(function, "__self__", None)
    sizes = [len(each) if isinstance(each, str | list | tuple) else each for each in (owner, *args)]
    numbers = [abs(size) for size in sizes if isinstance(size, int)]
    name = getattr(function, "__name__", "")
    if function is operator.pow:
        risky = max(numbers, default=0) > 10**6 or (isinstance(args[1], int) and args[1] > 64)
    elif function is operator.mul and any(isinstance(each, str | list | tuple) for each in args):
        risky = len(numbers) == 2 and numbers[0] * numbers[1] > LONGEST
    elif name in ("format", "mod"):
        template = f"{{:{args[1]}}}" if function is format else owner if name == "format" else args[0]
        if isinstance(template, str) and _WIDE_FORMAT.search(template):
            raise NotPlain
        risky = isinstance(template, str) and len(template) * len(str(args)) > LONGEST**2 // 10
    else:
        risky = isinstance(owner, str) and len(owner) * max(numbers[1:], default=0) > LONGEST**2 // 10
    if risky:
        raise TooLarge
