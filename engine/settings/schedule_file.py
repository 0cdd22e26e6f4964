"""Reads and writes schedule files: TOML with one `[[schedule]]` table for each schedule."""

import datetime
import os
import re
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from dagwhen.engine.calendars.exchanges import exchange_names
from dagwhen.engine.calendars.holiday_setting import holiday_items
from dagwhen.engine.cron.expression import cron_texts
from dagwhen.engine.errors import InputError
from dagwhen.engine.files import decode, exists, read_bytes, write_atomically
from dagwhen.engine.settings.fields import FieldType, is_switch, join_list_setting, parse_switch
from dagwhen.engine.settings.kinds import FIELDS, field_named, kind_stated
from dagwhen.engine.settings.kinds.partitioned import PARTITION_KEYS
from dagwhen.engine.settings.run_timing import TIMING_KEYS
from dagwhen.engine.settings.spec import ScheduleSpec
from dagwhen.engine.text import did_you_mean, listed, printable, quoted, tidy
from dagwhen.engine.times.parsing import split_dates

FORMAT_VERSION = 3
_SINCE_VERSION_2 = ("country", "workweek", "open_days", "on", "open", "while_open", "delay", "if_closed")
TABLE_HEADER = re.compile(r"^[ \t]*\[\[[ \t]*[\"']?schedule[\"']?[ \t]*\]\]", re.MULTILINE)


def version_for(values: Mapping[str, str]) -> int:
    """The oldest format version that can hold these settings, so that older releases of dagwhen can open the file."""
    if not (TIMING_KEYS | PARTITION_KEYS).isdisjoint(values):
        return 3
    exchanges = (tidy(values[key]).lower() for key in ("exchange", "against") if key in values)
    by_one_code = all(typed in map(str.lower, exchange_names()) for typed in exchanges)
    return 1 if by_one_code and values.keys().isdisjoint(_SINCE_VERSION_2) else 2


def read_schedule_file(path: Path) -> list[ScheduleSpec]:
    text = read_text(path)
    try:
        return parse_schedules(path, text)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def read_text(path: Path) -> str:
    return re.sub(r"\r\n?", "\n", decode(read_bytes(path)))


def parse_schedules(path: Path, text: str) -> list[ScheduleSpec]:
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
            specs.append(ScheduleSpec(_stated(table, path.parent), name, path, line))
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
            join_list_setting(_scalar(name, item) for item in value)
            if isinstance(value, list) and field.shape is FieldType.LIST
            else _scalar(name, value)
        )
        if field.accepts_files and any(isinstance(item, Path) for item in holiday_items(text, folder)):
            text = "; ".join(map(str, holiday_items(text, folder)))
        if text.strip():
            stated[field.key] = text
    if not ScheduleSpec(stated).kind_or_default.is_time_based and kind_stated(stated) is None:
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


Values = Mapping[str, str]


class WouldReplace(InputError):
    """Saving would overwrite something that the user has not seen. The message says what."""

    def __init__(self, message: str, text: str) -> None:
        super().__init__(message)
        self.text = text  # The file's whole content.


def save_schedules(
    path: Path, schedules: Mapping[str, Values], seen: Iterable[ScheduleSpec] = (), replacing: str | None = None
) -> list[ScheduleSpec]:
    """Save the named schedules, keeping the file's comments and other schedules. Returns them as saved.

    An existing schedule is replaced only if it still matches the one in `seen`. Otherwise, and if the file is not a
    schedule file, this raises WouldReplace. To go ahead, pass that error's `text` as `replacing`, which has effect only
    while the file still has that content.
    """
    text = read_text(path) if exists(path) else ""
    try:
        existing = parse_schedules(path, text) if text.strip() else []
    except InputError as error:
        if text != replacing:
            raise WouldReplace(f"{path} is not a schedule file, and all of it would be lost: {error}", text) from None
        existing = []
    if text != replacing and (
        losses := _describe_overwritten(path, [each for each in existing if each.name in schedules], seen)
    ):
        raise WouldReplace(losses, text)

    output = text if existing else f"version = {max(map(version_for, schedules.values()))}\n"
    saved = existing
    for name, values in schedules.items():
        output = _with_schedule(output, saved, name, values, path.parent)
        saved = parse_schedules(path, output)  # This fails if the file's schedules are an inline array.
    try:
        if existing and b"\r\n" in read_bytes(path):
            output = output.replace("\n", "\r\n")
        write_atomically(path, output.encode())
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}.") from None
    return [spec for name in schedules for spec in saved if spec.name == name]


def _describe_overwritten(path: Path, overwritten: list[ScheduleSpec], seen: Iterable[ScheduleSpec]) -> str:
    """Describe the schedules that saving would overwrite without the user having seen them."""
    known = {each.name: each.stated for each in seen if each.file and each.file.resolve() == path.resolve()}
    lost = [each.name for each in overwritten if known.get(each.name) != each.stated]
    changed = [f"{quoted(name)} has been changed in {path} since it was read." for name in lost if name in known]
    unseen = [quoted(name) for name in lost if name not in known]
    taken = f"{path} already has {'schedules' if unseen[1:] else 'a schedule'} named {listed(unseen)}."
    return " ".join([*changed, *([taken] if unseen else [])])


def _with_schedule(text: str, existing: list[ScheduleSpec], name: str, values: Values, folder: Path) -> str:
    import tomlkit  # It is slow to import, and only saving needs it.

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
    if FIELDS[key].accepts_files:
        days = [
            Path(os.path.relpath(each, folder)).as_posix() if isinstance(each, Path) else each
            for each in holiday_items(text)
        ]
        return days[0] if len(days) == 1 and isinstance(holiday_items(text)[0], Path) else days
    if shape is FieldType.SWITCH and is_switch(text):
        return parse_switch(text)
    if shape is FieldType.LIST:
        items = cron_texts(text) if key == "cron" else split_dates(text)
        return items[0] if key == "cron" and len(items) == 1 else items
    if shape is FieldType.INSTANT and re.fullmatch(r"\d{4}-\d\d-\d\d", text):
        return datetime.date.fromisoformat(text)
    return int(text) if key in ("airflow", "max_active_runs") and text.isdecimal() else text
