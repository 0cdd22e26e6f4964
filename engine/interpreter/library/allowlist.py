"""The allowlist of real functions, methods and constants that may be applied to a file's constants.

Nothing outside this list is ever called.
"""

import ast
import calendar
import datetime as dt
import fnmatch
import json
import math
import operator
import posixpath
import re
import textwrap
import zlib
import zoneinfo
from collections.abc import Callable
from pathlib import PurePosixPath
from typing import Any

from dateutil import relativedelta

from dagwhen.engine.interpreter.library.safe_calls import (
    Allowlist,
    NotConstant,
    PackageVersion,
    requiring_full_date,
    without_local_zone,
)
from dagwhen.engine.interpreter.moving_dates import PARSE_TIME
from dagwhen.engine.times.zones import exact_zoneinfo


def allowlist_for(path: str) -> Allowlist:
    """The allowlist that covers this import path."""
    if not path.startswith("pendulum."):
        return _STANDARD_ALLOWLIST
    from dagwhen.engine.interpreter.library.allowlist_pendulum import ALLOWLIST

    return ALLOWLIST


def constants_for(path: str) -> dict[str, Any]:
    """pendulum's constants are upper case, so pendulum is not loaded for a file that only imports its functions."""
    return (allowlist_for(path) if path[-1:].isupper() else _STANDARD_ALLOWLIST).constants


class PytzZone(dt.tzinfo):
    """Stands in for a pytz zone. Passed as `tzinfo=`, such a zone has the offset of local mean time."""

    def __init__(self, name: str) -> None:
        self.zone = exact_zoneinfo(name)
        self.key = name

    def __str__(self) -> str:
        return self.key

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


def _absolute(path: Any) -> str:
    if not posixpath.isabs(path):
        raise NotConstant  # A relative path depends on Airflow's working directory.
    return posixpath.normpath(str(path))


def _iso_date(text: str) -> dt.datetime:
    return dt.datetime.fromisoformat(text)


_CLOCKS: dict[str, tuple[str, Callable[..., Any]]] = {
    **dict.fromkeys(("datetime.datetime.now", "datetime.datetime.today", "datetime.datetime.utcnow"), ("now", _now)),
    "datetime.date.today": ("today", lambda: _now().date()),
}

_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{f"builtins.{each.__name__}": each for each in (int, float, abs, divmod, format, ord, chr, range, repr, slice)},
    "builtins.round": lambda number, digits=None: round(number, digits and max(-20, digits)),
    **{f"datetime.{each.__name__}": each for each in (dt.datetime, dt.date, dt.time, dt.timedelta, dt.timezone)},
    **{f"math.{each.__name__}": each for each in (math.ceil, math.floor)},
    **{f"os.path.{name}": getattr(posixpath, name) for name in ("basename", "dirname", "join", "split", "splitext")},
    **dict.fromkeys(("os.path.abspath", "os.path.realpath"), _absolute),
    **dict.fromkeys(("pathlib.Path", "pathlib.PurePath", "pathlib.PosixPath"), PurePosixPath),
    **dict.fromkeys(("dateutil.parser.parse", "dateutil.parser.isoparse"), requiring_full_date(_iso_date)),
    **dict.fromkeys(("fnmatch.fnmatch", "fnmatch.fnmatchcase"), fnmatch.fnmatchcase),
    **dict.fromkeys(("packaging.version.Version", "packaging.version.parse"), PackageVersion.parse),
    "calendar.monthrange": lambda year, month: tuple(map(int, calendar.monthrange(year, month))),
    "datetime.date.fromisoformat": dt.date.fromisoformat,
    "datetime.datetime.combine": dt.datetime.combine,
    "datetime.datetime.fromisoformat": dt.datetime.fromisoformat,
    "datetime.datetime.max.time": lambda: dt.time.max,
    "datetime.datetime.utcfromtimestamp": lambda at: dt.datetime.fromtimestamp(at, dt.UTC).replace(tzinfo=None),
    "datetime.datetime.strptime": dt.datetime.strptime,
    "dateutil.relativedelta.relativedelta": relativedelta.relativedelta,
    "dateutil.tz.tzutc": lambda: dt.UTC,
    "json.dumps": lambda data, indent=None, **options: json.dumps(data, indent=_small_indent(indent), **options),
    "json.loads": json.loads,
    "os.fspath": lambda path: str(PurePosixPath(path)) if not isinstance(path, str) else path,
    "os.path.normpath": posixpath.normpath,
    "pytz.timezone": PytzZone,
    "textwrap.dedent": textwrap.dedent,
    "zlib.crc32": zlib.crc32,
    "zoneinfo.ZoneInfo": zoneinfo.ZoneInfo,
}

_WEEKDAYS = ("MO", "TU", "WE", "TH", "FR", "SA", "SU")
_CONSTANTS: dict[str, Any] = {
    **dict.fromkeys(("datetime.UTC", "datetime.timezone.utc", "pytz.UTC", "pytz.utc", "dateutil.tz.UTC"), dt.UTC),
    **{f"dateutil.relativedelta.{day}": getattr(relativedelta, day) for day in _WEEKDAYS},
    **dict.fromkeys(("os.sep", "os.path.sep"), "/"),
    "os.pardir": "..",
    "datetime.datetime.min": dt.datetime.min,
    "datetime.time.min": dt.time.min,
    "typing.TYPE_CHECKING": False,
}
_STANDARD_ALLOWLIST = Allowlist(_FUNCTIONS, _CLOCKS, _CONSTANTS)

_METHODS: dict[type, set[str]] = {
    str: {
        *("lower", "upper", "title", "capitalize", "casefold", "strip", "lstrip", "rstrip", "replace", "split"),
        *("rsplit", "splitlines", "partition", "rpartition", "join", "format", "startswith", "endswith", "encode"),
        *("removeprefix", "removesuffix", "zfill", "ljust", "rjust", "center", "find", "rfind", "index", "count"),
        *("isdigit", "isalpha", "isalnum", "isnumeric", "islower", "isupper"),
    },
    dt.date: {
        *("replace", "astimezone", "in_timezone", "in_tz", "add", "subtract", "start_of", "end_of", "date", "time"),
        *("set", "at", "on", "previous", "next", "first_of", "last_of", "weekday", "isoweekday", "isoformat"),
        *("strftime", "to_date_string", "toordinal", "utcoffset", "dst", "is_dst", "naive"),
        *("format", "to_datetime_string", "to_iso8601_string", "timestamp"),
    },
    dt.timedelta: {"total_seconds"},
    PytzZone: {"localize"},
    zoneinfo.ZoneInfo: {"convert", "datetime"},
    PurePosixPath: {"with_suffix", "with_name", "joinpath", "as_posix", "relative_to"},
}
_ATTRIBUTES: dict[type, set[str]] = {
    PurePosixPath: {"stem", "name", "parent", "suffix", "parts", "path"},
    dt.date: {
        *("year", "month", "day", "hour", "minute", "second", "microsecond", "tzinfo", "tz", "timezone"),
        *("day_of_week", "day_of_year", "days_in_month", "week_of_year", "quarter", "offset", "offset_hours"),
    },
    PackageVersion: {"major", "minor", "micro", "base_version"},
    dt.time: {"hour", "minute", "second"},
    dt.timedelta: {"days", "seconds"},
}

OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.BitOr: operator.or_,
    ast.BitAnd: operator.and_,
    ast.BitXor: operator.xor,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Eq: operator.eq,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}


def _small_indent(indent: Any) -> Any:
    if indent not in (None, 0, 1, 2, 4):
        raise NotConstant
    return indent


def allowed_method(owner: Any, name: str) -> Callable[..., Any] | None:
    if isinstance(owner, PurePosixPath) and name in ("resolve", "absolute"):
        return lambda: PurePosixPath(_absolute(owner))
    if type(owner) is str:
        return getattr(owner, name) if name in _METHODS[str] else None
    if not any(isinstance(owner, kind) and name in names for kind, names in _METHODS.items()):
        return None
    found = getattr(owner, name, None)
    if name == "astimezone" and found:
        return lambda tz=None: _astimezone(owner, tz)
    if name == "timestamp" and found:
        return lambda: _timestamp(owner)
    if name == "strftime":
        return lambda pattern: _strftime(owner, pattern)
    return without_local_zone(found) if found and name in ("in_timezone", "in_tz", "set") else found


def _astimezone(moment: dt.datetime, zone: dt.tzinfo | None) -> dt.datetime:
    if moment.tzinfo is None or zone is None:
        raise NotConstant  # It would use this machine's zone.
    return moment.astimezone(zone.zone if isinstance(zone, PytzZone) else zone)


def _timestamp(moment: dt.datetime) -> float:
    if moment.tzinfo is None:
        raise NotConstant  # It would use this machine's zone.
    return moment.timestamp()


def check_date_format(pattern: str) -> None:
    """Raises NotConstant for a code that has a width, or depends on this machine."""
    if re.search(r"%[^YmdHMSyjzfaAbBuwFTGVUW%-]|%-[\ds]", pattern):
        raise NotConstant


def _strftime(moment: dt.date, pattern: str) -> str:
    check_date_format(pattern)
    return moment.strftime(pattern)


def allowed_attribute(owner: Any, name: str) -> tuple[Any] | None:
    if isinstance(owner, PurePosixPath) and name == "parents":
        return (tuple(owner.parents),)
    listed = any(isinstance(owner, kind) and name in names for kind, names in _ATTRIBUTES.items())
    return (getattr(owner, name),) if listed and hasattr(owner, name) else None
