"""Schedule files: TOML with one `[[schedule]]` table for each schedule."""

import datetime
import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from dagwhen.engine.errors import InputError
from dagwhen.engine.files import decode, exists, read_bytes, user_path, write_atomically
from dagwhen.engine.sources.fields import FIELDS, Shape, field_named
from dagwhen.engine.sources.holidays import holiday_file
from dagwhen.engine.sources.source import Source
from dagwhen.engine.text import did_you_mean, printable, quoted
from dagwhen.engine.typed.instants import split_dates
from dagwhen.engine.typed.schedules import cron_texts, is_switch, parse_switch

FORMAT_VERSION = 1
TABLE_HEADER = re.compile(r"^[ \t]*\[\[[ \t]*[\"']?schedule[\"']?[ \t]*\]\]", re.MULTILINE)


class WouldReplace(InputError):
    """Saving would overwrite something else. The message says what."""


def read_schedule_file(path: Path) -> list[Source]:
    text = _text(path)
    try:
        return _sources(path, text)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _text(path: Path) -> str:
    return re.sub(r"\r\n?", "\n", decode(read_bytes(path)))


def _sources(path: Path, text: str) -> list[Source]:
    try:
        document = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"it is not valid TOML: {printable(str(error))[:200]}.") from None
    version = document.pop("version", FORMAT_VERSION)
    if str(version) not in map(str, range(1, FORMAT_VERSION + 1)):
        raise InputError(
            f"its version is {quoted(str(version))}, but this dagwhen reads version {FORMAT_VERSION}. "
            "If a newer dagwhen wrote it, upgrade."
        )
    tables = document.pop("schedule", None)
    for key in document:
        raise InputError(f"{quoted(key)} is not a key for the top of the file. Put settings under [[schedule]].")
    if not tables or not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        raise InputError("it has no [[schedule]] table, with two brackets on each side.")
    lines = [number for number, line in enumerate(text.split("\n"), 1) if TABLE_HEADER.match(line)]
    sources = []
    for at, table in enumerate(tables):
        line = lines[at] if len(lines) == len(tables) else None
        default_name = path.stem if len(tables) == 1 else f"{path.stem}-{at + 1}"
        name = printable(str(table.pop("name", "") or default_name))
        try:
            sources.append(Source(_stated(table, path.parent), name, path, line))
        except InputError as error:
            raise InputError(f"in {quoted(name)}, {error}") from None
    names = [source.name for source in sources]
    if len(set(names)) < len(names):
        raise InputError(f"two schedules are named {quoted(max(names, key=names.count))}. Rename one.")
    return sources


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
        if isinstance(value, list) and field.shape is Shape.LIST:
            text = "".join(f"{_scalar(name, item)}; " for item in value).removesuffix("; " * (len(value) > 1))
        else:
            text = _scalar(name, value)
        if field.key == "holidays" and (holiday_file(text) or os.path.isfile(user_path(text, folder))):
            text = str(user_path(text, folder))
        if text.strip() or field.shape is Shape.LIST:
            stated[field.key] = text
    if not stated.get("holidays", "x").strip() and "exchange" in stated:
        del stated["holidays"]
    return stated


def _scalar(name: str, value: object) -> str:
    if isinstance(value, list | dict):
        raise InputError(f"{name} must be a single value, not a list or a table.")
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    return str(value).lower() if isinstance(value, bool) else str(value)


def save_schedule(
    path: Path, name: str, values: Mapping[str, str], *, replace_name: bool = False, replace_file: bool = False
) -> None:
    """Add the schedule to the file, keeping its comments and its other schedules.

    Without leave to replace them, raises WouldReplace for a name in use, or a file of another sort.
    """
    import tomlkit

    text, existing = "", []
    if exists(path):
        try:
            text = _text(path)
            existing = _sources(path, text) if text.strip() else []
        except InputError as error:
            if not replace_file:
                raise WouldReplace(f"{path} is not a schedule file, and all of it would be lost: {error}") from None
            text = ""
    index = next((at for at, source in enumerate(existing) if source.name == name), None)
    if index is not None and not replace_name:
        raise WouldReplace(f"{path} already has a schedule named {quoted(name)}.")

    document: Any = tomlkit.parse(text if existing else f"version = {FORMAT_VERSION}\n")
    fresh = {key: _toml_value(key, text, path.parent) for key, text in values.items()}
    added = ""
    if index is None:
        if len(existing) == 1:
            document["schedule"][0].setdefault("name", existing[0].name)  # Its default name would change.
        added = tomlkit.dumps({"schedule": [{"name": name, **fresh}]})
    else:
        table = document["schedule"][index]
        spellings = {field_named(key).key: key for key in table if key != "name"}
        for key in spellings.keys() - fresh.keys():
            del table[spellings[key]]
        for key, value in fresh.items():
            if existing[index].stated.get(key) != values[key]:
                table[spellings.get(key, key)] = value
    output = tomlkit.dumps(document).rstrip("\n") + "\n" + (added and f"\n{added}")
    _sources(path, output)  # A file that lists its schedules inline cannot take a table after them.
    try:
        if existing and b"\r\n" in read_bytes(path):
            output = output.replace("\n", "\r\n")
        write_atomically(path, output.encode())
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}.") from None


def _toml_value(key: str, text: str, folder: Path) -> object:
    shape = FIELDS[key].shape
    if key == "holidays" and (file := holiday_file(text)):
        return Path(os.path.relpath(file, folder)).as_posix()
    if shape is Shape.SWITCH and is_switch(text):
        return parse_switch(text)
    if shape is Shape.LIST:
        items = cron_texts(text) if key == "cron" else split_dates(text)
        return items[0] if key == "cron" and len(items) == 1 else items
    if shape is Shape.INSTANT and re.fullmatch(r"\d{4}-\d\d-\d\d", text):
        return datetime.date.fromisoformat(text)
    return int(text) if key == "airflow" else text
