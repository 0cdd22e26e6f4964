"""Reads holiday lists: typed dates, and text, CSV, JSON, xlsx and iCalendar files."""

import re
from pathlib import Path

from dagwhen.engine.calendars.holiday_lists.entries import (
    HolidayEntry,
    HolidayList,
    ListContext,
    build_list,
    filter_by_region,
)
from dagwhen.engine.calendars.holiday_lists.free_text import entries_in_line
from dagwhen.engine.calendars.holiday_lists.json_files import read_json
from dagwhen.engine.calendars.holiday_lists.text_files import read_text
from dagwhen.engine.calendars.holiday_lists.vocabulary import DayStatus
from dagwhen.engine.calendars.holiday_setting import file_and_region, holiday_items
from dagwhen.engine.errors import InputError
from dagwhen.engine.files import decode, read_bytes
from dagwhen.engine.text import printable, quoted
from dagwhen.engine.times.zones import UTC, Zone

_JSON_START = re.compile(r'((//|#|```)[^\n]*+\s++){0,9}(\{|\[\s*([\[\]{"]|\d{8}\s*[,\]]))')
_ZIP_SIGNATURE = b"PK\x03\x04"
_UNSUPPORTED = {b"\xd0\xcf\x11\xe0": "an old .xls workbook", b"%PDF": "a PDF"}


def parse_holidays(typed: str, zone: Zone = UTC) -> HolidayList:
    """Read a list of closed days. All-day events with UTC times are placed in `zone`."""
    return _parse(typed, zone, of_open_days=False)


def parse_open_days(typed: str, zone: Zone = UTC) -> HolidayList:
    """Read a list of extra working days, which are returned in `open_days`."""
    return _parse(typed, zone, of_open_days=True)


def _parse(typed: str, zone: Zone, *, of_open_days: bool) -> HolidayList:
    items, entries, context = holiday_items(typed), [], ListContext(zone, [])
    for item in (item for item in items if isinstance(item, str)):
        if not (found := entries_in_line(item, "", context)):
            raise InputError(f"{quoted(item)} is neither a file nor a date with a year, like 2026-11-26.")
        # A typed date counts as an open day, whatever its name says.
        entries += [entry._replace(status=DayStatus.LISTED) if of_open_days else entry for entry in found]
    lists = [read_holidays(item, zone, of_open_days=of_open_days) for item in items if isinstance(item, Path)]
    lists += [build_list(entries, context.remarks, of_open_days=of_open_days)] if entries or not lists else []
    names = dict(sorted(pair for each in lists for pair in each.names.items()))
    open_days = dict(sorted(pair for each in lists for pair in each.open_days.items() if pair[0] not in names))
    return HolidayList(names, tuple(remark for each in lists for remark in each.remarks), open_days)


def read_holidays(path: Path, zone: Zone = UTC, *, of_open_days: bool = False) -> HolidayList:
    """Read one file. The path may end in `:REGION`."""
    file, region = file_and_region(path)
    content, context = read_bytes(file), ListContext(zone, [])
    try:
        entries = filter_by_region(_entries_in_file(content, context), region, file.name)
        found = build_list(entries, context.remarks, of_open_days=of_open_days)
    except InputError as error:
        raise InputError(printable(f"{file}: {error}")) from None
    return found._replace(remarks=tuple(printable(f"{file.name}: {remark}") for remark in found.remarks))


def _entries_in_file(content: bytes, context: ListContext) -> list[HolidayEntry]:
    """Recognise the format by the content, not by the file's name. The readers with slow imports load on demand."""
    for signature, description in _UNSUPPORTED.items():
        if content.startswith(signature):
            raise InputError(f"it is {description}. Save it as .xlsx or CSV.")
    if content.startswith(_ZIP_SIGNATURE):
        from dagwhen.engine.calendars.holiday_lists.xlsx_files import read_xlsx

        return read_xlsx(content, context)
    text = decode(content)
    start = text.lstrip()[:2000]
    if "BEGIN:VCALENDAR" in start.upper():
        from dagwhen.engine.calendars.holiday_lists.ics_files import read_ics

        return read_ics(text, context)
    return read_json(text, context) if _JSON_START.match(start) else read_text(text, context)
