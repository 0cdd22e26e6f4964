"""Writing a schedule into a schedule file."""

import datetime
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomlkit

from dagwhen.engine.errors import InputError
from dagwhen.engine.files import exists, read_bytes, write_atomically
from dagwhen.engine.parsing.instants import split_dates
from dagwhen.engine.parsing.schedules import cron_texts, is_switch, parse_switch
from dagwhen.engine.readers.holidays import holiday_items
from dagwhen.engine.readers.schedule_file import parse_schedules, read_text, version_for
from dagwhen.engine.settings.fields import Shape
from dagwhen.engine.settings.kinds import FIELDS, field_named
from dagwhen.engine.text import quoted


class WouldReplace(InputError):
    """Saving would overwrite something else. The message says what."""


def save_schedule(
    path: Path, name: str, values: Mapping[str, str], *, replace_name: bool = False, replace_file: bool = False
) -> None:
    """Add the schedule to the file, keeping its comments and its other schedules.

    Without leave to replace them, raises WouldReplace for a name in use, or a file of another sort.
    """
    text, existing = "", []
    if exists(path):
        try:
            text = read_text(path)
            existing = parse_schedules(path, text) if text.strip() else []
        except InputError as error:
            if not replace_file:
                raise WouldReplace(f"{path} is not a schedule file, and all of it would be lost: {error}") from None
            text = ""
    index = next((at for at, source in enumerate(existing) if source.name == name), None)
    if index is not None and not replace_name:
        raise WouldReplace(f"{path} already has a schedule named {quoted(name)}.")

    document: Any = tomlkit.parse(text if existing else f"version = {version_for(values)}\n")
    if version_for(values) > int(document.get("version", 1)):
        document["version"] = version_for(values)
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
    parse_schedules(path, output)  # A file that lists its schedules inline cannot take a table after them.
    try:
        if existing and b"\r\n" in read_bytes(path):
            output = output.replace("\n", "\r\n")
        write_atomically(path, output.encode())
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}.") from None


def _toml_value(key: str, text: str, folder: Path) -> object:
    shape = FIELDS[key].shape
    if FIELDS[key].takes_files:
        days = [
            Path(os.path.relpath(each, folder)).as_posix() if isinstance(each, Path) else each
            for each in holiday_items(text)
        ]
        return days[0] if len(days) == 1 and isinstance(holiday_items(text)[0], Path) else days
    if shape is Shape.SWITCH and is_switch(text):
        return parse_switch(text)
    if shape is Shape.LIST:
        items = cron_texts(text) if key == "cron" else split_dates(text)
        return items[0] if key == "cron" and len(items) == 1 else items
    if shape is Shape.INSTANT and re.fullmatch(r"\d{4}-\d\d-\d\d", text):
        return datetime.date.fromisoformat(text)
    return int(text) if key == "airflow" and text.isdigit() else text
