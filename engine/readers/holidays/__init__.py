"""Holiday lists as people keep them: typed dates, text, CSV, xlsx and iCalendar."""

import re
from pathlib import Path

from dagwhen.engine.errors import InputError
from dagwhen.engine.files import decode, exists, read_bytes, user_path
from dagwhen.engine.parsing.instants import split_dates
from dagwhen.engine.readers.holidays.entries import HolidayList, entries_in_line, settle
from dagwhen.engine.readers.holidays.tables import entries_in_table
from dagwhen.engine.readers.holidays.texts import entries_in_text
from dagwhen.engine.text import quoted, tidy
from dagwhen.engine.times.zones import UTC, Zone


def holiday_items(typed: str, folder: Path | None = None) -> list[Path | str]:
    """The files and the dates in a setting. A relative path starts at `folder`."""
    if file := _file(typed, folder):
        return [file]
    items: list[Path | str] = []
    for piece in filter(str.strip, re.split(r"[;\n]", typed)):
        file = _file(piece, folder)
        dates = split_dates(piece)
        # Between semicolons, a comma may be part of a name.
        is_one = ";" in typed and not all(re.search(r"\d", date) for date in dates)
        items += [file] if file else [tidy(piece)] if is_one else dates
    return items


def holiday_files(typed: str) -> list[Path]:
    """The files on disk that a setting reads."""
    return [item for item in holiday_items(typed) if isinstance(item, Path)]


def _file(typed: str, folder: Path | None) -> Path | None:
    for text in (typed.strip(), tidy(typed)):
        if text and exists(path := user_path(text, folder)):
            return path
    named_like_one = ";" not in typed and re.search(r"\.[A-Za-z]{2,5}$", tidy(typed))
    return user_path(tidy(typed), folder) if named_like_one else None


def parse_holidays(typed: str, zone: Zone = UTC) -> HolidayList:
    items, entries = holiday_items(typed), []
    for item in (item for item in items if isinstance(item, str)):
        if not (found := entries_in_line(item, "")):
            raise InputError(f"{quoted(item)} is neither a file nor a date with a year, like 2026-11-26.")
        entries += found
    lists = [read_holidays(item) for item in items if isinstance(item, Path)]
    lists += [settle(entries)] if entries or not lists else []
    names = {day: name for each in lists for day, name in each.names.items()}
    return HolidayList(dict(sorted(names.items())), tuple(remark for each in lists for remark in each.remarks))


def parse_open_days(typed: str, zone: Zone = UTC) -> HolidayList:
    """A list of days that are worked. They come back as `open_days`."""
    found = parse_holidays(typed, zone)
    return HolidayList({}, found.remarks, found.names)


def read_holidays(path: Path) -> HolidayList:
    content = read_bytes(path)
    remarks: list[str] = []
    try:
        if content.startswith(b"PK\x03\x04"):
            from dagwhen.engine.readers.holidays.workbooks import sheets

            entries = [entry for rows in sheets(content) for entry in entries_in_table(rows, remarks)]
        elif content.startswith(b"\xd0\xcf\x11\xe0"):
            raise InputError("it is an old .xls workbook. Save it as .xlsx or CSV.")
        elif "BEGIN:VCALENDAR" in (text := decode(content))[:2000].upper():
            from dagwhen.engine.readers.holidays.icalendars import entries_in_calendar

            entries = entries_in_calendar(text, remarks)
        else:
            entries = entries_in_text(text, remarks)
        return HolidayList(settle(entries).names, tuple(f"{path.name}: {remark}" for remark in remarks))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
