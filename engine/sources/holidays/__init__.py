"""Holiday lists as people keep them: typed dates, text, CSV, xlsx and iCalendar."""

import re
from pathlib import Path

from dagwhen.engine.errors import InputError
from dagwhen.engine.files import decode, exists, read_bytes, user_path
from dagwhen.engine.sources.holidays.entries import Entry, HolidayList, entry_in_line, settle
from dagwhen.engine.sources.holidays.tables import entries_in_table, entries_in_text
from dagwhen.engine.text import quoted, tidy
from dagwhen.engine.typed.instants import split_dates


def holiday_file(typed: str) -> Path | None:
    """The file that the text names, if it names one rather than dates."""
    for text in (typed.strip(), tidy(typed)):
        if text and exists(path := user_path(text)):
            return path
    return user_path(tidy(typed)) if re.search(r"\.[A-Za-z]{2,5}$", tidy(typed)) else None


def parse_holidays(typed: str) -> HolidayList:
    if path := holiday_file(typed):
        return read_holidays(path)
    entries: list[Entry] = []
    for item in split_dates(typed):
        if (entry := entry_in_line(item, "")) is None:
            raise InputError(f"{quoted(item)} is neither a file nor a date with a year, like 2026-11-26.")
        entries.append(entry)
    return settle(entries)


def read_holidays(path: Path) -> HolidayList:
    content = read_bytes(path)
    remarks: list[str] = []
    try:
        if content.startswith(b"PK\x03\x04"):
            from dagwhen.engine.sources.holidays.workbooks import sheets

            entries = [entry for rows in sheets(content) for entry in entries_in_table(rows, remarks)]
        elif content.startswith(b"\xd0\xcf\x11\xe0"):
            raise InputError("it is an old .xls workbook. Save it as .xlsx or CSV.")
        elif "BEGIN:VCALENDAR" in (text := decode(content))[:2000].upper():
            from dagwhen.engine.sources.holidays.icalendars import entries_in_calendar

            entries = entries_in_calendar(text, remarks)
        else:
            entries = entries_in_text(text, remarks)
        return HolidayList(settle(entries).names, tuple(f"{path.name}: {remark}" for remark in remarks))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
