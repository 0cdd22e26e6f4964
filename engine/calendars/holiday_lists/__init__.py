"""Holiday lists as people keep them: typed dates, text, CSV, JSON, xlsx and iCalendar."""

import os
import re
from pathlib import Path

from dagwhen.engine.calendars.holiday_lists.entries import HolidayList, ListContext, in_region, settle
from dagwhen.engine.calendars.holiday_lists.formats import entries_in_file
from dagwhen.engine.calendars.holiday_lists.free_text import entries_in_line
from dagwhen.engine.calendars.holiday_lists.vocabulary import DayStatus
from dagwhen.engine.errors import InputError
from dagwhen.engine.files import exists, read_bytes, user_path
from dagwhen.engine.text import printable, quoted, tidy
from dagwhen.engine.times.parsing import split_dates
from dagwhen.engine.times.zones import UTC, Zone

_NAMED_LIKE_A_FILE = re.compile(r"\.[A-Za-z]{2,5}(:[^:]*)?$")


def holiday_items(typed: str, folder: Path | None = None) -> list[Path | str]:
    """The files and the dates in a setting. A relative path starts at `folder`, and keeps its `:REGION`."""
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
    return [_file_and_region(item)[0] for item in holiday_items(typed) if isinstance(item, Path)]


def _file(typed: str, folder: Path | None) -> Path | None:
    for text in (typed.strip(), tidy(typed)):
        file, region = _file_and_region(path := user_path(text, folder))
        if text and exists(file) and ";" not in region:
            return path
    named_like_one = ";" not in typed and _NAMED_LIKE_A_FILE.search(tidy(typed))
    return user_path(tidy(typed), folder) if named_like_one else None


def _file_and_region(path: Path) -> tuple[Path, str]:
    """A colon starts a region only where it is no drive's, and no part of a name that exists."""
    file, _, region = str(path).rpartition(":")
    if len(file) > 1 and not exists(path) and (os.path.isfile(file) or _NAMED_LIKE_A_FILE.search(file)):
        return Path(file), region.strip()
    return path, ""


def parse_holidays(typed: str, zone: Zone = UTC) -> HolidayList:
    """Whole days that a file stamps in UTC are those of `zone`."""
    return _parse(typed, zone, of_open_days=False)


def parse_open_days(typed: str, zone: Zone = UTC) -> HolidayList:
    """A list of days that are worked. They come back as `open_days`."""
    return _parse(typed, zone, of_open_days=True)


def _parse(typed: str, zone: Zone, *, of_open_days: bool) -> HolidayList:
    items, entries, context = holiday_items(typed), [], ListContext(zone, [])
    for item in (item for item in items if isinstance(item, str)):
        if not (found := entries_in_line(item, "", context)):
            raise InputError(f"{quoted(item)} is neither a file nor a date with a year, like 2026-11-26.")
        # Whoever types a date means it, whatever they call it.
        entries += [entry._replace(meaning=DayStatus.LISTED) if of_open_days else entry for entry in found]
    lists = [read_holidays(item, zone, of_open_days=of_open_days) for item in items if isinstance(item, Path)]
    lists += [settle(entries, context.remarks, of_open_days=of_open_days)] if entries or not lists else []
    names = dict(sorted(pair for each in lists for pair in each.names.items()))
    open_days = dict(sorted(pair for each in lists for pair in each.open_days.items() if pair[0] not in names))
    return HolidayList(names, tuple(remark for each in lists for remark in each.remarks), open_days)


def read_holidays(path: Path, zone: Zone = UTC, *, of_open_days: bool = False) -> HolidayList:
    """The path may end in `:REGION`."""
    file, region = _file_and_region(path)
    content, context = read_bytes(file), ListContext(zone, [])
    try:
        entries = in_region(entries_in_file(content, context), region, file.name)
        found = settle(entries, context.remarks, of_open_days=of_open_days)
    except InputError as error:
        raise InputError(printable(f"{file}: {error}")) from None
    return found._replace(remarks=tuple(printable(f"{file.name}: {remark}") for remark in found.remarks))
