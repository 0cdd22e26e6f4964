"""Writing schedules into a schedule file."""

import datetime
import os
import re
from collections.abc import Iterable, Mapping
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
from dagwhen.engine.settings.source import Source
from dagwhen.engine.text import listed, quoted

Values = Mapping[str, str]


class WouldReplace(InputError):
    """Saving would overwrite something that the user has not seen. The message says what."""

    def __init__(self, message: str, text: str) -> None:
        super().__init__(message)
        self.text = text  # All that the file holds.


def save_schedules(
    path: Path, schedules: Mapping[str, Values], seen: Iterable[Source] = (), replacing: str | None = None
) -> list[Source]:
    """Put the schedules, by name, in the file, keeping its comments and the others. Gives them as the file has them.

    One that is there already gives way only if it is still as in `seen`. Else, and for a file of another sort, this
    raises WouldReplace. Its `text`, as `replacing`, is leave to go ahead for as long as the file holds just that.
    """
    text = read_text(path) if exists(path) else ""
    try:
        existing = parse_schedules(path, text) if text.strip() else []
    except InputError as error:
        if text != replacing:
            raise WouldReplace(f"{path} is not a schedule file, and all of it would be lost: {error}", text) from None
        existing = []
    if text != replacing and (losses := _losses(path, [each for each in existing if each.name in schedules], seen)):
        raise WouldReplace(losses, text)

    output = text if existing else f"version = {max(map(version_for, schedules.values()))}\n"
    saved = existing
    for name, values in schedules.items():
        output = _with_schedule(output, saved, name, values, path.parent)
        saved = parse_schedules(path, output)  # A file that lists its schedules inline cannot take a table after them.
    try:
        if existing and b"\r\n" in read_bytes(path):
            output = output.replace("\n", "\r\n")
        write_atomically(path, output.encode())
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}.") from None
    return [spec for name in schedules for spec in saved if spec.name == name]


def _losses(path: Path, in_the_way: list[Source], seen: Iterable[Source]) -> str:
    known = {each.name: each.stated for each in seen if each.file and each.file.resolve() == path.resolve()}
    lost = [each.name for each in in_the_way if known.get(each.name) != each.stated]
    changed = [f"{quoted(name)} has been changed in {path} since it was read." for name in lost if name in known]
    unseen = [quoted(name) for name in lost if name not in known]
    taken = f"{path} already has {'schedules' if unseen[1:] else 'a schedule'} named {listed(unseen)}."
    return " ".join([*changed, *([taken] if unseen else [])])


def _with_schedule(text: str, existing: list[Source], name: str, values: Values, folder: Path) -> str:
    document: Any = tomlkit.parse(text)
    if version_for(values) > int(document.get("version", 1)):
        document["version"] = version_for(values)
    fresh = {key: _toml_value(key, text, folder) for key, text in values.items()}
    added = ""
    if (index := next((at for at, spec in enumerate(existing) if spec.name == name), None)) is None:
        if len(existing) == 1:
            document["schedule"][0].setdefault("name", existing[0].name)  # Its default name would change.
        added = "\n" + tomlkit.dumps({"schedule": [{"name": name, **fresh}]})
    else:
        table = document["schedule"][index]
        spellings = {field_named(key).key: key for key in table if key != "name"}
        for key in spellings.keys() - fresh.keys():
            del table[spellings[key]]
        for key, value in fresh.items():
            if existing[index].stated.get(key) != values[key]:
                table[spellings.get(key, key)] = value
    return tomlkit.dumps(document).rstrip("\n") + "\n" + added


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
