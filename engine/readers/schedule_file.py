"""Schedule files: TOML with one `[[schedule]]` table for each schedule."""

import datetime
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from dagwhen.engine.calendars.exchange import exchange_names
from dagwhen.engine.errors import InputError
from dagwhen.engine.files import decode, read_bytes
from dagwhen.engine.readers.holidays import holiday_items
from dagwhen.engine.settings.fields import Shape, joined
from dagwhen.engine.settings.kinds import field_named, kind_stated
from dagwhen.engine.settings.source import Source
from dagwhen.engine.text import did_you_mean, printable, quoted, tidy

FORMAT_VERSION = 2
_SINCE_VERSION_2 = ("country", "workweek", "open_days", "on", "open", "while_open", "delay", "if_closed")
TABLE_HEADER = re.compile(r"^[ \t]*\[\[[ \t]*[\"']?schedule[\"']?[ \t]*\]\]", re.MULTILINE)


def version_for(values: Mapping[str, str]) -> int:
    """The oldest version that can hold these settings, so that the most releases of dagwhen open the file."""
    exchanges = (tidy(values[key]).lower() for key in ("exchange", "against") if key in values)
    by_one_code = all(typed in map(str.lower, exchange_names()) for typed in exchanges)
    return 1 if by_one_code and values.keys().isdisjoint(_SINCE_VERSION_2) else 2


def read_schedule_file(path: Path) -> list[Source]:
    text = read_text(path)
    try:
        return parse_schedules(path, text)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def read_text(path: Path) -> str:
    return re.sub(r"\r\n?", "\n", decode(read_bytes(path)))


def parse_schedules(path: Path, text: str) -> list[Source]:
    try:
        document = tomllib.loads(text, parse_float=str)  # As a number, the release 2.10 would be 2.1.
    except (ValueError, RecursionError) as error:
        raise InputError(f"it is not valid TOML: {printable(str(error))[:200]}.") from None
    version = document.pop("version", FORMAT_VERSION)
    if str(version) not in map(str, range(1, FORMAT_VERSION + 1)):
        raise InputError(
            f"its version is {quoted(str(version))}, but this dagwhen reads up to version {FORMAT_VERSION}. "
            "If a newer dagwhen wrote it, upgrade."
        )
    tables = document.pop("schedule", None)
    for key in document:
        raise InputError(f"{quoted(key)} is not a key for the top of the file. Put settings under [[schedule]].")
    if not tables or not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        raise InputError("it has no [[schedule]] table, with two brackets on each side.")
    lines = [number for number, line in enumerate(text.split("\n"), 1) if TABLE_HEADER.match(line)]
    specs = []
    for at, table in enumerate(tables):
        line = lines[at] if len(lines) == len(tables) else None
        default_name = path.stem if len(tables) == 1 else f"{path.stem}-{at + 1}"
        name = printable(str(table.pop("name", "") or default_name))
        try:
            specs.append(Source(_stated(table, path.parent), name, path, line))
        except InputError as error:
            raise InputError(f"in {quoted(name)}, {error}") from None
    names = [spec.name for spec in specs]
    if len(set(names)) < len(names):
        raise InputError(f"two schedules are named {quoted(max(names, key=names.count))}. Rename one.")
    return specs


def _stated(table: dict[str, Any], folder: Path) -> dict[str, str]:
    stated: dict[str, str] = {}
    for name, value in table.items():
        if name.replace("-", "_") in ("timetable", "timetable_data", "python"):
            raise InputError(f"{quoted(name)} runs code, so only a flag can set it.")
        if did_you_mean(name, ["name"], cutoff=0.75):
            raise InputError(f"{quoted(name)} is not a setting. Did you mean name?")
        field = field_named(name)
        if field.key in stated:
            raise InputError(f"{field.key} is given twice.")
        if isinstance(value, list) and field.commas:
            value = ",".join(_scalar(name, item) for item in value)
        text = (
            joined(_scalar(name, item) for item in value)
            if isinstance(value, list) and field.shape is Shape.LIST
            else _scalar(name, value)
        )
        if field.takes_files and any(isinstance(item, Path) for item in holiday_items(text, folder)):
            text = "; ".join(map(str, holiday_items(text, folder)))
        if text.strip():
            stated[field.key] = text
    if not Source(stated).kind_or_default.on_a_clock and kind_stated(stated) is None:
        raise InputError(
            "there is no schedule. Give cron, every, events, exchange, country or holidays; "
            'for manual runs only, cron = "none".'
        )
    return stated


def _scalar(name: str, value: object) -> str:
    if isinstance(value, list | dict):
        raise InputError(f"{name} must be a single value, not a list or a table.")
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    return str(value).lower() if isinstance(value, bool) else str(value)
