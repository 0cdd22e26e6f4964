"""Converts dag-factory's notation for dates, periods, assets and callables into interpreter values."""

import ast
import datetime as dt
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from dagwhen.engine.dagfiles.airflow_api.objects import merged_entries
from dagwhen.engine.dagfiles.airflow_api.schedules import AssetExpression, condition_of
from dagwhen.engine.dagfiles.dag_factory.yaml_values import read_document
from dagwhen.engine.dagfiles.deployment import find_in_project, path_text
from dagwhen.engine.errors import InputError
from dagwhen.engine.interpreter.host import Call
from dagwhen.engine.interpreter.moving_dates import PARSE_TIME, MovingDate
from dagwhen.engine.interpreter.mutables import DictValue, ListValue
from dagwhen.engine.interpreter.values import NONE, ExternalName, SourceNode, Unknown, Value, unknown_from
from dagwhen.engine.times.zones import exact_zoneinfo, zone_name

Entries = Mapping[Any, Value]

_PERIOD = re.compile(r"(\d{1,9})\s+(hour|minute|second|day)(?!\d)", re.IGNORECASE)
_ASSET = re.compile(r"[^\s&|()]+")


def entries_of(value: Value | None) -> dict[Any, Value]:
    """A dict's entries. ANY_KEY stands for entries whose keys are unknown."""
    return merged_entries(value) if value else {}


def items_of(value: Value | None) -> list[Value]:
    data = value and value.data
    return list(data.items) if isinstance(data, ListValue) else list(data) if type(data) is tuple else []


def non_null(config: Entries, key: str) -> Value | None:
    """dag-factory mostly treats null as a missing key."""
    return value if (value := config.get(key)) and value.data is not None else None


def rejected_value(value: Value, at: SourceNode, why: str) -> Value:
    return Value(Unknown(f"is refused by dag-factory: {why}", value.at or at))


def period(value: Value, at: SourceNode) -> Value:
    """dag-factory reads only the first unit: `1 hours 30 minutes` is one hour."""
    if not value.known:
        return value
    if not (found := isinstance(value.data, str) and _PERIOD.match(value.data)):
        return rejected_value(value, at, "a period is text, with a number of days, hours, minutes or seconds")
    return Value(dt.timedelta(**{f"{found[2].lower()}s": int(found[1])}), value.assumptions)


def date(value: Value, zone: Value | None, at: SourceNode) -> Value:
    """The `timezone` next to a date replaces the date's own offset. A period means that long before midnight today."""
    zone = zone or Value("UTC")
    if not value.known or not zone.known:
        return unknown_from(at, value, zone)
    try:
        tz = exact_zoneinfo(str(zone.data))
    except (LookupError, ValueError, OSError):
        return rejected_value(zone, at, "it is not a time zone")
    data, assumptions = value.data, value.assuming(zone.assumptions).assumptions
    if isinstance(data, MovingDate):
        return value if zone_name(data.moment.tzinfo or tz) == tz.key == "UTC" else unknown_from(at, value)
    with suppress(ValueError, OverflowError, TypeError):
        if isinstance(data, str) and _PERIOD.match(data):
            midnight = dt.datetime.combine(PARSE_TIME.astimezone(tz), dt.time(), tz)
            return Value(MovingDate(midnight - period(value, at).data, "today", value.at or at), assumptions)
        if isinstance(data, str) and re.match(r"\d{4}", data):  # Without a year, pendulum would fill in today's date.
            data = _parsed(data)
    if type(data) is dt.date:
        data = dt.datetime.combine(data, dt.time())
    if isinstance(data, dt.datetime):
        return Value(data.replace(tzinfo=tz), assumptions)
    return rejected_value(value, at, "a date is written as 2026-01-31, or as a period before today such as 2 days")


def _parsed(text: str) -> object:
    if re.fullmatch(r"\d{4}-\d\d-\d\d", text):
        return dt.date.fromisoformat(text)
    import pendulum

    return pendulum.parse(text)


class NameResolver:
    """Resolves the import paths, files and assets that one loader's YAML names."""

    def __init__(self, call: Call, folder: Path) -> None:
        self._call = call
        self._folder = folder

    def resolve(self, path: Value) -> Value:
        return self._call.interpreter.imports.import_path(path.data, self._call) if isinstance(path.data, str) else path

    def function(self, name: Value, file: Value, at: SourceNode) -> Value:
        found = find_in_project(path_text(file), self._folder)
        if found is None or not isinstance(name.data, str):
            return Value(Unknown("names no file in the project", file.at or at))
        module = self._call.interpreter.imports.import_file(str(found), at)
        return self._call.interpreter.attributes.get(module, name.data, at, self._call.scope)

    def assets(self, value: Value, at: SourceNode) -> Value:
        """Accepts a list of URIs, a condition, or `datasets` together with the `file` that lists their URIs."""
        config = entries_of(value)
        wanted = config.get("datasets") or config.get("and") or config.get("or") or value
        if not isinstance(wanted.data, str | ListValue | tuple):
            return wanted
        addresses = self._addresses(file) if (file := non_null(config, "file")) else {}

        def named(name: str) -> Value:
            address = addresses.get(name, unknown_from(at, file)) if file else Value(name.strip())
            return self.construct("airflow.datasets.Dataset", {"uri": address}, at)

        assets = []
        for each in items_of(wanted) or [wanted] * isinstance(wanted.data, str):
            if isinstance(each.data, DictValue) and each is not value:
                assets += items_of(inner := self.assets(each, at)) or [inner]
            elif not isinstance(each.data, str):
                assets += [each] * (each.data is not None)
            elif config and "|" in each.data:
                assets.append(_parse_condition(each.data, named))
            else:
                assets += map(named, _ASSET.findall(each.data) if config else each.data.split(None, 0))
        if wanted is config.get("or"):
            return Value(AssetExpression(condition_of(Value(tuple(assets)), needs_all=False)))
        return Value(ListValue(self._call.interpreter.undo_log, assets))

    def _addresses(self, file: Value) -> dict[Any, Value]:
        found = find_in_project(path_text(file), self._folder)
        try:
            listed = entries_of(read_document(found, self._call) if found else None).get("datasets")
        except InputError:
            return {}
        return {each.get("name", NONE).data: each["uri"] for each in map(entries_of, items_of(listed)) if "uri" in each}

    def construct(self, path: str, arguments: Entries, at: SourceNode) -> Value:
        return self.call(Value(ExternalName(path)), arguments, at)

    def call(self, callee: Value, arguments: Entries, at: SourceNode, *first: Value) -> Value:
        keywords = {str(key): value for key, value in arguments.items()}
        return self._call.nested(callee, first, keywords, at).run()

    def attribute(self, owner: Value, name: str, at: SourceNode) -> Value:
        return self._call.interpreter.attributes.get(owner, name, at, self._call.scope)

    def call_method(self, owner: Value, name: str, arguments: Entries, at: SourceNode) -> Value:
        return self.call(self.attribute(owner, name, at), arguments, at)

    def mapping(self, config: Entries) -> Value:
        return Value(DictValue(self._call.interpreter.undo_log, dict(config)))


def _parse_condition(text: str, named: Callable[[str], Value]) -> Value:
    """Names joined by & and |, which dag-factory gives Python's precedence."""
    names = _ASSET.findall(text)

    def condition(node: ast.expr) -> Value:
        if isinstance(node, ast.BinOp):
            sides = Value((condition(node.left), condition(node.right)))
            return Value(AssetExpression(condition_of(sides, needs_all=isinstance(node.op, ast.BitAnd))))
        return named(names.pop(0)) if names else NONE

    try:
        return condition(ast.parse(f"({_ASSET.sub('x', text)})", mode="eval").body)
    except (SyntaxError, RecursionError, MemoryError):
        return Value(AssetExpression(condition_of(Value((*map(named, names), NONE)))))
