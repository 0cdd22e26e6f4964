"""dag-factory's own ways to write dates, periods, assets and callables."""

import datetime as dt
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from dagwhen.engine.dagfiles.airflow_api.objects import flattened
from dagwhen.engine.dagfiles.dag_factory.yaml_values import read_document
from dagwhen.engine.dagfiles.deployment import in_project, spelled
from dagwhen.engine.errors import InputError
from dagwhen.engine.interpreter.host import Call
from dagwhen.engine.interpreter.moving_dates import PARSE_TIME, Moving
from dagwhen.engine.interpreter.stores import Dict, List
from dagwhen.engine.interpreter.values import NONE, Library, Spot, Unknown, Value, derived
from dagwhen.engine.times.zones import exact_zoneinfo, zone_name

Entries = Mapping[Any, Value]

_PERIOD = re.compile(r"(\d{1,9})\s+(hour|minute|second|day)(?!\d)", re.IGNORECASE)
_ASSET = re.compile(r"[^\s&|()]+")


def entries(value: Value | None) -> dict[Any, Value]:
    """ANY_KEY stands for those that cannot be seen."""
    return flattened(value) if value else {}


def items(value: Value | None) -> list[Value]:
    data = value and value.data
    return list(data.items) if isinstance(data, List) else list(data) if type(data) is tuple else []


def stated(config: Entries, key: str) -> Value | None:
    """dag-factory mostly takes a null for a key that is not there."""
    return value if (value := config.get(key)) and value.data is not None else None


def refused(value: Value, at: Spot, why: str) -> Value:
    return Value(Unknown(f"is refused by dag-factory: {why}", value.spot or at))


def period(value: Value, at: Spot) -> Value:
    """Of `1 hours 30 minutes`, dag-factory reads the hours alone."""
    if not value.known:
        return value
    if not (found := isinstance(value.data, str) and _PERIOD.match(value.data)):
        return refused(value, at, "a period is text, with a number of days, hours, minutes or seconds")
    return Value(dt.timedelta(**{f"{found[2].lower()}s": int(found[1])}), value.guesses)


def date(value: Value, zone: Value | None, at: Spot) -> Value:
    """The `timezone` beside a date takes the place of the date's own offset. A period counts back from midnight."""
    zone = zone or Value("UTC")
    if not value.known or not zone.known:
        return derived(at, value, zone)
    try:
        tz = exact_zoneinfo(str(zone.data))
    except (LookupError, ValueError, OSError):
        return refused(zone, at, "it is not a time zone")
    data, guesses = value.data, value.given(zone.guesses).guesses
    if isinstance(data, Moving):
        return value if zone_name(data.moment.tzinfo or tz) == tz.key == "UTC" else derived(at, value)
    with suppress(ValueError, OverflowError, TypeError):
        if isinstance(data, str) and _PERIOD.match(data):
            midnight = dt.datetime.combine(PARSE_TIME.astimezone(tz), dt.time(), tz)
            return Value(Moving(midnight - period(value, at).data, "today", value.spot or at), guesses)
        if isinstance(data, str) and re.match(r"\d{4}", data):  # pendulum would complete the rest from today's.
            data = _parsed(data)
    if type(data) is dt.date:
        data = dt.datetime.combine(data, dt.time())
    if isinstance(data, dt.datetime):
        return Value(data.replace(tzinfo=tz), guesses)
    return refused(value, at, "a date is written as 2026-01-31, or as a period before today such as 2 days")


def _parsed(text: str) -> object:
    if re.fullmatch(r"\d{4}-\d\d-\d\d", text):
        return dt.date.fromisoformat(text)
    import pendulum

    return pendulum.parse(text)


class Names:
    """What the strings in one loader's YAML name."""

    def __init__(self, call: Call, folder: Path) -> None:
        self._call = call
        self._folder = folder

    def imported(self, path: Value) -> Value:
        return self._call.machine.import_path(path.data, self._call) if isinstance(path.data, str) else path

    def function(self, name: Value, file: Value, at: Spot) -> Value:
        found = in_project(spelled(file), self._folder)
        if found is None or not isinstance(name.data, str):
            return Value(Unknown("names no file in the project", file.spot or at))
        module = self._call.machine.import_file(str(found), at)
        return self._call.machine.attribute(module, name.data, at, self._call.scope)

    def assets(self, value: Value, at: Spot) -> Value:
        """From a list of addresses, a condition, or `datasets` with the `file` that has their addresses."""
        config = entries(value)
        wanted = config.get("datasets") or config.get("and") or config.get("or") or value
        if not isinstance(wanted.data, str | List | tuple):
            return wanted
        addresses = self._addresses(file) if (file := stated(config, "file")) else {}
        assets = []
        for each in items(wanted) or [wanted] * isinstance(wanted.data, str):
            if isinstance(each.data, Dict) and each is not value:
                assets += items(inner := self.assets(each, at)) or [inner]
            elif not isinstance(each.data, str):
                assets += [each] * (each.data is not None)
            else:
                for name in _ASSET.findall(each.data) if config else each.data.split(None, 0):
                    address = addresses.get(name, derived(at, file)) if file else Value(name.strip())
                    assets.append(self.made("airflow.datasets.Dataset", {"uri": address}, at))
        return Value(List(self._call.machine.journal, assets))

    def _addresses(self, file: Value) -> dict[Any, Value]:
        found = in_project(spelled(file), self._folder)
        try:
            listed = entries(read_document(found, self._call) if found else None).get("datasets")
        except InputError:
            return {}
        return {each.get("name", NONE).data: each["uri"] for each in map(entries, items(listed)) if "uri" in each}

    def made(self, path: str, arguments: Entries, at: Spot) -> Value:
        return self.called(Value(Library(path)), arguments, at)

    def called(self, callee: Value, arguments: Entries, at: Spot, *first: Value) -> Value:
        keywords = {str(key): value for key, value in arguments.items()}
        return self._call.machine.call(self._call.to(callee, first, keywords, at))

    def method(self, owner: Value, name: str, arguments: Entries, at: Spot) -> Value:
        return self.called(self._call.machine.attribute(owner, name, at, self._call.scope), arguments, at)

    def mapping(self, config: Entries) -> Value:
        return Value(Dict(self._call.machine.journal, dict(config)))
